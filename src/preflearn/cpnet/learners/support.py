"""A learned net as stored variables, with the comparisons that bear on each statement.

A comparison bears on a row if it is a swap, or the net decides it without importance. It bears
on a statement of importance if that settles a conflict in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.dominance.batch import indifferent
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.importance import conflicts
from preflearn.cpnet.learners.parent_sets import ParentSet, flat_worths, tables_of
from preflearn.cpnet.moves import align
from preflearn.cpnet.standing import CONSISTENT, CONTRADICTED, ENTAILED
from preflearn.cpnet.tables import Outweighs
from preflearn.cpnet.variables import ImportanceRow, Row, Variable


class _Bearing(NamedTuple):
    """Comparisons with their standings, and whether they are ``level`` or ``contested``."""

    evidence: Evidence
    found: Ints
    level: Bools
    contested: Bools | None = None


def with_tables(
    variables: Sequence[Variable],
    parent_sets: Sequence[ParentSet],
    evidence: Evidence,
    found: Ints | None = None,
    ties: Evidence | None = None,
    resamples: Sequence[Sequence[ParentSet] | None] = (),
) -> tuple[Variable, ...]:
    """The variables with their parents, rows and importance.

    ``found`` has the standings of ``evidence``; without it only swaps are counted. ``resamples``
    are the nets behind the selection frequencies, with None where none was found.
    """
    tables, names = tables_of(parent_sets), [variable.name for variable in variables]
    found = np.full(len(evidence), CONSISTENT) if found is None else found
    ties = evidence.take(slice(0)) if ties is None else ties
    strict, tied = (
        _Bearing(
            x,
            own,
            indifferent(tables, x.better, x.worse) if tables.ties else np.zeros(len(x), bool),
        )
        for x, own in ((evidence, found), (ties, np.full(len(ties), CONSISTENT)))
    )
    importance: list[list[ImportanceRow]] = [[] for _ in variables]
    if tables.importance:
        signs, _, contested, claims = conflicts(parent_sets, evidence)
        strict = strict._replace(contested=contested)
        for variable, statement, rows in claims:
            sides = ((1, ENTAILED), (-1, CONTRADICTED))
            counts = [
                float(evidence.weight @ (rows & (signs[:, variable] == x) & (found == y)))
                for x, y in sides
            ]
            over, when = (
                [names[x] for x in statement.over],
                [(names[v], x) for v, x in statement.when],
            )
            shares = [_share_kept(statement, net[variable]) if net else 0.0 for net in resamples]
            importance[variable].append(
                ImportanceRow(
                    tuple(over), tuple(when), "chosen", counts[0], counts[1], _mean(shares)
                )
            )
    built = []
    for variable, own in enumerate(parent_sets):
        others = [net[variable] for net in resamples if net]
        edges = (sum(parent in other.parents for other in others) for parent in own.parents)
        agreeing = sum(
            (_agrees(own, other, evidence.sizes) for other in others), np.zeros(len(own.cpt))
        )
        frequencies = (agreeing / len(resamples)).tolist() if resamples else [None] * len(own.cpt)
        built.append(
            replace(
                variables[variable],
                parents=tuple(names[parent] for parent in own.parents),
                rows=tuple(_rows(variable, own, strict, tied, frequencies)),
                worths=flat_worths(own),
                importance=tuple(importance[variable]),
                frequencies=tuple(count / len(resamples) for count in edges if resamples),
            )
        )
    return tuple(built)


def _mean(shares: list[float]) -> float | None:
    return sum(shares) / len(shares) if shares else None


def _share_kept(statement: Outweighs, other: ParentSet) -> float:
    """The share of the outweighed variables that another net has outweighed there too."""
    over = {x for own in other.importance if set(own.when) <= set(statement.when) for x in own.over}
    return len(over.intersection(statement.over)) / len(statement.over)


def _agrees(own: ParentSet, other: ParentSet, sizes: Sequence[int]) -> Floats:
    """Per setting: the share of the row's pairs that another table has, under all its parents."""
    extra = tuple(at for at, parent in enumerate(other.parents) if parent not in own.parents)
    shared = [parent for parent in other.parents if parent in own.parents]
    agrees, said = np.zeros((2, len(own.cpt)))
    for mine, theirs in ((own.cpt, other.cpt), (own.ties, other.ties)):
        if mine is not None:
            table = np.zeros_like(other.cpt) if theirs is None else theirs
            table = table.reshape(*(sizes[parent] for parent in other.parents), *table.shape[1:])
            always = align(np.asarray(table.all(axis=extra)), shared, own.parents)
            shape = [*(sizes[parent] for parent in own.parents), *mine.shape[1:]]
            agrees += (mine & np.broadcast_to(always, shape).reshape(mine.shape)).sum(axis=(1, 2))
            said += mine.sum(axis=(1, 2))
    return np.asarray(agrees / np.maximum(said, 1))


