"""The prior of an interview: over the models of one family, and over ways to err.

A particle is a vector of independent uniform numbers, so a symmetric step that stays in the unit
cube leaves the prior as it is. Arrays have one row a particle.
"""

from itertools import accumulate, pairwise

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.interaction_prior import AttributeSets, ConditionSets
from preflearn.elicit.item_bases import ItemBases
from preflearn.elicit.plan import Plan
from preflearn.elicit.value_prior import Form, Singles, ValuePrior, interpolate, locate
from preflearn.utility.families import FAMILIES

_INTERACTIONS = 8
_NOISE = (0.003, 0.15)  # Of a utility difference, times the root of the number of attributes.
_LAPSE = (0.002, 0.25)  # The share of answers that are wrong however clear the case.


class Prior:
    """Names the parts of a particle, and reads each.

    A particle's terms are one for each attribute that varies, then a few interactions. ``auto`` is
    ``choquet`` with bent value functions. ``locations`` is (attributes, items); see `locate`.
    """

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        self.family = family = FAMILIES["choquet" if plan.model == "auto" else plan.model]
        form: Form = "bent" if plan.model == "auto" else "straight" if family.capacity else "free"
        self.bases = ItemBases(items, plan.directions, plan.ranges)
        varying = self.bases.varying
        self.value_priors = [ValuePrior(basis, form) for basis in varying]
        self.locations = np.array(list(map(locate, varying, items.values.T[self.bases.columns])))
        self.count = count = len(varying)
        self.interactions: AttributeSets | ConditionSets = (
            AttributeSets if family.capacity else ConditionSets
        )(varying, family.shapes)
        slots = _INTERACTIONS if family.shapes and count > 1 and self.interactions.half else 0
        sizes = [count + slots + 2, 2, 1]
        sizes += [own.size for own in self.value_priors] + [self.interactions.size] * slots
        parts = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.mass_part, self.error_part, self.leaning_part = parts[:3]
        self.value_parts, self.set_parts = parts[3 : 3 + count], parts[3 + count :]
        self.size = sum(sizes)

    def masses(self, uniform: Singles) -> Singles:
        """(particles, terms) masses that sum to 1, more or less unequal, from the mass part."""
        masses = (-np.log(uniform[:, 2:])) ** (0.6 + 1.2 * uniform[:, [0]] ** 2)
        own, joint = masses[:, : self.count], masses[:, self.count :]
        own /= own.sum(axis=1, keepdims=True)
        if self.set_parts:
            share = uniform[:, [1]]
            own *= 1 - share
            joint *= share / joint.sum(axis=1, keepdims=True)
        return masses

    def errors(self, uniform: Singles) -> Singles:
        """(particles, 2) noise and lapse rate, from the error part."""
        low, high = np.array([_NOISE, _LAPSE]).T / (np.sqrt(self.count), 1)
        errors: Singles = (low * (high / low) ** (uniform**1.5)).astype(np.float32)
        return errors

    def sets(self, particles: Singles) -> list[Ints]:
        """The (particles, members) of every interaction."""
        leaning = particles[:, self.leaning_part]
        return [self.interactions.members(particles[:, part], leaning) for part in self.set_parts]

    def functions(self, particles: Singles) -> list[Singles]:
        """For each attribute, the (particles, points) value functions."""
        pairs = zip(self.value_priors, self.value_parts, strict=True)
        return [own.draw(particles[:, part]) for own, part in pairs]

    def values(self, functions: list[Singles], locations: Floats) -> Singles:
        """(rows, particles, items): each attribute's values, then their complements, then ones."""
        values = np.ones((2 * self.count + 1, len(functions[0]), locations.shape[1]), np.float32)
        for column, function in enumerate(functions):
            values[column] = interpolate(function, locations[column])
        np.subtract(1, values[: self.count], out=values[self.count : -1])
        return values

    def scores(self, particles: Singles, locations: Floats) -> Singles:
        """The (particles, items) scores, from (attributes, items) locations."""
        functions, sets = self.functions(particles), self.sets(particles)
        masses = self.masses(particles[:, self.mass_part])
        blocks = []
        for block in np.array_split(locations, 1 + locations.size // 500, axis=1):
            values = self.values(functions, block)
            inputs = self.interactions.inputs(values, block)
            scores = np.einsum("jpi,pj->pi", values[: self.count], masses[:, : self.count])
            for term, members in enumerate(sets, self.count):
                scores += masses[:, [term]] * self.interactions.evaluate(inputs, members)
            blocks.append(scores)
        return np.hstack(blocks)


def win_chances(differences: Singles, errors: Singles) -> Singles:
    """The chance of naming the first item, from (particles, pairs) utility differences."""
    noise, lapse = errors[:, :1], errors[:, 1:]
    chances: Singles = 0.5 + (0.5 - lapse) * np.tanh(differences / (2 * noise))
    return chances
