import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import preflearn
from preflearn import Comparisons, PreflearnError
from preflearn.mobius import Required, ScoringModel, Term, solve, solver
from preflearn.mobius.columns import generation, simplex
from preflearn.mobius.columns.master import Master
from preflearn.mobius.planted import planted_comparisons, planted_model
from tests.mobius.lp_twin import SHAPE_SETS, Twin, awkward, objective, steepest_fall


def planted(width, count=200, shape="min"):
    return planted_comparisons(planted_model(width, shape), count)


def masses(model):
    return {(t.shape if t.attributes[1:] else "", t.attributes): t.mass for t in model.terms}


@pytest.mark.parametrize("method", ["columns", "lp"])
@pytest.mark.parametrize("monotone", [False, True])
@given(
    seed=st.integers(0, 10**6),
    width=st.integers(1, 5),
    count=st.integers(1, 60),
    shapes=st.sampled_from(SHAPE_SETS),
    penalty=st.sampled_from([1.0, 0.0, 0.01, 0.2, 50.0]),
    margin=st.sampled_from([0.05, 0.0, 0.5]),
    max_size=st.sampled_from([None, 1, 2]),
)
def test_optimum(method, monotone, seed, width, count, shapes, penalty, margin, max_size):
    data = awkward(seed, width, count)
    model = solve(data, shapes, penalty, margin, monotone, method, max_size=max_size)
    best = Twin(data, shapes, max_size).optimum(penalty, margin, monotone)
    assert model.certificate.optimal
    assert model.certificate.objective == pytest.approx(best, abs=1e-6)
    assert model.certificate.lower_bound == pytest.approx(best, abs=1e-6)
    assert objective(model, data, penalty, margin) == pytest.approx(best, abs=1e-6)
    assert sum(term.mass for term in model.terms) == pytest.approx(1)
    assert all(t.shape in shapes and len(t.attributes) <= (max_size or 9) for t in model.terms)
    assert not monotone or steepest_fall(model) < 1e-10


@pytest.mark.parametrize("shape", ["min", "max", "product"])
def test_searching_near_before_the_full_pass_ends_at_the_optimum(shape, monkeypatch):
    monkeypatch.setattr(generation, "_CHEAP_PASS", 0)
    data = awkward(4, 10, 150)
    certificate = solve(data, shape, 0.3).certificate
    assert certificate.optimal
    assert certificate.objective == pytest.approx(Twin(data, [shape]).optimum(0.3, 0.05), abs=1e-6)


@pytest.mark.parametrize("monotone", [False, True])
def test_pivoting_on_a_window_of_the_comparisons_and_on_strips(monotone, monkeypatch):
    monkeypatch.setattr("preflearn.mobius.columns.restricted._LEAST_WINDOW", 10)
    monkeypatch.setattr(simplex, "_CACHED_ENTRIES", 0)
    monkeypatch.setattr(simplex, "_STRIP_ROWS", 6)
    data = awkward(3, 5, 1200)
    narrow = solve(data, monotone=monotone).certificate
    assert narrow.optimal
    assert narrow.objective == pytest.approx(Twin(data, ["min"]).optimum(1, 0.05, monotone))


@pytest.mark.parametrize("status", [simplex.UNBOUNDED, simplex.UNFINISHED])
def test_highs_takes_over_when_the_pivots_fail(status, monkeypatch):
    monkeypatch.setattr(simplex.Tableau, "improve", lambda *_: (status, 10**4))
    data = awkward(3, 4, 60)
    certificate = solve(data, penalty=0.1, monotone=True).certificate
    assert certificate.optimal
    assert certificate.objective == pytest.approx(Twin(data, ["min"]).optimum(0.1, 0.05, True))


def test_constraint_generation_needs_few_of_the_constraints():
    data = planted(8)
    assert solve(data, monotone=True, method="lp").certificate.constraints == 8 * 2**7
    assert 0 < solve(data, monotone=True).certificate.constraints < 8 * 2**7 / 2
    assert solve(data).certificate.constraints == 0


