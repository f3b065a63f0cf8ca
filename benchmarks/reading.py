"""Reading tables, against polars parsing the same file, and refusing files past a limit."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import preflearn
from benchmarks.harness import Figure, peak_megabytes, timed
from preflearn.data.pairing import RATED_PAIRS
from preflearn.files import limits

_MEASURED = """
import logging, time, preflearn
logging.disable()
read, began = preflearn.read, time.perf_counter()
try:
    outcome = len(read({path!r}))
except preflearn.PreflearnError as error:
    outcome = "refused" if "limit" in str(error) else "failed"
print(outcome, time.perf_counter() - began)
"""


def choices(rows):
    """Simulated tasks of four alternatives, ten for each respondent."""
    rng, row = np.random.default_rng(0), np.arange(rows)
    return pl.DataFrame(
        {
            "respondent": row // 40 + 1,
            "task": row // 4 + 1,
            "chosen": (row % 4 == rng.integers(4, size=rows // 4).repeat(4)).astype(int),
            "price": rng.integers(100, 900, rows) / 2,
            "distance": rng.uniform(0, 9, rows).round(2),
            "stars": rng.integers(1, 6, rows),
            "breakfast": rng.choice(["None", "Café", "Full"], rows),
            "view": rng.choice(["Sea", "Garden", "Street"], rows),
        }
    )


def beside_polars(path):
    """Median seconds of polars and of `read`, taken in turns so that both meet the same load."""
    turns = [
        [timed(lambda work=work: len(work(path)))[0] for work in (pl.read_csv, preflearn.read)]
        for _ in range(9)
    ]
    return np.median(turns, axis=0)


def in_new_process(path):
    """What came of reading a file, the seconds that it took, and the peak memory."""
    megabytes, printed = peak_megabytes(_MEASURED.format(path=str(path)))
    outcome, seconds = printed.split()
    return outcome, float(seconds), megabytes


def past_the_limits(folder):
    """A name and a file for each limit."""
    with (folder / "size.csv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    yield "file size", folder / "size.csv"
    levels, ranks = limits.LEVELS + 1, limits.RANKING_LENGTH + 1
    for limit, name, text in (
        ("columns", "a.csv", ",".join(f"x{at}" for at in range(limits.COLUMNS + 1)) + "\n1\n"),
        ("levels", "a.csv", "x,rating\n" + "".join(f"v{x % levels},{x}\n" for x in range(10**5))),
        ("ranking length", "a.csv", "x,rank\n" + "".join(f"{x % 7},{x}\n" for x in range(ranks))),
        ("XML nesting", "a.xml", "<XMCDA>" + "<a>" * 10**6),
    ):
        (folder / name).write_text(text)
        yield limit, folder / name


def figures():
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), choices(10**6)
        path = folder / "choices.csv"
        shuffled = table.sample(fraction=1, shuffle=True, seed=0)
        for case, frame in (("in order", table), ("shuffled", shuffled)):
            frame.write_csv(path)
            polars, ours = beside_polars(path)
            measured = f"{ours:.3f} s, {ours / polars:.1f} times polars' {polars:.3f} s"
            case = f"a million-row long CSV, {case}"
            yield Figure(case, measured, "at most 3 times", bool(ours <= 3 * polars))

        choices(200).write_csv(path)
        seconds = timed(lambda: preflearn.read(path), 21)[0]
        yield Figure("a 200-row long CSV", f"{1000 * seconds:.1f} ms")

        ratings = np.random.default_rng(1).integers(1, 6, 10**5)
        rated = table.head(10**5).drop("respondent", "task", "chosen")
        rated.with_columns(rating=ratings).write_csv(path)
        pairs, seconds, megabytes = in_new_process(path)
        measured = f"{int(pairs):,} pairs in {seconds:.2f} s, {megabytes:.0f} MB"
        met = int(pairs) <= RATED_PAIRS and megabytes < 500
        yield Figure("100,000 rated rows", measured, "all pairs never built", met)

        for limit, path in past_the_limits(folder):
            outcome, seconds, megabytes = in_new_process(path)
            measured = f"{outcome} in {seconds:.2f} s, {megabytes:.0f} MB"
            met = outcome == "refused" and seconds < 1 and megabytes < 500
            yield Figure(f"past the limit on {limit}", measured, "under 1 s and 500 MB", met)
