"""Propositional formulas, solved by CryptoMiniSat in short spells so that Ctrl-C is heard."""

import math
import threading
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Bools, Ints

CONFLICTS = 2_000
"""The solver's effort between two looks at the clock."""

# Some versions swap the handler of Ctrl-C in a call, and overlapping calls would not restore it.
_SOLVING = threading.Lock()


class Formula:
    """Clauses over the atoms 1, 2, ..., which may grow between calls. -x is "not x"."""

    def __init__(self) -> None:
        from pycryptosat import Solver

        self._solver = Solver()
        self._solution: Sequence[bool | None] = ()
        self.count = self.literals = 0

    def atoms(self, *shape: int) -> Ints:
        """An array of new atoms."""
        first, self.count = self.count + 1, self.count + math.prod(shape)
        if self.count >= first:  # The solver knows only the atoms that some clause has named.
            self._solver.add_clause([self.count, -self.count])
        return np.arange(first, self.count + 1).reshape(shape)

    def add(self, clause: Sequence[int]) -> None:
        """One clause."""
        self.literals += len(clause)
        self._solver.add_clause(list(map(int, clause)))

    def add_rows(self, clauses: Ints) -> None:
        """A clause for each row of a matrix."""
        if len(clauses):
            ended = np.zeros((len(clauses), clauses.shape[1] + 1), dtype=np.int32)
            ended[:, :-1] = clauses
            self.literals += clauses.size
            self._solver.add_clauses(ended.ravel())

    def add_each(self, *literals: ArrayLike) -> None:
        """A clause for each cell of some arrays that broadcast together."""
        self.add_rows(np.stack(np.broadcast_arrays(*literals), -1).reshape(-1, len(literals)))

    def one_of(self, count: int) -> list[int]:
        """New literals of which exactly one holds."""
        if count == 2:
            return [-(atom := int(self.atoms())), atom]
        atoms: list[int] = self.atoms(count).tolist()
        self.add(atoms)
        self.add_rows(-np.array(list(combinations(atoms, 2))))
        return atoms

    def attempt(self, assumptions: Sequence[int] = (), conflicts: int = CONFLICTS) -> bool | None:
        """Whether the clauses and assumptions can all hold; None after that many conflicts."""
        answer: bool | None
        with _SOLVING:
            answer, solution = self._solver.solve(
                list(map(int, assumptions)), confl_limit=conflicts
            )
        if answer:
            self._solution = solution
        return answer

    def holds(self, assumptions: Sequence[int], pause: Callable[[], None]) -> bool:
        """Attempts until there is an answer. ``pause`` comes before each, and may raise."""
        while True:
            pause()
            if (answer := self.attempt(assumptions)) is not None:
                return answer

    def truth(self, literals: ArrayLike) -> Bools:
        """Per literal: its value in the last solution."""
        signed = np.asarray(literals, dtype=np.int64)
        values = [self._solution[atom] for atom in np.abs(signed).ravel().tolist()]
        return np.asarray(np.array(values, dtype=bool).reshape(signed.shape) == (signed > 0))

    def witnesses(self, literals: Sequence[int]) -> bool:
        """Whether the last solution has all these literals."""
        known = len(self._solution)
        return all(abs(x) < known and self._solution[abs(x)] == (x > 0) for x in literals)

    def core(self) -> list[int]:
        """After a no: assumptions that cannot hold together."""
        return [-literal for literal in self._solver.get_conflict()]
