"""One sparse model that keeps every statement, from the simplest class that has one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from preflearn.arrays import Floats
from preflearn.mobius.compatible import CompatibleSet, NoModelError
from preflearn.mobius.knowledge import Constraint
from preflearn.mobius.problem import MARGIN, Problem
from preflearn.mobius.spaces import MassSpace
from preflearn.utility.model import Certificate, ScoringModel
from preflearn.utility.values import ValueFunction

_KINK = 0.25  # A change of 1 in slope moves a curve by at most this.
_UNKNOWN_LEVEL = 1e-3  # Only where nothing else speaks is a level drawn to the middle.
_NARROWEST = 1e-6
_NO_MASS = 1e-9


def representative(
    problem: Problem,
    constraints: Sequence[Constraint],
    values: Floats,
    targets: Floats,
    deadline: float,
) -> ScoringModel:
    """A monotone model with few interactions and kinks, whose scores at ``values`` are near
    ``targets``. Its preferences hold by half the most that its class allows, or by `MARGIN`.
    """
    for simple in _classes(problem, constraints):
        # Curves bend only at judged values: no statement needs more.
        models = CompatibleSet(simple, constraints, indices=True, by_mass=True, deadline=deadline)
        if (widest := models.widest(deadline)) is None:
            continue
        surplus = min(widest[models.surplus[0]] / 2, MARGIN)
        models.program.set_bounds(models.surplus, surplus, surplus)
        _charge(models, values, targets)
        if (solution := models.solve(deadline)) is not None:
            objective = models.program.objective()
            return _model(models, solution, Certificate(objective, objective, True))
    raise NoModelError


def _classes(problem: Problem, constraints: Sequence[Constraint]) -> Iterator[Problem]:
    smallest = max((len(members) for c in constraints for members in c.sets), default=1)
    for size in range(min(smallest, problem.max_size), problem.max_size + 1):
        if problem.bends and size <= smallest:
            yield replace(problem, max_size=size, bends=False)
        yield replace(problem, max_size=size)


def _charge(models: CompatibleSet, values: Floats, targets: Floats) -> None:
    program, space, curves = models.program, models.space, models.curves
    assert isinstance(space, MassSpace)
    joint = np.flatnonzero([len(key.members) > 1 for key in space.keys])[:, None]
    program.add_distances(1.0, 0, np.ones(joint.shape), joint)
    for j, columns in curves.columns.items():
        if j in models.problem.categories:
            places = np.column_stack(np.broadcast_arrays(columns, curves.tops[j]))
            program.add_distances(_UNKNOWN_LEVEL, 0, np.tile([1, -0.5], (len(places), 1)), places)
        else:
            rates = 1 / np.maximum(np.diff(curves.points[j]), _NARROWEST)
            kinks = np.column_stack([rates[:-1], -rates[:-1] - rates[1:], rates[1:]])
            places = np.column_stack([columns[:-2], columns[1:-1], columns[2:]])
            program.add_distances(_KINK, 0, kinks, places)
    scores = models.scores(values)
    # The scores' mean has a column of its own: taken off each row, it would make them dense.
    places = np.append(np.arange(models.size), program.add_columns(np.zeros(1), -np.inf, np.inf))
    program.add_rows(0, 0, np.append(scores.mean(axis=0), -1)[None], places)
    centred = np.column_stack([scores, -np.ones(len(values))])
    program.add_distances(1 / len(values), targets - targets.mean(), centred, places)


def _model(models: CompatibleSet, solution: Floats, certificate: Certificate) -> ScoringModel:
    """Each curve is merged with its attribute's own term."""
    problem, space, curves = models.problem, models.space, models.curves
    assert isinstance(space, MassSpace)
    masses = {key: x for key, x in zip(space.keys, solution, strict=False) if abs(x) > _NO_MASS}
    model = problem.model(masses, certificate)
    terms = list(model.terms)
    for j, points in curves.points.items():
        straight = problem.value_functions[j]
        part = solution[curves.columns[j]] + terms[j].mass * points
        if (mass := float(np.ptp(part))) > _NO_MASS:
            heights, line = ((part - part.min()) / mass).clip(0, 1).round(12), straight.worths
            if straight.knots:
                shares = (points - line[0]) / (line[1] - line[0])
                knots, first = np.unique(np.interp(shares, (0, 1), straight.knots), True)
                function = ValueFunction.through(heights[first], tuple(knots.tolist()))
            else:
                function = ValueFunction(tuple(np.interp(line, points, heights).tolist()))
            bent = not np.allclose(heights, points, rtol=0, atol=_NO_MASS)
            terms[j] = replace(terms[j], mass=mass, scales=(function if bent else straight,))
    return replace(model, terms=tuple(terms))