def test_products_beside_minima_are_monotone_inside_the_cube():
    terms = [("min", ("x1",), 0.5), ("min", ("x2",), 0.5)]
    terms += [("min", ("x1", "x2"), 2.0), ("product", ("x1", "x2"), -2.0)]
    truth = ScoringModel(schema=planted_model(2).schema, terms=tuple(Term(*t) for t in terms))
    data = planted_comparisons(truth, 300, noise=0)
    assert steepest_fall(solve(data, ("min", "product"), 0.001, 0.01)) > 0.01
    assert steepest_fall(solve(data, ("min", "product"), 0.001, 0.01, monotone=True)) < 1e-10


EVERY = tuple(f"x{j}" for j in range(1, 9))
HURWICZ = [("min", EVERY, 0.5), ("max", EVERY, 0.5)]
MIX = [("min", EVERY[:3], 0.35), ("max", EVERY[3:5], 0.3), ("product", EVERY[5:], 0.35)]


@pytest.mark.parametrize(
    ("terms", "shapes"), [(HURWICZ, ("min", "max")), (MIX, ("min", "max", "product"))]
)
def test_hybrid_models_are_recovered(terms, shapes):
    truth = ScoringModel(schema=planted_model(8).schema, terms=tuple(Term(*t) for t in terms))
    found = masses(solve(planted_comparisons(truth, 2000, noise=0), shapes, 0.1, 0.002))
    wanted = masses(truth)
    assert max(abs(found.get(k, 0) - wanted.get(k, 0)) for k in found | wanted) < 0.08


def test_many_attributes_beat_the_planted_model_without_proof():
    data = planted(70, 300)
    certificate = solve(data).certificate
    assert certificate.objective < objective(planted_model(70), data, 1, 0.05)
    assert not certificate.optimal
    assert "unproven" in certificate.reason
    assert solve(data, max_size=2).certificate.optimal


@pytest.mark.parametrize("stop", [KeyboardInterrupt, TimeoutError])
@pytest.mark.parametrize(("monotone", "rounds"), [(False, 2), (True, 2), (True, 8)])
def test_a_stop_returns_a_valid_model_and_gap(stop, monotone, rounds, monkeypatch):
    data, calls, add_terms = planted(10), iter(range(rounds + 1)), Master.add_terms
    best = solve(data, penalty=0.3, monotone=monotone).certificate.objective

    def interrupted(master, keys):
        add_terms(master, keys)
        if next(calls, None) is None:
            raise stop

    monkeypatch.setattr(Master, "add_terms", interrupted)
    model = solve(data, penalty=0.3, monotone=monotone)
    certificate = model.certificate
    assert not certificate.optimal
    assert ("time limit" if stop is TimeoutError else "interrupted") in certificate.reason
    assert certificate.lower_bound < best < certificate.objective
    assert certificate.objective == pytest.approx(objective(model, data, 0.3, 0.05))
    assert steepest_fall(model) < 1e-10 if monotone else certificate.lower_bound > 0


@pytest.mark.parametrize("method", ["columns", "lp"])
def test_no_time_at_all_still_gives_a_model(method):
    data = planted(8)
    model = solve(data, method=method, time_limit=0)
    assert "time limit" in model.certificate.reason
    assert model.certificate.objective == pytest.approx(objective(model, data, 1, 0.05))


def test_the_order_of_rows_does_not_matter():
    data = awkward(1, 6, 60)
    assert solve(data, penalty=0).terms == solve(data.take(np.arange(60)[::-1]), penalty=0).terms


@pytest.mark.parametrize("method", ["columns", "lp"])
def test_a_huge_weight_on_a_sure_comparison_changes_nothing(method):
    data = planted(4, 40)
    better, worse = (data.alternatives.values[rows] for rows in (data.better, data.worse))
    better[0], worse[0] = 1, 0
    best = Twin(Comparisons(better, worse), ["min"]).optimum(0.1, 0.05)
    heavy = Comparisons(better, worse, weight=np.append(1e10, np.ones(39)))
    certificate = solve(heavy, penalty=0.1, method=method).certificate
    assert certificate.optimal
    assert (certificate.lower_bound, certificate.objective) == pytest.approx((best, best))


