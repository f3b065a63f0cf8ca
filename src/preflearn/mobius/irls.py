"""Iteratively reweighted least squares in the dual (Herin, Perny and Sokolovska, 2023).

|mass| is the least of (mass^2 / spread + spread) / 2 over spreads above 0. Each iteration fixes the
spreads, solves for the masses in the dual (one variable a comparison, and one for their sum), and
sets each spread to |mass|, but no lower than the smoothing. That floor costs at most
penalty * smoothing / 2 a term, which is the smoothing bound.
"""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.errors import PreflearnError, counted
from preflearn.mobius.dual_qp import DualQP
from preflearn.mobius.gram import Differences
from preflearn.mobius.master import Master
from preflearn.mobius.model import Certificate, ScoringModel
from preflearn.mobius.pricing import Pricer
from preflearn.mobius.problem import Key, Problem, require_size
from preflearn.mobius.sets import largest, members_of
from preflearn.progress import advance

MOST_COMPARISONS = 5000
MOST_BYTES = 4 * 10**9

_PROOF = 1e-7  # A gap below this share of the objective is rounding.
_CROSSOVER_EVERY = 5
_CROSSOVER_TERMS = 200


def solve_irls(
    problem: Problem,
    *,
    tolerance: float = 0.01,
    smoothing: float | None = None,
    iterations: int = 500,
    deadline: float = math.inf,
) -> ScoringModel:
    """Iterate until the objective is proven within ``tolerance`` of the optimum, as a share of it.

    By default the smoothing follows the objective, so that its bound is half the tolerance.
    An iterate has a mass on every term; the model returned is the best on its leading terms.
    """
    require_size("tolerance", tolerance)
    _require_solvable(problem, smoothing, iterations)
    crossover, history, lower = _Crossover(problem), list[tuple[float, float]](), 0.0
    rounding = _PROOF * _unit(problem)
    for done, iterate in enumerate(_iterates(problem, tolerance, smoothing), 1):
        advance("Reweighting", done)
        allowance = max(tolerance * iterate.objective / (1 + tolerance), rounding)
        lower = max(lower, iterate.lower_bound)
        settling = history and history[-1][0] - iterate.objective < allowance / 8
        if iterate.objective - lower <= allowance:
            stopped = f"within its tolerance of {100 * tolerance:g}%"
        elif time.monotonic() > deadline:
            stopped = "at the time limit"
        else:
            stopped = (
                f"at its limit of {counted(iterations, 'iteration')}" if done >= iterations else ""
            )
        if stopped or (settling and done % _CROSSOVER_EVERY == 0):
            lower = max(lower, crossover.run(iterate))
        history.append((iterate.objective, lower))
        if stopped:
            break
    masses = crossover.master.masses(exact=True)
    objective = problem.objective(masses)
    optimal = objective - lower <= max(_PROOF * objective, rounding)
    certificate = Certificate(
        objective,
        min(lower, objective),
        optimal,
        "" if optimal else f"IRLS stopped {stopped}",
        history=tuple(history),
        smoothing_bound=iterate.smoothing_bound,
    )
    return problem.model(masses, certificate)


class _Iterate(NamedTuple):
    objective: float
    lower_bound: float
    smoothing_bound: float
    sizes: Floats
    """The masses' absolute values, as (shapes, 2^n)."""


def _iterates(problem: Problem, tolerance: float, smoothing: float | None) -> Iterator[_Iterate]:
    dual, penalty = _Dual(problem), problem.penalty
    terms = max(dual.terms, 1)
    floor = 1 / terms  # Equal spreads to begin with: the first Gram matrix is the kernel's.
    spreads, leads = np.full(dual.allowed.shape, floor), None
    while True:
        gram = dual.gram(spreads, floor) / penalty
        multipliers, singletons = dual.programme.solve(gram, leads)
        leads = gram @ multipliers + dual.programme.singles @ singletons
        gains = dual.gains(multipliers)
        sizes = spreads  # mass = spread * gain / penalty, in place.
        sizes *= gains
        sizes /= penalty
        objective = problem.loss(leads[:-1]) + penalty * float(sizes.sum())
        bound = dual.bound(multipliers, gains)
        yield _Iterate(objective, bound, penalty * dual.terms * floor / 2, sizes)
        floor = smoothing or min(floor, max(tolerance, _PROOF) * objective / (penalty * terms))
        spreads = np.maximum(sizes, floor, out=sizes)


