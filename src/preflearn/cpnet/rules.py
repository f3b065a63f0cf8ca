"""Nets written by hand: rules in the user's own names and values become variables and rows."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from preflearn.cpnet.sentences import parse_importance, states_importance
from preflearn.cpnet.tables import Outweighs
from preflearn.cpnet.variables import ImportanceRow, Row, Variable
from preflearn.data.attributes import Level, level_key, one_or_many, spelling, truth
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError, list_some


class Rule(NamedTuple):
    """``order`` lists values of ``variable``, best first, for outcomes that agree with ``when``.

    A list within it holds values that are equally good. The order holds whatever happens to the
    variables in ``regardless``. ``place`` names the rule in messages.
    """

    variable: str
    order: Sequence[Level | Collection[Level]]
    when: Mapping[str, Level] | None = None
    regardless: str | Collection[str] = ()
    place: str = ""


class Importance(NamedTuple):
    """``variable`` matters more than all of ``over`` together, where ``when`` holds."""

    variable: str
    over: str | Collection[str]
    when: Mapping[str, Level] | None = None


Rules: TypeAlias = Iterable[Rule | Importance | str | tuple[Any, ...]]


class _Statement(NamedTuple):
    """Two values in a row: the first is better, or as good unless ``strict``."""

    when: tuple[tuple[int, int], ...]
    pair: tuple[int, int]
    strict: bool
    regardless: tuple[int, ...] = ()


class Labels:
    """Finds a name or a value: as spelled, or else in another spelling if only one fits."""

    def __init__(self, labels: Sequence[Level], what: str) -> None:
        self.labels, self.what = labels, what
        self.exact = {spelling(label): position for position, label in enumerate(labels)}

    def position(self, label: object, place: str) -> int:
        """Where ``label`` stands; an unknown one is refused."""
        if isinstance(label, str) and label in self.exact:
            return self.exact[label]
        if (position := self.exact.get(spelling(label))) is not None:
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

    @cached_property
    def _spelled(self) -> dict[tuple[str, str], tuple[int, int]]:
        return {
            (name, value): (variable, position)
            for name, variable in self.names.exact.items()
            if not self.cuts[variable]
            for value, position in self.values[variable].exact.items()
        }

    def assignment(self, values: Mapping[str, Any], place: str) -> dict[int, int]:
        """Name -> value as position -> position. A band goes by its name or by a number in it."""
        if not hasattr(values, "items"):
            raise PreflearnError(f"{place}: expected a mapping from names to values")
        try:  # Names and values that are spelled as in the net need no search.
            return dict(map(self._spelled.__getitem__, values.items()))
        except (KeyError, TypeError):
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

    def variables(self, names: str | Collection[str], place: str) -> tuple[int, ...]:
        """One name or several, as sorted positions."""
        return tuple(sorted({self.names.position(name, place) for name in one_or_many(names)}))

    def importance(self, given: Importance | str, place: str) -> Iterator[tuple[int, Outweighs]]:
        """A statement of importance, or those in a sentence, each with its variable."""
        domains = {str(x): v.labels for x, v in zip(self.names.labels, self.values, strict=True)}
        said = parse_importance(given, domains, place) if isinstance(given, str) else [given]
        for name, lesser, when in said:
            if not (over := self.variables(lesser, place)):
                raise PreflearnError(f"{place}: {name!r} matters more than nothing")
            held = tuple(sorted(self.assignment(when or {}, place).items()))
            yield self.names.position(name, place), Outweighs(over, held)

    def combinations(self, forbid: Any) -> list[dict[int, list[int]]]:
        """Mappings from names to a value or to several, as positions."""
        found = []
        listed: Iterable[Any] = [forbid] if hasattr(forbid, "items") else one_or_many(forbid)
        for given in listed:
            if not hasattr(given, "items") or not len(given):
                raise PreflearnError(
                    f"forbid: expected mappings from names to values; got {given!r}"
                )
            variables = [self.names.position(name, "forbid") for name in given]
            if len(set(variables)) < len(variables):
                raise PreflearnError(f"forbid: a variable is given twice in {given!r}")
            own = zip(variables, given.values(), strict=True)
            found.append(
                {v: [self._value(v, x, "forbid") for x in one_or_many(xs)] for v, xs in own}
            )
        return found

    def _value(self, variable: int, value: object, place: str) -> int:
        if self.cuts[variable] and not math.isnan(number := plain_number(spelling(value))):
            return bisect_right(self.cuts[variable], number)
        return self.values[variable].position(value, place)


def variables_from_rules(
    domains: Mapping[str, Sequence[Level]], rules: Rules
) -> tuple[Variable, ...]:
    """Variables whose parents are those that their rules mention."""
    if not isinstance(domains, Mapping):
        raise PreflearnError("the variables must be a mapping from each name to its values")
    bare = [Variable(str(name), _domain(name, values)) for name, values in domains.items()]
    words = Vocabulary(bare)
    found: list[list[_Statement]] = [[] for _ in bare]
    importance: list[list[Outweighs]] = [[] for _ in bare]
    for number, given in enumerate([rules] if isinstance(rules, str) else rules, 1):
        place = f"rule {number}"
        if isinstance(given, Importance) or states_importance(given):
            for variable, statement in words.importance(given, place):
                importance[variable].append(statement)
        elif isinstance(given, (tuple, list)) and 2 <= len(given) <= len(Rule._fields):
            rule = given if isinstance(given, Rule) else Rule(*given)
            variable = words.names.position(rule.variable, rule.place or place)
            found[variable] += _statements(rule, variable, words, rule.place or place)
        else:
            raise PreflearnError(
                f'{place}: expected (variable, order, when), or "X matters more than Y"'
            )
    return tuple(_with_rows(*each, bare) for each in zip(bare, found, importance, strict=True))


def add_importance(
    variables: Sequence[Variable], statements: Iterable[Importance | str]
) -> tuple[Variable, ...]:
    """The variables with further statements of importance."""
    words, found = Vocabulary(variables), list(variables)
    for number, given in enumerate(statements, 1):
        if not isinstance(given, Importance | str):
            raise PreflearnError(f"statement {number}: expected an Importance or a sentence")
        for variable, statement in words.importance(given, f"statement {number}"):
            row, known = _importance_row(statement, variables), found[variable].importance
            if all((x.over, x.when) != (row.over, row.when) for x in known):
                found[variable] = replace(found[variable], importance=(*known, row))
    return tuple(found)


def _importance_row(statement: Outweighs, variables: Sequence[Variable]) -> ImportanceRow:
    over = tuple(variables[each].name for each in statement.over)
    return ImportanceRow(over, tuple((variables[each].name, x) for each, x in statement.when))


def _statements(rule: Rule, variable: int, words: Vocabulary, place: str) -> Iterator[_Statement]:
    position = words.values[variable].position
    levels = [
        [position(own, place)]
        if isinstance(own, str)
        else [position(x, place) for x in one_or_many(own)]
        for own in (() if isinstance(rule.order, str) else one_or_many(rule.order))
    ]
    values = [value for level in levels for value in level]
    if len(values) < 2 or not all(levels):
        raise PreflearnError(f"{place}: expected a list of 2 or more values; got {rule.order!r}")
    if len(set(values)) < len(values):
        raise PreflearnError(f"{place}: a value of {rule.variable!r} is preferred to itself")
    when = tuple(words.assignment(rule.when or {}, place).items())
    regardless = words.variables(rule.regardless, place) if rule.regardless else ()
    if regardless and len(levels) < 2:
        raise PreflearnError(f"{place}: only a preference can hold regardless of other variables")
    for high, low in pairwise(levels):
        for pair in product(high, low):
            yield _Statement(when, pair, True, regardless)
    for level in levels if len(levels) < len(values) else ():
        yield from (_Statement(when, pair, False) for pair in pairwise(sorted(level)))


def _domain(name: str, values: Sequence[Level]) -> tuple[Level, ...]:
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not given:
        raise PreflearnError(
            f"the variable {name!r}: expected a list of 1 or more values; got {values!r}"
        )
    domain = [value.item() if isinstance(value, np.generic) else value for value in given]
    for value in domain:
        finite = not isinstance(value, float) or np.isfinite(value)
        if not (isinstance(value, Level) and spelling(value) and finite):
            raise PreflearnError(f"the variable {name!r}: {value!r} cannot be a value")
    return tuple(domain)


def _with_rows(
    variable: Variable,
    statements: list[_Statement],
    importance: list[Outweighs],
    bare: list[Variable],
) -> Variable:
    statements, implied = _lift_importance(statements)
    parents = list(dict.fromkeys(parent for each in statements for parent, _ in each.when))
    rows: dict[
        tuple[tuple[int | None, ...], tuple[int, ...]], dict[tuple[tuple[int, int], bool], None]
    ] = {}
    for each in statements:
        when = tuple(map(dict(each.when).get, parents))
        rows.setdefault((when, each.regardless), {})[each.pair, each.strict] = None

    def names(positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(bare[position].name for position in positions)

    return replace(
        variable,
        parents=names(parents),
        rows=tuple(
            Row(
                when,
                tuple(pair for pair, strict in own if strict),
                ties=tuple(pair for pair, strict in own if not strict),
                regardless=names(regardless),
            )
            for (when, regardless), own in rows.items()
        ),
        importance=tuple(_importance_row(x, bare) for x in dict.fromkeys([*importance, *implied])),
    )


def _lift_importance(statements: list[_Statement]) -> tuple[list[_Statement], list[Outweighs]]:
    """Where a whole table holds regardless of some variables, say that once, as importance."""
    if not any(each.regardless for each in statements):
        return statements, []
    table = [each for each in statements if not each.regardless]
    if not any(each.strict for each in table):
        table += [x._replace(regardless=()) for x in statements if x.regardless]
    parents = {parent for each in table for parent, _ in each.when}
    groups: dict[Outweighs, list[_Statement]] = {}
    for each in statements:
        if each.regardless:
            selectors = tuple(sorted(held for held in each.when if held[0] not in parents))
            groups.setdefault(Outweighs(each.regardless, selectors), []).append(each)

    def content(some: list[_Statement]) -> set[object]:
        return {(frozenset(h for h in x.when if h[0] in parents), x.pair) for x in some if x.strict}

    if (whole := content(table)) != content(statements):
        return statements, []  # Importance would also cover the rows that the others add.
    lifted = [key for key, own in groups.items() if content(own) == whole]
    lifted = [key for key in lifted if parents.isdisjoint(key.over)]
    kept = [each for key, own in groups.items() if key not in lifted for each in own]
    return (table + kept if lifted else statements), lifted
