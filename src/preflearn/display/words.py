"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools


def number(value: object, form: str = "") -> str:
    """A level as it is, or a number in some ``form``, or else with the digits that a reader needs.

    >>> number(1234.567), number(0.012345), number(2.0)
    ('1235', '0.01235', '2')
    """
    if isinstance(value, float) and not form:
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else format(value, form)


def percent(share: float) -> str:
    """A share that is never rounded up to certainty.

    >>> percent(0.784), percent(0.9996)
    ('78%', '99.9%')
    """
    return f"{math.floor(1000 * share) / 1000:.1%}" if 0.99 < share < 1 else f"{share:.0%}"


def join_words(words: Sequence[str], last: str = "and") -> str:
    """``a, b and c``."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def interval(low: float | None, high: float | None, form: str) -> str:
    """``(low to high)``, or nothing where there is none."""
    return "" if low is None else f"({low:{form}} to {high:{form}})"


def in_group(label: str, group: int | None) -> str:
    """A label with its group's number, where there are groups that never meet."""
    return f"{label} (group {group})" if group else label


def flagged_names(flags: Bools, names: Sequence[str]) -> NDArray[np.object_]:
    """For each row, the names of its flagged columns."""
    text = np.full(len(flags), "", dtype=object)
    for name, column in zip(names, flags.T, strict=True):
        text[column] = np.where(text[column] == "", name, text[column] + f", {name}")
    return text
