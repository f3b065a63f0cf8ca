"""A net as stages, each of which orders a few variables once the earlier stages have their values.

A stage is a strongly connected component of the arcs from conditions and from more important
variables. A cycle of flips must stay within the first stage that it changes, so the net is
consistent just if each stage is. Where importance turns round under a condition, the stage splits
by that condition (Brafman, Domshlak and Shimony, 2006); other cycles have their outcomes listed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Ints
from preflearn.cpnet.moves import Move, align, components, sources

MOST_OUTCOMES = 1 << 20
"""Of the variables on one cycle, with those that they depend on."""

_MOST_SPLITS = 2_000


class CycleOfFlipsError(Exception):
    """Flips of ``variables`` lead back to any outcome that has the values ``held``."""

    def __init__(self, variables: Sequence[int], held: dict[int, int]) -> None:
        self.variables, self.held = variables, held


class TooLargeError(Exception):
    """The ``variables`` on a cycle have too many outcomes to list."""

    def __init__(self, variables: Sequence[int]) -> None:
        self.variables = variables


@dataclass(frozen=True, eq=False)
class Listing:
    """``heights[*conditions, *variables]`` rises with each improvement, from 0 or more.

    ``classes``, of the same shape, is equal between outcomes that are indifferent.
    """

    variables: tuple[int, ...]
    conditions: tuple[int, ...]
    heights: Ints
    classes: Ints

    @cached_property
    def span(self) -> int:
        """A bound above every height."""
        return int(self.heights.max()) + 1

    def height(self, outcomes: Ints) -> NDArray[Any]:
        """Per outcome."""
        held = (outcomes[:, each] for each in (*self.conditions, *self.variables))
        return np.asarray(self.heights[tuple(held)])


@dataclass(frozen=True, eq=False)
class Split:
    """For each value of ``selector``, the stages into which the variables then fall."""

    variables: tuple[int, ...]
    conditions: tuple[int, ...]
    selector: int
    branches: list[list["Stage"]]

    @cached_property
    def span(self) -> int:
        """A bound above every height."""
        return max(math.prod(stage.span for stage in branch) for branch in self.branches)

    def height(self, outcomes: Ints) -> NDArray[Any]:
        """Per outcome: the heights of its branch as the digits of one number."""
        heights = np.zeros(len(outcomes), dtype=np.int64 if self.span < 1 << 62 else object)
        for value, branch in enumerate(self.branches):
            if len(rows := np.flatnonzero(outcomes[:, self.selector] == value)):
                own = outcomes[rows]
                for stage in branch:
                    digit = stage.height(own).astype(heights.dtype)
                    heights[rows] = heights[rows] * stage.span + digit
        return heights


Stage: TypeAlias = Listing | Split


def stages_of(sizes: Sequence[int], moves: Sequence[Move]) -> list[Stage]:
    """The stages, the most important first. Raises one of the two errors above."""
    ties = {move.variable: move for move in moves if not move.strict}
    return _Planner(sizes, ties, count()).stages(range(len(sizes)), _given(moves, {}), {})


def _given(moves: Sequence[Move], values: dict[int, list[int]]) -> list[Move]:
    return [move for move in (move.restrict(values) for move in moves) if move.table.any()]


@dataclass(frozen=True)
class _Planner:
    sizes: Sequence[int]
    ties: dict[int, Move]
    splits: Iterator[int]

    def stages(
        self, variables: Sequence[int], moves: list[Move], held: dict[int, int]
    ) -> list[Stage]:
        own: dict[int, list[Move]] = {variable: [] for variable in variables}
        for move in moves:
            own[move.variable].append(move)
        return [
            self._stage(block, [move for each in block for move in own[each]], held)
            for block in components(sources(variables, moves))
        ]

    def _stage(self, block: tuple[int, ...], moves: list[Move], held: dict[int, int]) -> Stage:
        if len(block) == 1:
            return self._single(block[0], [move for move in moves if not move.free])
        conditions = tuple(sorted({each for move in moves for each in move.conditions} - {*block}))
        fits = math.prod(self.sizes[each] for each in (*conditions, *block)) <= MOST_OUTCOMES

        def arcs(some: list[Move]) -> int:
            return sum(map(len, sources(block, some).values()))

        options = [(z, cases) for z in conditions if (cases := self._cases(z, moves))]
        if options and next(self.splits) < _MOST_SPLITS:
            selector, cases = min(options, key=lambda x: sum(map(arcs, x[1])) / len(x[1]))
            if not fits or min(map(arcs, cases)) < arcs(moves):
                branches = [
                    self.stages(block, case, held | {selector: x}) for x, case in enumerate(cases)
                ]
                return Split(block, conditions, selector, branches)
        if not fits:
            raise TooLargeError(block)
        return self._listing(block, conditions, moves, held)

    def _cases(self, selector: int, moves: list[Move]) -> list[list[Move]]:
        """The moves under each value; none if values that may be tied would get unlike heights."""
        if tie := self.ties.get(selector):
            pairs = np.argwhere(tie.table.reshape(-1, *tie.table.shape[-2:]).any(axis=0))
            for move in moves:
                if selector in move.conditions:
                    sides = np.moveaxis(move.table, move.conditions.index(selector), 0)[pairs.T]
                    if (sides[0] != sides[1]).any():
                        return []
        return [_given(moves, {selector: [value]}) for value in range(self.sizes[selector])]

    def _single(self, variable: int, flips: list[Move]) -> Listing:
        conditions = tuple(dict.fromkeys(each for move in flips for each in move.conditions))
        size = self.sizes[variable]
        heights = np.full([*(self.sizes[each] for each in conditions), size], size - 1)
        classes = np.zeros_like(heights) + np.arange(size)
        for move in flips:
            table = align(move.table, move.conditions, conditions)
            if move.strict:
                heights += table.sum(axis=-1) - table.sum(axis=-2)
            else:
                classes[...] = (table | np.eye(size, dtype=bool)).argmax(axis=-1)
        return Listing((variable,), conditions, heights, classes)

    def _listing(
        self,
        block: tuple[int, ...],
        conditions: tuple[int, ...],
        moves: list[Move],
        held: dict[int, int],
    ) -> Listing:
        """A move that sets variables at will leads to a hub, and that to each of their settings."""
        axes = (*conditions, *block)
        shape = [self.sizes[each] for each in axes]
        nodes = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
        hubs, total = {(): nodes}, nodes.size
        edges: dict[bool, list[Ints]] = {True: [], False: []}
        for move in moves:
            free: Any = tuple(axes.index(each) for each in move.free if each in block)
            if free not in hubs:
                few = [1 if axis in free else size for axis, size in enumerate(shape)]
                fresh = total + np.arange(math.prod(few), dtype=np.int32).reshape(few)
                hubs[free], total = np.broadcast_to(fresh, shape), total + fresh.size
                edges[True].append(np.stack([hubs[free].ravel(), nodes.ravel()]))
            table, axis = align(move.table, move.conditions, axes), axes.index(move.variable)
            for new, old in np.argwhere(table.reshape(-1, *table.shape[-2:]).any(axis=0)):
                ends = nodes.take([old], axis), hubs[free].take([new], axis)
                allowed = np.broadcast_to(table[..., new, old], ends[0].shape)
                edges[move.strict].append(np.stack([end[allowed] for end in ends]))
        classes = _classes(total, edges[False])
        tails, heads = classes[np.hstack([np.empty((2, 0), np.int32), *edges[True]])]
        heights = _heights(total, tails, heads)
        if heights.min() < 0:
            values = np.unravel_index(_on_cycle(heights < 0, tails, heads), shape)
            raise CycleOfFlipsError(block, held | dict(zip(axes, map(int, values), strict=True)))
        return Listing(block, conditions, heights[classes[nodes]], classes[nodes])


def _classes(total: int, ties: list[Ints]) -> Ints:
    """Per node: the first that ties join it to. Each tie is listed both ways."""
    classes = np.arange(total, dtype=np.int32)
    while any((classes[tails] != classes[heads]).any() for tails, heads in ties):
        for tails, heads in ties:
            classes[heads] = np.minimum(classes[heads], classes[tails])
    return classes  # type: ignore[return-value]


def _heights(total: int, tails: Ints, heads: Ints) -> Ints:
    """Per node: the longest path to it, by peeling off sources; -1 on or beyond a cycle."""
    heads = heads[tails.argsort()]
    degrees, waiting = np.bincount(tails, minlength=total), np.bincount(heads, minlength=total)
    ends, heights = degrees.cumsum(), np.full(total, -1)
    level, height = np.flatnonzero(waiting == 0), 0
    while len(level):
        heights[level], height, own = height, height + 1, degrees[level]
        leaving = (ends[level] - own.cumsum()).repeat(own) + np.arange(own.sum())
        reached, times = np.unique(heads[leaving], return_counts=True)
        waiting[reached] -= times
        level = reached[waiting[reached] == 0]
    return heights


def _on_cycle(left: NDArray[np.bool_], tails: Ints, heads: Ints) -> int:
    """Each node that is left has a predecessor left. Hubs come last, so the least is no hub."""
    before = np.zeros(len(left), dtype=np.int64)
    before[heads[left[tails]]] = tails[left[tails]]
    node, seen = int(left.argmax()), dict[int, int]()
    while node not in seen:
        seen[node], node = len(seen), int(before[node])
    return min(list(seen)[seen[node] :])
