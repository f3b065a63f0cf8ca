"""The paper's linear program with every term written out: the reference for few attributes."""

import math
from contextlib import suppress

import numpy as np

from preflearn.errors import PreflearnError
from preflearn.mobius import knowledge
from preflearn.mobius.columns.master import term_rows
from preflearn.mobius.highs import Program
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.monotone.constraints import Cut, all_cuts, split_singletons
from preflearn.mobius.problem import Problem
from preflearn.utility.model import ScoringModel
from preflearn.utility.sets import TermKey

_BLOCK_ENTRIES = 1 << 23
_BYTES_PER_ENTRY = 100  # Measured: HiGHS keeps several copies of the matrix while it presolves.
_BYTES_PER_LINE = 1000


def solve_full(best: Incumbent) -> ScoringModel:
    """Solve with HiGHS's default settings; if monotone, with every constraint written out."""
    problem = best.problem
    singletons = split_singletons(problem) if best.monotone else problem.singletons
    keys, cuts = problem.interactions(), all_cuts(problem) if best.monotone else []
    program, reason = Program(), ""
    try:
        _write(program, best, singletons, keys, cuts)
        if not _solve(program, best.deadline):
            raise PreflearnError(knowledge.infeasibility_message(best.constraints, best.monotone))
    except (TimeoutError, KeyboardInterrupt) as stop:
        reason = best.stop(stop)
    if len(values := program.values()):
        own, count = len(singletons), len(keys)
        masses = dict(zip(singletons, values[:own].tolist(), strict=True))
        joint = values[own : own + 2 * count : 2] - values[own + 1 : own + 2 * count : 2]
        masses |= {keys[k]: float(joint[k]) for k in np.flatnonzero(joint)}
        best.offer(masses)
        best.lower_bound = 0.0 if reason else problem.unit * program.objective()
    return best.model(reason, len(cuts))


def full_bytes(problem: Problem, max_size: int, is_monotone: bool) -> int:
    """About how much memory HiGHS needs, with terms of up to ``max_size`` attributes."""
    width, lines = problem.width, 2 * problem.term_count(max_size)
    entries = lines * len(problem.tie)
    if is_monotone:
        lines += width << width
        sizes = range(1, max_size + 1)
        entries += (
            2 * len(problem.shapes) * sum(math.comb(width, k) * k << width - k for k in sizes)
        )
    return _BYTES_PER_ENTRY * entries + _BYTES_PER_LINE * lines


def _solve(program: Program, deadline: float) -> bool:
    """Presolve reads a tiny penalty as none, and may then find no optimum: try again without it."""
    with suppress(PreflearnError):
        if program.solve(deadline):
            return True
    program.restart(presolve="off")
    return program.solve(deadline)


def _write(
    program: Program,
    best: Incumbent,
    singletons: list[TermKey],
    keys: list[TermKey],
    cuts: list[Cut],
) -> None:
    """Columns: the singletons, each other term's positive and negative part, then the errors."""
    problem, constraints = best.problem, best.constraints
    lower = np.concatenate([problem.targets, [1], [c.bound for c in constraints], [0] * len(cuts)])
    equal = np.concatenate([problem.tie, [True], np.zeros(len(constraints) + len(cuts), bool)])
    program.add_rows(lower, np.where(equal, lower, np.inf), np.zeros((len(lower), 0)))
    entries = term_rows(problem, constraints, cuts, singletons)
    program.add_columns(np.zeros(len(singletons)), -np.inf, np.inf, entries)
    block = _BLOCK_ENTRIES // len(lower) + 1
    for start in range(0, len(keys), block):
        entries = term_rows(problem, constraints, cuts, keys[start : start + block])
        parts = np.stack([entries, -entries], axis=1).reshape(-1, len(lower))
        program.add_columns(np.full(len(parts), problem.penalty / problem.unit), 0, np.inf, parts)
    for sign, rows in ((1.0, np.arange(len(problem.tie))), (-1.0, np.flatnonzero(problem.tie))):
        ones = np.full((len(rows), 1), sign)
        program.add_columns(problem.weight[rows] / problem.unit, 0, np.inf, ones, rows[:, None])
