"""Finding the parent sets that pass the paper's 2-SAT test, without trying most of them.

Two comparisons that ask opposite things of one row stay in conflict under more parents, unless one
of those tells them apart. So the search branches only on such variables, and the last parent must
tell every conflicting pair apart. With more than two values, the test takes each pair of values by
itself: a set that fails has no table, and one that passes goes on to `create_cpt`.
"""

from collections.abc import Callable, Iterator

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.compiled import kernel
from preflearn.cpnet.learners.bands import Codes
from preflearn.cpnet.learners.evidence import Evidence

_ODD = -0x61C8864680B583EB
_VISITS = 20_000_000  # The most comparisons to read between two looks at the clock.
_SAMPLE = 2_000
_STAMP, _KEY, _OWNER = 0, 1, 2


class ParentSearch:
    """Tests parent sets against ``evidence``; ``tried`` counts them.

    ``pause`` is called now and then in a long search, and may raise to stop it. A search reads
    only a sample of a variable's comparisons, until that variable is put in ``thorough``.
    """

    def __init__(self, evidence: Evidence, pause: Callable[[], None] = lambda: None) -> None:
        self.evidence, self.pause, self.tried = evidence, pause, 0
        self.thorough: set[int] = set()
        slots = 1 << (4 * max(map(len, evidence.differing)) + 1).bit_length()
        # A hash table of cells that each test empties by taking a new stamp, kept in the last row.
        self._cells = np.zeros((slots + 1, 3), dtype=np.int64)

    def passes(self, variable: int, parents: tuple[int, ...]) -> bool:
        """The 2-SAT test for one set."""
        self.tried += 1
        chosen = np.array(parents, dtype=np.int64)
        return _satisfiable(*self._about(variable), chosen, self._cells)

    def passing_sets(
        self, variable: int, required: tuple[int, ...], extra: int, allowed: Bools, fresh: Bools
    ) -> Iterator[tuple[int, ...]]:
        """The sets that pass: ``required`` and ``extra`` of ``allowed``, one of them ``fresh``."""
        if not extra:
            yield from [required] if self.passes(variable, required) else []
            return
        chosen = np.array(required + (0,) * extra, dtype=np.int64)
        branches = np.zeros((extra + 1, 2, len(allowed)), dtype=bool)
        branches[0, 0], branches[0, 1] = allowed & fresh, allowed
        depth = 0
        while depth >= 0:
            about = self._about(variable, None if variable in self.thorough else _SAMPLE)
            budget = _VISITS // (len(about[2]) + len(allowed)) + 1
            depth, found, tried = _search(*about, chosen, self._cells, branches, depth, budget)
            self.tried += tried
            if found:
                yield tuple(sorted(chosen.tolist()))
            self.pause()

    def _about(self, variable: int, most: int | None = None) -> tuple[Codes, Codes, Ints, int]:
        evidence = self.evidence
        return evidence.better, evidence.worse, evidence.differing[variable][:most], variable


@kernel
def _search(
    better: Codes,
    worse: Codes,
    rows: Ints,
    variable: int,
    chosen: Ints,
    cells: Ints,
    branches: Bools,
    depth: int,
    budget: int,
) -> tuple[int, bool, int]:
    """Go on with a depth-first search until a set passes or the budget is spent.

    At each depth, ``branches`` holds the variables still to try there and those allowed below.
    """
    extra, count = branches.shape[0] - 1, branches.shape[2]
    tried = 0
    while depth >= 0 and tried < budget:
        parent = 0
        while parent < count and not branches[depth, 0, parent]:
            parent += 1
        if parent == count:
            depth -= 1
            continue
        tried += 1
        branches[depth, 0, parent] = branches[depth, 1, parent] = False
        for other in range(count):
            branches[depth + 1, 0, other] = branches[depth, 1, other]
            branches[depth + 1, 1, other] = branches[depth, 1, other]
        size = len(chosen) - extra + depth + 1
        chosen[size - 1] = parent
        options, last = branches[depth + 1, 0], depth + 2 == extra
        conflict = _narrow(better, worse, rows, variable, chosen[:size], cells, options, last)
        if depth + 1 < extra:
            depth += 1
        elif not conflict and _satisfiable(better, worse, rows, variable, chosen, cells):
            return depth, True, tried
    return depth, False, tried


