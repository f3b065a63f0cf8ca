"""The linear program over a few terms, in its dual form.

    maximise  targets · y   with  lower ≤ y ≤ upper  and  floors ≤ matrix @ y ≤ limits

``matrix`` is (terms, statements). A statement is a comparison or a constraint, and y holds their
multipliers. The masses are the duals of the rows. Nearly every entry is nonzero, which suits
a dense tableau far better than a sparse solver: so dense pivots find the basis, and HiGHS finishes
from it.
"""

from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.clock import check_deadline
from preflearn.mobius.columns.simplex import OPTIMAL, UNBOUNDED, Tableau
from preflearn.mobius.highs import Program

_TOLERANCE = 1e-9
_UNCLEAR_SIGN = 1e-13
_LEAST_BURST = 150  # Pivots before the tableau is computed afresh; more if it has more rows.
_LEAST_WINDOW = 100  # Statements beyond one for each term.


@dataclass(eq=False)
class RestrictedDual:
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
    penalty: float
    window: int = 0

    def solve(self, deadline: float) -> None:
        """Reach an optimal basis, or raise `TimeoutError` with the basis so far."""
        patience = 50 * sum(self.matrix.shape) + 1000
        try:
            done = False
            while not done and patience > 0:
                check_deadline(deadline)
                done, steps = self._burst(deadline)
                patience -= steps + 20
        except np.linalg.LinAlgError:
            self.finish(deadline, warm=False)
        else:
            if not done:
                self.finish(deadline)

    def finish(self, deadline: float, warm: bool = True) -> bool:
        """Have HiGHS solve the program from the present basis. Returns whether that changed."""
        tolerance = 10 * max(self.tolerance(), _TOLERANCE)  # HiGHS can stall below that.
        program = Program(presolve="off", primal_feasibility_tolerance=tolerance)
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
        """By how much a gain may exceed its limit: rounding follows the multipliers' size.

        Where every statement can be met, they are as small as the penalty, and a fixed tolerance
        would swallow a tiny one. Without a penalty they are 0 there, and give no scale.
        """
        size = float(np.abs(self.values[: len(self.targets)]).max())
        return _TOLERANCE * max(size / 100, min(max(size, self.penalty or 1.0), 1.0))

    def masses_for(self, targets: Floats) -> Floats:
        """The masses at which the tight statements meet other targets."""
        masses = np.zeros(len(self.limits))
        masses[self.active] = np.linalg.solve(self._square().T, targets[self.tight])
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

    def _burst(self, deadline: float) -> tuple[bool, int]:
        """Pivot on a fresh tableau. Returns whether the basis is optimal, and the pivots made.

        Only the ``window`` of statements nearest their targets takes part. The others keep their
        multipliers, which is right unless they cross their targets; if that undoes the progress,
        the burst is taken back and the window widened.
        """
        count = len(self.targets)
        inverse = np.asarray(np.linalg.inv(self._square()), dtype=np.float64)
        costs, values = self._vertex(inverse)
        before, first = float(costs @ values), costs[:count].copy()
        parked = np.zeros(count, dtype=bool)
        self.window = max(self.window, _LEAST_WINDOW + len(self.limits))
        if count > self.window + len(inverse):
            parked[np.argpartition(np.abs(first), self.window)[self.window :]] = True
            parked &= ~self.tight
        tableau = self._tableau(inverse, parked, costs, values)
        status, steps = tableau.improve(_LEAST_BURST + len(self.limits), deadline)
        nonbasic, basic = tableau.nonbasic[:-1], tableau.basic
        values[nonbasic], values[basic] = tableau.values[:-1], tableau.entries @ tableau.values
        costs[nonbasic], costs[basic] = tableau.costs[:-1], 0
        crossed = 0.0
        if parked.any():
            costs[:count] = self.targets - costs[count:] @ self.matrix
            moves = np.where(costs[:count] > 0, self.upper, self.lower) - values[:count]
            crossed = float((costs[:count] * moves)[parked].sum())
            if status == UNBOUNDED or 0 < crossed >= before - float(costs @ values):
                self.window *= 2
                return False, steps
        elif status == UNBOUNDED:  # y = 0 is feasible, so rounding is at fault.
            raise np.linalg.LinAlgError
        self._fit_window(first, costs[:count])
        chosen = np.isin(np.arange(len(values)), basic)
        self.tight, self.active = chosen[:count], ~chosen[count:]
        self.values, self.masses = values, costs[count:]
        precise = tableau.tolerance <= self.tolerance()  # It was set by the earlier multipliers.
        return status == OPTIMAL and crossed <= 0 and precise, steps

    def _fit_window(self, before: Floats, after: Floats) -> None:
        """Leave room for half as many again as lay within the reach of most crossings."""
        crossings = np.abs(before[before * after < 0])
        reached = int((np.abs(before) <= np.quantile(np.append(crossings, 0), 0.9)).sum())
        self.window = max(reached * 3 // 2, min(self.window, len(before)) // 2)

    def _square(self) -> Floats:
        return self.matrix.compress(self.tight, axis=1)[self.active]

    def _vertex(self, inverse: Floats) -> tuple[Floats, Floats]:
        """The reduced costs (shortfalls, then masses), and the bounds that they favour."""
        (lower, upper), masses = self._bounds(), np.zeros(len(self.limits))
        masses[self.active] = self.targets[self.tight] @ inverse
        costs = np.append(self.targets - masses @ self.matrix, masses)
        high = np.where(np.abs(costs) > _UNCLEAR_SIGN, costs > 0, self.values >= upper)
        return costs, np.where(self._basic(), 0.0, np.where(high, upper, lower))

    def _tableau(self, inverse: Floats, parked: Bools, costs: Floats, values: Floats) -> Tableau:
        """The tight multipliers and idle gains, in terms of active gains and loose multipliers.

        The last column is a variable fixed at 1, which carries the parked statements.
        """
        count, size, idle = len(self.targets), len(inverse), ~self.active
        loose = np.flatnonzero(~self.tight & ~parked)
        columns = self.matrix.take(np.append(loose, 0), axis=1)
        columns[:, -1] = self.matrix @ (values[:count] * parked)
        entries = np.empty((len(idle), size + len(loose) + 1))
        entries[:size, :size], entries[:size, size:] = inverse, -inverse @ columns[self.active]
        np.matmul(
            self.matrix.compress(self.tight, axis=1)[idle], entries[:size], out=entries[size:]
        )
        entries[size:, size:] += columns[idle]
        nonbasic = np.concatenate([count + np.flatnonzero(self.active), loose, [len(values)]])
        lower, upper = self._bounds()
        return Tableau(
            entries,
            np.flatnonzero(self._basic()),
            nonbasic,
            np.append(lower, 1),
            np.append(upper, 1),
            np.append(values, 1)[nonbasic],
            np.append(costs, 0)[nonbasic],
            self.tolerance() / 2,
        )