def test_the_full_lp_claims_no_optimum_that_its_model_misses():
    better, worse = np.random.default_rng(0).random((2, 150, 5)) ** 6
    data, shapes = Comparisons(better, worse), ("min", "max", "product")
    reached = solve(data, shapes, 0, 0.3).certificate.objective
    assert solve(data, shapes, 0, 0.3, method="lp").certificate.lower_bound < reached + 1e-6


def test_options_may_be_arrays_or_none():
    data = planted(3, 20)
    plain = solve(data, ("min", "max"), lower=["x1", "x2"])
    arrays = solve(data, np.array(["min", "max"]), lower=np.array(["x1", "x2"]), knowledge=None)
    assert arrays.terms == plain.terms


@pytest.mark.parametrize("method", ["columns", "lp"])
@pytest.mark.parametrize("factor", [1e-12, 1e7])
def test_weights_and_penalty_scale_together(factor, method):
    data = awkward(3, 6, 80)
    heavy = data.replace(weight=data.weight * factor)
    scaled = solve(heavy, penalty=0.2 * factor, method=method).certificate
    assert scaled.optimal
    assert scaled.objective / factor == pytest.approx(
        solve(data, penalty=0.2).certificate.objective
    )


def test_rescaled_models_take_the_users_units_and_are_saved(tmp_path):
    data = planted(2, 50)
    values = data.alternatives.values
    values[:2] = [[0, 0], [1, 1]]
    units = values * [-80, 4] + [100, 1]
    own = Comparisons(units[data.better], units[data.worse])
    solve(own, monotone=True, lower=["x1"]).save(tmp_path / "model.json")
    model = preflearn.load(tmp_path / "model.json")
    assert model.score(units) == pytest.approx(solve(data, monotone=True).score(values))
    assert model.certificate.optimal


def test_too_much_memory_is_refused_with_a_setting_that_works(monkeypatch):
    monkeypatch.setattr(solver, "memory", lambda: 10**7)
    with pytest.raises(PreflearnError, match=r'method="columns".*max_size=2'):
        solve(planted(25, 20), method="lp")
    assert solve(planted(25, 20), method="lp", max_size=2).certificate.optimal
    with pytest.raises(PreflearnError, match="max_size=1"):
        solve(planted(25, 1000))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shape": "mean"}, "shape must be"),
        ({"shape": ()}, "shape must be"),
        ({"method": "fast"}, "method must be"),
        ({"penalty": -1}, "penalty must be"),
        ({"margin": float("nan")}, "margin must be"),
        ({"margin": 1e300, "method": "irls"}, "margin must be at most"),
        ({"knowledge": [Required(3)]}, "no attribute '3'"),
        ({"knowledge": [Required([])]}, "must name its attributes"),
        ({"max_size": 0}, "max_size must be"),
        ({"time_limit": "soon"}, "time_limit must be"),
        ({"monotone": "no"}, "monotone must be"),
        ({"lower": ["price"]}, "no attribute .price."),
        ({"method": "irls", "monotone": True}, "IRLS takes neither"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(PreflearnError, match=words):
        solve(planted(3, 5), **options)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([0.5, 2.5], "row 1, column 'a': 2.5 is outside the declared range, 0 to 2"),
        ([0.5, np.nan], "row 1, column 'a'.*missing"),
    ],
)
def test_bad_values_are_named(column, words):
    with pytest.raises(PreflearnError, match=words):
        solve(Comparisons({"a": column}, {"a": [0.0, 0.0]}), ranges={"a": (0, 2)})


def test_a_category_gets_a_scale_from_the_comparisons():
    data = Comparisons({"colour": ["red", "blue"]}, {"colour": ["blue", "grey"]})
    assert solve(data, penalty=1).score({"colour": ["red", "blue", "grey"]}) == pytest.approx(
        [1, 0.5, 0]
    )
