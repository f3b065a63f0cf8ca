"""Weighted majority (Littlestone and Warmuth, 1994) of every table over every small parent set."""

from math import comb, log

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.net import CPNet
from preflearn.elicit.nets.variable_sets import VariableSets, log_prior, pair_number
from preflearn.errors import PreflearnError

DISCOUNT = 1 / 9
"""What is left of a table's weight when it errs."""


def mistake_bound(net: CPNet, max_parents: int = 3, wrong: int = 0) -> float:
    """The most mistakes on swaps that ``net`` entails, in any order, if ``wrong`` are reversed.

    >>> from preflearn.cpnet.planted import planted_net
    >>> round(mistake_bound(planted_net(10, 3)))
    160
    """
    tables = net.tables
    most = min(max_parents, len(tables) - 1)
    if max(map(len, tables.parents)) > most or not tables.acyclic:
        raise PreflearnError(
            f"the bound holds for acyclic nets with at most {most} parents a variable"
        )
    nats = sum(
        len(cpt) * comb(size, 2) * log(2) - log_prior(len(tables) - 1, len(parents), most)
        for parents, cpt, size in zip(tables.parents, tables.cpts, tables.sizes, strict=True)
    )
    return (nats - wrong * log(DISCOUNT)) / log(2 / (1 + DISCOUNT))


class WeightedMajority:
    """The vote on one variable's swaps.

    A table's weight is a product over its statements, so the weights of all tables over a parent
    set need only one margin a statement. A mistake leaves at most (1 + DISCOUNT) / 2 of the total.
    """

    def __init__(self, sizes: tuple[int, ...], variable: int, most: int) -> None:
        self.sets = VariableSets(sizes, np.delete(np.arange(len(sizes)), variable), most)
        self.variable, self.weights = variable, self.sets.prior.copy()
        self.margins = np.zeros((comb(sizes[variable], 2), len(self.sets)), dtype=np.int32)

    def difference(self, first: Ints, second: Ints) -> float:
        """The weight for ``first`` less that for ``second``."""
        return float(np.exp(self.weights - self.weights.max()) @ self._leanings(first, second)[0])

    def update(self, better: Ints, worse: Ints) -> None:
        """Discount the tables that said otherwise."""
        leanings, cells, sign = self._leanings(better, worse)
        self.weights += np.log1p(leanings * (1 - DISCOUNT) / (1 + DISCOUNT))
        self.margins[cells] += sign

    def _leanings(self, first: Ints, second: Ints) -> tuple[Floats, tuple[int, Ints], int]:
        x, y = int(first[self.variable]), int(second[self.variable])
        cells = pair_number(min(x, y), max(x, y)), self.sets.cells(first)
        sign = 1 if x > y else -1
        return np.tanh(self.margins[cells] * (-sign * log(DISCOUNT) / 2)), cells, sign
