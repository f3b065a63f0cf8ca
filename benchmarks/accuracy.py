"""Held-out accuracy of the default and the personal fit, on planted and on published data."""

from statistics import mean

import numpy as np

import preflearn
from benchmarks.harness import Figure
from benchmarks.published import CHOSEN, RATED, SEEDS, accuracy, recorded
from preflearn.mobius.planted import planted_comparisons, planted_model

RELEASED_MEAN = 81.10


def logit_errors(data, test):
    from sklearn.linear_model import LogisticRegression

    train, unseen = (np.subtract(*(side.values for side in x.sides())) for x in (data, test))
    scale = np.sqrt(np.square(train).mean(axis=0))
    logit = LogisticRegression(fit_intercept=False).fit(
        np.vstack([train, -train]) / scale,
        np.repeat([1, 0], len(train)),
        np.full(2 * len(train), 0.5),
    )
    return np.mean(unseen / scale @ logit.coef_[0] <= 0)


def planted(attributes, seeds):
    ours, plain = [], []
    for seed in seeds:
        truth = planted_model(attributes, seed=seed)
        data = planted_comparisons(truth, 500, seed=seed)
        test = planted_comparisons(truth, 10_000, noise=0, seed=1000 + seed)
        model = preflearn.fit(data, resamples=0)
        ours.append(np.mean(model.prefers(*test.sides()) <= 0))
        plain.append(logit_errors(data, test))
    share = mean(ours) / mean(plain)
    return Figure(
        f"planted Choquet, {attributes} attributes, seeds {seeds[0]} to {seeds[-1]}",
        f"{mean(ours):.1%} errors; plain logit {mean(plain):.1%}; ratio {share:.2f}",
        "ratio at most 0.5",
        share <= 0.5,
    )


def pooled():
    ours = {name: accuracy(name) for name in RATED + CHOSEN}
    for name, found in ours.items():
        baselines = {x: y for x, y in recorded()[name].items() if x != "logit_per_respondent"}
        best = max(baselines, key=baselines.get)
        measured = f"{found:.1f}; best baseline ({best}) {baselines[best]}"
        yield Figure(name, measured, "at most 1 under", found >= baselines[best] - 1)
    everywhere = set.intersection(*map(set, recorded().values()))
    means = {x: mean(row[x] for row in recorded().values()) for x in everywhere}
    best, found = max(means, key=means.get), mean(ours.values())
    measured = f"{found:.2f}; best baseline ({best}) {means[best]:.2f}"
    target = f"{RELEASED_MEAN}, as in 0.1.0"
    yield Figure("mean of the eight", measured, target, found >= RELEASED_MEAN)


def personal():
    gains = []
    for name in CHOSEN:
        found = accuracy(name, personal=True)
        baseline = max(recorded()[name][x] for x in ("logit", "logit_per_respondent"))
        gains.append(found - baseline)
        measured = f"{found:.1f}; the better logit {baseline}"
        yield Figure(f"{name}, personal", measured, "not under", gains[-1] >= 0)
    yield Figure("mean gain, personal", f"{mean(gains):.1f} points", "4", mean(gains) >= 4)


def figures():
    yield from (planted(size, seeds) for size in (9, 15) for seeds in (SEEDS, range(5, 25)))
    yield from pooled()
    yield from personal()
