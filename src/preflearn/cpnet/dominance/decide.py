"""Try the cheap methods, then let the others take turns until one answers or time runs out."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from preflearn.cpnet.dominance.counting import refute_by_counting
from preflearn.cpnet.dominance.parts import LARGE, SMALL, search_parts
from preflearn.cpnet.dominance.query import Decision, Refutation, Work, prune_query
from preflearn.cpnet.dominance.schedules import Tries, direct_proof, schedule_flips, shorten
from preflearn.cpnet.dominance.sweeps import search_sweeps
from preflearn.cpnet.tables import Tables


class Unfinished(NamedTuple):
    """How far a search got: the ``variables`` in play, and where its tries got ``stuck``."""

    variables: int
    stuck: Counter[int]


def decide(
    tables: Tables, better: Sequence[int], worse: Sequence[int], deadline: float
) -> Decision | Unfinished:
    """The flips from ``worse`` to ``better``, or why there are none, by `time.monotonic`."""
    query = prune_query(tables, better, worse)
    if isinstance(query, Refutation):
        return query
    if flips := direct_proof(query):
        return flips
    tries = Tries()
    # Each with its head start to wait out, in microseconds. Turns go by estimated work, not by the
    # clock, so the same query always gets the same proof.
    spent: dict[Work[Decision | None], float] = {
        schedule_flips(query, tries): 0,
        refute_by_counting(query): 3_000,
        search_parts(query, tries, SMALL): 500,
        search_parts(query, tries, LARGE): 10_000,
        search_sweeps(query): 50_000,
    }
    while time.monotonic() < deadline:
        work = min(spent, key=spent.__getitem__)
        try:
            spent[work] += next(work)
        except StopIteration as stop:
            if (answer := stop.value) is not None:
                return shorten(query, answer) if isinstance(answer, list) else answer
            del spent[work]
    return Unfinished(len(query.values), tries.stuck)
