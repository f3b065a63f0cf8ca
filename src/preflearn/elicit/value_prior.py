"""The prior over one attribute's value function."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.elicit.item_bases import mass_and_function
from preflearn.utility.basis import Basis

Singles: TypeAlias = NDArray[np.float32]
Form: TypeAlias = Literal["straight", "bent", "free"]

# Set on simulated respondents.
_BEND = 0.2  # Half of all bent functions change slope by under a quarter; a tenth, by over 4 times.
_PEAKS = 0.3  # The share of free curves that have an ideal point, if no direction is declared.


@dataclass(frozen=True, eq=False)
class ValuePrior:
    """Turns uniform numbers into value functions from 0 to 1, held as values at the basis's points.

    A category has a part-worth for each level. A ``bent`` function rises or falls, evenly in the
    values or in their ranks or between the two, and its slope may drift. A ``free`` one may also
    have an ideal point.
    """

    basis: Basis
    form: Form

    @property
    def may_peak(self) -> bool:
        """Whether a middle value may be the best."""
        return self.form == "free" and not self.basis.direction and len(self.basis.points) > 2

    @property
    def size(self) -> int:
        """How many uniform numbers make one value function."""
        if not self.basis.attribute.ordered:
            return len(self.basis.points)
        return 1 if self.form == "straight" else 3 + self.may_peak

    def draw(self, uniform: Singles) -> Singles:
        """From (particles, size) uniform numbers, the (particles, points) values."""
        uniform = np.ascontiguousarray(uniform.T)  # numpy is quicker along the long axis.
        values = self._curves(uniform) if self.basis.attribute.ordered else _logit(uniform)
        values -= values.min(axis=0)
        values /= values.max(axis=0) + 1e-30
        return values.T

    def mean(self, values: Singles, masses: Singles) -> Floats:
        """Of (particles, points) values, by mass. A monotone one takes the majority's direction."""
        if self.basis.attribute.ordered and not self.may_peak:
            slopes = values[:, -1] - values[:, 0]
            majority = slopes @ masses
            if self.form == "straight":
                return self.basis.positions if majority >= 0 else 1 - self.basis.positions
            masses = masses * (slopes * majority >= 0)
        mean: Floats = np.einsum("p,pk->k", masses, values, dtype=np.float64)
        return mass_and_function(mean)[1]

    def _curves(self, uniform: Singles) -> Singles:
        rising = uniform[0] >= 0.5
        steps = np.diff(self.basis.positions).astype(np.float32)[:, None]
        middles = (np.arange(len(steps), dtype=np.float32)[:, None] + 0.5) / len(steps)
        if self.form != "straight":
            evenness, bend = (2 * uniform[1] - 0.7).clip(0, 1), _logit(uniform[2])
            steps = steps + evenness * (1 / len(steps) - steps)
            steps *= np.exp(_BEND * bend * np.minimum(np.abs(bend), 3) * middles)
        if self.may_peak:
            peak = uniform[3] / _PEAKS
            steps *= np.where(peak < 1, np.sign(0.15 + 0.7 * peak - middles), 1)
            rising |= peak < 1
        steps = steps * (self.basis.direction or np.where(rising, np.float32(1), np.float32(-1)))
        values = np.zeros((len(steps) + 1, len(rising)), np.float32)
        for point, step in enumerate(steps):  # Several times quicker than cumsum down the rows.
            np.add(values[point], step, out=values[point + 1])
        return values


def locate(basis: Basis, held: Floats) -> Floats:
    """Where held values lie among the points: 1.5 is halfway from the second to the third."""
    return np.interp(held, basis.points, np.arange(len(basis.points)))


def interpolate(values: Singles, locations: Floats) -> Singles:
    """From (functions, points) values, the (functions, locations) values."""
    below = locations.astype(np.int64)
    above = np.minimum(below + 1, values.shape[1] - 1)
    low, high = values.T.take(below, axis=0), values.T.take(above, axis=0)
    return np.asarray((low + (high - low) * (locations - below).astype(np.float32)[:, None]).T)


def _logit(uniform: Singles) -> Singles:
    return np.asarray(np.log(uniform / (1 - uniform)))
