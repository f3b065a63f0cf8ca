"""Cycles of flips: whether a net is consistent, and dominance where an outcome may beat itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from preflearn.cpnet.dominance.decide import Unfinished, decide, take_turns
from preflearn.cpnet.dominance.exhaustive import search_exhaustively
from preflearn.cpnet.dominance.proof import Flip, Verdict, name_steps
from preflearn.cpnet.dominance.query import Decision, Query, Work
from preflearn.cpnet.dominance.steps import shorten
from preflearn.cpnet.dominance.sweeps import Sweeps
from preflearn.cpnet.moves import Step
from preflearn.cpnet.stages import CycleOfFlipsError, TooLargeError
from preflearn.cpnet.tables import Tables, transitive_closure
from preflearn.cpnet.variables import Variable
from preflearn.data.attributes import Level
from preflearn.errors import count_of, list_some


@dataclass(frozen=True)
class Consistency(Verdict):
    """``answer`` says whether some ranking satisfies the net, or is None when time ran out.

    For a no, the steps of ``cycle`` lead from ``outcome`` back to it, and one at least improves.
    """

    answer: bool | None
    reason: str
    outcome: dict[str, Level] = field(default_factory=dict)
    cycle: list[Flip] = field(default_factory=list)


class _Cycle(NamedTuple):
    start: list[int]
    steps: list[Step]


def consistency(tables: Tables, variables: Sequence[Variable], deadline: float) -> Consistency:
    """Stages decide most nets. Cycles with too many outcomes for that go to a SAT solver."""
    if tables.acyclic:
        return Consistency(True, "conditions and importance form no cycle among the variables")
    found: _Cycle | bool | None = True
    try:
        _ = tables.stages
    except CycleOfFlipsError as error:
        start = [error.held.get(variable, 0) for variable in range(len(tables))]
        query = _round_trip(tables, start, error.variables)
        steps = take_turns({search_exhaustively(query): 0}, np.inf)
        assert isinstance(steps, list)
        found = _Cycle(start, _unflag(tables, shorten(query, steps)))
    except TooLargeError:
        found = take_turns({_search_cycle(tables): 0}, deadline)
    if found is None:
        names = list_some(variables[each].name for each in max(tables.blocks, key=len))
        return Consistency(None, f"the search for a cycle of flips of {names} did not finish")
    if not isinstance(found, _Cycle):
        return Consistency(True, "no sequence of improving flips leads back to its start")
    outcome = {each.name: each.values[x] for each, x in zip(variables, found.start, strict=True)}
    reason = (
        f"an outcome is preferred to itself, by a cycle of {count_of(len(found.steps), 'flip')}"
    )
    return Consistency(
        False, reason, outcome, name_steps(found.steps, variables, tables, found.start)
    )


def decide_on_cycle(
    tables: Tables, better: Sequence[int], worse: Sequence[int], deadline: float
) -> Decision | Unfinished:
    """As `decide`, for outcomes that are the same or indifferent: one step must improve."""
    found = decide(_with_flag(tables), [*better, 1], [*worse, 0], deadline)
    if isinstance(found, Unfinished):
        return Unfinished(found.variables - 1, Counter())
    return _unflag(tables, found) if isinstance(found, list) else found


def _with_flag(tables: Tables) -> Tables:
    """With one more variable, which only an improving step can change."""
    flagging = (x._replace(free=(*x.free, len(tables))) for x in tables.moves if x.strict)
    cpts = (*tables.cpts, np.zeros((1, 2, 2), dtype=bool))
    return Tables((*tables.parents, ()), cpts, tables.ties, tuple(flagging))


def _unflag(tables: Tables, steps: list[Step]) -> list[Step]:
    return [(v, x, tuple(each for each in freed if each[0] < len(tables))) for v, x, freed in steps]


def _round_trip(tables: Tables, start: Sequence[int], variables: Sequence[int]) -> Query:
    flagged = _with_flag(tables)
    values = {v: list(range(flagged.sizes[v])) for v in (*variables, len(tables))}
    return Query(flagged, [*start, 1], [*start, 0], values, flagged.sources)


def _can_return(tables: Tables, variable: int, block: Sequence[int]) -> bool:
    """Whether a variable could leave a value and come back, as it must to take part in a cycle."""
    if any(variable in move.free for each in block for move in tables.moves_of[each]):
        return True
    steps = (tables.cpts[variable] | tables.ties.get(variable, False)).any(axis=0)
    return bool(transitive_closure(np.asarray(steps)).trace())


def _search_cycle(tables: Tables) -> Work[_Cycle | bool | None]:
    """Block by block: sweeps that end where they began, or True if no sequence lasts long."""
    flag, blocks = len(tables), [block for block in tables.blocks if len(block) > 1]
    searches = []
    for block in blocks:
        fixed = sorted({x for v in block for x in tables.sources[v]} - set(block))
        query = _round_trip(tables, [0] * flag, [*fixed, *block])
        sweeps = Sweeps(query)
        sweeps.formula.add([sweeps.holds[flag][0]])
        fixed += [variable for variable in block if not _can_return(tables, variable, block)]
        searches.append((sweeps, [atom for v, atom, _ in sweeps.turns if v in fixed]))
    while searches:
        sweeps, still = searches.pop(0)
        if not (yield from sweeps.grow()):
            return None
        for sweep in range(sweeps.count):
            sweeps.formula.add_each(-sweeps.later(still, sweep))
        switch = sweeps.spare + (sweeps.count - 1) * sweeps.width
        for variable, holds in sweeps.holds.items():
            ends = sweeps.later(holds, sweeps.count)
            sweeps.formula.add_each(
                -switch, np.negative(holds), ends[::-1] if variable == flag else ends
            )
        if (yield from sweeps.satisfiable([switch])):
            held = sweeps.values(sweeps.holds, 0)
            start = [held.get(variable, 0) for variable in range(flag)]
            query = _round_trip(tables, start, list(held)[:-1])
            return _Cycle(start, _unflag(tables, shorten(query, sweeps.steps())))
        if (yield from sweeps.lasts()):
            searches.append((sweeps, still))
    return True
