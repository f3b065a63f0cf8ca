"""What survey researchers ask of a model: choice shares and willingness to pay."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import Attribute, Level
from preflearn.data.frames import Table, match_names
from preflearn.errors import PreflearnError
from preflearn.fitting.model import FittedModel
from preflearn.fitting.people import features
from preflearn.fitting.summaries import own_points, with_intervals
from preflearn.mobius.model import ScoringModel

NONE = "none of these"
_PROFILES = 512


@dataclass(frozen=True)
class Share:
    """An alternative's share of choices, with a 95% interval for a pooled model."""

    alternative: str
    share: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Payment:
    """The price that offsets ``value``: a level against the first one, or "+1" of a number."""

    attribute: str
    value: Level
    against: str
    amount: float
    low: float | None
    high: float | None


def shares(model: FittedModel, scenario: Table, group: ArrayLike | None = None) -> list[Share]:
    """Logit shares of a scenario's alternatives, and of "none of these" if the model knows it."""
    table = _with_none(as_alternatives(scenario, model.schema, "the scenario"), model)
    assert table.names is not None

    def chosen(scores: Floats) -> Floats:
        odds = np.exp(model.sharpness * (scores - scores.max(axis=-1, keepdims=True)))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    if (people := model.people) is None:
        rows = with_intervals(model, model.resamples, lambda x: chosen(x.score(table)), (0, 1))
        return [Share(str(name), *row) for name, row in zip(table.names, rows, strict=True)]
    if np.ndim(group):
        raise PreflearnError("shares are for one respondent, or for all: pass a single id as group")
    if group is None:
        everyone = people.matrix @ features(people.tastes, table, model.score(table))
        each = np.average(chosen(everyone), axis=0, weights=people.weights)
    else:
        each = chosen(model.score(table, group))
    return [Share(str(x), y, None, None) for x, y in zip(table.names, each.tolist(), strict=True)]


def willingness_to_pay(model: FittedModel, price: str) -> list[Payment]:
    """Average effects on the score, divided by the average cost of one unit of ``price``.

    Averages are over profiles spread evenly across the attributes' ranges and levels, so for an
    additive model this is the usual ratio of coefficients.
    """
    price = match_names([price], model.attributes, "the model")[price]
    column, profiles = model.attributes.index(price), _profiles(model)
    steps = {attribute: _steps(model, attribute) for attribute in model.schema}
    if model.schema[column].kind != "number" or len(steps[model.schema[column]]) < 2:
        raise PreflearnError(f"{price!r} must be a number that varies to serve as the price")
    blocks = []
    for j, values in enumerate(steps.values()):
        blocks.append(np.tile(profiles, (len(values), 1)))
        blocks[-1][:, j] = np.repeat(values, len(profiles))
    table = Alternatives(model.schema, np.asfortranarray(np.vstack(blocks)))
    ends = np.cumsum([len(values) for values in steps.values()])[:-1]

    def effects(refit: ScoringModel) -> list[Floats]:
        means = np.split(refit.score(table).reshape(-1, len(profiles)).mean(axis=1), ends)
        return [
            (mean[1:] - mean[0]) / (np.diff(values) if attribute.kind == "number" else 1)
            for mean, (attribute, values) in zip(means, steps.items(), strict=True)
        ]

    if effects(model)[column][0] >= 0:
        raise PreflearnError(f"in this model a higher {price!r} is no worse, so it prices nothing")

    def amounts(refit: ScoringModel) -> Floats:
        parts = effects(refit)
        return np.concatenate(parts) / max(-float(parts[column][0]), 1e-12)

    labels = [
        (x.name, "+1", "") if x.kind == "number" else (x.name, x.decode(value), str(x.levels[0]))
        for x, values in steps.items()
        for value in values[1:].tolist()
    ]
    rows = zip(labels, with_intervals(model, model.resamples, amounts), strict=True)
    return [Payment(*label, *row) for label, row in rows if label[0] != price]


def _steps(model: ScoringModel, attribute: Attribute) -> Floats:
    points = own_points(model, attribute)
    return np.unique(points[[0, -1]]) if attribute.kind == "number" else points


def _profiles(model: ScoringModel) -> Floats:
    """A Latin hypercube over the attributes. Without interactions, any one profile serves."""
    count = _PROFILES if any(len(term.attributes) > 1 for term in model.terms) else 1
    rng, columns = np.random.default_rng(0), []
    for attribute in model.schema:
        points, share = own_points(model, attribute), (rng.permutation(count) + 0.5) / count
        spread = points[0] + share * np.ptp(points)
        columns.append(spread if attribute.kind == "number" else np.floor(share * len(points)))
    return np.column_stack(columns)


def _with_none(table: Alternatives, model: FittedModel) -> Alternatives:
    if not len(table):
        raise PreflearnError(f"{table.source} has no alternatives")
    names = table.require_complete().labels()
    if model.none_score is None or table.none is not None:
        return Alternatives(table.schema, table.values, names=names, none=table.none)
    values = np.vstack([table.values, np.full(len(table.schema), np.nan)])
    none = np.arange(len(values)) == len(table)
    return Alternatives(table.schema, values, names=np.append(names, NONE), none=none)
