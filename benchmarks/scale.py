"""Growth with the size of the input, and awkward inputs, through Python and through the command."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import preflearn
from benchmarks.fitting import ranker
from benchmarks.harness import COMMAND, Figure, peak_megabytes, process_seconds, timed
from preflearn.mobius.planted import planted_comparisons, planted_model

_MEASURED = """
from benchmarks.scale import *
preflearn.fit(preflearn.read(survey(20, 10)), personal=True)
data = {}
print(timed(lambda: preflearn.fit(data, personal={}))[0])
"""


def survey(people, tasks, numbers=4, levels=(3, 5), noise=1.0, steps=None):
    """A simulated long table of choices between two, by people whose tastes differ."""
    rng, rows = np.random.default_rng(7), 2 * people * tasks
    person, x = np.arange(rows) // (2 * tasks), rng.random((rows, numbers))
    x = x if steps is None else np.floor(x * steps) / steps
    own = rng.normal(size=numbers) * 2 + rng.normal(size=(people, numbers))
    felt = (x * own[person]).sum(axis=1) + 4 * x[:, :2].min(axis=1) + noise * rng.gumbel(size=rows)
    table = {f"number_{chr(97 + j % 26)}{'x' * (j // 26)}": x[:, j] for j in range(numbers)}
    for j, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        table[f"kind_{chr(97 + j)}"] = np.array([f"level {k}" for k in range(count)])[codes]
        felt += rng.normal(size=count)[codes]
    chosen = (felt.reshape(-1, 2).argmax(axis=1)[:, None] == [0, 1]).ravel()
    ids = {"respondent": person, "task": np.arange(rows) // 2, "chosen": chosen.astype(int)}
    return pl.DataFrame(ids | table)


def growth(case, data, sizes, personal, most_megabytes=None):
    runs = [peak_megabytes(_MEASURED.format(data.format(size), personal)) for size in sizes]
    (_, small), (megabytes, large) = ((peak, float(seconds)) for peak, seconds in runs)
    return Figure(
        case,
        f"{small:.1f} s to {large:.1f} s ({large / small:.1f}×), {megabytes:.0f} MB",
        "at most 12×" + (f"; under {most_megabytes} MB" if most_megabytes else ""),
        large <= 12 * small and megabytes < (most_megabytes or np.inf),
    )


def scoring():
    data = planted_comparisons(planted_model(12), 2000)
    model, trees = preflearn.fit(data), ranker(*(side.values for side in data.sides()))
    table = np.random.default_rng(0).random((10**6, 12))
    ours, theirs = timed(lambda: model.score(table), 3)[0], timed(lambda: trees.predict(table))[0]
    measured = f"{ours:.2f} s; LightGBM's predict {theirs:.2f} s ({theirs / ours:.0f}×)"
    return Figure("scoring a million alternatives", measured, "faster", ours < theirs)


def awkward(case, table):
    """The default fit in Python, then the commands as whole processes."""
    with tempfile.TemporaryDirectory() as folder:
        file, model, out = (Path(folder, name) for name in ("in.csv", "model.json", "out.csv"))
        table.write_csv(file)
        seconds = {"Python": timed(lambda: preflearn.fit(preflearn.read(file)))[0]}
        seconds["`fit`"] = process_seconds(COMMAND, "fit", file, "-o", model, repeats=1)
        for name in ("predict", "rank"):
            seconds[f"`{name}`"] = process_seconds(COMMAND, name, model, file, "-o", out, repeats=1)
    return Figure(case, ", ".join(f"{name} {x:.1f} s" for name, x in seconds.items()))


def figures():
    pairs = "planted_comparisons(planted_model(12), {})"
    case = "default fit, 12 attributes, 100,000 to a million comparisons"
    yield growth(case, pairs, (10**5, 10**6), personal=False, most_megabytes=4000)
    case = "personal fit, 1,000 to 10,000 respondents with 10 answers"
    yield growth(case, "preflearn.read(survey({}, 10))", (1000, 10_000), personal=True)
    yield scoring()
    yield awkward("2 attributes, 200 choices", survey(20, 10, 2, ()))
    yield awkward("60 attributes, 2,000 choices", survey(200, 10, 60, ()))
    yield awkward(
        "categories of 40 and 1,000 levels, 20,000 choices", survey(2000, 10, 2, (40, 1000))
    )
    yield awkward("10 attributes of 3 values, 5,000 choices", survey(500, 10, 10, (), steps=3))
    yield awkward("heavy noise, 5,000 choices", survey(500, 10, noise=10))
    yield awkward("50,000 respondents, 250,000 choices", survey(50_000, 5))
