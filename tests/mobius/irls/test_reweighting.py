import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import preflearn
from preflearn import Comparisons, PreflearnError
from preflearn.mobius import solve
from preflearn.mobius.irls import solve_irls
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.mobius.problem import Problem

SHAPES = ["min", "max", "product", ("min", "max"), ("min", "max", "product")]


def planted(width, count, shape="min"):
    return planted_comparisons(planted_model(width, shape), count)


def check(data, **settings):
    """The certificate and every iteration enclose the full LP's optimum."""
    best = solve(data, method="lp", **settings).certificate.objective
    model = solve(data, method="irls", **settings)
    found, slack = model.certificate, 1e-6 * (1 + best)
    leads = model.lead(*(data.alternatives.take(rows) for rows in (data.better, data.worse)))
    errors = np.where(data.tie, abs(leads), np.maximum(0.05 - leads, 0))
    size = sum(abs(term.mass) for term in model.terms if len(term.attributes) > 1)
    assert found.objective == pytest.approx(data.weight @ errors + settings["penalty"] * size)
    assert sum(term.mass for term in model.terms) == pytest.approx(1)
    for objective, lower in [*found.history, (found.objective, found.lower_bound)]:
        assert lower - slack <= best <= objective + slack
    assert max(found.objective, found.history[-1][0]) <= 1.01 * best + slack
    assert found.optimal != bool(found.reason)
    assert not found.optimal or found.objective <= best + slack


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_within_one_percent_for_every_shape(shape):
    one = shape if isinstance(shape, str) else "min"
    check(planted(9, 80, one), shape=shape, penalty=0.3)


@given(
    st.integers(1, 5),
    st.integers(1, 70),
    st.sampled_from(SHAPES),
    st.sampled_from([1e-3, 0.1, 1, 100]),
    st.sampled_from([None, 1, 2]),
    st.sampled_from([0, 1, 9]),
    st.integers(0, 999),
)
def test_ties_weights_and_repeated_values(width, count, shape, penalty, max_size, digits, seed):
    rng = np.random.default_rng(seed)
    better, worse = rng.random((2, count, width)).round(digits)[
        :, :, rng.integers(width, size=width)
    ]
    weight = np.append(1, rng.choice([0, 0.5, 1, 20], count - 1))
    data = Comparisons(better, worse, tie=rng.random(count) < 0.2, weight=weight)
    check(data, shape=shape, penalty=penalty, max_size=max_size)


@pytest.mark.parametrize("smoothing", [1e-2, 1e-3])
def test_the_smoothing_bound_holds(smoothing):
    data = planted(5, 40)
    best = solve(data, penalty=0.2, method="lp").certificate.objective
    problem = Problem.of(data, penalty=0.2)
    found = solve_irls(problem, smoothing=smoothing, tolerance=0, iterations=60).certificate
    assert found.smoothing_bound == pytest.approx(0.2 * 26 * smoothing / 2)
    assert 0 < found.history[-1][0] - best <= found.smoothing_bound


@pytest.mark.parametrize(
    ("limit", "reason"), [({"iterations": 1}, "limit of 1 iteration"), ({"deadline": 0}, "time")]
)
def test_stopping_early_is_said(limit, reason):
    found = solve_irls(Problem.of(planted(12, 80), penalty=0.1), **limit).certificate
    assert not found.optimal
    assert reason in found.reason
    assert found.gap > 0


def test_a_singular_newton_system_is_survived(monkeypatch):
    calls, linear_solve = iter(range(10**9)), np.linalg.solve

    def failing_once(matrix, right):
        if next(calls) == 6:
            raise np.linalg.LinAlgError
        return linear_solve(matrix, right)

    data = planted(4, 30)
    best = solve(data, penalty=0.1).certificate.objective
    monkeypatch.setattr(np.linalg, "solve", failing_once)
    found = solve(data, penalty=0.1, method="irls").certificate
    assert found.lower_bound - 1e-9 <= best <= found.objective + 1e-9 <= 1.01 * best


def test_the_history_is_saved(tmp_path):
    model = solve(planted(4, 30), method="irls")
    model.save(tmp_path / "model.json")
    assert preflearn.load(tmp_path / "model.json").certificate == model.certificate


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (planted(40, 10), {}, r"40 attributes do not fit.*; 2\d would.*columns"),
        (planted(3, 5001), {}, "up to 5,000.*columns"),
        (planted(3, 10), {"penalty": 0}, "penalty of at least"),
        (planted(3, 10), {"penalty": 1e-11}, "penalty of at least"),
    ],
)
def test_what_cannot_work_is_refused_with_what_would(data, settings, message):
    with pytest.raises(PreflearnError, match=message):
        solve(data, method="irls", **settings)
