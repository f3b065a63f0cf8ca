"""The master problem of column generation: the terms and cuts that are in play."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.mobius import knowledge
from preflearn.mobius.columns.restricted import RestrictedDual
from preflearn.mobius.knowledge import Constraint
from preflearn.mobius.monotone.constraints import Cut, corners, rises, split_singletons
from preflearn.mobius.problem import Problem
from preflearn.utility.sets import TermKey
from preflearn.utility.terms import Shape

SLACK = 1e-8
"""By how much a constraint may fail. It is looser than the perturbation of the targets."""

_PERTURBATION = 1e-10
_IDLE = 0.8  # A term is dropped when its gain is below this share of the penalty.
_MOST_DROPS = 4  # Whatever returns this often stays, so that the search cannot cycle.
_ROOM = 0.002  # A cut is dropped when it holds by more than this.
_FIRST_CAP = 0.02  # Cheap at first, new cuts bend the solution gently, which saves most pivots.
_CAP_GROWTH = 2


def term_rows(
    problem: Problem,
    constraints: Sequence[Constraint],
    cuts: Sequence[Cut],
    keys: Sequence[TermKey],
) -> Floats:
    """What a unit of each term's mass adds to each statement, as (terms, statements)."""
    return np.hstack(
        [
            problem.feature_differences(keys),
            np.ones((len(keys), 1)),
            knowledge.coefficients(constraints, keys, problem.width),
            rises(cuts, keys, problem.width),
        ]
    )


