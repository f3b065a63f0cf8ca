import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons
from preflearn.data.splits import (
    canonical,
    folds,
    folds_within_respondents,
    thinned,
)

seeds = st.integers(0, 10**6)


def survey(seed, count=120, items=40, people=None):
    rng = np.random.default_rng(seed)
    table = rng.integers(5, size=(items, 4))
    better, worse = rng.integers(items, size=(2, count))
    group = None if people is None else rng.integers(people, size=count)
    return table[better], table[worse], rng.random(count) < 0.1, group


def content(data):
    values = data.alternatives.values
    return values[data.better].tolist(), values[data.worse].tolist(), data.tie.tolist()


@given(seeds)
def test_order_depends_on_neither_rows_nor_ids(seed):
    better, worse, tie, group = survey(seed, people=7)
    shuffle = np.random.default_rng(seed).permutation(len(tie))
    first = canonical(Comparisons(better, worse, tie, group=group))
    renamed = [f"p{9 - person}" for person in group[shuffle]]
    second = canonical(Comparisons(better[shuffle], worse[shuffle], tie[shuffle], group=renamed))
    assert content(first) == content(second)
    assert first.group.tolist() == second.group.tolist()
    assert [f"p{9 - int(name)}" for name in first.respondents] == list(second.respondents)


@given(seeds)
def test_canonical_keeps_every_comparison_and_its_line(seed):
    better, worse, _, _ = survey(seed)
    data = canonical(Comparisons(better, worse))
    assert sorted(data.lines) == list(range(len(better)))
    assert content(data)[:2] == (better[data.lines].tolist(), worse[data.lines].tolist())
    assert len(data.alternatives) == len(np.unique(np.vstack([better, worse]), axis=0))


@given(seeds, st.sampled_from([60, 400]))
def test_no_alternative_is_in_both_training_and_test(seed, items):
    data = canonical(Comparisons(*survey(seed, items=items)[:2]))
    held = folds(data, seed=seed)
    assert held.unit == "alternative"
    for fold in range(held.count):
        train, test = (
            {*data.better[rows], *data.worse[rows]} for rows in (held.train(fold), held.test(fold))
        )
        assert train
        assert not train & test


def test_separate_pairs_are_all_tested():
    data = canonical(Comparisons(*np.random.default_rng(0).random((2, 100, 3))))
    assert [len(folds(data).test(fold)) for fold in range(5)] == [20] * 5


def test_respondents_are_held_out_whole():
    better, worse, _, group = survey(0, people=12)
    data = canonical(Comparisons(better, worse, group=group))
    held = folds(data)
    assert held.unit == "respondent"
    assert sum(len(held.test(fold)) for fold in range(5)) == len(data)
    assert all(len(set(held.sides[0, data.group == person])) == 1 for person in range(12))


def test_within_respondents_a_choice_among_three_stays_together():
    rng = np.random.default_rng(0)
    better, group = rng.random((50, 2)).repeat(2, axis=0), np.arange(100) // 10
    data = canonical(Comparisons(better, rng.random((100, 2)), group=group))
    held = folds_within_respondents(data)
    for fold in range(5):
        test = held.test(fold)
        assert np.bincount(data.group[test]).tolist() == [2] * 10
        assert not set(data.better[test]) & set(data.better[held.train(fold)])


def test_thinning_takes_the_stated_number():
    data = canonical(Comparisons(*survey(0, count=500)[:2]))
    assert len(thinned(data, 100, 0)) == 100
    assert thinned(data, 500, 0) is data
