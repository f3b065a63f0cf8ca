"""Dominance for many pairs: two tests settle most rows at once, and the rest go one by one."""

import time

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.dominance.decide import Unfinished, decide
from preflearn.cpnet.tables import Tables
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


def at_sight(tables: Tables, better: Ints, worse: Ints) -> tuple[Bools, Bools]:
    """Per row: whether it is transparently entailed, and whether it is plainly not entailed.

    Transparent: each change is an improvement under the parents of one of the two outcomes.
    Plainly not: some change is no improvement, though all of that variable's ancestors agree.
    """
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
