"""One ranking of all outcomes that satisfies the net: a sum of whole-number local scores.

Children come first. Each value of a variable then scores more than the values below it by more
than its children can lose in the change, so every improving flip raises the sum. This tightens the
ranks of Laing, Thwaites and Gosling (2019), and whole numbers keep it exact at any depth.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import MISSING

Whole: TypeAlias = NDArray[Any]
"""int64, or Python integers where those could overflow."""

_STEPS = 1 << 16  # A part-worth of 1 in whole steps.
_EXACT_IN_FLOATS = 1 << 52
_BLOCK = 1 << 14


@dataclass(frozen=True, eq=False)
class Ranking:
    """``local[variable][setting, value]`` sums to an outcome's total, which is above ``floor``.

    ``unit`` is a score of 1. An outcome with no values, "none of these", ranks last.
    """

    tables: Tables
    local: tuple[Whole, ...]
    unit: int
    floor: int

    @classmethod
    def of(cls, tables: Tables, part_worths: Sequence[Sequence[float]] = ()) -> Self:
        """The ranking that stays near ``part_worths`` (one flat table a variable, or none)."""
        unit = _STEPS if any(part_worths) else 1
        local: dict[int, Whole] = {}
        reach = 0
        for variable in reversed(tables.order):
            cpt = tables.cpts[variable]
            wanted = np.zeros(cpt.shape[:2], dtype=np.int64)
            if part_worths and part_worths[variable]:
                wanted += np.rint(np.reshape(part_worths[variable], wanted.shape) * unit).astype(
                    int
                )
            if (reach + 1) * tables.sizes[variable] > _EXACT_IN_FLOATS:
                wanted = wanted.astype(object)
            gaps = losses(tables, variable, local, wanted.dtype) + 1
            local[variable] = _spread(wanted, cpt, gaps)
            reach += 2 * int(abs(local[variable]).max())
        kind = object if reach > _EXACT_IN_FLOATS else np.int64
        scores = tuple(local[variable].astype(kind) for variable in range(len(tables)))
        return cls(tables, scores, unit, -reach - 1)

    def totals(self, outcomes: Ints) -> Whole:
        """Per outcome: the exact sum of its local scores."""
        totals = np.zeros(len(outcomes), dtype=self.local[0].dtype)
        for start in range(0, len(outcomes), _BLOCK):
            block = outcomes[start : start + _BLOCK]
            for variable, local in enumerate(self.local):
                cells = self.tables.settings(variable, block) * local.shape[1] + block[:, variable]
                totals[start : start + _BLOCK] += local.take(cells, mode="clip")
        totals[(outcomes == MISSING).all(axis=1)] = self.floor
        return totals

    def scores(self, outcomes: Ints) -> Whole:
        """The totals as floats where those are exact, and otherwise as Python integers."""
        totals = self.totals(outcomes)
        scores = totals if totals.dtype == object else totals / self.unit
        return np.where(totals == self.floor, -np.inf, scores)

    def best_to_worst(self, outcomes: Ints) -> Ints:
        """Row numbers by falling score; ties keep their order."""
        return np.argsort(-self.totals(outcomes), kind="stable")

    def utility_differences(self, first: Ints, second: Ints) -> Floats:
        """Differences in score, as floats whose sign is exact."""
        differences = self.totals(first) - self.totals(second)
        if differences.dtype == object:
            differences = differences.clip(-sys.float_info.max, sys.float_info.max)
        return np.asarray(differences / self.unit, dtype=np.float64)


def losses(tables: Tables, variable: int, local: dict[int, Whole], kind: Any) -> Whole:
    """``[x, y]``: the most that the children's scores can fall when the variable goes y -> x."""
    size = tables.sizes[variable]
    total = np.zeros((size, size), dtype=kind)
    for child in tables.children[variable]:
        scores = local[child].reshape(*tables.shape(child), -1)
        scores = np.moveaxis(scores, tables.parents[child].index(variable), 0).reshape(size, -1)
        total = total + np.array([(scores - own).max(axis=1) for own in scores])
    return total


def _spread(wanted: Whole, cpt: Bools, gaps: Whole) -> Whole:
    """Scores near ``wanted`` with x at least ``gaps[x, y]`` over y wherever x is above y.

    Raising the better values and lowering the worse ones both achieve that, so their mean does.
    It leaves unordered values in the middle, and halves what the parents must make up for.
    """
    raised = _raise_scores(wanted, cpt, gaps)
    lowered = -_raise_scores(-wanted, cpt.transpose(0, 2, 1), gaps.T)
    return np.asarray((raised + lowered) // 2)


def _raise_scores(wanted: Whole, cpt: Bools, gaps: Whole) -> Whole:
    scores = wanted.astype(np.result_type(wanted, gaps))
    settings = np.arange(len(cpt))
    for value in cpt.sum(axis=2).argsort(axis=1, kind="stable").T:  # Worst first.
        own = scores[settings, value]
        needed = np.where(cpt[settings, value], scores + gaps[value], own[:, None])
        scores[settings, value] = np.maximum(own, needed.max(axis=1))
    return scores
