"""From a sheet with a row for each alternative to `Comparisons`."""

from dataclasses import replace
from typing import Any

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data import pairing
from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.data.numbering import renumbered
from preflearn.data.numerals import numeral
from preflearn.data.responses import Responses
from preflearn.errors import PreflearnError, counted, listed
from preflearn.files import limits
from preflearn.files.tables.items import row_alternatives
from preflearn.files.tables.layouts import Answers
from preflearn.files.tables.options import Options
from preflearn.files.tables.roles import Roles, tasks_of
from preflearn.files.tables.selection import Groups, declared_column
from preflearn.files.tables.sheet import Sheet, rows_text

_GROUPING = ("respondent", "task")
_WEIGHTS = ("weight", "sampling_weight")
_ALONE = "No task has two rows: name the column that groups them with --task."


def assemble(answers: Answers, items: Sheet | None, options: Options) -> Comparisons:
    """The comparisons that the answers imply. What is left out goes into the sheet's notes."""
    layout, sheet, roles, _ = answers
    tasks = tasks_of(sheet, roles)
    if "chosen" in roles:
        sheet, tasks = _with_one_choice(sheet, roles, tasks)
    respondents, group = sheet[roles["respondent"]].ids() if "respondent" in roles else ([], None)
    if layout == "ratings" and tasks.max() + 1 == len(sheet) > 1:
        sheet.notes.append("No one rated two rows, so rows are compared across respondents.")
        respondents, group, tasks = [], None, sheet.groups()
    repeated = layout == "ratings" or tasks.max() + 1 >= 2 * len(respondents)
    groups = Groups(
        group if repeated else None, tasks if tasks.any() and layout != "ratings" else None
    )
    alternatives, rows = row_alternatives(sheet, roles, items, options, groups)
    if rows is not None and layout == "ratings" and alternatives.schema[0].kind == "item":
        # Each rating stays a row of its own, so that validation can hold it out.
        alternatives, rows = replace(alternatives.take(rows), lines=sheet.lines), None
    usable = _usable(sheet, alternatives, rows, options)
    rows = np.arange(len(sheet)) if rows is None else rows
    fields: dict[str, Any] = {"group": group, "lines": sheet.lines}
    fields |= {x: sheet.numbers(roles[x]) for x in _WEIGHTS if x in roles}
    if "chosen" in roles:
        responses = Responses.from_places(rows, tasks, *_choice_places(sheet, roles), **fields)
    elif "rank" in roles:
        places = _rank_places(sheet, roles, tasks, options)
        responses = Responses.from_places(rows, tasks, *places, **fields)
    else:
        ratings = _answer(sheet, roles["rating"], options)
        responses = Responses.from_ratings(rows, ratings, tasks, **fields)
    _require_weights(sheet, roles, responses)
    responses = _drop_unusable(sheet, responses, usable)
    if layout == "ratings" and not pairing.count(responses):
        within = " of one respondent" if tasks.any() else ""
        raise PreflearnError(f"{sheet.source} has no comparisons: no two ratings{within} differ")
    data = Comparisons.of(
        alternatives,
        responses,
        respondents=tuple(respondents),
        layout=layout,
        source=sheet.source,
        seed=options.seed,
    ).compacted()
    if responses.group is None or (answered := np.bincount(responses.group) > 0).sum() == len(
        respondents
    ):
        return data
    return data.with_respondents(np.flatnonzero(answered))


def _drop_unusable(sheet: Sheet, responses: Responses, usable: Bools) -> Responses:
    """Without the tasks that count 0, and the alternatives that are not ``usable``."""
    if not (counts := responses.weight > 0).all():
        lines = rows_text(responses.line(np.flatnonzero(~counts[responses.task])))
        sheet.notes.append(f"Left out for a count of 0: {lines}.")
        responses = responses.take(counts)
    if not usable.all():
        responses = responses.select(usable[responses.rows])
    if not len(responses):
        raise sheet.nothing_left()
    return responses


