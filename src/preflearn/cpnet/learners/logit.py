"""A logit whose coefficients are the part-worths of a variable's values under its parents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.logit.likelihood import Likelihood
from preflearn.logit.newton import Objective, Optimum, minimise

_SLOPE, _LEVEL, _BEND = 0.7, 0.7, 0.6  # Prior spreads, in logits.
_MOST_NUMBERS = 4_000_000  # In the design matrix; a sample of the comparisons fills it.


class FeatureBlock(NamedTuple):
    """Features of a variable: ``basis`` has an axis for each parent, then value and feature."""

    variable: int
    parents: tuple[int, ...]
    basis: Floats

    def features(self, outcomes: Ints) -> Floats:
        """(..., variables) -> (..., features); 0, their mean, where a value is missing."""
        held = np.moveaxis(outcomes[..., [*self.parents, self.variable]], -1, 0)
        return np.asarray(self.basis[tuple(held)] * (held.min(axis=0) >= 0)[..., None])


@dataclass(frozen=True, eq=False)
class Fit:
    """The posterior mode of the effects' features."""

    effects: tuple[FeatureBlock, ...]
    optimum: Optimum

    @property
    def size(self) -> int:
        """How many features there are."""
        return len(self.optimum.point)

    @cached_property
    def log_evidence(self) -> float:
        """Laplace's approximation of the log marginal likelihood."""
        point, local, hessian = self.optimum.point, self.optimum.local, self.optimum.hessian
        return -local.loss - float(point @ point + np.linalg.slogdet(hessian)[1]) / 2

    @property
    def curvature(self) -> Floats:
        """Per comparison: the loss's second derivative in its utility difference."""
        return np.asarray(self.optimum.objective.likelihood.information(self.optimum.local)[0])

    def parents(self, variable: int) -> tuple[int, ...]:
        """In the order in which they were added."""
        return max(
            (effect.parents for effect in self.effects if effect.variable == variable), key=len
        )

    def variances(self, variable: int) -> Floats:
        """(settings, values, values): the posterior variance of each difference in part-worth."""
        ends = np.cumsum([effect.basis.shape[-1] for effect in self.effects])
        own = [at for at, effect in enumerate(self.effects) if effect.variable == variable]
        bases, shape = [self.effects[at].basis for at in own], self.part_worths(variable).shape
        padded = (np.expand_dims(x, list(range(x.ndim - 2, len(shape) - 1))) for x in bases)
        basis = np.concatenate([np.broadcast_to(x, (*shape, x.shape[-1])) for x in padded], axis=-1)
        basis = basis.reshape(-1, *basis.shape[-2:])
        columns = np.concatenate(
            [np.arange(ends[at] - x.shape[-1], ends[at]) for at, x in zip(own, bases, strict=True)]
        )
        products = basis @ self._covariance[np.ix_(columns, columns)] @ basis.swapaxes(1, 2)
        squares = products.diagonal(axis1=1, axis2=2)
        return np.asarray(squares[:, :, None] + squares[:, None, :] - 2 * products)

    @cached_property
    def _covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.optimum.hessian), dtype=np.float64)

    def part_worths(self, variable: int) -> Floats:
        """One axis for each parent, then the values."""
        ends = np.cumsum([effect.basis.shape[-1] for effect in self.effects])
        total: Floats = np.zeros(())
        coefficients = np.split(self.optimum.point, ends[:-1])
        for effect, own in zip(self.effects, coefficients, strict=True):
            if effect.variable == variable:  # Each has the parents of the last, and one more.
                total = (total[..., None, :] if total.ndim else total) + effect.basis @ own
        return total


