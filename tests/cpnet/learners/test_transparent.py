from itertools import combinations

import numpy as np
import pytest

import preflearn
from preflearn import Comparisons, PreflearnError
from preflearn.cpnet import CPNet, NoNetError, learn, transparently_entails
from preflearn.cpnet.learners import parent_search
from preflearn.cpnet.learners.create_cpt import create_cpt
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.planted import planted_comparisons, planted_net
from tests.cpnet.exhaustive import (
    edges,
    fewest_parents,
    pairs_of,
    plain_standings,
    random_pairs,
    tables_that_fit,
)

EXAMPLE_1 = "a1b1c1 > a1b2c2, a1b1c2 > a2b1c1, a2b1c1 > a2b1c2, a2b2c1 > a1b2c2"
EXAMPLE_2 = (
    "a1b1c2d1 > a1b2c2d2, a1b2c1d2 > a1b1c1d1, a2b2c2d2 > a2b1c2d1, "
    "a1b1c1d1 > a1b2c1d1, a1b2c1d1 > a2b1c2d1"
)
NOT_TRANSPARENT = "a1b1c1 > a2b2c2, a1b1c2 > a1b1c1, a2b2c2 > a2b2c1"


def transparent(data, max_parents=3, **options):
    return learn(data, max_parents, "transparent", **options)


def evidence_of(better, worse, sizes):
    sides = np.array([better, worse], dtype=np.int8)
    return Evidence(*sides, np.ones(len(better)), np.arange(len(better)), tuple(sizes))


def test_example_1_gives_the_papers_three_rows_and_leaves_the_fourth_unknown():
    data = pairs_of(EXAMPLE_1)
    codes = data.alternatives.values
    evidence = evidence_of(codes[data.better], codes[data.worse], (2, 2, 2))
    above, forced = create_cpt(evidence.clauses(2, (0, 1)), (4, 2, 2), lambda: None)
    assert np.argwhere(above).tolist() == [[0, 1, 0], [1, 0, 1], [2, 0, 1]]
    assert forced[:3].all()


def test_example_2_needs_two_parents_and_invents_no_row():
    data = pairs_of(EXAMPLE_2)
    net = transparent(data)
    assert (net.parents["A"], net.parents["C"], net.parents["D"]) == ((), (), ("A", "C"))
    assert net.parents["B"] in [("A", "D"), ("C", "D")]
    assert [row.when for row in net.variables[3].rows] == [(0, 0), (0, 1), (1, 1)]
    assert set(plain_standings(net, data)) == {"entailed"}
    with pytest.raises(NoNetError, match="'B', 'D' could not be placed"):
        transparent(data, 1)


def test_the_papers_non_transparent_case_fails_though_a_net_entails_it():
    data = pairs_of(NOT_TRANSPARENT)
    with pytest.raises(NoNetError, match="Rows 0, 1, 2 conflict over 'C' whatever") as caught:
        transparent(data)
    assert (caught.value.variables, caught.value.rows) == (("C",), (0, 1, 2))
    net = CPNet.from_rules(
        {name: [f"{name.lower()}1", f"{name.lower()}2"] for name in "ABC"},
        [
            ("A", ["a1", "a2"]),
            ("B", ["b1", "b2"]),
            ("C", ["c2", "c1"], {"A": "a1", "B": "b1"}),
            ("C", ["c2", "c1"], {"A": "a2", "B": "b2"}),
            ("C", ["c1", "c2"], {"A": "a1", "B": "b2"}),
        ],
    )
    assert set(plain_standings(net, data)) == {"entailed"}
    assert not transparently_entails(net, data)
    assert transparently_entails(net, data.take(np.array([1, 2])))


@pytest.mark.parametrize("sizes", [(2, 2, 2), (2, 2, 2, 2), (3, 2, 3), (4, 2)])
@pytest.mark.parametrize("constrained", [False, True])
def test_theorems_2_and_3_against_exhaustive_search(sizes, constrained):
    rng, found = np.random.default_rng(len(sizes)), set()
    for _ in range(60):
        better, worse = random_pairs(rng, sizes, rng.integers(2, 10))
        one, two = (tuple(rng.permutation(len(sizes))[:2].tolist()) for _ in range(2))
        required, forbidden = ([one], [two]) if constrained and one != two else ([], [])
        require, forbid = (
            [(f"x{p + 1}", f"x{c + 1}") for p, c in e] for e in (required, forbidden)
        )
        data = Comparisons(better, worse)
        found.add(k := fewest_parents(better, worse, sizes, required, forbidden))
        if k is None:
            with pytest.raises(NoNetError):
                transparent(data, None, require=require, forbid=forbid)
            continue
        net = transparent(data, None, require=require, forbid=forbid)
        assert max(map(len, net.parents.values())) == k
        assert set(require) <= edges(net) - set(forbid)
        assert not edges(net) & set(forbid)
        assert set(plain_standings(net, data)) == {"entailed"}
        assert transparently_entails(net, data)
    assert {1, None} <= found


