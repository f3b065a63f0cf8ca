"""Telling the five layouts apart, and bringing each to one row an alternative."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.data.cells import Cells
from preflearn.data.columns import marks_a_gap
from preflearn.errors import PreflearnError, list_some
from preflearn.files.tables import wide
from preflearn.files.tables.names import role_columns, yes_or_no
from preflearn.files.tables.outside import with_none_added, with_none_marked
from preflearn.files.tables.roles import (
    ANSWERS,
    Roles,
    claim,
    claim_answer,
    claim_ids,
    claim_ids_of_rows,
    claim_task_columns,
    claim_worst,
    free_columns,
    given_roles,
    tasks_of,
)
from preflearn.files.tables.selection import declared_column
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec


class Answers(NamedTuple):
    """A sheet with a row for each alternative. ``told`` are the roles in the user's own columns.

    Where the table had a task in each row, ``rest`` has the columns that belong to no alternative.
    """

    layout: str
    sheet: Sheet
    roles: Roles
    told: Roles
    rest: Sheet | None = None


def answers_in(sheet: Sheet, options: TableSpec) -> Answers:
    """Find a sheet's layout and roles, and leave out the rows that cannot be placed."""
    if len(options.chosen) > 1:
        raise sheet.lacks("Qualtrics columns such as F-1-1, so --chosen takes one column")
    roles = given_roles(sheet, options)
    free = free_columns(sheet, roles, options)
    sheet = with_ids_filled(sheet, roles, free)
    answer = claim_answer(sheet, roles, free)
    ignored = {*map(sheet.find, options.ignore), *roles.values()}
    grids = list(wide.grids([name for name in sheet.columns if name not in ignored]))
    decided = next((grid for grid in grids if grid.decided), None)
    if answer == "winner" or (answer is None and decided):
        return _pairs(sheet, decided, roles, options)
    if answer is None:
        return _answers_side_by_side(sheet, grids, roles, options)
    long_roles = dict(roles)
    claim_ids(sheet, long_roles, free)
    if answer == "chosen" and grids and not _is_long(sheet, long_roles):
        return _wide(sheet, grids, roles, options)
    return _long(sheet, long_roles, options)


def _answers_side_by_side(
    sheet: Sheet, grids: Sequence[wide.Grid], roles: Roles, options: TableSpec
) -> Answers:
    """A task in each row, with an answer for each alternative: ``rank_A, rank_B``."""
    candidates = [x for x in grids if len(x.stems) > 1 and x.positional]
    candidates += [x for x in grids if not x.positional and _has_attributes(x)]
    if bare := wide.bare_answers(sheet, keep_empty=options.unranked == "last"):
        sheet, grid = bare
        candidates.append(grid)
    for grid, role in product(candidates, ("chosen", "rank", "rating")):
        if stems := role_columns(role, grid.stems):
            picked = np.full(len(sheet), wide.UNANSWERED)
            _, long, roles, told, rest = _from_rows("wide", sheet, grid, picked, roles, options)
            long.require(stems[0], role)
            marks = roles.pop("chosen")
            long = replace(long, columns={x: long[x] for x in long.columns if x != marks})
            answers = _long(long, roles | {role: stems[0]}, options)
            return answers._replace(
                layout="wide" if role == "chosen" else answers.layout, told=told, rest=rest
            )
    raise sheet.lacks(
        "column of answers, such as chosen, choice, rank, rating, or winner and loser. "
        "Name it with --chosen, --rank, --rating, or --winner and --loser"
    )


def _has_attributes(grid: wide.Grid) -> bool:
    """Whether every alternative has a column that is no answer, as ``cost_bus, cost_cab`` are."""
    whole = [stem for stem, columns in grid.stems.items() if len(columns) == len(grid.labels)]
    return any(not any(role_columns(role, [stem]) for role in ANSWERS) for stem in whole)


def _is_long(sheet: Sheet, roles: Roles) -> bool:
    """Beside columns such as x1 and x2, a choice column of ones and zeros may be either."""
    tasks = tasks_of(sheet, roles)
    if not roles.keys() & {"respondent", "task"} or tasks.max() + 1 > 0.75 * len(sheet):
        return False
    if "task" in roles and "item" in roles and sheet.constant(roles["chosen"], tasks):
        return True
    says = sheet[roles["chosen"]].map(
        lambda label: -1 if yes_or_no(label) is None else yes_or_no(label), 0
    )
    if (says < 0).mean() > 0.1 or not (says == 0).any():
        return False
    return "task" in roles or bool((np.bincount(tasks, says > 0) == 1).mean() > 0.5)


def _pairs(sheet: Sheet, decided: wide.Grid | None, roles: Roles, options: TableSpec) -> Answers:
    stems = dict(decided.stems) if decided else {}
    labels = decided.labels if decided else ("winner", "loser")
    if "winner" in roles:
        stems["item"] = dict(zip(labels, (roles["winner"], roles["loser"]), strict=True))
        sheet = sheet.without(
            sheet[roles["winner"]].empty() | sheet[roles["loser"]].empty(), "that lack an item"
        )
        same = _same_ids(sheet, roles["winner"], roles["loser"])
        sheet = sheet.without(same, "in which an item meets itself")
    picked = np.zeros(len(sheet), dtype=np.int64)
    return _from_rows("pairs", sheet, wide.Grid(labels, stems), picked, roles, options)


