"""The columns that describe a monotone model in a linear program.

A model is described by its capacity where possible: monotonicity is then a sparse system. A
Choquet integral needs the capacity only at the alternatives' level sets, since any monotone values
there extend to all sets; that works for any number of attributes. Limits on the terms call for
masses instead, with monotonicity constraints added as they fail. `Curves` adds a free value
function for each attribute to either.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.clock import check_deadline
from preflearn.errors import PreflearnError
from preflearn.mobius.highs import Program
from preflearn.mobius.knowledge import Constraint, coefficients
from preflearn.mobius.monotone.constraints import Cut, rises, split_singletons
from preflearn.mobius.problem import Problem, features
from preflearn.utility.masses import subset_sums
from preflearn.utility.sets import TermKey, level_sets, members_of, membership

_MOST_TERMS = 4096
_MOST_SETS = 50_000
_MOST_ENTRIES = 2 * 10**7
_MASK_BITS = 62
_NEW_CUTS = 10
_FALL = 1e-8  # By how much a monotonicity constraint may fail.


class TooLargeError(PreflearnError):
    """The models have too many terms or sets to write out."""


class CapacitySpace:
    """One column for each set of ordered attributes that matters, in rising order of masks."""

    largest_mass = 0.0

    def __init__(
        self, problem: Problem, program: Program, values: Floats, indices: bool, deadline: float
    ) -> None:
        self.product, self.width = problem.shapes == ("product",), problem.width
        self.ordered = [j for j in range(problem.width) if j not in problem.categories]
        count = len(self.ordered)
        if self.product or indices:
            _require_few_terms(problem, 2**count)
            self.sets = np.arange(1, 1 << count)
        else:
            self.sets = _level_sets(values[:, self.ordered])
        self.size = len(self.sets)
        self.total = (self.sets == self.sets[-1]) * 1.0
        program.add_columns(np.zeros(self.size), 0, 1)
        program.add_orders(np.array(_covers(self.sets, count, deadline), dtype=np.int64))

    def scores(self, values: Floats) -> Floats:
        """(alternatives, columns)."""
        values = values[:, self.ordered]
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
        sets = (tuple(self.ordered[k] for k in members_of(mask)) for mask in self.sets.tolist())
        by_mass = coefficients(constraints, [TermKey("min", x) for x in sets], self.width).T
        return np.array([subset_sums(np.append(row[::-1], 0), -1)[-2::-1] for row in by_mass])

    def cut_off(self, solution: Floats, deadline: float) -> bool:
        """Every solution is monotone already."""
        return False


class MassSpace:
    """One column for each term of ordered attributes."""

    def __init__(self, problem: Problem, program: Program) -> None:
        _require_few_terms(problem, problem.term_count())
        self.program, self.width = program, problem.width
        keys, categories = split_singletons(problem) + problem.interactions(), problem.categories
        self.keys = [key for key in keys if set(key.members).isdisjoint(categories)]
        self.size, self.cuts = len(self.keys), set[Cut]()
        self.total = np.ones(self.size)
        self._written_out = problem.max_size == 1 or (
            problem.max_size == 2 and not problem.shapes[1:]
        )
        # A monotone capacity's masses are below half this. It keeps the first programs bounded.
        self.largest_mass = 2.0**problem.max_size
        program.add_columns(np.zeros(self.size), -self.largest_mass, self.largest_mass)

    def keep_monotone(self) -> None:
        """With pairs alone, it is enough that each own mass outweighs its negative interactions.

        That takes a further column for each pair, so it is called once the others are in place.
        """
        if not self._written_out:
            return
        holds = membership([key.members for key in self.keys], self.width)
        pairs = np.flatnonzero(holds.sum(axis=1) > 1)
        own = np.setdiff1d(np.arange(self.size), pairs)
        losses = self.program.add_columns(np.zeros(len(pairs)), 0, np.inf)
        self.program.add_rows(0, np.inf, np.ones((len(pairs), 2)), np.column_stack([pairs, losses]))
        entries = np.hstack([np.eye(len(own)), 0.0 - holds[own].astype(float) @ holds[pairs].T])
        self.program.add_rows(0, np.inf, entries, np.append(own, losses))

    def scores(self, values: Floats) -> Floats:
        """(alternatives, columns)."""
        return features(np.ascontiguousarray(values.T), self.keys).T

    def constraint_rows(self, constraints: Sequence[Constraint]) -> Floats:
        """(constraints, columns)."""
        return coefficients(constraints, self.keys, self.width).T

    def cut_off(self, solution: Floats, deadline: float) -> bool:
        """Add monotonicity constraints that a solution fails. Returns whether there were any."""
        if self._written_out:
            return False
        from preflearn.mobius.monotone.separation import violated_cuts  # It loads the compiler.

        masses = dict(zip(self.keys, solution.tolist(), strict=True))
        failing = violated_cuts(masses, _FALL, _NEW_CUTS, deadline)
        if cuts := [cut for cut in failing if cut not in self.cuts]:
            self.program.add_rows(0, np.inf, rises(cuts, self.keys, self.width).T)
            self.cuts.update(cuts)
        return bool(cuts)


class Curves:
    """A column for the part-worth of each value of each attribute that may bend or is a category.

    ``points`` are each attribute's distinct unit values, ``columns`` their columns in the program,
    and ``tops`` the column of its swing. A category's swing is only a bound on its part-worths,
    until `pin_swings`.
    """

    def __init__(self, problem: Problem, program: Program, values: Floats) -> None:
        self.program, self.problem, self.first = program, problem, program.size
        self.points: dict[int, Floats] = {}
        self.columns: dict[int, Ints] = {}
        self.tops: dict[int, int] = {}
        for j in range(problem.width) if problem.bends else problem.categories:
            if j in problem.categories:
                self.points[j] = np.array(problem.value_functions[j].worths)
                columns = program.add_columns(np.zeros(len(self.points[j]) + 1), 0, 1)
                program.add_orders(np.column_stack(np.broadcast_arrays(columns[:-1], columns[-1])))
            else:
                self.points[j] = np.unique(np.append(values[:, j], (0, 1)))
                columns = program.add_columns(np.zeros(len(self.points[j])), 0, self.points[j] > 0)
                program.add_orders(np.column_stack([columns[:-1], columns[1:]]))
            self.columns[j], self.tops[j] = columns[: len(self.points[j])], int(columns[-1])
        self.size = program.size - self.first
        self.total = np.isin(self.first + np.arange(self.size), list(self.tops.values())) * 1.0

    def scores(self, values: Floats) -> Floats:
        """(alternatives, columns). A curve is straight between its points."""
        rows, each = np.zeros((len(values), self.size)), np.arange(len(values))
        for j, points in self.points.items():
            above = np.searchsorted(points, values[:, j])
            below, columns = np.maximum(above - 1, 0), self.columns[j] - self.first
            short = points[above] - values[:, j]
            share = short / np.where(short > 0, points[above] - points[below], 1)
            rows[each, columns[below]] = share
            rows[each, columns[above]] = 1 - share
        return rows

    def constraint_rows(self, constraints: Sequence[Constraint]) -> Floats:
        """A curve's swing counts as mass on its attribute's own term."""
        own = [self.problem.singletons[j] for j in self.tops]
        rows = np.zeros((len(constraints), self.size))
        rows[:, self.total > 0] = coefficients(constraints, own, self.problem.width).T
        return rows

    def pin_swings(self) -> None:
        """Make some level of each category 0 and some level its top: that takes whole numbers."""
        program = self.program
        for j in self.problem.categories:
            levels, count = self.columns[j], len(self.columns[j])
            best, worst = (program.add_columns(np.zeros(count), 0, 1) for _ in range(2))
            program.make_whole(np.append(best, worst))
            program.add_rows(1, 1, np.ones((2, count)), np.array([best, worst]))
            program.add_rows(-np.inf, 1, np.ones((count, 2)), np.column_stack([levels, worst]))
            places = np.column_stack([levels, np.full(count, self.tops[j]), best])
            program.add_rows(-1, np.inf, np.tile([1.0, -1.0, -1.0], (count, 1)), places)


def _level_sets(values: Floats) -> Ints:
    """The set of all attributes, and the upper level sets on which the scores depend."""
    if (width := values.shape[1]) <= _MASK_BITS:
        levels, steps = level_sets(values)
        sets = np.unique(np.append(levels[steps > 0], levels[0, 0]))
        if len(sets) <= _MOST_SETS:
            return sets
    raise TooLargeError(
        f"the search over all models takes up to {_MASK_BITS} attributes and {_MOST_SETS:,} level "
        f"sets; {len(values):,} alternatives with {width} attributes are too many. "
        "Use fewer comparisons, or max_size=2 (--max-size 2)"
    )


def _covers(masks: Ints, width: int, deadline: float) -> list[tuple[int, int]]:
    """Pairs of places (subset, superset) with no set between them, among rising masks."""
    # Big integers serve as sets of places: bit k of lacking[j] says that set k lacks attribute j.
    bits = (np.packbits(~masks >> j & 1, bitorder="little") for j in range(width))
    sets, lacking = masks.tolist(), [int.from_bytes(x.tobytes(), "little") for x in bits]

    def inside(place: int) -> int:
        check_deadline(deadline)
        places = (2 << place) - 1
        for j in range(width):
            if not sets[place] >> j & 1:
                places &= lacking[j]
        return places

    subsets, covers = [inside(place) for place in range(len(sets))], []
    for place, left in enumerate(subsets):
        check_deadline(deadline)
        left ^= 1 << place
        while left:
            largest = left.bit_length() - 1
            covers.append((largest, place))
            left &= ~subsets[largest]
    return covers


def _require_few_terms(problem: Problem, count: int) -> None:
    most = min(_MOST_TERMS, _MOST_ENTRIES // max(len(problem.tie), 1))
    if count > most:
        fitting = [k for k in range(1, problem.max_size) if problem.term_count(k) <= most]
        advice = f"max_size={fitting[-1]} (--max-size {fitting[-1]})" if fitting else "less data"
        raise TooLargeError(
            f"with products, knowledge or max_size, the search over all models holds every term, "
            f"and has room for {most:,} here; {problem.width} attributes give more. Use {advice}"
        )
