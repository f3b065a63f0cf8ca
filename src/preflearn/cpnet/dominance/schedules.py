"""Find a proof by scheduling one variable at a time, parents first.

Once its parents' flips have their times, a variable meets a known sequence of rows, and one pass
backwards shows which values can still lead to its goal. Within that freedom it flips more often
than it must, to give its children more rows to use. This is quick at any size, but may fail.
It is for plain nets.
"""

from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import TypeAlias

from preflearn.cpnet.dominance.query import Query, Work
from preflearn.cpnet.moves import Step
from preflearn.utility.sets import members_of

Schedule: TypeAlias = list[tuple[int, int, int]]
"""One variable's flips as (time, old value, new value)."""

_END = 1 << 52
_SPARE_FLIPS = (4, 8, 16, 32, 64)
_GENERATIONS = (1, 1, 2, 2, 3, 4, 8, 32)


@dataclass
class Tries:
    """Per variable: how many schedules got stuck there, and the most flips that it ever made."""

    stuck: Counter[int] = field(default_factory=Counter)
    most_flips: Counter[int] = field(default_factory=Counter)


def direct_proof(query: Query) -> list[Step] | None:
    """A proof in which no variable flips before it must, if that works."""
    schedules: dict[int, Schedule] = {}
    return _flips(query, schedules) if _fill(query, schedules, 0, Random(0)) is None else None


def schedule_flips(query: Query, tries: Tries) -> Work[list[Step]]:
    """Try until a proof is found, keeping a record in ``tries``.

    After a failure only some ancestors of that variable are drawn again, so that luck in other
    parts of the net is kept.
    """
    random = Random(0)
    schedules: dict[int, Schedule] = {}
    while (failed := _fill(query, schedules, random.choice(_SPARE_FLIPS), random)) is not None:
        tries.stuck[failed] += 1
        tries.most_flips |= Counter({v: len(schedule) for v, schedule in schedules.items()})
        before, blamed = len(schedules), {failed}
        for _ in range(random.choice(_GENERATIONS)):
            blamed.update(*map(query.parents, list(blamed)))
        for variable in query.values:
            if variable in blamed or not blamed.isdisjoint(query.tables.parents[variable]):
                blamed.add(variable)
                schedules.pop(variable, None)
        yield 100 + 25 * (before - len(schedules))
    return _flips(query, schedules)


def _fill(query: Query, schedules: dict[int, Schedule], spare: int, random: Random) -> int | None:
    """Schedule the other variables, each with about ``spare`` needless flips, or name one stuck."""
    for variable in query.values:
        if variable not in schedules:
            times, rows = _rows_met(query, variable, schedules)
            goals = _goals(rows, query.better[variable])
            if not goals[0] >> (start := query.worse[variable]) & 1:
                return variable
            eagerness = spare / len(rows) if spare and query.children(variable) else 0.0
            schedules[variable] = _walk(start, times, rows, goals, eagerness, random)
    return None


def _flips(query: Query, schedules: dict[int, Schedule]) -> list[Step]:
    # The sort is stable, so at equal times parents stay first, as `_rows_met` assumes.
    flips = [(time, v, new) for v in query.values for time, _, new in schedules[v]]
    return [(variable, new, ()) for _, variable, new in sorted(flips, key=lambda flip: flip[0])]


def _rows_met(
    query: Query, variable: int, schedules: dict[int, Schedule]
) -> tuple[list[int], list[tuple[int, ...]]]:
    """Row i holds from ``times[i]`` until just before ``times[i + 1]``."""
    setting, changes = 0, []
    for parent, stride in query.tables.strides[variable]:
        setting += stride * query.worse[parent]
        for time, old, new in schedules.get(parent, ()):
            changes.append((time, stride * (new - old)))
    table = query.tables.improvements(variable)
    times, rows = [0], [table[setting]]
    for time, change in sorted(changes):
        setting += change
        if time == times[-1]:
            rows[-1] = table[setting]
        elif table[setting] != rows[-1]:
            times.append(time)
            rows.append(table[setting])
    return [*times, _END], rows


def _goals(rows: list[tuple[int, ...]], goal: int) -> list[int]:
    """As bits: the values that can still reach the goal as each row begins, and at the end."""
    goals = [1 << goal]
    for row in reversed(rows):
        later = now = goals[-1]
        for value, above in enumerate(row):
            if above & later:
                now |= 1 << value
        goals.append(now)
    return goals[::-1]


def _walk(
    value: int,
    times: list[int],
    rows: list[tuple[int, ...]],
    goals: list[int],
    eagerness: float,
    random: Random,
) -> Schedule:
    schedule = []
    for step, row in enumerate(rows):
        time, later = times[step], goals[step + 1]
        while options := row[value] & (goals[step] if eagerness else later):
            if later >> value & 1 and random.random() >= eagerness:
                break
            new = options.bit_length() - 1
            if options != 1 << new:  # The one with most above it keeps the others open.
                new = max(members_of(options), key=lambda option: row[option].bit_count())
            time += int(random.random() * (times[step + 1] - time) / (1 + (row[new] > 0)))
            schedule.append((time, value, new))
            value = new
    return schedule
