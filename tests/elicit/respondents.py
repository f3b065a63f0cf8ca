"""Simulated respondents, and tables for them to answer about."""

import numpy as np
import polars as pl

from preflearn.mobius.planted import planted_model


def planted_items(seed, items=200, attributes=6, shape="min", interactions=10):
    """Uniform items, a planted person's score for each, and the directions, which are mixed."""
    rng = np.random.default_rng([seed, 7])
    table, signs = rng.random((items, attributes)), rng.permutation(np.resize([1, -1], attributes))
    model = planted_model(attributes, shape, interactions=interactions, seed=seed)
    truth = model.score(np.where(signs > 0, table, 1 - table))
    return table, truth, dict(zip(model.attributes, signs.tolist(), strict=True))


def respondent(truth, seed=0, wrong=0.0, noise=0.0):
    """Answers by ``truth`` with Gaussian noise on each score, and is wrong a share of the time."""
    rng = np.random.default_rng([seed, 8])

    def verdict(i, j):
        difference = truth[i] - truth[j] + noise * (rng.normal() - rng.normal())
        return int(np.sign(difference)) * (-1 if rng.random() < wrong else 1)

    return verdict


def conduct(interview, verdict, questions):
    for _ in range(questions):
        i, j = interview.question()
        interview.answer(i, j, verdict(i, j))
    return interview


def agreement(scores, truth):
    """The share of all pairs that are ordered rightly."""
    i, j = np.triu_indices(len(truth), 1)
    return float((np.sign(scores[i] - scores[j]) == np.sign(truth[i] - truth[j])).mean())


def hotels(count=40, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "name": [f"Hotel {number}" for number in range(count)],
            "price": rng.integers(50, 300, count),
            "distance": rng.uniform(0, 9, count).round(1),
            "breakfast": rng.permutation(np.resize(["yes", "no"], count)),
            "view": rng.permutation(np.resize(["sea", "street", "garden"], count)),
        }
    )


def dinners(count=60, seed=0):
    """Dinners, scored by one who wants white wine with fish, red with meat, and a low price."""
    rng = np.random.default_rng([seed, 9])
    dish, wine = rng.choice(["fish", "meat"], count), rng.choice(["red", "white"], count)
    price, distance = rng.uniform(10, 60, count).round(2), rng.uniform(0, 9, count).round(2)
    table = pl.DataFrame({"dish": dish, "wine": wine, "price": price, "distance": distance})
    return table, ((dish == "fish") == (wine == "white")) - price / 80 - distance / 50
