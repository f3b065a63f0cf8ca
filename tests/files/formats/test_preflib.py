"""PrefLib's categories and incomplete orders."""

import io

import pytest

from preflearn import PreflearnError, read
from preflearn.files import limits
from preflearn.files.sources import open_sheet
from preflearn.files.tables.spec import TableSpec
from tests.files.surveys import column


def preflib(kind, orders):
    names = "".join(f"# ALTERNATIVE NAME {at}: {x}\n" for at, x in enumerate("abcd", start=1))
    return io.StringIO(f"# DATA TYPE: {kind}\n# CATEGORY NAME 1: Yes\n{names}{orders}")


def ranks(source):
    sheet = open_sheet(source, TableSpec())
    return " ".join(sheet["item"].text(row) + sheet["rank"].text(row) for row in range(len(sheet)))


def test_categories_are_tied_ranks():
    assert ranks(preflib("cat", "2: 3, {}, {1,2,4}\n1: {},{1,2},{3}\n")) == "c1 a2 b2 d2 a1 b1 c2 d"
    data = read(preflib("cat", "7: {1,2},{3,4}\n"))
    strict = [pair for pair, tie in zip(column(data, "item"), data.tie, strict=True) if not tie]
    assert (data.tasks, sorted(map("".join, strict))) == (7, ["ac", "ad", "bc", "bd"])


def test_unranked_alternatives_get_rows_unless_those_pass_the_limit(monkeypatch):
    orders = "60: 2\n40: 4,1\n"
    assert ranks(preflib("soi", orders)) == "b1 a c d d1 a2 b c"
    assert read(preflib("soi", orders), unranked="last").tasks == 100
    monkeypatch.setattr(limits, "RANKED_ROWS", 7)
    assert ranks(preflib("soi", orders)) == "b1 d1 a2"
    with pytest.raises(PreflearnError, match=r"limit is 7.*--unranked skip"):
        read(preflib("soi", orders), unranked="last")
    assert column(read(preflib("soi", orders), unranked="skip"), "item") == [("d", "a")]
