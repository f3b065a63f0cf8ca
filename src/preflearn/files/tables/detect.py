"""Which layout a table has, and which columns play which roles. No cell is changed here."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.errors import list_some
from preflearn.files.tables import matrices
from preflearn.files.tables.answers import best_worst_codes
from preflearn.files.tables.doubts import AmbiguousTable, NoAnswers, Reading
from preflearn.files.tables.grids import Grid, grids
from preflearn.files.tables.names import SCORES, TIED, name_key, name_words, role_columns, yes_or_no
from preflearn.files.tables.picks import (
    RESULTS,
    UNKNOWN,
    WINS,
    code_key,
    in_order_of_codes,
    picks,
    with_result_codes,
)
from preflearn.files.tables.roles import (
    ANSWERS,
    Roles,
    chosen_among,
    claim,
    claim_answer,
    claim_ids,
    claim_ids_of_ratings,
    claim_ids_of_rows,
    claim_task_columns,
    free_columns,
    given_roles,
    share_with_one_best,
    tasks_of,
)
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_ANSWER_OF = {
    **dict.fromkeys(("long", "profiles", "wide", "scores", "counts"), "chosen"),
    **dict.fromkeys(("ranking", "wide-ranks"), "rank"),
    **dict.fromkeys(("ratings", "wide-ratings"), "rating"),
}
_LONG = {"chosen": "long", "rank": "ranking", "rating": "ratings"}
_SIDE_BY_SIDE = {"chosen": "wide", "rank": "wide-ranks", "rating": "wide-ratings"}
_COUNTS = WINS | {"votes", "count", "counts", "freq"}
_MEASURES = frozenset(("cost", "price", "fare", "time", "tt", "co", "wait", "av", "avail"))
_ACCEPTS = ("accept", "accepted", "buy", "bought", "purchase", "purchased", "wouldbuy")


class Plan(NamedTuple):
    """What `detect` found. ``grid`` is set where a row is a task; ``spec`` may have more codes."""

    layout: str
    roles: Roles
    spec: TableSpec
    grid: Grid | None = None


def header_grids(sheet: Sheet, spec: TableSpec) -> list[Grid]:
    """The ways in which the columns without a role may set alternatives side by side."""
    named = (*spec.ignore, *spec.roles.values(), *spec.chosen, *spec.tie)
    spent = {*map(sheet.find, named), *sheet.roles.values()}
    found = grids([name for name in sheet.columns if name not in spent], spec.alternatives)
    if spec.alternatives and not found:
        raise sheet.lacks(f"columns for all the alternatives {list_some(spec.alternatives)}")
    return found


def detect(sheet: Sheet, spec: TableSpec) -> Plan:
    """The layout and the roles. Raises `AmbiguousTable` where the rows leave a choice."""
    found = [] if sheet.roles else header_grids(sheet, spec)
    roles = given_roles(sheet, spec, found)
    stems = [name for name in roles.values() if name not in sheet.columns]
    found = [grid for grid in found if all(stem in grid.stems for stem in stems)]
    plan = _layout(sheet, spec, roles, found)
    roles, grid = plan.roles, plan.grid
    described = grid.columns if grid else ()
    free = [name for name in free_columns(sheet, roles, plan.spec) if name not in described]
    if grid is not None:
        claim_ids_of_rows(sheet, roles, free, grid)

    @cache
    def tasks() -> Ints:
        return np.arange(len(sheet)) if grid else tasks_of(sheet, roles)

    claim_task_columns(sheet, roles, free, tasks)
    if plan.layout in ("long", "wide"):
        flags = [x for x in role_columns("purchase", free) if sheet.is_flag(x)]
        claim("purchase", roles, [x for x in flags if sheet.constant(x, tasks())])
    if plan.layout in ("long", "ranking", "wide"):
        flags = role_columns("none", free)
        claim("none", plan.roles, [x for x in flags if not plan.grid or sheet.is_flag(x)])
    return plan


def _layout(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan:
    layout, free = spec.layout, free_columns(sheet, roles, spec)
    if layout in ("scores", "counts") or (len(spec.chosen) > 1 and not sheet.roles):
        return _tallies(sheet, spec, roles, found) or _no_answer(sheet, spec, free)
    if layout in ("wide-ranks", "wide-ratings", "orders"):
        return _side_by_side(sheet, spec, roles, found)
    if layout in _ANSWER_OF and not roles.keys() & set(ANSWERS):
        claim(_ANSWER_OF[layout], roles, role_columns(_ANSWER_OF[layout], free))
    told, answer = roles.keys() & set(ANSWERS), claim_answer(sheet, roles, free)
    decided = next((grid for grid in found if grid.decided), None)
    if layout == "pairs" or answer == "winner" or (answer is None and decided):
        return _pairs(sheet, spec, roles, decided)
    if not told and answer in (None, "rating") and (result := _result(sheet, spec, free, found)):
        roles.pop("rating", None)
        answer, roles["chosen"] = "chosen", result
    if answer is None and (
        accepts := [x for x in free if name_key(x) in _ACCEPTS and sheet.is_flag(x)]
    ):
        answer, roles["chosen"] = "chosen", accepts[0]
    if answer is None or roles[answer] not in sheet.columns:
        return _tallies(sheet, spec, roles, found) or _side_by_side(sheet, spec, roles, found)
    if _ANSWER_OF.get(layout or "", answer) != answer:
        raise sheet.lacks(
            f"column that the layout {layout} needs; name it with --{_ANSWER_OF[layout or '']}"
        )
    if answer == "rating":
        return Plan("ratings", roles, claim_ids_of_ratings(sheet, roles, spec))
    long_roles = dict(roles)
    claim_ids(sheet, long_roles, free)
    found = [grid for grid in found if roles[answer] not in grid.columns]
    if layout == "wide" or (
        not layout and answer == "chosen" and found and not _is_long(sheet, long_roles, spec)
    ):
        return _wide(sheet, spec, roles, found)
    if answer == "chosen":
        return _choices(sheet, spec, long_roles)
    if (
        not layout
        and "task" not in long_roles
        and (plan := _rank_matrix(sheet, spec, roles["rank"]))
    ):
        return plan
    return Plan("ranking", long_roles, spec)


def _is_long(sheet: Sheet, roles: Roles, spec: TableSpec) -> bool:
    """Beside columns such as x1 and x2, a choice column of ones and zeros may be either."""
    if spec.alternatives or not roles.keys() & {"respondent", "task"}:
        return False
    if (tasks := tasks_of(sheet, roles)).max() + 1 > 0.75 * len(sheet):
        return False
    chosen = roles["chosen"]
    if "task" in roles and chosen_among(sheet, roles):
        return True
    says = sheet[chosen].map(lambda x: -1 if yes_or_no(x) is None else yes_or_no(x), 0)
    if (says < 0).mean() > 0.1 or not (says == 0).any():
        coded = best_worst_codes(sheet, chosen, spec)
        return bool(coded) and share_with_one_best(sheet, chosen, _ids(roles)) > 0.9
    return "task" in roles or bool((np.bincount(tasks, says > 0) == 1).mean() > 0.5)


def _ids(roles: Roles) -> list[str | None]:
    return [roles.get("respondent"), roles.get("task")]


def _choices(sheet: Sheet, spec: TableSpec, roles: Roles) -> Plan:
    """A row for each alternative, or for each profile that was accepted or declined by itself."""
    chosen, head = roles["chosen"], sheet.head()
    if best_worst_codes(sheet, chosen, spec):
        roles.setdefault("worst", chosen)
    for name in filter(sheet.is_flag, role_columns("worst", free_columns(sheet, roles, spec))):
        if share_with_one_best(sheet, name, _ids(roles)) > 0.5:
            claim("worst", roles, [name])
    layout = spec.layout or "long"
    if (
        not spec.layout
        and share_with_one_best(head, chosen, _ids(roles)) <= 0.5
        and sheet.is_flag(chosen)
    ):
        free = free_columns(sheet, roles, spec)
        ids = dict(roles)
        claim_ids_of_rows(sheet, ids, free, Grid((), {}))
        alone = "task" in ids and tasks_of(sheet, ids).max() + 1 == len(sheet)
        if alone or name_key(chosen) in _ACCEPTS:
            return Plan("profiles", ids, spec)
        if "task" not in roles and share_with_one_best(sheet, chosen, _ids(roles)) < 0.2:
            raise AmbiguousTable(
                f"{sheet.lacks('column that says which rows belong together')}. If there is one, "
                "name it with --task; for pairs, use --winner and --loser.",
                Reading("each row was accepted or declined by itself", {"layout": "profiles"}),
            )
    if layout == "profiles":
        claim_ids_of_rows(sheet, roles, free_columns(sheet, roles, spec), Grid((), {}))
    elif not roles.keys() & {"respondent", "task"}:
        raise sheet.lacks("column that says which rows belong together; name it with --task")
    return Plan(layout, roles, spec)


def _pairs(sheet: Sheet, spec: TableSpec, roles: Roles, decided: Grid | None) -> Plan:
    grid = decided or Grid(("winner", "loser"), {})
    if "winner" in roles:
        grid = grid.with_stem("item", [roles["winner"], roles["loser"]])
    if not grid.stems:
        raise sheet.lacks("winners and losers; name their columns with --winner and --loser")
    return Plan("pairs", roles, spec, grid)


def _result(sheet: Sheet, spec: TableSpec, free: Sequence[str], found: list[Grid]) -> str | None:
    """The column that says how a match between two sides ended."""
    head = sheet.head()
    for grid, name in product((x for x in found if len(x.labels) == 2), free):
        if name_key(name) == "score":  # It may as well be a rating.
            points = set(map(code_key, head[name].ids()[0])) <= {"1", "0", "0.5", "-1"}
            scores = not sheet.is_numeric(name) and UNKNOWN not in picks(head, name, grid, spec)
            if _names_stem(sheet, grid) and (points or scores):
                return name
        elif name_key(name) in RESULTS:
            return name
        words = set(name_words(name))
        twinned = any(name in grid.sides(stem) for stem in grid.whole)
        if words & set(grid.labels) and words & WINS and not twinned and sheet.is_flag(name):
            return name  # Such as home_win.
    return None


def _names_stem(sheet: Sheet, grid: Grid) -> str | None:
    """The stem that says who the sides are."""
    players = (x for x in grid.whole if {"team", "player", "model"} & set(name_words(x)[-1:]))
    words = (x for x in grid.whole if not sheet.is_numeric(grid.sides(x)[0]))
    named = (x for x in (*grid.item_stems, *players, *words) if not _COUNTS & set(name_words(x)))
    return next(named, None)


def _wide(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan:
    if not found:
        raise sheet.lacks(
            "columns side by side, such as price_A, price_B; name them with --alternatives"
        )
    choice, head = roles["chosen"], sheet.head()
    free = free_columns(sheet, roles, spec)
    claim("worst", roles, role_columns("worst", free))

    def merit(grid: Grid) -> tuple[float, ...]:
        try:
            picked = picks(head, choice, grid, spec)
        except AmbiguousTable:
            picked = np.zeros(1, dtype=np.int64)
        counted = "abcdefghijklmnopqrstuvwxyz".startswith("".join(grid.labels))
        sure = grid.positional and (
            counted or not all(len(x) == 1 and x.isalpha() for x in grid.labels)
        )
        measures = len(_MEASURES.intersection(map(name_key, grid.stems)))
        return (
            round(2 * (picked != UNKNOWN).mean()),
            sure,
            bool(measures),
            (picked != UNKNOWN).all(),
        )

    merits = list(map(merit, found))
    best = [grid for grid, each in zip(found, merits, strict=True) if each == max(merits)]
    grid = max(best, key=lambda grid: len(grid.columns))
    turned = [x for x in best if set(map(name_key, x.stems)) & set(map(name_key, grid.names))]
    if turned and not grid.labels[0].isdecimal():
        grid = _right_way_round(head, grid, turned[0])
    spec = with_result_codes(sheet, choice, grid, spec)
    return _with_sides(
        sheet, Plan("wide", roles, spec, in_order_of_codes(sheet, choice, grid, spec))
    )


def _right_way_round(sheet: Sheet, *both: Grid) -> Grid:
    """``BUS_COST`` splits either way, but the columns of one attribute hold like values."""

    def look(name: str) -> Floats:
        if not sheet.is_numeric(name) or sheet[name].empty().all():
            return np.full(2, 50.0)
        values = sheet.numbers(name)
        return np.log(np.array([np.nanmean(np.abs(values)), np.nanstd(values)]) + 1e-3)

    spreads = [
        np.mean([np.var([look(x) for x in grid.sides(stem)], axis=0) for stem in grid.whole])
        for grid in both
    ]
    if max(spreads) > 4 * min(spreads) + 0.02:
        return both[int(np.argmin(spreads))]
    raise AmbiguousTable(
        f"{sheet.source}: either part of {min(both[0].columns)!r} may name the alternative.",
        *(Reading(f"they are {list_some(x.names)}", {"alternatives": x.names}) for x in both),
    )


def _with_sides(sheet: Sheet, plan: Plan) -> Plan:
    """Between a home and an away side, the sides and the home advantage are the attributes."""
    assert plan.grid is not None
    if plan.grid.hosted and (names := _names_stem(sheet, plan.grid)):
        plan.roles.setdefault("item", names)
    return plan


def _tallies(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan | None:
    """A number for each alternative: its score in one match, or how often it won."""
    if len(spec.chosen) > 1:
        columns = [sheet.require(name, "chosen") for name in spec.chosen]
        roles["chosen"] = ", ".join(columns)
        fitting = (grid for grid in found if len(grid.labels) == len(columns))
        found = [grid.with_stem(roles["chosen"], columns) for grid in fitting]
        if not found:
            raise sheet.lacks("alternative for each column in --chosen, and --items is no design")
    for grid in sorted(found, key=_plainest) if not roles.keys() & {"rank", "rating"} else ():
        if tally := _tally(sheet, spec, roles.get("chosen"), grid):
            layout, roles["chosen"] = tally
            for name in free_columns(sheet, roles, spec) if layout == "counts" else ():
                if TIED.intersection(word.removesuffix("s") for word in name_words(name)):
                    claim("tie", roles, [name])
            return _with_sides(sheet, Plan(layout, roles, spec, grid))
    return None


def _tally(sheet: Sheet, spec: TableSpec, given: str | None, grid: Grid) -> tuple[str, str] | None:
    """The layout ``scores`` or ``counts``, and the stem that holds them."""
    sides = len(grid.labels) == 2 and _names_stem(sheet, grid)
    if given is not None and given not in grid.whole:
        return None
    if given is None and any(role_columns(role, grid.whole) for role in ("chosen", "rank")):
        return None
    stems = [
        stem
        for stem in ([given] if given else grid.whole if len(grid.stems) > 1 else ())
        if stem != sides and all(sheet.is_numeric(x) or sheet.is_flag(x) for x in grid.sides(stem))
    ]
    rated = not (given or grid.hosted or len(grid.stems) == 2)  # Scores beside other attributes.
    scores = [x for x in stems if sides and SCORES.intersection(name_words(x)[-1:])]
    named = {
        "scores": [x for x in scores if not (rated and role_columns("rating", [x]))],
        "counts": [x for x in stems if _COUNTS.intersection(name_words(x))],
    }
    for layout, found in named.items():
        if spec.layout in (None, layout) and (found := found or stems * bool(spec.layout)):
            return layout, found[0]
    if spec.layout or len(stems) != 1 or role_columns("rating", stems):
        return None
    columns = grid.sides(stems[0])
    if given is None and (not sides or matrices.holds_ranks(sheet, columns)):
        return None
    if len(spec.chosen) < 2 and all(map(sheet.is_flag, columns)):
        return None if given else ("counts", stems[0])
    raise AmbiguousTable(
        f"{sheet.source} has a number for each side in {list_some(columns)}.",
        Reading("they are the scores of one match", {"layout": "scores", "chosen": columns}),
        Reading("they count wins", {"layout": "counts", "chosen": columns}),
    )


def _plainest(grid: Grid) -> tuple[bool, int]:
    return not grid.positional, -len(grid.columns)


def _side_by_side(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan:
    """A task in each row, with an answer for each alternative: ``rank_A, rank_B``."""
    free = free_columns(sheet, roles, spec)
    described = {
        x for grid in found if len(grid.whole) > 1 and grid.positional for x in grid.columns
    }
    if places := matrices.order_columns(sheet, spec, [x for x in free if x not in described]):
        return Plan("orders", roles, spec, Grid.bare("item", places))
    wanted = [_ANSWER_OF[spec.layout]] if spec.layout in _ANSWER_OF else list(_SIDE_BY_SIDE)
    usable = sorted(found, key=_plainest)
    for grid in usable:
        for role in wanted:
            stems = [roles[role]] if role in roles else role_columns(role, grid.stems)
            if stems and stems[0] in grid.whole and (len(grid.whole) > 1 or role != "chosen"):
                return Plan(_SIDE_BY_SIDE[role], roles | {role: stems[0]}, spec, grid)
    for grid in usable if "rank" in wanted else ():
        for stem in (
            x for x in grid.whole if x != "item" and matrices.holds_ranks(sheet, grid.sides(x))
        ):
            return Plan("wide-ranks", roles | {"rank": stem}, spec, grid)
    return _matrix(sheet, spec, roles, found) or _no_answer(sheet, spec, free)


def _matrix(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan | None:
    """A row for each respondent and a column for each item, or the other way round."""
    columns = found[0].sides(found[0].whole[0]) if spec.alternatives and found else None
    matrix = matrices.matrix(sheet, spec, free_columns(sheet, roles, spec), columns)
    if matrix is None:
        return None
    role, columns, item = matrix
    roles |= {role: role} | ({"item": item} if item else {})
    return Plan(_SIDE_BY_SIDE[role], roles, spec, Grid.bare(role, columns))


def _rank_matrix(sheet: Sheet, spec: TableSpec, rank: str) -> Plan | None:
    """Where the column that the user calls the rank is one of many that rank a row's items."""
    others = spec.without("rank")
    if not spec.rank or sheet.distinct(rank):
        return None
    plan = _matrix(sheet, others, given_roles(sheet, others), [])
    return (
        plan
        if plan and plan.layout == "wide-ranks" and plan.grid and rank in plan.grid.columns
        else None
    )


def _no_answer(sheet: Sheet, spec: TableSpec, free: Sequence[str]) -> Plan:
    """Ask for the answers, with a reading for each column that could hold them."""
    error = sheet.lacks(
        "column of answers, such as chosen, choice, rank, rating, or winner and loser. "
        "Name it with --chosen, --rank, --rating, or --winner and --loser"
    )
    readings = []
    for name in list(free)[::-1][:30] if not spec.layout else ():
        roles = {"chosen": name}
        if sheet.is_flag(name) or best_worst_codes(sheet, name, spec):
            claim_ids(sheet.head(), roles, [x for x in free if x != name])
            if len(roles) > 1 and share_with_one_best(sheet.head(), name, _ids(roles)) > 0.9:
                readings.append(Reading(f"{name!r} marks the chosen row", {"chosen": name}))
    if (
        not (spec.layout or readings or role_columns("task", free))
        and len(matrices.answer_columns(sheet, spec, free)) > 2
    ):
        readings.append(Reading("each column holds one item's ratings", {"layout": "wide-ratings"}))
    raise AmbiguousTable(f"{error}.", *readings) if readings else NoAnswers(str(error))
