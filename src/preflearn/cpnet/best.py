"""The best outcomes that hold some fixed values and no forbidden combination."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from preflearn.arrays import Ints
from preflearn.cpnet.constrained import Forbidden, feasible_outcomes
from preflearn.cpnet.ranking import Ranking

MOST_LISTED = 1 << 18


def top_outcomes(
    ranking: Ranking, fixed: Mapping[int, int], forbid: Forbidden, count: int, deadline: float
) -> Ints:
    """The first allowed outcomes of an order that satisfies the net.

    That is by falling score in a plain net with complete tables and no constraint, and wherever
    outcomes are few enough to score them all. Otherwise the highest scores could hide anywhere,
    and the order is lexicographic.
    """
    tables = ranking.tables
    choices = [[fixed[v]] if v in fixed else range(size) for v, size in enumerate(tables.sizes)]
    if tables.plain and tables.complete and not forbid:
        found = np.array(list(islice(_best_first(ranking, fixed), count)))
    elif math.prod(map(len, choices)) <= MOST_LISTED:
        found = _every(choices, tables.narrow)
        allowed = np.ones(len(found), dtype=bool)
        for combination in forbid:
            allowed &= ~np.all([np.isin(found[:, v], own) for v, own in combination.items()], 0)
        found = found[allowed] if forbid else found
    else:
        found = np.array(list(islice(feasible_outcomes(ranking, fixed, forbid, deadline), count)))
        if forbid or not len(found):
            return found
    return found[ranking.best_to_worst(found)[:count]]


def _every(choices: Sequence[Sequence[int]], kind: DTypeLike) -> Ints:
    numbers = np.arange(math.prod(map(len, choices)))
    columns = np.empty((len(choices), len(numbers)), dtype=kind)
    for column, values in zip(columns[::-1], reversed(choices), strict=True):
        numbers, held = np.divmod(numbers, len(values))
        column[:] = np.take(values, held)
    return columns.T


def _best_first(ranking: Ranking, fixed: Mapping[int, int]) -> Iterator[Ints]:
    """The outcomes with the ``fixed`` values by falling score, for tables with no unknown rows.

    A forward sweep gives the best (Boutilier et al., 2004). Every other outcome has an improving
    flip, so the next best is always one flip away from an outcome already given.
    """
    tables = ranking.tables
    best = np.zeros((1, len(tables)), dtype=tables.narrow)
    for variable in tables.order:
        row = ranking.local[variable][tables.settings(variable, best)[0]]
        best[0, variable] = fixed.get(variable, row.argmax())
    changes = [(v, x) for v, size in enumerate(tables.sizes) if v not in fixed for x in range(size)]
    variables, values = np.array(changes, dtype=np.int64).reshape(-1, 2).T
    frontier, seen = [(0, best.tobytes())], {best.tobytes()}
    while frontier:
        outcome = np.frombuffer(heapq.heappop(frontier)[1], dtype=best.dtype).astype(np.int64)
        yield outcome
        near = np.tile(outcome.astype(best.dtype), (len(changes), 1))
        near[np.arange(len(changes)), variables] = values
        near = near[values != outcome[variables]]
        for total, neighbour in zip(ranking.totals(near).tolist(), near, strict=True):
            if (key := neighbour.tobytes()) not in seen:
                seen.add(key)
                heapq.heappush(frontier, (-total, key))
