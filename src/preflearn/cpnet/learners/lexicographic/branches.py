"""The search for conditional importance, given the tables."""

from collections.abc import Iterator, Sequence
from math import log

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.learners.lexicographic.answers import (
    TABLE_CHARGE,
    Answers,
)
from preflearn.cpnet.learners.lexicographic.orders import (
    Branch,
    Order,
    When,
    variables_in,
)
from preflearn.cpnet.learners.parent_sets import ParentSet


class Branching:
    """Finds the stretches of an order whose arrangement depends on an earlier variable."""

    def __init__(self, answers: Answers, tables: Sequence[ParentSet]) -> None:
        self.answers, self.tables, self.columns = answers, tables, answers.columns(tables)

    def arrange(self, order: Order, rows: Ints, earlier: frozenset[int], when: When) -> Order:
        """Add the branch that gains most, and then those within and beside it."""
        while len(order) > 1 and not self.answers.limits.expired:
            parts = [self.answers.column(item, self.columns) for item in order]
            decides, cost = (np.array(each)[:, rows].T for each in zip(*parts, strict=True))
            options = list(self._options(order, decides, cost, rows, earlier, when))
            gain, start, end, branch = max(options, key=lambda x: x[0], default=(0, 0, 0, None))
            if gain <= 0 or branch is None:
                break
            reaching = rows[~decides[:, :start].any(axis=1)]
            known, held = (
                earlier | variables_in(order[:start]),
                self.answers.pairs.better[reaching, branch.selector],
            )
            orders = (
                self.arrange(own, reaching[held == value], known, (*when, (branch.selector, value)))
                for value, own in enumerate(branch.orders)
            )
            order = (*order[:start], branch._replace(orders=tuple(orders)), *order[end:])
        return order

    def _options(
        self,
        order: Order,
        decides: Bools,
        cost: Floats,
        rows: Ints,
        earlier: frozenset[int],
        when: When,
    ) -> Iterator[tuple[float, int, int, Branch | None]]:
        """Branches with their gain and the stretch that they replace."""
        if len(when) >= max(self.answers.limits.max_parents, 1):
            return
        starts = dict.fromkeys(sorted(earlier - dict(when).keys()), 0)
        starts |= {
            v: at + 1 for at, item in enumerate(order[:-2]) for v in sorted(variables_in((item,)))
        }
        needs = np.array(
            [[bool(self._needs(x) & variables_in((y,))) for y in order] for x in order]
        )
        step = log(len(order))
        for selector, first in starts.items():
            if self.tables[selector].ties is not None:
                continue
            held, reaching = (
                self.answers.pairs.better[rows, selector],
                ~decides[:, :first].any(axis=1),
            )
            cases = [reaching & (held == x) for x in range(self.answers.pairs.sizes[selector])]
            places = list(range(first, len(order)))
            sorts = [_sort(places, decides[x], cost[x], needs, step) for x in cases]
            ends = [at + 1 for at in places if all(max(x[: at + 1 - first]) == at for x in sorts)]
            for start, end in zip([first, *ends], ends, strict=False):
                inside = [x & ~decides[:, first:start].any(axis=1) for x in cases]
                own = [x[start - first : end - first] for x in sorts]
                if len(set(map(tuple, own))) > 1:
                    stretch = list(range(start, end))
                    gain = sum(
                        _total(stretch, decides[x], cost[x]) - _total(new, decides[x], cost[x])
                        for new, x in zip(own, inside, strict=True)
                        if new != stretch
                    )
                    charge = (
                        TABLE_CHARGE + log(len(self.tables)) + step * sum(x != stretch for x in own)
                    )
                    orders = tuple(tuple(order[at] for at in x) for x in own)
                    yield gain - charge, start, end, Branch(selector, orders)

    def _needs(self, item: int | Branch) -> set[int]:
        """The variables that must come first."""
        if isinstance(item, int):
            return set(self.tables[item].parents)
        inner = (self._needs(each) for order in item.orders for each in order)
        return {item.selector}.union(*inner) - variables_in((item,))


def _total(places: list[int], decides: Bools, cost: Floats) -> float:
    """The cost of the comparisons that some columns decide, in that order."""
    rows = np.flatnonzero(decides[:, places].any(axis=1))
    return float(cost[rows, np.array(places)[decides[rows][:, places].argmax(axis=1)]].sum())


def _sort(
    places: list[int], decides: Bools, cost: Floats, needs: Bools, charge: float
) -> list[int]:
    """Columns after the best moves of one at a time, while a move gains more than ``charge``."""
    contested = decides[:, places].sum(axis=1) > 1
    decides, cost = decides[contested], cost[contested]
    while len(decides):
        best, least = places, -charge
        for at, item in enumerate(places):
            rest, rows = places[:at] + places[at + 1 :], np.flatnonzero(decides[:, item])
            rival = decides[rows][:, rest].argmax(axis=1)
            change = cost[rows, item] - cost[rows, np.take(rest, rival)]
            totals = np.bincount(rival, change, len(places))[::-1].cumsum()[::-1]
            low = max((x + 1 for x in range(at) if needs[item, rest[x]]), default=0)
            high = min((x for x in range(at, len(rest)) if needs[rest[x], item]), default=len(rest))
            # Of places that are equally good, the nearest.
            for new in sorted(range(low, high + 1), key=lambda x: abs(x - at)):
                if totals[new] - totals[at] < least - 1e-9:
                    best, least = [*rest[:new], item, *rest[new:]], totals[new] - totals[at]
        if best is places:
            break
        places = best
    return places
