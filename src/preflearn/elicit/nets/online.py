"""Online learning of a CP-net, with mistake bounds that hold in any order of arrival.

Swaps are predicted by a weighted majority (Littlestone and Warmuth, 1994) of every table over every
small parent set. Other comparisons go to a passive-aggressive learner (Crammer et al., 2006) over
the settings of every small set of variables, among whose functions is each net's ranking.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from math import comb, log

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.families import Family
from preflearn.cpnet.net import CPNet
from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.elicit.nets.coding import Coding
from preflearn.elicit.nets.hypotheses import Sets, affordable_parents, log_prior, pair_number
from preflearn.elicit.plan import Plan
from preflearn.elicit.strategy import History
from preflearn.errors import PreflearnError

DISCOUNT = 1 / 9
"""What is left of a table's weight when it errs."""
LARGEST_STEP = 0.5


def mistake_bound(net: CPNet, max_parents: int = 3, wrong: int = 0) -> float:
    """The most mistakes on swaps that ``net`` entails, in any order, if ``wrong`` are reversed.

    >>> from preflearn.cpnet.planted import planted_net
    >>> round(mistake_bound(planted_net(10, 3)))
    160
    """
    tables = net.tables
    most = min(max_parents, len(tables) - 1)
    if max(map(len, tables.parents)) > most:
        raise PreflearnError(f"the bound holds for nets with at most {most} parents a variable")
    nats = sum(
        len(above) * comb(size, 2) * log(2) - log_prior(len(tables) - 1, len(parents), most)
        for parents, above, size in zip(tables.parents, tables.above, tables.sizes, strict=True)
    )
    return (nats - wrong * log(DISCOUNT)) / log(2 / (1 + DISCOUNT))


class Majority:
    """The vote on one variable's swaps.

    A table's weight is a product over its statements, so the weights of all tables over a parent
    set need only one margin a statement. A mistake leaves at most (1 + DISCOUNT) / 2 of the total.
    """

    def __init__(self, sizes: tuple[int, ...], variable: int, most: int) -> None:
        self.sets = Sets(sizes, np.delete(np.arange(len(sizes)), variable), most)
        self.variable, self.weights = variable, self.sets.prior.copy()
        self.margins = np.zeros((comb(sizes[variable], 2), len(self.sets)), dtype=np.int32)

    def lead(self, first: Ints, second: Ints) -> float:
        """The weight for ``first`` less that for ``second``."""
        return float(np.exp(self.weights - self.weights.max()) @ self._leanings(first, second)[0])

    def update(self, better: Ints, worse: Ints) -> None:
        """Discount the tables that said otherwise."""
        leanings, cells, sign = self._leanings(better, worse)
        self.weights += np.log1p(leanings * (1 - DISCOUNT) / (1 + DISCOUNT))
        self.margins[cells] += sign

    def _leanings(self, first: Ints, second: Ints) -> tuple[Floats, tuple[int, Ints], int]:
        x, y = int(first[self.variable]), int(second[self.variable])
        cells, sign = (
            (pair_number(min(x, y), max(x, y)), self.sets.cells(first)),
            1 if x > y else -1,
        )
        return np.tanh(self.margins[cells] * (-sign * log(DISCOUNT) / 2)), cells, sign


class Margins:
    """A score for each setting of each small set. Each size of set has the same say."""

    def __init__(self, sizes: tuple[int, ...], largest: int) -> None:
        self.sets = Sets(sizes, np.arange(len(sizes)), largest)
        self.rates = np.exp(self.sets.prior) * 0.5**self.sets.lengths * (largest + 1)
        self.scores = np.zeros(len(self.sets))

    def lead(self, first: Ints, second: Ints) -> float:
        """The score of ``first`` less that of ``second``."""
        return float(np.subtract(*self.scores[self.sets.cells(np.array([first, second]))]).sum())

    def update(self, better: Ints, worse: Ints) -> None:
        """Move as little as gives a lead of 1, or by the largest step."""
        high, low = self.sets.cells(np.array([better, worse]))
        if (lacking := 1 - (self.scores[high] - self.scores[low]).sum()) > 0:
            rates = self.rates * (high != low)
            rates *= min(lacking / (2 * rates.sum()), LARGEST_STEP)
            self.scores[high] += rates
            self.scores[low] -= rates


class NetLearner:
    """A number that the items lack counts as the nearest one that they have. Ties teach nothing."""

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        self.coding, self.plan = Coding(items, plan), plan
        self.most = affordable_parents(self.coding.sizes, plan.max_parents)
        cuts = []
        for variable, own in enumerate(self.coding.variables):
            held = self.coding.typical(variable)
            cuts.append(np.array(own.cuts) if own.cuts else (held[1:] + held[:-1]) / 2)
        self._cuts = np.full((len(cuts), max(self.coding.sizes)), np.inf)
        for row, own_cuts in zip(self._cuts, cuts, strict=True):
            row[: len(own_cuts)] = own_cuts
        self._votes: dict[int, Majority] = {}
        self._waiting: list[tuple[Ints, Ints]] = []
        self._seen: Counter[bytes] = Counter()

    def predict(self, first: Floats, second: Floats) -> int:
        """+1, -1, or 0 if it cannot say."""
        pair = self._codes(first), self._codes(second)
        return int(np.sign(self._expert(*pair).lead(*pair))) if np.any(pair[0] != pair[1]) else 0

    def update(self, first: Floats, second: Floats, verdict: int) -> None:
        """Learn from a comparison."""
        better, worse = (second, first) if verdict < 0 else (first, second)
        pair = self._codes(better), self._codes(worse)
        if verdict and np.any(pair[0] != pair[1]):
            self._seen[np.array([better, worse]).tobytes()] += 1
            (expert := self._expert(*pair)).update(*pair)
            if isinstance(expert, Majority):  # A stream of swaps alone never needs the margins.
                self._waiting.append(pair)

    def model(self) -> CPNet:
        """The net that `learn` finds for the comparisons so far."""
        from preflearn.cpnet.learning import learn

        items, count = self.coding.items, len(self._seen)
        if not count:
            unknown = [Family((), np.zeros((1, size, size), bool)) for size in self.coding.sizes]
            return self.coding.net(unknown, self.coding.evidence(History(items)))
        seen = np.frombuffer(b"".join(self._seen)).reshape(2 * count, -1)
        table = replace(
            items, values=np.vstack([seen, items.values]), names=None, lines=None, none=None
        )
        weight = np.array(list(self._seen.values()), dtype=np.float64)
        data = Comparisons.among(table, *np.arange(2 * count).reshape(-1, 2).T, weight=weight)
        return learn(data, self.plan.max_parents, seed=self.plan.seed)

    @cached_property
    def _margins(self) -> Margins:
        return Margins(self.coding.sizes, self.most + 1)

    def _codes(self, held: Floats) -> Ints:
        return np.asarray((held[:, None] >= self._cuts).sum(axis=1))

    def _expert(self, first: Ints, second: Ints) -> Majority | Margins:
        if len(differing := np.flatnonzero(first != second)) == 1:
            if (variable := int(differing[0])) not in self._votes:
                self._votes[variable] = Majority(self.coding.sizes, variable, self.most)
            return self._votes[variable]
        for pair in self._waiting:
            self._margins.update(*pair)
        self._waiting.clear()
        return self._margins
