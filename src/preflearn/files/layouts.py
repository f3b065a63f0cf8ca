"""Telling the five layouts apart, and bringing each to one row an alternative."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.data.attributes import level_key
from preflearn.data.cells import Cells, id_text
from preflearn.data.columns import marks_a_gap
from preflearn.errors import listed
from preflearn.files import wide
from preflearn.files.names import NONE_OF_THESE, is_id, marked, name_key, named
from preflearn.files.options import Options
from preflearn.files.roles import (
    Roles,
    claim,
    claim_answer,
    claim_ids,
    claim_ids_of_rows,
    claim_weights,
    free_columns,
    given_roles,
)
from preflearn.files.sheet import Sheet


class Answers(NamedTuple):
    """A sheet with a row for each alternative. ``told`` are the roles in the user's own columns."""

    layout: str
    sheet: Sheet
    roles: Roles
    told: Roles


def answers_in(sheet: Sheet, options: Options) -> Answers:
    """Find a sheet's layout and roles, and leave out the rows that cannot be placed."""
    if len(options.choices) > 1:
        raise sheet.lacks("Qualtrics columns such as F-1-1, so --chosen takes one column")
    roles = given_roles(sheet, options)
    free = free_columns(sheet, roles, options)
    answer = claim_answer(sheet, roles, free)
    ignored = {*map(sheet.find, options.ignore), *roles.values()}
    spreads = list(wide.spreads([name for name in sheet.columns if name not in ignored]))
    decided = next((spread for spread in spreads if spread.decided), None)
    if answer == "winner" or (answer is None and decided):
        return _pairs(sheet, decided, roles, options)
    if answer is None:
        raise sheet.lacks(
            "column of answers, such as chosen, choice, rank, rating, or winner and loser. "
            "Name it with --chosen, --rank, --rating, or --winner and --loser"
        )
    long_roles = dict(roles)
    claim_ids(sheet, long_roles, free)
    if answer == "chosen" and spreads and not _is_long(sheet, long_roles):
        return _wide(sheet, spreads, roles, options)
    return _long(sheet, long_roles, options)


def _is_long(sheet: Sheet, roles: Roles) -> bool:
    """Beside columns such as x1 and x2, a choice column of ones and zeros may be either."""
    tasks = sheet.groups(roles.get("respondent"), roles.get("task"))
    if tasks.max() + 1 > 0.75 * len(sheet):
        return False
    if "task" in roles and "item" in roles and sheet.constant(roles["chosen"], tasks):
        return True
    says = sheet[roles["chosen"]].mapped(
        lambda label: -1 if marked(label) is None else marked(label), 0
    )
    if (says < 0).mean() > 0.1 or not (says == 0).any():
        return False
    return "task" in roles or bool((np.bincount(tasks, says > 0) == 1).mean() > 0.5)


def _pairs(sheet: Sheet, decided: wide.Spread | None, roles: Roles, options: Options) -> Answers:
    stems = dict(decided.stems) if decided else {}
    labels = decided.labels if decided else ("winner", "loser")
    if "winner" in roles:
        stems["item"] = dict(zip(labels, (roles["winner"], roles["loser"]), strict=True))
        sheet = sheet.without(
            sheet[roles["winner"]].empty() | sheet[roles["loser"]].empty(), "that lack an item"
        )
        ids = Cells.stacked([sheet[roles["winner"]], sheet[roles["loser"]]]).ids()[1]
        same = ids[: len(sheet)] == ids[len(sheet) :]
        sheet = sheet.without(same, "in which an item meets itself")
    picked = np.zeros(len(sheet), dtype=np.int64)
    return _from_rows("pairs", sheet, wide.Spread(labels, stems), picked, roles, options)


def _wide(sheet: Sheet, spreads: Sequence[wide.Spread], roles: Roles, options: Options) -> Answers:
    choice = roles["chosen"]
    spread, picked = max(
        ((spread, wide.picks(sheet, choice, spread, options)) for spread in spreads),
        key=lambda tried: (round(2 * (tried[1] != wide.UNKNOWN).mean()), len(tried[0].columns)),
    )
    wide.require_known(sheet, choice, spread, picked)
    return from_picks("wide", sheet, spread, picked, roles, options)


def from_picks(
    layout: str, sheet: Sheet, spread: wide.Spread, picked: Ints, roles: Roles, options: Options
) -> Answers:
    """Answers from a sheet with a task in each row, and the position picked in each."""
    if options.no_choice == "none":
        picked = np.where(picked == wide.UNANSWERED, wide.NONE, picked)
    unanswered = picked == wide.UNANSWERED
    sheet, picked = sheet.without(unanswered, "without a choice"), picked[~unanswered]
    return _from_rows(layout, sheet, spread, picked, roles, options)


