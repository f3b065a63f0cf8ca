"""A primal-dual interior-point method for the restricted program.

    maximise  targets · y   with  lower ≤ y ≤ upper  and  Aᵀy + level = 0

A is (rows, terms), and the masses, which sum to 1, are the duals of the equations. Each row's
target less its value is ``short − spare``, at a cost of ``upper`` and ``−lower`` a unit. Steps are
Mehrotra's (1992), with Gondzio's (1996) correctors. A start need not meet any equation, so terms
and rows can come and go between steps.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from preflearn.arrays import Floats
from preflearn.clock import check_deadline

_REACH = 0.98  # Of the way to the nearest bound.
_CORRECTORS = 3
_SPREAD = 5.0  # Correctors bring each product within this factor of its aim.
_SHORT, _LONG = 0.3, 0.9  # Steps, as shares of a whole one.
_RIDGE = 1e-14


class Rows(Protocol):
    """The matrix A."""

    def values(self, masses: Floats) -> Floats:
        """A times the masses."""

    def gains(self, multipliers: Floats) -> Floats:
        """Aᵀ times the multipliers."""

    def normal(self, weights: Floats) -> Floats:
        """Aᵀ diag(weights) A. Only the lower triangle counts."""


class _Step(NamedTuple):
    """Changes, and the shares of them that the primal and the dual can take."""

    masses: Floats
    level: float
    errors: Floats
    slacks: Floats
    primal: float
    dual: float


@dataclass(eq=False)
class InteriorPoint:
    """``errors`` holds each row's ``short`` and ``spare``, as (2, rows). ``slacks`` holds their
    complements, ``upper − y`` and ``y − lower``. All stay above 0.
    """

    masses: Floats
    level: float
    errors: Floats
    slacks: Floats

    @property
    def gap(self) -> float:
        """The duality gap, once the equations hold."""
        return float(np.vdot(self.errors, self.slacks))

    def step(
        self, rows: Rows, targets: Floats, lower: Floats, gap: float, deadline: float
    ) -> float:
        """Move towards the central path, no further along it than ``gap``.

        Returns the share of the equations' residuals that is left.
        """
        from scipy.linalg import cho_factor, cho_solve

        errors, slacks = self.errors, self.slacks
        weights = 1 / (errors / slacks).sum(axis=0)
        normal = rows.normal(weights)
        normal[np.diag_indices_from(normal)] *= 1 + _RIDGE
        check_deadline(deadline)
        factor = cho_factor(normal.T, overwrite_a=True, check_finite=False)
        spread = cho_solve(factor, np.ones(len(normal)), check_finite=False)
        unmet = targets - rows.values(self.masses) - errors[0] + errors[1]
        excess = rows.gains(lower + slacks[1]) + self.level

        def newton(change: Floats) -> _Step:
            """For a ``change`` in the products of errors and slacks."""
            pull = unmet - change[0] / slacks[0] + change[1] / slacks[1]
            masses = cho_solve(factor, rows.gains(weights * pull) + excess, check_finite=False)
            level = (1 - self.masses.sum() - masses.sum()) / spread.sum()
            masses += level * spread
            moves = np.outer([-1, 1], weights * (pull - rows.values(masses)))
            shifts = (change - errors * moves) / slacks
            return _Step(
                masses, level, shifts, moves, _share(errors, shifts), _share(slacks, moves)
            )

        def products(step: _Step, primal: float, dual: float) -> Floats:
            return (errors + primal * step.errors) * (slacks + dual * step.slacks)

        step = newton(-errors * slacks)
        reached = products(step, step.primal, step.dual).sum()
        aim = max(reached**2 / self.gap, gap) / errors.size
        trust = step.primal * step.dual if min(step.primal, step.dual) < _SHORT else 1.0
        step = newton(change := aim - errors * slacks - trust * step.errors * step.slacks)
        for _ in range(_CORRECTORS):
            if min(step.primal, step.dual) > _LONG:
                break
            further = products(step, *(min(1.5 * x + 0.2, 1) for x in (step.primal, step.dual)))
            change += (further.clip(aim / _SPREAD, aim * _SPREAD) - further).clip(-aim * _SPREAD)
            corrected = newton(change)
            if corrected.primal + corrected.dual < 1.01 * (step.primal + step.dual):
                break
            step = corrected
        self.masses = self.masses + step.primal * step.masses
        self.errors = errors + step.primal * step.errors
        self.level += step.dual * step.level
        self.slacks = slacks + step.dual * step.slacks
        return 1 - min(step.primal, step.dual)


def _share(values: Floats, changes: Floats) -> float:
    return 1 / max(1.0, float((-changes / values).max()) / _REACH)