class Master:
    """Its statements are the comparisons, the normalisation, the constraints, then the cuts.

    A constraint or cut may fail at a cost, the cap on its multiplier, so there is always a
    solution and every basis is a valid start. Caps grow until nothing fails. Weights and penalty
    are held in multiples of the problem's ``unit``. With ``split``, products have singletons
    of their own. With ``positive``, negative masses cost too much to use.
    """

    def __init__(
        self,
        problem: Problem,
        constraints: Sequence[Constraint],
        split: bool,
        positive: bool = False,
    ) -> None:
        self.problem, self.constraints = problem, constraints
        weight, self.penalty = problem.weight / problem.unit, problem.penalty / problem.unit
        self._positive, self._total = positive, float(weight.sum())
        self.keys: list[TermKey] = []
        self.cuts: list[Cut] = []
        self.generated: set[Cut] = set()
        self.pinned = {k for c in constraints for k in c.terms if len(k.members) > 1}
        self._drops: Counter[TermKey | Cut] = Counter()
        self._random = np.random.default_rng(0)
        self._count = count = len(problem.tie)
        self._first_cut = count + 1 + len(constraints)
        self._highest_cap = 1e4 * (self._total + self.penalty)
        self._targets = np.concatenate([problem.targets, [1], [c.bound for c in constraints]])
        zeros = np.zeros(self._first_cut)
        self.program = RestrictedDual(
            matrix=np.zeros((0, self._first_cut)),
            targets=self._targets - self._noise(self._first_cut) * (np.arange(len(zeros)) != count),
            lower=np.append(-weight * problem.tie, zeros[count:]),
            upper=np.append(weight, zeros[count:] + 1),
            floors=np.zeros(0),
            limits=np.zeros(0),
            masses=np.zeros(0),
            active=np.zeros(0, dtype=bool),
            tight=np.arange(self._first_cut) == count,
            values=zeros,
            penalty=self.penalty,
        )
        singletons = split_singletons(problem) if split else problem.singletons
        self.add_terms(singletons + sorted(self.pinned))
        self.program.active[0] = True

    def solve(self, deadline: float) -> None:
        """Solve over the present terms and cuts."""
        program, count = self.program, self._count
        program.upper[count] = 0  # The normalisation's multiplier is free: no value reaches this.
        program.upper[count] = 4 * program.upper.sum() - program.floors.min()
        program.lower[count] = -program.upper[count]
        program.solve(deadline)

    def masses(self, exact: bool = False) -> dict[TermKey, float]:
        """The singletons and the terms in the basis; if ``exact``, without the perturbation."""
        program = self.program
        masses = program.masses_for(self._all_targets()) if exact else program.masses
        return {
            key: mass
            for key, mass in zip(self.keys, masses.tolist(), strict=True)
            if mass or len(key.members) == 1
        }

    def dual_value(self) -> float:
        """A lower bound on the objective, if no term outside gains more than the penalty.

        The multipliers are feasible only to the simplex method's tolerance. Each term's mass times
        its excess gain is what that adds to their value, which counts where masses are huge.
        """
        program, multipliers = self.program, self._multipliers()
        excess = np.maximum(np.abs(program.matrix @ multipliers) - program.limits, 0)
        value = self._all_targets() @ multipliers - np.abs(program.masses) @ excess
        return self.problem.unit * float(value)

    def pricing_weights(self, shape: Shape) -> tuple[Floats, Floats, Floats | None]:
        """The multipliers as `Pricer` takes them: alternatives, their weights, and the bonus."""
        problem, multipliers, count = self.problem, self._multipliers(), self._count
        weights = problem.alternative_weights(multipliers[:count])
        rows = np.flatnonzero(weights)
        vertices, theirs = corners(self.cuts, multipliers[self._first_cut :], shape, problem.width)
        known = multipliers[count + 1 : self._first_cut]
        return (
            np.vstack([problem.values[rows], np.ones(problem.width), vertices]),
            np.concatenate([weights[rows], [multipliers[count]], theirs]),
            knowledge.bonus(self.constraints, known, shape, problem.width),
        )

    def raise_caps(self) -> bool:
        """Raise the caps of the constraints and cuts that fail. Returns whether any rose."""
        program = self.program
        failing = self._violations() & (program.upper < self._highest_cap)
        program.upper[failing] *= _CAP_GROWTH
        return bool(failing.any())

    def contradiction(self) -> list[Constraint]:
        """Where constraints fail at the highest cap: those that pull at each other."""
        if not self._violations().any():
            return []
        pulls = self._multipliers()[self._count + 1 : self._first_cut]
        strained = zip(self.constraints, pulls > 1e-3 * self._highest_cap, strict=True)
        return [constraint for constraint, yes in strained if yes]

    def add_terms(self, keys: list[TermKey]) -> None:
        """Add terms without mass."""
        if not keys:
            return
        rows = term_rows(self.problem, self.constraints, self.cuts, keys)
        limits = np.array([self.penalty * (len(key.members) > 1) for key in keys])
        self.program.add_terms(rows, -limits - self._positive * 4.0 * self._total, limits)
        self.keys += keys

    def add_cuts(self, cuts: list[Cut]) -> None:
        """Add monotonicity constraints."""
        if cuts:
            columns = rises(cuts, self.keys, self.problem.width)
            self.program.add_statements(columns, -self._noise(len(cuts)), _FIRST_CAP)
            self.cuts += cuts
            self.generated.update(cuts)

    def drop_idle(self) -> None:
        """Drop the terms that are far from gaining, and the cuts that hold with room to spare."""
        program = self.program
        gains = program.values[len(program.targets) :]
        gains = gains if self._positive else np.abs(gains)
        idle = ~program.active & (gains < _IDLE * program.limits) & (program.limits > 0)
        terms = self._count_drops(self.keys, idle)
        roomy = (self._shortfalls() < -_ROOM) & ~program.tight
        cuts = self._count_drops(self.cuts, roomy[self._first_cut :])
        self.keys = [key for key, gone in zip(self.keys, terms, strict=True) if not gone]
        self.cuts = [cut for cut, gone in zip(self.cuts, cuts, strict=True) if not gone]
        program.keep(~terms, np.append(np.ones(self._first_cut, dtype=bool), ~cuts))

    def _count_drops(self, things: Sequence[TermKey | Cut], idle: Bools) -> Bools:
        for place in np.flatnonzero(idle).tolist():
            self._drops[things[place]] += 1
            idle[place] = self._drops[things[place]] <= _MOST_DROPS
            idle[place] &= things[place] not in self.pinned
        return idle

    def _noise(self, count: int) -> Floats:
        return self._random.uniform(0.1 * _PERTURBATION, _PERTURBATION, count)

    def _all_targets(self) -> Floats:
        return np.append(self._targets, np.zeros(len(self.cuts)))

    def _multipliers(self) -> Floats:
        program = self.program
        return np.clip(program.values[: len(program.targets)], program.lower, program.upper)

    def _shortfalls(self) -> Floats:
        return self._all_targets() - self.program.masses @ self.program.matrix

    def _violations(self) -> Bools:
        failing = self._shortfalls() > SLACK
        failing[: self._count + 1] = False
        return failing
