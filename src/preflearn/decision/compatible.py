"""All monotone models that agree with some statements, as one linear program.

A model is described by its capacity where possible: monotonicity is then a sparse system. A
Choquet integral needs the capacity only at the alternatives' level sets, since any monotone values
there extend to all sets; that works for any number of attributes. Limits on the terms call for
masses instead, with monotonicity constraints added as they fail.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.errors import PreflearnError
from preflearn.mobius.highs import Program
from preflearn.mobius.knowledge import Constraint, coefficients, sources
from preflearn.mobius.monotone.constraints import Cut, rises, split_singletons
from preflearn.mobius.monotone.separation import violated_cuts
from preflearn.mobius.problem import Problem, features
from preflearn.utility.masses import subset_sums
from preflearn.utility.sets import TermKey, level_sets, members_of

MARGIN = 1e-4
"""The default utility difference of a preference: just enough to tell it from a tie."""
TOLERANCE = 1e-7

_MOST_TERMS = 4096
_MOST_SETS = 50_000
_MOST_ENTRIES = 2 * 10**7
_MASK_BITS = 62
_ROWS_AT_ONCE = 128
_NEW_CUTS = 10


class CompatibleSet:
    """The program's columns describe a model; then comes one slack for each statement.

    The statements are the comparisons, then the analyst's. A slack of 0 holds the model to its
    statement, and one of 1 frees it. ``queried`` are further alternatives to score.
    """

    def __init__(
        self, problem: Problem, constraints: Sequence[Constraint], queried: Floats | None = None
    ) -> None:
        self.problem = problem
        self.program = Program(primal_feasibility_tolerance=1e-9, mip_feasibility_tolerance=1e-9)
        knowledge = sources(constraints)
        values = problem.values if queried is None else np.vstack([problem.values, queried])
        by_mass = (
            problem.max_size < problem.width
            or "product" in problem.shapes[1:]
            or any(constraint.terms for constraint in constraints)
        )
        self.space = (
            _MassSpace(problem, self.program)
            if by_mass
            else _CapacitySpace(problem, self.program, values, bool(constraints))
        )
        self.slacks: Ints = self.space.size + np.arange(len(problem.tie) + len(knowledge))
        self.program.add_columns(np.zeros(len(self.slacks)), 0, 0)
        for start in range(0, len(problem.tie), _ROWS_AT_ONCE):
            self._add_comparisons(slice(start, min(start + _ROWS_AT_ONCE, len(problem.tie))))
        if constraints:
            bounds = np.array([constraint.bound for constraint in constraints])
            reach = [self.space.largest_mass * len(c.terms) + len(c.indices) for c in constraints]
            owners = [len(problem.tie) + knowledge.index(c.source) for c in constraints]
            rows = self.space.constraint_rows(constraints)
            self._add(rows, bounds, np.abs(bounds) + reach, self.slacks[owners])

    def utility_differences(self, first: Floats, second: Floats) -> Floats:
        """For each pair of alternatives, the first score less the second, as (pairs, columns)."""
        return self.space.scores(first) - self.space.scores(second)

    def solve(self, deadline: float) -> Floats | None:
        """The columns' values at the optimum, or None if there is no such model."""
        while self.program.solve(deadline):
            values = self.program.values()
            if not self.space.cut_off(values[: self.space.size], deadline):
                return values
        return None

    def _add_comparisons(self, part: slice) -> None:
        problem = self.problem
        rows = self.utility_differences(
            problem.values[problem.better[part]], problem.values[problem.worse[part]]
        )
        targets, tie, slacks = problem.targets[part], problem.tie[part], self.slacks[part]
        self._add(rows, targets, targets + 1, slacks)  # Monotone scores lie within [0, 1].
        self._add(-rows[tie], targets[tie], targets[tie] + 1, slacks[tie])

    def _add(self, rows: Floats, bounds: Floats, reach: Floats, slacks: Ints) -> None:
        places = np.column_stack([np.broadcast_to(np.arange(rows.shape[1]), rows.shape), slacks])
        self.program.add_rows(bounds, np.inf, np.column_stack([rows, reach]), places)


