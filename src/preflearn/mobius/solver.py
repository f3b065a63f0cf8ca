"""The exact solver's entry point."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

from preflearn.clock import deadline_after
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, require_choice
from preflearn.machine import memory, one_blas_thread
from preflearn.mobius.columns.generation import columns_bytes, solve_columns
from preflearn.mobius.full_lp import full_bytes, solve_full
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.knowledge import Knowledge, constraints_of
from preflearn.mobius.problem import Problem
from preflearn.progress import log
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Shape

METHODS = ("columns", "irls", "lp")
TIME_LIMIT = 60.0
"""Seconds that column generation takes at most, unless told otherwise."""

_MEMORY_SHARE = 0.5


def solve(
    data: Comparisons,
    shape: Shape | Sequence[Shape] = "min",
    penalty: float = 1.0,
    margin: float = 0.05,
    monotone: bool = False,
    method: str = "columns",
    *,
    max_size: int | None = None,
    knowledge: Iterable[Knowledge] = (),
    time_limit: float | None = None,
    rescale: bool = False,
    lower: Collection[str] = (),
) -> ScoringModel:
    """The model that minimises the comparisons' errors plus ``penalty`` times its interactions.

    Values must lie in [0, 1], unless ``rescale`` stretches each attribute's range to that; the
    attributes in ``lower`` are then reversed. Each utility difference should reach ``margin``.
    With several shapes, each term takes the one that serves best. ``max_size`` limits the
    attributes in a term. ``method`` is ``"columns"`` (column generation), ``"irls"`` or ``"lp"``
    (every term written out). After ``time_limit`` seconds (60 for ``"columns"``, otherwise none),
    or Ctrl-C, the best model so far is returned, and its certificate says so.

    >>> data = Comparisons([[0.5, 0.5], [0.5, 0.5]], [[1.0, 0.0], [0.0, 1.0]])
    >>> model = solve(data, penalty=0.1)
    >>> model.terms[-1].attributes, round(model.terms[-1].mass, 3), model.certificate.optimal
    (('x1', 'x2'), 0.1, True)
    """
    require_choice("method", method, METHODS)
    require_choice("monotone", monotone, (False, True))
    deadline = deadline_after(time_limit, TIME_LIMIT if method == "columns" else math.inf)
    problem = Problem.of(data, shape, penalty, margin, max_size, rescale, lower)
    constraints = constraints_of(knowledge, problem)
    if method == "irls":
        if monotone or constraints:
            raise PreflearnError('IRLS takes neither monotone nor knowledge: use method="columns"')
        from preflearn.mobius.irls.reweighting import solve_irls

        return solve_irls(problem, deadline=deadline)
    if method == "lp":
        advice = 'Use method="columns" (--method columns)'
        _require_memory(problem, lambda size: full_bytes(problem, size, monotone), advice)
    else:
        _require_memory(problem, lambda size: columns_bytes(problem, size), "Use fit")
    with one_blas_thread():
        best = Incumbent(problem, constraints, monotone, deadline)
        model = solve_full(best) if method == "lp" else solve_columns(best)
    if model.certificate and not model.certificate.optimal:
        log.warning("The model is not proven optimal: %s.", model.certificate.reason)
    return model


def _require_memory(problem: Problem, needed: Callable[[int], int], advice: str) -> None:
    allowed = _MEMORY_SHARE * memory()
    if needed(problem.max_size) > allowed:
        size = next(size for size in range(problem.max_size + 1) if needed(size + 1) > allowed)
        instead = f", or max_size={size} (--max-size {size})" if size else ""
        raise PreflearnError(
            f"with this method, {problem.width} attributes and {len(problem.tie):,} comparisons "
            f"need more than the {allowed / 1e9:.3g} GB of memory that it may use. "
            f"{advice}{instead}"
        )
