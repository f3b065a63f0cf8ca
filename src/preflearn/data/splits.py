"""Folds that hold out whole respondents or alternatives, since their pairs are not independent."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.data.folds import Unit, components
from preflearn.data.numbering import renumbered, scrambled

FEWEST_RESPONDENTS = 5
FEWEST_ALTERNATIVES = 25
_LARGEST_WHOLE_SHARE = 1 / 25  # Of all comparisons, for a connected set to be held out whole.


@dataclass(frozen=True, eq=False)
class Folds:
    """``units`` and ``sides`` are (2, comparisons): the unit and fold of the better and worse side.

    The two sides differ only where a web of shared alternatives had to be cut. Such a comparison
    trains no model that holds out either side, and is in no fold's test.
    """

    unit: Unit
    count: int
    units: Ints
    sides: Ints

    def train(self, *held_out: int) -> Ints:
        """The comparisons that touch none of the given folds."""
        return np.flatnonzero(~np.isin(self.sides, held_out).any(axis=0))

    def test(self, fold: int) -> Ints:
        """The comparisons that lie wholly inside a fold."""
        return np.flatnonzero((self.sides == fold).all(axis=0))

    def gathered(self, tested: Iterable[Floats]) -> Floats:
        """One value a comparison, from each fold's values for its `test`; NaN where in none."""
        values = np.full(self.sides.shape[1], np.nan)
        for fold, own in enumerate(tested):
            values[self.test(fold)] = own
        return values


def folds(data: Comparisons, count: int = 5, seed: int = 0) -> Folds:
    """Deal out respondents if there are enough, else alternatives. ``data`` must be `canonical`.

    Tasks are dealt out only where alternatives cannot be: when they are just names, or too few.
    """
    if data.group is not None and len(np.unique(data.group)) >= FEWEST_RESPONDENTS:
        return _dealt("respondent", np.stack([data.group] * 2), count, seed)
    if held_out_by_task(data):
        return _dealt("task", np.stack([tasks(data)] * 2), count, seed)
    nodes = renumbered(np.stack([data.better, data.worse]))[1]
    web = components(nodes)[nodes[0]]
    whole = np.bincount(web)[web] <= _LARGEST_WHOLE_SHARE * len(data)
    return _dealt(
        "rating" if rated_by_name(data) else "alternative", np.where(whole, web, nodes), count, seed
    )


def folds_within_respondents(data: Comparisons, count: int = 5, seed: int = 0) -> Folds:
    """Hold out some of each respondent's tasks, or of the rows that they rated or ranked."""
    assert data.group is not None
    if data.task is not None and (data.layout != "ranking" or data.task.max() > data.group.max()):
        units = np.stack([tasks(data)] * 2)
    else:
        own = data.group * len(data.alternatives) + np.stack([data.better, data.worse])
        distinct, nodes = renumbered(own)
        web = components(nodes)[nodes[0]]
        members = np.zeros(len(distinct), dtype=np.int64)
        members[nodes] = web
        # A web without cycles is what one choice among several alternatives leaves.
        units = np.where(np.bincount(web)[web] < np.bincount(members)[web], web, nodes)
    return _dealt("task", units, count, seed, strata=data.group)


def held_out_by_task(data: Comparisons) -> bool:
    """Whether a model could learn nothing about held-out alternatives from the others."""
    few = len(data.alternatives) < FEWEST_ALTERNATIVES or data.schema[0].kind == "item"
    return few and data.layout != "ratings"


def is_choices(data: Comparisons) -> bool:
    """Whether each task is one choice among several alternatives."""
    if data.task is None or data.layout not in ("long", "wide"):
        return False
    return len(np.unique(data.task)) < len(data)


def tasks(data: Comparisons) -> Ints:
    """A number for each task, in the order of the rows; a comparison alone is a task of its own."""
    if data.task is None:
        return np.arange(len(data))
    _, first, task = np.unique(data.task, return_index=True, return_inverse=True)
    return first[task]


def thinned(data: Comparisons, most: int, seed: int) -> Comparisons:
    """A random ``most`` of the comparisons or slightly more, with choices kept whole."""
    if len(data) <= most:
        return data
    draw = scrambled(tasks(data) if is_choices(data) else np.arange(len(data)), seed)
    return canonical(data.take(draw <= np.partition(draw, most - 1)[most - 1]))


def _dealt(unit: Unit, units: Ints, count: int, seed: int, strata: Ints | None = None) -> Folds:
    distinct, units = renumbered(units)
    stratum = np.zeros(len(distinct), dtype=np.int64)
    stratum[units] = 0 if strata is None else strata
    order = np.lexsort([scrambled(np.arange(len(distinct)), seed), stratum])
    return Folds(unit, count, units, (np.argsort(order) % count)[units])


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
