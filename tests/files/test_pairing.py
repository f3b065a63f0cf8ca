"""Pairs from ranks and ratings, against the obvious loops."""

from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from preflearn import read
from preflearn.files import limits
from preflearn.files.pairing import ranking_pairs, rating_pairs

rows = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=30)


def higher(rows):
    ordered = permutations(enumerate(rows), 2)
    return {(i, j) for (i, a), (j, b) in ordered if a[0] == b[0] and a[1] > b[1]}


def as_list(better, worse):
    return list(zip(better.tolist(), worse.tolist(), strict=True))


@given(rows)
def test_rankings_give_every_pair_once(rows):
    tasks, ranks = np.array(rows).T
    better, worse, tie = ranking_pairs(tasks, ranks.astype(float), "")
    assert sorted(as_list(worse[~tie], better[~tie])) == sorted(higher(rows))
    equal = [(i, j) for j, b in enumerate(rows) for i, a in enumerate(rows[:j]) if a == b]
    assert sorted(as_list(better[tie], worse[tie])) == sorted(equal)


@given(rows, st.integers(1, 100))
def test_ratings_give_all_pairs_or_a_sample_with_every_row(rows, most):
    groups, ratings = np.array(rows).T
    content = np.arange(len(rows), dtype=float)[:, None]
    (better, worse, _), total = rating_pairs(groups, ratings.astype(float), content, 0, most)
    pairs, every = as_list(better, worse), higher(rows)
    assert total == len(every)
    assert len(set(pairs)) == len(pairs)
    assert set(pairs) <= every
    assert min(most, total) <= len(pairs) <= max(most, len(rows))
    assert {row for pair in pairs for row in pair} == {row for pair in every for row in pair}


def test_the_sample_depends_on_content_and_seed_alone():
    rng = np.random.default_rng(0)
    table = {
        "respondent": rng.integers(3, size=1500),
        "a": rng.integers(50, size=1500),
        "b": rng.integers(50, size=1500),
        "rating": rng.integers(9, size=1500),
    }
    order = rng.permutation(1500)
    other = {name: table[name][order] for name in reversed(table)}
    other["respondent"] = np.array(["z", "y", "x"])[other["respondent"]]

    def sample(table, seed=0):
        data = read(table, seed=seed)
        values = data.alternatives.values[:, np.argsort(data.attributes)]
        return np.hstack([values[data.better], values[data.worse]])

    assert len(sample(table)) == limits.RATED_PAIRS
    assert np.array_equal(sample(table), sample(other))
    assert not np.array_equal(sample(table), sample(table, seed=1))
