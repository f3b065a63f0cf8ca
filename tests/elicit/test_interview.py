import numpy as np
import polars as pl
import pytest

import preflearn
from preflearn import PreflearnError
from preflearn.elicit import Interview
from tests.elicit.respondents import agreement, conduct, hotels, planted_items, respondent


def hotel_scores(table):
    view = table["view"].replace_strict({"sea": 0.6, "street": 0.0, "garden": 0.3})
    value = view - table["price"] / 250 - table["distance"] / 20
    return (value + 0.3 * (table["breakfast"] == "yes").cast(float)).to_numpy()


def test_twenty_questions_order_nine_pairs_in_ten():
    shares = []
    for seed in range(4):
        table, truth, _ = planted_items(seed)
        model = conduct(Interview(table, seed=seed), respondent(truth), 20).model
        shares.append(agreement(model.score(table), truth))
    assert np.mean(shares) > 0.9


@pytest.mark.parametrize("family", ["auto", "additive", "choquet", "multilinear", "gai"])
def test_learns_numbers_flags_and_categories_in_their_own_units(family, tmp_path):
    table, others = hotels(), hotels(seed=1)
    interview = conduct(Interview(table, family), respondent(hotel_scores(table)), 18)
    interview.model.save(tmp_path / "model.json")
    model = preflearn.load(tmp_path / "model.json")
    assert model.attributes == ("price", "distance", "breakfast", "view")
    assert agreement(model.score(others), hotel_scores(others)) > 0.85
    assert np.array_equal(model.score(table), interview.standing.scores)
    assert interview.standing.best == model.score(table).argmax()
    assert family != "additive" or len(model.terms) == 4


def test_a_general_model_finds_a_peak():
    warmth = np.linspace(10, 30, 41)
    truth = -np.abs(warmth - 20.1)
    interview = conduct(Interview({"warmth": warmth}, "gai"), respondent(truth), 10)
    assert agreement(interview.standing.scores, truth) > 0.9


def test_declared_directions_hold_against_the_answers():
    table = hotels()
    interview = Interview(table, directions={"Price": +1})
    conduct(interview, respondent(-table["price"].to_numpy()), 5)
    functions = [s for term in interview.model.terms for name, s in term.factors if name == "price"]
    assert {function.direction for function in functions} == {1}


def test_survives_a_wrong_first_answer():
    table, truth, _ = planted_items(5)
    interview = Interview(table)
    interview.answer(truth.argmin(), truth.argmax(), +1)
    assert agreement(conduct(interview, respondent(truth), 24).standing.scores, truth) > 0.86


def test_ties_teach_that_an_attribute_does_not_matter():
    table = {"price": [1, 1, 2, 2, 3, 3], "colour": [0, 9, 0, 9, 0, 9]}
    interview = Interview(table, "additive")
    for row in (0, 2, 4):
        interview.answer(row, row + 1, 0)
    interview.answer(0, 2, +1)
    price, colour = interview.model.terms
    assert colour.mass < 0.1 < price.mass
    assert interview.comparisons.tie.tolist() == [True, True, True, False]


def test_never_repeats_a_pair_or_asks_about_equal_items():
    interview = Interview({"x": [1, 2, 3, 4, 4], "y": [3, 1, 4, 2, 2], "same": [7] * 5})
    asked = []
    for verdict in (1, None, 0, -1, None, 1):
        assert interview.question() == interview.question()
        asked.append(frozenset(interview.question()))
        interview.answer(*interview.question(), verdict)
    assert len(set(asked)) == 6
    assert interview.exhausted
    assert len(interview.model.terms) >= 3
    with pytest.raises(PreflearnError, match="no question is left"):
        interview.question()


def test_a_skip_teaches_nothing():
    interview = Interview(hotels())
    model, pair = interview.model, interview.question()
    interview.skip()
    assert interview.model == model
    assert set(interview.question()) != set(pair)


