from itertools import combinations, permutations, product
from math import comb

import numpy as np
import pytest

import preflearn
from preflearn.cpnet.planted import planted_comparisons, planted_net
from preflearn.elicit import Interview, OnlineLearner, mistake_bound
from preflearn.elicit.nets.passive_aggressive import LARGEST_STEP, PassiveAggressive
from preflearn.elicit.nets.weighted_majority import DISCOUNT, WeightedMajority
from tests.cpnet.exhaustive import accuracy, all_settings, edges

HOTELS = {
    "price": [80, 120, 95, 150, 60, 200],
    "view": ["sea", "sea", "street", "park", "street", "park"],
    "pool": [True, False, False, True, False, True],
}


def verdict(net, interview, i, j):
    return int(net.prefers(*(interview.outcomes.take(np.array([row])) for row in (i, j)))[0])


def all_swaps(net):
    """(better, worse) for every swap."""
    outcomes = all_settings(net.tables.sizes)
    scores = net.ranking.totals(outcomes)
    return [
        (outcomes[i], outcomes[j])
        for i, j in permutations(range(len(outcomes)), 2)
        if (outcomes[i] != outcomes[j]).sum() == 1 and scores[i] > scores[j]
    ]


@pytest.mark.parametrize(("variables", "parents", "values"), [(6, 2, 2), (5, 3, 2), (3, 1, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_swap_questions_end_with_the_true_net(variables, parents, values, seed):
    truth = planted_net(variables, parents, values=values, exact=False, seed=seed)
    items = np.arange(values)[:, None].repeat(variables, axis=1)
    interview = Interview(items, "cpnet", seed=seed, max_parents=parents, made_up=True)
    while not interview.exhausted:
        assert not interview.standing.settled
        i, j = interview.question()
        assert np.count_nonzero(np.subtract(*interview.outcomes.values[[i, j]])) == 1
        interview.answer(i, j, verdict(truth, interview, i, j))
    assert interview.standing.settled
    assert edges(interview.model) == edges(truth)
    assert all(map(np.array_equal, interview.model.tables.cpts, truth.tables.cpts))
    asked = {frozenset(answer[:2]) for answer in interview.answers}
    assert len(asked) == len(interview.answers) <= len(all_swaps(truth))


@pytest.mark.parametrize("wrong", [0, 5, 11, 20])
def test_swap_questions_survive_a_wrong_answer(wrong):
    truth = planted_net(6, 2, exact=False, seed=wrong)
    interview = Interview([[0] * 6, [1] * 6], "cpnet", max_parents=2, made_up=True)
    while not interview.exhausted:
        i, j = interview.question()
        right = verdict(truth, interview, i, j)
        interview.answer(i, j, -right if len(interview.answers) == wrong else right)
    assert accuracy(interview.model, planted_comparisons(truth, 500)) == 1


@pytest.mark.parametrize("made_up", [False, True])
@pytest.mark.parametrize("reply", [0, None, 1])
def test_any_answers_come_to_an_end_and_directions_hold(made_up, reply, tmp_path):
    interview = Interview(HOTELS, "cpnet", {"price": -1}, max_parents=1, made_up=made_up)
    assert len(interview.model.score(HOTELS)) == len(interview.standing.scores) == 6
    while not interview.exhausted:
        interview.answer(*interview.question(), reply)
    assert len({frozenset(answer[:2]) for answer in interview.answers}) == len(interview.answers)
    assert interview.model.best()["price"] == 60
    interview.model.save(tmp_path / "net.json")
    assert preflearn.load(tmp_path / "net.json") == interview.model


@pytest.mark.parametrize("made_up", [False, True])
def test_undo_brings_back_the_question_and_the_model(made_up):
    interview = Interview(HOTELS, "cpnet", made_up=made_up)
    interview.answer(*interview.question(), 1)
    before = interview.question(), interview.model
    interview.answer(*before[0], -1)
    interview.question()
    interview.undo()
    assert (interview.question(), interview.model) == before


def test_chosen_items_teach_more_than_random_ones():
    right = {"chosen": 0, "random": 0}
    for seed, way in product(range(5), right):
        truth, rng = planted_net(6, 2, exact=False, seed=seed), np.random.default_rng(seed)
        items = all_settings((2,) * 6)
        interview = Interview(items, "cpnet", seed=seed)
        for _ in range(30):
            i, j = interview.question() if way == "chosen" else rng.permutation(64)[:2]
            interview.answer(i, j, verdict(truth, interview, i, j))
        scores = np.array([truth.score(items), interview.model.score(items)])
        right[way] += np.sign(scores[:, :, None] - scores[:, None]).prod(axis=0).mean()
    assert right["chosen"] > right["random"] > 2.5


def test_the_vote_is_that_of_every_table_over_every_parent_set():
    experts = [
        (parents, dict(zip(product((0, 1), repeat=size), winners, strict=True)), size)
        for size in range(3)
        for parents in combinations((1, 2, 3), size)
        for winners in product((0, 1), repeat=2**size)
    ]
    weights = np.array([1 / comb(3, size) / 2 ** len(table) for _, table, size in experts])
    vote, rng = WeightedMajority((2,) * 4, 0, 2), np.random.default_rng(0)
    for better in rng.integers(2, size=(30, 4)):
        worse = better ^ [1, 0, 0, 0]
        agree = np.array([table[tuple(better[list(p)])] == better[0] for p, table, _ in experts])
        total = np.exp(vote.weights - vote.weights.max()).sum()
        expected = weights @ (2 * agree - 1) / weights.sum()
        assert vote.difference(better, worse) / total == pytest.approx(expected, abs=1e-9)
        vote.update(better, worse)
        weights *= np.where(agree, 1, DISCOUNT)


@pytest.mark.parametrize(("variables", "values", "wrong"), [(6, 2, 0), (6, 2, 4), (3, 3, 0)])
def test_a_hostile_order_of_swaps_stays_within_the_bound(variables, values, wrong):
    truth = planted_net(variables, 2, values=values, exact=False)
    learner = OnlineLearner(all_settings(truth.tables.sizes), "cpnet", max_parents=2)
    swaps, bound = all_swaps(truth), mistake_bound(truth, 2, wrong)

    def trap():
        return next((s for s in swaps if learner._learner.observe(*s, None) != 1), None)

    for lies in range(wrong, -1, -1):
        while (swap := trap()) is not None:
            learner.observe(*swap, 1)
            assert learner.mistakes <= bound
        if lies:
            learner.observe(*swaps[lies], -1)
    assert learner.mistakes == learner.seen > variables
    assert bound < len(swaps)


def test_a_hostile_order_of_any_entailed_pairs_stays_within_the_margin_bound():
    truth = planted_net(5, 1)
    data = planted_comparisons(truth, 300, flips=5)
    codes = truth.encode(data.alternatives)
    pairs = list(zip(codes[data.better], codes[data.worse], strict=True))
    margins, mistakes = PassiveAggressive(truth.tables.sizes, 2), 0
    # The net's ranking wins each pair by 1 or more; these are its weights on the features.
    ranking, sets = np.zeros(len(margins.sets)), margins.sets
    number = {sets.variables(which): which for which in range(len(sets.starts))}
    for variable, local in truth.ranking.local.items():
        outcomes = all_settings(truth.tables.sizes)
        which = number[tuple(sorted((*truth.tables.parents[variable], variable)))]
        scores = local[truth.tables.settings(variable, outcomes), outcomes[:, variable]]
        ranking[sets.cells(outcomes)[:, which]] += scores
    length = (ranking**2 / margins.rates.repeat(sets.counts)).sum()
    while (pair := next((p for p in pairs if margins.difference(*p) <= 0), None)) is not None:
        margins.update(*pair)
        mistakes += 1
        assert mistakes <= max(2 * margins.rates.sum(), 1 / LARGEST_STEP) * length
    assert mistakes


def test_the_online_model_is_a_net_from_the_start():
    truth = planted_net(6, 2)
    data = planted_comparisons(truth, 1200, flips=3)
    learner = OnlineLearner(data.alternatives, "cpnet")
    assert edges(learner.model) == set()
    assert learner.follow(data).record()[-1].mistakes < 10
    assert edges(learner.model) == edges(truth)
