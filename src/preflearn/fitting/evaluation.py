"""Judging a model on comparisons that it has not seen."""

from dataclasses import dataclass

import numpy as np

from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.splits import canonical, folds
from preflearn.errors import PreflearnError
from preflearn.fitting.model import FittedModel
from preflearn.fitting.prepare import complete
from preflearn.model import Model
from preflearn.validation.bound import guarantee


@dataclass(frozen=True)
class Evaluation:
    """The share of strict comparisons that a model orders rightly; a level score earns half.

    ``lower`` holds with 95% confidence over independent ``units``, provided that the model has not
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


def evaluate(model: Model, data: Comparisons) -> Evaluation:
    """Score a model on comparisons. Known respondents are judged by their personal models."""
    data = canonical(complete(require_comparisons(data)))
    if data.tie.all():
        raise PreflearnError(
            f"{data.source}: every comparison is a tie, so there is no order to judge"
        )
    leads, held = model.lead(*data.sides(), data.who()), folds(data)
    found, loss = guarantee(data, leads, held.units, held.unit), None
    if isinstance(model, FittedModel):
        losses = np.logaddexp(0, -model.sharpness * leads)
        loss = float(np.average(losses[~data.tie], weights=data.influence()[~data.tie]))
    return Evaluation(
        found.comparisons,
        int(data.tie.sum()),
        found.accuracy,
        found.lower,
        found.unit,
        found.units,
        found.first_choice,
        found.chance,
        loss,
    )
