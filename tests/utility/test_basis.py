import numpy as np
import pytest

from preflearn.data.alternatives import as_alternatives
from preflearn.utility.basis import bases

COLUMNS = {
    "even": lambda rng: rng.uniform(-5, 5, 500),
    "few": lambda rng: rng.choice([1.0, 2.0, 7.0], 500),
    "skewed": lambda rng: rng.lognormal(0, 1.5, 500),
    "two tails": lambda rng: rng.standard_cauchy(500),
    "mostly 0": lambda rng: rng.random(500) * (rng.random(500) < 0.03),
}
pytestmark = [pytest.mark.parametrize("kind", COLUMNS), pytest.mark.parametrize("sign", [0, 1, -1])]


def basis_of(kind, sign):
    values = COLUMNS[kind](np.random.default_rng(0))
    return values, bases(as_alternatives({"x": values}), {"x": sign} if sign else {}, {})[0]


def test_evaluation_is_interpolation(kind, sign):
    values, basis = basis_of(kind, sign)
    wiggle = np.random.default_rng(0).normal(size=len(basis.points))
    each = *basis.functions(True), *basis.tail_functions(), *basis.conditions(True), basis.line
    for function in *each, wiggle:
        expected = np.interp(values, basis.points, function)
        assert basis.evaluate(function, values) == pytest.approx(expected, abs=1e-9)
        found = basis.value_function(function, tails=True).extrapolate(values)
        assert found == pytest.approx(expected, abs=1e-9)


def test_a_line_and_its_tails_lose_no_value(kind, sign):
    values, basis = basis_of(kind, sign)
    straight = (sign or 1) * basis.line + basis.tail_functions().sum(axis=0)
    found = basis.evaluate(straight, values) * (basis.knots[-1] - basis.knots[0])
    assert found - found[0] == pytest.approx(values - values[0])


def test_ramps_and_tails_span_every_broken_line_in_the_declared_direction(kind, sign):
    basis = basis_of(kind, sign)[1]
    functions = np.vstack([basis.functions(True), basis.tail_functions()])
    assert np.linalg.matrix_rank(np.diff(functions)) == len(functions) == len(basis.points) - 1
    assert ((sign or 1) * np.diff(basis.functions(True)) >= 0).all()
