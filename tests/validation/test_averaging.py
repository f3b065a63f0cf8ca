from itertools import product
from math import factorial

import numpy as np
import pytest

from preflearn.validation.averaging import spike_and_slab


def exact(centre, covariance, odds, slab):
    """Each set of masses' probability, and the masses' means, by sums over a grid."""
    precision, step, chances, means = np.linalg.inv(covariance), 0.12, [], 0
    for held in product((0, 1), repeat=len(centre)):
        grid = np.array(list(product(*(np.arange(step / 2, 7, step) if x else [0] for x in held))))
        density = np.exp(-((grid - centre) @ precision * (grid - centre)).sum(axis=1) / 2)
        density *= factorial(sum(held)) * np.prod((odds * step * (2 / np.pi) ** 0.5 / slab) ** held)
        chances.append(density.sum())
        means = means + density @ grid
    return np.array(chances) / sum(chances), means / sum(chances)


@pytest.mark.parametrize("correlation", [0, 0.4, -0.4])
@pytest.mark.parametrize("centre", [(2.0, 1.0, -0.5), (2.5, 2.5, 0.5)])
def test_draws_follow_the_enumerated_posterior(correlation, centre):
    centre, covariance = np.array(centre), correlation + (1 - correlation) * np.eye(3)
    odds, slab, rng = np.array([0.3, 0.1, 0.5]), np.array([3.0, 2.0, 4.0]), np.random.default_rng(0)
    draws = spike_and_slab(centre, covariance, np.array([2.0, 0, 0]), odds, slab, 20_000, rng)
    chances, means = exact(centre, covariance, odds, slab)
    found = np.bincount((draws > 0) @ [4, 2, 1], minlength=8) / len(draws)
    assert found == pytest.approx(chances, abs=0.015)
    assert draws.mean(axis=0) == pytest.approx(means, abs=0.04)
