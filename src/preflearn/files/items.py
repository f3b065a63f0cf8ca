"""Tables of items, and alternatives that a table of answers names by id."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import level_key
from preflearn.data.numerals import numeral
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.names import is_id, named
from preflearn.files.options import Options
from preflearn.files.roles import Roles, determines
from preflearn.files.selection import (
    alternatives_of,
    attribute_names,
    category_column,
    holds_names,
    numbers_rows,
)
from preflearn.files.sheet import Sheet

_POSITION = re.compile(
    r"[a-z]|left|right|(alt\w*|option|profile|concept|choice)?[\W_]*(\d+|\b[a-z])"
)


def id_column(sheet: Sheet, options: Options) -> str | None:
    """The column that names the rows of a table of alternatives, if one does."""
    if "item" in options.roles:
        return sheet.require(options.roles["item"], "item")
    wanted = {sheet.find(name) for name in (*options.wanted, *options.ignore)}
    free = [name for name in sheet.columns if name not in wanted]
    ids = [x for x in free if named("item", [x]) or is_id(x) or holds_names(sheet, x)]
    if free and holds_names(sheet, free[0], least=1):
        if options.wanted or free[0] == next(iter(sheet.columns)):
            ids.insert(0, free[0])
    distinct = (name for name in ids if sheet.groups(name).max() + 1 == len(sheet))
    return sheet.roles.get("item") or next(distinct, None)


def ids_of(sheet: Sheet, name: str) -> np.ndarray:
    """One id a row, as text."""
    ids, codes = sheet[name].ids()
    return np.array([*ids, ""], dtype=object)[codes]


def listed_alternatives(sheet: Sheet, options: Options) -> Alternatives:
    """A table in which each row is an alternative and nothing is answered."""
    name = id_column(sheet, options)
    if options.schema and options.schema[0].kind == "item":
        name = sheet.find(options.schema[0].name) or name or next(iter(sheet.columns))
        return named_items(sheet, name, options)
    taken = [name, *named("chosen", sheet.columns)[:1]] if not options.wanted else []
    names = attribute_names(sheet, list(filter(None, taken)), options)
    require_wanted(sheet, names, options)
    if not names:
        raise sheet.lacks("attributes")
    alternatives = alternatives_of(sheet, names, options)
    return replace(alternatives, names=ids_of(sheet, name) if name else None)


def require_wanted(sheet: Sheet, found: Sequence[str], options: Options) -> None:
    """Refuse a table that lacks one of a model's attributes, or one that the user asked for."""
    keys = {level_key(name) for name in found}
    if absent := [name for name in options.wanted if level_key(name) not in keys]:
        raise sheet.lacks(f"column for the attribute {absent[0]!r}")


def named_items(sheet: Sheet, name: str, options: Options) -> Alternatives:
    """Alternatives of which only the name is known: one attribute, of the kind ``item``."""
    if options.schema:
        item = options.schema[0]
        labels, codes = sheet[name].ids()
        only = replace(
            sheet, columns={item.name: replace(sheet[name], values=codes, labels=labels)}
        )
        alternatives = alternatives_of(only, [item.name], options)
    else:
        column = category_column(sheet, name, "item")
        limits.require_within(limits.ITEMS, len(column.attribute.levels), "items", sheet.source)
        alternatives = replace(Alternatives.from_columns([column], sheet.source), lines=sheet.lines)
    return replace(alternatives, names=ids_of(sheet, name))


def offered(
    sheet: Sheet,
    roles: Roles,
    items: Sheet | None,
    options: Options,
    respondents: Ints | None = None,
) -> tuple[Alternatives, Ints | None]:
    """The alternatives in a long sheet, and which one each row is (None: the rows themselves)."""
    item = roles.get("item") or _item_column(sheet, roles, items)
    if options.schema and options.schema[0].kind == "item":
        item = sheet.find(options.schema[0].name) or item
        if item is None:
            raise sheet.lacks(f"column for the attribute {options.schema[0].name!r}")
        return _shared(named_items(sheet, item, options))
    taken = {name for role, name in roles.items() if role != "item"}
    if items is not None:
        if item is None:
            raise sheet.lacks(f"column of ids from {items.source}; name it with --item")
        own = attribute_names(sheet, {*taken, item}, options, respondents)
        return _from_items(sheet, item, own, items, options)
    keep = item is None or options.wanted
    names = attribute_names(sheet, taken if keep else {*taken, item}, options, respondents)
    if item and not keep and names and "item" not in options.roles:
        if _describes(sheet, item, names, options):
            names = [name for name in sheet.columns if name == item or name in names]
    require_wanted(sheet, names, options)
    if not names:
        item = item or next(
            (x for x in sheet.columns if x not in taken and holds_names(sheet, x)), None
        )
        if item is None:
            raise sheet.lacks("attributes and no names of items; name them with --attributes")
        return _shared(named_items(sheet, item, options))
    alternatives = alternatives_of(sheet, names, options)
    if (
        item is None
        and not options.wanted
        and [a.kind for a in alternatives.schema] == ["category"]
    ):
        return _shared(named_items(sheet, names[0], options))
    labelled = item and item not in names and not _positions(sheet, item)
    return replace(alternatives, names=ids_of(sheet, item) if item and labelled else None), None


