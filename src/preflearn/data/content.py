"""Ordering alternatives and tasks by what they hold, not by rows, ids or the columns' names.

Things are told apart by colour refinement (Weisfeiler and Leman, 1968): each takes a hash of the
answers that it is in, until all differ. Those that never do are interchangeable in practice, and
keep their order.
"""

from collections.abc import Callable, Iterable

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.numbering import Hashes, hash_sums, renumber, scramble
from preflearn.data.responses import Responses

_LARGEST_KEY = 2**62
_COUNT_STEPS = 1024
_MOST_REFINEMENTS = 12
_VALUE_STEPS = 2**20
_OFF_GRID = 0.318  # Keeps round fractions of a range away from the edges of the steps.
_GLANCE = 4096
_FEW_VALUES = 16
_MANY_VALUES = 256  # Such a column may well tell all the rows apart, so it is worth a sort to see.


def alternative_ranks(table: Alternatives, responses: Responses) -> Ints:
    """Per row: a number that is equal for identical rows, or -1 if no response holds the row.

    Neither the order nor the units of the columns change it.
    """
    used, rows = renumber(responses.rows)
    ranks = np.full(len(table), -1)
    if not len(used):
        return ranks
    every = slice(None) if len(used) == len(table) else used

    def column(position: int) -> Floats:
        return table.values[:, position][every]

    if table.schema[0].kind == "item":  # Names are only ids.
        item = renumber(np.nan_to_num(column(0), nan=-1).astype(np.int64))[1]
        order = _refined_order(
            int(item.max()) + 1, lambda known: _records(responses, item[rows], known)
        )
        key = np.argsort(order)[item]
    else:
        order = _column_order(column, len(table.schema), responses, rows)
        key = _dictionary_ranks(map(column, order), len(used))
    ranks[used] = key if table.none is None else renumber(2 * key + table.none[used])[1]
    return ranks


def task_hashes(responses: Responses, of_entry: Ints | Hashes) -> Hashes:
    """Per task: a hash of its entries in their places, its rating and its sampling weight."""
    return _task_hashes(responses, _entry_hashes(responses, of_entry))


def times_counts(responses: Responses, hashes: Hashes) -> Hashes:
    """Hashes of tasks whose sum is the same for a count of 2 as for a task that is given twice."""
    counts = np.minimum(responses.weight * _COUNT_STEPS, _LARGEST_KEY).round()
    return scramble(hashes) * counts.astype(np.uint64)


def _entry_hashes(responses: Responses, of_entry: Ints | Hashes) -> Hashes:
    places = scramble(np.arange(2 * int(responses.tier.max(initial=0)) + 2))
    return scramble(of_entry.astype(np.uint64) + places[2 * responses.tier + responses.unranked])


def _task_hashes(responses: Responses, entries: Hashes) -> Hashes:
    hashes: Hashes = np.add.reduceat(entries, responses.starts[:-1])
    for numbers in (responses.rating, responses.sampling_weight):
        if numbers is not None:
            hashes = scramble(scramble(hashes) + renumber(numbers)[1].astype(np.uint64))
    return hashes


def _records(responses: Responses, nodes: Ints, known: Hashes) -> Hashes:
    """Per node: a hash of the answers that it is in, given the hashes that are ``known``."""
    entries = _entry_hashes(responses, known[nodes])
    tasks = _task_hashes(responses, entries)
    for judge in (responses.rater, responses.group):
        if judge is not None:
            tasks += hash_sums(judge, times_counts(responses, tasks))[judge]
    entries *= np.repeat(times_counts(responses, tasks), responses.sizes)
    return hash_sums(nodes, entries, len(known))


def _refined_order(count: int, refine: Callable[[Hashes], Hashes]) -> Ints:
    hashes, distinct = np.zeros(count, dtype=np.uint64), 0
    for _ in range(_MOST_REFINEMENTS if count > 1 else 0):
        hashes = scramble(hashes + refine(hashes))
        before, distinct = distinct, len(np.unique(hashes))
        if distinct in (before, count):
            break
    return np.argsort(hashes, kind="stable")


def _column_order(
    column: Callable[[int], Floats], width: int, responses: Responses, rows: Ints
) -> Ints:
    def refine(known: Hashes) -> Hashes:
        of_row = np.zeros(int(rows.max()) + 1, dtype=np.uint64)
        if not known.any():  # A first look at sums alone tells nearly all columns apart.
            records = _records(responses, rows, of_row)
            return np.array([_steps(column(at)) @ records for at in range(width)])
        for at in range(width):
            of_row += scramble(_steps(column(at)) + known[at])
        records = _records(responses, rows, of_row)
        return np.array([scramble(_steps(column(at))) @ records for at in range(width)])

    return _refined_order(width, refine)


def _steps(column: Floats) -> Hashes:
    """Each value's place in its column's range, as an integer that other units leave alone."""
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    with np.errstate(all="ignore"):
        steps = column - low
        steps *= _VALUE_STEPS / ((high - low) or 1.0)
        steps += _OFF_GRID
    whole: Ints = np.fmin(steps, 2 * _VALUE_STEPS, out=steps).astype(np.int64)
    return whole.view(np.uint64)


def _dictionary_ranks(columns: Iterable[Floats], count: int) -> Ints:
    """Each row's position among the distinct rows, in dictionary order."""
    key, keys = np.zeros(count, dtype=np.int64), 1
    for column in columns:
        if 1 < keys <= count and _follows_from(key, keys, column):
            continue
        base, digit = _digits(column)
        key *= base
        key += digit
        keys *= base
        if keys * count > _LARGEST_KEY or base > _MANY_VALUES:
            distinct, key = renumber(key)
            if (keys := len(distinct)) == count:
                return key
    return renumber(key)[1]


def _follows_from(key: Ints, keys: int, column: Floats) -> bool:
    value = np.empty(keys)
    for rows in (slice(_GLANCE), slice(None)):
        value[key[rows]] = column[rows]
        if not (value[key[rows]] == column[rows]).all():
            return False
    return True


def _digits(column: Floats) -> tuple[int, Ints]:
    """The number of distinct values, and each one's position. Few or whole values need no sort."""
    few = np.unique(column[:_GLANCE])
    if len(few) <= _FEW_VALUES:
        digit, found = np.zeros(len(column), dtype=np.int8), 0
        for position, value in enumerate(few):
            equal = column == value
            digit += equal * np.int8(position)
            found += int(np.count_nonzero(equal))
        if found == len(column):
            return len(few), digit.astype(np.int64)
    with np.errstate(invalid="ignore"):
        whole = column.astype(np.int64)
    distinct, codes = renumber(whole if (whole == column).all() else column)
    return len(distinct), codes
