"""The CP-net learner against the printed algorithm, which alone takes over a minute."""

from functools import partial

import numpy as np

from benchmarks import printed_algorithm
from benchmarks.harness import Figure, peak_megabytes, timed
from preflearn.cpnet import learn
from preflearn.cpnet.dominance.batch import at_sight
from preflearn.cpnet.planted import planted_comparisons, planted_net

WIDE = """
from preflearn.cpnet import learn
from preflearn.cpnet.planted import planted_comparisons, planted_net
learn(planted_comparisons(planted_net(100, 3), 20_000), method="transparent")
"""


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


def figures():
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
    small, large = (seconds(swaps(35, count), repeats=3) for count in (7_000, 1_000_000))
    yield Figure(
        "35 variables, a million swaps against 7,000",
        f"{large:.2f} s, {large / small:.0f} times as long",
        "at most 143 times",
        large / small <= 1_000_000 / 7_000,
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
