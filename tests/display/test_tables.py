from xml.etree import ElementTree

from preflearn.display.tables import Cell, TextTable, as_html, as_text


def test_columns_are_aligned_and_what_has_no_value_is_blank():
    columns = {"name": [None, "b\nc"], "p": [float("nan"), 0.5], "note": ["", None], "n": [10, 2]}
    assert str(TextTable.of(columns)).splitlines() == [
        "name      p   n",
        "             10",
        "b c   0.500   2",
    ]


def test_html_holds_the_same_cells_as_text():
    table = TextTable(("<a>", "b"), [(Cell("<b>&", ["<i>", ""]), Cell("1", share=0.5))], "<>")
    blocks = ["x < y", "", table, table[1:]]
    assert as_text(blocks) == "x < y\n\n<a>   b\n<b>&  1"
    texts = ElementTree.fromstring(as_html(blocks)).itertext()
    assert [text for text in texts if text.strip()] == ["x < y", "<a>", "b", "<b>&", "<i>", "1"]