@pytest.mark.parametrize("budget", [1, 10**7])
def test_the_search_finds_a_set_exactly_when_one_passes(budget, monkeypatch):
    monkeypatch.setattr(parent_search, "_VISITS", budget)
    rng, sizes, answers = np.random.default_rng(0), (2,) * 7, set()
    for _ in range(60):
        better, worse = random_pairs(rng, sizes, rng.integers(10, 50))
        search = parent_search.ParentSearch(evidence_of(better, worse, sizes))
        others, fresh = np.arange(7) > 0, rng.random(7) < 0.6
        expected = {
            parents
            for parents in combinations(range(1, 7), 3)
            if fresh[list(parents)].any()
            and next(tables_that_fit(better, worse, 0, parents, 2), None) is not None
        }
        found = list(search.passing_sets(0, (), 3, others, fresh))
        assert sorted(found) == sorted(expected)
        answers.add(bool(found))
    assert answers == {False, True}


@pytest.mark.parametrize("size", [2, 3])
def test_a_row_is_forced_only_if_every_table_has_it(size):
    rng, statuses = np.random.default_rng(size), set()
    for _ in range(80):
        better, worse = random_pairs(rng, (size, 3), rng.integers(2, 7))
        tables = list(tables_that_fit(better, worse, 0, (1,), size))
        clauses = evidence_of(better, worse, (size, 3)).clauses(0, (1,))
        table = create_cpt(clauses, (3, size, size), lambda: None)
        assert (table is not None) == bool(tables)
        for setting in np.flatnonzero(table[0].any(axis=(1, 2))) if tables else ():
            pairs = np.argwhere(table[0][setting])
            always = all(t[setting,][x] > t[setting,][y] for t in tables for x, y in pairs)
            assert table[1][setting] == always
            statuses.add(always)
    assert statuses == {False, True}


@pytest.mark.parametrize(("variables", "values", "count"), [(35, 2, 7000), (8, 4, 6000)])
@pytest.mark.parametrize("method", ["transparent", "auto"])
def test_a_planted_net_is_recovered(variables, values, count, method):
    truth = planted_net(variables, 3, values=values)
    net = learn(planted_comparisons(truth, count), method=method)
    assert edges(net) == edges(truth)
    assert (net.learning.method, net.learning.entailed) == ("transparent", count)
    assert sum(row.support for variable in net.variables for row in variable.rows) == count


def test_the_rows_that_a_failure_names_conflict_by_themselves():
    data = planted_comparisons(planted_net(4, 1), 200, noise=0.1)
    with pytest.raises(NoNetError, match="whatever its parents") as caught:
        transparent(data)
    assert len(caught.value.rows) <= 6
    with pytest.raises(NoNetError):
        transparent(data.take(np.array(caught.value.rows)))


def test_a_conflict_beyond_the_searchs_sample_is_found(monkeypatch):
    monkeypatch.setattr(parent_search, "_SAMPLE", 3)
    truth = planted_net(8, 2)
    assert edges(transparent(planted_comparisons(truth, 1500))) == edges(truth)
    with pytest.raises(NoNetError):
        transparent(planted_comparisons(truth, 3000, noise=0.005))


def test_a_cycle_among_three_values_is_a_conflict():
    with pytest.raises(NoNetError, match="Rows 0, 1, 2 conflict over 'A'"):
        transparent(pairs_of("a1 > a2, a2 > a3, a3 > a1"))


def test_the_time_limit_says_how_far_the_search_got():
    data = planted_comparisons(planted_net(30, 3), 3000)
    with pytest.raises(NoNetError, match=r"time limit.*placed \d+ of 30 variables") as caught:
        transparent(data, time_limit=1e-9)
    assert caught.value.timed_out


def test_ties_are_left_out_and_counted(tmp_path):
    data = Comparisons([[1, 0], [0, 1], [0, 0]], [[0, 0], [0, 0], [1, 0]], tie=[0, 0, 1])
    net = transparent(data)
    assert (net.learning.comparisons, net.learning.ties) == (2, 1)
    assert net.best() == {"x1": 1, "x2": 1}
    net.save(tmp_path / "net.json")
    assert preflearn.load(tmp_path / "net.json") == net


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_parents": -1}, "max_parents must be"),
        ({"method": "guess"}, "method must be one of"),
        ({"seed": -1}, "seed must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"require": [("A", "Z")]}, "'Z' is not an attribute"),
        ({"require": ("A", "B")}, r"list of \(parent, child\) pairs"),
        ({"require": [("A", "B"), ("B", "A")]}, "form a cycle"),
        ({"require": [("A", "B")], "forbid": [("a", "b")]}, "A -> B is both"),
        ({"require": [("A", "B")], "max_parents": 0}, "'B' is required to have 1 parent"),
        ({"bands": 1}, "bands must be a number from 2"),
        ({"bands": {"A": 3}}, "only numbers can be cut"),
        ({"negative": [1]}, "expected comparisons"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(PreflearnError, match=message):
        learn(pairs_of(EXAMPLE_2), **options)


def test_bad_comparisons_are_named():
    with pytest.raises(PreflearnError, match="row 1: an outcome is preferred to itself"):
        transparent(pairs_of("a1b1 > a2b1, a1b2 > a1b2"))
    with pytest.raises(PreflearnError, match="row 0: an outcome is preferred to itself"):
        learn(pairs_of("a1b2 > a1b2"))
    with pytest.raises(PreflearnError, match="no comparison has a winner"):
        learn(Comparisons([[0]], [[1]], tie=[True]))
    with pytest.raises(PreflearnError, match="'name' has 201 distinct values"):
        learn(Comparisons({"name": [f"n{i}" for i in range(200)]}, {"name": ["other"] * 200}))
