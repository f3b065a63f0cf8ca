"""What each attribute's values may be worth to a person: a prior over scales."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute
from preflearn.elicit.plan import Plan
from preflearn.utility.values import ValueFunction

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

    @property
    def size(self) -> int:
        """How many uniform numbers make one scale."""
        return 3 + self.may_peak if self.attribute.ordered else len(self.knots)

    def drawn(self, uniform: Singles) -> Singles:
        """From (people, size) uniform numbers, the (people, knots) worths."""
        uniform = np.ascontiguousarray(uniform.T)  # numpy is quicker along the long axis.
        worths = self._ordered(uniform) if self.attribute.ordered else _logit(uniform)
        worths = worths - worths.min(axis=0)
        return np.asarray((worths / (worths.max(axis=0) + 1e-30)).T, np.float32)

    def positions(self, values: Floats) -> Floats:
        """Where held values lie among the knots: 1.5 is halfway from the second to the third."""
        return np.interp(values, self.knots, np.arange(len(self.knots)))

    def scale(self, worths: Floats) -> ValueFunction:
        """The scale with these worths at the knots."""
        knots = self.knots.tolist() if self.attribute.kind == "number" else []
        return ValueFunction(tuple(worths.tolist()), tuple(knots))

    def _ordered(self, uniform: Singles) -> Floats:
        sign, evenness, bend = uniform[:3]
        widths = np.diff(self.knots)[:, None] / (self.knots[-1] - self.knots[0])
        middles = (np.arange(len(widths))[:, None] + 0.5) / len(widths)
        evenness, bend = (2 * evenness - 0.7).clip(0, 1), _logit(bend)
        steps = widths + evenness * (1 / len(widths) - widths)
        steps *= np.exp(_BEND * bend * np.minimum(np.abs(bend), 3) * middles)
        if self.may_peak:
            peak = uniform[3] / _PEAKED
            steps *= np.where(peak < 1, np.sign(0.15 + 0.7 * peak - middles), 1)
            sign = np.where(peak < 1, 1, sign)
        worths = np.zeros((len(self.knots), len(sign)))
        worths[1:] = (self.direction or np.where(sign < 0.5, -1, 1)) * steps.cumsum(axis=0)
        return worths


def varying_curves(items: Alternatives, plan: Plan) -> dict[int, Curve]:
    """A curve for each column whose values differ."""
    curves = {}
    for column in np.flatnonzero(np.ptp(items.values, axis=0) > 0).tolist():
        attribute = items.schema[column]
        knots = np.arange(len(attribute.levels), dtype=np.float64)
        if attribute.kind == "number":
            knots = np.unique(np.quantile(items.values[:, column], _QUANTILES, method="nearest"))
        direction = plan.directions.get(attribute.name, 0)
        may_peak = plan.model == "gai" and not direction and len(knots) > 2
        curves[column] = Curve(attribute, knots, direction, may_peak)
    return curves


def interpolated(worths: Singles, positions: Floats) -> Singles:
    """From (people, knots) worths, the (people, positions) worths."""
    below = positions.astype(np.int64)
    above = np.minimum(below + 1, worths.shape[1] - 1)
    low, high = worths.T.take(below, axis=0), worths.T.take(above, axis=0)
    return np.asarray((low + (high - low) * (positions - below).astype(np.float32)[:, None]).T)


def _logit(uniform: Singles) -> Singles:
    return np.asarray(np.log(uniform / (1 - uniform)))
