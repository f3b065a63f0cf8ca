"""Ties as evidence: indifferent values, and rows that swaps do not bear out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import log

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.parent_sets import ParentSet, without_idle_parents
from preflearn.cpnet.learners.swaps import Swaps
from preflearn.cpnet.tables import Outweighs, transitive_closure

TIED = 0.85
"""The assumed chance of a tie between outcomes that are equally good."""

_CHARGE = 6.0  # Nats for an indifference, which one tie alone cannot pay.
_MOSTLY = 0.75  # Below this share of ties among swaps, the indifference may hold in some rows only.
_LOPSIDED = 3.0  # Standard errors by which one value wins, from which two values are not merged.
_FEW = 5  # Swaps up to which, among many rows, chance reverses most of some row's.
_REFUTED = 3.0  # Nats by which a coin must beat a row's order on its swaps.


def tie_rate(strict: Evidence, ties: Evidence) -> float:
    """The chance of a tie between outcomes that are not equally good, from above."""
    tied = float(ties.weight[ties.distances > 0].sum())
    return min(max(tied / (tied + float(strict.weight.sum())), 0.01), 0.3)


class Merger:
    """Merges values whose swaps are ties, so that no learner can tell them apart.

    ``leaders[variable][value]`` is the first value of its class. ``strict`` and ``ties`` are the
    comparisons with each value replaced by that one.
    """

    def __init__(self, strict: Evidence, ties: Evidence) -> None:
        self.leaders: list[Ints] = [np.arange(size) for size in strict.sizes]
        self.strict, self.ties, self.merged = strict, ties, False
        while len(ties) and sum(map(self._merge, range(len(strict.sizes)))):
            self.merged = True

    def _merge(self, variable: int) -> bool:
        tied = _both_ways(Swaps.of(self.ties, variable).counts(())[0])
        if not tied.any():
            return False
        decided = _both_ways(Swaps.of(self.strict, variable).counts(())[0])
        wins, rate = (
            Swaps.among(self.strict, variable).counts(())[0],
            tie_rate(self.strict, self.ties),
        )
        odds = tied * log(TIED / rate) + decided * log((1 - TIED) / (1 - rate))
        odds *= tied >= _MOSTLY * (tied + decided)
        odds *= abs(wins - wins.T) <= _LOPSIDED * np.sqrt(_both_ways(wins))
        if odds.max() <= _CHARGE:
            return False
        first, second = sorted(divmod(int(odds.argmax()), len(odds)))
        self.leaders[variable][self.leaders[variable] == second] = first
        self.strict, self.ties = self.recode(self.strict), self.recode(self.ties)
        return True

    def recode(self, evidence: Evidence) -> Evidence:
        """Comparisons with each value replaced by its leader."""
        sides = np.array([evidence.better, evidence.worse])
        for variable, leaders in enumerate(self.leaders):
            sides[..., variable] = np.append(leaders, -1)[sides[..., variable]]
        return replace(evidence, better=sides[0], worse=sides[1])

    def expand(self, parent_sets: Sequence[ParentSet]) -> list[ParentSet]:
        """A net over the leaders as one over all values, with each class indifferent."""
        if not self.merged:
            return list(parent_sets)
        return [self._expand(variable, own) for variable, own in enumerate(parent_sets)]

    def _expand(self, variable: int, own: ParentSet) -> ParentSet:
        leaders, settings = self.leaders[variable], np.zeros(1, dtype=np.int64)
        for parent in own.parents:
            settings = (
                settings[:, None] * len(self.leaders[parent]) + self.leaders[parent]
            ).ravel()
        cells = np.ix_(settings, leaders, leaders)
        ties = np.zeros_like(own.cpt) if own.ties is None else own.ties[cells]
        ties = ties | (leaders[:, None] == leaders) & ~np.eye(len(leaders), dtype=bool)
        importance = tuple(
            Outweighs(over, held)
            for over, when in own.importance
            for held in product(
                *([(v, x) for x in np.flatnonzero(self.leaders[v] == y).tolist()] for v, y in when)
            )
        )
        worths = None if own.part_worths is None else own.part_worths[np.ix_(settings, leaders)]
        return ParentSet(
            own.parents, own.cpt[cells], None, worths, ties if ties.any() else None, importance
        )


def without_unsupported(
    parent_sets: Sequence[ParentSet],
    strict: Evidence,
    ties: Evidence,
    required: Sequence[tuple[int, ...]],
) -> list[ParentSet]:
    """The net without the orders on whose swaps a coin does clearly better. Ties count against.

    A few reversed swaps do not refute an order that comparisons with more changes clearly follow.
    """
    counts: list[tuple[Floats, Floats]] = []
    for variable, own in enumerate(parent_sets):
        wins, tied = (Swaps.of(some, variable).counts(own.parents) for some in (strict, ties))
        counts.append((wins * own.cpt, (wins.swapaxes(1, 2) + _both_ways(tied)) * own.cpt))
    right, wrong = np.sum([[x.sum() for x in own] for own in counts], axis=0)
    # The median over the variables, since those that make no difference would inflate a mean.
    rates = [float(no.sum() / total) for yes, no in counts if (total := yes.sum() + no.sum())]
    if not wrong:
        return list(parent_sets)
    noise = min(max(min(float(np.median(rates)), wrong / (right + wrong)), 0.05), 0.4)
    found = []
    for variable, (own, (yes, no)) in enumerate(zip(parent_sets, counts, strict=True)):
        refuted: Bools = yes * log(2 - 2 * noise) + no * log(2 * noise) < -_REFUTED
        if refuted.any():
            wins = Swaps.among(strict, variable, own.parents).counts(own.parents)
            lead = wins - wins.swapaxes(1, 2) - no
            refuted &= (lead <= np.sqrt(_both_ways(wins))) | (yes + no > _FEW)
        if refuted.any():
            trimmed = own._replace(cpt=transitive_closure(own.cpt & ~refuted))
            found.append(without_idle_parents(trimmed, strict.sizes, required[variable]))
        else:
            found.append(own)
    return found


def _both_ways(counts: Floats) -> Floats:
    return counts + counts.swapaxes(-1, -2)
