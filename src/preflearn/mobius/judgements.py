"""Comparisons in words, and those that a model breaks."""

from typing import NamedTuple

import numpy as np

from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.model import Model

_LEVEL = 1e-6  # Scores this close are equal.


class Broken(NamedTuple):
    """A comparison's position in the data, its row in the file, and the model's difference."""

    comparison: int
    row: int
    judgement: str
    difference: float


def judgement_words(data: Comparisons, comparison: int) -> str:
    """Such as ``Helix over Cirrus (row 2)``; only the row, where the items have no names."""
    row = f"row {data.line(comparison)}"
    if data.alternatives.names is None:
        return row
    sides = np.array([data.better[comparison], data.worse[comparison]])
    first, second = data.alternatives.take(sides).captions()
    return f"{first} {'as good as' if data.tie[comparison] else 'over'} {second} ({row})"


def broken_judgements(model: Model, data: Comparisons) -> list[Broken]:
    """The comparisons that a model does not keep: it reverses or levels them, or parts a tie."""
    counted = np.flatnonzero(require_comparisons(data).influence() > 0)
    differences = model.lead(*data.take(counted).sides())
    wrong = np.where(data.tie[counted], np.abs(differences) > _LEVEL, differences <= _LEVEL)
    return [
        Broken(k, data.line(k), judgement_words(data, k), difference)
        for k, difference in zip(counted[wrong].tolist(), differences[wrong].tolist(), strict=True)
    ]
