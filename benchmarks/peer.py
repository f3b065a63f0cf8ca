"""pyfmtools' capacity fit beside preflearn's, on 500 simulated rated rows.

Install the peer with:
    CFLAGS="-include string.h" CXXFLAGS="-include string.h" pip install pyfmtools

It is given the ratings' values and the attributes' directions and scales, all exactly right.
preflearn uses only the ratings' order, and learns the rest.
"""

import importlib.util
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np

import preflearn
from benchmarks.harness import Figure, SkippedError, timed
from preflearn.mobius.planted import planted_comparisons, planted_model

ROWS, MOST_SECONDS, MOST_BYTES = 500, 60, 8 * 10**9


def problem(attributes):
    truth, rng = planted_model(attributes), np.random.default_rng(0)
    rows = rng.random((ROWS, attributes))
    ratings = truth.score(rows) + rng.normal(0, 0.03, ROWS)
    return rows, ratings, planted_comparisons(truth, 5000, noise=0, seed=1)


def theirs(attributes, full):
    """Runs in a process of its own, which the system ends at the limits."""
    import pyfmtools

    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    rows, ratings, test = problem(attributes)
    table, points = np.column_stack([rows, ratings]), np.ascontiguousarray(test.alternatives.values)
    if full:
        env = pyfmtools.fm_init(attributes)
        # With no limit on sets, this is its quickest way to the optimum of FuzzyMeasureFit.
        fit = pyfmtools.FuzzyMeasureFitLPKinteractive
        seconds, capacity = timed(lambda: fit(ROWS, attributes, env, 1.0, table))
        scores = np.array([pyfmtools.Choquet(point, capacity, env) for point in points])
    else:
        options = 0, None, None, 0, None, table
        seconds, masses = timed(
            lambda: pyfmtools.FuzzyMeasureFit2Additive(ROWS, attributes, *options)
        )
        scores = np.array([pyfmtools.Choquet2addMob(x, masses, attributes) for x in points])
    return f"{seconds:.2f} s, {np.mean(scores[test.better] > scores[test.worse]):.1%}"


def limited(attributes, full):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(theirs, attributes, full).result()
        except (BrokenProcessPool, MemoryError):
            return f"no result within {MOST_SECONDS} s and {MOST_BYTES // 10**9} GB"


def ours(attributes):
    rows, ratings, test = problem(attributes)
    table = {f"x{j + 1}": rows[:, j] for j in range(attributes)} | {"rating": ratings}
    seconds, model = timed(lambda: preflearn.fit(preflearn.read(table), "choquet", resamples=0), 3)
    return f"{seconds:.2f} s, {np.mean(model.prefers(*test.sides()) > 0):.1%}"


def figures():
    if importlib.util.find_spec("pyfmtools") is None:
        raise SkippedError("pyfmtools is not installed; benchmarks/peer.py says how")
    for size in (6, 9, 20):
        yield Figure(f"{size} attributes, preflearn with its validation", ours(size))
        yield Figure(f"{size} attributes, pyfmtools, all sets", limited(size, full=True))
        yield Figure(f"{size} attributes, pyfmtools, pairs only", limited(size, full=False))
