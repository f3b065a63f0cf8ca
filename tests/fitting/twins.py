"""Simulated long tables, and plain maximum likelihood by a general optimiser."""

import numpy as np
import polars as pl
from scipy.optimize import minimize


def choice_table(columns, utility, size, rng, people=None):
    """Logit choices among each ``size`` rows in turn."""
    felt = (utility + rng.gumbel(size=len(utility))).reshape(-1, size)
    task = np.arange(len(utility)) // size
    ids = {"task": task, "chosen": (felt == felt.max(axis=1, keepdims=True)).ravel().astype(int)}
    if people:
        ids["respondent"] = task * people // len(felt)
    return pl.DataFrame(ids | columns)


class Maximum:
    """The maximum of the sum of ``each(point)``, with derivatives by differences."""

    def __init__(self, each, start):
        self.point = minimize(lambda x: -each(x).sum(), start, jac="3-point").x
        self.log_likelihood, steps = each(self.point).sum(), 1e-4 * np.eye(len(start))

        def scores(point):
            return np.array([each(point + x) - each(point - x) for x in steps]) / 2e-4

        self.scores = scores(self.point)
        bends = [(scores(self.point - x) - scores(self.point + x)).sum(axis=1) for x in steps]
        self.covariance = np.linalg.inv(np.array(bends) / 2e-4)
        self.errors = np.sqrt(np.diag(self.covariance))

    def robust_errors(self, unit):
        sums = self.covariance @ [np.bincount(unit, x) for x in self.scores]
        return np.sqrt(np.square(sums).sum(axis=1) * sums.shape[1] / (sums.shape[1] - 1))


def bradley_terry(winners, losers, count):
    """The items' log strengths against item 0, and the log-likelihood."""

    def loss(free):
        strength = np.append(0, free)
        gaps = strength[winners] - strength[losers]
        upset = (1 - np.tanh(gaps / 2)) / 2
        slope = np.bincount(losers, upset, count) - np.bincount(winners, upset, count)
        return np.logaddexp(0, -gaps).sum(), slope[1:]

    limits = {"ftol": 1e-15, "gtol": 1e-7}
    found = minimize(loss, np.zeros(count - 1), jac=True, method="L-BFGS-B", options=limits)
    return np.append(0, found.x), -found.fun


def games(a, b, strength, rng):
    """The winners and losers of games between the items ``a`` and ``b``, and their table."""
    a, b = a[a != b], b[a != b]
    won = strength[a] - strength[b] + rng.logistic(size=len(a)) > 0
    winners, losers, names = np.where(won, a, b), np.where(won, b, a), item_names(len(strength))
    return winners, losers, pl.DataFrame({"winner": names[winners], "loser": names[losers]})


def item_names(count):
    return np.array([f"item {k:04}" for k in range(count)])
