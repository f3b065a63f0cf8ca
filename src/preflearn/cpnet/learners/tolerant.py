"""The net that agrees with most of the evidence, and tests that weigh one net against another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log

import numpy as np

from preflearn.cpnet.learners.counting import Swaps
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.families import Family, ordered_rightly, statements
from preflearn.cpnet.learners.flips import NEARLY_ALL, NOISE, from_paths, from_swaps
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.worths import from_worths

Learner = Callable[[Evidence], list[Family] | None]

FEWEST_TO_HOLD_OUT = 20
_FOLDS = 4
_ENOUGH_HELD_OUT = 1_000
_CLEAR = 2.0  # Standard errors by which one learner must lead another.
_CLOSE, _HOPELESS = 0.1, 0.25  # How far what flips explain may trail what worths order rightly.
_BEYOND_DOUBT = 3.0  # Nats by which an edge must beat its price.


def tolerant(
    evidence: Evidence, ordered: Sequence[bool], limits: Limits, seed: int
) -> tuple[list[Family], Learner]:
    """The net, and the learner that gave it: by flips where that works, and else by worths."""

    def by_swaps(some: Evidence) -> list[Family]:
        return from_swaps(some, limits, np.random.default_rng(seed))

    def by_flips(some: Evidence) -> list[Family]:
        return from_paths(some, limits, np.random.default_rng(seed)).families

    def by_worths(some: Evidence) -> list[Family]:
        return from_worths(some, ordered, limits)

    def agreeing(families: list[Family]) -> float:
        return float(np.average(ordered_rightly(families, evidence), weights=evidence.weight))

    if evidence.distances.max(initial=0) <= 1:
        return by_swaps(evidence), by_swaps
    plain = from_worths(evidence, ordered, replace(limits, max_parents=0))
    flips, share = from_paths(
        evidence, limits, np.random.default_rng(seed), agreeing(plain) - _HOPELESS
    )
    short = statements(flips) <= evidence.weight.sum()
    if short and share >= NEARLY_ALL:
        return flips, by_flips
    right = agreeing(worths := by_worths(evidence))
    if share < right - _CLOSE:
        return worths, by_worths
    # Many rows can explain comparisons by heart, so the claim is put to the test.
    needed = _CLEAR if share >= (right if short else NEARLY_ALL) else 0.0
    if (
        len(evidence) >= FEWEST_TO_HOLD_OUT
        and lead(by_worths, by_flips, evidence, limits, seed) > needed
    ):
        return worths, by_worths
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
        gaps = ordered_rightly(first, test) - ordered_rightly(second, test)
        total, squares = total + float(test.weight @ gaps), squares + float(test.weight @ gaps**2)
        if (folds <= fold).sum() >= _ENOUGH_HELD_OUT or total**2 > (2 * _CLEAR) ** 2 * squares:
            break
    return float(total / np.sqrt(squares)) if squares else 0.0


def beyond_doubt(families: Sequence[Family], evidence: Evidence, limits: Limits) -> bool:
    """Whether so many comparisons need each edge that no net without it could do as well."""
    price = log(len(families)) + _BEYOND_DOUBT
    for variable, family in enumerate(families):
        if optional := limits.optional[variable, list(family.parents)].nonzero()[0].tolist():
            sets = np.tile(family.parents, (len(optional) + 1, 1))
            sets[range(1, len(sets)), optional] = -1
            scores = Swaps.among(evidence, variable, family.parents).scores(sets, NOISE / 2)
            if scores[0] < scores[1:].max() + price:
                return False
    return True
