"""What the plots show beyond a model's explanation: effects, pairs, and how people differ."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import named_items
from preflearn.data.attributes import Attribute
from preflearn.fitting.model import FittedModel
from preflearn.fitting.people import People
from preflearn.utility.draws import intervals
from preflearn.utility.model import ScoringModel

MOST_PEOPLE = 400

_CURVE_POINTS = 13
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Effect(NamedTuple):
    """What an attribute's values add to the score against their mean, interactions included.

    ``points`` are numbers, or positions in its levels. ``spans`` are 95% intervals, or empty.
    """

    attribute: Attribute
    points: list[float]
    worths: list[float]
    spans: list[tuple[float, float]]


class Spread(NamedTuple):
    """Quantiles over people, and a ``share`` of them.

    For an attribute: of its importance, and those whose taste opposes the population's. For an
    item: of its score, and those who put it first.
    """

    name: str
    quantiles: list[float]
    share: float


def effects(model: ScoringModel) -> list[Effect]:
    """One for each attribute, on average over the other attributes' ranges."""
    found = []
    for attribute in model.schema:
        points = _points(model, attribute)
        part = model.utilities.average(attribute.name, points)
        own = intervals(part - part.mean(axis=1, keepdims=True))
        spans = [(low, high) for _, low, high in own if low is not None and high is not None]
        found.append(Effect(attribute, points.tolist(), [worth for worth, *_ in own], spans))
    return found


def pair_sizes(model: ScoringModel) -> dict[tuple[str, str], float]:
    """Like the interaction index, but without signs, which terms on scales of their own lack."""
    sizes: dict[tuple[str, str], float] = {}
    for term in model.terms:
        for pair in combinations(sorted(term.attributes), 2):
            sizes[pair] = sizes.get(pair, 0.0) + abs(term.mass) / (len(term.attributes) - 1)
    return sizes


def spreads(model: FittedModel, people: People) -> list[Spread]:
    """One for each attribute, the most important first."""
    (persons, weights), shares, opposed = _sample(model, people), [], []
    points = {x.name: model.utilities.points(x) for x in model.schema}

    def tastes(whose: ScoringModel) -> list[Floats]:
        parts = (whose.utilities.average(name, at)[0] for name, at in points.items())
        return [part - part.mean() for part in parts]

    usual = tastes(model)
    for person in persons:
        own = {x.attribute: x.importance or 0.0 for x in person.importance_rows()}
        shares.append([own[name] for name in points])
        opposed.append([a @ b < 0 for a, b in zip(tastes(person), usual, strict=True)])
    found = _summed_up(points, shares, opposed, weights)
    return sorted(found, key=lambda spread: -spread.quantiles[2])


def item_spreads(model: FittedModel, people: People, most: int) -> list[Spread]:
    """One for each of the ``most`` best items of a model that knows them by name alone."""
    (persons, weights), items = _sample(model, people), named_items(model.schema[0])
    scores = np.array([person.score(items) for person in persons])
    firsts = scores == scores.max(axis=1, keepdims=True)
    shares = firsts / firsts.sum(axis=1, keepdims=True)
    leaders = np.argsort(-model.score(items), kind="stable")[:most]
    names = (str(model.schema[0].levels[item]) for item in leaders)
    return _summed_up(names, scores[:, leaders], shares[:, leaders], weights)


def _sample(model: FittedModel, people: People) -> tuple[Iterator[ScoringModel], Floats]:
    """The models of up to `MOST_PEOPLE` respondents, evenly taken, and their sampling weights."""
    weighed = np.flatnonzero(people.weights)
    rows = weighed[np.unique(np.linspace(0, len(weighed) - 1, MOST_PEOPLE).astype(int))]
    return (model.person(people.respondents[row]) for row in rows), np.array(people.weights)[rows]


def _summed_up(
    names: Iterable[str], values: ArrayLike, marks: ArrayLike, weights: Floats
) -> list[Spread]:
    """From (people, names) values and marks."""
    quantiles = np.quantile(
        np.asarray(values), _QUANTILES, axis=0, weights=weights, method="inverted_cdf"
    )
    shares = weights @ np.asarray(marks) / weights.sum()
    return list(map(Spread, names, quantiles.T.tolist(), shares.tolist()))


def _points(model: ScoringModel, attribute: Attribute) -> Floats:
    """Interactions bend a curve between the knots of its own term."""
    points, name = model.utilities.points(attribute), attribute.name
    joint = [term for term in model.terms if term.attributes[1:] and name in term.attributes]
    if attribute.kind != "number" or not joint:
        return points
    knots = [knot for term in joint for knot in dict(term.factors)[name].knots]
    between = np.linspace(points[0], points[-1], _CURVE_POINTS)
    return np.unique([*points, *knots, *(between.round() if attribute.whole else between)])
