"""Gives up on a replay that never returns. Nothing can interrupt one, so replays get their own thread."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures

from runtime_checker.probe import frames
from runtime_checker.probe.replay import confinement

_POLL_SECONDS = 0.25
# Each limit is so many seconds, plus so many times the function's longest call in the program.
_WAITING_LIMIT = (5.0, 3)
_WORKING_LIMIT = (60.0, 100)
_IDLE_SHARE = 0.05


class _Abandoned(BaseException):
    """Ends a replay that came back after all."""


class StalledError(Exception):
    """`place` is the line of the user's at which the thread is stuck."""

    def __init__(self, cause: str, thread: threading.Thread) -> None:
        super().__init__(cause)
        stack = frames.outward(sys._current_frames().get(thread.ident or 0))
        places = frames.user_places((frame.f_code.co_filename, frame.f_lineno) for frame in stack)
        self.place = next(iter(places), None)


class Deadline:
    def __init__(self, longest_call: float, is_confined: bool = True) -> None:
        self._is_confined = is_confined
        self._waiting_limit, self._working_limit = (
            seconds + times * longest_call for seconds, times in (_WAITING_LIMIT, _WORKING_LIMIT)
        )
        # Counted in polls, not by the clock, which also runs while the process is suspended.
        self._spent = self._waited = 0.0
        self._is_over = False

    def renew(self) -> None:
        """The work calls this before each step."""
        if self._is_over:
            raise _Abandoned
        self._spent = self._waited = 0.0

    def run(self, work: Callable[[], None]) -> None:
        """Raises what the work raises, or `StalledError`."""
        ending: futures.Future[None] = futures.Future()

        def attempt() -> None:
            try:
                if self._is_confined:
                    confinement.confine_thread()
                work()
                ending.set_result(None)
            except BaseException as error:
                ending.set_exception(error)

        thread = threading.Thread(target=attempt, daemon=True)
        try:
            thread.start()
        except RuntimeError:  # Python 3.12 allows no new thread at exit.
            return work()
        try:
            self._watch(thread)
        finally:
            self._is_over = True
        return ending.result()

    def _watch(self, thread: threading.Thread) -> None:
        while True:
            computed = time.process_time()
            thread.join(_POLL_SECONDS)
            if not thread.is_alive():
                return
            is_busy = time.process_time() - computed > _IDLE_SHARE * _POLL_SECONDS
            self._spent += _POLL_SECONDS
            self._waited = 0.0 if is_busy else self._waited + _POLL_SECONDS
            if self._waited > self._waiting_limit:
                raise StalledError(
                    f"the replay blocked for {self._waiting_limit:.0f} s. It waits for something that the "
                    "program no longer supplies, such as a queue's next item: pass that in as an argument",
                    thread,
                )
            if self._spent > self._working_limit:
                raise StalledError(f"the replay was still running after {self._working_limit:.0f} s", thread)
