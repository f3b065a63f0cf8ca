"""``preflearn capacity``."""

from pathlib import Path
from typing import Annotated

import typer

from preflearn.cli.models import open_model
from preflearn.cli.options import Json, Person, require_other_file
from preflearn.cli.output import show, show_json
from preflearn.errors import PreflearnError


def capacity(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A saved model (JSON).")
    ] = None,
    mass: Annotated[
        list[str] | None,
        typer.Option(metavar="TERM=MASS", help="Such as a=0.2, a,b=0.5 or 'max(a,b)=0.3'. Repeat."),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(metavar="SET=VALUE", help="Such as a,b=0.7. Repeat for every set."),
    ] = None,
    conjugate: Annotated[bool, typer.Option("--conjugate", help="Use the conjugate.")] = False,
    sets: Annotated[
        bool, typer.Option("--sets", help="List every set's value and Möbius mass.")
    ] = False,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,...", help="Choquet, multilinear and Sugeno values here. Repeat."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.xml", help="Write the Möbius masses as XMCDA."
        ),
    ] = None,
    person: Person = None,
    json: Json = False,
) -> None:
    """Show a capacity's indices: from a model, or from masses or values typed by hand."""
    from preflearn.mobius.capacity import Capacity
    from preflearn.mobius.notation import split_entry, typed_numbers
    from preflearn.mobius.summary import summarise, summary_text

    if (model is not None) + bool(mass) + bool(value) != 1:
        raise PreflearnError("give one of a saved model, --mass and --value")
    require_other_file(output, model)
    if model is not None:
        found = Capacity.from_model(open_model(model, person))
    elif mass:
        found = Capacity.from_masses(map(split_entry, mass))
    else:
        found = Capacity.from_values(map(split_entry, value or ()))
    points = [typed_numbers(text) for text in at or ()]
    found = found.conjugate() if conjugate else found
    summary = summarise(found, sets=sets, points=points)
    if output is not None:
        from preflearn.files.xmcda import write_capacity

        write_capacity(found, output)
    show_json(summary) if json else show(summary_text(summary))
