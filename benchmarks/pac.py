"""The PAC learner's failure rate over 200 simulated trials, and its error against the bound."""

import numpy as np
from matplotlib.figure import Figure as Canvas

from benchmarks.harness import RESULTS, Figure, timed
from preflearn import cpnet
from preflearn.cpnet.pac import consistent_net

VARIABLES, PARENTS, DISTANCE = 10, 3, 3
EPSILON, DELTA = 0.1, 0.05
TRIALS, CURVE_TRIALS, FRESH = 200, 20, 5_000
SIZES = [25, 50, 100, 200, 400, 800, 1600, 3200]


def oracle_for(seed):
    """Values are far from equally likely, so that some rows are rarely seen."""
    net = cpnet.planted_net(VARIABLES, PARENTS, seed=seed)
    chances = np.random.default_rng([seed, 3]).uniform(0.05, 0.95, VARIABLES)

    def distribution(rng, count):
        first = rng.random((count, VARIABLES)) < chances
        distances = rng.integers(1, DISTANCE + 1, (count, 1))
        changed = rng.permuted(np.arange(VARIABLES) < distances, axis=1)
        return first.astype(int), (first ^ changed).astype(int)

    return cpnet.Oracle(net, distribution, seed=seed)


def promised_error(seed):
    oracle = oracle_for(seed)
    return oracle.error(cpnet.pac_learn(oracle, EPSILON, DELTA, PARENTS).net, FRESH)


def error_with(size, seed):
    oracle = oracle_for(seed)
    return oracle.error(consistent_net(oracle.net, *oracle.outcomes(size), PARENTS), FRESH)


def plot(curve, bounds, needed, errors):
    canvas = Canvas(figsize=(7, 4.2), layout="constrained")
    axes = canvas.subplots()
    axes.plot(SIZES, bounds, color="black", label=f"Occam bound, δ = {DELTA}")
    axes.fill_between(SIZES, curve.min(axis=1), curve.max(axis=1), alpha=0.2)
    axes.plot(SIZES, curve.mean(axis=1), "o-", label=f"mean and range of {CURVE_TRIALS} trials")
    axes.plot(
        [needed] * TRIALS, errors, "_", label=f"{TRIALS} trials at the size for ε = {EPSILON}"
    )
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set(xscale="log", ylim=(0, 1.3), xlabel="comparisons drawn")
    axes.set(ylabel="share of new comparisons not entailed")
    axes.set_title(f"Simulated nets: {VARIABLES} binary variables, {PARENTS} parents")
    axes.legend(loc="lower left")
    RESULTS.mkdir(exist_ok=True)
    canvas.savefig(RESULTS / "pac.png", dpi=110)


def figures():
    needed = cpnet.sample_size(EPSILON, DELTA, VARIABLES, PARENTS)
    seconds, errors = timed(lambda: np.array([promised_error(seed) for seed in range(TRIALS)]))
    failures = int((errors > EPSILON).sum())
    yield Figure(
        f"trials with an error over ε = {EPSILON}, from {needed:,} comparisons each",
        f"{failures} of {TRIALS}",
        f"under δ = {DELTA}",
        failures < DELTA * TRIALS,
    )
    yield Figure("their error", f"mean {errors.mean():.2%}, worst {errors.max():.2%}")
    yield Figure("one trial: drawing, learning and testing", f"{1000 * seconds / TRIALS:.0f} ms")
    curve = np.array([[error_with(size, seed) for seed in range(CURVE_TRIALS)] for size in SIZES])
    bounds = [cpnet.earned_epsilon(size, DELTA, VARIABLES, PARENTS) for size in SIZES]
    for size, found, bound in list(zip(SIZES, curve, bounds, strict=True))[::2]:
        measured = f"mean {found.mean():.1%}, worst {found.max():.1%}; the bound is {bound:.0%}"
        yield Figure(f"error from {size:,} comparisons, {CURVE_TRIALS} trials", measured)
    plot(curve, bounds, needed, errors)
    yield Figure("the plot of error against the bound", "results/pac.png")
