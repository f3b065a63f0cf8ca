import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import PreflearnError
from preflearn.mobius import choquet_kernel, multilinear_kernel, weighted_gram
from preflearn.mobius.irls import gram

REDUCE = {"min": np.min, "max": np.max, "product": np.prod}


def features(values, shape):
    """A column for every mask; that of the empty set is 0."""
    width = values.shape[1]
    sets = [[j for j in range(width) if mask >> j & 1] for mask in range(1, 1 << width)]
    columns = [REDUCE[shape](values[:, members], axis=1) for members in sets]
    return np.column_stack([np.zeros(len(values)), *columns])


@given(st.integers(1, 7), st.integers(0, 99), st.sampled_from([0, 1, 9]))
def test_kernels_are_inner_products_of_features(width, seed, digits):
    a, b = (
        np.random.default_rng([seed, n]).uniform(-1, 2, (n, width)).round(digits) for n in (3, 4)
    )
    for shape, found in [
        ("product", multilinear_kernel(a, b)),
        ("min", choquet_kernel(a, b)),
        ("max", choquet_kernel(a, b, "max")),
    ]:
        np.testing.assert_allclose(found, features(a, shape) @ features(b, shape).T, atol=1e-9)


@pytest.mark.parametrize("shape", REDUCE)
@pytest.mark.parametrize("lookup_cost", [0, np.inf], ids=["lookups", "blocks"])
@pytest.mark.parametrize("width", [1, 2, 5, 10])
def test_weighted_gram_matrices(monkeypatch, shape, lookup_cost, width):
    monkeypatch.setattr(gram, "_LOOKUP_COST", lookup_cost)
    monkeypatch.setattr(gram, "_BLOCK_VALUES", 1)
    rng = np.random.default_rng(width)
    values, weights = rng.random((6, width)).round(1), rng.random(1 << width).round(1)
    explicit = features(values, shape)
    expected = (explicit * weights) @ explicit.T
    np.testing.assert_allclose(weighted_gram(values, weights, shape), expected, atol=1e-9)


def test_kernels_work_past_64_attributes():
    for kernel in (choquet_kernel, multilinear_kernel):
        assert kernel(np.ones((1, 80)))[0, 0] == pytest.approx(2.0**80 - 1)


def test_columns_are_matched_by_name():
    assert choquet_kernel({"a": [1], "b": [0]}, {"b": [0], "a": [1]}).tolist() == [[1.0]]


@pytest.mark.parametrize("weights", [[1, 1, 1], [1, 1, -1, 1], [1, 1, np.nan, 1], list("abcd")])
def test_weights_are_checked(weights):
    with pytest.raises(PreflearnError, match="4 weights"):
        weighted_gram([[0.5, 0.5]], weights)
