"""Algorithms 1 and 2 of Dimopoulos, Michael and Athienitou (2009) as printed, in plain Python."""

from collections import defaultdict
from itertools import combinations


def learn(count, pairs):
    """Variable -> (parents, table) for (better, worse) tuples of 0 and 1, or None on failure."""
    net, remaining = {}, list(range(count))
    for k in range(count):
        while (added := extend_network(remaining, pairs, k, net)) is not None:
            remaining.remove(added)
        if not remaining:
            return net
    return None


def extend_network(remaining, pairs, k, net):
    for variable in remaining:
        for size in range(k + 1):
            for parents in combinations(net, size):
                if (table := create_table(variable, parents, pairs)) is not None:
                    net[variable] = parents, table
                    return variable
    return None


def create_table(variable, parents, pairs):
    """Setting of the parents -> the preferred value, by 2-SAT."""
    implies = defaultdict(set)
    for better, worse in pairs:
        if (value := better[variable]) != worse[variable]:
            one, two = tuple([better[p] for p in parents]), tuple([worse[p] for p in parents])
            implies[one, 1 - value].add((two, value))
            implies[two, 1 - value].add((one, value))
    table = {}
    for setting, _ in list(implies):
        if setting not in table:
            table = propagated(table, setting, 0, implies) or propagated(table, setting, 1, implies)
            if table is None:
                return None
    return table


def propagated(table, setting, value, implies):
    table, waiting = dict(table), [(setting, value)]
    while waiting:
        setting, value = waiting.pop()
        if setting not in table:
            table[setting] = value
            waiting += implies[setting, value]
        elif table[setting] != value:
            return None
    return table
