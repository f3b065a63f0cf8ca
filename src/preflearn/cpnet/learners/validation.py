"""Cross-validation between two learners, over whole respondents or tasks.

The pairs of one respondent, choice or ranking are not independent. A learner that memorises some
of them predicts the others, and a standard error that counts each of them is too small.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence, outcome_hashes
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, hits
from preflearn.cpnet.learners.training import TrainingData
from preflearn.data.folds import variance_of_sum
from preflearn.data.numbering import renumber, scramble

Estimator: TypeAlias = Callable[[Evidence], list[ParentSet] | None]

CLEAR = 2.0
"""Standard errors by which one learner must beat another."""
FEWEST_TO_HOLD_OUT = 20

_FOLDS = 4
_ENOUGH_PAIRS, _ENOUGH_CLUSTERS = 1_000, 30  # Held out so far; further folds are then spared.


class UnitShares(NamedTuple):
    """Comparisons by independent unit: entry i is a ``share`` of the weight of ``pairs[i]``.

    ``pairs`` are positions in the evidence. ``units`` is (2, entries), one for each side; the two
    differ only where units are outcomes. A unit with ``copies`` stands for that many alike.
    """

    pairs: Ints
    share: Floats
    units: Ints
    copies: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Four folds of ``evidence``, which is that of ``training`` or a reweighted first part of it.

    ``known`` comparisons are never held out.
    """

    training: TrainingData
    evidence: Evidence
    seed: int
    known: Evidence | None = None

    def z_score(self, one: Estimator, other: Estimator, limits: Limits) -> float:
        """How far one learner is ahead of the other on held-out comparisons, in standard errors."""
        pairs, share, units, copies = self.clusters
        weight, tested = share * self.evidence.weight[pairs], np.zeros(len(pairs), dtype=bool)
        total = variance = 0.0
        for train, test in self.folds():
            first, second = one(train), other(train)
            if first is None or second is None or limits.expired:
                break
            held = self.evidence.take(pairs[test])
            gaps = weight[test] * (hits(first, held) - hits(second, held))
            total += float(gaps.sum())
            variance += variance_of_sum(gaps / np.sqrt(copies[test]), units[:, test])
            tested[test] = True
            enough = tested.sum() >= _ENOUGH_PAIRS
            if total**2 > (2 * CLEAR) ** 2 * variance or (
                enough and len(np.unique(units[:, tested])) >= _ENOUGH_CLUSTERS
            ):
                break
        return float(total / np.sqrt(variance)) if variance else 0.0

    def folds(self) -> Iterator[tuple[Evidence, Ints]]:
        """The evidence outside each fold, and the entries of `clusters` that lie wholly in it."""
        pairs, share, units, _ = self.clusters
        sides = (np.random.default_rng(self.seed).permutation(units.max() + 1) % _FOLDS)[units]
        for fold in range(_FOLDS):
            kept = np.bincount(pairs, share * (sides != fold).all(axis=0), len(self.evidence))
            if len(test := np.flatnonzero((sides == fold).all(axis=0))) and kept.any():
                train = replace(self.evidence, weight=self.evidence.weight * kept).take(kept > 0)
                yield train if self.known is None else train.join(self.known), test

    def halves(self, count: int) -> Iterator[Evidence]:
        """Random halves of the evidence, by whole units."""
        pairs, share, units, copies = self.clusters
        rng = np.random.default_rng([self.seed, 1])
        chance = 0.5 if (units[0] == units[1]).all() else np.sqrt(0.5)
        times = np.ones(units.max() + 1, dtype=np.int64)
        times[units[0]] = np.maximum(np.rint(copies), 1)
        for _ in range(count):
            drawn = rng.binomial(times, chance) / times
            kept = np.bincount(pairs, share * drawn[units].min(axis=0), len(self.evidence))
            yield replace(self.evidence, weight=self.evidence.weight * kept).take(kept > 0)

    def independent_evidence(self) -> Evidence:
        """The evidence with each unit's comparisons counting together as one of them."""
        if self._labels is None:
            return self.evidence
        pairs, share, units, _ = self.clusters
        sizes = np.bincount(units.ravel())[units].min(axis=0) / 2
        kept = np.bincount(pairs, share / np.maximum(sizes, 1), len(self.evidence))
        return replace(self.evidence, weight=self.evidence.weight * kept)

    @cached_property
    def clusters(self) -> UnitShares:
        """Units are numbered by what they hold, so folds depend on no id and no order of rows."""
        training, evidence = self.training, self.evidence
        each, ones = np.arange(len(evidence)), np.ones(len(evidence))
        if self._labels is None:
            return UnitShares(each, ones, np.stack([each, each]), evidence.weight)
        labels, copies = self._labels
        if not np.ptp(labels):  # One ranking, or one person's ratings: its outcomes are the units.
            outcomes = np.stack([outcome_hashes(evidence.better), outcome_hashes(evidence.worse)])
            return UnitShares(each, ones, renumber(outcomes)[1], ones)
        inside = training.places < len(evidence)
        pairs, unit = training.places[inside], renumber(labels[inside])[1]
        share = training.weight[inside] / training.evidence.weight[pairs]
        content = np.zeros(unit.max() + 1, dtype=np.uint64)
        np.add.at(content, unit, scramble(pairs ^ scramble(share.view(np.int64)).view(np.int64)))
        unit = content.argsort().argsort()[unit]
        order = np.lexsort((share, pairs, unit))
        units = np.stack([unit[order]] * 2)
        return UnitShares(pairs[order], share[order], units, copies[inside][order])

    @cached_property
    def _labels(self) -> tuple[Ints, Floats] | None:
        """Each strict comparison's respondent or task, with its count; None if all stand alone."""
        data, rows = self.training.data, self.training.rows
        if data.group is not None and np.ptp(data.group[rows]):
            return data.group[rows], np.ones(len(rows))
        if np.bincount(tasks := self.training.tasks[rows]).max() > 1:
            return tasks, np.maximum(data.weight[rows], 1)
        return None
