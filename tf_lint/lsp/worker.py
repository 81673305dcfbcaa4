"""A process that runs the engine. A long check there delays no answer here, and a crash ends nothing."""

from __future__ import annotations

import asyncio
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tf_lint.lsp.records import Request

_START = "import sys; sys.path[:] = sys.argv[1:]; from tf_lint.lsp.checking import serve; serve()"


class CheckFailedError(Exception):
    """The message names the cause."""


class Worker:
    """It answers one question at a time, and is started again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = ThreadPoolExecutor(1)
        self._is_closed = self._is_busy = False

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        if self._process and self._is_busy:
            self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._stop()

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            # The project's folder stays off the import path: no module of the user's may run.
            command = [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=os.sep
            )
        return self._process

    async def ask(self, job: str, request: Request, *arguments: object) -> Any:
        """Runs a function of `checking.JOBS`. Raises `CheckFailedError`."""
        question = pickle.dumps((job, request, arguments))
        return await asyncio.wrap_future(self._thread.submit(self._exchange, question))

    def _exchange(self, question: bytes, may_retry: bool = True) -> object:
        self._is_busy = True
        try:
            process = self.start()
            assert process.stdin and process.stdout
            process.stdin.write(question)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if self._process:
                self._process.kill()
            self._stop()
            if may_retry and not self._is_closed:  # it may have been killed for no fault of this file
                return self._exchange(question, may_retry=False)
            raise CheckFailedError("the process that checked it died, perhaps for lack of memory") from error
        finally:
            self._is_busy = False
        if isinstance(answer, CheckFailedError):
            raise answer
        return answer

    def _stop(self) -> None:
        """It ends by itself when its input does."""
        process, self._process = self._process, None
        if process:
            process.communicate()