class _Dual:
    """The problem's rows: the comparisons, then "all ones lead all zeros by exactly 1".

    Arrays over terms are (shapes, 2^n).
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, count, width = problem, len(problem.values), problem.width
        values = np.vstack([problem.values, np.ones(width), np.zeros(width)])
        better, worse = np.append(problem.better, count), np.append(problem.worse, count + 1)
        self.parts = [Differences(values, better, worse, shape) for shape in problem.shapes]
        loose = problem.weight.sum() + 1  # The singletons keep the last multiplier within this.
        self.programme = DualQP(
            singles=values[better] - values[worse],
            targets=np.append(problem.targets, 1),
            lower=np.append(-problem.weight * problem.tie, -loose),
            upper=np.append(problem.weight, loose),
            unit=_unit(problem),
        )
        sizes = np.bitwise_count(np.arange(1 << width, dtype=np.uint32))
        allowed = (sizes >= 2) & (sizes <= problem.max_size)
        self.allowed = np.broadcast_to(allowed, (len(self.parts), len(allowed)))
        self.terms = problem.term_count() - width
        singles = self.programme.singles
        self.kernel = sum(
            part.kernel() - singles @ singles.T
            if problem.max_size == width > 8
            else part.gram(allowed.astype(np.float64))
            for part in self.parts
        )

    def gram(self, spreads: Floats, floor: float) -> Floats:
        """The kernel covers the floor, so only the terms above it cost anything."""
        above = (row - floor for row in spreads)
        return np.asarray(floor * self.kernel + sum(map(Differences.gram, self.parts, above)))

    def gains(self, multipliers: Floats) -> Floats:
        """The size of each term's weighted difference. At the optimum none exceeds the penalty."""
        gains = np.empty(self.allowed.shape)
        for row, part in zip(gains, self.parts, strict=True):
            np.abs(part.gains(multipliers), out=row)
        gains *= self.allowed
        return gains

    def bound(self, multipliers: Floats, gains: Floats) -> float:
        """Multipliers scaled until no gain exceeds the penalty are feasible in the LP's dual."""
        if np.abs(multipliers @ self.programme.singles).max() > _PROOF * np.abs(multipliers).max():
            return 0.0
        excess = max(float(gains.max()) / self.problem.penalty, 1.0)
        return float(self.programme.targets @ multipliers) / excess


class _Crossover:
    """The linear program over the terms that lead in IRLS, which has few masses at its optimum.

    Its duals also prove far more than IRLS's own, which settle long after the objective does.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.master = problem, Master(problem, (), split=False)
        self.wanting: list[Key] = []

    def run(self, iterate: _Iterate) -> float:
        """Take in the iterate's leading terms, solve, and return a lower bound over all terms."""
        problem, master = self.problem, self.master
        count = _CROSSOVER_TERMS + len(problem.tie) // 2
        leading = [
            Key(shape, members_of(mask))
            for shape, sizes in zip(problem.shapes, iterate.sizes, strict=True)
            for mask in largest(sizes, 0.0, count).tolist()
        ]
        master.add_terms(sorted({*leading, *self.wanting} - {*master.keys}))
        master.solve(math.inf)
        gains: dict[Key, float] = {}
        for shape in problem.shapes:  # The terms that weaken this bound join the next crossover.
            values, weights, _ = master.weighted(shape)
            priced = Pricer(values, shape, problem.max_size).best(weights, master.penalty, count)
            gains |= {Key(shape, members): abs(gain) for members, gain in priced}
        self.wanting = list(gains)
        return master.dual_value() * master.penalty / max(gains.values(), default=master.penalty)


def _unit(problem: Problem) -> float:
    return min(float(problem.weight.mean()), problem.penalty)


def _require_solvable(problem: Problem, smoothing: float | None, iterations: int) -> None:
    instead = 'Use method="columns" (--method columns)'
    if not problem.penalty:
        raise PreflearnError(f"IRLS needs a penalty above 0. {instead}")
    if iterations < 1 or (smoothing is not None and not require_size("smoothing", smoothing)):
        raise PreflearnError("IRLS needs 1 or more iterations, and a smoothing above 0")
    if len(problem.tie) > MOST_COMPARISONS:
        raise PreflearnError(
            f"IRLS holds a matrix over all pairs of comparisons, and takes up to "
            f"{MOST_COMPARISONS:,} of them; these are {len(problem.tie):,}. {instead}"
        )
    if _bytes(problem, problem.width) > MOST_BYTES:
        most = max(n for n in range(40) if _bytes(problem, n) <= MOST_BYTES)
        raise PreflearnError(
            f"IRLS holds a weight for every set, so {problem.width} attributes do not fit in its "
            f"{MOST_BYTES // 10**9} GB of memory; {most} would. {instead}"
        )


def _bytes(problem: Problem, width: int) -> int:
    """Arrays over sets, the features of each half's sets, and matrices over the rows."""
    shapes, rows = len(problem.shapes), len(problem.values)
    over_sets = (5 + 3 * shapes) * (1 << width)
    halves = (1 + 2 * shapes) * rows * (1 << (width + 1) // 2)
    return 8 * (over_sets + halves + 2 * rows**2 + 6 * len(problem.tie) ** 2)
