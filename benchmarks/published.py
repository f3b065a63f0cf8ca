"""The published sets, with their split and baselines, from the folder beside the checkout."""

import csv
import importlib
import sys
from functools import cache

import numpy as np
import polars as pl

import preflearn
from benchmarks.harness import shared

RATED = ("esl", "lev", "cev", "mobi", "candy")
CHOSEN = ("train", "immigration", "cars_us")
SEEDS = range(5)


@cache
def script(name):
    """One of the scripts that come with the sets: ``protocol`` or ``baselines``."""
    sys.path.append(str(shared("data")))
    return importlib.import_module(name)


def split(name, seed):
    """Training comparisons, and the test pairs."""
    train, test = script("protocol").split(shared("data", name), seed)
    return preflearn.Comparisons(*train[:2], group=train.group, task=tasks(name, train)), test


def tasks(name, pairs):
    """The task of each pair of a choice set. The protocol lists a task's pairs together."""
    if name not in CHOSEN:
        return None
    sizes = pl.read_csv(shared("data", name, "choices.csv"), columns=["task"])["task"]
    (size,) = sizes.unique_counts().unique()
    return np.arange(len(pairs.group)) // (size - 1)


def accuracy(name, **options):
    """Percent of test pairs in the right order, averaged over the splits, with the default seed."""
    total = 0
    for seed in SEEDS:
        data, test = split(name, seed)
        model = preflearn.fit(data, resamples=0, **options)
        total += script("protocol").accuracy(model.prefers(*test))
    return total / len(SEEDS)


@cache
def recorded():
    """Set -> baseline -> its accuracy under the same protocol."""
    with shared("data", "baselines.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {row.pop("set"): {name: float(x) for name, x in row.items() if x} for row in rows}
