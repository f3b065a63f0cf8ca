"""The linear program over a few terms, in its dual form.

    maximise  targets · y   with  lower ≤ y ≤ upper  and  floors ≤ matrix @ y ≤ limits

``matrix`` is (terms, statements). A statement is a comparison or a constraint, and y holds their
multipliers. The masses are the duals of the rows. Every entry of the matrix is nonzero, which suits
a dense tableau far better than a sparse solver: so dense pivots find the basis, and HiGHS finishes
from it.
"""

import time
from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.mobius import pivots
from preflearn.mobius.highs import Program

_TOLERANCE = 1e-9
_UNCLEAR_SIGN = 1e-13
_BURST_ENTRIES = 4 * 10**8  # Tableau entries swept between two looks at the clock.
_LONGEST_BURST = 400  # Pivots before the tableau is computed afresh.
_LEAST_WINDOW = 1000


@dataclass(eq=False)
class Restricted:
    """A basis is as many ``active`` terms, which may have mass, as ``tight`` statements.

    ``values`` holds the multipliers, then the terms' gains. The targets should be perturbed a
    little, so that pivots never tie.
    """

    matrix: Floats
    targets: Floats
    lower: Floats
    upper: Floats
    floors: Floats
    limits: Floats
    active: Bools
    tight: Bools
    values: Floats
    masses: Floats
    window: int = _LEAST_WINDOW

    def solve(self, deadline: float) -> None:
        """Reach an optimal basis, or raise `TimeoutError` with the basis so far."""
        patience = 50 * sum(self.matrix.shape) + 1000
        try:
            done = False
            while not done and patience > 0:
                if time.monotonic() > deadline:
                    raise TimeoutError
                done, steps = self._burst()
                patience -= steps + 20
        except np.linalg.LinAlgError:
            self.finish(deadline, warm=False)
        else:
            if not done:
                self.finish(deadline)

    def finish(self, deadline: float, warm: bool = True) -> bool:
        """Have HiGHS solve the program from the present basis. Returns whether that changed."""
        program = Program(presolve="off", primal_feasibility_tolerance=10 * self.tolerance())
        program.add_columns(-self.targets, self.lower, self.upper)
        program.add_rows(self.floors, self.limits, self.matrix)
        if warm:
            program.start_from(self._basic(), self.values >= self._bounds()[1])
        program.solve(deadline)
        if warm and not program.pivots():
            return False
        basic, count = program.basic(), len(self.targets)
        self.tight, self.active = basic[:count], ~basic[count:]
        self.values = np.append(program.values(), self.matrix @ program.values())
        self.masses = -program.duals()
        return True

    def tolerance(self) -> float:
        """By how much a gain may exceed its limit: rounding grows with the multipliers."""
        return _TOLERANCE * max(float(np.abs(self.values[: len(self.targets)]).max()) / 100, 1.0)

    def masses_for(self, targets: Floats) -> Floats:
        """The masses at which the tight statements meet other targets."""
        masses = np.zeros(len(self.limits))
        square = self.matrix[self.active][:, self.tight]
        masses[self.active] = np.linalg.solve(square.T, targets[self.tight])
        return masses

    def add_terms(self, rows: Floats, floors: Floats, limits: Floats) -> None:
        """Add rows outside the basis."""
        self.matrix, self.limits = np.vstack([self.matrix, rows]), np.append(self.limits, limits)
        self.floors = np.append(self.floors, floors)
        self.active = np.append(self.active, np.zeros(len(rows), dtype=bool))
        self.masses = np.append(self.masses, np.zeros(len(rows)))
        self.values = np.append(self.values, np.zeros(len(rows)))

    def add_statements(self, columns: Floats, targets: Floats, cap: float) -> None:
        """Add columns whose multipliers lie between 0 and ``cap``."""
        zeros, count = np.zeros(len(targets)), len(self.targets)
        self.matrix = np.hstack([self.matrix, columns])
        self.targets = np.append(self.targets, targets)
        self.lower, self.upper = np.append(self.lower, zeros), np.append(self.upper, zeros + cap)
        self.tight = np.append(self.tight, zeros > 0)
        self.values = np.insert(self.values, count, zeros)

    def keep(self, terms: Bools, statements: Bools) -> None:
        """Remove the other terms and statements, none of which may be in the basis."""
        self.matrix = self.matrix[terms]
        if not statements.all():
            self.matrix = self.matrix.compress(statements, axis=1)
        self.limits, self.active = self.limits[terms], self.active[terms]
        self.floors, self.masses = self.floors[terms], self.masses[terms]
        self.targets, self.tight = self.targets[statements], self.tight[statements]
        self.lower, self.upper = self.lower[statements], self.upper[statements]
        self.values = self.values[np.append(statements, terms)]

    def _basic(self) -> Bools:
        return np.append(self.tight, ~self.active)

    def _bounds(self) -> tuple[Floats, Floats]:
        return np.append(self.lower, self.floors), np.append(self.upper, self.limits)

    def _burst(self) -> tuple[bool, int]:
        """Pivot on a fresh tableau. Returns whether the basis is optimal, and the pivots made.

        Only the ``window`` of statements nearest their targets takes part. The others keep their
        multipliers, which is right unless they cross their targets; if that undoes the progress,
        the burst is taken back and the window widened.
        """
        count, (lower, upper) = len(self.targets), self._bounds()
        tight, active = np.flatnonzero(self.tight), np.flatnonzero(self.active)
        rows = self.matrix[active]
        inverse = np.asarray(np.linalg.inv(rows[:, tight]), dtype=np.float64)
        masses = self.targets[tight] @ inverse
        costs = np.append(self.targets - masses @ rows, np.zeros(len(self.limits)))
        costs[count + active] = masses
        high = np.where(np.abs(costs) > _UNCLEAR_SIGN, costs > 0, self.values >= upper)
        values = np.where(self._basic(), 0.0, np.where(high, upper, lower))
        loose = np.flatnonzero(~self.tight)
        if narrowed := len(loose) > self.window:
            loose = loose[np.argpartition(np.abs(costs[loose]), self.window)[: self.window]]
        parked = values[:count].copy()
        parked[loose] = 0
        idle = np.flatnonzero(~self.active)
        tableau = self._tableau(inverse, rows, tight, loose, idle, self.matrix @ parked)
        # The last column is a variable fixed at 1, which carries the parked statements.
        basic = np.append(tight, count + idle)
        nonbasic = np.concatenate([count + active, loose, [len(values)]])
        at, reduced = np.append(values, 1)[nonbasic], np.append(costs, 0)[nonbasic]
        status, steps = pivots.pivot(
            tableau, basic, nonbasic, np.append(lower, 1), np.append(upper, 1), at, reduced,
            self.tolerance() / 2, min(_BURST_ENTRIES // tableau.size + 10, _LONGEST_BURST),
            np.empty((3, len(at))), np.empty(len(at), np.int64),
        )  # fmt: skip
        before = float(costs @ values)
        values[nonbasic[:-1]], values[basic] = at[:-1], tableau @ at
        costs[nonbasic[:-1]], costs[basic] = reduced[:-1], 0
        crossed = 0.0
        if narrowed:
            shortfalls = self.targets - costs[count:] @ self.matrix
            moved = np.where(shortfalls > 0, self.upper, self.lower) - values[:count]
            outside = ~self.tight
            outside[loose] = False
            crossed = float(shortfalls[outside] @ moved[outside])
            after = float(shortfalls @ values[:count] + costs[count:] @ values[count:]) + crossed
            if status == pivots.UNBOUNDED or (crossed > 0 and after >= before):
                self.window *= 2
                return False, steps
            if not crossed:
                self.window = max(int(self.window * 0.8), len(active), _LEAST_WINDOW)
        elif status == pivots.UNBOUNDED:  # y = 0 is feasible, so rounding is at fault.
            raise np.linalg.LinAlgError
        chosen = np.zeros(len(values), dtype=bool)
        chosen[basic] = True
        self.tight, self.active = chosen[:count], ~chosen[count:]
        self.values, self.masses = values, costs[count:]
        return status == pivots.OPTIMAL and crossed <= 0, steps

    def _tableau(
        self, inverse: Floats, rows: Floats, tight: Ints, loose: Ints, idle: Ints, parked: Floats
    ) -> Floats:
        """The tight multipliers and idle gains, in terms of active gains and loose multipliers."""
        size, others = len(tight), self.matrix[idle]
        tableau = np.empty((len(self.limits), size + len(loose) + 1))
        tableau[:size, :size] = inverse
        tableau[:size, size:-1] = -inverse @ rows.take(loose, axis=1)
        tableau[:size, -1] = -inverse @ parked[self.active]
        np.matmul(others.take(tight, axis=1), tableau[:size], out=tableau[size:])
        tableau[size:, size:-1] += others.take(loose, axis=1)
        tableau[size:, -1] += parked[idle]
        return tableau
