"""The cumulative logit, or proportional odds model (McCullagh, 1980)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Floats, Ints

MOST_CLASSES = 24
"""Ratings with more values are grouped by quantile. For a Gaussian rating of which the attributes
explain 95%, that adds 3% to the noise's variance, and it needs no assumption about the scale."""

_OUTSIDE = np.array([[1.0], [-1.0]])


@dataclass(frozen=True, eq=False)
class Ratings:
    """Rows laid out as (2, ratings): the utility less the class's lower and upper threshold.

    ``bounded`` is false for the lowest class's lower threshold and the highest's upper one.
    """

    bounded: Bools
    weight: Floats

    def __len__(self) -> int:
        return self.bounded.size

    def at(self, rows: Floats) -> "_RatingExpansion":
        """The loss at these rows; it is infinite where thresholds cross."""
        return _RatingExpansion(self, rows.reshape(2, -1))


def classes(ratings: Floats, weight: Floats) -> tuple[Ints, Floats]:
    """Each rating's class, counted from the lowest, and each class's highest rating."""
    values, codes = np.unique(ratings, return_inverse=True)
    if len(values) <= MOST_CLASSES:
        return codes, values
    mass = np.bincount(codes, weight)
    quantile = ((np.cumsum(mass) - mass / 2) / mass.sum() * MOST_CLASSES).astype(np.int64)
    _, counts = np.unique(quantile, return_counts=True)
    return np.repeat(np.arange(len(counts)), counts)[codes], values[np.cumsum(counts) - 1]


class _RatingExpansion:
    """The chance of a class is F(a) − F(b) = F(a) F(−b) (1 − exp(b − a)), for the logistic F."""

    def __init__(self, ratings: Ratings, rows: Floats) -> None:
        self._weight, bounded = ratings.weight, ratings.bounded
        inside = np.where(bounded, _OUTSIDE * rows, 700.0)
        odds = np.exp(-np.abs(inside))
        self._beyond = np.where(inside < 0, 1.0, odds) / (1 + odds)
        self._bend = odds / (1 + odds) ** 2 + 1e-30
        width = np.where(bounded.all(axis=0), rows[0] - rows[1], 700.0).clip(1e-100, 700.0)
        self._narrow = 1 / np.expm1(width)
        sides = (np.log1p(odds) + np.maximum(-inside, 0)).sum(axis=0)
        self._losses = self._weight * (sides + np.log1p(self._narrow))
        self.loss = float(self._losses.sum()) if width.min() > 1e-100 else np.inf

    def losses(self) -> Floats:
        return np.tile(self._losses / 2, 2)

    def gradient(self) -> Floats:
        return np.ravel(-_OUTSIDE * self._weight * (self._beyond + self._narrow))

    def diagonal(self) -> Floats:
        own = (self._weight * self._bend).ravel()
        return np.stack([own, 0 * own])

    def roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        lower, cross, upper = self._factor.astype(columns.dtype, copy=False)
        a, b = np.split(columns, 2, axis=1)
        return np.hstack([lower * a - cross * b, upper * b])

    def transposed_roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        lower, cross, upper = self._factor.astype(columns.dtype, copy=False)
        a, b = np.split(columns, 2, axis=1)
        return np.hstack([lower * a, upper * b - cross * a])

    @cached_property
    def _factor(self) -> Floats:
        """Cholesky's factor of each rating's 2 × 2 Hessian."""
        shared = self._narrow * (1 + self._narrow) + 1e-30
        first = self._bend[0] + shared
        squares = [first, shared**2 / first, self._bend[1] + shared * self._bend[0] / first]
        return np.asarray(np.sqrt(self._weight * squares))
