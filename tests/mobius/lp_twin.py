"""The linear programs written out from their definitions, sharing no code with the solvers."""

from itertools import combinations, product
from math import factorial

import numpy as np
from scipy.optimize import linprog

from preflearn import Comparisons
from preflearn.mobius import (
    Complement,
    EquallyImportant,
    Forbidden,
    Importance,
    Interaction,
    MoreImportant,
    MoreInteraction,
    Required,
    Substitute,
)

REDUCE = {"min": np.min, "max": np.max, "product": np.prod}
SHAPE_SETS = [
    ("min",),
    ("max",),
    ("product",),
    ("min", "max"),
    ("max", "product"),
    ("min", "max", "product"),
]


def awkward(seed, width, count):
    """Noisy comparisons with ties and uneven weights; in two of three, with repeated values."""
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, count, width))
    if levels := seed % 3:
        a, b = np.round(a * levels) / levels, np.round(b * levels) / levels
    lead = (a - b) @ rng.normal(0.3, 0.5, width) + a.min(1) - b.min(1) + rng.normal(0, 0.2, count)
    wins = (lead > 0)[:, None]
    weight = rng.choice([0, 0.5, 1, 3], count)
    weight[0] = 1
    return Comparisons(np.where(wins, a, b), np.where(wins, b, a), abs(lead) < 0.1, weight)


def some_knowledge(seed, shapes):
    pool = [
        MoreImportant("x1", "x2", by=0.1),
        MoreImportant("x2", "x3", by=0.05),
        Importance("x3", 0.1, 0.2),
        Importance("x2", at_least=0.5),
        Complement("x1", "x3", by=0.2),
        Substitute("x2", "x1", by=0.1),
        Required(("x2", "x3"), mass=-0.05),
        Required(("x1", "x2"), shapes[-1], mass=0.1),
        Forbidden(("x1", "x3")),
        Forbidden("x2"),
        EquallyImportant("x1", "x3", within=0.02),
        Interaction("x3", "x2", -0.3, -0.1),
        MoreInteraction(("x1", "x2"), ("x3", "x1"), by=0.1),
    ]
    return [pool[k] for k in np.random.default_rng(seed).choice(len(pool), 3, replace=False)]


class Twin:
    """One variable for each term. Products have singletons of their own."""

    def __init__(self, data, shapes, max_size=None):
        self.data, self.width = data, len(data.attributes)
        sizes = range(1, (max_size or self.width) + 1)
        sets = [s for size in sizes for s in combinations(range(self.width), size)]
        self.terms = [(shape, s) for shape in shapes for s in sets]
        values = data.alternatives.values
        self.leads = self.scores(values[data.better]) - self.scores(values[data.worse])

    def scores(self, values):
        return np.array([REDUCE[shape](values[:, s], axis=1) for shape, s in self.terms]).T

    def at(self, members):
        return self.scores(np.isin(range(self.width), members)[None] * 1.0)[0]

    def monotone_rows(self):
        is_product = np.array([shape == "product" for shape, _ in self.terms])
        corners = np.array(list(product([0.0, 1.0], repeat=self.width)))
        rows = []
        for j in range(self.width):
            rise = self.scores(corners[corners[:, j] == 1]) - self.scores(
                corners[corners[:, j] == 0]
            )
            rows += [*(rise * is_product), *(rise * ~is_product)]
        return [(row, 0.0) for row in rows if row.any()]

    def index(self, *names):
        """The Shapley value of one attribute, or the interaction of two."""
        own = [self.data.attributes.index(name) for name in names]
        rest, total = [j for j in range(self.width) if j not in own], 0
        for size in range(len(rest) + 1):
            share = factorial(size) * factorial(len(rest) - size) / factorial(len(rest) + 1)
            for others, taken in product(combinations(rest, size), range(len(own) + 1)):
                for part in combinations(own, taken):
                    total += share * (-1) ** (len(own) - taken) * self.at(others + part)
        return total

    def known_rows(self, statement):
        match statement:
            case MoreImportant(first, second, by):
                return [(self.index(first) - self.index(second), by)]
            case Importance(name, low, high):
                pairs = [(1, low), (-1, high)]
                return [(s * self.index(name), s * x) for s, x in pairs if x is not None]
            case EquallyImportant(first, second, within):
                return [(s * (self.index(first) - self.index(second)), -within) for s in (1, -1)]
            case Interaction(first, second, low, high):
                return [(self.index(first, second), low), (-self.index(first, second), -high)]
            case MoreInteraction(first, second, by):
                return [(self.index(*first) - self.index(*second), by)]
            case Complement(first, second, by):
                return [(self.index(first, second), by)]
            case Substitute(first, second, by):
                return [(-self.index(first, second), by)]
        members = tuple(sorted(map(self.data.attributes.index, statement.attributes)))
        meant = (
            np.array([s == members and statement.shape in (None, x) for x, s in self.terms]) * 1.0
        )
        if isinstance(statement, Required):
            return [(np.sign(statement.mass) * meant, abs(statement.mass))]
        rows = [meant] if len(members) == 1 else np.diag(meant)[meant > 0]
        return [(sign * row, 0.0) for row in rows for sign in (1, -1)]

    def optimum(self, penalty, margin, monotone=False, knowledge=()):
        """The least objective, or None if the constraints contradict each other."""
        data, count = self.data, len(self.data)
        hard = [row for statement in knowledge for row in self.known_rows(statement)]
        hard += self.monotone_rows() if monotone else []
        rows = np.vstack([self.leads, -self.leads[data.tie], *(row for row, _ in hard)])
        errors = np.vstack([np.eye(count), np.eye(count)[data.tie], np.zeros((len(hard), count))])
        bounds = [*(margin * ~data.tie), *[0] * data.tie.sum(), *(bound for _, bound in hard)]
        costs = [penalty * (len(s) > 1) for _, s in self.terms]
        result = linprog(
            [*costs, *costs, *data.weight],
            -np.hstack([rows, -rows, errors]),
            -np.array(bounds),
            [[1] * len(costs) + [-1] * len(costs) + [0] * count],
            [1],
        )
        return result.fun

    def least(self, cost, margin, knowledge=(), without=()):
        """The least cost over monotone models that fit, or None if there are none."""
        hard = self.monotone_rows() + [r for s in knowledge for r in self.known_rows(s)]
        for k, (lead, tie) in enumerate(zip(self.leads, self.data.tie, strict=True)):
            if k not in without and self.data.weight[k]:
                hard += [(lead, 0), (-lead, 0)] if tie else [(lead, margin)]
        rows, bounds = map(np.array, zip(*hard, strict=True))
        ones = np.ones((1, len(self.terms)))
        return linprog(cost * ones[0], -rows, -bounds, ones, [1], bounds=(None, None)).fun


def objective(model, data, penalty, margin):
    values = data.alternatives.values
    leads = model.lead(values[data.better], values[data.worse])
    loss = data.weight @ np.where(data.tie, abs(leads), np.maximum(margin - leads, 0))
    return loss + penalty * sum(abs(t.mass) for t in model.terms if len(t.attributes) > 1)


def steepest_fall(model, points=300):
    """The most by which raising one attribute lowers the score, at corners and inside."""
    rng, width = np.random.default_rng(0), len(model.attributes)
    low = np.vstack([rng.random((points, width)), rng.integers(0, 2, (points, width))])
    falls = []
    for j in range(width):
        high = low.copy()
        high[:, j] = np.minimum(low[:, j] + np.append(rng.random(points) / 5, np.ones(points)), 1)
        falls.append(model.lead(low, high).max())
    return max(falls)
