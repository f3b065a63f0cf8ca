"""Detecting matches between named sides: their results, scores and counts of wins."""

from collections.abc import Sequence
from itertools import product

from preflearn.errors import list_some
from preflearn.files.tables import matrices
from preflearn.files.tables.doubts import AmbiguousTable, Reading
from preflearn.files.tables.grids import Grid
from preflearn.files.tables.names import SCORES, TIED, name_key, name_words, role_columns
from preflearn.files.tables.picks import (
    RESULTS,
    UNKNOWN,
    WINS,
    code_key,
    picks,
)
from preflearn.files.tables.roles import (
    Plan,
    Roles,
    claim,
    free_columns,
)
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_COUNTS = WINS | {"votes", "count", "counts", "freq"}


def result_column(
    sheet: Sheet, spec: TableSpec, free: Sequence[str], found: list[Grid]
) -> str | None:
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


def with_sides(sheet: Sheet, plan: Plan) -> Plan:
    """Between a home and an away side, the sides and the home advantage are the attributes."""
    assert plan.grid is not None
    if plan.grid.hosted and (names := _names_stem(sheet, plan.grid)):
        plan.roles.setdefault("item", names)
    return plan


def tallies_plan(sheet: Sheet, spec: TableSpec, roles: Roles, found: list[Grid]) -> Plan | None:
    """A number for each alternative: its score in one match, or how often it won."""
    if len(spec.chosen) > 1:
        columns = [sheet.require(name, "chosen") for name in spec.chosen]
        roles["chosen"] = ", ".join(columns)
        fitting = (grid for grid in found if len(grid.labels) == len(columns))
        found = [grid.with_stem(roles["chosen"], columns) for grid in fitting]
        if not found:
            raise sheet.lacks("alternative for each column in --chosen, and --items is no design")
    for grid in (
        sorted(found, key=Grid.plainest_first) if not roles.keys() & {"rank", "rating"} else ()
    ):
        if tally := _tally(sheet, spec, roles.get("chosen"), grid):
            layout, roles["chosen"] = tally
            for name in free_columns(sheet, roles, spec) if layout == "counts" else ():
                if TIED.intersection(word.removesuffix("s") for word in name_words(name)):
                    claim("tie", roles, [name])
            return with_sides(sheet, Plan(layout, roles, spec, grid))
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
