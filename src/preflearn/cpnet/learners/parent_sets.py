"""What every learner returns, a parent set and a table for each variable."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.ranking import Ranking
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import Row, Variable


class ParentSet(NamedTuple):
    """A variable's parents and its conditional preference table, as in `Tables`.

    ``forced`` marks the settings whose row is so in every table that fits. ``part_worths`` is
    (settings, values).
    """

    parents: tuple[int, ...]
    cpt: Bools
    forced: Bools | None = None
    part_worths: Floats | None = None


def table_shape(sizes: Sequence[int], variable: int, parents: Sequence[int]) -> tuple[int, ...]:
    """(settings, values, values)."""
    return prod(sizes[parent] for parent in parents), sizes[variable], sizes[variable]


def edge_count(parent_sets: Sequence[ParentSet]) -> int:
    """How many edges a net has."""
    return sum(len(parent_set.parents) for parent_set in parent_sets)


def statements(parent_sets: Sequence[ParentSet]) -> int:
    """How many pairs of values a net orders, over all rows."""
    return sum(int(parent_set.cpt.sum()) for parent_set in parent_sets)


def tables_of(parent_sets: Sequence[ParentSet]) -> Tables:
    """The net as bare arrays."""
    parents = tuple(parent_set.parents for parent_set in parent_sets)
    return Tables(parents, tuple(parent_set.cpt for parent_set in parent_sets))


def ranking_of(parent_sets: Sequence[ParentSet]) -> Ranking:
    """The ranking that the finished net will predict by."""
    return Ranking.of(
        tables_of(parent_sets), [_flat(parent_set.part_worths) for parent_set in parent_sets]
    )


def hits(parent_sets: Sequence[ParentSet], evidence: Evidence) -> Floats:
    """Per comparison: 1 where the net's ranking agrees, 0 where it does not, and a half at a tie.

    A missing value is taken to equal the other outcome's, or else to be the first value.
    """
    ranking = ranking_of(parent_sets)
    shared = np.maximum(evidence.better, evidence.worse).clip(0)
    sides = (np.where(side < 0, shared, side) for side in (evidence.better, evidence.worse))
    better, worse = (ranking.totals(side.astype(np.int64)) for side in sides)
    return np.asarray((better > worse) + 0.5 * (better == worse), dtype=np.float64)


def with_tables(
    variables: Sequence[Variable],
    parent_sets: Sequence[ParentSet],
    evidence: Evidence,
    entailed: Bools | None = None,
) -> tuple[Variable, ...]:
    """The variables with their parents and rows, each row with its support in ``evidence``.

    Comparisons that are known to be ``entailed`` count against no row.
    """
    doubted = np.ones(len(evidence), dtype=bool) if entailed is None else ~entailed
    return tuple(
        replace(
            variables[variable],
            parents=tuple(variables[parent].name for parent in parent_set.parents),
            rows=_rows(variable, parent_set, evidence, doubted),
            worths=_flat(parent_set.part_worths),
        )
        for variable, parent_set in enumerate(parent_sets)
    )


def _flat(part_worths: Floats | None) -> tuple[float, ...]:
    return () if part_worths is None else tuple(part_worths.ravel().tolist())


def _rows(
    variable: int, parent_set: ParentSet, evidence: Evidence, doubted: Bools
) -> tuple[Row, ...]:
    cpt = parent_set.cpt
    if cpt.shape[1] > 2:  # Keep only the pairs that do not follow by chaining.
        steps = cpt.astype(np.float32)
        cpt = cpt & (steps @ steps == 0)
    cells = np.argwhere(cpt)
    height = parent_set.cpt.sum(axis=2)[cells[:, 0], cells[:, 1]]
    pairs: dict[int, list[tuple[int, int]]] = {}
    for setting, high, low in cells[np.lexsort((-height, cells[:, 0]))].tolist():
        pairs.setdefault(setting, []).append((high, low))
    whens = list(product(*(range(evidence.sizes[parent]) for parent in parent_set.parents)))
    support, against = _support(variable, parent_set, evidence, doubted)
    forced = [False] * len(whens) if parent_set.forced is None else parent_set.forced.tolist()
    return tuple(
        Row(whens[at], tuple(own), "forced" if forced[at] else "chosen", support[at], against[at])
        for at, own in pairs.items()
    )


def _support(
    variable: int, parent_set: ParentSet, evidence: Evidence, doubted: Bools
) -> tuple[list[float], list[float]]:
    """Per setting: the comparisons whose clause the row meets, and the unmet ones it opposes."""
    clauses = evidence.clauses(variable, parent_set.parents)
    weight, cpt = evidence.weight[clauses.comparisons], parent_set.cpt
    settings = np.concatenate([clauses.first, clauses.second])
    weights = np.array([weight, weight * (clauses.first != clauses.second)])
    agrees = cpt[settings.reshape(2, -1), clauses.high, clauses.low]
    opposes = cpt[settings.reshape(2, -1), clauses.low, clauses.high] & ~agrees.any(axis=0)
    opposes &= doubted[clauses.comparisons]
    support = np.bincount(settings, (weights * agrees).ravel(), len(cpt))
    return support.tolist(), np.bincount(settings, (weights * opposes).ravel(), len(cpt)).tolist()
