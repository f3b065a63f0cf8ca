"""Online learning of a CP-net, with mistake bounds that hold in any order of arrival.

Swaps are predicted by a weighted majority. Other comparisons go to a passive-aggressive learner,
among whose functions is each net's ranking.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.parent_sets import ParentSet
from preflearn.cpnet.net import CPNet
from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.elicit.nets.coding import Coding
from preflearn.elicit.nets.passive_aggressive import PassiveAggressive
from preflearn.elicit.nets.variable_sets import (
    affordable_parents,
)
from preflearn.elicit.nets.weighted_majority import WeightedMajority
from preflearn.elicit.plan import Plan
from preflearn.elicit.strategy import History


class NetLearner:
    """A number that the items lack counts as the nearest one that they have. Ties teach nothing."""

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        self.coding, self.plan = Coding(items, plan), plan
        self.most = affordable_parents(self.coding.sizes, plan.max_parents)
        cuts = []
        for variable, own in enumerate(self.coding.variables):
            held = self.coding.typical_values(variable)
            cuts.append(np.array(own.cuts) if own.cuts else (held[1:] + held[:-1]) / 2)
        self._cuts = np.full((len(cuts), max(self.coding.sizes)), np.inf)
        for row, own_cuts in zip(self._cuts, cuts, strict=True):
            row[: len(own_cuts)] = own_cuts
        self._votes: dict[int, WeightedMajority] = {}
        self._waiting: list[tuple[Ints, Ints]] = []
        self._seen: Counter[bytes] = Counter()

    def observe(self, first: Floats, second: Floats, verdict: int | None) -> int:
        """The prediction, before learning from ``verdict``, if given."""
        pair = self._codes(first), self._codes(second)
        if np.array_equal(*pair):
            return 0
        expert = self._expert(*pair)
        predicted = int(np.sign(expert.difference(*pair)))
        if verdict:
            self._seen[np.array([first, second][::verdict]).tobytes()] += 1
            better, worse = pair[::verdict]
            expert.update(better, worse)
            if isinstance(expert, WeightedMajority):  # Swaps alone never need the other learner.
                self._waiting.append((better, worse))
        return predicted

    def model(self) -> CPNet:
        """The net that `learn` finds for the comparisons so far."""
        from preflearn.cpnet.learning import learn

        items, count = self.coding.items, len(self._seen)
        if not count:
            unknown = [ParentSet((), np.zeros((1, size, size), bool)) for size in self.coding.sizes]
            return self.coding.net(unknown, self.coding.evidence(History(items)))
        seen = np.frombuffer(b"".join(self._seen)).reshape(2 * count, -1)
        table = replace(
            items, values=np.vstack([seen, items.values]), names=None, lines=None, none=None
        )
        weight = np.array(list(self._seen.values()), dtype=np.float64)
        data = Comparisons.among(table, *np.arange(2 * count).reshape(-1, 2).T, weight=weight)
        return learn(data, self.plan.max_parents, seed=self.plan.seed)

    @cached_property
    def _margins(self) -> PassiveAggressive:
        return PassiveAggressive(self.coding.sizes, self.most + 1)

    def _codes(self, held: Floats) -> Ints:
        return np.asarray((held[:, None] >= self._cuts).sum(axis=1))

    def _expert(self, first: Ints, second: Ints) -> WeightedMajority | PassiveAggressive:
        if len(differing := np.flatnonzero(first != second)) == 1:
            if (variable := int(differing[0])) not in self._votes:
                self._votes[variable] = WeightedMajority(self.coding.sizes, variable, self.most)
            return self._votes[variable]
        for pair in self._waiting:
            self._margins.update(*pair)
        self._waiting.clear()
        return self._margins
