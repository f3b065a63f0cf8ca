"""The options that ``solve``, ``robust`` and ``conflicts`` share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from preflearn.cli.reading import split, split_all
from preflearn.errors import PreflearnError

if TYPE_CHECKING:
    from preflearn.mobius.knowledge import Knowledge


def _statement(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} Repeat as needed.")


@dataclass(frozen=True)
class ModelClass:
    """Which models count: their terms, their value functions, and what the analyst knows."""

    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="min, max, product, or several.  [default: min]"),
    ] = None
    max_size: Annotated[
        int | None, typer.Option(metavar="K", help="At most K attributes in a term (k-additive).")
    ] = None
    rescale: Annotated[
        bool, typer.Option("--rescale", help="Stretch each attribute's range to [0, 1].")
    ] = False
    lower: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN,...", help="Less is better; rescales.")
    ] = None
    more_important: Annotated[
        list[str] | None, _statement("A,B[=BY]", "A matters more than B.")
    ] = None
    importance: Annotated[
        list[str] | None, _statement("A=LOW,HIGH", "Bounds on importance; one may be blank.")
    ] = None
    complement: Annotated[list[str] | None, _statement("A,B[=BY]", "Both must be good.")] = None
    substitute: Annotated[list[str] | None, _statement("A,B[=BY]", "Either will do.")] = None
    require: Annotated[
        list[str] | None, _statement("TERM[=MASS]", "Such as a,b or 'max(a,b)=0.1'.")
    ] = None
    forbid: Annotated[list[str] | None, _statement("TERM", "The term has no mass.")] = None

    def keywords(self, attributes: Sequence[str]) -> dict[str, Any]:
        """The keyword arguments for the library."""
        return {
            "shape": [word.lower() for word in split_all(self.shape or ["min"])],
            "max_size": self.max_size,
            "rescale": self.rescale,
            "lower": split_all(self.lower),
            "knowledge": list(self._knowledge(attributes)),
        }

    def _knowledge(self, attributes: Sequence[str]) -> "Iterator[Knowledge]":
        from preflearn.mobius import knowledge
        from preflearn.mobius.notation import shape_and_names

        for option, kind, texts in (
            ("--more-important", knowledge.MoreImportant, self.more_important),
            ("--complement", knowledge.Complement, self.complement),
            ("--substitute", knowledge.Substitute, self.substitute),
        ):
            for text in texts or ():
                pair, amount = _with_amount(text)
                if len(names := split(pair)) != 2:
                    raise PreflearnError(f"{option} takes two attributes, as in a,b; got {text!r}")
                yield kind(names[0], names[1], *amount)
        for text in self.importance or ():
            name, _, ends = text.rpartition("=")
            if not name or ends.count(",") != 1:
                raise PreflearnError(
                    f"--importance takes A=LOW,HIGH, as in a=0.1,0.3; got {text!r}"
                )
            bounds = (_number(end) if end.strip() else None for end in ends.split(","))
            yield knowledge.Importance(name.strip(), *bounds)
        for text in self.require or ():
            term, amount = _with_amount(text)
            shape, names = shape_and_names(term, attributes)
            yield knowledge.Required(names, shape, *amount)
        for text in self.forbid or ():
            shape, names = shape_and_names(text, attributes)
            yield knowledge.Forbidden(names, shape)


def _with_amount(text: str) -> tuple[str, list[float]]:
    subject, equals, amount = text.rpartition("=")
    return (subject, [_number(amount)]) if equals else (text, [])


def _number(text: str) -> float:
    from preflearn.mobius.notation import typed_numbers

    number, *others = typed_numbers(text)
    if others:
        raise PreflearnError(f"{text!r} must be one number, such as 0.25")
    return number
