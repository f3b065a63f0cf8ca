"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
import zlib

import fastexcel
import numpy as np

from preflearn.data.attributes import level_key
from preflearn.data.frames import polars_cells
from preflearn.errors import PreflearnError, list_some
from preflearn.files import limits
from preflearn.files.tables.header import HEAD_ROWS, header_row, role_count
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')

# It warns of each empty column, whose type it cannot tell.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_workbook(content: bytes, source: str, options: TableSpec) -> Sheet:
    """The sheet that the options name, or else the first with answers, or else the largest."""
    from polars.exceptions import PanicException

    try:
        if content.startswith(b"PK"):
            _require_small(content, source)
        book = fastexcel.read_excel(content)
        name, head = _chosen_sheet(book, source, options)
        at = header_row(head, options.columns)
        table = book.load_sheet(name, header_row=None, skip_rows=at + 1, schema_sample_rows=None)
        frame = table.to_polars()
    except PreflearnError:
        raise
    except (fastexcel.FastExcelError, PanicException, *_DAMAGED_ARCHIVE) as error:
        reason = str(error).partition("\n")[0]
        raise PreflearnError(f"{source} cannot be read as a workbook: {reason}") from None
    if len(book.sheet_names) > 1:
        source = f"{source}, sheet {name!r}"
    columns = [polars_cells(series).whole_if_integers() for series in frame]
    return Sheet.of(source, head[at], columns, np.arange(len(frame)) + at + 2)


def _require_small(content: bytes, source: str) -> None:
    """A sheet is unpacked into a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.require_within(limits.WORKBOOK_BYTES, size, "bytes when unpacked", source)
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as part:
                if corner := _DIMENSION.search(part.read(4000)):
                    width = sum((x - 64) * 26**at for at, x in enumerate(reversed(corner[1])))
                    cells = width * int(corner[2])
                    limits.require_within(limits.WORKBOOK_CELLS, cells, "cells in a sheet", source)


def _chosen_sheet(
    book: fastexcel.ExcelReader, source: str, options: TableSpec
) -> tuple[str, list[list[str]]]:
    names, wanted = book.sheet_names, options.sheet
    if wanted is not None:
        named = [name for name in names if level_key(name) == level_key(wanted)]
        numbered = [name for at, name in enumerate(names, start=1) if str(at) == str(wanted)]
        if not (names := (named or numbered)[:1]):
            raise PreflearnError(
                f"{source} has no sheet {wanted!r}. Its sheets: {list_some(book.sheet_names, 20)}"
            )
    heads = {}
    for name in names:
        sheet = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string"
        )
        if not sheet.width or (wanted is None and sheet.visible != "visible"):
            continue
        limits.require_within(limits.COLUMNS, sheet.width, "columns", source)
        head = [[cell or "" for cell in row] for row in sheet.to_polars().iter_rows()]
        roles = role_count(head[header_row(head, options.columns)], options.columns) if head else 0
        if roles > 1 and sheet.width > 1:
            return name, head
        heads[name] = (sheet.width * sheet.total_height, head)
    if not any(head for _, head in heads.values()):
        raise PreflearnError(f"{source} is empty")
    largest = max(heads, key=lambda name: heads[name][0])
    return largest, heads[largest][1]
