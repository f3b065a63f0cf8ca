"""The paper's two reductions: k-juntas to CP-nets (Theorem 5), 3-SAT to learning (Theorem 1)."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.learners.failure import NoNetError
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.pac import MOST_VALUES_DRAWN, consistent_net
from preflearn.cpnet.planted import comparisons_of
from preflearn.cpnet.rules import Rule
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, count_of, require_count


@dataclass(frozen=True)
class Junta:
    """A Boolean function of a few inputs, held as the table of the last variable of ``net``."""

    net: CPNet

    @property
    def relevant(self) -> tuple[int, ...]:
        """The columns that the function reads, from 0."""
        return tuple(sorted(self.net.tables.parents[-1]))

    def __call__(self, inputs: ArrayLike) -> Bools:
        """Per row: the output; false where no example showed it."""
        tables = self.net.tables
        output = len(tables) - 1
        return tables.cpts[output][:, 1, 0].take(tables.settings(output, _bits(inputs, output)))


def learn_junta(inputs: ArrayLike, outputs: ArrayLike, max_relevant: int) -> Junta:
    """Learn from 0/1 examples, each read as "on these inputs, this output beats the other".

    >>> inputs = np.random.default_rng(0).integers(2, size=(200, 12))
    >>> learn_junta(inputs, inputs[:, 3] ^ inputs[:, 7], max_relevant=2).relevant
    (3, 7)
    """
    require_count("max_relevant", max_relevant, 0)
    examples = _bits(inputs)
    answers = _bits(np.reshape(outputs, (1, -1)), len(examples))[0]
    better, worse = (np.column_stack([examples, output]) for output in (answers, 1 - answers))
    names = [f"x{column + 1}" for column in range(examples.shape[1])]
    blank = CPNet.from_rules(dict.fromkeys([*names, "output"], (0, 1)), [])
    try:
        return Junta(consistent_net(blank, better, worse, max_relevant))
    except NoNetError as error:
        if error.timed_out:
            raise
        raise NoNetError(
            f"no function of at most {count_of(max_relevant, 'input')} gives these outputs",
            rows=error.rows,
        ) from None


def _bits(table: ArrayLike, columns: int | None = None) -> Ints:
    bits = np.asarray(table)
    if bits.ndim != 2 or columns not in (None, bits.shape[1]) or not np.isin(bits, (0, 1)).all():
        raise PreflearnError(
            "expected rows of inputs of one length and one output for each, all of them 0 or 1"
        )
    return bits.astype(np.int64)


class SatInstance:
    """Comparisons that a net with ``max_parents`` parents entails just if a formula is satisfiable.

    ``clauses`` hold literals as in DIMACS (-2 is "not v2"), each of which occurs at most twice.

    >>> instance = SatInstance([(1, 2), (-1, -2)])
    >>> instance.assignment(instance.net([1, -2]))
    [1, -2]
    """

    def __init__(self, clauses: Sequence[Collection[int]], max_parents: int = 2) -> None:
        require_count("max_parents", max_parents, 2)
        self.clauses, self.max_parents = [sorted(set(clause)) for clause in clauses], max_parents
        used = [literal for clause in self.clauses for literal in clause]
        for number, clause in enumerate(self.clauses, 1):
            if not clause or any(-x in clause or used.count(x) > 2 for x in clause):
                raise PreflearnError(
                    f"clause {number}: expected one or more literals other than 0, none beside its "
                    "negation, and none that is in more than two clauses"
                )
        self.literals = [sign * atom for atom in sorted(set(map(abs, used))) for sign in (1, -1)]
        self.possible_parents = {
            _name("v", literal): [_name("v", -literal), *self._unmet(-literal)]
            for literal in self.literals
        }
        for number, clause in enumerate(self.clauses, 1):
            self.possible_parents[_name("c", number)] = [_name("v", x) for x in clause]
            self.possible_parents[_name("c", -number)] = []

    def comparisons(self) -> Comparisons:
        """One asks for each clause. The rest keep a variable at 0 unless a possible parent is 1."""
        names = list(self.possible_parents)
        sizes = range(self.max_parents + 1)
        if len(names) ** 2 * sum(math.comb(len(names), s) for s in sizes) > MOST_VALUES_DRAWN:
            raise PreflearnError(f"the instance passes the limit of {MOST_VALUES_DRAWN:,} values")
        ones: list[tuple[Sequence[str], Sequence[str]]] = [
            ([_name("c", n)], [_name("c", -n)]) for n in range(1, len(self.clauses) + 1)
        ]
        for name, possible in self.possible_parents.items():
            others = [other for other in names if other != name and other not in possible]
            ones += [(held, (*held, name)) for s in sizes for held in combinations(others, s)]
        sides = np.zeros((2, len(ones), len(names)), dtype=np.int8)
        for row, pair in enumerate(ones):
            for side, held in enumerate(pair):
                sides[side, row, [names.index(name) for name in held]] = 1
        return comparisons_of(self._net({}), sides[0], sides[1])

    def net(self, assignment: Collection[int]) -> CPNet:
        """The net of an assignment (its true literals). It entails all just if that satisfies."""
        parents = {}
        for literal in assignment:
            parents[_name("v", literal)] = [_name("v", -literal)]
            parents[_name("v", -literal)] = self._unmet(literal)
        for number, clause in enumerate(self.clauses, 1):
            parents[_name("c", number)] = [_name("v", x) for x in clause if x in assignment][:1]
        return self._net(parents)

    def assignment(self, net: CPNet) -> list[int]:
        """The literals that are children of their negations; the other atoms may be anything."""
        return [x for x in self.literals if _name("v", -x) in net.parents[_name("v", x)]]

    def _unmet(self, literal: int) -> list[str]:
        return [_name("c", -n) for n, clause in enumerate(self.clauses, 1) if literal in clause]

    def _net(self, parents: dict[str, list[str]]) -> CPNet:
        """Each variable prefers 1 just when one of its parents is 1."""
        rules = [
            Rule(name, (1, 0) if any(held) else (0, 1), dict(zip(own, held, strict=True)))
            for name in self.possible_parents
            for own in [parents.get(name, [])]
            for held in product((0, 1), repeat=len(own))
        ]
        return CPNet.from_rules(dict.fromkeys(self.possible_parents, (0, 1)), rules)


def _name(kind: str, number: int) -> str:
    return f"{'not_' if number < 0 else ''}{kind}{abs(number)}"
