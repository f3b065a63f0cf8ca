"""``preflearn inspect``: how a table would be read."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from preflearn.cli.options import Json, expand_groups, require_other_file
from preflearn.cli.output import show, show_json
from preflearn.cli.reading import Source
from preflearn.errors import list_some
from preflearn.progress import log

if TYPE_CHECKING:
    from preflearn.display.tables import Block
    from preflearn.files.tables.spec import TableSpec

_MOST_COLUMNS = 14
_LONGEST_CELL = 24


@expand_groups
def inspect(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save the settings, for --spec."),
    ] = None,
    json: Json = False,
) -> None:
    """Show how a table would be read, with a preview and any doubts."""
    require_other_file(output, source.file, source.items)
    from preflearn.display.tables import as_text
    from preflearn.files import inspection

    spec = inspection.inspect(source.file, **source.keywords())
    if json:
        parts = {name: getattr(spec, name) for name in ("layout", "doubts", "notes", "preview")}
        show_json(parts | {"settings": spec.settings(), "schema": spec.schema})
    else:
        show(as_text(_blocks(spec)))
    if output is not None:
        spec.save(output)
        log.info("Wrote %s.", output)


def _blocks(spec: "TableSpec") -> "list[Block]":
    from preflearn.display.tables import TextTable
    from preflearn.files.tables.doubts import option_words

    def cut(text: str) -> str:
        return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"

    kinds = [(a.name, a.kind, list_some(a.levels)) for a in spec.schema or ()]
    columns = list(spec.preview.items())[:_MOST_COLUMNS]
    more = len(spec.preview) - len(columns)
    rows = list(zip(*(map(cut, cells) for _, cells in columns), strict=True))
    footer = f"and {more} more columns" * bool(more)
    stopped = any(doubt.stops for doubt in spec.doubts)
    return [
        "This table cannot be read until a question is settled." * stopped,
        "\n".join(spec.notes),
        TextTable([cut(name) for name, _ in columns], rows, "<" * len(columns), footer=footer),
        TextTable(("attribute", "kind", "levels"), kinds, "<<<").compact(),
        *(f"{'Question' if doubt.stops else 'Doubt'}: {doubt}" for doubt in spec.doubts),
        f"Settings: {shlex.join(option_words(spec.settings()))}" * bool(spec.settings()),
    ]