class _CapacitySpace:
    """One column for each set that matters, in rising order of masks."""

    largest_mass = 0.0

    def __init__(self, problem: Problem, program: Program, values: Floats, indices: bool) -> None:
        self.product, self.width = problem.shapes == ("product",), problem.width
        if self.product or indices:
            _require_few_terms(problem, 2**problem.width)
            self.sets = np.arange(1, 1 << self.width)
        else:
            self.sets = _level_sets(problem, values)
        self.size = len(self.sets)
        program.add_columns(np.zeros(self.size), self.sets == self.sets[-1], 1)
        covers = np.array(_covers(self.sets.tolist(), self.width), dtype=np.int64).reshape(-1, 2)
        program.add_rows(0, np.inf, np.tile([-1.0, 1.0], (len(covers), 1)), covers)

    def scores(self, values: Floats) -> Floats:
        if self.product:
            chances = np.ones((len(values), 1))
            for column in values.T[:, :, None]:
                chances = np.hstack([chances * (1 - column), chances * column])
            return chances[:, 1:]
        levels, steps = level_sets(values)
        rows, places = np.zeros((len(values), self.size)), np.nonzero(steps)
        rows[places[0], np.searchsorted(self.sets, levels[places])] = steps[places]
        return rows

    def constraint_rows(self, constraints: Sequence[Constraint]) -> Floats:
        """Masses are signed sums of values, so their coefficients pass through the transpose."""
        keys = [TermKey("min", members_of(mask)) for mask in self.sets.tolist()]
        by_mass = coefficients(constraints, keys, self.width).T
        return np.array([subset_sums(np.append(row[::-1], 0), -1)[-2::-1] for row in by_mass])

    def cut_off(self, solution: Floats, deadline: float) -> bool:
        return False


class _MassSpace:
    """One column for each term."""

    def __init__(self, problem: Problem, program: Program) -> None:
        _require_few_terms(problem, problem.term_count())
        self.program, self.width = program, problem.width
        self.keys = split_singletons(problem) + problem.interactions()
        self.size, self.cuts = len(self.keys), set[Cut]()
        # A monotone capacity's masses are below half this. It keeps the first programs bounded.
        self.largest_mass = 2.0**problem.max_size
        program.add_columns(np.zeros(self.size), -self.largest_mass, self.largest_mass)
        program.add_rows(1, 1, np.ones((1, self.size)))

    def scores(self, values: Floats) -> Floats:
        return features(np.ascontiguousarray(values.T), self.keys).T

    def constraint_rows(self, constraints: Sequence[Constraint]) -> Floats:
        return coefficients(constraints, self.keys, self.width).T

    def cut_off(self, solution: Floats, deadline: float) -> bool:
        masses = dict(zip(self.keys, solution.tolist(), strict=True))
        failing = violated_cuts(masses, TOLERANCE / 10, _NEW_CUTS, deadline)
        if cuts := [cut for cut in failing if cut not in self.cuts]:
            self.program.add_rows(0, np.inf, rises(cuts, self.keys, self.width).T)
            self.cuts.update(cuts)
        return bool(cuts)


def _level_sets(problem: Problem, values: Floats) -> Ints:
    """The set of all attributes, and the upper level sets on which the scores depend."""
    if problem.width <= _MASK_BITS:
        levels, steps = level_sets(values)
        sets = np.unique(np.append(levels[steps > 0], levels[0, 0]))
        if len(sets) <= _MOST_SETS:
            return sets
    raise PreflearnError(
        f"the search over all models takes up to {_MASK_BITS} attributes and {_MOST_SETS:,} level "
        f"sets; {len(values):,} alternatives with {problem.width} attributes are too many. "
        "Use fewer comparisons, or max_size=2 (--max-size 2)"
    )


def _covers(sets: list[int], width: int) -> list[tuple[int, int]]:
    """Pairs of places (subset, superset) with no set between them, among rising masks."""
    # Big integers serve as sets of places: bit k of lacking[j] says that set k lacks attribute j.
    lacking = [int("".join("10"[s >> j & 1] for s in reversed(sets)), 2) for j in range(width)]

    def inside(place: int) -> int:
        places = (2 << place) - 1
        for j in range(width):
            if not sets[place] >> j & 1:
                places &= lacking[j]
        return places

    subsets, covers = [inside(place) for place in range(len(sets))], []
    for place, left in enumerate(subsets):
        left ^= 1 << place
        while left:
            largest = left.bit_length() - 1
            covers.append((largest, place))
            left &= ~subsets[largest]
    return covers


def _require_few_terms(problem: Problem, count: int) -> None:
    most = min(_MOST_TERMS, _MOST_ENTRIES // len(problem.tie))
    if count > most:
        fitting = [k for k in range(1, problem.max_size) if problem.term_count(k) <= most]
        advice = f"max_size={fitting[-1]} (--max-size {fitting[-1]})" if fitting else "less data"
        raise PreflearnError(
            f"with products, knowledge or max_size, the search over all models holds every term, "
            f"and has room for {most:,} here; {problem.width} attributes give more. Use {advice}"
        )