def _wide(sheet: Sheet, grids: Sequence[wide.Grid], roles: Roles, options: TableSpec) -> Answers:
    choice = roles["chosen"]

    def merit(tried: tuple[wide.Grid, Ints]) -> tuple[int, bool, int]:
        grid, picked = tried
        return round(2 * (picked != wide.UNKNOWN).mean()), grid.positional, len(grid.columns)

    grid, picked = max(((x, wide.picks(sheet, choice, x, options)) for x in grids), key=merit)
    wide.require_known(sheet, choice, grid, picked)
    return from_picks("wide", sheet, grid, picked, roles, options)


def from_picks(
    layout: str, sheet: Sheet, grid: wide.Grid, picked: Ints, roles: Roles, options: TableSpec
) -> Answers:
    """Answers from a sheet with a task in each row, and the position picked in each."""
    if options.no_choice == "none":
        picked = np.where(picked == wide.UNANSWERED, wide.NONE, picked)
    unanswered = picked == wide.UNANSWERED
    sheet, picked = sheet.without(unanswered, "without a choice"), picked[~unanswered]
    return _from_rows(layout, sheet, grid, picked, roles, options)


def _from_rows(
    layout: str, sheet: Sheet, grid: wide.Grid, picked: Ints, roles: Roles, options: TableSpec
) -> Answers:
    described = grid.columns
    if "worst" in roles:
        raise PreflearnError(f"{sheet.source}: --worst needs a row for each alternative")
    free = [name for name in free_columns(sheet, roles, options) if name not in described]
    claim_ids_of_rows(roles, free)
    claim_task_columns(sheet, roles, free, lambda: np.arange(len(sheet)))
    if unused := [x for x in free if x not in roles.values() and not sheet[x].empty().all()]:
        sheet.notes.append(
            f"Not used, as they describe no one alternative: {list_some(unused, 12)}."
        )
    long, long_roles = wide.long_form(sheet, grid, picked, roles, options)
    if (picked == wide.NONE).any():
        long = with_none_added(long, long_roles)
    rest = replace(sheet, columns={x: sheet[x] for x in (*unused, *roles.values())})
    long = _with_ids_and_answers(long, long_roles, ["respondent"])
    return Answers(layout, long, long_roles, roles, rest)


def _long(sheet: Sheet, roles: Roles, options: TableSpec) -> Answers:
    layout = "long" if "chosen" in roles else "ranking" if "rank" in roles else "ratings"
    if layout == "long" and not roles.keys() & {"respondent", "task"}:
        raise sheet.lacks(
            "column that says which rows belong together; name it with --task. "
            "For pairs, use --winner and --loser"
        )
    if layout != "long" and "worst" in roles:
        raise sheet.lacks("column that marks the best, which --worst needs; name it with --chosen")
    answer = "rank" if layout == "ranking" and options.unranked != "last" else "rating"
    sheet = _with_ids_and_answers(sheet, roles, ["task", "respondent", answer])
    free = free_columns(sheet, roles, options)
    claim_task_columns(sheet, roles, free, lambda: tasks_of(sheet, roles))
    if layout != "ratings":
        claim("none", roles, role_columns("none", free))
    if layout == "long":
        sheet = _with_choice_marked(sheet, roles, options)
        claim_worst(sheet, roles, free)
    if layout == "long" or (layout == "ranking" and options.no_choice != "none"):
        sheet = with_none_marked(sheet, roles, options)
    return Answers(layout, sheet, roles, roles)


def _with_ids_and_answers(sheet: Sheet, roles: Roles, needed: Sequence[str]) -> Sheet:
    for role in (role for role in needed if role in roles):
        cells = sheet[roles[role]]
        # Among numbers, NA is a gap; among names it may be someone's initials.
        words = (label for label in cells.labels or () if not str(label).strip()[0].isdigit())
        gaps = cells.labels and (role in ANSWERS or all(map(marks_a_gap, words)))
        empty = cells.map(marks_a_gap, True) if gaps else cells.empty()
        sheet = sheet.without(empty, f"without a {role}")
    return sheet


def with_ids_filled(sheet: Sheet, roles: Roles, free: Sequence[str]) -> Sheet:
    """Merged cells leave an id on only the first of its rows."""
    for role in ("respondent", "task"):
        found = [*role_columns(role, free), *role_columns(role, free, likely=True)]
        if name := roles.get(role) or next(iter(found), None):
            sheet = _fill_down(sheet, name)
    return sheet


def _fill_down(sheet: Sheet, name: str) -> Sheet:
    filled = ~sheet[name].empty()
    if not filled[0] or filled.all() or (filled[1:] & filled[:-1]).any():
        return sheet
    sheet.notes.append(f"Each value of {name!r} is taken to hold for the empty cells below it.")
    return sheet.with_columns(
        {name: sheet[name].take(np.flatnonzero(filled)[np.cumsum(filled) - 1])}
    )


def _with_choice_marked(sheet: Sheet, roles: Roles, options: TableSpec) -> Sheet:
    """With ones and zeros for a choice in the user's own codes, or that names the chosen item."""
    name, item = roles["chosen"], roles.get("item")
    if codes := sheet.order_of(name, options.order):
        marks = declared_column(sheet, name, options).values == len(codes) - 1
    elif (
        item
        and any(yes_or_no(label) is None for label in sheet[name].factorise()[0])
        and sheet.constant(name, tasks_of(sheet, roles))
    ):
        marks = _same_ids(sheet, name, item) & ~sheet[name].empty()
    else:
        marks = sheet.marks(name, f". For other codes, give --order {name}=NO,YES")
    return sheet.with_columns({name: Cells.from_marks(marks)})


def _same_ids(sheet: Sheet, first: str, second: str) -> Bools:
    ids = Cells.stack([sheet[first], sheet[second]]).ids()[1]
    same: Bools = ids[: len(sheet)] == ids[len(sheet) :]
    return same
