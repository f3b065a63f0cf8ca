"""The exact solver's entry point."""

from collections.abc import Sequence
from importlib import import_module

from preflearn.data.comparisons import Comparisons
from preflearn.mobius.full_lp import solve_full
from preflearn.mobius.model import ScoringModel
from preflearn.mobius.problem import Problem
from preflearn.mobius.terms import Shape


def solve(
    data: Comparisons,
    shape: Shape | Sequence[Shape] = "min",
    penalty: float = 1.0,
    margin: float = 0.05,
    monotone: bool = False,
    method: str = "columns",
    *,
    max_size: int | None = None,
) -> ScoringModel:
    """Solve the paper's problem."""
    problem = Problem.of(data, shape, penalty, margin, max_size)
    if method == "irls":
        model: ScoringModel = import_module("preflearn.mobius.irls").solve_irls(problem)
        return model
    return solve_full(problem)
