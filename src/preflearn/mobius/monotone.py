"""Monotonicity: the constraints at the cube's corners, and the search for those that fail.

A model of one shape, or of minima with maxima, is monotone everywhere once it is at the corners.
With products beside the others that is false, so the two parts are each kept monotone, and each
has singletons of its own.
"""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from preflearn.arrays import Floats
from preflearn.mobius.problem import Key, Masses, Problem
from preflearn.pricing.kernels import block_gains
from preflearn.utility.sets import largest, members_of, membership
from preflearn.utility.terms import Members, Shape

_TABLE_BITS = 15


class Cut(NamedTuple):
    """With just ``others`` at 1, raising ``attribute`` from 0 to 1 must not lower the score.

    It concerns the products if ``product``, and otherwise the minima and maxima.
    """

    product: bool
    attribute: int
    others: Members


_Piece: TypeAlias = tuple[int, bool, float]
"""A mass that counts when the attributes in a mask are all 1 (True) or all 0 (False)."""


def split_singletons(problem: Problem) -> list[Key]:
    """The singletons of each part that must be monotone."""
    mixed = "product" in problem.shapes[1:]
    return problem.singletons + [Key("product", (j,)) for j in range(problem.width) if mixed]


def all_cuts(problem: Problem) -> list[Cut]:
    """Every constraint: n 2^(n-1) for each part."""
    return [
        Cut(key.shape == "product", key.members[0], members_of(mask))
        for key in split_singletons(problem)
        for mask in range(1 << problem.width)
        if not mask >> key.members[0] & 1
    ]


def rises(cuts: Sequence[Cut], keys: Sequence[Key], width: int) -> Floats:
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


def violated(masses: Masses, tolerance: float, count: int, deadline: float = math.inf) -> list[Cut]:
    """Up to ``count`` cuts for each attribute that fail by more than ``tolerance``.

    The list is empty only if no cut fails.
    """
    cuts = []
    for (product, attribute), pieces in _slopes(masses).items():
        for _, masks in _falls(pieces, -tolerance, count, deadline):
            cuts += [Cut(product, attribute, members_of(mask)) for mask in masks]
            break
    return cuts


def repaired(masses: Masses, deadline: float = math.inf) -> dict[Key, float]:
    """A monotone model nearby: each singleton gains its attribute's steepest fall.

    Past the deadline a bound stands in for the exact fall.
    """
    mended = dict(masses)
    for (product, attribute), pieces in _slopes(masses).items():
        try:
            falls = [fall for fall, _ in _falls(pieces, 0.0, 1, deadline)]
        except TimeoutError:
            falls = [_least_possible(pieces)]
        own = Key("product" if product else "min", (attribute,))
        mended[own] = mended.get(own, 0.0) - min([0.0, *falls])
    total = sum(mended.values())
    return {key: mass / total for key, mass in mended.items()}


def _slopes(masses: Masses) -> dict[tuple[bool, int], list[_Piece]]:
    """For each part and attribute, the score's slope as a function of the other attributes."""
    slopes: dict[tuple[bool, int], list[_Piece]] = {}
    for (shape, members), mass in masses.items():
        if mass:
            mask = sum(1 << j for j in members)
            for j in members:
                piece = (mask ^ 1 << j, shape != "max", mass)
                slopes.setdefault((shape == "product", j), []).append(piece)
    return slopes


def _least_possible(pieces: list[_Piece]) -> float:
    return sum(mass for mask, _, mass in pieces if mass < 0 or not mask)


def _falls(
    pieces: list[_Piece], ceiling: float, count: int, deadline: float
) -> Iterator[tuple[float, list[int]]]:
    """Ever lower slopes below ``ceiling``, with corners that have such; the last is the lowest.

    Branch and bound on the attributes, until few enough are left for a table of all corners.
    """
    stack = [(pieces, 0)]
    while stack:
        pieces, ones = stack.pop()
        if _least_possible(pieces) >= ceiling:
            continue
        wanted = [0, 0]  # Attributes whose being 0, or being 1, can lower the slope.
        for mask, value, mass in pieces:
            wanted[value == (mass < 0)] |= mask
        if wanted[0] != wanted[1]:
            zeros, sure = wanted[0] & ~wanted[1], wanted[1] & ~wanted[0]
            stack.append((_fixed(pieces, zeros, sure), ones | sure))
            continue
        free = members_of(wanted[0])
        if len(free) > _TABLE_BITS:
            if time.monotonic() > deadline:
                raise TimeoutError
            steepest = min((mass, mask) for mask, _, mass in pieces if mask)[1]
            bit = steepest & -steepest
            halves = [(_fixed(pieces, bit, 0), ones), (_fixed(pieces, 0, bit), ones | bit)]
            stack += sorted(halves, key=lambda half: -_least_possible(half[0]))
            continue
        table = _table(pieces, free)
        if len(places := largest(-table, -ceiling, count)):
            ceiling = float(table.min())
            yield (
                ceiling,
                [ones | sum(1 << free[k] for k in members_of(p)) for p in places.tolist()],
            )


def _fixed(pieces: list[_Piece], zeros: int, ones: int) -> list[_Piece]:
    return [
        (mask & ~(zeros | ones), value, mass)
        for mask, value, mass in pieces
        if not mask & (zeros if value else ones)
    ]


def _table(pieces: list[_Piece], free: Members) -> Floats:
    """The slope at every corner of the ``free`` attributes, by superset sums of complements."""
    size = 1 << max(len(free), 3)
    masks = np.array([mask for mask, _, _ in pieces], np.int64 if max(free or [0]) < 63 else object)
    held = (masks[:, None] >> np.array(free, dtype=masks.dtype) & 1).astype(np.int64)
    levels, steps = ~(held @ (1 << np.arange(len(free))))[:, None], np.ones((len(pieces), 1))
    slopes, table = np.zeros(size), np.empty(size)
    for side in {value for _, value, _ in pieces}:
        weights = np.array([mass * (value == side) for _, value, mass in pieces], dtype=np.float64)
        block_gains(levels, steps, weights, 0, table)
        slopes += table[::-1] if side else table
    return slopes[: 1 << len(free)]
