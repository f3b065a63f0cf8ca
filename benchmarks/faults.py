"""Simulated cases that a fit on a sample of 500,000 pairs gets wrong. Tests run them smaller."""

import numpy as np

import preflearn
from benchmarks.harness import Figure

PAIRS = 500_000
BRAND_PREMIUM = 7.5


def pairs(columns, utility, rng):
    """Logit choices between each row of the first half and its like in the second."""
    first, second = np.arange(len(utility)).reshape(2, -1)
    won = utility[first] - utility[second] + rng.logistic(size=len(first)) > 0
    sides = np.where(won, first, second), np.where(won, second, first)
    return preflearn.Comparisons(
        *({name: x[rows] for name, x in columns.items()} for rows in sides)
    )


def covered(rows, truths):
    return [x["low"] <= truth <= x["high"] for x, truth in zip(rows, truths, strict=True)]


def correlated(count, seed, correlation=0.99):
    """Whether the intervals hold the willingness to pay for two correlated attributes."""
    rng = np.random.default_rng(seed)
    price, a, other = rng.normal(size=(3, 2 * count))
    b = correlation * a + np.sqrt(1 - correlation**2) * other
    data = pairs({"price": price, "a": a, "b": b}, 0.8 * a + 0.1 * b - price, rng)
    return covered(preflearn.fit(data).willingness_to_pay("price").to_dicts(), (0.8, 0.1))


def rare_brands(count, seed, brands=20, seen=200):
    """The mean willingness to pay for rare brands, and whether each interval holds the truth."""
    rng = np.random.default_rng(seed)
    price, brand = rng.uniform(10, 30, 2 * count), np.full(2 * count, "common")
    rare = rng.choice(2 * count, brands * seen, replace=False)
    brand[rare] = np.tile([f"rare{k:02}" for k in range(brands)], seen)
    utility = (BRAND_PREMIUM * (brand != "common") - price) / 5
    model = preflearn.fit(pairs({"price": price, "brand": brand}, utility, rng))
    found = model.willingness_to_pay("price")
    return found["amount"].mean(), covered(found.to_dicts(), [BRAND_PREMIUM] * brands)


def weak_interaction(count, seed, mass=0.5, combine=np.minimum):
    """The sets of attributes that the default fit joins, where only a and b interact."""
    rng = np.random.default_rng(seed)
    a, b, c, d = values = rng.random((4, 2 * count))
    utility = a + b + 2 * c - d + mass * combine(a, b)
    model = preflearn.fit(pairs(dict(zip("abcd", values, strict=True)), utility, rng))
    return {"".join(sorted(x)) for x in model.interactions()["attributes"]}


def figures():
    held = [x for seed in range(8) for x in correlated(PAIRS, seed)]
    case = "500,000 pairs, two correlated attributes, 8 runs"
    yield Figure(case, f"{sum(held)} of 16 intervals cover", "14 or more", sum(held) >= 14)
    amounts, held = zip(*(rare_brands(PAIRS, seed) for seed in range(3)), strict=True)
    yield Figure(
        "500,000 pairs, 20 brands seen 200 times each, 3 runs",
        f"willingness to pay {np.mean(amounts):.2f}; {np.sum(held)} of 60 intervals cover",
        f"within 5% of {BRAND_PREMIUM}; 54 or more",
        bool(abs(np.mean(amounts) / BRAND_PREMIUM - 1) < 0.05 and np.sum(held) >= 54),
    )
    found = sum(weak_interaction(PAIRS, seed) == {"ab"} for seed in range(3))
    case = "500,000 pairs with 0.5 min(a, b), 3 runs"
    yield Figure(case, f"found, and no other, in {found}", "3", found == 3)
