"""The CP-net: acyclic, with any number of values a variable and rows that may be unknown."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preflearn.arrays import Bools, Columns, Floats, Ints
from preflearn.clock import deadline_after
from preflearn.cpnet import wording
from preflearn.cpnet.best import top_outcomes
from preflearn.cpnet.dominance.batch import prove_pairs
from preflearn.cpnet.dominance.decide import decide
from preflearn.cpnet.dominance.proof import Proof, as_proof
from preflearn.cpnet.explanation import (
    improving_flips,
    learning_words,
    rule_tables,
    task_verdicts,
    with_proof,
)
from preflearn.cpnet.ranking import Ranking
from preflearn.cpnet.record import Learning
from preflearn.cpnet.rules import Rule, Vocabulary, variables_from_rules
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import MISSING, Variable, conform, encode_outcomes
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Level
from preflearn.data.frames import Table
from preflearn.display.explanation import Contrast, Explanation
from preflearn.display.plot_data import PlotData
from preflearn.errors import PreflearnError, count_of
from preflearn.model import Model

Outcome: TypeAlias = Mapping[str, Any]

MOST_TOP = 10_000


@dataclass(frozen=True, kw_only=True, repr=False)
class CPNet(Model):
    """Conditional preferences, all else equal. ``variables`` follow the order of ``schema``."""

    kind: ClassVar[str] = "cpnet"

    variables: tuple[Variable, ...]
    learning: Learning | None = None

    def __post_init__(self) -> None:
        if len(self.variables) != len(self.schema):
            raise PreflearnError("a net needs one variable for each attribute")
        for variable, attribute in zip(self.variables, self.schema, strict=True):
            variable.check(attribute)
        _ = self.tables  # Building them refuses cycles.

    @classmethod
    def from_rules(
        cls, variables: Mapping[str, Sequence[Level]], rules: Iterable[Rule | tuple[Any, ...]]
    ) -> Self:
        """A net from each variable's values, and rules (variable, values best first, when).

        >>> net = CPNet.from_rules(
        ...     {"main": ["meat", "fish"], "wine": ["red", "white"]},
        ...     [("main", ["meat", "fish"]), ("wine", ["white", "red"], {"main": "fish"})],
        ... )
        >>> print(net)
        main: meat > fish
        wine, if main is fish: white > red
        wine, otherwise: unknown (1 of 2 rows)
        >>> net.dominates({"main": "meat", "wine": "white"}, {"main": "fish", "wine": "red"}).flips
        [('wine', 'white'), ('main', 'meat')]
        """
        built = variables_from_rules(variables, rules)
        return cls(schema=tuple(each.as_category() for each in built), variables=built)

    def __repr__(self) -> str:
        edges = count_of(sum(map(len, self.tables.parents)), "edge")
        return f"CPNet({count_of(len(self.variables), 'variable')}, {edges})"

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    @cached_property
    def tables(self) -> Tables:
        """The net as bare arrays."""
        return Tables.of(self.variables)

    @cached_property
    def ranking(self) -> Ranking:
        """The ranking behind `score` and `prefers`."""
        return Ranking.of(self.tables, [variable.worths for variable in self.variables])

    @property
    def parents(self) -> dict[str, tuple[str, ...]]:
        """Each variable's parents."""
        return {variable.name: variable.parents for variable in self.variables}

    def sentences(self) -> list[str]:
        """Every row in words, parents before children."""
        return wording.sentences(self.variables, self.tables)

    def graphviz(self, tables: bool = True) -> str:
        """The net in Graphviz's DOT language, with or without its tables."""
        return wording.graphviz(self.variables, self.tables, tables)

    def write_xml(self, path: str | os.PathLike[str]) -> None:
        """Write the XML that GenCPnet and CRISNER use, which `read_xml` reads back."""
        from preflearn.cpnet.xml import write_net

        write_net(self.variables, path)

    def dominates(self, better: Outcome, worse: Outcome, time_limit: float | None = 10.0) -> Proof:
        """Prove or refute that every ranking that satisfies the net puts ``better`` first."""
        deadline = deadline_after(time_limit)
        pair = self._words.outcome(better, "better"), self._words.outcome(worse, "worse")
        return as_proof(decide(self.tables, *pair, deadline), self.variables, *pair)

    def best(self, fixed: Outcome | None = None) -> dict[str, Level]:
        """An outcome with the ``fixed`` values that no other with those values dominates.

        Where no row is unknown, it dominates them all.
        """
        return self.top(1, fixed)[0]

    def top(self, count: int, fixed: Outcome | None = None) -> list[dict[str, Level]]:
        """The best outcomes with the ``fixed`` values; only earlier ones can dominate each.

        They have the highest `score`, unless rows are unknown and outcomes number over 262,144.
        """
        if not (isinstance(count, Integral) and 1 <= count <= MOST_TOP):
            raise PreflearnError(f"count must be a whole number from 1 to {MOST_TOP:,}")
        held = self._words.assignment({} if fixed is None else fixed, "fixed")
        outcomes = top_outcomes(self.ranking, held, count)
        return [
            {each.name: each.values[x] for each, x in zip(self.variables, outcome, strict=True)}
            for outcome in outcomes.tolist()
        ]

    @property
    def size(self) -> int:
        """The rows of its conditional preference tables."""
        return sum(len(variable.rows) for variable in self.variables)

    def score(self, alternatives: Table, group: ArrayLike | None = None) -> Floats:
        """One score a row, from one ranking that satisfies the net; higher is better.

        Where a net is so deep that floats would round its scores, they are Python integers.
        """
        return self.ranking.scores(self.encode(alternatives))

    def lead(self, a: Table, b: Table, group: ArrayLike | None = None) -> Floats:
        """Per row: the score of ``a`` less that of ``b``. Its sign is always exact."""
        return self.ranking.utility_differences(*map(self.encode, self.conform_pairs(a, b)))

    def rank(self, alternatives: Table) -> Ints:
        """Row numbers, best first, in an order that satisfies the net. Ties keep their order."""
        return self.ranking.best_to_worst(self.encode(alternatives))

    def verdicts(self, a: Table, b: Table, time_limit: float | None = 10.0) -> NDArray[np.str_]:
        """Per row: how far the net backs the answer of `prefers`, within one limit for all rows.

        ``proven``: the winner dominates. ``consistent``: neither dominates, so the answer is only
        one that the net allows. ``same``: one outcome twice. ``undecided``: time ran out.
        """
        deadline = deadline_after(time_limit)
        first, second, strict = self.winners_first(a, b)
        verdicts = np.where((first == second).all(axis=1), "same", "consistent")
        proven, undecided = prove_pairs(self.tables, first[strict], second[strict], deadline)
        verdicts[strict] = np.select([proven, undecided], ["proven", "undecided"], "consistent")
        return verdicts

    def winners_first(self, a: Table, b: Table) -> tuple[Ints, Ints, Bools]:
        """Encoded pairs with the winner of `prefers` first, and whether it could dominate."""
        first, second = map(self.encode, self.conform_pairs(a, b))
        difference = self.ranking.utility_differences(first, second)
        turned = (difference < 0)[:, None]
        ordered = (difference != 0) & (first[:, 0] != MISSING) & (second[:, 0] != MISSING)
        return np.where(turned, second, first), np.where(turned, first, second), ordered

    def encode(self, alternatives: Table) -> Ints:
        """A table as (outcomes, variables) positions in values; -1 for "none of these"."""
        return encode_outcomes(self.variables, self.conform(alternatives).require_complete())

    def conform(self, table: Table, source: str = "the alternatives") -> Alternatives:
        """A table in the net's own columns. Bands may go by name."""
        return conform(self.variables, self.schema, table, source)

    def decode(self, outcomes: Ints, source: str = "the outcomes") -> Alternatives:
        """The reverse of `encode`."""
        columns = zip(self.variables, self.schema, outcomes.T, strict=True)
        values = np.array([variable.held(attribute)[x] for variable, attribute, x in columns])
        return Alternatives(self.schema, values.T, source)

    def plot_data(self) -> PlotData:
        """The graph and the conditional preference tables."""
        return PlotData(
            parents=self.parents, rules=partial(rule_tables, self.variables, self.tables)
        )

    def _explanation(self) -> Explanation:
        return Explanation(
            title=f"CP-net of {count_of(len(self.schema), 'attribute')}",
            family="cpnet",
            rules=tuple(self.sentences()),
            notes=tuple(learning_words(self.learning)) if self.learning else (),
        )

    def _contrast(self, bare: Contrast, winner: Alternatives, loser: Alternatives) -> Contrast:
        return with_proof(bare, self.dominates(winner.row(0), loser.row(0)))

    def _rank_details(
        self, columns: Columns, table: Alternatives, group: ArrayLike | None
    ) -> Columns:
        reasons = improving_flips(self.tables, self.encode(table), self.attributes)
        return columns | {"reason": reasons}

    def _pair_details(self, a: Alternatives, b: Alternatives, group: ArrayLike | None) -> Columns:
        return {"verdict": self.verdicts(a, b)}

    def _task_details(self, columns: Columns, table: Alternatives, leaders: Ints) -> Columns:
        verdicts = self.verdicts(table.take(leaders), table)
        return columns | {"verdict": task_verdicts(verdicts, leaders)}

    @cached_property
    def _words(self) -> Vocabulary:
        return Vocabulary(self.variables)


def read_xml(path: str | os.PathLike[str], content: bytes | None = None) -> CPNet:
    """Read the XML that GenCPnet and CRISNER use. Values are text; a missing row is unknown."""
    from preflearn.cpnet.xml import read_net

    return read_net(path, content, CPNet.from_rules)
