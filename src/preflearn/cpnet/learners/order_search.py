"""The acyclic choice of parent sets with the best total score, by a search over orders.

Given an order of the variables, each takes its best set among those before it (Teyssier and Koller,
2005). If the best sets form no cycle, the first order tried is exact.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.compiled import kernel
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.swaps import KEPT, Swaps, likely_parents

_RESTARTS = 12
_UNIT = 1000  # Losses are whole numbers, so that moves that cancel sum to exactly 0.
_LARGEST = 1e11
_IMPOSSIBLE = 10**15  # The loss of a variable that stands before a required parent.


def best_parents(
    swaps: Sequence[Swaps], limits: Limits, noise: float, budget: int, rng: np.random.Generator
) -> list[tuple[int, ...]]:
    """Each variable's parents. Once the time is up, variables get only the required ones."""
    count, most = len(swaps), limits.max_parents
    sets = np.full((count, KEPT, most), -1)
    losses = np.zeros((count, KEPT), dtype=np.int64)
    for variable, own in enumerate(swaps):
        optional = limits.optional[variable] & (not limits.expired)
        required = limits.required[variable]
        found, scores = likely_parents(own, required, optional, most, noise, budget // count)
        kept = np.minimum(np.arange(KEPT), len(found) - 1)
        sets[variable] = found[kept]
        losses[variable] = np.minimum((scores[0] - scores[kept]) * _UNIT, _LARGEST)
    best, least = np.zeros(count, dtype=np.int64), np.inf
    for restart in range(_RESTARTS):
        choices = _search_order(sets, losses, rng.exponential(restart * _UNIT, count))
        if (loss := losses[np.arange(count), choices].sum()) < least:
            best, least = choices, loss
        if not least or limits.expired:
            break
    chosen = sets[np.arange(count), best].tolist()
    return [tuple(sorted(parent for parent in own if parent >= 0)) for own in chosen]


@kernel
def _choice(sets: Ints, variable: int, places: Ints) -> int:
    """The variable's first set that stands wholly before it, or else -1."""
    for choice in range(sets.shape[1]):
        fits = True
        for parent in sets[variable, choice]:
            fits &= parent < 0 or places[parent] < places[variable]
        if fits:
            return choice
    return -1


@kernel
def _loss(sets: Ints, losses: Ints, variable: int, places: Ints) -> int:
    choice = _choice(sets, variable, places)
    return _IMPOSSIBLE if choice < 0 else losses[variable, choice]


@kernel
def _search_order(sets: Ints, losses: Ints, handicaps: Floats) -> Ints:
    """Place next whoever loses least by it; then move variables one at a time while that gains."""
    count = len(sets)
    order, places = np.zeros((2, count), dtype=np.int64)
    places[:] = count
    for place in range(count):
        least = np.inf
        for variable in range(count):
            if places[variable] == count:
                loss = _loss(sets, losses, variable, places) + handicaps[variable]
                if loss < least:
                    least, order[place] = loss, variable
        places[order[place]] = place
    gained = True
    while gained:
        gained = False
        for variable in range(count):
            # Walk to the front, then to the back, then to the best place seen.
            best, change, least = places[variable], 0, 0
            for leg in range(3):
                goal = 0 if leg == 0 else count - 1 if leg == 1 else best
                while places[variable] != goal:
                    here = places[variable]
                    there = here + 1 if goal > here else here - 1
                    other = order[there]
                    for sign in (-1, 1):
                        change += sign * _loss(sets, losses, variable, places)
                        change += sign * _loss(sets, losses, other, places)
                        order[here], order[there] = other, variable
                        places[other], places[variable] = here, there
                    if leg < 2 and change < least:
                        best, least, gained = there, change, True
    for variable in range(count):
        order[variable] = _choice(sets, variable, places)
    return order
