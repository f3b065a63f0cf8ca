"""Simulated choosers who never err, with items in their own units."""

from typing import NamedTuple

import numpy as np

from preflearn import Comparisons
from preflearn.mobius.planted import planted_model


class Case(NamedTuple):
    items: dict
    directions: dict
    truth: np.ndarray
    pairs: np.ndarray

    def judgements(self, pairs=None):
        first, second = np.array(self.pairs if pairs is None else pairs).T
        wins = self.truth[first] > self.truth[second]
        sides = np.where(wins, first, second), np.where(wins, second, first)
        return Comparisons(*({name: x[rows] for name, x in self.items.items()} for rows in sides))

    @property
    def ranks(self):
        return 1 + (self.truth > self.truth[:, None]).sum(axis=1)


def chooser(kind, seed, items=15, width=7, judgements=10):
    """``curved`` is additive with powers of the straight scales; ``choquet`` is planted on them."""
    rng = np.random.default_rng(seed)
    values = rng.random((items, width))
    unit = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    if kind == "curved":
        truth = unit ** np.exp(rng.uniform(-1.5, 1.5, width)) @ rng.dirichlet(np.ones(width))
    else:
        truth = planted_model(width, seed=seed).score(unit)
    signs, sizes = rng.choice([-1, 1], width), 10.0 ** rng.integers(1, 4, width)
    names = [f"x{j + 1}" for j in range(width)]
    table = dict(zip(names, ((2 + signs * values) * sizes).T, strict=True))
    pairs = rng.permutation(np.transpose(np.triu_indices(items, 1)))[:judgements]
    return Case(table, dict(zip(names, signs.tolist(), strict=True)), truth, pairs)
