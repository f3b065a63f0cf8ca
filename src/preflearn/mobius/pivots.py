"""The dual simplex method on a dense tableau whose nonbasic variables all have two bounds."""

from preflearn.arrays import Floats, Ints
from preflearn.compiled import kernel

OPTIMAL, UNFINISHED, UNBOUNDED = 0, 1, 2

_SMALLEST_PIVOT = 1e-8


@kernel
def pivot(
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
    """Maximise ``costs @ values``, keeping ``tableau @ values`` within the basic bounds.

    ``basic`` and ``nonbasic`` number the rows' and columns' variables, for ``lower`` and ``upper``.
    Each of ``values`` is at the bound that its cost favours, and stays so. The row that leaves is
    the steepest edge; the ratio test passes as many bounds as pay. ``scratch`` is
    (3, columns) and ``places`` (columns). Returns a status and the number of pivots.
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
