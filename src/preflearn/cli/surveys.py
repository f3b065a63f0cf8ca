"""``preflearn shares``, ``wtp`` and ``add-respondents``: what survey researchers ask next."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from preflearn.cli.options import (
    Json,
    ModelFile,
    Person,
    TableOutput,
    expand_groups,
    require_other_file,
)
from preflearn.cli.output import show_table
from preflearn.cli.predicting import Spelling, open_model
from preflearn.cli.reading import Source
from preflearn.errors import PreflearnError
from preflearn.progress import log

if TYPE_CHECKING:
    from preflearn.fitting.model import FittedModel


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
    from preflearn.display.frames import by_column
    from preflearn.market.shares import Share

    saved = fitted_model(model, person)
    rows = saved.share_rows(spelling.alternatives(scenario, saved))
    show_table(by_column(Share, rows), json=json, output=output)


def wtp(
    model: ModelFile,
    price: Annotated[str, typer.Option(metavar="COLUMN", help="The attribute that is the price.")],
    output: TableOutput = None,
    person: Person = None,
    json: Json = False,
) -> None:
    """Willingness to pay for each level, or for one more unit, with 95% intervals."""
    require_other_file(output, model)
    from preflearn.display.frames import by_column
    from preflearn.market.willingness import Payment

    rows = fitted_model(model, person).payment_rows(price)
    show_table(by_column(Payment, rows), json=json, output=output)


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
    saved.with_respondents(source.read(schema=saved.schema)).save(output)
    log.info("Saved the model to %s.", output)


def fitted_model(path: Path, person: str | None = None) -> "FittedModel":
    """A saved model that must come from a fit, or one respondent's own."""
    from preflearn.fitting.model import FittedModel

    model = open_model(path, person)
    if not isinstance(model, FittedModel):
        raise PreflearnError(
            f"{path} gives no probabilities: fit a scoring model with preflearn fit"
        )
    return model
