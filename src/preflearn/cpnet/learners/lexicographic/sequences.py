"""The search for one order of the variables: greedy, then by moving one at a time."""

from collections.abc import Sequence
from functools import cache
from math import inf

from preflearn.arrays import Ints
from preflearn.cpnet.learners.lexicographic.answers import (
    Answers,
    ScoredTable,
)
from preflearn.cpnet.learners.parent_sets import ParentSet

_CANDIDATES = 12  # Variables tried for each place; also how far one may move in the order.


class OrderSearch:
    """Orders without branches, in which every difference decides."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self.differs = answers, answers.pairs.better != answers.pairs.worse
        self.table = cache(self._table)

    def _rows(self, variable: int, earlier: frozenset[int]) -> Ints:
        rows = self.answers.pairs.differing[variable]
        return rows[~self.differs[rows][:, list(earlier)].any(axis=1)] if earlier else rows

    def _table(self, variable: int, earlier: frozenset[int]) -> ScoredTable:
        found = self.answers.table(variable, self._rows(variable, earlier), earlier, None)
        return found if earlier.issuperset(found.parent_set.parents) else found._replace(cost=inf)

    def tables(self, order: Sequence[int]) -> list[ParentSet]:
        found = {v: self.table(v, frozenset(order[:at])).parent_set for at, v in enumerate(order)}
        return [found[variable] for variable in range(len(order))]

    def greedy(self) -> list[int]:
        """Next comes the variable that does best on the comparisons that it would decide."""
        order: list[int] = []
        rates = dict.fromkeys(range(self.differs.shape[1]), -inf)
        while rates:
            earlier, required = frozenset(order), self.answers.limits.required
            ready = sorted(
                (v for v in rates if earlier.issuperset(required[v])), key=rates.__getitem__
            )
            tried = ready[: 1 if self.answers.limits.expired else _CANDIDATES if order else None]
            for variable in tried:
                blind = self.answers.unknown(self._rows(variable, earlier)).sum()
                rates[variable] = (self.table(variable, earlier).cost + 1) / (blind + 1)
            order.append(min(tried, key=rates.__getitem__))
            del rates[order[-1]]
        return order

    def improve(self, order: list[int]) -> list[int]:
        """Move one variable at a time to its best place, while that gains."""

        def cost(some: list[int]) -> float:
            return sum(self.table(v, frozenset(some[:at])).cost for at, v in enumerate(some))

        reach, before = max(2, _CANDIDATES**2 // len(order) // 2), inf
        while (now := cost(order)) < before - 1e-6:
            before = now
            for variable in list(order):
                if self.answers.limits.expired:
                    break
                at, rest = order.index(variable), [each for each in order if each != variable]
                places = range(max(at - reach, 0), min(at + reach + 1, len(order)))
                order = min([order, *([*rest[:x], variable, *rest[x:]] for x in places)], key=cost)
        return order
