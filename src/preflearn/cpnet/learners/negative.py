"""Negative examples: pairs whose reverse the net must not entail (Lang and Mengin, 2008)."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from preflearn.cpnet.dominance.decide import Unfinished, decide
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, hits, tables_of
from preflearn.cpnet.learners.transparent import Algorithm1, OutOfTimeError
from preflearn.cpnet.moves import Step


class BrokenError(Exception):
    """No net was found that respects the negative example at ``origin`` in the user's data."""

    def __init__(self, origin: int) -> None:
        self.origin = origin


def relearn(
    parent_sets: list[ParentSet], evidence: Evidence, negative: Evidence, limits: Limits
) -> list[ParentSet]:
    """A transparent net for ``evidence`` that respects every negative example.

    A broken example adds a swap that bars its reverse, in the first variable where that helps.
    For examples that are swaps this finds a net whenever one with complete tables exists.
    """
    tried: set[tuple[int, int, bool]] = set()
    while broken := [row for row, _ in violations(parent_sets, negative, limits)]:
        swaps = [row for row in broken if negative.distances[row] == 1]
        if swaps and (
            found := _run(wider := evidence.join(negative.take(np.array(swaps))), limits)
        ):
            parent_sets, evidence = found, wider
            continue
        row = (swaps or broken)[0]
        example = negative.take(np.array([row]))
        for variable, at_better in _pivots(parent_sets, example):
            if (row, variable, at_better) not in tried:
                tried.add((row, variable, at_better))
                found = _run(wider := evidence.join(_swap(example, variable, at_better)), limits)
                if found and not any(violations(found, example, limits)):
                    parent_sets, evidence = found, wider
                    break
        else:
            raise BrokenError(int(negative.origins[row]))
    return parent_sets


def prune(
    parent_sets: list[ParentSet], evidence: Evidence, negative: Evidence, limits: Limits
) -> tuple[list[ParentSet], int]:
    """The net without its least supported step on each path that breaks a negative example.

    Importance goes first. Also returns how many statements went. Leaving one out never makes a
    net entail more.
    """
    parent_sets = [parent_set._replace(cpt=parent_set.cpt.copy()) for parent_set in parent_sets]
    tables, dropped = tables_of(parent_sets), 0
    while broken := list(violations(parent_sets, negative, limits)):
        for row, flips in broken:
            if outweighing := [(variable, freed[0][0]) for variable, _, freed in flips if freed]:
                variable, lesser = outweighing[0]
                before = parent_sets[variable].importance
                left = (x._replace(over=tuple(v for v in x.over if v != lesser)) for x in before)
                after = tuple(statement for statement in left if statement.over)
                parent_sets[variable] = parent_sets[variable]._replace(importance=after)
                dropped += after != before
                continue
            outcome, steps = negative.better[row].astype(np.int64), []
            for variable, value, _ in flips:
                setting = int(tables.settings(variable, outcome[None])[0])
                steps.append((variable, setting, value, int(outcome[variable])))
                outcome[variable] = value
            if all(parent_sets[variable].cpt[*cell] for variable, *cell in steps):
                variable, setting, high, low = min(
                    steps, key=lambda s: _support(parent_sets, evidence, *s)
                )
                cpt = parent_sets[variable].cpt[setting]
                cpt[cpt[high], low] = cpt[high, low] = False  # Still closed under chaining.
                dropped += 1
    return parent_sets, dropped


def violations(
    parent_sets: Sequence[ParentSet], negative: Evidence, limits: Limits
) -> Iterator[tuple[int, list[Step]]]:
    """The examples whose reverse is entailed, with the flips from the better to the worse side."""
    tables = tables_of(parent_sets)
    for row in np.flatnonzero(hits(parent_sets, negative) == 0).tolist():
        pair = negative.worse[row].tolist(), negative.better[row].tolist()
        answer = decide(tables, *pair, limits.deadline)
        if isinstance(answer, Unfinished):
            raise OutOfTimeError
        if isinstance(answer, list):
            yield row, answer


def _run(evidence: Evidence, limits: Limits) -> list[ParentSet] | None:
    algorithm = Algorithm1(evidence, limits)
    if (parent_sets := algorithm.run()) is None and algorithm.timed_out:
        raise OutOfTimeError
    return parent_sets


def _pivots(parent_sets: Sequence[ParentSet], example: Evidence) -> Iterator[tuple[int, bool]]:
    """The variables that differ, parents first, each in the better and the worse outcome."""
    differs = example.better[0] != example.worse[0]
    order = [variable for variable in tables_of(parent_sets).order if differs[variable]]
    return chain.from_iterable(((variable, True), (variable, False)) for variable in order)


def _swap(example: Evidence, variable: int, at_better: bool) -> Evidence:
    better, worse = np.array([example.better if at_better else example.worse] * 2)
    better[0, variable] = example.better[0, variable]
    worse[0, variable] = example.worse[0, variable]
    return Evidence(better, worse, example.weight, example.origins, example.sizes)


def _support(
    parent_sets: Sequence[ParentSet],
    evidence: Evidence,
    variable: int,
    setting: int,
    high: int,
    low: int,
) -> float:
    clauses = evidence.clauses(variable, parent_sets[variable].parents)
    here = (clauses.first == setting) | (clauses.second == setting)
    backing = clauses.comparisons[here & (clauses.high == high) & (clauses.low == low)]
    return float(evidence.weight[backing].sum())
