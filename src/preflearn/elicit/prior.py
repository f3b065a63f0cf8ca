"""The people an interview might meet: a prior over monotone scoring models and ways to err.

A person is a vector of independent uniform numbers, so a symmetric step that stays in the unit
cube leaves the prior as it is. Arrays have one row a person.
"""

from itertools import accumulate, pairwise

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.plan import Plan
from preflearn.elicit.value_prior import Singles, interpolated, varying_curves
from preflearn.utility.terms import COMBINE, Shape

SHAPE: dict[str, Shape] = {
    "additive": "min",
    "choquet": "min",
    "multilinear": "product",
    "gai": "product",
}

_INTERACTIONS = 8
_LARGEST_SET = 6
_NOISE = (0.003, 0.15)  # Of a difference of scores, times the root of the number of attributes.
_LAPSE = (0.002, 0.25)  # The share of answers that are wrong however clear the case.


class Prior:
    """Names the parts of a person's vector, and reads each.

    A person's terms are one for each attribute that varies, then a few interactions. A maximum is
    held as minus the minimum of the complements, which differs from it by a constant.
    """

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        curves = varying_curves(items, plan)
        self.curves = list(curves.values())
        self.positions = np.array([curves[c].positions(items.values[:, c]) for c in curves])
        self.shape = SHAPE[plan.model]
        self.count = count = len(self.curves)
        interactions = _INTERACTIONS if plan.model != "additive" and count > 1 else 0
        sizes = [count + interactions + 2, 2, 1]
        sizes += [curve.size for curve in self.curves] + [count + 2] * interactions
        parts = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.mass_part, self.error_part, self.leaning_part = parts[:3]
        self.curve_parts, self.set_parts = parts[3 : 3 + count], parts[3 + count :]
        self.size = sum(sizes)

    def masses(self, uniform: Singles) -> Singles:
        """(people, terms) masses that sum to 1, more or less unequal, from the mass part."""
        masses = (-np.log(uniform[:, 2:])) ** (0.6 + 1.2 * uniform[:, [0]] ** 2)
        own, joint = masses[:, : self.count], masses[:, self.count :]
        own /= own.sum(axis=1, keepdims=True)
        if self.set_parts:
            share = uniform[:, [1]]
            own *= 1 - share
            joint *= share / joint.sum(axis=1, keepdims=True)
        return masses

    def errors(self, uniform: Singles) -> Singles:
        """(people, 2) noise and rate of lapses, from the error part."""
        low, high = np.array([_NOISE, _LAPSE]).T / (np.sqrt(self.count), 1)
        errors: Singles = (low * (high / low) ** (uniform**1.5)).astype(np.float32)
        return errors

    def members(self, uniform: Singles, leaning: Singles) -> Ints:
        """One interaction's (people, members) rows in `worths`, from its part and the leaning.

        Smaller sets are filled up with the row of ones. Most people combine by minima alone;
        the higher the leaning, the more of the others' interactions are maxima.
        """
        largest = min(_LARGEST_SET, self.count)
        members = uniform[:, 2:].argsort(axis=1)[:, :largest]
        if self.shape == "min":
            members += self.count * (uniform[:, [0]] < 2.5 * leaning - 1.6)
        size = 2 + (uniform[:, [1]] ** 1.3 * (largest - 1)).astype(np.int64)
        return np.where(np.arange(largest) < size, members, 2 * self.count)

    def sets(self, people: Singles) -> list[Ints]:
        """The `members` of every interaction."""
        leaning = people[:, self.leaning_part]
        return [self.members(people[:, part], leaning) for part in self.set_parts]

    def scales(self, people: Singles) -> list[Singles]:
        """For each attribute, the (people, knots) worths."""
        pairs = zip(self.curves, self.curve_parts, strict=True)
        return [curve.drawn(people[:, part]) for curve, part in pairs]

    def worths(self, scales: list[Singles], positions: Floats) -> Singles:
        """(rows, people, items): each attribute's worths, then their complements, then ones."""
        worths = np.ones((2 * self.count + 1, len(scales[0]), positions.shape[1]), np.float32)
        for column, scale in enumerate(scales):
            worths[column] = interpolated(scale, positions[column])
        np.subtract(1, worths[: self.count], out=worths[self.count : -1])
        return worths

    def interaction(self, worths: Singles, members: Ints) -> Singles:
        """One interaction's (people, items) values."""
        count, people, items = worths.shape
        rows = worths.reshape(count * people, items).take(members.T * people + np.arange(people), 0)
        values: Singles = COMBINE[self.shape].reduce(rows)
        values *= np.where(members[:, :1] < self.count, np.float32(1), np.float32(-1))
        return values

    def scores(self, people: Singles, positions: Floats) -> Singles:
        """The (people, items) scores, from (attributes, items) positions."""
        scales, sets = self.scales(people), self.sets(people)
        masses = self.masses(people[:, self.mass_part])
        blocks = []
        for block in np.array_split(positions, 1 + positions.size // 500, axis=1):
            worths = self.worths(scales, block)
            scores = np.einsum("jpi,pj->pi", worths[: self.count], masses[:, : self.count])
            for term, members in enumerate(sets, self.count):
                scores += masses[:, [term]] * self.interaction(worths, members)
            blocks.append(scores)
        return np.hstack(blocks)


def win_chances(leads: Singles, errors: Singles) -> Singles:
    """The chance that each person names the first item, from (people, pairs) leads in score."""
    noise, lapse = errors[:, :1], errors[:, 1:]
    chances: Singles = 0.5 + (0.5 - lapse) * np.tanh(leads / (2 * noise))
    return chances
