"""A dominance query, cut down to the variables and values that a proof could use."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from preflearn.arrays import Bools
from preflearn.cpnet.tables import Tables
from preflearn.utility.sets import members_of

Flip: TypeAlias = tuple[int, int]
"""A variable and its new value."""


class Refutation(NamedTuple):
    """Why there is no proof, and the variables that show it."""

    method: Literal["same", "values", "counts", "search", "sweeps"]
    variables: tuple[int, ...] = ()


Decision: TypeAlias = list[Flip] | Refutation

_Result = TypeVar("_Result")
Work: TypeAlias = Generator[float, None, _Result]
"""A search that pauses often, each time with a rough count of the microseconds since the last."""


@dataclass(frozen=True)
class Query:
    """``values`` holds the variables that may flip, parents first, with the values they may take.

    Parents in ``loose`` may hold any of their values there at any time. Every other parent keeps
    its value throughout.
    """

    tables: Tables
    better: Sequence[int]
    worse: Sequence[int]
    values: dict[int, list[int]]
    loose: dict[int, list[int]] = field(default_factory=dict)

    def parents(self, variable: int) -> list[int]:
        """The parents that may flip."""
        return [parent for parent in self.tables.parents[variable] if parent in self.values]

    def children(self, variable: int) -> list[int]:
        """The children that may flip."""
        return [child for child in self.tables.children[variable] if child in self.values]

    def table(self, variable: int) -> Bools:
        """What is left of a table: an axis for each of `parents`, the new value and the old."""
        family = (*self.tables.parents[variable], variable, variable)
        table = self.tables.by_parent(variable)
        for axis, each in enumerate(family):
            held = self.values.get(each) or self.loose.get(each) or [self.worse[each]]
            if len(held) < table.shape[axis]:
                table = table.take(held, axis=axis)
        others = tuple(axis for axis, each in enumerate(family) if each not in self.values)
        return np.asarray(table.any(axis=others)) if others else table

    def loosen(self, variables: Iterable[int]) -> Self:
        """An easier query, in which some variables are always as their children would have them."""
        values = dict(self.values)
        loose = self.loose | {variable: values.pop(variable) for variable in variables}
        return replace(self, values=values, loose=loose)

    def around(self, variables: Iterable[int]) -> Self:
        """The query on some variables and their ancestors. A no there is a no for the whole."""
        kept = set(variables)
        for variable in reversed(self.values):
            if variable in kept:
                kept.update(self.tables.parents[variable])
        return replace(self, values={v: own for v, own in self.values.items() if v in kept})


def prune_query(tables: Tables, better: Sequence[int], worse: Sequence[int]) -> Query | Refutation:
    """Forward pruning, then suffix fixing (Boutilier et al., 2004).

    A value is kept if it lies on a path from the worse value to the better one, under any of the
    values kept for the parents.
    """
    differing = [variable for variable in tables.order if better[variable] != worse[variable]]
    if not differing:
        return Refutation("same")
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
                values[variable] = between
    return Query(tables, better, worse, values).around(differing)


def _steps(
    tables: Tables, variable: int, values: dict[int, list[int]], worse: Sequence[int]
) -> list[int]:
    """For each value, as bits, the values that some setting of the parents puts above it."""
    settings = [0]
    for parent, stride in tables.strides[variable]:
        held = values.get(parent) or (worse[parent],)
        settings = [setting + stride * value for setting in settings for value in held]
    rows = tables.improvements(variable)
    steps = [0] * tables.sizes[variable]
    for row in {rows[setting] for setting in settings}:
        steps = [known | more for known, more in zip(steps, row, strict=True)]
    return steps


def _between(steps: list[int], start: int, goal: int) -> list[int]:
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
    return list(members_of(leading))
