from functools import partial

import numpy as np
import polars as pl
import pytest

import preflearn
from preflearn import PreflearnError
from preflearn.fitting import fit as fitting
from preflearn.logit.propagation import sweep
from tests.fitting.simulated import choices, hotel_utility, hotels

evaluate = partial(preflearn.evaluate, same_respondents=True)

PEOPLE = 80
POOL_LIKING = np.where(np.arange(PEOPLE) % 2, 4.0, -4.0)


def survey(answers, seed, prefix=""):
    group = np.arange(PEOPLE).repeat(answers)

    def utility(x):
        return hotel_utility(x) + POOL_LIKING[group] * x["pool"].to_numpy()

    return choices(hotels, utility, len(group), seed, group=[f"{prefix}{x}" for x in group])


@pytest.fixture(scope="module")
def model():
    return preflearn.fit(survey(10, 0), "additive", personal=True, resamples=0)


def test_the_posterior_matches_numerical_integration():
    rng = np.random.default_rng(0)
    leads, mean, covariance = (
        rng.normal(0.4, 1, (8, 2)),
        np.array([0.5, 0]),
        np.array([[2, 1], [1, 3.0]]),
    )
    sites, means, spread = np.zeros((8, 2)), np.empty((1, 2)), np.empty((2, 2))
    for _ in range(6):
        arrays = np.ones(8), np.array([0, 8]), np.ones(1), mean, covariance
        sweep(leads, *arrays, sites, means, spread, np.empty((8, 2)))
    grid = np.stack(np.meshgrid(*[np.linspace(-8, 8, 200)] * 2), axis=-1).reshape(-1, 2)
    prior = -np.einsum("ij,jk,ik->i", grid - mean, np.linalg.inv(covariance), grid - mean) / 2
    density = np.exp(prior - np.logaddexp(0, -grid @ leads.T).sum(axis=1))
    assert means[0] == pytest.approx(np.average(grid, axis=0, weights=density), abs=0.08)
    assert spread == pytest.approx(np.cov(grid.T, aweights=density, ddof=0), abs=0.1)


def test_known_people_are_predicted_better_and_reported_apart(model):
    fresh = survey(100, 1)
    known = evaluate(model, fresh).accuracy
    strangers = evaluate(model, survey(100, 1, "new")).accuracy
    assert known > strangers + 0.06
    assert model.guarantee.new_people.lower < strangers < model.guarantee.accuracy


def test_the_bound_for_known_people_holds_and_is_close():
    fresh, gaps = survey(100, 99), []
    for seed in range(12):
        model = preflearn.fit(survey(10, seed), "additive", personal=True, resamples=0)
        gaps.append(evaluate(model, fresh).accuracy - model.guarantee.lower)
    assert sum(gap < 0 for gap in gaps) <= 1
    assert 0.02 < np.mean(gaps) < 0.06


def test_strangers_get_the_populations_model(model):
    table = pl.DataFrame(hotels(np.random.default_rng(0), 3))
    mixed, pooled = model.score(table, ["nobody", 7, 8.0]), model.score(table)
    assert mixed[0] == pooled[0]
    assert mixed[1:].tolist() == [model.score(table, "7")[1], model.score(table, "8")[2]]
    assert (mixed[1:] != pooled[1:]).all()


def test_one_persons_model_gives_their_probabilities(model, tmp_path):
    model.save(tmp_path / "model.json")
    a, b = survey(1, 2).sides()
    own = preflearn.load(tmp_path / "model.json").person(3)
    assert own.probability(a, b) == pytest.approx(model.probability(a, b, 3))
    assert "True > False" in str(own)
    assert "False > True" in str(model.person(4))


def test_new_respondents_join_without_changing_anyone_else(model):
    grown = model.with_respondents(survey(10, 3, "new"))
    assert grown.terms == model.terms
    assert grown.mixed.coefficients[:PEOPLE] == model.mixed.coefficients
    fresh = survey(50, 4, "new")
    assert evaluate(grown, fresh).accuracy > evaluate(model, fresh).accuracy + 0.06
    with pytest.raises(PreflearnError, match="already knows the respondent 0"):
        model.with_respondents(survey(1, 0))


def test_people_who_agree_lose_next_to_nothing():
    def agreeing(answers, seed):
        group = np.arange(100).repeat(answers)
        return choices(hotels, hotel_utility, len(group), seed, group=group)

    pooled, own = (preflearn.fit(agreeing(5, 0), "additive", x, resamples=0) for x in (False, True))
    fresh = agreeing(100, 1)
    assert evaluate(own, fresh).accuracy > evaluate(pooled, fresh).accuracy - 0.01


def test_everyone_gets_a_model_when_the_prior_is_learned_from_some(monkeypatch):
    monkeypatch.setattr(fitting, "_PRIOR_ENTRIES", 600)
    model = preflearn.fit(survey(10, 0), "additive", personal=True, resamples=0)
    assert len(model.mixed.respondents) == PEOPLE
    assert model.guarantee.comparisons < 320
