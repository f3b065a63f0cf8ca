"""Search every outcome at once: a set of outcomes is one long integer, and a flip is a shift."""

import math
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate
from operator import or_

import numpy as np

from preflearn.arrays import Bools
from preflearn.cpnet.dominance.query import Decision, Query, Refutation, Work
from preflearn.cpnet.moves import Move, Step


def cost(query: Query) -> int:
    """The bits that the search holds: one for each outcome and each kind of move."""
    sizes = [len(values) for values in query.values.values()]
    return math.prod(sizes) * 2 * sum(size - 1 for size in sizes)


def search_exhaustively(query: Query, trace: bool = True) -> Work[Decision]:
    """Grow the set that the worse outcome reaches. Without ``trace``, a yes has no steps."""
    space, shifts = _Space(query), []
    for move in query.moves():
        shifts += space.shifts(move)
        yield 50 + space.count / 1000
    goal, reached, known = space.number(query.better), 1 << space.number(query.worse), 0
    effort = sum(1 + 2 * len(move.free) for move, _, _ in shifts) * space.count / 6000
    rounds = []
    while not reached >> goal & 1:
        if reached == known:
            return Refutation("search", tuple(query.values))
        known = reached
        if trace:
            rounds.append(reached)
        for shift in shifts:
            reached |= space.image(reached, *shift)
        yield effort
    steps = []
    for reached in reversed(rounds):  # Each round again, to walk back through it.
        earlier = list(
            accumulate(shifts[:-1], lambda x, shift: x | space.image(x, *shift), initial=reached)
        )
        for before, shift in zip(earlier[::-1], shifts[::-1], strict=True):
            if not before >> goal & 1:
                goal, step = space.step_back(goal, before, *shift)
                steps.append(step)
        yield 2 * effort
    return steps[::-1]


class _Space:
    """The outcomes of a query, numbered with the first variable changing slowest."""

    def __init__(self, query: Query) -> None:
        self.values, self.strides, self.count = query.values, {}, 1
        for variable, values in reversed(query.values.items()):
            self.strides[variable], self.count = self.count, self.count * len(values)
        self.first = cache(lambda v: self.where([v], np.arange(len(query.values[v])) == 0))

    def number(self, outcome: Sequence[int]) -> int:
        return sum(own.index(outcome[v]) * self.strides[v] for v, own in self.values.items())

    def place(self, number: int, variable: int) -> int:
        return number // self.strides[variable] % len(self.values[variable])

    def where(self, family: Sequence[int], allowed: Bools) -> int:
        """The outcomes at which a table over some variables is true."""
        bits, inner = allowed.transpose([family.index(v) for v in self.values if v in family]), 1
        for each, values in reversed(self.values.items()):
            if each not in family:
                bits = bits.reshape(-1, inner).repeat(len(values), axis=0)
            inner *= len(values)
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def shifts(self, move: Move) -> list[tuple[Move, int, int]]:
        """Each change in the number of an outcome, with the outcomes where the move allows it."""
        if move.variable not in self.values:
            return [(move, 0, self.where(move.conditions, move.table))]
        size, shifts = move.table.shape[-1], []
        for step in (*range(1 - size, 0), *range(1, size)):
            allowed = np.zeros(move.table.shape[:-1], dtype=bool)
            allowed[..., max(-step, 0) : size - max(step, 0)] = move.table.diagonal(-step, -2, -1)
            if allowed.any():
                mask = self.where([*move.conditions, move.variable], allowed)
                shifts.append((move, step * self.strides[move.variable], mask))
        return shifts

    def image(self, outcomes: int, move: Move, shift: int, mask: int) -> int:
        """Where one step leads."""
        outcomes = (outcomes & mask) << shift if shift > 0 else (outcomes & mask) >> -shift
        for variable in move.free if outcomes else ():
            offsets = [x * self.strides[variable] for x in range(1, len(self.values[variable]))]
            first = reduce(or_, (outcomes >> x for x in offsets), outcomes) & self.first(variable)
            outcomes = reduce(or_, (first << x for x in offsets), first)
        return outcomes

    def step_back(self, end: int, before: int, move: Move, shift: int, _: int) -> tuple[int, Step]:
        """An outcome in ``before`` that steps to ``end``, with few needless changes."""
        starts = self.image(1 << end, move, -shift, -1) & before
        for variable in move.free:
            same = self.first(variable) << self.place(end, variable) * self.strides[variable]
            starts = starts & same or starts
        start = starts.bit_length() - 1
        changed = (v for v in move.free if self.place(start, v) != self.place(end, v))
        lead, *freed = ((v, self.values[v][self.place(end, v)]) for v in (move.variable, *changed))
        return start, (*lead, tuple(freed))
