"""What a fit adds to a model's explanation: coefficients, likelihood, and how people differ."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import named_items
from preflearn.display.explanation import Explanation
from preflearn.display.plot_data import Spread
from preflearn.display.tables import TextTable
from preflearn.display.words import in_group, interval, number
from preflearn.utility.coefficients import Coefficient
from preflearn.utility.identification import Identification
from preflearn.utility.model import ScoringModel

_MOST_PEOPLE = 400
_MOST_ITEMS = 20
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def with_coefficients(told: Explanation, coefficients: Sequence[Coefficient]) -> Explanation:
    """An explanation with a table of coefficients in place of its formula."""

    def estimate(row: Coefficient) -> str:
        if row.estimate is None:
            return "no estimate"
        reference = row.level is not None and row.estimate == 0 and not (row.std_error or row.high)
        return "reference" if reference else number(row.estimate, "z#.4g")

    rows = [
        (
            x.attribute,
            x.level or "",
            estimate(x),
            number(x.std_error, "#.3g"),
            number(x.robust_std_error, "#.3g"),
            "" if x.low == x.high else interval(x.low, x.high, "z#.3g"),
        )
        for x in coefficients
    ]
    header = ("Attribute", "Level", "Estimate", "Std. error", "Robust error", "95% interval")
    return replace(
        told,
        formula="",
        coefficients=TextTable(header, rows, "<<>>><", "coefficients").without_empty_columns(),
        notes=(
            "Estimates are log odds: for one more unit, or against the reference level.",
            *told.notes,
        ),
        record={**told.record, "coefficients": coefficients},
    )


def sample_rows(weights: Sequence[float]) -> list[int]:
    """The respondents behind a spread: evenly taken from those who have a sampling weight."""
    rows = np.flatnonzero(weights)
    return [*map(int, rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_PEOPLE).astype(int))])]


def importance_spreads(
    population: ScoringModel, persons: Iterable[ScoringModel], weights: Floats
) -> list[Spread]:
    """One for each attribute that has an estimate, the most important first."""
    known = {x.attribute for x in population.importance_rows() if x.importance is not None}
    points = {x.name: population.utilities.points(x) for x in population.schema if x.name in known}

    def tastes(whose: ScoringModel) -> list[Floats]:
        parts = (whose.utilities.average(name, at)[0] for name, at in points.items())
        return [part - part.mean() for part in parts]

    usual, shares, opposed = tastes(population), [], []
    for person in persons:
        own = {x.attribute: x.importance or 0.0 for x in person.importance_rows()}
        shares.append([own[name] for name in points])
        opposed.append([a @ b < 0 for a, b in zip(tastes(person), usual, strict=True)])
    return sorted(_spreads(points, shares, opposed, weights), key=lambda x: -x.quantiles[2])


def item_spreads(
    population: ScoringModel,
    persons: Iterable[ScoringModel],
    weights: Floats,
    identification: Identification,
) -> list[Spread]:
    """One for each of the best items of a model that knows them by name alone.

    Where items fall into groups that never meet, each is compared within its own.
    """
    items = named_items(population.schema[0])
    groups = identification.group_of(items)
    scores = np.array([person.score(items) for person in persons])
    best = np.lexsort((-population.score(items), groups))[:_MOST_ITEMS]
    shares = np.zeros(scores.shape)
    for rivals in (groups == group for group in np.unique(groups[best])):
        firsts = scores[:, rivals] == scores[:, rivals].max(axis=1, keepdims=True)
        shares[:, rivals] = firsts / firsts.sum(axis=1, keepdims=True)
    labels = items.labels()
    names = [in_group(labels[k], groups[k] + 1 if groups.any() else None) for k in best]
    return _spreads(names, scores[:, best], shares[:, best], weights)


def _spreads(
    names: Iterable[str], values: ArrayLike, marks: ArrayLike, weights: Floats
) -> list[Spread]:
    """From (people, names) values and marks."""
    quantiles = np.quantile(
        np.asarray(values), _QUANTILES, axis=0, weights=weights, method="inverted_cdf"
    )
    shares = weights @ np.asarray(marks) / weights.sum()
    return list(map(Spread, names, quantiles.T.tolist(), shares.tolist()))
