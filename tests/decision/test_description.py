"""The command and Python take a problem in the same way."""

import json

import numpy as np
import pytest

import preflearn
from preflearn import decide
from preflearn.decision import conflicts, robust_answers
from preflearn.elicit import Interview
from preflearn.files.read import read_alternatives
from preflearn.mobius import MoreImportant, solve
from preflearn.mobius.compatible import CompatibleSet
from preflearn.mobius.problem import Problem
from preflearn.report import html
from tests.decision.test_decide import COSTS, DATA

VANS = {
    "id": ["v1", "v2", "v3", "v4"],
    "name": ["Arden", "Brio", "Corso", "Dalia"],
    "speed": [3, 5, 9, 1],
    "room": [2, 4, 1, 8],
}
SCALES = """<XMCDA><criteria><criterion id="cost"><scale><quantitative>
<preferenceDirection>min</preferenceDirection>
<minimum><real>0</real></minimum><maximum><real>20</real></maximum>
</quantitative></scale></criterion></criteria><performanceTable>{}</performanceTable></XMCDA>"""
PERFORMANCE = """<alternativePerformances><alternativeID>{}</alternativeID><performance>
<criterionID>cost</criterionID><value><real>{}</real></value></performance></alternativePerformances>"""


def test_the_items_that_were_read_need_not_be_given_again():
    data = preflearn.read(DATA / "judgements.csv", items=DATA / "suppliers.csv")
    assert (len(data.alternatives), len(data.items)) == (11, 15)
    items = read_alternatives(DATA / "suppliers.csv")
    for learn in (solve, preflearn.fit):
        model = learn(data, directions=COSTS)
        assert model.score(items) == pytest.approx(
            learn(data.replace(items=None), directions=COSTS, items=items).score(items)
        )
        price = next(x for x in model.terms if x.attributes == ("price",)).scales[0]
        assert (price.knots[0], price.knots[-1]) == (79, 131)
    a, b = items.take([0]), items.take([1])
    own = robust_answers(data, a, b, directions=COSTS, straight=True)
    assert own.equals(robust_answers(data, a, b, directions=COSTS, straight=True, items=items))
    assert len(decide(data, directions=COSTS).table) == 15


def test_an_unjudged_item_shows_that_values_are_no_utilities():
    items = {"name": list("pqr"), "x": [0.2, 0.9, 7.0]}
    data = preflearn.read({"winner": ["q"], "loser": ["p"]}, items=items)
    assert "value function" in conflicts(data).models


def test_codes_are_found_among_all_the_items():
    items = {"name": list("pqrs"), "colour_code": [1, 2, 3, 4], "size": [5, 5, 5, 5]}
    data = preflearn.read({"winner": ["p"], "loser": ["q"]}, items=items)
    assert sorted(decide(data, items).winners) == ["p", "r", "s"]


def test_a_file_of_items_keeps_the_options_that_it_was_read_with(tmp_path):
    (path := tmp_path / "items.csv").write_text("name;price\np;1,500\nq;2\nr;1,250\n")
    data = preflearn.read({"winner": ["p"], "loser": ["q"]}, items=path, decimal=",")
    assert decide(data, path, {"price": -1}).table["best_rank"].to_list() == [2, 3, 1]


def test_letters_that_name_ranked_items_are_kept():
    decision = decide(preflearn.read(DATA / "seven-students.csv"))
    assert decision.table["item"].to_list() == list("abcdefg")


def test_names_are_shown_beside_ids():
    data = preflearn.read({"winner": ["v1", "v3"], "loser": ["v2", "v4"]}, items=VANS)
    decision = decide(data, VANS)
    assert decision.table.select("item", "name").rows()[0] == ("v1", "Arden")
    assert decision.conflict.statements == ("Arden over Brio (row 0)",)
    assert "Brio is at least as good as Arden" in str(decision)
    assert set(decision.question) == {"v2", "v3"}
    assert "Corso (v3)" in str(decision)
    assert "v2" not in "".join(decision.verdict())
    assert json.loads(json.dumps(decision.table.to_dicts())) == decision.data()["table"]
    by_name = preflearn.read({"winner": ["Corso"], "loser": ["Dalia"]})
    assert sorted(decide(by_name, VANS).winners) == ["v2", "v3"]


def test_what_a_file_of_items_declares_holds_everywhere(tmp_path):
    rows = "".join(PERFORMANCE.format(*x) for x in (("p", 5), ("q", 9), ("r", 3)))
    (path := tmp_path / "items.xml").write_text(SCALES.format(rows))
    pair = {"winner": ["p"], "loser": ["q"]}
    data = preflearn.read(pair, items=path)
    for given in (None, preflearn.read(pair), data):
        decision = decide(given, path)
        assert (decision.winners, decision.conflict) == (["r"], None)
    assert not conflicts(data)
    assert solve(data).score({"cost": [0, 10, 20]}) == pytest.approx([1, 0.5, 0])
    assert robust_answers(data, [[1]], [[2]])["answer"].to_list() == ["necessarily"]
    assert Interview(read_alternatives(path)).plan.directions == {"cost": -1}
    assert decide(None, path, {"COST": 1}).winners == ["q"]


def test_judgements_by_value_take_the_order_of_the_items_grades():
    table = {"name": list("pqr"), "grade": ["C", "B", "A"]}
    items = read_alternatives(table, order={"grade": list("CBA")})
    data = preflearn.Comparisons({"grade": ["B"]}, {"grade": ["C"]})
    assert decide(data, items).winners == ["r"]


def test_items_of_one_name_are_told_apart():
    decision = decide(None, {"name": ["p", "q", "r", "s", "p"], "size": [1, 2, 3, 4, 5]})
    assert decision.table["item"].to_list() == ["p (row 0)", "q", "r", "s", "p (row 4)"]
    assert decision.verdict() == ["p (row 4) is first in every model."]


def test_items_that_differ_in_nothing_are_not_called_a_conflict():
    with pytest.raises(preflearn.PreflearnError, match="differ in no attribute"):
        decide(None, {"name": ["p", "q"], "colour": ["red", "red"]})


def test_the_model_is_not_said_to_keep_what_was_set_aside():
    decision = decide(preflearn.read({"winner": ["v1"], "loser": ["v2"]}, items=VANS))
    assert "keeps every other statement" in str(decision)
    assert "keeps every other statement" in html(decision)


def test_an_interview_takes_the_limit_on_terms_that_many_attributes_call_for():
    items, known = np.random.default_rng(0).random((4, 13)), [MoreImportant("x1", "x2")]
    with pytest.raises(preflearn.PreflearnError, match="max_size="):
        Interview(items, knowledge=known)
    assert len(Interview(items, knowledge=known, max_size=2).question()) == 2


def test_building_the_compatible_set_heeds_the_deadline():
    data = preflearn.Comparisons([[1.0, 0.0]], [[0.0, 1.0]])
    with pytest.raises(TimeoutError):
        CompatibleSet(Problem.of(data), [], deadline=-np.inf)


def test_a_far_item_that_was_not_judged_leaves_a_fit_its_compatible_ranges():
    values = np.random.default_rng(0).random((2, 300)) + 1
    values[0, -1] = 1e6
    items = {"name": [f"p{k}" for k in range(300)], "size": values[0], "speed": values[1]}
    data = preflearn.read({"winner": ["p0", "p2"], "loser": ["p1", "p3"]}, items=items)
    assert preflearn.fit(data, resamples=20).compatible
