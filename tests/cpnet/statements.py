"""Small random nets with importance, ties and cycles, and their steps straight from the rules."""

from itertools import product

import numpy as np

from preflearn import PreflearnError
from preflearn.cpnet import CPNet, Importance, Rule
from preflearn.cpnet.tables import transitive_closure

KINDS = ("importance", "turning", "ties", "cyclic", "all")


def random_rules(rng, kind, count=4):
    domains = {f"v{at}": list(range(rng.choice([2, 2, 3]))) for at in range(count)}
    order, rules = rng.permutation(list(domains)).tolist(), []

    def some(names, most):
        return rng.permutation(names).tolist()[: rng.integers(most + 1)]

    def held(names):
        return {name: int(rng.choice(domains[name])) for name in names}

    for place, name in enumerate(order):
        others = [other for other in order if other != name]
        parents = some(others if kind in ("cyclic", "all") else order[:place], 2)
        if kind == "turning":
            parents = some(order[: min(place, 1)], 1)
        later = [x for x in (others if kind == "all" else order[place + 1 :]) if x not in parents]
        for setting in product(*(domains[parent] for parent in parents)):
            values, when = (
                rng.permutation(domains[name]).tolist(),
                dict(zip(parents, setting, strict=True)),
            )
            if kind in ("ties", "all") and rng.random() < 0.3:
                rules.append(Rule(name, [values[:2], *values[2:]], when))
            elif rng.random() < 0.85:
                free = some(later, 2) if kind != "cyclic" and rng.random() < 0.2 else ()
                rules.append(Rule(name, values[: rng.choice([2, 3, 3])], when, free))
        if kind in ("importance", "ties", "all") and (over := some(later, 2)):
            rules.append(
                Importance(name, over, held(some([x for x in order[:place] if x not in over], 1)))
            )
    if kind == "turning":
        for value in domains[order[0]]:
            ranked = rng.permutation(order[1:]).tolist()
            rules += [
                Importance(x, ranked[at + 1 :], {order[0]: value})
                for at, x in enumerate(ranked[:-1])
            ]
    return domains, rules


def random_net(seed, kind, count=4):
    """The first of a seeded series that is not refused, with its twin."""
    rng = np.random.default_rng(seed)
    while True:
        domains, rules = random_rules(rng, kind, count)
        try:
            return CPNet.from_rules(domains, rules), Twin(domains, rules)
        except PreflearnError as error:
            if "tells them apart" not in str(error):
                raise


class Twin:
    """``strict[i, j]`` and ``level[i, j]`` are single steps from outcome j to outcome i."""

    def __init__(self, domains, rules):
        self.outcomes = [dict(zip(domains, x, strict=True)) for x in product(*domains.values())]
        self.strict, self.level = np.zeros((2, *[len(self.outcomes)] * 2), dtype=bool)
        codes = np.array([list(outcome.values()) for outcome in self.outcomes])
        for (old, outcome), (place, name) in product(enumerate(self.outcomes), enumerate(domains)):
            own = [
                x for x in rules if x.variable == name and (x.when or {}).items() <= outcome.items()
            ]
            better, tied = _orders([x for x in own if isinstance(x, Rule)], len(domains[name]))
            cases = [(self.strict, better, ()), (self.level, tied, ())]
            for rule in own:
                if isinstance(rule, Importance):
                    cases.append((self.strict, better, rule.over))
                elif rule.regardless:
                    cases.append((self.strict, _orders([rule], len(better))[0], rule.regardless))
            for steps, table, free in cases:
                kept = [at for at, other in enumerate(domains) if other not in (name, *free)]
                same = (codes[:, kept] == codes[old, kept]).all(axis=1)
                steps[:, old] |= same & table[codes[:, place], outcome[name]]
        weak = transitive_closure(self.strict | self.level) | np.eye(len(codes), dtype=bool)
        self.dominates = weak @ self.strict @ weak
        self.indifferent = transitive_closure(self.level)
        self.consistent = not self.dominates.diagonal().any()

    def replay(self, start, steps):
        """Where the steps lead. Each must be allowed, and one must improve."""
        assert not all(step.indifferent for step in steps)
        for step in steps:
            after = start | step.outweighed | {step.variable: step.value}
            allowed = self.level if step.indifferent else self.strict
            assert allowed[self.outcomes.index(after), self.outcomes.index(start)]
            start = after
        return start


def _orders(rules, size):
    weak = np.eye(size, dtype=bool)
    for rule in rules:
        levels = [np.atleast_1d(level) for level in rule.order]
        for at, level in enumerate(levels):
            weak[np.ix_(level, np.concatenate(levels[at:]))] = True
    weak = transitive_closure(weak)
    return weak & ~weak.T, weak & weak.T & ~np.eye(size, dtype=bool)
