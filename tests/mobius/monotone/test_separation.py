from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn.mobius.monotone import constraints, separation
from preflearn.mobius.problem import features
from preflearn.utility.sets import TermKey

WIDTH = 7
CORNERS = np.array(list(product([0.0, 1.0], repeat=WIDTH)))


def drawn(seed):
    rng = np.random.default_rng(seed)
    masses = {TermKey("min", (j,)): rng.random() * (seed % 4) for j in range(WIDTH)}
    for _ in range(15):
        members = tuple(sorted(rng.choice(WIDTH, rng.integers(2, 5), replace=False).tolist()))
        masses[TermKey(("min", "max")[rng.integers(2)], members)] = rng.normal(0.1, 0.3)
    return masses


def least_slopes(masses):
    scores = np.array(list(masses.values())) @ features(CORNERS.T, list(masses))
    return np.array([(scores[x == 1] - scores[x == 0]).min() for x in CORNERS.T])


@given(seed=st.integers(0, 10**6), bits=st.sampled_from([0, 3, 15]))
def test_cuts_and_repair_match_all_corners(seed, bits):
    masses = drawn(seed)
    with patch.object(separation, "_TABLE_BITS", bits):
        cuts, mended = separation.violated_cuts(masses, 1e-9, 3), separation.repair(masses)
        hurried = separation.repair(masses, deadline=0)
    falls = np.maximum(-least_slopes(masses), 0)
    assert {cut.attribute for cut in cuts} == set(np.flatnonzero(falls > 1e-9))
    assert (list(masses.values()) @ constraints.rises(cuts, list(masses), WIDTH) < 0).all()
    total = sum(masses.values()) + falls.sum()
    assert least_slopes(mended) == pytest.approx((least_slopes(masses) + falls) / total, abs=1e-12)
    assert least_slopes(hurried).min() > -1e-12
