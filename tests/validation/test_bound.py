import numpy as np
import pytest
from scipy import stats

import preflearn
from preflearn.cpnet.planted import planted_comparisons, planted_net
from preflearn.data.attributes import Attribute
from preflearn.mobius import ScoringModel, Term
from preflearn.validation.bound import Predictions, guarantee
from preflearn.validation.student import student_quantile
from tests.fitting.simulated import choices, hotel_utility, hotels


def bound(differences, units):
    ones = np.ones(len(differences))
    found = Predictions.none()._replace(
        differences=differences, counts=ones, weights=ones, units=units
    )
    return guarantee([found], "respondent")


@pytest.mark.parametrize("probability", [0.95, 0.975])
@pytest.mark.parametrize("freedom", [3, 4, 10, 1000])
def test_students_quantile_is_scipys(probability, freedom):
    wanted = stats.t.ppf(probability, freedom)
    assert student_quantile(probability, freedom) == pytest.approx(wanted, rel=0.005)


@pytest.mark.parametrize(("people", "answers", "spread"), [(200, 1, 1e6), (12, 30, 3), (60, 8, 2)])
def test_the_bound_covers_when_respondents_differ(people, answers, spread):
    rng, units = np.random.default_rng(0), np.tile(np.arange(people).repeat(answers), (2, 1))
    lowers = []
    for _ in range(300):
        skill = rng.beta(0.8 * spread, 0.2 * spread, people)[units[0]]
        leads = np.where(rng.random(len(skill)) < skill, 1.0, -1.0)
        lowers.append(bound(leads, units).lower)
    assert np.mean(np.array(lowers) > 0.8) <= 0.06
    assert np.mean(lowers) > 0.62


def test_a_clean_record_from_few_people_promises_less_than_from_many():
    few, many = (
        bound(np.ones(300), np.tile(np.arange(300) % people, (2, 1))) for people in (6, 300)
    )
    assert few.lower < 0.7 < 0.97 < many.lower < 1


@pytest.mark.parametrize("seed", range(3))
def test_many_pairs_of_few_random_ratings_promise_nothing(seed):
    rng = np.random.default_rng(seed)
    table = {f"x{j}": rng.random(40) for j in range(15)} | {"rating": rng.permutation(40)}
    found = preflearn.fit(preflearn.read(table), "choquet", resamples=0).guarantee
    assert found.unit == "alternative"
    assert found.lower < 0.55


def test_the_guarantee_agrees_with_fresh_data():
    model = preflearn.fit(choices(hotels, hotel_utility, 800), "additive", resamples=0)
    fresh = preflearn.evaluate(model, choices(hotels, hotel_utility, 20_000, seed=1))
    assert model.guarantee.lower < fresh.accuracy < model.guarantee.lower + 0.08
    assert fresh.lower < fresh.accuracy < fresh.lower + 0.01


def test_first_choices_are_counted_by_task():
    table = {"task": [1, 1, 1, 2, 2, 2], "chosen": [1, 0, 0, 0, 1, 0], "x": [9, 1, 2, 3, 5, 7]}
    model = ScoringModel(schema=(Attribute("x"),), terms=(Term("min", ("x",), 1.0),))
    found = preflearn.evaluate(model, preflearn.read(table))
    assert (found.accuracy, found.first_choice) == (0.75, 0.5)
    assert found.chance == pytest.approx(1 / 3)


def test_a_net_gets_a_guarantee_on_equally_noisy_pairs():
    data = planted_comparisons(planted_net(8, 2), 1000, noise=0.1)
    found = preflearn.fit(data, "cpnet").guarantee
    assert 0.82 < found.lower < 0.9
    assert found.accuracy == pytest.approx(0.9, abs=0.03)


def test_compare_has_a_row_for_each_family():
    table = preflearn.compare(choices(hotels, hotel_utility, 150))
    names = ["logit", "additive", "choquet", "multilinear", "gai", "cpnet", "auto"]
    assert table["model"].to_list() == names
    assert (table["accuracy"] > 0.65).all()
    assert table["size"][0] == 4


def test_random_ratings_of_named_items_promise_nothing():
    rng = np.random.default_rng(0)
    table = {"item": [f"film {x}" for x in rng.integers(60, size=200)], "rating": rng.random(200)}
    model = preflearn.fit(preflearn.read(table), resamples=0)
    assert model.guarantee.unit == "rating"
    assert model.guarantee.lower < 0.5
    assert "no better than a coin" in str(model)