def _with_one_choice(sheet: Sheet, roles: Roles, tasks: Ints) -> tuple[Sheet, Ints]:
    chosen = sheet.marks(roles["chosen"])
    sizes = np.bincount(tasks)
    choices = np.bincount(tasks[chosen], minlength=len(sizes))
    if (several := choices > 1).any():
        rows = np.flatnonzero((tasks == tasks[several[tasks].argmax()]) & chosen)
        names = [roles[x] for x in _GROUPING if x in roles]
        ids = [f"{x} {sheet[x].text(rows[0])}" if x[0] != " " else "one task" for x in names]
        advice = (
            ". If these are several tasks, name the column that tells them apart with --task or "
            f"--respondent. The columns: {listed((x for x in sheet.columns if x[0] != ' '), 30)}"
        )
        raise PreflearnError(
            f"{sheet.source}, {rows_text(sheet.lines[rows])}, column {roles['chosen']!r}: "
            f"{len(rows)} rows of {', '.join(ids)} are chosen, but a task has one choice{advice}"
        )
    if choices.all() and sizes.min() > 1:
        return sheet, tasks
    if sizes.max() == 1:
        raise sheet.nothing_left(_ALONE)
    for left_out, reason in (
        (choices == 0, "without a choice"),
        ((sizes == 1) & (choices > 0), "with only one alternative"),
    ):
        if (rows := left_out[tasks]).any():
            of = f"of {counted(int(left_out.sum()), 'task')} {reason}"
            sheet, tasks = sheet.without(rows, of + _task_ids(sheet, roles, rows)), tasks[~rows]
    return sheet, renumbered(tasks)[1]


def _task_ids(sheet: Sheet, roles: Roles, rows: Bools) -> str:
    name = roles.get("task", " ")
    return "" if name[0] == " " else f" ({name} {listed(sheet[name].take(rows).ids()[0])})"


def _usable(sheet: Sheet, alternatives: Alternatives, rows: Ints | None, options: Options) -> Bools:
    """Per alternative: whether it may be compared."""
    if options.keep_missing or not np.isnan(alternatives.values.min()):
        return np.ones(len(alternatives), dtype=bool)
    usable = ~alternatives.incomplete()
    incomplete = ~usable if rows is None else ~usable[rows]
    if incomplete.any():
        values = alternatives.values[incomplete if rows is None else rows[incomplete]]
        names = np.array(alternatives.attributes)[np.isnan(values).any(axis=0)]
        lines = sheet.lines[incomplete]
        sheet.notes.append(
            f"Left out the comparisons of {counted(len(np.unique(lines)), 'row')} with a missing "
            f"value in {listed(names)}: {rows_text(lines)}."
        )
    return usable


def _answer(sheet: Sheet, name: str, options: Options) -> Floats:
    """Ranks or ratings as numbers. Words need an order."""
    attribute, values = declared_column(sheet, name, options)
    if not attribute.ordered:
        words = sheet[name].map(lambda label: not numeral(label).found, False)
        if not words.any():
            return sheet.numbers(name)
        raise sheet.fault(
            int(words.argmax()),
            name,
            f"is not a number. If the levels {listed(attribute.levels)} have an order, give it "
            f"with --order {name}=lowest,...,highest",
        )
    if (gaps := np.isnan(values)).any():
        raise sheet.fault(int(gaps.argmax()), name, "is not a number; declare it with --missing")
    return values


def _choice_places(sheet: Sheet, roles: Roles) -> tuple[Ints, Bools]:
    """Per row: its place in its task, and whether it is unranked there."""
    others = ~sheet.marks(roles["chosen"])
    if "tie" in roles:
        others &= ~sheet.marks(roles["tie"])
    return others.astype(np.int64), others


def _rank_places(sheet: Sheet, roles: Roles, tasks: Ints, options: Options) -> tuple[Floats, Bools]:
    ranks = _answer(sheet, roles["rank"], options)
    if not roles.keys() >= set(_GROUPING) and roles.get("task", "task")[0] != " ":
        places, codes = np.unique(ranks, return_inverse=True)
        shared = np.unique(tasks * len(places) + codes, return_counts=True)[1]
        # Ties skip ranks or vary in size; rankings that lie on top of each other do neither.
        if shared.min() == shared.max() > 1 and len(places) > 1 and (np.diff(places) == 1).all():
            raise PreflearnError(
                f"{sheet.source}, column {roles['rank']!r}: every rank occurs {shared[0]} times "
                "in one ranking. Name the column that tells the rankings apart with --task"
            )
    sizes = np.bincount(tasks)
    longest = int(sizes.max())
    limits.require_within(limits.RANKING_LENGTH, longest, "rows in one ranking", sheet.source)
    alone = sizes[tasks] == 1
    if alone.all():
        raise sheet.nothing_left(_ALONE)
    sheet.note_left_out(alone, "ranked alone")
    return ranks, np.zeros(len(ranks), dtype=bool)


def _require_weights(sheet: Sheet, roles: Roles, responses: Responses) -> None:
    for role in filter(roles.__contains__, _WEIGHTS):
        name, weights = roles[role], getattr(responses, role)
        if (wrong := ~((weights >= 0) & (weights < 1e100))).any():
            assert responses.lines is not None
            row = int((sheet.lines == responses.lines[wrong.argmax()]).argmax())
            raise sheet.fault(row, name, "is not a weight of 0 or more")
        if not weights.any():
            raise PreflearnError(f"{sheet.source}, column {name!r}: every weight is 0")
