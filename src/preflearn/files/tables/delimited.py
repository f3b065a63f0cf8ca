"""Delimited text. Polars parses large files; for small ones its import costs more than it saves."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from preflearn.data.attributes import Level
from preflearn.data.cells import Cells
from preflearn.data.columns import marks_a_gap
from preflearn.data.frames import polars_cells
from preflearn.data.numerals import numeral, proven_mark
from preflearn.disk import read_bytes
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.tables.header import HEAD_ROWS, header_row
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec
from preflearn.progress import log

if TYPE_CHECKING:
    import polars as pl

LARGE_BYTES = 2 * 10**6
_HEAD_BYTES = 500_000
_BATCH_CELLS = 200_000
_END = "\n\n\n\n"  # Empty rows, unless a quote is still open.
_SEPARATORS = "\t;|,"
# With more to choose from, short Western files are taken for Polish or Russian ones.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_INTEGER = re.compile(r"(0|-?[1-9]\d{0,17})?")
_FLOAT = re.compile(r"(-?(0|[1-9]\d{0,13})(\.\d+)?([eE][-+]?\d+)?)?")


class _Head(NamedTuple):
    """What a file's first rows show. ``skipped`` counts the rows down to the header."""

    separator: str
    skipped: int
    header: list[str]
    rows: list[list[str]]


def decode(content: bytes, source: str, encoding: str | None) -> str:
    """A file's text, with every line ending in a line feed."""
    encoding = encoding or _encoding(content, source)
    try:
        text = content.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise PreflearnError(f"{source} cannot be read as text ({error}); see --encoding") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _encoding(content: bytes, source: str) -> str:
    if content.isascii() and b"\0" not in content:  # Nothing to detect, and an import saved.
        return "ascii"
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))
    if found["encoding"] is None:
        raise PreflearnError(
            f"{source} is neither text nor a workbook or Parquet file; save it as CSV"
        )
    if found["encoding"] == "Windows-1252":
        log.info(f"{source} is taken for Windows-1252. If letters look wrong, use --encoding.")
    return found["encoding"]


def read_delimited(origin: Path | bytes, source: str, options: TableSpec) -> Sheet:
    """The table in a file, or in its content."""
    if isinstance(origin, Path):
        if not options.encoding and (sheet := _straight_from_disk(origin, source, options)):
            return sheet
        origin = read_bytes(origin, limits.TABLE_BYTES)
    text = decode(origin, source, options.encoding)
    head = _head(text[:_HEAD_BYTES], source, options, whole=len(text) <= _HEAD_BYTES)
    sheet = _by_polars(text.encode(), head, source) if len(text) > LARGE_BYTES else None
    return sheet or _by_rows(text, head, source)


def _straight_from_disk(path: Path, source: str, options: TableSpec) -> Sheet | None:
    """A large file that polars can take as it is, with no copy made."""
    if path.stat().st_size <= LARGE_BYTES:
        return None
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    text = start.decode(errors="replace").replace("\r\n", "\n")
    if any(sign in text[:-3] for sign in "\ufffd\r\x00"):
        return None
    return _by_polars(path, _head(text.lstrip("\ufeff"), source, options, whole=False), source)


def _head(text: str, source: str, options: TableSpec, *, whole: bool) -> _Head:
    if not text.strip():
        raise PreflearnError(f"{source} is empty")
    separator = _separator(text)
    rows = list(islice(_rows(text, separator, source), HEAD_ROWS))
    limits.require_within(limits.COLUMNS, max(map(len, rows)), "columns or more", source)
    at = header_row(rows, options.columns)
    header, below = rows[at], rows[at + 1 : None if whole else -1]
    if not "".join(header).strip():
        raise PreflearnError(f"{source} has no header in its first {HEAD_ROWS} rows")
    if below and all(len(row) == len(header) + 1 and row[-1].strip() for row in below):
        header = ["", *header]  # R writes no name above its row names.
    return _Head(separator, at + 1, header, below)


def _separator(text: str) -> str:
    sample = "\n".join(line[:500] for line in text.split("\n", 40)[:40])
    present = [mark for mark in _SEPARATORS if mark in sample]
    if not present:
        return " " if len(sample.strip().partition("\n")[0].split()) > 2 else ","
    if len(present) == 1:  # Likewise.
        return present[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present, method="consistency")
    return (dialect and dialect.delimiter) or max(present, key=sample.count)


