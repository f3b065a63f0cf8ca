"""Independent fits, run through joblib: on threads by default, or wherever it is configured to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from preflearn.errors import PreflearnError
from preflearn.lazy import require_extra
from preflearn.machine import one_blas_thread
from preflearn.progress import advance

_CONNECT_SECONDS = 10


class Workers:
    """Runs tasks on ``jobs`` threads, or on a Dask cluster. Results do not depend on which."""

    def __init__(self, jobs: int = 1, client: Any = None) -> None:
        self.jobs, self.client = jobs, client

    def run(self, tasks: Sequence[Callable[[], Any]], name: str) -> list[Any]:
        """Each task's result, with progress reported under ``name``."""
        results = []
        advance(name, 0, len(tasks))
        for result in self._results(tasks):
            results.append(result)
            advance(name, len(results), len(tasks))
        return results

    def _results(self, tasks: Sequence[Callable[[], Any]]) -> Iterator[Any]:
        if self.jobs == 1 and self.client is None:  # Importing joblib takes as long as a small fit.
            yield from (task() for task in tasks)
            return
        import joblib

        calls = [joblib.delayed(_alone)(task) for task in tasks]
        with joblib.parallel_config("threading" if self.client is None else "dask"):
            jobs = self.jobs if self.client is None else -1
            yield from joblib.Parallel(jobs, batch_size=1, return_as="generator")(calls)


@contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    """`Workers` on local threads, or on the Dask scheduler at an address."""
    if not isinstance(jobs, int) or not (jobs > 0 or jobs == -1):
        raise PreflearnError(f"jobs must be 1 or more, or -1 for all cores; got {jobs!r}")
    with one_blas_thread():
        if scheduler is None:
            yield Workers(jobs)
            return
        with _connect(scheduler) as client:
            yield Workers(jobs, client)


def _connect(scheduler: str) -> Any:
    require_extra("cluster", "distributed")
    import distributed

    connect: Any = distributed.Client
    try:
        client = connect(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PreflearnError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise PreflearnError(f"the Dask scheduler at {scheduler} has no workers") from None
    return client


def _alone(task: Callable[[], Any]) -> Any:
    with one_blas_thread():
        return task()
