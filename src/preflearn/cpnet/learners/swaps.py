"""Scoring parent sets by swaps: comparisons whose outcomes differ in one variable.

A set's score is its log posterior probability, when each pair of values in each row goes either way
with even odds and each swap is reported backwards with a given probability, the noise.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from math import comb, log, prod
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.compiled import kernel
from preflearn.cpnet.learners.bands import Codes
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.parent_sets import table_shape
from preflearn.cpnet.tables import transitive_closure

KEPT = 24
"""The most parent sets that a variable brings to the search for an order."""

_EDGE_COST = 0.7  # Each further parent halves the prior probability of a set's size.
_SAMPLE = 2_000  # Swaps a variable for screening sets; the best are scored again on all of them.
_MOST_CELLS = 1 << 20


class Swaps(NamedTuple):
    """One variable's swaps. ``others`` is (variables, swaps), the values that were held equal."""

    variable: int
    sizes: tuple[int, ...]
    others: Codes
    high: Ints
    low: Ints
    weight: Floats

    @classmethod
    def among(cls, evidence: Evidence, variable: int, parents: tuple[int, ...] = ()) -> "Swaps":
        """The comparisons that differ in the variable but not in ``parents``, as if swaps."""
        clauses = evidence.clauses(variable, parents)
        rows, _, _, high, low = clauses.take(clauses.first == clauses.second)
        others = np.maximum(evidence.better.take(rows, axis=0), evidence.worse.take(rows, axis=0))
        held = np.ascontiguousarray(others.T)
        return cls(variable, evidence.sizes, held, high, low, evidence.weight[rows])

    @classmethod
    def of(cls, evidence: Evidence, variable: int) -> "Swaps":
        """The comparisons that differ in the variable alone."""
        rows = evidence.differing[variable]
        rows = rows[evidence.distances[rows] == 1]
        better, worse = evidence.better[rows], evidence.worse[rows]
        high, low = (side[:, variable].astype(np.int64) for side in (better, worse))
        held = np.ascontiguousarray(np.maximum(better, worse).T)
        return cls(variable, evidence.sizes, held, high, low, evidence.weight[rows])

    def settings(self, parents: Sequence[int]) -> tuple[Ints, Bools]:
        """Per swap: the setting of the parents, and whether all of them are known."""
        held = self.others[list(parents)]
        settings = np.zeros(len(self.weight), dtype=np.int64)
        for parent, values in zip(parents, np.maximum(held, 0), strict=True):
            settings = settings * self.sizes[parent] + values
        return settings, np.asarray((held >= 0).all(axis=0))

    def counts(self, parents: Sequence[int]) -> Floats:
        """``[setting, x, y]``: the weight of the swaps where x beat y."""
        shape = table_shape(self.sizes, self.variable, parents)
        settings, known = self.settings(parents)
        cells = (settings * shape[1] + self.high) * shape[1] + self.low
        return np.bincount(cells, self.weight * known, prod(shape)).reshape(shape).astype(float)

    def scores(self, sets: Ints, noise: float, most: int | None = None) -> Floats:
        """Per row of ``sets``, padded with -1: the log likelihood of the first ``most`` swaps."""
        high, low, size = self.high[:most], self.low[:most], self.sizes[self.variable]
        cells = 2 * (np.minimum(high, low) * size + np.maximum(high, low)) + (high < low)
        odds, sizes = log((1 - noise) / noise), np.array(self.sizes)
        return _scores(self.others, sizes, cells, 2 * size * size, self.weight, sets, odds)


