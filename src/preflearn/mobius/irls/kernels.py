"""The multilinear and Choquet kernels: inner products over all non-empty sets of attributes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Floats
from preflearn.data.alternatives import as_alternatives
from preflearn.data.attributes import Attribute
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, require_choice
from preflearn.mobius.irls.gram import Differences, minimum_sums, product_sums
from preflearn.utility.terms import SHAPES, Shape


def multilinear_kernel(a: Table, b: Table | None = None) -> Floats:
    """The sum over sets of the two products, as (rows of ``a``, rows of ``b``); O(n) an entry.

    >>> multilinear_kernel([[1.0, 0.5]], [[1.0, 1.0]])
    array([[2.]])
    """
    return product_sums(*_tables(a, b))


def choquet_kernel(
    a: Table, b: Table | None = None, shape: Literal["min", "max"] = "min"
) -> Floats:
    """The sum over sets of the two minima (or maxima), as above; O(n^2) an entry.

    Tehrani, Strickert and Hüllermeier (2014), The Choquet kernel for monotone data.

    >>> choquet_kernel([[1.0, 0.5]], [[1.0, 1.0]], "max")
    array([[2.5]])
    """
    require_choice("shape", shape, ("min", "max"))
    first, second = _tables(a, b)
    return minimum_sums(first, second) if shape == "min" else minimum_sums(-first, -second)


def weighted_gram(a: Table, weights: ArrayLike, shape: Shape = "min") -> Floats:
    """The kernel between the rows of ``a`` with a weight of 0 or more for each set.

    ``weights`` has 2^n entries: bit i of a position says whether column i is in the set. The empty
    set's weight is ignored. Minima and maxima take O(n 2^n) once and O(n^2) an entry.

    >>> weighted_gram([[1.0, 0.5]], [0, 0, 0, 4])
    array([[1.]])
    """
    require_choice("shape", shape, SHAPES)
    values, _ = _tables(a, None)
    count, width = values.shape
    table = np.asarray(weights)
    fits = table.shape == (1 << width,) and table.dtype.kind in "biuf"
    if not fits or not (np.isfinite(table) & (table >= 0)).all():
        raise PreflearnError(
            f"{width} attributes need {1 << width:,} weights of 0 or more, one for each set"
        )
    with_origin = np.vstack([values, np.zeros(width)])  # The origin's features are all 0.
    rows = Differences(with_origin, np.arange(count), np.full(count, count), shape)
    return rows.gram(table.astype(np.float64))


def _tables(a: Table, b: Table | None) -> tuple[Floats, Floats]:
    schema = tuple(Attribute(name) for name in as_alternatives(a, source="a").attributes)
    first = as_alternatives(a, schema, "a").require_complete()
    second = first if b is None else as_alternatives(b, schema, "b").require_complete()
    return np.ascontiguousarray(first.values), np.ascontiguousarray(second.values)
