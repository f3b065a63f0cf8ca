"""Reading and writing whole files, with the system's errors as the user's errors."""

import os
import secrets
import shutil
from pathlib import Path
from typing import TypeAlias

from preflearn.errors import PreflearnError

PathLike: TypeAlias = str | os.PathLike[str]


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's content, unless it is longer than ``limit`` bytes."""
    try:
        if Path(path).stat().st_size > limit:
            raise PreflearnError(f"{path} is larger than the limit of {limit // 10**6:,} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise PreflearnError(f"cannot read {path}: {error.strerror}") from None


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace a file in one step, so that it is never seen or left half written."""
    target = Path(path)
    content = content.encode() if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
            target.write_bytes(content)
        else:
            _replace(target.resolve(), content)
    except OSError as error:
        raise PreflearnError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
