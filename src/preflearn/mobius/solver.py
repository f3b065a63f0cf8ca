"""The exact solver's entry point."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

from preflearn.clock import deadline_after
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, list_some, require_choice
from preflearn.machine import memory, one_blas_thread
from preflearn.mobius.capacity import Capacity
from preflearn.mobius.columns.generation import columns_bytes, solve_columns
from preflearn.mobius.full_lp import full_bytes, solve_full
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.judgements import broken_judgements
from preflearn.mobius.keeping import FEW, keep_all
from preflearn.mobius.knowledge import Constraint, Knowledge, constraints_of
from preflearn.mobius.picks import pick_capacity
from preflearn.mobius.problem import MARGIN, PENALTY, Problem
from preflearn.mobius.scales import Scales
from preflearn.progress import log
from preflearn.utility.basis import Directions, Ranges
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Shape

METHODS = ("columns", "irls", "lp")
TIME_LIMIT = 60.0
"""Seconds that column generation takes at most, unless told otherwise."""

_MEMORY_SHARE = 0.5


def solve(
    data: Comparisons,
    shape: Shape | Sequence[Shape] = "min",
    penalty: float | None = None,
    margin: float | None = None,
    monotone: bool = False,
    method: str = "columns",
    *,
    max_size: int | None = None,
    knowledge: Iterable[Knowledge] = (),
    time_limit: float | None = None,
    rescale: bool = False,
    lower: Collection[str] = (),
    directions: Directions | None = None,
    ranges: Ranges | None = None,
    items: Table | None = None,
    straight: bool = False,
    pick: str | None = None,
    near: Capacity | None = None,
) -> ScoringModel:
    """The model that minimises the comparisons' errors plus ``penalty`` times its interactions.

    Each utility difference should reach ``margin``. With neither setting, they are 1 and 0.05, but
    a few judgements are all kept if some model can: one with bent scales, unless ``straight``.
    ``pick`` instead takes the monotone capacity of the largest ``"margin"``, of least
    ``"variance"``, or that is ``"nearest"`` to ``near``.

    Numbers in [0, 1] are utilities, unless ``rescale``. Other values get scales that span the data,
    ``items`` and ``ranges``, reversed for the attributes in ``lower`` or with ``directions`` of -1.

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
    settings = PENALTY if penalty is None else penalty, MARGIN if margin is None else margin
    scales = Scales(rescale, lower, directions, ranges, straight)
    problem = Problem.of(data, shape, *settings, max_size, scales, {"the items": items})
    constraints = constraints_of(knowledge, problem)

    def run(problem: Problem) -> ScoringModel:
        return _paper_program(problem, constraints, monotone, method, deadline)

    if pick is not None or near is not None:
        if penalty is not None or method != "columns":
            raise PreflearnError("pick takes neither a penalty nor a method")
        return pick_capacity(problem.with_part_worths(), constraints, pick, near, margin, deadline)
    if penalty is None and margin is None and method != "irls":
        model = keep_all(problem, constraints, run, lambda x: broken_judgements(x, data), deadline)
    else:
        model = run(problem.with_part_worths())
    if method != "irls" and model.certificate and not model.certificate.optimal:
        log.warning("The model is not proven optimal: %s.", model.certificate.reason)
    if len(data) <= FEW and (broken := broken_judgements(model, data)):
        log.warning("The model breaks %s.", list_some((x.judgement for x in broken), 5))
    return model


def _paper_program(
    problem: Problem, constraints: list[Constraint], monotone: bool, method: str, deadline: float
) -> ScoringModel:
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
        return solve_full(best) if method == "lp" else solve_columns(best)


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
