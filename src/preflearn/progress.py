"""How long work tells of itself: notes through ``logging``, steps through a watcher."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("preflearn")
_hushed = ContextVar("hushed", default=False)
log.addFilter(lambda _: not _hushed.get())

Watcher = Callable[[str, float, float | None], None]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def advance(work: str, done: float, total: float | None = None) -> None:
    """Say that ``done`` of ``total`` steps of ``work`` are finished. Cheap when nobody watches."""
    if show := watcher.get():
        show(work, done, total)


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back this thread's notes and progress, for work that repeats what was already told."""
    hushed, watched = _hushed.set(True), watcher.set(None)
    try:
        yield
    finally:
        _hushed.reset(hushed)
        watcher.reset(watched)
