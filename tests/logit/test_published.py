import numpy as np
import pytest

from benchmarks.textbook import CASES, TOLERANCES, gaps


@pytest.mark.parametrize("name", CASES)
def test_logit_gives_the_known_estimates(name, shared):
    np.testing.assert_array_less(gaps(CASES[name], shared), TOLERANCES)
