"""Nets with importance and constraints: dominance, learning and the best outcome. All simulated."""

import statistics
from functools import partial

import numpy as np

from benchmarks.harness import Figure, timed
from preflearn.cpnet import planted_net, uniform_pairs
from preflearn.cpnet.planted import improve, uniform_outcomes

# Parents, values, and the most variables that one outweighs.
NETS = [(3, 2, 1), (3, 2, 3), (3, 2, 10), (2, 3, 2)]


def replays(net, worse, better, steps):
    """Whether a statement of the net allows each step, and they end at the better outcome."""
    now = net.encode(worse)
    for step in steps:
        variable, after = net.attributes.index(step.variable), now.copy()
        for name, value in {step.variable: step.value, **step.outweighed}.items():
            after[0, net.attributes.index(name)] = value
        changed = set(np.flatnonzero(after != now)) - {variable}
        if not any(
            changed <= set(move.free) and move.allows(now, after[:, variable], now[:, variable])[0]
            for move in net.tables.moves_of[variable]
        ):
            return False
        now = after
    return np.array_equal(now, net.encode(better))


def steps_apart(net, rng, count):
    """The worse outcome starts as the worst of 50, so that there is room for 40 steps."""
    drawn = uniform_outcomes(net.tables, 50 * count, rng)
    better = worse = drawn[net.ranking.best_to_worst(drawn)[-count:]]
    for _ in range(40):
        better = improve(net.tables, better.copy(), rng)
    return net.decode(better), net.decode(worse)


def dominance(parents, values, importance, planted):
    seconds, answers = [], []
    for seed in range(20):
        net = planted_net(30, parents, values=values, importance=importance, seed=seed)
        draw = partial(steps_apart, net) if planted else uniform_pairs(net)
        a, b = draw(np.random.default_rng(seed), 15)
        for better, worse in ((a.row(row), b.row(row)) for row in range(len(a))):
            took, proof = timed(partial(net.dominates, better, worse, time_limit=1))
            assert not proof.answer or replays(net, worse, better, proof.steps)
            seconds.append(took)
            answers.append(proof.answer)
    return Figure(
        f"{len(answers)} {'pairs 40 steps apart' if planted else 'random pairs'}: 30 variables, "
        f"{parents} parents, {values} values, each outweighs up to {importance}",
        f"{answers.count(True)} yes, {answers.count(None)} undecided in 1 s; "
        f"mean {1000 * statistics.mean(seconds):.0f} ms, slowest {max(seconds):.2f} s",
        "all proven" if planted else "99% decided",
        all(answers) if planted else answers.count(None) <= 0.01 * len(answers),
    )


def constrained(values, importance):
    """The forbidden pairs spare one hidden outcome, so that some outcome is allowed."""
    seconds = []
    for seed in range(20):
        net, rng = (
            planted_net(100, 3, values=values, importance=importance, seed=seed),
            np.random.default_rng(seed),
        )
        spared, forbid = rng.integers(values, size=100), []
        while len(forbid) < 200:
            pair, held = rng.choice(100, 2, replace=False), rng.integers(values, size=2)
            if (spared[pair] != held).any():
                forbid.append({net.attributes[v]: int(x) for v, x in zip(pair, held, strict=True)})
        took, best = timed(partial(net.best, forbid=forbid))
        assert not any(each.items() <= best.items() for each in forbid)
        seconds.append(took)
    case = f"the best outcome of 100 variables of {values} values, 200 forbidden pairs"
    case += ", with importance" * bool(importance)
    return Figure(f"{case}: slowest of 20", f"{max(seconds):.2f} s", "1 s", max(seconds) < 1)


def figures():
    yield from (dominance(*kind, planted) for kind in NETS for planted in (False, True))
    yield from (constrained(*kind) for kind in ((2, 0), (4, 3)))
