"""Tables that await an answer: alternatives, tasks of several, or pairs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from preflearn.arrays import Columns, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Schema, level_key
from preflearn.errors import PreflearnError
from preflearn.files import wide
from preflearn.files.items import ids_of, listed_alternatives, offered
from preflearn.files.names import named
from preflearn.files.options import Options, column_options
from preflearn.files.outside import with_none_marked
from preflearn.files.roles import (
    Roles,
    claim,
    claim_ids,
    claim_ids_of_rows,
    free_columns,
    given_roles,
    tasks_of,
)
from preflearn.files.sheet import Sheet
from preflearn.files.sources import Origin, open_with_items, tell_notes


class Offers(NamedTuple):
    """``tasks`` numbers the rows that are offered together; with ``paired``, two in a row each.

    ``ids`` holds each row's ``respondent`` and ``task`` as the table spells them, if it does.
    """

    alternatives: Alternatives
    tasks: Ints | None
    ids: Columns
    paired: bool = False


def read_offers(
    source: Origin,
    schema: Schema,
    items: Origin | None = None,
    **options: Any,
) -> Offers:
    """A table in any layout, in a model's columns. Answers in it are passed over."""
    settings = column_options(schema, **options)
    sheet, catalogue = open_with_items(source, items, settings)
    roles = given_roles(sheet, settings)
    spread = _side_by_side(sheet, roles, schema, catalogue is not None)
    if spread is None:
        offers = _one_a_row(sheet, catalogue, roles, settings)
    else:
        offers = _several_a_row(sheet, spread, catalogue, roles, settings)
    tell_notes(sheet)
    return offers


def _side_by_side(sheet: Sheet, roles: Roles, schema: Schema, listed: bool) -> wide.Spread | None:
    """The columns that set alternatives side by side, if the table has them."""
    columns = [name for name in sheet.columns if name not in roles.values()]
    if listed or schema[0].kind == "item":
        others = {*named("respondent", columns), *named("task", columns), *sheet.unnamed}
        ids = [name for name in columns if name not in others]
        single = "item" in roles or named("item", ids) or sheet.find(schema[0].name) or len(ids) < 2
        single = single or ("id" in map(level_key, ids) and not named("winner", ids))
        return None if single else _two_ids(ids)
    if all(sheet.find(attribute.name) for attribute in schema):
        return None
    keys = {level_key(attribute.name) for attribute in schema}
    for spread in wide.spreads(columns):
        if stems := {x: y for x, y in spread.stems.items() if level_key(x) in keys}:
            return spread._replace(stems=stems)
    if named("winner", columns) and named("loser", columns):
        raise sheet.lacks("attributes; give the table of items with --items")
    return None


def _two_ids(columns: list[str]) -> wide.Spread:
    ids = [*named("winner", columns)[:1], *named("loser", columns)[:1]]
    if len(ids) < 2:
        numbered = (x.columns for x in wide.spreads(columns) if len(x.stems) == 1)
        stem = next(numbered, columns)
        ids = [name for name in columns if name in stem]
    return wide.Spread(("a", "b"), {"item": {"a": ids[0], "b": ids[1]}})


def _one_a_row(sheet: Sheet, catalogue: Sheet | None, roles: Roles, options: Options) -> Offers:
    free = free_columns(sheet, roles, options)
    for role in ("chosen", "rank", "rating", "none"):
        claim(role, roles, named(role, free))
    claim_ids(sheet, roles, free)
    ids: Columns = {
        role: ids_of(sheet, roles[role]) for role in ("respondent", "task") if role in roles
    }
    if not ids and catalogue is None:
        return Offers(listed_alternatives(sheet, options), None, ids)
    tasks = tasks_of(sheet, roles) if "task" in roles else None
    sheet = with_none_marked(sheet, roles, options) if "task" in roles else sheet
    return Offers(_each_row(sheet, roles, catalogue, options), tasks, ids)


def _several_a_row(
    sheet: Sheet, spread: wide.Spread, catalogue: Sheet | None, roles: Roles, options: Options
) -> Offers:
    free = [name for name in free_columns(sheet, roles, options) if name not in spread.columns]
    claim_ids_of_rows(roles, free)
    picked = np.zeros(len(sheet), dtype=np.int64)
    long, long_roles = wide.lengthened(sheet, spread, picked, roles, options)
    alternatives = _each_row(long, long_roles, catalogue, options)
    tasks = np.searchsorted(sheet.lines, long.lines)
    ids: Columns = {x: ids_of(sheet, roles[x])[tasks] for x in ("respondent", "task") if x in roles}
    paired = bool((np.bincount(tasks) == 2).all())
    if not paired:
        ids.setdefault("task", tasks + 1)
        if alternatives.names is None and len(long) == len(sheet) * len(spread.labels):
            alternatives = replace(alternatives, names=np.tile(spread.labels, len(sheet)))
    return Offers(alternatives, tasks, ids, paired)


def _each_row(
    sheet: Sheet, roles: Roles, catalogue: Sheet | None, options: Options
) -> Alternatives:
    alternatives, rows = offered(sheet, roles, catalogue, options)
    if rows is None:
        return alternatives
    if (rows < 0).any():
        raise PreflearnError(f"{sheet.place(int(rows.argmin()))}: the item is missing")
    return replace(alternatives.take(rows), source=sheet.source, lines=sheet.lines)
