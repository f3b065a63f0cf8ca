from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import preflearn
from preflearn import Comparisons, PreflearnError
from preflearn.fitting import procedure
from preflearn.mobius.planted import planted_comparisons, planted_model
from tests.fitting.simulated import choices, hotel_utility, hotels


def fit(data, *arguments, **options):
    return preflearn.fit(data, *arguments, **{"resamples": 0} | options)


def interactions(model):
    return [term for term in model.terms if len(term.attributes) > 1]


@pytest.fixture(scope="module")
def survey():
    return choices(hotels, hotel_utility, 600)


@pytest.fixture(scope="module")
def model(survey):
    return preflearn.fit(survey)


def test_an_additive_truth_gets_no_interactions(model):
    assert (model.family, interactions(model)) == ("additive", [])
    assert [trial.path for trial in model.trials if trial.chosen] == ["additive"]
    assert len(model.trials) == 5
    assert sum(term.mass for term in model.terms) == pytest.approx(1)


def test_probabilities_are_close_to_the_true_ones(model):
    rng = np.random.default_rng(1)
    a, b = pl.DataFrame(hotels(rng, 500)), pl.DataFrame(hotels(rng, 500))
    true = 1 / (1 + np.exp(hotel_utility(b) - hotel_utility(a)))
    assert np.abs(model.probability(a, b) - true).mean() < 0.04
    assert model.prefers(a, a).tolist() == [0] * 500


