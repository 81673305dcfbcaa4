"""Runs the program to its end, or stops it, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from runtime_checker.event_files import EventFiles
from runtime_checker.probe import events
from runtime_checker.probe.frames import GENERATED_PREFIX
from runtime_checker.probe.journal import EVENTS_SUFFIX
from runtime_checker.record import Record
from runtime_checker.running.program import CannotRunError, Launch, no_tensorflow

Stop = Literal["calls", "timeout", "interrupt"]

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3.0
_CLEAN_UP_SECONDS = 10.0


@dataclass(frozen=True)
class Ending:
    """`status` is the exit status, or minus the signal. It means nothing if we stopped the program."""

    status: int
    stopped: Stop | None

    @property
    def failed(self) -> bool:
        return self.status != 0 and self.stopped is None


def run(
    launch: Launch,
    run_folder: Path,
    timeout: float | None,
    keep_stdout: bool,
    on_tick: Callable[[EventFiles], None],
) -> tuple[Record, Ending]:
    """With `keep_stdout`, the program's output goes to standard error, out of the report's way."""
    files = EventFiles(run_folder)
    started = time.monotonic()
    with _catching_signals() as signals:
        process = _start(launch, keep_stdout)
        stopped: Stop | None = None
        try:
            while stopped is None and not _ends_within(process, _POLL_SECONDS):
                if any(isinstance(event, events.Stopped | events.CannotRun) for event in files.read()):
                    stopped = "calls"
                elif signals or (timeout is not None and time.monotonic() - started > timeout):
                    stopped = "interrupt" if signals else "timeout"
                    _signal_group(process, signal.SIGINT)
                on_tick(files)
            # The program may be saving its work. A further Ctrl-C cuts that short.
            signals.clear()
            deadline = time.monotonic() + (_GRACE_SECONDS if stopped == "timeout" else _CLEAN_UP_SECONDS)
            while not (_ends_within(process, _POLL_SECONDS) or signals) and time.monotonic() < deadline:
                on_tick(files)
        finally:
            _end_all(process, run_folder)
    record = files.record()
    _remove_generated_files(record)
    _require_probe(record, stopped, process.returncode)
    stopped = "calls" if record.all(events.Stopped) else stopped
    return record, Ending(process.returncode, stopped)


def _start(launch: Launch, keep_stdout: bool) -> subprocess.Popen[bytes]:
    sys.stdout.flush()
    try:
        # In its own session, all its processes can be signalled at once, and it can still read the terminal.
        return subprocess.Popen(
            launch.command,
            env=launch.environment,
            cwd=launch.folder,
            stdout=2 if keep_stdout else None,
            start_new_session=True,
        )
    except OSError as error:
        raise CannotRunError(f"cannot run {launch.command[0]}: {error.strerror}") from error


@contextlib.contextmanager
def _catching_signals() -> Iterator[list[int]]:
    caught: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup, a hang-up stays ignored.
    numbers = [each for each in numbers if each == signal.SIGINT or signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, lambda number, _: caught.append(number)) for each in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.terminate()
        else:
            os.killpg(process.pid, number)


def _end_all(process: subprocess.Popen[bytes], run_folder: Path) -> None:
    _signal_group(process, signal.SIGTERM)
    _ends_within(process, _GRACE_SECONDS / 3)
    if sys.platform != "win32":
        _signal_group(process, signal.SIGKILL)
        for path in run_folder.glob(f"*{EVENTS_SUFFIX}"):
            _end_writer(path)
    process.wait()


def _end_writer(path: Path) -> None:
    """Ends a Python process that left the session. While it lives, it holds a lock on its event file."""
    import fcntl

    deadline = time.monotonic() + _GRACE_SECONDS
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        while time.monotonic() < deadline:
            try:
                return fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                os.kill(int(path.name.partition("-")[0]), signal.SIGKILL)
                time.sleep(_POLL_SECONDS / 10)
    return None


def _remove_generated_files(record: Record) -> None:
    for path in (Path(event.filename) for event in record.all(events.Generated)):
        if path.name.startswith(GENERATED_PREFIX) and path.parent == Path(tempfile.gettempdir()):
            with contextlib.suppress(OSError):
                path.unlink()


def _require_probe(record: Record, stopped: Stop | None, status: int) -> None:
    if refusals := record.all(events.CannotRun):
        raise CannotRunError(refusals[0].message)
    if (missing := record.all(events.TensorFlowMissing)) and not record.all(events.Hooked):
        raise no_tensorflow(missing[0].python)
    if not record.all(events.Started) and stopped is None:
        raise CannotRunError(
            f"the command ended with status {status}, and no Python process loaded the observer. "
            "It needs Python 3.9 or newer, with PYTHONPATH kept and without -I, -E or -S"
        )
