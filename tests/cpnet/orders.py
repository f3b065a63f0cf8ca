"""Small random nets, and what they entail by plain search over their stored rows."""

from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np

from preflearn.cpnet import CPNet


def dinner():
    return CPNet.from_rules(
        {"main": ["meat", "fish"], "wine": ["red", "white", "none"], "soup": ["yes", "no"]},
        [
            ("main", ["meat", "fish"]),
            ("wine", ["white", "red", "none"], {"main": "fish"}),
            ("wine", ["red", "white", "none"], {"main": "meat"}),
            ("soup", ["yes", "no"], {"wine": "none"}),
        ],
    )


def ragged_net(seed, variables=5, most_values=3, unknown=0.15, worths=False):
    """Mixed sizes, shuffled order, and rows that are total, partial or missing."""
    rng = np.random.default_rng(seed)
    names = [f"v{number}" for number in range(variables)]
    domains = {name: list(range(rng.integers(2, most_values + 1))) for name in names}
    order, rules = rng.permutation(names).tolist(), []
    for place, name in enumerate(order):
        parents = rng.choice(order[:place], min(place, rng.integers(1, 4)), replace=False).tolist()
        for held in product(*(domains[parent] for parent in parents)):
            values = rng.permutation(domains[name]).tolist()
            rules += [
                (name, [x, y], dict(zip(parents, held, strict=True)))
                for x, y in pairwise(values)
                if rng.random() >= unknown
            ]
    net = CPNet.from_rules(domains, rules)
    if not worths:
        return net
    cells = [above[:, 0].size for above in net.tables.cpts]
    weighted = zip(net.variables, cells, strict=True)
    return replace(
        net, variables=tuple(replace(v, worths=tuple(rng.normal(0, 2, n))) for v, n in weighted)
    )


def outcomes(net):
    """All outcomes, as tuples of positions."""
    return list(product(*(range(len(variable.values)) for variable in net.variables)))


def named(net, outcome):
    return {v.name: v.values[x] for v, x in zip(net.variables, outcome, strict=True)}


def improvements(net, outcome):
    """The outcomes that are one improving flip away."""
    for place, variable in enumerate(net.variables):
        held = [outcome[net.attributes.index(parent)] for parent in variable.parents]
        pairs = {
            pair
            for row in variable.rows
            if all(asked in (None, value) for asked, value in zip(row.when, held, strict=True))
            for pair in row.pairs
        }
        for via, x, y in [(via, *pair) for via, pair in _chainings(len(variable.values))]:
            if (x, via) in pairs and (via, y) in pairs:
                pairs.add((x, y))
        for new, old in pairs:
            if old == outcome[place]:
                yield (*outcome[:place], new, *outcome[place + 1 :])


def _chainings(size):
    return product(range(size), permutations(range(size), 2))


def dominating(net):
    """For each outcome, the set of those that dominate it."""
    found = {}

    def above(outcome):
        if outcome not in found:
            steps = list(improvements(net, outcome))
            found[outcome] = set(steps).union(*map(above, steps))
        return found[outcome]

    return {outcome: above(outcome) for outcome in outcomes(net)}


def replayed(net, worse, flips):
    """Where (variable, value) positions lead; each must be an improvement."""
    for variable, value, *_ in flips:
        after = (*worse[:variable], value, *worse[variable + 1 :])
        assert after in set(improvements(net, tuple(worse)))
        worse = after
    return worse
