import json
from itertools import pairwise

import numpy as np
import pytest

import preflearn
from preflearn import PreflearnError
from preflearn.elicit import OnlineLearner
from preflearn.elicit.items import interview_items
from preflearn.elicit.online_scoring import scoring_learner
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.utility.families import FAMILIES
from tests.elicit.respondents import hotels, planted_items


@pytest.mark.parametrize("family", ["additive", "choquet", "multilinear", "gai"])
def test_the_model_predicts_as_the_learner_does_even_outside_the_ranges(family):
    table = hotels(30).drop("name").with_columns(same=1)
    learner = OnlineLearner(interview_items(table).take(np.arange(6)), family)
    for row in range(29):
        a, b = table[row], table[row + 1]
        expected = learner.model.prefers(a, b)[0]
        assert learner.observe(a, b, (1, -1, 0, 1)[row % 4]) == expected
    assert learner.seen == 22


@pytest.mark.parametrize("family", ["additive", "choquet", "multilinear", "gai"])
def test_features_are_the_terms_of_the_model(family):
    items, rng = interview_items(hotels(30)), np.random.default_rng(0)
    learner = scoring_learner(items.take(np.arange(6)), FAMILIES[family])
    for first, second in pairwise(items.values):
        learner.observe(first, second, +1)
    arow = getattr(learner, "arow", learner)
    arow.mean = rng.normal(size=len(arow.mean))
    scores = learner.model().score(items)
    assert arow.differences(items.values) @ arow.mean == pytest.approx(scores[::2] - scores[1::2])


def test_mistakes_die_down():
    data = planted_comparisons(planted_model(5), 1000, noise=0)
    learner = OnlineLearner(data.alternatives).follow(data)
    first, *_, last = record = learner.record()
    assert sum(stretch.mistakes for stretch in record) == learner.mistakes
    assert (first.first, last.last) == (1, 1000)
    assert last.mistakes < first.mistakes < 40


def test_an_adversary_runs_out_of_mistakes():
    table, truth, _ = planted_items(0, items=60, interactions=0)
    better, worse = np.nonzero(truth[:, None] > truth + 0.03)
    learner = OnlineLearner(table)
    for _ in range(300):
        scores = learner.model.score(table)
        if not len(wrong := np.flatnonzero(scores[better] <= scores[worse])):
            break
        closest = wrong[(truth[better] - truth[worse])[wrong].argmin()]
        learner.observe(table[better[closest]], table[worse[closest]], +1)
    assert 5 < learner.mistakes == learner.seen < 100 < len(better)


def test_refusals_name_the_cause():
    learner = OnlineLearner(table := hotels().drop("name"))
    with pytest.raises(PreflearnError, match="one alternative"):
        learner.predict(table[:2], table[:2])
    with pytest.raises(PreflearnError, match="an answer must be"):
        learner.observe(table[0], table[1], 2)
    with pytest.raises(PreflearnError, match="two rows must differ"):
        OnlineLearner(table[0])


def test_the_command_counts_and_saves(command, tmp_path):
    rows = [f"{price},{price + 7},A" for price in range(20)]
    (tmp_path / "in.csv").write_text("\n".join(["price_A,price_B,choice", *rows]))
    result = command("online", tmp_path / "in.csv", "--json", "-o", tmp_path / "model.json")
    assert json.loads(result.out).items() >= {"comparisons": 20, "mistakes": 1}.items()
    assert preflearn.load(tmp_path / "model.json").prefers({"price": 3}, {"price": 9}) == [1]
    assert "1 mistake in 20 comparisons" in command("online", tmp_path / "in.csv").out
