"""Why some statements cannot all hold."""

import numpy as np

from preflearn.arrays import Bools
from preflearn.data.comparisons import Comparisons
from preflearn.decision.extremes import dominance
from preflearn.display.words import join_words
from preflearn.mobius.problem import Problem


def clash_reason(data: Comparisons, problem: Problem, core: Bools) -> str:
    """For a minimal core: dominance, a circle, or else a trade-off that no model makes."""
    members = np.flatnonzero(core[: len(problem.tie)])
    if len(members) < core.sum():
        if len(members):
            return "every model that keeps the judgements weighs the attributes otherwise"
        return "no weights meet them all" if core.sum() > 1 else "no weights meet it"
    count, rows = len(members), problem.rows[members]
    tie = np.tile(problem.tie[members], 2)
    # `Problem` may hold a tie the other way round, so the values come from the data.
    table = data.alternatives.take(np.append(data.better[rows], data.worse[rows]))
    above = dominance(problem, problem.unit_values(table))
    winner, other = np.arange(2 * count) < count, np.roll(np.arange(2 * count), count)
    reach = above.copy()
    reach[winner | tie, other[winner | tie]] = True
    for middle in range(2 * count):
        reach |= reach[:, [middle]] & reach[middle]
    if not (reach[other, np.arange(2 * count)] & winner & ~tie).any():
        if count == 1:
            return "no model has the first ahead by the margin"
        return "together they ask for trade-offs between the attributes that no model makes"
    names = table.captions()
    if table.names is None:
        sides = np.where(winner, "first", "second")
        names = np.array(
            [f"the {x} of row {data.line(k)}" for x, k in zip(sides, [*rows] * 2, strict=True)]
        )
    links = np.argwhere(
        above & (~winner | tie)[:, None] & (winner | tie) & (names[:, None] != names)
    )
    facts = dict.fromkeys(
        f"{names[a]} is at least as good as {names[b]}"
        for a, b in links
        if count == 1 or table.names is not None or not above[b, a]
    )
    given = f"{join_words(list(facts))} on every attribute" if facts else ""
    if count == 1:
        return given or "nothing is better than itself"
    return "they go round in a circle" + (given and f", since {given}")
