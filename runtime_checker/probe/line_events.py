"""Delivers the lines that chosen functions run: by `sys.monitoring` if there is one, else `sys.settrace`."""

from __future__ import annotations

import atexit
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Protocol

from runtime_checker.probe import frames

TraceFunction = Callable[[FrameType, str, Any], Any]


class LineHandler(Protocol):
    """Its methods must not raise."""

    def wants(self, code: CodeType) -> bool: ...

    def line(self, frame: FrameType) -> None: ...

    def leave(self, frame: FrameType) -> None: ...

    def error(self, frame: FrameType, error: BaseException) -> None: ...


def start(handler: LineHandler) -> Tracing | None:
    """Returns the trace function's switch, or None where lines cost nothing outside the chosen functions."""
    monitoring = getattr(sys, "monitoring", None)
    free = [tool for tool in (4, 3) if monitoring.get_tool(tool) is None] if monitoring else []
    if free:
        _monitor(monitoring, free[0], handler)
        return None
    return Tracing(handler)


def _monitor(monitoring: Any, tool: int, handler: LineHandler) -> None:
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
    atexit.register(monitoring.set_events, tool, 0)


class Tracing:
    """A trace function slows every Python call, so it is switched off while a finished graph is called.

    It passes each event on to the trace function that was there before, such as coverage.py's.
    """

    def __init__(self, handler: LineHandler) -> None:
        self._handler = handler
        self._thread = threading.local()
        self._ours = self._on_call
        for_threads: TraceFunction | None = getattr(threading, "_trace_hook", None)

        def on_new_thread(frame: FrameType, event: str, argument: Any) -> Any:
            self._thread.theirs = for_threads
            return self._on_call(frame, event, argument)

        threading.settrace(on_new_thread)
        for frame in frames.outward(sys._getframe()):
            if handler.wants(frame.f_code):
                frame.f_trace = self._local(frame.f_trace)
        self.switch(on=True)
        atexit.register(self.switch, on=False)  # Python is about to empty the modules that we need.

    def switch(self, on: bool) -> bool:
        """For this thread. Returns whether it was on."""
        current = sys.gettrace()
        was_on = current is self._ours
        if on and not was_on:
            self._thread.theirs = current
            sys.settrace(self._ours)
        elif was_on and not on:
            sys.settrace(self._thread.theirs)
        return was_on

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        theirs = self._thread.theirs
        their_local = theirs and theirs(frame, event, argument)
        if (current := sys.gettrace()) is not self._ours:
            # coverage.py installs itself when it is called.
            self._thread.theirs = theirs and current
            sys.settrace(self._ours)
        return self._local(their_local) if self._handler.wants(frame.f_code) else their_local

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
