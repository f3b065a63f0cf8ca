"""Estimates and intervals against the truth behind simulated answers."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import preflearn
from preflearn import PreflearnError
from tests.fitting.market_truth import Truth, survey
from tests.fitting.twins import choice_table, item_names


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def fit(table, model="auto", resamples=100, **options):
    return preflearn.fit(preflearn.read(table), model, resamples=resamples, **options)


def ranking_table(columns, utility, size, rng):
    felt = (utility + rng.gumbel(size=len(utility))).reshape(-1, size)
    rank = (-felt).argsort(axis=1).argsort(axis=1).ravel() + 1
    return pl.DataFrame({"task": np.arange(len(utility)) // size, "rank": rank} | columns)


def coefficient(model, name):
    return model.coefficients().row(by_predicate=pl.col("attribute") == name, named=True)


def assert_recovers(model, name, truth, within):
    row = coefficient(model, name)
    assert abs(row["estimate"] - truth) < 3 * row["robust_std_error"] < within


def first_share(model, **scenario):
    return model.shares(scenario).row(0)[1:]


@pytest.mark.parametrize("brands", [5, 100])
def test_an_additive_fits_intervals_are_as_wide_as_its_standard_errors(brands, rng):
    brand, (price, x) = rng.integers(brands, size=9000), rng.random((2, 9000))
    columns = {"brand": item_names(brands)[brand], "price": price, "x": x}
    table = choice_table(columns, rng.normal(size=brands)[brand] - 2 * price + x, 3, rng)
    model = fit(table, resamples=1000)
    for name, truth in (("price", -2), ("x", 1)):
        assert_recovers(model, name, truth, 0.4)
        row = coefficient(model, name)
        assert row["low"] < row["estimate"] < row["high"]
        assert row["high"] - row["low"] == pytest.approx(3.92 * row["robust_std_error"], rel=0.25)
    best = model.worths().filter(attribute="x").sort("worth").row(-1, named=True)
    assert 0.5 * best["worth"] < best["low"] < best["worth"] < best["high"] < 1.5 * best["worth"]


@pytest.mark.parametrize(("each", "thresholds"), [(2, [-1, 0, 1, 2]), (4, [0.5])])
def test_few_ratings_a_person_do_not_shrink_coefficients(each, thresholds, rng):
    (a, b), rater = rng.random((2, 12000)), np.arange(12000) // each
    felt = 4 * a - 2 * b + rng.normal(0, 1.5, 12000)[rater] + rng.logistic(size=12000)
    table = {"a": a, "b": b, "respondent": rater, "rating": np.digitize(felt, thresholds)}
    assert_recovers(fit(table, "logit" if each == 2 else "auto"), "a", 4, 0.4)


def test_a_brand_that_is_never_chosen_leaves_the_others_shares_alone(rng):
    brand, price = rng.integers(3, size=3000), rng.random(3000)
    brand[::3] = rng.integers(1, 3, 1000)
    utility = np.array([-50, 0, 0.5])[brand] - 2 * price
    table = choice_table({"brand": np.array(list("abc"))[brand], "price": price}, utility, 3, rng)
    with pytest.raises(PreflearnError, match=r"estimate for 'brand' \(a\):"):
        fit(table, "logit")
    _, low, high = first_share(fit(table, "additive"), brand=["b", "c"], price=[0.5, 0.5])
    assert 0.28 < low < expit(-0.5) < high < 0.48


def test_a_logit_is_refused_where_each_of_many_products_has_one_price(rng):
    product, prices = rng.integers(70, size=6000), rng.uniform(1, 10, 70)
    columns = {"brand": item_names(70)[product], "price": prices[product]}
    with pytest.raises(PreflearnError, match=r"estimate for .*'price'.*cannot be told apart"):
        fit(choice_table(columns, -0.1 * prices[product], 3, rng), "logit")


def test_a_number_that_is_mostly_zero_is_not_judged_by_its_largest_value(rng):
    x, price = np.where(rng.random(9000) < 0.97, 0, rng.lognormal(2, 1.5, 9000)), rng.random(9000)
    model = fit(choice_table({"x": x, "price": price}, 1.5 * (x > 0) - 2 * price, 3, rng))
    assert first_share(model, x=[10, 0], price=[0.5, 0.5])[0] == pytest.approx(expit(1.5), abs=0.1)
    assert model.importances().filter(attribute="x").row(0)[1] == pytest.approx(1.5 / 3.5, abs=0.15)


def test_a_person_who_gave_most_answers_does_not_shrink_coefficients(rng):
    (a, b), task = rng.random((2, 6000)), np.arange(6000) // 2
    person = (task // 10 - 249).clip(0)
    utility = np.where(person == 0, 3 * a - b, a - 3 * b)
    table = choice_table({"a": a, "b": b, "respondent": person}, utility, 2, rng)
    default, plain = (fit(table, x, 0) for x in ("auto", "logit"))
    for name in "ab":
        expected = coefficient(plain, name)["estimate"]
        assert coefficient(default, name)["estimate"] == pytest.approx(expected, rel=0.1)


def conditional_taste(rng, rows, levels, extra):
    (a, b), g = rng.random((2, rows)), rng.integers(levels, size=rows)
    return {"a": a, "b": b, "g": item_names(levels)[g]}, a - b + 0.2 * g + extra * a * (g == 2)


def share_under_condition(model):
    return first_share(model, a=[1.0, 0.0], b=[0.5, 0.5], g=[item_names(3)[2]] * 2)


def test_a_clear_interaction_keeps_its_size_on_large_data(rng):
    model = fit(ranking_table(*conditional_taste(rng, 100_000, 10, 0.6), 5, rng))
    share, low, high = share_under_condition(model)
    assert low < share < high
    assert share == pytest.approx(expit(1.6), abs=0.025)


def test_share_intervals_cover_a_conditional_taste_on_small_data(rng):
    tables = (choice_table(*conditional_taste(rng, 4500, 4, 2), 3, rng) for _ in range(4))
    _, low, high = np.transpose([share_under_condition(fit(table)) for table in tables])
    assert np.sum((low < expit(3)) & (expit(3) < high)) >= 3
    assert (high - low).max() < 0.15


def test_none_of_these_in_a_ranking_takes_its_share(rng):
    a, none = rng.random(4000), np.arange(4000) % 4 == 3
    columns = {"a": np.where(none, np.nan, a), "none": none}
    model = fit(ranking_table(columns, np.where(none, 1, 2 * a), 4, rng).fill_nan(None), "logit")
    assert_recovers(model, "a", 2, 0.4)
    assert first_share(model, a=[0.5])[0] == pytest.approx(0.5, abs=0.04)


def test_a_square_is_not_taken_for_a_copy(rng):
    year = rng.uniform(2000, 2020, 6000)
    table = choice_table({"year": year, "square": year**2}, -0.02 * (year - 2010) ** 2, 3, rng)
    assert_recovers(fit(table, "logit"), "square", -0.02, 0.005)


def test_a_small_discount_is_not_taken_for_rounding(rng):
    listed, discount = rng.uniform(0, 1000, 6000), rng.normal(0, 8, 6000)
    table = choice_table({"listed": listed, "paid": listed - discount}, 0.06 * discount, 3, rng)
    assert_recovers(fit(table, "logit"), "paid", -0.06, 0.015)


def test_interactions_have_labels_that_tell_them_apart(rng):
    (a, b), g = rng.random((2, 9000)), rng.integers(3, size=9000)
    columns = {"a": a, "b": b, "g": item_names(3)[g]}
    rows = fit(choice_table(columns, b + 4 * a * (g - 1), 3, rng), resamples=0).coefficients()
    assert rows["attribute"].str.contains("min").sum() >= 2
    assert not rows["attribute", "level"].is_duplicated().any()


def test_an_interval_keeps_to_the_declared_direction(rng):
    a, b = rng.random((2, 3000))
    table = choice_table({"a": a, "b": b}, 0.05 * a - 2 * b, 3, rng)
    row = coefficient(fit(table, directions={"a": -1}), "a")
    assert row["low"] < row["high"] <= 0


@pytest.mark.parametrize("premium", [0.08, 0.2])
def test_premium_products_do_not_flatten_the_slope_of_ordinary_prices(premium, rng):
    dear, quality = rng.random(30000) < premium, rng.random(30000)
    price = rng.uniform(8, 12, 30000) * np.where(dear, 10, 1)
    utility = -2 * np.log(price) + 4.6 * dear + 2 * quality
    model = fit(choice_table({"price": price, "quality": quality}, utility, 3, rng), resamples=0)
    share = first_share(model, price=[8.0, 12.0], quality=[0.5, 0.5])[0]
    assert share == pytest.approx(144 / (144 + 64), abs=0.025)


@pytest.mark.parametrize("tiers", [[1, 1, 2, 2, 3, 3], [1, 1, 1, 2, 2, 2], [1, 1, 1, 1, 1, 2]])
def test_ties_in_rankings_do_not_shrink_coefficients(tiers, rng):
    a, b = rng.random((2, 9000))
    table = ranking_table({"a": a, "b": b}, 4 * a - 2 * b, 6, rng)
    table = table.with_columns(rank=np.take(tiers, table["rank"] - 1), respondent="task")
    model = fit(table)
    assert model.family == "additive"
    assert_recovers(model, "a", 4, 0.5)


def test_a_wide_category_on_an_additive_truth_gets_no_interaction(rng):
    brand, (price, x) = rng.integers(300, size=9000), rng.random((2, 9000))
    worth, names = rng.normal(size=300), item_names(300)
    columns = {"brand": names[brand], "price": price, "x": x}
    model = fit(choice_table(columns, worth[brand] - 2 * price + x, 3, rng), resamples=0)
    for name in names[[worth.argmin(), worth.argmax()]]:
        share = first_share(model, brand=[name] * 2, price=[0.0, 1.0], x=[0.5, 0.5])[0]
        assert share == pytest.approx(expit(2), abs=0.025)


def test_willingness_to_pay_averages_slopes_over_every_row_of_a_large_table():
    rng = np.random.default_rng(3)
    data, table = survey(Truth.draw(rng, choquet=True), "choices", 100_000, rng)
    model = preflearn.fit(data, "choquet", resamples=0)
    found = model.coefficients()["estimate"].to_numpy()
    assert len(found) == 7
    exact = Truth(found[:3] * [-40, 10, 4], found[3:6], found[6]).payments(table)
    amounts = model.willingness_to_pay("price")["amount"].to_list()
    assert amounts == pytest.approx(list(exact.values()), rel=5e-5)
