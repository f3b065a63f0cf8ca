"""Dominance as satisfiability: in each sweep every variable may flip once, children first.

Flips must come as early as they can, so no sweep is idle before the last. If the goal cannot be
met in some number of sweeps, and no sequence of flips lasts that long, there is no proof at all.
"""

from collections.abc import Sequence
from itertools import combinations, count
from typing import Any

import numpy as np

from preflearn.arrays import Ints
from preflearn.cpnet.dominance.query import Decision, Flip, Query, Refutation, Work

_PROPAGATIONS = 100_000  # Between looks at the clock.
_MOST_LITERALS = 20_000_000


class _Encoding:
    """The literals of sweep 0. Adding ``width`` to an atom gives that of the next sweep."""

    def __init__(self, query: Query) -> None:
        self.query, atoms = query, count(1)
        self.holds: dict[int, list[int]] = {}
        for variable, values in query.values.items():
            if len(values) == 2:
                self.holds[variable] = [-(atom := next(atoms)), atom]
            else:
                self.holds[variable] = [next(atoms) for _ in values]
        self.flipped = {variable: next(atoms) for variable in query.values}
        self.busy = self.width = next(atoms)

    def later(self, literals: Any, sweeps: int = 1) -> Any:
        """The same literals some sweeps on."""
        return literals + np.sign(literals) * (sweeps * self.width)

    def outcome(self, outcome: Sequence[int], sweeps: int) -> list[int]:
        """Literals that put the variables at ``outcome`` after some sweeps."""
        values = self.query.values
        held = [self.holds[v][own.index(outcome[v])] for v, own in values.items()]
        return list(self.later(np.array(held), sweeps).tolist())

    def one_value(self) -> list[list[int]]:
        """Clauses that give each variable exactly one value."""
        several = [own for own in self.holds.values() if len(own) > 2]
        return several + [[-x, -y] for own in several for x, y in combinations(own, 2)]

    def sweep(self) -> list[Ints]:
        """The clauses of one sweep, as matrices with a clause in each row."""
        ragged = [self.later(np.array(clause)).tolist() for clause in self.one_value()]
        ragged.append([-self.busy, *self.flipped.values()])
        for variable, flipped in self.flipped.items():
            for old in self.holds[variable]:
                ragged += [[-old, self.later(old), flipped], [-old, -self.later(old), -flipped]]
            # A flip could have come a sweep earlier unless one of these is in its way.
            before = [self.flipped[each] for each in (variable, *self.query.parents(variable))]
            beside = [self.later(self.flipped[child]) for child in self.query.children(variable)]
            ragged.append([-self.later(flipped), *before, *beside])
        lengths = sorted({len(clause) for clause in ragged})
        blocks = [np.array([clause for clause in ragged if len(clause) == n]) for n in lengths]
        return blocks + [self._forbidden_values(variable) for variable in self.holds]

    def _forbidden_values(self, variable: int) -> Ints:
        table, own = self.query.table(variable), np.array(self.holds[variable])
        cells = np.nonzero(~table & ~np.eye(len(own), dtype=bool))
        axes = [*(np.array(self.holds[p]) for p in self.query.parents(variable)), self.later(own)]
        return -np.column_stack([x[i] for x, i in zip([*axes, own], cells, strict=True)])

    def flips(self, model: list[int], sweeps: int) -> list[Flip]:
        """The flips in a satisfying assignment."""
        true = set(model)
        return [
            (variable, value)
            for sweep in range(sweeps)
            for variable, values in reversed(self.query.values.items())
            if self.flipped[variable] + sweep * self.width in true
            for value, holds in zip(values, self.holds[variable], strict=True)
            if self.later(holds, sweep + 1) in true
        ]


def search_sweeps(query: Query) -> Work[Decision | None]:
    """Allow more and more sweeps; None if the formula outgrows its limit."""
    from pysat.solvers import Solver

    encoding = _Encoding(query)
    blocks = encoding.sweep()
    literals = sum(block.size for block in blocks)
    start = [[literal] for literal in encoding.outcome(query.worse, 0)]
    with Solver(name="glucose4", bootstrap_with=start + encoding.one_value()) as solver:
        sweeps, wanted = 0, 4
        while wanted * literals <= _MOST_LITERALS:
            for sweep in range(sweeps, wanted):
                for block in blocks:
                    solver.append_formula(encoding.later(block, sweep).tolist())
                yield literals / 10
            sweeps, wanted = wanted, wanted * 3 // 2
            if (yield from _satisfiable(solver, encoding.outcome(query.better, sweeps))):
                return encoding.flips(solver.get_model(), sweeps)
            if not (
                yield from _satisfiable(solver, [encoding.busy + (sweeps - 1) * encoding.width])
            ):
                return Refutation("sweeps", tuple(query.values))
    return None


def _satisfiable(solver: Any, assumptions: list[int]) -> Work[bool]:
    while True:
        solver.prop_budget(_PROPAGATIONS)
        if (satisfiable := solver.solve_limited(assumptions)) is not None:
            return bool(satisfiable)
        yield _PROPAGATIONS / 5
