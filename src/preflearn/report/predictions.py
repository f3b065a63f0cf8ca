"""Scores, rankings and answers for pairs, as named columns."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preflearn.arrays import Bools, Columns, Floats, Ints
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.variables import conform
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.frames import Table
from preflearn.errors import counted, listed
from preflearn.files.choice_sets import ChoiceSets
from preflearn.fitting.model import FittedModel
from preflearn.model import Model
from preflearn.progress import log
from preflearn.utility.draws import rank_intervals, ranks
from preflearn.utility.model import ScoringModel

MOST_WITH_INTERVALS = 20_000
_BLOCK = 1 << 15
_MENTIONED = 0.25  # Of the larger of an alternative's best and worst departure from the middle.


def ranking(model: Model, alternatives: Table, group: ArrayLike | None = None) -> Columns:
    """``rank``, ``alternative``, ``score`` and ``reason``, best first.

    A fitted model adds ``best_rank`` and ``worst_rank``, a 95% interval. ``outside`` names the
    attributes whose values lie outside the range that the model knows, if any do.
    """
    model, group = _for_one(model, group)
    table = own_columns(model, alternatives)
    scores = model.score(table, group)
    columns = {"rank": ranks(scores), "alternative": table.labels(), "score": _floats(scores)}
    drawn = isinstance(model, FittedModel) and model.draws
    if drawn and group is None and 0 < len(table) <= MOST_WITH_INTERVALS:
        assert isinstance(model, ScoringModel)
        columns["best_rank"], columns["worst_rank"] = rank_intervals(model.utilities, table)
    if group is None:
        columns["reason"] = _reasons(model, table)
    order = np.argsort(columns["rank"], kind="stable")
    return {name: x[order] for name, x in (columns | _outside(model, table)).items()}


def offer_predictions(model: Model, offers: ChoiceSets) -> Columns:
    """A row for each pair, or else for each alternative, after the table's own ids."""
    table, tasks, ids, paired = offers
    if not paired:
        return ids | task_predictions(model, table, tasks, ids.get("respondent"))
    a, b = (table.take(np.arange(side, len(table), 2)) for side in (0, 1))
    ids = {name: column[::2] for name, column in ids.items()}
    return ids | pair_predictions(model, a, b, ids.get("respondent"))


def task_predictions(
    model: Model, table: Alternatives, tasks: Ints | None, group: ArrayLike | None = None
) -> Columns:
    """Each row's ``score``; within ``tasks``, also ``predicted`` and ``probability``."""
    table = own_columns(model, table)
    scores = model.score(table, group)
    columns = {"alternative": table.labels(), "score": _floats(scores)}
    if tasks is not None:
        place, first = ranks(scores), np.full(tasks.max(initial=0) + 1, len(table))
        np.minimum.at(first, tasks, place)
        columns["predicted"] = place == first[tasks]
        leader, own = np.zeros(len(first), dtype=np.int64), np.arange(len(table))
        leader[tasks[columns["predicted"]]] = np.flatnonzero(columns["predicted"])
        if isinstance(model, FittedModel):
            odds = np.exp(model.sharpness * (scores - scores[leader[tasks]]))
            columns["probability"] = odds / np.bincount(tasks, odds)[tasks]
        elif isinstance(model, CPNet):
            verdicts = model.verdicts(table.take(leader[tasks]), table)
            for weakest in ("proven", "undecided", "consistent"):  # A winner's is its weakest.
                verdicts[leader[tasks[(verdicts == weakest) & (leader[tasks] != own)]]] = weakest
            columns["verdict"] = verdicts
    return columns | _outside(model, table)


def pair_predictions(model: Model, a: Table, b: Table, group: ArrayLike | None = None) -> Columns:
    """``prefers`` (+1, -1 or 0) and ``winner``, with ``probability_a`` or a net's ``verdict``."""
    a, b = model.paired(a, b)
    sign = model.prefers(a, b, group)
    named = {side: x.labels() for side, x in (("a", a), ("b", b)) if x.names is not None}
    first, second = (named.get(side, np.full(len(a), side, dtype=object)) for side in "ab")
    columns: Columns = {**named, "prefers": sign}
    columns["winner"] = np.where(sign == 0, "neither", np.where(sign > 0, first, second))
    if isinstance(model, FittedModel):
        columns["probability_a"] = model.probability(a, b, group)
    elif isinstance(model, CPNet):
        columns["verdict"] = model.verdicts(a, b)
    return columns | _outside(model, a, b)


