"""Importances, worths and ranks of a scoring model, with intervals from its resamples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute, Level
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Term, combined

_PROFILES = 512
_TAILS = (0.025, 0.975)


@dataclass(frozen=True)
class Resamples:
    """The terms of refits on reweighted data, and their scores for "none of these".

    The first ``searched`` refits sought interactions anew; the others kept the model's.
    Where the refits saw only a sample of the data, their spread is multiplied by ``narrowing``.
    """

    terms: tuple[tuple[Term, ...], ...]
    none_scores: tuple[float | None, ...]
    searched: int
    narrowing: float = 1.0

    def __post_init__(self) -> None:
        if not self.terms or len(self.terms) != len(self.none_scores):
            raise ValueError("the resamples are incomplete")

    def spread(self, model: ScoringModel, measure: Callable[[ScoringModel], Floats]) -> Floats:
        """A measure on each refit, as (refits, values), moved to centre on the model's own."""
        draws = np.array(
            [
                measure(ScoringModel(schema=model.schema, terms=terms, none_score=none))
                for terms, none in zip(self.terms, self.none_scores, strict=True)
            ]
        )
        return np.asarray(measure(model) + self.narrowing * (draws - np.median(draws, axis=0)))


@dataclass(frozen=True)
class Importance:
    """An attribute's share of the score. Each term's mass is split evenly among its attributes."""

    attribute: str
    importance: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Worth:
    """What one value adds to the score through its attribute's own term, less their mean."""

    attribute: str
    value: Level
    worth: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Recurrence:
    """``found`` is the share of resamples that sought interactions anew and hold this one."""

    shape: str
    attributes: tuple[str, ...]
    mass: float
    found: float | None


def with_intervals(
    model: ScoringModel,
    resamples: Resamples | None,
    measure: Callable[[ScoringModel], Floats],
    within: tuple[float, float] = (-np.inf, np.inf),
) -> list[tuple[float, float | None, float | None]]:
    """Each value of a measure with its 95% interval, or None twice where there are no resamples."""
    values = measure(model).tolist()
    if resamples is None:
        return [(value, None, None) for value in values]
    low, high = np.quantile(resamples.spread(model, measure), _TAILS, axis=0).clip(*within).tolist()
    return list(zip(values, low, high, strict=True))


def importances(model: ScoringModel, resamples: Resamples | None) -> list[Importance]:
    """The attributes, the most important first."""
    rows = with_intervals(model, resamples, _shapley, within=(0, 1))
    found = [Importance(name, *row) for name, row in zip(model.attributes, rows, strict=True)]
    return sorted(found, key=lambda row: -row.importance)


def worths(model: ScoringModel, resamples: Resamples | None) -> list[Worth]:
    """The levels of each attribute, or the knots of its curve."""
    points = {attribute: own_points(model, attribute) for attribute in model.schema}

    def measure(refit: ScoringModel) -> Floats:
        parts = [own_part(refit, attribute.name, at) for attribute, at in points.items()]
        return np.concatenate([part - part.mean() for part in parts])

    labels = [(x.name, x.decode(value)) for x, at in points.items() for value in at.tolist()]
    rows = with_intervals(model, resamples, measure)
    return [Worth(name, value, *row) for (name, value), row in zip(labels, rows, strict=True)]


def recurrences(model: ScoringModel, resamples: Resamples | None) -> list[Recurrence]:
    """The interactions, in the model's order."""
    refits = resamples.terms[: resamples.searched] if resamples else ()
    held = [set(map(_identity, terms)) for terms in refits]

    def found(term: Term) -> float | None:
        return sum(_identity(term) in x for x in held) / len(held) if held else None

    return [
        Recurrence(term.shape, term.attributes, term.mass, found(term))
        for term in model.terms
        if len(term.attributes) > 1
    ]


def rank_intervals(model: ScoringModel, resamples: Resamples, table: Alternatives) -> Ints:
    """The best and worst rank of each alternative in 95% of the resamples, as (2, alternatives)."""
    draws = np.array([ranks(row) for row in resamples.spread(model, lambda x: x.score(table))])
    low, high = np.quantile(draws, _TAILS, axis=0, method="nearest")
    own = ranks(model.score(table))
    return np.stack([np.minimum(low, own), np.maximum(high, own)]).astype(np.int64)


def ranks(scores: Floats) -> Ints:
    """1 for the highest score; equal scores share the best of their places."""
    order = np.argsort(-scores)
    places = np.empty(len(scores), dtype=np.int64)
    places[order] = np.searchsorted(-scores[order], -scores[order]) + 1
    return places


def own_points(model: ScoringModel, attribute: Attribute) -> Floats:
    """The positions of an attribute's levels, or the knots of its own terms."""
    if attribute.kind != "number":
        return np.arange(float(len(attribute.levels)))
    own = [term.factors[0][1] for term in model.terms if term.attributes == (attribute.name,)]
    return np.unique([knot for scale in own for knot in scale.knots] or [0.0, 1.0])


def own_part(model: ScoringModel, name: str, values: Floats) -> Floats:
    """What an attribute's own terms add to the score at some held values."""
    own = [term for term in model.terms if term.attributes == (name,)]
    parts = (term.mass * term.factors[0][1].continued(values) for term in own)
    return sum(parts, np.zeros(len(values)))


def profiles(model: ScoringModel) -> dict[str, Floats]:
    """Alternatives spread evenly over the attributes' ranges and levels (a Latin hypercube)."""
    rng, columns = np.random.default_rng(0), {}
    for attribute in model.schema:
        points, share = own_points(model, attribute), (rng.permutation(_PROFILES) + 0.5) / _PROFILES
        spread, level = points[0] + share * np.ptp(points), np.floor(share * len(points))
        columns[attribute.name] = spread if attribute.kind == "number" else level
    return columns


def average_part(
    model: ScoringModel, name: str, values: Floats, others: dict[str, Floats]
) -> Floats:
    """What an attribute's values add to the score through all terms, averaged over `profiles`."""
    part = own_part(model, name, values)
    for term in model.terms:
        if name in term.attributes and term.attributes[1:]:
            rest = [scale(others[other]) for other, scale in term.factors if other != name]
            worths = rest + [x(values)[:, None] for own, x in term.factors if own == name]
            part += term.mass * combined(term.shape, worths).mean(axis=1)
    return part


def _identity(term: Term) -> object:
    """Equal for terms of one shape and sign on the same conditions, or on graded worths."""
    conditions = (tuple(x.worths) if set(x.worths) <= {0, 1} else () for x in term.scales)
    return term.shape, term.attributes, term.mass > 0, *conditions


def _shapley(model: ScoringModel) -> Floats:
    shares = dict.fromkeys(model.attributes, 0.0)
    for term in model.terms:
        # A fit's negative mass is a cost on bad values, which matters as much as a bonus on good.
        mass = abs(term.mass) if term.scales else term.mass
        for name in term.attributes:
            shares[name] += mass / len(term.attributes)
    total = sum(shares.values()) or 1.0
    return np.array([share / total for share in shares.values()])
