"""The outside option: rows that stand for "none of these"."""

from dataclasses import replace

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.cells import Cells, id_text
from preflearn.files.tables.names import NONE_OF_THESE, is_id, name_key
from preflearn.files.tables.roles import Roles, tasks_of
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_MARK = " none"


def with_none_marked(sheet: Sheet, roles: Roles, options: TableSpec) -> Sheet:
    """With a column for the role ``none``, if a long sheet has such rows or should get them."""
    if "none" in roles:
        return sheet
    none = _rows_called_none(sheet, roles.get("item"), options.none)
    if options.none is None and none.any() and _has_attributes(sheet, roles, none):
        none[:] = False
    if not none.any():
        none = _empty_in_most_tasks(sheet, roles)
    if not none.any():
        return with_none_added(sheet, roles) if options.no_choice == "none" else sheet
    roles["none"] = _MARK
    return sheet.with_columns({_MARK: Cells.from_marks(none)})


def _rows_called_none(sheet: Sheet, item: str | None, label: str | None) -> Bools:
    words = NONE_OF_THESE if label is None else {name_key(id_text(label))}
    none = np.zeros(len(sheet), dtype=bool)
    if item and (label is not None or sheet[item].labels):
        none = sheet[item].map(lambda cell: name_key(id_text(cell)) in words, False)
    if label is not None and not none.any():
        raise sheet.lacks(f"column or alternative called {label!r}, which --none names")
    return none


def _varying_columns(sheet: Sheet, roles: Roles) -> list[str]:
    """The columns without a role that tell the alternatives of a task apart."""
    taken, tasks = {*roles.values(), *sheet.unnamed}, tasks_of(sheet, roles)
    others = [name for name in sheet.columns if name not in taken and not is_id(name)]
    return [name for name in others if not sheet.constant(name, tasks)]


def _has_attributes(sheet: Sheet, roles: Roles, rows: Bools) -> bool:
    """A car whose option is None has a price of its own; "none of these" has only fillers."""
    varying, own = _varying_columns(sheet, roles), sheet.take(rows)
    differing = sum(not own.constant(name, own.groups()) for name in varying)
    return 2 * differing > len(varying)


def _empty_in_most_tasks(sheet: Sheet, roles: Roles) -> Bools:
    """One empty row may be a gap in the data, but one in most tasks is part of the design."""
    none = np.zeros(len(sheet), dtype=bool)
    if any(x.empty().any() for x in sheet.columns.values()) and (
        varying := _varying_columns(sheet, roles)
    ):
        tasks, empty = tasks_of(sheet, roles), sheet.empty(varying)
        if 2 * len(np.unique(tasks[empty])) > tasks.max() + 1:
            return empty
    return none


def with_none_added(sheet: Sheet, roles: Roles) -> Sheet:
    """With one more row in each task, which is chosen where nothing else is."""
    tasks, chosen = tasks_of(sheet, roles), sheet.marks(roles["chosen"])
    rows = np.append(np.arange(len(sheet)), np.unique(tasks, return_index=True)[1])
    marks = {
        roles["chosen"]: np.append(chosen, np.bincount(tasks, chosen) == 0),
        _MARK: np.arange(len(rows)) >= len(sheet),
    }
    if "worst" in roles:
        marks[roles["worst"]] = sheet.marks(roles["worst"])[rows] & ~marks[_MARK]
    roles["none"] = _MARK
    return sheet.take(rows).with_columns({name: Cells.from_marks(x) for name, x in marks.items()})


def append_none(
    real: Alternatives, real_rows: Ints | None, none: Bools, lines: Ints
) -> tuple[Alternatives, Ints]:
    """The real alternatives and one for each of the rows ``none``, and which each row is."""
    count = int(none.sum())
    rows = np.empty(len(none), dtype=np.int64)
    rows[~none] = np.arange(len(real)) if real_rows is None else real_rows
    rows[none] = len(real) + np.arange(count)
    own_lines = None if real.lines is None else np.append(real.lines, lines[none])
    return replace(real.with_none(count), lines=own_lines), rows