def _rows(text: str, separator: str, source: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise PreflearnError(f"{source}, row {reader.line_num}: {error}") from None


def _by_rows(text: str, head: _Head, source: str) -> Sheet:
    width = len(head.header)
    rows = islice(_rows(text + _END, head.separator, source), head.skipped, None)
    batches, count = [[Cells.of(())] * width], 0
    while batch := list(islice(rows, _BATCH_CELLS // width)):
        if max(map(len, batch)) > width:
            _require_width(batch, width, head.skipped + count + 1, source)
        count += len(batch)
        limits.require_within(limits.CELLS, count * width, "cells or more", source)
        if batch[-1] and batch[-1][-1].endswith(_END):
            raise PreflearnError(f"{source}, row {head.skipped + count}: a quote is never closed")
        batches.append([Cells.of(column) for column in _columns(batch, width)])
    parts = zip(*batches[len(batches) > 1 :], strict=True)
    return _sheet([p[0] if len(p) == 1 else Cells.stack(p) for p in parts], head, source)


def _require_width(rows: Sequence[list[str]], width: int, first: int, source: str) -> None:
    for line, row in enumerate(rows, start=first):
        if "".join(row[width:]).strip():
            raise PreflearnError(
                f"{source}, row {line} has {len(row)} cells, but the header has {width}. "
                "A value that holds the separator needs quotes around it"
            )


def _by_polars(origin: Path | bytes, head: _Head, source: str) -> Sheet | None:
    """None for a file too irregular for polars, such as one with a quote inside a cell."""
    import polars as pl

    if head.separator == " ":  # Runs of spaces are one separator.
        return None

    def kind(cells: Sequence[str]) -> pl.DataType:
        if any(cells) and all(map(_INTEGER.fullmatch, cells)):
            return pl.Int64()
        # Between semicolons, 1.200 may be twelve hundred.
        plain = any(cells) and head.separator != ";" and all(map(_FLOAT.fullmatch, cells))
        return pl.Float64() if plain else pl.String()

    samples = _columns(head.rows, len(head.header))
    typed = {str(at): kind(cells) for at, cells in enumerate(samples)}
    for schema in (typed, dict.fromkeys(typed, pl.String())):
        try:
            frame = pl.read_csv(
                origin,
                has_header=False,
                separator=head.separator,
                skip_rows=head.skipped,
                schema=schema,
                missing_columns="insert",
                glob=False,
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
        columns = [
            polars_cells(_as_numbers(series, sample, head.separator)).whole_if_integers()
            for series, sample in zip(frame, samples, strict=True)
        ]
        # Polars keeps the quotes of a cell that has a space before them.
        spaced = any('\n "' in "\n".join(["", *map(str, x.labels or ())]) for x in columns)
        return None if spaced else _sheet(columns, head, source)
    return None


def _as_numbers(series: "pl.Series", sample: Sequence[str], separator: str) -> "pl.Series":
    """Text that is numbers but for marks such as NA, or but for plain decimal commas."""
    import polars as pl

    if series.dtype != pl.String:
        return series
    if not (cells := [cell for cell in set(sample) if cell and not marks_a_gap(cell)]):
        return series
    comma = separator != "," and proven_mark([numeral(cell) for cell in cells]) == ","
    if not all(_FLOAT.fullmatch(x.replace(",", ".") if comma else x) for x in cells):
        return series
    if (comma or separator == ";") and series.str.contains(".", literal=True).any():
        return series
    text = series.str.replace(",", ".", literal=True) if comma else series
    numbers = text.cast(pl.Float64, strict=False)
    others = series.filter(numbers.is_null()).drop_nulls().unique()
    exact = not (numbers.abs().fill_nan(0) > 2**53).any()
    return numbers if exact and all(map(marks_a_gap, others)) else series


def _columns(rows: Sequence[list[str]], width: int) -> list[tuple[str, ...]]:
    """The rows' first ``width`` columns, with short rows filled up."""
    return [column[1:] for column in islice(zip_longest([""] * width, *rows, fillvalue=""), width)]


def _remove_guards(labels: Sequence[Level]) -> Sequence[Level]:
    """Without the apostrophes that keep a spreadsheet from running text as a formula."""
    if "'" not in "".join(map(str, labels)):
        return labels
    return [_GUARD.sub("", str(label)) for label in labels]


def _sheet(columns: Sequence[Cells], head: _Head, source: str) -> Sheet:
    first = head.skipped + 1
    columns = [replace(x, labels=x.labels and _remove_guards(x.labels)) for x in columns]
    header = list(map(str, _remove_guards(head.header)))
    sheet = Sheet.of(source, header, columns, np.arange(first, first + len(columns[0])))
    return replace(sheet, decimal={",": ".", " ": ".", ";": "?"}.get(head.separator))
