"""Robust answers: what holds in all monotone models that agree with the data."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from preflearn.arrays import Floats
from preflearn.clock import deadline_after
from preflearn.data.alternatives import as_alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.decision.compatible import MARGIN, TOLERANCE, CompatibleSet
from preflearn.errors import PreflearnError
from preflearn.mobius.knowledge import Knowledge, constraints_of
from preflearn.mobius.problem import Problem, unit_values
from preflearn.progress import advance, log
from preflearn.utility.terms import Shape

if TYPE_CHECKING:
    import polars as pl

TIME_LIMIT = 60.0

_PAIRS_AT_ONCE = 32  # Each pair adds its level sets to the program, so they go in batches.


def robust_answers(
    data: Comparisons,
    a: Table,
    b: Table,
    shape: Shape | Sequence[Shape] = "min",
    *,
    margin: float = MARGIN,
    max_size: int | None = None,
    knowledge: Iterable[Knowledge] = (),
    time_limit: float | None = None,
    rescale: bool = False,
    lower: Collection[str] = (),
) -> "pl.DataFrame":
    """For each row: is ``a`` better than ``b`` in the monotone models that agree with everything?

    ``least`` and ``most`` bound the score of ``a`` less that of ``b`` over those models. The
    ``answer`` is ``necessarily`` (never worse, and sometimes better), ``never`` or ``possibly``.
    Pairs not reached within ``time_limit`` seconds (60), or before Ctrl-C, are ``undecided``. The
    other options are those of `solve`.

    >>> data = Comparisons([[1.0, 0.0]], [[0.0, 1.0]])
    >>> robust_answers(data, [[0.8, 0.1], [0.5, 0.5]], [[0.1, 0.8], [1, 0]])["answer"].to_list()
    ['necessarily', 'possibly']
    """
    import polars as pl

    deadline = deadline_after(time_limit, TIME_LIMIT)
    problem = Problem.of(data, shape, 0.0, margin, max_size, rescale, lower)
    constraints = constraints_of(knowledge, problem)
    first = unit_values(as_alternatives(a, problem.schema, "a"), problem.value_functions)
    second = unit_values(as_alternatives(b, problem.schema, "b"), problem.value_functions)
    if len(first) != len(second):
        raise PreflearnError(f"a has {len(first):,} rows, but b has {len(second):,}")
    ranges: list[tuple[float, float]] = []
    try:
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            sides = first[start : start + _PAIRS_AT_ONCE], second[start : start + _PAIRS_AT_ONCE]
            models = CompatibleSet(problem, constraints, np.vstack(sides))
            for difference in models.utility_differences(*sides):
                advance("Bounding each pair", len(ranges), len(first))
                low, negated = (_least(models, x, deadline) for x in (difference, -difference))
                ranges.append((low, 0 - negated))
    except (TimeoutError, KeyboardInterrupt):
        log.warning(
            "Stopped after %d of %d pairs; the rest are undecided.", len(ranges), len(first)
        )
    undecided = [("undecided", None, None)] * (len(first) - len(ranges))
    return pl.DataFrame(
        [*((_answer(least, most), least, most) for least, most in ranges), *undecided],
        schema={"answer": pl.String, "least": pl.Float64, "most": pl.Float64},
        orient="row",
    )


def _least(models: CompatibleSet, difference: Floats, deadline: float) -> float:
    models.program.set_costs(difference)
    if (values := models.solve(deadline)) is None:
        raise PreflearnError(
            "no monotone model agrees with all the statements, so nothing follows from them. "
            "conflicts (preflearn conflicts) names those to reconsider"
        )
    least = float(difference @ values[: len(difference)])
    return least if abs(least) > TOLERANCE else 0.0


def _answer(least: float, most: float) -> str:
    if most <= 0:
        return "never"
    return "necessarily" if least >= 0 else "possibly"
