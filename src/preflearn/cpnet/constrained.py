"""Allowed outcomes in lexicographic order, stage by stage.

Each stage takes its best values that some allowed outcome still has, so no allowed outcome that
comes later can dominate. Indifferent values are taken as one class, and told apart last.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from preflearn.arrays import Ints
from preflearn.clock import check_deadline
from preflearn.cpnet.ranking import Ranking
from preflearn.cpnet.sat import Formula
from preflearn.cpnet.stages import Listing, Split, Stage

Forbidden: TypeAlias = Sequence[Mapping[int, Sequence[int]]]
"""No outcome may have, for every variable of one mapping, one of the values listed."""

_Class: TypeAlias = tuple[tuple[int, ...], Ints]
"""Variables, and rows of values for them that are equally good."""
_Pending: TypeAlias = tuple[Stage | _Class, ...]


def feasible_outcomes(
    ranking: Ranking, fixed: Mapping[int, int], forbid: Forbidden, deadline: float
) -> Iterator[Ints]:
    """Every allowed outcome, by depth-first search. Raises `TimeoutError` at the deadline."""
    constraints = _Constraints(ranking.tables.sizes, fixed, forbid, deadline)
    outcome = np.zeros(len(ranking.tables), dtype=np.int64)
    stack = [_choices(ranking, tuple(ranking.tables.stages), outcome)]
    chosen: list[int] = []
    while stack and constraints.satisfiable:
        check_deadline(deadline)
        del chosen[len(stack) - 1 :]
        if (choice := next(stack[-1], None)) is None:
            stack.pop()
            continue
        (variables, members), pending = choice
        if constraints.admit(chosen, variables, members):
            outcome[list(variables)] = members[0]
            if pending:
                stack.append(_choices(ranking, pending, outcome))
            else:
                yield outcome.copy()


def _choices(
    ranking: Ranking, pending: _Pending, outcome: Ints
) -> Iterator[tuple[_Class, _Pending]]:
    """The next stage's classes, best first, each with what is then left to choose."""
    while isinstance(first := pending[0], Split):
        pending = (*first.branches[outcome[first.selector]], *pending[1:])
    if not isinstance(first, Listing):
        return (((first[0], member[None]), pending[1:]) for member in first[1])
    setting = tuple(outcome[list(first.conditions)])
    heights, classes = first.heights[setting], first.classes[setting].ravel()
    scores = heights.ravel()
    if (variable := first.variables[0]) in ranking.local:
        scores = ranking.local[variable][ranking.tables.settings(variable, outcome[None])[0]]
    order = classes.argsort(kind="stable")
    order = order[np.argsort(-scores[order], kind="stable")]
    values = np.column_stack(np.unravel_index(order, heights.shape))
    ends = [0, *(np.flatnonzero(np.diff(classes[order])) + 1).tolist(), len(order)]
    found = ((first.variables, values[start:end]) for start, end in pairwise(ends))
    return ((own, pending[1:] + (own,) * (len(own[1]) > 1)) for own in found)


class _Constraints:
    """The fixed values and forbidden combinations, with the last allowed outcome as a witness."""

    def __init__(
        self, sizes: Sequence[int], fixed: Mapping[int, int], forbid: Forbidden, deadline: float
    ) -> None:
        self.formula, self.pause = Formula(), partial(check_deadline, deadline)
        self.fixed, self.bound = fixed, {v for combination in forbid for v in combination}
        self.holds = [self.formula.one_of(size) for size in sizes]
        self.switches: dict[tuple[tuple[int, ...], bytes], int] = {}
        for variable, value in fixed.items():
            self.formula.add([self.holds[variable][value]])
        for combination in forbid:
            others = (np.delete(self.holds[v], list(own)) for v, own in combination.items())
            self.formula.add([literal for own in others for literal in own])
        self.satisfiable = self.formula.holds((), self.pause)

    def admit(self, chosen: list[int], variables: tuple[int, ...], members: Ints) -> bool:
        """Add a class to the ``chosen`` literals; whether some allowed outcome has them all."""
        for column, variable in enumerate(variables):
            if variable in self.fixed:
                members = members[members[:, column] == self.fixed[variable]]
        if not len(members) or self.bound.isdisjoint(variables):
            chosen.append(0)
            return bool(len(members))
        chosen.append(self._literal(variables, members))
        assumed = [literal for literal in chosen if literal]
        return self.formula.witnesses(assumed) or self.formula.holds(assumed, self.pause)

    def _literal(self, variables: tuple[int, ...], members: Ints) -> int:
        if members.size == 1:
            return self.holds[variables[0]][int(members[0, 0])]
        if (key := (variables, members.tobytes())) not in self.switches:
            self.switches[key], each = int(self.formula.atoms()), self.formula.atoms(len(members))
            self.formula.add([-self.switches[key], *each])
            for variable, values in zip(variables, members.T, strict=True):
                self.formula.add_each(-each, np.take(self.holds[variable], values))
        return self.switches[key]
