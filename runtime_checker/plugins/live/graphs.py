"""Gathers each cell's traces, and says when a graph runs that the cells have put out of date."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from runtime_checker.plugins.live import definitions
from runtime_checker.plugins.live.bindings import Bindings
from runtime_checker.plugins.live.ingredients import Ingredient, Ingredients, Namespace
from runtime_checker.plugins.live.staleness import Holder, Stale
from runtime_checker.probe import frames, hooks, internals
from runtime_checker.probe.events import FunctionSeen, Place
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.frozen.recording import Graph, Recording
from runtime_checker.probe.journal import MemoryJournal
from runtime_checker.probe.observer import Observer
from runtime_checker.probe.shape_reads import ShapeReads
from runtime_checker.probe.values import is_a
from runtime_checker.records.record import Record


@dataclass(eq=False)
class _Standing:
    """What a graph has of the notebook, and whether that is still so."""

    ingredients: set[Ingredient] = field(default_factory=set)
    traced_in: int = -1
    checked_in: int = -1
    """The cell in which it was last held against the namespace: once a cell keeps loops fast."""
    ran_stale_at: tuple[Place, ...] | None = None
    """The calls that last ran it while it was out of date."""


class GraphWatcher(Recording):
    """A second trace would run the user's Python in a kernel that goes on, so the cells' edits judge."""

    def __init__(
        self, cells: Namespace, bindings: Bindings, on_stale: Callable[[list[Stale], tuple[Place, ...]], None]
    ) -> None:
        self._log = MemoryJournal()
        super().__init__(Observer(self._log))
        self._shape_reads = ShapeReads(self._observer)
        self._cells = cells
        self._bindings = bindings
        self._ingredients = Ingredients(cells, bindings)
        self._on_stale = on_stale
        self._cell = 0
        self._sources_read_in = -1
        self._definitions: dict[str, FunctionSeen] = {}
        self._standings: weakref.WeakKeyDictionary[Graph, _Standing] = weakref.WeakKeyDictionary()
        self._fresh: weakref.WeakSet[_Standing] = weakref.WeakSet()
        self._said_in: dict[tuple[str, str, str], int] = {}
        """The cell, by whose graph it was, the name, and what that stood for by then."""

    def start(self) -> None:
        hooks.add(self)  # First, since it asks the observer which trace is ending.
        hooks.add(self._observer)
        hooks.add(self._shape_reads)
        self._ingredients.note_definitions()
        for value in list(self._cells.values()):
            if is_a(value, internals.FUNCTION_CLASS):
                for concrete in internals.cached_graphs(value):
                    if concrete not in self.graphs:
                        self.adopt(value, concrete)

    def stop(self) -> None:
        hooks.remove(self._shape_reads)
        hooks.remove(self._observer)
        hooks.remove(self)

    def end_cell(self) -> Record:
        """Returns the events that the cell added, and forgets them."""
        self._cell += 1
        # A loop that makes a graph for each value of a global means each to keep its own.
        for fresh in list(self._fresh):
            fresh.ingredients = {i for i in fresh.ingredients if i.kind == "function" or not i.difference()}
        self._fresh.clear()
        self._ingredients.note_definitions()
        events, counts = self._log.take()
        self._definitions.update((event.id, event) for event in events if isinstance(event, FunctionSeen))
        traced = {getattr(event, "function", "") for event in events}
        return Record(
            [*(self._definitions[function] for function in traced & set(self._definitions)), *events], counts
        )

    def kept_traces(self) -> set[str]:
        """Returns the traces whose graphs the user still holds. It is slow."""
        gc.collect()  # A `tf.function` is part of a cycle.
        return {trace.id for trace in self._observer.traces.values()}

    def still_stale(self) -> Iterator[tuple[list[Stale], tuple[Place, ...]]]:
        """Yields what is old in each graph that ran out of date and still is, with its last call."""
        if any(standing.ran_stale_at is not None for standing in self._standings.values()):
            gc.collect()
        for standing in [self._standing(graph) for graph in self.graphs.values()]:
            if standing.ran_stale_at is not None and (stale := self._stale_in(standing)):
                yield stale, standing.ran_stale_at

    def on_trace(self, request: hooks.TraceRequest) -> None:
        if self._sources_read_in != self._cell:
            self._sources_read_in = self._cell
            syntax.forget_sources()

    def embedded(self, inner: Graph, outer: Graph) -> None:
        self._standing(outer).ingredients |= self._standing(inner).ingredients

    def recorded(self, graph: Graph) -> None:
        standing, function, definition = self._standing(graph), graph.source(), graph.wrapper.definition
        standing.traced_in = self._cell
        self._fresh.add(standing)
        is_method = any(map(internals.is_decorated_method, internals.layers_of(function)))
        holder = Holder(definition, graph.wrapper.made_at, is_method)
        *_, body = internals.layers_of(function)
        roots = list(definitions.functions_in(internals.data_callback(body) or function))
        found = self._ingredients.of(graph.reads, roots, standing.ingredients)
        # It is usual to build one pipeline after another from the same globals.
        is_data = definition.kind == "tf.data"
        standing.ingredients = {
            replace(
                ingredient,
                holders=(*ingredient.holders, holder),
                needs_edit=ingredient.needs_edit or (is_data and ingredient.kind != "function"),
            )
            for ingredient in found
        }

    def used(self, graph: Graph, concrete: Any) -> None:
        standing = self._standing(graph)
        if standing.checked_in == self._cell:
            return
        standing.checked_in = self._cell
        if not (stale := self._stale_in(standing)):
            return
        standing.ran_stale_at, definition, news = frames.user_stack(), graph.wrapper.definition, []
        # One warning serves a model's three steps, every Dataset, or all objects of a class.
        whose = definition.id if definition.kind == "tf.function" else definition.kind
        for outdated in stale:
            if self._said_in.get(key := (whose, outdated.name, outdated.now), -1) < standing.traced_in:
                self._said_in[key] = self._cell
                news.append(outdated)
        if news:
            self._on_stale(news, standing.ran_stale_at)

    def _standing(self, graph: Graph) -> _Standing:
        return self._standings.get(graph) or self._standings.setdefault(graph, _Standing())

    def _stale_in(self, standing: _Standing) -> list[Stale]:
        ingredients = sorted(standing.ingredients, key=lambda part: (part.kind, part.path))
        return [stale for ingredient in ingredients if (stale := ingredient.staleness(self._bindings))]
