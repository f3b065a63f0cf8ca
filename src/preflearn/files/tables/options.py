"""What a user can say about a table, where its columns do not speak for themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from preflearn.data.attributes import Level, Schema, one_or_many
from preflearn.errors import require_choice

Names: TypeAlias = str | Sequence[str]
MissingCodes: TypeAlias = Level | Sequence[Level]

LISTS = ("attributes", "ignore", "categorical", "missing")
"""The keywords that take one word or several, apart from ``chosen``."""
_ROLES = "worst task respondent rating rank winner loser tie item weight sampling_weight"
_WITHOUT_ANSWERS = {"item", "task", "respondent", *LISTS, "order", "sheet", "encoding", "decimal"}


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

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """From keywords in the forms that a user may give them. None means the default."""
        given = {name: x for name, x in keywords.items() if x is not None}
        choices = _texts(given.pop("chosen", None))
        roles = {"chosen": choices[0]} if choices else {}
        roles |= {role: str(given.pop(role)) for role in _ROLES.split() if role in given}
        given |= {name: _texts(given.get(name)) for name in LISTS}
        if "none" in given:
            given["none"] = str(given["none"])
        return cls(roles=roles, choices=choices, **given)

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


def _texts(given: MissingCodes | None) -> tuple[str, ...]:
    """One name or many, as a tuple.

    >>> _texts("price"), _texts([-99, "?"]), _texts(None)
    (('price',), ('-99', '?'), ())
    """
    return () if given is None else tuple(map(str, one_or_many(given)))


def column_options(schema: Schema | None, **keywords: Any) -> Options:
    """The options for a table that holds no answers."""
    if others := keywords.keys() - _WITHOUT_ANSWERS:
        raise TypeError(f"unexpected keyword argument {min(others)!r}")
    roles = {role: keywords.pop(role, None) or None for role in ("item", "task", "respondent")}
    return Options.of(schema=schema, **roles, **keywords)