def _rows(
    variable: int,
    own: ParentSet,
    strict: _Bearing,
    tied: _Bearing,
    frequencies: Sequence[float | None],
) -> Iterator[Row]:
    cpt, level = own.cpt, list[list[int]]()
    if own.ties is not None:  # Each class is joined to its first value, which speaks for it.
        first = np.asarray(~np.tril(own.ties).any(axis=2))
        cpt = cpt & first[:, :, None] & first[:, None, :]
        level = np.argwhere(own.ties & first[:, :, None]).tolist()
    if cpt.shape[1] > 2:  # Keep only the pairs that do not follow by chaining.
        steps = cpt.astype(np.float32)
        cpt = cpt & (steps @ steps == 0)
    cells = np.argwhere(cpt)
    height = own.cpt.sum(axis=2)[cells[:, 0], cells[:, 1]]
    said: dict[int, tuple[list[tuple[int, int]], ...]] = {}
    for kind, some in enumerate((cells[np.lexsort((-height, cells[:, 0]))].tolist(), level)):
        for setting, x, y in some:
            said.setdefault(setting, ([], []))[kind].append((x, y))
    whens = list(product(*(range(strict.evidence.sizes[parent]) for parent in own.parents)))
    support, against = _counts(variable, own, strict, tied).tolist()
    forced = [False] * len(whens) if own.forced is None else own.forced.tolist()
    for at, (pairs, ties) in sorted(said.items()):
        yield Row(
            whens[at],
            tuple(pairs),
            "forced" if forced[at] else "chosen",
            support[at],
            against[at],
            tuple(ties),
            frequency=frequencies[at],
        )


def _counts(variable: int, own: ParentSet, strict: _Bearing, tied: _Bearing) -> Floats:
    """(2, settings): the weight of the comparisons for each row, and against it."""
    counts = np.zeros((2, len(own.cpt)))
    for evidence, found, level, contested in (strict, tied) if len(tied.found) else (strict,):
        rows, first, second, high, low = evidence.clauses(variable, own.parents)
        settings, standing = np.array([first, second]), found[rows]
        weights = evidence.weight[rows] * np.array([np.ones(len(rows), bool), first != second])
        if contested is not None:
            weights *= ~contested[rows]
        agrees, opposes = own.cpt[settings, high, low], own.cpt[settings, low, high]
        swap = evidence.distances[rows] == 1
        even = False if own.ties is None else own.ties[settings, high, low] & level[rows]
        if found is tied.found:
            sides = np.broadcast_to(even, agrees.shape), (agrees | opposes) & swap
        else:
            lost = opposes & ~agrees.any(axis=0) & (swap | (standing == CONTRADICTED))
            if (lost & ~swap).any():  # A row that its swaps never break is not the one at fault.
                kept, broken = (np.isin(settings, settings[x & swap]) for x in (agrees, lost))
                lost &= broken | ~kept
            sides = agrees & (swap | (standing == ENTAILED)), lost | even
        counts += [
            np.bincount(settings.ravel(), (weights * x).ravel(), len(own.cpt)) for x in sides
        ]
    return counts
