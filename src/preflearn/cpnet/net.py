"""The CP-net: acyclic, with two or more values a variable and rows that may be unknown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.ranking import Ranking
from preflearn.cpnet.record import Learning
from preflearn.cpnet.rules import Rule, attribute_of, ruled
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import Variable, encoded
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import Level
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError
from preflearn.model import Model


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
        """A net from each variable's values, and rules (variable, values best first, when)."""
        built = ruled(variables, rules)
        return cls(schema=tuple(map(attribute_of, built)), variables=built)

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

    def encode(self, alternatives: Table) -> Ints:
        """A table as (outcomes, variables) positions in each variable's values."""
        table = as_alternatives(alternatives, self.schema).require_complete()
        return encoded(self.variables, table)

    def decode(self, outcomes: Ints, source: str = "the outcomes") -> Alternatives:
        """The reverse of `encode`."""
        columns = zip(self.variables, self.schema, outcomes.T, strict=True)
        values = np.array([variable.held(attribute)[x] for variable, attribute, x in columns])
        return Alternatives(self.schema, values.T, source)

    def score(self, alternatives: Table, group: ArrayLike | None = None) -> Floats:
        """One score a row, from one ranking that satisfies the net; higher is better."""
        return self.ranking.scores(self.encode(alternatives))
