"""Interviews and online learners mean by each family what `fit` means."""

import numpy as np
import pytest

from preflearn import PreflearnError
from preflearn.elicit import Interview, OnlineLearner
from preflearn.utility.families import FAMILIES
from tests.elicit.respondents import agreement, conduct, dinners, planted_items, respondent


def by_interview(table, truth, family, **options):
    return conduct(Interview(table, family, **options), respondent(truth), 25).model


def online(table, truth, family):
    learner, verdict = OnlineLearner(table, family), respondent(truth)
    for i, j in np.random.default_rng(0).integers(len(table), size=(200, 2)).tolist():
        learner.observe(table[i], table[j], verdict(i, j))
    return learner.model


@pytest.mark.parametrize("learn", [by_interview, online])
def test_only_a_general_model_learns_a_conditional_taste(learn):
    unseen, truth = dinners(seed=1)
    general, additive = (learn(*dinners(), family) for family in ("gai", "additive"))
    assert agreement(general.score(unseen), truth) > 0.85
    assert agreement(additive.score(unseen), truth) < 0.78
    white, red = (
        {"dish": ["fish", "meat"], "wine": [wine] * 2, "price": [30] * 2, "distance": [4] * 2}
        for wine in ("white", "red")
    )
    assert general.prefers(white, red).tolist() == [1, -1]


@pytest.mark.parametrize("learn", [by_interview, online])
def test_only_a_general_model_learns_an_ideal_point(learn):
    table = np.random.default_rng(0).random((60, 2))
    truth = 0.1 * table[:, 1] - np.abs(table[:, 0] - 0.5)
    assert agreement(learn(table, truth, "gai").score(table), truth) > 0.85
    assert agreement(learn(table, truth, "additive").score(table), truth) < 0.7


@pytest.mark.parametrize("learn", [by_interview, online])
@pytest.mark.parametrize("family", ["additive", "choquet", "multilinear"])
def test_a_capacity_has_one_straight_value_function_an_attribute(learn, family):
    shapes = FAMILIES[family].shapes
    table, truth, directions = planted_items(1, 100, 4, (*shapes, "min")[0], 4 * bool(shapes))
    model = learn(table, truth, family)
    factors = {factor for term in model.terms for factor in term.factors}
    assert len(factors) == 4
    assert all(len(function.knots) == 2 for _, function in factors)
    assert {name: function.direction for name, function in factors} == directions
    joint = {term.shape for term in model.terms if len(term.attributes) > 1}
    assert joint <= set(shapes)
    assert bool(joint) == bool(shapes)
    assert agreement(model.score(table), truth) > 0.9


def test_a_general_model_keeps_a_declared_direction_against_the_answers():
    table, truth = dinners()
    model = by_interview(table, truth, "gai", directions={"price": +1})
    scores = [model.score(table.with_columns(price=price)) for price in range(10, 61, 2)]
    assert np.diff(scores, axis=0).min() > -1e-9
    assert len(model.terms) > 4


@pytest.mark.parametrize("family", ["auto", "choquet", "gai"])
def test_categories_of_many_levels_alone_are_learned(family):
    table = {
        "film": [f"film {x}" for x in range(70)] * 2,
        "town": [f"t{x // 2}" for x in range(140)],
    }
    interview, learner = Interview(table, family), OnlineLearner(table, family)
    first, second = interview.items.row(0), interview.items.row(5)
    interview.answer(0, 5, -1)
    learner.observe(first, second, -1)
    assert interview.model.prefers(first, second) == learner.predict(first, second) == -1


@pytest.mark.parametrize("kind", [Interview, OnlineLearner])
def test_logit_is_no_family_here(kind):
    with pytest.raises(PreflearnError, match="auto, additive, choquet, multilinear, gai, cpnet"):
        kind(dinners()[0], "logit")
