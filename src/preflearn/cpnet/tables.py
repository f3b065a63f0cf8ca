"""A net as bare arrays: the form that all reasoning works on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.variables import Variable
from preflearn.errors import PreflearnError, list_some

MOST_CELLS = 50_000_000
"""The limit on settings of the parents times pairs of values, over all variables."""


@dataclass(frozen=True, eq=False)
class Tables:
    """Variables and values are positions; outcomes are (outcomes, variables) arrays.

    ``cpts`` are the conditional preference tables: ``cpts[variable][setting, x, y]`` says that x is
    preferred to y, and is transitive.
    Settings number the parents' values with the first parent changing slowest. ``order`` puts
    parents before their children.
    """

    parents: tuple[tuple[int, ...], ...]
    cpts: tuple[Bools, ...]
    order: tuple[int, ...]
    _improvements: dict[int, list[tuple[int, ...]]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> Self:
        """Expand the rows. A cycle among the variables or within a table is refused by name."""
        order = _parents_first(variables)
        place = {variable.name: position for position, variable in enumerate(variables)}
        parents = tuple(tuple(place[name] for name in variable.parents) for variable in variables)
        parent_sets = [[variables[parent] for parent in own] for own in parents]
        require_room(
            {v.name: _shape(v, own) for v, own in zip(variables, parent_sets, strict=True)}
        )
        cpts = tuple(_expand(*pair) for pair in zip(variables, parent_sets, strict=True))
        return cls(parents, cpts, tuple(place[name] for name in order))

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many values each variable has."""
        return tuple(table.shape[1] for table in self.cpts)

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """The variables that each one is a parent of."""
        children: list[list[int]] = [[] for _ in self.parents]
        for child in self.order:
            for parent in self.parents[child]:
                children[parent].append(child)
        return tuple(map(tuple, children))

    @cached_property
    def narrow(self) -> np.dtype[Any]:
        """The smallest signed integer type that holds every position."""
        return np.min_scalar_type(-max(self.sizes) - 1)

    @cached_property
    def complete(self) -> bool:
        """Whether every row orders all of its variable's values."""
        return all(2 * cpt.sum() == cpt.size - cpt[:, 0].size for cpt in self.cpts)

    @cached_property
    def lineage(self) -> tuple[int, ...]:
        """Each variable with its ancestors, as bits."""
        lineage = [1 << variable for variable in range(len(self))]
        for variable in self.order:
            for parent in self.parents[variable]:
                lineage[variable] |= lineage[parent]
        return tuple(lineage)

    @cached_property
    def strides(self) -> tuple[tuple[tuple[int, int], ...], ...]:
        """For each variable: its parents, each with the factor of its value in a setting."""
        return tuple(
            tuple((p, math.prod(self.shape(variable)[i + 1 :])) for i, p in enumerate(parents))
            for variable, parents in enumerate(self.parents)
        )

    def improvements(self, variable: int) -> list[tuple[int, ...]]:
        """``[setting][value]``: the better values as bits, for searches in plain Python."""
        if variable not in self._improvements:
            size = self.sizes[variable]
            bits = np.array([1 << value for value in range(size)], int if size < 63 else object)
            self._improvements[variable] = list(map(tuple, (bits @ self.cpts[variable]).tolist()))
        return self._improvements[variable]

    def shape(self, variable: int) -> tuple[int, ...]:
        """The sizes of a variable's parents."""
        return tuple(self.sizes[parent] for parent in self.parents[variable])

    def by_parent(self, variable: int) -> Bools:
        """A variable's table with one axis for each parent, then the better and the worse value."""
        cpt = self.cpts[variable]
        return cpt.reshape(*self.shape(variable), *cpt.shape[1:])

    def settings(self, variable: int, outcomes: Ints, rows: Ints | None = None) -> Ints:
        """Per outcome, or per one of ``rows``: the setting of the variable's parents."""
        settings = np.zeros(len(outcomes if rows is None else rows), dtype=np.int64)
        for parent in self.parents[variable]:
            settings *= self.sizes[parent]
            settings += outcomes[slice(None) if rows is None else rows, parent]
        return settings


def require_room(shapes: dict[str, tuple[int, ...]]) -> None:
    """Refuse tables, given by name with their shapes, that are too large to write out."""
    cells = {name: math.prod(shape) for name, shape in shapes.items()}
    if sum(cells.values()) > MOST_CELLS:
        raise PreflearnError(
            f"the tables pass the limit of {MOST_CELLS:,} entries (settings of the parents times "
            f"pairs of values); the largest is that of {max(cells, key=cells.__getitem__)!r}"
        )


def _parents_first(variables: Sequence[Variable]) -> list[str]:
    graph = {variable.name: variable.parents for variable in variables}
    if not graph or len(graph) < len(variables):
        raise PreflearnError("a net needs one or more variables, each with a name of its own")
    for name, parents in graph.items():
        if len(graph.keys() & set(parents)) < len(parents):
            raise PreflearnError(f"the parents of {name!r} are not distinct variables of the net")
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise PreflearnError(
            f"the net is cyclic ({' -> '.join(error.args[1])}); only acyclic CP-nets are supported"
        ) from None


def _shape(variable: Variable, parents: Sequence[Variable]) -> tuple[int, ...]:
    return tuple(len(each.values) for each in (*parents, variable, variable))


def _expand(variable: Variable, parents: Sequence[Variable]) -> Bools:
    shape, size = _shape(variable, parents), len(variable.values)
    if len(variable.worths) not in (0, math.prod(shape[:-1])):
        raise PreflearnError(f"the part-worths of {variable.name!r} do not match its table")
    table = np.zeros(shape, dtype=bool)
    for row in variable.rows:
        when = tuple(slice(None) if value is None else value for value in row.when)
        for pair in row.pairs:
            cell = (*row.when, *pair)
            if len(cell) != len(shape) or not all(
                0 <= (value or 0) < most for value, most in zip(cell, shape, strict=True)
            ):
                raise PreflearnError(f"a row of {variable.name!r} names a value that is not there")
            table[(*when, *pair)] = True
    cpt = transitive_closure(table.reshape(-1, size, size))
    if (looped := cpt.diagonal(axis1=1, axis2=2)).any():
        setting = int(looped.any(axis=1).argmax())
        held = zip(parents, np.unravel_index(setting, shape[:-2]), strict=True)
        where = " and ".join(f"{parent.name} is {parent.values[value]}" for parent, value in held)
        values = list_some(variable.values[value] for value in np.flatnonzero(looped[setting]))
        raise PreflearnError(
            f"the table of {variable.name!r} has a cycle{where and ' where '}{where}: "
            f"it prefers each of {values} to itself"
        )
    return cpt


def transitive_closure(cpt: Bools) -> Bools:
    """Relations (..., values, values) with every pair that follows by transitivity."""
    for _ in range((cpt.shape[-1] - 1).bit_length()):
        paths = cpt.astype(np.float32)
        cpt = cpt | (paths @ paths > 0)
    return cpt
