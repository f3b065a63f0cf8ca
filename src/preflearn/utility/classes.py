"""Ordered classes: from a utility to each class's probability, by the cumulative logit."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.attributes import Level, spelling
from preflearn.display.tables import TextTable

_STEP = 1.0  # In log odds. The trapezoid rule then errs by under 1e-6 on a logistic curve.
_REACH = 6.0  # In standard deviations.


@dataclass(frozen=True)
class OrderedClasses:
    """The classes from the lowest up: ``labels`` as the user gave them, ``ratings`` as numbers.

    The log odds of being above class k are the utility less ``thresholds[k]``, plus the rater's
    shift, which is normal with this ``deviation``. A utility is a score times the logit scale.
    """

    labels: tuple[Level, ...]
    ratings: tuple[float, ...]
    thresholds: tuple[float, ...]
    deviation: float = 0.0

    def __post_init__(self) -> None:
        sizes = {len(self.labels), len(self.ratings), len(self.thresholds) + 1}
        rising = all(a <= b for x in (self.ratings, self.thresholds) for a, b in pairwise(x))
        if len(sizes) > 1 or not (rising and self.thresholds and 0 <= self.deviation <= 1e4):
            raise ValueError("the classes do not match their thresholds")

    def medians(self, utilities: Floats) -> Ints:
        """Each utility's median class, from 0. Shifts are symmetric, so they do not move it.

        >>> OrderedClasses(("low", "high"), (0, 1), (0.5,)).medians(np.array([0.2, 0.9])).tolist()
        [0, 1]
        """
        return np.searchsorted(self.thresholds, utilities)

    def probabilities(self, utilities: Floats, deviations: Floats | None = None) -> Floats:
        """(utilities, classes), averaged over shifts with ``deviations``, or else a new rater's."""
        spread = np.array([self.deviation]) if deviations is None else deviations
        widest = spread.max(initial=0.0)
        count = int(np.ceil(_REACH * max(widest / _STEP, 1.25))) if widest else 0
        standard = np.linspace(-_REACH, _REACH, 2 * count + 1) if count else np.zeros(1)
        weights = np.exp(-(standard**2) / 2)
        margins = utilities[:, None] - np.array([-np.inf, *self.thresholds, np.inf])
        above = np.zeros_like(margins)
        for node, weight in zip(standard, weights / weights.sum(), strict=True):
            above += weight * np.tanh((margins + node * spread[:, None]) / 2)
        return np.asarray((above[:, :-1] - above[:, 1:]) / 2)

    def shift(self, shift: float, deviation: float) -> "OrderedClasses":
        """The classes of a rater whose shift is known to be near this one."""
        thresholds = tuple(threshold - shift for threshold in self.thresholds)
        return replace(self, thresholds=thresholds, deviation=deviation)

    def table(self, logit_scale: float) -> TextTable:
        """The scores that lead to each class."""
        ends = [f"{threshold / (logit_scale or 1.0):z.3f}" for threshold in self.thresholds]
        spans = [
            f"up to {ends[0]}",
            *(f"{a} to {b}" for a, b in pairwise(ends)),
            f"over {ends[-1]}",
        ]
        rows = list(zip(map(spelling, self.labels), spans, strict=True))
        return TextTable(("Class", "Score"), rows, "<<", "classes")
