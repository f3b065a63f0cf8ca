"""A sample of the compatible models, for shares of first places.

A uniform draw over hundreds of part-worths would nearly always give equal weights and even curves.
So a model here is a mix of simple ones (lines, ramps, levels and pairs) whose weights are
independent Beta(a, 1) with a small a, which leaves a few large. Gibbs sampling conditions that on
the statements: each weight in turn is drawn within the interval that they allow.
"""

import time
from itertools import combinations

import numpy as np

from preflearn.arrays import Floats
from preflearn.mobius.compatible import CompatibleSet
from preflearn.mobius.knowledge import coefficients
from preflearn.mobius.problem import features
from preflearn.utility.sets import TermKey

_CHAINS, _WARM_UP, _SWEEPS = 128, 15, 40
_RAMPS = 6
_MOST_PAIRS = 40
# Sums of the exponents. With 0.75 an attribute's weight varies about as on a uniform simplex.
_ATTRIBUTE, _PAIRS_AN_ATTRIBUTE, _START = 0.75, 0.25, 0.02
_BAND = 0.01  # By how much a tie or the analyst's bound may be missed: no draw meets an equality.


def sample_scores(
    models: CompatibleSet, start: Floats, values: Floats, seed: int, deadline: float
) -> Floats:
    """The (draws, items) scores at ``values``. Chains begin at ``start``, a compatible model."""
    problem, constraints, random = models.problem, models.constraints, np.random.default_rng(seed)
    both, start = np.vstack([problem.values, values]), start[: models.size]
    scores, sums, exponents = _simple_models(models, both, random)
    scores, exponents = np.vstack([scores, models.scores(both) @ start]), [*exponents, _START]
    sums = np.vstack([sums, models.constraint_rows(constraints) @ start if constraints else []])
    differences, tie = scores[:, problem.better] - scores[:, problem.worse], problem.tie
    bounds = np.array([constraint.bound for constraint in constraints])
    loose = np.hstack([differences[:, tie], -differences[:, tie], sums - bounds]) + _BAND
    weights = _gibbs(np.hstack([differences[:, ~tie], loose]), exponents, random, deadline)
    return np.asarray(weights @ scores[:, len(problem.values) :] / weights.sum(axis=1)[:, None])


def _simple_models(
    models: CompatibleSet, values: Floats, random: np.random.Generator
) -> tuple[Floats, Floats, list[float]]:
    """For each: its scores, the sums that the constraints bound, and its weight's exponent."""
    problem, columns = models.problem, np.ascontiguousarray(values.T)
    own = coefficients(models.constraints, problem.singletons, problem.width)
    scores, sums, exponents = [], [], []
    for j, column in enumerate(columns):
        if j in problem.categories:
            parts = [1.0 * (column == level) for level in problem.value_functions[j].worths]
            shares = [1 / len(parts)] * len(parts)
        else:
            parts = [column, *((_RAMPS * column - k).clip(0, 1) for k in range(_RAMPS))]
            shares = [0.5, *[0.5 / _RAMPS] * _RAMPS] if problem.bends else [1.0]
        scores += parts[: len(shares)]
        sums += [own[j]] * len(shares)
        exponents += [_ATTRIBUTE * share for share in shares]
    ordered = [j for j in range(problem.width) if j not in problem.categories]
    pairs = list(combinations(ordered, 2)) if problem.max_size > 1 else []
    keys = [TermKey(shape, pair) for pair in pairs for shape in problem.shapes]
    keys = [keys[k] for k in random.permutation(len(keys))[:_MOST_PAIRS]]
    joint = coefficients(models.constraints, keys, problem.width)
    for (_, (i, j)), term, added in zip(keys, features(columns, keys), joint, strict=True):
        scores += [term, columns[i] + columns[j] - term]  # Complements, and substitutes.
        sums += [added, own[i] + own[j] - added]
        exponents += [_PAIRS_AN_ATTRIBUTE * len(ordered) / len(keys) / 2] * 2
    return np.array(scores), np.array(sums), exponents


def _gibbs(
    rows: Floats, exponents: list[float], random: np.random.Generator, deadline: float
) -> Floats:
    """(draws, weights) with ``weights @ rows >= 0``, from chains that begin at the last alone."""
    weights = np.zeros((len(rows), _CHAINS))
    weights[-1] = 1
    limits = [(np.flatnonzero(row > 1e-12), np.flatnonzero(row < -1e-12)) for row in rows]
    draws = []
    for sweep in range(_SWEEPS):
        room = rows.T @ weights
        for k, ((up, down), row, power) in enumerate(zip(limits, rows, exponents, strict=True)):
            now = weights[k]
            fall = (room[up] / row[up, None]).min(axis=0, initial=np.inf).clip(0, now)
            rise = (room[down] / -row[down, None]).min(axis=0, initial=np.inf).clip(0, 1 - now)
            low, high = (now - fall) ** power, (now + rise) ** power
            drawn = ((low + random.random(_CHAINS) * (high - low)) ** (1 / power)).clip(0, 1)
            room += row[:, None] * (drawn - now)
            weights[k] = drawn
        # The statements leave the scale free, so it has a draw of its own.
        weights = weights / weights.max(axis=0) * random.random(_CHAINS) ** (1 / sum(exponents))
        late = time.monotonic() > deadline
        draws += [weights.T.copy()] * (sweep >= _WARM_UP or late)
        if late:
            break
    return np.vstack(draws)
