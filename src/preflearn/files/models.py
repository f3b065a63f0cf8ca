"""Model files: versioned JSON that holds a model's fields, and nothing that runs."""

from importlib import import_module

import msgspec

from preflearn.disk import PathLike, read_bytes, write_atomically
from preflearn.errors import PreflearnError
from preflearn.model import Model

VERSION = 1
MOST_BYTES = 500 * 10**6

_CLASSES = {
    "scoring": ("preflearn.utility.model", "ScoringModel"),
    "fitted": ("preflearn.fitting.model", "FittedModel"),
    "cpnet": ("preflearn.cpnet.net", "CPNet"),
}


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    kind: str
    model: msgspec.Raw


def save(model: Model, path: PathLike) -> None:
    """Write ``model`` to ``path`` atomically."""
    file = _File("preflearn", VERSION, model.kind, msgspec.Raw(msgspec.json.encode(model)))
    try:  # JSON has no NaN, and a file that does not open must not replace one that does.
        _decoded(file)
    except ValueError as error:
        raise PreflearnError(f"cannot write {path}: the model is unsound: {error}") from None
    write_atomically(path, msgspec.json.encode(file) + b"\n")


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` or ``preflearn fit --output`` wrote, or a CP-net in XML."""
    content = read_bytes(path, MOST_BYTES)
    if b"<" in content[:1000].partition(b"{")[0]:
        from preflearn.files.cpnets import read_net

        return read_net(path, content)
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != "preflearn" or header.version < 1:
            raise ValueError("it does not begin as one")
        if header.version <= VERSION:
            return _decoded(msgspec.json.decode(content, type=_File))
    except (ValueError, RecursionError) as error:
        raise PreflearnError(f"{path} is damaged, or is not a model file: {error}") from None
    raise PreflearnError(
        f"{path} comes from a newer preflearn (format version {header.version}; "
        f"this one reads up to {VERSION}). Upgrade preflearn to open it."
    )


def _decoded(file: _File) -> Model:
    if file.kind not in _CLASSES:
        raise ValueError(f"unknown kind of model {file.kind!r}")
    module, name = _CLASSES[file.kind]
    model: Model = msgspec.json.decode(file.model, type=getattr(import_module(module), name))
    return model