def _item_column(sheet: Sheet, roles: Roles, items: Sheet | None) -> str | None:
    free = [name for name in sheet.columns if name not in roles.values()]
    shared = [sheet.find(next(iter(items.columns)))] if items else []
    ids = [x for x in free if is_id(x) and not (named("task", [x]) or named("respondent", [x]))]
    return next((x for x in (*shared, *ids, *(free if items else ())) if x in free), None)


def _positions(sheet: Sheet, name: str) -> bool:
    """Whether a column only numbers or letters the alternatives within each task."""
    cells = sheet[name]
    if cells.labels is None:
        return bool(np.nanmax(cells.values, initial=0) <= 30)
    return len(cells.labels) <= 30 and all(_POSITION.fullmatch(level_key(x)) for x in cells.labels)


def _describes(sheet: Sheet, name: str, others: Sequence[str], options: Options) -> bool:
    """Whether a column with an id's name is an attribute, as ``alt`` is with bus, car and train."""
    if name in map(sheet.find, (*options.categorical, *options.order)):
        return True
    labels = sheet[name].labels
    if not labels or is_id(name) or name in map(sheet.find, options.ignore):
        return False
    if _positions(sheet, name) or holds_names(sheet, name) or numeral(labels[0]).found:
        return False
    return not determines(sheet, name, others)


def _shared(alternatives: Alternatives) -> tuple[Alternatives, Ints]:
    codes = np.nan_to_num(alternatives.values[:, 0], nan=-1)
    _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
    return alternatives.take(first), rows


def _from_items(
    sheet: Sheet, item: str, own: Sequence[str], items: Sheet, options: Options
) -> tuple[Alternatives, Ints | None]:
    key = _key_column(items, item)
    items = items.without(items[key].empty(), f"of {items.source} without an id")
    rows = _rows_of(sheet, item, items, key)
    names = attribute_names(items, [key], options)
    own = [name for name in own if items.find(name) is None]
    require_wanted(items, [*names, *own], options)
    if not names and not own:
        return _shared(named_items(sheet, item, options))
    table = replace(alternatives_of(items, names, options), names=ids_of(items, key))
    if (rows < 0).any():  # Rows without an id share one more row, whose values are missing.
        table = table.take(np.append(np.arange(len(table)), 0))
        table.values[-1] = np.nan
        rows = rows % len(table)
    if not own:
        return table, rows
    table, more = table.take(rows), alternatives_of(sheet, own, options)
    values = np.hstack([table.values, more.values])
    both = replace(more, schema=table.schema + more.schema, values=values, names=table.names)
    return both.conformed(options.schema or both.schema), None


def _key_column(items: Sheet, item: str) -> str:
    first, *others = items.columns
    if "item" in items.roles:
        return items.roles["item"]
    if named("item", [first]) or is_id(first):
        return first
    ids = [name for name in others if name == items.find(item) or level_key(name) in ("id", "item")]
    if not ids and others and numbers_rows(items, first):
        ids = [x for x in others[:1] if first in items.unnamed and holds_names(items, x, least=1)]
    return ids[0] if ids else first


def _rows_of(sheet: Sheet, item: str, items: Sheet, key: str) -> Ints:
    """Each row's item as a row of ``items``, or -1. Letter case counts only where it must."""
    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    for row, name in enumerate(ids_of(items, key).tolist()):
        if exact.setdefault(name, row) != row:
            raise items.fault(row, key, f"is also the id of row {items.lines[exact[name]]}")
        folded = _loosely(name)
        loose[folded] = -1 if folded in loose else row
    ids, codes = sheet[item].ids()
    found = [exact[name] if name in exact else loose.get(_loosely(name), -1) for name in ids]
    rows = np.array([*found, -1])[codes]
    unknown: Bools = (rows < 0) & (codes >= 0)
    if unknown.any():
        row = int(unknown.argmax())
        raise PreflearnError(
            f"{sheet.place(row)}: the item {ids[codes[row]]!r} is not in column {key!r} "
            f"of {items.source}"
        )
    return rows


def _loosely(name: str) -> str:
    """A spreadsheet drops the leading zeros of an id."""
    return name.lstrip("0") if name.isdigit() else name.casefold()
