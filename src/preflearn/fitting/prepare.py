"""What a fit does to its data first: leave out, sort, thin, and point out useless columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.data.numbering import renumbered
from preflearn.data.splits import canonical, folds, tasks, thinned
from preflearn.errors import PreflearnError, counted, listed
from preflearn.fitting.encoding import Axis
from preflearn.progress import log

SEARCH_COMPARISONS = 12_000
_COMPARISONS_PER_LEVEL = 40
_PAIRS_PER_RATING = 6
_FEWEST_PAIRS = 2000
_MOST_COUNT = 10**12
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


def seen_levels(data: Comparisons) -> Comparisons:
    """Without the levels that are in no comparison, of which a model could only invent a worth."""
    counting = data.take(data.influence() > 0)
    used, schema = counting.used(), list(data.schema)
    for column, attribute in enumerate(schema):
        if not attribute.ordered and len(counting):
            codes = np.unique(data.alternatives.values[used, column])
            seen = tuple(attribute.decode(code) for code in codes[~np.isnan(codes)])
            if len(seen) < len(attribute.levels):
                unseen = listed(sorted(map(str, set(attribute.levels) - set(seen))))
                log.warning(
                    "%r: no comparison has %s, so it gets no worth.", attribute.name, unseen
                )
                schema[column] = replace(attribute, levels=seen)
    if tuple(schema) == data.schema:
        return data
    data = counting.compacted()
    return data.replace(alternatives=data.alternatives.conformed(tuple(schema)))


def ordered(data: Comparisons) -> Comparisons:
    """The comparisons that count, in `canonical` order."""
    counting = data.influence() > 0
    if not counting.any():
        raise PreflearnError(f"{data.source}: no comparison has a weight above 0")
    if data.weight.max() > _MOST_COUNT:
        place = data.place(int(data.weight.argmax()))
        raise PreflearnError(f"{place}: a weight is a count, of at most {_MOST_COUNT:,}")
    data = data if counting.all() else data.take(counting)
    # Weights that average less than 1 cannot be counts, so only their ratios are used.
    return canonical(data.replace(weight=data.weight / min(data.weight.mean(), 1.0)))


def search_size(data: Comparisons) -> int:
    """How many comparisons are enough to choose a setting and to measure its accuracy."""
    levels = sum(len(attribute.levels) for attribute in data.schema)
    most = max(SEARCH_COMPARISONS, _COMPARISONS_PER_LEVEL * levels)
    if data.layout != "ratings":
        return most
    # Pairs of rated rows tell little more than the rows do.
    return min(most, max(_FEWEST_PAIRS, _PAIRS_PER_RATING * int(data.used().sum())))


def sampled(data: Comparisons, seed: int) -> tuple[Comparisons, Comparisons]:
    """All the comparisons, `ordered`, and those of them on which settings are searched."""
    whole = ordered(data)
    if whole.weight.max() > 1 and folds(whole).unit == "task":
        return whole, _written_out(whole, search_size(data), seed)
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
    rows = rows / np.maximum(np.abs(rows).max(axis=0, initial=0), np.finfo(float).tiny)
    if len(numbers) > 1 and len(rows) > _FEWEST_TO_TELL_COPIES:
        with np.errstate(invalid="ignore", divide="ignore"):
            copies = np.triu(np.abs(np.corrcoef(rows.T)) > 1 - 1e-9, 1)
        for i, j in np.argwhere(copies & (copies.cumsum(axis=0) == 1)).tolist():
            log.warning(
                "%r is %r in other units, so the two share one weight.",
                names[numbers[j]],
                names[numbers[i]],
            )


def point_out_outliers(table: Alternatives, axes: Sequence[Axis]) -> None:
    """Name the values that a fit counts as the nearest usual one."""
    for column, axis in zip(table.values.T, axes, strict=True):
        low, high = axis.points[[0, -1]]
        if not axis.exceeded and len(rows := np.flatnonzero((column < low) | (column > high))):
            log.warning(
                "%s, column %r: %g is far from the rest. The fit moves %s into the range %g to %g; "
                "--range declares another.",
                *(table.place(rows[0]), axis.attribute.name, column[rows[0]]),
                *(counted(len(rows), "such value"), low, high),
            )


def _written_out(data: Comparisons, most: int, seed: int) -> Comparisons:
    """A task made many times as many tasks, about ``most`` in all, that are held out one by one.

    Held out whole, "a beat b 30 times" would leave only "b beat a 10 times" to learn from.
    """
    task = tasks(data)
    luck = np.random.default_rng(seed).random(len(data))[task]
    counts = (data.weight * min(most / data.weight.sum(), 1.0) + luck).astype(np.int64)
    rows = np.repeat(np.arange(len(data)), counts)
    repeat = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    task = renumbered(task[rows] * counts.max() + repeat)[1]
    return canonical(data.take(rows).replace(weight=np.ones(len(rows)), task=task))
