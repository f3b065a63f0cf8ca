import numpy as np
import pytest

from preflearn.elicit.items import interview_items
from preflearn.elicit.particle_filter import Posterior, Walk
from preflearn.elicit.plan import Plan
from preflearn.elicit.prior import Prior, win_chances
from preflearn.elicit.strategy import Answer
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Term
from tests.elicit.respondents import hotels

ITEMS = interview_items(hotels(10))
ANSWERS = (Answer(0, 1, 1), Answer(2, 3, -1), Answer(4, 5, 0), Answer(6, 7, 1))


def drawn(prior, count):
    return np.random.default_rng(0).uniform(1e-6, 1 - 1e-6, (count, prior.size)).astype(np.float32)


def likelihood(prior, people):
    scores = prior.scores(people, prior.positions)
    errors, total = prior.errors(people[:, prior.error_part]), 1.0
    for i, j, verdict in ANSWERS:
        wins = win_chances(scores[:, [i]] - scores[:, [j]], errors)[:, 0].astype(float)
        total = total * {1: wins, -1: 1 - wins, 0: wins * (1 - wins)}[verdict]
    return total


def written_out(prior, person):
    """One person as an ordinary scoring model."""
    scales = [c.scale(w[0]) for c, w in zip(prior.curves, prior.scales(person), strict=True)]
    sets = [[column] for column in range(4)] + [rows[0] for rows in prior.sets(person)]
    terms = []
    for rows, mass in zip(sets, prior.masses(person[:, prior.mass_part])[0], strict=True):
        columns = [row % 4 for row in rows if row < 8]
        names = tuple(ITEMS.attributes[column] for column in columns)
        shape = prior.shape if rows[0] < 4 else "max"
        terms.append(Term(shape, names, mass, tuple(scales[column] for column in columns)))
    return ScoringModel(schema=ITEMS.schema, terms=tuple(terms))


@pytest.mark.parametrize("family", ["additive", "choquet", "multilinear", "gai"])
def test_scores_are_those_of_the_written_out_model_up_to_a_constant(family):
    prior = Prior(ITEMS, Plan(family))
    people = drawn(prior, 30)
    for person, scores in zip(people, prior.scores(people, prior.positions), strict=True):
        assert np.ptp(scores - written_out(prior, person[None]).score(ITEMS)) < 1e-5


@pytest.mark.parametrize("family", ["additive", "choquet", "gai"])
def test_steps_keep_the_likelihood_up_to_date(family):
    prior = Prior(ITEMS, Plan(family))
    start = drawn(prior, 50)
    walk = Walk(prior, start.copy(), ANSWERS, np.random.default_rng(0))
    for _ in range(3):
        walk.sweep()
    assert (walk.people != start).mean() > 0.3
    assert walk.fit == pytest.approx(np.log(likelihood(prior, walk.people)), abs=1e-2)


def test_the_sample_agrees_with_weighing_many_people_from_the_prior():
    prior = Prior(ITEMS, Plan())

    def beats(people):
        scores = prior.scores(people, prior.positions)
        return scores[:, :, None] > scores[:, None]

    many = drawn(prior, 40_000)
    exact = np.average(beats(many), axis=0, weights=likelihood(prior, many))
    sampled = beats(np.vstack([Posterior(prior, seed).people(ANSWERS) for seed in range(4)]))
    assert np.abs(beats(many).mean(axis=0) - exact).max() > 0.3
    assert np.abs(sampled.mean(axis=0) - exact).max() < 0.08
