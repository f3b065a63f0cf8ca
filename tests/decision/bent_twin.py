"""The class with bent scales from its definition: Möbius masses, and a step at every value."""

from itertools import combinations, product

import numpy as np
from scipy.optimize import linprog

from preflearn import Comparisons
from tests.mobius.lp_twin import Twin

STRICT = 1e-7


class BentTwin(Twin):
    """``values`` are unit values, and ``said`` holds (better, worse, tie) among their rows.

    A step counts as mass on its attribute's own term. The capacity is monotone without the steps.
    """

    def __init__(self, values, said, knowledge=(), bends=True, margin=1e-4):
        self.steps = [(j, x) for j, c in enumerate(values.T) for x in np.unique(c)[1:] if bends]
        super().__init__(Comparisons(values, values), ["min"])
        self.items, count = self.scores(values), len(self.terms)
        own = np.arange(count + len(self.steps)) < count
        self.rows = [(row, 0.0) for row in np.eye(len(own))[count:]]
        for corner, j in product(product([0, 1], repeat=self.width), range(self.width)):
            members = np.flatnonzero(corner).tolist()
            self.rows.append(((self.at([*members, j]) - self.at(members)) * own, 0.0))
        for statement in knowledge:
            self.rows += self.known_rows(statement)
        for a, b, tie in said:
            lead = self.items[a] - self.items[b]
            self.rows += [(lead, 0), (-lead, 0)] if tie else [(lead, margin)]

    def scores(self, values):
        return np.column_stack(
            [super().scores(values), *(values[:, j] >= x for j, x in self.steps)]
        )

    def most(self, gains):
        """The most that the least of some gains can be, or None if there is no model."""
        rows, bounds = map(np.array, zip(*self.rows, strict=True))
        gains, ones = np.atleast_2d(gains), np.ones(rows.shape[1])
        matrix = np.block([[-rows, np.zeros((len(rows), 1))], [-gains, np.ones((len(gains), 1))]])
        limits = np.append(-bounds, np.zeros(len(gains)))
        found = linprog([*0 * ones, -1], matrix, limits, [[*ones, 0]], [1], bounds=(None, None))
        return None if found.fun is None else -found.fun

    def leads_of(self):
        """The largest lead of each item over each."""
        return np.array([[self.most(a - b) for b in self.items] for a in self.items])

    def most_beaten(self, item, others, sign):
        """The most of ``others`` that are below (+1) or above (-1) the item at once."""
        for size in range(len(others), 0, -1):
            for some in combinations(others, size):
                if self.most(sign * (self.items[item] - self.items[list(some)])) > STRICT:
                    return size
        return 0
