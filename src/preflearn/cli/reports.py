"""``preflearn report``."""

from pathlib import Path
from typing import Annotated

import typer

from preflearn.cli.models import open_model
from preflearn.cli.options import ModelFile, Person, expand_groups, require_other_file
from preflearn.cli.reading import Spelling
from preflearn.progress import log


@expand_groups
def report(
    model: ModelFile,
    items: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of alternatives to rank.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="[default: MODEL, ending in .html]"),
    ] = None,
    person: Person = None,
    *,
    spelling: Spelling,
) -> None:
    """Write a model's report as one HTML file that needs no network."""
    from preflearn.disk import write_atomically
    from preflearn.report.page import html

    saved = open_model(model, person)
    output = output or model.with_suffix(".html")
    require_other_file(output, model, items)
    write_atomically(output, html(saved, spelling.alternatives(items, saved) if items else None))
    log.info("Wrote %s.", output)
