"""The steps that a proof may take, whatever statement allows them (Wilson, 2004)."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Ints

Step: TypeAlias = tuple[int, int, tuple[tuple[int, int], ...]]
"""A variable, its new value, and the less important variables that change too, with theirs."""


class Move(NamedTuple):
    """Where ``table[*conditions, new, old]``, ``variable`` may change and set ``free`` at will.

    That is an improvement if ``strict``, and otherwise leaves the outcome as good as it was.
    """

    variable: int
    conditions: tuple[int, ...]
    table: Bools
    free: tuple[int, ...] = ()
    strict: bool = True

    def allows(self, outcomes: Ints, new: Ints, old: Ints) -> Bools:
        """Per outcome: whether the change is allowed under its values of the conditions."""
        return np.asarray(self.table[(*(outcomes[:, each] for each in self.conditions), new, old)])

    def restrict(self, values: Mapping[int, Sequence[int]]) -> "Move":
        """With only the given values of some variables, and without conditions that then idle."""
        table = self.table
        for axis, each in enumerate((*self.conditions, self.variable, self.variable)):
            if each in values and len(values[each]) < table.shape[axis]:
                table = table.take(values[each], axis=axis)
        conditions: list[int] = []
        for each in self.conditions:
            first = table.take([0], axis=len(conditions))
            if (table == first).all():
                table = first.squeeze(len(conditions))
            else:
                conditions.append(each)
        return self._replace(conditions=tuple(conditions), table=table)


def align(table: NDArray[Any], axes: Sequence[int], wanted: Sequence[int]) -> NDArray[Any]:
    """A table whose first axes are the variables ``axes``, made to broadcast over ``wanted``."""
    order = [axes.index(each) for each in wanted if each in axes]
    moved = table.transpose(*order, *range(len(axes), table.ndim))
    return np.expand_dims(moved, [at for at, each in enumerate(wanted) if each not in axes])


def sources(variables: Iterable[int], moves: Iterable[Move]) -> dict[int, set[int]]:
    """For each variable, those among them with an arc to it: conditions, and what outweighs it."""
    graph = {variable: set[int]() for variable in variables}
    for move in moves:
        if move.variable in graph:
            graph[move.variable].update(graph.keys() & move.conditions)
            for each in graph.keys() & move.free:
                graph[each].add(move.variable)
    return graph


def components(graph: Mapping[int, Collection[int]]) -> list[tuple[int, ...]]:
    """The strongly connected components, sources first. ``graph`` gives each node's sources."""
    members: dict[int, tuple[int, ...]] = {node: (node,) for node in graph}
    merged = graph
    while True:
        try:
            return [members[node] for node in TopologicalSorter(merged).static_order()]
        except CycleError as error:
            first, *others = error.args[1][1:]
        joined = members[first] + sum((members.pop(other) for other in others), ())
        members[first] = tuple(sorted(joined, key=lambda node: (len(graph[node]), node)))
        owner = {node: leader for leader, own in members.items() for node in own}
        merged = {
            leader: {owner[source] for node in own for source in graph[node]} - {leader}
            for leader, own in members.items()
        }


def tells_apart(tie: Move, conditions: Sequence[int], table: NDArray[Any]) -> tuple[int, ...]:
    """Two values, if any, between which a table over ``conditions`` changes where they are tied."""
    if tie.variable not in conditions:
        return ()
    others = [each for each in conditions if each != tie.variable]
    shared = [each for each in others if each in tie.conditions]
    table = align(table, conditions, [tie.variable, *shared, *(set(others) - set(shared))])
    unshared = tuple(at for at, each in enumerate(tie.conditions) if each not in shared)
    kept = [each for each in tie.conditions if each in shared]
    tied = align(np.asarray(tie.table.any(axis=unshared)), kept, shared)
    for x, y in np.argwhere(np.triu(tied.reshape(-1, *tied.shape[-2:]).any(axis=0))).tolist():
        if (table[x] != table[y])[tied[..., x, y]].any():
            return x, y
    return ()