def test_a_saved_model_is_the_same_model(model, survey, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = preflearn.load(tmp_path / "model.json")
    assert loaded == model
    assert loaded.score(survey.alternatives).tolist() == model.score(survey.alternatives).tolist()


@pytest.mark.parametrize(
    ("shape", "family"), [("min", "choquet"), ("max", "choquet"), ("product", "multilinear")]
)
def test_a_planted_interaction_is_found_in_any_units(shape, family):
    truth = planted_model(5, shape, interactions=1, seed=3)
    data = planted_comparisons(truth, 1500, noise=0.01)
    better, worse = (side.values * [100, -3, 1, -0.01, 7] + 5 for side in data.sides())
    found = fit(Comparisons(better, worse))
    largest = max(interactions(found), key=lambda term: abs(term.mass))
    assert found.family == family
    assert (largest.shape, largest.attributes) == (shape, truth.terms[-1].attributes)
    assert largest.mass == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("family", ["additive", "choquet", "multilinear", "gai"])
def test_declared_directions_hold_everywhere_even_against_the_data(family):
    data = planted_comparisons(planted_model(4, interactions=4), 400)
    directions = {"x1": 1, "x2": 1, "x3": -1, "x4": 1}
    model, points = (
        fit(data, family, directions=directions),
        np.random.default_rng(0).uniform(-1, 2, (2000, 4)),
    )
    for step, direction in zip(0.1 * np.eye(4), directions.values(), strict=True):
        assert (direction * (model.score(points + step) - model.score(points)) >= -1e-12).all()


def test_gai_finds_an_ideal_point_and_a_conditional_taste():
    def meals(rng, count):
        main, wine = (
            rng.choice(["fish", "meat", "pasta"], count),
            rng.choice(["red", "white"], count),
        )
        return {"sugar": rng.uniform(0, 10, count), "main": main, "wine": wine}

    def utility(x):
        white = (x["wine"] == "white").to_numpy()
        return np.where(x["main"] == "fish", 2, -1) * white - ((x["sugar"] - 4) ** 2 / 6).to_numpy()

    model = fit(choices(meals, utility, 1500))
    sugars = {"sugar": np.arange(11.0), "main": ["fish"] * 11, "wine": ["red"] * 11}
    white, red = (
        {"sugar": [4, 4], "main": ["fish", "meat"], "wine": [x, x]} for x in ("white", "red")
    )
    assert model.family == "gai"
    assert model.score(sugars).argmax() in (3, 4, 5)
    assert model.prefers(white, red).tolist() == [1, -1]
    assert "best near" in str(model)


def test_a_taste_that_turns_round_is_one_interaction_that_surely_matters():
    def meals(rng, count):
        return {name: rng.choice(list("ab"), count) for name in ("main", "wine", "bread")}

    def utility(x):
        return 2.0 * (x["main"] == x["wine"]).to_numpy() + (x["bread"] == "a").to_numpy()

    model = preflearn.fit(choices(meals, utility, 600))
    assert model.interactions().select("attributes", "found").rows() == [(["main", "wine"], 1.0)]
    assert model.importances()["low"].min() > 0.1


def test_the_model_depends_on_neither_row_order_nor_ids_nor_threads():
    data = planted_comparisons(planted_model(4), 300)
    better, worse = (side.values for side in data.sides())
    group, shuffle = np.arange(300) // 10, np.random.default_rng(0).permutation(300)
    first = fit(Comparisons(better, worse, group=group), resamples=10)
    renamed = [f"person {99 - person}" for person in group[shuffle]]
    second = fit(Comparisons(better[shuffle], worse[shuffle], group=renamed), resamples=10, jobs=2)
    assert first == second


def test_a_count_is_as_good_as_repeated_rows(survey):
    counts = np.random.default_rng(0).integers(3, size=len(survey))
    counted = fit(survey.replace(weight=counts.astype(float)), "additive")
    repeated = fit(survey.take(np.repeat(np.arange(len(survey)), counts)), "additive")
    table = survey.alternatives
    assert counted.score(table) == pytest.approx(repeated.score(table), abs=0.02)


def test_sampling_weights_move_the_model_but_add_no_evidence():
    rng = np.random.default_rng(0)
    low, high = np.sort(rng.random((2, 400, 1)), axis=0)
    likes_more = np.arange(400)[:, None] < 100
    better, worse = np.where(likes_more, high, low), np.where(likes_more, low, high)
    weights = np.where(likes_more[:, 0], 9.0, 1.0)
    plain, weighted, large = (
        fit(Comparisons(better, worse, sampling_weight=w)) for w in (None, weights, 1024 * weights)
    )
    assert (plain.prefers([[1]], [[0]]), weighted.prefers([[1]], [[0]])) == (-1, 1)
    assert large == weighted


def test_ties_pull_a_weight_to_zero():
    rng = np.random.default_rng(0)
    a = rng.random((200, 2))
    tie = np.arange(200) >= 100
    model = fit(
        Comparisons(a + np.where(tie[:, None], [0, 0.5], [0.5, 0.5]), a, tie=tie), "additive"
    )
    assert model.terms[0].mass > 0.8


def test_outside_the_range_the_order_holds_and_is_flagged(model):
    dear = {"price": [900, 1000, 100], "size": [20] * 3, "pool": ["yes"] * 3, "view": ["SEA"] * 3}
    assert np.argsort(model.score(dear)).tolist() == [1, 0, 2]
    assert model.ranking_table(dear)["outside"].to_list() == ["", "price", "price"]


def test_a_declared_range_is_the_scale(survey):
    model = fit(survey, "additive", ranges={"Price": (0, 500)})
    assert model.terms[0].scales[0].knots == (0, 500)


def test_after_a_pilot_all_the_data_choose_the_terms(monkeypatch):
    def utility(x):
        both = np.minimum((x["size"] - 10) / 30, (250 - x["price"]) / 200)
        return hotel_utility(x) + 1.2 * both.to_numpy()

    data = choices(hotels, utility, 20_000)
    direct = fit(data)
    monkeypatch.setattr(procedure, "PILOT_ENTRIES", 600)
    found = fit(data)
    assert [term.attributes for term in interactions(found)] == [("price", "size")]
    assert found.log_likelihood == pytest.approx(direct.log_likelihood, abs=2)


@pytest.mark.parametrize("count", [6, 150])
def test_items_without_attributes_get_bradley_terry_worths(count):
    rng = np.random.default_rng(0)
    worth, (a, b) = rng.normal(size=count), rng.integers(count, size=(2, 60 * count))
    first = worth[a] - worth[b] + rng.logistic(size=len(a)) > 0
    names = np.array([f"team {number:03}" for number in range(count)])
    table = {"winner": names[np.where(first, a, b)], "loser": names[np.where(first, b, a)]}
    model = preflearn.fit(preflearn.read(table))
    found = model.worths().select(pl.col("worth", "low", "high") * model.sharpness).to_numpy()
    true = worth - worth.mean()
    assert np.abs(found[:, 0] - true).mean() < 0.25
    assert ((found[:, 1] < true) & (true < found[:, 2])).mean() > 0.8
    assert model.guarantee.lower > 0.5


@pytest.mark.parametrize("family", ["auto", "choquet", "multilinear", "gai", "cpnet"])
@pytest.mark.parametrize("count", [1, 3])
def test_very_little_data_fits_and_promises_nothing(family, count):
    rng = np.random.default_rng(0)
    model = preflearn.fit(Comparisons(rng.random((count, 2)) + 1, rng.random((count, 2))), family)
    assert (model.guarantee.enough, model.guarantee.lower) == (False, 0)
    assert "too little data" in str(model.explanation())


def test_a_taste_for_balance_is_learned_from_the_papers_two_examples():
    data = Comparisons([[0.5, 0.5], [0.5, 0.5]], [[0, 1], [1, 0]])
    assert fit(data, "choquet").prefers(*data.sides()).tolist() == [1, 1]


def test_constant_and_copied_columns_are_named(caplog):
    rng = np.random.default_rng(0)
    better, worse = ({"x": x, "cents": 100 * x, "city": ["Lyon"] * 20} for x in rng.random((2, 20)))
    fit(Comparisons(better, worse))
    assert "'city' never varies" in caplog.text
    assert "'cents' is 'x' in other units" in caplog.text


def test_a_missing_value_is_left_out_and_named(caplog):
    model = fit(Comparisons([[2, 1], [np.nan, 9], [3, 1]], [[1, 1], [5, 0], [1, 2]]))
    assert model.comparisons == 2
    assert "left out 1 comparison with a missing value in x1: row 1" in caplog.text
    with pytest.raises(PreflearnError, match="row 0, column 'x2': the value is missing"):
        model.score([[1, None]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "forest"}, "model must be one of auto"),
        ({"seed": -1}, "seed must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"personal": True}, "who answered"),
        ({"directions": {"colour": 1}}, "lacks the column 'colour'"),
        ({"directions": {"view": 1}}, "'view' is a category"),
        ({"directions": {"price": 2}}, r"\+1 or -1"),
        ({"ranges": {"price": (5, 5)}}, "lowest and highest"),
        ({"max_parents": 2}, "max_parents: no such option"),
        ({"model": "cpnet", "parents": 2}, "parents: no such option"),
    ],
)
def test_bad_options_are_named(survey, options, message):
    with pytest.raises(PreflearnError, match=message):
        preflearn.fit(survey, **options)


