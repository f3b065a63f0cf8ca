"""What an attribute adds when it joins the others in a random order.

The mean is its Shapley value. Entropy and monotonicity need the whole distribution, which depends
only on the terms that hold the attribute, and on its neighbours there.
"""

from math import comb

import numpy as np

from preflearn.arrays import Floats
from preflearn.errors import PreflearnError
from preflearn.utility.masses import MOST_TABULATED, Masses, positions

MOST_TERMS = 16


def marginals(masses: Masses, attribute: int, name: str) -> tuple[Floats, Floats]:
    """Every amount that the attribute can add, and the chance of each."""
    own = masses.members[:, attribute]
    neighbours = np.asarray(masses.members[own].any(axis=0))
    neighbours[attribute] = False
    around = Masses(masses.members[own][:, neighbours], masses.mass[own], masses.maximum[own])
    terms, count = around.members.shape
    if terms <= min(count, MOST_TERMS):
        return _over_terms(around)
    if count <= MOST_TABULATED:
        return _over_sets(around)
    raise PreflearnError(
        f"{name!r} is in {terms:,} terms with {count} other attributes, which is too many to go "
        f"through (the limit is {MOST_TERMS} terms or {MOST_TABULATED} other attributes)"
    )


def _over_sets(around: Masses) -> tuple[Floats, Floats]:
    """A minimum counts if all its other members came earlier, and a maximum if none did."""
    count = around.members.shape[1]
    contained, missed = around.split_tables()
    chances = np.array([1 / ((count + 1) * comb(count, size)) for size in range(count + 1)])
    return contained + missed, chances[np.bitwise_count(np.arange(1 << count))]


def _over_terms(around: Masses) -> tuple[Floats, Floats]:
    """Track which terms can still count as the neighbours are placed, one at a time.

    Given the attribute's arrival time, uniform on [0, 1], the others come earlier independently.
    Each chance is a polynomial in that time, so Gauss-Legendre quadrature is exact.
    """
    terms, count = around.members.shape
    nodes, weights = np.polynomial.legendre.leggauss(count // 2 + 1)
    earlier = (nodes + 1) / 2
    states, chances = np.array([(1 << terms) - 1]), weights[None] / 2
    maxima, minima = (
        positions(around.members.T & kind) for kind in (around.maximum, ~around.maximum)
    )
    for lost_if_earlier, lost_if_later in zip(maxima, minima, strict=True):
        branches = np.concatenate([states & ~lost_if_earlier, states & ~lost_if_later])
        order = np.argsort(branches)
        states, starts = np.unique(branches[order], return_index=True)
        both = np.concatenate([chances * earlier, chances * (1 - earlier)])
        chances = np.add.reduceat(both[order], starts)
    return (states[:, None] >> np.arange(terms) & 1) @ around.mass, chances.sum(axis=1)
