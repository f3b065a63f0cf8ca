"""The random instance oracle, plain and transparent (Definition 6), and distributions for it."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Bools, Ints
from preflearn.clock import deadline_after
from preflearn.cpnet.dominance.batch import at_sight, prove_pairs
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.planted import comparisons_of, uniform_outcomes
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, count_of, require_count

Distribution: TypeAlias = Callable[[np.random.Generator, int], tuple[Table, Table]]
"""Draws that many independent pairs of outcomes, as two tables; which is first does not matter."""

_BATCH_CELLS = 1 << 22
_TRIES_A_DRAW = 100_000


def nearby_pairs(net: CPNet, distance: int = 1) -> Distribution:
    """A uniform outcome, and another that differs in 1 to ``distance`` random variables."""
    require_count("distance", distance, 1)
    sizes = np.array(net.tables.sizes)

    def draw(rng: np.random.Generator, count: int) -> tuple[Table, Table]:
        first = uniform_outcomes(net.tables, count, rng)
        distances = rng.integers(1, min(distance, len(sizes)) + 1, (count, 1))
        changed = rng.permuted(np.arange(len(sizes)) < distances, axis=1)
        steps = rng.integers(1, np.maximum(sizes, 2), first.shape)
        return net.decode(first), net.decode((first + changed * steps) % sizes)

    return draw


def uniform_pairs(net: CPNet) -> Distribution:
    """Two independent uniform outcomes."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Table, Table]:
        first, second = (net.decode(uniform_outcomes(net.tables, count, rng)) for _ in range(2))
        return first, second

    return draw


def listed_pairs(net: CPNet, a: Table, b: Table, weights: ArrayLike | None = None) -> Distribution:
    """Row i of ``a`` with row i of ``b``, in proportion to ``weights[i]``."""
    first, second = net.conform_pairs(a, b)
    shares = Comparisons(first.values, second.values, weight=weights).weight

    def draw(rng: np.random.Generator, count: int) -> tuple[Table, Table]:
        rows = rng.choice(len(shares), count, p=shares / shares.sum())
        return first.take(rows), second.take(rows)

    return draw


class Oracle:
    """Draws pairs from ``distribution``, each ordered as ``net`` entails it.

    Pairs that the net does not order, or not transparently if that is asked, are drawn again. The
    default distribution is that of pairs which differ in one variable.

    >>> from preflearn.cpnet.planted import planted_net
    >>> len(Oracle(planted_net(8, 2)).draw(50))
    50
    """

    def __init__(
        self,
        net: CPNet,
        distribution: Distribution | None = None,
        *,
        transparent: bool = True,
        seed: int = 0,
        time_limit: float | None = 60.0,
    ) -> None:
        require_count("seed", seed, 0)
        if not (distribution is None or callable(distribution)):
            raise PreflearnError("a distribution is a function of a random generator and a count")
        self.net, self.transparent, self.time_limit = net, transparent, time_limit
        self.distribution = distribution or nearby_pairs(net)
        self._rng = np.random.default_rng([seed, 2])

    def draw(self, count: int) -> Comparisons:
        """That many new, independent comparisons."""
        return comparisons_of(self.net, *self.outcomes(count))

    def error(self, hypothesis: CPNet, count: int = 10_000) -> float:
        """The share of that many new comparisons that ``hypothesis`` does not entail."""
        better, worse = (hypothesis.encode(self.net.decode(side)) for side in self.outcomes(count))
        proven = self._prove(hypothesis, better, worse, deadline_after(self.time_limit))
        return float((~proven).mean())

    def outcomes(self, count: int) -> tuple[Ints, Ints]:
        """New comparisons as encoded better and worse outcomes."""
        require_count("count", count, 1)
        deadline = deadline_after(self.time_limit)
        batches, kept, tried = [], 0, 0
        while kept < count:
            if tried > _TRIES_A_DRAW * (kept + 1):
                how = " transparently" if self.transparent else ""
                raise PreflearnError(
                    f"the net orders {kept:,} of {count_of(tried, 'pair')} from this "
                    f"distribution{how}, too few to draw from"
                )
            size = (count - kept) * (tried + 1) // (kept + 1) + 16
            size = min(size, _BATCH_CELLS // len(self.net.variables) + 1)
            batches.append(self._entailed(size, deadline))
            kept, tried = kept + len(batches[-1][0]), tried + size
        better, worse = (np.concatenate(side)[:count] for side in zip(*batches, strict=True))
        return better, worse

    def _entailed(self, size: int, deadline: float) -> tuple[Ints, Ints]:
        better, worse, _ = self.net.winners_first(*self.distribution(self._rng, size))
        if self.transparent:
            kept, _ = at_sight(self.net.tables, better, worse)
        else:
            kept = self._prove(self.net, better, worse, deadline)
        return better[kept], worse[kept]

    def _prove(self, net: CPNet, better: Ints, worse: Ints, deadline: float) -> Bools:
        proven, undecided = prove_pairs(net.tables, better, worse, deadline)
        if undecided.any():  # Leaving the hard pairs out would change the distribution.
            raise PreflearnError(
                f"the oracle's time limit of {self.time_limit} s came with "
                f"{count_of(int(undecided.sum()), 'pair')} undecided"
            )
        return proven
