"""One attribute's values as floats: building them from labels, joining and recoding them."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats, Ints
from preflearn.data.attributes import Attribute, Level, level_key, spelling, truth
from preflearn.errors import PreflearnError, listed

Place = Callable[[int], str]
"""Names a row for a message, such as ``cars.csv, row 17``."""

# Text with this many distinct numbers is a column of numbers; "2, 3, 4, 5more" is a category.
_MANY_NUMBERS = 8


class Column(NamedTuple):
    """An attribute and one value a row. NaN is a missing value."""

    attribute: Attribute
    values: Floats


def number_column(name: str, numbers: NDArray[Any], place: Place) -> Column:
    """A column from an array of integers, floats or booleans."""
    values = numbers.astype(np.float64, copy=False)
    if numbers.dtype.kind == "b":
        return Column(Attribute(name, "flag", (False, True)), values)
    whole = numbers.dtype.kind in "iu"
    if not whole and (infinite := np.isinf(values)).any():
        raise PreflearnError(f"{place(int(infinite.argmax()))}, column {name!r}: infinite value")
    return Column(Attribute(name, whole=whole), values)


def level_column(name: str, labels: Sequence[Level], codes: Ints) -> Column:
    """A category or flag from positions in ``labels``; the code -1 is a missing value.

    Labels that differ only in case or spaces become one level, under the commonest spelling.
    Levels are sorted, so the order of the rows does not matter.
    """
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
    spellings: dict[str, dict[Level, int]] = {}
    for label, count in zip(labels, counts.tolist(), strict=True):
        if count and level_key(label):
            seen = spellings.setdefault(level_key(label), {})
            shown = spelling(label) if isinstance(label, str) else label
            seen[shown] = seen.get(shown, 0) + count
    levels = [min(seen, key=lambda s: (-seen[s], str(s))) for seen in spellings.values()]
    levels.sort(key=_natural_order)
    truths = [truth(level) for level in levels]
    if set(truths) == {False, True} and set(spellings) != {"0", "1"}:
        attribute = Attribute(
            name, "flag", (levels[truths.index(False)], levels[truths.index(True)])
        )
    else:
        attribute = Attribute(name, "category", tuple(levels))
    return Column(attribute, _looked_up(_held_values(attribute, labels), codes))


def text_column(name: str, labels: Sequence[Level], codes: Ints, place: Place) -> Column:
    """Like `level_column`, but numbers held as text are numbers, and a typo among them an error."""
    column = level_column(name, labels, codes)
    numbers = sum(not math.isnan(_as_number(level)) for level in column.attribute.levels)
    if numbers >= _MANY_NUMBERS and numbers > len(column.attribute.levels) / 2:
        return recoded(column, Attribute(name), place)
    return column


def stacked(first: Column, second: Column, place: Place) -> Column:
    """One column under another, with their levels united."""
    name = first.attribute.name
    if first.attribute == second.attribute:
        return Column(first.attribute, np.concatenate([first.values, second.values]))
    if first.attribute.kind == second.attribute.kind == "number":
        return Column(Attribute(name), np.concatenate([first.values, second.values]))
    (labels, codes), (more_labels, more_codes) = _labelled(first), _labelled(second)
    more_codes = np.where(more_codes < 0, -1, more_codes + len(labels))
    return text_column(name, labels + more_labels, np.concatenate([codes, more_codes]), place)


def recoded(column: Column, attribute: Attribute, place: Place) -> Column:
    """The same values as ``attribute`` holds them. One that it cannot hold is an error."""
    if column.attribute == attribute or column.attribute.kind == attribute.kind == "number":
        return Column(attribute, column.values)
    labels, codes = _labelled(column)
    values = _looked_up(_held_values(attribute, labels), codes)
    unknown = np.isnan(values) & (codes >= 0)
    if unknown.any():
        row = int(unknown.argmax())
        wanted = "a number" if attribute.kind == "number" else f"one of {listed(attribute.levels)}"
        raise PreflearnError(
            f"{place(row)}, column {attribute.name!r}: {labels[codes[row]]!r} is not {wanted}"
        )
    return Column(attribute, values)


def _labelled(column: Column) -> tuple[list[Level], Ints]:
    known = ~np.isnan(column.values)
    codes = np.full(len(known), -1)
    if column.attribute.kind != "number":
        codes[known] = column.values[known]
        return list(column.attribute.levels), codes
    distinct, codes[known] = np.unique(column.values[known], return_inverse=True)
    return [column.attribute.decode(value) for value in distinct], codes


def _held_values(attribute: Attribute, labels: Sequence[Level]) -> list[float]:
    """How ``attribute`` holds each label; NaN where it cannot."""
    if attribute.kind == "number":
        return [
            _as_number(label) if truth(label) is None else float(bool(truth(label)))
            for label in labels
        ]
    if attribute.kind == "flag":
        return [math.nan if (says := truth(label)) is None else float(says) for label in labels]
    exact = {spelling(level): code for code, level in enumerate(attribute.levels)}
    loose = {level_key(level): code for code, level in enumerate(attribute.levels)}
    return [exact.get(spelling(label), loose.get(level_key(label), math.nan)) for label in labels]


def _looked_up(values: list[float], codes: Ints) -> Floats:
    return np.array([*values, math.nan]).take(codes)


def _as_number(label: Level) -> float:
    try:
        number = float(label)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _natural_order(level: Level) -> tuple[float, str]:
    number = _as_number(level)
    return (math.inf if math.isnan(number) else number, level_key(level))
