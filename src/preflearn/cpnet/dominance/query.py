"""A dominance query, cut down to the variables and values that a proof could use."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import or_
from typing import Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from preflearn.arrays import Bools
from preflearn.cpnet.moves import Move, Step, components, sources
from preflearn.cpnet.tables import Tables
from preflearn.utility.sets import members_of


class Refutation(NamedTuple):
    """Why there is no proof, and the variables that show it."""

    method: Literal["same", "indifferent", "ranking", "values", "counts", "search", "sweeps"]
    variables: tuple[int, ...] = ()


Decision: TypeAlias = list[Step] | Refutation

_Result = TypeVar("_Result")
Work: TypeAlias = Generator[float, None, _Result]
"""A search that pauses often, each time with a rough count of the microseconds since the last."""


@dataclass(frozen=True)
class Query:
    """``values`` holds the variables that may flip, parents first, with the values they may take.

    Those in ``loose`` may hold any of their values there at any time. Every other variable keeps
    its value throughout. ``sources`` are as in `Tables`, less arcs that cannot act.
    """

    tables: Tables
    better: Sequence[int]
    worse: Sequence[int]
    values: dict[int, list[int]]
    sources: Mapping[int, Collection[int]]
    loose: dict[int, list[int]] = field(default_factory=dict)

    def parents(self, variable: int) -> list[int]:
        """The sources that may flip."""
        return [parent for parent in self.sources[variable] if parent in self.values]

    def children(self, variable: int) -> list[int]:
        """The children that may flip."""
        return [child for child in self.tables.children[variable] if child in self.values]

    def table(self, variable: int) -> Bools:
        """In a plain net, what is left of a table: an axis for each of `parents`, then new, old."""
        return self._cut(self.tables.moves[variable]).table

    def moves(self) -> Iterator[Move]:
        """What is left of the moves, by places in ``values``, children first.

        The move of a loose variable has no axes for that variable, and only sets others.
        """
        for variable in reversed((*self.loose, *self.values)):
            for move in self.tables.moves_of[variable]:
                if move.free:
                    useful = not self.values.keys().isdisjoint(move.free)
                else:
                    useful = variable in self.values
                if useful and (cut := self._cut(move)).table.any():
                    yield cut

    def _cut(self, move: Move) -> Move:
        family, table = (*move.conditions, move.variable, move.variable), move.table
        for axis, each in enumerate(family):
            held = self.values.get(each) or self.loose.get(each) or [self.worse[each]]
            if len(held) < table.shape[axis]:
                table = table.take(held, axis=axis)
        if others := tuple(axis for axis, each in enumerate(family) if each not in self.values):
            table = np.asarray(table.any(axis=others))
        conditions = tuple(each for each in move.conditions if each in self.values)
        free = tuple(each for each in move.free if each in self.values)
        return Move(move.variable, conditions, table, free, move.strict)

    def loosen(self, variables: Iterable[int]) -> Self:
        """An easier query, in which some variables are always as their children would have them."""
        values = dict(self.values)
        loose = self.loose | {variable: values.pop(variable) for variable in variables}
        return replace(self, values=values, loose=loose)

    def around(self, variables: Iterable[int]) -> Self:
        """The query on some variables and their ancestors. A no there is a no for the whole."""
        kept, count = set(variables), 0
        while len(kept) > count:
            count = len(self.tables) if self.tables.acyclic else len(kept)  # One pass does then.
            for variable in reversed(self.values):
                if variable in kept:
                    kept.update(self.sources[variable])
        if self.tables.plain:  # No move of the others can then reach these.
            return replace(self, values={v: own for v, own in self.values.items() if v in kept})
        return self.loosen(variable for variable in self.values if variable not in kept)


def prune_query(tables: Tables, better: Sequence[int], worse: Sequence[int]) -> Query | Refutation:
    """Forward pruning, then suffix fixing (Boutilier et al., 2004).

    A value is kept if it lies on a path from the worse value to the better one, under any of the
    values kept for the parents.
    """
    differing = [variable for variable in tables.order if better[variable] != worse[variable]]
    if not differing:
        return Refutation("same")
    if not tables.plain:
        return _prune_moves(tables, better, worse, differing)
    needed = 0
    for variable in differing:
        needed |= tables.lineage[variable]
    values: dict[int, list[int]] = {}
    for variable in tables.order:
        differs = better[variable] != worse[variable]
        if differs or (
            needed >> variable & 1 and not values.keys().isdisjoint(tables.parents[variable])
        ):
            steps = _steps(tables, variable, values, worse)
            between = _between(steps, worse[variable], better[variable])
            if not between:
                return Refutation("values", (variable,))
            if len(between) > 1:
                values[variable] = list(between)
    return Query(tables, better, worse, values, tables.sources).around(differing)


def _prune_moves(
    tables: Tables, better: Sequence[int], worse: Sequence[int], differing: list[int]
) -> Query | Refutation:
    """The same for any net: from all values, strike out those on no path until none is left to."""
    values = {variable: list(range(tables.sizes[variable])) for variable in tables.order}
    moves = dict(enumerate(tables.moves_of))
    pruning = True
    while pruning:
        pruning = False
        for variable, own in values.items():
            cut = [move.restrict(values) for move in tables.moves_of[variable]]
            outweighing = (move for each in tables.sources[variable] for move in moves[each])
            if not any(variable in move.free for move in outweighing):
                steps = [0] * tables.sizes[variable]
                for move in cut:
                    possible = move.table.reshape(-1, len(own), len(own)).any(axis=0)
                    for new, old in np.argwhere(possible).tolist():
                        steps[own[old]] |= 1 << own[new]
                if not (between := list(_between(tuple(steps), worse[variable], better[variable]))):
                    return Refutation("values", (variable,))
                if between != own:
                    values[variable], pruning = between, not tables.acyclic
                    cut = [move.restrict(values) for move in tables.moves_of[variable]]
            left = [move for move in cut if move.table.any()]
            pruning |= len(left) < len(moves[variable]) and not tables.acyclic
            moves[variable] = left
    moving = [variable for variable, own in values.items() if len(own) > 1]
    graph = sources(moving, (move for own in moves.values() for move in own))
    ordered = {variable: values[variable] for block in components(graph) for variable in block}
    return Query(tables, better, worse, ordered, graph).around(differing)


def _steps(
    tables: Tables, variable: int, values: dict[int, list[int]], worse: Sequence[int]
) -> tuple[int, ...]:
    """For each value, as bits, the values that some setting of the parents puts above it."""
    fixed, settings = 0, [0]
    for parent, stride in tables.strides[variable]:
        if held := values.get(parent):
            settings = [setting + stride * value for setting in settings for value in held]
        else:
            fixed += stride * worse[parent]
    rows = tables.improvements(variable)
    steps, *others = {rows[fixed + setting] for setting in settings}
    for row in others:
        steps = tuple(map(or_, steps, row))
    return steps


@lru_cache(4096)  # Variables with few values meet the same few cases in every query.
def _between(steps: tuple[int, ...], start: int, goal: int) -> tuple[int, ...]:
    reached, queue = 1 << start, [start]
    for value in queue:
        queue.extend(members_of(steps[value] & ~reached))
        reached |= steps[value]
    leading, known = reached & 1 << goal, 0
    while leading != known:
        known = leading
        for value in queue:
            if steps[value] & leading:
                leading |= 1 << value
    return members_of(leading)
