import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn.mobius import Complement, Forbidden, MoreImportant, Required, solve
from preflearn.mobius.columns import generation
from preflearn.mobius.columns.central import CentralGeneration
from preflearn.mobius.columns.interior import InteriorPoint
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.knowledge import constraints_of
from preflearn.mobius.monotone.cube import peaks
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.mobius.problem import Problem
from tests.mobius.lp_twin import SHAPE_SETS, Twin, awkward, objective, steepest_fall

KNOWN = [
    MoreImportant("x2", "x1", 0.1),
    Complement("x3", "x4", 0.05),
    Required(["x1", "x2", "x3"], mass=-0.02),
    Forbidden(["x1", "x4"]),
]
HARD = planted_comparisons(planted_model(8), 200)


def central(data, shapes, penalty, margin=0.05, max_size=None, known=()):
    """The interior-point path alone, with nothing to fall back on."""
    problem = Problem.of(data, shapes, penalty, margin, max_size)
    best = Incumbent(problem, constraints_of(known, problem), True, math.inf)
    CentralGeneration(best).run()
    return best.model("", 0)


@given(
    seed=st.integers(0, 10**6),
    width=st.integers(3, 5),
    count=st.integers(1, 60),
    shapes=st.sampled_from(SHAPE_SETS),
    penalty=st.sampled_from([1.0, 0.01, 0.2, 50.0]),
    margin=st.sampled_from([0.05, 0.0, 0.5]),
    max_size=st.sampled_from([None, 2]),
)
def test_the_bounds_close_on_the_optimum(seed, width, count, shapes, penalty, margin, max_size):
    data = awkward(seed, width, count)
    model = central(data, shapes, penalty, margin, max_size)
    best, found = Twin(data, shapes, max_size).optimum(penalty, margin, True), model.certificate
    assert found.lower_bound - 1e-8 <= best <= found.objective + 1e-8
    assert found.gap < 1e-5 * max(best, 1)
    assert objective(model, data, penalty, margin) == pytest.approx(found.objective)
    assert steepest_fall(model) < 1e-10
    assert all(len(term.attributes) <= (max_size or 9) for term in model.terms)


@pytest.mark.parametrize("shapes", SHAPE_SETS)
@pytest.mark.parametrize("known", [(), KNOWN])
def test_it_proves_the_full_programs_optimum(shapes, known):
    data = planted_comparisons(planted_model(6), 120)
    full = solve(data, shapes, 0.1, 0.05, True, "lp", knowledge=known).certificate
    found = central(data, shapes, 0.1, known=known).certificate
    assert found.optimal
    assert found.objective == pytest.approx(full.objective, rel=1e-6)


@pytest.fixture(scope="module")
def full():
    return solve(HARD, "min", 0.1, 0.05, True, "lp")


def test_solve_hands_over_and_returns_no_dust(full, monkeypatch):
    runs, run = [], generation._Generation.run
    monkeypatch.setattr(generation, "_EASY_CUTS", 10)
    monkeypatch.setattr(generation._Generation, "run", lambda *x: runs.append(run(*x)) or runs[-1])
    model = solve(HARD, "min", 0.1, 0.05, True)
    assert runs == [True, False]
    assert model.certificate.optimal
    assert model.certificate.objective == pytest.approx(full.certificate.objective, rel=2e-7)
    assert min(abs(term.mass) for term in model.terms[8:]) > 1e-7


@pytest.mark.parametrize("stop", [TimeoutError, KeyboardInterrupt, np.linalg.LinAlgError])
def test_a_stop_leaves_true_bounds_and_a_breakdown_is_finished_by_pivots(stop, full, monkeypatch):
    calls, step = iter(range(25)), InteriorPoint.step

    def failing(*arguments):
        if next(calls, None) is None:
            raise stop
        return step(*arguments)

    monkeypatch.setattr(generation, "_EASY_CUTS", 10)
    monkeypatch.setattr(InteriorPoint, "step", failing)
    model = solve(HARD, "min", 0.1, 0.05, True)
    found, best = model.certificate, full.certificate.objective
    assert found.optimal == (stop is np.linalg.LinAlgError)
    assert 0 < found.lower_bound - 1e-8 < best < found.objective + 1e-8
    assert steepest_fall(model) < 1e-10


@pytest.mark.parametrize("stop", [TimeoutError, KeyboardInterrupt])
def test_a_model_that_is_stopped_early_loses_its_tiny_terms(stop, monkeypatch):
    price, before = CentralGeneration._price, []

    def failing(self):
        best = self.best
        if best.objective < 1.02 * best.lower_bound:
            before.extend([best.objective, len(best.masses), min(map(abs, best.masses.values()))])
            raise stop
        return price(self)

    monkeypatch.setattr(generation, "_EASY_CUTS", 10)
    monkeypatch.setattr("preflearn.mobius.columns.central._LATE_SECONDS", 1e6)
    monkeypatch.setattr(CentralGeneration, "_price", failing)
    model = solve(HARD, "min", 0.1, 0.05, True, time_limit=math.inf)
    assert model.size < 0.85 * before[1]
    assert min(abs(term.mass) for term in model.terms[8:]) > 10 * before[2]
    assert model.certificate.objective == pytest.approx(objective(model, HARD, 0.1, 0.05))
    assert model.certificate.objective <= 1.01 * before[0]
    assert steepest_fall(model) < 1e-10


@given(st.lists(st.integers(-2, 3), min_size=16, max_size=16))
def test_peaks_hold_the_highest_corner_and_none_below_a_neighbour(heights):
    table = np.array(heights, dtype=float)
    found = peaks(table, 0.0, 16)
    assert table[found].max(initial=0) == max(table.max(), 0)
    assert (table[found[:, None] ^ [1, 2, 4, 8]] <= table[found, None]).all()
