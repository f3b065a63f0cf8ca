"""Whole processes on small files, start-up included."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import COMMAND, ROOT, Figure, process_seconds, shared, yardstick

CARS, ITEMS = ROOT / "examples" / "cars.csv", ROOT / "examples" / "items.csv"


def light_commands(model):
    baseline = process_seconds(sys.executable, "-c", "import numpy, pandas", repeats=9)
    yield Figure("`import numpy, pandas`, the baseline", f"{baseline:.2f} s")
    limits = {
        ("--help",): 1,
        ("predict", model, ITEMS): 2,
        ("rank", model, ITEMS): 2,
        ("explain", model): 2,
        ("shares", model, ITEMS): None,
        ("wtp", model, "--price", "price"): None,
        ("evaluate", model, CARS): None,
        ("report", model, "--items", ITEMS, "-o", model.with_suffix(".html")): None,
        ("fit", CARS): None,
        ("fit", CARS, "--personal"): None,
        ("fit", CARS, "--model", "cpnet"): None,
        ("compare", CARS): None,
    }
    for words, limit in limits.items():
        seconds = process_seconds(COMMAND, *words, repeats=9 if limit else 3)
        name = " ".join(x for x in words if isinstance(x, str) and x not in ("-o", "--items"))
        target = f"under {limit}×" if limit else ""
        met = seconds < limit * baseline if limit else None
        yield Figure(f"`{name}`", f"{seconds:.2f} s ({seconds / baseline:.1f}×)", target, met)


def figures():
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        process_seconds(COMMAND, "fit", CARS, "-o", model, repeats=1)
        yield from light_commands(model)
        fit = COMMAND, "fit", shared("data", "esl", "ratings.csv"), "-o", model
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        first, later = (process_seconds(*fit, repeats=count, env=cold) for count in (1, 5))
    yield Figure("`fit` on esl, first run, compiling", f"{first:.1f} s")
    measured = f"{later:.2f} s; the yardstick {yardstick():.1f} s ({later / yardstick():.2f})"
    yield Figure("`fit` on esl, second run", measured, "0.25 yardsticks", later <= yardstick() / 4)
