"""Iteratively reweighted least squares in the dual (Herin, Perny and Sokolovska, 2023).

|mass| is the least of (mass^2 / spread + spread) / 2 over spreads above 0. Each iteration fixes the
spreads, solves for the masses in the dual (one variable a comparison, and one for their sum), and
sets each spread to |mass|, but no lower than the smoothing. That floor costs at most
penalty * smoothing / 2 a term, which is the smoothing bound.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.errors import PreflearnError, count_of, require_size
from preflearn.machine import memory, one_blas_thread
from preflearn.mobius.certificate import GAP, certify, rounding, stop_reason
from preflearn.mobius.columns.master import Master
from preflearn.mobius.irls.dual_qp import DualQP
from preflearn.mobius.irls.gram import Differences
from preflearn.mobius.problem import Problem
from preflearn.pricing.pricer import Pricer
from preflearn.progress import advance
from preflearn.utility.model import ScoringModel
from preflearn.utility.sets import TermKey, largest, members_of

MOST_COMPARISONS = 5000

_LEAST_PENALTY = 1e-8  # Of the mean weight. Below this, rounding would spoil the lower bound.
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
    with one_blas_thread():
        run = _Run(problem, tolerance)
        try:
            for done, iterate in enumerate(_iterates(problem, tolerance, smoothing, deadline), 1):
                advance("Reweighting", done)
                if run.converges_at(iterate):
                    return run.model(f"IRLS stopped within its tolerance of {100 * tolerance:g}%")
                if done >= iterations:
                    break
        except (TimeoutError, KeyboardInterrupt) as stop:
            return run.model(stop_reason(stop))
        return run.model(f"IRLS stopped at its limit of {count_of(iterations, 'iteration')}")


class _Iterate(NamedTuple):
    objective: float
    lower_bound: float
    smoothing_bound: float
    sizes: Floats
    """The masses' absolute values, as (shapes, 2^n)."""


def _iterates(
    problem: Problem, tolerance: float, smoothing: float | None, deadline: float
) -> Iterator[_Iterate]:
    dual, penalty = _Dual(problem, deadline), problem.penalty
    terms = max(dual.terms, 1)
    floor = 1 / terms  # Equal spreads to begin with: the first Gram matrix is the kernel's.
    spreads, differences = np.full(dual.allowed.shape, floor), None
    while True:
        gram = dual.gram(spreads, floor) / penalty
        multipliers, singletons = dual.programme.solve(gram, differences)
        differences = gram @ multipliers + dual.programme.singles @ singletons
        gains = dual.gains(multipliers)
        sizes = spreads  # mass = spread * gain / penalty, in place.
        sizes *= gains
        sizes /= penalty
        objective = problem.loss(differences[:-1]) + penalty * float(sizes.sum())
        bound = dual.bound(multipliers, gains)
        yield _Iterate(objective, bound, penalty * dual.terms * floor / 2, sizes)
        floor = smoothing or min(floor, max(tolerance, GAP) * objective / (penalty * terms))
        spreads = np.maximum(sizes, floor, out=sizes)


class _Dual:
    """The problem's rows: the comparisons, then "all ones beat all zeros by exactly 1".

    Arrays over terms are (shapes, 2^n).
    """

    def __init__(self, problem: Problem, deadline: float) -> None:
        self.problem, count, width = problem, len(problem.values), problem.width
        values = np.vstack([problem.values, np.ones(width), np.zeros(width)])
        better, worse = np.append(problem.better, count), np.append(problem.worse, count + 1)
        self.parts = [
            Differences(values, better, worse, shape, deadline) for shape in problem.shapes
        ]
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
        if np.abs(multipliers @ self.programme.singles).max() > GAP * np.abs(multipliers).max():
            return 0.0
        excess = max(float(gains.max()) / self.problem.penalty, 1.0)
        return float(self.programme.targets @ multipliers) / excess


