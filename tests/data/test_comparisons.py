import numpy as np
import pandas as pd
import polars as pl
import pytest

from preflearn import Comparisons, PreflearnError
from preflearn.utility.values import ValueFunction

BETTER = {"price": [20, 25], "view": ["Sea", "Garden"]}
WORSE = {"view": ["Street", "sea "], "price": [30, 40]}


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    data = Comparisons(frame(BETTER), frame(WORSE))
    assert (len(data), data.attributes) == (2, ("price", "view"))
    assert data.alternatives.row(data.worse[1]) == {"price": 40, "view": "Sea"}


def test_arrays_get_numbered_names():
    assert Comparisons(np.ones((3, 2)), np.zeros((3, 2))).attributes == ("x1", "x2")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"worse": {"price": [1, 2]}}, "one lacks view"),
        ({"worse": {"price": [1], "view": ["a"]}}, "better has 2 rows, but worse has 1"),
        ({"worse": [1, 2]}, "data frame or a 2-D array"),
        ({"worse": WORSE | {"price": [1, np.inf]}}, "row 1, column 'price'"),
        ({"tie": [True]}, "tie needs one entry for each of 2"),
        ({"tie": [0, 2]}, "tie, row 1"),
        ({"weight": [1, -1]}, "weight, row 1"),
        ({"weight": ["a", "b"]}, "weight must hold numbers"),
        ({"weight": [0, 0]}, "no comparisons"),
        ({"group": ["a", None]}, "group, row 1"),
        ({"better": np.zeros((0, 2)), "worse": np.zeros((0, 2))}, "no comparisons"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(PreflearnError, match=message):
        Comparisons(**{"better": BETTER, "worse": WORSE} | changes)


def test_sampling_weights_add_no_evidence():
    data = Comparisons(BETTER, WORSE, weight=[1, 3], sampling_weight=[3000, 1000])
    assert data.influence().tolist() == [2, 2]


def test_a_scale_drops_idle_knots_and_continues_its_ends():
    scale = ValueFunction.through(np.array([0, 0.25, 0.5, 0.0]), (0.0, 1.0, 2.0, 3.0))
    assert scale.knots == (0, 2, 3)
    assert scale(np.array([-4.0, 4.0])).tolist() == [0, 0]
    assert scale.extrapolate(np.array([-4.0, 4.0])).tolist() == [-1, -0.5]
