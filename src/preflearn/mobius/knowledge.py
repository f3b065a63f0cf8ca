"""What the analyst already knows, as linear constraints on the masses.

Importance is the Shapley value, and the importances sum to 1. Two attributes complement each other
where their Shapley interaction index is positive, and are substitutes where it is negative.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Protocol

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.attributes import one_or_many
from preflearn.errors import PreflearnError, list_some, require_choice, require_size
from preflearn.mobius.notation import typed_set
from preflearn.utility.indices import shares
from preflearn.utility.masses import Masses
from preflearn.utility.sets import TermKey
from preflearn.utility.terms import SHAPES, Members, Shape


class ModelForm(Protocol):
    """The terms that a model may have."""

    @property
    def names(self) -> tuple[str, ...]:
        """The attributes' names."""

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes of its terms."""

    @property
    def max_size(self) -> int:
        """The most attributes in a term."""


@dataclass(frozen=True)
class Constraint:
    """``sign`` times the sum of some indices and masses is at least ``bound``.

    ``indices`` are (i, i, factor) for an importance and (i, j, factor), i < j, for an interaction.
    """

    source: "Knowledge"
    bound: float
    sign: int = 1
    indices: tuple[tuple[int, int, float], ...] = ()
    terms: tuple[TermKey, ...] = ()

    @property
    def sets(self) -> list[Members]:
        """The sets of two or more attributes that it speaks of."""
        pairs = [(i, j) for i, j, _ in self.indices if i != j]
        return [*pairs, *(key.members for key in self.terms if len(key.members) > 1)]


class Knowledge(ABC):
    """A statement about the model. Its ``str`` says it in words."""

    @abstractmethod
    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        """The statement in the problem's own terms."""

    def _members(self, problem: ModelForm, *names: str) -> Members:
        if not names:
            raise PreflearnError("a required or forbidden term must name its attributes")
        members = tuple(typed_set([name], problem.names)[0] for name in names)
        if len(set(members)) < len(names):
            raise PreflearnError(f'"{self}": it must name different attributes')
        return members


@dataclass(frozen=True)
class MoreImportant(Knowledge):
    """The importance of ``first`` exceeds that of ``second`` by at least ``by``.

    >>> print(MoreImportant("safety", "price"))
    safety matters more than price
    """

    first: str
    second: str
    by: float = 0.01

    def __str__(self) -> str:
        return f"{self.first} matters more than {self.second}"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        i, j = self._members(problem, self.first, self.second)
        yield Constraint(self, require_size("by", self.by), indices=((i, i, 1), (j, j, -1)))


@dataclass(frozen=True)
class EquallyImportant(Knowledge):
    """The two importances differ by at most ``within``."""

    first: str
    second: str
    within: float = 0.05

    def __str__(self) -> str:
        return f"{self.first} and {self.second} are about equally important"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        i, j = self._members(problem, self.first, self.second)
        within = require_size("within", self.within)
        for sign in (1, -1):
            yield Constraint(self, -within, sign, indices=((i, i, 1), (j, j, -1)))


@dataclass(frozen=True)
class Importance(Knowledge):
    """Bounds on one attribute's importance."""

    attribute: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        return f"the importance of {self.attribute} is {_bound_words(self.at_least, self.at_most)}"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        (i,) = self._members(problem, self.attribute)
        return _between(self, i, i, self.at_least, self.at_most)


@dataclass(frozen=True)
class Interaction(Knowledge):
    """Bounds on the interaction index of two attributes, which lies between -1 and 1."""

    first: str
    second: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        words = _bound_words(self.at_least, self.at_most)
        return f"the interaction of {self.first} and {self.second} is {words}"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        i, j = sorted(self._members(problem, self.first, self.second))
        return _between(self, i, j, self.at_least, self.at_most)


@dataclass(frozen=True)
class MoreInteraction(Knowledge):
    """The interaction index of the pair ``first`` exceeds that of ``second`` by at least ``by``.

    Signs count: of two pairs of substitutes, the weaker comes first.
    """

    first: Sequence[str]
    second: Sequence[str]
    by: float = 0.01

    def __post_init__(self) -> None:
        for side in ("first", "second"):
            object.__setattr__(self, side, one_or_many(getattr(self, side)))

    def __str__(self) -> str:
        first, second = (" and ".join(map(str, pair)) for pair in (self.first, self.second))
        return f"the interaction of {first} is above that of {second}"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        if len(self.first) != 2 or len(self.second) != 2:
            raise PreflearnError(f'"{self}": it must name two pairs of attributes')
        (i, j), (k, m) = (sorted(self._members(problem, *x)) for x in (self.first, self.second))
        yield Constraint(self, require_size("by", self.by), indices=((i, j, 1), (k, m, -1)))


@dataclass(frozen=True)
class _SignedInteraction(Knowledge):
    first: str
    second: str
    by: float = 0.01
    sign: ClassVar[int]

    def __str__(self) -> str:
        verb = "complement" if self.sign > 0 else "replace"
        return f"{self.first} and {self.second} {verb} each other"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        i, j = sorted(self._members(problem, self.first, self.second))
        yield Constraint(self, require_size("by", self.by), self.sign, indices=((i, j, 1),))


