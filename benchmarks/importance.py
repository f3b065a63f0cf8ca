"""Nets with importance and constraints: dominance, learning and the best outcome. All simulated."""

import statistics
import time
from functools import partial

import numpy as np

from benchmarks.harness import Figure
from preflearn import Comparisons
from preflearn.cpnet import (
    NoNetError,
    Oracle,
    SatInstance,
    agreement,
    learn,
    nearby_pairs,
    pac_learn,
    planted_chooser,
    planted_comparisons,
    planted_net,
    uniform_pairs,
)
from preflearn.cpnet.learners.exact import failures, search_exactly
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.training import TrainingData
from preflearn.cpnet.planted import improve, uniform_outcomes

# Parents, values, and the most variables that one outweighs.
NETS = [(3, 2, 1), (3, 2, 3), (3, 2, 10), (2, 3, 2)]


def timed(work):
    """The CPU seconds of ``work()``, and its result."""
    began, result = time.process_time(), work()
    return time.process_time() - began, result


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


def chooser_data(truth, distance, seed, count=2000, noise=0.06):
    """Pairs that differ in up to ``distance`` variables, or uniform ones, with the true ties."""
    rng = np.random.default_rng(seed)
    a, b = (nearby_pairs(truth, distance) if distance else uniform_pairs(truth))(rng, count)
    sign = truth.prefers(a, b) * np.where(rng.random(count) < noise, -1, 1)
    first, second = truth.encode(a), truth.encode(b)
    sides = (np.where(sign[:, None] < 0, x, y) for x, y in ((second, first), (first, second)))
    better, worse = (dict(zip(truth.attributes, side.T, strict=True)) for side in sides)
    return Comparisons(better, worse, tie=sign == 0)


def chooser(distance):
    shares, proven, ties, seconds = [], 0, 0, []
    for seed in range(20):
        truth = planted_chooser(6 + seed % 5, seed=seed)
        took, net = timed(partial(learn, chooser_data(truth, distance, seed)))
        new = chooser_data(truth, distance, 100 + seed, noise=0)
        standing = agreement(net, new)["standing"].to_numpy()
        shares.append((standing[~new.tie] == "entailed").mean())
        sides = (new.alternatives.take(side[new.tie]) for side in (new.better, new.worse))
        proven += (net.verdicts(*sides) == "proven").sum() if new.tie.any() else 0
        ties += new.tie.sum()
        seconds.append(took)
    pairs = f"pairs that differ in 1 to {distance}" if distance else "uniform pairs"
    return Figure(
        f"20 lexicographic choosers, 6 to 10 variables, 2,000 {pairs}, 6% reversed",
        f"{np.mean(shares):.1%} of new pairs entailed (least {min(shares):.1%}); "
        f"{proven} of {ties:,} true ties proven; median {statistics.median(seconds):.1f} s",
        "95%; none",
        np.mean(shares) >= 0.95 and not proven,
    )


def exact():
    samples = [
        planted_comparisons(planted_net(10, 3, seed=x), 100, flips=8, seed=x) for x in range(20)
    ]
    learn(samples[0], method="exact")
    runs = [timed(partial(learn, data, method="exact")) for data in samples]
    whole = sum(
        set(agreement(net, data)["standing"]) == {"entailed"}
        for (_, net), data in zip(runs, samples, strict=True)
    )
    slowest = max(took for took, _ in runs)
    case = "the exact learner, 10 variables, 3 parents, 100 pairs up to 8 flips apart"
    yield Figure(
        case,
        f"all entailed in {whole} of 20; slowest {slowest:.1f} s",
        "all; 10 s",
        whole == 20 and slowest < 10,
    )
    seconds = []
    for data in samples:
        evidence, limits = TrainingData.of(data, None, 5).evidence, Limits.of(data.attributes, 3)
        took, found = timed(partial(search_exactly, evidence, None, limits))
        assert not len(failures(found, evidence, limits))
        seconds.append(took)
    yield Figure(
        "the same by SAT alone",
        f"median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s",
    )
    for clauses in ([(1, 2, 3), (-1, -2, 3), (-3, 1, -2)], [(1, 2), (1, -2), (-1, 2), (-1, -2)]):
        data = SatInstance(clauses).comparisons()
        took, answer = timed(partial(decided, data))
        yield Figure(
            f"Theorem 1, {len(clauses)} clauses, {len(data):,} comparisons",
            f"{answer} in {took:.1f} s",
        )


def decided(data):
    try:
        net = learn(data, 2, "exact")
    except NoNetError as error:
        return "undecided" if error.timed_out else "no net exists"
    return f"{(agreement(net, data)['standing'] == 'entailed').sum()} entailed"


def pac(trials=100, epsilon=0.1, delta=0.05):
    errors = []
    for seed in range(trials):
        truth = planted_net(8, 2, importance=4, seed=seed)
        oracle = Oracle(truth, nearby_pairs(truth, 4), seed=seed)
        result = pac_learn(oracle, epsilon, delta, 2)
        errors.append(oracle.error(result.net, 3000))
    failed = sum(error > epsilon for error in errors)
    return Figure(
        f"PAC with importance, 8 variables, {result.comparisons:,} draws: errors over {epsilon}",
        f"{failed} of {trials}; worst {max(errors):.1%}",
        f"under δ = {delta}",
        failed < delta * trials,
    )


def figures():
    yield from map(chooser, (3, None))
    yield from exact()
    yield pac()
    yield from (dominance(*kind, planted) for kind in NETS for planted in (False, True))
    yield from (constrained(*kind) for kind in ((2, 0), (4, 3)))
