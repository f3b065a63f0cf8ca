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
from preflearn.fitting.summaries import average_part, own_points, profiles, with_intervals
from preflearn.progress import log
from preflearn.utility.model import ScoringModel

NONE = "none of these"
_LEAST_COST = 1e-15  # A resample in which price does not matter would pay any amount.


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
    if group is not None and np.ndim(group):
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
    price, others = match_names([price], model.attributes, "the model")[price], profiles(model)
    steps = {attribute: _steps(model, attribute) for attribute in model.schema}
    money = model.schema[model.attributes.index(price)]
    if money.kind != "number" or len(steps[money]) < 2:
        raise PreflearnError(f"{price!r} must be a number that varies to serve as the price")
    priced = [attribute for attribute in model.schema if attribute != money]

    def effects(refit: ScoringModel, attribute: Attribute) -> Floats:
        part = average_part(refit, attribute.name, steps[attribute], others)
        per = np.diff(steps[attribute]) if attribute.kind == "number" else 1.0
        return np.asarray((part[1:] - part[0]) / per)

    def amounts(refit: ScoringModel) -> Floats:
        cost = max(-float(effects(refit, money)[0]), _LEAST_COST)
        return np.concatenate([[], *(effects(refit, attribute) / cost for attribute in priced)])

    if effects(model, money)[0] >= 0:
        raise PreflearnError(f"in this model a higher {price!r} is no worse, so it prices nothing")
    labels = [
        (x.name, "+1", "") if x.kind == "number" else (x.name, x.decode(value), str(x.levels[0]))
        for x in priced
        for value in steps[x][1:].tolist()
    ]
    rows = with_intervals(model, model.resamples, amounts)
    slope = with_intervals(model, model.resamples, lambda refit: effects(refit, money))[0]
    if slope[2] is not None and slope[2] >= 0:
        log.warning("%r may not matter at all, so the amounts have no bounds.", price)
        rows = [(amount, None, None) for amount, _, _ in rows]
    return [Payment(*label, *row) for label, row in zip(labels, rows, strict=True)]


def _steps(model: ScoringModel, attribute: Attribute) -> Floats:
    points = own_points(model, attribute)
    return np.unique(points[[0, -1]]) if attribute.kind == "number" else points


def _with_none(table: Alternatives, model: FittedModel) -> Alternatives:
    if not len(table):
        raise PreflearnError(f"{table.source} has no alternatives")
    names = table.require_complete().labels()
    if model.none_score is None or table.none is not None:
        return Alternatives(table.schema, table.values, names=names, none=table.none)
    values = np.vstack([table.values, np.full(len(table.schema), np.nan)])
    none = np.arange(len(values)) == len(table)
    return Alternatives(table.schema, values, names=np.append(names, NONE), none=none)
