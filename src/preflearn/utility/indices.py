"""The linear indices of a capacity, term by term, so that the number of attributes is no limit.

A maximum is the conjugate of a minimum, so each formula has one case and its mirror.
"""

from typing import Literal, TypeAlias

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.errors import require_choice
from preflearn.utility.masses import Masses
from preflearn.utility.terms import COMBINE

Index: TypeAlias = Literal["shapley", "banzhaf"]

_BLOCK = 1 << 20  # Alternatives times terms at a time.


def shares(masses: Masses, size: int, index: Index) -> Floats:
    """What each term gives to the interaction index of any ``size`` of its members."""
    require_choice("index", index, ("shapley", "banzhaf"))
    rest = np.maximum(masses.sizes - size, 0)
    signs = np.where(masses.maximum, (-1) ** (size + 1), 1)
    return np.asarray(masses.mass * signs * (1 / (rest + 1) if index == "shapley" else 0.5**rest))


def pair_interactions(masses: Masses, index: Index) -> Floats:
    """The interaction index of each pair, as (attributes, attributes). Ignore the diagonal."""
    return np.asarray((masses.members.T * shares(masses, 2, index)) @ masses.members)


def mean_integral(masses: Masses) -> float:
    """The mean Choquet integral of uniform utilities."""
    return float(_mean_terms(masses, masses.sizes) @ masses.mass)


def mean_without(masses: Masses) -> Floats:
    """For each attribute, the mean Choquet integral when its own utility is 0."""
    left = masses.maximum * _mean_terms(masses, masses.sizes - 1)
    lost = (_mean_terms(masses, masses.sizes) - left) * masses.mass
    return np.asarray(mean_integral(masses) - lost @ masses.members)


def extension(masses: Masses, utilities: Floats, shape: Literal["min", "product"]) -> Floats:
    """The Choquet integral (``min``) or the multilinear extension (``product``) of each row."""
    members, mass, maximum = masses
    totals = np.full(len(utilities), mass[maximum].sum())
    step = max(_BLOCK // len(mass), 1)
    for start in range(0, len(utilities), step):
        block = utilities[start : start + step]
        parts = np.full((len(mass), len(block)), np.inf if shape == "min" else 1.0)
        for holders, column in zip(members.T, block.T, strict=True):
            for terms, side in (holders & ~maximum, column), (holders & maximum, 1 - column):
                parts[terms] = COMBINE[shape](parts[terms], side)
        totals[start : start + step] += np.where(maximum, -mass, mass) @ parts
    return totals


def _mean_terms(masses: Masses, sizes: Ints) -> Floats:
    """The mean of each term's minimum or maximum over ``sizes`` uniform utilities."""
    return np.asarray(np.where(masses.maximum, sizes, 1) / (sizes + 1))
