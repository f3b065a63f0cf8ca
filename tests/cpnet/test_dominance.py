import math
import time
from collections import Counter
from functools import cache
from itertools import islice

import numpy as np
import pytest

from preflearn import PreflearnError
from preflearn.cpnet import CPNet, uniform_pairs
from preflearn.cpnet.dominance.counting import refute_by_counting
from preflearn.cpnet.dominance.decide import decide
from preflearn.cpnet.dominance.exhaustive import search_exhaustively
from preflearn.cpnet.dominance.query import Query, Refutation, prune_query
from preflearn.cpnet.dominance.schedules import Tries, schedule_flips
from preflearn.cpnet.dominance.steps import shorten
from preflearn.cpnet.dominance.sweeps import search_sweeps
from preflearn.cpnet.planted import planted_comparisons, planted_net
from tests.cpnet.orders import dinner, dominating, named, outcomes, ragged_net, replayed

SHAPES = {"binary": (8, 2, 0.05), "mixed": (5, 3, 0.15), "many-valued": (4, 4, 0.2)}


@cache
def cases(shape):
    found = []
    for seed in range(12):
        net = ragged_net(seed, *SHAPES[shape])
        above, every = dominating(net), outcomes(net)
        for i, j in np.random.default_rng(seed).integers(len(every), size=(150, 2)):
            found.append((net, every[i], every[j], every[i] in above[every[j]]))
    return found


def open_cases(shape):
    """Those that pruning alone does not refute."""
    for net, better, worse, truth in cases(shape):
        if isinstance(query := prune_query(net.tables, better, worse), Query):
            yield net, query, truth


def finished(work, most=10**6):
    try:
        for _ in range(most):
            next(work)
    except StopIteration as stop:
        return stop.value
    return None


@pytest.mark.parametrize("shape", SHAPES)
def test_answers_match_plain_search_and_flips_replay(shape):
    answers = Counter()
    for net, better, worse, truth in cases(shape):
        found = decide(net.tables, better, worse, math.inf)
        assert isinstance(found, list) == truth
        assert not truth or replayed(net, worse, found) == better
        answers["yes" if truth else found.method] += 1
    assert min(answers["yes"], answers["values"], answers["search"]) > 0


@pytest.mark.parametrize("method", [search_exhaustively, search_sweeps])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_complete_method_decides_alone(shape, method):
    truths = set()
    for net, query, truth in islice(open_cases(shape), 0, None, 2):
        found = finished(method(query))
        assert isinstance(found, list if truth else Refutation)
        assert not truth or replayed(net, query.worse, found) == query.better
        truths.add(truth)
    assert truths == {True, False}


@pytest.mark.parametrize("shape", SHAPES)
def test_schedules_and_their_shortening_are_proofs(shape):
    saved = 0
    for net, query, truth in open_cases(shape):
        if found := finished(schedule_flips(query, Tries()), 5):
            short = shorten(query, found)
            assert truth
            assert replayed(net, query.worse, found) == query.better
            assert replayed(net, query.worse, short) == query.better
            saved += len(found) - len(short)
    assert saved > 0


@pytest.mark.parametrize("shape", SHAPES)
def test_a_part_with_loose_variables_refutes_only_what_is_false(shape):
    refuted = [
        truth
        for _, query, truth in islice(open_cases(shape), 0, None, 2)
        for variable in query.values
        if query.children(variable)
        and finished(search_exhaustively(query.loosen([variable]), trace=False))
    ]
    assert refuted
    assert not any(refuted)


def test_large_nets_are_refuted_by_their_parts():
    net, parts = planted_net(100, 3, seed=3), []
    a, b = map(net.encode, uniform_pairs(net)(np.random.default_rng(3), 50))
    for better, worse in zip(a.tolist(), b.tolist(), strict=True):
        found = decide(net.tables, better, worse, time.monotonic() + 60)
        if isinstance(found, list):
            assert replayed(net, worse, found) == tuple(better)
        elif found.method == "search":
            parts.append(len(found.variables))
    assert 0 < max(parts) < 30


