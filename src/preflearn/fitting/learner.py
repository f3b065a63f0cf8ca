"""One fit for one setting: a logistic loss, with interactions brought in by pricing."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from preflearn.arrays import Floats
from preflearn.fitting.newton import minimise
from preflearn.fitting.sample import Basis, Orientation, Pairs, Sample, Source
from preflearn.fitting.wide import WideDesign
from preflearn.mobius.terms import Members

Path: TypeAlias = Literal["additive", "curves", "choquet", "multilinear", "gai"]

MOST_INTERACTIONS = 50
"""No new interaction is sought once a fit holds this many."""

_LIGHT_RIDGE = 1.0  # About what four comparisons tell of one attribute.
_LEAST_RIDGE = 0.05  # Keeps the worth of a level that never lost within bounds.
_INTERACTION_RIDGE = 0.002
_GAI_BEND = 0.01
_HALF_PRICE_MASS = 10.0  # In log odds. Large terms pay less, so that small ones need not help.
_MOST_DEARNESS = 2.5
_NEW_TERMS = 8
_MOST_ROUNDS = 12
_SLACK = 1.1  # A term joins when its gain exceeds its price by this factor.


class Setting(NamedTuple):
    """A path and a place on it: the ridge, the penalty on bending, or the price of interactions."""

    path: Path
    strength: float


class Interaction(NamedTuple):
    """A set of factors from one of a path's sources, counted with ``sign``."""

    source: int
    members: Members
    sign: int


@dataclass(frozen=True, eq=False)
class Solution:
    """Coefficients of a basis and masses of interactions, in log odds, and the scores they give."""

    coefficients: Floats
    scores: Floats
    loss: float
    masses: dict[Interaction, float] = field(default_factory=dict)


