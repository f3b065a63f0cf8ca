"""Bare numbers under items' names or under places: ranks, ratings, or the items in their order."""

import re
from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats
from preflearn.errors import list_some
from preflearn.files.tables.doubts import AmbiguousTable, Reading
from preflearn.files.tables.names import is_id, role_columns
from preflearn.files.tables.roles import any_role_columns
from preflearn.files.tables.selection import holds_names, numbers_rows
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
]
_PLACE = r"rank(?:ing)?|choice|pref(?:erence)?|place|position|pick"
_NUMBERED = re.compile(rf"({_PLACE})[\W_]*(\d+)", re.IGNORECASE)
_ORDINAL = re.compile(rf"(?:(\d+)(?:st|nd|rd|th)|({'|'.join(_ORDINALS)}))[\W_]*(?:{_PLACE})?", re.I)
_SAMPLE = 300
_MOST_GRADES = 11


def order_columns(sheet: Sheet, spec: TableSpec, free: Sequence[str]) -> list[str]:
    """The columns that hold the first item, the second and so on, if the table has them."""
    if spec.layout == "orders" and spec.alternatives:
        return [sheet.require(name, "alternatives") for name in spec.alternatives]
    places: dict[int, str] = {}
    for name in free:
        if found := _NUMBERED.fullmatch(name):
            places[int(found[2])] = name
        elif found := _ORDINAL.fullmatch(name):
            places[int(found[1] or _ORDINALS.index(found[2].lower()) + 1)] = name
    columns = [places[place] for place in sorted(places)]
    if spec.layout == "orders":
        return columns or [x for x in free if not _is_key(sheet, x)]
    if spec.layout or spec.rank or len(columns) < 2 or all(map(sheet.is_flag, columns)):
        return []
    if not sheet.is_numeric(columns[0]) or _ORDINAL.fullmatch(columns[0]):
        return columns
    values = _values(sheet, columns, None)
    filled = values > 0
    if (filled[:, 1:] & ~filled[:, :-1]).any() or _has_ties(values).any():
        return []
    if (np.nan_to_num(values).max(axis=1) > filled.sum(axis=1)).any():
        return columns
    first = list_some((sheet[name].text(0) for name in columns), 5)
    raise AmbiguousTable(
        f"{sheet.source}: the columns {list_some(columns, 5)} hold numbers such as {first}.",
        Reading(f"{columns[0]!r} holds the number of the best item", {"layout": "orders"}),
        Reading(f"{columns[0]!r} holds the rank of the first item", {"layout": "wide-ranks"}),
    )


def holds_ranks(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether nearly every row numbers some of these columns from 1, each number once."""
    numeric = all(map(sheet.is_numeric, columns))
    return numeric and len(sheet) > 2 and _are_ranks(_values(sheet, columns))


def _are_ranks(values: Floats) -> bool:
    ranked = (values > 0) & (values <= values.shape[1])
    values, counts = np.where(ranked, values, np.nan), ranked.sum(axis=1)
    # Ties share the lowest of their ranks, or the mean.
    below = (
        (values[:, :, None] > values[:, None, :]).sum(axis=2) if values.shape[1] <= 100 else None
    )
    whole = np.nansum(values, axis=1) == counts * (counts + 1) / 2
    sound = whole & ~_has_ties(values)
    shared = whole if below is None else whole | ((values == below + 1) | ~ranked).all(axis=1)
    several = counts > 1
    return bool(
        several.mean() > 0.3 and shared[several].mean() > 0.95 and sound[several].mean() > 0.5
    )


def _has_ties(values: Floats) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    steps = np.diff(np.sort(np.where(values > 0, values, np.nan), axis=1), axis=1)
    return np.asarray((steps == 0).any(axis=1))


def _values(sheet: Sheet, columns: Sequence[str], rows: int | None = _SAMPLE) -> Floats:
    head = sheet.take(slice(rows))
    return np.column_stack([head.numbers(name) for name in columns])


def _is_key(sheet: Sheet, name: str) -> bool:
    roles = ("respondent", "task", "weight", "sampling_weight")
    return (
        is_id(name)
        or any(any_role_columns(role, [name]) for role in roles)
        or numbers_rows(sheet, name)
    )


def answer_columns(sheet: Sheet, spec: TableSpec, free: Sequence[str]) -> list[str]:
    """The columns that could each hold the answers about one item."""
    words = bool(spec.order)  # Then ratings may be words.
    return [
        name
        for name in free
        if not _is_key(sheet, name)
        and not role_columns("item", [name])
        and not holds_names(sheet, name)
        if words or sheet.is_numeric(name)
    ]


def matrix(
    sheet: Sheet, spec: TableSpec, free: Sequence[str], columns: list[str] | None
) -> tuple[str, list[str], str | None] | None:
    """A matrix's role (rank or rating), its columns, and the items' column if rows are items."""
    given, columns = columns is not None, columns or answer_columns(sheet, spec, free)
    others = [name for name in free if name not in columns]
    people = spec.respondent or any_role_columns("respondent", others)
    named = sheet.find(spec.item) if spec.item else next(iter(role_columns("item", others)), None)
    item = named if named and not people and sheet.distinct(named) else None
    if len(columns) < 2:
        return None
    if spec.layout == "wide-ratings":
        return "rating", columns, item
    if not given and all(map(sheet.is_numeric, columns)):  # Leave out such as the age.
        highest = np.nanmedian(np.nan_to_num(_values(sheet, columns)), axis=0)
        small = [x for x, size in zip(columns, highest, strict=True) if size <= len(columns)]
        if len(small) > 2 and not item and holds_ranks(sheet, small):
            return "rank", small, None
    if spec.layout == "wide-ranks" or holds_ranks(sheet, columns):
        return "rank", columns, item
    if spec.layout or not all(map(sheet.is_numeric, columns)):
        return None
    values = _values(sheet, columns, None)
    item = item or next((x for x in others if holds_names(sheet, x, 3) and not people), None)
    if item and _are_ranks(values.T[:_SAMPLE]):
        return "rank", columns, item
    grades = np.unique(values[~np.isnan(values)])
    if (
        people
        and len(columns) > 2
        and 2 < len(grades) <= _MOST_GRADES
        and sheet.groups(*others).max() + 1 == len(sheet)
    ):
        sheet.doubt(
            f"The columns {list_some(columns, 3)} are taken for items.",
            Reading("they hold ratings, the higher the better", {"layout": "wide-ratings"}),
            Reading("they hold ranks, with 1 the best", {"layout": "wide-ranks"}),
        )
        return "rating", columns, None
    return None
