import json
import math
from dataclasses import replace

import numpy as np
import pytest

from preflearn import PreflearnError
from preflearn.data.attributes import Attribute
from preflearn.fitting.model import FittedModel
from preflearn.guarantee import Guarantee
from preflearn.mobius import ScoringModel, Term
from preflearn.mobius.planted import planted_model
from preflearn.report import html, plots
from preflearn.utility import explanation
from preflearn.utility.coefficients import Coefficient
from preflearn.utility.draws import Draws
from preflearn.utility.identification import Identification, Unidentified
from preflearn.utility.values import ValueFunction
from preflearn.utility.wording import Wording, preference_words
from tests.report.test_page import personal_model, texts

NUMBER, VIEW = Attribute("size"), Attribute("view", "category", ("garden", "sea", "street"))
KNOTS = (0.0, 1.0, 2.0, 3.0, 4.0)


@pytest.mark.parametrize(
    ("attribute", "scale", "said"),
    [
        (NUMBER, ValueFunction((1.0, 0.0), (10.0, 25.5)), "lower is better (10 to 25.5)"),
        (NUMBER, ValueFunction((0, 0.7, 1, 0.6, 0.1), KNOTS), "best near 2 (0 to 4)"),
        (NUMBER, ValueFunction((1, 0, 0.2, 0.6, 0.9), KNOTS), "worst near 1 (0 to 4)"),
        (
            NUMBER,
            ValueFunction((0, 0.8, 0.9, 1, 1), KNOTS),
            "higher is better (0 to 4, mostly at the low end)",
        ),
        (NUMBER, ValueFunction((0, 0.7, 0.5, 0.4, 1), KNOTS), "higher is mostly better (0 to 4)"),
        (NUMBER, ValueFunction((0.0, 0.0), (0.0, 1.0)), "no effect"),
        (VIEW, ValueFunction((0.0, 1.0, 0.0)), "sea > garden = street"),
    ],
)
def test_a_scale_in_words(attribute, scale, said):
    assert preference_words(attribute, scale) == said


@pytest.mark.parametrize(
    ("shape", "names", "mass", "said"),
    [
        ("min", "ab", 1, "both a and b must be good"),
        ("min", "abc", 1, "a, b and c must all be good"),
        ("max", "ab", 1, "it is enough that a or b is good"),
        ("product", "ab", 1, "a and b reinforce each other"),
        ("min", "ab", -1, "a and b overlap: together they add less than apart"),
        ("max", "ab", -1, "a and b reinforce each other"),
    ],
)
def test_an_interaction_in_words(shape, names, mass, said):
    own = tuple(Term(shape, (name,), 0.25) for name in "abc")
    term = Term(shape, tuple(names), mass)
    model = ScoringModel(schema=tuple(map(Attribute, "abc")), terms=(*own, term))
    assert Wording(model.schema, model.terms).term_words(term) == said
    sign = "+" if mass > 0 else "−"
    values = ", ".join(f"v({name})" for name in names)
    formula = f"0.25 v(a) + 0.25 v(b) + 0.25 v(c) {sign} 1.00 {shape}({values})"
    assert model.explanation().formula == formula


def test_a_conditional_taste_names_its_conditions_and_no_main_direction():
    dish, wine = (
        Attribute("dish", "category", ("fish", "meat")),
        Attribute("wine", "category", ("red", "white")),
    )
    first, second = ValueFunction((1.0, 0.0)), ValueFunction((0.0, 1.0))
    terms = (
        Term("min", ("dish",), 0.0, (first,)),
        Term("min", ("wine",), 0.0, (first,)),
        Term("min", ("dish", "wine"), 0.5, (first, second)),
        Term("min", ("dish", "wine"), 0.5, (second, first)),
    )
    told = FittedModel(
        schema=(dish, wine), terms=terms, family="gai", sharpness=1, comparisons=9
    ).explanation()
    assert told.interactions[0].words == "a bonus when dish is fish and wine is white"
    assert {row.words for row in told.attributes} == {"it depends on other attributes"}


