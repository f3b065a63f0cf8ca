"""From held-out classes to a confusion table, an accuracy and a mean distance, with bounds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats, Ints
from preflearn.data.attributes import Level, level_key
from preflearn.data.comparisons import Comparisons
from preflearn.data.folds import variance_of_sum
from preflearn.data.numbering import renumber
from preflearn.guarantee import ClassAccuracy
from preflearn.model import Model
from preflearn.validation.bound import SHARED_TRAINING, lower_bound
from preflearn.validation.student import student_quantile


class Classifications(NamedTuple):
    """Per rating: its position among some classes, and the position that a model gave it."""

    rated: Ints
    classed: Ints
    counts: Floats
    weights: Floats
    units: Ints
    raters: Ints

    @classmethod
    def of(
        cls, model: Model, test: Comparisons, units: Ints, labels: Sequence[Level], known: bool
    ) -> "Classifications":
        """``labels`` must hold the model's classes and the test's ratings.

        With ``known``, respondents are judged by their personal models.
        """
        responses, places = test.responses, {level_key(x): k for k, x in enumerate(labels)}
        rated, group = test.rating_positions(labels), None
        if known and responses.group is not None:
            group = np.array(test.respondents)[responses.group]
        given: NDArray[Any] = model.classify(test.alternatives.take(responses.rows), group)
        classed = np.zeros_like(rated)
        for label in model.classes:
            classed[given == label] = places[level_key(label)]
        sampling = 1 if responses.sampling_weight is None else responses.sampling_weight
        raters = units if responses.rater is None else responses.rater
        return cls(rated, classed, responses.weight, responses.weight * sampling, units, raters)


def class_accuracy(parts: Sequence[Classifications], labels: Sequence[Level]) -> ClassAccuracy:
    """Judge some classifications together.

    A rater's shift leaves their pairs alone, but moves all their classes. So the bounds are the
    more cautious of those over units and over raters, if there are enough of these.
    """
    rated, classed, counts, weights, *clusters = map(np.concatenate, zip(*parts, strict=True))
    size, share, distances = len(labels), weights / weights.sum(), np.abs(rated - classed)
    lowers, uppers = [], []
    for cluster in clusters:
        units = np.tile(renumber(cluster)[1], (2, 1))
        if (lower := lower_bound(1.0 * (distances == 0), weights, counts, units)) is None:
            break
        lowers.append(lower)
        uppers.append(_distance_bound(distances, share, units))
    median = np.searchsorted(np.cumsum(np.bincount(rated, share)), 0.5)
    confusion = np.bincount(rated * size + classed, counts, size**2).reshape(size, size)
    return ClassAccuracy(
        min(float(share @ (distances == 0)), 1.0),
        min(lowers, default=0.0),
        float(share @ distances),
        max(uppers, default=None),
        float(share @ np.abs(rated - median)),
        tuple(labels),
        tuple(map(tuple, confusion.round().astype(np.int64).tolist())),
    )


def _distance_bound(distances: Ints, share: Floats, units: Ints) -> float:
    """A score bound, for a count whose variance grows in step with its mean."""
    mean, fewest = float(share @ distances), 1 / variance_of_sum(share, units)
    # One more unit that errs by a class keeps a clean record from passing for certainty.
    variance = variance_of_sum(share * (distances - mean), units) + 1 / fewest**2
    rate = student_quantile(0.95, int(units.max())) ** 2 * SHARED_TRAINING * variance
    rate /= mean + 1 / fewest
    return float(mean + rate / 2 + np.sqrt(rate * mean + rate**2 / 4))
