"""Results go to stdout; notes and progress go to stderr."""

import io
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preflearn.display.escapes import CONTROL, plain
from preflearn.progress import log, watcher

if TYPE_CHECKING:
    from rich.progress import Progress

    from preflearn.arrays import Columns
    from preflearn.model import Model

_LONG_WORK_SECONDS = 1.0


def show(text: str) -> None:
    """Print a result."""
    _bar.stop()
    print(plain(text))


def show_json(result: Any) -> None:
    """Print dataclasses, mappings, sequences and numpy values as JSON."""
    import msgspec

    encoded = msgspec.json.encode(result, enc_hook=lambda array: array.tolist())
    text = msgspec.json.format(encoded).decode()
    _bar.stop()
    print(CONTROL.sub(lambda match: f"\\u{ord(match.group()):04x}", text))


def show_model(model: "Model", *, json: bool = False, full: bool = False) -> None:
    """Print a model in words, or its explanation as JSON."""
    from preflearn.display.tables import as_text

    told = model.explanation()
    show_json(told.data()) if json else show(as_text(told.blocks(full=full)))


def show_table(
    columns: "Columns", *, json: bool = False, output: Path | None = None, most: int | None = None
) -> None:
    """Write named columns to ``output``, or print their first ``most`` rows as a table or JSON."""
    from preflearn.display.frames import as_frame
    from preflearn.display.tables import TextTable

    count = len(next(iter(columns.values())))
    if output is not None:
        from preflearn.files.write import write_table

        write_table(as_frame({name: x[:most] for name, x in columns.items()}), output)
        log.info("Wrote %s.", output)
    shown = {name: x[:most].tolist() for name, x in columns.items() if json or output is None}
    if json:
        show_json([dict(zip(shown, row, strict=True)) for row in zip(*shown.values(), strict=True)])
    elif output is None:
        show(str(TextTable.of(shown)))
    if most is not None and most < count:
        log.info("These are the first %s of %s rows.", f"{most:,}", f"{count:,}")


def show_rows(kind: type, rows: Sequence[object], *, json: bool, output: Path | None) -> None:
    """`show_table`, for rows of one dataclass."""
    from preflearn.display.frames import by_column

    show_table(by_column(kind, rows), json=json, output=output)


class _Bar:
    """A progress bar that appears on a terminal once the work has proved long."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.progress: Progress | None = None

    def __call__(self, work: str, done: float, total: float | None) -> None:
        if self.progress is None:
            if time.monotonic() - self.began < _LONG_WORK_SECONDS or not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.progress import Progress

            self.progress = Progress(console=Console(stderr=True), transient=True)
            self.progress.add_task(work, total=total)
            self.progress.start()
        task = self.progress.task_ids[0]
        self.progress.update(task, description=work, completed=done, total=total)

    def stop(self) -> None:
        if self.progress is not None:
            self.progress.stop()
            self.progress = None


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _bar.stop()
        print(plain(record.getMessage()), file=sys.stderr)


_bar = _Bar()


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes and progress while a command runs."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack users' letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    notes, level, token = _Notes(), log.level, watcher.set(_bar)
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _bar.stop()
        watcher.reset(token)
        log.removeHandler(notes)
        log.setLevel(level)
