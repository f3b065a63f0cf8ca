"""`preflearn.fit`: from comparisons to a model with a guarantee."""

from dataclasses import replace
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.splits import Folds, folds
from preflearn.errors import PreflearnError, listed, require_choice
from preflearn.fitting.encoding import Directions, Ranges
from preflearn.fitting.model import FittedModel
from preflearn.fitting.parallel import Workers, workers
from preflearn.fitting.prepare import (
    complete,
    point_out_outliers,
    point_out_useless,
    sampled,
    search_size,
    seen_levels,
)
from preflearn.fitting.procedure import PATHS, Procedure, Recipe, guarantee_over
from preflearn.progress import quiet

if TYPE_CHECKING:
    from preflearn.cpnet.net import CPNet

MODELS = (*PATHS, "cpnet")
_THREADED_VALUES = 40_000  # Searched comparisons × attributes; with fewer, threads only cost time.


def fit(
    data: Comparisons,
    model: str = "auto",
    personal: bool = False,
    seed: int = 0,
    *,
    directions: Directions | None = None,
    ranges: Ranges | None = None,
    resamples: int = 100,
    jobs: int | None = None,
    scheduler: str | None = None,
    **net_options: Any,
) -> "FittedModel | CPNet":
    """Learn a short model, and measure how far it can be trusted. No setting is needed.

    ``model`` is ``auto``, ``additive``, ``choquet``, ``multilinear``, ``gai`` or ``cpnet``.
    ``personal`` adds a model for each respondent. ``directions`` (name -> +1 or -1) and ``ranges``
    (name -> lowest and highest value) declare what is otherwise learned. ``resamples`` refits give
    the intervals. Folds and refits run on ``jobs`` threads, or on the Dask cluster at
    ``scheduler``; the model is the same. Other keywords go to `preflearn.cpnet.learn`.

    >>> from preflearn.mobius.planted import planted_comparisons, planted_model
    >>> model = fit(planted_comparisons(planted_model(4, interactions=1), 300))
    >>> model.family, model.guarantee.lower > 0.85
    ('choquet', True)
    """
    data = require_comparisons(data)
    require_choice("model", model, MODELS)
    for name, number in (("seed", seed), ("resamples", resamples)):
        if not isinstance(number, int | np.integer) or number < 0:
            raise PreflearnError(f"{name} must be a whole number of 0 or more; got {number!r}")
    if jobs is None:
        searched = min(len(data), search_size(data))
        jobs = -1 if searched * len(data.schema) >= _THREADED_VALUES else 1
    if model == "cpnet":
        if personal or directions or ranges:
            raise PreflearnError("personal models, directions and ranges need a scoring model")
        with workers(jobs, scheduler) as team:
            return _fit_net(data, int(seed), net_options, team)
    if net_options:
        raise PreflearnError(f"{listed(net_options)}: no such option for the model {model!r}")
    if personal and data.group is None:
        raise PreflearnError(
            f"{data.source}: personal models need to know who answered. "
            "Name the column with --respondent, or pass group="
        )
    data = seen_levels(complete(data))
    recipe = Recipe(model, int(seed), directions or {}, ranges or {})
    with workers(jobs, scheduler) as team:
        procedure = Procedure(data, recipe)
        point_out_useless(procedure.whole)
        point_out_outliers(procedure.whole.alternatives, procedure.axes)
        fitted = procedure.measured_model(team, int(resamples))
        if not personal:
            return fitted
        from preflearn.fitting.personal import personalised

        return personalised(fitted, procedure.whole, recipe, team)


def _fit_net(data: Comparisons, seed: int, options: dict[str, Any], team: Workers) -> "CPNet":
    from preflearn.cpnet.learning import learn

    if unknown := options.keys() - signature(learn).parameters.keys():
        raise PreflearnError(f"{listed(sorted(unknown))}: no such option for a CP-net")
    net = learn(data, seed=seed, **options)
    part = sampled(data, seed)[1]
    held = folds(part, seed=seed)
    work = partial(_net_leads, part, held, {**options, "seed": seed})
    leads = held.gathered(team.map(work, range(held.count), "Validating"))
    return replace(net, guarantee=guarantee_over(part, leads, held))


def _net_leads(data: Comparisons, held: Folds, options: dict[str, Any], fold: int) -> Floats:
    from preflearn.cpnet.learning import learn

    train, test = data.take(held.train(fold)), data.take(held.test(fold))
    if not len(test) or train.tie.all():
        return np.zeros(len(test))
    with quiet():
        net = learn(train, **{**options, "prove": False})
    gaps, leads = test.alternatives.incomplete(), np.full(len(test), np.nan)
    whole = ~(gaps[test.better] | gaps[test.worse])  # The others teach, but cannot be predicted.
    better, worse = (test.alternatives.take(rows[whole]) for rows in (test.better, test.worse))
    leads[whole] = net.lead(better, worse)
    return leads
