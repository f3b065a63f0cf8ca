"""Scales: how good each value of one attribute is, from 0 to 1."""

from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from preflearn.arrays import Floats

_CLEAR_CHANGE = 0.2  # Of a scale's height.


@dataclass(frozen=True)
class ValueFunction:
    """A broken line through (``knots``, ``worths``); without knots, one worth for each level.

    ``beyond`` are the slopes below and above the knots, if not those of the outer segments.

    >>> ValueFunction(worths=(1.0, 0.0), knots=(20.0, 40.0))(np.array([25.0, 90.0]))
    array([0.75, 0.  ])
    """

    worths: tuple[float, ...]
    knots: tuple[float, ...] = ()
    beyond: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not self.worths or (self.knots and len(self.knots) != len(self.worths)):
            raise ValueError("a scale needs one worth for each knot")
        if any(low >= high for low, high in pairwise(self.knots)):
            raise ValueError("a scale's knots must rise")

    @classmethod
    def through(cls, worths: Floats, knots: tuple[float, ...] = ()) -> "ValueFunction":
        """The scale with these worths, less the knots at which it does not bend."""
        heights = worths.tolist()
        if len(knots) < 3:
            return cls(tuple(heights), knots)
        points = list(zip(knots, heights, strict=True))
        slopes = [(y - v) / (x - u) for (u, v), (x, y) in pairwise(points)]
        bends = [abs(b - a) * (knots[-1] - knots[0]) > 1e-5 for a, b in pairwise(slopes)]
        knots, kept = zip(*compress(points, [True, *bends, True]), strict=True)
        return cls(kept, knots)

    def __call__(self, values: Floats) -> Floats:
        """Worths of held values. Beyond the outer knots they stay level."""
        if not self.knots:
            return np.array(self.worths)[values.astype(np.int64)]
        return np.interp(values, self.knots, self.worths)

    def continued(self, values: Floats) -> Floats:
        """Worths of held values, continued in straight lines beyond the outer knots."""
        worths = self(values)
        if len(self.knots) > 1:
            below, above = self.beyond or (self._outer_slope(1, 0), self._outer_slope(-1, 0))
            worths += below * np.minimum(values - self.knots[0], 0)
            worths += above * np.maximum(values - self.knots[-1], 0)
        return worths

    def steadied(self) -> "ValueFunction":
        """This scale, continued along its trend at each end rather than along a last wiggle."""
        if len(self.knots) < 3:
            return self
        clear = _CLEAR_CHANGE * (max(self.worths) - min(self.worths))
        return replace(self, beyond=(self._outer_slope(1, clear), self._outer_slope(-1, clear)))

    def _outer_slope(self, inwards: int, change: float) -> float:
        """From an end to the first knot whose worth differs by at least ``change``."""
        (end, worth), *inner = list(zip(self.knots, self.worths, strict=True))[::inwards]
        knot, other = next(point for point in inner if abs(point[1] - worth) >= change)
        return (other - worth) / (knot - end)

    @property
    def direction(self) -> int:
        """+1 if more is always better, -1 if less is, 0 if neither."""
        steps = np.diff(self.worths)
        return int((steps > 0).any()) - int((steps < 0).any())


IDENTITY = ValueFunction((0.0, 1.0), (0.0, 1.0))