def test_too_many_attributes_are_refused():
    with pytest.raises(PreflearnError, match="too many attributes"):
        preflearn.fit(Comparisons(*np.random.default_rng(0).random((2, 5, 1001))))


def test_an_unseen_category_is_named(model):
    with pytest.raises(PreflearnError, match="column 'view': 'lake' is not one of garden, sea"):
        model.score({"price": 1, "size": 1, "pool": True, "view": "lake"})


def test_one_real_curve_does_not_bend_the_other_attributes():
    def drinks(rng, count):
        return {"sweet": rng.uniform(0, 10, count), "price": rng.uniform(10, 50, count)}

    def utility(x):
        return (-0.2 * (x["sweet"] - 5) ** 2 - 0.03 * x["price"]).to_numpy()

    models = [fit(choices(drinks, utility, 400, seed), "gai") for seed in range(8)]
    cheap, dear = ({"sweet": [5], "price": [price]} for price in (10, 200))
    assert all(model.prefers(cheap, dear) == 1 for model in models)
    assert all(len(model.terms[0].scales[0].knots) > 2 for model in models)
    assert sum(len(model.terms[1].scales[0].knots) == 2 for model in models) >= 7


@pytest.mark.parametrize("side", [0, 1])
def test_one_outlier_changes_little_and_is_named(survey, model, side, caplog):
    values = survey.alternatives.values.copy()
    values[(survey.better, survey.worse)[side][7], 0] = 25_000
    spoilt = fit(survey.replace(alternatives=replace(survey.alternatives, values=values)))
    assert [t.mass for t in spoilt.terms] == pytest.approx([t.mass for t in model.terms], abs=0.03)
    assert "row 7, column 'price': 25000 is far from the rest" in caplog.text


