"""What a net stores: variables, their values and the rows of their tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import Attribute, Level, Schema, level_key, spelling
from preflearn.data.frames import Table
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError, list_some

Status: TypeAlias = Literal["given", "forced", "chosen"]

MISSING = -1
_LARGEST_PART_WORTH = 1e9


@dataclass(frozen=True)
class Row:
    """Where the parents hold the values ``when``, each of ``pairs`` is (better, worse).

    Values are positions in their variable's ``values``, and None in ``when`` is any value. Rows
    that apply to the same setting of the parents add up, and their pairs chain; whatever is left
    unordered is unknown. ``ties`` are pairs of indifferent values. The pairs hold whatever happens
    to the variables in ``regardless``.

    A row is ``given`` by a person, ``forced`` by the data, or ``chosen`` by a learner among several
    that fit. ``support`` and ``against`` count comparisons, and ``frequency`` is the share of
    resamples whose net has a pair of the row too, averaged over its pairs.
    """

    when: tuple[int | None, ...]
    pairs: tuple[tuple[int, int], ...]
    status: Status = "given"
    support: float = 0.0
    against: float = 0.0
    ties: tuple[tuple[int, int], ...] = ()
    regardless: tuple[str, ...] = ()
    frequency: float | None = None


@dataclass(frozen=True)
class ImportanceRow:
    """Any improvement of a variable outweighs all changes in ``over`` together.

    ``when`` gives the names and value positions under which that holds. The rest is as in `Row`.
    """

    over: tuple[str, ...]
    when: tuple[tuple[str, int], ...] = ()
    status: Status = "given"
    support: float = 0.0
    against: float = 0.0
    frequency: float | None = None


@dataclass(frozen=True)
class Variable:
    """A variable with its conditional preference table.

    ``values`` are the levels of its attribute, in the same order, or else distinct numbers. With
    ``cuts``, value i stands for the numbers from ``cuts[i - 1]`` up to, but not including,
    ``cuts[i]``: it is the name of that band, or the number that they are rounded to in a ranking.
    ``worths``, if given, are the values' part-worths under each setting of the parents (row by
    row, the first parent changing slowest). They settle only what the tables leave open, when
    outcomes are ranked. ``frequencies``, if given, are the parents' selection frequencies.
    """

    name: str
    values: tuple[Level, ...]
    parents: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    cuts: tuple[float, ...] = ()
    worths: tuple[float, ...] = ()
    importance: tuple[ImportanceRow, ...] = ()
    frequencies: tuple[float, ...] = ()

    @property
    def banded(self) -> bool:
        """Whether the values are the names of bands."""
        return bool(self.cuts) and isinstance(self.values[0], str)

    def check(self, attribute: Attribute) -> None:
        """Refuse values that do not suit the attribute, as in a damaged file."""
        if attribute.kind != "number":
            suits = self.values == attribute.levels and not self.cuts
        elif self.cuts:
            rising = all(low < high for low, high in pairwise(self.cuts))
            suits = rising and len(self.values) == len(self.cuts) + 1
        else:
            suits = not any(isinstance(value, str) for value in self.values)
        if not (suits and self.name == attribute.name and self.values):
            raise PreflearnError(f"the values of {self.name!r} do not match its attribute")
        if len({spelling(value) for value in self.values}) < len(self.values):
            raise PreflearnError(f"the variable {self.name!r} has the same value twice")
        if len(self.frequencies) not in (0, len(self.parents)):
            raise PreflearnError(f"the frequencies of {self.name!r} do not match its parents")
        if not all(abs(x) <= _LARGEST_PART_WORTH for x in self.worths):
            raise PreflearnError(
                f"a part-worth of {self.name!r} is beyond ±{_LARGEST_PART_WORTH:,.0f}"
            )

    def as_category(self) -> Attribute:
        """A column that holds the variable's values by name."""
        return Attribute(self.name, "category", self.values)

    def positions(self, attribute: Attribute, held: Floats) -> Floats:
        """Positions in ``values`` for a column of alternatives; NaN where there is none."""
        if attribute.kind != "number":
            return held
        if self.cuts:
            return np.where(np.isnan(held), np.nan, np.searchsorted(self.cuts, held, side="right"))
        numbers = np.array(self.values, dtype=np.float64)
        order = numbers.argsort()
        found = order.take(np.searchsorted(numbers[order], held), mode="clip")
        return np.where(numbers[found] == held, found, np.nan)

    def held(self, attribute: Attribute) -> Floats:
        """Each value as a column of alternatives holds it; a band, by a number that lies in it."""
        if attribute.kind != "number":
            return np.arange(len(self.values), dtype=np.float64)
        if self.banded:
            return np.array([np.nextafter(self.cuts[0], -np.inf), *self.cuts])
        return np.array(self.values, dtype=np.float64)


def conform(
    variables: Sequence[Variable], schema: Schema, table: Table, source: str
) -> Alternatives:
    """Any table in a net's own columns. Bands may go by name, and numerals as numbers."""
    for variable in variables:
        if len(set(map(level_key, variable.values))) < len(variable.values):
            raise PreflearnError(
                f"values of {variable.name!r} differ only in letter case, which tables ignore; "
                "rename them to score a table"
            )
    try:
        return as_alternatives(table, schema, source)
    except PreflearnError as error:
        pairs = list(zip(variables, schema, strict=True))
        named = tuple(_respell(*pair) for pair in pairs)
        try:
            found = as_alternatives(table, named, source).require_complete()
        except PreflearnError:
            raise error from None
    columns = [
        each.held(column)[held.astype(np.int64)] if each.banded else held
        for (each, column), held in zip(pairs, found.values.T, strict=True)
    ]
    return replace(found, schema=schema, values=np.array(columns).T)


def _respell(variable: Variable, attribute: Attribute) -> Attribute:
    if variable.banded:
        return variable.as_category()
    numbers = tuple(map(plain_number, attribute.levels))  # XML holds the number 1.0 as "1.0".
    if np.isnan(numbers).any() or len(set(numbers)) < len(numbers):
        return attribute
    return replace(attribute, levels=numbers)


def encode_outcomes(variables: Sequence[Variable], table: Alternatives) -> Ints:
    """Alternatives as (outcomes, variables) positions, contiguous by column; -1 is missing."""
    outcomes = np.empty((len(variables), len(table)), dtype=np.int64)
    columns = zip(variables, table.schema, table.values.T, outcomes, strict=True)
    for variable, attribute, held, column in columns:
        positions = variable.positions(attribute, held)
        absent = np.isnan(positions)
        if absent.any():
            if (unknown := absent & ~np.isnan(held)).any():
                row = int(unknown.argmax())
                raise PreflearnError(
                    f"{table.place(row)}, column {variable.name!r}: "
                    f"{spelling(float(held[row]))} is not one of {list_some(variable.values)}"
                )
            positions = np.where(absent, MISSING, positions)
        column[:] = positions
    return outcomes.T
