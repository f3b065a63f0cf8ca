"""With a handful of answers, a Gaussian about the estimate says too little of what else fits."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError
from preflearn.fitting.model import FittedModel
from preflearn.fitting.procedure import Recipe
from preflearn.utility.terms import Shape

_MOST_ATTRIBUTES = 8  # With more, the whole capacity is slow; pairs then give as wide a range.
_MOST_IN_PAIRS = 20


def with_compatible_ranges(model: FittedModel, data: Comparisons, recipe: Recipe) -> FittedModel:
    """The model with each importance's range over the capacities that keep every answer.

    Attributes without a declared direction run as in the fit, or else all rise.
    """
    width, numbers = len(data.schema), all(attribute.ordered for attribute in data.schema)
    if not numbers or width > _MOST_IN_PAIRS:
        return model
    from preflearn.decision.importance import importance_ranges
    from preflearn.mobius.compatible import LEAST_MARGIN
    from preflearn.mobius.knowledge import constraints_of
    from preflearn.mobius.problem import Problem
    from preflearn.mobius.scales import Scales

    own = [(term.attributes[0], term.scales[0]) for term in model.terms[:width]]
    fitted = {name: 1 if x.worths[-1] >= x.worths[0] else -1 for name, x in own}
    size = 1 if recipe.model == "additive" else None if width <= _MOST_ATTRIBUTES else 2
    shape: Shape = "product" if recipe.model == "multilinear" else "min"
    found, data = [], data.replace(items=None)  # The recipe's ranges span them, less far tails.
    for directions in (fitted, recipe.directions):
        with suppress(PreflearnError):  # No capacity keeps them, or one is "none of these".
            scales = Scales(True, (), directions, recipe.ranges, straight=True)
            problem = Problem.of(data, shape, 0.0, LEAST_MARGIN, size, scales)
            constraints = constraints_of(recipe.knowledge, problem)
            found += [list(importance_ranges(problem, constraints, np.inf))]
    if not found:
        return model
    ends = (
        np.min(found, axis=0)[:, 0].round(6).tolist(),
        np.max(found, axis=0)[:, 1].round(6).tolist(),
    )
    return replace(model, compatible=tuple(zip(*ends, strict=True)))
