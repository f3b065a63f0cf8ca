"""The net whose improving flips explain most comparisons.

Swaps are counted as they stand. Any other comparison is explained by a path of flips, which is not
observed: so paths and net are drawn in turn, each given the other, and comparisons that stay
unexplained gain weight until the net makes room for them.
"""

from collections.abc import Sequence
from math import comb, log
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.order_search import best_parents
from preflearn.cpnet.learners.parent_sets import ParentSet, statements
from preflearn.cpnet.learners.paths import Paths, improves
from preflearn.cpnet.learners.swaps import Swaps, majority
from preflearn.progress import advance

NOISE = 0.1
"""The share of reversed comparisons that is assumed until the data say otherwise."""
NEARLY_ALL = 0.95
"""Where flips explain this share of the comparisons, the data are taken to be free of noise."""

_LEAST_NOISE = 0.005
_BUDGET = 300_000_000  # Swaps to read in one search for parents; a round of paths gets a part.
_PATHS = 250  # Comparisons a variable that take part in the rounds.
_SWEEP = 25_000_000  # Flips times pairs of values: the work of redrawing all paths once.
_ROUNDS, _PATIENCE, _TRIAL = 120, 40, 4
_PROMISING = 0.85  # Below this share of explained comparisons, patience is short.
_BY_HEART = 4  # Statements a comparison from which a net gets no trial rounds.
_SMALL = 1_000  # Flips up to which the patience is full; it shrinks with more.
_FLIP = 0.1  # The odds of one more improving flip, to any value: paths stay short.
_BACKWARDS = 0.02  # The least relative odds of a flip that does not improve.
_BOOSTED = 0.06  # The most weight to add in a round, as a share of all: noise must not take over.
_FADING = 0.97  # What remains of a comparison's extra weight after a round.
_UNEXPLAINED = 2.0  # In nats, on top of the cost of saying which comparisons are unexplained.
_OVERLOOKED = 6.0  # The same, where nearly all are explained and noise is thus no excuse.


class PathFit(NamedTuple):
    """A net, and the share of the comparisons that improving paths were found for."""

    parent_sets: list[ParentSet]
    share: float


def from_swaps(evidence: Evidence, limits: Limits, rng: np.random.Generator) -> list[ParentSet]:
    """The most probable net where all comparisons are swaps, with the noise estimated too."""
    swaps = [Swaps.among(evidence, variable) for variable in range(len(evidence.sizes))]
    noise, parent_sets = NOISE, list[ParentSet]()
    for _ in range(3):
        parents = best_parents(swaps, limits, noise, _BUDGET, rng)
        if parent_sets and limits.expired:
            break
        parent_sets, counts = _majorities(swaps, parents)
        wrong = sum(
            own[~parent_set.cpt].sum() for parent_set, own in zip(parent_sets, counts, strict=True)
        )
        seen = (wrong + 2 * NOISE) / (sum(own.sum() for own in counts) + 2)
        assumed, noise = noise, min(max(seen, _LEAST_NOISE), 0.4)
        if 0.6 < noise / assumed < 1.7:
            break
    return parent_sets


def from_paths(
    evidence: Evidence,
    limits: Limits,
    rng: np.random.Generator,
    worthwhile: float = 0.0,
    brief: bool = False,
) -> PathFit:
    """Of many rounds, the net with the shortest description; one that explains nearly all wins.

    Gives up early while no round explains the share ``worthwhile``. A ``brief`` search waits
    only a few rounds for a better net.
    """
    steps = evidence.distances.cumsum() * np.square(evidence.sizes).sum()
    affordable = max(int((steps <= _SWEEP).sum()), 1)
    evidence = evidence.take(slice(min(affordable, _PATHS * len(evidence.sizes))))
    paths, extra = Paths(evidence, rng), np.zeros(len(evidence))
    patience = max(_TRIAL, int(_PATIENCE * min(1, _SMALL / (evidence.distances.sum() + 1))))
    patience = _TRIAL if brief else patience
    trial = max(_TRIAL, patience // _TRIAL)
    best, least, since, highest = PathFit([], 0.0), (True, np.inf), 0, 0.0
    flips = paths.swaps()
    for done in range(1, _ROUNDS + 1):
        weight = evidence.weight * (1 + extra)
        swaps = [own._replace(weight=weight[owners]) for own, owners in flips]
        parents = best_parents(swaps, limits, NOISE, _BUDGET // 10, rng)
        if best.parent_sets and limits.expired:
            break
        parent_sets, counts = _majorities(swaps, parents)
        paths.redraw(parents, [_odds(own) for own in counts], sweeps=3)
        failed = _path_failures(paths, flips := paths.swaps(), parent_sets)
        share = 1 - float(np.average(failed, weights=evidence.weight))
        extra = extra * _FADING + failed * _BOOSTED / max(1 - share, _BOOSTED)
        noisy = share < NEARLY_ALL
        cost = noisy, description(parent_sets, float(evidence.weight.sum()), share, noisy)
        since = 0 if cost < (least[0], 0.99 * least[1]) else since + 1
        if cost < least:
            best, least = PathFit(parent_sets, share), cost
        highest = max(highest, share)
        waited = since >= (patience if highest >= _PROMISING else min(patience, 4 * _TRIAL))
        by_heart = statements(parent_sets) > _BY_HEART * len(evidence)
        if waited or highest < worthwhile * (1 if by_heart else min(done / trial, 1)):
            break
        advance("Explaining comparisons by flips", done)
    return best


def _majorities(
    swaps: Sequence[Swaps], parents: Sequence[tuple[int, ...]]
) -> tuple[list[ParentSet], list[Floats]]:
    counts = [own.counts(chosen) for own, chosen in zip(swaps, parents, strict=True)]
    return [ParentSet(*pair) for pair in zip(parents, map(majority, counts), strict=True)], counts


def _odds(counts: Floats) -> Floats:
    sureness = np.tanh((counts - counts.transpose(0, 2, 1)) / 2)
    return _FLIP / max(counts.shape[1] - 1, 1) * (0.5 + (0.5 - _BACKWARDS) * sureness)


def _path_failures(
    paths: Paths, flips: list[tuple[Swaps, Ints]], parent_sets: Sequence[ParentSet]
) -> Bools:
    """Per comparison: whether a copy of its path keeps a bad flip when those are all but barred."""

    def with_bad_flips(some: list[tuple[Swaps, Ints]], count: int) -> Bools:
        found = np.zeros(count, dtype=bool)
        for (swaps, owners), own in zip(some, parent_sets, strict=True):
            found[owners[~improves(swaps, own.parents, own.cpt)]] = True
        return found

    failed = with_bad_flips(flips, len(paths.lengths))
    strict = paths.take(failed)
    odds = [np.where(parent_set.cpt, _FLIP, 1e-6) for parent_set in parent_sets]
    strict.redraw([parent_set.parents for parent_set in parent_sets], odds, sweeps=3)
    failed[failed] = with_bad_flips(strict.swaps(), len(strict.lengths))
    return failed


def description(parent_sets: Sequence[ParentSet], total: float, share: float, noisy: bool) -> float:
    """The nats that it takes to write down the net and the comparisons that it leaves out."""
    net = sum(
        log(comb(len(parent_sets) - 1, len(parent_set.parents))) + log(2) * parent_set.cpt.sum()
        for parent_set in parent_sets
    )
    missed = total * (1 - share)
    cost = _UNEXPLAINED if noisy else _OVERLOOKED
    return float(net + missed * (cost + log((total + 1) / (missed + 1))))
