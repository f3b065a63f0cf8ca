"""The monotonicity constraints: one cut for each edge of the cube.

A model of one shape, or of minima with maxima, is monotone everywhere once it is at the corners.
With products beside the others that is false, so the two parts are each kept monotone, and each
has singletons of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.mobius.problem import Problem
from preflearn.utility.sets import TermKey, members_of, membership
from preflearn.utility.terms import Members, Shape


class Cut(NamedTuple):
    """With just ``others`` at 1, raising ``attribute`` from 0 to 1 must not lower the score.

    It concerns the products if ``product``, and otherwise the minima and maxima.
    """

    product: bool
    attribute: int
    others: Members


def split_singletons(problem: Problem) -> list[TermKey]:
    """The singletons of each part that must be monotone."""
    mixed = "product" in problem.shapes[1:]
    return problem.singletons + [TermKey("product", (j,)) for j in range(problem.width) if mixed]


def all_cuts(problem: Problem) -> list[Cut]:
    """Every constraint: n 2^(n-1) for each part."""
    return [
        Cut(key.shape == "product", key.members[0], members_of(mask))
        for key in split_singletons(problem)
        for mask in range(1 << problem.width)
        if not mask >> key.members[0] & 1
    ]


def rises(cuts: Sequence[Cut], keys: Sequence[TermKey], width: int) -> Floats:
    """How much each term rises at each cut, 0 or 1, as (terms, cuts)."""
    if not cuts:
        return np.zeros((len(keys), 0))
    held = membership([key.members for key in keys], width)
    shapes = np.array([key.shape for key in keys])
    others = membership([cut.others for cut in cuts], width)
    shared = held.astype(np.float32) @ others.T.astype(np.float32)
    counts = shared == np.where(shapes == "max", 0, held.sum(axis=1) - 1)[:, None]
    counts &= held[:, [cut.attribute for cut in cuts]]
    counts &= (shapes == "product")[:, None] == np.array([cut.product for cut in cuts])
    return np.asarray(counts, dtype=np.float64)


def corners(
    cuts: Sequence[Cut], multipliers: Floats, shape: Shape, width: int
) -> tuple[Floats, Floats]:
    """The cuts on one shape as weighted 0/1 alternatives, which price like any others."""
    product = shape == "product"
    own = [k for k, cut in enumerate(cuts) if multipliers[k] and cut.product == product]
    below = membership([cuts[k].others for k in own], width).astype(np.float64)
    above = below.copy()
    above[range(len(own)), [cuts[k].attribute for k in own]] = 1
    return np.vstack([above, below]), np.append(multipliers[own], -multipliers[own])