class Complement(_SignedInteraction):
    """Each attribute adds more when the other is good: their interaction is ``by`` or more."""

    sign = 1


class Substitute(_SignedInteraction):
    """Either attribute can stand in for the other: their interaction is ``-by`` or less."""

    sign = -1


@dataclass(frozen=True)
class _OnTerm(Knowledge):
    attributes: Sequence[str]
    shape: Shape | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", one_or_many(self.attributes))

    def _term(self) -> str:
        names = ", ".join(map(str, self.attributes))
        return f"{self.shape}({names})" if self.shape else f"the term on {names}"

    def _keys(self, problem: ModelForm) -> tuple[TermKey, ...]:
        """The terms meant, among those that the problem allows."""
        members = tuple(sorted(self._members(problem, *self.attributes)))
        if self.shape is not None:
            require_choice(f'"{self}": the shape', self.shape, SHAPES)
        return tuple(
            TermKey(shape, members)
            for shape in problem.shapes
            if len(members) == 1
            or (self.shape in (None, shape) and len(members) <= problem.max_size)
        )


@dataclass(frozen=True)
class Required(_OnTerm):
    """The term has at least this ``mass``; a negative ``mass`` asks for that much or less.

    Without a ``shape``, the masses of all shapes on these attributes count together.
    """

    mass: float = 0.01

    def __str__(self) -> str:
        return f"{self._term()} is required"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        if not (keys := self._keys(problem)):
            raise PreflearnError(f'"{self}": the shapes or max_size do not allow that term')
        mass = _number(self, self.mass)
        yield Constraint(self, abs(mass), -1 if mass < 0 else 1, terms=keys)


class Forbidden(_OnTerm):
    """The term has no mass. Without a ``shape``, it has none in any shape."""

    def __str__(self) -> str:
        return f"{self._term()} is forbidden"

    def constraints(self, problem: ModelForm) -> Iterator[Constraint]:
        keys = self._keys(problem)
        for terms in [keys] if len(self.attributes) == 1 else [(key,) for key in keys]:
            yield from (Constraint(self, 0.0, sign, terms=terms) for sign in (1, -1))


def constraints_of(
    knowledge: Iterable[Knowledge] | Knowledge | None, problem: ModelForm
) -> list[Constraint]:
    """Check the statements against the problem and turn them into constraints."""
    constraints: list[Constraint] = []
    for statement in () if knowledge is None else one_or_many(knowledge):
        if not isinstance(statement, Knowledge):
            raise PreflearnError(
                "knowledge takes MoreImportant, Importance, Complement and the other statements "
                f"from preflearn.mobius; got {statement!r}"
            )
        constraints.extend(statement.constraints(problem))
    return constraints


def sources(constraints: Iterable[Constraint]) -> list[Knowledge]:
    """The statements behind some constraints, each once."""
    return list(dict.fromkeys(constraint.source for constraint in constraints))


def coefficients(constraints: Sequence[Constraint], keys: Sequence[TermKey], width: int) -> Floats:
    """What a unit of each term's mass adds to each constraint, as (terms, constraints)."""
    matrix = np.zeros((len(keys), len(constraints)))
    if not constraints:
        return matrix
    terms = Masses.of_keys(keys, width)
    own, pair = shares(terms, 1, "shapley"), shares(terms, 2, "shapley")
    for column, constraint in zip(matrix.T, constraints, strict=True):
        for i, j, factor in constraint.indices:
            column += factor * (own if i == j else pair) * terms.members[:, [i, j]].all(axis=1)
        if constraint.terms:
            column += [key in constraint.terms for key in keys]
        column *= constraint.sign
    return matrix


def bonus(
    constraints: Sequence[Constraint], multipliers: Floats, shape: Shape, width: int
) -> Floats | None:
    """The constraints' indices as `Pricer` takes them, or None if they add nothing."""
    matrix = np.zeros((width, width))
    for constraint, multiplier in zip(constraints, multipliers, strict=True):
        for i, j, factor in constraint.indices:
            sign = -constraint.sign if shape == "max" and i != j else constraint.sign
            matrix[i, j] += sign * factor * multiplier
    return matrix if matrix.any() else None


def infeasibility_message(constraints: Iterable[Constraint], monotone: bool) -> str:
    """The message for constraints that no model meets."""
    statements = list_some(sources(constraints))
    return (
        f"no {'monotone ' if monotone else ''}model meets all of these: {statements}. Fewer may be "
        "at fault; conflicts (preflearn conflicts) finds a smallest set to reconsider"
    )


def _bound_words(at_least: float | None, at_most: float | None) -> str:
    bounds = (("at least", at_least), ("at most", at_most))
    return " and ".join(f"{word} {x}" for word, x in bounds if x is not None) or "bounded"


def _between(
    statement: Knowledge, i: int, j: int, at_least: float | None, at_most: float | None
) -> Iterator[Constraint]:
    if at_least is None and at_most is None:
        raise PreflearnError(f'"{statement}": give at_least, at_most or both')
    for sign, bound in ((1, at_least), (-1, at_most)):
        if bound is not None:
            yield Constraint(statement, sign * _number(statement, bound), sign, ((i, j, 1),))


def _number(statement: Knowledge, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise PreflearnError(f'"{statement}": {value!r} is not a number')
    return float(value)
