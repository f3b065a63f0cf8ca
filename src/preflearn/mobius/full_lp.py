"""The paper's linear program with every term written out: the reference for few attributes."""

import numpy as np

from preflearn.mobius.highs import Program
from preflearn.mobius.model import Certificate, ScoringModel
from preflearn.mobius.problem import Key, Problem
from preflearn.mobius.sets import interactions


def solve_full(problem: Problem) -> ScoringModel:
    """Solve with HiGHS's default settings."""
    sets = list(interactions(problem.width, problem.max_size))
    keys = problem.singletons + [Key(shape, s) for shape in problem.shapes for s in sets]
    count, own = len(problem.tie), problem.width
    entries = np.hstack([problem.differences(keys), np.ones((len(keys), 1))])
    program = Program()
    lower, upper = np.append(problem.targets, 1), np.append(np.where(problem.tie, 0, np.inf), 1)
    program.add_rows(lower, upper, np.zeros((count + 1, 0)))
    program.add_columns(np.zeros(own), -np.inf, np.inf, entries[:own])
    for sign in (1, -1):
        cost = np.full(len(keys) - own, problem.penalty)
        program.add_columns(cost, 0, np.inf, sign * entries[own:])
    errors = np.eye(count, count + 1)
    program.add_columns(problem.weight, 0, np.inf, errors)
    program.add_columns(problem.weight[problem.tie], 0, np.inf, -errors[problem.tie])
    program.solve()
    values = program.values()
    values[own : len(keys)] -= values[len(keys) : 2 * len(keys) - own]
    masses = {key: float(mass) for key, mass in zip(keys, values, strict=False) if mass}
    objective = problem.objective(masses)
    return problem.model(masses, Certificate(objective, objective, optimal=True))
