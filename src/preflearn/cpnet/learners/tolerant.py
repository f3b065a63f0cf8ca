"""The net that agrees with most of the evidence."""

from collections.abc import Sequence
from dataclasses import replace
from math import log

import numpy as np

from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.flips import NEARLY_ALL, NOISE, from_paths, from_swaps
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, hits, statements
from preflearn.cpnet.learners.part_worths import from_part_worths
from preflearn.cpnet.learners.swaps import Swaps
from preflearn.cpnet.learners.validation import (
    CLEAR,
    FEWEST_TO_HOLD_OUT,
    CrossValidation,
    Estimator,
)

_CLOSE, _HOPELESS = 0.1, 0.25  # How far what flips explain may trail the part-worths' hit rate.
_BEYOND_DOUBT = 3.0  # Nats by which an edge must beat its cost.


def learn_tolerant(
    validation: CrossValidation, limits: Limits
) -> tuple[list[ParentSet], Estimator]:
    """The net, and the learner that gave it: by flips where that works, else by part-worths."""
    evidence, ordered, seed = validation.evidence, validation.training.ordered, validation.seed
    if validation.known is not None:
        evidence = evidence.join(validation.known)

    def by_swaps(some: Evidence) -> list[ParentSet]:
        return from_swaps(some, limits, np.random.default_rng(seed))

    def by_flips(some: Evidence) -> list[ParentSet]:
        return from_paths(some, limits, np.random.default_rng(seed)).parent_sets

    def by_part_worths(some: Evidence) -> list[ParentSet]:
        return from_part_worths(some, ordered, limits)

    def hit_rate(parent_sets: list[ParentSet]) -> float:
        return float(np.average(hits(parent_sets, evidence), weights=evidence.weight))

    if evidence.distances.max(initial=0) <= 1:
        return by_swaps(evidence), by_swaps
    plain = from_part_worths(evidence, ordered, replace(limits, max_parents=0))
    flips, share = from_paths(
        evidence, limits, np.random.default_rng(seed), hit_rate(plain) - _HOPELESS
    )
    short = statements(flips) <= evidence.weight.sum()
    if short and share >= NEARLY_ALL:
        return flips, by_flips
    right = hit_rate(part_worths := by_part_worths(evidence))
    if share < right - _CLOSE:
        return part_worths, by_part_worths
    # Many rows can explain comparisons by heart, so the claim is put to the test.
    needed = CLEAR if share >= (right if short else NEARLY_ALL) else 0.0
    if (
        len(evidence) >= FEWEST_TO_HOLD_OUT
        and validation.z_score(by_part_worths, by_flips, limits) > needed
    ):
        return part_worths, by_part_worths
    return flips, by_flips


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
