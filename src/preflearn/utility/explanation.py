"""A utility function's explanation, and its reasons for the order of alternatives."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.display.explanation import (
    AttributeRow,
    Explanation,
    PartWorth,
    Reason,
    TermRow,
)
from preflearn.display.words import number
from preflearn.errors import count_of
from preflearn.utility.draws import Utilities
from preflearn.utility.identification import Identification
from preflearn.utility.importance import AttributeImportance
from preflearn.utility.terms import Term, combine
from preflearn.utility.values import ValueFunction
from preflearn.utility.wording import Wording, preference_words

_SLIGHT = 0.1  # Of an interaction's mass: a smaller average effect has no direction to tell.
_MENTIONED = 0.25  # Of the larger of an alternative's best and worst departure from the middle.
_BLOCK = 1 << 15  # Rows at a time, and about how many are searched for a middling value.


def explain_utility(
    wording: Wording,
    importances: Sequence[AttributeImportance],
    part_worths: Sequence[PartWorth],
    *,
    title: str,
    family: str,
    identification: Identification,
    frequencies: Mapping[Term, float | None],
    none_score: float | None,
) -> Explanation:
    """What every sum of terms has to say. Its size is added to the ``title``."""
    schema = wording.schema
    preferences = _preferences(wording, identification)
    terms = (
        TermRow(
            term.shape,
            term.attributes,
            term.mass,
            wording.term_formula(term),
            wording.term_words(term) if term.attributes[1:] else preferences[term.attributes[0]],
            frequencies.get(term) if term.attributes[1:] else None,
        )
        for term in sorted(wording.terms, key=lambda term: -abs(term.mass))
        if term.mass
    )
    items = len(schema[0].levels) if schema[0].kind == "item" else 0
    size = count_of(items, "item") if items else count_of(len(schema), "attribute")
    none = [] if none_score is None else [f'"None of these" scores {none_score:.2f}.']
    return Explanation(
        title=f"{title} of {size}",
        family=family,
        formula=wording.formula(),
        attributes=tuple(
            AttributeRow(x.attribute, x.importance, x.low, x.high, preferences[x.attribute])
            for x in importances
        ),
        terms=tuple(terms),
        worths=part_worths,
        groups={name: [x + 1 for x in numbers] for name, numbers in identification.groups},
        notes=(*identification.sentences(schema), *none),
    )


def term_reasons(
    wording: Wording, differences: Floats, winner: Alternatives, loser: Alternatives
) -> tuple[Reason, ...]:
    """The terms that tell two single alternatives apart, from what each adds to the difference."""
    rows, reasons = (winner.row(0), loser.row(0)), []
    for term, difference in zip(wording.terms, differences.tolist(), strict=True):
        if difference:
            first, second = (", ".join(number(row[x]) for x in term.attributes) for row in rows)
            name = wording.term_words(term) if term.attributes[1:] else term.attributes[0]
            reasons.append(Reason(name, first, second, difference))
    return tuple(sorted(reasons, key=lambda reason: -reason.lead))


def place_reasons(terms: tuple[Term, ...], table: Alternatives) -> NDArray[np.object_]:
    """Per row: the attributes that raise and lower its score most, against the table's middle."""
    if len(table.schema) < 2 or not len(table):
        return np.full(len(table), "", dtype=object)
    departures = _departures(Utilities(table.schema, terms), table)
    high, low = departures.max(axis=1), -departures.min(axis=1)
    floor = _MENTIONED * np.maximum(high, low) + 1e-12
    strong = np.array(["", *(f"strong on {name}" for name in table.attributes)], dtype=object)
    weak = np.array(["", *(f"weak on {name}" for name in table.attributes)], dtype=object)
    both = np.where((strong != "")[:, None] & (weak != ""), ", ", "").astype(object)
    phrases = strong[:, None] + both + weak
    picks = (
        (departures.argmax(axis=1) + 1) * (high > floor),
        (departures.argmin(axis=1) + 1) * (low > floor),
    )
    return np.asarray(phrases[picks])


def _departures(utility: Utilities, table: Alternatives) -> Floats:
    """What each score would lose if one attribute took its middling value in this table."""
    real = np.flatnonzero(~np.isnan(table.values).any(axis=1))
    departures = np.zeros(table.values.shape)
    if not len(real):
        return departures
    middles = {}
    sample = np.sort(table.values[real[:: len(real) // _BLOCK + 1]], axis=0)
    for name, some in zip(table.attributes, sample.T, strict=True):
        middles[name] = some[
            np.argsort(utility.own(name, some)[0], kind="stable")[[len(some) // 2]]
        ]
    for rows in np.split(real, range(_BLOCK, len(real), _BLOCK)):
        columns = dict(zip(table.attributes, table.values[rows].T.copy(), strict=True))
        departures[rows] = _losses(utility, columns, middles).T
    return departures


def _losses(utility: Utilities, columns: dict[str, Floats], middles: dict[str, Floats]) -> Floats:
    """(attributes, rows). Each value function is evaluated once, however many terms hold it."""

    @cache
    def values(name: str, function: ValueFunction) -> Floats:
        return function(columns[name])

    lost = {
        name: (utility.own(name, x) - utility.own(name, middles[name]))[0]
        for name, x in columns.items()
    }
    for term, (mass,) in utility.interactions.items():
        factors = {name: values(name, function) for name, function in term.factors}
        whole = combine(term.shape, factors.values())
        for name, function in term.factors:
            changed = factors | {name: function(middles[name])}
            lost[name] += mass * (whole - combine(term.shape, changed.values()))
    return np.array(list(lost.values()))


def _preferences(wording: Wording, identification: Identification) -> dict[str, str]:
    """Which values of each attribute are better, on average over the other attributes."""
    utility, preferences = Utilities(wording.schema, wording.terms), {}
    for attribute in wording.schema:
        name, points = attribute.name, utility.points(attribute)
        part = utility.average(name, points)[0]
        # Only an interaction of conditions can turn an attribute's direction round.
        turning = [abs(x[0]) for x in utility.holding(name).values() if wording.conditional]
        if name in identification.unknown:
            preferences[name] = "no estimate"
        elif np.ptp(part) < _SLIGHT * max(turning, default=0):
            preferences[name] = "it depends on other attributes"
        else:
            knots = tuple(points.tolist()) if attribute.kind == "number" else ()
            groups = dict(identification.groups).get(name, ())
            preferences[name] = preference_words(
                attribute, ValueFunction.through(part, knots), groups
            )
    return preferences
