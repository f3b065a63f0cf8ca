"""A set function held as masses on minima and maxima, and the ways to and from its full table.

A table has one entry for each set, at the number whose bit i says whether attribute i is in it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.errors import PreflearnError
from preflearn.utility.sets import TermKey, membership

MOST_TABULATED = 20
_ROUNDING = 1e-12


class Masses(NamedTuple):
    """A set's value sums the masses of the minima that it contains and the maxima that it meets."""

    members: Bools
    """(terms, attributes)."""
    mass: Floats
    maximum: Bools

    @classmethod
    def of_keys(cls, keys: Sequence[TermKey], attributes: int) -> Self:
        """A mass of 1 on each term, in their order. On sets, a product is a minimum."""
        maximum = np.array([key.shape == "max" for key in keys], dtype=bool)
        members = membership([key.members for key in keys], attributes)
        return cls(members, np.ones(len(keys)), maximum)

    @classmethod
    def from_terms(cls, terms: Iterable[tuple[TermKey, float]], attributes: int) -> Self:
        """From terms with their masses. Like terms are added; small sets come first."""
        sums: defaultdict[TermKey, float] = defaultdict(float)
        for (shape, members), mass in terms:
            maximum = shape == "max" and len(members) > 1
            sums[TermKey("max" if maximum else "min", tuple(sorted(members)))] += mass
        keys = [key for key, mass in sums.items() if abs(mass) > _ROUNDING]
        keys.sort(key=lambda key: (len(key.members), key.members, key.shape == "max"))
        return cls.of_keys(keys, attributes)._replace(mass=np.array([sums[key] for key in keys]))

    @classmethod
    def from_table(cls, values: Floats) -> Self:
        """The Möbius transform of a table."""
        mass = subset_sums(values, -1)
        sets = by_size(np.flatnonzero(np.abs(mass) > _ROUNDING), len(values).bit_length() - 1)
        return cls(sets, mass[positions(sets)], np.zeros(len(sets), dtype=bool))

    @property
    def sizes(self) -> Ints:
        """How many attributes each term has."""
        return np.asarray(self.members.sum(axis=1))

    def on_minima(self) -> Self:
        """The same function with each maximum written out by inclusion and exclusion."""
        terms: list[tuple[TermKey, float]] = []
        for members, mass, maximum in zip(*self, strict=True):
            columns = np.flatnonzero(members).tolist()
            if maximum:
                require_tabulable(len(columns))
            for size in range(1 if maximum else len(columns), len(columns) + 1):
                share = -mass if maximum and size % 2 == 0 else mass
                terms.extend((TermKey("min", part), share) for part in combinations(columns, size))
        return self.from_terms(terms, self.members.shape[1])

    def table(self) -> Floats:
        """The value of every set."""
        contained, missed = self.split_tables()
        return contained + float(self.mass[self.maximum].sum()) - missed

    def split_tables(self) -> tuple[Floats, Floats]:
        """For every set, the mass of the minima inside it and that of the maxima outside it."""
        count = self.members.shape[1]
        require_tabulable(count)
        minima, maxima = (
            np.bincount(positions(self.members), self.mass * kind, 1 << count).astype(np.float64)
            for kind in (~self.maximum, self.maximum)
        )
        return subset_sums(minima), subset_sums(maxima)[::-1]


def require_tabulable(attributes: int) -> None:
    """Refuse to list all the sets of too many attributes."""
    if attributes > MOST_TABULATED:
        raise PreflearnError(
            f"all the sets of {attributes} attributes are too many to list (the limit is "
            f"{MOST_TABULATED} attributes); the terms, the indices and single values have no limit"
        )


def subset_sums(table: Floats, sign: int = 1) -> Floats:
    """Each set's sum over its subsets; with a ``sign`` of -1, the inverse.

    >>> subset_sums(np.array([0.0, 1.0, 2.0, 4.0]))
    array([0., 1., 2., 7.])
    """
    sums = table.astype(np.float64)
    for bit in range(len(sums).bit_length() - 1):
        halves = sums.reshape(-1, 2, 1 << bit)
        halves[:, 1] += sign * halves[:, 0]
    return sums


def positions(members: Bools) -> Ints:
    """Where some sets stand in a table."""
    return np.asarray(members @ (1 << np.arange(members.shape[1])))


def by_size(places: Ints, attributes: int) -> Bools:
    """The sets at some places of a table, as (sets, attributes), the smallest first."""
    members = np.column_stack([places >> bit & 1 == 1 for bit in range(attributes)])
    return members[np.lexsort((-positions(members[:, ::-1]), np.bitwise_count(places)))]
