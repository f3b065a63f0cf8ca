"""Dominance as satisfiability: in each sweep every variable may flip once, children first.

No sweep need be idle before the last, and in a plain net flips must come as early as they can. If
the goal cannot be met in some number of sweeps, and no sequence of flips lasts that long, there is
no proof at all.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Ints
from preflearn.cpnet.dominance.query import Decision, Query, Refutation, Work
from preflearn.cpnet.dominance.schedules import Tries
from preflearn.cpnet.moves import Move, Step
from preflearn.cpnet.sat import Formula

_CONFLICTS = 1_000  # Between looks at the clock.
_MOST_LITERALS = 20_000_000

_State = dict[int, list[int]]
"""For each variable, a literal for each of its values."""


class _Recorder(Formula):
    """Keeps clauses, so that one sweep can be written once and then added many times."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: dict[int, list[Ints]] = {}

    def add(self, clause: Sequence[int]) -> None:
        self.add_rows(np.array([clause]))

    def add_rows(self, clauses: Ints) -> None:
        if len(clauses):
            self.blocks.setdefault(clauses.shape[1], []).append(clauses)


class Sweeps:
    """A formula for the sequences of steps that some number of sweeps allow, from any outcome.

    Each sweep has the atoms of the one before plus ``width``. It ends in the next one's ``holds``.
    Its ``spare`` atom is in no clause.
    """

    def __init__(self, query: Query) -> None:
        self.query, self.formula, self.count = query, Formula(), 0
        sweep = _Recorder()
        self.holds = {v: sweep.one_of(len(own)) for v, own in query.values.items()}
        first = [np.vstack(own) for own in sweep.blocks.values()]
        sweep.blocks.clear()
        moves: dict[int, list[Move]] = {}
        for move in query.moves():
            moves.setdefault(move.variable, []).append(move)
        self.turns: list[tuple[int, int, _State]] = []
        now = dict(self.holds)
        for variable, own in moves.items():
            now |= self._turn(sweep, now, variable, own)
        flipped = {variable: atom for variable, atom, _ in self.turns}
        self.spare, self.busy = sweep.atoms(2).tolist()
        self.width = sweep.count
        sweep.add([-self.busy, *flipped.values()])
        for variable, holds in self.holds.items():
            following = self.later(holds)
            sweep.add_each(np.negative(now[variable]), following)
            sweep.add_each(now[variable], -following)
        for variable, atom in flipped.items() if query.tables.plain else ():
            # A flip could have come a sweep earlier unless one of these is in its way.
            before = [flipped[x] for x in (variable, *query.parents(variable)) if x in flipped]
            beside = [flipped[x] for x in query.children(variable) if x in flipped]
            sweep.add([-self.width - atom, *before, *self.later(beside)])
        self.blocks = [np.vstack(own) for own in sweep.blocks.values()]
        self.literals = sum(block.size for block in self.blocks)
        self.formula.atoms(self.width)
        for block in first:
            self.formula.add_rows(block)

    def _turn(self, sweep: Formula, now: _State, variable: int, moves: list[Move]) -> _State:
        """The variable takes one of its moves or none. Returns what may have changed."""
        flipped, taken = int(sweep.atoms()), sweep.one_of(len(moves))
        changing = dict.fromkeys([variable, *(each for move in moves for each in move.free)])
        after = {each: sweep.one_of(len(now[each])) for each in changing}
        old, new = np.array(now[variable]), np.array(after[variable])
        sweep.add_each(-old, -new, -flipped)
        for each in changing:
            stays = np.negative(now[each]), after[each]
            sweep.add_each(*stays, flipped)
            if each != variable:
                sweep.add_each(
                    *stays, *(x for x, m in zip(taken, moves, strict=True) if each in m.free)
                )
        for atom, move in zip(taken, moves, strict=True):
            cells = np.nonzero(~move.table & ~np.eye(len(old), dtype=bool))
            axes = [*(np.array(now[each]) for each in move.conditions), new, old]
            sweep.add_each(-atom, *(-x[i] for x, i in zip(axes, cells, strict=True)))
        self.turns.append((variable, flipped, after))
        return after

    def later(self, literals: Sequence[int] | Ints, sweeps: int = 1) -> Ints:
        """The same literals some sweeps on."""
        own = np.asarray(literals, dtype=np.int64)
        return np.asarray(own + np.sign(own) * (sweeps * self.width))

    def grow(self) -> Work[bool]:
        """Add half as many sweeps again, unless the formula would outgrow its limit."""
        wanted = max(4, self.count * 3 // 2)
        if wanted * self.literals > _MOST_LITERALS:
            return False
        self.formula.atoms((wanted - self.count) * self.width)
        for sweep in range(self.count, wanted):
            for block in self.blocks:
                self.formula.add_rows(self.later(block, sweep))
            self.count += 1
            yield self.literals / 10
        return True

    def outcome(self, outcome: Sequence[int], sweeps: int) -> list[int]:
        """Literals that put the variables at ``outcome`` after some sweeps."""
        held = [self.holds[v][own.index(outcome[v])] for v, own in self.query.values.items()]
        return list(self.later(held, sweeps).tolist())

    def satisfiable(self, assumptions: Sequence[int]) -> Work[bool]:
        """Whether some sequence meets the assumptions."""
        while (answer := self.formula.attempt(assumptions, _CONFLICTS)) is None:
            yield 50 * _CONFLICTS
        yield 2_000 + self.formula.literals / 10
        return answer

    def lasts(self) -> Work[bool]:
        """Whether some sequence keeps every sweep busy."""
        return self.satisfiable([self.busy + sweep * self.width for sweep in range(self.count)])

    def values(self, state: _State, sweep: int) -> dict[int, int]:
        """The values in the last solution."""
        return {
            v: self.query.values[v][int(self.formula.truth(self.later(own, sweep)).argmax())]
            for v, own in state.items()
        }

    def steps(self) -> list[Step]:
        """The steps in the last solution."""
        now, steps = self.values(self.holds, 0), []
        atoms = [atom for _, atom, _ in self.turns]
        for sweep in range(self.count):
            for turn in np.flatnonzero(self.formula.truth(self.later(atoms, sweep))).tolist():
                after = self.values(self.turns[turn][2], sweep)
                lead, *freed = ((v, value) for v, value in after.items() if value != now[v])
                steps.append((*lead, tuple(freed)))
                now |= after
        return steps


def search_sweeps(query: Query, tries: Tries | None = None) -> Work[Decision | None]:
    """Allow more and more sweeps; None if the formula outgrows its limit.

    ``tries`` is told which variables could not reach their goals together.
    """
    sweeps = Sweeps(query)
    sweeps.formula.add_each(sweeps.outcome(query.worse, 0))
    while (yield from sweeps.grow()):
        goal = sweeps.outcome(query.better, sweeps.count)
        if (yield from sweeps.satisfiable(goal)):
            return sweeps.steps()
        if tries is not None:
            owners = dict(zip(goal, query.values, strict=True))
            tries.stuck.update({owners[x]: sweeps.count for x in sweeps.formula.core()})
        if not (yield from sweeps.lasts()):
            return Refutation("sweeps", tuple(query.values))
    return None
