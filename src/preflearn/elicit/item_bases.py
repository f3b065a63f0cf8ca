"""The basis of a table of items, and the models that are made from functions on it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.utility.basis import Directions, Ranges, bases
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Shape, Term


class InteractionBasis(NamedTuple):
    """``functions`` maps a place among the varying attributes to values at its basis's points."""

    shape: Shape
    mass: float
    functions: dict[int, Floats]


class ItemBases:
    """``varying`` holds the bases of the ``columns`` in which the items differ.

    Every item must be ranked, so a number's range spans them all, and any that was ``declared``.
    """

    def __init__(
        self, items: Alternatives, directions: Directions, declared: Ranges | None = None
    ) -> None:
        self.schema = items.schema
        low, high = items.values.min(axis=0), items.values.max(axis=0)
        self.columns: list[int] = np.flatnonzero(low < high).tolist()
        numbers = (c for c in self.columns if self.schema[c].kind == "number")
        ranges = {self.schema[c].name: (low[c], high[c]) for c in numbers}
        for name, basis in zip(
            items.attributes, bases(items, {}, declared) if declared else (), strict=False
        ):
            ranges |= {name: (basis.points[0], basis.points[-1])} if name in ranges else {}
        self._all = bases(items, directions, ranges)
        self.varying = [self._all[column] for column in self.columns]

    def model(
        self, shape: Shape, own: Sequence[tuple[float, Floats]], joint: Iterable[InteractionBasis]
    ) -> ScoringModel:
        """From each varying attribute's mass and value function. The others get no mass."""
        terms = [
            self._term(InteractionBasis(shape, mass, {place: function}))
            for place, (mass, function) in enumerate(own)
        ]
        terms += [self._term(interaction) for interaction in joint if interaction.mass]
        for column, basis in enumerate(self._all):
            if column not in self.columns:
                level = basis.value_function(np.zeros(len(basis.points)))
                terms.append(Term(shape, (basis.attribute.name,), 0.0, (level,)))
        return ScoringModel(schema=self.schema, terms=tuple(terms))

    def _term(self, interaction: InteractionBasis) -> Term:
        shape, mass, functions = interaction
        names = tuple(self.varying[place].attribute.name for place in functions)
        factors = tuple(self.varying[place].value_function(x) for place, x in functions.items())
        return Term(shape, names, mass, factors)


def mass_and_function(part_worths: Floats) -> tuple[float, Floats]:
    """The swing of some part-worths, and the value function from 0 to 1 that it multiplies."""
    mass = float(np.ptp(part_worths))
    return mass, (part_worths - part_worths.min()) / (mass or 1.0)
