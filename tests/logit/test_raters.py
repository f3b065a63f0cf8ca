"""The marginal likelihood of simulated ratings, against integration on a grid."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

import preflearn

GRID = np.linspace(-7, 7, 141)


def log_likelihood(x, grade, weight, slope, deviation, *thresholds):
    """``x`` and ``grade`` are (raters, ratings). The grid is of shifts, in standard deviations."""
    edges = np.array([-np.inf, *thresholds, np.inf])
    utility = slope * x + deviation * GRID[:, None, None]
    chances = expit(edges[grade + 1] - utility) - expit(edges[grade] - utility)
    prior = -(GRID**2) / 2 - logsumexp(-(GRID**2) / 2)
    each = (weight * np.log(chances.clip(1e-300))).sum(axis=2)
    return logsumexp(each + prior[:, None], axis=0).sum()


@pytest.mark.parametrize(
    ("raters", "each", "deviation", "thresholds", "most"),
    [
        (200, 2, 1.5, [0.0, 1.5, 3.0], 1),
        (150, 4, 1.5, [1.5], 1),
        (30, 10, 0.7, [0.5, 2.5], 1),
        (100, 3, 1.0, [0.5, 2.5], 2),
    ],
)
def test_the_fit_is_the_maximum_of_the_integrated_likelihood(
    raters, each, deviation, thresholds, most
):
    rng = np.random.default_rng(0)
    x, count = rng.random((raters, each)), rng.integers(1, most + 1, (raters, each))
    felt = 3 * x + rng.normal(0, deviation, (raters, 1)) + rng.logistic(size=x.shape)
    grade = np.digitize(felt, thresholds)
    table = {"x": x.ravel(), "rating": grade.ravel(), "count": count.ravel()}
    table["respondent"] = np.arange(raters).repeat(each)
    model = preflearn.fit(preflearn.read(table, weight="count"), "logit", resamples=0)

    twin = minimize(lambda b: -log_likelihood(x, grade, count, *b), [3, deviation, *thresholds])
    assert model.log_likelihood == pytest.approx(-twin.fun, abs=0.05)
    estimates = model.coefficients()["estimate"].to_numpy()
    assert estimates == pytest.approx(np.delete(twin.x, 1), abs=0.02)
    assert model.aic == pytest.approx(2 * len(twin.x) + 2 * twin.fun, abs=0.1)
