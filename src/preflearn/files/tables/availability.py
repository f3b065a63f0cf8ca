"""What each row of a long sheet offers: whether it is available, and attributes that only some
alternatives have."""

import numpy as np

from preflearn.data.cells import Cells
from preflearn.data.columns import marks_a_gap
from preflearn.errors import PreflearnError, list_some
from preflearn.files.tables.doubts import Reading
from preflearn.files.tables.grids import CONSTANTS, label_key
from preflearn.files.tables.names import role_columns
from preflearn.files.tables.roles import Roles, free_columns, tasks_of
from preflearn.files.tables.selection import holds_positions
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_MOST_LABELS = 20


def on_offer(sheet: Sheet, roles: Roles, spec: TableSpec) -> Sheet:
    """Without the unavailable rows, and with a value for each attribute in every row."""
    return _with_specific(
        _with_absent_filled(_available(sheet, roles, spec), roles, spec), roles, spec
    )


def _available(sheet: Sheet, roles: Roles, spec: TableSpec) -> Sheet:
    """A column such as ``available`` is an attribute if people chose what it rules out."""
    named = role_columns("available", free_columns(sheet, roles, spec))
    name = roles.get("available") or next(filter(sheet.is_flag, named), None)
    if name is None or ("rating" in roles and "available" not in roles):
        return sheet
    gone, answered = ~sheet.marks(name), np.zeros(len(sheet), dtype=bool)
    if "chosen" in roles:
        answered = sheet.marks(roles["chosen"])
    elif "rank" in roles:
        answered = sheet[roles["rank"]].map(lambda x: not marks_a_gap(x) and x != 0, False)
    if "available" not in roles:
        if (gone & answered).sum() > 0.01 * gone.sum():
            return sheet
        roles["available"] = name
        sheet.doubt(
            f"Column {name!r} rules out {int(gone.sum()):,} rows.",
            Reading("those were not on offer", {"available": name}),
            Reading(
                "it is an attribute",
                {"numeric" if sheet.is_numeric(name) else "categorical": [name]},
            ),
        )
    return sheet.without(gone & ~answered)


def _labels_column(sheet: Sheet, roles: Roles, spec: TableSpec) -> str | None:
    """The column of a few labels, such as bus and cab, that each task has at most once."""
    if "label" in roles:
        return roles["label"]
    tasks = tasks_of(sheet, roles)
    for name in (roles.get("item"), *sheet.columns):
        cells = (
            sheet[name]
            if name and name not in (roles.get("respondent"), roles.get("task"))
            else None
        )
        if (
            name
            and cells
            and (name == roles.get("item") or 1 < len(cells.labels or ()) <= _MOST_LABELS)
        ):
            codes = cells.factorise()[1] + 1
            few = codes.max() <= _MOST_LABELS and name != roles.get("chosen")
            if few and len(np.unique(tasks * (_MOST_LABELS + 1) + codes)) == len(sheet):
                return name
    return None


def _with_absent_filled(sheet: Sheet, roles: Roles, spec: TableSpec) -> Sheet:
    """An attribute that an alternative never has is 0 for it, or else the commonest level.

    Any value would do, since that alternative's constant makes up for it.
    """
    gaps = {}
    for name in (x for x in sheet.columns if x not in roles.values()):
        cells = sheet[name]
        worded = any(map(marks_a_gap, (cells.labels or ())[:50])) and sheet.is_numeric(name)
        if (gap := cells.map(marks_a_gap, True) if worded else cells.empty()).any():
            gaps[name] = gap
    if not gaps or spec.keep_missing or not (labels := _labels_column(sheet, roles, spec)):
        return sheet
    constants = (
        CONSTANTS in sheet.columns if "label" in roles else not holds_positions(sheet, labels)
    )
    names, codes = sheet[labels].factorise()
    others = [x for x in sheet.columns if x not in (*roles.values(), labels, CONSTANTS)]
    real = np.bincount(codes + 1, ~sheet.empty(others))[1:] > 0
    fewest = 1 if spec.schema or "label" in roles else 3
    for name, gap in gaps.items() if constants or (spec.schema and "label" in roles) else ():
        never = (
            real & (np.bincount(codes + 1, ~gap)[1:] == 0) & (np.bincount(codes + 1)[1:] >= fewest)
        )
        if never.any() and not gap.all():
            cells, rows = sheet[name], np.append(never, False)[codes]
            if cells.labels is None:
                filled = Cells(np.where(rows, 0, cells.values), whole=cells.whole)
            else:
                zero = sheet.is_numeric(name) and not cells.kind
                code = len(cells.labels) if zero else np.bincount(cells.values[~gap]).argmax()
                levels = [*cells.labels, 0] if zero else cells.labels
                filled = Cells(np.where(rows, code, cells.values), levels, cells.kind)
            sheet = sheet.with_columns({name: filled})
            lacking = list_some(x for x, lacks in zip(names, never, strict=True) if lacks)
            value = filled.text(int(rows.argmax()))
            sheet.notes.append(
                f"{name!r} is no attribute of {lacking}, and is held at {value} there."
            )
    return sheet


def _with_specific(sheet: Sheet, roles: Roles, spec: TableSpec) -> Sheet:
    """With a column for each attribute such as ``income:air``: that number for air, and else 0."""
    for wanted in (x for x in spec.wanted if ":" in x and not sheet.find(x)):
        stem, _, label = wanted.rpartition(":")
        if (name := sheet.find(stem)) and (labels := _labels_column(sheet, roles, spec)):
            own = sheet[labels].map(label_key, "") == label_key(label)
            if not own.any() and not spec.schema:
                known = list_some(sheet[labels].factorise()[0])
                raise PreflearnError(f"{sheet.source} has no alternative {label!r}; it has {known}")
            numbers = Cells(np.where(own, sheet.numbers(name), 0.0)).whole_if_integers()
            sheet = sheet.with_columns({wanted: numbers})
    return sheet
