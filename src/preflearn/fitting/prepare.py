"""What a fit does to its data first: leave out, sort, thin, and point out useless columns."""

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.canonical import canonical, renumbered
from preflearn.data.comparisons import Comparisons
from preflearn.data.splits import folds, tasks, thinned
from preflearn.errors import PreflearnError, counted, listed
from preflearn.progress import log

SEARCH_COMPARISONS = 20_000
_COMPARISONS_PER_LEVEL = 40
_PAIRS_PER_RATING = 6
_FEWEST_PAIRS = 2000
_MOST_REPEATED = 2_000_000
_CHECKED_ROWS = 5000
_FEWEST_TO_TELL_COPIES = 8


def complete(data: Comparisons) -> Comparisons:
    """Without the comparisons in which a value is missing; they are named in a note."""
    missing = data.alternatives.incomplete()
    lacking = missing[data.better] | missing[data.worse]
    if lacking.all():
        data.alternatives.require_complete()
    if lacking.any():
        lines = listed(dict.fromkeys(data.line(row) for row in np.flatnonzero(lacking).tolist()))
        count = counted(int(lacking.sum()), "comparison")
        log.warning("%s: left out %s with a missing value (row %s).", data.source, count, lines)
        return data.take(~lacking)
    return data


def ordered(data: Comparisons) -> Comparisons:
    """The comparisons that count, in `canonical` order."""
    counting = data.influence() > 0
    if not counting.any():
        raise PreflearnError(f"{data.source}: no comparison has a weight above 0")
    data = data if counting.all() else data.take(counting)
    # Weights that average less than 1 cannot be counts, so only their ratios are used.
    data = canonical(data.replace(weight=data.weight / min(data.weight.mean(), 1.0)))
    if data.weight.max() > 1 and data.weight.sum() <= _MOST_REPEATED:
        counts = data.weight.astype(np.int64)
        if (counts == data.weight).all() and folds(data).unit == "task":
            return _written_out(data, counts)
    return data


def search_size(data: Comparisons) -> int:
    """How many comparisons are enough to choose a setting and to measure its accuracy."""
    levels = sum(len(attribute.levels) for attribute in data.schema)
    most = max(SEARCH_COMPARISONS, _COMPARISONS_PER_LEVEL * levels)
    if data.layout != "ratings":
        return most
    # Pairs of rated rows tell little more than the rows do.
    used = np.zeros(len(data.alternatives), dtype=bool)
    used[data.better] = used[data.worse] = True
    return min(most, max(_FEWEST_PAIRS, _PAIRS_PER_RATING * int(used.sum())))


def sampled(data: Comparisons, seed: int) -> tuple[Comparisons, Comparisons]:
    """All the comparisons, `ordered`, and those of them on which settings are searched."""
    whole = ordered(data)
    return whole, thinned(whole, search_size(data), seed)


def point_out_useless(data: Comparisons) -> None:
    """Name the attributes whose weight the data cannot show: constant ones, and copies."""
    values, names = data.alternatives.values, data.attributes
    varying = []
    for column, attribute in zip(values.T, data.schema, strict=True):
        if (np.abs(column[data.better] - column[data.worse]) > 0).any():
            varying.append(attribute)
        else:
            log.warning(
                "%r never differs within a comparison, so it has no weight.", attribute.name
            )
    numbers = [names.index(attribute.name) for attribute in varying if attribute.ordered]
    rows = values[:: len(values) // _CHECKED_ROWS + 1, numbers]
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(numbers) > 1 and len(rows) > _FEWEST_TO_TELL_COPIES:
        with np.errstate(invalid="ignore", divide="ignore"):
            copies = np.triu(np.abs(np.corrcoef(rows.T)) > 1 - 1e-9, 1)
        for i, j in np.argwhere(copies & (copies.cumsum(axis=0) == 1)).tolist():
            log.warning(
                "%r is %r in other units, so the two share one weight.",
                names[numbers[j]],
                names[numbers[i]],
            )


def _written_out(data: Comparisons, counts: Ints) -> Comparisons:
    """A task made many times as many tasks, so that each time can be held out alone."""
    rows = np.repeat(np.arange(len(data)), counts)
    repeat = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    task = renumbered(tasks(data)[rows] * counts.max() + repeat)[1]
    return canonical(data.take(rows).replace(weight=np.ones(len(rows)), task=task))
