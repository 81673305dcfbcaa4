"""Counts the calls, traces and graph runs of every `tf.function`."""

from __future__ import annotations

import itertools
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import tensorflow as tf

from runtime_checker.probe import events, frames, graphs, internals, privacy
from runtime_checker.probe.by_identity import ByIdentity
from runtime_checker.probe.causes import Blame, Explanation, TraceKey, explain
from runtime_checker.probe.events import FunctionSeen, Place
from runtime_checker.probe.hooks import Listener, TraceRequest
from runtime_checker.probe.identity import identify, model_of, parameter_aliases
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.signatures import changes, parts_of, signature_of

# Comparing with every earlier trace would make a retracing program slower still.
_TRACES_COMPARED = 16
_FIRST_MILESTONE = 6


@dataclass(eq=False)
class Wrapper:
    """One `tf.function` object."""

    definition: FunctionSeen
    calls_key: str
    made_at: tuple[Place, ...]
    history: deque[TraceKey] = field(default_factory=lambda: deque(maxlen=_TRACES_COMPARED))
    blame: Blame = field(default_factory=Blame)
    made: float = field(default_factory=time.perf_counter)
    replaced_by: str | None = None
    """The first trace of the object that seems to have taken its place."""


@dataclass(eq=False)
class ObservedTrace:
    id: str
    runs_key: str
    wrapper: Wrapper
    key: TraceKey
    explanation: Explanation
    outer: ObservedTrace | None
    started: float
    began: float = field(default_factory=time.time)
    nested_seconds: float = 0.0
    xla: bool = False
    has_run: bool = False
    takes_gradient: bool = False
    inner: set[ObservedTrace] = field(default_factory=set)


