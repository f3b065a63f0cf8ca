"""What every model offers, whatever its family."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import Schema
from preflearn.data.folds import Unit
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError

if TYPE_CHECKING:
    import polars as pl

    from preflearn.report.contrast import Contrast


@dataclass(frozen=True)
class Guarantee:
    """The share of unseen comparisons that the fitting procedure orders rightly.

    ``lower`` holds with 95% confidence, counted over ``units`` of the kind ``unit`` that were held
    out whole. With too little data ``enough`` is false and ``lower`` is 0. Where tasks offer three
    or more alternatives, ``first_choice`` is how often the chosen one scores best, and ``chance``
    how often a guess would. For a personal model the figures concern known people, and
    ``new_people`` holds those for the others.
    """

    accuracy: float
    lower: float
    unit: Unit
    units: int
    comparisons: int
    enough: bool = True
    first_choice: float | None = None
    chance: float | None = None
    new_people: "Guarantee | None" = None

    def __post_init__(self) -> None:
        if not 0 <= self.lower <= self.accuracy <= 1 or (self.chance is None) != (
            self.first_choice is None
        ):
            raise ValueError("the guarantee's figures are impossible")


@dataclass(frozen=True, kw_only=True, repr=False)
class Model(ABC):
    """A frozen model. Its fields are plain values, and are what `save` writes."""

    kind: ClassVar[str]
    """The model file's name for this class."""

    schema: Schema
    guarantee: Guarantee | None = None

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes' names."""
        return tuple(attribute.name for attribute in self.schema)

    @abstractmethod
    def score(self, alternatives: Table, group: ArrayLike | None = None) -> Floats:
        """One score a row; higher is better. ``group`` is the respondent, or one for each row."""

    def prefers(self, a: Table, b: Table, group: ArrayLike | None = None) -> Ints:
        """Per row: +1 where ``a`` wins, -1 where ``b`` wins, 0 where neither does."""
        return np.sign(self.lead(a, b, group)).astype(np.int64)

    def lead(self, a: Table, b: Table, group: ArrayLike | None = None) -> Floats:
        """Per row: the score of ``a`` less that of ``b``."""
        first, second = self.paired(a, b)
        return self.score(first, group) - self.score(second, group)

    def respondent_ids(
        self, ids: ArrayLike | None, same_respondents: bool | None
    ) -> ArrayLike | None:
        """A table's respondents as ``group``: None, unless the model has personal models."""
        return None

    def paired(self, a: Table, b: Table) -> tuple[Alternatives, Alternatives]:
        """Two tables of equal length in the model's own columns."""
        first, second = as_alternatives(a, self.schema, "a"), as_alternatives(b, self.schema, "b")
        if len(first) != len(second):
            raise PreflearnError(f"a has {len(first):,} rows, but b has {len(second):,}")
        return first, second

    def ranking_table(self, alternatives: Table, group: ArrayLike | None = None) -> "pl.DataFrame":
        """The alternatives from best to worst, with the reason for each place."""
        from preflearn.display.frames import as_frame
        from preflearn.report.predictions import ranking

        return as_frame(ranking(self, alternatives, group))

    def predictions(self, a: Table, b: Table, group: ArrayLike | None = None) -> "pl.DataFrame":
        """For each pair: the winner, and its probability or whether a CP-net proves it."""
        from preflearn.display.frames import as_frame
        from preflearn.report.predictions import pair_predictions

        return as_frame(pair_predictions(self, a, b, group))

    def why(self, a: Table, b: Table) -> "Contrast":
        """Why one alternative beats another, term by term or flip by flip. Print it to read it."""
        from preflearn.report.contrast import contrast

        return contrast(self, *self.paired(a, b))

    def __str__(self) -> str:
        from preflearn.report.text import describe

        return describe(self)

    def __repr__(self) -> str:
        from preflearn.report.explanation import summary

        return f"{type(self).__name__}({summary(self)})"

    def _repr_html_(self) -> str:
        from preflearn.report.text import notebook_html

        return notebook_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which `preflearn.load` reads back to the same scores."""
        from preflearn.storage import write_model

        write_model(self, self.kind, path)