class Learner:
    """Fits any setting to some weighted pairs of a sample's alternatives.

    With ``chance``, the ridge pulls towards a random draw from its own prior instead of towards 0.
    Resamples then spread widely, as they should, where the data say little.
    """

    def __init__(
        self, sample: Sample, pairs: Pairs, chance: np.random.Generator | None = None
    ) -> None:
        self.sample, self.pairs, self._chance = sample, pairs, chance

    def solve(self, setting: Setting, start: Solution | None = None) -> Solution:
        """The fit for a setting, sought from ``start``, a fit on the same path."""
        path, strength = setting
        total = max(float(self.pairs.weight.sum()), 1.0)
        if path == "additive":
            return self._additive(strength * total + _LEAST_RIDGE, start)
        basis = self._basis(path)
        bend = strength if path == "curves" else _GAI_BEND
        ridge = _LIGHT_RIDGE * basis.size + bend * np.sqrt(total) * basis.bend
        begin = basis.written(self._base_curves) if start is None else start.coefficients
        if path == "curves":
            return self._smooth(basis, ridge, begin)
        # Gains that are only noise grow with the root of the loss, so the price does too.
        price = strength * np.sqrt(self._base.loss + 1)
        masses = {} if start is None else dict(start.masses)
        return self._interacting(basis, ridge, self.sources(path), price, begin, masses)

    def curves(self, path: Path, solution: Solution) -> list[Floats]:
        """Each attribute's own part of the score, at its axis's points."""
        if path != "additive":
            return self._basis(path).curves(solution.coefficients)
        design = WideDesign(self.sample) if self.sample.wide else self.sample.straight
        return design.curves(solution.coefficients)

    def sources(self, path: Path) -> list[Source]:
        """What the interactions of a path are made from."""
        if path == "gai":
            return [self.sample.conditions]
        return self._orientation.choquet if path == "choquet" else self._orientation.multilinear

    @cached_property
    def _base(self) -> Solution:
        """A lightly shrunk additive fit, which gives the directions and the levels' worths."""
        return self._additive(_LIGHT_RIDGE, None)

    @cached_property
    def _base_curves(self) -> list[Floats]:
        return self.curves("additive", self._base)

    @cached_property
    def worths(self) -> list[Floats]:
        """Each attribute's scale in a Choquet or multilinear model."""
        pairs = zip(self.sample.axes, self._base_curves, strict=True)
        return [axis.worths_along(curve) for axis, curve in pairs]

    @property
    def _orientation(self) -> Orientation:
        return self.sample.oriented(self.worths)

    def _basis(self, path: Path) -> Basis:
        if path in ("choquet", "multilinear"):
            return self._orientation.straight
        return self._orientation.curved if self.sample.wide else self.sample.curved

    def _noise(self, count: int) -> Floats:
        return np.zeros(count) if self._chance is None else self._chance.standard_normal(count)

    def _tilt(self, ridge: Floats) -> Floats:
        noise = self._noise(len(ridge))
        return np.linalg.cholesky(ridge) @ noise if noise.any() else noise

    def _additive(self, ridge: float, start: Solution | None) -> Solution:
        if not self.sample.wide:
            basis = self.sample.straight
            begin = np.zeros(len(basis.columns)) if start is None else start.coefficients
            return self._smooth(basis, ridge * basis.size, begin)
        design = WideDesign(self.sample)
        begin = np.zeros(design.count) if start is None else start.coefficients
        coefficients, loss = design.minimise(self.pairs, ridge, self._noise(len(begin)), begin)
        return Solution(coefficients, design.scores(coefficients), loss)

    def _smooth(self, basis: Basis, ridge: Floats, begin: Floats) -> Solution:
        leads, tilt = self.pairs.basis_leads(basis), self._tilt(ridge)
        point, _, loss = minimise(leads, self.pairs.weight, ridge, tilt, basis.bounded, begin)
        return Solution(point, point @ basis.columns, loss)

    def _interacting(
        self,
        basis: Basis,
        ridge: Floats,
        sources: list[Source],
        price: float,
        begin: Floats,
        masses: dict[Interaction, float],
    ) -> Solution:
        """Column generation: fit the terms in hand, price the others, and add those that gain."""
        own, own_leads, tilt = len(begin), self.pairs.basis_leads(basis), self._tilt(ridge)
        columns: dict[Interaction, Floats] = {}
        leads: dict[Interaction, Floats] = {}
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            for term in masses.keys() - columns.keys():
                columns[term] = term.sign * sources[term.source].column(term.members)
                leads[term] = self.pairs.leads(columns[term])
            prices = price * _dearness(masses, len(sources))
            held = np.array(list(masses.values()))
            each = prices[[term.source for term in masses]] / (1 + held / _HALF_PRICE_MASS)
            penalty = _INTERACTION_RIDGE * np.eye(own + len(masses))
            penalty[:own, :own] = ridge
            point, doubt, loss = minimise(
                np.vstack([own_leads, *(leads[term] for term in masses)]),
                self.pairs.weight,
                penalty,
                np.concatenate([tilt, each]),
                np.concatenate([basis.bounded, np.ones(len(masses), dtype=bool)]),
                np.concatenate([begin, held]),
            )
            begin, found = point[:own], zip(masses, point[own:].tolist(), strict=True)
            masses = {term: mass for term, mass in found if mass > 0}
            if len(masses) >= MOST_INTERACTIONS or not rounds_left:
                break
            pull = self.pairs.by_alternative(self.pairs.weight * doubt, self.sample.size)
            gaining = self._gaining(sources, pull, prices, masses)
            if not gaining:
                break
            masses |= dict.fromkeys(gaining, 0.0)
        scores = begin @ basis.columns + sum(mass * columns[term] for term, mass in masses.items())
        return Solution(begin, scores, loss, masses)

    def _gaining(
        self, sources: list[Source], pull: Floats, prices: Floats, held: dict[Interaction, float]
    ) -> list[Interaction]:
        found = []
        for number, source in enumerate(sources):
            seeds = [term.members for term in held if term.source == number]
            weights, floor = -pull if source.sign < 0 else pull, _SLACK * prices[number]
            priced = source.pricer.near(weights, seeds, floor, _NEW_TERMS, not source.sign, steps=1)
            for members, gain in priced:
                owners = {source.owners[member] for member in members}
                # A cost on an attribute's good side could undo its declared direction.
                undoes = gain < 0 and any(self.sample.axes[j].direction for j in owners)
                if len(owners) == len(members) and not undoes:
                    found.append(Interaction(number, members, source.sign or int(np.sign(gain))))
        return [term for term in found if term not in held]


def _dearness(masses: dict[Interaction, float], sources: int) -> Floats:
    """A source that has earned less mass than another costs more: tastes tend to keep one shape."""
    earned = np.ones(sources)
    for term, mass in masses.items():
        earned[term.source] += mass
    return np.asarray(np.minimum(earned.max() / earned, _MOST_DEARNESS))
