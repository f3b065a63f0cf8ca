"""Simulated CP-nets, and comparisons drawn from them."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.rules import Importance, Rule
from preflearn.cpnet.tables import Tables, require_room
from preflearn.cpnet.variables import ImportanceRow, Row, Variable
from preflearn.data.attributes import Attribute
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, require_count


def planted_net(
    variables: int,
    max_parents: int = 3,
    *,
    values: int = 2,
    exact: bool = True,
    unknown: float = 0.0,
    importance: int = 0,
    seed: int = 0,
) -> CPNet:
    """A random net over ``x1``, ``x2``, ... with the values 0, 1, ..., where every parent matters.

    Along a hidden order, each variable takes ``max_parents`` of the earlier ones, or any number
    up to that unless ``exact``. A share ``unknown`` of the rows is then left out. Each
    variable matters more than up to ``importance`` later ones, half the time under a condition.

    >>> max(map(len, planted_net(10, 3).parents.values()))
    3
    """
    require_count("variables", variables, 1)
    require_count("max_parents", max_parents, 0)
    require_count("values", values, 2)
    require_count("seed", seed, 0)
    require_count("importance", importance, 0)
    if not 0 <= unknown < 1:
        raise PreflearnError(f"unknown must be a share from 0 to below 1; got {unknown!r}")
    most = min(max_parents, variables - 1)
    require_room({"x1": (variables - most, *[values] * (most + 2))})
    rng = np.random.default_rng([seed, 0])
    names = [f"x{number + 1}" for number in range(variables)]
    order = rng.permutation(variables)
    built = {}
    for earlier, variable in enumerate(order):
        count = min(earlier, most if exact else int(rng.integers(most + 1)))
        parents = tuple(names[p] for p in sorted(rng.choice(order[:earlier], count, replace=False)))
        rows = tuple(row for row in _random_rows(count, values, rng) if rng.random() >= unknown)
        built[names[variable]] = Variable(names[variable], tuple(range(values)), parents, rows)
    for earlier, variable in enumerate(order[:-1] if importance else ()):
        later = rng.permutation(order[earlier + 1 :])[: rng.integers(importance + 1)]
        selectors = rng.permutation(order[:earlier])[: rng.integers(2)]
        if len(later):
            when = tuple((names[each], int(rng.integers(values))) for each in selectors)
            statement = ImportanceRow(tuple(names[each] for each in sorted(later)), when)
            built[names[variable]] = replace(built[names[variable]], importance=(statement,))
    schema = tuple(Attribute(name, whole=True) for name in names)
    return CPNet(schema=schema, variables=tuple(built[name] for name in names))


def planted_chooser(variables: int, max_parents: int = 2, *, seed: int = 0) -> CPNet:
    """A random lexicographic chooser over ``x1``, ``x2``, ..., each with two or three values.

    One variable makes no difference. The others have an order of importance, and tables over up to
    ``max_parents`` earlier ones. Two neighbours change places under one value of an earlier one.

    >>> planted_chooser(6).consistency().answer
    True
    """
    require_count("variables", variables, 4)
    require_count("max_parents", max_parents, 0)
    require_count("seed", seed, 0)
    rng = np.random.default_rng([seed, 3])
    domains = {f"x{number + 1}": range(rng.integers(2, 4)) for number in range(variables)}
    idle, *order = rng.permutation(list(domains)).tolist()
    turn = int(rng.integers(1, len(order) - 1))
    selector = order[rng.integers(turn)]
    rules: list[Rule | Importance] = [Rule(idle, [domains[idle]])]
    for at, name in enumerate(order):
        earlier = order[: turn if at == turn + 1 else at]
        parents = rng.permutation(earlier)[: rng.integers(max_parents + 1)].tolist()
        for held in product(*(domains[parent] for parent in parents)):
            when = dict(zip(parents, held, strict=True))
            rules.append(Rule(name, rng.permutation(domains[name]).tolist(), when))
        if at in (turn, turn + 1):
            values = domains[selector][1:] if at == turn else [0]
            later = [each for each in order[turn:] if each != name]
            rules += [Importance(name, later, {selector: value}) for value in values]
        if later := order[at + 1 + (at == turn) :]:
            rules.append(Importance(name, later))
    return CPNet.from_rules(domains, rules)


def _random_rows(parents: int, values: int, rng: np.random.Generator) -> list[Row]:
    while True:
        orders = rng.random((values,) * (parents + 1)).argsort(axis=-1)
        if all(np.diff(orders, axis=parent).any() for parent in range(parents)):
            settings = product(range(values), repeat=parents)
            rows = zip(settings, orders.reshape(-1, values).tolist(), strict=True)
            return [Row(when, tuple(pairwise(order))) for when, order in rows]


def planted_comparisons(
    net: CPNet, count: int, *, flips: int = 1, noise: float = 0.0, seed: int = 0
) -> Comparisons:
    """Comparisons that the net entails, 1 to ``flips`` flips apart; a share ``noise`` is reversed.

    With one flip, a random variable differs and the others are uniform.

    >>> len(planted_comparisons(planted_net(5), 100, flips=3))
    100
    """
    require_count("count", count, 1)
    require_count("flips", flips, 1)
    require_count("seed", seed, 0)
    if not 0 <= noise <= 1:
        raise PreflearnError(f"noise must be a share from 0 to 1; got {noise!r}")
    rng = np.random.default_rng([seed, 1])
    better, worse = entailed_pairs(net.tables, count, flips, rng)
    turned = rng.random(count) < noise
    better[turned], worse[turned] = worse[turned], better[turned]
    return comparisons_of(net, better, worse)


def comparisons_of(net: CPNet, better: Ints, worse: Ints) -> Comparisons:
    """Pairs of encoded outcomes as comparisons in the net's own columns."""
    both = net.decode(np.concatenate([better.T, worse.T], axis=1).T, "the simulated comparisons")
    return Comparisons.among(both, np.arange(len(better)), np.arange(len(better), len(both)))


