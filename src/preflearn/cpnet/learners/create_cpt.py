"""The paper's createCPT: a table that satisfies every clause, with no more rows than it needs.

Comparisons with the same parents on both sides settle their rows directly. What they leave open
goes to a SAT solver, with transitivity where a variable has more than two values.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.learners.evidence import Clauses
from preflearn.cpnet.sat import Formula
from preflearn.cpnet.tables import transitive_closure

Entry = tuple[int, int, int]
"""A setting of the parents, a better value and a worse one."""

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
    formula = _RowOrders([*choices, *((entry, entry) for entry in settled)], pause)
    formula.add_rows(np.array(formula.clauses))
    if not formula.holds((), pause):
        return None
    for entry in _minimal_cover(choices, formula.entries_that_hold()):
        cpt[entry] = True
        if forced[entry[0]] and formula.holds([-formula.literal(entry)], pause):
            forced[entry[0]] = False
    return transitive_closure(cpt), forced


def conflict_core(clauses: Clauses, pause: Callable[[], None]) -> Ints:
    """A few comparisons whose clauses no table satisfies together; none if a table exists."""
    choices, firsts = _distinct(clauses)
    formula = _RowOrders(choices, pause)
    base, switches = formula.count + 1, formula.atoms(len(choices))
    formula.add_rows(np.column_stack([-switches, formula.clauses]))
    # The direct clauses go first: their conflicts are the shortest.
    core = sorted(switches.tolist(), key=lambda s: len(set(choices[s - base])))
    if formula.holds(core, pause):
        return firsts[:0]
    core = formula.core()
    for switch in core[:_CORE_TO_SHRINK]:
        if not formula.holds(rest := [other for other in core if other != switch], pause):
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


class _RowOrders(Formula):
    """One truth value for each pair of values in each row. The solver starts with transitivity."""

    def __init__(self, choices: Sequence[tuple[Entry, Entry]], pause: Callable[[], None]) -> None:
        super().__init__()
        self.numbers: dict[Entry, int] = {}
        self.clauses = [[self.literal(one), self.literal(two)] for one, two in choices]
        values: dict[int, set[int]] = defaultdict(set)
        for setting, *pair in self.numbers:
            values[setting].update(pair)
        for setting, own in values.items():
            cycles = [
                [self.literal((setting, *pair)) for pair in ((x, y), (y, z), (z, x))]
                for x, y, z in combinations(sorted(own), 3)
            ]
            if cycles:
                self.add_rows(np.vstack([cycles, np.negative(cycles)]))
            pause()
        self.atoms(len(self.numbers))

    def literal(self, entry: Entry) -> int:
        setting, high, low = entry
        pair = setting, min(high, low), max(high, low)
        number = self.numbers.setdefault(pair, len(self.numbers) + 1)
        return number if high < low else -number

    def entries_that_hold(self) -> set[Entry]:
        truths = zip(self.numbers, self.truth(list(self.numbers.values())), strict=True)
        return {(setting, x, y) if true else (setting, y, x) for (setting, x, y), true in truths}
