"""Keeps a sample of the program's calls, for the proofs that follow its end."""

from __future__ import annotations

import sys
import weakref
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from runtime_checker.probe import frames, hooks, internals
from runtime_checker.probe.events import Place
from runtime_checker.probe.hooks import TraceRequest
from runtime_checker.probe.observer import Observer, Reporter
from runtime_checker.probe.proofs.first_calls import Makers
from runtime_checker.probe.proofs.steps import Steps
from runtime_checker.probe.replay.calls import Call, KeptCalls


@dataclass(frozen=True)
class Sample:
    """A call of one `tf.function` object, with the default summary writer that was set around it."""

    function: Any
    call: Call
    summaries: dict[str, Any]


class Capture(Reporter):
    def __init__(self, observer: Observer) -> None:
        super().__init__(observer.journal)
        self.observer = observer
        self.makers = Makers()
        self.steps = Steps(observer.journal)
        hooks.add(self.steps)
        # The ids of the functions whose graphs the program also uses in other ways than by calling them.
        self.used_as_graphs: set[str] = set()
        # By the function's id: the user's lines that led to its calls.
        self.callers: dict[str, set[Place]] = defaultdict(set)
        self._kept: weakref.WeakKeyDictionary[Any, tuple[KeptCalls, dict[str, Any]]] = (
            weakref.WeakKeyDictionary()
        )
        # The latest of each definition stays alive, with its instance: it may be a local of `main()`.
        self._latest: dict[str, tuple[Any, Any]] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._kept) or self.steps.has_calls

    def samples(self, definition: str) -> list[Sample]:
        wrappers = self.observer.wrappers
        return [
            Sample(function, call, summaries)
            for function, (calls, summaries) in list(self._kept.items())
            if wrappers[function].definition.id == definition
            for call, _ in calls.sample()
        ]

    def on_function(self, function: Any) -> None:
        self._latest.pop(self.observer.wrapper_of(function).definition.id, None)

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        definition = self.observer.wrapper_of(function).definition
        if definition.library or definition.kind != "tf.function":
            return
        self.callers[definition.id].update(frames.user_stack())
        if self.observer.current_trace():
            return
        if not tf.executing_eagerly():
            self.used_as_graphs.add(definition.id)
            return
        if function not in self._kept:
            self._kept[function] = (KeptCalls(function.input_signature is not None), {})
        if self._latest.get(definition.id, (None,))[0] is not function:
            self._latest[definition.id] = (function, internals.plain_callable(function))
        calls, summaries = self._kept[function]
        # A Python step or switch is left out: the proof must notice that a graph would freeze it.
        settings = vars(internals.SUMMARY_STATE).items()
        summaries.update(
            (name, value) for name, value in settings if not isinstance(value, (int, type(None)))
        )
        calls.add(Call(args, kwargs))

    def on_concrete_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if trace := self.observer.traces.get(concrete):
            self.used_as_graphs.add(trace.wrapper.definition.id)

    def on_trace(self, request: TraceRequest) -> None:
        is_asked_for = request.function is not None and any(
            frame.f_code.co_name == "get_concrete_function" and frame.f_locals.get("self") is request.function
            for frame in frames.outward(sys._getframe())
        )
        if is_asked_for and not internals.trace_context(request.options).exporting:
            self.used_as_graphs.add(self.observer.wrapper_of(request.function).definition.id)

    def on_variable(self) -> None:
        if self.observer.in_progress:
            self.makers.note(sys._getframe())
