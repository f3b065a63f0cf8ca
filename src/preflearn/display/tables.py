"""Tables as aligned text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]], sides: str) -> list[str]:
    """Lines of a table; ``sides`` has ``<`` or ``>`` for each column.

    >>> aligned(("name", "n"), [("a", "10")], "<>")
    ['name   n', 'a     10']
    """
    lines = [[cell.replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, line, formats)).rstrip() for line in lines]


def columns_text(columns: Mapping[str, list[Any]]) -> str:
    """Named columns as a table, with numbers to the right and empty columns left out."""
    filled = {n: x for n, x in columns.items() if not x or any(c not in (None, "") for c in x)}
    sides = "".join(">" if x and not isinstance(x[0], str) else "<" for x in filled.values())
    cells = [[_cell(value) for value in column] for column in filled.values()]
    return "\n".join(aligned(list(filled), zip(*cells, strict=True), sides))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 1e-3 or abs(value) > 1e12 else f"{value:.3f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