@kernel
def _slot(cells: Ints, setting: int, high: int, low: int, owner: int) -> int:
    """Where a row's pair of values is kept; ``owner`` takes the place if it is new."""
    key = (setting * _ODD + (min(high, low) << 8) + max(high, low)) * _ODD
    mask, stamp = len(cells) - 2, cells[-1, _STAMP]
    slot = (key >> 32) & mask
    while cells[slot, _STAMP] == stamp:
        if cells[slot, _KEY] == key:
            return slot
        slot = (slot + 1) & mask
    cells[slot, _STAMP], cells[slot, _KEY], cells[slot, _OWNER] = stamp, key, owner
    return slot


@kernel
def _settings(better: Codes, worse: Codes, row: int, parents: Ints) -> tuple[int, int, bool]:
    """Keys for the parents' values on either side, and whether all of them are known."""
    first = second = signs = 0
    for parent in parents:
        first = first * _ODD + better[row, parent]
        second = second * _ODD + worse[row, parent]
        signs |= better[row, parent] | worse[row, parent]
    return first, second, signs >= 0


@kernel
def _narrow(
    better: Codes,
    worse: Codes,
    rows: Ints,
    variable: int,
    parents: Ints,
    cells: Ints,
    options: Bools,
    last: bool,
) -> bool:
    """Whether two comparisons conflict. Keeps the options that part them (all such, if last)."""
    cells[-1, _STAMP] += 1
    conflict = False
    for row in rows:
        first, second, known = _settings(better, worse, row, parents)
        if first != second or not known:
            continue
        high, low = better[row, variable], worse[row, variable]
        other = cells[_slot(cells, first, high, low, row), _OWNER]
        if better[other, variable] != high:
            conflict, left = True, False
            for option in range(len(options)):
                x = better[row, option]
                apart = (x != worse[row, option]) | (x != better[other, option])
                options[option] &= apart | (x != worse[other, option]) | (x < 0)
                left |= options[option]
            if not (last and left):
                break
    return conflict


@kernel
def _satisfiable(
    better: Codes, worse: Codes, rows: Ints, variable: int, parents: Ints, cells: Ints
) -> bool:
    """2-SAT by propagation with one step of backtracking (Even, Itai and Shamir, 1976)."""
    cells[-1, _STAMP] += 1
    room = 4 * len(rows) + 1
    # Literals 2v and 2v + 1 are opposites. What each implies is a linked list; 0 ends it.
    head, link, target, true, trail = np.zeros((5, room), dtype=np.int64)
    count = edges = 0
    for row in rows:
        first, second, known = _settings(better, worse, row, parents)
        if known:
            high, low = better[row, variable], worse[row, variable]
            one = cells[_slot(cells, first, high, low, count), _OWNER]
            count += one == count
            two = cells[_slot(cells, second, high, low, count), _OWNER]
            count += two == count
            one, two = 2 * one + (high < low), 2 * two + (high < low)
            for cause, effect in ((one ^ 1, two), (two ^ 1, one)):
                edges += 1
                link[edges], target[edges], head[cause] = head[cause], effect, edges
    for guess in range(2 * count):
        if true[guess] or true[guess ^ 1]:
            continue
        true[guess], trail[0] = 1, guess
        done, length, conflict = 0, 1, False
        while done < length and not conflict:
            edge = head[trail[done]]
            done += 1
            while edge and not conflict:
                conflict = true[target[edge] ^ 1] == 1
                if not (conflict or true[target[edge]]):
                    true[target[edge]], trail[length] = 1, target[edge]
                    length += 1
                edge = link[edge]
        if conflict:
            if guess & 1:
                return False
            for step in range(length):
                true[trail[step]] = 0
    return True