def _from_rows(
    layout: str, sheet: Sheet, spread: wide.Spread, picked: Ints, roles: Roles, options: Options
) -> Answers:
    described = spread.columns
    free = [name for name in free_columns(sheet, roles, options) if name not in described]
    claim_ids_of_rows(roles, free)
    claim("tie", roles, named("tie", free))
    claim_weights(sheet, roles, free, np.arange(len(sheet)))
    if unused := [x for x in free if x not in roles.values() and not sheet[x].empty().all()]:
        sheet.notes.append(f"Not used, as they describe no one alternative: {listed(unused, 12)}.")
    long, long_roles = wide.lengthened(sheet, spread, picked, roles, options)
    if (picked == wide.NONE).any():
        long = _with_none(long, long_roles)
    return Answers(layout, _placed(long, long_roles, ["respondent"]), long_roles, roles)


def _long(sheet: Sheet, roles: Roles, options: Options) -> Answers:
    layout = "long" if "chosen" in roles else "ranking" if "rank" in roles else "ratings"
    if layout == "long" and not roles.keys() & {"respondent", "task"}:
        raise sheet.lacks("column that says which rows belong together; name it with --task")
    sheet = _placed(sheet, roles, ["task", "respondent", "rank", "rating"])
    free = free_columns(sheet, roles, options)
    weighted = layout != "ratings" and named("weight", free)
    tasks = sheet.groups(roles.get("respondent"), roles.get("task")) if weighted else None
    claim_weights(sheet, roles, free, tasks)
    if layout != "long":
        return Answers(layout, sheet, roles, roles)
    claim("none", roles, named("none", free))
    told = dict(roles)
    sheet = _with_marks(sheet, roles, options)
    if options.no_choice == "none" and "none" not in roles:
        sheet = _with_none(sheet, roles)
    return Answers(layout, sheet, roles, told)


def _placed(sheet: Sheet, roles: Roles, needed: Sequence[str]) -> Sheet:
    for role in needed:
        if role in roles:
            cells = sheet[roles[role]]
            empty = cells.mapped(marks_a_gap, True) if _may_have_gaps(cells) else cells.empty()
            sheet = sheet.without(empty, f"without a {role}")
    return sheet


def _may_have_gaps(cells: Cells) -> bool:
    """Among numbers, NA is a gap; among names it may be someone's initials."""
    labels = cells.labels or ()
    words = [label for label in labels if not str(label).strip()[0].isdigit()]
    return bool(words) and len(words) <= 3 and all(map(marks_a_gap, words))


def _with_marks(sheet: Sheet, roles: Roles, options: Options) -> Sheet:
    """With the choice as a mark on a row, and any rows for "none of these" marked as such."""
    choice, item = sheet[roles["chosen"]], roles.get("item")
    tasks = None
    if item and any(marked(label) is None for label in choice.coded()[0]):
        tasks = sheet.groups(roles.get("respondent"), roles.get("task"))
        if sheet.constant(roles["chosen"], tasks):  # Each row repeats the chosen one's name.
            ids = Cells.stacked([choice, sheet[item]]).mapped(lambda x: level_key(id_text(x)), "")
            same = ids[: len(sheet)] == ids[len(sheet) :]
            sheet = sheet.having({roles["chosen"]: _marks(same & ~choice.empty())})
    if "none" not in roles and (none := _none_rows(sheet, roles, options)).any():
        roles["none"] = wide.NONE_ROW
        sheet = sheet.having({wide.NONE_ROW: _marks(none)})
    return sheet


def _none_rows(sheet: Sheet, roles: Roles, options: Options) -> Bools:
    """Rows that are called "none of these", or are empty in most tasks."""
    words = NONE_OF_THESE if options.none is None else {name_key(id_text(options.none))}
    none = np.zeros(len(sheet), dtype=bool)
    if "item" in roles and (options.none is not None or sheet[roles["item"]].labels):
        none = sheet[roles["item"]].mapped(lambda label: name_key(id_text(label)) in words, False)
    if options.none is not None and not none.any():
        raise sheet.lacks(f"column or alternative called {options.none!r}, which --none names")
    others = [name for name in sheet.columns if name not in roles.values()]
    if none.any() or not any(sheet[name].empty().any() for name in others):
        return none
    tasks = sheet.groups(roles.get("respondent"), roles.get("task"))
    varying = [x for x in others if not sheet.constant(x, tasks) and sheet[x].empty().any()]
    full = [x for x in others if x not in varying and not sheet.constant(x, tasks)]
    empty = sheet.empty(varying)
    described = [x for x in full if x not in sheet.unnamed and not is_id(x)]
    most = 2 * len(np.unique(tasks[empty])) > tasks.max() + 1
    return empty if varying and most and not described else none


def _with_none(sheet: Sheet, roles: Roles) -> Sheet:
    """With a row for "none of these" in each task, chosen where nothing else is."""
    tasks = sheet.groups(roles.get("respondent"), roles.get("task"))
    chosen = sheet.marks(roles["chosen"])
    first = np.unique(tasks, return_index=True)[1]
    rows = np.append(np.arange(len(sheet)), first)
    chosen = np.append(chosen, np.bincount(tasks, chosen) == 0)
    none = np.arange(len(rows)) >= len(sheet)
    roles["none"] = wide.NONE_ROW
    return sheet.take(rows).having({roles["chosen"]: _marks(chosen), wide.NONE_ROW: _marks(none)})


def _marks(marks: Bools) -> Cells:
    return Cells(marks.astype(np.int8), whole=True)
