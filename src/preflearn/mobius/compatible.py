"""All monotone models that agree with some statements, as one linear program.

Where the scales may bend, a model is a Choquet integral on the straight scales plus a monotone
value function for each attribute. That holds every Choquet model, and every additive one of
UTA-GMS (Greco, Mousseau and Słowiński, 2008). Scores run from 0 to 1.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.clock import check_deadline
from preflearn.errors import PreflearnError
from preflearn.mobius.highs import Program
from preflearn.mobius.knowledge import Constraint, Forbidden, sources
from preflearn.mobius.problem import Problem
from preflearn.mobius.spaces import CapacitySpace, Curves, MassSpace

LEAST_MARGIN = 1e-4
"""The default utility difference of a preference: just enough to tell it from a tie."""
TOLERANCE = 1e-7

_ENTRIES_AT_ONCE = 10**6


class NoModelError(PreflearnError):
    """The statements contradict each other."""

    def __init__(self) -> None:
        super().__init__(
            "no monotone model agrees with all the statements, so nothing follows from them. "
            "conflicts (preflearn conflicts) names those to reconsider"
        )


class CompatibleSet:
    """The program's first ``size`` columns describe a model; then comes a slack for each statement.

    The statements are the comparisons, then the analyst's. A slack of 0 holds the model to its
    statement, and one of 1 frees it. The column ``surplus`` adds to the margin of every preference.
    ``queried`` are further alternatives to score. With ``indices``, importances can be asked for;
    with ``by_mass``, the space is a `MassSpace`. Building a large one stops at the ``deadline``.
    """

    def __init__(
        self,
        problem: Problem,
        constraints: Sequence[Constraint],
        queried: Floats | None = None,
        *,
        indices: bool = False,
        by_mass: bool = False,
        deadline: float = np.inf,
    ) -> None:
        _require_scales(problem, constraints)
        self.problem, self.constraints = problem, constraints
        self.program = program = Program(
            brief=True,
            primal_feasibility_tolerance=1e-9,
            dual_feasibility_tolerance=1e-9,
            mip_feasibility_tolerance=1e-9,
            simplex_scale_strategy=0,  # All entries are of one size.
            mip_heuristic_run_feasibility_jump=False,  # It takes longer than most solves here.
            mip_rel_gap=0.0,
            mip_abs_gap=TOLERANCE / 10,
        )
        values = problem.values if queried is None else np.vstack([problem.values, queried])
        indices = indices or bool(constraints)
        by_mass = (
            by_mass
            or problem.max_size < problem.width
            or len(problem.categories) == problem.width
            or "product" in problem.shapes[1:]
            or any(constraint.terms for constraint in constraints)
        )
        self.space = (
            MassSpace(problem, program)
            if by_mass
            else CapacitySpace(problem, program, values, indices, deadline)
        )
        self.curves = Curves(problem, program, values)
        self.size, count, knowledge = program.size, len(problem.tie), sources(constraints)
        program.add_rows(1, 1, np.append(self.space.total, self.curves.total)[None])
        self.slacks = program.add_columns(np.zeros(count + len(knowledge)), 0, 0)
        self.surplus = program.add_columns(np.zeros(1), 0, 0)
        step = _ENTRIES_AT_ONCE // self.size + 1
        for start in range(0, count, step):
            check_deadline(deadline)
            self._add_comparisons(slice(start, min(start + step, count)))
        if constraints:
            bounds = np.array([constraint.bound for constraint in constraints])
            reach = [self.space.largest_mass * len(c.terms) + len(c.indices) for c in constraints]
            owners = [count + knowledge.index(c.source) for c in constraints]
            rows = self.constraint_rows(constraints)
            self._add(rows, bounds, np.abs(bounds) + reach, self.slacks[owners], 0 * bounds)
        if isinstance(self.space, MassSpace):
            self.space.keep_monotone()
        if indices:
            self.curves.pin_swings()

    def scores(self, values: Floats) -> Floats:
        """The scores of judged or queried alternatives, as (alternatives, columns)."""
        return np.hstack([self.space.scores(values), self.curves.scores(values)])

    def constraint_rows(self, constraints: Sequence[Constraint]) -> Floats:
        """The sums that constraints bound, as (constraints, columns)."""
        return np.hstack([x.constraint_rows(constraints) for x in (self.space, self.curves)])

    def solve(self, deadline: float) -> Floats | None:
        """The columns' values at the optimum, or None if there is no such model."""
        while self.program.solve(deadline):
            values = self.program.values()
            if not self.space.cut_off(values[: self.space.size], deadline):
                return values
        return None

    def minimiser(self, costs: Floats, deadline: float) -> Floats:
        """The values of the first columns where their ``costs`` are least."""
        self.program.set_costs(costs)
        if (values := self.solve(deadline)) is None:
            raise NoModelError
        return values[: len(costs)]

    def expect_new_costs(self) -> None:
        """Where only costs change, each solve starts from a feasible basis: use primal simplex."""
        self.program.restart(simplex_strategy=4)

    def least(self, costs: Floats, deadline: float) -> float:
        """The least cost, with rounding errors about 0 taken off."""
        least = float(costs @ self.minimiser(costs, deadline))
        return least if abs(least) > TOLERANCE else 0.0

    def widest(self, deadline: float) -> Floats | None:
        """A model whose least utility difference is largest, with that ``surplus``."""
        self.program.set_bounds(self.surplus, 0, 1)
        self.program.set_costs(np.append(np.zeros(self.surplus[0]), -1))
        values = self.solve(deadline)
        self.program.set_bounds(self.surplus, 0, 0)
        self.program.set_costs(np.zeros(self.surplus[0] + 1))
        return values

    def _add_comparisons(self, part: slice) -> None:
        problem = self.problem
        better, worse = (problem.values[side[part]] for side in (problem.better, problem.worse))
        rows = self.scores(better) - self.scores(worse)
        targets, tie, slacks = problem.targets[part], problem.tie[part], self.slacks[part]
        # Scores lie within [0, 1], so a slack that reaches 1 past the target frees a comparison.
        self._add(rows, targets, targets + 1, slacks, np.where(tie, 0.0, -1.0))
        self._add(-rows[tie], targets[tie], targets[tie] + 1, slacks[tie], targets[tie])

    def _add(
        self, rows: Floats, bounds: Floats, reach: Floats, slacks: Ints, surplus: Floats
    ) -> None:
        own = np.broadcast_to(np.arange(self.size), rows.shape)
        places = np.column_stack([own, slacks, np.full(len(rows), self.surplus[0])])
        self.program.add_rows(bounds, np.inf, np.column_stack([rows, reach, surplus]), places)


def class_words(problem: Problem) -> str:
    """Which models a `CompatibleSet` holds."""
    kinds = dict.fromkeys("multilinear" if x == "product" else "Choquet" for x in problem.shapes)
    family = " and ".join(kinds) if problem.max_size > 1 else "additive"
    sized = f"{problem.max_size}-additive " * (1 < problem.max_size < problem.width)
    scales = "on straight scales" if problem.value_functions else "on the utilities as given"
    if problem.bends:
        scales = f"{scales}, plus " * (problem.max_size > 1) or "with "
        scales += "any monotone value function for each attribute"
    return f"all monotone {sized}{family} models {scales}"


def _require_scales(problem: Problem, constraints: Sequence[Constraint]) -> None:
    for constraint in (c for c in constraints if not isinstance(c.source, Forbidden)):
        for j in {j for members in constraint.sets for j in members} & set(problem.categories):
            raise PreflearnError(
                f'"{constraint.source}": {problem.names[j]!r} is a category, so it enters no '
                "interaction. Give its levels an order with --order"
            )
