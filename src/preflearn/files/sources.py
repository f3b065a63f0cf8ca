"""From a path, a stream or a frame to a sheet, whatever the container."""

import io
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from preflearn.data.attributes import Level, level_key
from preflearn.data.cells import Cells
from preflearn.data.frames import polars_cells, table_cells
from preflearn.data.numerals import numeral, plain_number, proven_mark
from preflearn.disk import read_bytes
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.tables.delimited import decode, read_delimited
from preflearn.files.tables.roles import id_columns
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec
from preflearn.progress import log

Origin: TypeAlias = Any
"""A path, ``"-"`` for standard input, an open file, or a table in memory."""

_START_BYTES = 10_000
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|(\w+:)?xmcda)", re.IGNORECASE)
_PREFLIB = re.compile(rb"^# DATA TYPE:", re.MULTILINE)
_ARFF = re.compile(rb"^@relation\b", re.MULTILINE | re.IGNORECASE)
_OTHERS = {
    b"SQLite format 3": "a database; if it holds an interview, export it with preflearn answers",
    b"\x1f\x8b": "compressed with gzip; unpack it, or pipe it in",
    rb"<stata_dta>|\$FL[23]": "a Stata or SPSS file; export it as CSV",
    rb'\s*(\[\s*)?\{\s*"': "JSON, where a table is needed; a saved model goes before the table",
}


def open_sheet(
    origin: Origin, options: TableSpec, unnamed: str = "the table", *, answers: bool = False
) -> Sheet:
    """The table in ``origin``, with the user's missing-value codes made empty.

    ``answers`` says which is meant where a format holds both answers and items.
    """
    if isinstance(origin, str) and origin == "-":
        stream = getattr(sys.stdin, "buffer", sys.stdin)
        sheet = _from_stream(stream, "standard input", options, answers)
    elif isinstance(origin, str | os.PathLike):
        sheet = _from_path(Path(origin), options, answers)
    elif hasattr(origin, "read") and not hasattr(origin, "columns"):
        sheet = _from_stream(origin, str(getattr(origin, "name", unnamed)), options, answers)
    else:
        columns = table_cells(_with_index(origin), None, unnamed)
        cells = list(columns.values())
        sheet = Sheet.of(unnamed, list(columns), cells, np.arange(len(cells[0])))
    return _as_declared(sheet, options)


def _with_index(table: Any) -> Any:
    """A pandas frame's index holds ids, unless it only numbers the rows."""
    if not hasattr(table, "reset_index") or not hasattr(table, "columns"):
        return table
    names = [name or f"Unnamed: {at}" for at, name in enumerate(table.index.names)]
    only_numbers = not any(table.index.names) and table.index.dtype.kind == "i"
    if only_numbers or any(name in table.columns for name in names):
        return table
    return table.reset_index(names=names)


def _as_declared(sheet: Sheet, options: TableSpec) -> Sheet:
    sheet = sheet.without_headings().without_total()
    sheet = replace(sheet, decimal=options.decimal or _decimal_mark(sheet))
    if options.missing:
        # Respondent 99 is a respondent, even where 99 marks a missing price.
        coded = set(sheet.columns) - id_columns(sheet, options)
        sheet = sheet.with_columns({x: _without_codes(sheet, x, options.missing) for x in coded})
    return replace(sheet, items=sheet.items and _as_declared(sheet.items, options))


def _from_path(path: Path, options: TableSpec, answers: bool) -> Sheet:
    try:
        if path.is_dir():
            return _from_file(path, b"<?xml", str(path), options, answers)
        limits.require_within(limits.TABLE_BYTES, path.stat().st_size, "bytes", str(path))
        with path.open("rb") as file:
            if not path.is_file():  # A pipe can be read only once.
                return _from_stream(file, str(path), options, answers)
            start = file.read(_START_BYTES)
        return _from_file(path, start, str(path), options, answers)
    except OSError as error:
        raise PreflearnError(f"cannot read {path}: {error.strerror or error}") from None


