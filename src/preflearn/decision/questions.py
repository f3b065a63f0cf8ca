"""Who leads, and what to ask next."""

from collections.abc import Collection

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.decision.extremes import Extremes
from preflearn.decision.result import PRECISION


def first_shares(draws: Floats, extremes: Extremes, hopeful: Bools) -> Floats:
    """Each item's share of the draws' first places, among the ``hopeful``. Tied items split it."""
    wins = np.bincount(np.where(hopeful, draws, -1).argmax(axis=1), minlength=len(hopeful))
    tied = extremes.at_least_as_good & extremes.at_least_as_good.T
    return np.asarray(tied @ wins / tied.sum(axis=1) / len(draws))


def recommend(extremes: Extremes, shares: Floats) -> int:
    """Of the items whose maximum regret is least, the one that is most often first."""
    regrets = extremes.regrets
    order: list[int] = sorted(extremes.contenders.tolist(), key=lambda item: -shares[item])
    return next(x for x in order if regrets[x] <= regrets[order].min() * (1 + 2 * PRECISION))


def next_question(
    extremes: Extremes, draws: Floats, shares: Floats, asked: Collection[frozenset[int]] = ()
) -> tuple[int, int] | None:
    """The two contenders that are most often first; None if every pair of them was ``asked``.

    Any answer leaves one contender fewer. While the scales may bend, no single answer moves the
    minimax regret until the last few, so looking one answer ahead would choose by noise.
    """
    rivals = extremes.contenders
    order = rivals[np.lexsort((-draws.mean(axis=0)[rivals], -shares[rivals]))].tolist()
    pairs = ((order[i], order[k]) for k in range(len(order)) for i in range(k))
    return next((pair for pair in pairs if frozenset(pair) not in asked), None)
