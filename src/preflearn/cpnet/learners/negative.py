"""Negative examples: pairs whose reverse the net must not entail (Lang and Mengin, 2008)."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from preflearn.cpnet.dominance.decide import Unfinished, decide
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.families import Family, ordered_rightly, tables_of
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.transparent import OutOfTimeError, Placing

Flips = list[tuple[int, int]]


class BrokenError(Exception):
    """No net was found that respects the negative example at ``origin`` in the user's data."""

    def __init__(self, origin: int) -> None:
        self.origin = origin


def relearned(
    families: list[Family], evidence: Evidence, negative: Evidence, limits: Limits
) -> list[Family]:
    """A transparent net for ``evidence`` that respects every negative example.

    A broken example adds a swap that bars its reverse, in the first variable where that helps.
    For examples that are swaps this finds a net whenever one with complete tables exists.
    """
    tried: set[tuple[int, int, bool]] = set()
    while broken := [row for row, _ in _broken(families, negative, limits)]:
        swaps = [row for row in broken if negative.distances[row] == 1]
        if swaps and (
            found := _run(wider := evidence.joined(negative.take(np.array(swaps))), limits)
        ):
            families, evidence = found, wider
            continue
        row = (swaps or broken)[0]
        example = negative.take(np.array([row]))
        for variable, at_better in _pivots(families, example):
            if (row, variable, at_better) not in tried:
                tried.add((row, variable, at_better))
                found = _run(wider := evidence.joined(_swap(example, variable, at_better)), limits)
                if found and not any(_broken(found, example, limits)):
                    families, evidence = found, wider
                    break
        else:
            raise BrokenError(int(negative.origins[row]))
    return families


def pruned(
    families: list[Family], evidence: Evidence, negative: Evidence, limits: Limits
) -> tuple[list[Family], int]:
    """The net without its least supported step on each path that breaks a negative example.

    Also returns how many statements went. Leaving one out never makes a net entail more.
    """
    families = [family._replace(above=family.above.copy()) for family in families]
    tables, dropped = tables_of(families), 0
    while broken := list(_broken(families, negative, limits)):
        for row, flips in broken:
            outcome, steps = negative.better[row].astype(np.int64), []
            for variable, value in flips:
                setting = int(tables.settings(variable, outcome[None])[0])
                steps.append((variable, setting, value, int(outcome[variable])))
                outcome[variable] = value
            if all(families[variable].above[*cell] for variable, *cell in steps):
                variable, setting, high, low = min(
                    steps, key=lambda s: _support(families, evidence, *s)
                )
                above = families[variable].above[setting]
                above[above[high], low] = above[high, low] = False  # Still closed under chaining.
                dropped += 1
    return families, dropped


def _broken(
    families: Sequence[Family], negative: Evidence, limits: Limits
) -> Iterator[tuple[int, Flips]]:
    """The examples whose reverse is entailed, with the flips from the better to the worse side."""
    tables = tables_of(families)
    for row in np.flatnonzero(ordered_rightly(families, negative) == 0).tolist():
        pair = negative.worse[row].tolist(), negative.better[row].tolist()
        answer = decide(tables, *pair, limits.deadline)
        if isinstance(answer, Unfinished):
            raise OutOfTimeError
        if isinstance(answer, list):
            yield row, answer


def _run(evidence: Evidence, limits: Limits) -> list[Family] | None:
    placing = Placing(evidence, limits)
    if (families := placing.run()) is None and placing.timed_out:
        raise OutOfTimeError
    return families


def _pivots(families: Sequence[Family], example: Evidence) -> Iterator[tuple[int, bool]]:
    """The variables that differ, parents first, each in the better and the worse outcome."""
    differs = example.better[0] != example.worse[0]
    order = [variable for variable in tables_of(families).order if differs[variable]]
    return chain.from_iterable(((variable, True), (variable, False)) for variable in order)


def _swap(example: Evidence, variable: int, at_better: bool) -> Evidence:
    better, worse = np.array([example.better if at_better else example.worse] * 2)
    better[0, variable], worse[0, variable] = (
        example.better[0, variable],
        example.worse[0, variable],
    )
    return Evidence(better, worse, example.weight, example.origins, example.sizes)


def _support(
    families: Sequence[Family], evidence: Evidence, variable: int, setting: int, high: int, low: int
) -> float:
    clauses = evidence.clauses(variable, families[variable].parents)
    here = (clauses.first == setting) | (clauses.second == setting)
    backing = clauses.comparisons[here & (clauses.high == high) & (clauses.low == low)]
    return float(evidence.weight[backing].sum())
