"""Folds that hold out whole respondents or alternatives, since their pairs are not independent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.canonical import canonical as canonical
from preflearn.data.canonical import rated_by_name, renumbered, scrambled
from preflearn.data.comparisons import Comparisons

Unit: TypeAlias = Literal["respondent", "alternative", "rating", "task"]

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
    web = _components(nodes)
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
        web = _components(nodes)
        members = np.zeros(len(distinct), dtype=np.int64)
        members[nodes] = web
        # A web without cycles is what one choice among several alternatives leaves.
        units = np.where(np.bincount(web)[web] < np.bincount(members)[web], web, nodes)
    return _dealt("task", units, count, seed, strata=data.group)


def held_out_by_task(data: Comparisons) -> bool:
    """Whether a model could learn nothing about held-out alternatives from the others."""
    few = len(data.alternatives) < FEWEST_ALTERNATIVES or data.schema[0].kind == "item"
    return few and data.layout != "ratings"


def exhaustive(data: Comparisons) -> bool:
    """Whether every combination of the attributes' values occurs, so that none can be new."""
    sizes = (len(np.unique(column)) for column in data.alternatives.values.T)
    return math.prod(sizes) <= len(data.alternatives)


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


def variance_of_sum(residuals: Floats, units: Ints) -> float:
    """The variance of a sum of centred terms that are dependent wherever they share a unit.

    This is the cluster-robust estimate, in its form for pairs where the two sides' units differ.
    """
    cut = units[0] != units[1]
    size = int(units.max(initial=0)) + 1
    by_unit = np.bincount(units[0], residuals, size) + np.bincount(units[1], residuals * cut, size)
    dyads = renumbered(units.min(axis=0)[cut] * size + units.max(axis=0)[cut])[1]
    twice = np.square(np.bincount(dyads, residuals[cut])).sum()
    return float(max(np.square(by_unit).sum() - twice, twice))


def _dealt(unit: Unit, units: Ints, count: int, seed: int, strata: Ints | None = None) -> Folds:
    distinct, units = renumbered(units)
    stratum = np.zeros(len(distinct), dtype=np.int64)
    stratum[units] = 0 if strata is None else strata
    order = np.lexsort([scrambled(np.arange(len(distinct)), seed), stratum])
    return Folds(unit, count, units, (np.argsort(order) % count)[units])


def _components(nodes: Ints) -> Ints:
    """For each edge of ``nodes`` (2, edges), the smallest node that it is connected to."""
    root: Ints = np.arange(nodes.max(initial=0) + 1)
    while (apart := root[nodes[0]] != root[nodes[1]]).any():
        ends = root[nodes[:, apart]]
        np.minimum.at(root, ends.max(axis=0), ends.min(axis=0))
        while (root[root] != root).any():
            root = root[root]
    return np.asarray(root[nodes[0]])
