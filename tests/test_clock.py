import math
import time

import pytest

from preflearn import PreflearnError
from preflearn.clock import check_deadline, deadline_after


def test_a_limit_replaces_the_default_and_none_takes_it(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    found = [deadline_after(*given) for given in [(5, 60), (0, 60), (None, 60), (math.inf, 60)]]
    assert found == [105, 100, 160, math.inf]
    assert deadline_after(None) == math.inf
    check_deadline(100.0)
    with pytest.raises(TimeoutError):
        check_deadline(99.0)


@pytest.mark.parametrize("limit", [-1, math.nan, "soon"])
def test_a_limit_that_is_no_time_is_refused(limit):
    with pytest.raises(PreflearnError, match="time_limit must be 0 or more seconds"):
        deadline_after(limit)
