"""What the answers cost, in nats, under a table or an order."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, inf, log
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.flips import NOISE
from preflearn.cpnet.learners.indifference import TIED
from preflearn.cpnet.learners.lexicographic.orders import (
    Branch,
    Order,
)
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, table_shape
from preflearn.cpnet.learners.swaps import Swaps, likely_parents, majority
from preflearn.cpnet.tables import close_with_ties

_BUDGET = 1_000_000  # Swaps to read in one search for parents.
_PROPOSALS = 3  # Of that search's best sets, which are then scored with unknown rows and ties.
_PRIOR = np.log([0.42, 0.42, 0.12, 0.04])  # Of a pair of values: above, below, unknown, tied.
TABLE_CHARGE = 3.0  # Nats by which a table must beat knowing nothing, and a branch its own cost.
_MOST_CELLS = 100_000


class ScoredTable(NamedTuple):
    cost: float
    parent_set: ParentSet


class Column(NamedTuple):
    """Per comparison: whether an item of an order decides it, and what it then costs."""

    decides: Bools
    cost: Floats


@dataclass(frozen=True, eq=False)
class Answers:
    """Strict comparisons and ties, with the chances of a reversal and of a stray tie."""

    pairs: Evidence
    tie: Bools
    limits: Limits
    stray: float
    noise: float = NOISE

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.tie))

    def cost(self, rows: Ints, tied: float, right: float = 0.5) -> Floats:
        """Weighted nats, given the chance of a tie and the winner's share of the rest."""
        nats = np.where(self.tie[rows], -log(tied or 1), -log((1 - tied) * right))
        return np.asarray(self.pairs.weight[rows] * nats)

    def unknown(self, rows: Ints) -> Floats:
        return self.cost(rows, max(self.stray, 0.2) if self.stray else 0.0)

    def undecided(self, rows: Ints) -> Floats:
        return self.cost(rows, TIED if self.stray else 0.0)

    def table(
        self, variable: int, rows: Ints, earlier: frozenset[int], passing: Floats | None
    ) -> ScoredTable:
        """The best table for comparisons that reach it. ``passing`` is their cost if it ties."""
        required, pairs = self.limits.required[variable], self.pairs
        optional = self.limits.optional[variable] & np.isin(range(len(pairs.sizes)), list(earlier))
        held = np.ascontiguousarray(pairs.better[rows].T)
        high, low = held[variable].astype(np.int64), pairs.worse[rows, variable].astype(np.int64)
        swaps = Swaps(variable, pairs.sizes, held, high, low, pairs.weight[rows] * ~self.tie[rows])
        proposals = [required]
        if len(rows) and optional.any() and len(required) < self.limits.max_parents:
            most = self.limits.max_parents
            sets, _ = likely_parents(swaps, required, optional, most, self.noise, _BUDGET)
            best = [[parent for parent in own if parent >= 0] for own in sets[:_PROPOSALS].tolist()]
            if passing is not None and self.tie[rows].any() and len(best[0]) < most:
                best += [
                    [*best[0], x] for x in np.flatnonzero(optional).tolist() if x not in best[0]
                ]
            sized = (
                x for x in best if np.prod(table_shape(pairs.sizes, variable, x)) <= _MOST_CELLS
            )
            proposals += [tuple(sorted(own)) for own in sized]
        states = [self.cost(rows, self.stray, x) for x in (1 - self.noise, self.noise)]
        states += [self.unknown(rows), states[0] * 0 + inf if passing is None else passing]
        found = [(*_score(swaps, parents, states), parents) for parents in dict.fromkeys(proposals)]
        costs = [x[0] + _edge_cost(len(pairs.sizes), len(x[2]) - len(required)) for x in found]
        _, cells, parents = found[int(np.argmin(costs))]
        if min(costs) + TABLE_CHARGE >= (blind := float(states[2].sum())):
            return ScoredTable(
                min(blind, min(costs)),
                ParentSet(required, np.zeros(table_shape(pairs.sizes, variable, required), bool)),
            )
        return ScoredTable(min(costs), _parent_set(parents, cells))

    def signs(self, variable: int, own: ParentSet) -> tuple[Bools, Bools, Bools]:
        """Per comparison: whether the table decides it, approves of it, and opposes it."""
        rows, settings, _, high, low = self.pairs.clauses(variable, own.parents)
        found = np.zeros((3, len(self.tie)), dtype=bool)
        found[0, rows] = True if own.ties is None else ~own.ties[settings, high, low]
        found[1:, rows] = own.cpt[settings, high, low], own.cpt[settings, low, high]
        return found[0], found[1], found[2]

    def columns(self, tables: Sequence[ParentSet]) -> list[Column]:
        right, wrong = (self.cost(self.rows, self.stray, x) for x in (1 - self.noise, self.noise))
        unknown = self.unknown(self.rows)
        signs = (self.signs(variable, own) for variable, own in enumerate(tables))
        return [Column(x, np.select([yes, no], [right, wrong], unknown)) for x, yes, no in signs]

    def column(self, item: int | Branch | Order, columns: Sequence[Column]) -> Column:
        """That of a variable, a branch or a whole order."""
        if isinstance(item, int):
            return columns[item]
        if isinstance(item, Branch):
            parts = [self.column(order, columns) for order in item.orders]
            chosen = self.pairs.better[:, item.selector].astype(np.int64)
        else:
            parts = [self.column(each, columns) for each in item]
            chosen = np.argmax([part.decides for part in parts], axis=0)
        return Column(*(np.array(each)[chosen, self.rows] for each in zip(*parts, strict=True)))

    def costs(self, order: Order, columns: Sequence[Column]) -> Floats:
        whole = self.column(order, columns)
        return np.where(whole.decides, whole.cost, self.undecided(self.rows))

    def accuracy(
        self, order: Sequence[int | Branch], tables: Sequence[ParentSet]
    ) -> tuple[float, float]:
        """The hit rate on strict comparisons, and the share reversed of those that rows decide."""
        signs = (self.signs(variable, own) for variable, own in enumerate(tables))
        columns = [Column(decides, yes - 1.0 * no) for decides, yes, no in signs]
        whole, weight = self.column(tuple(order), columns), self.pairs.weight * ~self.tie
        sign = whole.cost * whole.decides
        noise = (weight @ (sign < 0) + 2 * NOISE) / (weight @ (sign != 0) + 2)
        return float(weight @ (1 + sign) / 2 / weight.sum()), min(max(float(noise), 0.005), 0.4)


