"""Reading tables, against polars parsing the same file, and refusing files past a limit."""

import gzip
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat

import preflearn
from benchmarks.harness import Figure, peak_megabytes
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


def seconds_of(work):
    """On the clock, and of CPU."""
    began = np.array([time.perf_counter(), time.process_time()])
    len(work())
    return np.array([time.perf_counter(), time.process_time()]) - began


def beside_polars(case, path, **options):
    """Medians of polars and of `read`, taken in turns so that both meet the same load."""
    works = partial(pl.read_csv, path, **options), partial(preflearn.read, path)
    polars, ours = np.median([[*map(seconds_of, works)] for _ in range(9)], axis=0)
    clock, cpu = ours / polars
    measured = f"{ours[0]:.2f} s, {clock:.1f} times polars' {polars[0]:.2f} s ({cpu:.1f} in CPU)"
    met = bool(clock <= 3)
    return Figure(f"a million-row long CSV, {case}", measured, "at most 3 times", met)


def large_files(folder, table):
    path = folder / "choices.csv"
    ids = {
        "respondent": pl.format("R_{}", pl.col("respondent").hash()),
        "task": pl.format("T{}", "task"),
    }
    for case, frame in (
        ("in order", table),
        ("shuffled", table.sample(fraction=1, shuffle=True, seed=0)),
        ("275,000 text ids", table.with_columns(**ids)),
    ):
        frame.write_csv(path)
        yield beside_polars(case, path)
    path.write_bytes(table.write_csv().encode("cp1252"))
    yield beside_polars("Windows-1252", path, encoding="windows-1252")


def other_containers(folder, table):
    for name, write in (
        (
            "gzip of CSV",
            lambda path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
        ),
        ("Parquet", table.write_parquet),
        ("JSON Lines", table.write_ndjson),
        ("SPSS", partial(pyreadstat.write_sav, table)),
    ):
        write(path := folder / "choices")
        seconds = seconds_of(partial(preflearn.read, path))[1]
        yield Figure(f"the same million rows as {name}", f"{seconds:.1f} s")


def import_seconds(module):
    """CPU seconds in a new process that has numpy already."""
    code = f"import numpy, time; t = time.process_time(); import {module}"
    code += "; print(time.process_time() - t)"
    return np.median([float(peak_megabytes(code)[1]) for _ in range(5)])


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
    with (folder / "size.jsonl").open("wb") as file:
        file.write(b'{"x": 1}\n')
        file.truncate(limits.JSON_BYTES + 1)
    yield "JSON size", folder / "size.jsonl"
    with gzip.open(folder / "a.csv.gz", "wb", compresslevel=1) as file:
        for _ in range(limits.GZIP_BYTES // 10**6 + 1):
            file.write(b"1,2\n" * 250_000)
    yield "unpacked gzip", folder / "a.csv.gz"
    pyreadstat.write_sav(pl.DataFrame({"x": [1.0], "rating": [1.0]}), folder / "a.sav")
    with (folder / "a.sav").open("r+b") as file:
        file.seek(80)  # The header's count of rows.
        file.write(limits.WORKBOOK_CELLS.to_bytes(4, "little"))
    yield "SPSS cells", folder / "a.sav"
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
        yield from large_files(folder, table)
        yield from other_containers(folder, table)

        choices(200).write_csv(path)
        seconds = np.median([seconds_of(partial(preflearn.read, path))[1] for _ in range(21)])
        yield Figure("a 200-row long CSV", f"{1000 * seconds:.1f} ms")
        arrow, polars = map(import_seconds, ("pyarrow.csv", "polars"))
        yield Figure("importing the parser", f"{arrow:.2f} s; polars would take {polars:.2f} s")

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
