"""The file argument and the reading options that commands share."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from preflearn.errors import PreflearnError

if TYPE_CHECKING:
    from preflearn.data.attributes import Schema
    from preflearn.data.comparisons import Comparisons


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def _column(text: str) -> Any:
    return _option("COLUMN", text)


def _columns(text: str) -> Any:
    return _option("COLUMN,...", text)


@dataclass(frozen=True)
class Source:
    """A file of answers, and how to read it."""

    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Choices, rankings or ratings: CSV, Excel, Parquet, ARFF, PrefLib, XMCDA, "
            "or - for standard input.",
        ),
    ]
    items: Annotated[str | None, _option("FILE", "The items' attributes, by id.")] = None
    chosen: Annotated[
        list[str] | None, _columns("Holds the choice; in a Qualtrics export, one for each task.")
    ] = None
    worst: Annotated[str | None, _column("Marks the worst of a task, beside the best.")] = None
    task: Annotated[str | None, _column("Equal for the rows of one choice or ranking.")] = None
    respondent: Annotated[str | None, _column("Who answered.")] = None
    rating: Annotated[str | None, _column("Holds ratings; higher is better.")] = None
    rank: Annotated[str | None, _column("Holds ranks; 1 is best.")] = None
    winner: Annotated[str | None, _column("The preferred item of a pair.")] = None
    loser: Annotated[str | None, _column("The other item of a pair.")] = None
    tie: Annotated[str | None, _column("Marks the pairs that are equally good.")] = None
    item: Annotated[str | None, _column("The alternative's id or name.")] = None
    weight: Annotated[str | None, _column("How often the answer was given.")] = None
    sampling_weight: Annotated[str | None, _column("Survey weights; they add no evidence.")] = None
    attributes: Annotated[list[str] | None, _columns("Take just these as attributes.")] = None
    ignore: Annotated[list[str] | None, _columns("Leave these out.")] = None
    categorical: Annotated[list[str] | None, _columns("Numbers that are only labels.")] = None
    order: Annotated[
        list[str] | None, _option("COLUMN=LOW,...,HIGH", "The order of a column's levels.")
    ] = None
    missing: Annotated[list[str] | None, _option("CODE,...", "Missing values, such as -99.")] = None
    none: Annotated[
        str | None, _option("NAME", 'The column or the answer that means "none of these".')
    ] = None
    no_choice: Annotated[
        str, _option("skip|none", 'A task without a choice is skipped, or means "none of these".')
    ] = "skip"
    unranked: Annotated[
        str, _option("skip|last", "An alternative without a rank is skipped, or is below the rest.")
    ] = "skip"
    sheet: Annotated[str | None, _option("NAME", "The workbook's sheet, or its number.")] = None
    encoding: Annotated[
        str | None, _option("NAME", "If not UTF-8, UTF-16 or Windows-1252: cp1251, cp932, ...")
    ] = None
    decimal: Annotated[str | None, _option(".|,", "The decimal mark, where it is unclear.")] = None

    def read(
        self, schema: "Schema | None" = None, keep_missing: bool = False, seed: int = 0
    ) -> "Comparisons":
        """The file's comparisons. How it was read, and what was left out, goes to the log."""
        from preflearn.files.read import read

        options = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in ("chosen", "attributes", "ignore", "categorical", "missing"):
            options[name] = [word for text in options[name] or () for word in split(text)]
        options["order"] = level_orders(self.order)
        file = options.pop("file")
        return read(file, **options, schema=schema, keep_missing=keep_missing, seed=seed)


def split(text: str) -> list[str]:
    """The words of an option between its commas. A word that holds a comma goes in quotes.

    >>> split('price, "size, in m2"')
    ['price', 'size, in m2']
    """
    import csv

    return [
        word.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for word in row
    ]


def level_orders(texts: list[str] | None) -> dict[str, list[str]]:
    """``COLUMN=LOW,...,HIGH`` options as a mapping."""
    orders = {}
    for text in texts or ():
        name, _, levels = text.partition("=")
        if not levels:
            raise PreflearnError(f"--order takes COLUMN=LOW,...,HIGH; got {text!r}")
        orders[name.strip()] = split(levels)
    return orders
