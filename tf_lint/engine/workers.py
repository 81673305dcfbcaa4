"""Checking files in several processes.

Each worker gets a run of neighbouring files, which import the same modules, so those are parsed once.
The standard pools cannot do that, and they lose every pending file when one worker dies.
"""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import cast

from tf_lint.engine.checker import Checker
from tf_lint.engine.records import FileReport, Target, failed
from tf_lint.source.decoding import Content
from tf_lint.source.stack import on_big_stack
from tf_lint.source.workspace import Workspace


def check_in_workers(
    targets: Sequence[Target], count: int, workspace: Workspace
) -> Iterator[tuple[Target, FileReport]]:
    """Yields reports as they come."""
    bounds = [len(targets) * index // count for index in range(count + 1)]
    workers = [_Worker(deque(targets[start:end]), workspace.overlays) for start, end in pairwise(bounds)]
    try:
        for worker in workers:
            worker.feed(workers)
        while busy := {worker.connection: worker for worker in workers if worker.sent}:
            for connection in wait(list(busy)):
                worker = busy[cast(Connection, connection)]
                result = worker.collect()
                worker.feed(workers)
                yield result
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    connection: Connection

    def __init__(self, queue: deque[Target], overlays: Mapping[Path, Content]) -> None:
        self.queue = queue
        self._overlays = overlays
        self.sent: deque[Target] = deque()
        """At most two: the file that the worker is checking, and the next, so that it never idles."""
        self._process: multiprocessing.Process | None = None

    def feed(self, workers: Sequence[_Worker]) -> None:
        """Sends the next files. A worker that has run out takes half of the longest queue."""
        if not self.queue and not self.sent:
            fullest = max((worker.queue for worker in workers), key=len)
            self.queue.extendleft([fullest.pop() for _ in range((len(fullest) + 1) // 2)])
        while self.queue and len(self.sent) < 2:
            if self._process is None:
                self._start()
            self.sent.append(self.queue.popleft())
            with contextlib.suppress(OSError):  # `collect` reports a worker that is gone
                self.connection.send(self.sent[-1])
        if not self.sent:
            self.stop()

    def collect(self) -> tuple[Target, FileReport]:
        target = self.sent.popleft()
        try:
            return target, self.connection.recv()
        except (EOFError, OSError):
            self.queue.extendleft(reversed(self.sent))
            self.sent.clear()
            return target, failed(target.path, _describe_death(self.stop()))

    def stop(self) -> int:
        """Returns the exit code."""
        if self._process is None:
            return 0
        process, self._process = self._process, None
        process.kill()  # it holds nothing but trees, and freeing those takes time
        process.join()
        self.connection.close()
        return process.exitcode or 0

    def _start(self) -> None:
        self.connection, far_end = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(far_end, self._overlays), daemon=True)
        process.start()
        self._process = process
        far_end.close()


def _serve(connection: Connection, overlays: Mapping[Path, Content]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent stops its workers
    gc.disable()  # the checker collects between files, when there is least to look at
    checker = Checker(Workspace(overlays))
    on_big_stack(lambda: _answer(connection, checker))  # once for all files: a new stack is slow to make


def _answer(connection: Connection, checker: Checker) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    with contextlib.suppress(EOFError, OSError):
        while parent.sentinel not in wait([connection, parent.sentinel]):
            connection.send(checker.check(connection.recv()))


def _describe_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the process that checked it ended with exit code {exit_code}"
    return f"the process that checked it died ({signal.strsignal(-exit_code)}), perhaps for lack of memory"
