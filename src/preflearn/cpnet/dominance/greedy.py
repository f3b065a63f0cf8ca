"""Proofs in which each variable changes once, straight to its value in the better outcome.

Children go first, under their parents' old values, and then parents first. That finds every
transparent proof, and those in which a change is outweighed by a more important one.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.moves import Step
from preflearn.cpnet.tables import Tables


def follow_greedily(tables: Tables, better: Ints, worse: Ints) -> tuple[Bools, Bools]:
    """Per row: whether the steps arrive at the better outcome, and whether one of them improves."""
    now, improved = worse.copy(), np.zeros(len(worse), dtype=bool)
    for variable in (*tables.order[::-1], *tables.order):
        improved[_advance(tables, variable, now, better)] = True
    return np.asarray((now == better).all(axis=1)), improved


def greedy_proof(tables: Tables, better: Sequence[int], worse: Sequence[int]) -> list[Step] | None:
    """The steps for one pair. Parents first alone gives fewer, where it works."""
    goal = np.array([better])
    for order in (tables.order, (*tables.order[::-1], *tables.order)):
        now, steps = np.array([worse]), []
        for variable in order:
            if (before := now[0].tolist())[variable] != better[variable]:
                _advance(tables, variable, now, goal)
                if changed := np.flatnonzero(now[0] != before).tolist():
                    freed = tuple((each, better[each]) for each in changed if each != variable)
                    steps.append((variable, better[variable], freed))
        if (now == goal).all():
            return steps
    return None


def _advance(tables: Tables, variable: int, now: Ints, goal: Ints) -> Ints:
    """In ``now``, take the move that settles most variables. Returns the rows that improve."""
    rows = np.flatnonzero(now[:, variable] != goal[:, variable])
    here, there, moves = now[rows], goal[rows], tables.moves_of[variable]
    gains = np.array(
        [
            move.allows(here, there[:, variable], here[:, variable])
            * (1 + (here[:, list(move.free)] != there[:, list(move.free)]).sum(axis=1))
            for move in moves
        ]
    )
    chosen = np.where(gains.any(axis=0), gains.argmax(axis=0), -1)
    for at, move in enumerate(moves):
        cells = rows[chosen == at, None], [variable, *move.free]
        now[cells] = goal[cells]
    return np.asarray(rows[np.array([*(move.strict for move in moves), False])[chosen]])
