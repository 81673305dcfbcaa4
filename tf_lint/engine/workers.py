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
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import cast

from tf_lint.engine.checker import Checker
from tf_lint.engine.records import FileReport, Target, failed
from tf_lint.source.stack import on_big_stack


def check_in_workers(targets: Sequence[Target], count: int) -> Iterator[tuple[Target, FileReport]]:
    """Yields reports as they come."""
    bounds = [len(targets) * index // count for index in range(count + 1)]
    workers = [_Worker(deque(targets[bounds[index] : bounds[index + 1]])) for index in range(count)]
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

    def __init__(self, queue: deque[Target]) -> None:
        self.queue = queue
        self.sent: deque[Target] = deque()
        """It is checking the first, and finds the second waiting when it is done."""
        self._process: multiprocessing.Process | None = None

    def feed(self, workers: Sequence[_Worker]) -> None:
        if not self.queue and not self.sent:
            fullest = max((worker.queue for worker in workers), key=len)
            self.queue.extendleft([fullest.pop() for _ in range((len(fullest) + 1) // 2)])
        # A file's content could fill the pipe while the worker is sending, and then both would wait.
        while self.queue and len(self.sent) < (2 if self.queue[0].content is None else 1):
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
        process = multiprocessing.Process(target=_serve, args=(far_end,), daemon=True)
        process.start()
        self._process = process
        far_end.close()


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent stops its workers
    gc.disable()  # the checker collects between files, when there is least to look at
    on_big_stack(lambda: _answer(connection))  # once for all files, since a new stack is slow to make


def _answer(connection: Connection) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    checker = Checker()
    with contextlib.suppress(EOFError, OSError):
        while parent.sentinel not in wait([connection, parent.sentinel]):
            connection.send(checker.check(connection.recv()))


def _describe_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the process that checked it ended with exit code {exit_code}"
    return f"the process that checked it died ({signal.strsignal(-exit_code)}), perhaps for lack of memory"
