"""Try the cheap methods, then let the others take turns until one answers or time runs out."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar, cast

from preflearn.cpnet.dominance.counting import refute_by_counting
from preflearn.cpnet.dominance.greedy import greedy_proof
from preflearn.cpnet.dominance.parts import LARGE, SMALL, search_parts
from preflearn.cpnet.dominance.query import Decision, Query, Refutation, Work, prune_query
from preflearn.cpnet.dominance.schedules import Tries, direct_proof, schedule_flips
from preflearn.cpnet.dominance.steps import shorten, strictness
from preflearn.cpnet.dominance.sweeps import search_sweeps
from preflearn.cpnet.tables import Tables

Answer = TypeVar("Answer")


class Unfinished(NamedTuple):
    """How far a search got: the ``variables`` in play, and where its tries got ``stuck``."""

    variables: int
    stuck: Counter[int]


def decide(
    tables: Tables, better: Sequence[int], worse: Sequence[int], deadline: float
) -> Decision | Unfinished:
    """The steps from ``worse`` to ``better``, or why there are none, by `time.monotonic`.

    Outcomes that are the same or indifferent get a no, which is right unless they lie on a cycle.
    """
    query = prune_query(tables, better, worse)
    if isinstance(query, Refutation):
        return query
    tries = Tries()
    if steps := direct_proof(query) if tables.plain else greedy_proof(tables, better, worse):
        found: Decision | None = steps
    elif (found := take_turns(_methods(query, tries), deadline)) is None:
        return Unfinished(len(query.values), tries.stuck)
    elif isinstance(found, list):
        found = shorten(query, found)
    if tables.ties and isinstance(found, list) and not any(strictness(tables, worse, found)):
        return Refutation("indifferent")
    assert found is not None
    return found


def take_turns(spent: dict[Work[Answer | None], float], deadline: float) -> Answer | None:
    """The first answer of some searches, each with a head start to wait out, in microseconds.

    Turns go by estimated work, not by the clock, so the same query always gets the same proof.
    """
    while spent and time.monotonic() < deadline:
        work = min(spent, key=spent.__getitem__)
        try:
            spent[work] += next(work)
        except StopIteration as stop:
            if (answer := stop.value) is not None:
                return cast(Answer, answer)
            del spent[work]
    return None


def _methods(query: Query, tries: Tries) -> dict[Work[Decision | None], float]:
    """The methods that are sound for the net."""
    if query.tables.plain:
        return {
            schedule_flips(query, tries): 0,
            refute_by_counting(query): 3_000,
            search_parts(query, tries, SMALL): 500,
            search_parts(query, tries, LARGE): 10_000,
            search_sweeps(query): 15_000,
        }
    for variable in query.values:  # A bound on its flips, where schedules would count them.
        tries.most_flips[variable] = 1 + sum(tries.most_flips[x] for x in query.parents(variable))
    return {
        search_parts(query, tries, SMALL): 0,
        search_sweeps(query, tries): 1_000,
        search_parts(query, tries, LARGE): 10_000,
    }
