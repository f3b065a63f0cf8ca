"""Bayesian model averaging over interactions, so that intervals allow for their selection."""

import numpy as np

from preflearn.arrays import Floats

_SWEEPS = 30


def spike_and_slab(
    centre: Floats,
    covariance: Floats,
    start: Floats,
    prior_odds: Floats,
    slab: Floats,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """(count, masses): draws in which each mass is exactly 0, or else positive.

    ``centre`` and ``covariance`` are the normal posterior that the masses would have if each had
    a normal prior of deviation ``slab``. Under the true prior a mass is half-normal with its
    ``prior_odds``, times one more than the number of other masses, and 0 otherwise. Each draw ends
    a Gibbs chain of its own from ``start`` (George and McCulloch, 1997); they run side by side.
    """
    precision = np.linalg.inv(covariance)
    masses = np.tile(start[:, None], count)
    pull, held = precision @ (centre[:, None] - masses), (masses > 0).sum(axis=0)
    deviation = 1 / np.sqrt(np.diag(precision))
    odds = np.log(prior_odds * 2 * deviation / slab)
    log_held = np.log1p(np.arange(len(centre) + 1))
    for _ in range(_SWEEPS):
        luck, noise = rng.logistic(size=masses.shape), rng.standard_normal(masses.shape)
        for j, mass in enumerate(masses):
            others, z = held - (mass > 0), mass / deviation[j] + pull[j] * deviation[j]
            proposal = (
                (z + noise[j]) * deviation[j] * (odds[j] + log_held[others] + z * z / 2 > luck[j])
            )
            changed = np.flatnonzero(
                (proposal >= 0) & (proposal != mass)
            )  # A negative one is refused.
            pull[:, changed] -= np.outer(precision[j], proposal[changed] - mass[changed])
            mass[changed] = proposal[changed]
            held = others + (mass > 0)
    return masses.T