def likely_parents(
    swaps: Swaps, required: tuple[int, ...], optional: Bools, most: int, noise: float, budget: int
) -> tuple[Ints, Floats]:
    """Up to `KEPT` sets padded with -1, best first, that beat their subsets; ``required`` is last.

    Each size is searched in full if that reads at most ``budget`` swaps, and otherwise by
    extending the best sets of the size before.
    """
    options = np.flatnonzero(optional)
    affordable = budget // (min(len(swaps.weight), _SAMPLE) + 20)
    level = np.zeros((1, 0), dtype=np.int64)
    found, priors, screened = [], [], list[Floats]()
    for extra in range(min(most - len(required), len(options)) + 1):
        if comb(len(options), extra) <= max(affordable, len(options)):
            level = options[subsets(len(options), extra)]
        else:
            best = np.argsort(-screened[-1], kind="stable")[: affordable // len(options) + 1]
            level = _extend(level[best], options)
        sets = np.full((len(level), most), -1)
        sets[:, : len(required)], sets[:, len(required) : len(required) + extra] = required, level
        found.append(sets)
        priors.append(np.full(len(sets), -log(comb(len(options), extra)) - _EDGE_COST * extra))
        screened.append(swaps.scores(sets, noise, _SAMPLE) + priors[-1])
    sets, scores = np.vstack(found), np.concatenate(screened)
    if len(swaps.weight) > _SAMPLE:
        tops = np.concatenate([own >= np.sort(own)[-4 * KEPT :][0] for own in screened])
        sets = sets[tops]
        scores = swaps.scores(sets, noise) + np.concatenate(priors)[tops]
    gaining = np.flatnonzero(scores > scores[0])
    gaining = gaining[np.argsort(-scores[gaining], kind="stable")]
    kept = np.append(gaining[_minimal_sets(sets[gaining])], 0)
    return sets[kept], scores[kept]


def majority(counts: Floats) -> Bools:
    """The table that follows the counts. Where they run in a circle, the closest calls give way."""
    margins = counts - counts.transpose(0, 2, 1)
    cpt = transitive_closure(margins > 1e-9)
    if len(circling := np.flatnonzero(cpt.diagonal(axis1=1, axis2=2).any(axis=1))):
        size, each = counts.shape[1], np.arange(len(circling))
        margins, same = margins[circling].reshape(len(circling), -1), np.eye(size, dtype=bool)
        rows, calls = np.tile(same, (len(circling), 1, 1)), (margins > 1e-9).sum(axis=1)
        for rank, cells in enumerate(np.argsort(-margins, kind="stable").T[: calls.max()]):
            high, low = np.divmod(cells, size)
            taken = (rank < calls) & ~rows[each, low, high]
            rows |= (rows[each, :, high] & taken[:, None])[:, :, None] & rows[each, low][:, None]
        cpt[circling] = rows & ~same
    return cpt


@cache
def subsets(count: int, size: int) -> Ints:
    """Every set of ``size`` among ``count``, one a row."""
    return np.array(list(combinations(range(count), size)), dtype=np.int64)


def _extend(sets: Ints, options: Ints) -> Ints:
    grown = np.column_stack([sets.repeat(len(options), axis=0), np.tile(options, len(sets))])
    grown.sort(axis=1)
    grown = grown[np.diff(grown, axis=1).all(axis=1)]
    grown = grown[np.lexsort(grown.T)]
    return np.asarray(grown[np.diff(grown, axis=0, prepend=-1).any(axis=1)])


@kernel
def _scores(
    others: Codes, sizes: Ints, cells: Ints, width: int, weight: Floats, sets: Ints, odds: float
) -> Floats:
    """A missing parent counts as one more value, so that missing often is no advantage."""
    scores = np.zeros(len(sets))
    totals = np.zeros(width)
    places = np.zeros(len(cells), dtype=np.int64)
    for at in range(len(sets)):
        stride = width
        for swap in range(len(cells)):
            places[swap] = cells[swap]
        for parent in sets[at]:
            if parent >= 0 and stride <= _MOST_CELLS:
                column = others[parent]
                for swap in range(len(cells)):
                    places[swap] += stride * (column[swap] + 1)
                stride *= sizes[parent] + 1
        if stride > _MOST_CELLS:
            scores[at] = -1e300
            continue
        if stride > len(totals):
            totals = np.zeros(stride)
        for swap in range(len(cells)):
            totals[places[swap]] += weight[swap]
        few = stride // 2 < len(cells)
        for step in range(stride // 2 if few else len(cells)):
            cell = 2 * step if few else places[step] & ~1
            one, two = totals[cell], totals[cell + 1]
            if one + two > 0:
                log_odds = abs(one - two) * odds
                correction = np.log1p(np.exp(-log_odds)) if log_odds < 12 else 0.0
                scores[at] += correction - min(one, two) * odds - np.log(2.0)
                totals[cell] = totals[cell + 1] = 0.0
    return scores


@kernel
def _minimal_sets(sets: Ints) -> Ints:
    """The first sets that hold no earlier set."""
    kept, count = np.zeros(KEPT - 1, dtype=np.int64), 0
    for at in range(len(sets)):
        dominated = False
        for earlier in kept[:count]:
            lacking = 0
            for parent in sets[earlier]:
                held = parent < 0
                for own in sets[at]:
                    held |= own == parent
                lacking += not held
            dominated |= lacking == 0
        if not dominated:
            kept[count] = at
            count += 1
            if count == len(kept):
                break
    return kept[:count]
