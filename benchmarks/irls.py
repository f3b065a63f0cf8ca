"""Dual IRLS against the optimum and against explicit features; capacities at 60 attributes."""

import numpy as np

from benchmarks.harness import Figure, peak_megabytes, timed
from preflearn.mobius import Capacity, solve
from preflearn.mobius.planted import planted_comparisons, planted_model

COMPARISONS = 500
LARGE = """
from benchmarks.irls import planted, solve, timed
seconds, model = timed(lambda: solve(planted(22), method="irls"))
print(seconds, model.certificate.gap / model.certificate.objective)
"""


def planted(attributes, shape="min", seed=0):
    model = planted_model(attributes, shape, seed=seed)
    return planted_comparisons(model, COMPARISONS, seed=seed)


def distance(shape):
    """The last iterate is IRLS's own result; the model is the best on its leading terms."""
    iterate, final = [], []
    for seed in range(3):
        data = planted(12, shape, seed)
        best = solve(data, shape).certificate.objective
        found = solve(data, shape, method="irls").certificate
        iterate.append(found.history[-1][0] / best - 1)
        final.append(found.objective / best - 1)
    measured = f"last iterate {max(iterate):.2%}, model {max(final):z.2%}"
    case = f"IRLS above the optimum, {shape}, n = 12, worst of 3 seeds"
    return Figure(case, measured, "1%", max(*iterate, *final) <= 0.01)


def gram_product():
    """One product of a ready matrix with its own transpose, which BLAS does at half the cost."""
    features = np.random.default_rng(0).random((COMPARISONS, 2**18))
    return timed(lambda: features @ features.T, 3)[0]


def against_features():
    product = gram_product()
    seconds, model = timed(lambda: solve(planted(18), method="irls"))
    measured = (
        f"{seconds / product:.1f} Gram products ({seconds:.1f} s, "
        f"{len(model.certificate.history)} iterations)"
    )
    return Figure("IRLS, min, n = 18", measured, "under 20", seconds < 20 * product)


def memory():
    megabytes, printed = peak_megabytes(LARGE)
    seconds, gap = map(float, printed.split())
    measured = f"{megabytes:.0f} MB, {seconds:.0f} s, proven within {gap:.2%}"
    return Figure("IRLS, min, n = 22", measured, "under 1 GB", megabytes < 1000)


def indices():
    capacity = Capacity.from_model(planted_model(60, interactions=100))
    names = ["shapley", "banzhaf", "interactions", "orness", "veto", "favour", "entropy"]
    seconds, _ = timed(lambda: [getattr(capacity, name)() for name in names], 3)
    return Figure("Every index of a capacity, n = 60, 100 interactions", f"{1000 * seconds:.0f} ms")


def figures():
    solve(planted(14), method="irls")  # Compiles the kernels.
    yield from map(distance, ("min", "max", "product"))
    yield against_features()
    yield memory()
    yield indices()
