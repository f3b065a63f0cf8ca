"""A path of flips from each worse outcome to its better one, drawn by Gibbs sampling.

A net entails a comparison exactly if some such path only improves. One step of the sampler takes
a variable's flips out of a path and draws them anew, given the rest. It may add or drop a detour,
where a variable changes and changes back so that a child can move.
"""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.compiled import kernel
from preflearn.cpnet.learners.bands import Codes
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.swaps import Swaps

_DETOURS = 8  # Room in a path beyond one flip for each variable that differs.


class Paths:
    """``steps[comparison, step]`` is a variable and its new value. They begin in random order."""

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        self.rng, self.sizes = rng, evidence.sizes
        # A value that is missing on one side is taken to be unchanged.
        self.worse = np.where(evidence.worse < 0, evidence.better, evidence.worse)
        self.better = np.where(evidence.better < 0, evidence.worse, evidence.better)
        self.lengths = evidence.distances.copy()
        room = int(self.lengths.max(initial=0)) + _DETOURS
        self.steps = np.zeros((len(evidence), room, 2), dtype=np.int64)
        comparisons, variables = evidence.differences
        variables = variables[np.argsort(comparisons + rng.random(len(comparisons)))]
        used = np.arange(room) < self.lengths[:, None]
        self.steps[used] = np.column_stack([variables, self.better[comparisons, variables]])

    def take(self, rows: Bools) -> Self:
        """A copy of some paths."""
        some = copy.copy(self)
        some.better, some.worse = self.better[rows], self.worse[rows]
        some.steps, some.lengths = self.steps[rows], self.lengths[rows]
        return some

    def redraw(self, parents: Sequence[Sequence[int]], odds: Sequence[Floats], sweeps: int) -> None:
        """``odds[variable][setting, x, y]`` is the relative weight of a flip from y to x."""
        count = len(self.sizes)
        strides = np.zeros((count, count), dtype=np.int64)
        family = np.full((count, max(map(len, parents))), -1)
        for child, own in enumerate(parents):
            family[child, : len(own)], stride = own, self.sizes[child] ** 2
            for parent in reversed(own):
                strides[child, parent] = stride
                stride *= self.sizes[parent]
        starts = np.cumsum([0, *(table.size for table in odds)])
        flat = np.concatenate([table.ravel() for table in odds])
        net = np.array(self.sizes), family, strides, starts, flat
        for seed in self.rng.integers(1 << 62, size=sweeps).tolist():
            _sweep(self.better, self.worse, self.steps, self.lengths, *net, seed)

    def swaps(self) -> list[tuple[Swaps, Ints]]:
        """Per variable: its flips as swaps of weight 1, and the comparison that each belongs to."""
        used = np.arange(self.steps.shape[1]) < self.lengths[:, None]
        owners, (variables, values) = used.nonzero()[0], self.steps[used].T
        before = _outcomes(self.worse, self.steps, self.lengths, len(owners))
        found = []
        for variable in range(len(self.sizes)):
            own = np.flatnonzero(variables == variable)
            others = np.ascontiguousarray(before.take(own, axis=0).T)
            low, ones = others[variable].astype(np.int64), np.ones(len(own))
            found.append((Swaps(variable, self.sizes, others, values[own], low, ones), owners[own]))
        return found


def improves(swaps: Swaps, parents: Sequence[int], cpt: Bools) -> Bools:
    """Per swap: whether a table agrees with it. One with a missing parent is let pass."""
    settings, known = swaps.settings(parents)
    return np.asarray(cpt[settings, swaps.high, swaps.low] | ~known)


@kernel
def _outcomes(worse: Codes, steps: Ints, lengths: Ints, total: int) -> Codes:
    """The outcome before each flip."""
    before, at = np.zeros((total, worse.shape[1]), dtype=np.int8), 0
    for row in range(len(worse)):
        for step in range(lengths[row]):
            for variable in range(worse.shape[1]):
                before[at, variable] = before[at - 1, variable] if step else worse[row, variable]
            if step:
                before[at, steps[row, step - 1, 0]] = steps[row, step - 1, 1]
            at += 1
    return before


@kernel
def _sweep(
    better: Codes,
    worse: Codes,
    steps: Ints,
    lengths: Ints,
    sizes: Ints,
    parents: Ints,
    strides: Ints,
    starts: Ints,
    odds: Floats,
    state: int,
) -> None:
    """Redraw each variable of each path: sum forwards over its values, then sample backwards.

    The variable may flip once in each gap between the other steps.
    """
    room, widest = steps.shape[1], 1
    for size in sizes:
        widest = max(widest, size)
    rest, now = np.zeros((room, 2), dtype=np.int64), np.zeros(len(sizes), dtype=np.int64)
    rows, drawn = np.zeros((2, room + 2), dtype=np.int64)
    reach = np.zeros((room + 2, widest))
    for row in range(len(better)):
        for variable in range(len(sizes)):
            size, gaps, matters = sizes[variable], 1, False
            for step in range(lengths[row]):
                other = steps[row, step, 0]
                matters |= other == variable or strides[other, variable] > 0
                if other != variable:
                    rest[gaps - 1, 0], rest[gaps - 1, 1] = other, steps[row, step, 1]
                    gaps += 1
            if not matters or gaps == 1 or worse[row, variable] < 0:
                continue
            for other in range(len(sizes)):
                now[other] = max(worse[row, other], 0)
            for x in range(size):
                reach[0, x] = x == now[variable]
            now[variable] = 0
            for gap in range(gaps):
                rows[gap] = _row(variable, now, parents, strides, starts)
                cell = stride = 0
                if gap + 1 < gaps:
                    other, value = rest[gap, 0], rest[gap, 1]
                    cell = _row(other, now, parents, strides, starts)
                    cell += value * sizes[other] + now[other]
                    stride, now[other] = strides[other, variable], value
                for x in range(size):
                    total = reach[gap, x]
                    for y in range(size):
                        total += reach[gap, y] * odds[rows[gap] + x * size + y] * (x != y)
                    reach[gap + 1, x] = total * odds[cell + x * stride] if stride else total
            drawn[gaps], length = better[row, variable], gaps - 1
            for gap in range(gaps - 1, -1, -1):
                x, total = drawn[gap + 1], 0.0
                drawn[gap] = x
                for y in range(size):
                    share = reach[gap, y] * (odds[rows[gap] + x * size + y] if x != y else 1.0)
                    total += share
                    state = state * 6364136223846793005 + 1442695040888963407
                    if ((state >> 24) & ((1 << 40) - 1)) * total < share * (1 << 40):
                        drawn[gap] = y
                length += drawn[gap] != x
            if length <= room and drawn[0] == worse[row, variable]:
                lengths[row], at = length, 0
                for gap in range(gaps):
                    if drawn[gap] != drawn[gap + 1]:
                        steps[row, at, 0], steps[row, at, 1] = variable, drawn[gap + 1]
                        at += 1
                    if gap + 1 < gaps:
                        steps[row, at, 0], steps[row, at, 1] = rest[gap, 0], rest[gap, 1]
                        at += 1


@kernel
def _row(variable: int, now: Ints, parents: Ints, strides: Ints, starts: Ints) -> int:
    """Where the row that applies to an outcome begins in the flat tables."""
    start: int = starts[variable]
    for parent in parents[variable]:
        if parent >= 0:
            start += strides[variable, parent] * now[parent]
    return start
