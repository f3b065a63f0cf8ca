"""Control characters in cells, headers and file names never reach the terminal."""

import json
import os
import re
import sys

import pytest

from preflearn.progress import log
from tests.files.surveys import long_rows, survey, text

SHOUT = "\x1b]0;x\x07\x9b2J\x08\u202e"
RAW = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def table(tmp_path):
    rows = long_rows(survey(0, people=6, tasks=6))
    rows[3][3] = ""
    content = text(rows)
    for word in ("Roof", "pool", "p1"):
        content = content.replace(word, word + SHOUT)
    (path := tmp_path / f"survey{SHOUT}.csv").write_text(content, encoding="utf-8")
    return path


def test_results_notes_and_errors_show_escapes(command, table):
    model = table.with_suffix(".json")
    for words, status in [
        (("fit", table, "--model", "additive", "-o", model), 0),
        (("explain", model), 0),
        (("coefficients", model), 0),
        (("wtp", model, "--price", "cost"), 2),
        (("evaluate", model, table), 0),
        (("predict", model, table), 2),
        (("fit", table, "--chosen", "other"), 2),
        (("fit", table.with_suffix(".absent")), 2),
        (("fit", table, table), 2),
        (("explain", table), 2),
    ]:
        result = command(*words)
        assert (result.status, RAW.search(result.out + result.err)) == (status, None), words
        assert "\\x1b]0;x\\x07" in result.out + result.err, words
    printed = command("explain", model, "--json").out
    assert not RAW.search(printed)
    assert json.dumps(SHOUT)[1:-1] in json.dumps(json.loads(printed))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal and raw file names")
def test_a_table_written_to_a_terminal_and_a_name_that_is_no_text(command, table, monkeypatch):
    monkeypatch.setattr(log, "propagate", False)  # pytest's workers cannot report such a name.
    odd = table.rename(table.with_name(os.fsdecode(b"caf\xe9\x9b.csv")))
    fitted = command("fit", odd, "--model", "additive", "-o", model := table.with_name("m.json"))
    assert (fitted.status, "caf\\udce9\\udc9b.csv" in fitted.err) == (0, True)
    screen, terminal = os.openpty()
    assert command("coefficients", model, "-o", os.ttyname(terminal)).status == 0
    shown = os.read(screen, 10_000).decode().replace("\r\n", "\n")
    for end in (screen, terminal):
        os.close(end)
    assert ("Roof\\x1b" in shown, RAW.search(shown)) == (True, None)
