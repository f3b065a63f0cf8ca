"""The net that agrees with most of the evidence, and tests that weigh one net against another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log

import numpy as np

from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.flips import NEARLY_ALL, NOISE, from_paths, from_swaps
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, hits, statements
from preflearn.cpnet.learners.part_worths import from_part_worths
from preflearn.cpnet.learners.swaps import Swaps

Learner = Callable[[Evidence], list[ParentSet] | None]

FEWEST_TO_HOLD_OUT = 20
_FOLDS = 4
_ENOUGH_HELD_OUT = 1_000
_CLEAR = 2.0  # Standard errors by which one learner must lead another.
_CLOSE, _HOPELESS = 0.1, 0.25  # How far what flips explain may trail what worths order rightly.
_BEYOND_DOUBT = 3.0  # Nats by which an edge must beat its price.


def learn_tolerant(
    evidence: Evidence, ordered: Sequence[bool], limits: Limits, seed: int
) -> tuple[list[ParentSet], Learner]:
    """The net, and the learner that gave it: by flips where that works, and else by worths."""

    def by_swaps(some: Evidence) -> list[ParentSet]:
        return from_swaps(some, limits, np.random.default_rng(seed))

    def by_flips(some: Evidence) -> list[ParentSet]:
        return from_paths(some, limits, np.random.default_rng(seed)).parent_sets

    def by_part_worths(some: Evidence) -> list[ParentSet]:
        return from_part_worths(some, ordered, limits)

    def agreeing(parent_sets: list[ParentSet]) -> float:
        return float(np.average(hits(parent_sets, evidence), weights=evidence.weight))

    if evidence.distances.max(initial=0) <= 1:
        return by_swaps(evidence), by_swaps
    plain = from_part_worths(evidence, ordered, replace(limits, max_parents=0))
    flips, share = from_paths(
        evidence, limits, np.random.default_rng(seed), agreeing(plain) - _HOPELESS
    )
    short = statements(flips) <= evidence.weight.sum()
    if short and share >= NEARLY_ALL:
        return flips, by_flips
    right = agreeing(part_worths := by_part_worths(evidence))
    if share < right - _CLOSE:
        return part_worths, by_part_worths
    # Many rows can explain comparisons by heart, so the claim is put to the test.
    needed = _CLEAR if share >= (right if short else NEARLY_ALL) else 0.0
    if (
        len(evidence) >= FEWEST_TO_HOLD_OUT
        and lead(by_part_worths, by_flips, evidence, limits, seed) > needed
    ):
        return part_worths, by_part_worths
    return flips, by_flips


def lead(one: Learner, other: Learner, evidence: Evidence, limits: Limits, seed: int) -> float:
    """How far one learner is ahead of the other on held-out comparisons, in standard errors."""
    folds = np.random.default_rng(seed).permutation(len(evidence)) % _FOLDS
    total = squares = 0.0
    for fold in range(_FOLDS):
        train, test = evidence.take(folds != fold), evidence.take(folds == fold)
        first, second = one(train), other(train)
        if first is None or second is None or limits.expired:
            break
        gaps = hits(first, test) - hits(second, test)
        total, squares = total + float(test.weight @ gaps), squares + float(test.weight @ gaps**2)
        if (folds <= fold).sum() >= _ENOUGH_HELD_OUT or total**2 > (2 * _CLEAR) ** 2 * squares:
            break
    return float(total / np.sqrt(squares)) if squares else 0.0


def beyond_doubt(parent_sets: Sequence[ParentSet], evidence: Evidence, limits: Limits) -> bool:
    """Whether so many comparisons need each edge that no net without it could do as well."""
    edge_cost = log(len(parent_sets)) + _BEYOND_DOUBT
    for variable, parent_set in enumerate(parent_sets):
        if optional := limits.optional[variable, list(parent_set.parents)].nonzero()[0].tolist():
            sets = np.tile(parent_set.parents, (len(optional) + 1, 1))
            sets[range(1, len(sets)), optional] = -1
            scores = Swaps.among(evidence, variable, parent_set.parents).scores(sets, NOISE / 2)
            if scores[0] < scores[1:].max() + edge_cost:
                return False
    return True
