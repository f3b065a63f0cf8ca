"""A thin layer over HiGHS: arrays in, arrays out, statuses as exceptions."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Bools, Floats, Ints
from preflearn.errors import PreflearnError

_STATUS, _BASIS = highspy.HighsModelStatus, highspy.HighsBasisStatus
# HiGHS reads small entries as 0, and long products fall below its default of 1e-9.
_OPTIONS: dict[str, bool | float] = {"output_flag": False, "small_matrix_value": 1e-12}
_CONCLUSIVE = (_STATUS.kOptimal, _STATUS.kInfeasible, _STATUS.kTimeLimit)
_MOMENT = 0.25  # Seconds for which Ctrl-C may go unheard.


class Program:
    """A program to minimise, which can change and be solved again from its last basis.

    A ``brief`` one is solved many times in a moment each, so it first does without a thread.
    """

    def __init__(self, *, brief: bool = False, **options: bool | int | float | str) -> None:
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self.brief, self.whole = brief, False
        self.restart(**(_OPTIONS | options))

    @property
    def size(self) -> int:
        """The number of columns."""
        return int(self.highs.getNumCol())

    def restart(self, **options: bool | int | float | str) -> None:
        """Forget the last solve, and change some options."""
        self.highs.clearSolver()
        for name, value in options.items():
            _check(self.highs.setOptionValue(name, value))

    def add_columns(
        self,
        cost: Floats,
        lower: ArrayLike,
        upper: ArrayLike,
        entries: Floats | None = None,
        places: Ints | None = None,
    ) -> Ints:
        """``entries`` is (new columns, rows); or ``places``, of its shape, names the rows."""
        count = len(cost)
        sparse = _compress(np.zeros((count, 0)) if entries is None else entries, places)
        _check(self.highs.addCols(count, cost, *_bounds(lower, upper, count), *sparse))
        return np.arange(self.size - count, self.size)

    def add_rows(
        self, lower: ArrayLike, upper: ArrayLike, entries: Floats, places: Ints | None = None
    ) -> Ints:
        """``entries`` is (new rows, columns); or ``places``, of its shape, names the columns."""
        count, sparse = len(entries), _compress(entries, places)
        _check(self.highs.addRows(count, *_bounds(lower, upper, count), *sparse))
        return np.arange(-count, 0) + int(self.highs.getNumRow())

    def add_orders(self, pairs: Ints) -> None:
        """Keep the first column of each pair at or below the second."""
        self.add_rows(0, np.inf, np.tile([-1.0, 1.0], (len(pairs), 1)), pairs.reshape(-1, 2))

    def add_distances(
        self, costs: ArrayLike, targets: ArrayLike, entries: Floats, places: Ints | None = None
    ) -> None:
        """Charge for the distance of each row of ``entries`` from its target."""
        rows = self.add_rows(targets, targets, entries, places)[:, None]
        for sign in (1.0, -1.0):
            self.add_columns(np.full(len(rows), costs), 0, np.inf, np.full(rows.shape, sign), rows)

    def set_row_bounds(self, rows: Ints, lower: ArrayLike, upper: ArrayLike) -> None:
        """Change the bounds of some rows, given in rising order."""
        bounds = _bounds(lower, upper, len(rows))
        _check(self.highs.changeRowsBounds(len(rows), rows.astype(np.int32), *bounds))

    def set_costs(self, costs: Floats) -> None:
        """Change the costs of the first columns."""
        self.highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)

    def set_bounds(self, columns: Ints, lower: ArrayLike, upper: ArrayLike) -> None:
        """Change the bounds of some columns, given in rising order."""
        bounds = _bounds(lower, upper, len(columns))
        _check(self.highs.changeColsBounds(len(columns), columns.astype(np.int32), *bounds))

    def make_whole(self, columns: Ints) -> None:
        """Allow some columns whole numbers only."""
        kinds, self.whole = np.ones(len(columns), dtype=np.uint8), True
        _check(self.highs.changeColsIntegrality(len(columns), columns.astype(np.int32), kinds))

    def solve(self, deadline: float = math.inf) -> bool:
        """Whether there is a solution. Raises `TimeoutError` at the `time.monotonic` deadline."""
        status = _STATUS.kTimeLimit
        if self.brief:
            self._limit_time(min(deadline, time.monotonic() + _MOMENT))
            self.highs.run()
            if (status := self.highs.getModelStatus()) not in _CONCLUSIVE:
                self.restart()  # A basis worn by many changes can fail where a new one works.
                status = _STATUS.kTimeLimit
        if status == _STATUS.kTimeLimit and not (self.brief and time.monotonic() > deadline):
            self._limit_time(deadline)
            self._run_in_thread()
            status = self.highs.getModelStatus()
        if status == _STATUS.kTimeLimit:
            raise TimeoutError
        if status in (_STATUS.kInfeasible, _STATUS.kUnboundedOrInfeasible):
            return False
        if status != _STATUS.kOptimal:
            raise PreflearnError(
                f"the solver stopped ({self.highs.modelStatusToString(status)}). "
                "Are the weights, the penalty or the margin of extreme size?"
            )
        return True

    def _limit_time(self, deadline: float) -> None:
        """HiGHS's clock runs on over all solves, but starts anew for each integer program."""
        start = 0.0 if self.whole else self.highs.getRunTime()
        self.highs.setOptionValue("time_limit", start + max(deadline - time.monotonic(), 0.0))

    def _run_in_thread(self) -> None:
        self.highs.HandleUserInterrupt = True
        with ThreadPoolExecutor(1) as pool:  # Only a thread that waits can hear Ctrl-C.
            try:
                pool.submit(self.highs.run).result()
            except KeyboardInterrupt:
                self.highs.cancelSolve()
                raise
            finally:
                pool.shutdown()
                self.highs.HandleUserInterrupt = False  # Or the callback keeps the program alive.

    def values(self) -> Floats:
        """The columns' values; none where the solver stopped before it had any."""
        solution = self.highs.getSolution()
        return np.array(solution.col_value if solution.value_valid else [])

    def duals(self) -> Floats:
        """The rows' duals."""
        return np.array(self.highs.getSolution().row_dual)

    def ray(self) -> Floats | None:
        """Where there is no solution: the rows' multipliers in a proof of that, if there is one."""
        _, found, multipliers = self.highs.getDualRay()
        return np.array(multipliers) if found else None

    def reduced_costs(self) -> Floats:
        """The columns' duals."""
        return np.array(self.highs.getSolution().col_dual)

    def objective(self) -> float:
        """The objective as the solver reckons it."""
        return float(self.highs.getObjectiveValue())

    def pivots(self) -> int:
        """The simplex iterations of the last solve."""
        return int(self.highs.getInfo().simplex_iteration_count)

    def bound(self) -> float:
        """With whole-number columns: a proven lower bound on the objective."""
        return float(self.highs.getInfo().mip_dual_bound)

    def basic(self) -> Bools:
        """Which columns, then which rows, are in the basis."""
        basis = self.highs.getBasis()
        return np.array([status == _BASIS.kBasic for status in basis.col_status + basis.row_status])

    def start_from(self, basic: Bools, high: Bools) -> None:
        """Set the basis: columns, then rows. The others are at their upper bound where ``high``."""
        kinds = (_BASIS.kLower, _BASIS.kUpper, _BASIS.kBasic)
        statuses = [kinds[kind] for kind in np.where(basic, 2, high).tolist()]
        basis, count = highspy.HighsBasis(), self.highs.getNumCol()
        basis.col_status, basis.row_status = statuses[:count], statuses[count:]
        basis.alien = False  # It is known to be a basis, which saves one factorisation.
        self.highs.setBasis(basis)


def _bounds(lower: ArrayLike, upper: ArrayLike, count: int) -> tuple[Floats, Floats]:
    return np.full(count, lower, dtype=np.float64), np.full(count, upper, dtype=np.float64)


def _compress(entries: Floats, places: Ints | None) -> tuple[Any, ...]:
    held = entries != 0
    counts = held.sum(axis=1)
    every = np.arange(entries.shape[1]) if places is None else places
    kept = np.broadcast_to(every.astype(np.int32), entries.shape)[held]
    return len(kept), (np.cumsum(counts) - counts).astype(np.int32), kept, entries[held]


def _check(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise PreflearnError("the solver refused the problem: its numbers are too large")
