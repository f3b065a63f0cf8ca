"""The fewest statements to give up so that a monotone model agrees with the rest."""

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.clock import deadline_after
from preflearn.data.comparisons import Comparisons
from preflearn.decision.compatible import MARGIN, CompatibleSet
from preflearn.errors import count_of, list_some
from preflearn.machine import one_blas_thread
from preflearn.mobius.certificate import certify
from preflearn.mobius.columns.generation import solve_positive
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.knowledge import Constraint, Knowledge, constraints_of, sources
from preflearn.mobius.problem import Problem
from preflearn.progress import advance
from preflearn.utility.terms import Shape

TIME_LIMIT = 20.0

_RELAXED = 1e-9
_REWEIGHTINGS = 5


@dataclass(frozen=True)
class Conflict:
    """Without these statements, the others agree. It is false if there are none.

    ``comparisons`` are positions in the data, and ``rows`` their rows in its file. No set of fewer
    than ``at_least`` statements would do; ``smallest`` says that this one has just so many.
    """

    comparisons: tuple[int, ...]
    rows: tuple[int, ...]
    knowledge: tuple[Knowledge, ...]
    smallest: bool
    at_least: int

    def __len__(self) -> int:
        return len(self.comparisons) + len(self.knowledge)

    def __str__(self) -> str:
        if not self:
            return "There is no conflict: a monotone model agrees with every statement."
        rows = [f"  {'rows' if self.rows[1:] else 'row'} {list_some(self.rows, len(self.rows))}"]
        return "\n".join(
            [
                f"Reconsider {count_of(len(self), 'statement')}; the others then agree.",
                *(rows if self.rows else []),
                *(f"  {statement}" for statement in self.knowledge),
                "No smaller set would do."
                if self.smallest
                else f"This set may not be the smallest: {self.at_least:,} might be enough.",
            ]
        )


def conflicts(
    data: Comparisons,
    shape: Shape | Sequence[Shape] = "min",
    *,
    margin: float = MARGIN,
    max_size: int | None = None,
    knowledge: Iterable[Knowledge] = (),
    time_limit: float | None = None,
    rescale: bool = False,
    lower: Collection[str] = (),
) -> Conflict:
    """A smallest set of comparisons and constraints to reconsider, each counting as one.

    After ``time_limit`` seconds (20), or Ctrl-C, it returns the smallest found so far. The other
    options are those of `solve`.

    >>> high, low = [0.9, 0.8], [0.2, 0.3]
    >>> conflicts(Comparisons([high, low], [low, high])).comparisons
    (1,)
    """
    deadline = deadline_after(time_limit, TIME_LIMIT)
    problem = Problem.of(data, shape, 0.0, margin, max_size, rescale, lower)
    constraints = constraints_of(knowledge, problem)
    search = _ConflictSearch(problem, constraints, deadline)
    with suppress(TimeoutError, KeyboardInterrupt):
        for step in (search.guess, search.relax, search.restore, search.branch):
            if search.relaxed.sum() > search.at_least:
                step()
    certificate = certify(int(search.relaxed.sum()), search.at_least, 1.0, "")
    comparisons = sorted(problem.rows[search.relaxed[: len(problem.rows)]].tolist())
    known = zip(sources(constraints), search.relaxed[len(problem.rows) :], strict=True)
    return Conflict(
        tuple(comparisons),
        tuple(data.line(comparison) for comparison in comparisons),
        tuple(statement for statement, relaxed in known if relaxed),
        certificate.optimal,
        search.at_least,
    )


class _ConflictSearch:
    """``relaxed`` is at all times a set without which the statements are known to agree."""

    def __init__(self, problem: Problem, constraints: list[Constraint], deadline: float) -> None:
        self.problem, self.constraints, self.deadline = problem, constraints, deadline
        self.relaxed = np.ones(len(problem.tie) + len(sources(constraints)), dtype=bool)
        self.at_least = 0

    @cached_property
    def models(self) -> CompatibleSet:
        return CompatibleSet(self.problem, self.constraints)

    def guess(self) -> None:
        """Start from a quick sparse model. With many attributes it often fits everything."""
        problem = self.problem
        best = Incumbent(problem, self.constraints, True, self.deadline)
        with one_blas_thread():
            solve_positive(best)
        if best.masses:
            errors = problem.errors(problem.utility_differences(best.masses))
            self._keep(np.append(errors, np.zeros(len(self.relaxed) - len(errors))))

    def relax(self) -> None:
        """Reweighted L1: minimise the sum of the slacks, with more weight on the small ones."""
        everything, costs = np.ones_like(self.relaxed), np.ones(len(self.relaxed))
        for _ in range(_REWEIGHTINGS):
            sizes = self._slacks(everything, costs)
            if sizes is None or not self._keep(sizes):
                return
            self.at_least = 1
            costs = 1 / (1 + sizes / np.median(sizes[sizes > _RELAXED]))

    def restore(self) -> None:
        """Take back each statement that agrees with those kept."""
        for done, statement in enumerate(statements := np.flatnonzero(self.relaxed)):
            advance("Taking statements back", done, len(statements))
            if self.relaxed[statement]:
                allowed = self.relaxed.copy()
                allowed[statement] = False
                self._keep(self._slacks(allowed, allowed * 1.0))

    def branch(self) -> None:
        """Solve the integer program, leaving a little time to check what it finds."""
        advance("Proving the set smallest", 0)
        whole = CompatibleSet(self.problem, self.constraints)
        program, ones = whole.program, np.ones(len(self.relaxed))
        program.set_bounds(whole.slacks, 0, 1)
        program.set_costs(np.append(np.zeros(whole.slacks[0]), ones))
        program.make_whole(whole.slacks)
        with suppress(TimeoutError, KeyboardInterrupt):
            whole.solve(self.deadline)
        if math.isfinite(bound := program.bound()):
            self.at_least = max(self.at_least, math.ceil(bound - 1e-6))
        if len(values := program.values()):
            self.deadline = deadline_after(1.0)
            self._keep(self._slacks(values[whole.slacks] > 0.5, ones))

    def _slacks(self, allowed: Bools, costs: Floats) -> Floats | None:
        models = self.models
        models.program.set_bounds(models.slacks, 0, allowed)
        models.program.set_costs(np.append(np.zeros(models.slacks[0]), costs))
        values = models.solve(self.deadline)
        return None if values is None else values[models.slacks]

    def _keep(self, sizes: Floats | None) -> bool:
        """Adopt a smaller set. Returns whether any statement is still relaxed."""
        if sizes is not None and (sizes > _RELAXED).sum() < self.relaxed.sum():
            self.relaxed = sizes > _RELAXED
        return bool(self.relaxed.any())
