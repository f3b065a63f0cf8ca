"""Logit shares of the alternatives in a scenario."""

from dataclasses import dataclass, replace

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.errors import PreflearnError


@dataclass(frozen=True)
class Share:
    """An alternative's share of choices, with a 95% interval for a pooled model."""

    alternative: str
    share: float
    low: float | None
    high: float | None


def logit_shares(log_odds: Floats) -> Floats:
    """Shares along the last axis.

    >>> logit_shares(np.log([1.0, 3.0]))
    array([0.25, 0.75])
    """
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def on_offer(table: Alternatives, with_none: bool) -> Alternatives:
    """A scenario's named alternatives; ``with_none``, "none of these" is always among them."""
    if not len(table):
        raise PreflearnError(f"{table.source} has no alternatives")
    table = replace(table, names=table.require_complete().labels(), lines=None)
    return table.with_none() if with_none and table.none is None else table
