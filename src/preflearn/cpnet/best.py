"""The best outcomes that hold some fixed values."""

import heapq
from collections.abc import Iterator, Mapping

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.ranking import Ranking, Whole
from preflearn.cpnet.tables import Tables


def completed(ranking: Ranking) -> Tables:
    """The tables with every row a total order: by local score, and then the value listed first."""
    tables = ranking.tables
    return Tables(tables.parents, tuple(map(_total_orders, ranking.local)), tables.order)


def _total_orders(local: Whole) -> Bools:
    places = np.argsort(-local, axis=1, kind="stable").argsort(axis=1)
    return places[:, :, None] < places[:, None, :]


def best_first(ranking: Ranking, fixed: Mapping[int, int]) -> Iterator[Ints]:
    """The outcomes with the ``fixed`` values by falling score, for tables with no unknown rows.

    A forward sweep gives the best (Boutilier et al., 2004). Every other outcome has an improving
    flip, so the next best is always one flip away from an outcome already given.
    """
    tables = ranking.tables
    best = np.zeros((1, len(tables)), dtype=np.min_scalar_type(-max(tables.sizes) - 1))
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
