"""preflearn as a scikit-learn estimator. Nothing else in the package imports this module."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.arguments import weights
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError
from preflearn.fitting.evaluation import evaluate
from preflearn.fitting.fit import fit
from preflearn.lazy import require_extra
from preflearn.utility.basis import Directions

require_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class PreferenceRanker(BaseEstimator):  # type: ignore[misc]
    """Learns to order the rows of ``X`` as ``y`` does: higher is better.

    ``y`` may hold ratings, or 1 for the chosen rows and 0 for the others. Rows are compared only
    within ``groups`` (tasks or respondents), which validation holds out whole. Pass the same
    ``groups`` to `score`; with scikit-learn's metadata routing on, searches do so by themselves.
    ``model_`` is the fitted preflearn model.

    >>> ranker = PreferenceRanker("additive").fit([[1, 9], [2, 7], [3, 8], [4, 1]], [1, 2, 3, 4])
    >>> ranker.predict([[1, 5], [4, 5]]).argmax().item()
    1
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    __metadata_request__score = {"groups": True}  # noqa: RUF012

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
        self.model_ = fit(data, **self.get_params())
        self.n_features_in_ = len(data.attributes)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(data.attributes, dtype=object)
        return self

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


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