def test_counting_refutes_only_what_is_false():
    refuted = [
        truth for _, query, truth in open_cases("binary") if finished(refute_by_counting(query))
    ]
    assert refuted
    assert not any(refuted)


def test_counting_is_exact_on_binary_trees():
    for seed in range(10):
        net = planted_net(7, 1, seed=seed)
        above, every = dominating(net), outcomes(net)
        for worse in every[::17]:
            for better in every:
                query = prune_query(net.tables, better, worse)
                refuted = isinstance(query, Refutation) or finished(refute_by_counting(query))
                assert (not refuted) == (better in above[worse])


@pytest.mark.parametrize("shape", SHAPES)
def test_verdicts_match_plain_search(shape):
    for seed in range(6):
        net = ragged_net(seed, *SHAPES[shape], worths=seed % 2)
        above, every = dominating(net), outcomes(net)
        rows = np.random.default_rng(seed).integers(len(every), size=(300, 2))
        pairs = [(every[i], every[j]) for i, j in rows] + [(every[0], every[0])]
        a, b = (np.array(side) for side in zip(*pairs, strict=True))
        truths = np.array([(x in above[y]) - (y in above[x]) for x, y in pairs])
        expected = np.where(truths, "proven", np.where((a == b).all(axis=1), "same", "consistent"))
        assert net.verdicts(a, b).tolist() == expected.tolist()
        assert (net.prefers(a, b) == truths)[truths != 0].all()


def test_long_walks_in_a_large_net_are_proven():
    net = planted_net(60, 3, seed=1)
    data = planted_comparisons(net, 100, flips=150)
    better, worse = (data.alternatives.take(rows) for rows in (data.better, data.worse))
    assert set(net.verdicts(worse, better, time_limit=None)) == {"proven"}
    assert "undecided" in net.verdicts(better, worse, time_limit=0)
    assert "consistent" not in net.verdicts(better, worse, time_limit=0)


def test_running_out_of_time_is_not_a_no():
    proofs = [
        (net.dominates(named(net, query.better), named(net, query.worse), time_limit=0), truth)
        for net, query, truth in open_cases("binary")
    ]
    assert all(proof.answer in (None, truth) for proof, truth in proofs)
    undecided = next(proof for proof, truth in proofs if truth and proof.answer is None)
    assert "time ran out" in undecided.reason
    with pytest.raises(PreflearnError, match="undecided"):
        bool(undecided)


def test_proofs_speak_the_users_words():
    net = dinner()
    plain = {"main": "fish", "wine": "red", "soup": "no"}
    proof = net.dominates({"main": "Meat", "wine": "white", "soup": False}, plain)
    assert proof
    assert proof.flips == [("wine", "white"), ("main", "meat")]
    refuted = net.dominates(plain, plain | {"main": "meat"})
    assert not refuted
    assert "main cannot go from meat to fish" in refuted.reason
    assert net.dominates(plain, plain).answer is False
    unknown_row = plain | {"soup": "yes"}
    assert [
        net.dominates(*pair).answer for pair in [(plain, unknown_row), (unknown_row, plain)]
    ] == [False, False]


@pytest.mark.parametrize(
    ("better", "limit", "message"),
    [
        ({"a": 2, "b": 0}, 1, "better: '2' is not a value of 'a' (0, 1)"),
        ({"a": 1}, 1, "better: there is no value for b"),
        ({"a": 1, "b": None}, 1, "'None' is not a value of 'b'"),
        ({"a": 1, "b": 0, "c": 0}, 1, "'c' is not a variable"),
        ([1, 0], 1, "expected a mapping"),
        ({"a": 1, "b": 0}, math.nan, "time_limit must be"),
    ],
)
def test_bad_queries_are_named(better, limit, message):
    net = CPNet.from_rules({"a": [0, 1], "b": [0, 1]}, [])
    with pytest.raises(PreflearnError) as error:
        net.dominates(better, {"a": 0, "b": 0}, limit)
    assert message in str(error.value)
