import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons
from preflearn.fitting import encoding
from preflearn.fitting.encoding import axes
from preflearn.fitting.learner import Learner, Setting
from preflearn.fitting.newton import minimise
from preflearn.fitting.sample import Pairs, Sample
from preflearn.fitting.selection import calibrated
from preflearn.mobius.planted import planted_comparisons, planted_model

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(1, 8), st.sampled_from([5, 60, 700]))
def test_newton_matches_projected_gradient_descent(seed, columns, rows):
    rng = np.random.default_rng(seed)
    leads = rng.normal(size=(columns, rows)) + rng.normal(size=(columns, 1)) / 2
    weight, price, bounded = rng.random(rows), rng.random(columns), rng.random(columns) < 0.6
    ridge = np.eye(columns) * (0.5 + rows / 50)

    def objective(b):
        return weight @ np.logaddexp(0, -b @ leads) + b @ ridge @ b / 2 + price @ b

    slow, rate = np.zeros(columns), 1 / np.linalg.norm((leads * weight) @ leads.T / 4 + ridge, 2)
    for _ in range(400):
        slow -= rate * (ridge @ slow + price - leads @ (weight / (1 + np.exp(slow @ leads))))
        slow = np.where(bounded, np.maximum(slow, 0), slow)
    fast, _, _ = minimise(leads, weight, ridge, price, bounded, 3 * rng.random(columns))
    assert (fast[bounded] >= 0).all()
    assert objective(fast) <= objective(slow) + 0.02


def learner(data, directions=None):
    sample = Sample(data, axes(data.alternatives, directions or {}, {}))
    return Learner(sample, Pairs.of(data, data.weight))


@pytest.mark.parametrize("seed", range(3))
def test_the_sparse_solver_matches_the_dense_one(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    better, worse = (
        {"x": rng.random(300) + edge, "y": rng.random(300), "z": rng.choice(list("abcdefg"), 300)}
        for edge in (0.3, 0)
    )
    data, setting = (
        Comparisons(better, worse, tie=rng.random(300) < 0.1),
        Setting("additive", 0.003),
    )
    dense = learner(data, {"y": -1}).solve(setting)
    monkeypatch.setattr(encoding, "WIDE_LEVELS", 3)
    wide = learner(data, {"y": -1})
    assert wide.sample.wide
    assert wide.solve(setting).scores == pytest.approx(dense.scores, abs=0.02)


@pytest.mark.parametrize("path", ["choquet", "multilinear"])
def test_no_set_that_was_left_out_would_gain_much(path):
    data = planted_comparisons(planted_model(6, "min" if path == "choquet" else "product"), 400)
    fitter = learner(data)
    solution = fitter.solve(Setting(path, 0.09))
    pull = 1 / (1 + np.exp(solution.scores[data.better] - solution.scores[data.worse]))
    price = 0.09 * np.sqrt(fitter.solve(Setting("additive", 1 / 400)).loss + 1)
    source = fitter.sources(path)[0]
    sets = [tuple(j for j in range(6) if mask >> j & 1) for mask in range(64) if mask & (mask - 1)]
    gains = [pull @ fitter.pairs.leads(source.column(members)) for members in sets]
    assert solution.masses
    assert 0.5 * price < max(gains) < 1.15 * price


@given(seeds)
def test_calibration_finds_the_best_factor(seed):
    rng = np.random.default_rng(seed)
    leads, weight = rng.normal(0.5, size=200) * 10.0 ** rng.integers(-3, 3), rng.random(200) + 0.5
    factor, losses = calibrated(leads, np.ones(200), weight)
    wins = 1 - 0.5 / (weight.sum() + 1)
    margins = np.outer(np.linspace(0.5, 2, 100) * factor, leads)
    grid = (wins * np.logaddexp(0, -margins) + (1 - wins) * np.logaddexp(0, margins)) @ weight
    assert weight @ losses == pytest.approx(grid.min(), abs=0.01)
