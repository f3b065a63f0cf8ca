"""Which columns are attributes, and of what kind."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute, Kind, level_key
from preflearn.data.columns import (
    Column,
    cells_column,
    level_column,
    marks_a_gap,
    recoded,
    typed_column,
)
from preflearn.data.numerals import numeral, plain_number
from preflearn.errors import PreflearnError, listed
from preflearn.files import limits
from preflearn.files.names import ROW_NUMBERS, is_id, marked, name_key, named
from preflearn.files.options import Options
from preflearn.files.sheet import Sheet

_MAY_NUMBER_ROWS = frozenset(("index", "no", "nr", "n", "number", "x", "1", "obs", "line"))
_TIMES = frozenset(("timestamp", "startdate", "enddate", "recordeddate", "createdat"))
_MOMENT = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]\d\d?:\d\d.*")
_MANY_NAMES = 20


def attribute_names(
    sheet: Sheet, taken: Collection[str], options: Options, respondents: Ints | None = None
) -> list[str]:
    """The columns that describe an alternative. The rest are named in a note.

    Columns that are constant within ``respondents`` describe the respondent instead.
    """
    ignored = {sheet.find(name) for name in options.ignore}
    free = [name for name in sheet.columns if name not in taken and name not in ignored]
    if options.wanted:
        return [name for name in map(sheet.find, options.wanted) if name in free and name]
    declared = {sheet.find(name) for name in (*options.categorical, *options.order)}
    reasons = {
        name: _no_attribute(sheet, name, respondents) for name in free if name not in declared
    }
    if others := [f"{name} ({reason})" for name, reason in reasons.items() if reason]:
        sheet.notes.append(f"Not taken as attributes: {listed(others, 12)}.")
    return [name for name in free if not reasons.get(name)]


def _no_attribute(sheet: Sheet, name: str, respondents: Ints | None) -> str | None:
    if sheet[name].empty().all():
        return "empty"
    if numbers_rows(sheet, name):
        return "row numbers"
    if name in sheet.unnamed:
        return "no name"
    if is_id(name) or any(named(role, [name]) for role in ("respondent", "task")):
        return "ids"
    if name_key(name) in _TIMES or _MOMENT.fullmatch(sheet[name].text(0)):
        return "times"
    if holds_names(sheet, name):
        return "names"
    if respondents is not None and sheet.constant(name, respondents):
        return None if sheet.constant(name, sheet.groups()) else "describes the respondent"
    return None


def numbers_rows(sheet: Sheet, name: str) -> bool:
    """Whether a column only counts the rows."""
    key, cells = name_key(name), sheet[name]
    first = name == next(iter(sheet.columns))
    if not cells.text(0).isdigit():
        return False
    if key in ROW_NUMBERS or (first and name in sheet.unnamed):
        return True
    # Without a telling name, it takes more rows to rule out a real attribute in rising order.
    least = 3 if key in _MAY_NUMBER_ROWS else 12 if first else 30
    if len(sheet) < least or (cells.labels and len(cells.labels) < len(sheet)):
        return False
    if key not in _MAY_NUMBER_ROWS and cells.text(0) not in ("0", "1"):
        return False
    numbers = cells.values if cells.labels is None else cells.mapped(plain_number, np.nan)
    if key in _MAY_NUMBER_ROWS:
        return bool(np.array_equal(np.sort(numbers), numbers.min() + np.arange(len(sheet))))
    return bool((np.diff(numbers) == np.diff(sheet.lines)).all() or (np.diff(numbers) == 1).all())


def holds_names(sheet: Sheet, name: str, least: int = 10) -> bool:
    """Whether a column is text that hardly repeats, so that it names rows and describes none."""
    cells = sheet[name]
    if cells.labels is None or cells.kind or 2 * len(cells.labels) <= len(sheet):
        return False
    labels = cells.coded()[0]
    if len(labels) < (max(least, len(sheet)) if len(labels) <= _MANY_NAMES else len(sheet) / 2):
        return False
    sample = labels[:200]
    return 2 * sum(numeral(label).found or marks_a_gap(label) for label in sample) < len(sample)


def alternatives_of(sheet: Sheet, names: Sequence[str], options: Options) -> Alternatives:
    """The sheet's rows as alternatives with these attributes."""
    known = {level_key(attribute.name): attribute for attribute in options.schema or ()}
    columns = [
        _as_known(sheet, name, known[level_key(name)]) if known else _column(sheet, name, options)
        for name in names
    ]
    if not columns:
        return Alternatives((), np.empty((len(sheet), 0)), sheet.source, lines=sheet.lines)
    return replace(Alternatives.from_columns(columns, sheet.source), lines=sheet.lines)


def _as_known(sheet: Sheet, name: str, attribute: Attribute) -> Column:
    cells = sheet[name]
    if attribute.kind == "number":
        if any(
            isinstance(x, str) and marked(x) is not None and not numeral(x).found
            for x in cells.labels or ()
        ):
            return recoded(cells_column(name, cells, sheet.place), attribute, sheet.place)
        return Column(attribute, sheet.numbers(name))
    levels = {level_key(level) for level in attribute.levels}
    gaps = cells.mapped(lambda label: marks_a_gap(label) and level_key(label) not in levels, False)
    return recoded(cells_column(name, cells.emptied(gaps), sheet.place), attribute, sheet.place)


def declared_column(sheet: Sheet, name: str, options: Options) -> Column:
    """A column of the kind that the options declare, or else that its cells show."""
    for ordered, levels in options.order.items():
        if sheet.find(ordered) == name:
            if isinstance(levels, str) or len({level_key(x) for x in levels}) != len(levels):
                raise PreflearnError(f"the order of {name!r} must list each level once")
            return _as_known(sheet, name, Attribute(name, "ordinal", tuple(levels)))
    if name in map(sheet.find, options.categorical):
        return category_column(sheet, name)
    return typed_column(name, sheet[name], sheet.place, sheet.decimal)


def category_column(sheet: Sheet, name: str, kind: Kind = "category") -> Column:
    """A column in which every value is a level, numbers too."""
    attribute, values = level_column(name, *sheet[name].ids())
    return Column(replace(attribute, kind=kind), values)


def _column(sheet: Sheet, name: str, options: Options) -> Column:
    column = declared_column(sheet, name, options)
    attribute, labels = column.attribute, sheet[name].labels or ()
    where = f"{sheet.source}, column {name!r},"
    advice = ". Leave it out with --ignore"
    limits.require_within(limits.LEVELS, len(attribute.levels), "levels", where, advice)
    if attribute.kind == "number":
        if unit := next(filter(None, (numeral(label).unit for label in labels[:5])), ""):
            sheet.notes.append(f"Column {name!r} is read as numbers, without {unit.strip()!r}.")
    elif gaps := [level for level in attribute.levels if marks_a_gap(level)]:
        sheet.notes.append(
            f"In column {name!r}, {gaps[0]!r} is taken as a level. "
            "If it marks a missing value, say so with --missing."
        )
    elif attribute.kind == "category" and name not in map(sheet.find, options.categorical):
        words = [level for level in attribute.levels if not numeral(level).found]
        if words and len(words) < len(attribute.levels) / 2 and not sheet[name].kind:
            sheet.notes.append(f"Column {name!r} is read as a category, as it holds {words[0]!r}.")
    return column
