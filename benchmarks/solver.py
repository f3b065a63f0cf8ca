"""Column generation against the full LP in HiGHS. Data is simulated: 500 planted comparisons."""

import os
import sys
import tempfile

import numpy as np

from benchmarks.harness import Figure, peak_megabytes, process_seconds, timed, yardstick
from preflearn import Comparisons
from preflearn.mobius import solve
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.utility.terms import SHAPES

ALONE = """
from benchmarks.solver import planted, solve, timed
solve(planted(18, "product")), solve(planted(18))
data = planted({attributes}, "{shape}")
seconds, model = timed(lambda: solve(data, "{shape}"))
print(seconds, model.certificate.optimal)
"""


def planted(attributes, shape="min", seed=0, comparisons=500):
    return planted_comparisons(planted_model(attributes, shape, seed=seed), comparisons, seed=seed)


def share(seconds):
    return f"{seconds:.2f} s, {seconds / yardstick():.3f} yardsticks"


def agreement():
    worst = 0.0
    for seed, (shape, attributes) in enumerate((s, n) for s in SHAPES for n in (6, 9, 12)):
        data = planted(attributes, shape, seed, comparisons=200)
        better, worse = np.round(4 * data.alternatives.values[[data.better, data.worse]]) / 4
        tied = Comparisons(better, worse, tie=np.arange(len(data)) % 10 == 0)
        found, full = (solve(tied, shape, method=m).certificate for m in ("columns", "lp"))
        worst = max(worst, abs(found.objective - full.objective))
    case = "Distance to the full LP's objective: every shape, ties, repeated values, n ≤ 12"
    return Figure(case, f"{worst:.0e}", "1e-6", worst <= 1e-6)


def headline():
    problems = [planted(14, seed=seed) for seed in range(10)]
    seconds = [timed(lambda data=data: solve(data), 3)[0] for data in problems]
    mean, worst = yardstick() / np.mean(seconds), yardstick() / max(seconds)
    measured = f"{1000 * np.mean(seconds):.0f} ms, {mean:.0f} times faster (slowest: {worst:.0f})"
    return Figure("Column generation, n = 14, 10 seeds", measured, "100 times", worst >= 100)


def proven(attributes, shape, yardsticks, most_megabytes):
    megabytes, printed = peak_megabytes(ALONE.format(attributes=attributes, shape=shape))
    seconds, optimal = float(printed.split()[0]), printed.split()[1] == "True"
    return Figure(
        f"n = {attributes}, {shape}",
        f"{share(seconds)}, {megabytes:.0f} MB, {'proven' if optimal else 'unproven'}",
        f"{yardsticks} yardstick, {most_megabytes:,} MB, proven",
        optimal and seconds <= yardsticks * yardstick() and megabytes < most_megabytes,
    )


def first_run():
    code = "from benchmarks.solver import planted, solve; solve(planted(14))"
    with tempfile.TemporaryDirectory() as empty:
        env = os.environ | {"NUMBA_CACHE_DIR": empty}
        cold, warm = (process_seconds(sys.executable, "-c", code, repeats=1, env=env) for _ in "12")
    case = "A whole process that solves n = 14: first run, with compiling; second run"
    return Figure(case, f"{cold:.1f} s; {warm:.1f} s")


def figures():
    yield agreement()
    yield Figure("The yardstick: the full LP, n = 14, mean of 3 seeds", f"{yardstick():.1f} s")
    yield headline()
    yield proven(22, "min", 0.1, 500)
    yield proven(22, "product", 0.1, 500)
    yield first_run()
