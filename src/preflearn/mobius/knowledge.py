"""What the analyst already knows, as linear constraints on the masses.

Importance is the Shapley value, and the importances sum to 1. Two attributes complement each other
where their Shapley interaction index is positive, and are substitutes where it is negative.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.attributes import one_or_many
from preflearn.errors import PreflearnError, list_some, require_choice, require_size
from preflearn.mobius.notation import typed_set
from preflearn.mobius.problem import Problem
from preflearn.utility.indices import shares
from preflearn.utility.masses import Masses
from preflearn.utility.sets import TermKey
from preflearn.utility.terms import SHAPES, Members, Shape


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


class Knowledge(ABC):
    """A statement about the model. Its ``str`` says it in words."""

    @abstractmethod
    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        """The statement in the problem's own terms."""

    def _members(self, problem: Problem, *names: str) -> Members:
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

    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        i, j = self._members(problem, self.first, self.second)
        yield Constraint(self, require_size("by", self.by), indices=((i, i, 1), (j, j, -1)))


@dataclass(frozen=True)
class Importance(Knowledge):
    """Bounds on one attribute's importance."""

    attribute: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        words = " and ".join(f"{word} {bound}" for word, bound in bounds if bound is not None)
        return f"the importance of {self.attribute} is {words or 'bounded'}"

    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        (i,) = self._members(problem, self.attribute)
        if self.at_least is None and self.at_most is None:
            raise PreflearnError(f'"{self}": give at_least, at_most or both')
        for sign, bound in ((1, self.at_least), (-1, self.at_most)):
            if bound is not None:
                yield Constraint(self, sign * _number(self, bound), sign, indices=((i, i, 1),))


@dataclass(frozen=True)
class _Interaction(Knowledge):
    first: str
    second: str
    by: float = 0.01
    sign: ClassVar[int]

    def __str__(self) -> str:
        verb = "complement" if self.sign > 0 else "replace"
        return f"{self.first} and {self.second} {verb} each other"

    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        i, j = sorted(self._members(problem, self.first, self.second))
        yield Constraint(self, require_size("by", self.by), self.sign, indices=((i, j, 1),))


class Complement(_Interaction):
    """Each attribute adds more when the other is good: their interaction is ``by`` or more."""

    sign = 1


class Substitute(_Interaction):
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

    def _keys(self, problem: Problem) -> tuple[TermKey, ...]:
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

    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        if not (keys := self._keys(problem)):
            raise PreflearnError(f'"{self}": the shapes or max_size do not allow that term')
        mass = _number(self, self.mass)
        yield Constraint(self, abs(mass), -1 if mass < 0 else 1, terms=keys)


class Forbidden(_OnTerm):
    """The term has no mass. Without a ``shape``, it has none in any shape."""

    def __str__(self) -> str:
        return f"{self._term()} is forbidden"

    def constraints(self, problem: Problem) -> Iterator[Constraint]:
        keys = self._keys(problem)
        for terms in [keys] if len(self.attributes) == 1 else [(key,) for key in keys]:
            yield from (Constraint(self, 0.0, sign, terms=terms) for sign in (1, -1))


def constraints_of(
    knowledge: Iterable[Knowledge] | Knowledge | None, problem: Problem
) -> list[Constraint]:
    """Check the statements against the problem and turn them into constraints."""
    constraints: list[Constraint] = []
    for statement in () if knowledge is None else one_or_many(knowledge):
        if not isinstance(statement, Knowledge):
            raise PreflearnError(
                "knowledge takes MoreImportant, Importance, Complement, Substitute, Required and "
                f"Forbidden from preflearn.mobius; got {statement!r}"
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


def _number(statement: Knowledge, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise PreflearnError(f'"{statement}": {value!r} is not a number')
    return float(value)
