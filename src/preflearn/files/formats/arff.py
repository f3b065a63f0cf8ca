"""Weka's ARFF files. The last attribute is the rating, unless another answer is named."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from preflearn.data.cells import Cells
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.tables.names import role_columns
from preflearn.files.tables.roles import ANSWERS
from preflearn.files.tables.sheet import Sheet

_WORD = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_WORD}|[^\s{{]++)\s*+(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*+({_WORD}|[^,]*+)\s*+(?:,|$)")


def read_arff(text: str, source: str) -> Sheet:
    """The rows of a dense ARFF file. A nominal rating's levels rise in their declared order."""
    lines = (
        (number, line)
        for number, line in enumerate(map(str.strip, text.split("\n")), start=1)
        if line and not line.startswith("%")
    )
    names, types = _declarations(lines, source)
    numbers, rows = [], []
    for number, line in lines:
        if line.startswith("{"):
            raise PreflearnError(f"{source}, row {number}: sparse ARFF is not supported")
        rows.append(_values(line))
        numbers.append(number)
        if len(rows[-1]) != len(names):
            raise PreflearnError(
                f"{source}, row {number} has {len(rows[-1])} values for {len(names)} attributes"
            )
    if not rows:
        raise PreflearnError(f"{source} has no rows of data")
    columns = [Cells.of(column) for column in zip(*rows, strict=True)]
    sheet = replace(Sheet.of(source, names, columns, np.array(numbers)), decimal=".")
    if any(role_columns(role, names) for role in ANSWERS if role != "rating"):
        return sheet
    last = list(sheet.columns)[-1]
    if types[-1].startswith("{") and any(
        np.isnan(plain_number(x)) for x in sheet[last].labels or ()
    ):
        sheet = sheet.with_columns({last: _in_order(sheet, last, _values(types[-1].strip("{} ")))})
    return replace(sheet, roles={"rating": last})


def _declarations(lines: Iterator[tuple[int, str]], source: str) -> tuple[list[str], list[str]]:
    names: list[str] = []
    types: list[str] = []
    for number, line in lines:
        if line.lower().startswith("@data") and names:
            return names, types
        if (parts := _ATTRIBUTE.match(line)) and _unquote(parts[1]).strip():
            names.append(_unquote(parts[1]))
            types.append(parts[2])
            limits.require_within(limits.COLUMNS, len(names), "columns or more", source)
        elif not line.lower().startswith("@relation"):
            raise PreflearnError(f"{source}, row {number}: expected @attribute, a name and a type")
    raise PreflearnError(f"{source} has no @data line")


def _values(line: str) -> list[str]:
    if "'" in line or '"' in line:
        words = [found[1] for found in _VALUE.finditer(line) if found.start() < len(line)]
    else:
        words = line.split("," if "," in line else None)
    return ["" if word == "?" else _unquote(word) for word in map(str.strip, words)]


def _unquote(word: str) -> str:
    quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\""
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if quoted else word


def _in_order(sheet: Sheet, name: str, levels: list[str]) -> Cells:
    positions = {level: at for at, level in enumerate(dict.fromkeys(levels))}
    codes = sheet[name].map(lambda label: positions.get(str(label), -2), -1)
    if (codes == -2).any():
        raise sheet.fault(int(codes.argmin()), name, "is not among the declared levels")
    return Cells(codes, list(positions), "ordinal")
