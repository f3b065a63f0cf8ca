"""The model that `preflearn.fit` returns, and what can be asked of it. Needs numpy alone."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import as_alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.display.frames import frame
from preflearn.errors import PreflearnError
from preflearn.fitting import summaries
from preflearn.fitting.people import People
from preflearn.fitting.summaries import Resamples
from preflearn.utility.model import ScoringModel

if TYPE_CHECKING:
    import polars as pl

FAMILIES = ("additive", "choquet", "multilinear", "gai")


@dataclass(frozen=True)
class Trial:
    """The best setting on one path, and how it did on the held-out data that chose it.

    ``path`` is a family, or ``curves`` for GAI without interactions. ``loss`` is the mean log loss.
    """

    path: str
    strength: float
    accuracy: float
    loss: float
    interactions: float
    chosen: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class FittedModel(ScoringModel):
    """A scoring model in the attributes' own units. The masses' sizes add up to 1.

    A lead of 1 in score is ``sharpness`` in log odds. ``trials`` is what validation tried,
    ``resamples`` are the refits behind every interval, and ``people`` the personal models.
    """

    kind: ClassVar[str] = "fitted"

    family: str
    sharpness: float
    comparisons: int
    trials: tuple[Trial, ...] = ()
    people: People | None = None
    resamples: Resamples | None = None

    def __post_init__(self) -> None:
        own = tuple(term.attributes for term in self.terms[: len(self.schema)] if term.scales)
        if own != tuple((name,) for name in self.attributes):
            raise ValueError("each attribute needs a term of its own")
        if self.family not in FAMILIES or not self.sharpness >= 0:
            raise ValueError("its family or its sharpness is impossible")
        super().__post_init__()
        self.check_terms(() if self.people is None else self.people.tastes)
        for terms in () if self.resamples is None else self.resamples.terms:
            self.check_terms(terms)

    def score(self, alternatives: Table, group: ArrayLike | None = None) -> Floats:
        """One score a row; higher is better. Unknown respondents get the population's scores."""
        table = as_alternatives(alternatives, self.schema)
        scores = super().score(table)
        if self.people is None or group is None:
            return scores
        return self.people.scores(table, scores, group)

    def probability(self, a: Table, b: Table, group: ArrayLike | None = None) -> Floats:
        """Per row: the probability that ``a`` is chosen rather than ``b``."""
        return np.asarray((1 + np.tanh(self.sharpness * self.lead(a, b, group) / 2)) / 2)

    def importances(self) -> "pl.DataFrame":
        """Each attribute's share of the score (its Shapley value), with a 95% interval."""
        return frame(summaries.Importance, summaries.importances(self, self.resamples))

    def worths(self) -> "pl.DataFrame":
        """What each level, or each knot of a curve, adds to the score alone, against their mean."""
        return frame(summaries.Worth, summaries.worths(self, self.resamples))

    def interactions(self) -> "pl.DataFrame":
        """The interactions, and the share of resamples in which each was found again."""
        return frame(summaries.Recurrence, summaries.recurrences(self, self.resamples))

    def shares(self, scenario: Table, group: ArrayLike | None = None) -> "pl.DataFrame":
        """The share of choices that each alternative would get if exactly these were offered.

        A personal model averages over its respondents, or speaks for the one named by ``group``.
        A last row stands for "none of these" where the data offered it.
        """
        from preflearn.fitting.market import Share, shares

        return frame(Share, shares(self, scenario, group))

    def willingness_to_pay(self, price: str) -> "pl.DataFrame":
        """What each level, or one more unit of each number, is worth in units of ``price``."""
        from preflearn.fitting.market import Payment, willingness_to_pay

        return frame(Payment, willingness_to_pay(self, price))

    def person(self, respondent: object) -> "FittedModel":
        """One respondent's own model, as a model that can be printed, explained and saved."""
        terms, none_score, total = self._people().model_of(respondent, self)
        return FittedModel(
            schema=self.schema,
            terms=terms,
            none_score=none_score,
            family=self.family,
            sharpness=self.sharpness * total,
            comparisons=self.comparisons,
        )

    def with_respondents(self, data: Comparisons) -> Self:
        """This model with the new respondents in ``data`` added. Nothing is refitted."""
        from preflearn.fitting.personal import joined

        return replace(self, people=joined(self._people(), self, data))

    def _people(self) -> People:
        if self.people is None:
            raise PreflearnError("this model has no personal models: fit it with --personal")
        return self.people
