"""Records each exception with the user's lines that raised it, and those that it blames."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Raised
from runtime_checker.probe.observer import Observer, Reporter

_QUOTED_FRAME = re.compile(r'^[^\S\n]*File "([^"\n]+)", line (\d+).*$', re.MULTILINE)
# What follows these words is the stack of an op or tensor, not that of the error.
_ORIGIN = re.compile(r"was defined here|defined at \(most recent call last\)|op is created at")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MESSAGE_LIMIT = 4000
_REPEATS_RECORDED = 6


def describe(error: BaseException, callers: Iterable[tuple[str, int | None]] = ()) -> Raised:
    """`callers` are the frames outside the one that has caught the error."""
    types = [each.__name__ for each in type(error).__mro__[:-1]]
    message, stack = internals.autograph_cause(error) or ("", [])
    if message:
        # AutoGraph re-raises some errors as `StagingError`, and names the true type only here.
        true_type, _, message = message.partition(": ")
        types = [true_type, *(name for name in types if name != true_type)]
    message = _COLOUR.sub("", message or str(error))
    raised_at = [
        (entry.tb_frame.f_code.co_filename, entry.tb_lineno) for entry in frames.entries(error.__traceback__)
    ]
    marker = _ORIGIN.search(message)
    quoted = _QUOTED_FRAME.findall(message, marker.end()) if marker else []
    message = re.sub(r"\n\s*\n", "\n", _QUOTED_FRAME.sub("", message)).strip()
    if len(message) > _MESSAGE_LIMIT:
        message = f"{message[: _MESSAGE_LIMIT // 2]}\n...\n{message[-_MESSAGE_LIMIT // 2 :]}"
    return Raised(
        tuple(types),
        message,
        frames.user_places([*stack, *reversed(raised_at), *callers]),
        frames.user_places((frames.completed(filename), int(line)) for filename, line in reversed(quoted)),
    )


class ErrorLog(Reporter):
    def __init__(self, observer: Observer) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._seen: Counter[object] = Counter()

    def on_error(self, error: Exception, function: Any) -> None:
        name = None if function is None else self._observer.wrapper_of(function).definition.id
        self.record(error, (name, frames.user_stack()[:1]), name)

    def record(self, error: Exception, where: object, function: str | None = None) -> None:
        """A program that raises in a loop is recorded only the first few times `where` sees that type."""
        self._seen[where, type(error)] += 1
        if self._seen[where, type(error)] <= _REPEATS_RECORDED:
            self.journal.emit(replace(describe(error, frames.live_lines()), function=function))

    def watch_uncaught(self) -> None:
        print_error = sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, _: object) -> None:
            if isinstance(error, KeyboardInterrupt):
                return  # tf-lint reports that the program was stopped.
            frames.hide_own_frames(error)
            try:
                self.journal.emit(replace(describe(error), uncaught=True))
            except Exception as fault:
                self.on_fault(fault)
            print_error(kind, error, error.__traceback__)

        sys.excepthook = hook