class _Run:
    """The history so far, and a linear program over the terms that lead in IRLS.

    That program's optimum has few masses. Its duals also prove far more than IRLS's own, which
    settle long after the objective does.
    """

    def __init__(self, problem: Problem, tolerance: float) -> None:
        self.problem, self.tolerance = problem, tolerance
        self.history: list[tuple[float, float]] = []
        self.lower_bound = 0.0
        self.last: _Iterate | None = None
        self.master = Master(problem, (), split=False)
        self.wanting: list[TermKey] = []

    def converges_at(self, iterate: _Iterate) -> bool:
        """Note an iterate, and say whether it is proven within the tolerance."""
        objective, self.last = iterate.objective, iterate
        least = rounding(0.0, _unit(self.problem))
        allowance = max(self.tolerance * objective / (1 + self.tolerance), least)
        self.lower_bound = max(self.lower_bound, iterate.lower_bound)
        slowing = self.history and self.history[-1][0] - objective < allowance / 8
        if slowing and len(self.history) % _CROSSOVER_EVERY == 0:
            self._cross_over()
        self.history.append((objective, self.lower_bound))
        return objective - self.lower_bound <= allowance

    def model(self, reason: str) -> ScoringModel:
        """The best model on the leading terms. ``reason`` applies unless it is proven optimal."""
        self._cross_over()
        masses = self.master.masses(exact=True)
        certificate = certify(
            self.problem.objective(masses),
            self.lower_bound,
            _unit(self.problem),
            reason,
            history=tuple(self.history),
            smoothing_bound=self.last.smoothing_bound if self.last else None,
        )
        return self.problem.model(masses, certificate)

    def _cross_over(self) -> None:
        """Take in the leading terms, solve, and price all terms for a lower bound."""
        problem, master = self.problem, self.master
        count = _CROSSOVER_TERMS + len(problem.tie) // 2
        leading = [
            TermKey(shape, members_of(mask))
            for shape, sizes in zip(
                problem.shapes, self.last.sizes if self.last else (), strict=False
            )
            for mask in largest(sizes, 0.0, count).tolist()
        ]
        master.add_terms(sorted({*leading, *self.wanting} - {*master.keys}))
        master.solve(math.inf)
        gains: dict[TermKey, float] = {}
        for shape in problem.shapes:  # The terms that weaken this bound join the next crossover.
            values, weights, _ = master.pricing_weights(shape)
            priced = Pricer(values, shape, problem.max_size).best(weights, master.penalty, count)
            gains |= {TermKey(shape, members): abs(gain) for members, gain in priced}
        self.wanting = list(gains)
        excess = max(gains.values(), default=master.penalty) / master.penalty
        self.lower_bound = max(self.lower_bound, master.dual_value() / excess)


def _unit(problem: Problem) -> float:
    return min(problem.unit, problem.penalty)


def _require_solvable(problem: Problem, smoothing: float | None, iterations: int) -> None:
    instead = 'Use method="columns" (--method columns)'
    if problem.penalty < (least := _LEAST_PENALTY * problem.weight.mean()):
        raise PreflearnError(f"IRLS needs a penalty of at least {least:.3g} here. {instead}")
    if iterations < 1 or (smoothing is not None and not require_size("smoothing", smoothing)):
        raise PreflearnError("IRLS needs 1 or more iterations, and a smoothing above 0")
    if len(problem.tie) > MOST_COMPARISONS:
        raise PreflearnError(
            f"IRLS holds a matrix over all pairs of comparisons, and takes up to "
            f"{MOST_COMPARISONS:,} of them; these are {len(problem.tie):,}. {instead}"
        )
    if _bytes(problem, problem.width) > (allowed := memory() / 2):
        most = sum(_bytes(problem, width) <= allowed for width in range(1, problem.width))
        raise PreflearnError(
            f"IRLS holds a weight for every set, so {problem.width} attributes do not fit in the "
            f"{allowed / 1e9:.3g} GB of memory that it may use; {most} would. {instead}"
        )


def _bytes(problem: Problem, width: int) -> int:
    """Arrays over sets, the features of each half's sets, and matrices over the rows."""
    shapes, rows = len(problem.shapes), len(problem.values)
    over_sets = (5 + 3 * shapes) * (1 << width)
    halves = (1 + 2 * shapes) * rows * (1 << (width + 1) // 2)
    return 8 * (over_sets + halves + 2 * rows**2 + 6 * len(problem.tie) ** 2)
