"""Logit shares of the alternatives in a scenario."""

from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.errors import PreflearnError
from preflearn.utility.coefficients import NONE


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
    names = table.require_complete().labels()
    if not with_none or table.none is not None:
        return Alternatives(table.schema, table.values, table.source, names, table.none)
    values = np.vstack([table.values, np.full(len(table.schema), np.nan)])
    none = np.arange(len(values)) == len(table)
    return Alternatives(table.schema, values, table.source, np.append(names, NONE), none)
