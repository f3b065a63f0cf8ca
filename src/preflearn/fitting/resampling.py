"""The Bayesian bootstrap: each unit gets a random weight, so none drops out altogether."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from preflearn.data.comparisons import Comparisons
from preflearn.fitting.interactions import Solution
from preflearn.fitting.learner import Setting
from preflearn.fitting.parallel import Workers
from preflearn.fitting.selection import Search, own_factor
from preflearn.utility.terms import Term

_TASKS = 10
_DECIMALS = 5
_SEARCHES = 3
_FEWEST_SEARCHED = 20

Refit = tuple[tuple[Term, ...], float | None]


def resampled(
    search: Search, whole: Comparisons, setting: Setting, count: int, seed: int, workers: Workers
) -> Any:
    """``count`` refits of a setting. A quarter search anew for interactions, which costs most."""
    start, searched = search.solution(setting), min(count, max(count // 4, _FEWEST_SEARCHED))
    total = search.learner().terms(setting.path, start)[2]
    refit = partial(_refits, search.fresh(), setting, start, total, seed, searched)
    batches = [range(k, count, _TASKS) for k in range(min(count, _TASKS))]
    refits: dict[int, Refit] = {}
    for batch in workers.map(refit, batches, "Resampling"):
        refits |= batch
    terms, none_scores = zip(*(refits[draw] for draw in range(count)), strict=True)
    share = _units(search.data, search.folds.unit) / _units(whole, search.folds.unit)
    return {
        "terms": terms,
        "none_scores": none_scores,
        "searched": searched,
        "narrowing": min(share, 1.0) ** 0.5,
    }


def _refits(
    search: Search,
    setting: Setting,
    start: Solution,
    unit_total: float,
    seed: int,
    searched: int,
    draws: range,
) -> dict[int, Refit]:
    refits, (better, worse) = {}, search.folds.units
    factor = own_factor(search.learner(), start)
    for draw in draws:
        chance = np.random.default_rng([seed, draw])
        luck = chance.exponential(size=search.folds.units.max() + 1)
        weight = search.weight * luck[better] * np.where(better == worse, 1.0, luck[worse])
        weight *= search.weight.sum() / weight.sum()
        learner = search.learner().resampled(weight, chance)
        solution = learner.refit(setting, start, _SEARCHES if draw < searched else 0)
        terms, none_score, total = learner.terms(setting.path, solution)
        # A ridge steadies a refit's scale more than the data do, so each is rescaled freely.
        stretch = total / unit_total * (own_factor(learner, solution) / factor if factor else 1.0)
        none_score = None if none_score is None else none_score * stretch
        refits[draw] = tuple(_shortened(term, stretch) for term in terms), none_score
    return refits


def _shortened(term: Term, stretch: float) -> Term:
    """A resample's term with few digits, since a hundred refits are saved with the model."""
    scales = tuple(
        replace(scale, worths=tuple(round(worth, _DECIMALS) for worth in scale.worths))
        for scale in term.scales
    )
    return Term(term.shape, term.attributes, round(term.mass * stretch, _DECIMALS), scales)


def _units(data: Comparisons, unit: str) -> float:
    if unit == "respondent":
        return len(data.respondents)
    return float(data.weight.sum()) if unit == "task" else len(data.alternatives)
