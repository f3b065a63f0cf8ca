"""From a path, a stream or a frame to a sheet, whatever the container."""

import io
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from preflearn.data.attributes import level_key
from preflearn.data.cells import Cells
from preflearn.data.frames import polars_cells, table_cells
from preflearn.data.numerals import numeral, plain_number, proven_mark
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.delimited import read_delimited
from preflearn.files.options import Options
from preflearn.files.sheet import Sheet

Origin: TypeAlias = Any
"""A path, ``"-"`` for standard input, an open file, or a table in memory."""

_START_BYTES = 2000


def open_sheet(origin: Origin, options: Options, unnamed: str = "the table") -> Sheet:
    """The table in ``origin``, with the user's missing-value codes made empty."""
    sheet = _opened(origin, options, unnamed).without_total()
    if options.missing:
        columns = {name: _without_codes(x, options.missing) for name, x in sheet.columns.items()}
        sheet = replace(sheet, columns=columns)
    return replace(sheet, decimal=options.decimal or _decimal_mark(sheet))


def _opened(origin: Origin, options: Options, unnamed: str) -> Sheet:
    if isinstance(origin, str) and origin == "-":
        return _from_stream(sys.stdin.buffer, "standard input", options)
    if isinstance(origin, str | os.PathLike):
        try:
            return _from_path(Path(origin), options)
        except OSError as error:
            raise PreflearnError(f"cannot read {origin}: {error.strerror or error}") from None
    if hasattr(origin, "read") and not hasattr(origin, "columns"):
        return _from_stream(origin, str(getattr(origin, "name", unnamed)), options)
    columns = table_cells(origin, None, unnamed)
    cells = list(columns.values())
    return Sheet.of(unnamed, list(columns), cells, np.arange(len(cells[0])))


def _from_path(path: Path, options: Options) -> Sheet:
    limits.require_within(limits.TABLE_BYTES, path.stat().st_size, "bytes", str(path))
    with path.open("rb") as file:
        if not path.is_file():  # A pipe can be read only once.
            return _from_stream(file, str(path), options)
        start = file.read(_START_BYTES)
    return _from_file(path, start, str(path), options)


def _from_stream(stream: Any, source: str, options: Options) -> Sheet:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        content.write(block.encode(errors="replace") if isinstance(block, str) else block)
        limits.require_within(limits.TABLE_BYTES, content.tell(), "bytes or more", source)
    whole = content.getvalue()
    return _from_file(whole, whole[:_START_BYTES], source, options)


def _from_file(origin: Path | bytes, start: bytes, source: str, options: Options) -> Sheet:
    if start.startswith(b"PAR1"):
        return _parquet(origin, source)
    return read_delimited(origin, source, options.encoding)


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


def _without_codes(cells: Cells, codes: tuple[str, ...]) -> Cells:
    numbers = [plain_number(code) for code in codes]
    if cells.labels is None:
        return cells.emptied(np.isin(cells.values, numbers))
    keys = {level_key(code) for code in codes}
    return cells.emptied(
        cells.mapped(
            lambda x: level_key(x) in keys or numeral(x).value(".") in {*numbers} - {np.nan}, False
        )
    )


def _decimal_mark(sheet: Sheet) -> str | None:
    """The mark that the sheet's numbers prove, where its separator leaves that open."""
    if sheet.decimal == ".":
        return "."
    labels = [label for cells in sheet.columns.values() for label in (cells.labels or ())[:20]]
    return proven_mark([numeral(label) for label in labels]) or sheet.decimal
