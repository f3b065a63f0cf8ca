"""A model's fields as versioned JSON, which holds nothing that runs.

A field is stored under its Python name, unless it keeps an earlier one:
``utilities: tuple[float, ...] = field(metadata=stored_as("worths"))``.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Raw, json

from preflearn.disk import PathLike, write_atomically
from preflearn.errors import PreflearnError

FORMAT = "preflearn"
VERSION = 2

Stored = TypeVar("Stored")


class Header(msgspec.Struct):
    """What every version of the file begins with."""

    format: str
    version: int


class ModelFile(Header):
    """``kind`` names the class whose fields ``model`` holds."""

    kind: str
    model: Raw


def stored_as(name: str) -> dict[str, str]:
    """The metadata of a dataclass's field that files know as ``name``."""
    return {"stored": name}


def encode(value: object) -> Raw:
    """A dataclass as JSON, under its stored names."""
    return _rename(Raw(json.encode(value)), type(value), storing=True)


def decode(content: Raw, kind: type[Stored]) -> Stored:
    """The reverse of `encode`. Raises ValueError unless the JSON fits the class."""
    return json.decode(_rename(content, kind, storing=False), type=kind)


def write_model(model: object, kind: str, path: PathLike) -> None:
    """Write a model's file atomically."""
    content = encode(model)
    try:  # JSON has no NaN, and a file that does not open must not replace one that does.
        decode(content, type(model))
    except ValueError as error:
        raise PreflearnError(f"cannot write {path}: the model is unsound: {error}") from None
    write_atomically(path, json.encode(ModelFile(FORMAT, VERSION, kind, content)) + b"\n")


def _rename(content: Raw, hint: Any, storing: bool) -> Raw:
    """Only the parts that hold a renamed field are opened, so long arrays are never parsed."""
    if not _has_renames(hint) or content == Raw(b"null"):
        return content
    if _fields(hint):
        given, parts = json.decode(content, type=dict[str, Raw]), {}
        for name, stored, part in _fields(hint):
            old, new = (name, stored) if storing else (stored, name)
            if old in given:
                parts[new] = _rename(given[old], part, storing)
        return Raw(json.encode(parts))
    [inner] = set(get_args(hint)) - {..., type(None)}  # Either X | None, or a sequence of X.
    if get_origin(hint) not in (tuple, list):
        return _rename(content, inner, storing)
    items = json.decode(content, type=list[Raw])
    return Raw(json.encode([_rename(item, inner, storing) for item in items]))


@cache
def _fields(kind: Any) -> list[tuple[str, str, Any]]:
    """Each field's Python name, stored name and type; none unless it is a dataclass."""
    if not is_dataclass(kind):
        return []
    hints = get_type_hints(kind)
    return [(x.name, x.metadata.get("stored", x.name), hints[x.name]) for x in fields(kind)]


@cache
def _has_renames(hint: Any, within: tuple[Any, ...] = ()) -> bool:
    if not _fields(hint):
        return any(_has_renames(part, within) for part in get_args(hint))
    return hint not in within and any(
        name != stored or _has_renames(part, (*within, hint))
        for name, stored, part in _fields(hint)
    )
