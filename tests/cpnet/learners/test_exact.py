from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest

from preflearn import Comparisons
from preflearn.cpnet import (
    NoNetError,
    SatInstance,
    agreement,
    learn,
    planted_comparisons,
    planted_net,
)
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.exact import search_exactly
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, tables_of
from preflearn.cpnet.tables import transitive_closure
from tests.cpnet.exhaustive import all_settings, edges, pairs_of


def entailments(parent_sets, sizes):
    """[better, worse] over all outcomes."""
    tables, outcomes = tables_of(parent_sets), all_settings(sizes)
    differs = outcomes[:, None] != outcomes
    steps = np.zeros(differs.shape[:2], dtype=bool)
    for v, cpt in enumerate(tables.cpts):
        allowed = cpt[tables.settings(v, outcomes), outcomes[:, v, None], outcomes[:, v]]
        steps |= allowed & (differs.sum(axis=2) == 1)
    return transitive_closure(steps)


@cache
def every_net(sizes, most):
    """What each acyclic net with complete tables entails."""

    def choices(variable, earlier):
        orders = [np.less.outer(x, x) for x in permutations(range(sizes[variable]))]
        for parents in combinations(earlier, min(most, len(earlier))):
            for rows in product(orders, repeat=int(np.prod([sizes[x] for x in parents]))):
                yield ParentSet(parents, np.array(rows))

    return np.array(
        [
            entailments(net, sizes)
            for order in permutations(range(len(sizes)))
            for net in product(*(choices(v, order[: order.index(v)]) for v in range(len(sizes))))
        ]
    )


def evidence_of(pairs, sizes):
    better, worse = all_settings(sizes).astype(np.int8)[pairs.T]
    return Evidence(better, worse, np.ones(len(pairs)), np.arange(len(pairs)), sizes)


@pytest.mark.parametrize(
    ("sizes", "most"), [((2, 2, 2), 0), ((2, 2, 2), 1), ((2, 2, 2), 2), ((3, 2), 1)]
)
def test_a_net_is_found_just_if_exhaustive_search_has_one(sizes, most):
    nets, answers = every_net(sizes, most), set()
    for rng in map(np.random.default_rng, range(40)):
        pairs = np.array([rng.permutation(nets.shape[1])[:2] for _ in range(rng.integers(2, 7))])
        found = search_exactly(
            evidence_of(pairs, sizes), None, Limits.of("abc"[: len(sizes)], most)
        )
        assert (found is not None) == nets[:, *pairs.T].all(axis=1).any()
        answers.add(found is None)
        if found:
            assert entailments(found, sizes)[*pairs.T].all()
            assert max(len(own.parents) for own in found) <= most
    assert answers == {True, False}


def test_negative_examples_are_respected_whenever_a_net_can():
    sizes, nets = (2, 2, 2), every_net((2, 2, 2), 2)
    for rng in map(np.random.default_rng, range(25)):
        pairs, barred = np.array([rng.permutation(8)[:2] for _ in range(6)]).reshape(2, 3, 2)
        found = search_exactly(
            evidence_of(pairs, sizes), evidence_of(barred, sizes), Limits.of("abc", 2)
        )
        if found is None:
            assert not (nets[:, *pairs.T].all(axis=1) & ~nets[:, *barred.T[::-1]].any(axis=1)).any()
        else:
            entailed = entailments(found, sizes)
            assert entailed[*pairs.T].all()
            assert not entailed[*barred.T[::-1]].any()


def test_the_papers_comparisons_that_no_net_entails_transparently():
    data = pairs_of("a1b1c1 > a2b2c2, a1b1c2 > a1b1c1, a2b2c2 > a2b2c1")
    with pytest.raises(NoNetError):
        learn(data, method="transparent")
    net = learn(data, method="exact", require=[("A", "C")], forbid=[("C", "B")])
    assert set(agreement(net, data)["standing"]) == {"entailed"}
    assert (net.learning.method, net.learning.entailed) == ("exact", 3)
    assert ("A", "C") in edges(net)
    assert ("C", "B") not in edges(net)


def test_the_instances_of_theorem_1_are_decided():
    instance = SatInstance([(1, 2, 3), (-1, -2, 3), (-3, 1, -2)])
    net = learn(instance.comparisons(), 2, "exact")
    assert set(agreement(net, instance.comparisons())["standing"]) == {"entailed"}
    assert all(set(clause) & set(instance.assignment(net)) for clause in instance.clauses)
    with pytest.raises(NoNetError, match="no acyclic CP-net with at most 2 parents") as error:
        learn(SatInstance([(1, 2), (1, -2), (-1, 2), (-1, -2)]).comparisons(), 2, "exact")
    assert not error.value.timed_out


def test_circles_and_the_time_limit_are_told_apart():
    with pytest.raises(NoNetError, match="no acyclic CP-net"):
        learn(Comparisons([[0, 0], [1, 1]], [[1, 1], [0, 0]]), method="exact")
    with pytest.raises(NoNetError, match="time limit") as error:
        learn(planted_comparisons(planted_net(10), 100, flips=8), method="exact", time_limit=1e-9)
    assert error.value.timed_out
