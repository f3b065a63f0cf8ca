import json

import numpy as np
import pytest
from scipy.optimize import minimize

import preflearn
from preflearn import Comparisons, PreflearnError, fit
from preflearn.mobius import (
    Capacity,
    Complement,
    EquallyImportant,
    Forbidden,
    Importance,
    MoreImportant,
    Substitute,
)
from tests.decision.test_decide import DATA


def choices(count=300, seed=0):
    """Logit choices by 3 a + 2 b - c, with a liking for red."""
    rng = np.random.default_rng(seed)
    values, red = rng.random((3, 2, count)), rng.random((2, count)) < 0.5
    utility = np.tensordot([3, 2, -1], values, 1) + red
    first = (utility[0] - utility[1] + rng.logistic(size=count) < 0) * 1
    table = dict(zip("abc", values, strict=True)) | {"colour": np.where(red, "red", "blue")}
    return Comparisons(
        *({k: x[side, range(count)] for k, x in table.items()} for side in (first, 1 - first))
    )


@pytest.mark.parametrize("model", ["auto", "additive", "choquet", "multilinear", "gai"])
def test_the_fit_and_its_intervals_meet_the_statements(model):
    known = [
        MoreImportant("c", "b", 0.05),
        EquallyImportant("a", "colour"),
        Importance("a", at_most=0.3),
    ]
    fitted = fit(choices(), model, knowledge=known, resamples=100)
    rows = {name: figures for name, *figures in fitted.importances().rows()}
    assert rows["c"][0] - rows["b"][0] > 0.05 - 1e-6
    assert abs(rows["a"][0] - rows["colour"][0]) < 0.05 + 1e-6
    assert rows["a"][1] < rows["a"][0] <= rows["a"][2] + 0.005 < 0.31


def test_the_fit_is_the_likeliest_that_meets_them():
    data = choices(3000)
    better, worse = (side.values for side in data.sides())
    x = (better - worse) / np.ptp(data.alternatives.values, axis=0)
    limit = {"type": "ineq", "fun": lambda w: w[1] - w[0]}
    best = minimize(
        lambda w: np.logaddexp(0, -x @ w).mean(), np.zeros(4), constraints=limit, tol=1e-12
    )
    fitted = fit(data, "additive", knowledge=[MoreImportant("b", "a", 0)], resamples=0)
    assert -fitted.log_likelihood == pytest.approx(3000 * best.fun, abs=0.1)
    true = fit(data, "additive", knowledge=[MoreImportant("a", "b")], resamples=0)
    assert true.terms == fit(data, "additive", resamples=0).terms


@pytest.mark.parametrize("model", ["auto", "multilinear"])
def test_statements_on_interactions(model):
    known = [Complement("a", "b", 0.1), Substitute("a", "c", 0.05), Forbidden(["b", "c"])]
    fitted = fit(choices(), model, knowledge=known, resamples=50)
    capacity = Capacity.from_model(fitted)
    assert capacity.interaction("a, b") > 0.1 - 1e-6
    assert capacity.interaction("a, c") < -0.05 + 1e-6
    assert ("b", "c") not in [term.attributes for term in fitted.terms]


@pytest.mark.parametrize(
    ("model", "known", "words"),
    [
        ("logit", [MoreImportant("a", "b")], "takes no statements of importance"),
        ("additive", [Complement("a", "b")], "takes no statements of interactions"),
        ("cpnet", [MoreImportant("a", "b")], "need a scoring model"),
        ("auto", [MoreImportant("a", "b"), MoreImportant("b", "a")], "no model of this family"),
    ],
)
def test_what_cannot_be_met_is_refused(model, known, words):
    with pytest.raises(PreflearnError, match=words):
        fit(choices(40), model, knowledge=known)


def test_the_command_takes_statements_and_spans_all_items(command):
    options = "--items", DATA / "suppliers.csv", "--lower", "price", "--importance", "price=0.4,0.5"
    rows = json.loads(command("fit", DATA / "judgements.csv", *options, "--json").out)["attributes"]
    (price,) = (row for row in rows if row["name"] == "price")
    assert 0.4 - 1e-6 < price["importance"] < 0.5 + 1e-6
    assert "79 to 131" in price["words"]


def test_what_is_the_same_within_each_task_acts_through_an_interaction():
    data = preflearn.read(DATA / "cooks-judgements.csv", items=DATA / "cooks.csv")
    model = fit(data, "choquet")
    assert model.prefers(*data.sides()).tolist() == [1, 1]
    assert model.terms[2].mass == 0
    assert "f3" in model.terms[3].attributes
    assert model.importances().row(2) == ("f3", None, None, None)


def test_after_one_ranking_an_interval_holds_what_compatible_capacities_allow(tmp_path):
    fit(preflearn.read(DATA / "seven-students.csv")).save(tmp_path / "model.json")
    rows = preflearn.load(tmp_path / "model.json").importances().rows()
    ((low, high),) = (row[2:] for row in rows if row[0] == "E")
    assert low <= 0.04
    assert high >= 0.54


def test_a_category_that_some_answers_leave_level_can_still_matter():
    items = {"name": list("pqrs"), "size": [1, 2, 3, 5], "drive": ["rear", "front", "rear", "rear"]}
    data = preflearn.read({"winner": ["q", "s"], "loser": ["p", "r"]}, items=items)
    fitted = fit(data, knowledge=[MoreImportant("drive", "size")], resamples=20)
    importances = {name: own for name, own, *_ in fitted.importances().rows()}
    assert importances["drive"] > importances["size"]
