"""A net from noisy choices between outcomes that differ in many variables, as in surveys.

People then trade one variable against another, and few comparisons are chains of improving flips.
So each value gets a worth by a logit, an edge is added where the evidence shows that a parent
reverses a child's order, and the tables keep what holds of those worths with all else equal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from math import log, nextafter
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.families import Family, table_shape, tables_of
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.ranking import losses
from preflearn.cpnet.tables import closed
from preflearn.cpnet.variables import Variable
from preflearn.data.attributes import Attribute

_TREND, _LEVEL, _BEND = 1.0, 0.7, 0.6  # Prior spreads in logits: of a slope, a level, a curve.
_MOST_NUMBERS = 4_000_000  # In the design matrix; a sample of the comparisons fills it.
_MOST_INTERACTIONS = 300
_MOST_SETTINGS = 10_000
_REJECTIONS = 4  # Edges refused in a row, after which the search ends.
_GRAIN = 1 << 10  # Worths are rounded to whole parts of a logit, so that sums are exact.


class _Term(NamedTuple):
    """Features of a variable under some parents: ``basis`` is (*parents' values, value, feature)."""

    variable: int
    parents: tuple[int, ...]
    basis: Floats


@dataclass(frozen=True, eq=False)
class _Fit:
    terms: tuple[_Term, ...]
    design: Floats
    weights: Floats
    log_evidence: float

    def parents(self, variable: int) -> tuple[int, ...]:
        return max((term.parents for term in self.terms if term.variable == variable), key=len)

    def worths(self, variable: int) -> Floats:
        """One axis for each parent, then the values."""
        ends = np.cumsum([term.basis.shape[-1] for term in self.terms])
        total: Floats = np.zeros(())
        for term, weights in zip(self.terms, np.split(self.weights, ends[:-1]), strict=True):
            if term.variable == variable:  # Each term has the parents of the last, and one more.
                total = (total[..., None, :] if total.ndim else total) + term.basis @ weights
        return total


def from_worths(evidence: Evidence, ordered: Sequence[bool], limits: Limits) -> list[Family]:
    """``ordered`` marks the variables whose neighbouring values should have similar worths."""
    logit = _Logit(evidence, ordered)
    fit = logit.fitted(None, logit.main_terms())
    for child, parents in enumerate(limits.required):
        for parent in parents:
            fit = logit.fitted(fit, [logit.interaction(fit, child, parent)])
    price = 2 * log(len(ordered)) + 1  # Of naming an edge, in nats.
    refused = np.zeros_like(limits.optional)
    misses = 0
    while misses < _REJECTIONS and not limits.expired:
        for child, parent in logit.promising(fit, limits, price / 2, refused):
            grown = logit.fitted(fit, [logit.interaction(fit, child, parent)])
            if grown.log_evidence > fit.log_evidence + price and _reverses(grown.worths(child)):
                fit, misses = grown, 0
                break
            refused[child, parent], misses = True, misses + 1
            if misses == _REJECTIONS or limits.expired:
                break
        else:
            break
    return _ceteris_paribus(fit, evidence)


def nearest_values(variable: Variable, attribute: Attribute) -> Variable:
    """Where worths were fitted along a scale, a new number counts as the nearest one seen."""
    if attribute.kind != "number" or variable.cuts or not variable.worths:
        return variable
    numbers = [float(value) for value in variable.values]
    if set(numbers) <= {0, 1}:
        return variable
    halfway = (max((x + y) / 2, nextafter(x, y)) for x, y in pairwise(numbers))
    return replace(variable, cuts=tuple(halfway))


class _Logit:
    """A logit on differences of features, each with a standard normal prior."""

    def __init__(self, evidence: Evidence, ordered: Sequence[bool]) -> None:
        self.sizes, self.ordered = evidence.sizes, ordered
        sample = evidence.take(slice(max(_MOST_NUMBERS // sum(self.sizes), 2_000)))
        self.weight = sample.weight
        # A value that is missing on one side says nothing on the other either.
        known = np.minimum(sample.better, sample.worse) >= 0
        self.sides: Ints = np.where(known, [sample.better, sample.worse], -1).transpose(0, 2, 1)
        self.contrasts = [_contrasts(*pair) for pair in zip(self.sizes, ordered, strict=True)]
        self.width = 0

    def main_terms(self) -> list[_Term]:
        terms = []
        for variable, basis in enumerate(self.contrasts):
            if self.ordered[variable] and (size := len(basis)) > 2:
                steps = np.tri(size, size - 1, -1) * _BEND / np.sqrt(size - 1)
                basis = np.hstack([2 * basis, steps - steps.mean(axis=0)])
            terms.append(_Term(variable, (), basis))
            self.width += basis.shape[1]
        return terms

    def interaction(self, fit: _Fit, child: int, parent: int) -> _Term:
        """How ``parent`` changes the child's worths, under each setting of its other parents."""
        others = fit.parents(child)
        factors = [*map(self._with_mean, others), self.contrasts[parent], self.contrasts[child]]
        return self._term(child, (*others, parent), factors)

    def fitted(self, start: _Fit | None, terms: Sequence[_Term]) -> _Fit:
        """Newton's method, with some terms added. The evidence is Laplace's approximation."""
        columns = [np.subtract(*self._features(term)) for term in terms]
        design = np.hstack([start.design, *columns] if start else columns)
        weights = np.zeros(design.shape[1])
        if start:
            weights[: len(start.weights)], terms = start.weights, [*start.terms, *terms]
        loss = self._loss(design, weights)
        for _ in range(100):
            residual, curvature = self._slopes(design @ weights)
            scaled = design * np.sqrt(curvature)[:, None]
            hessian = scaled.T @ scaled + np.eye(len(weights))
            gradient = design.T @ residual - weights
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < 1e-4:
                break
            while (lower := self._loss(design, weights + step)) > loss:
                step /= 2
            weights, loss = weights + step, lower
        return _Fit(tuple(terms), design, weights, -loss - np.linalg.slogdet(hessian)[1] / 2)

    def promising(
        self, fit: _Fit, limits: Limits, least: float, refused: np.ndarray
    ) -> Iterator[tuple[int, int]]:
        """The edges (child, parent) that may be added, by a score test of what they would gain."""
        count = len(self.sizes)
        residual, curvature = (x[:, None] for x in self._slopes(fit.design @ fit.weights))
        plain = [self._features(_Term(v, (), basis)) for v, basis in enumerate(self.contrasts)]
        owners = np.repeat(np.arange(count), [own.shape[-1] for own in plain])
        first, second = np.concatenate(plain, axis=-1)
        parents = [fit.parents(variable) for variable in range(count)]
        gains = np.full((count, count), -np.inf)
        room = _MOST_INTERACTIONS + self.width - len(fit.weights)
        for child, others in enumerate(parents):
            if len(others) >= limits.max_parents or limits.expired:
                continue
            factors = [*map(self._with_mean, others), self.contrasts[child]]
            one, two = self._features(self._term(child, others, factors))
            slope = (one * residual).T @ first - (two * residual).T @ second
            bend = (one**2 * curvature).T @ first**2 + (two**2 * curvature).T @ second**2
            bend += 1 - 2 * (one * two * curvature).T @ (first * second)
            gain = np.bincount(owners, (slope**2 / bend - np.log(bend)).sum(axis=0) / 2, count)
            fits = np.bincount(owners, minlength=count) * one.shape[1] <= room
            fits &= (
                np.multiply(self.sizes, table_shape(self.sizes, child, others)[0]) <= _MOST_SETTINGS
            )
            gains[child] = np.where(fits & limits.optional[child] & ~refused[child], gain, -np.inf)
        for cell in np.argsort(-gains.round(6), axis=None, kind="stable")[: (gains > least).sum()]:
            child, parent = divmod(int(cell), count)
            if parent not in parents[child] and child not in _ancestors(parents, parent):
                yield child, parent

    def _with_mean(self, variable: int) -> Floats:
        return np.hstack([np.ones((self.sizes[variable], 1)), self.contrasts[variable]])

    def _term(self, child: int, parents: tuple[int, ...], factors: list[Floats]) -> _Term:
        shape = [len(factor) for factor in factors]
        return _Term(child, parents, reduce(np.kron, factors).reshape(*shape, -1))

    def _features(self, term: _Term) -> Floats:
        """(sides, comparisons, features); 0, the mean over its values, where one is missing."""
        held = self.sides[:, [*term.parents, term.variable]].swapaxes(0, 1)
        return np.asarray(term.basis[tuple(held)] * (held >= 0).all(axis=0)[..., None])

    def _slopes(self, leads: Floats) -> tuple[Floats, Floats]:
        doubt = (1 - np.tanh(leads / 2)) / 2
        return self.weight * doubt, self.weight * doubt * (1 - doubt)

    def _loss(self, design: Floats, weights: Floats) -> float:
        return float(self.weight @ np.logaddexp(0, -design @ weights) + weights @ weights / 2)


def _contrasts(size: int, ordered: bool) -> Floats:
    """(values, features) that sum to 0 over the values: a slope, or a worth for each level."""
    if ordered or size <= 2:
        return np.linspace(-1, 1, size)[:, None] * _TREND * (size > 1) * 0.7
    return (np.eye(size) - 1 / size) * _LEVEL


def _ancestors(parents: Sequence[tuple[int, ...]], variable: int) -> set[int]:
    found, waiting = set(), [variable]
    while waiting:
        new = set(parents[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def _reverses(worths: Floats) -> bool:
    """Whether the last parent changes the order of the values anywhere."""
    return bool(np.diff(worths.argsort(axis=-1), axis=-2).any())


def _ceteris_paribus(fit: _Fit, evidence: Evidence) -> list[Family]:
    """A value is above another where it leads by more than the children can lose in the change.

    Values that no comparison sets against another stay unordered.
    """
    families, local = [], {}
    for variable, size in enumerate(evidence.sizes):
        local[variable] = np.rint(fit.worths(variable) * _GRAIN).astype(np.int64).reshape(-1, size)
        above = np.zeros((len(local[variable]), size, size), dtype=bool)
        families.append(Family(fit.parents(variable), above, worths=local[variable] / _GRAIN))
    tables = tables_of(families)
    for variable, family in enumerate(families):
        clauses, own = evidence.clauses(variable, family.parents), local[variable]
        seen = np.zeros(own.shape, dtype=bool)
        seen[clauses.first, clauses.high] = seen[clauses.second, clauses.low] = True
        leads = own[:, :, None] - own[:, None, :] > losses(tables, variable, local, np.int64)
        family.above[:] = closed(leads & seen[:, :, None] & seen[:, None, :])
    return families
