"""Personal models, the random coefficients of a mixed logit, as they are stored and scored."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.arguments import respondent_codes
from preflearn.data.attributes import spelling
from preflearn.errors import PreflearnError, list_some
from preflearn.storage import stored_as
from preflearn.utility.draws import Matrix, Utilities
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Term, normalise


@dataclass(frozen=True)
class MixedLogit:
    """Each respondent's ``coefficients`` on the population's score, ``random_terms`` and "none".

    A random term is a line for a number, or one level. ``mean`` and ``covariance`` say how
    the coefficients vary between people, in log odds; ``factor`` turns those into scores.
    ``weights`` are the respondents' sampling weights. With ordered classes, ``shifts`` has the mean
    and standard deviation of what each respondent adds to their utilities when they rate.
    """

    random_terms: tuple[Term, ...] = field(metadata=stored_as("tastes"))
    mean: tuple[float, ...]
    covariance: Matrix
    factor: float
    respondents: tuple[str, ...]
    weights: tuple[float, ...]
    coefficients: Matrix
    shifts: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        rows = (self.mean, *self.covariance, *self.coefficients)
        sizes = {len(self.respondents), len(self.weights), len(self.coefficients)}
        sizes.add(len(self.shifts or self.respondents))
        widths = {len(self.random_terms) + 2, len(self.covariance), *map(len, rows)}
        if len(sizes) > 1 or len(widths) > 1 or not sum(self.weights) > 0:
            raise ValueError("the personal models are incomplete")

    @cached_property
    def matrix(self) -> Floats:
        """(respondents, features): times `features`, everyone's scores."""
        return np.multiply(self.factor, self.coefficients)

    def scores(self, table: Alternatives, population: Floats, group: ArrayLike) -> Floats:
        """Each row's score for its respondent, or the ``population`` score for a stranger."""
        rows = self._rows(group, len(table))
        terms = zip(self.matrix.T, features(self.random_terms, table, population), strict=True)
        own = sum((coefficient[rows] * feature for coefficient, feature in terms), 0 * population)
        return np.where(rows < 0, population, own)

    def shifts_of(self, group: ArrayLike, count: int, deviation: float) -> Floats:
        """(2, rows) of `shifts`. A stranger's is 0, give or take ``deviation``."""
        return np.array([*self.shifts, (0.0, deviation)])[self._rows(group, count)].T

    def all_scores(self, table: Alternatives, population: Floats) -> Floats:
        """(respondents, alternatives)."""
        return self.matrix @ features(self.random_terms, table, population)

    def knows(self, respondent: object) -> bool:
        """Whether this respondent has a model of their own."""
        return spelling(respondent) in self._positions

    def position(self, respondent: object) -> int:
        """A respondent's place among the ``respondents``."""
        if not self.knows(respondent):
            raise PreflearnError(
                f"no respondent is called {respondent!r}; there are {list_some(self.respondents)}"
            )
        return self._positions[spelling(respondent)]

    def require_unknown(self, ids: ArrayLike) -> None:
        """Refuse known ids, where the user has not said whether they are the same people."""
        if known := [spelling(x) for x in dict.fromkeys(np.ravel(ids).tolist()) if self.knows(x)]:
            raise PreflearnError(
                f"the model has personal models for the respondent {list_some(known, 3)}, "
                "but another survey may use the same ids. If these are the same people, say "
                "--same-respondents; if not, --new-respondents (in Python, same_respondents=)"
            )

    def model_of(
        self, respondent: object, population: ScoringModel
    ) -> tuple[tuple[Term, ...], float | None, float, float]:
        """One person's terms and score for "none", then the unit and the zero of those scores."""
        shared, *own, none = self.matrix[self.position(respondent)].tolist()
        weights = [shared] * len(population.terms) + own
        parts = zip(population.terms + self.random_terms, weights, strict=True)
        raw = Utilities(population.schema, tuple(replace(t, mass=t.mass * w) for t, w in parts))
        curves = [(attribute.name, raw.own_function(attribute)) for attribute in raw.schema]
        interactions = [term for term in raw.terms if len(term.attributes) > 1]
        none_score = (
            None if population.none_score is None else shared * population.none_score + none
        )
        floor = sum(min(curve.worths) for _, curve in curves)
        return *normalise(curves, interactions, none_score, population.terms[0].shape), floor

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.respondents)}

    def _rows(self, group: ArrayLike, count: int) -> Ints:
        if np.ndim(group) == 0:
            return np.full(count, self._positions.get(spelling(group), -1))
        names, codes = respondent_codes(group, count)
        return np.array([self._positions.get(name, -1) for name in names], dtype=np.int64)[codes]


def features(terms: tuple[Term, ...], table: Alternatives, population: Floats) -> Floats:
    """(features, alternatives): the population's scores, each random term, and "none"."""
    none = np.zeros(len(table), dtype=bool) if table.none is None else table.none
    columns = dict(zip(table.attributes, np.nan_to_num(table.values.T), strict=True))
    own = [f.extrapolate(columns[name]) * ~none for term in terms for name, f in term.factors]
    return np.array([population, *own, none])
