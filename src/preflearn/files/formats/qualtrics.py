"""Qualtrics exports of conjoint surveys: a response in each row, with all its tasks.

``F-t-a`` names the a-th attribute shown in task t, and ``F-t-p-a`` holds its level in profile p.
The order of the attributes differs from one respondent to the next. Qualtrics' own conjoint
projects write ``attribute.t.p_CBCONJOINT`` instead.
"""

import re
from dataclasses import replace

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.alternatives import rows_text
from preflearn.data.cells import Cells
from preflearn.data.columns import level_column
from preflearn.errors import PreflearnError, count_of
from preflearn.files import limits
from preflearn.files.tables import wide
from preflearn.files.tables.layouts import Answers, from_picks
from preflearn.files.tables.names import name_key, role_columns
from preflearn.files.tables.roles import Roles, given_roles
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_FIELD = re.compile(r"[A-Za-z]((?:[-._ ][0-9]{1,3}){2,3})")
_OWN_FIELD = re.compile(r"(.+)\.([0-9]{1,3})\.([0-9]{1,3})_CBCONJOINT")
_CHOICE = " choice"

_Fields = dict[tuple[int, ...], str]


def conjoint_fields(sheet: Sheet) -> _Fields:
    """The column of each (task, profile, attribute), and the column or name of each (task,
    attribute). Empty for a table that is no such export."""
    fields: _Fields = {}
    slots: dict[str, int] = {}
    for name in sheet.columns:
        if found := _FIELD.fullmatch(name):
            fields[tuple(map(int, re.findall("[0-9]+", found[1])))] = name
        elif found := _OWN_FIELD.fullmatch(name):
            task, slot = int(found[2]), slots.setdefault(found[1], len(slots) + 1)
            fields |= {(task, int(found[3]), slot): name, (task, slot): found[1]}
    return fields if {(1, 1), (1, 1, 1), (1, 2, 1)} <= fields.keys() else {}


def conjoint_answers(sheet: Sheet, fields: _Fields, options: TableSpec) -> Answers:
    """The tasks of an export, given one column of choices for each."""
    tasks, profiles, slots = (sorted({x[at] for x in fields if len(x) == 3}) for at in range(3))
    if len(options.chosen) != len(tasks):
        raise PreflearnError(
            f"{sheet.source} is a Qualtrics conjoint export with {count_of(len(tasks), 'task')}. "
            "Name the column of each task's choice, in order, with --chosen (such as Q1,Q2,...)"
        )
    cells = len(sheet) * len(tasks) * len(profiles) * len(slots)
    limits.require_within(limits.WORKBOOK_CELLS, cells, "levels in its tasks", sheet.source)
    choices = [sheet.require(name, "chosen") for name in options.chosen]
    roles = given_roles(sheet, options) | {"chosen": _CHOICE}
    if ids := role_columns("respondent", sheet.columns) or [x for x in sheet.columns if x == "V1"]:
        roles.setdefault("respondent", ids[0])
    sheet = _without_headings(sheet, fields[1, 1, 1])
    rows = np.tile(np.arange(len(sheet)), len(tasks))
    kept = {name: sheet[name].take(rows) for name in roles.values() if name != _CHOICE}
    kept[_CHOICE] = Cells.stack([sheet[name] for name in choices])
    levels, grid = _levels(sheet, fields, tasks, profiles, slots)
    table = replace(sheet, columns=kept | levels, lines=sheet.lines[rows])
    picked = wide.picks(table, _CHOICE, grid, options)
    for task, name in enumerate(choices):
        wide.require_known(sheet, name, grid, picked.reshape(len(tasks), -1)[task])
    table, picked = _drop_unanswered(table, grid, picked, options)
    answers = from_picks("wide", table, grid, picked, roles, options)
    told: Roles = {role: name for role, name in roles.items() if role != "chosen"}
    return answers._replace(told=told)


def _without_headings(sheet: Sheet, field: str) -> Sheet:
    """Below the header stand the questions' texts and, in newer exports, their import ids."""
    heading = sheet[field].map(
        lambda x: name_key(x) == name_key(field) or str(x).startswith('{"ImportId"'), False
    )
    if heading.all():
        raise PreflearnError(f"{sheet.source} has no responses")
    return sheet.without(heading)


def _levels(
    sheet: Sheet, fields: _Fields, tasks: list[int], profiles: list[int], slots: list[int]
) -> tuple[dict[str, Cells], wide.Grid]:
    """A column for each attribute and profile, with a row for each task of each response."""

    def field(*key: int) -> Cells:
        name = fields.get(key, "")
        return sheet[name] if name in sheet.columns else Cells.of([name] * len(sheet))

    def gather(*profile: int) -> Cells:
        return Cells.stack([field(task, *profile, slot) for slot in slots for task in tasks])

    attribute, shown = level_column("", *gather().factorise())
    names = list(map(str, attribute.levels))
    limits.require_within(limits.COLUMNS // 10, len(names), "attributes", sheet.source)
    size = len(sheet) * len(tasks)
    known = np.flatnonzero(~np.isnan(shown))
    columns: dict[str, Cells] = {}
    for profile in profiles:
        labels, codes = gather(profile).factorise()
        table = np.full((len(names), size), -1)
        table[shown[known].astype(np.int64), known % size] = codes[known]
        columns |= {
            f"{x} {profile}": Cells(row, labels) for x, row in zip(names, table, strict=True)
        }
    stems = {name: {str(p): f"{name} {p}" for p in profiles} for name in names}
    return columns, wide.Grid(tuple(map(str, profiles)), stems)


def _drop_unanswered(
    table: Sheet, grid: wide.Grid, picked: Ints, options: TableSpec
) -> tuple[Sheet, Ints]:
    unseen = table.empty(grid.columns)
    skipped = (picked == wide.UNANSWERED) & ~unseen & (options.no_choice == "skip")
    for left_out, reason in ((unseen, "without profiles"), (skipped, "without a choice")):
        if left_out.any():
            count, lines = count_of(int(left_out.sum()), "task"), rows_text(table.lines[left_out])
            table.notes.append(f"Left out {count} {reason}: {lines}.")
    if (unseen | skipped).all():
        raise table.nothing_left()
    return table.without(unseen | skipped), picked[~(unseen | skipped)]
