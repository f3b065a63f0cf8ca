"""The view as pairs, against the obvious loops."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import PreflearnError, read
from preflearn.data import pairing
from preflearn.data.canonical import canonical
from preflearn.data.missing import complete
from tests.data.answers import KINDS, entry_pairs, simulated

seeds, kinds = st.integers(0, 10**6), st.sampled_from(KINDS)


def as_list(*columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


@given(seeds, kinds)
def test_the_view_has_every_pair_once(seed, kind):
    data = simulated(seed, kind, people=3)
    r = data.responses
    expected = [(r.rows[i], r.rows[j], tie, r.group[r.task[i]]) for i, j, tie in entry_pairs(r)]
    assert len(data) == len(expected)
    assert sorted(as_list(data.better, data.worse, data.tie, data.group)) == sorted(expected)


@given(seeds, kinds, st.integers(1, 200))
def test_a_sample_keeps_choices_whole(seed, kind, most):
    data = simulated(seed, kind)
    sample, r = data.sampled_pairs(most, seed), data.responses
    pairs, every = as_list(*sample.pairs.entries, sample.tie), entry_pairs(r)
    assert len(set(pairs)) == len(pairs) == len(sample.responses)
    assert set(pairs) <= set(every)
    assert min(most, len(every)) <= len(pairs) <= most + 3
    for task, count in Counter(sample.task.tolist()).items():
        assert not r.is_choice[task] or count == r.sizes[task] - 1


@pytest.mark.parametrize("kind", ["mixed", "ratings"])
def test_every_pair_is_sampled_equally_often(kind):
    data = simulated(0, kind)
    draws = (pairing.sample(data.responses, len(data) // 2, seed) for seed in range(400))
    seen = Counter(pair for entries in draws for pair in as_list(*entries))
    assert len(seen) == len(data)
    assert 150 < min(seen.values()) <= max(seen.values()) < 250


@given(seeds, st.integers(1, 100))
def test_ratings_give_all_pairs_or_a_sample_with_every_row(seed, most):
    data = simulated(seed, "ratings", people=4)
    pairs = as_list(*pairing.rating_sample(data.alternatives, data.responses, most, 0))
    every = {pair[:2] for pair in entry_pairs(data.responses)}
    assert len(set(pairs)) == len(pairs)
    assert set(pairs) <= every
    assert min(most, len(every)) <= len(pairs) <= max(most, len(data.responses))
    assert {row for pair in pairs for row in pair} == {row for pair in every for row in pair}


def test_the_sample_of_ratings_depends_on_content_and_seed_alone():
    rng = np.random.default_rng(0)
    who, a, b, rating = (rng.integers(top, size=1500) for top in (3, 50, 50, 9))
    table = {"respondent": who, "a": a, "b": b, "rating": rating}
    other = {"a": b, "z": a, "rating": rating, "respondent": np.array(["z", "y", "x"])[who]}
    order = rng.permutation(1500)
    other = {name: column[order] for name, column in other.items()}

    def sample(table, columns, seed=0):
        data = read(table, seed=seed)
        assert len(data) == pairing.RATED_PAIRS == len(data.better)
        return np.hstack([side.values[:, columns] for side in data.sides()])

    assert np.array_equal(sample(table, [0, 1]), sample(other, [1, 0]))
    assert not np.array_equal(sample(table, [0, 1]), sample(table, [0, 1], seed=1))


def test_long_rankings_are_read_without_their_pairs():
    rng, (task, rank) = np.random.default_rng(0), np.divmod(np.arange(50_000), 1000)
    table = {"task": task, "rank": rank + 1, "a": rng.random(50_000), "b": rng.random(50_000)}
    data = canonical(complete(read(table)))
    assert (data.tasks, len(data), len(data.sampled_pairs(99, 0))) == (50, 50 * 499_500, 99)
    with pytest.raises(PreflearnError, match="24,975,000 pairs in its rankings; the limit"):
        data.sides()
