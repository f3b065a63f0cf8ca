"""The exact solver on its hard cases: monotone, hybrid, wide and long. Data is simulated."""

import numpy as np

from benchmarks.harness import Figure, timed, yardstick
from benchmarks.solver import planted, proven, share
from preflearn.mobius import ScoringModel, Term, conflicts, robust_answers, solve
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.utility.terms import SHAPES

EVERY = tuple(f"x{number}" for number in range(1, 9))
HURWICZ = (Term("min", EVERY, 0.5), Term("max", EVERY, 0.5))
MIX = (Term("min", EVERY[:3], 0.35), Term("max", EVERY[3:5], 0.3), Term("product", EVERY[5:], 0.35))


def monotone_agreement():
    worst = 0.0
    for seed, (shape, attributes) in enumerate((s, n) for s in SHAPES for n in (5, 7, 9)):
        data = planted(attributes, shape, seed)
        found, full = (solve(data, shape, monotone=True, method=m) for m in ("columns", "lp"))
        worst = max(worst, abs(found.certificate.objective - full.certificate.objective))
    case = "Distance to the fully constrained LP's objective: every shape, n ≤ 9"
    return Figure(case, f"{worst:.0e}", "1e-5", worst <= 1e-5)


def monotone():
    runs = [timed(lambda s=s: solve(planted(15, seed=s), monotone=True)) for s in range(3)]
    seconds, certificates = max(s for s, _ in runs), [model.certificate for _, model in runs]
    optimal, cuts = all(c.optimal for c in certificates), max(c.constraints for c in certificates)
    return Figure(
        "Monotone, n = 15, worst of 3 seeds",
        f"{share(seconds)}, {cuts:,} of 245,760 constraints, {'proven' if optimal else 'unproven'}",
        "2 yardsticks, proven",
        optimal and seconds <= 2 * yardstick(),
    )


def wide(shape):
    truth, data = planted_model(60, shape), planted(60, shape)
    seconds, model = timed(lambda: solve(data, shape))
    leads = truth.lead(*data.alternatives.values[[data.better, data.worse]])
    penalised = sum(term.mass for term in truth.terms if len(term.attributes) > 1)
    target, found = np.maximum(0.05 - leads, 0).sum() + penalised, model.certificate
    return Figure(
        f"n = 60, {shape}",
        f"{share(seconds)}, objective {found.objective:.2f}, "
        + ("proven" if found.optimal else "marked unproven"),
        f"1 yardstick, the planted model's {target:.2f}, marked unproven",
        seconds <= yardstick() and found.objective <= target and not found.optimal,
    )


def masses(model):
    return {(t.shape, t.attributes): t.mass for t in model.terms}


def recovery(name, terms, shapes):
    truth, worst = ScoringModel(schema=planted_model(8).schema, terms=terms), 0.0
    for seed in range(10):
        data = planted_comparisons(truth, 2000, noise=0, seed=seed)
        found, wanted = masses(solve(data, shapes, penalty=0.1, margin=0.002)), masses(truth)
        worst = max(worst, *(abs(found.get(k, 0) - wanted.get(k, 0)) for k in found | wanted))
    case = f"Largest error of a mass, {name}: 2,000 noise-free pairs, margin 0.002, 10 seeds"
    return Figure(case, f"{worst:.3f}", "0.08", worst <= 0.08)


def long(attributes, comparisons):
    data = planted(attributes, comparisons=comparisons)
    seconds, model = timed(lambda: solve(data))
    proof = "proven" if model.certificate.optimal else "unproven"
    return Figure(f"n = {attributes}, {comparisons:,} comparisons", f"{seconds:.1f} s, {proof}")


def analyst():
    data = planted_comparisons(planted_model(8), 100, noise=0)
    a, b = np.random.default_rng(0).random((2, 50, 8))
    seconds = timed(lambda: robust_answers(data, a, b))[0]
    yield Figure("Robust answers for 50 pairs, n = 8, 100 comparisons", f"{seconds:.1f} s")
    seconds, found = timed(lambda: conflicts(planted(5, comparisons=200)))
    measured = f"{seconds:.1f} s, {len(found)} rows, at least {found.at_least}"
    yield Figure("The smallest conflict, n = 5, 200 noisy comparisons", measured)


def figures():
    yield monotone_agreement()
    yield monotone()
    yield proven(26, "min", 1, 2000)
    yield proven(30, "product", 1, 2000)
    yield wide("min")
    yield wide("product")
    yield recovery("Hurwicz on 8 attributes", HURWICZ, ("min", "max"))
    yield recovery("a mix of three shapes", MIX, SHAPES)
    yield long(14, 3000)
    yield long(8, 100_000)
    yield from analyst()
