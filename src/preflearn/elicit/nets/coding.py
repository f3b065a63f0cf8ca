"""The variables that a table of items gives, and nets over them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.cpnet.learners.bands import Codes, as_variables
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet
from preflearn.cpnet.learners.support import with_tables
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.variables import encode_outcomes
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.plan import Plan
from preflearn.elicit.strategy import History


class Coding:
    """``codes`` holds the items. A variable with a declared direction takes no parents."""

    def __init__(self, items: Alternatives, plan: Plan) -> None:
        self.items = items
        self.variables, self.codes = as_variables(items)
        self.sizes = tuple(len(variable.values) for variable in self.variables)
        self.directions = {items.attributes.index(x): way for x, way in plan.directions.items()}
        limits = Limits.of(items.attributes, plan.max_parents)
        limits.optional[list(self.directions)] = False
        self.limits = limits

    def typical_values(self, variable: int) -> Floats:
        """For each value, how a column holds it; for a band, the middle item in it."""
        held, codes = self.items.values[:, variable], self.codes[:, variable]
        if self.items.schema[variable].kind != "number":
            return np.arange(self.sizes[variable], dtype=np.float64)
        members = (np.sort(held[codes == value]) for value in range(self.sizes[variable]))
        return np.array([own[len(own) // 2] for own in members])

    def sides(self, history: History, rows: Ints) -> Codes:
        """The codes of some rows of the history's outcomes, with one more axis than ``rows``."""
        outcomes = encode_outcomes(self.variables, history.outcomes.take(rows.ravel()))
        return outcomes.astype(np.int8).reshape(*rows.shape, len(self.sizes))

    def evidence(self, history: History) -> Evidence:
        """The answers that have a winner."""
        pairs = [(i, j)[::verdict] for i, j, verdict in history.given if verdict]
        better, worse = self.sides(history, np.array(pairs, dtype=np.int64).reshape(-1, 2).T)
        return self.wins(better, worse)

    def wins(self, better: Codes, worse: Codes) -> Evidence:
        """Pairs of outcomes as evidence, each counting once."""
        return Evidence(better, worse, np.ones(len(better)), np.arange(len(better)), self.sizes)

    def declared_table(self, variable: int) -> Bools:
        """The table of a variable with a declared direction."""
        ranks = np.arange(self.sizes[variable]) * self.directions[variable]
        return np.asarray(ranks[:, None] > ranks)[None]

    def net(self, parent_sets: Sequence[ParentSet], evidence: Evidence) -> CPNet:
        """The net, with the declared directions in place of those variables' tables."""
        parent_sets = [
            own._replace(cpt=self.declared_table(v)) if v in self.directions else own
            for v, own in enumerate(parent_sets)
        ]
        variables = list(with_tables(self.variables, parent_sets, evidence))
        for v in self.directions:
            rows = tuple(replace(row, status="given") for row in variables[v].rows)
            variables[v] = replace(variables[v], rows=rows)
        return CPNet(schema=self.items.schema, variables=tuple(variables))
