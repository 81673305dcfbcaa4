"""Takes real arguments from the run. Measuring waits for the end, so that it cannot disturb the program."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from runtime_checker.probe import hooks, internals
from runtime_checker.probe.bench.comparison import compare
from runtime_checker.probe.bench.modes import Call, Subject
from runtime_checker.probe.events import FunctionSeen, Progress
from runtime_checker.probe.observer import Observer, Reporter
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.stopping import stop

# A long program is stopped once no new function has turned up for this long, or sooner if all that
# were named have.
_PATIENCE_SECONDS = 10.0
_PATIENCE_WHEN_COMPLETE_SECONDS = 1.0


class Bench(Reporter):
    def __init__(self, observer: Observer, plan: Plan) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._plan = plan
        self._subjects: dict[str, Subject] = {}
        self._unseen = set(plan.bench_functions)
        self._outer_arguments: tuple[Any, ...] = ()
        self._last_news: float | None = None
        self._pid = os.getpid()

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        definition = self._observer.wrapper_of(function).definition
        is_nested = self._observer.current_trace() is not None
        if not is_nested:
            self._outer_arguments = args
            self._stop_if_seen_enough()
        if not self._wants(definition) or (is_nested and definition.kind != "keras"):
            return
        subject = self._subjects.get(definition.id)
        if subject is None:
            self._subjects[definition.id] = self._capture(definition, function, Call(args, kwargs), is_nested)
            self._unseen -= _names_of(definition)
            self._last_news = None
        elif subject.function is function and not is_nested:
            subject.add(Call(args, kwargs))

    def _wants(self, definition: FunctionSeen) -> bool:
        if self._plan.bench_functions:
            return not _names_of(definition).isdisjoint(self._plan.bench_functions)
        return (
            definition.name.endswith(".train_step") if definition.kind == "keras" else not definition.library
        )

    def _capture(self, definition: FunctionSeen, function: Any, call: Call, is_nested: bool) -> Subject:
        body = internals.plain_callable(function)
        if definition.kind == "keras":
            # Where Keras hands its step an iterator, the step itself is timed, on that Dataset's first batch.
            arguments = self._outer_arguments if is_nested else call.args
            dataset = internals.dataset_of(arguments[0]) if arguments else None
            if dataset is not None:
                *_, innermost = internals.layers_of(body)
                return Subject(definition.id, function, internals.keras_step(innermost), [], dataset)
        return Subject(definition.id, function, body, [call.copy()])

    def _stop_if_seen_enough(self) -> None:
        if not self._subjects or self._unseen:
            return
        # The clock starts at the call after a capture, so that tracing does not use up the wait.
        self._last_news = self._last_news or time.monotonic()
        patience = _PATIENCE_WHEN_COMPLETE_SECONDS if self._plan.bench_functions else _PATIENCE_SECONDS
        if time.monotonic() - self._last_news > patience:
            self.measure()
            stop(self.journal)

    def measure(self) -> None:
        subjects, self._subjects = list(self._subjects.values()), {}
        if not subjects or os.getpid() != self._pid:
            return
        hooks.remove_all()
        with _silence():
            for subject in subjects:
                try:
                    self.journal.emit(compare(subject, self._plan, self._progress(subject)))
                except Exception as error:
                    self.on_fault(error)

    def _progress(self, subject: Subject) -> Callable[[str], None]:
        name = self._observer.wrapper_of(subject.function).definition.name
        return lambda stage: self.journal.emit(Progress(f"{name}: {stage}"))


def _names_of(definition: FunctionSeen) -> set[str]:
    return {definition.name, definition.name.rpartition(".")[2]}


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """A function that prints would do so on each of hundreds of calls."""
    saved = {}
    with open(os.devnull, "w") as sink:
        for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
            with contextlib.suppress(Exception):
                stream.flush()
            saved[descriptor] = os.dup(descriptor)
            os.dup2(sink.fileno(), descriptor)
        try:
            with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
                yield
        finally:
            for descriptor, copy in saved.items():
                os.dup2(copy, descriptor)
                os.close(copy)
