"""How often intervals hold the truth and the accuracy bound is broken, on simulated markets."""

import logging

import numpy as np
from joblib import Parallel, delayed

import preflearn
from benchmarks.harness import Figure
from tests.fitting.market_truth import Truth, covered, survey, true_accuracy

RUNS = {300: 200, 10_000: 60, 10**6: 40}
RUNS_ON_COUNTS = 200  # Their cost does not grow with the answers.


def run(choquet, kind, answers, seed):
    logging.disable(logging.WARNING)
    rng = np.random.default_rng([seed, choquet, answers, 1])
    truth = Truth.draw(rng, choquet)
    data, table = survey(truth, kind, answers, rng)
    model = preflearn.fit(data, jobs=1)
    broken = model.guarantee.lower > true_accuracy(model, truth, kind, rng)
    return covered(model, truth, table, rng), broken


def rate(hits):
    """The share that is true, and its standard error if it were 95%, with runs as clusters."""
    share, sizes = np.mean(np.concatenate(hits)), np.array([len(each) for each in hits])
    robust = np.linalg.norm([sum(each) - share * len(each) for each in hits]) / sizes.sum()
    return share, max(robust, (0.95 * 0.05 / sizes.sum()) ** 0.5)


def cell(choquet, kind, answers):
    runs = RUNS_ON_COUNTS if kind == "counts" else RUNS[answers]
    found = Parallel(-1)(delayed(run)(choquet, kind, answers, seed) for seed in range(runs))
    rates = {name: rate([hits[name] for hits, _ in found]) for name in found[0][0]}
    broken = sum(broken for _, broken in found)
    figures = ", ".join(
        f"{name} {100 * x:.1f} ± {100 * error:.1f}" for name, (x, error) in rates.items()
    )
    within = all(0.93 - 2 * error <= x <= 0.98 + 2 * error for x, error in rates.values())
    return Figure(
        f"{'Choquet' if choquet else 'additive'}, {answers:,} {kind}",
        f"{figures}; bound broken in {broken} of {runs}",
        "93 to 98, and at most 5%, within 2 standard errors",
        within and broken <= 0.05 * runs + 2 * (0.05 * 0.95 * runs) ** 0.5,
    )


def figures():
    for answers in RUNS:
        for kind in ("choices", "rankings", "counts"):
            yield from (cell(choquet, kind, answers) for choquet in (False, True))
