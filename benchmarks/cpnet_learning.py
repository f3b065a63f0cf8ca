"""CP-nets from imperfect comparisons, interviews and streams, all simulated."""

import numpy as np

from benchmarks.harness import Figure, timed
from preflearn.cpnet import learn
from preflearn.cpnet.planted import planted_comparisons, planted_net, uniform_outcomes
from preflearn.elicit import Interview, OnlineLearner, mistake_bound


def figures():
    yield from imperfect_data()
    yield from questions()


def accuracy(net, data):
    table = data.alternatives
    return float((net.prefers(table.take(data.better), table.take(data.worse)) > 0).mean())


def imperfect_data():
    right = []
    for seed in range(5):
        truth = planted_net(20, 3, seed=seed)
        net = learn(planted_comparisons(truth, 10_000, noise=0.1, seed=seed))
        right.append(accuracy(net, planted_comparisons(truth, 5_000, seed=seed + 100)))
    case = "20 variables, 3 parents, 10,000 swaps, 10% reversed: right on new ones, worst of 5"
    yield Figure(case, f"{min(right):.1%}", "98%", min(right) >= 0.98)
    nets = (
        learn(planted_comparisons(planted_net(12, 0, seed=seed), 100, noise=0.1, seed=seed))
        for seed in range(50)
    )
    false = np.mean([sum(map(len, net.parents.values())) for net in nets])
    case = "12 independent variables, 100 swaps, 10% reversed: false edges, mean of 50"
    yield Figure(case, f"{false:.2f}", "at most 1", false <= 1)
    nets = (
        learn(planted_comparisons(planted_net(10, 3, seed=seed), 100, flips=8, seed=seed))
        for seed in range(20)
    )
    entailed = [net.learning.entailed for net in nets]
    yield Figure(
        "10 variables, 3 parents, 100 pairs up to 8 flips apart: entailed, mean of 20",
        f"{np.mean(entailed):.1f}% (least {min(entailed)}%)",
        "97%",
        np.mean(entailed) >= 97,
    )


def answered(truth, interview, most, pairs=None):
    while len(interview.answers) < most and not interview.exhausted:
        i, j = interview.question() if pairs is None else pairs[len(interview.answers)]
        sides = (interview.outcomes.take(np.array([row])) for row in (i, j))
        interview.answer(i, j, int(truth.prefers(*sides)[0]))
    return interview


def questions():
    truths = [planted_net(8, 2, exact=False, seed=seed) for seed in range(10)]
    right, asked, exact = [], [], []
    for seed, truth in enumerate(truths):
        rng = np.random.default_rng(seed)
        items = truth.decode(uniform_outcomes(truth.tables, 200, rng))
        wanted = np.sign(np.subtract.outer(*[truth.score(items)] * 2))
        for pairs in (None, [rng.permutation(200)[:2] for _ in range(40)]):
            scores = answered(
                truth, Interview(items, "cpnet", seed=seed), 40, pairs
            ).standing.scores
            right.append((np.sign(np.subtract.outer(scores, scores)) == wanted)[wanted != 0].mean())
        done = answered(truth, Interview(items, "cpnet", max_parents=2, made_up=True), np.inf)
        asked.append(len(done.answers))
        exact.append(all(map(np.array_equal, done.model.tables.cpts, truth.tables.cpts)))
    yield Figure(
        "200 items, 8 variables, up to 2 parents: pairs ordered rightly after 40 questions",
        f"{np.mean(right[::2]):.1%} chosen, {np.mean(right[1::2]):.1%} random",
    )
    measured = f"{np.mean(asked):.0f} of 1,024 swaps; {sum(exact)} of 10 nets exact"
    yield Figure("the same nets: made-up questions until the net is known", measured)
    interview = Interview(np.random.default_rng(0).random((1_000, 10)), "cpnet")
    took, _ = timed(lambda: interview.answer(*interview.question(), 1), repeats=21)
    yield Figure("the next question, 1,000 items and 10 attributes", f"{took * 1000:.0f} ms")
    truth = planted_net(20, 3)
    data = planted_comparisons(truth, 10_000)
    mistakes = OnlineLearner(data.alternatives, "cpnet").follow(data).mistakes
    bound = mistake_bound(truth)
    case = "online, 20 variables, 3 parents, 10,000 swaps: mistakes"
    yield Figure(case, f"{mistakes}", f"the bound, {bound:.0f}", mistakes <= bound)
