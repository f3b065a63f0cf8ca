import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons, read
from preflearn.data.canonical import canonical
from preflearn.data.folds import (
    Folds,
    components,
    folds_within_respondents,
    pair_units,
    units,
    variance_of_sum,
)
from tests.data.answers import KINDS, said, simulated

seeds, kinds = st.integers(0, 10**6), st.sampled_from(KINDS)
WEB = {"items": 60, "tasks": 100, "levels": 50}


def held_out(data, seed=0):
    data = canonical(data)
    return Folds(data, units(data), seed=seed)


@pytest.mark.parametrize(
    ("kind", "shape", "unit", "whole"),
    [
        ("choice", {"people": 6}, "respondent", True),
        ("choice", {"people": 4}, "task", True),
        ("choice", WEB, "alternative", False),
        ("ranking", WEB | {"items": 100_000}, "alternative", True),
        ("ratings", {"people": 6}, "respondent", True),
        ("ratings", {}, "alternative", True),
    ],
)
def test_the_unit_follows_the_documented_rules(kind, shape, unit, whole):
    found = held_out(simulated(0, kind, **shape)).units
    assert (found.kind, found.whole) == (unit, whole)
    assert found.count == len(set(found.of_entry)) or unit == "task"


def test_bare_items_are_held_out_by_answer():
    names = [f"item {number % 30}" for number in range(90)]
    rated = held_out(read({"item": names, "rating": np.arange(90) % 4})).units
    played = held_out(read({"winner": names[1:], "loser": names[:-1]})).units
    assert [(x.kind, x.count) for x in (rated, played)] == [("rating", 90), ("task", 89)]


def test_none_of_these_does_not_tie_the_choices_together():
    x = np.random.default_rng(0).random((2, 100))
    held = held_out(read({"choice": ["A", "B", "none", "A"] * 25, "x_A": x[0], "x_B": x[1]}))
    assert [held.test(fold).tasks for fold in range(5)] == [20] * 5


@given(seeds, kinds, st.sampled_from([None, 8]))
def test_whole_units_part_the_answers(seed, kind, people):
    held = held_out(simulated(seed, kind, people=people, counts=True), seed)
    tests = [held.test(fold) for fold in range(5)]
    assert sum(map(said, tests), Counter()) == said(held.data)
    assert sum(len(set(held.test_units(fold))) for fold in range(5)) == held.units.count
    assert len({x for fold in range(5) for x in held.test_units(fold)}) == held.units.count
    for fold, test in enumerate(tests):
        train = held.train(fold)
        assert said(train) + said(test) == said(held.data)
        assert len(held.test_units(fold)) == len(test.responses.rows)
        if held.units.kind == "respondent":
            assert not set(train.responses.group) & set(test.responses.group)


@given(seeds, kinds)
def test_no_alternative_is_in_both_training_and_test(seed, kind):
    held = held_out(simulated(seed, kind, **WEB), seed)
    for fold in range(5):
        train, test = held.train(fold), held.test(fold)
        assert len(train)
        assert not set(train.responses.rows) & set(test.responses.rows)
        pairs = test.sampled_pairs(10, seed)
        assert np.array_equal(pair_units(pairs, held.test_units(fold)), [pairs.better, pairs.worse])


def test_a_count_is_split_among_the_folds():
    held = held_out(Comparisons({"x": [1, 2, 3]}, {"x": [2, 1, 1]}, weight=[3000, 1e9, 0.5]))
    tests = [held.test(fold).responses for fold in range(5)]
    assert sum(test.weight.sum() for test in tests) == pytest.approx(1e9 + 3000.5, abs=1e-3)
    for fold, test in enumerate(tests):
        assert 500 < test.weight[test.lines == 0].sum() < 700
        assert 1000 < len(test) == len(set(held.test_units(fold))) < 100_000


def test_within_respondents_a_choice_stays_whole():
    data = canonical(simulated(0, "choice", tasks=100, people=4, items=400, levels=50))
    held = folds_within_respondents(data)
    sizes = np.array([np.bincount(held.test(fold).responses.group) for fold in range(5)])
    assert np.ptp(sizes, axis=0).max() <= 1
    assert said(held.train(0)) + said(held.test(0)) == said(data)


def test_within_respondents_a_single_ranking_is_cut():
    person, rank = np.divmod(np.arange(60), 10)
    table = {"respondent": person, "rank": rank + 1, "x": np.random.default_rng(0).random(60)}
    held = folds_within_respondents(canonical(read(table)))
    for fold in range(5):
        train, test = held.train(fold).responses, held.test(fold).responses
        assert (train.sizes.tolist(), test.sizes.tolist()) == ([8] * 6, [2] * 6)
        assert not set(train.rows) & set(test.rows)


@given(seeds)
def test_components_agree_with_the_closure_of_the_edges(seed):
    edges = np.random.default_rng(seed).integers(20, size=(2, 15))
    near = np.eye(20, dtype=bool)
    near[*edges] = near[*edges[::-1]] = True
    assert components(edges, 20).tolist() == np.linalg.matrix_power(near, 20).argmax(1).tolist()


@given(seeds)
def test_variance_sums_the_products_of_terms_that_share_a_unit(seed):
    rng = np.random.default_rng(seed)
    units, residuals = rng.integers(8, size=(2, 25)), rng.random(25)
    expected = sum(
        residuals[i] * residuals[j]
        for i, j in itertools.product(range(25), repeat=2)
        if set(units[:, i]) & set(units[:, j])
    )
    assert variance_of_sum(residuals, units) == pytest.approx(expected)
