"""One survey in every container, encoding and dialect."""

import csv
import io
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from preflearn import PreflearnError, read
from preflearn.files import limits
from preflearn.files.formats import delimited
from preflearn.files.read import read_alternatives
from tests.files.surveys import ATTRIBUTES, found, implied, long_rows, pair_rows, survey, text

ANSWERS = survey(1, people=4, tasks=5, size=3)
ROWS = long_rows(ANSWERS)
CLEAN = text(ROWS)
COMMAS = [[str(x).replace(".25", ",25") for x in row] for row in ROWS]

SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": text(COMMAS, delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "unicode text": text(ROWS, delimiter="\t").encode("utf-16"),
    "no mark": CLEAN.encode("utf-16-be"),
    "old mac": text(ROWS, lineterminator="\r").encode(),
    "pipes": text(ROWS, delimiter="|").encode(),
    "all quoted": text(ROWS, quoting=csv.QUOTE_ALL).encode(),
    "spaces": CLEAN.replace(", ", "~").replace(",", ", ").replace("~", ", ").encode(),
    "title": ("Hotels, spring\n\nExported;2024\n" + text(COMMAS, delimiter=";")).encode(),
    "separator line": ("sep=;\n" + text(ROWS, delimiter=";")).encode(),
    "group names": (",Ids,,Money,Hotel,,\n" + CLEAN).encode(),
    "gaps": text([*ROWS[:3], [], [""] * 7, ["  "], *ROWS[3:], [], []]).encode(),
    "margins": text([["", *row, "", ""] for row in ROWS]).encode(),
    "r row names": text([ROWS[0], *([at, *row] for at, row in enumerate(ROWS[1:]))]).encode(),
    "merged cells": text(
        [
            ROWS[0],
            *(
                [x[0] * (at % 15 == 0), "" if at % 3 else x[1], *x[2:]]
                for at, x in enumerate(ROWS[1:])
            ),
        ]
    ).encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "footnote": (CLEAN + "\nSource: simulated\n").encode(),
}


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A large file is parsed in many blocks, and its types are taken from a sample."""
    if request.param == "large":
        as_if_large(monkeypatch)


def as_if_large(monkeypatch):
    for name, value in (("_BLOCK_BYTES", 500), ("_SAMPLE_CELLS", 0)):
        monkeypatch.setattr(delimited, name, value)


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(form, tmp_path):
    (path := tmp_path / "a [1].csv").write_bytes(SAVED[form])
    for source in (path, io.BytesIO(SAVED[form])):
        data = read(source)
        assert (data.attributes, found(data)) == (ATTRIBUTES, implied(ANSWERS))


@pytest.mark.parametrize("late", ["2.5", "NA", "", " 3 ", "1e2", 'a 5" b'])
def test_a_surprise_below_the_sample_changes_nothing(late, tmp_path, monkeypatch):
    rows = long_rows(survey(2, people=10, tasks=10))
    rows[-1][4 if "a" not in late else 6] = "@"
    (path := tmp_path / "a.csv").write_bytes(b"Title\n\n" + text(rows).replace("@", late).encode())
    small = read(path)
    as_if_large(monkeypatch)
    large = read(path)
    assert (large.schema, large.notes, found(large)) == (small.schema, small.notes, found(small))
    assert large.lines.tolist() == small.lines.tolist()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize(
    "word", ["Café", "Müller", "3 €", "España", "São", "Øre", "œuf", "m²", "£"]
)
def test_short_western_files_keep_their_letters(word, encoding):
    content = f"id;x\na;{word} x y\nb;Sea\n".encode(encoding)
    assert read_alternatives(io.BytesIO(content)).row(0) == {"x": f"{word} x y"}


def test_columns_may_be_lined_up_with_spaces():
    table = read_alternatives(io.StringIO('id   x   y\n a  1.5  "Sea view"\n b  20  Park\n'))
    assert table.row(0) == {"x": 1.5, "y": "Sea view"}


def test_the_header_is_not_mistaken():
    jobs = read_alternatives(io.StringIO("job,town\nCook,Lyon\nJudge,Nice\nCook,Nice\n"))
    assert (jobs.attributes, len(jobs)) == (("job", "town"), 3)
    graded = "food,service\nSame,Same\nBetter,Worse\nBetter,Same\n"
    assert read_alternatives(io.StringIO(graded)).attributes == ("food", "service")
    details = io.StringIO("Exported by,Ann,today\nq,pick,price\n1,1,5\n1,0,6\n")
    assert read(details, task="q", chosen="pick").attributes == ("price",)


def test_other_encodings_are_named():
    content = io.BytesIO("id,x\na,Москва\nb,Sea\n".encode("cp1251"))
    assert read_alternatives(content, encoding="cp1251").row(0) == {"x": "Москва"}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


def test_workbooks(tmp_path):
    titled = [["Hotel survey"], [], *ROWS]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Simulated"]], Data=titled, Few=ROWS[:4])
    data = read(path)
    assert found(data) == implied(ANSWERS)
    assert (data.lines[0], data.respondents[0], data.schema[1].whole) == (6, "p0", True)
    assert len(read(path, sheet="few")) == len(read(path, sheet=3)) == 2
    with pytest.raises(PreflearnError, match="Notes, Data, Few"):
        read(path, sheet="Other")


def test_workbooks_keep_every_digit(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Items=[["id", "x"], ["a", 1e-12], ["b", 1 / 3]])
    assert read_alternatives(path).values[:, 0].tolist() == [1e-12, 1 / 3]


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")
    frame.write_parquet(tmp_path / "a.parquet")
    pandas = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    sources = [
        frame,
        frame.with_columns(
            pl.col("chosen") == 1, pl.col("pool", "respondent").cast(pl.Categorical)
        ),
        tmp_path / "a.parquet",
        pandas,
        pandas.astype(str),
        pandas.convert_dtypes(),
        pandas.sample(frac=1, random_state=0),
        pandas.set_index(["respondent", "task"]),
    ]
    for source in sources:
        assert found(read(source)) == implied(ANSWERS)


def test_items_may_have_their_ids_in_a_pandas_index():
    pairs, items = (pd.DataFrame(rows[1:], columns=rows[0]) for rows in pair_rows(ANSWERS))
    for table in (items.set_index("id"), items.set_index("id").rename_axis(None)):
        assert found(read(pairs, items=table)) == implied(ANSWERS)


def test_standard_input_is_read_without_heavy_imports():
    code = (
        "import sys, preflearn; print(len(preflearn.read('-')),"
        "sys.modules.keys() & {'polars', 'pandas', 'numba', 'chardet', 'pyarrow.compute'})"
    )
    plain = CLEAN.replace("é", "e")
    run = subprocess.run([sys.executable, "-c", code], input=plain, text=True, capture_output=True)
    assert run.stdout == "40 set()\n"


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"task,chosen,x\n", "no rows"),
        (b"task,chosen,x\n1,1,5\n1,0,6,5\n", "row 3 has 4 cells"),
        (b'task,chosen,x\n1,1,a\n1,0,"b\n2,1,c\n2,0,d\n', "row 3: a quote is never closed"),
        (b"PK\x03\x04 and nothing more", "as a workbook"),
        (b"PAR1 and nothing more", "Parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_broken_files_are_refused_by_name(content, message, tmp_path):
    (path := tmp_path / "broken.csv").write_bytes(content)
    with pytest.raises(PreflearnError, match=f"broken.csv.*{message}"):
        read(path)


def test_absent_and_oversized_files(tmp_path):
    with pytest.raises(PreflearnError, match="limit is 20,000"):
        read(io.BytesIO(b"x," * (limits.COLUMNS + 1)))
    with pytest.raises(PreflearnError, match=r"cannot read .*absent"):
        read(tmp_path / "absent.csv")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    with pytest.raises(PreflearnError, match="limit is 2,000,000,000"):
        read(tmp_path / "huge.csv")


def test_a_stray_cell_far_out_in_a_workbook_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "rating"])
        sheet.write(1_000_000, 16_000, "oops")
    with pytest.raises(PreflearnError, match="cells in a sheet; the limit"):
        read(tmp_path / "a.xlsx")


def test_limits_on_levels_and_rankings():
    count = limits.LEVELS + 1
    levels = {"x": [f"level {at % count}" for at in range(3 * count)], "rating": range(3 * count)}
    with pytest.raises(PreflearnError, match=r"column 'x'.*limit is 2,000"):
        read(levels)
    count = limits.RANKING_LENGTH + 1
    with pytest.raises(PreflearnError, match="one ranking; the limit is 5,000"):
        read({"x": [at % 7 for at in range(count)], "rank": range(count)})


def test_the_shared_forms_of_one_survey(shared):
    folder = shared / "inputs"
    attributes = ("price", "distance", "breakfast", "view")
    clean = found(read(folder / "clean.csv"), attributes)
    for case in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        path, items = folder / case["file"], folder / case["items"] if case["items"] else None
        if case["error_mentions"]:
            with pytest.raises(PreflearnError, match=case["error_mentions"]):
                read(path, items=items)
            continue
        data = read(path, items=items)
        assert len(data) == int(case["comparisons"]), path
        if case["same_as_clean"] == "yes":
            assert (data.attributes, found(data, attributes)) == (attributes, clean), path


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b'{"format": "x", "terms": []}', "saved model"),
        (b"SQLite format 3\0", "preflearn answers"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"$FL2@(#)", "SPSS"),
    ],
)
def test_other_kinds_of_file_are_named(tmp_path, start, message):
    (tmp_path / "table").write_bytes(start)
    with pytest.raises(PreflearnError, match=message):
        read(tmp_path / "table")
