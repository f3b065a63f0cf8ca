"""Terms: a mass on the minimum, maximum or product of a few attributes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Term:
    """``mass`` times the ``shape`` of the attributes' worths.

    ``scales`` turn each attribute's values into worths. Without them, values are worths already.
    """

    shape: Shape
    attributes: tuple[str, ...]
    mass: float
    scales: tuple[ValueFunction, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not self.attributes or len(self.scales) not in (0, len(self.attributes)):
            raise ValueError("a term needs attributes, and a scale for each or for none")

    @property
    def factors(self) -> tuple[tuple[str, ValueFunction], ...]:
        """Each attribute with its scale."""
        scales = self.scales or (IDENTITY,) * len(self.attributes)
        return tuple(zip(self.attributes, scales, strict=True))


def combined(shape: Shape, worths: Iterable[Floats]) -> Floats:
    """The minimum, maximum or product of some columns."""
    return reduce(COMBINE[shape], worths)
