"""Which column is the answer, which the respondent, the task, the item and the weight."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from preflearn.errors import PreflearnError, listed
from preflearn.files.names import is_id, name_key, named
from preflearn.files.options import Options
from preflearn.files.sheet import Sheet

Roles: TypeAlias = dict[str, str]
"""Role -> column."""

ANSWERS = ("winner", "chosen", "rank", "rating")


def given_roles(sheet: Sheet, options: Options) -> Roles:
    """The roles that the format fixes or the user names."""
    given = {role: sheet.require(name, role) for role, name in options.roles.items()}
    answers = [role for role in ANSWERS if role in given]
    if len(answers) > 1:
        raise PreflearnError(f"give only one of {listed('--' + role for role in answers)}")
    for role, name in given.items():
        if others := [other for other in given if given[other] == name and other != role]:
            if {role, *others} != {"respondent", "task"}:
                raise PreflearnError(f"column {name!r} cannot be both {role} and {others[0]}")
    fixed = {r: name for r, name in sheet.roles.items() if not (answers and r in ANSWERS)}
    if options.none is not None and (column := sheet.find(options.none)):
        given["none"] = column
    return fixed | given


def free_columns(sheet: Sheet, roles: Roles, options: Options) -> list[str]:
    """The columns that have no role yet, and that no option has spoken for."""
    declared = (*options.ignore, *options.wanted)
    spoken_for = {*roles.values(), *map(sheet.find, declared)}
    return [name for name in sheet.columns if name not in spoken_for]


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
        claim("loser", roles, named("loser", free))
        if "loser" in roles:
            claim("winner", roles, named("winner", free))
            if "winner" not in roles:
                raise sheet.lacks("column of winners; name it with --winner")
            return "winner"
        if given:
            roles["chosen"] = roles.pop("winner")
    elif given:
        return given[0]
    claim("chosen", roles, [*named("chosen", free), *named("winner", free)])
    if "chosen" in roles:
        return "chosen"
    ranks, ratings = named("rank", free), named("rating", free)
    if ranks and ratings and not any(named(role, free) for role in ("respondent", "task")):
        raise PreflearnError(
            f"{sheet.source}: the answer may be in {ranks[0]!r} or in {ratings[0]!r}. "
            "Say which with --rank or --rating"
        )
    if ranks and ratings and not _begins_at_one(sheet, ranks[0], free):
        ranks = []
    role = "rank" if ranks else "rating"
    claim(role, roles, ranks or ratings)
    return role if role in roles else None


def _begins_at_one(sheet: Sheet, rank: str, free: Sequence[str]) -> bool:
    groups = sheet.groups(*named("respondent", free)[:1], *named("task", free)[:1])
    first = sheet[rank].mapped(lambda label: name_key(label) in ("1", "10"), False)
    return bool(2 * len(np.unique(groups[first])) > groups.max())


def claim_ids_of_rows(roles: Roles, free: Sequence[str]) -> None:
    """Find the respondent and task of a table in which each row is a task."""
    plain = [name for name in free if name_key(name) == "id"]
    likely = named("respondent", free, likely=True)
    claim("respondent", roles, [*named("respondent", free), *likely, *plain])
    claim("task", roles, [*named("task", free), *named("task", free, likely=True)])


def claim_ids(sheet: Sheet, roles: Roles, free: Sequence[str]) -> None:
    """Find the respondent, task and item of a table in which each row is an alternative."""
    for role in ("task", "respondent", "item"):
        claim(role, roles, named(role, free))
    if "task" not in roles and "rating" not in roles:
        likely = named("task", free, likely=True)
        claim("task", roles, [x for x in likely if _groups_rows(sheet, x, roles.get("respondent"))])
    if "respondent" not in roles:
        likely = named("respondent", free, likely=True)
        plain = [name for name in free if name_key(name) == "id"]
        others = [name for name in free if name not in (*roles.values(), *plain)]
        if "task" not in roles:
            plain = [name for name in plain if not determines(sheet, name, others)]
        fitting = [x for x in (*likely, *plain) if _groups_rows(sheet, x, roles.get("task"))]
        claim("respondent", roles, fitting)


def determines(sheet: Sheet, name: str, others: Sequence[str]) -> bool:
    """Whether rows that agree in one column agree in the others, as those of one item do."""
    groups = sheet.groups(name)
    return all(sheet.constant(other, groups) for other in others if not is_id(other))


def _groups_rows(sheet: Sheet, name: str, beside: str | None) -> bool:
    """Whether nearly every row shares these ids with another, as the rows of a task do."""
    groups = sheet.groups(name, beside)
    return bool((np.bincount(groups) == 1).sum() <= 0.1 * len(sheet))


def claim_weights(
    sheet: Sheet, roles: Roles, free: Sequence[str], tasks: np.ndarray | None
) -> None:
    """Find counts and sampling weights. A weight that differs within a task is an attribute."""
    claim("sampling_weight", roles, named("sampling_weight", free))
    for name in named("weight", free) if tasks is not None else ():
        assert tasks is not None
        if name in roles.values() or not sheet.constant(name, tasks):
            continue
        try:
            weights = sheet.numbers(name)
        except PreflearnError:
            continue
        if not np.isnan(weights).all():
            claim("sampling_weight" if (weights % 1 > 0).any() else "weight", roles, [name])
