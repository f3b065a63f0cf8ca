"""Try the cheap methods, then let the others take turns until one answers or time runs out."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from preflearn.cpnet.dominance.counting import counted_out
from preflearn.cpnet.dominance.exhaustive import cost, exhausted
from preflearn.cpnet.dominance.query import Answer, Query, Refutation, Work, narrowed
from preflearn.cpnet.dominance.schedules import direct, scheduled, shortened
from preflearn.cpnet.dominance.sweeps import swept
from preflearn.cpnet.tables import Tables

_MOST_BITS = 1 << 31
_BITS_A_TRY = 1 << 20  # Searching these takes about as long as one try at a schedule.
_SUSPECTS = 5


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
    stuck: Counter[int] = Counter()
    # Each with its head start to wait out, in microseconds. Turns go by estimated work, not by the
    # clock, so the same query always gets the same proof.
    spent: dict[Work[Answer | None], float] = {
        scheduled(query, stuck): 0,
        counted_out(query): 200,
        _searched(query, stuck): 500,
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
    return Unfinished(len(query.values), stuck)


def _searched(query: Query, stuck: Counter[int]) -> Work[Answer]:
    """Search the parts of the net where schedules stick, smallest first, and at last the whole."""
    solved: list[set[int]] = []
    while True:
        suspects = [variable for variable, _ in stuck.most_common()]
        groups = [
            *(group for size in (1, 2) for group in combinations(suspects[:_SUSPECTS], size)),
            *(suspects[:count] for count in range(3, len(suspects) + 1)),
        ]
        parts = [query, *map(query.around, groups)]
        parts = [x for x in parts if not any(x.values.keys() <= known for known in solved)]
        part = min(parts, key=cost)
        yield 100 + len(groups) * len(query.values) / 2
        # A large part first waits its own cost out, in case a smaller one turns up meanwhile.
        if cost(part) > min(_MOST_BITS, _BITS_A_TRY * stuck.total()):
            yield 2_000
            continue
        answer = yield from exhausted(part)
        if isinstance(answer, Refutation) or part.values.keys() == query.values.keys():
            return answer
        solved.append(set(part.values))
