"""``preflearn shares``, ``wtp`` and ``add-respondents``: what survey researchers ask next."""

from pathlib import Path
from typing import Annotated

import typer

from preflearn.cli.models import fitted_model, save_model
from preflearn.cli.options import (
    Json,
    ModelFile,
    Person,
    TableOutput,
    expand_groups,
    require_other_file,
)
from preflearn.cli.output import show_rows
from preflearn.cli.reading import Source, Spelling


@expand_groups
def shares(
    model: ModelFile,
    scenario: Annotated[str, typer.Argument(metavar="FILE", help="The alternatives on offer.")],
    output: TableOutput = None,
    person: Person = None,
    json: Json = False,
    *,
    spelling: Spelling,
) -> None:
    """The share of choices that each alternative of a scenario would get."""
    require_other_file(output, model, scenario)
    from preflearn.market.shares import Share

    saved = fitted_model(model, person)
    rows = saved.share_rows(spelling.alternatives(scenario, saved))
    show_rows(Share, rows, json=json, output=output)


def wtp(
    model: ModelFile,
    price: Annotated[str, typer.Option(metavar="COLUMN", help="The attribute that is the price.")],
    output: TableOutput = None,
    person: Person = None,
    json: Json = False,
) -> None:
    """Willingness to pay for each level, or for one more unit, with 95% intervals."""
    require_other_file(output, model)
    from preflearn.market.willingness import Payment

    rows = fitted_model(model, person).payment_rows(price)
    show_rows(Payment, rows, json=json, output=output)


@expand_groups
def add_respondents(
    model: ModelFile,
    source: Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save; may be MODEL.")
    ],
) -> None:
    """Give new respondents their personal models, without a refit."""
    require_other_file(output, source.file, source.items)
    saved = fitted_model(model)
    save_model(saved.with_respondents(source.read(schema=saved.schema)), output)
