"""What each family's interactions are made of, and the search for those that would gain."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from preflearn.arrays import Floats
from preflearn.logit.encoding import KEPT_VALUES, Encoding
from preflearn.utility.families import FAMILIES
from preflearn.utility.terms import Members, Shape, Term, combine

if TYPE_CHECKING:
    from preflearn.pricing.pricer import Pricer

_BLOCK = 1 << 16  # Alternatives at a time, so that their values stay in the processor's cache.
_LARGEST_CONDITION = 4
_MOST_CONDITIONS = 120  # Beyond, a number is only high or low: the search costs their square.
_KEPT_FAMILIES = 4 * KEPT_VALUES  # In values of the table: a pricer keeps several copies.


class Factors:
    """Functions whose ``shape`` makes interactions. Factor k is ``functions[k]`` of ``owners[k]``.

    ``sign`` is the sign of the interactions' masses; 0 allows either.
    """

    def __init__(
        self,
        encoding: Encoding,
        factors: Sequence[tuple[int, Floats]],
        shape: Shape,
        sign: int,
        largest: int | None = None,
    ) -> None:
        self.owners, self.functions = [j for j, _ in factors], [x for _, x in factors]
        self.shape, self.sign, self._encoding, self._largest = shape, sign, encoding, largest

    def column(self, members: Members) -> Floats:
        """One interaction's value for every alternative."""
        column = np.empty(len(self._encoding.table))
        for start in range(0, len(column), _BLOCK):
            rows = slice(start, start + _BLOCK)
            column[rows] = combine(self.shape, (self._column(k, rows) for k in members))
        return column

    def term(self, members: Members, mass: float) -> Term:
        """One interaction in the attributes' own names and units."""
        bases = [self._encoding.bases[self.owners[k]] for k in members]
        functions = (
            x.value_function(self.functions[k]) for x, k in zip(bases, members, strict=True)
        )
        return Term(self.shape, tuple(x.attribute.name for x in bases), mass, tuple(functions))

    def gainers(
        self, pull: Floats, seeds: Sequence[Members], floor: float, count: int
    ) -> list[tuple[Members, int]]:
        """Up to ``count`` sets with their signs, whose column times ``pull`` exceeds ``floor``."""
        weights = -pull if self.sign < 0 else pull
        return self._with_signs(
            self._pricer.near(weights, seeds, floor, count, not self.sign, steps=1)
        )

    def scorers(
        self, pull: Floats, seeds: Sequence[Members], floor: float, count: int
    ) -> list[tuple[Members, int]]:
        """The same for columns of about unit variance, among pairs and the seeds' neighbours.

        So a rare condition has the same chance as a common one.
        """
        from preflearn.pricing.blocks import best_extensions

        bases = {seed for seed in seeds if len(seed) < (self._largest or len(self.owners))}
        bases |= {x for seed in seeds if seed[2:] for x in combinations(seed, len(seed) - 1)}
        weights = -pull if self.sign < 0 else pull
        return self._with_signs(
            best_extensions(self._columns, self.shape, weights, bases, floor, count, not self.sign)
        )

    def _with_signs(self, priced: list[tuple[Members, float]]) -> list[tuple[Members, int]]:
        return [(x, self.sign or int(np.sign(gain))) for x, gain in priced if self._allows(x, gain)]

    def _allows(self, members: Members, gain: float) -> bool:
        """Two conditions on one attribute are a curve; a cost could undo a declared direction."""
        owners = {self.owners[member] for member in members}
        declared = any(self._encoding.bases[j].direction for j in owners)
        return len(owners) == len(members) and (gain > 0 or not declared)

    def _column(self, k: int, rows: slice = slice(None)) -> Floats:
        return self._encoding.column(self.owners[k], self.functions[k], rows)

    def _columns(self, rows: slice) -> Floats:
        return np.array([self._column(k, rows) for k in range(len(self.owners))])

    @cached_property
    def _pricer(self) -> "Pricer":
        from preflearn.pricing.pricer import Pricer

        return Pricer(self._columns(slice(None)).T, self.shape, self._largest)


class Interaction(NamedTuple):
    """A set of factors, counted with ``sign``. ``kind`` is their place among `family_factors`."""

    kind: int
    members: Members
    sign: int


def family_factors(
    encoding: Encoding, family: str, orientation: dict[int, Floats]
) -> list[Factors]:
    """``orientation`` holds each attribute's value function, from its worst value to its best.

    With masses of 0 or more, minima, maxima and products of those are monotone, and so is a cost
    on the product of their shortfalls.
    """
    form = FAMILIES[family]
    key = family, b"".join(x.tobytes() for x in orientation.values() if form.capacity)
    if isinstance(found := encoding.shared.get(key), list):  # Folds mostly agree on them.
        return found
    if form.capacity:
        found = [Factors(encoding, list(orientation.items()), shape, 1) for shape in form.shapes]
        if "product" in form.shapes:
            found.append(
                Factors(encoding, [(j, 1 - x) for j, x in orientation.items()], "product", -1)
            )
    else:
        found = [
            Factors(encoding, conditions(encoding), x, 0, _LARGEST_CONDITION) for x in form.shapes
        ]
    if (len(encoding.shared) + 1) * 8 * encoding.values.size > _KEPT_FAMILIES:
        encoding.shared.clear()
    encoding.shared[key] = found
    return found


def conditions(encoding: Encoding) -> list[tuple[int, Floats]]:
    """Such as "is fish" and "is cheap". What is constant within tasks can still be a condition."""
    unknown = encoding.identification.unknown
    usable = [
        (j, basis)
        for j, basis in enumerate(encoding.bases)
        if (name := basis.attribute.name) not in unknown or not unknown[name].copy_of
    ]
    found = [(j, x) for j, basis in usable for x in basis.conditions(stepped=True)]
    if len(found) > _MOST_CONDITIONS:
        found = [(j, x) for j, basis in usable for x in basis.conditions(stepped=False)]
    return found
