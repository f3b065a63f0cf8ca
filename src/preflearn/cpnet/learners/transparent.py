"""Algorithms 1 and 2 of Dimopoulos, Michael and Athienitou (2009).

With k = 0, 1, ..., place any variable for which at most k placed variables, as parents, admit a
table. The net entails every comparison (Theorem 2), and is found whenever some net with as few
parents entails them transparently (Theorem 3).
"""

import numpy as np

from preflearn.arrays import Bools
from preflearn.cpnet.learners.create_cpt import create_cpt
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_search import ParentSearch
from preflearn.cpnet.learners.parent_sets import ParentSet, table_shape
from preflearn.cpnet.tables import MOST_CELLS, Outweighs
from preflearn.progress import advance

_CHEAP_PARENTS = 3  # Larger sets are searched only if all placed variables together would do.


class OutOfTimeError(Exception):
    """Unwinds a search at its time limit."""


class Algorithm1:
    """One run of Algorithm 1. ``parent_sets`` holds the variables placed so far, in that order."""

    def __init__(self, evidence: Evidence, limits: Limits) -> None:
        self.evidence, self.limits = evidence, limits
        self.search = ParentSearch(evidence, self.pause)
        self.parent_sets: dict[int, ParentSet] = {}
        self.most_parents = 0
        self.timed_out = self.too_large = False
        self._placed = np.zeros(len(evidence.sizes), dtype=bool)

    @property
    def remaining(self) -> list[int]:
        """The variables without a table."""
        return list(np.flatnonzero(~self._placed).tolist())

    def run(self) -> list[ParentSet] | None:
        """The net, or None if a variable cannot be placed or the time is up."""
        try:
            self._place_all()
        except OutOfTimeError:
            self.timed_out = True
        return None if self.remaining else [self.parent_sets[v] for v in range(len(self._placed))]

    def pause(self) -> None:
        """Stop at the time limit."""
        if self.limits.expired:
            raise OutOfTimeError

    def ready(self, variable: int) -> bool:
        """Whether the variable's required parents are placed."""
        return all(parent in self.parent_sets for parent in self.limits.required[variable])

    def candidates(self, variable: int) -> tuple[int, ...]:
        """Every placed variable that may be its parent."""
        optional = np.flatnonzero(self._placed & self.limits.optional[variable]).tolist()
        return (*self.limits.required[variable], *optional)

    def _place_all(self) -> None:
        while True:
            # A set that failed stays failed: per variable, the parents tried at this size.
            tried: dict[int, Bools] = {}
            while sum(self._place(variable, tried) for variable in self.remaining):
                advance("Placing variables", len(self.parent_sets), len(self._placed))
            hopeful = (
                self.ready(variable) and self.search.passes(variable, self.candidates(variable))
                for variable in self.remaining
            )
            costly = self.most_parents >= _CHEAP_PARENTS
            if self.most_parents == self.limits.max_parents or (costly and not any(hopeful)):
                return
            self.most_parents += 1

    def _place(self, variable: int, tried: dict[int, Bools]) -> bool:
        """Algorithm 2 for one variable, with the fewest parents that work."""
        room = self.most_parents - len(self.limits.required[variable])
        if room < 0 or not self.ready(variable):
            return False
        allowed = self._placed & self.limits.optional[variable]
        fresh = allowed & ~tried[variable] if variable in tried else allowed
        if variable in tried and not (room and fresh.any()):
            return False
        tried[variable] = allowed
        # A set that holds a passing set passes too, so sizes can be tried downwards.
        for extra in range(min(room, int(allowed.sum())), -1, -1):
            oversized, parent_set = self._parent_set(variable, extra, allowed, fresh)
            if parent_set is not None:
                self.parent_sets[variable], self._placed[variable] = parent_set, True
            elif not oversized:
                break
        return variable in self.parent_sets

    def _parent_set(
        self, variable: int, extra: int, allowed: Bools, fresh: Bools
    ) -> tuple[bool, ParentSet | None]:
        """Whether a passing set had too large a table, and the first set with a table."""
        required, oversized = self.limits.required[variable], False
        for parents in self.search.passing_sets(variable, required, extra, allowed, fresh):
            shape = table_shape(self.evidence.sizes, variable, parents)
            if shape[0] * shape[1] * shape[2] > MOST_CELLS:
                oversized = self.too_large = True
            elif table := create_cpt(self.evidence.clauses(variable, parents), shape, self.pause):
                return oversized, ParentSet(parents, *table)
            self.search.thorough.add(variable)
        return oversized, None


class LexicographicAlgorithm1(Algorithm1):
    """Each variable outweighs those placed after it, so a comparison is settled by its first.

    This finds a net whenever one without ties or cycles, and with as few parents, entails the
    comparisons: that net's first unplaced variable can always be placed.
    """

    def run(self) -> list[ParentSet] | None:
        """The net, with a statement of importance for each variable but the last."""
        if (found := super().run()) is not None:
            order = list(self.parent_sets)
            for at, variable in enumerate(order[:-1]):
                later = Outweighs(tuple(sorted(order[at + 1 :])))
                found[variable] = found[variable]._replace(forced=None, importance=(later,))
        return found

    def _place(self, variable: int, tried: dict[int, Bools]) -> bool:
        if placed := super()._place(variable, tried):
            evidence = self.evidence
            self.evidence = evidence.take(
                evidence.better[:, variable] == evidence.worse[:, variable]
            )
            self.search = ParentSearch(self.evidence, self.pause)
            tried.clear()
        return placed
