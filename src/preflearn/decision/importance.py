"""How important each attribute can be in a compatible model."""

from collections.abc import Iterator, Sequence

from preflearn.mobius.compatible import CompatibleSet
from preflearn.mobius.knowledge import Constraint, Importance
from preflearn.mobius.problem import Problem


def importance_ranges(
    problem: Problem, constraints: Sequence[Constraint], deadline: float
) -> Iterator[tuple[float, float]]:
    """For each attribute, the least and the most of its Shapley value plus its curve's swing."""
    models = CompatibleSet(problem, constraints, indices=True, deadline=deadline)
    models.expect_new_costs()
    asked = [
        Constraint(Importance(x), 0, indices=((j, j, 1),)) for j, x in enumerate(problem.names)
    ]
    for row in models.constraint_rows(asked):
        yield models.least(row, deadline), 0 - models.least(-row, deadline)