def own_columns(model: Model, alternatives: Table) -> Alternatives:
    """A table in the model's own columns."""
    if isinstance(model, CPNet):
        return conform(model.variables, model.schema, alternatives, "the alternatives")
    return as_alternatives(alternatives, model.schema)


def _for_one(model: Model, group: ArrayLike | None) -> tuple[Model, ArrayLike | None]:
    """One respondent's ranking is that of their own model, which can give reasons."""
    if not isinstance(model, FittedModel) or model.people is None:
        return model, None
    if group is None or np.ndim(group):
        return model, group
    return (model.person(group) if model.people.knows(group) else model), None


def _floats(scores: Floats) -> Floats:
    """A very deep CP-net's scores are integers too large for floats: their ranks stand in."""
    return scores if scores.dtype != object else -ranks(scores).astype(np.float64)


def _outside(model: Model, *tables: Alternatives) -> Columns:
    if not isinstance(model, ScoringModel):
        return {}
    flags: Bools = reduce(np.logical_or, map(model.outside, tables))
    if not flags.any():
        return {}
    names = [name for name, hits in zip(model.attributes, flags.T, strict=True) if hits.any()]
    rows = counted(int(flags.any(axis=1).sum()), "row")
    log.warning("Outside the range that the model has seen: %s, in %s.", listed(names), rows)
    return {"outside": _named(flags, model.attributes)}


def _named(flags: Bools, names: Sequence[str]) -> NDArray[np.object_]:
    """For each row, the names of its flagged columns."""
    text = np.full(len(flags), "", dtype=object)
    for name, column in zip(names, flags.T, strict=True):
        text[column] = np.where(text[column] == "", name, text[column] + f", {name}")
    return text


def _reasons(model: Model, table: Alternatives) -> NDArray[np.object_]:
    if isinstance(model, CPNet):
        outcomes, tables = model.encode(table), model.tables
        beaten = [
            np.asarray(above.any(axis=1))[
                tables.settings(variable, outcomes), outcomes[:, variable]
            ]
            for variable, above in enumerate(tables.cpts)
        ]
        names = _named(np.array(beaten).T, model.attributes)
        return np.where(names == "", "no single change improves it", "could be better on " + names)
    assert isinstance(model, ScoringModel)
    if len(model.schema) < 2 or not len(table):
        return np.full(len(table), "", dtype=object)
    departures = _by_attribute(model, table)
    high, low = departures.max(axis=1), -departures.min(axis=1)
    floor = _MENTIONED * np.maximum(high, low) + 1e-12
    strong = np.array(["", *(f"strong on {name}" for name in model.attributes)], dtype=object)
    weak = np.array(["", *(f"weak on {name}" for name in model.attributes)], dtype=object)
    both = np.where((strong != "")[:, None] & (weak != ""), ", ", "").astype(object)
    phrases = strong[:, None] + both + weak
    picks = (
        (departures.argmax(axis=1) + 1) * (high > floor),
        (departures.argmin(axis=1) + 1) * (low > floor),
    )
    return np.asarray(phrases[picks])


def _by_attribute(model: ScoringModel, table: Alternatives) -> Floats:
    """What each score would lose if one attribute took its middling value in this table."""
    real = np.flatnonzero(~np.isnan(table.values).any(axis=1))
    departures = np.zeros(table.values.shape)
    if not len(real):
        return departures
    values = np.asfortranarray(table.values[real])
    for column, name in enumerate(model.attributes):
        part = ScoringModel(
            schema=model.schema, terms=tuple(t for t in model.terms if name in t.attributes)
        )
        own, kept = part.score(Alternatives(model.schema, values)), values[:, column].copy()
        some = np.sort(kept[:: len(kept) // _BLOCK + 1])
        values[:, column] = some[
            np.argsort(model.utilities.own(name, some)[0], kind="stable")[len(some) // 2]
        ]
        departures[real, column] = own - part.score(Alternatives(model.schema, values))
        values[:, column] = kept
    return departures
