import numpy as np
import pytest

from preflearn.elicit.items import interview_items
from preflearn.elicit.particle_filter import Metropolis, Posterior
from preflearn.elicit.plan import Plan
from preflearn.elicit.prior import Prior, win_chances
from preflearn.elicit.strategy import Answer
from tests.elicit.respondents import hotels

ITEMS = interview_items(hotels(10))
ANSWERS = (Answer(0, 1, 1), Answer(2, 3, -1), Answer(4, 5, 0), Answer(6, 7, 1))


def draw(prior, count):
    return np.random.default_rng(0).uniform(1e-6, 1 - 1e-6, (count, prior.size)).astype(np.float32)


def likelihood(prior, particles):
    scores = prior.scores(particles, prior.locations)
    errors, total = prior.errors(particles[:, prior.error_part]), 1.0
    for i, j, verdict in ANSWERS:
        wins = win_chances(scores[:, [i]] - scores[:, [j]], errors)[:, 0].astype(float)
        total = total * {1: wins, -1: 1 - wins, 0: wins * (1 - wins)}[verdict]
    return total


def expand_units(prior, particle):
    """One particle as an ordinary scoring model."""
    functions = [values[0].astype(float) for values in prior.functions(particle)]
    masses = prior.masses(particle[:, prior.mass_part])[0].tolist()
    joint = [prior.interactions.term(rows[0].tolist(), functions) for rows in prior.sets(particle)]
    joint = [x._replace(mass=x.mass * mass) for x, mass in zip(joint, masses[4:], strict=True)]
    return prior.bases.model("min", list(zip(masses, functions, strict=False)), joint)


@pytest.mark.parametrize("family", ["auto", "additive", "choquet", "multilinear", "gai"])
def test_scores_are_those_of_the_written_out_model_up_to_a_constant(family):
    prior = Prior(ITEMS, Plan(family))
    particles = draw(prior, 30)
    for particle, scores in zip(particles, prior.scores(particles, prior.locations), strict=True):
        assert np.ptp(scores - expand_units(prior, particle[None]).score(ITEMS)) < 1e-5


@pytest.mark.parametrize("family", ["auto", "additive", "choquet", "gai"])
def test_steps_keep_the_likelihood_up_to_date(family):
    prior = Prior(ITEMS, Plan(family))
    start = draw(prior, 50)
    metropolis = Metropolis(prior, start.copy(), ANSWERS, np.random.default_rng(0))
    for _ in range(3):
        metropolis.sweep()
    assert (metropolis.particles != start).mean() > 0.3
    assert metropolis.log_likelihood == pytest.approx(
        np.log(likelihood(prior, metropolis.particles)), abs=1e-2
    )


@pytest.mark.parametrize("family", ["auto", "gai"])
def test_the_filter_agrees_with_importance_sampling_from_the_prior(family):
    prior = Prior(ITEMS, Plan(family))

    def beats(particles):
        scores = prior.scores(particles, prior.locations)
        return scores[:, :, None] > scores[:, None]

    many = draw(prior, 40_000)
    exact = np.average(beats(many), axis=0, weights=likelihood(prior, many))
    sampled = beats(np.vstack([Posterior(prior, seed).particles(ANSWERS) for seed in range(4)]))
    assert np.abs(beats(many).mean(axis=0) - exact).max() > 0.3
    assert np.abs(sampled.mean(axis=0) - exact).max() < 0.08
