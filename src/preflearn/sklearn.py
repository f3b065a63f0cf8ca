"""preflearn as scikit-learn estimators. Nothing else in the package imports this module."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.arguments import weights
from preflearn.data.attributes import Level
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, list_some
from preflearn.fitting.evaluation import evaluate
from preflearn.fitting.fit import fit
from preflearn.lazy import require_extra
from preflearn.logit.ratings import MOST_CLASSES
from preflearn.utility.basis import Directions

require_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

_SETTINGS = ("model", "directions", "resamples", "seed", "jobs")


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """The settings are those of `preflearn.fit`."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        model: str = "auto",
        *,
        directions: Directions | None = None,
        resamples: int = 0,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.model = model
        self.directions = directions
        self.resamples = resamples
        self.seed = seed
        self.jobs = jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _fit(self, data: Comparisons, named: bool) -> Self:
        self.model_ = fit(data, **{name: getattr(self, name) for name in _SETTINGS})
        self.n_features_in_ = len(data.attributes)
        if named:
            self.feature_names_in_ = np.array(data.attributes, dtype=object)
        return self


class PreferenceRanker(_Estimator):
    """Learns to order the rows of ``X`` as ``y`` does: higher is better.

    ``y`` may hold ratings, or 1 for the chosen rows and 0 for the others. Rows are compared only
    within ``groups`` (tasks or respondents), which validation holds out whole. Pass the same
    ``groups`` to `score`; with scikit-learn's metadata routing on, searches do so by themselves.
    ``model_`` is the fitted preflearn model.

    >>> ranker = PreferenceRanker("additive").fit([[1, 9], [2, 7], [3, 8], [4, 1]], [1, 2, 3, 4])
    >>> ranker.predict([[1, 5], [4, 5]]).argmax().item()
    1
    """

    __metadata_request__score = {"groups": True}  # noqa: RUF012

    def fit(
        self,
        X: Table,  # noqa: N803
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to the choices or ratings in ``y``. ``sample_weight`` is a sampling weight."""
        data = _comparisons(
            as_alternatives(_dense(X), source="X"), y, groups, sample_weight, self.seed
        )
        return self._fit(data, named=hasattr(X, "columns"))

    def predict(self, X: Table) -> Floats:  # noqa: N803
        """One score a row; higher is better."""
        check_is_fitted(self)
        return self.model_.score(_dense(X))

    def score(
        self,
        X: Table,  # noqa: N803
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The share of pairs with different ``y`` that the model orders rightly."""
        check_is_fitted(self)
        table = as_alternatives(_dense(X), self.model_.schema, "X")
        data = _comparisons(table, y, groups, sample_weight, self.seed)
        return evaluate(self.model_, data).accuracy


class PreferenceClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Learns to sort the rows of ``X`` into the ordered classes of ``y``, by the cumulative logit.

    Numbers and ordered pandas categoricals have their own order. Three or more words need an
    ``order``, from the lowest. ``groups`` are the raters, each with a shift of the thresholds.
    `predict` gives the median class: it errs by the fewest classes, but need not be the likeliest.

    >>> sorter = PreferenceClassifier("additive", order=["poor", "fair", "good"])
    >>> sorter = sorter.fit([[x] for x in range(30)], np.repeat(["poor", "fair", "good"], 10))
    >>> sorter.predict([[2], [15], [28]]).tolist()
    ['poor', 'fair', 'good']
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        order: Sequence[Level] | None = None,
        directions: Directions | None = None,
        resamples: int = 0,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        super().__init__(model, directions=directions, resamples=resamples, seed=seed, jobs=jobs)
        self.order = order

    def fit(
        self,
        X: Table,  # noqa: N803
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to the classes in ``y``. ``sample_weight`` is a sampling weight."""
        if self.model == "cpnet":
            raise PreflearnError("a CP-net has no thresholds: choose a scoring model")
        table, given = as_alternatives(_dense(X), source="X"), np.asarray(y, dtype=object)
        labels = given.ravel().tolist()
        if given.shape != (len(table),) or not all(map(_is_label, labels)):
            raise PreflearnError(f"y must hold one class for each of the {len(table):,} rows of X")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        levels = self._levels(self.classes_.tolist(), getattr(y, "dtype", None))
        ratings = np.array([levels.index(label) for label in self.classes_.tolist()], float)[codes]
        sampling_weight = weights("sample_weight", sample_weight, len(table))
        data = Comparisons.from_scores(table, ratings, groups, sampling_weight, self.seed, levels)
        return self._fit(data, named=hasattr(X, "columns"))

    def predict(self, X: Table) -> NDArray[Any]:  # noqa: N803
        """Each row's median class."""
        check_is_fitted(self)
        return self.model_.classify(_dense(X)).astype(self.classes_.dtype)

    def predict_proba(self, X: Table) -> Floats:  # noqa: N803
        """(rows, ``classes_``). Those are sorted as scikit-learn expects: words alphabetically."""
        check_is_fitted(self)
        learned = self.model_.class_probabilities(_dense(X))
        return np.asarray(learned @ (np.array(self.model_.classes)[:, None] == self.classes_))

    def _levels(self, classes: list[Level], dtype: Any) -> tuple[Level, ...]:
        """The classes in their order."""
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise PreflearnError(
                f"y must hold 2 to {MOST_CLASSES} classes; it has {len(classes):,}. "
                "PreferenceRanker takes ratings with more values"
            )
        order = self.order
        if order is None and getattr(dtype, "ordered", False):
            order = dtype.categories.tolist()
        if order is None and isinstance(classes[0], str) and (classes[2:] or self.directions):
            raise PreflearnError(
                f"the classes {list_some(classes)} have no order: give order=[lowest, ..., highest]"
            )
        levels = tuple(classes if order is None else dict.fromkeys(np.asarray(order).tolist()))
        if unknown := [label for label in classes if label not in levels]:
            raise PreflearnError(f"order does not hold {list_some(unknown)}")
        return levels


def _is_label(label: object) -> bool:
    return isinstance(label, str) or (isinstance(label, Real | np.bool_) and math.isfinite(label))


def _dense(table: Table) -> Table:
    """A one-hot encoder earlier in a pipeline hands on a sparse matrix."""
    return table.toarray() if hasattr(table, "toarray") else table


def _comparisons(
    table: Alternatives, y: ArrayLike, groups: ArrayLike | None, weight: ArrayLike | None, seed: int
) -> Comparisons:
    ratings = np.asarray(np.asarray(y).tolist())  # Numbers held as objects are numbers.
    if (
        ratings.shape != (len(table),)
        or ratings.dtype.kind not in "biuf"
        or np.isnan(ratings).any()
    ):
        raise PreflearnError(f"y must hold one number for each of the {len(table):,} rows of X")
    sampling_weight = weights("sample_weight", weight, len(table))
    return Comparisons.from_scores(table, ratings.astype(np.float64), groups, sampling_weight, seed)
