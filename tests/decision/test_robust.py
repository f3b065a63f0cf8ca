from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons, PreflearnError
from preflearn.decision import conflicts, inconsistency, robust_answers
from preflearn.mobius import MoreImportant
from preflearn.mobius.planted import planted_comparisons, planted_model
from tests.mobius.lp_twin import SHAPE_SETS, Twin, awkward, some_knowledge

SETTINGS = {
    "seed": st.integers(0, 10**6),
    "shapes": st.sampled_from(SHAPE_SETS),
    "max_size": st.sampled_from([None, None, 2]),
    "known": st.sampled_from([0, 0, 1, 2]),
}


@given(**SETTINGS)
def test_ranges_match_the_program_over_all_terms(seed, shapes, max_size, known):
    data = planted_comparisons(planted_model(4, shapes[0], seed=seed), 6, noise=0, seed=seed)
    knowledge, twin = some_knowledge(seed, shapes)[:known], Twin(data, shapes, max_size)
    a, b = np.round(np.random.default_rng(seed).random((2, 2, 4)), 1)
    options = {"max_size": max_size, "knowledge": knowledge, "margin": 0.01}
    if twin.least(0, 0.01, knowledge) is None:
        with pytest.raises(PreflearnError, match="no monotone model agrees"):
            robust_answers(data, a, b, shapes, **options)
        return
    found = robust_answers(data, a, b, shapes, **options)
    for (_, least, most), lead in zip(found.rows(), twin.scores(a) - twin.scores(b), strict=True):
        assert least == pytest.approx(twin.least(lead, 0.01, knowledge), abs=1e-6)
        assert most == pytest.approx(-twin.least(-lead, 0.01, knowledge), abs=1e-6)


def test_the_four_answers():
    first, second, third = np.eye(3)
    data = Comparisons([first, second], [second, third])
    pairs = [(first, third), (third, first), (first, second + third), (first, first)]
    pairs += [(first + third, first)]
    answers = robust_answers(data, *np.transpose(pairs, (1, 0, 2)))["answer"].to_list()
    assert answers == ["necessarily", "never", "possibly", "tie", "necessarily"]


def test_many_attributes_and_pairs_hold_the_true_model():
    truth = planted_model(30)
    a, b = np.random.default_rng(0).integers(0, 3, (2, 40, 30)) / 2
    found = robust_answers(planted_comparisons(truth, 5, noise=0), a, b)
    assert (found["least"].to_numpy() <= truth.lead(a, b)).all()
    assert (found["most"].to_numpy() >= truth.lead(a, b)).all()
    with pytest.raises(PreflearnError, match="max_size=2"):
        robust_answers(planted_comparisons(truth, 5), a, b, "product")


@given(**SETTINGS)
def test_the_conflict_is_a_smallest_one(seed, shapes, max_size, known):
    data, knowledge = awkward(seed, 3, 7), some_knowledge(seed, shapes)[:known]
    twin = Twin(data, shapes, max_size)

    def agree(without):
        return twin.least(0, 0.01, [s for s in knowledge if s not in without], without) is not None

    found = conflicts(data, shapes, margin=0.01, max_size=max_size, knowledge=knowledge)
    assert found.smallest
    assert agree(found.comparisons + found.knowledge)
    statements = [*np.flatnonzero(data.weight).tolist(), *knowledge]
    assert not found or not any(map(agree, combinations(statements, len(found) - 1)))


def test_one_wrong_belief_gives_way_to_several_comparisons():
    data = Comparisons([[1.0, 0.0], [0.5, 0.0]], [[0.0, 1.0], [0.0, 0.5]])
    found = conflicts(data, knowledge=[MoreImportant("x2", "x1")])
    assert (found.comparisons, found.knowledge) == ((), (MoreImportant("x2", "x1"),))
    assert "x2 matters more than x1" in str(found)
    assert "no conflict" in str(conflicts(data))


def test_a_search_cut_short_says_so(monkeypatch):
    def time_is_up(*_):
        raise TimeoutError

    monkeypatch.setattr(inconsistency._ConflictSearch, "restore", time_is_up)
    data = awkward(0, 3, 60)
    found = conflicts(data)
    assert not found.smallest
    assert "may not be the smallest" in str(found)
    assert Twin(data, ["min"]).least(0, 1e-4, without=found.comparisons) is not None


def test_pairs_that_time_does_not_reach_are_undecided():
    a, b = np.random.default_rng(0).random((2, 3, 8))
    data = planted_comparisons(planted_model(8), 50, noise=0)
    assert robust_answers(data, a, b, time_limit=0).rows() == [("undecided", None, None)] * 3


def test_wide_data_without_a_conflict_needs_no_program_over_all_models():
    found = conflicts(planted_comparisons(planted_model(70), 200))
    assert not found
    assert found.smallest
