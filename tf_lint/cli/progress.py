"""A progress bar that appears only on a terminal, and only once a run has proved long."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


class ProgressBar:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled and sys.stderr.isatty()
        self._next_draw = time.monotonic() + _DELAY_SECONDS
        self._bar: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if done == total:
            self.close()
        elif self._enabled and time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REFRESH_SECONDS
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _start_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    # No refresh thread: workers may still be forked.
    columns = ("Checking", BarColumn(), MofNCompleteColumn(), "files", TimeRemainingColumn())
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    bar.add_task("")
    bar.start()
    return bar
