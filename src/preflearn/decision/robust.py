"""Robust answers: what holds in all monotone models that agree with the data."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from preflearn.clock import deadline_after
from preflearn.data.comparisons import Comparisons
from preflearn.data.frames import Table
from preflearn.decision.result import pair_answer
from preflearn.errors import PreflearnError
from preflearn.mobius.compatible import LEAST_MARGIN, CompatibleSet, class_words
from preflearn.mobius.knowledge import Knowledge, constraints_of
from preflearn.mobius.problem import Problem
from preflearn.mobius.scales import Scales, direction_words
from preflearn.progress import advance, log
from preflearn.utility.basis import Directions, Ranges
from preflearn.utility.terms import Shape

if TYPE_CHECKING:
    import polars as pl

TIME_LIMIT = 60.0

_DIGITS = 10  # The rest is the solver's rounding.
_PAIRS_AT_ONCE = 32  # Each pair adds its level sets to the program, so they go in batches.


def robust_answers(
    data: Comparisons,
    a: Table,
    b: Table,
    shape: Shape | Sequence[Shape] = "min",
    *,
    margin: float = LEAST_MARGIN,
    max_size: int | None = None,
    knowledge: Iterable[Knowledge] = (),
    time_limit: float | None = None,
    rescale: bool = False,
    lower: Collection[str] = (),
    directions: Directions | None = None,
    ranges: Ranges | None = None,
    items: Table | None = None,
    straight: bool = False,
) -> "pl.DataFrame":
    """For each row: is ``a`` better than ``b`` in the monotone models that agree with everything?

    ``least`` and ``most`` bound the score of ``a`` less that of ``b`` over those models. The
    ``answer`` is ``necessarily`` (never worse, and sometimes better), ``never`` (the reverse),
    ``tie`` or ``possibly``. Pairs not reached within ``time_limit`` seconds (60), or before Ctrl-C,
    are ``undecided``. The other options are those of `solve`; the scales span ``a`` and ``b`` too.

    >>> data = Comparisons([[1.0, 0.0]], [[0.0, 1.0]])
    >>> robust_answers(data, [[0.8, 0.1], [0.5, 0.5]], [[0.1, 0.8], [1, 0]])["answer"].to_list()
    ['necessarily', 'possibly']
    """
    import polars as pl

    deadline = deadline_after(time_limit, TIME_LIMIT)
    scales = Scales(rescale, lower, directions, ranges, straight)
    tables = {"a": a, "b": b, "the items": items}
    problem = Problem.of(data, shape, 0.0, margin, max_size, scales, tables)
    constraints = constraints_of(knowledge, problem)
    first, second = problem.unit_values(a), problem.unit_values(b)
    ways = direction_words(problem.schema, problem.value_functions)
    log.info("%s", " ".join([f"The answers hold over {class_words(problem)}.", *ways]))
    if len(first) != len(second):
        raise PreflearnError(f"a has {len(first):,} rows, but b has {len(second):,}")
    spans: list[tuple[float, float]] = []
    try:
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            sides = first[start : start + _PAIRS_AT_ONCE], second[start : start + _PAIRS_AT_ONCE]
            models = CompatibleSet(problem, constraints, np.vstack(sides), deadline=deadline)
            models.expect_new_costs()
            for difference in models.scores(sides[0]) - models.scores(sides[1]):
                advance("Bounding each pair", len(spans), len(first))
                low, negated = (models.least(x, deadline) for x in (difference, -difference))
                spans.append((round(low, _DIGITS), round(0 - negated, _DIGITS)))
    except (TimeoutError, KeyboardInterrupt):
        log.warning("Stopped after %d of %d pairs; the rest are undecided.", len(spans), len(first))
    undecided = [("undecided", None, None)] * (len(first) - len(spans))
    return pl.DataFrame(
        [*((pair_answer(most > 0, least < 0), least, most) for least, most in spans), *undecided],
        schema={"answer": pl.String, "least": pl.Float64, "most": pl.Float64},
        orient="row",
    )