def hotel_model(**fields):
    """Lower prices and the sea are better; nothing could be learned about the season."""
    terms = (
        Term("min", ("price",), 0.75, (ValueFunction((1.0, 0.0), (50.0, 150.0)),)),
        Term("min", ("view",), 0.25, (ValueFunction((0.5, 1.0, 0.0)),)),
        Term("min", ("season",), 0.0, (ValueFunction((0.0, 0.0), (1.0, 4.0)),)),
    )
    return FittedModel(
        **{"family": "additive", "sharpness": 4.0, "comparisons": 2400} | fields,
        schema=(Attribute("price"), VIEW, Attribute("season")),
        terms=terms,
        identification=Identification((Unidentified("season", "is constant within tasks"),)),
    )


def league_model():
    """Ash beats Birch, and Cedar beats Elm, but those two pairs never met."""
    return FittedModel(
        schema=(Attribute("team", "item", ("Ash", "Cedar", "Birch", "Elm")),),
        terms=(Term("min", ("team",), 1.0, (ValueFunction((0.6, 1.0, 0.4, 0.0)),)),),
        family="additive",
        sharpness=2.0,
        comparisons=40,
        identification=Identification(groups=(("team", (0, 1, 0, 1)),)),
        draws=Draws(((0.0, 1.0, 2.0, 3.0),), (), ((0.0, 0.0, 0.3, 0.0, 0.0), (0.0,) * 5) * 20),
    )


@pytest.fixture
def views(command, tmp_path):
    """A model in the terminal, a notebook, the page and JSON."""

    def of(model):
        model.save(tmp_path / "model.json")
        data = command("explain", tmp_path / "model.json", "--json").out
        return str(model), model._repr_html_(), html(model), data

    return of


def test_the_formula_cannot_pass_for_coefficients(views):
    model = hotel_model(guarantee=Guarantee(0.83, 0.819, "respondent", 150, 2400))
    for view in (*views(model), repr(model)):
        assert "0.75 v(price)" in view
        assert "v is a value function" in view
    assert all("at least 81%, with about 95% confidence" in view for view in views(model))


def test_a_logit_model_shows_coefficients_and_its_likelihood(views):
    estimates = (
        Coefficient("price", None, -0.03, 0.002, 0.0025, -0.0349, -0.0251),
        Coefficient("view", "garden", 0.0),
        Coefficient("view", "sea", 0.5, 0.1, 0.125, 0.255, 0.745),
        Coefficient("season", None, None),
    )
    model = hotel_model(family="logit", estimates=estimates, tasks=1200, response="choice")
    model = replace(model, log_likelihood=-800.0, parameters=3.0)
    bic = 1600 + 3 * math.log(1200)
    for view in views(model):
        assert "Logit model of 3 attributes, from 1,200 choices" in view
        assert f"Log-likelihood -800.00, with 3 parameters: AIC 1606.0, BIC {bic:.1f}." in view
        assert "-0.03" in view
        assert "0.75 v(price)" not in view + repr(model)
    assert [" ".join(line.split()) for line in str(model).splitlines()[3:7]] == [
        "price -0.03000 0.00200 0.00250 (-0.0349 to -0.0251)",
        "view garden reference",
        "view sea 0.5000 0.100 0.125 (0.255 to 0.745)",
        "season no estimate",
    ]
    data = json.loads(views(model)[-1])
    assert (data["bic"], data["coefficients"][2]["robust_std_error"]) == (pytest.approx(bic), 0.125)


def test_an_attribute_without_an_estimate_gets_no_number_and_no_plot(views):
    model = hotel_model()
    assert all("is constant within tasks" in view for view in views(model))
    assert ["season", "no", "estimate"] in [line.split() for line in str(model).splitlines()]
    assert json.loads(views(model)[-1])["attributes"][2]["importance"] is None
    assert texts(plots.importances(model)) == ["price", "75%", "view", "25%"]
    assert [*plots.curves(model)] == ["price", "view"]
    joint = Term("min", ("price", "view"), 0.5, model.terms[0].scales + model.terms[1].scales)
    assert "season" not in texts(plots.interactions(replace(model, terms=(*model.terms, joint))))


