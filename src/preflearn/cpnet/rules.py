"""Nets written by hand: rules in the user's own names and values become variables and rows."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from preflearn.cpnet.variables import Row, Variable
from preflearn.data.attributes import Level, level_key, spelling, truth
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError, list_some


class Rule(NamedTuple):
    """``order`` lists values of ``variable``, best first, for outcomes that agree with ``when``.

    ``place`` names the rule in messages.
    """

    variable: str
    order: Sequence[Level]
    when: Mapping[str, Level] | None = None
    place: str = ""


class Labels:
    """Finds a name or a value: as spelled, or else in another spelling if only one fits."""

    def __init__(self, labels: Sequence[Level], what: str) -> None:
        self.labels, self.what = labels, what
        self.exact = {spelling(label): position for position, label in enumerate(labels)}

    def position(self, label: object, place: str) -> int:
        """Where ``label`` stands; an unknown one is refused."""
        spelled = label if isinstance(label, str) and label in self.exact else spelling(label)
        if (position := self.exact.get(spelled)) is not None:
            return position
        loose = [i for i, known in enumerate(self.labels) if _alike(known, label)]
        if len(loose) != 1:
            raise PreflearnError(
                f"{place}: {spelling(label)!r} is not {self.what} ({list_some(self.labels)})"
            )
        return loose[0]


def _alike(known: Level, label: object) -> bool:
    if level_key(known) == level_key(label) or truth(known) is truth(label) is not None:
        return True
    return plain_number(known) == plain_number(spelling(label))


class Vocabulary:
    """The names and values of some variables."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.names = Labels([variable.name for variable in variables], "a variable of the net")
        self.values = [Labels(each.values, f"a value of {each.name!r}") for each in variables]
        self.cuts = [variable.cuts if variable.banded else () for variable in variables]

    def assignment(self, values: Mapping[str, Any], place: str) -> dict[int, int]:
        """Name -> value as position -> position. A band goes by its name or by a number in it."""
        if not hasattr(values, "items"):
            raise PreflearnError(f"{place}: expected a mapping from names to values")
        found = {}
        for name, value in values.items():
            if (variable := self.names.position(name, place)) in found:
                raise PreflearnError(f"{place}: {name!r} is given twice")
            found[variable] = self._value(variable, value, place)
        return found

    def outcome(self, values: Mapping[str, Any], place: str) -> list[int]:
        """An assignment of every variable."""
        found = self.assignment(values, place)
        if missing := [name for v, name in enumerate(self.names.labels) if v not in found]:
            raise PreflearnError(f"{place}: there is no value for {list_some(missing)}")
        return [found[variable] for variable in range(len(found))]

    def _value(self, variable: int, value: object, place: str) -> int:
        if self.cuts[variable] and not math.isnan(number := plain_number(spelling(value))):
            return bisect_right(self.cuts[variable], number)
        return self.values[variable].position(value, place)


def variables_from_rules(
    domains: Mapping[str, Sequence[Level]], rules: Iterable[Rule | tuple[Any, ...]]
) -> tuple[Variable, ...]:
    """Variables whose parents are those that their rules mention."""
    if not isinstance(domains, Mapping):
        raise PreflearnError("the variables must be a mapping from each name to its values")
    bare = [Variable(str(name), _domain(name, values)) for name, values in domains.items()]
    words = Vocabulary(bare)
    found: list[list[tuple[dict[int, int], list[int]]]] = [[] for _ in bare]
    for number, given in enumerate(rules, 1):
        if not (isinstance(given, tuple | list) and 2 <= len(given) <= len(Rule._fields)):
            raise PreflearnError(f"rule {number}: expected (variable, order, when)")
        rule = Rule(*given)
        place = rule.place or f"rule {number}"
        variable = words.names.position(rule.variable, place)
        order = [words.values[variable].position(x, place) for x in _several(rule.order, 2, place)]
        if len(set(order)) < len(order):
            raise PreflearnError(f"{place}: a value of {rule.variable!r} is preferred to itself")
        found[variable].append((words.assignment(rule.when or {}, place), order))
    return tuple(_with_rows(variable, own, bare) for variable, own in zip(bare, found, strict=True))


def _several(values: Any, least: int, place: str) -> list[Any]:
    found = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if len(found) < least:
        raise PreflearnError(f"{place}: expected a list of {least} or more values; got {values!r}")
    return [value.item() if isinstance(value, np.generic) else value for value in found]


def _domain(name: str, values: Sequence[Level]) -> tuple[Level, ...]:
    domain = _several(values, 1, f"the variable {name!r}")
    for value in domain:
        finite = not isinstance(value, float) or np.isfinite(value)
        if not (isinstance(value, Level) and spelling(value) and finite):
            raise PreflearnError(f"the variable {name!r}: {value!r} cannot be a value")
    return tuple(domain)


def _with_rows(
    variable: Variable, rules: list[tuple[dict[int, int], list[int]]], bare: list[Variable]
) -> Variable:
    parents = list(dict.fromkeys(parent for when, _ in rules for parent in when))
    pairs: dict[tuple[int | None, ...], list[tuple[int, int]]] = {}
    for when, order in rules:
        pairs.setdefault(tuple(map(when.get, parents)), []).extend(pairwise(order))
    return replace(
        variable,
        parents=tuple(bare[parent].name for parent in parents),
        rows=tuple(Row(when, tuple(dict.fromkeys(own))) for when, own in pairs.items()),
    )
