"""Learning CP-nets from simulated comparisons: speed against the printed algorithm, and accuracy."""

from functools import partial

import numpy as np

from benchmarks import printed_algorithm
from benchmarks.harness import Figure, peak_megabytes, timed
from preflearn.cpnet import learn
from preflearn.cpnet.dominance.batch import at_sight
from preflearn.cpnet.planted import planted_comparisons, planted_net, uniform_outcomes
from preflearn.elicit import Interview, OnlineLearner, mistake_bound

WIDE = """
from preflearn.cpnet import learn
from preflearn.cpnet.planted import planted_comparisons, planted_net
learn(planted_comparisons(planted_net(100, 3), 20_000), method="transparent")
"""


def figures():
    yield from speed()
    yield from imperfect_data()
    yield from questions()


def swaps(variables, count, seed=0, values=2):
    return planted_comparisons(
        planted_net(variables, 3, values=values, seed=seed), count, seed=seed
    )


def seconds(data, method="transparent", repeats=5):
    """Of the whole call, on data that the net must then entail."""
    took, net = timed(partial(learn, data, method=method), repeats)
    assert net.learning.entailed == len(data)
    return took


def printed_seconds(data):
    rows = list(map(tuple, data.alternatives.values.astype(int).tolist()))
    pairs = [(rows[i], rows[j]) for i, j in zip(data.better, data.worse, strict=True)]
    took, net = timed(partial(printed_algorithm.learn, len(data.schema), pairs))
    assert max(len(parents) for parents, _ in net.values()) <= 3
    return took


def speed():
    data = swaps(35, 7_000)
    learn(data)
    yardstick = printed_seconds(data)
    yield Figure(
        "Algorithm 1 as printed: 35 variables, 3 parents, 7,000 swaps", f"{yardstick:.1f} s"
    )
    for method in ("transparent", "auto"):
        took = seconds(data, method)
        measured = f"{took * 1000:.0f} ms, {yardstick / took:,.0f} times faster"
        yield Figure(f"the same input, `{method}`", measured, "100 times", yardstick / took >= 100)
    took, megabytes = seconds(swaps(100, 20_000)), peak_megabytes(WIDE)[0]
    yield Figure(
        "100 variables, 3 parents, 20,000 swaps",
        f"{took:.2f} s, 1/{yardstick / took:,.0f} of the printed algorithm's; {megabytes:.0f} MB",
        "1/10; 500 MB",
        took <= yardstick / 10 and megabytes < 500,
    )
    small, large = (seconds(swaps(35, count), repeats=3) for count in (10_000, 1_000_000))
    yield Figure(
        "35 variables, a million swaps against 10,000",
        f"{large:.2f} s, {large / small:.0f} times as long",
        "at most 100 times",
        large / small <= 100,
    )
    truth = planted_net(35, 3)
    far = planted_comparisons(truth, 40_000, flips=8)
    codes = truth.encode(far.alternatives)
    better, worse = codes[far.better], codes[far.worse]
    plain = at_sight(truth.tables, better, worse)[0] & ((better != worse).sum(axis=1) >= 4)
    took = seconds(far.take(np.flatnonzero(plain)[:7_000]))
    case = f"35 variables, {min(plain.sum(), 7_000):,} transparent pairs that differ in 4 to 8"
    yield Figure(case, f"{took * 1000:.0f} ms")
    took = seconds(far.take(np.arange(7_000)), "auto", repeats=1)
    yield Figure(
        "35 variables, 7,000 pairs up to 8 flips apart, not all transparent", f"{took:.1f} s"
    )
    took = seconds(swaps(20, 20_000, values=4))
    yield Figure("20 variables of 4 values, 3 parents, 20,000 swaps", f"{took * 1000:.0f} ms")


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
        exact.append(all(map(np.array_equal, done.model.tables.above, truth.tables.above)))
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