def _score(swaps: Swaps, parents: tuple[int, ...], states: list[Floats]) -> tuple[float, Floats]:
    """A table's cost, and that of each state for each cell: (states, settings, values, values)."""
    shape = table_shape(swaps.sizes, swaps.variable, parents)
    places = (swaps.settings(parents)[0] * shape[1] + swaps.high) * shape[1] + swaps.low
    sums = np.array([np.bincount(places, x, np.prod(shape)) for x in states]).reshape(4, *shape)
    cells = sums + sums[[1, 0, 2, 3]].swapaxes(2, 3) - _PRIOR[:, None, None, None]
    seen = cells[:, sums[2] + sums[2].swapaxes(1, 2) > 0]
    return float(-np.logaddexp.reduce(-seen, axis=0).sum() / 2), cells


def _parent_set(parents: tuple[int, ...], cells: Floats) -> ParentSet:
    above, below, unknown, tied = cells
    ties = tied + TABLE_CHARGE < np.minimum(np.minimum(above, below), unknown)
    cpt = majority(np.where((above < unknown) & ~ties, (below - above).clip(0), 0))
    if not ties.any():
        return ParentSet(parents, cpt)
    closed, ties = close_with_ties(cpt, ties)
    sound = closed.trace(axis1=1, axis2=2)[:, None, None] == 0
    return ParentSet(
        parents, np.where(sound, closed, cpt), ties=ties & sound if (ties & sound).any() else None
    )


def _edge_cost(variables: int, parents: int) -> float:
    return log(comb(variables - 1, parents)) + 2 * parents


def table_cost(answers: Answers, own: ParentSet) -> float:
    rows = -float(_PRIOR[0] * own.cpt.sum())
    return rows + _edge_cost(len(answers.pairs.sizes), len(own.parents))
