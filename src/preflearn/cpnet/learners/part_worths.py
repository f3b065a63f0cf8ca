"""A net from noisy choices between outcomes that differ in many variables, as in surveys.

People then trade one variable against another, and few comparisons are chains of improving flips.
So a logit gives each value a part-worth, an edge is added where the evidence shows that a parent
reverses a child's order, and the tables keep what holds of the part-worths with all else equal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import log, nextafter, sqrt
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.logit import Fit, Logit
from preflearn.cpnet.learners.parent_sets import (
    ParentSet,
    edge_count,
    flat_worths,
    table_shape,
    tables_of,
)
from preflearn.cpnet.ranking import losses, swing
from preflearn.cpnet.tables import Outweighs, transitive_closure
from preflearn.cpnet.variables import Variable
from preflearn.data.attributes import Attribute

_MOST_INTERACTIONS = 300  # Features, beyond those of the variables by themselves.
_MOST_SETTINGS = 10_000
_REJECTIONS = 4  # Edges refused in a row, after which the search ends.
_CLEAR = 2.5  # Standard errors by which two part-worths must differ for a row to order them.
_GRAIN = 1 << 10  # Part-worths are rounded to whole parts of a logit, so that sums are exact.


class PartWorthFit(NamedTuple):
    """A net, and the nats that a comparison costs under its logit."""

    parent_sets: list[ParentSet]
    cost: float


def from_part_worths(evidence: Evidence, ordered: Sequence[bool], limits: Limits) -> PartWorthFit:
    """The net of the logit, with the edges and the rows that earn their place."""
    edge_cost, logit = 2 * log(len(ordered)) + 1, Logit(evidence, ordered)
    fit = with_edges(logit, limits, edge_cost)
    parent_sets = ceteris_paribus(fit, evidence)
    for variable, own in enumerate(parent_sets):
        worths = fit.part_worths(variable).reshape(own.cpt.shape[:2])
        gaps = worths[:, :, None] - worths[:, None, :]
        variances = fit.variances(variable)
        clear = own.cpt & (gaps**2 > _CLEAR**2 * variances)
        if ordered[variable]:  # Neighbours share their evidence, so the row stands or falls whole.
            clear = own.cpt & clear.any(axis=(1, 2), keepdims=True)
        variance = float((variances * clear).max())
        parent_sets[variable] = own._replace(cpt=transitive_closure(clear), variance=variance)
    return PartWorthFit(
        parent_sets, (edge_cost * edge_count(parent_sets) - fit.log_evidence) / logit.weight
    )


def with_importance(parent_sets: Sequence[ParentSet]) -> list[ParentSet]:
    """With each variable outweighing those whose whole swing its least gain clearly exceeds."""
    tables, found = tables_of(parent_sets), list(parent_sets)
    local = {
        v: np.rint(np.multiply(flat_worths(x), _GRAIN)).astype(np.int64).reshape(x.cpt.shape[:2])
        for v, x in enumerate(found)
    }
    swings = [swing(tables, variable, local) for variable in range(len(tables))]
    sources = list(tables.parents)
    for variable, own in enumerate(parent_sets):
        if not own.cpt.any():
            continue
        scores, over = local[variable], []
        gains = scores[:, :, None] - scores[:, None, :] - losses(tables, variable, local, np.int64)
        margin, earlier = gains[own.cpt].min(), {variable, *_ancestors(sources, variable)}
        variance = own.variance
        for other in sorted(set(range(len(tables))) - earlier, key=swings.__getitem__):
            margin, variance = margin - swings[other], variance + parent_sets[other].variance
            if margin > _CLEAR * _GRAIN * sqrt(variance):
                over.append(other)
                sources[other] += (variable,)
        if over:
            found[variable] = own._replace(importance=(Outweighs(tuple(sorted(over))),))
    return found


def with_edges(logit: Logit, limits: Limits, edge_cost: float) -> Fit:
    """Add edges, best first, while one raises the evidence by more than ``edge_cost`` nats."""
    fit = logit.fit(None, logit.main_effects())
    most = fit.size + _MOST_INTERACTIONS
    for child, parents in enumerate(limits.required):
        for parent in parents:
            fit = logit.fit(fit, [logit.interaction(child, fit.parents(child), parent)])
    open_edges, misses = limits.optional.copy(), 0
    edges = _candidate_edges(logit, fit, open_edges, limits.max_parents, most, edge_cost / 2)
    while misses < _REJECTIONS and not limits.expired and (edge := next(edges, None)):
        child, parent = edge
        open_edges[edge], misses = False, misses + 1
        grown = logit.fit(fit, [logit.interaction(child, fit.parents(child), parent)])
        if grown.log_evidence > fit.log_evidence + edge_cost and _reverses(
            grown.part_worths(child)
        ):
            fit, misses = grown, 0
            edges = _candidate_edges(
                logit, fit, open_edges, limits.max_parents, most, edge_cost / 2
            )
    return fit


def ceteris_paribus(fit: Fit, evidence: Evidence) -> list[ParentSet]:
    """A value is above another where it gains more than the children can lose in the change.

    Values that no comparison sets against another stay unordered.
    """
    parent_sets, local = [], {}
    for variable, size in enumerate(evidence.sizes):
        local[variable] = (
            np.rint(fit.part_worths(variable) * _GRAIN).astype(np.int64).reshape(-1, size)
        )
        cpt = np.zeros((len(local[variable]), size, size), dtype=bool)
        parent_sets.append(
            ParentSet(fit.parents(variable), cpt, part_worths=local[variable] / _GRAIN)
        )
    tables = tables_of(parent_sets)
    for variable, parent_set in enumerate(parent_sets):
        clauses, own = evidence.clauses(variable, parent_set.parents), local[variable]
        seen = np.zeros(own.shape, dtype=bool)
        seen[clauses.first, clauses.high] = seen[clauses.second, clauses.low] = True
        differences = own[:, :, None] - own[:, None, :] > losses(tables, variable, local, np.int64)
        parent_set.cpt[:] = transitive_closure(differences & seen[:, :, None] & seen[:, None, :])
    return parent_sets


def nearest_values(variable: Variable, attribute: Attribute) -> Variable:
    """Where part-worths were fitted to numbers, a new one counts as the nearest seen."""
    if attribute.kind != "number" or variable.cuts or not variable.worths:
        return variable
    numbers = [float(value) for value in variable.values]
    if set(numbers) <= {0, 1}:
        return variable
    halfway = (max((x + y) / 2, nextafter(x, y)) for x, y in pairwise(numbers))
    return replace(variable, cuts=tuple(halfway))


def _candidate_edges(
    logit: Logit, fit: Fit, open_edges: Bools, max_parents: int, most: int, least: float
) -> Iterator[tuple[int, int]]:
    """The edges (child, parent) that should gain over ``least`` within ``most`` features."""
    parents = [fit.parents(variable) for variable in range(len(open_edges))]
    children = [child for child, own in enumerate(parents) if len(own) < max_parents]
    if not children:
        return
    gains, features = logit.gains(fit, children)
    settings = [table_shape(logit.sizes, child, parents[child])[0] for child in children]
    fits = (features <= most - fit.size) & (np.outer(settings, logit.sizes) <= _MOST_SETTINGS)
    gains = np.where(fits & open_edges[children], gains.round(6), -np.inf)
    for cell in np.argsort(-gains, axis=None, kind="stable")[: (gains > least).sum()].tolist():
        child, parent = children[cell // len(parents)], cell % len(parents)
        if child not in _ancestors(parents, parent):
            yield child, parent


def _ancestors(parents: Sequence[tuple[int, ...]], variable: int) -> set[int]:
    found, waiting = set[int](), [variable]
    while waiting:
        new = set(parents[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def _reverses(part_worths: Floats) -> bool:
    """Whether the last parent changes the order of the values anywhere."""
    return bool(np.diff(part_worths.argsort(axis=-1), axis=-2).any())
