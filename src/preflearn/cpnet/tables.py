"""A net as bare arrays: the form that all reasoning works on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import ge
from typing import Any, NamedTuple, Self

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.moves import Move, align, components, sources, tells_apart
from preflearn.cpnet.stages import Stage, stages_of
from preflearn.cpnet.variables import Row, Variable
from preflearn.errors import PreflearnError, list_some

MOST_CELLS = 50_000_000
"""The limit on settings of the parents times pairs of values, over all variables."""


class Outweighs(NamedTuple):
    """A variable's importance ``over`` others, ``when`` some (variable, value) pairs hold."""

    over: tuple[int, ...]
    when: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, eq=False)
class Tables:
    """Variables and values are positions; outcomes are (outcomes, variables) arrays.

    ``cpts`` are the conditional preference tables: ``cpts[variable][setting, x, y]`` says that x is
    preferred to y, and is transitive.
    Settings number the parents' values with the first parent changing slowest. ``ties`` has tables
    of the same form for the variables with indifferent values, and ``importance`` the moves that
    set other variables at will.
    """

    parents: tuple[tuple[int, ...], ...]
    cpts: tuple[Bools, ...]
    ties: Mapping[int, Bools] = field(default_factory=dict)
    importance: tuple[Move, ...] = ()
    _improvements: dict[int, list[tuple[int, ...]]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> Self:
        """Expand the rows. Whatever cannot be a net is refused by name."""
        place = _places(variables)
        parents = tuple(tuple(place[name] for name in variable.parents) for variable in variables)
        parent_sets = [[variables[parent] for parent in own] for own in parents]
        require_room(
            {v.name: _shape(v, own) for v, own in zip(variables, parent_sets, strict=True)}
        )
        cpts, ties = zip(*map(_expand, variables, parent_sets), strict=True)
        flips = cls(parents, cpts, {v: own for v, own in enumerate(ties) if own is not None})
        tables = cls(parents, cpts, flips.ties, _importance(variables, place, flips))
        _require_blind_to_ties(tables, variables)
        return tables

    def outweighing(self, variable: int, statement: Outweighs) -> Move:
        """The move that a statement of importance allows."""
        parents, when = self.parents[variable], dict(statement.when)
        conditions = (*parents, *(each for each in when if each not in parents))
        shape = [self.sizes[each] for each in (*conditions, variable, variable)]
        require_room({"a statement of importance": tuple(shape)})
        table = np.zeros(shape, dtype=bool)
        held = tuple(when.get(each, slice(None)) for each in conditions)
        table[held] = np.broadcast_to(align(self.by_parent(variable), parents, conditions), shape)[
            held
        ]
        return Move(variable, conditions, table, statement.over)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        """Every step that a proof may take: the flips by variable, then ties, then importance."""
        flips = [Move(v, own, self.by_parent(v)) for v, own in enumerate(self.parents)]
        ties = [
            flips[v]._replace(table=own.reshape(flips[v].table.shape), strict=False)
            for v, own in self.ties.items()
        ]
        return (*flips, *ties, *self.importance)

    @cached_property
    def moves_of(self) -> list[list[Move]]:
        """`moves` by variable."""
        found: list[list[Move]] = [[] for _ in self.parents]
        for move in self.moves:
            found[move.variable].append(move)
        return found

    @cached_property
    def sources(self) -> dict[int, tuple[int, ...]]:
        """For each variable: its parents, its other conditions, and what may outweigh it."""
        more = sources(range(len(self)), self.importance)
        return {v: (*own, *sorted(more[v] - set(own))) for v, own in enumerate(self.parents)}

    @cached_property
    def blocks(self) -> list[tuple[int, ...]]:
        """The variables in groups that share a cycle, each after its `sources`."""
        return components(self.sources)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The variables, each after its `sources` as far as cycles allow."""
        return tuple(variable for block in self.blocks for variable in block)

    @cached_property
    def acyclic(self) -> bool:
        """Whether `sources` form no cycle, which makes the net consistent."""
        return len(self.blocks) == len(self)

    @cached_property
    def plain(self) -> bool:
        """Whether this is an acyclic CP-net, without importance or indifference."""
        return self.acyclic and not self.ties and not self.importance

    @cached_property
    def stages(self) -> list[Stage]:
        """See `stages_of`."""
        return stages_of(self.sizes, self.moves)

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
        """Whether every row orders or ties all of its variable's values."""
        return all(
            2 * cpt.sum() + np.sum(self.ties.get(variable, 0)) == cpt.size - cpt[:, 0].size
            for variable, cpt in enumerate(self.cpts)
        )

    @cached_property
    def lineage(self) -> tuple[int, ...]:
        """Each variable with its ancestors, as bits, in a plain net."""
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


def _places(variables: Sequence[Variable]) -> dict[str, int]:
    place = {variable.name: position for position, variable in enumerate(variables)}
    if not place or len(place) < len(variables):
        raise PreflearnError("a net needs one or more variables, each with a name of its own")
    for variable in variables:
        name, parents = variable.name, variable.parents
        if name in parents:
            raise PreflearnError(f"the preference over {name!r} cannot depend on {name!r} itself")
        if len(place.keys() & set(parents)) < len(parents):
            raise PreflearnError(f"the parents of {name!r} are not distinct variables of the net")
    return place


def _shape(variable: Variable, parents: Sequence[Variable]) -> tuple[int, ...]:
    return tuple(len(each.values) for each in (*parents, variable, variable))


def _cells(variable: Variable, shape: tuple[int, ...], rows: Iterable[Row], field: str) -> Bools:
    """(settings, values, values), true for the ``pairs`` or the ``ties`` of some rows."""
    table = np.zeros(shape, dtype=bool)
    for row in rows:
        for pair in getattr(row, field):
            cell: tuple[Any, ...] = (*row.when, *pair)
            held = tuple(value or 0 for value in cell) if (wide := None in cell) else cell
            if len(cell) != len(shape) or min(held) < 0 or any(map(ge, held, shape)):
                raise PreflearnError(f"a row of {variable.name!r} names a value that is not there")
            table[tuple(slice(None) if x is None else x for x in cell) if wide else cell] = True
    return table.reshape(-1, *shape[-2:])


def _expand(variable: Variable, parents: Sequence[Variable]) -> tuple[Bools, Bools | None]:
    shape = _shape(variable, parents)
    if len(variable.worths) not in (0, math.prod(shape[:-1])):
        raise PreflearnError(f"the part-worths of {variable.name!r} do not match its table")
    cpt, ties = _cells(variable, shape, variable.rows, "pairs"), None
    if any(row.ties for row in variable.rows):
        cpt, ties = close_with_ties(cpt, _cells(variable, shape, variable.rows, "ties"))
    else:
        cpt = transitive_closure(cpt)
    if (looped := cpt.diagonal(axis1=1, axis2=2)).any():
        setting = int(looped.any(axis=1).argmax())
        held = zip(parents, np.unravel_index(setting, shape[:-2]), strict=True)
        where = " and ".join(f"{parent.name} is {parent.values[value]}" for parent, value in held)
        values = list_some(variable.values[value] for value in np.flatnonzero(looped[setting]))
        raise PreflearnError(
            f"the table of {variable.name!r} has a cycle{where and ' where '}{where}: "
            f"it prefers each of {values} to itself"
        )
    return cpt, ties


def _importance(
    variables: Sequence[Variable], place: dict[str, int], flips: Tables
) -> tuple[Move, ...]:
    """One move for each variable and set of variables that it outweighs."""
    moves = []
    for position, variable in enumerate(variables):
        parents = flips.parents[position]
        for statement in variable.importance:
            names = [name for name, _ in statement.when]
            over = _outweighed(variable, statement.over, [*variable.parents, *names], place)
            when = tuple((place.get(name, position), x) for name, x in statement.when)
            if not all(each != position and 0 <= x < flips.sizes[each] for each, x in when):
                raise PreflearnError(
                    f"the importance of {variable.name!r} can depend only on values of others"
                )
            moves.append(flips.outweighing(position, Outweighs(over, when)))
        rows: dict[tuple[int, ...], list[Row]] = {}
        for row in variable.rows:
            if row.regardless:
                held = zip(variable.parents, row.when, strict=False)
                names = [name for name, value in held if value is not None]
                rows.setdefault(_outweighed(variable, row.regardless, names, place), []).append(row)
        for over, own in rows.items():
            shape = flips.by_parent(position).shape
            table = transitive_closure(_cells(variable, shape, own, "pairs")).reshape(shape)
            moves.append(Move(position, parents, table, over))
    return merge_moves(moves)


def merge_moves(moves: Iterable[Move]) -> tuple[Move, ...]:
    """Moves of one variable that set the same others, as one; none has a condition that idles."""
    merged: dict[tuple[int, tuple[int, ...]], Move] = {}
    for whole in moves:
        move = whole.restrict({})
        if other := merged.get(key := (move.variable, move.free)):
            conditions = tuple(dict.fromkeys((*other.conditions, *move.conditions)))
            one, two = (align(each.table, each.conditions, conditions) for each in (other, move))
            require_room({"a statement of importance": np.broadcast_shapes(one.shape, two.shape)})
            move = move._replace(conditions=conditions, table=one | two).restrict({})
        merged[key] = move
    return tuple(move for move in merged.values() if move.table.any())


def _outweighed(
    variable: Variable, names: Sequence[str], conditions: Sequence[str], place: dict[str, int]
) -> tuple[int, ...]:
    for name in names:
        if name == variable.name or name not in place:
            raise PreflearnError(f"{variable.name!r} can matter more only than other variables")
        if name in conditions:
            raise PreflearnError(
                f"a preference over {variable.name!r} cannot both depend on {name!r} "
                "and hold regardless of it"
            )
    return tuple(sorted({place[name] for name in names}))


def _require_blind_to_ties(tables: Tables, variables: Sequence[Variable]) -> None:
    for tie in (move for move in tables.moves if not move.strict) if tables.ties else ():
        for move in tables.moves:
            if pair := tells_apart(tie, move.conditions, move.table):
                parent, child = variables[tie.variable], variables[move.variable]
                x, y = (parent.values[value] for value in pair)
                raise PreflearnError(
                    f"{parent.name!r} is indifferent between {x} and {y}, but the "
                    f"{'importance' if move.free else 'table'} of {child.name!r} tells them "
                    "apart, so there may be no ranking that satisfies the net. Order the two "
                    f"values, leave them unknown, or say the same of {child.name!r} under both"
                )


def close_with_ties(cpt: Bools, ties: Bools) -> tuple[Bools, Bools]:
    """The preferences and the ties that follow by transitivity from both."""
    same = np.eye(cpt.shape[-1], dtype=bool)
    ties = transitive_closure(ties | ties.swapaxes(-1, -2)) | same
    level = ties.astype(np.float32)
    return transitive_closure(level @ cpt @ level > 0), ties & ~same


def transitive_closure(cpt: Bools) -> Bools:
    """Relations (..., values, values) with every pair that follows by transitivity."""
    for _ in range((cpt.shape[-1] - 1).bit_length()):
        paths = cpt.astype(np.float32)
        cpt = cpt | (paths @ paths > 0)
    return cpt