def test_undoing_and_replaying_are_exact():
    table = hotels(12)
    interview = conduct(Interview(table, seed=3), respondent(hotel_scores(table)), 2)
    before = interview.question(), interview.model
    conduct(interview, lambda i, j: 1, 10)
    for _ in range(10):
        interview.undo()
    assert (interview.question(), interview.model) == before
    again = Interview(table, seed=3)
    for answer in interview.answers:
        again.answer(*answer)
    assert (again.question(), again.model) == before


def test_the_best_item_is_settled_only_when_the_answers_show_it():
    table = hotels(10)
    truth, interview = hotel_scores(table), Interview(table)
    assert interview.standing.confidence < 0.5
    while not interview.standing.settled:
        conduct(interview, respondent(truth), 1)
    assert 3 < len(interview.answers) < 25
    assert interview.standing.ranking[0] == interview.standing.best == truth.argmax()


def test_items_that_have_only_names_are_ranked():
    interview = Interview({"film": list("abcdefg")})
    truth = np.array([3, 0, 6, 1, 5, 2, 4])
    assert agreement(conduct(interview, respondent(truth), 16).standing.scores, truth) > 0.9


@pytest.mark.parametrize(
    ("table", "attributes"),
    [
        ({"colour": ["red", "blue", "green"], "size": ["S", "L", "S"]}, ("colour", "size")),
        ({"hotel": ["Astor", "Ritz", "Savoy"], "price": [3, 1, 2]}, ("price",)),
        ({"price": [3, 1, 1], "Name": ["Astor", "Ritz", "Savoy"]}, ("price",)),
        ({"hotel_id": [7, 4, 9], "paid": [3, 1, 2]}, ("paid",)),
    ],
)
def test_ids_are_no_attributes_but_levels_are(table, attributes):
    assert Interview(table).model.attributes == attributes


def test_a_constant_lies_inside_the_models_range():
    table = {"price": [1, 2, 3], "seats": [5, 5, 5]}
    for model in (Interview(table).model, preflearn.elicit.OnlineLearner(table).model):
        assert model.outside({"price": [2, 2], "seats": [5, 1]})[:, 1].tolist() == [False, True]


def test_made_up_outcomes_get_rows_after_the_items():
    interview = Interview({"x": [0, 1], "y": [0, 1]})
    assert [interview.row_number(x) for x in ((1.0, 1.0), (0.0, 1.0), (0.0, 1.0))] == [1, 2, 2]
    assert (len(interview.items), interview.outcomes.row(2)) == (2, {"x": 0, "y": 1})


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Interview({"x": [1, 1]}), "two items that differ"),
        (lambda: Interview(np.zeros((0, 2))), "two items that differ"),
        (lambda: Interview(np.eye(201)), "200 attributes"),
        (lambda: Interview(pl.DataFrame({"x": [1, None, 2]})), "row 1, column 'x'"),
        (lambda: Interview(hotels(), "tree"), "model must be"),
        (lambda: Interview(hotels(), seed=-1), "seed"),
        (lambda: Interview(hotels(), made_up=True), "cpnet"),
        (lambda: Interview(hotels(), directions={"cost": 1}), "'cost'"),
        (lambda: Interview(hotels(), directions={"view": 1}), "category"),
        (lambda: Interview(hotels(), directions={"price": 2}), "direction of 'price'"),
        (lambda: Interview(hotels()).answer(0, 40, 1), "0 to 39"),
        (lambda: Interview(hotels()).answer(-1, 2, 1), "0 to 39"),
        (lambda: Interview(hotels()).answer(2, 2, 1), "itself"),
        (lambda: Interview(hotels()).answer(1, 2, "yes"), "an answer must be"),
        (lambda: Interview(hotels()).undo(), "no answer to undo"),
    ],
)
def test_refusals_name_the_cause(attempt, cause):
    with pytest.raises(PreflearnError, match=cause):
        attempt()