def test_a_level_that_was_never_compared_gets_no_worth():
    items = {"id": list("abcd"), "size": [1, 2, 3, 4], "colour": ["red", "blue", "red", "green"]}
    data = preflearn.read({"winner": list("abc"), "loser": list("bca")}, items=items)
    with pytest.raises(PreflearnError, match="'green' is not one of blue, red"):
        fit(data).score(items)


def test_data_without_any_signal_prefer_nothing():
    a, b = np.random.default_rng(0).random((2, 100, 3))
    assert not fit(Comparisons(a, b, tie=[True] * 100)).prefers(a, b).any()


def matches(count, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(12, size=(2, count))
    first = (a - b) / 4 + rng.logistic(size=count) > 0
    return np.where(first, a, b)[a != b], np.where(first, b, a)[a != b]


def test_the_spelling_of_items_does_not_matter():
    models = [
        fit(preflearn.read({"winner": names[matches(150)[0]], "loser": names[matches(150)[1]]}))
        for names in (np.array(list("abcdefghijkl")), np.array(list("zyxwvutsrqpo")))
    ]
    assert models[0].guarantee == models[1].guarantee
    assert models[0].worths()["worth"].to_list() == pytest.approx(models[1].worths()["worth"][::-1])


@pytest.mark.parametrize("total", [1000, 1000.5, 10**7])
def test_tallies_of_any_size_give_the_true_probabilities(total):
    a, b = np.nonzero(~np.eye(6, dtype=bool))
    names = np.array(list("abcdef"))
    table = {"winner": names[a], "loser": names[b], "n": total / (1 + np.exp((b - a) / 4))}
    model = fit(preflearn.read(table, weight="n"))
    assert model.probability({"item": "e"}, {"item": "a"}) == pytest.approx(0.731, abs=0.02)
    assert model.guarantee.lower > 0.6


def test_a_model_that_never_saw_none_of_these_refuses_it():
    table = {"task": [1, 1, 2, 2], "chosen": [1, 0, 0, 0], "x": [2, 1, 3, 4]}
    model = fit(preflearn.read(table))
    with pytest.raises(PreflearnError, match="never seen"):
        preflearn.evaluate(model, preflearn.read(table, no_choice="none"))


def test_an_unsound_model_does_not_replace_a_file(model, tmp_path):
    unsound = replace(model, terms=(replace(model.terms[0], mass=np.nan), *model.terms[1:]))
    with pytest.raises(PreflearnError, match="unsound"):
        unsound.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"family":"additive"', '"family":"x"'),
        ('"unit":"alternative"', '"unit":"x"'),
        ('"sharpness":', '"sharpness":-'),
        ('"kind":"number"', '"kind":"category"'),
        ('"name":"size"', '"name":"price"'),
        ('"chance":null', '"chance":0.5'),
    ],
)
def test_an_edited_model_file_is_refused(model, tmp_path, old, new):
    model.save(path := tmp_path / "model.json")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(PreflearnError, match="damaged"):
        preflearn.load(path)
