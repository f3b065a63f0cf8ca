"""Dominance for many pairs: two tests settle most rows at once, and the rest go one by one."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Ints
from preflearn.clock import check_deadline
from preflearn.cpnet.dominance.decide import Unfinished, decide
from preflearn.cpnet.dominance.greedy import follow_greedily
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import MISSING
from preflearn.progress import advance

_FIRST_SECONDS = 0.02


def prove_pairs(tables: Tables, better: Ints, worse: Ints, deadline: float) -> tuple[Bools, Bools]:
    """Per row: whether the net entails it, and whether `time.monotonic` passed ``deadline`` first.

    Hard rows are put off, so that they cannot use up the time of easy ones.
    """
    proven, refuted = at_sight(tables, better, worse)
    undecided = ~proven & ~refuted
    alike: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(undecided).tolist():
        alike.setdefault(better[row].tobytes() + worse[row].tobytes(), []).append(row)
    waiting = [(rows, _FIRST_SECONDS) for rows in alike.values()]
    for done, (rows, seconds) in enumerate(waiting):
        if (now := time.monotonic()) >= deadline:
            break
        advance("Proving", done, len(waiting))
        pair = better[rows[0]].tolist(), worse[rows[0]].tolist()
        found = decide(tables, *pair, min(deadline, now + seconds))
        if isinstance(found, Unfinished):
            waiting.append((rows, 8 * seconds))
        else:
            proven[rows], undecided[rows] = isinstance(found, list), False
    return proven, undecided


def undominated_rows(tables: Tables, outcomes: Ints, totals: NDArray[Any], deadline: float) -> Ints:
    """The rows that no other dominates, by falling total. Raises `TimeoutError`.

    Whatever is dominated is so by an undominated row with a higher total, so only those are tried.
    """
    order = np.argsort(-totals, kind="stable")
    order = order[outcomes[order, 0] != MISSING]
    _, firsts, copies = np.unique(outcomes[order], return_index=True, return_inverse=True, axis=0)
    waiting, kept = order[np.sort(firsts)], np.zeros(len(outcomes), dtype=bool)
    while len(waiting):
        check_deadline(deadline)
        leader, waiting = waiting[0], waiting[1:]
        kept[leader], lower = True, np.flatnonzero(totals[waiting] < totals[leader])
        worse = outcomes[waiting[lower]]
        proven, undecided = prove_pairs(
            tables, np.broadcast_to(outcomes[leader], worse.shape), worse, deadline
        )
        if undecided.any():
            raise TimeoutError
        waiting = np.delete(waiting, lower[proven])
    return np.asarray(order[kept[order[firsts[copies.ravel()]]]])


def indifferent(tables: Tables, first: NDArray[Any], second: NDArray[Any]) -> Bools:
    """Per row: whether indifferent flips, or none, lead from one outcome to the other.

    No table tells tied values apart, so each tie that holds on the way holds at the start.
    """
    level = first == second
    for variable, ties in tables.ties.items():
        settings = tables.settings(variable, first.clip(0))
        level[:, variable] |= ties[settings, first[:, variable], second[:, variable]]
    return np.asarray(level.all(axis=1) & ((first == MISSING) == (second == MISSING)).all(axis=1))


def at_sight(tables: Tables, better: Ints, worse: Ints) -> tuple[Bools, Bools]:
    """Per row: whether it is transparently entailed, and whether it is plainly not entailed.

    Transparent: each change is an improvement under the parents of one of the two outcomes.
    Plainly not: some change is no improvement, though all of that variable's ancestors agree.
    """
    if not tables.plain:
        return _at_sight_of_moves(tables, better, worse)
    transparent, refuted = np.ones(len(better), dtype=bool), np.zeros(len(better), dtype=bool)
    better, worse = np.asfortranarray(better), np.asfortranarray(worse)
    stirred = better != worse
    same = ~stirred.any(axis=1)
    for variable in tables.order:
        rows = np.flatnonzero(stirred[:, variable] & ~refuted)
        high, low = better[rows, variable], worse[rows, variable]
        under = (tables.settings(variable, outcomes, rows) for outcomes in (better, worse))
        first, second = (tables.cpts[variable][settings, high, low] for settings in under)
        failing = rows[~(first | second)]
        upstream = stirred[:, list(tables.parents[variable])].any(axis=1)
        transparent[failing], refuted[failing] = False, ~upstream[failing]
        stirred[:, variable] |= upstream
    return transparent & ~same, refuted | same


def _at_sight_of_moves(tables: Tables, better: Ints, worse: Ints) -> tuple[Bools, Bools]:
    """With importance, a change may also be outweighed. The net must be consistent."""
    arrived, improved = follow_greedily(tables, better, worse)
    refuted, stirred = arrived & ~improved, np.asfortranarray(better != worse)
    for block in tables.blocks:
        upstream = stirred[:, list({x for v in block for x in tables.sources[v]})].any(axis=1)
        for variable in block:
            rows = np.flatnonzero(stirred[:, variable] & ~upstream)
            change = worse[rows], better[rows, variable], worse[rows, variable]
            allowed = [move.allows(*change) for move in tables.moves_of[variable] if not move.free]
            refuted[rows] |= ~np.any(allowed, axis=0)
            stirred[:, variable] |= upstream
    return arrived & improved, refuted
