"""One Newton step against real refits without each unit, on simulated answers."""

from dataclasses import replace

import numpy as np
import pytest

import preflearn
from preflearn.data.folds import units
from preflearn.fitting.prepare import prepare
from preflearn.fitting.procedure import Procedure, Recipe
from preflearn.logit.learner import Learner
from preflearn.logit.newton import minimise
from preflearn.validation.clusters import Clusters


def simulated(kind):
    rng, rows = np.random.default_rng(0), np.arange(480)
    x = rng.random((480, 5))
    if kind == "shared alternatives":
        utility = x[:60] @ [2, -1, 1, 0, 0] + rng.normal(0, 0.7, 60)
        a, b = rng.integers(60, size=(2, 400))
        a, b = a[a != b], b[a != b]
        won = utility[a] - utility[b] + rng.logistic(size=len(a)) > 0
        return preflearn.Comparisons(x[np.where(won, a, b)], x[np.where(won, b, a)])
    felt = x @ [2, -1, 1, 0, 0] + rng.gumbel(size=480)
    rank, table = 1 + (-felt).reshape(-1, 4).argsort().argsort().ravel(), {"task": rows // 4}
    table = {
        "choices": table | {"chosen": rank == 1},
        "respondents": table | {"chosen": rank == 1, "respondent": rows // 12},
        "rankings": table | {"rank": rank},
        "ratings": {"rating": np.digitize(felt, [1, 2])},
    }[kind]
    return preflearn.read(table | dict(zip("abcde", x.T, strict=True)))


@pytest.mark.parametrize(
    "kind", ["choices", "respondents", "rankings", "ratings", "shared alternatives"]
)
def test_the_loss_of_left_out_units_is_that_of_real_refits(kind):
    data = prepare(simulated(kind))
    learner, held = Learner(Procedure(data, Recipe()).encoding, data.responses), units(data)
    objective, likelihood = learner.base[1].objective, learner.likelihood
    optimum = minimise(objective, learner.base[1].point, 1e-10)
    moved, clusters = np.ones(len(optimum.point), dtype=bool), Clusters(learner, held)
    found = clusters.shifts(optimum.local, objective.columns, np.linalg.inv(optimum.hessian), moved)
    sides, expected, responses = held.of_entry[likelihood.entries], 0 * found, data.responses
    for row_units in np.unique(np.sort(sides, axis=0), axis=1).T:
        out = np.bincount(responses.task, np.isin(held.of_entry, row_units)) > 0
        rest = type(likelihood).of(replace(responses, weight=np.where(out, 1e-12, 1.0)))
        refit = minimise(replace(objective, likelihood=rest), optimum.point, 1e-10)
        own = (row_units == np.sort(sides, axis=0).T).all(axis=1)
        expected[own] = objective.rows(refit.point - optimum.point)[own]
    rises = [
        likelihood.at(optimum.local.rows + x).loss - optimum.local.loss for x in (found, expected)
    ]
    assert rises[0] == pytest.approx(rises[1], rel=0.05 if held.whole else 0.25)
    if held.whole:  # For alternatives, one effect of its own stands in for all of its tasks.
        assert np.corrcoef(found, expected)[0, 1] > 0.99
