"""Counts XLA's compilations. It compiles a graph for each new set of shapes, which no trace shows."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from runtime_checker.probe import frames, graphs, hooks, internals
from runtime_checker.probe.events import Compiled, FunctionSeen
from runtime_checker.probe.observer import ObservedTrace, Observer, Reporter
from runtime_checker.probe.signatures import hidden_keywords

_SHAPES_COUNTED = 10_000
# No compilation is quicker than this, so quicker calls need no look at the machine code.
_QUICKEST_COMPILATION = 0.01
Shapes = tuple[tuple[int, ...], ...]


@dataclass
class _CompiledGraph:
    """A graph that holds code for XLA. `is_open` says whether the shapes which reach that code can vary.

    `fetches` says that it takes its batches from an iterator, so that their shapes never reach Python.
    """

    function: FunctionSeen
    is_open: bool
    fetches: bool
    seen: set[Shapes] = field(default_factory=set)
    latest: Shapes = ()


def _compiled_parts(trace: ObservedTrace) -> Iterator[ObservedTrace]:
    if trace.xla:
        yield trace
    else:
        for inner in trace.inner:
            yield from _compiled_parts(inner)


def _machine_code() -> str | None:
    """Reads how much executable memory the process has, on Linux. Compiling for a CPU adds to it."""
    try:
        with open("/proc/self/status", encoding="ascii", errors="replace") as status:
            return next((line for line in status if line.startswith("VmLib:")), None)
    except OSError:
        return None


class CompilationCounter(Reporter):
    is_dormant = True

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._open: weakref.WeakSet[ObservedTrace] = weakref.WeakSet()
        self._graphs: weakref.WeakKeyDictionary[Any, _CompiledGraph] = weakref.WeakKeyDictionary()
        self._compiling: dict[int, tuple[int, Shapes, float]] = {}
        self._code: str | None = None
        self._code_read_at = 0.0

    def on_trace_end(self, request: Any, concrete: Any) -> None:
        trace = self._observer.in_progress.get(request.graph)
        if trace is None or concrete is None:
            return
        if any(not tensor.shape.is_fully_defined() for tensor in concrete.inputs):
            self._open.add(trace)
        if parts := list(_compiled_parts(trace)):
            definitions = (part.wrapper.definition for part in parts)
            owners = [seen for seen in definitions if not seen.library or seen.kind == "keras"]
            owner = min(owners, key=lambda seen: (seen.library, seen.id), default=trace.wrapper.definition)
            is_open = any(part in self._open for part in parts)
            ops = graphs.with_nested(request.graph.get_operations()) if is_open else ()
            fetches = any("IteratorGetNext" in op.type for op in ops)
            self._graphs[concrete] = _CompiledGraph(owner, is_open, fetches)
            hooks.wake(self)

    def on_run_start(self, concrete: Any, inputs: Any) -> None:
        graph = self._graphs.get(concrete)
        if graph is None or (graph.seen and not graph.is_open) or not tf.executing_eagerly():
            return
        shapes = tuple(
            internals.shape_of(tensor) if internals.is_eager_tensor(tensor) else () for tensor in inputs
        )
        if graph.fetches and time.time() - self._code_read_at > _QUICKEST_COMPILATION:
            self._has_new_code()  # What the program has loaded since is not this call's.
        if graph.fetches or (shapes not in graph.seen and len(graph.seen) < _SHAPES_COUNTED):
            self._compiling[threading.get_ident()] = (id(concrete), shapes, time.time())
        elif self._compiling:
            self._compiling.pop(threading.get_ident(), None)  # Left by a call that raised.

    def on_run(self, concrete: Any, result: Any) -> None:
        pending = self._compiling.get(threading.get_ident()) if self._compiling else None
        if pending is None or pending[0] != id(concrete):
            return
        _, shapes, began = self._compiling.pop(threading.get_ident())
        seconds, graph = max(0.0, time.time() - began), self._graphs[concrete]
        is_slow_fetch = graph.fetches and seconds > _QUICKEST_COMPILATION
        if not (is_slow_fetch and self._has_new_code()) and shapes in graph.seen:
            return
        names, hidden = internals.argument_names(concrete), hidden_keywords(concrete.function_type)
        changed = (n for n, before in enumerate(graph.latest[: len(names)]) if before != shapes[n])
        varied = tuple(dict.fromkeys(hidden.get(names[n], names[n]) for n in changed))
        callers = frames.user_stack()[:1]
        is_first, process = not graph.seen, self.journal.name
        self.journal.emit(
            Compiled(graph.function.id, began, seconds, is_first, varied, callers, process, graph.fetches)
        )
        graph.seen.add(shapes)
        graph.latest = shapes

    def _has_new_code(self) -> bool:
        before, self._code, self._code_read_at = self._code, _machine_code(), time.time()
        return before != self._code
