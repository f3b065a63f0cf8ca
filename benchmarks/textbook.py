"""Published data with known logit estimates, as long tables. The tests check them too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

import preflearn


class Case(NamedTuple):
    """``estimates`` maps an attribute, or a level, to its printed estimate and standard error."""

    table: Callable
    reference: dict
    log_likelihood: float
    estimates: dict


def swissmetro(shared):
    wide = pl.read_csv(shared / "published/swissmetro.dat", separator="\t").with_row_index("task")
    wide = wide.filter(pl.col("PURPOSE").is_in([1, 3]), pl.col("CHOICE") > 0)
    return pl.concat(
        wide.filter(pl.col(f"{mode}_AV") == 1).select(
            "task",
            chosen=pl.col("CHOICE") == code,
            mode=pl.lit(mode),
            TT=f"{mode}_TT",
            CO=pl.col(f"{mode}_CO") * (1 - pl.col("GA") * int(mode != "CAR")),
        )
        for code, mode in enumerate(("TRAIN", "SM", "CAR"), 1)
    )


def travel_mode(shared):
    return travel_mode_with_income(shared).drop("income")


def travel_mode_with_income(shared):
    table = pl.read_csv(shared / "published/TravelMode.csv")
    income = pl.col("income") * (pl.col("mode") == "air")
    return table.select("choice", "mode", "wait", "gcost", income, task="individual")


def game(shared):
    wide = pl.read_csv(shared / "published/Game.csv").with_row_index("task")
    return pl.concat(
        wide.select("task", platform=pl.lit(x), own=f"own.{x}", rank=pl.col(f"ch.{x}").cast(int))
        for x in (name[3:] for name in wide.columns if name.startswith("ch."))
    )


def baseball(shared):
    wide = pl.read_csv(shared / "published/baseball.csv").with_row_index("task")
    return pl.concat(
        wide.select(
            task=2 * pl.col("task") + int(winner == "home"),
            chosen=side == winner,
            team=f"{side}.team",
            home=int(side == "home"),
            count=f"{winner}.wins",
        )
        for winner in ("home", "away")
        for side in ("home", "away")
    )


def electricity(shared):
    return pl.read_csv(shared / "surveys/electricity/choices.csv")


CASES = {
    "Swissmetro": Case(
        swissmetro,
        {"mode": "SM"},
        -5331.252,
        {"TT": "-0.01278 0.00057", "CO": "-0.01084 0.00052", "TRAIN": "-0.7012", "CAR": "-0.1546"},
    ),
    "TravelMode": Case(
        travel_mode,
        {"mode": "car"},
        -199.977,
        {"wait": "-0.09709 0.01044", "gcost": "-0.01578 0.00438"}
        | {"air": "5.776", "train": "3.923", "bus": "3.211"},
    ),
    "TravelMode with income": Case(
        travel_mode_with_income, {}, -199.128, {"income": "0.01329 0.01026"}
    ),
    "Game": Case(
        game,
        {"platform": "PC"},
        -532.811,
        {"own": "0.9656 0.1832", "Xbox": "0.8574", "GameBoy": "-0.6174"},
    ),
    "baseball": Case(
        baseball, {"team": "Baltimore"}, -169.543, {"home": "0.3023 0.1309", "Milwaukee": "1.6196"}
    ),
    "electricity": Case(
        electricity,
        {},
        -4958.649,
        {"pf": "-0.62523 0.02322", "cl": "-0.10830 0.00824", "loc": "1.44224", "wk": "0.99550"}
        | {"tod": "-5.46276", "seas": "-5.84003"},
    ),
}
TOLERANCES = (0.01, 0.001, 0.01)


def gaps(case, shared):
    """The gap in log-likelihood, and the largest relative gaps in estimates and in their errors."""
    model = preflearn.fit(preflearn.read(case.table(shared)), "logit", reference=case.reference)
    rows = model.coefficients().select("attribute", "level", "estimate", "std_error").rows()
    found = {name: row[2:] for row in rows for name in row[:2]}
    relative = [], []
    for name, printed in case.estimates.items():
        for each, ours, text in zip(relative, found[name], printed.split(), strict=False):
            each.append(abs(ours / float(text) - 1))
    return abs(model.log_likelihood - case.log_likelihood), *map(np.max, relative)
