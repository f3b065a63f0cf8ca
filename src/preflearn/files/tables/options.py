"""What a user can say about a table, where its columns do not speak for themselves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from preflearn.data.attributes import Level, Schema
from preflearn.errors import require_choice

Names: TypeAlias = str | Sequence[str]
Codes: TypeAlias = Level | Sequence[Level]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `preflearn.read`. ``roles`` maps a role to the column that plays it."""

    roles: Mapping[str, str] = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    order: Mapping[str, Sequence[Level]] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    none: str | None = None
    no_choice: str = "skip"
    unranked: str = "skip"
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    schema: Schema | None = None
    keep_missing: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("no_choice", self.no_choice, ("skip", "none"))
        require_choice("unranked", self.unranked, ("skip", "last"))
        if self.decimal is not None:
            require_choice("decimal", self.decimal, (".", ","))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names that the options give, by which a header can be known."""
        return (*self.roles.values(), *self.wanted)

    @property
    def wanted(self) -> tuple[str, ...]:
        """The columns that are attributes whatever they are called or hold."""
        return tuple(a.name for a in self.schema) if self.schema else self.attributes


def several(given: Codes | None) -> tuple[str, ...]:
    """One name or many, as a tuple.

    >>> several("price"), several([-99, "?"]), several(None)
    (('price',), ('-99', '?'), ())
    """
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)


def column_options(
    schema: Schema | None,
    *,
    item: str | None = None,
    task: str | None = None,
    respondent: str | None = None,
    attributes: Names | None = None,
    ignore: Names | None = None,
    categorical: Names | None = None,
    order: Mapping[str, Sequence[Level]] | None = None,
    missing: Codes | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Options:
    """The options for a table that holds no answers."""
    roles = {"item": item, "task": task, "respondent": respondent}
    return Options(
        roles={role: name for role, name in roles.items() if name},
        attributes=several(attributes),
        ignore=several(ignore),
        categorical=several(categorical),
        order=order or {},
        missing=several(missing),
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        schema=schema,
    )