class Reporter(Listener):
    """A listener that writes to a journal."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._has_failed = False
        self._emitted: set[events.Event] = set()

    def emit_once(self, event: events.Event) -> None:
        if event not in self._emitted:
            self._emitted.add(event)
            self.journal.emit(event)

    def on_fault(self, error: Exception) -> None:
        if not self._has_failed:
            self._has_failed = True
            where = traceback.extract_tb(error.__traceback__)[-1]
            what = f"{type(error).__name__} in {where.name}"
            self.journal.emit(events.ProbeFailed(f"{what}: {privacy.message_of(error)}"))


class Observer(Reporter):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.wrappers: weakref.WeakKeyDictionary[Any, Wrapper] = weakref.WeakKeyDictionary()
        self.traces: weakref.WeakKeyDictionary[Any, ObservedTrace] = weakref.WeakKeyDictionary()
        # The same two, for each call.
        self._calls_keys: ByIdentity[str] = ByIdentity()
        self._running: ByIdentity[ObservedTrace] = ByIdentity()
        self._latest_objects: dict[str, tuple[int, ObservedTrace, int]] = {}
        """For each definition, its latest `tf.function`'s `id`, first trace and `small_constants`."""
        self.traced: set[FunctionSeen] = set()
        self._last_traced: dict[object, tuple[weakref.ref[Any], TraceKey]] = {}
        self._models: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()
        self.in_progress: dict[Any, ObservedTrace] = {}
        self._by_thread: dict[int, list[ObservedTrace]] = {}
        self._numbers = itertools.count()
        # It gets the number of training steps, whenever that has grown by half.
        self.at_milestone: Callable[[int], None] = lambda steps: None
        self.steps = 0
        """Counts the runs of graphs, and the gradients that were taken eagerly."""
        self._steps_at_new_graph = -1
        self._training_steps = 0
        self._milestone = _FIRST_MILESTONE

    def wrapper_of(self, function: Any, maker: FrameType | None = None) -> Wrapper:
        wrapper = self.wrappers.get(function)
        if wrapper is None:
            definition = identify(function, maker)
            wrapper = Wrapper(
                definition, events.calls_key(definition.id), frames.user_stack() if maker else ()
            )
            earlier = internals.cached_types(function)[-_TRACES_COMPARED:]
            wrapper.history.extend(
                TraceKey(signature_of(cached, parameter_aliases(function)), None, ()) for cached in earlier
            )
            wrapper = self.wrappers.setdefault(function, wrapper)
            self.emit_once(definition)
        return wrapper

    def current_trace(self) -> ObservedTrace | None:
        """Finds the trace that the running code belongs to, also on a replica's thread or in `init_scope`."""
        if not self.in_progress:
            return None
        if on_this_thread := self._by_thread.get(threading.get_ident()):
            return on_this_thread[-1]
        return next(filter(None, map(self.in_progress.get, internals.enclosing_graphs())), None)

    def is_tracing(self, thread: int) -> bool:
        return thread in self._by_thread

    @property
    def has_new_graph(self) -> bool:
        """Whether no step has ended since the last trace, so that a running graph is being optimised."""
        return self.steps == self._steps_at_new_graph

    def on_function(self, function: Any) -> None:
        self.wrapper_of(function, internals.maker_frame())

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        key = self._calls_keys.get(id(function)) or self._calls_key(function)
        if slot := self.journal.slots.get(key):  # Each further Python call adds 0.5% to a small step.
            slot[0][slot[1]] += 1
        else:
            self.journal.count(key)

    def _calls_key(self, function: Any) -> str:
        wrapper = self.wrapper_of(function)
        if wrapper.replaced_by:
            self.journal.emit(events.Repeated(wrapper.replaced_by, is_replacement=False))
            wrapper.replaced_by = None
        self._calls_keys.put(function, wrapper.calls_key)
        return wrapper.calls_key

    def on_concrete_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        trace = self.traces.get(concrete)
        if trace and not self.current_trace():
            self.journal.count(trace.wrapper.calls_key)

    def on_run(self, concrete: Any, result: Any) -> None:
        trace = self._running.get(id(concrete))
        if trace is None:
            return
        outer = self.current_trace() if self.in_progress else None
        if outer and not tf.executing_eagerly():
            if trace not in outer.inner:
                outer.inner.add(trace)
                outer.takes_gradient |= trace.takes_gradient
                self.journal.emit(events.Embedded(outer.id, trace.id))
            return
        if slot := self.journal.slots.get(trace.runs_key):
            slot[0][slot[1]] += 1
        else:
            self.journal.count(trace.runs_key)
        self.steps += 1
        if trace.takes_gradient:
            self._training_steps += 1
            if self._training_steps >= self._milestone:
                self._pass_milestone()
        if not trace.has_run:
            trace.has_run = True
            self.journal.emit(events.Placed(trace.wrapper.definition.id, devices_of(result, concrete)))

    def on_gradient(self, gradients: Any) -> None:
        if tf.executing_eagerly():
            self.journal.count(events.EAGER_GRADIENTS)
            self.steps += 1
            self._training_steps += 1
            if self._training_steps >= self._milestone:
                self._pass_milestone()
        elif trace := self.current_trace():
            trace.takes_gradient = True

    def _pass_milestone(self) -> None:
        self._milestone += self._milestone // 2
        self.at_milestone(self._training_steps)

    def on_retracing_warning(self, function: Any) -> None:
        if function is not None:
            self.journal.emit(events.RetracingWarned(self.wrapper_of(function).definition.id))

    def on_trace(self, request: TraceRequest) -> None:
        if request.function is None:
            return
        wrapper = self.wrapper_of(request.function)
        self.traced.add(wrapper.definition)
        context = internals.trace_context(request.options)
        key = TraceKey(
            signature_of(request.function_type, parameter_aliases(request.function)),
            context,
            frames.user_stack(),
        )
        if wrapper.history:
            explanation = explain(key, wrapper.history)
        else:
            explanation = self._explain_first(request.function, wrapper.definition, key)
        name = f"{self.journal.name}/{next(self._numbers)}"
        outer = self.current_trace()
        trace = ObservedTrace(
            name, events.runs_key(name), wrapper, key, explanation, outer, time.perf_counter()
        )
        trace.xla = internals.asks_for_xla(request.function)
        self.in_progress[request.graph] = trace
        self._by_thread.setdefault(threading.get_ident(), []).append(trace)

    def _explain_first(self, function: Any, definition: FunctionSeen, key: TraceKey) -> Explanation:
        """The first trace of this object may still repeat that of an earlier one."""
        # A library's function serves many purposes: only the same line of the user's repeats one.
        purpose = (definition.id, key.callers[:1] if definition.library else None)
        earlier = self._last_traced.get(purpose)
        self._last_traced[purpose] = (weakref.ref(function), key)
        is_remade = self._has_traced_step(function, purpose)
        if earlier is None or earlier[0]() is function or definition.kind == "tf.data":
            return Explanation("first")
        if key.context and key.context.exporting:
            return Explanation("export")
        was_dropped = earlier[0]() is None and definition.kind != "keras"
        return Explanation("recreated" if was_dropped or is_remade else "sibling", (), earlier[1].callers)

    def _has_traced_step(self, function: Any, purpose: object) -> bool:
        """Whether this is a Keras step that the same model has had before, as after another `compile`."""
        if (model := model_of(function)) is None:
            return False
        key = (purpose, function.python_function.__qualname__, id(model))
        is_known = key in self._models
        self._models[key] = model
        return is_known

    def _note_new_object(self, request: TraceRequest, trace: ObservedTrace) -> None:
        """The last object may outlive its use, in a cycle or held for a second trace, so its calls decide."""
        definition = trace.wrapper.definition
        if definition.kind != "tf.function":
            return
        constants = graphs.small_constants(request.graph)
        key, earlier, its_constants = self._latest_objects.get(definition.id, (0, None, 0))
        self._latest_objects[definition.id] = id(request.function), trace, constants
        # A function for each axis or rate cannot be made once: its graph would keep the first.
        if not earlier or trace.explanation.cause != "sibling" or constants != its_constants:
            return
        is_from_a_loop = (
            trace.wrapper.made_at
            and trace.wrapper.made_at == earlier.wrapper.made_at
            and trace.wrapper.made > earlier.started
        )
        has_same_graph = trace.xla == earlier.xla and any(
            old.outline == trace.key.outline and not changes(old.signature, trace.key.signature)
            for old in earlier.wrapper.history
        )
        if is_from_a_loop and has_same_graph:
            earlier.wrapper.replaced_by = trace.id
            self._calls_keys.forget(key)
            self.journal.emit(events.Repeated(trace.id, is_replacement=True))

    def on_trace_end(self, request: TraceRequest, concrete: Any) -> None:
        trace = self.in_progress.pop(request.graph, None)
        if trace is None:
            return
        seconds = time.perf_counter() - trace.started
        outer, trace.outer = trace.outer, None
        if outer:
            outer.nested_seconds += seconds
        thread = threading.get_ident()
        self._by_thread[thread] = [
            other for other in self._by_thread[thread] if other.started < trace.started
        ]
        if not self._by_thread[thread]:
            del self._by_thread[thread]
        if concrete is not None:
            self.traces[concrete] = trace
            trace.key.outline = graphs.outline(request.graph)
            trace.wrapper.history.append(trace.key)
            self._running.put(concrete, trace)
            if trace.wrapper.definition.kind != "tf.data":
                self._steps_at_new_graph = self.steps
            if len(trace.wrapper.history) == 1 and not outer:
                self._note_new_object(request, trace)
        blamed = trace.wrapper.blame.assign(trace.key.signature, trace.explanation.changes)
        self.journal.emit(
            events.Traced(
                id=trace.id,
                function=trace.wrapper.definition.id,
                seconds=max(0.0, seconds - trace.nested_seconds),
                failed=concrete is None,
                nested=outer is not None,
                xla=trace.xla,
                cause=trace.explanation.cause,
                changes=trace.explanation.changes,
                callers=trace.key.callers,
                earlier_callers=trace.explanation.earlier_callers,
                made_at=trace.wrapper.made_at,
                began=trace.began,
                elapsed=seconds,
                blamed=blamed if trace.explanation.cause == "arguments" else (),
                arguments=parts_of(trace.key.signature, request.function, request.function_type),
                has_other_ops=len({trace.key.outline, trace.explanation.earlier_outline} - {None}) > 1,
            )
        )


def devices_of(result: Any, concrete: Any = None) -> tuple[str, ...]:
    """Names the devices that hold a call's results and its graph's variables, as in `CPU:0`."""
    holders = tf.nest.flatten(result, expand_composites=True)
    if concrete is not None:
        holders += [capture for capture in concrete.graph.external_captures if capture.dtype == tf.resource]
    devices = {
        holder.device.rpartition("device:")[2] for holder in holders if internals.is_eager_tensor(holder)
    }
    return tuple(sorted(devices - {""}))
