"""Tables in memory as columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import Comparisons, PreflearnError
from preflearn.data.alternatives import as_alternatives
from preflearn.data.attributes import Attribute
from preflearn.data.cells import Cells
from preflearn.data.numbering import renumber
from preflearn.data.numerals import numeral

words = st.sampled_from(["Sea", "sea ", "None", "Park", " ", None])
columns = st.one_of(
    st.lists(words, min_size=1),
    st.lists(st.integers(-5, 5), min_size=1),
    st.lists(st.sampled_from([0.5, 2.0, -1e9]), min_size=1),
    st.lists(st.sampled_from([True, False, None]), min_size=1),
).filter(any)


@given(columns)
def test_frames_give_what_plain_lists_give(cells):
    plain = as_alternatives({"x": cells})
    for frame in (pl.DataFrame({"x": cells}), pd.DataFrame({"x": cells})):
        table = as_alternatives(frame)
        assert table.schema == plain.schema
        np.testing.assert_array_equal(table.values, plain.values)


def test_a_level_that_first_appears_far_down_is_found():
    table = as_alternatives(pl.DataFrame({"x": ["a"] * 5000 + [None, "b"]}))
    assert [table.row(row)["x"] for row in (0, 5000, 5001)] == ["a", None, "b"]


def test_declared_categories_stay_categories():
    sizes = pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True)
    table = as_alternatives(pd.DataFrame({"size": sizes, "brand": pd.Categorical([7, 3, 7])}))
    assert table.schema == (
        Attribute("size", "ordinal", ("S", "M", "L")),
        Attribute("brand", "category", (3, 7)),
    )
    np.testing.assert_array_equal(table.values, [[2, 1], [0, 0], [np.nan, 1]])


def test_gaps_among_integers_are_missing_not_zero():
    for frame in (pl.DataFrame({"x": [1, None]}), pd.DataFrame({"x": [1, None]}, dtype="Int64")):
        assert [as_alternatives(frame).row(row)["x"] for row in (0, 1)] == [1, None]


def test_a_models_schema_rules_over_what_the_text_looks_like():
    levels = (*map(str, range(10)), "many")
    schema = (Attribute("x", "category", levels),)
    assert as_alternatives({"x": levels}, schema).values[:, 0].tolist() == list(range(11))
    with pytest.raises(PreflearnError, match="row 10, column 'x': 'many'"):
        as_alternatives({"x": levels})


def test_the_two_sides_unite_their_levels():
    data = Comparisons(pl.DataFrame({"x": ["b", "c"]}), pd.DataFrame({"x": ["a", "B"]}))
    assert data.alternatives.values[:, 0].tolist() == [1, 2, 0, 1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1.0, np.inf]}, "row 1, column 'x': infinite"),
        ({"x": [10**400]}, "infinite"),
        ({"x": [1, 2], "y": [1]}, "differ in length"),
        (pl.DataFrame({"x": [[1], [2]]}), "one number or text a cell"),
        (np.zeros(3), "2-D array"),
    ],
)
def test_refusals_name_the_cause(table, message):
    with pytest.raises(PreflearnError, match=message):
        as_alternatives(table)


@given(st.lists(st.integers(-20, 20) | st.just(2**62)), st.sampled_from([np.int8, np.int64]))
def test_renumbered_are_those_of_a_sort(numbers, kind):
    values = (np.array(numbers * 9, dtype=np.int64) * 6).astype(kind)
    for ours, theirs in zip(renumber(values), np.unique(values, return_inverse=True), strict=True):
        assert ours.tolist() == theirs.tolist()


def test_ids_are_alike_however_they_are_typed():
    ids, codes = Cells.of([7, "7", "7.0", "7e+00", "07", None]).ids()
    assert (ids, codes.tolist()) == (["7", "07"], [0, 0, 0, 0, 1, -1])


@given(st.integers(-(10**10), 10**10), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numerals_read_back(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert numeral(written).value(".") == cents / 100
