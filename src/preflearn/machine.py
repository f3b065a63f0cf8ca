"""What this computer offers: processor cores and memory."""

import os
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

_ASSUMED_MEMORY = 8 * 10**9


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory() -> int:
    """The bytes of the machine, or of the container if that has fewer."""
    if not hasattr(os, "sysconf"):
        return _ASSUMED_MEMORY
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def one_blas_thread() -> AbstractContextManager[Any]:
    """Threaded sums round differently on each machine, and ours are too small to gain."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit


@cache
def _libraries() -> Any:
    return ThreadpoolController()
