import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

from preflearn import PreflearnError, cpnet
from preflearn.cpnet.bounds import log_net_count
from tests.cpnet.orders import dinner, dominating, named


def drawn(oracle, count):
    return [(tuple(x), tuple(y)) for x, y in zip(*oracle.outcomes(count), strict=True)]


def test_the_bound_by_hand_and_its_inverse():
    needed = 10 * (math.log(1 + 9 + 36) + 9 * 3 * math.log(3)) + math.log(20)
    size = cpnet.sample_size(0.1, 0.05, 10, 2, values=3)
    assert size == math.ceil(needed / 0.1)
    earned = [cpnet.earned_epsilon(count, 0.05, 10, 2, 3) for count in (size, size - 1, 1)]
    assert earned[0] <= 0.1 < earned[1] < earned[2] == 1
    assert log_net_count(4, 99) == log_net_count(4, 3)


@pytest.mark.parametrize(
    "arguments",
    [(0, 0.1, 5, 2), (0.1, 2, 5, 2), (0.1, 0.1, 0, 2), (0.1, 0.1, 5, -1), (0.1, 0.1, 9000, 5000)],
)
def test_bad_bounds_are_refused(arguments):
    with pytest.raises(PreflearnError):
        cpnet.sample_size(*arguments)


def test_the_plain_oracle_is_uniform_over_what_is_entailed_and_the_transparent_one_narrower():
    net = cpnet.planted_net(4, 3, seed=2)
    entailed = {(high, low) for low, above in dominating(net).items() for high in above}
    plain = Counter(drawn(cpnet.Oracle(net, cpnet.uniform_pairs(net), transparent=False), 20_000))
    assert plain.keys() == entailed
    assert max(plain.values()) < 2 * min(plain.values())
    transparent = cpnet.Oracle(net, cpnet.uniform_pairs(net))
    assert set(drawn(transparent, 5000)) < entailed
    assert cpnet.transparently_entails(net, transparent.draw(500))


def test_listed_pairs_follow_their_weights_and_skip_the_unordered():
    net = dinner()
    a = [named(net, outcome) for outcome in [(1, 0, 0), (0, 0, 0), (0, 0, 0)]]
    b = [named(net, outcome) for outcome in [(0, 0, 0), (0, 2, 0), (0, 0, 1)]]
    counts = Counter(drawn(cpnet.Oracle(net, cpnet.listed_pairs(net, a, b, [3, 1, 9])), 4000))
    assert counts.keys() == {((0, 0, 0), (1, 0, 0)), ((0, 0, 0), (0, 2, 0))}
    assert counts[(0, 0, 0), (1, 0, 0)] == pytest.approx(3000, abs=100)
    with pytest.raises(PreflearnError, match="too few to draw from"):
        cpnet.Oracle(net, cpnet.listed_pairs(net, a[2:], b[2:])).draw(5)


@pytest.mark.parametrize(("max_parents", "values"), [(2, 2), (None, 2), (None, 3)])
def test_the_learner_keeps_its_promise(max_parents, values):
    for seed in range(3):
        net = cpnet.planted_net(7, 2, values=values, seed=seed)
        oracle = cpnet.Oracle(net, cpnet.nearby_pairs(net, 3), seed=seed)
        result = cpnet.pac_learn(oracle, 0.1, 0.05, max_parents)
        assert result.max_parents == 2
        delta = 0.05 if max_parents else 0.05 / 8
        assert result.comparisons == cpnet.sample_size(0.1, delta, 7, 2, values)
        assert oracle.error(result.net, 1000) <= 0.1
        assert oracle.error(cpnet.planted_net(7, 2, values=values, seed=9), 200) > 0.1


def test_too_few_parents_give_no_promise():
    with pytest.raises(cpnet.NoNetError):
        cpnet.pac_learn(cpnet.Oracle(cpnet.planted_net(6, 2)), 0.1, 0.05, max_parents=1)


def test_a_junta_is_learned_through_a_net():
    rng = np.random.default_rng(0)
    inputs, fresh = rng.integers(2, size=(2, 300, 25))

    def function(x):
        return x[:, 4] ^ (x[:, 11] & x[:, 20])

    junta = cpnet.learn_junta(inputs, function(inputs), max_relevant=4)
    assert junta.relevant == (4, 11, 20)
    assert (junta(fresh) == function(fresh)).all()
    with pytest.raises(cpnet.NoNetError):
        cpnet.learn_junta(inputs, function(inputs), max_relevant=2)
    with pytest.raises(PreflearnError, match="0 or 1"):
        cpnet.learn_junta(inputs, function(inputs)[1:], max_relevant=3)


@pytest.mark.parametrize(
    ("clauses", "solutions"),
    [([(1, 2, 3), (-1, -2, 3), (-3, 1, -2)], 5), ([(1, 2), (1, -2), (-1, 3), (-1, -3)], 0)],
)
def test_an_assignments_net_entails_the_instance_just_if_it_satisfies(clauses, solutions):
    instance, found = cpnet.SatInstance(clauses), 0
    data = instance.comparisons()
    for assignment in product((1, -1), (2, -2), (3, -3)):
        net = instance.net(assignment)
        satisfies = all(set(clause) & set(assignment) for clause in clauses)
        assert (set(cpnet.agreement(net, data)["standing"]) == {"entailed"}) == satisfies
        assert max(map(len, net.parents.values())) <= 2
        assert instance.assignment(net) == list(assignment)
        found += satisfies
    assert found == solutions
    with pytest.raises(cpnet.NoNetError):
        cpnet.learn(data, 2, "transparent")


@pytest.mark.parametrize("clauses", [[(1, -1)], [()], [(0, 1)], [(1,), (1, 2), (1, 3)]])
def test_formulas_outside_the_reduction_are_refused(clauses):
    with pytest.raises(PreflearnError, match="clause 1"):
        cpnet.SatInstance(clauses)


def test_examples_that_fit_no_junta_are_refused_in_their_own_terms():
    with pytest.raises(cpnet.NoNetError, match="no function of at most 1 input gives"):
        cpnet.learn_junta([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], max_relevant=1)
