"""Simulated surveys whose true tastes are known."""

import numpy as np
import polars as pl

from preflearn import Comparisons


def choices(draw, utility, count, seed=0, **extra):
    """Logit choices between pairs of ``draw(rng, count)``, by ``utility(frame)``."""
    rng = np.random.default_rng(seed)
    a, b = pl.DataFrame(draw(rng, count)), pl.DataFrame(draw(rng, count))
    first = utility(a) - utility(b) + rng.logistic(size=count) > 0
    sides = [{n: np.where(first, x[n], y[n]) for n in a.columns} for x, y in ((a, b), (b, a))]
    return Comparisons(*sides, **extra)


def hotels(rng, count):
    return {
        "price": rng.uniform(50, 250, count),
        "size": rng.uniform(10, 40, count),
        "pool": rng.random(count) < 0.5,
        "view": rng.choice(["garden", "sea", "street"], count),
    }


def hotel_utility(x):
    """A pool is worth 40, a square metre 4, and the sea 60 more than the garden."""
    view = x["view"].replace_strict({"garden": 0, "sea": 60, "street": -30})
    return ((4 * x["size"] + 40 * x["pool"].cast(int) + view - x["price"]) / 40).to_numpy()
