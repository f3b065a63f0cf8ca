"""Terms: a mass on the minimum, maximum or product of a few attributes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from preflearn.arrays import Floats
from preflearn.utility.values import IDENTITY, ValueFunction

Shape: TypeAlias = Literal["min", "max", "product"]
Members: TypeAlias = tuple[int, ...]
"""A set of attributes, as rising column numbers."""

COMBINE: dict[Shape, np.ufunc] = {"min": np.minimum, "max": np.maximum, "product": np.multiply}
SHAPES = tuple(COMBINE)

_NEGLIGIBLE = 1e-6  # In log odds: dividing by less would make a formula of rounding errors.


@dataclass(frozen=True)
class Term:
    """``mass`` times the ``shape`` of the attributes' partial utilities.

    ``scales`` are the attributes' value functions. Without them, the values are taken as they are.
    """

    shape: Shape
    attributes: tuple[str, ...]
    mass: float
    scales: tuple[ValueFunction, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not self.attributes or len(self.scales) not in (0, len(self.attributes)):
            raise ValueError("a term needs attributes, and a value function for each or for none")

    @property
    def factors(self) -> tuple[tuple[str, ValueFunction], ...]:
        """Each attribute with its value function."""
        functions = self.scales or (IDENTITY,) * len(self.attributes)
        return tuple(zip(self.attributes, functions, strict=True))


def combine(shape: Shape, columns: Iterable[Floats]) -> Floats:
    """The minimum, maximum or product of some columns."""
    return reduce(COMBINE[shape], columns)


def normalise(
    own: Iterable[tuple[str, ValueFunction]],
    interactions: Iterable[Term],
    none_score: float | None,
    shape: Shape,
) -> tuple[tuple[Term, ...], float | None, float]:
    """Terms whose value functions run from 0 to 1 and whose masses' sizes add up to 1.

    ``own`` holds each attribute's name and its own part of the score. Also returned: the score of
    "none of these" on that scale, and the total mass that divided them.
    """
    terms, floor = [], 0.0
    for name, part in own:
        low, mass = min(part.worths), max(part.worths) - min(part.worths)
        function = ValueFunction.through((np.array(part.worths) - low) / (mass or 1), part.knots)
        tails = tuple((x, (value - low) / mass) for x, value in part.tails if mass)
        terms.append(Term(shape, (name,), mass, (replace(function, tails=tails).along_trend(),)))
        floor += low
    count = len(terms)
    terms += sorted(interactions, key=lambda term: -abs(term.mass))
    total = sum(abs(term.mass) for term in terms)
    if total < _NEGLIGIBLE:
        terms, total = [replace(term, mass=0.0) for term in terms[:count]], 1.0
    none_score = None if none_score is None else (none_score - floor) / total
    return tuple(replace(term, mass=term.mass / total) for term in terms), none_score, total
