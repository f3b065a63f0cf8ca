"""Columns as variables: levels and a few numbers stay as given, many numbers become named bands."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.cpnet.rules import Labels
from preflearn.cpnet.variables import MISSING, Variable
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute, spelling
from preflearn.errors import PreflearnError

Codes: TypeAlias = NDArray[np.int8]
"""Positions in the variables' values, or `MISSING`."""
Banding: TypeAlias = int | Sequence[float | str]
"""A number of bands, their cuts, or names and cuts in turn: ``["cheap", 20, "dear"]``."""
Bands: TypeAlias = int | Mapping[str, Banding]

BANDS = 5
MOST_NUMBERS = 12
"""A column with more distinct numbers is cut into bands."""
MOST_VALUES = 120

_WORDS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}


def as_variables(table: Alternatives, bands: Bands = BANDS) -> tuple[tuple[Variable, ...], Codes]:
    """One variable a column, without a table yet, and the rows as (alternatives, variables) codes.

    >>> from preflearn.data.alternatives import as_alternatives
    >>> as_variables(as_alternatives({"price": range(20)}), 2)[0][0].values
    ('low (under 10)', 'high (10 or more)')
    """
    count, own = (BANDS, bands) if isinstance(bands, Mapping) else (_count(bands, "bands"), {})
    names = Labels(table.attributes, "an attribute")
    asked = {names.position(name, "bands"): banding for name, banding in own.items()}
    codes = np.empty(table.values.shape[::-1], dtype=np.int8)
    variables = []
    for position, (attribute, held) in enumerate(zip(table.schema, table.values.T, strict=True)):
        few = None if attribute.kind != "number" or position in asked else _few_numbers(held)
        if few is None:
            variable = _variable(attribute, held, asked.get(position), count)
            codes[position] = np.nan_to_num(variable.positions(attribute, held), nan=MISSING)
        else:
            variable = Variable(attribute.name, tuple(map(attribute.decode, few[0])))
            codes[position] = few[1]
        if not 0 < len(variable.values) <= MOST_VALUES:
            raise PreflearnError(
                f"{table.source}, column {attribute.name!r} has {len(variable.values):,} distinct "
                f"values; a CP-net is learned over variables with 1 to {MOST_VALUES}"
            )
        variables.append(variable)
    return tuple(variables), np.ascontiguousarray(codes.T)


def _few_numbers(held: Floats) -> tuple[list[float], Codes] | None:
    """The distinct numbers and the codes, unless there are many. Never sorts the whole column."""
    numbers: set[float] = set()
    codes, unmatched = np.full(len(held), MISSING, dtype=np.int8), held
    while found := {x for x in unmatched[:256].tolist() if x == x} or _present(unmatched):
        numbers |= found
        if len(numbers) > MOST_NUMBERS:
            return None
        codes[:] = MISSING
        for position, number in enumerate(sorted(numbers), 1):
            codes += (held == number).view(np.int8) * np.int8(position)
        unmatched = held[codes == MISSING]
    return [number + 0.0 for number in sorted(numbers)], codes  # Adding 0.0 turns -0.0 into 0.0.


def _present(held: Floats) -> set[float]:
    return set(held[~np.isnan(held)][:256].tolist())


def _variable(attribute: Attribute, held: Floats, asked: Banding | None, count: int) -> Variable:
    place = f"the bands of {attribute.name!r}"
    if attribute.kind != "number":
        if asked is not None:
            raise PreflearnError(f"{place}: only numbers can be cut into bands")
        return Variable(attribute.name, attribute.levels)
    if isinstance(asked, Sequence | np.ndarray) and not isinstance(asked, str):
        names, cuts = _given_values(list(asked), place)
    else:
        names, cuts = [], _even_cuts(held, count if asked is None else _count(asked, place))
    if not cuts:
        return Variable(attribute.name, tuple(map(attribute.decode, _present(held))))
    return Variable(attribute.name, tuple(names or _names(cuts)), cuts=tuple(cuts))


def _count(count: object, place: str) -> int:
    if not isinstance(count, Integral) or not 2 <= int(count) <= MOST_VALUES:
        raise PreflearnError(f"{place} must be a number from 2 to {MOST_VALUES}; got {count!r}")
    return int(count)


def _given_values(parts: list[float | str], place: str) -> tuple[list[str], list[float]]:
    names = [part for part in parts if isinstance(part, str)]
    cuts = [float(part) for part in parts if isinstance(part, Real)]
    in_turn = not names or (parts[::2] == names and len(names) == len(cuts) + 1)
    rising = all(low < high for low, high in pairwise([-math.inf, *cuts, math.inf]))
    if not (cuts and in_turn and rising and len(names) + len(cuts) == len(parts)):
        raise PreflearnError(
            f"{place}: expected rising cuts such as 20, 40, or names and cuts in turn such as "
            f"cheap, 20, dear; got {', '.join(map(spelling, parts))}"
        )
    return names, cuts


def _even_cuts(held: Floats, count: int) -> list[float]:
    """Round cuts that give the bands about equal numbers of rows."""
    numbers, times = np.unique(held[~np.isnan(held)], return_counts=True)
    if len(numbers) < 2:
        return []
    below = times.cumsum()[:-1] / times.sum()
    gaps = {int(np.abs(below - band / count).argmin()) for band in range(1, count)}
    return [_roundest(numbers[gap], numbers[gap + 1]) for gap in sorted(gaps)]


def _roundest(low: float, high: float) -> float:
    """A number with few digits above ``low`` and up to ``high``."""
    tried = (float(f"{x:.{digits}g}") for digits in range(1, 18) for x in (high, (low + high) / 2))
    return next(cut for cut in tried if low < cut <= high)


def _names(cuts: list[float]) -> list[str]:
    shown = [spelling(cut) for cut in cuts]
    between = [f"{low} to under {high}" for low, high in pairwise(shown)]
    ranges = [f"under {shown[0]}", *between, f"{shown[-1]} or more"]
    if words := _WORDS.get(len(ranges)):
        return [f"{word} ({span})" for word, span in zip(words, ranges, strict=True)]
    return ranges
