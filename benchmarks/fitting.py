"""The default fit's time and memory on the published sets, beside tuning LightGBM on them."""

import itertools

import numpy as np

import preflearn
from benchmarks.harness import Figure, peak_megabytes, shared, timed
from benchmarks.published import CHOSEN, RATED, script, split

GRID = list(itertools.product((7, 15, 31), (0.05, 0.1), (10, 20)))


def ranker(better, worse, leaves=31, rate=0.1, least=20):
    """The LightGBM baseline: lambdarank on groups of two, 200 trees, on all cores."""
    from lightgbm import LGBMRanker

    options = {"num_leaves": leaves, "learning_rate": rate, "min_child_samples": least}
    rows = np.stack([better, worse], axis=1).reshape(2 * len(better), -1)
    model = LGBMRanker(objective="lambdarank", n_estimators=200, n_jobs=-1, verbose=-1, **options)
    return model.fit(rows, np.tile([1, 0], len(better)), group=np.full(len(better), 2)).booster_


def tune(name):
    better, worse, *_ = script("baselines").encode(
        *script("protocol").split(shared("data", name), 0)
    )
    fold = np.random.default_rng(0).permutation(len(better)) % 5

    def accuracy(setting):
        models = [ranker(better[fold != k], worse[fold != k], *setting) for k in range(5)]
        leads = [
            x.predict(better[fold == k]) - x.predict(worse[fold == k]) for k, x in enumerate(models)
        ]
        return np.mean(np.concatenate(leads) > 0)

    return max(GRID, key=accuracy)


def figures():
    preflearn.fit(split("cev", 0)[0])
    ranker(*np.random.default_rng(0).random((2, 50, 2)))
    for name in RATED + CHOSEN:
        data = split(name, 0)[0]
        ours, tuning = timed(lambda: preflearn.fit(data), 3)[0], timed(lambda: tune(name))[0]  # noqa: B023
        code = f"from benchmarks.published import *\npreflearn.fit(split({name!r}, 0)[0])"
        megabytes = peak_megabytes(code)[0]
        yield Figure(
            name,
            f"{ours:.2f} s, {megabytes:.0f} MB; LightGBM {tuning:.1f} s ({tuning / ours:.1f}×)",
            "2×; under 1 GB",
            tuning >= 2 * ours and megabytes < 1000,
        )
