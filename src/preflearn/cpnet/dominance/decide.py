"""Try the cheap methods, then let the others take turns until one answers or time runs out."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from preflearn.cpnet.dominance.counting import counted_out
from preflearn.cpnet.dominance.parts import LARGE, SMALL, searched
from preflearn.cpnet.dominance.query import Answer, Refutation, Work, narrowed
from preflearn.cpnet.dominance.schedules import Tries, direct, scheduled, shortened
from preflearn.cpnet.dominance.sweeps import swept
from preflearn.cpnet.tables import Tables


class Unfinished(NamedTuple):
    """How far a search got: the ``variables`` in play, and where its tries got ``stuck``."""

    variables: int
    stuck: Counter[int]


def decide(
    tables: Tables, better: Sequence[int], worse: Sequence[int], deadline: float
) -> Answer | Unfinished:
    """The flips from ``worse`` to ``better``, or why there are none, by `time.monotonic`."""
    query = narrowed(tables, better, worse)
    if isinstance(query, Refutation):
        return query
    if flips := direct(query):
        return flips
    tries = Tries()
    # Each with its head start to wait out, in microseconds. Turns go by estimated work, not by the
    # clock, so the same query always gets the same proof.
    spent: dict[Work[Answer | None], float] = {
        scheduled(query, tries): 0,
        counted_out(query): 3_000,
        searched(query, tries, SMALL): 500,
        searched(query, tries, LARGE): 10_000,
        swept(query): 50_000,
    }
    while time.monotonic() < deadline:
        work = min(spent, key=spent.__getitem__)
        try:
            spent[work] += next(work)
        except StopIteration as stop:
            if (answer := stop.value) is not None:
                return shortened(query, answer) if isinstance(answer, list) else answer
            del spent[work]
    return Unfinished(len(query.values), tries.stuck)
