"""Time limits. A deadline is a reading of `time.monotonic`."""

import math
import time
from numbers import Real

from preflearn.errors import PreflearnError


def deadline_after(time_limit: float | None, default: float = math.inf) -> float:
    """When ``time_limit`` seconds are over, or ``default`` seconds if it is None."""
    seconds = default if time_limit is None else time_limit
    if not (isinstance(seconds, Real) and seconds >= 0):
        raise PreflearnError(f"time_limit must be 0 or more seconds; got {seconds!r}")
    return time.monotonic() + seconds


def check_deadline(deadline: float) -> None:
    """Raise `TimeoutError` if it has passed."""
    if time.monotonic() > deadline:
        raise TimeoutError
