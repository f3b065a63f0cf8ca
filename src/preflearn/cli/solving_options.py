"""The options that ``solve``, ``robust``, ``conflicts`` and ``decide`` share."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from preflearn.cli.reading import split_all

Margin = Annotated[float, typer.Option(help="The utility difference that a preference asks for.")]
MaxSize = Annotated[
    int | None, typer.Option(metavar="K", help="At most K attributes in a term (k-additive).")
]
Straight = Annotated[bool, typer.Option("--straight", help="The scales are known to be straight.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after this long; inf for never.")
]


@dataclass(frozen=True)
class ModelClass:
    """Which models count: their terms and their scales."""

    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="min, max, product, or several.  [default: min]"),
    ] = None
    max_size: MaxSize = None
    rescale: Annotated[
        bool, typer.Option("--rescale", help="Values in [0, 1] are measurements, not utilities.")
    ] = False
    straight: Straight = False

    def keywords(self) -> dict[str, Any]:
        """The keyword arguments for the library."""
        return vars(self) | {"shape": [word.lower() for word in split_all(self.shape or ["min"])]}
