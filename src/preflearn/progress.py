"""How long work tells of itself: notes through ``logging``, steps through a watcher."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

log = logging.getLogger("preflearn")

Watcher = Callable[[str, float, float | None], None]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def advance(work: str, done: float, total: float | None = None) -> None:
    """Say that ``done`` of ``total`` steps of ``work`` are finished. Cheap when nobody watches."""
    if show := watcher.get():
        show(work, done, total)