def _from_stream(stream: Any, source: str, options: TableSpec, answers: bool) -> Sheet:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        content.write(block.encode(errors="replace") if isinstance(block, str) else block)
        limits.require_within(limits.TABLE_BYTES, content.tell(), "bytes or more", source)
    whole = content.getvalue()
    return _from_file(whole, whole[:_START_BYTES], source, options, answers)


def _from_file(
    origin: Path | bytes, start: bytes, source: str, options: TableSpec, answers: bool
) -> Sheet:
    """Containers are known by their first bytes, as files are often misnamed or have no name."""

    def content(limit: int) -> bytes:
        if isinstance(origin, Path):
            return read_bytes(origin, limit)
        limits.require_within(limit, len(origin), "bytes", source)
        return origin

    suffix = Path(source).suffix.lower()
    if start.startswith(b"PAR1"):
        return _parquet(origin, source)
    if start.startswith(_WORKBOOK):
        from preflearn.files.formats.workbook import read_workbook

        return read_workbook(content(limits.WORKBOOK_BYTES), source, options)
    if suffix == ".xml" or _XML.match(start):
        from preflearn.files.formats.xmcda import read_xmcda

        return read_xmcda(origin, source, answers=answers)
    if suffix in (".soc", ".soi", ".toc", ".toi") or _PREFLIB.search(start):
        from preflearn.files.formats.preflib import read_preflib

        text = decode(content(limits.FORMAT_BYTES), source, options.encoding)
        return read_preflib(text, source, keep_unranked=options.unranked == "last")
    if suffix == ".arff" or _ARFF.search(start):
        from preflearn.files.formats.arff import read_arff

        return read_arff(decode(content(limits.FORMAT_BYTES), source, options.encoding), source)
    for signature, advice in _OTHERS.items():
        if re.match(signature, start):
            raise PreflearnError(f"{source} is {advice}")
    return read_delimited(origin, source, options)


def _parquet(origin: Path | bytes, source: str) -> Sheet:
    import polars as pl

    try:
        scan = pl.scan_parquet(origin, glob=False)
        width, height = len(scan.collect_schema()), scan.select(pl.len()).collect().item()
        limits.require_within(limits.COLUMNS, width, "columns", source)
        limits.require_within(limits.CELLS, width * height, "cells", source)
        frame = scan.collect()
        columns = [polars_cells(series) for series in frame]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError) as error:
        raise PreflearnError(f"{source} cannot be read as a Parquet table: {error}") from None
    return Sheet.of(source, frame.columns, columns, np.arange(1, height + 1))


def _without_codes(sheet: Sheet, name: str, codes: tuple[str, ...]) -> Cells:
    cells, keys = sheet[name], {level_key(code) for code in codes}
    numbers = [number for number in map(plain_number, codes) if not np.isnan(number)]
    if cells.labels is None:
        return cells.blank(np.isin(cells.values, numbers))

    def is_code(label: Level) -> bool:
        return level_key(label) in keys or numeral(label).value(sheet.decimal or ".") in numbers

    return cells.blank(cells.map(is_code, False))


def _decimal_mark(sheet: Sheet) -> str | None:
    """The mark that the sheet's numbers prove, where its separator leaves that open."""
    if sheet.decimal == ".":
        return "."
    labels = [label for cells in sheet.columns.values() for label in (cells.labels or ())[:20]]
    return proven_mark([numeral(label) for label in labels]) or sheet.decimal


def open_with_items(
    source: Origin, items: Origin | None, options: TableSpec
) -> tuple[Sheet, Sheet | None]:
    """A table and its table of items, if it has one. The two share their notes."""
    sheet = open_sheet(source, options, answers=True)
    catalogue = sheet.items
    if items is not None:
        catalogue = open_sheet(items, replace(options, sheet=None), "the table of items")
    if catalogue is None:
        return sheet, None
    sheet.notes.extend(catalogue.notes)
    return sheet, replace(catalogue, notes=sheet.notes)


def tell_notes(sheet: Sheet) -> None:
    """Log what was left out or retyped."""
    for note in sheet.notes:
        log.warning(note)
