"""Listens to TensorFlow: gathers each cell's traces, and notices when a graph that is out of date runs."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any

import tensorflow as tf

from runtime_checker.live import definitions
from runtime_checker.live.ingredients import Ingredient, Namespace, ingredients_of
from runtime_checker.live.staleness import Holder, Stale
from runtime_checker.probe import frames, hooks, internals
from runtime_checker.probe.events import FunctionSeen
from runtime_checker.probe.journal import MemoryJournal
from runtime_checker.probe.observer import ObservedTrace, Observer, Reporter, Wrapper
from runtime_checker.probe.signatures import brief
from runtime_checker.record import Record


@dataclass(eq=False)
class _Graph:
    wrapper: Wrapper
    converted: list[CodeType] = field(default_factory=list)
    ingredients: set[Ingredient] = field(default_factory=set)
    traced_in: int = -1
    checked_in: int = -1
    """The cell in which it was last held against the namespace: once a cell keeps loops fast."""


class GraphWatcher(Reporter):
    def __init__(self, cells: Namespace, on_stale: Callable[[list[Stale]], None]) -> None:
        self._log = MemoryJournal()
        super().__init__(self._log)
        self._observer = Observer(self._log)
        self._cells = cells
        self._on_stale = on_stale
        self._cell = 0
        self._definitions: dict[str, FunctionSeen] = {}
        self._tracing: dict[ObservedTrace, _Graph] = {}
        self._graphs: weakref.WeakKeyDictionary[Any, _Graph] = weakref.WeakKeyDictionary()
        self._fresh: weakref.WeakSet[_Graph] = weakref.WeakSet()
        self._said_in: dict[tuple[str, str, str], int] = {}
        """The cell, by whose graph it was, the name, and what that stood for by then."""

    def start(self) -> None:
        hooks.add(self)  # First, since it asks the observer which trace is ending.
        hooks.add(self._observer)
        for value in list(self._cells.values()):
            if definitions.is_a(value, internals.MAKE_FUNCTION.owner):
                for concrete in internals.cached_graphs(value):
                    if concrete not in self._graphs:
                        self._finish(_Graph(self._observer.wrapper_of(value)), value, concrete)

    def stop(self) -> None:
        hooks.remove(self._observer)
        hooks.remove(self)

    def end_cell(self) -> Record:
        """What the cell added, which is then forgotten."""
        self._cell += 1
        # A loop that makes a graph for each value of a global means each to keep its own.
        for graph in list(self._fresh):
            graph.ingredients = {i for i in graph.ingredients if i.kind == "function" or not i.change()}
        self._fresh.clear()
        events, counts = self._log.take()
        self._definitions.update((each.id, each) for each in events if isinstance(each, FunctionSeen))
        traced = {getattr(each, "function", "") for each in events}
        return Record(
            [*(self._definitions[each] for each in traced & set(self._definitions)), *events], counts
        )

    def kept_traces(self) -> set[str]:
        """Those whose graphs the user still holds. It is slow."""
        gc.collect()  # A `tf.function` is part of a cycle.
        return {trace.id for trace in self._observer.traces.values()}

    def on_conversion(self, converted: Any, original: Any) -> None:
        code = getattr(original, "__code__", None)
        if code and not frames.is_library(code.co_filename) and (graph := self._in_progress()):
            graph.converted += [] if any(code is each for each in graph.converted) else [code]

    def on_trace_end(self, request: hooks.TraceRequest, concrete: Any) -> None:
        if trace := self._observer.in_progress.get(request.graph):
            graph = self._tracing.pop(trace, None) or _Graph(trace.wrapper)
            if concrete is not None:
                self._finish(graph, request.function, concrete)
                self._fresh.add(graph)

    def on_run_start(self, concrete: Any, inputs: Any) -> None:
        graph = self._graphs.get(concrete)
        if graph is None:
            return
        if self._observer.in_progress and not tf.executing_eagerly():
            if outer := self._in_progress():
                outer.ingredients |= graph.ingredients
        elif graph.checked_in != self._cell:
            self._check(graph)

    def on_iteration(self, dataset: Any) -> None:
        stages = [dataset]
        for stage in stages:
            stages += [each for each in internals.upstream_datasets(stage) if each not in stages]
            for graph in filter(None, map(self._graphs.get, internals.callbacks_of(stage))):
                if graph.checked_in != self._cell:
                    self._check(graph)

    def _in_progress(self) -> _Graph | None:
        trace = self._observer.current_trace()
        return self._tracing.setdefault(trace, _Graph(trace.wrapper)) if trace else None

    def _finish(self, graph: _Graph, function: Any, concrete: Any) -> None:
        definition, graph.traced_in = graph.wrapper.definition, self._cell
        is_method = any(map(internals.is_decorated_method, internals.layers_of(function)))
        holder = Holder(definition, graph.wrapper.made_at, is_method)
        graph.converted += [each.__code__ for each in definitions.functions_in(function)][:1]
        # Those of the graphs that it calls come first: they were noted when their code ran.
        found = graph.ingredients | ingredients_of(concrete.graph, graph.converted, self._cells)
        graph.converted.clear()
        graph.ingredients = {
            replace(each, holders=(*each.holders, holder))
            for each in found
            # It is usual to build one pipeline after another from the same globals.
            if each.kind == "function" or definition.kind != "tf.data"
        }
        self._graphs[concrete] = graph

    def _check(self, graph: _Graph) -> None:
        graph.checked_in = self._cell
        definition, stale = graph.wrapper.definition, []
        # One warning serves a model's three steps, every Dataset, or all objects of a class.
        whose = definition.id if definition.kind == "tf.function" else definition.kind
        for each in sorted(graph.ingredients, key=lambda each: (each.kind, each.path)):
            change = each.change()
            if change and self._said_in.get(key := (whose, each.name, change.now), -1) < graph.traced_in:
                self._said_in[key] = self._cell
                values = (brief(each.was), change.now) if each.kind == "value" else None
                stale.append(
                    Stale(each.kind, each.name, each.holders, change.place, values, each.has_new_class)
                )
        if stale:
            self._on_stale(stale)
