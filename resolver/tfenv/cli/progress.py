"""Progress on stderr: bars on a terminal, and plain lines in a log."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tfenv.base.credentials import without_credentials
from tfenv.base.progress import Progress
from tfenv.cli.output import wrap
from tfenv.cli.pace import Pace

_LOG = logging.getLogger("tfenv")
_SMALLEST_SHOWN = 5_000_000
_SECONDS_BETWEEN_LINES = 15


class _WithoutSecrets(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_credentials(record.getMessage())


@contextmanager
def logging_to_stderr(is_on: bool) -> Iterator[None]:
    """What -v does."""
    handler, level = logging.StreamHandler(), _LOG.level
    if is_on and not _LOG.handlers:
        handler.setFormatter(_WithoutSecrets())
        _LOG.addHandler(handler)
        _LOG.setLevel(logging.INFO)
    try:
        yield
    finally:
        _LOG.removeHandler(handler)
        _LOG.setLevel(level)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if _LOG.handlers or not sys.stderr.isatty():
        yield LoggedProgress()
        return
    bars = DrawnProgress()
    try:
        yield bars
    finally:
        bars.pause()


class LoggedProgress(Progress):
    def __init__(self) -> None:
        self._pace = Pace()
        self._last_line = time.monotonic()

    def step(self, text: str) -> None:
        self._pace = Pace()
        self.remark(text)

    def remark(self, text: str) -> None:
        self._last_line = time.monotonic()
        print("\n".join(wrap(text, "", "  ")), file=sys.stderr, flush=True)

    def transfer(self, label: str, done: int, total: int) -> None:
        pace = self._pace
        pace.note(label, done, total)
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self.remark(f"  {pace.amount()} downloaded, {pace.speed()}".removesuffix(", "))

    def to_come(self, size: int) -> None:
        self._pace.waiting = size


class DrawnProgress(Progress):
    """Starts to draw at the first step, so that a question can be asked before it."""

    def __init__(self) -> None:
        from rich import progress as bars
        from rich.console import Console

        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._bars = bars.Progress(
            bars.TextColumn("  {task.description}", markup=False),
            bars.BarColumn(bar_width=24),
            bars.TextColumn("{task.fields[amount]}"),
            bars.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._tasks: dict[str, bars.TaskID] = {}
        self._lock, self._pace = threading.Lock(), Pace()

    def step(self, text: str) -> None:
        self.pause()
        self.remark(text)
        self._update("batch", "", 0, None, "")
        self._bars.start()

    def remark(self, text: str) -> None:
        self._console.print("\n".join(wrap(text, "", "  ")), soft_wrap=True)

    def transfer(self, label: str, done: int, total: int) -> None:
        if total >= _SMALLEST_SHOWN:
            with self._lock:
                self._pace.note(label, done, total)
                amount = f"{done / 1e6:.0f}/{total / 1e6:.0f} MB {self._pace.speed()}"
            self._update(label, label, done, total, amount)

    def to_come(self, size: int) -> None:
        self._pace.waiting = size

    def count(self, label: str, done: int, total: int) -> None:
        self._update("batch", label, done, total, f"{done}/{total}")

    def pause(self) -> None:
        with self._lock:
            while self._tasks:
                self._bars.remove_task(self._tasks.popitem()[1])
        if self._bars.live.is_started:
            self._bars.stop()

    def _update(self, key: str, label: str, done: int, total: int | None, amount: str) -> None:
        with self._lock:
            if key not in self._tasks:
                self._tasks[key] = self._bars.add_task(label, total=total, amount=amount)
            visible = key == "batch" or not total or done < total
            shown: dict[str, Any] = {"description": label, "amount": amount, "visible": visible}
            self._bars.update(self._tasks[key], completed=done, total=total, **shown)
