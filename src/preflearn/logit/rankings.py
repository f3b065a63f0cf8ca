"""The rank-ordered logit (Plackett, 1975; Luce, 1959), with Efron's (1977) treatment of ties.

Each tier but the last is a choice from itself and all later tiers. Going from the worst entry to
the best, entries merge into their tier and tiers into the rest. The covariance of a merged set is
its two parts' plus one outer product, so the Hessian has a root with one row a merge. All is O(k).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Floats, Ints
from preflearn.compiled import kernel


@dataclass(frozen=True, eq=False)
class Rankings:
    """A row for each entry but a task's last: its utility less the next entry's.

    Task t owns the rows ``starts[t]:starts[t + 1]``. ``ends`` marks those that end a tier.
    """

    starts: Ints
    ends: Bools
    weight: Floats

    def __len__(self) -> int:
        return len(self.ends)

    def at(self, rows: Floats) -> "_Expansion":
        """The loss at these rows."""
        return _Expansion(self, rows)


class _Expansion:
    def __init__(self, rankings: Rankings, rows: Floats) -> None:
        self._shape, self._terms = (rankings.starts, rankings.ends), np.zeros((6, len(rows)))
        _expand(*self._shape, rankings.weight, np.ascontiguousarray(rows), self._terms)
        self.loss = float(self._terms[0].sum())

    def losses(self) -> Floats:
        return np.asarray(self._terms[0])

    def gradient(self) -> Floats:
        return np.asarray(self._terms[1])

    def diagonal(self) -> Floats:
        return self._terms[2:4]

    def roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        return self._apply(columns, transposed=False)

    def transposed_roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        return self._apply(columns, transposed=True)

    def _apply(self, columns: NDArray[Any], transposed: bool) -> NDArray[Any]:
        result = columns.astype(np.float64, order="C")
        _apply_root(*self._shape, self._terms[4], self._terms[5], transposed, result)
        return result.astype(columns.dtype, copy=False)


@kernel
def _expand(starts: Ints, ends: Bools, weight: Floats, rows: Floats, terms: Floats) -> None:
    """Per row: the loss, the gradient, the diagonal at its two entries, and its merge.

    A merge is the share of the odds that its first part holds, and the scale of its root's row.
    The merge of a tier with the rest stands in the tier's last row.
    """
    losses, gradient, diagonal, last_diagonal = terms[0], terms[1], terms[2], terms[3]
    shares, scales = terms[4], terms[5]
    for task in range(len(weight)):
        first, stop, count = starts[task], starts[task + 1], weight[task]
        # Logs of summed odds: of the tier so far, and of all later tiers. The last entry's is 0.
        utility, tier, rest, end, total = 0.0, 0.0, 0.0, stop, 0.0
        for row in range(stop - 1, first - 2, -1):
            if row < first or ends[row]:  # The tier that starts after this row is complete.
                if end < stop:
                    odds, size = math.exp(-abs(tier - rest)), end - row
                    both = max(tier, rest) + math.log(1 + odds)
                    shares[end] = (1.0 if tier > rest else odds) / (1 + odds)
                    loss = size * both - total
                    for gone in range(1, size):
                        loss += math.log1p(-shares[end] * gone / size)
                    losses[end], tier = count * loss, both
                rest = tier
            if row >= first:
                utility += rows[row]
                if ends[row]:
                    tier, end, total = utility, row, utility
                else:
                    odds, total = math.exp(-abs(tier - utility)), total + utility
                    shares[row] = (1.0 if utility > tier else odds) / (1 + odds)
                    tier = max(tier, utility) + math.log(1 + odds)
        # Summed over the choices so far: the chance that this set holds the winner, and its square.
        later, later_square, running, row = 0.0, 0.0, 0.0, first
        while row <= stop:
            end = row
            while end < stop and not ends[end]:
                end += 1
            within, square = later, later_square
            if end < stop:
                share, size = shares[end], end - row + 1
                within, square, between = (
                    later * share,
                    square * share**2,
                    later * share * (1 - share),
                )
                later, later_square = later * (1 - share), later_square * (1 - share) ** 2
                for gone in range(size):
                    own = share * (size - gone) / (size - share * gone)
                    within, square, between = (
                        within + own,
                        square + own**2,
                        between + own * (1 - own),
                    )
                    later, later_square = later + 1 - own, later_square + (1 - own) ** 2
                scales[end] = math.sqrt(count * max(between, 1e-30))
            for entry in range(row, end + 1):
                share = shares[entry] if entry < end else 1.0
                own = count * max(within * share - square * share**2, 0.0)
                if entry == stop:
                    last_diagonal[stop - 1] = own
                    break
                running += within * share - (1.0 if end < stop else 0.0)
                gradient[entry], diagonal[entry] = count * running, own
                if entry < end:
                    scales[entry] = math.sqrt(count * max(within * share * (1 - share), 1e-30))
                within, square = within * (1 - share), square * (1 - share) ** 2
            row = end + 1


@kernel
def _apply_root(
    starts: Ints, ends: Bools, shares: Floats, scales: Floats, transposed: bool, columns: Floats
) -> None:
    """In place: each merge's scale times the difference of its parts' means, or the transpose."""
    for column in columns:
        for task in range(len(starts) - 1):
            first, stop = starts[task], starts[task + 1]
            tier, rest, utility, end = 0.0, 0.0, 0.0, stop
            if not transposed:
                for row in range(stop - 1, first - 2, -1):
                    if row < first or ends[row]:
                        if end < stop:
                            column[end] = scales[end] * (tier - rest)
                            tier = rest + shares[end] * (tier - rest)
                        rest = tier
                    if row >= first:
                        utility += column[row]
                        if ends[row]:
                            tier, end = utility, row
                        else:
                            column[row] = scales[row] * (utility - tier)
                            tier += shares[row] * (utility - tier)
                continue
            for row in range(first, stop):
                if row == first or ends[row - 1]:
                    end = row
                    while end < stop and not ends[end]:
                        end += 1
                    tier = rest * shares[end] + scales[end] * column[end] if end < stop else rest
                    rest -= tier
                own = tier if ends[row] else tier * shares[row] + scales[row] * column[row]
                tier, utility = tier - own, utility + own
                column[row] = utility
