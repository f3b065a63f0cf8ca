"""Judging a model on comparisons that it has not seen."""

from dataclasses import dataclass

import numpy as np

from preflearn.data.canonical import canonical
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.folds import expand_units
from preflearn.data.missing import complete
from preflearn.errors import PreflearnError
from preflearn.model import Model
from preflearn.validation.bound import Predictions, guarantee

_MOST_PAIRS = 2 * 10**6


@dataclass(frozen=True)
class Evaluation:
    """The share of strict comparisons that a model orders rightly; a level score earns half.

    ``lower`` holds with about 95% confidence over independent ``units``, if the model has not
    seen these comparisons. ``log_loss`` is for models that give probabilities.
    """

    comparisons: int
    ties: int
    accuracy: float
    lower: float
    unit: str
    units: int
    first_choice: float | None
    chance: float | None
    log_loss: float | None


def evaluate(
    model: Model, data: Comparisons, *, same_respondents: bool | None = None
) -> Evaluation:
    """Score a model on the pairs that some answers imply, or on two million of them.

    If the model has personal models under ids that ``data`` use too, say whether they are the
    ``same_respondents``, who are then judged by their own models.
    """
    data = canonical(complete(require_comparisons(data)))
    known = model.respondent_ids(data.respondents or None, same_respondents) is not None
    data, held = expand_units(data)
    predictions = Predictions.of(model, data, held.of_entry, _MOST_PAIRS, 0, known)
    if not len(predictions.differences):
        raise PreflearnError(
            f"{data.source}: every comparison is a tie, so there is no order to judge"
        )
    found, loss = guarantee([predictions], held.kind), None
    if model.logit_scale is not None:
        losses = np.logaddexp(0, -model.logit_scale * predictions.differences)
        loss = float(np.average(losses, weights=predictions.weights))
    return Evaluation(
        found.comparisons,
        round(predictions.ties.sum()),
        found.accuracy,
        found.lower,
        found.unit,
        found.units,
        found.first_choice,
        found.chance,
        loss,
    )
