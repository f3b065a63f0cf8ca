"""Imports that wait until they are needed."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from preflearn.errors import PreflearnError


def lazy_names(
    package: str, homes: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's ``__getattr__``, ``__dir__`` and ``__all__``, from name -> submodule.

    A leading dot reaches a sibling package. A name that equals its submodule is that submodule.
    So no function may share its name with a module of the same package: importing the module would
    hide it.
    """

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f".{homes[name]}", package)
        return module if homes[name] == name else getattr(module, name)

    return find, lambda: sorted(homes), sorted(homes)


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the command that mends it, when an optional library is not installed."""
    for module in modules:
        if find_spec(module) is None:
            raise PreflearnError(
                f"this needs {module}, which is not installed. "
                f'In a checkout of preflearn, run: pip install ".[{extra}]"'
            )
