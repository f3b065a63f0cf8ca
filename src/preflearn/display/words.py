"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Sequence


def number(value: object) -> str:
    """A level as it is, or a number with the few digits that a reader needs.

    >>> number(1234.567), number(0.012345), number(2.0)
    ('1235', '0.01235', '2')
    """
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else str(value)


def percent(share: float) -> str:
    """A share that is never rounded up to certainty.

    >>> percent(0.784), percent(0.9996)
    ('78%', '99.9%')
    """
    return f"{math.floor(1000 * share) / 1000:.1%}" if 0.99 < share < 1 else f"{share:.0%}"


def joined(words: Sequence[str], last: str = "and") -> str:
    """``a, b and c``."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
