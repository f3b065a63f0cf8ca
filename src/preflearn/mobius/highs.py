"""A thin layer over HiGHS: dense or sparse rows in, arrays out, statuses as exceptions."""

import math
import time
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.errors import PreflearnError

_STATUS = highspy.HighsModelStatus


class Program:
    """A linear program to minimise, which can grow and be solved again from its last basis."""

    def __init__(self, **options: bool | int | float | str) -> None:
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in {"output_flag": False, **options}.items():
            self.highs.setOptionValue(name, value)

    def add_columns(
        self, cost: Floats, lower: ArrayLike, upper: ArrayLike, entries: Floats | None = None
    ) -> None:
        """``entries`` is (new columns, rows)."""
        count = len(cost)
        sparse = _compressed(np.zeros((count, 0)) if entries is None else entries)
        _checked(self.highs.addCols(count, cost, *_bounds(lower, upper, count), *sparse))

    def add_rows(self, lower: ArrayLike, upper: ArrayLike, entries: Floats) -> None:
        """``entries`` is (new rows, columns)."""
        count = len(entries)
        _checked(self.highs.addRows(count, *_bounds(lower, upper, count), *_compressed(entries)))

    def solve(self, deadline: float = math.inf) -> bool:
        """Whether there is a solution. Raises `TimeoutError` at the `time.monotonic` deadline."""
        left = max(deadline - time.monotonic(), 0.0)
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + left)
        self.highs.run()
        status = self.highs.getModelStatus()
        if status == _STATUS.kTimeLimit:
            raise TimeoutError
        if status in (_STATUS.kInfeasible, _STATUS.kUnboundedOrInfeasible):
            return False
        if status != _STATUS.kOptimal:
            raise PreflearnError(f"HiGHS stopped: {self.highs.modelStatusToString(status)}")
        return True

    def values(self) -> Floats:
        """The columns' values."""
        return np.array(self.highs.getSolution().col_value)


def _bounds(lower: ArrayLike, upper: ArrayLike, count: int) -> tuple[Floats, Floats]:
    return np.full(count, lower, dtype=np.float64), np.full(count, upper, dtype=np.float64)


def _compressed(entries: Floats) -> tuple[Any, ...]:
    held = entries != 0
    counts = held.sum(axis=1)
    places = np.broadcast_to(np.arange(entries.shape[1], dtype=np.int32), entries.shape)[held]
    return len(places), (np.cumsum(counts) - counts).astype(np.int32), places, entries[held]


def _checked(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise PreflearnError("HiGHS refused the problem: its numbers are too large")
