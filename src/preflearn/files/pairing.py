"""From choices, ranks and ratings to pairs of rows."""

from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.canonical import scrambled
from preflearn.files import limits


class Pairs(NamedTuple):
    """Row ``better[i]`` beats row ``worse[i]``, or equals it where ``tie[i]``."""

    better: Ints
    worse: Ints
    tie: Bools | None = None


def choice_pairs(tasks: Ints, chosen: Bools) -> Pairs:
    """Each task's chosen row against its other rows. Every task has exactly one."""
    winners = np.flatnonzero(chosen)
    winner_of = np.empty(int(tasks.max()) + 1, dtype=np.int64)
    winner_of[tasks[winners]] = winners
    worse = np.flatnonzero(~chosen)
    return Pairs(winner_of.take(tasks.take(worse)), worse)


def ranking_pairs(tasks: Ints, ranks: Floats, source: str) -> Pairs:
    """Every pair within each ranking. Lower ranks are better, and equal ones tie."""
    sizes = np.bincount(tasks)
    limits.require_within(limits.RANKING_LENGTH, int(sizes.max()), "rows in one ranking", source)
    total = int((sizes * (sizes - 1) // 2).sum())
    limits.require_within(limits.COMPARISONS, total, "pairs in its rankings", source)
    order = np.lexsort((ranks, tasks))
    positions = np.arange(len(order))
    later = np.cumsum(sizes)[tasks[order]] - positions - 1
    following = np.arange(total) + np.repeat(positions + 1 - (np.cumsum(later) - later), later)
    better, worse = np.repeat(order, later), order[following]
    return Pairs(better, worse, ranks[better] == ranks[worse])


def rating_pairs(
    groups: Ints, ratings: Floats, content: Floats, seed: int, most: int = limits.RATED_PAIRS
) -> tuple[Pairs, int]:
    """Pairs of rows of one group whose ratings differ, and how many such pairs there are.

    Beyond ``most`` they are sampled: each row draws one partner, and uniform draws fill the rest.
    The pairs are numbered, not built, in an order that depends only on the rows' ``content``.
    """
    order = _content_order(groups, ratings, content)
    start, end = _runs(groups[order])
    equal_start, equal_end = _runs(groups[order], ratings[order])
    below, above = equal_start - start, end - equal_end
    offsets = np.cumsum(below) - below
    total = int(below.sum())
    if total <= most:
        numbers = np.arange(total)
    else:
        rng = np.random.default_rng(seed)
        rows = np.flatnonzero(below + above)
        draws = rng.integers((below + above)[rows])
        partners = draws + np.where(draws < below[rows], start[rows], (equal_end - below)[rows])
        covering = np.unique(
            offsets[np.maximum(rows, partners)] + np.minimum(rows, partners) - start[rows]
        )
        more = rng.choice(total, most, replace=False)
        more = more[~np.isin(more, covering)][: max(0, most - len(covering))]
        numbers = np.sort(np.append(covering, more))
    better = np.searchsorted(offsets, numbers, side="right") - 1
    return Pairs(order[better], order[start[better] + numbers - offsets[better]]), total


def _content_order(groups: Ints, ratings: Floats, content: Floats) -> Ints:
    """Rows by group, then by rating, whatever the order of the rows and the groups' ids."""
    rows = np.zeros(len(groups), dtype=np.uint64)
    for column in (*content.T, ratings):
        rows = scrambled(rows.view(np.int64) ^ (column + 0.0).view(np.int64))
    of_group = np.zeros(int(groups.max()) + 1, dtype=np.uint64)
    np.add.at(of_group, groups, rows)
    return np.lexsort((rows, ratings, groups, of_group[groups]))


def _runs(*keys: np.ndarray) -> tuple[Ints, Ints]:
    """Per row: where its run of equal keys starts and ends."""
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    edges = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    return np.repeat(edges[:-1], np.diff(edges)), np.repeat(edges[1:], np.diff(edges))
