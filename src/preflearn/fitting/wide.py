"""The additive fit where a category has very many levels, as when items are only names.

Newton's method with conjugate gradients: a step costs the comparisons, not the levels squared.
"""

from collections.abc import Callable

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.fitting.newton import MOST_STEPS, TOLERANCE, logistic
from preflearn.fitting.sample import Pairs, Sample
from preflearn.progress import log


class WideDesign:
    """The straight basis, followed by one coefficient for each level of each wide category."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.dense = sample, sample.straight.columns
        self.wide = [j for j, axis in enumerate(sample.axes) if axis.wide]
        sizes = [len(self.dense)] + [len(sample.axes[j].points) for j in self.wide]
        self.starts, self.count = np.cumsum(sizes)[:-1], sum(sizes)
        self.codes = sample.values[self.wide].astype(np.int64) + self.starts[:, None]
        self.spreads = self.dense[:, :: sample.size // 500 + 1].var(axis=1)
        self.real = np.ones(sample.size) if sample.none is None else 1.0 - sample.none

    def scores(self, coefficients: Floats) -> Floats:
        """Each alternative's score."""
        levels: Floats = coefficients[self.codes].sum(axis=0) * self.real
        return coefficients[: len(self.dense)] @ self.dense + levels

    def curves(self, coefficients: Floats) -> list[Floats]:
        """Each attribute's part of the score, at its points."""
        dense, *levels = np.split(coefficients, self.starts)
        worths = dict(zip(self.wide, levels, strict=True))
        return [worths.get(j, curve) for j, curve in enumerate(self.sample.straight.curves(dense))]

    def minimise(
        self, pairs: Pairs, ridge: float, noise: Floats, start: Floats
    ) -> tuple[Floats, float]:
        """The coefficients with the least loss plus ridge penalty, and that loss.

        The ridge pulls towards ``noise``, in units of its prior's standard deviation.
        """
        basis, extra = self.sample.straight, (0, self.count - len(self.dense))
        spread = self.sample.axes[self.wide[0]].spread
        size = ridge * np.pad(np.diag(basis.size), extra, constant_values=spread)
        centre = noise / np.sqrt(size)
        floor = np.where(np.pad(basis.bounded, extra), 0.0, -np.inf)

        def evaluated(point: Floats) -> tuple[Floats, float, float]:
            doubt, loss = logistic(pairs.leads(self.scores(point)), pairs.weight)
            return doubt, loss, loss + float(size @ (point - centre) ** 2) / 2

        point, (doubt, loss, total) = start, evaluated(start)
        for _ in range(MOST_STEPS):
            gradient = size * (point - centre) - self._gathered(pairs, pairs.weight * doubt)
            step = self._step(pairs, doubt, size, gradient, (point > floor) | (gradient < 0))
            fall = -gradient @ step
            while (trial := evaluated(moved := np.maximum(point + step, floor)))[2] > total + 1e-9:
                step /= 2
            point, (doubt, loss, total) = moved, trial
            if fall < TOLERANCE / 10:
                break
        else:
            log.warning("A fit stopped after %d steps, before it had converged.", MOST_STEPS)
        return point, loss

    def _gathered(self, pairs: Pairs, amounts: Floats) -> Floats:
        each = pairs.by_alternative(amounts, self.sample.size)
        return self._by_coefficient(self.dense @ each, each)

    def _by_coefficient(self, dense: Floats, each: Floats) -> Floats:
        repeated = np.tile(each * self.real, len(self.codes))
        sums = np.asarray(np.bincount(self.codes.ravel(), repeated, self.count), np.float64)
        sums[: len(dense)] = dense
        return sums

    def _step(
        self, pairs: Pairs, doubt: Floats, size: Floats, gradient: Floats, free: Bools
    ) -> Floats:
        curvature = pairs.weight * doubt * (1 - doubt)
        sides = np.concatenate([pairs.better, pairs.worse])
        touched = np.asarray(
            np.bincount(sides, np.tile(curvature, 2), self.sample.size), np.float64
        )
        diagonal = size + self._by_coefficient(self.spreads * touched.sum(), touched)

        def hessian(vector: Floats) -> Floats:
            bent = self._gathered(pairs, curvature * pairs.leads(self.scores(vector)))
            return (bent + size * vector) * free

        return _conjugate_gradients(hessian, -gradient * free, diagonal)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], target: Floats, diagonal: Floats
) -> Floats:
    solution, residual, direction = np.zeros(len(target)), target, target / diagonal
    first = norm = residual @ direction
    for _ in range(len(target)):
        if norm <= 1e-3 * first:
            break
        bent = times(direction)
        length = norm / (direction @ bent)
        solution, residual = solution + length * direction, residual - length * bent
        norm, before = residual @ (residual / diagonal), norm
        direction = residual / diagonal + norm / before * direction
    return solution
