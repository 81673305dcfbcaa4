"""Notes what each trace read, and says when its graph is used. `verify` and the notebook build on it."""

from __future__ import annotations

import sys
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from runtime_checker.probe import hooks, internals
from runtime_checker.probe.events import FunctionSeen, Place
from runtime_checker.probe.frozen.reads import Frames, Read, Reads, files_around, reads_of
from runtime_checker.probe.frozen.slots import Kept
from runtime_checker.probe.graphs import stack_of, with_nested
from runtime_checker.probe.observer import ObservedTrace, Observer, Reporter, Wrapper


@dataclass(frozen=True)
class Change:
    """A value that had changed when the graph ran. Whether the graph depends on it is not known yet."""

    now: Kept
    ran_at: Place | None


@dataclass(eq=False)
class Graph:
    """What is known of one graph. It keeps none of the program's objects alive."""

    wrapper: Wrapper
    definition: FunctionSeen
    """For Keras's own wrapper around a model's step, that step."""
    frames: Frames | None
    callers: tuple[Place, ...] = ()
    reads: Reads = field(default_factory=Reads)
    inner: weakref.WeakSet[Any] = field(default_factory=weakref.WeakSet)
    """The `tf.function`s that it calls."""
    source: Callable[[], Any] = lambda: None
    """Its `tf.function`, or what holds a Dataset's callback."""
    function_type: Any = None
    seconds: float = 0.0
    watched: dict[Read, object] = field(default_factory=dict)
    """The reads that have not changed so far, with their fingerprints."""
    changes: dict[Read, Change] = field(default_factory=dict)
    seed: int | None = None
    """The global seed at the trace."""
    reseeded: Change | None = None
    mode: bool | None = None
    """The `training` that a Keras layer around it had at the trace."""
    has_been_called: bool = False
    in_other_mode: Change | None = None
    runs: int = 0
    next_check: float = 0.0

    @property
    def is_callback(self) -> bool:
        return self.definition.kind == "tf.data"

    @property
    def repeats(self) -> bool:
        """Whether it ran more often than its Python did. A callback runs for each element."""
        return self.runs >= (1 if self.is_callback else 2)

    @property
    def needs_second_trace(self) -> bool:
        return bool(self.changes or self.in_other_mode) or (self.repeats and self.reads.has_users_code)


class Recording(Reporter):
    """Makes a `Graph` for each trace. It must hear of a trace's end before the observer does.

    It only reads: it runs none of the program's code, and keeps none of its objects alive.
    """

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._tracing: dict[ObservedTrace, Graph] = {}
        self.graphs: weakref.WeakKeyDictionary[Any, Graph] = weakref.WeakKeyDictionary()

    def recorded(self, graph: Graph) -> None:
        """A graph's reads are complete."""

    def embedded(self, inner: Graph, outer: Graph) -> None:
        """A graph is called by another that is being traced."""

    def used(self, graph: Graph, concrete: Any) -> None:
        """A graph is about to run, or a Dataset that calls it is about to be read."""

    def adopt(self, function: Any, concrete: Any) -> None:
        """Records a graph whose trace nobody saw. Its ops still show the lines that ran."""
        wrapper = self._observer.wrapper_of(function)
        graph = Graph(wrapper, wrapper.definition, None, source=weakref.ref(function))
        graph.reads = reads_of(function, Frames())
        stacks = [set(stack_of(op)) for op in with_nested(concrete.graph.get_operations())]
        callers = set.intersection(*stacks) if stacks else set()  # They only asked for the trace.
        graph.reads.note_ran({place: set() for stack in stacks for place in stack - callers})
        self.graphs[concrete] = graph
        self.recorded(graph)

    def _in_progress(self) -> Graph | None:
        trace = self._observer.current_trace()
        return self._graph_of(trace) if trace else None

    def _graph_of(self, trace: ObservedTrace) -> Graph:
        if trace not in self._tracing:
            self._tracing[trace] = Graph(trace.wrapper, trace.wrapper.definition, Frames(), trace.key.callers)
            self._tracing[trace].mode = internals.keras_training_mode()
        return self._tracing[trace]

    def on_op(self) -> None:
        if (graph := self._in_progress()) and graph.frames:
            graph.frames.add_stack()

    def on_conversion(self, converted: Any, original: Any) -> None:
        if (graph := self._in_progress()) and graph.frames:
            graph.frames.add_converted(original)

    def on_trace_end(self, request: hooks.TraceRequest, concrete: Any) -> None:
        trace = self._observer.in_progress.get(request.graph)
        if trace is None:
            return
        graph = self._graph_of(trace)
        del self._tracing[trace]
        if graph.frames is None or concrete is None:
            return
        seen, graph.frames, inherited = graph.frames, None, graph.reads
        graph.seconds = time.perf_counter() - trace.started
        graph.source, graph.function_type = weakref.ref(request.function), request.function_type
        graph.reads = reads_of(request.function, seen)
        graph.reads.include(inherited)
        self.graphs[concrete] = graph
        self.recorded(graph)

    def on_run_start(self, concrete: Any, inputs: Any) -> None:
        graph = self.graphs.get(concrete)
        if graph is None:
            return
        if not self._observer.in_progress or tf.executing_eagerly():
            self.used(graph, concrete)
        elif outer := self._in_progress():
            outer.reads.include(graph.reads, files_around(sys._getframe()))
            if graph.definition.kind == "keras" and outer.definition.library:
                outer.definition = graph.definition
            outer.inner.update(filter(None, [graph.source(), *graph.inner]))
            self.embedded(graph, outer)

    def on_iteration(self, dataset: Any) -> None:
        for wrapped in _callbacks_behind(dataset):
            if graph := self.graphs.get(wrapped.function):
                graph.source = weakref.ref(wrapped)
                self.used(graph, wrapped.function)


def _callbacks_behind(dataset: Any) -> Iterator[Any]:
    """Yields the `wrapped_callbacks` of every stage of a pipeline."""
    seen, waiting = set(), [dataset]
    for stage in waiting:
        if id(stage) not in seen:
            seen.add(id(stage))
            waiting += internals.upstream_datasets(stage)
            yield from internals.wrapped_callbacks(stage)
