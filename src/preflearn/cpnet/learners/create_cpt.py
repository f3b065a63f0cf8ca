"""The paper's createCPT: a table that satisfies every clause, with no more rows than it needs.

Comparisons with the same parents on both sides settle their rows directly. What they leave open
goes to a SAT solver, with transitivity where a variable has more than two values.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Self

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.learners.evidence import Clauses
from preflearn.cpnet.tables import transitive_closure

Entry = tuple[int, int, int]
"""A setting of the parents, a better value and a worse one."""

_CONFLICTS = 5_000  # The solver's effort between two looks at the clock.
_CORE_TO_SHRINK = 200


def create_cpt(
    clauses: Clauses, shape: tuple[int, ...], pause: Callable[[], None]
) -> tuple[Bools, Bools] | None:
    """A table of this shape and, per setting, whether its row is forced; None if there is none."""
    direct = clauses.first == clauses.second
    cpt = np.zeros(shape, dtype=bool)
    cpt[clauses.first[direct], clauses.high[direct], clauses.low[direct]] = True
    cpt = transitive_closure(cpt)
    if cpt.diagonal(axis1=1, axis2=2).any():
        return None
    forced = np.ones(len(cpt), dtype=bool)
    if direct.all() or (met := clauses.satisfied_by(cpt)).all():
        return cpt, forced
    choices, _ = _distinct(clauses.take(~met))
    touched = sorted({entry[0] for choice in choices for entry in choice})
    settled = [(touched[at], x, y) for at, x, y in np.argwhere(cpt[touched]).tolist()]
    with _Formula([*choices, *((entry, entry) for entry in settled)], pause) as formula:
        for clause in formula.clauses:
            formula.solver.add_clause(clause)
        if not formula.holds():
            return None
        for entry in _minimal_cover(choices, formula.entries_that_hold()):
            cpt[entry] = True
            if forced[entry[0]] and formula.holds([-formula.literal(entry)]):
                forced[entry[0]] = False
    return transitive_closure(cpt), forced


def conflict_core(clauses: Clauses, pause: Callable[[], None]) -> Ints:
    """A few comparisons whose clauses no table satisfies together; none if a table exists."""
    choices, firsts = _distinct(clauses)
    with _Formula(choices, pause) as formula:
        base = len(formula.numbers) + 1
        for switch, clause in enumerate(formula.clauses, base):
            formula.solver.add_clause([-switch, *clause])
        # The direct clauses go first: their conflicts are the shortest.
        core = sorted(range(base, base + len(choices)), key=lambda s: len(set(choices[s - base])))
        if formula.holds(core):
            return firsts[:0]
        core = formula.solver.get_core()
        for switch in core[:_CORE_TO_SHRINK]:
            if not formula.holds(rest := [other for other in core if other != switch]):
                core = rest
    return np.asarray(clauses.comparisons[firsts[np.array(core) - base]])


def _distinct(clauses: Clauses) -> tuple[list[tuple[Entry, Entry]], Ints]:
    """Each distinct clause as a choice between two entries, and where it first stands."""
    settings = np.sort([clauses.first, clauses.second], axis=0)
    rows = np.vstack([settings, clauses.high, clauses.low])
    order = np.lexsort(rows)
    firsts = order[np.diff(rows[:, order], prepend=-1).any(axis=0)]
    distinct = rows[:, firsts].T.tolist()
    return [((one, high, low), (two, high, low)) for one, two, high, low in distinct], firsts


def _minimal_cover(choices: list[tuple[Entry, Entry]], holding: set[Entry]) -> list[Entry]:
    """Entries that meet every choice and of which none can go; the least used go first."""
    others = defaultdict(list)
    for one, two in choices:
        others[one].append(two)
        others[two].append(one)
    kept = holding & others.keys()
    uses = Counter({entry: len(others[entry]) for entry in sorted(kept)})
    for entry, _ in reversed(uses.most_common()):
        if kept.issuperset(others[entry]):
            kept.remove(entry)
    return sorted(kept)


class _Formula:
    """One truth value for each pair of values in each row. The solver starts with transitivity."""

    def __init__(self, choices: Sequence[tuple[Entry, Entry]], pause: Callable[[], None]) -> None:
        from pysat.solvers import Minisat22

        self.solver, self.pause = Minisat22(), pause
        self.numbers: dict[Entry, int] = {}
        self.clauses = [[self.literal(one), self.literal(two)] for one, two in choices]
        values: dict[int, set[int]] = defaultdict(set)
        for setting, *pair in self.numbers:
            values[setting].update(pair)
        for setting, own in values.items():
            for x, y, z in combinations(sorted(own), 3):
                cycle = [self.literal((setting, *pair)) for pair in ((x, y), (y, z), (z, x))]
                self.solver.add_clause(cycle)
                self.solver.add_clause([-literal for literal in cycle])
            pause()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.solver.delete()

    def literal(self, entry: Entry) -> int:
        setting, high, low = entry
        pair = setting, min(high, low), max(high, low)
        number = self.numbers.setdefault(pair, len(self.numbers) + 1)
        return number if high < low else -number

    def holds(self, assumptions: Sequence[int] = ()) -> bool:
        while True:
            self.pause()
            self.solver.conf_budget(_CONFLICTS)
            if (answer := self.solver.solve_limited(assumptions)) is not None:
                return bool(answer)

    def entries_that_hold(self) -> set[Entry]:
        true = set(self.solver.get_model())
        return {
            (setting, x, y) if number in true else (setting, y, x)
            for (setting, x, y), number in self.numbers.items()
        }
