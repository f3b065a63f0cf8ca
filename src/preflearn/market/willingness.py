"""Willingness to pay: average marginal effects, in units of a price."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.attributes import Level
from preflearn.errors import PreflearnError
from preflearn.progress import log
from preflearn.utility.draws import Utilities, intervals
from preflearn.utility.effects import Margins, marginal_effects
from preflearn.utility.identification import Identification

_LEAST_COST = 1e-15  # A draw in which price does not matter would pay any amount.


@dataclass(frozen=True)
class Payment:
    """The price that offsets ``value``: a level against the reference level, or "+1" of a number.

    There is no amount for what the data cannot tell.
    """

    attribute: str
    value: Level
    against: str
    amount: float | None
    low: float | None
    high: float | None


def willingness_to_pay(
    utilities: Utilities,
    price: str,
    margins: Margins,
    references: Mapping[str, Ints],
    identification: Identification,
) -> list[Payment]:
    """For an additive model these are the usual ratios of coefficients.

    ``references`` gives each level's reference level.
    """
    unknown, unit, estimated = identification.unknown, 1.0, price
    if price in unknown:
        if (original := unknown[price].copy_of) is None:
            raise PreflearnError(f"{unknown[price]}. It cannot serve as the price")
        estimated, unit = original, unknown[price].unit
    money = next(x for x in utilities.schema if x.name == estimated)
    if money.kind != "number" or len(utilities.points(money)) < 2:
        raise PreflearnError(f"{price!r} must be a number that varies to serve as the price")
    cost = -marginal_effects(utilities, money, margins) * unit
    estimate, least, _ = intervals(cost)[0]
    if estimate <= 0:
        raise PreflearnError(f"in this model a higher {price!r} is no worse, so it prices nothing")
    if least is not None and least <= 0:
        log.warning("%r may not matter at all, so the amounts have no bounds.", price)
        utilities, cost = utilities.head(0), cost[:1]
    payments = []
    prices = {estimated, *(name for name, x in unknown.items() if x.copy_of == estimated)}
    for attribute in (x for x in utilities.schema if x.name not in prices):
        amounts = marginal_effects(utilities, attribute, margins) / np.maximum(cost, _LEAST_COST)
        labels: list[tuple[Level, str]] = [("+1", "")]
        if attribute.kind != "number":
            against, levels = references[attribute.name], attribute.levels
            others = [k for k, reference in enumerate(against) if k != reference]
            amounts = np.pad(amounts, ((0, 0), (1, 0)))
            amounts = (amounts - amounts[:, against])[:, others]
            labels = [(levels[k], str(levels[against[k]])) for k in others]
        for label, row in zip(labels, intervals(amounts), strict=True):
            figures = (None, None, None) if attribute.name in unknown else row
            payments.append(Payment(attribute.name, *label, *figures))
    return payments
