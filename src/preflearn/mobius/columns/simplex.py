"""The dual simplex method on a dense tableau whose nonbasic variables all have two bounds."""

import time
from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.compiled import kernel
from preflearn.utility.sets import largest

OPTIMAL, UNFINISHED, UNBOUNDED = 0, 1, 2

_SMALLEST_PIVOT = 1e-8
_CACHED_ENTRIES = 250_000  # A larger tableau is too slow to sweep at every pivot.
_STRIP_ROWS = 40
_STRIP_PIVOTS = 32
_SLICE_ENTRIES = 1 << 16


@dataclass(eq=False)
class Tableau:
    """Maximise ``costs @ values``, keeping ``entries @ values`` within the basic bounds.

    ``basic`` and ``nonbasic`` number the rows' and columns' variables, for ``lower`` and ``upper``.
    Each of ``values`` is at the bound that its cost favours, and stays so.
    """

    entries: Floats
    basic: Ints
    nonbasic: Ints
    lower: Floats
    upper: Floats
    values: Floats
    costs: Floats
    tolerance: float

    def improve(self, budget: int, deadline: float) -> tuple[int, int]:
        """Make about ``budget`` pivots at most. Returns a status and the number made."""
        if self.entries.size <= _CACHED_ENTRIES:
            return self._pivot(self.entries, self.basic, budget)
        steps = 0
        while steps < budget and time.monotonic() < deadline:
            # Pivot on a strip of the steepest rows; one product then updates all the others.
            rows = largest(self._steepness(), 0.0, _STRIP_ROWS)
            strip, basic, before = self.entries[rows], self.basic[rows], self.nonbasic.copy()
            status, made = self._pivot(strip, basic, _STRIP_PIVOTS)
            self._substitute(before, strip, basic)
            self.entries[rows], self.basic[rows] = strip, basic
            steps += made
            if status == UNBOUNDED or not made:
                return status, steps
        return UNFINISHED, steps

    def _pivot(self, entries: Floats, basic: Ints, budget: int) -> tuple[int, int]:
        count = len(self.values)
        return _pivot(
            entries, basic, self.nonbasic, self.lower, self.upper, self.values, self.costs,
            self.tolerance, budget, np.empty((3, count)), np.empty(count, np.int64),
        )  # fmt: skip

    def _steepness(self) -> Floats:
        at = self.entries @ self.values
        misses = np.maximum(at - self.upper[self.basic], self.lower[self.basic] - at)
        lengths = np.sqrt(np.vecdot(self.entries, self.entries) + 1)
        return np.where(misses > self.tolerance, misses / lengths, 0.0)

    def _substitute(self, before: Ints, strip: Floats, basic: Ints) -> None:
        """Replace the variables that left their columns, now rows of the strip or other columns."""
        changed = np.flatnonzero(before != self.nonbasic)
        gone = before[changed, None]
        substitutes = (gone == basic) @ strip
        substitutes[:, changed] += (gone == self.nonbasic[changed]) * 1.0 - np.eye(len(changed))
        step = max(_SLICE_ENTRIES // len(self.values), 16)
        for start in range(0, len(self.entries), step):
            part = self.entries[start : start + step]
            part += part.take(changed, axis=1) @ substitutes


@kernel
def _pivot(
    tableau: Floats,
    basic: Ints,
    nonbasic: Ints,
    lower: Floats,
    upper: Floats,
    values: Floats,
    costs: Floats,
    tolerance: float,
    budget: int,
    scratch: Floats,
    places: Ints,
) -> tuple[int, int]:
    """The row that leaves is the steepest edge; the ratio test passes as many bounds as pay.

    ``scratch`` is (3, columns) and ``places`` (columns). The rest is as in `Tableau`.
    """
    rows, columns = tableau.shape
    line, ratios, drops = scratch[0], scratch[1], scratch[2]
    leaving, entering = -1, 0
    for j in range(columns):
        line[j] = 0.0
    for step in range(budget + 1):
        # One sweep finishes the last exchange and measures every row's value and length.
        steepest, excess, chosen = 0.0, 0.0, -1
        for i in range(rows):
            row = tableau[i]
            factor = 1.0 if i == leaving else row[entering]
            if leaving >= 0:
                row[entering] = 0.0
            value, length = 0.0, 1.0
            for j in range(columns):
                entry = row[j] + factor * line[j]
                row[j] = entry
                value += entry * values[j]
                length += entry * entry
            over, under = value - upper[basic[i]], lower[basic[i]] - value
            miss = over if over > under else under
            if miss > tolerance and miss * miss > steepest * length:
                steepest, chosen = miss * miss / length, i
                excess = over if over > under else -under
        if chosen < 0 or step == budget:
            return OPTIMAL if chosen < 0 else UNFINISHED, step
        leaving, row, count = chosen, tableau[chosen], 0
        for j in range(columns):
            travel = lower[nonbasic[j]] + upper[nonbasic[j]] - 2 * values[j]
            size = abs(row[j])
            ratios[j] = -1.0
            if row[j] * travel * excess < 0 and size > _SMALLEST_PIVOT:
                cost = -costs[j] if travel > 0 else costs[j]
                ratios[j] = cost / size if cost > 0 else 0.0
                drops[j], places[count] = size * abs(travel), j
                count += 1
        # Weighted selection: the first ratio at which the drops use up the excess.
        entering, left = -1, abs(excess) - tolerance / 2
        while count:
            middle = places[count // 2]
            ratio, passed, kept = ratios[middle], 0.0, 0
            for k in range(count):
                j = places[k]
                if ratios[j] < ratio or (ratios[j] == ratio and j <= middle):
                    passed += drops[j]
            enough = passed >= left
            if enough:
                entering = middle
            else:
                left -= passed
            for k in range(count):
                j = places[k]
                if j != middle and enough == (
                    ratios[j] < ratio or (ratios[j] == ratio and j < middle)
                ):
                    places[kept] = j
                    kept += 1
            count = kept
        if entering < 0:
            return UNBOUNDED, step
        ratio, inverse, cost = ratios[entering], 1 / row[entering], costs[entering]
        for j in range(columns):
            if 0 <= ratios[j] < ratio or (ratios[j] == ratio and j < entering):
                low = lower[nonbasic[j]]
                values[j] = upper[nonbasic[j]] if values[j] == low else low
            line[j] = -row[j] * inverse
            costs[j] += cost * line[j]
            row[j] = 0.0
        line[entering], costs[entering] = inverse, cost * inverse
        values[entering] = upper[basic[leaving]] if excess > 0 else lower[basic[leaving]]
        basic[leaving], nonbasic[entering] = nonbasic[entering], basic[leaving]
    return UNFINISHED, budget
