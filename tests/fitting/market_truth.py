"""A simulated market whose coefficients, importances, shares and payments are all known."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import preflearn

BRANDS = np.array(["acme", "bolt", "crest"])
DESIGN_PAIRS = 150


@dataclass(frozen=True)
class Truth:
    """Log odds over the ranges of price, quality and size, each brand's, and a minimum's."""

    weights: np.ndarray
    brands: np.ndarray
    mass: float

    @classmethod
    def draw(cls, rng, choquet):
        weights = np.array([rng.uniform(1.2, 2.5), *rng.uniform(0.3, 2.0, 2)])
        return cls(weights, np.append(0, rng.uniform(-1, 1, 2)), rng.uniform(0.5, 3) * choquet)

    def values(self, table):
        return np.array(
            [(50 - table["price"]) / 40, table["quality"] / 10, (table["size"] - 1) / 4]
        )

    def utility(self, table):
        values = self.values(table)
        brand = self.brands[np.searchsorted(BRANDS, table["brand"].to_numpy())]
        return self.weights @ values + brand + self.mass * values[:2].min(axis=0)

    def coefficients(self, model):
        """Where the model lacks the interaction, its lines stand for the average slopes."""
        held = any(term.attributes == ("price", "quality") for term in model.terms)
        weights = self.weights + (0 if held else self.mass / 2) * np.array([1, 1, 0])
        slopes = dict(zip(("price", "quality", "size"), weights / [-40, 10, 4], strict=True))
        return slopes | dict(zip(BRANDS[1:], self.brands[1:], strict=True))

    def importances(self):
        sizes = np.append(self.weights + self.mass / 2 * np.array([1, 1, 0]), np.ptp(self.brands))
        return dict(zip(("price", "quality", "size", "brand"), sizes / sizes.sum(), strict=True))

    def payments(self, table):
        """Slopes are averaged over the table's rows."""
        cheap, good, _ = self.values(table)
        binding = np.mean(cheap < good)
        slopes = (self.weights + self.mass * np.array([binding, 1 - binding, 0])) / [40, 10, 4]
        effects = np.append(slopes[1:], self.brands[1:]) / slopes[0]
        return dict(zip(("quality", "size", *BRANDS[1:]), effects, strict=True))


def products(rng, count):
    x = rng.random((2, count))
    cheap, good = (x - x.min(axis=1, keepdims=True)) / np.ptp(x, axis=1, keepdims=True)
    return pl.DataFrame(
        {
            "price": 50 - 40 * cheap,
            "quality": 10 * good,
            "size": rng.integers(1, 6, count),
            "brand": pl.Series(BRANDS).gather(rng.integers(3, size=count)),
        }
    )


def survey(truth, kind, answers, rng):
    """Choices among three, five a person; rankings of three; or counts on a design of pairs."""
    if kind == "counts":
        table = products(rng, 2 * DESIGN_PAIRS)
        a, b = table[:DESIGN_PAIRS], table[DESIGN_PAIRS:]
        shown = answers // DESIGN_PAIRS
        wins = rng.binomial(shown, 1 / (1 + np.exp(truth.utility(b) - truth.utility(a))))
        counts = np.append(wins, shown - wins)
        return preflearn.Comparisons(table, pl.concat([b, a]), weight=counts), table
    table, task = products(rng, 3 * answers), np.arange(3 * answers) // 3
    felt = (truth.utility(table) + rng.gumbel(size=len(table))).reshape(-1, 3)
    rank = (-felt).argsort(axis=1).argsort(axis=1).ravel() + 1
    answer = (
        {"rank": rank} if kind == "rankings" else {"respondent": task // 5, "chosen": rank == 1}
    )
    return preflearn.read(table.with_columns(task=task, **answer)), table


def true_accuracy(model, truth, kind, rng, count=100_000):
    """The chance that a pair of such a survey is in the model's order."""
    tables = [products(rng, count) for _ in range(3)]
    odds = np.exp([truth.utility(table) for table in tables])
    right = (1 + model.prefers(tables[0], tables[1])) / 2
    offered = odds.sum(axis=0) if kind == "choices" else odds[:2].sum(axis=0)
    return (
        (right * odds[0] + (1 - right) * odds[1])
        @ (1 / offered)
        / (odds[:2].sum(axis=0) @ (1 / offered))
    )


def covered(model, truth, table, rng):
    """For each kind of figure, whether each of the model's intervals holds the truth."""
    offer = products(rng, 50)[:3]
    odds = np.exp(truth.utility(offer))

    def hits(frame, true, *keys):
        rows = frame.drop_nulls("low").to_dicts()
        named = [(next((true[x[k]] for k in keys if x[k] in true), None), x) for x in rows]
        return [x["low"] <= value <= x["high"] for value, x in named if value is not None]

    shares = dict(zip("123", odds / odds.sum(), strict=True))
    return {
        "coefficients": hits(model.coefficients(), truth.coefficients(model), "attribute", "level"),
        "payments": hits(
            model.willingness_to_pay("price"), truth.payments(table), "attribute", "value"
        ),
        "shares": hits(model.shares(offer), shares, "alternative"),
        "importances": hits(model.importances(), truth.importances(), "attribute"),
    }
