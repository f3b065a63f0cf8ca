"""Passive-aggressive learning (Crammer et al., 2006) on the settings of small sets of variables."""

import numpy as np

from preflearn.arrays import Ints
from preflearn.elicit.nets.variable_sets import VariableSets

LARGEST_STEP = 0.5


class PassiveAggressive:
    """A score for each setting of each small set. Each size of set has the same say."""

    def __init__(self, sizes: tuple[int, ...], largest: int) -> None:
        self.sets = VariableSets(sizes, np.arange(len(sizes)), largest)
        self.rates = np.exp(self.sets.prior) * 0.5**self.sets.lengths * (largest + 1)
        self.scores = np.zeros(len(self.sets))

    def difference(self, first: Ints, second: Ints) -> float:
        """The score of ``first`` less that of ``second``."""
        return float(np.subtract(*self.scores[self.sets.cells(np.array([first, second]))]).sum())

    def update(self, better: Ints, worse: Ints) -> None:
        """Move as little as gives a difference of 1, or by the largest step."""
        high, low = self.sets.cells(np.array([better, worse]))
        if (lacking := 1 - (self.scores[high] - self.scores[low]).sum()) > 0:
            rates = self.rates * (high != low)
            rates *= min(lacking / (2 * rates.sum()), LARGEST_STEP)
            self.scores[high] += rates
            self.scores[low] -= rates