def uniform_outcomes(tables: Tables, count: int, rng: np.random.Generator) -> Ints:
    """Random (outcomes, variables), contiguous by column and of the narrowest type that fits."""
    kind = tables.narrow
    return np.array([rng.integers(size, size=count, dtype=kind) for size in tables.sizes]).T


def entailed_pairs(
    tables: Tables, count: int, flips: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Better and worse outcomes: a random swap, then further random improving flips."""
    if not any(cpt.any() for cpt in tables.cpts):
        raise PreflearnError("the net entails no comparison: all of its rows are unknown or tied")
    better, worse = _swaps(tables, count, rng)
    lengths = rng.integers(1, flips + 1, count)
    for step in range(1, flips):
        walking = np.flatnonzero(lengths > step)
        better[walking] = improve(tables, better[walking], rng)
    return better, worse


def _swaps(tables: Tables, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw a true cell of a table, as often as outcomes meet it, and the other values freely."""
    better = uniform_outcomes(tables, count, rng)
    worse = better.copy(order="K")
    pairs = [max(size * (size - 1) // 2, 1) for size in tables.sizes]
    known = np.array([cpt.sum() / len(cpt) for cpt in tables.cpts]) / pairs
    swapped = rng.choice(len(tables), count, p=known / known.sum())
    for variable in np.unique(swapped):
        rows = np.flatnonzero(swapped == variable)
        cells = np.argwhere(tables.by_parent(variable))
        *held, high, low = cells[rng.integers(len(cells), size=len(rows))].T
        for parent, values in zip(tables.parents[variable], held, strict=True):
            better[rows, parent] = worse[rows, parent] = values
        better[rows, variable], worse[rows, variable] = high, low
    return better, worse


def improve(tables: Tables, outcomes: Ints, rng: np.random.Generator) -> Ints:
    """Each outcome after one of its improving flips, drawn uniformly, if it has any.

    Variables that the flip outweighs get random values.
    """
    outcomes = np.asfortranarray(outcomes)
    options: Bools = np.hstack(
        [
            cpt[tables.settings(variable, outcomes), :, outcomes[:, variable]]
            for variable, cpt in enumerate(tables.cpts)
        ]
    )
    rows = np.flatnonzero(options.any(axis=1))
    drawn = (options * (1 + rng.random(options.shape, dtype=np.float32))).argmax(axis=1)[rows]
    starts = np.cumsum([0, *tables.sizes])
    variables = np.searchsorted(starts, drawn, side="right") - 1
    values, before = drawn - starts[variables], outcomes[rows]
    for at in rng.permutation(len(tables.importance)) if tables.importance else ():
        move = tables.importance[at]
        own = np.flatnonzero(variables == move.variable)
        own = own[move.allows(before[own], values[own], before[own, move.variable])]
        outcomes[rows[own]] = before[own]  # One statement a step.
        for each in move.free:
            outcomes[rows[own], each] = rng.integers(tables.sizes[each], size=len(own))
    outcomes[rows, variables] = values
    return outcomes
