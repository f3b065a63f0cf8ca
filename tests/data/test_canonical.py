from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons, read
from preflearn.data.alternatives import as_alternatives
from preflearn.data.canonical import canonical, canonical_pairs
from tests.data.answers import KINDS, respelt, said, simulated

seeds, kinds = st.integers(0, 10**6), st.sampled_from(KINDS)
people = st.sampled_from([None, 4])


def arrays(data):
    names = ("rows", "starts", "tier", "unranked", "weight", "group", "rating", "rater")
    return [np.asarray(getattr(data.responses, name)).tolist() for name in names]


@given(seeds, kinds, people, st.sampled_from([2, 40]))
def test_it_says_the_same_once(seed, kind, people, levels):
    data = simulated(seed, kind, people=people, counts=True, levels=levels)
    found = canonical(data)
    values = found.alternatives.values
    assert said(found) == said(data)
    assert len(found.responses) == len(said(data))
    assert len(values) == len(np.unique(data.alternatives.values[data.in_use()], axis=0))
    assert values.flags.f_contiguous
    assert arrays(canonical(found)) == arrays(found)


@given(seeds, kinds, people, st.sampled_from([2, 40]))
def test_it_depends_on_neither_rows_nor_ids_nor_columns(seed, kind, people, levels):
    data = simulated(seed, kind, people=people, counts=True, levels=levels)
    other, columns = respelt(data, seed)
    first, second = canonical(data), canonical(other)
    assert arrays(first) == arrays(second)
    assert np.array_equal(first.alternatives.values[:, columns], second.alternatives.values)


@pytest.mark.parametrize("seed", range(20))
def test_columns_with_the_same_sums_are_still_told_apart(seed):
    rng = np.random.default_rng(seed)
    table = np.array(list(product((0, 1), repeat=4)))
    data = Comparisons(table[rng.permutation(16)], table[rng.permutation(16)])
    assert arrays(canonical(data)) == arrays(canonical(respelt(data, seed)[0]))


@given(seeds, kinds)
def test_units_of_columns_do_not_matter(seed, kind):
    data = simulated(seed, kind)
    other = data.replace(alternatives=as_alternatives(data.alternatives.values * 1.8 + 32))
    assert arrays(canonical(data)) == arrays(canonical(other))


@pytest.mark.parametrize("seed", range(10))
def test_the_names_of_bare_items_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    games = np.array([rng.choice(15, 2, replace=False) for _ in range(60)]).T
    names = np.array([f"team {number}" for number in range(15)])
    first, second = (
        canonical(read({"winner": x[games[0]], "loser": x[games[1]]}))
        for x in (names, rng.permutation(names))
    )
    assert arrays(first) == arrays(second)


def test_only_equal_sampling_weights_merge_and_empty_tasks_go():
    better, worse = {"x": [1, 1, 1, 7]}, {"x": [2, 2, 2, 8]}
    data = Comparisons(
        better, worse, None, [1, 2, 4, 0], list("aaab"), sampling_weight=[5, 5, 6, 5]
    )
    found = canonical(data)
    assert sorted(zip(found.sampling_weight, found.weight, strict=True)) == [(5, 3), (6, 4)]
    assert (len(found.alternatives), found.respondents) == (2, ("a",))
    nothing = data.with_responses(replace(data.responses, weight=np.zeros(4)))
    assert (len(canonical(nothing)), canonical(nothing).tasks) == (0, 0)


@given(seeds)
def test_canonical_pairs_keep_every_pair_and_its_line(seed):
    better, worse = np.random.default_rng(seed).integers(3, size=(2, 40, 3))
    data = canonical_pairs(Comparisons(better, worse))
    assert sorted(data.lines) == list(range(40))
    assert [x.values.tolist() for x in data.sides()] == [
        x[data.lines].tolist() for x in (better, worse)
    ]
    other = canonical_pairs(Comparisons(better[::-1, ::-1], worse[::-1, ::-1]))
    assert np.array_equal([data.better, data.worse], [other.better, other.worse])
