"""Write the bundled example: cars.csv and items.csv. Every answer and every car is simulated.

Each of 150 simulated respondents picks one of three cars, eight times. They all want a car that is
both safe and far-reaching, and differ in how much they mind the price and like each body.
"""

from pathlib import Path

import numpy as np
import polars as pl

RESPONDENTS, TASKS, OFFERED = 150, 8, 3
BODIES = ["estate", "hatchback", "SUV"]
rng = np.random.default_rng(0)


def cars(count):
    return pl.DataFrame(
        {
            "price": rng.integers(20, 61, count) * 1000,
            "range": rng.integers(20, 61, count) * 10,
            "safety": rng.integers(1, 6, count),
            "comfort": rng.integers(1, 11, count),
            "body": rng.choice(BODIES, count),
            "towbar": rng.choice(["no", "yes"], count),
        }
    )


def choices():
    table = cars(RESPONDENTS * TASKS * OFFERED)
    task = np.arange(len(table)) // OFFERED
    person = task // TASKS
    cheap, far, safe, comfy = (
        np.interp(table[name], ends, worths)
        for name, ends, worths in (
            ("price", (20_000, 60_000), (1, 0)),
            ("range", (200, 600), (0, 1)),
            ("safety", (1, 5), (0, 1)),
            ("comfort", (1, 10), (0, 1)),
        )
    )
    thrift = rng.lognormal(1.2, 0.6, RESPONDENTS)[person]
    likings = rng.normal([0.6, 0.0, 1.0], 1.0, (RESPONDENTS, len(BODIES)))
    liking = likings[person, [BODIES.index(body) for body in table["body"]]]
    towbar = (table["towbar"] == "yes").to_numpy()
    score = thrift * cheap + 2 * comfy + 7 * np.minimum(far, safe) + liking + 0.5 * towbar
    felt = (score + rng.gumbel(size=len(table))).reshape(-1, OFFERED)
    chosen = (felt == felt.max(axis=1, keepdims=True)).ravel().astype(int)
    ids = pl.DataFrame({"respondent": person + 1, "task": task % TASKS + 1, "chosen": chosen})
    return ids.hstack(table)


if __name__ == "__main__":
    folder = Path(__file__).parent
    choices().write_csv(folder / "cars.csv")
    names = pl.DataFrame({"id": [f"car-{number:02}" for number in range(1, 25)]})
    names.hstack(cars(len(names))).write_csv(folder / "items.csv")
