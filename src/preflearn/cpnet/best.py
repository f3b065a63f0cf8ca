"""The best outcomes that hold some fixed values."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.ranking import Ranking, Whole
from preflearn.cpnet.tables import Tables

MOST_LISTED = 1 << 18


def top_outcomes(ranking: Ranking, fixed: Mapping[int, int], count: int) -> Ints:
    """The first outcomes of an order that satisfies the net, by falling score.

    Unknown rows can hide the highest scores anywhere. Few outcomes are then all scored; with many,
    the rows are filled in by local score, and the order is that of the completed net.
    """
    tables = ranking.tables
    choices = [[fixed[v]] if v in fixed else range(size) for v, size in enumerate(tables.sizes)]
    if tables.complete:
        found = np.array(list(islice(_best_first(ranking, fixed), count)))
    elif math.prod(map(len, choices)) <= MOST_LISTED:
        found = _every(choices, tables.narrow)
    else:
        completed = Tables(tables.parents, tuple(map(_total_orders, ranking.local)), tables.order)
        found = np.array(list(islice(_best_first(Ranking.of(completed), fixed), count)))
    return found[ranking.best_to_worst(found)[:count]]


def _every(choices: Sequence[Sequence[int]], kind: DTypeLike) -> Ints:
    numbers = np.arange(math.prod(map(len, choices)))
    columns = np.empty((len(choices), len(numbers)), dtype=kind)
    for column, values in zip(columns[::-1], reversed(choices), strict=True):
        numbers, held = np.divmod(numbers, len(values))
        column[:] = np.take(values, held)
    return columns.T


def _total_orders(local: Whole) -> Bools:
    places = np.argsort(-local, axis=1, kind="stable").argsort(axis=1)
    return places[:, :, None] < places[:, None, :]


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
