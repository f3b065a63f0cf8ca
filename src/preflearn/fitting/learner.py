"""One fit for one setting: a logistic loss, with interactions brought in by pricing."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.fitting.interactions import Generation, Solution
from preflearn.fitting.newton import curvature, logistic, minimise
from preflearn.fitting.sample import Basis, Orientation, Pairs, Sample, Source
from preflearn.fitting.wide import WideDesign
from preflearn.utility.terms import Shape, Term, normalise
from preflearn.utility.values import ValueFunction

Path: TypeAlias = Literal["additive", "curves", "choquet", "multilinear", "gai"]

_LIGHT_RIDGE = 1.0  # About what four comparisons tell of one attribute.
_LEAST_RIDGE = 0.05  # Keeps the worth of a level that never lost within bounds.
_GAI_BEND = 0.01
_STIFF = 1e10  # The penalty on bending that keeps an attribute straight.
_BENDING_EVIDENCE = 1.0  # The log of the Bayes factor by which a curve must beat a line.
_SEARCHES = 8


class Setting(NamedTuple):
    """A path and a place on it: the ridge, the penalty on bending, or the price of interactions."""

    path: Path
    strength: float


class Learner:
    """Fits any setting to some weighted pairs of a sample's alternatives."""

    def __init__(self, sample: Sample, pairs: Pairs) -> None:
        self.sample, self.pairs, self._total = sample, pairs, max(float(pairs.weight.sum()), 1.0)
        self._chance: np.random.Generator | None = None
        self._near: Solution | None = None

    def resampled(self, weight: Floats, chance: np.random.Generator) -> "Learner":
        """A learner on other weights, whose ridge pulls towards a draw from its own prior.

        Resamples then spread widely, as they should, where the data say little.
        """
        learner = Learner(self.sample, self.pairs.weighted(weight))
        learner._chance, learner._near = chance, self._base
        return learner

    def solve(self, setting: Setting, start: Solution | None = None) -> Solution:
        """The fit for a setting, sought from ``start``, a fit on the same path."""
        path, strength = setting
        if path == "additive":
            return self._additive(strength * self._total + _LEAST_RIDGE, start)
        basis = self._basis(path)
        if start is None:
            start = Solution(basis.written(self._base_curves), self._base.scores, self._base.loss)
        if path == "curves" or (path == "gai" and start.bent is None):
            start = self._with_bends_chosen(basis, self._ridge(setting, None), start)
        return self.refit(setting, start, _SEARCHES)

    def refit(self, setting: Setting, start: Solution, searches: int) -> Solution:
        """The same with the curves that ``start`` allows, and that many searches for new terms."""
        path, strength = setting
        if path == "additive":
            return self.solve(setting, start)
        basis, ridge = self._basis(path), self._ridge(setting, start.bent)
        if path == "curves":
            return replace(self._smooth(basis, ridge, start.coefficients), bent=start.bent)
        # Gains that are only noise grow with the root of the loss, so the price does too.
        price = strength * np.sqrt(self._base.loss + 1)
        problem = Generation(self.pairs, basis, ridge, self._tilt(ridge), self.sources(path), price)
        return replace(problem.solve(start.coefficients, start.masses, searches), bent=start.bent)

    def terms(self, path: Path, solution: Solution) -> tuple[tuple[Term, ...], float | None, float]:
        """A solution's terms and score for "none", and the total mass that divided them."""
        axes, none, interactions = self.sample.axes, self.sample.none, []
        for (number, members, sign), mass in solution.masses.items():
            source = self.sources(path)[number]
            names = tuple(axes[source.owners[k]].attribute.name for k in members)
            scales = tuple(source.scales[k] for k in members)
            interactions.append(Term(source.shape, names, sign * mass, scales))
        parts = zip(axes, self._curves(path, solution), strict=True)
        curves = [
            (axis.attribute.name, ValueFunction(tuple(curve.tolist()), axis.knots))
            for axis, curve in parts
        ]
        none_score = float(solution.scores[none][0]) if none is not None and none.any() else None
        shape: Shape = "product" if path == "multilinear" else "min"
        terms, none_score, total = normalise(curves, interactions, none_score, shape)
        if path in ("choquet", "multilinear"):  # An attribute keeps its scale with no own mass too.
            own = zip(terms, self.sources(path)[0].scales, strict=False)
            terms = (*(replace(term, scales=(x,)) for term, x in own), *terms[len(axes) :])
        return terms, none_score, total

    def sources(self, path: Path) -> list[Source]:
        """What the interactions of a path are made from."""
        if path == "gai":
            return [self.sample.conditions]
        return self._orientation.choquet if path == "choquet" else self._orientation.multilinear

    @cached_property
    def _base(self) -> Solution:
        """A lightly shrunk additive fit, which gives the directions and the levels' worths."""
        return self._additive(_LIGHT_RIDGE, self._near)

    @cached_property
    def _base_curves(self) -> list[Floats]:
        return self._curves("additive", self._base)

    @cached_property
    def _worths(self) -> list[Floats]:
        """Each attribute's scale in a Choquet or multilinear model."""
        pairs = zip(self.sample.axes, self._base_curves, strict=True)
        return [axis.worths_along(curve) for axis, curve in pairs]

    @property
    def _orientation(self) -> Orientation:
        return self.sample.oriented(self._worths)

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

    def _curves(self, path: Path, solution: Solution) -> list[Floats]:
        """Each attribute's own part of the score, at its axis's points."""
        if path != "additive":
            return self._basis(path).curves(solution.coefficients)
        design = WideDesign(self.sample) if self.sample.wide else self.sample.straight
        return design.curves(solution.coefficients)

    def _ridge(self, setting: Setting, bent: Bools | None) -> Floats:
        basis = self._basis(setting.path)
        bend = (setting.strength if setting.path == "curves" else _GAI_BEND) * np.sqrt(self._total)
        stiffness = bend if bent is None else np.where(bent, bend, _STIFF)
        return np.asarray(_LIGHT_RIDGE * basis.size + stiffness * basis.bend)

    def _with_bends_chosen(self, basis: Basis, ridge: Floats, start: Solution) -> Solution:
        """Let all attributes bend, and keep the curves for which there is evidence.

        The Bayes factor is Savage and Dickey's, from the prior and posterior density of a line.
        """
        free = self._smooth(basis, ridge, start.coefficients)
        doubt = logistic(self.pairs.leads(free.scores), self.pairs.weight)[0]
        hessian = curvature(self.pairs.basis_leads(basis), self.pairs.weight, doubt)
        posterior, bent = np.linalg.inv(hessian + ridge), np.zeros(len(ridge), dtype=bool)
        for block, _ in basis.blocks:
            if (bend := basis.bend[block, block]).any():
                bends = bend[1:]  # Independent contrasts, all 0 for a straight line.
                after = bends @ posterior[block, block] @ bends.T
                before = bends @ np.linalg.solve(ridge[block, block], bends.T)
                found = bends @ free.coefficients[block]
                narrowed = np.linalg.slogdet(before)[1] - np.linalg.slogdet(after)[1]
                evidence = (found @ np.linalg.solve(after, found) - narrowed) / 2
                bent[block] = evidence > _BENDING_EVIDENCE
        begin = np.where(bent, free.coefficients, basis.written(self._base_curves))
        return replace(free, coefficients=begin, bent=bent)
