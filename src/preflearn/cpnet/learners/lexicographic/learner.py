"""A net with importance, from a chooser who lets the most important difference decide.

The hypothesis is a conditional lexicographic order: a sequence of variables, each with a table over
earlier ones, in which a stretch may be rearranged by the value of an earlier variable. A comparison
is charged to the first variable that tells its outcomes apart, so the cost of a variable depends
only on the set before it. Costs are in nats, and include writing down each row and branch.
"""

from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.indifference import tie_rate
from preflearn.cpnet.learners.lexicographic.answers import (
    Answers,
    Column,
    table_cost,
)
from preflearn.cpnet.learners.lexicographic.branches import Branching
from preflearn.cpnet.learners.lexicographic.orders import (
    Branch,
    Order,
    When,
    places_in,
    variables_in,
)
from preflearn.cpnet.learners.lexicographic.sequences import OrderSearch
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet
from preflearn.cpnet.tables import Outweighs

_MOST_PAIRS = 20_000


class Lexicographic(NamedTuple):
    """A net, the share of reversed answers, and the nats that a strict comparison costs."""

    parent_sets: list[ParentSet]
    noise: float
    cost: float


def from_lexicographic(
    strict: Evidence,
    ties: Evidence,
    limits: Limits,
    least_right: float = 0.0,
    with_ties: bool = True,
) -> Lexicographic | None:
    """The best order found; None if a first guess gets under ``least_right`` of the answers."""
    share = min(_MOST_PAIRS / (len(strict) + len(ties)), 1)
    strict, ties = (
        x.take(np.flatnonzero(x.complete[: round(share * len(x))])) for x in (strict, ties)
    )
    if not len(strict) or limits.expired:
        return None
    rate = tie_rate(strict, ties) if len(ties) else 0.0
    answers = Answers(
        strict.join(ties), np.arange(len(strict) + len(ties)) >= len(strict), limits, rate
    )
    search = OrderSearch(answers)
    sequence = search.greedy()
    right, noise = answers.accuracy(sequence, search.tables(sequence))
    if right < least_right or limits.expired:
        return None
    search = OrderSearch(answers := replace(answers, noise=noise))
    sequence = search.improve(sequence)
    tables, order = search.tables(sequence), tuple[int | Branch, ...](sequence)
    for _ in range(2):  # Tables that were fitted under the wrong importance get a second look.
        answers = replace(answers, noise=answers.accuracy(order, tables)[1])
        order = Branching(answers, tables).arrange(tuple(sequence), answers.rows, frozenset(), ())
        tables = _refit(answers, order, tables, with_ties)
    if limits.expired:
        return None
    costs = answers.costs(order, answers.columns(tables))[~answers.tie]
    written = sum(table_cost(answers, own) for own in tables) + log(len(tables)) * sum(
        1 for _ in places_in(order)
    )
    statements = _statements(
        order, [v for v in range(len(tables)) if len(answers.pairs.differing[v])]
    )
    parent_sets = [
        own._replace(importance=statements[v] * bool(own.cpt.any())) for v, own in enumerate(tables)
    ]
    return Lexicographic(
        parent_sets,
        answers.accuracy(order, tables)[1],
        (costs.sum() + written) / strict.weight.sum(),
    )


def _refit(
    answers: Answers, order: Order, tables: list[ParentSet], with_ties: bool
) -> list[ParentSet]:
    """Each table again, the last first, on the comparisons that reach it. Only leaves get ties."""
    tables, places, columns = list(tables), list(places_in(order)), answers.columns(tables)
    for variable in dict.fromkeys(variable for variable, _, _ in reversed(places)):
        rows = answers.pairs.differing[variable]
        trial = [Column(x.decides, 0 * x.cost) for x in columns]
        trial[variable] = Column(np.isin(answers.rows, rows), np.ones(len(answers.tie)))
        rows = rows[answers.column(order, trial).cost[rows] > 0]
        read = {x for own in tables for x in own.parents} | {
            x for _, when, _ in places for x, _ in when
        }
        passing = None
        if with_ties and variable not in read:
            columns[variable] = Column(np.zeros(len(answers.tie), dtype=bool), trial[variable].cost)
            passing = answers.costs(order, columns)[rows]
        earlier = frozenset.intersection(*(variables_in(x) for v, _, x in places if v == variable))
        earlier -= {v for v, own in enumerate(tables) if own.ties is not None}
        tables[variable] = answers.table(variable, rows, earlier, passing).parent_set
        columns = answers.columns(tables)
    return tables


def _statements(order: Order, varying: list[int]) -> dict[int, tuple[Outweighs, ...]]:
    """Each variable outweighs those after it: always where all its places agree, else by branch."""
    places: dict[int, dict[When, frozenset[int]]] = {}
    for variable, when, earlier in places_in(order):
        places.setdefault(variable, {})[when] = (
            frozenset(varying) - variables_in(earlier) - {variable}
        )
    found = {}
    for variable, own in places.items():
        always = frozenset.intersection(*own.values())
        more = {when: later for when, later in own.items() if later != always}
        both = ({(): always} if len(more) < len(own) else {}) | more
        found[variable] = tuple(Outweighs(tuple(sorted(x)), when) for when, x in both.items() if x)
    return found
