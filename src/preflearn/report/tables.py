"""Tables as aligned text."""

from collections.abc import Iterable, Sequence


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]], sides: str) -> list[str]:
    """Lines of a table; ``sides`` has ``<`` or ``>`` for each column.

    >>> aligned(("name", "n"), [("a", "10")], "<>")
    ['name   n', 'a     10']
    """
    lines = [[cell.replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, line, formats)).rstrip() for line in lines]
