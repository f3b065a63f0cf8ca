"""From held-out predictions to an accuracy with a lower bound."""

from statistics import NormalDist

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.comparisons import Comparisons
from preflearn.data.folds import Unit, variance_of_sum
from preflearn.data.numbering import renumbered
from preflearn.data.splits import is_choices, tasks
from preflearn.guarantee import FEWEST_UNITS, Guarantee

FEWEST_COMPARISONS = 30

# The folds' models share training data, so their errors go together a little more than the spread
# between units shows. With this factor on the variance, the bound holds in simulation.
_SHARED_TRAINING = 1.25
_QUANTILE = NormalDist().inv_cdf(0.95)


def guarantee(data: Comparisons, leads: Floats, units: Ints, unit: Unit) -> Guarantee:
    """Judge ``leads``, the better side's score less the worse side's; NaN where not tested.

    ``units`` is (2, comparisons), as in `Folds`. Ties in the data are not judged, and a lead of 0
    earns half.
    """
    judged = ~np.isnan(leads) & ~data.tie & (data.influence() > 0)
    if not judged.any():
        return Guarantee(0.5, 0.0, unit, 0, 0, enough=False)
    data, leads = data.take(judged), leads[judged]
    distinct, units = renumbered(units[:, judged])
    weight, right = data.influence(), (1 + np.sign(leads)) / 2
    accuracy = min(float(weight @ right / weight.sum()), 1.0)
    size = _effective_size(right, weight, units)
    enough = data.weight.sum() >= FEWEST_COMPARISONS and len(distinct) >= FEWEST_UNITS and size > 2
    lower = _wilson_bound(accuracy, size / _SHARED_TRAINING, len(distinct) - 1) if enough else 0.0
    first, chance = _first_choices(data, leads)
    return Guarantee(accuracy, lower, unit, len(distinct), len(data), bool(enough), first, chance)


def _effective_size(right: Floats, weight: Floats, units: Ints) -> float:
    """How many independent comparisons would tell as much."""
    share = weight / weight.sum()
    accuracy = share @ right
    # One more unit that tosses a coin keeps a clean record from passing for certainty.
    fewest = 1 / variance_of_sum(share, units)
    spread = accuracy * (1 - accuracy) + 0.25 / fewest
    variance = variance_of_sum(share * (right - accuracy), units) + 0.25 / fewest**2
    return float(min(spread / variance, 1 / np.square(share).sum()))


def _wilson_bound(accuracy: float, size: float, freedom: int) -> float:
    z = _QUANTILE  # Student's quantile follows from the normal one by Cornish and Fisher's series.
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    reach = t * (accuracy * (1 - accuracy) / size + t**2 / (4 * size**2)) ** 0.5
    return float(np.clip((accuracy + t**2 / (2 * size) - reach) / (1 + t**2 / size), 0, accuracy))


def _first_choices(data: Comparisons, leads: Floats) -> tuple[float | None, float | None]:
    """How often the chosen alternative scores best in its task, and how often a guess would."""
    if not is_choices(data):
        return None, None
    task = renumbered(tasks(data))[1]
    rivals = np.bincount(task)
    weight = np.bincount(task, data.influence()) / rivals
    hit = (np.bincount(task, leads < 0) == 0) / (1 + np.bincount(task, leads == 0))
    return float(np.average(hit, weights=weight)), float(
        np.average(1 / (1 + rivals), weights=weight)
    )
