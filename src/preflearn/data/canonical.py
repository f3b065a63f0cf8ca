"""An order for comparisons that depends on their content alone, not on rows or ids."""

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons

_LARGEST_KEY = 2**62
_WEIGHT_STEPS = 1024
_REFINEMENTS = 3


def canonical(data: Comparisons) -> Comparisons:
    """The same comparisons, sorted, with identical alternatives merged and unused ones dropped.

    Respondents and tasks are renumbered by what they hold, so that seeded draws over them do not
    depend on the order of the rows or on the spelling of ids.
    """
    used, sides = renumbered(np.stack([data.better, data.worse]))
    table = (
        data.alternatives if len(used) == len(data.alternatives) else data.alternatives.take(used)
    )
    first, rank = _distinct_rows(_told_apart(table, sides, data))
    better, worse = rank[sides]
    better, worse = np.where(data.tie & (better > worse), (worse, better), (better, worse))
    pair = (better * len(first) + worse) * 2 + data.tie
    content = scrambled(pair) * (data.influence() * _WEIGHT_STEPS).round().astype(np.uint64)
    data = data.replace(alternatives=table.take(first), better=better, worse=worse)
    keys = [data.influence(), pair]
    if data.group is not None:
        present, group = _by_content(data.group, content)
        data = data.replace(group=group, respondents=tuple(data.respondents[i] for i in present))
        content = content * (scrambled(group) | np.uint64(1))
        keys.append(group)
    if data.task is not None:
        data = data.replace(task=(task := _by_content(data.task, content)[1]))
        keys.insert(0, task)
    return data.take(np.lexsort(keys))


def rated_by_name(data: Comparisons) -> bool:
    """Whether the alternatives are ratings of items that have no attributes."""
    return data.layout == "ratings" and data.schema[0].kind == "item"


def renumbered(labels: Ints) -> tuple[Ints, Ints]:
    """The distinct labels, rising, and each entry's position among them."""
    distinct, positions = np.unique(labels, return_inverse=True)
    return distinct, positions.reshape(labels.shape)


def scrambled(numbers: Ints, seed: int = 0) -> NDArray[np.uint64]:
    """Well-mixed 64-bit hashes (the finaliser of SplitMix64)."""
    bits = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


def _told_apart(table: Alternatives, sides: Ints, data: Comparisons) -> list[Floats]:
    """The columns that say which rows are one alternative, and in what order they come."""
    if table.schema[0].kind != "item":
        return [table.values[:, column] for column in np.argsort(table.attributes)]
    # Names are only ids, so items are sorted by whom they beat and lost to.
    item = renumbered(np.nan_to_num(table.values[:, 0], nan=-1).astype(np.int64))[1]
    ends, record = item[sides], np.zeros(item.max() + 1, dtype=np.uint64)
    counts = (data.influence() * _WEIGHT_STEPS).round().astype(np.uint64)
    for _ in range(_REFINEMENTS):
        met, record = record[ends[::-1]].view(np.int64), np.zeros_like(record)
        for side in (0, 1):
            np.add.at(record, ends[side], counts * scrambled(met[side] + side * ~data.tie))
    columns = [record[item] >> np.uint64(12), item]
    if rated_by_name(data):  # Each rating stays a row, since its pairs share its luck.
        columns += [
            *(np.bincount(side, minlength=len(item)) for side in sides),
            np.arange(len(item)),
        ]
    return [column.astype(np.float64) for column in columns]


def _distinct_rows(columns: list[Floats]) -> tuple[Ints, Ints]:
    """One row for each distinct alternative, in dictionary order, and each row's rank."""
    key, keys = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        distinct, digit = np.unique(column, return_inverse=True)
        if keys * len(distinct) > _LARGEST_KEY:
            seen, key = renumbered(key)
            keys = len(seen)
        key, keys = key * len(distinct) + digit, keys * len(distinct)
        if len(distinct) == len(column):
            break
    _, first, rank = np.unique(key, return_index=True, return_inverse=True)
    return first, rank


def _by_content(labels: Ints, content: NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """The labels in the order of their summed hashes, and each entry's position among them."""
    distinct, labels = renumbered(labels)
    sums = np.zeros(len(distinct), dtype=np.uint64)
    np.add.at(sums, labels, content)
    order = np.argsort(sums, kind="stable")
    return distinct[order], np.argsort(order)[labels]
