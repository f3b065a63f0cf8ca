"""From a sheet with a row for each alternative to `Comparisons`."""

from dataclasses import replace

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.cells import distinct_codes
from preflearn.data.comparisons import Comparisons
from preflearn.data.numerals import numeral
from preflearn.errors import PreflearnError, counted, listed
from preflearn.files.items import offered
from preflearn.files.layouts import Answers
from preflearn.files.options import Options
from preflearn.files.pairing import Pairs, choice_pairs, ranking_pairs, rating_pairs
from preflearn.files.roles import Roles, tasks_of
from preflearn.files.selection import Groups, declared_column
from preflearn.files.sheet import Sheet, rows_text

_GROUPING = ("respondent", "task")
_ALONE = "No task has two rows: name the column that groups them with --task."


def assembled(answers: Answers, items: Sheet | None, options: Options) -> Comparisons:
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
    alternatives, rows = offered(sheet, roles, items, options, groups)
    if rows is not None and layout == "ratings" and alternatives.schema[0].kind == "item":
        # Each rating stays a row of its own, so that validation can hold it out.
        alternatives, rows = replace(alternatives.take(rows), lines=sheet.lines), None
    usable = _usable(sheet, alternatives, rows, options)
    if "chosen" in roles:
        pairs = _chosen(sheet, roles, tasks)
    elif "rank" in roles:
        pairs = _ranked(sheet, roles, tasks, options)
    else:
        content = alternatives.values[:, np.argsort(alternatives.attributes)]
        pairs = _rated(
            sheet, roles, tasks, content if rows is None else content[rows], usable, options
        )
    better, worse, tie = pairs
    data = Comparisons.among(
        alternatives,
        better if rows is None else rows[better],
        worse if rows is None else rows[worse],
        tie=tie,
        weight=_weights(sheet, roles.get("weight"), tasks, pairs, layout),
        sampling_weight=_weights(sheet, roles.get("sampling_weight"), tasks, pairs, layout),
        group=None if group is None else group.take(worse),
        respondents=tuple(respondents),
        task=None if layout == "ratings" else tasks.take(worse),
        lines=sheet.lines.take(worse),
        layout=layout,
        source=sheet.source,
    )
    if not usable.all() or not data.weight.all():
        return _without_unused(data.take(_kept(sheet, data.weight, usable, pairs)))
    return data if rows is None and "chosen" in roles else _without_unused(data)


def _kept(sheet: Sheet, weight: Floats, usable: Bools, pairs: Pairs) -> Bools:
    kept = weight > 0
    if not kept.all():
        lines = rows_text(sheet.lines[pairs.worse[~kept]])
        sheet.notes.append(f"Left out for a count of 0: {lines}.")
    kept &= usable[pairs.better] & usable[pairs.worse]
    if not kept.any():
        raise sheet.nothing_left()
    return kept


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
    return sheet, distinct_codes(tasks)[1]


def _task_ids(sheet: Sheet, roles: Roles, rows: Bools) -> str:
    name = roles.get("task", " ")
    return "" if name[0] == " " else f" ({name} {listed(sheet[name].take(rows).ids()[0])})"


def _usable(sheet: Sheet, alternatives: Alternatives, rows: Ints | None, options: Options) -> Bools:
    """Per row of the sheet: whether it may be compared."""
    if options.keep_missing or not np.isnan(alternatives.values.min()):
        return np.ones(len(sheet), dtype=bool)
    incomplete = alternatives.incomplete()
    if rows is not None:
        incomplete = incomplete[rows]
    if incomplete.any():
        values = alternatives.values[incomplete if rows is None else rows[incomplete]]
        names = np.array(alternatives.attributes)[np.isnan(values).any(axis=0)]
        lines = sheet.lines[incomplete]
        sheet.notes.append(
            f"Left out the comparisons of {counted(len(np.unique(lines)), 'row')} with a missing "
            f"value in {listed(names)}: {rows_text(lines)}."
        )
    return ~incomplete


def _answer(sheet: Sheet, name: str, options: Options) -> Floats:
    """Ranks or ratings as numbers. Words need an order."""
    attribute, values = declared_column(sheet, name, options)
    if not attribute.ordered:
        words = sheet[name].mapped(lambda label: not numeral(label).found, False)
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


def _chosen(sheet: Sheet, roles: Roles, tasks: Ints) -> Pairs:
    better, worse, _ = choice_pairs(tasks, sheet.marks(roles["chosen"]))
    return Pairs(better, worse, sheet.marks(roles["tie"])[worse] if "tie" in roles else None)


def _ranked(sheet: Sheet, roles: Roles, tasks: Ints, options: Options) -> Pairs:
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
    alone = np.bincount(tasks)[tasks] == 1
    if alone.all():
        raise sheet.nothing_left(_ALONE)
    sheet.note_left_out(alone, "ranked alone")
    return ranking_pairs(tasks, ranks, sheet.source)


def _rated(
    sheet: Sheet, roles: Roles, groups: Ints, content: Floats, usable: Bools, options: Options
) -> Pairs:
    ratings, rows = _answer(sheet, roles["rating"], options), np.flatnonzero(usable)
    if not len(rows):
        raise sheet.nothing_left()
    pairs, total = rating_pairs(groups[rows], ratings[rows], content[rows], options.seed)
    if not total:
        within = " of one respondent" if groups.any() else ""
        raise PreflearnError(f"{sheet.source} has no comparisons: no two ratings{within} differ")
    if total > len(pairs.better):
        sheet.notes.append(
            f"Of {total:,} pairs with different ratings, a sample of {len(pairs.better):,} is "
            "used, in which every row takes part."
        )
    idle = usable.copy()
    idle[rows[pairs.better]] = idle[rows[pairs.worse]] = False
    sheet.note_left_out(idle, "whose respondent gave no other rating")
    return Pairs(rows[pairs.better], rows[pairs.worse])


def _weights(
    sheet: Sheet, name: str | None, tasks: Ints, pairs: Pairs, layout: str
) -> Floats | None:
    if name is None:
        return None
    numbers = sheet.numbers(name)
    # Rated rows with weights of their own meet as often as the product says.
    own = layout == "ratings" and (not tasks.any() or not sheet.constant(name, tasks))
    for rows in (pairs.better, pairs.worse) if own else (pairs.better,):
        if (wrong := ~((numbers[rows] >= 0) & (numbers[rows] < 1e100))).any():
            raise sheet.fault(int(rows[wrong.argmax()]), name, "is not a weight of 0 or more")
    weights = numbers[pairs.better] * (numbers[pairs.worse] if own else 1)
    if not weights.any():
        raise PreflearnError(f"{sheet.source}, column {name!r}: every weight is 0")
    return weights


def _without_unused(data: Comparisons) -> Comparisons:
    """Without the alternatives and respondents that take part in no comparison."""
    data = data.compacted()
    if data.group is None:
        return data
    present, group = distinct_codes(data.group)
    return data.replace(group=group, respondents=tuple(data.respondents[i] for i in present))
