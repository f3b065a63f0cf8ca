"""Which column is the answer, which the respondent, the task, the item and the weight."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.cells import Cells
from preflearn.data.columns import marks_a_gap
from preflearn.data.numerals import numeral
from preflearn.errors import PreflearnError, list_some
from preflearn.files.tables.names import is_id, name_key, role_columns, yes_or_no
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

Roles: TypeAlias = dict[str, str]
"""Role -> column."""

ANSWERS = ("winner", "chosen", "rank", "rating")


def given_roles(sheet: Sheet, options: TableSpec) -> Roles:
    """The roles that the format fixes or the user names."""
    given = {role: sheet.require(name, role) for role, name in options.roles.items()}
    answers = [role for role in ANSWERS if role in given]
    if len(answers) > 1:
        raise PreflearnError(f"give only one of {list_some('--' + role for role in answers)}")
    for (role, name), (other, same) in combinations(given.items(), 2):
        if name == same and {role, other} != {"respondent", "task"}:
            raise PreflearnError(f"column {name!r} cannot be both {role} and {other}")
    fixed = {r: name for r, name in sheet.roles.items() if not (answers and r in ANSWERS)}
    if options.none is not None and (column := sheet.find(options.none)):
        given["none"] = column
    if options.tie:
        given["tie"] = sheet.require(options.tie[0], "tie")
    return fixed | given


def free_columns(sheet: Sheet, roles: Roles, options: TableSpec) -> list[str]:
    """The columns that have no role yet, and that no option has spoken for."""
    declared = (*options.ignore, *options.wanted)
    spoken_for = {*roles.values(), *map(sheet.find, declared)}
    return [name for name in sheet.columns if name not in spoken_for]


def id_columns(sheet: Sheet, options: TableSpec) -> set[str | None]:
    """The columns that are known by their names, or declared, to hold ids."""
    ids: set[str | None] = {name for name in sheet.columns if is_id(name)}
    for role in ("respondent", "task", "item", "winner", "loser"):
        ids |= {*role_columns(role, sheet.columns), *role_columns(role, sheet.columns, likely=True)}
        ids.add(sheet.find(options.roles[role]) if role in options.roles else None)
    return ids


def tasks_of(sheet: Sheet, roles: Roles) -> Ints:
    """Per row: the number of its task, whether or not task ids start anew for each respondent."""
    return sheet.groups(roles.get("respondent"), roles.get("task"))


def claim(role: str, roles: Roles, candidates: Sequence[str]) -> None:
    """Give a role that is still open to the first of the candidates that has none."""
    if role not in roles and (free := [x for x in candidates if x not in roles.values()]):
        roles[role] = free[0]


def claim_answer(sheet: Sheet, roles: Roles, free: Sequence[str]) -> str | None:
    """Find the answer's column, and return its role.

    Beside a choice, columns called rank or rating stay attributes.
    """
    given = [role for role in ANSWERS if role in roles]
    if given in ([], ["winner"]):
        claim("loser", roles, role_columns("loser", free))
        if "loser" in roles:
            claim("winner", roles, role_columns("winner", free))
            if "winner" not in roles:
                raise sheet.lacks("column of winners; name it with --winner")
            return "winner"
        if given:
            roles["chosen"] = roles.pop("winner")
    elif given:
        return given[0]
    claim("chosen", roles, [*role_columns("chosen", free), *role_columns("winner", free)])
    if "chosen" in roles:
        return "chosen"
    best = [name for name in role_columns("chosen", free, likely=True) if _is_flag(sheet, name)]
    with_worst = "worst" in roles or role_columns("worst", free)
    if not (best and with_worst) and (role := _claim_rank_or_rating(sheet, roles, free)):
        return role
    claim("chosen", roles, best)
    return "chosen" if "chosen" in roles else None


def claim_worst(sheet: Sheet, roles: Roles, free: Sequence[str]) -> None:
    """Find the column that marks one row other than the chosen one in most tasks."""
    for name in role_columns("worst", free):
        if _is_flag(sheet, name):
            worst = sheet.marks(name) & ~sheet.marks(roles["chosen"])
            if (np.bincount(tasks_of(sheet, roles), worst) == 1).mean() > 0.5:
                claim("worst", roles, [name])


def _is_flag(sheet: Sheet, name: str) -> bool:
    labels = sheet[name].factorise()[0]
    return all(yes_or_no(label) is not None or marks_a_gap(label) for label in labels)


def _claim_rank_or_rating(sheet: Sheet, roles: Roles, free: Sequence[str]) -> str | None:
    ranks, ratings = role_columns("rank", free), role_columns("rating", free)
    if ranks and ratings:
        ids = [
            roles.get(x) or next(iter(role_columns(x, free)), None) for x in ("respondent", "task")
        ]
        if not any(ids):
            raise PreflearnError(
                f"{sheet.source}: the answer may be in {ranks[0]!r} or in {ratings[0]!r}. "
                "Say which with --rank or --rating"
            )
        if _share_with_one_best(sheet, ranks[0], ids) <= 0.5:
            ranks = []
    role = "rank" if ranks else "rating"
    claim(role, roles, ranks or ratings)
    return role if role in roles else None


def _share_with_one_best(sheet: Sheet, answer: str, ids: Sequence[str | None]) -> float:
    """Of the groups that ``ids`` form, those with exactly one row that is chosen or first."""
    best = sheet[answer].map(lambda label: bool(yes_or_no(label)), False)
    return float((np.bincount(sheet.groups(*ids), best) == 1).mean())


def claim_ids_of_rows(roles: Roles, free: Sequence[str]) -> None:
    """Find the respondent and task of a table in which each row is a task."""
    plain = [name for name in free if name_key(name) == "id"]
    likely = role_columns("respondent", free, likely=True)
    claim("respondent", roles, [*role_columns("respondent", free), *likely, *plain])
    claim("task", roles, [*role_columns("task", free), *role_columns("task", free, likely=True)])


def claim_ids(sheet: Sheet, roles: Roles, free: Sequence[str]) -> None:
    """Find the respondent, task and item of a table in which each row is an alternative."""
    for role in ("respondent", "task", "item"):
        # Ratings are compared within a respondent, whichever task they were given in.
        if not (role == "task" and roles.keys() >= {"rating", "respondent"}):
            claim(role, roles, role_columns(role, free))
    if "task" not in roles and "rating" not in roles:
        likely = role_columns("task", free, likely=True)
        claim("task", roles, [name for name in likely if _groups_rows(sheet, name, roles)])
    if "respondent" not in roles:
        plain = [name for name in free if name_key(name) == "id"]
        if "task" not in roles:
            others = [name for name in free if name not in roles.values()]
            plain = [name for name in plain if not determines(sheet, name, others)]
        likely = [*role_columns("respondent", free, likely=True), *plain]
        claim("respondent", roles, [name for name in likely if _groups_rows(sheet, name, roles)])


def determines(sheet: Sheet, name: str, others: Sequence[str]) -> bool:
    """Whether rows that agree in one column agree in the others, as those of one item do."""
    groups = sheet.groups(name)
    return all(sheet.constant(other, groups) for other in others if not is_id(other))


def _groups_rows(sheet: Sheet, name: str, roles: Roles) -> bool:
    """Whether taking a column as an id leaves tasks that look like tasks."""
    if not (answer := roles.get("chosen") or roles.get("rank")) and "rating" in roles:
        return not sheet.distinct(name)  # Most people may have rated just one thing.
    known = [roles.get("respondent"), roles.get("task")]
    if (np.bincount(sheet.groups(name, *known)) == 1).sum() > 0.1 * len(sheet):
        return False
    if not answer:
        return True
    with_it, without = (_share_with_one_best(sheet, answer, x) for x in ([name, *known], known))
    return with_it >= without


def claim_task_columns(
    sheet: Sheet, roles: Roles, free: Sequence[str], tasks: Callable[[], Ints]
) -> None:
    """Find ties and weights. One that differs within a task is an attribute, such as kilograms."""
    claim("sampling_weight", roles, role_columns("sampling_weight", free))
    if "rating" in roles:
        return
    if "rank" not in roles:
        claim("tie", roles, [x for x in role_columns("tie", free) if sheet.constant(x, tasks())])
    for name in role_columns("weight", free):
        numeric = any(numeral(label).found for label in sheet[name].labels or (0,))
        if numeric and not sheet[name].empty().all() and sheet.constant(name, tasks()):
            counts = Cells(sheet.numbers(name)).whole_if_integers().whole
            if name_key(name).startswith("weight") and "respondent" in roles:
                people = sheet.groups(roles["respondent"])
                counts &= not (people.max() < tasks().max() and sheet.constant(name, people))
            claim("weight" if counts else "sampling_weight", roles, [name])
