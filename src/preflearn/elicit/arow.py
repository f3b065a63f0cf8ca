"""Scoring models online, by adaptive regularisation of weights (Crammer, Kulesza and Dredze, 2009).

The masses have a mean and a covariance. A comparison that is not won by a margin of 1 moves the
mean, most along the directions that are least known. The mistakes are bounded for every order of
arrival.
"""

from itertools import chain, combinations, islice, pairwise, product
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.plan import Plan
from preflearn.elicit.prior import SHAPE
from preflearn.elicit.projection import with_idle_terms
from preflearn.elicit.value_prior import Curve, varying_curves
from preflearn.errors import PreflearnError
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import COMBINE, Term
from preflearn.utility.values import ValueFunction

MOST_FEATURES = 2000

_MOST_INTERACTIONS = 300
# Variances before any comparison, for each attribute: of its mass, of its departures from a
# straight line, and of its share of the interactions.
_OWN, _BEND, _JOINT = 5.0, 0.05, 1.5


class _Worth(NamedTuple):
    """A column's worth: a line that is 0 at ``zero`` and 1 at ``one``, cut off at the bounds.

    Where the two are equal, it is 1 for that level and 0 for the others.
    """

    column: int
    zero: float
    one: float
    low: float = 0.0
    high: float = 1.0


class Arow:
    """The features are each scale's segments or levels, then pairs and triples of attributes."""

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        self.items, self.shape = items, SHAPE[plan.model]
        self.curves = varying_curves(items, plan)
        own = [_own(column, curve) for column, curve in self.curves.items()]
        self.ends = np.cumsum([0, *map(len, own)])
        if self.ends[-1] > MOST_FEATURES:
            raise PreflearnError(
                f"{items.source}: the attributes and their levels make {self.ends[-1]:,} "
                f"features; online learning takes up to {MOST_FEATURES:,}"
            )
        self.sets = [] if plan.model == "additive" else _sets(self.curves)
        features = [(worth,) for worth in chain(*own)] + self.sets
        rows = {worth: row for row, worth in enumerate(dict.fromkeys(chain(*features)))}
        self._worths = np.array(list(rows)).T
        self._members = np.array([[*map(rows.get, x), -1, -1][:3] for x in features]).T
        self.mean = np.zeros(len(features))
        self.covariance = np.eye(len(features)) * _JOINT * len(own) / max(len(self.sets), 30)
        for curve, (start, end) in zip(self.curves.values(), pairwise(self.ends), strict=True):
            self.covariance[start:end, start:end] = _own_covariance(curve)

    def predict(self, first: Floats, second: Floats) -> int:
        """The sign of the difference in score."""
        return int(np.sign(self.mean @ self.difference(first, second)))

    def update(self, first: Floats, second: Floats, verdict: int) -> None:
        """Move towards a lead of ``verdict``, unless a winner has that much already."""
        difference = self.difference(first, second)
        lead = self.mean @ difference
        if verdict * lead < 1:
            step = self.covariance @ difference
            shrunk = step / (1 + difference @ step)
            self.mean += (verdict - lead) * shrunk
            self.covariance -= np.outer(step, shrunk)

    def difference(self, first: Floats, second: Floats) -> Floats:
        """The features of the first outcome less those of the second."""
        columns, zero, one, low, high = self._worths
        values = np.array([first, second])[:, columns.astype(np.int64)] - zero
        # The last column fills up small sets, and changes no minimum or product.
        worths = np.full((2, len(zero) + 1), np.inf if self.shape == "min" else 1.0)
        worths[:, :-1] = np.where(zero == one, values == 0, values / (one - zero + (zero == one)))
        worths[:, :-1] = np.minimum(np.maximum(worths[:, :-1], low), high)
        features = COMBINE[self.shape].reduce(worths[:, self._members], axis=1)
        difference: Floats = features[0] - features[1]
        return difference

    def model(self) -> ScoringModel:
        """A term for each attribute and each set. It predicts as the learner does."""
        *own, joint = np.split(self.mean, self.ends[1:])
        terms = []
        for curve, masses in zip(self.curves.values(), own, strict=True):
            worths = np.append(0, masses.cumsum()) if curve.attribute.ordered else masses
            mass = float(np.ptp(worths))
            scale = curve.scale((worths - worths.min()) / (mass or 1))
            terms.append(Term(self.shape, (curve.attribute.name,), mass, (scale,)))
        for worths_of_set, mass in zip(self.sets, joint.tolist(), strict=True):
            names = tuple(self.items.schema[worth.column].name for worth in worths_of_set)
            if mass:
                terms.append(Term(self.shape, names, mass, tuple(map(self._scale, worths_of_set))))
        return with_idle_terms(self.items, terms)

    def _scale(self, worth: _Worth) -> ValueFunction:
        curve = self.curves[worth.column]
        if worth.zero == worth.one:
            return curve.scale((curve.knots == worth.one).astype(np.float64))
        return curve.scale(np.abs((curve.knots - worth.zero) / (worth.one - worth.zero)))


def _own(column: int, curve: Curve) -> list[_Worth]:
    """A category's levels, or a scale's segments, of which the outer two go on for ever."""
    if not curve.attribute.ordered:
        return [_Worth(column, level, level) for level in curve.knots]
    segments = [_Worth(column, *ends) for ends in pairwise(curve.knots)]
    segments[0] = segments[0]._replace(low=-np.inf)
    segments[-1] = segments[-1]._replace(high=np.inf)
    return segments


def _own_covariance(curve: Curve) -> Floats:
    if not curve.attribute.ordered:
        return np.eye(len(curve.knots)) * _OWN / 4
    widths = np.diff(curve.knots) / np.ptp(curve.knots)
    return _OWN * np.outer(widths, widths) + _BEND * np.eye(len(widths))


def _sets(curves: dict[int, Curve]) -> list[tuple[_Worth, ...]]:
    """All pairs if they are few enough, and then all triples if those are too."""
    joinable = [
        [_Worth(column, *curve.knots[ends]) for ends in ([0, -1], [-1, 0])]
        if curve.attribute.ordered
        else _own(column, curve)
        for column, curve in curves.items()
    ]
    sets: list[tuple[_Worth, ...]] = []
    for size in (2, 3):
        every = (x for chosen in combinations(joinable, size) for x in product(*chosen))
        more = list(islice(every, _MOST_INTERACTIONS + 1))
        if len(sets) + len(more) > _MOST_INTERACTIONS:
            break
        sets += more
    return sets
