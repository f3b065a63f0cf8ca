import json
import zipfile

import polars as pl
import pytest

from preflearn import PreflearnError
from preflearn.files.read import read_alternatives
from preflearn.files.write import csv_text, write_table

NAMES = ["=1+1", "+x", "-x", "@x", "\tx", "{=A1}", "http://example.invalid", "a=b"]
FRAME = pl.DataFrame({"=name": NAMES, "score": [-0.5] * len(NAMES)})


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_formulas_stay_text_in_csv_and_numbers_stay_numbers(kind):
    written = pl.read_csv(csv_text(FRAME.cast({"=name": kind})).encode())
    assert written["'=name"].to_list() == [f"'{name}" for name in NAMES[:5]] + NAMES[5:]
    assert written["score"].to_list() == FRAME["score"].to_list()


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_table(FRAME, path := tmp_path / "a.XLSX")
    assert pl.read_excel(path).equals(FRAME)
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_json_and_parquet_keep_text_as_it_is(tmp_path):
    write_table(FRAME, tmp_path / "a.json")
    write_table(FRAME, tmp_path / "a.parquet")
    assert json.loads((tmp_path / "a.json").read_text()) == FRAME.to_dicts()
    assert pl.read_parquet(tmp_path / "a.parquet").equals(FRAME)


def test_guarded_text_reads_back(tmp_path):
    write_table(FRAME, tmp_path / "a.csv")
    names = read_alternatives(tmp_path / "a.csv", item="=name").names
    assert names[:4].tolist() == NAMES[:4]


def test_lists_are_joined():
    assert csv_text(pl.DataFrame({"set": [["-a", "b"]]})) == 'set\n"\'-a, b"\n'


def test_an_unknown_suffix_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "a.doc").write_text("old")
    with pytest.raises(PreflearnError, match=r"\.xlsx"):
        write_table(FRAME, path)
    assert path.read_text() == "old"
