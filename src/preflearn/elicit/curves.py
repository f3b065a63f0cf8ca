"""What each attribute's values may be worth to a person: a prior over scales."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.data.attributes import Attribute
from preflearn.data.scaling import Scale

Singles: TypeAlias = NDArray[np.float32]

_QUANTILES = np.linspace(0, 1, 5)
_BEND = 0.2  # Half of all scales change slope by under a quarter; a tenth, by over four times.
_PEAKED = 0.3  # Where scales may peak inside the range, how many do.


@dataclass(frozen=True, eq=False)
class Curve:
    """Turns uniform numbers into scales for one attribute, with worths from 0 to 1.

    A category has a free worth for each level. Other scales rise or fall, evenly in the values
    or in their ranks or between the two, and may bend. ``direction`` is 0 where it is unknown.
    """

    attribute: Attribute
    knots: Floats
    direction: int = 0
    may_peak: bool = False

    @classmethod
    def of(
        cls, attribute: Attribute, values: Floats, direction: int = 0, may_peak: bool = False
    ) -> Self:
        """The curve for a column of held values."""
        if attribute.kind == "number":
            knots = np.unique(np.quantile(values, _QUANTILES, method="nearest"))
        else:
            knots = np.arange(len(attribute.levels), dtype=np.float64)
        return cls(attribute, knots, direction, may_peak and not direction and len(knots) > 2)

    @property
    def size(self) -> int:
        """How many uniform numbers make one scale."""
        return 3 + self.may_peak if self.attribute.ordered else len(self.knots)

    def drawn(self, uniform: Singles) -> Singles:
        """From (people, size) uniform numbers, the (people, knots) worths."""
        worths = self._ordered(uniform) if self.attribute.ordered else _logit(uniform)
        worths = worths - worths.min(axis=1, keepdims=True)
        return (worths / np.maximum(worths.max(axis=1, keepdims=True), 1e-30)).astype(np.float32)

    def positions(self, values: Floats) -> Floats:
        """Where held values lie among the knots: 1.5 is halfway from the second to the third."""
        return np.interp(values, self.knots, np.arange(len(self.knots)))

    def scale(self, worths: Floats) -> Scale:
        """The scale with these worths at the knots."""
        knots = self.knots.tolist() if self.attribute.kind == "number" else []
        return Scale(tuple(worths.tolist()), tuple(knots))

    def _ordered(self, uniform: Singles) -> Floats:
        sign, evenness, bend = (uniform[:, [column]] for column in range(3))
        widths = np.diff(self.knots) / np.ptp(self.knots)
        middles = (np.arange(len(widths)) + 0.5) / len(widths)
        evenness = np.clip(2 * evenness - 0.7, 0, 1)
        steps = (widths + evenness * (1 / len(widths) - widths)) * np.exp(
            _BEND * _logit(bend) * np.abs(_logit(bend)).clip(max=3) * middles
        )
        if self.may_peak:
            peak = uniform[:, [3]] / _PEAKED
            steps *= np.where(peak < 1, np.sign(0.15 + 0.7 * peak - middles), 1)
            sign = np.where(peak < 1, 1, sign)
        worths = np.zeros((len(uniform), len(self.knots)))
        worths[:, 1:] = (self.direction or np.where(sign < 0.5, -1, 1)) * steps.cumsum(axis=1)
        return worths


def interpolated(worths: Singles, positions: Floats) -> Singles:
    """From (people, knots) worths, the (people, positions) worths."""
    below = positions.astype(np.int64)
    above = np.minimum(below + 1, worths.shape[1] - 1)
    low = worths.take(below, axis=1)
    return low + (worths.take(above, axis=1) - low) * (positions - below).astype(np.float32)


def _logit(uniform: Singles) -> Singles:
    return np.log(uniform / (1 - uniform))