class Logit:
    """Each feature has a standard normal prior; ``spread`` widens it for people who seldom err.

    ``ordered`` marks the variables whose neighbouring values should have similar part-worths.
    """

    def __init__(self, evidence: Evidence, ordered: Sequence[bool], spread: float = 1.0) -> None:
        self.sizes, self.ordered, self.spread = evidence.sizes, ordered, spread
        sample = evidence.take(slice(max(_MOST_NUMBERS // sum(self.sizes), 2_000)))
        self.weight = float(sample.weight.sum())
        self.likelihood = Likelihood.of_pairs(sample.weight)
        # A value that is missing on one side says nothing on the other either.
        known = np.minimum(sample.better, sample.worse) >= 0
        self.sides: Ints = np.where(known, [sample.better, sample.worse], -1)
        self.contrasts = [_contrasts(*pair) for pair in zip(self.sizes, ordered, strict=True)]

    def main_effects(self) -> list[FeatureBlock]:
        """Each variable by itself."""
        effects = []
        for variable, basis in enumerate(self.contrasts):
            if self.ordered[variable] and (size := len(basis)) > 2:
                steps = np.tri(size, size - 1, -1) * _BEND / np.sqrt(size - 1)
                basis = np.hstack([2 * basis, steps - steps.mean(axis=0)])
            effects.append(FeatureBlock(variable, (), self.spread * basis))
        return effects

    def interaction(self, child: int, others: tuple[int, ...], *parent: int) -> FeatureBlock:
        """How ``parent`` changes the child's part-worths, under each setting of the others."""
        factors = [np.hstack([np.ones((self.sizes[p], 1)), self.contrasts[p]]) for p in others]
        factors += [self.contrasts[variable] for variable in (*parent, child)]
        basis = reduce(np.kron, factors).reshape(*map(len, factors), -1)
        return FeatureBlock(child, (*others, *parent), self.spread * basis)

    def own_features(self, outcomes: Ints) -> list[Floats]:
        """Per variable: its contrasts at some outcomes."""
        blocks = (FeatureBlock(v, (), basis) for v, basis in enumerate(self.contrasts))
        return [block.features(outcomes) for block in blocks]

    def fit(self, start: Fit | None, effects: Sequence[FeatureBlock]) -> Fit:
        """The posterior mode, with some effects added to those of ``start``."""
        added = [np.subtract(*effect.features(self.sides)[::-1]) for effect in effects]
        design = np.hstack([start.optimum.objective.columns.T, *added] if start else added)
        point = np.zeros(design.shape[1])
        if start:
            point[: start.size], effects = start.optimum.point, [*start.effects, *effects]
        objective = Objective(self.likelihood, design.T, np.eye(len(point)))
        return Fit(tuple(effects), minimise(objective, point))

    def gains(self, fit: Fit, children: Sequence[int]) -> tuple[Floats, Ints]:
        """(children, variables): the evidence that each parent would add, and the features.

        This is a score test that treats the features as independent.
        """
        residual, curvature = fit.optimum.local.gradient[:, None], fit.curvature[:, None]
        plain = self.own_features(self.sides)
        widths = [own.shape[-1] for own in plain]
        owners = np.repeat(np.arange(len(plain)), widths)
        first, second = np.concatenate(plain, axis=-1)
        squares = first**2, second**2, first * second
        gains, features = [], []
        for child in children:
            one, two = self.interaction(child, fit.parents(child)).features(self.sides)
            slope = (one * residual).T @ first - (two * residual).T @ second
            parts = zip((one**2, two**2, -2 * one * two), squares, strict=True)
            bend = 1 + sum((own * curvature).T @ square for own, square in parts)
            gains.append(np.bincount(owners, (slope**2 / bend - np.log(bend)).sum(axis=0) / 2))
            features.append(np.multiply(widths, one.shape[1]))
        return np.array(gains), np.array(features)


def _contrasts(size: int, ordered: bool) -> Floats:
    """(values, features) that sum to 0 over the values: a slope, or a part-worth for each level."""
    if ordered or size <= 2:
        return np.linspace(-1, 1, size)[:, None] * _SLOPE * (size > 1)
    return (np.eye(size) - 1 / size) * _LEVEL
