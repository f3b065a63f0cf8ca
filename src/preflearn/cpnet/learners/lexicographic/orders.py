"""An order of importance in which stretches may depend on an earlier variable."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias


class Branch(NamedTuple):
    """The same variables in one order for each value of ``selector``."""

    selector: int
    orders: tuple["Order", ...]


Order: TypeAlias = tuple[int | Branch, ...]
When: TypeAlias = tuple[tuple[int, int], ...]


def variables_in(order: Order) -> frozenset[int]:
    """All that an order holds."""
    inner = ([x] if isinstance(x, int) else variables_in(x.orders[0]) for x in order)
    return frozenset(variable for own in inner for variable in own)


def places_in(
    order: Order, when: When = (), earlier: Order = ()
) -> Iterator[tuple[int, When, Order]]:
    """Each place of a variable: the branches that lead there, and what comes before it."""
    for at, item in enumerate(order):
        if isinstance(item, int):
            yield item, when, earlier + order[:at]
        else:
            for value, own in enumerate(item.orders):
                yield from places_in(own, (*when, (item.selector, value)), earlier + order[:at])
