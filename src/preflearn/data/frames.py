"""Turn what users hold in memory (frames, arrays, mappings) into columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.attributes import Attribute, Level, level_key
from preflearn.data.columns import Column, Place, level_column, number_column, text_column
from preflearn.errors import PreflearnError, listed

Table: TypeAlias = Any
"""A pandas or polars frame, a 2-D array, a mapping name -> value(s), or a list of mappings."""


def table_columns(table: Table, names: Sequence[str] | None, source: str) -> list[Column]:
    """The columns called ``names``, or all of them. An array's columns are taken in order."""
    raw = _by_name(table, names, source)
    wanted = {name: name for name in raw} if names is None else match_names(names, raw, source)
    columns = [
        _column(name, raw[found], lambda row: f"{source}, row {row}")
        for name, found in wanted.items()
    ]
    if not columns:
        raise PreflearnError(f"{source} has no columns")
    if len({len(column.values) for column in columns}) > 1:
        raise PreflearnError(f"the columns of {source} differ in length")
    return columns


def match_names(
    names: Sequence[str], found: Sequence[str] | Mapping[str, Any], source: str
) -> dict[str, str]:
    """For each name, the column that bears it, in any letter case if not exactly."""
    loose = {level_key(name): name for name in found}
    missing = [name for name in names if level_key(name) not in loose]
    if missing:
        raise PreflearnError(
            f"{source} lacks the column {listed(map(repr, missing))}; it has {listed(found, 20)}"
        )
    return {name: name if name in found else loose[level_key(name)] for name in names}


def factorised(cells: Any) -> tuple[list[Level], Ints]:
    """The distinct labels among ``cells``, and each cell's position there (-1 if missing)."""
    positions: dict[Any, int] = {}
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    codes = np.array([positions.setdefault(cell, len(positions)) for cell in cells], dtype=np.int64)
    labels = [cell.item() if isinstance(cell, np.generic) else cell for cell in positions]
    missing = np.array([_is_missing(label) for label in labels], dtype=bool)
    kept = [x if isinstance(x, Level) else str(x) for x in labels if not _is_missing(x)]
    return kept, np.where(missing, -1, np.cumsum(~missing) - 1)[codes]


def _is_missing(cell: object) -> bool:
    # pandas has two missing values of its own, and need not be installed.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell


def _by_name(table: Table, names: Sequence[str] | None, source: str) -> dict[str, Any]:
    if hasattr(table, "columns"):
        import narwhals as nw

        try:
            frame = nw.from_native(table, eager_only=True)
        except (TypeError, ValueError) as error:
            raise PreflearnError(f"{source} cannot be used as a table: {error}") from None
        return {str(series.name): series for series in frame.iter_columns()}
    if hasattr(table, "keys"):  # A mapping, or one row of a pandas frame.
        return {str(name): x if np.ndim(x) else [x] for name, x in dict(table).items()}
    if isinstance(table, Sequence) and table and all(isinstance(row, Mapping) for row in table):
        keys = dict.fromkeys(name for row in table for name in row)
        return {str(name): [row.get(name) for row in table] for name in keys}
    array = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    if array.ndim != 2:
        raise PreflearnError(f"{source} must be a data frame or a 2-D array, a row an alternative")
    if names is not None and len(names) != array.shape[1]:
        raise PreflearnError(
            f"{source} has {array.shape[1]} columns, but {len(names)} are needed: {listed(names)}"
        )
    names = names or [f"x{number + 1}" for number in range(array.shape[1])]
    return dict(zip(names, array.T, strict=True))


def _column(name: str, cells: Any, place: Place) -> Column:
    if hasattr(cells, "to_native"):
        return _series_column(name, cells, place)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return number_column(name, cells, place)
    labels, codes = factorised(cells)
    if any(isinstance(label, str | bool) for label in labels):
        return text_column(name, labels, codes, place)
    attribute, numbers = number_column(
        name, np.array(labels), lambda i: place(int((codes == i).argmax()))
    )
    return Column(attribute, np.append(numbers, np.nan)[codes])


def _series_column(name: str, series: Any, place: Place) -> Column:
    import narwhals as nw

    if series.dtype.is_numeric():
        _, values = number_column(name, series.cast(nw.Float64).to_numpy(), place)
        return Column(Attribute(name, whole=series.dtype.is_integer()), values)
    if series.dtype in (nw.Categorical, nw.Enum):
        return level_column(name, *factorised(series.to_list()))
    return _column(name, series.to_list(), place)
