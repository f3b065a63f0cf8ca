"""Learning by trying every order of the variables, every parent set and every table."""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from preflearn import Comparisons
from tests.cpnet.orders import dominating


def pairs_of(text):
    """Comparisons from the paper's notation: "a1b1 > a2b1, ..."."""
    sides = zip(*(pair.split(">") for pair in text.replace(" ", "").split(",")), strict=True)
    tables = [[{o[i].upper(): o[i : i + 2] for i in range(0, len(o), 2)} for o in s] for s in sides]
    return Comparisons(*tables)


def random_pairs(rng, sizes, count):
    """Pairs of different outcomes, some of them close."""
    better = rng.integers(sizes, size=(count, len(sizes)))
    changed = rng.random(better.shape) < rng.choice([0.0, 0.3, 0.8])
    changed[np.arange(count), rng.integers(len(sizes), size=count)] = True
    return better, (better + changed * rng.integers(1, sizes, size=better.shape)) % sizes


def tables_that_fit(better, worse, variable, parents, size):
    """Every choice of a total order for each row in use that meets all clauses."""
    clauses = [
        (tuple(b[list(parents)]), tuple(w[list(parents)]), b[variable], w[variable])
        for b, w in zip(better, worse, strict=True)
        if b[variable] != w[variable]
    ]
    rows = sorted({row for clause in clauses for row in clause[:2]})

    def extended(table):
        for one, two, x, y in clauses:
            if all(row in table and table[row][x] < table[row][y] for row in (one, two)):
                return
        if len(table) == len(rows):
            yield table
        else:
            for ranks in permutations(range(size)):
                yield from extended({**table, rows[len(table)]: ranks})

    return extended({})


def fewest_parents(better, worse, sizes, required=(), forbidden=()):
    """The smallest k of any net that entails the pairs transparently, or None."""

    @cache
    def fewest(variable, earlier):
        needed = {parent for parent, child in required if child == variable}
        allowed = [parent for parent in earlier if (parent, variable) not in forbidden]
        for k in range(len(allowed) + 1):
            for parents in combinations(allowed, k):
                tables = tables_that_fit(better, worse, variable, parents, sizes[variable])
                if needed <= set(parents) and next(tables, None) is not None:
                    return k
        return np.inf

    best = min(
        max(fewest(variable, tuple(sorted(order[:place]))) for place, variable in enumerate(order))
        for order in permutations(range(len(sizes)))
    )
    return None if best == np.inf else best


def plain_standings(net, data):
    """Per comparison: entailed, contradicted or consistent, by plain search."""
    above, codes = dominating(net), list(map(tuple, net.encode(data.alternatives).tolist()))
    return [
        "entailed" if b in above[w] else "contradicted" if w in above[b] else "consistent"
        for b, w in ((codes[i], codes[j]) for i, j in zip(data.better, data.worse, strict=True))
    ]


def edges(net):
    return {(parent, child) for child, parents in net.parents.items() for parent in parents}


def accuracy(net, data):
    table = data.alternatives
    return (net.prefers(table.take(data.better), table.take(data.worse)) > 0).mean()


def all_settings(sizes):
    return np.array(list(product(*map(range, sizes))))
