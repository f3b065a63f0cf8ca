"""The best model that a solver has seen, and how far it is proven."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from preflearn.errors import PreflearnError
from preflearn.mobius.certificate import certify, rounding, stop_reason
from preflearn.mobius.knowledge import Constraint, coefficients
from preflearn.mobius.monotone.separation import repair
from preflearn.mobius.problem import Problem, Solution
from preflearn.utility.model import ScoringModel
from preflearn.utility.sets import TermKey

_BREACH = 1e-6  # By how much a model may miss the analyst's constraints.
_GRACE = 0.5  # Seconds to make a model monotone once time is up.


@dataclass(eq=False)
class Incumbent:
    """Holds only models that meet all constraints, starting from equal weights if they do."""

    problem: Problem
    constraints: Sequence[Constraint]
    monotone: bool
    deadline: float
    masses: Solution = field(default_factory=dict)
    objective: float = math.inf
    lower_bound: float = 0.0

    def __post_init__(self) -> None:
        self.offer(dict.fromkeys(self.problem.singletons, 1.0))

    def offer(
        self, masses: Solution, preferred: bool = False, checked: bool = False, spare: float = 0.0
    ) -> bool:
        """Keep a model if, normalised and made monotone where that is asked, it is the best yet.

        It may be worse by ``spare``, and by rounding if it is ``preferred``. A ``checked`` one is
        known to be monotone. Returns whether it was kept.
        """
        if not (total := sum(masses.values())) > 0.5:
            return False
        masses = {key: mass / total for key, mass in masses.items()}
        if self.monotone and not checked:
            masses = repair(masses, max(self.deadline, time.monotonic() + _GRACE))
        sums = np.array(list(masses.values())) @ coefficients(
            self.constraints, list(masses), self.problem.width
        )
        if any(x < c.bound - _BREACH for x, c in zip(sums, self.constraints, strict=True)):
            return False
        objective = self.problem.objective(masses)
        spare += preferred * rounding(objective, self.problem.unit) / 10
        if kept := objective - spare < self.objective:
            self.masses, self.objective = masses, objective
        return kept

    def stop(self, stop: BaseException) -> str:
        """Note that time is up, and say why."""
        self.deadline = -math.inf
        return stop_reason(stop)

    @property
    def proven(self) -> bool:
        """Whether there is a model, and its gap is down to rounding."""
        gap = self.objective - self.lower_bound
        return bool(self.masses) and gap <= rounding(self.objective, self.problem.unit)

    def model(self, reason: str, cuts: int) -> ScoringModel:
        """The model with its certificate. ``reason`` counts only where it is not proven."""
        if not self.masses:
            raise PreflearnError(f"no model that meets the constraints was found: {reason}")
        if {"min", "max"} <= set(self.problem.shapes):
            self.offer(_positive_pairs(self.masses), preferred=True, checked=True)
        unit = self.problem.unit
        certificate = certify(self.objective, self.lower_bound, unit, reason, constraints=cuts)
        return self.problem.model(self.masses, certificate)


def _positive_pairs(masses: Solution) -> Solution:
    """min(a, b) + max(a, b) = a + b, so a pair can be written either way: take the positive one."""
    rewritten: defaultdict[TermKey, float] = defaultdict(float)
    for (shape, members), mass in masses.items():
        if len(members) == 2 and shape != "product" and mass < 0:
            rewritten[TermKey("max" if shape == "min" else "min", members)] -= mass
            for j in members:
                rewritten[TermKey("min", (j,))] += mass
        else:
            rewritten[TermKey(shape, members)] += mass
    return rewritten
