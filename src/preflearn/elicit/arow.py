"""Scoring models online, by adaptive regularisation of weights (Crammer, Kulesza and Dredze, 2009).

The masses have a mean and a covariance. A comparison that is not won by a margin of 1 moves the
mean, most along the directions that are least known. On fixed features, the mistakes are bounded
for every order of arrival.
"""

from collections.abc import Sequence
from itertools import chain, combinations, islice, pairwise, product

import numpy as np

from preflearn.arrays import Floats
from preflearn.elicit.item_bases import InteractionBasis, ItemBases, mass_and_function
from preflearn.utility.basis import Basis
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import COMBINE, Shape

_MOST_INTERACTIONS = 300
# Variances before any comparison, for each attribute: of its mass, of its departures from a
# straight line, and of its share of the interactions. Set on simulated comparisons.
_OWN, _BEND, _JOINT = 5.0, 0.05, 1.5


class Arow:
    """Masses on each attribute's ``own`` functions, and on pairs and triples of ``joinable`` ones.

    Both hold a (functions, points) array for each varying attribute. Beyond the range, own
    functions go on straight and the others stay level, as in a `ScoringModel`.
    """

    def __init__(
        self, bases: ItemBases, shape: Shape, own: Sequence[Floats], joinable: Sequence[Floats] = ()
    ) -> None:
        self.bases, self.shape, self.own = bases, shape, own
        blocks = [*enumerate(own), *enumerate(joinable)]
        self._functions = [(place, x) for place, block in blocks for x in block]
        ends = np.cumsum([0, *(len(block) for _, block in blocks)]).tolist()
        self.ends = ends[: len(own) + 1]
        self.sets = _sets([range(*x) for x in pairwise(ends[len(own) :])])
        features = [*zip(range(self.ends[-1])), *self.sets]
        self._members = np.array([[*x, -1, -1][:3] for x in features]).T
        self._table = _FunctionTable(bases, self._functions, self.ends[-1])
        self.mean = np.zeros(len(features))
        self.covariance = np.eye(len(features)) * _JOINT * len(own) / max(len(self.sets), 30)
        for basis, (start, end) in zip(bases.varying, pairwise(self.ends), strict=True):
            self.covariance[start:end, start:end] = _own_covariance(basis, end - start)

    def observe(self, first: Floats, second: Floats, verdict: int | None) -> int:
        """The sign of the utility difference, which then moves towards ``verdict``, if given."""
        return self.step(self.differences(np.array([first, second]))[0], verdict)

    def step(self, features: Floats, verdict: int | None) -> int:
        """`observe`, for a row of `differences`. A winner that is ahead by 1 teaches nothing."""
        difference = float(self.mean @ features)
        if verdict is not None and verdict * difference < 1:
            step = self.covariance @ features
            shrunk = step / (1 + features @ step)
            self.mean += (verdict - difference) * shrunk
            self.covariance -= np.outer(step, shrunk)
        return (difference > 0) - (difference < 0)

    def differences(self, outcomes: Floats) -> Floats:
        """The features of each even row of held values, less those of the next row."""
        # The last column fills up small sets, and changes no minimum or product.
        filler = np.inf if self.shape == "min" else 1.0
        values = np.full((len(outcomes), len(self._functions) + 1), filler)
        values[:, :-1] = self._table(outcomes)
        features = COMBINE[self.shape].reduce(values.take(self._members, axis=1), axis=1)
        return np.asarray(features[::2] - features[1::2])

    def part_worths(self) -> list[Floats]:
        """What each attribute adds by itself, at its basis's points."""
        return [
            self.mean[slice(*x)] @ y for x, y in zip(pairwise(self.ends), self.own, strict=True)
        ]

    def model(self) -> ScoringModel:
        """A term for each attribute and each set. It predicts as the learner does."""
        return self.bases.model(
            self.shape, list(map(mass_and_function, self.part_worths())), self.interactions()
        )

    def interactions(self) -> list[InteractionBasis]:
        """A term for each set."""
        return [
            InteractionBasis(self.shape, mass, dict(self._functions[row] for row in rows))
            for rows, mass in zip(self.sets, self.mean[self.ends[-1] :].tolist(), strict=True)
        ]


class _FunctionTable:
    """Evaluates broken lines on many attributes at once. The first ``continued`` go on straight."""

    def __init__(
        self, bases: ItemBases, functions: Sequence[tuple[int, Floats]], continued: int
    ) -> None:
        self.columns = np.array(bases.columns)
        sizes = [len(basis.points) for basis in bases.varying]
        self.points = np.concatenate([basis.points for basis in bases.varying])
        self.firsts = np.cumsum(sizes) - sizes
        self.widths = np.diff(self.points)
        self.inner = np.full((len(sizes), max(sizes) - 2), np.inf)
        for row, basis in zip(self.inner, bases.varying, strict=True):
            row[: len(basis.points) - 2] = basis.points[1:-1]
        self.places = np.array([place for place, _ in functions])
        self.values = np.concatenate([x for _, x in functions])
        self.rises = np.diff(self.values)
        self.starts = np.cumsum([0, *(len(x) for _, x in functions)])[:-1]
        reach = np.where(np.arange(len(functions)) < continued, np.inf, 0)
        self.low, self.high = -reach, 1 + reach

    def __call__(self, outcomes: Floats) -> Floats:
        held = outcomes.take(self.columns, axis=1)
        segments = (held[:, :, None] >= self.inner).sum(axis=2)
        starts = self.firsts + segments
        along = ((held - self.points[starts]) / self.widths[starts]).take(self.places, axis=1)
        along = np.minimum(np.maximum(along, self.low), self.high)
        at = self.starts + segments.take(self.places, axis=1)
        return np.asarray(self.values[at] + along * self.rises[at])


def _own_covariance(basis: Basis, count: int) -> Floats:
    if count == 1:
        return np.array([[_OWN + _BEND]])
    if not basis.attribute.ordered:
        return np.eye(count) * _OWN / 4
    widths = np.diff(basis.positions)
    return _OWN * np.outer(widths, widths) + _BEND * np.eye(count) * min(1, 4 / count)


def _sets(joinable: list[range]) -> list[tuple[int, ...]]:
    """All pairs if they are few enough, and then all triples if those are too."""
    sets: list[tuple[int, ...]] = []
    for size in (2, 3):
        every = chain.from_iterable(product(*chosen) for chosen in combinations(joinable, size))
        more = list(islice(every, _MOST_INTERACTIONS + 1))
        if len(sets) + len(more) > _MOST_INTERACTIONS:
            break
        sets += more
    return sets