def test_part_worths_name_the_groups_of_levels():
    apart = Identification(groups=(("view", (0, 1, 1)),))
    told = replace(hotel_model(), identification=apart).explanation()
    rows = [row[:4] for row in told.blocks(full=True)[-2].rows if row[0] != "season"]
    assert rows == [
        ("price", "", "50", "+0.375"),
        ("price", "", "150", "-0.375"),
        ("view", "1", "garden", "+0.000"),
        ("view", "2", "sea", "+0.125"),
        ("view", "2", "street", "-0.125"),
    ]


def test_groups_that_never_met_are_ranked_apart(views):
    model, teams = league_model(), {"team": ["Elm", "Birch", "Cedar", "Ash"]}
    table = model.ranking_table(teams).select("group", "rank", "alternative", "worst_rank")
    assert table.rows() == [(1, 1, "4", 2), (1, 2, "2", 2), (2, 1, "3", 1), (2, 2, "1", 2)]
    assert all("{Ash, Birch}, {Cedar, Elm}" in view for view in views(model))
    assert [line.split()[:3] for line in str(model).splitlines()[3:7]] == [
        ["1", "Ash", "+0.100"],
        ["1", "Birch", "-0.100"],
        ["2", "Cedar", "+0.500"],
        ["2", "Elm", "-0.500"],
    ]
    assert model.explanation().attributes[0].words == "Ash > Birch; Cedar > Elm"
    assert texts(plots.ranking(model, top=1))[::2] == ["1. Ash (group 1)", "1. Cedar (group 2)"]
    assert texts(plots.curves(model)["team"])[:2] == ["Ash (group 1)", "+0.100"]


def test_groups_that_never_met_have_no_winner():
    model = league_model()
    pairs = model.predictions({"team": ["Ash", "Cedar"]}, {"team": ["Elm", "Elm"]})
    assert pairs.rows() == [(0, "neither", None), (1, "a", pytest.approx(1 / (1 + math.exp(-2))))]
    why = model.why({"team": ["Ash"]}, {"team": ["Elm"]})
    assert (why.lead, why.probability, why.reasons) == (0, None, ())
    assert "never met" in str(why)
    tasks = model.task_columns({"team": ["Ash", "Elm", "Elm", "Cedar"]}, np.array([0, 0, 1, 1]))
    assert tasks["predicted"].tolist() == [False, False, False, True]
    assert np.isnan(tasks["probability"]).tolist() == [True, True, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_a_place_is_explained_by_what_rescoring_shows(seed, monkeypatch):
    monkeypatch.setattr(explanation, "_BLOCK", 32 if seed % 2 else 8)
    model, rng = planted_model(4, interactions=3, seed=seed), np.random.default_rng(seed)
    values = rng.random((21, 4))
    lost = []
    for column in range(4):
        changed = values.copy()
        some = np.sort(values[:: 1 if seed % 2 else 3, column])
        own = model.utilities.own(model.attributes[column], some)[0]
        changed[:, column] = some[np.argsort(own, kind="stable")[len(some) // 2]]
        lost.append(model.score(values) - model.score(changed))
    for row, reason in model.ranking_table(values).select("alternative", "reason").rows():
        own = np.array(lost)[:, int(row) - 1]
        side, column = (
            ("strong", own.argmax()) if own.max() > -own.min() else ("weak", own.argmin())
        )
        assert f"{side} on {model.attributes[column]}" in reason


def test_predict_asks_whether_known_ids_are_the_same_people(command, tmp_path):
    model, path, tasks = personal_model(), tmp_path / "model.json", tmp_path / "tasks.csv"
    model.save(path)
    tasks.write_text("respondent,task,price,size\n4,1,0.5,0.2\n4,1,0.5,0.8\n")
    refused = command("predict", path, tasks)
    assert (refused.status, "--same-respondents" in refused.err) == (2, True)
    for option, small_wins in ("--same-respondents", True), ("--new-respondents", False):
        rows = json.loads(command("predict", path, tasks, option, "--json").out)
        assert rows[0]["predicted"] == small_wins
    with pytest.raises(PreflearnError, match="--personal"):
        planted_model(3).person(4)
