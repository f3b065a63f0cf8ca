"""The prior over one interaction: a set of attributes, or a set of conditions.

An interaction is held as row numbers, its members, in a table of inputs. The table has ``half``
rows for terms that are added, as many for terms that are subtracted, and a last row of ones, which
fills up small sets.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.elicit.item_bases import InteractionBasis
from preflearn.elicit.value_prior import Singles, interpolate
from preflearn.utility.basis import Basis
from preflearn.utility.terms import COMBINE, Shape

_MOST_ATTRIBUTES = 6
_MOST_CONDITIONS = 4
_SIZE_SHARES = (0.1, 0.8, 0.95)  # Of the terms with up to 1, 2 and 3 conditions.


class AttributeSets:
    """Minima, maxima or products of a particle's own value functions.

    A maximum is held as minus the minimum of the complements, which differs from it by a constant.
    """

    def __init__(self, bases: Sequence[Basis], shapes: tuple[Shape, ...]) -> None:
        self.shape: Shape = shapes[0] if shapes else "min"
        self.leans = "max" in shapes
        self.half, self.size = len(bases), len(bases) + 2

    def members(self, uniform: Singles, leaning: Singles) -> Ints:
        """(particles, members), from (particles, size) uniform numbers.

        Most particles hold minima alone; the higher the leaning, the more maxima the others hold.
        """
        largest = min(_MOST_ATTRIBUTES, self.half)
        members = uniform[:, 2:].argsort(axis=1)[:, :largest]
        if self.leans:
            members += self.half * (uniform[:, [0]] < 2.5 * leaning - 1.6)
        size = 2 + (uniform[:, [1]] ** 1.3 * (largest - 1)).astype(np.int64)
        return np.where(np.arange(largest) < size, members, 2 * self.half)

    def inputs(self, values: Singles, locations: Floats) -> Singles:
        """The table of inputs, which is `Prior.values` itself."""
        return values

    def evaluate(self, inputs: Singles, members: Ints) -> Singles:
        """The interaction's (particles, items) values."""
        rows, count, items = inputs.shape
        taken = inputs.reshape(rows * count, items).take(members.T * count + np.arange(count), 0)
        return _with_signs(COMBINE[self.shape].reduce(taken), members, self.half)

    def term(self, members: Sequence[int], functions: Sequence[Floats]) -> InteractionBasis:
        """One interaction on these value functions, with a mass of 1."""
        columns = [row % self.half for row in members if row < 2 * self.half]
        shape: Shape = self.shape if members[0] < self.half else "max"
        return InteractionBasis(shape, 1, {column: functions[column] for column in columns})


class ConditionSets:
    """A bonus or a cost on conditions that hold together, such as "is fish and is white"."""

    leans = False
    size = 2 + _MOST_CONDITIONS

    def __init__(self, bases: Sequence[Basis], shapes: tuple[Shape, ...]) -> None:
        (self.shape,) = shapes
        bonuses = [np.array(basis.conditions(stepped=True), np.float32) for basis in bases]
        self.counts = np.array([len(own) for own in bonuses])
        self.starts, self.half = self.counts.cumsum() - self.counts, int(self.counts.sum())
        self.joinable = np.flatnonzero(self.counts)
        # Under a declared direction, a bonus is for good values and a cost for bad ones.
        costs = [1 - own if b.direction else own for b, own in zip(bases, bonuses, strict=True)]
        self.blocks = [(c, side[c]) for side in (bonuses, costs) for c in self.joinable.tolist()]
        self.rows = [(c, condition) for c, block in self.blocks for condition in block]

    def members(self, uniform: Singles, leaning: Singles) -> Ints:
        """(particles, members). One number picks an attribute and, by its rest, a condition."""
        rest, place = np.modf(uniform[:, 2:].astype(np.float64) * len(self.joinable))
        columns = self.joinable[place.astype(np.int64)]
        members = self.starts[columns] + (rest * self.counts[columns]).astype(np.int64)
        members += self.half * (uniform[:, [0]] < 0.5)
        size = 1 + np.searchsorted(_SIZE_SHARES, uniform[:, [1]])
        repeated = np.tril(columns[:, :, None] == columns[:, None], -1).any(axis=2)
        return np.where((np.arange(_MOST_CONDITIONS) < size) & ~repeated, members, 2 * self.half)

    def inputs(self, values: Singles, locations: Floats) -> Singles:
        """The (rows, items) table of inputs, the same for all particles."""
        blocks = [interpolate(block, locations[column]) for column, block in self.blocks]
        return np.vstack([*blocks, np.ones(locations.shape[1], np.float32)])

    def evaluate(self, inputs: Singles, members: Ints) -> Singles:
        """The interaction's (particles, items) values."""
        taken = inputs.take(members.T, axis=0)
        return _with_signs(COMBINE[self.shape].reduce(taken), members, self.half)

    def term(self, members: Sequence[int], functions: Sequence[Floats]) -> InteractionBasis:
        """One interaction, with a mass of 1 for a bonus and -1 for a cost."""
        held = (self.rows[row] for row in members if row < 2 * self.half)
        sign = 1 if members[0] < self.half else -1
        return InteractionBasis(self.shape, sign, {c: x.astype(np.float64) for c, x in held})


def _with_signs(values: Singles, members: Ints, half: int) -> Singles:
    values *= np.where(members[:, :1] < half, np.float32(1), np.float32(-1))
    return values
