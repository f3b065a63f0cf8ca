"""The marginal likelihood of ratings whose raters each have a normal shift.

Fitting the shifts as coefficients gets the ratios of all other coefficients right, but with few
ratings a person it leaves their common scale too small (Breslow and Lin, 1995). So that scale, the
thresholds and the shifts' deviation are set again here, with the shifts integrated out.
"""

from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.logit.likelihood import Likelihood

_NODES = 9
_LEAST_GAP = 1e-6


class MarginalFit(NamedTuple):
    """``factor`` multiplies the utilities."""

    factor: float
    thresholds: Floats
    loss: float


def marginal_fit(
    likelihood: Likelihood,
    utilities: Floats,
    thresholds: Floats,
    rater: Ints,
    shifts: Floats,
    precision: float,
) -> MarginalFit:
    """By Gauss–Hermite quadrature around each of the joint fit's ``shifts``.

    ``utilities`` and ``rater`` are by row, and ``precision`` is that of the shifts' prior.
    """
    from scipy.optimize import minimize

    column, constants, count = utilities + shifts[rater], likelihood.constants, len(shifts)
    local = likelihood.at(column + thresholds @ constants)
    widths = 1 / np.sqrt(np.bincount(rater, likelihood.information(local)[0], count) + precision)
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    offsets = nodes[:, None] * widths
    log_weights = (np.log(weights) + nodes**2 / 2)[:, None] + np.log(widths / np.sqrt(2 * np.pi))

    def loss(point: Floats) -> tuple[float, Floats]:
        """At the logs of the factor and of the deviation, the first threshold, and log gaps."""
        (factor, deviation), gaps = np.exp(point[:2]), np.exp(point[3:])
        rows = factor * column + np.cumsum([point[2], *gaps]) @ constants
        each = [likelihood.at(rows + offset[rater]) for offset in offsets]
        standard = (factor * shifts + offsets) / deviation
        losses = np.array([np.bincount(rater, x.losses(), count) for x in each])
        terms = log_weights - losses - standard**2 / 2 - point[1]
        totals = np.logaddexp.reduce(terms, axis=0)
        shares = np.exp(terms - totals)
        pull = sum(share[rater] * x.gradient for share, x in zip(shares, each, strict=True))
        by_factor = factor * (column @ pull + (shares * standard * shifts).sum() / deviation)
        by_step = np.cumsum((constants @ pull)[::-1])[::-1] * np.append(1, gaps)
        gradient = np.append([by_factor, (shares * (1 - standard**2)).sum()], by_step)
        return -totals.sum() / count, gradient / count

    gaps = np.log(np.diff(thresholds).clip(_LEAST_GAP))
    start = np.concatenate([[0.0, -np.log(precision) / 2, thresholds[0]], gaps])
    # The nodes suit only a neighbourhood of the joint fit, and with perfect raters nothing else
    # would keep the factor finite.
    reach = np.append([0.7, 0.7], np.full(len(thresholds), np.inf))
    bounds = np.column_stack([start - reach, start + reach])
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8}
    )
    steps = np.append(found.x[2], np.exp(found.x[3:]))
    return MarginalFit(float(np.exp(found.x[0])), np.cumsum(steps), float(found.fun * count))
