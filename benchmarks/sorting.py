"""Ordered classes on ../shared/data, by the split and the baselines in ../shared/sorting."""

import runpy

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, shared
from preflearn.sklearn import PreferenceClassifier


def mean_distance(name, split):
    table, distances = pd.read_csv(shared("data", name, "ratings.csv")), []
    for seed in range(5):
        train, test = split(table, seed)
        given, truth = train.pop("rating"), test.pop("rating")
        distances.append(np.abs(PreferenceClassifier().fit(train, given).predict(test) - truth))
    return np.mean(distances)


def figures():
    split = runpy.run_path(str(shared("sorting", "baselines.py")))["split"]
    baselines = pd.read_csv(shared("sorting", "baselines.csv"), index_col="set")
    own = pd.Series({name: mean_distance(name, split) for name in baselines.index})
    for name, row in baselines.iterrows():
        others = ", ".join(f"{rival} {distance:.3f}" for rival, distance in row.items())
        yield Figure(f"Mean distance in classes, {name}", f"{own[name]:.3f} ({others})")
    for rival, distances in baselines.items():
        ratio = np.exp(np.log(own / distances).mean())
        yield Figure(f"Geometric mean, over that of {rival}", f"{ratio:.2f}", "below 1", ratio < 1)
