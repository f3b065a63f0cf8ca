"""Simulated scoring models with known terms, and comparisons drawn from them."""

import numpy as np

from preflearn.data.attributes import Attribute
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, require_choice
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import SHAPES, Shape, Term

_INTERACTION_MASS = 0.7
_LARGEST_SET = 6


def planted_model(
    attributes: int, shape: Shape = "min", *, interactions: int = 10, seed: int = 0
) -> ScoringModel:
    """Singletons share a mass of 0.3, and random sets of 2 to 6 attributes share 0.7."""
    require_choice("shape", shape, SHAPES)
    if attributes < 2 or interactions < 0:
        raise PreflearnError(
            "a planted model needs 2 or more attributes and 0 or more interactions"
        )
    rng = np.random.default_rng([seed, 0])
    names = [f"x{number + 1}" for number in range(attributes)]
    shared = _INTERACTION_MASS if interactions else 0.0
    own = (1 - shared) * rng.dirichlet(np.ones(attributes))
    masses = {(name,): float(mass) for name, mass in zip(names, own, strict=True)}
    for mass in shared * rng.dirichlet(np.ones(interactions)):
        size = rng.integers(2, min(_LARGEST_SET, attributes) + 1)
        members = tuple(names[i] for i in sorted(rng.choice(attributes, size, replace=False)))
        masses[members] = masses.get(members, 0.0) + float(mass)
    terms = tuple(Term(shape, members, mass) for members, mass in masses.items())
    return ScoringModel(schema=tuple(Attribute(name) for name in names), terms=terms)


def hurwicz_model(attributes: int) -> ScoringModel:
    """Half the worst attribute plus half the best: two hybrid terms, but 2ⁿ − 1 minima."""
    schema = planted_model(attributes).schema
    names = tuple(attribute.name for attribute in schema)
    return ScoringModel(schema=schema, terms=(Term("min", names, 0.5), Term("max", names, 0.5)))


def planted_comparisons(
    model: ScoringModel, count: int, *, noise: float = 0.03, seed: int = 0
) -> Comparisons:
    """Uniform pairs in [0, 1], ordered by their scores after Gaussian ``noise`` is added to each.

    >>> len(planted_comparisons(planted_model(5), 100))
    100
    """
    if count < 1 or not noise >= 0:
        raise PreflearnError("simulation needs 1 or more comparisons and a noise of 0 or more")
    rng = np.random.default_rng([seed, 1])
    a, b = rng.random((2, count, len(model.schema)))
    errors = rng.normal(0, noise, (2, count))
    a_wins = (model.score(a) + errors[0] > model.score(b) + errors[1])[:, None]
    better, worse = (
        dict(zip(model.attributes, np.where(a_wins, *sides).T, strict=True))
        for sides in ((a, b), (b, a))
    )
    return Comparisons(better, worse)
