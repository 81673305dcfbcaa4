"""Delivers the lines that chosen functions run: by `sys.monitoring` if there is one, else `sys.settrace`."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from runtime_checker.probe import frames
from runtime_checker.probe.replay import schedule
from runtime_checker.probe.statements import StatementWatcher

TraceFunction = Callable[[FrameType, str, Any], Any]


def start(handler: StatementWatcher) -> Tracing | None:
    """Returns the trace function's switch, or None where lines cost nothing outside the chosen functions."""
    monitoring = getattr(sys, "monitoring", None)
    free = [tool for tool in (4, 3) if monitoring.get_tool(tool) is None] if monitoring else []
    if free:
        _monitor(monitoring, free[0], handler)
        return None
    return Tracing(handler)


def _monitor(monitoring: Any, tool: int, handler: StatementWatcher) -> None:
    events = monitoring.events

    def on_start(code: CodeType, _: int) -> object:
        if handler.wants(code):
            monitoring.set_local_events(tool, code, events.LINE | events.PY_RETURN | events.PY_YIELD)
        return monitoring.DISABLE

    def on_raise(code: CodeType, _: int, error: BaseException) -> None:
        if handler.wants(code):
            handler.error(sys._getframe(1), error)

    def on_leave(code: CodeType, *_: object) -> None:
        if handler.wants(code):
            handler.leave(sys._getframe(1))

    monitoring.use_tool_id(tool, "tf-lint")
    monitoring.register_callback(tool, events.PY_START, on_start)
    monitoring.register_callback(tool, events.LINE, lambda *_: handler.line(sys._getframe(1)))
    monitoring.register_callback(tool, events.RAISE, on_raise)
    for event in (events.PY_RETURN, events.PY_YIELD, events.PY_UNWIND):
        monitoring.register_callback(tool, event, on_leave)
    monitoring.set_events(tool, events.PY_START | events.RAISE | events.PY_UNWIND)
    for frame in frames.outward(sys._getframe()):
        on_start(frame.f_code, 0)
    schedule.after_observing(lambda: monitoring.set_events(tool, 0))


class Tracing:
    """A trace function that passes each event on to the one that was there before, such as coverage.py's."""

    def __init__(self, handler: StatementWatcher) -> None:
        self._handler = handler
        self._thread = threading.local()
        # Files whose calls need nothing from us. It stays empty once there is another trace function to feed.
        self._ignored: set[str] = set()
        self._is_shared = False
        ignored, on_call = self._ignored, self._on_call
        self._ours: TraceFunction = lambda frame, event, argument: (
            None if frame.f_code.co_filename in ignored else on_call(frame, event, argument)
        )
        for_threads: TraceFunction | None = getattr(threading, "_trace_hook", None)

        def on_new_thread(frame: FrameType, event: str, argument: Any) -> Any:
            sys.settrace(for_threads)
            self.switch_on()
            return self._ours(frame, event, argument)

        threading.settrace(on_new_thread)
        for frame in frames.outward(sys._getframe()):
            if handler.wants(frame.f_code):
                frame.f_trace = self._local(frame.f_trace)
        self.switch_on()
        schedule.after_observing(self.switch_off)  # Python is about to empty the modules that we need.
        schedule.after_observing(lambda: threading.settrace(for_threads))  # Replays get new threads.

    def switch_on(self) -> bool:
        """Switches it on for this thread, and returns whether that changed anything."""
        current = sys.gettrace()
        if current is self._ours:
            return False
        if current is not None or self._is_shared:
            self._is_shared = True
            self._ignored.clear()
            self._thread.theirs = current
        sys.settrace(self._ours)
        return True

    def switch_off(self) -> bool:
        if sys.gettrace() is not self._ours:
            return False
        sys.settrace(getattr(self._thread, "theirs", None) if self._is_shared else None)
        return True

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        theirs = getattr(self._thread, "theirs", None)
        their_local = theirs and theirs(frame, event, argument)
        if theirs:
            self.switch_on()  # coverage.py installs itself when it is called.
        filename = frame.f_code.co_filename
        if self._handler.wants(frame.f_code):
            return self._local(their_local)
        if not self._is_shared and self._handler.ignores(filename):
            self._ignored.add(filename)
        return their_local

    def _local(self, theirs: TraceFunction | None) -> TraceFunction:
        handler = self._handler

        def local(frame: FrameType, event: str, argument: Any) -> TraceFunction:
            if theirs:
                theirs(frame, event, argument)
            if event == "line":
                handler.line(frame)
            elif event == "return":
                handler.leave(frame)
            elif event == "exception":
                handler.error(frame, argument[1].with_traceback(argument[2]))
            return local

        return local
