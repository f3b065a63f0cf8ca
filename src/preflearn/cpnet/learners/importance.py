"""Statements of importance that the comparisons bear out.

A comparison bears on "x matters more than y" if x decides it while y pulls the other way,
and nothing does that x is not said to outweigh.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools
from preflearn.cpnet.dominance.batch import prove_pairs
from preflearn.cpnet.learners.bands import Codes
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet, tables_of
from preflearn.cpnet.tables import Outweighs

CHARGE = 3.0
"""Nats by which one variable's importance over another must beat a coin."""

_MOST_PROOFS = 4_000


def with_supported_importance(
    parent_sets: Sequence[ParentSet], evidence: Evidence, noise: float, limits: Limits
) -> list[ParentSet]:
    """Of each statement, the variables that comparisons show it to outweigh.

    Comparisons that the tables entail by themselves show nothing. The charge is waived where the
    importance follows from two others that paid it.
    """
    if not any(own.importance for own in parent_sets):
        return list(parent_sets)
    evidence = evidence.take(
        np.flatnonzero(evidence.complete & (evidence.distances > 1))[:_MOST_PROOFS]
    )
    plain = tables_of([own._replace(importance=()) for own in parent_sets])
    better, worse = evidence.better.astype(np.int64), evidence.worse.astype(np.int64)
    signs, pulling, _, claims = conflicts(parent_sets, evidence)
    telling = np.any([rows for *_, rows in claims], axis=0)
    for first, second in ((better, worse), (worse, better)):
        telling[telling] = ~prove_pairs(plain, first[telling], second[telling], limits.deadline)[0]
    odds = np.where(signs > 0, log(2 - 2 * noise), log(2 * noise))
    gains = {}
    for variable, statement, rows in claims:
        own = np.flatnonzero(rows & telling)
        opposed = pulling[own] & (signs[own] != signs[own, variable, None])
        alone = ~np.delete(opposed, statement.over, axis=1).any(axis=1)
        gain = (evidence.weight[own] * odds[own, variable] * alone) @ opposed
        gains[variable, statement] = {each: gain[each] for each in statement.over}
    paid: list[set[int]] = [set() for _ in parent_sets]
    for (variable, _), own_gains in gains.items():
        paid[variable] |= {each for each, gain in own_gains.items() if gain > CHARGE}
    below = [own.union(*(paid[each] for each in own)) for own in paid]
    kept: list[list[Outweighs]] = [[] for _ in parent_sets]
    for (variable, statement), own_gains in gains.items():
        over = (
            x for x, gain in own_gains.items() if gain > (0 if x in below[variable] else CHARGE)
        )
        kept[variable].append(statement._replace(over=tuple(over)))
    return [own._replace(importance=_needed(x)) for own, x in zip(parent_sets, kept, strict=True)]


class Conflicts(NamedTuple):
    """Per comparison and variable: which outcome its table favours (1, -1 or 0), and whether its
    change is no tie. A comparison is ``contested`` if one change outweighs another that opposes it.

    ``claims`` has each statement with the comparisons in which it settles a conflict.
    """

    signs: Codes
    pulling: Bools
    contested: Bools
    claims: list[tuple[int, Outweighs, Bools]]


def conflicts(parent_sets: Sequence[ParentSet], evidence: Evidence) -> Conflicts:
    """Where a net's statements of importance act."""
    signs, pulling = np.zeros(evidence.better.shape, np.int8), np.zeros(evidence.better.shape, bool)
    outweighed, acting = np.zeros_like(pulling), []
    for variable, own in enumerate(parent_sets):
        rows, _, _, high, low = clauses = evidence.clauses(variable, own.parents)
        opposed = clauses._replace(high=low, low=high).satisfied_by(own.cpt)
        signs[rows, variable] = clauses.satisfied_by(own.cpt).astype(np.int8) - opposed
        pulling[rows, variable] = True if own.ties is None else ~clauses.satisfied_by(own.ties)
        for statement in own.importance:
            held = pulling[:, variable].copy()
            for each, value in statement.when:
                held &= (evidence.better[:, each] == value) & (evidence.worse[:, each] == value)
            outweighed[:, list(statement.over)] |= held[:, None]
            acting.append((variable, statement, held))
    claims, contested = [], np.zeros(len(evidence), dtype=bool)
    for variable, statement, held in acting:
        over, sign = list(statement.over), signs[:, variable]
        rows = (
            held & (sign != 0) & (pulling[:, over] & (signs[:, over] != sign[:, None])).any(axis=1)
        )
        claims.append((variable, statement, rows & ~outweighed[:, variable]))
        contested |= rows
    return Conflicts(signs, pulling, contested, claims)


def _needed(statements: list[Outweighs]) -> tuple[Outweighs, ...]:
    """Without those that are empty or that an unconditional one covers."""
    always = [set(over) for over, when in statements if not when]
    return tuple(
        x
        for x in statements
        if x.over and not (x.when and any(set(x.over) <= own for own in always))
    )
