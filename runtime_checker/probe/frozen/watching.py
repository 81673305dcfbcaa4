"""Reads again, before a graph's runs, the Python state that its trace used."""

from __future__ import annotations

import time
from types import MethodType
from typing import Any

from runtime_checker.probe import frames, internals, values
from runtime_checker.probe.by_identity import ByIdentity
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.frozen.crashes import Crashes
from runtime_checker.probe.frozen.recording import Change, Graph, Recording
from runtime_checker.probe.frozen.slots import Kept
from runtime_checker.probe.observer import Observer
from runtime_checker.probe.replay import schedule
from runtime_checker.probe.values import UNKNOWN, is_a

# After these runs, a graph is checked so seldom that checking takes only this share of the time.
_RUNS_ALL_CHECKED = 32
_SHARE_OF_TIME = 0.002


class Recorder(Recording):
    """Notes each value that had changed when a graph ran, for a second trace after the program to judge."""

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        self._crashes = Crashes(self)
        self._latest: dict[str, Graph] = {}
        self._seldom_checked: ByIdentity[Graph] = ByIdentity()
        self._held: dict[str, tuple[Graph, list[Any]]] = {}
        """For each definition, one graph and what a second trace of it needs."""

    def recorded(self, graph: Graph) -> None:
        reads = graph.reads.by_slot.values()
        graph.watched = {read: read.was.fingerprint for read in reads if not read.is_written}
        graph.seed = slots.global_seed()
        self._excuse_earlier(graph)
        self._crashes.note_stores(graph)

    def on_error(self, error: Exception, function: Any) -> None:
        if function is not None:
            self._crashes.note_error(error, self._observer.wrapper_of(function).definition)

    def _excuse_earlier(self, graph: Graph) -> None:
        """A loop that makes a new function for each value means each to keep its own."""
        definition = graph.definition.id
        earlier, self._latest[definition] = self._latest.get(definition), graph
        if earlier and earlier.wrapper is not graph.wrapper:
            for read in list(earlier.watched):
                again = graph.reads.by_slot.get(read.slot)
                if again and again.was.fingerprint != read.was.fingerprint:
                    del earlier.watched[read]

    def on_run_start(self, concrete: Any, inputs: Any) -> None:
        """Most runs are only counted, with no further call: each would add 0.5% to a small step."""
        graph = self._seldom_checked.get(id(concrete))
        if graph and not self._observer.in_progress and time.perf_counter() < graph.next_check:
            graph.runs += 1
        else:
            super().on_run_start(concrete, inputs)
            if (graph := self.graphs.get(concrete)) and graph.mode is not None:
                self._check_mode(graph, concrete)

    def _check_mode(self, graph: Graph, concrete: Any) -> None:
        """At the first call, Keras 3 may still have the mode that the trace gave to its last layer."""
        mode = internals.keras_training_mode()
        if graph.has_been_called and not graph.in_other_mode and mode not in (None, graph.mode):
            graph.in_other_mode = Change(Kept(mode), next(iter(frames.user_stack()), None))
            self._hold(graph, concrete)
        graph.has_been_called = True

    def used(self, graph: Graph, concrete: Any) -> None:
        # It is usual to build one pipeline after another from the same names.
        if graph.is_callback and not graph.runs:
            graph.watched = {read: slots.fingerprint(read.slot.get()) for read in graph.watched}
        graph.runs += 1
        started = time.perf_counter()
        if started < graph.next_check:
            return
        if graph.runs > 1 and not graph.reseeded and (seed := slots.global_seed()) != graph.seed:
            graph.reseeded = Change(Kept(seed), next(iter(frames.user_stack()), None))
        had_changes = bool(graph.changes)
        for read, before in list(graph.watched.items()):
            value = read.slot.get()
            if value is not UNKNOWN and (now := slots.fingerprint(value)) != before:
                if now == read.was.fingerprint or _is_filled_in(read.was.get(), value):
                    graph.watched[read] = now
                elif graph.watched.pop(read, None) is not None:
                    graph.changes[read] = Change(Kept(value), next(iter(frames.user_stack()), None))
        if graph.needs_second_trace and (graph.runs <= 2 or had_changes != bool(graph.changes)):
            self._hold(graph, concrete)
        if graph.runs > _RUNS_ALL_CHECKED:
            self._seldom_checked.put(concrete, graph)
            graph.next_check = started + (time.perf_counter() - started) / _SHARE_OF_TIME

    def _hold(self, graph: Graph, concrete: Any) -> None:
        """The owner may be a local of `main()`. Holding more than one for each definition would be a leak."""
        if not self._held:
            schedule.after_program(self._judge)
        definition = graph.definition.id
        earlier, _ = self._held.setdefault(definition, (graph, []))
        needed = [concrete, graph.source(), *(slot.root() for slot in graph.reads.by_slot)]
        if not graph.is_callback and graph.source():
            needed += [internals.plain_callable(graph.source()), *_object_arguments(graph)]
        # Holding an object would put off its `__del__`, which the program may count on.
        owners = (value.__self__ if is_a(value, MethodType) else value for value in needed)
        has_finalizer = any(values.has_users_method(owner, "__del__") for owner in owners)
        if (graph.changes or not earlier.changes) and not has_finalizer:
            self._held[definition] = graph, needed

    def _judge(self) -> None:
        from runtime_checker.probe.frozen.findings import report_all

        report_all(dict(self.graphs), self)


def _object_arguments(graph: Graph) -> list[Any]:
    references = map(internals.weak_reference, internals.parameter_types(graph.function_type).values())
    return [reference() for reference in references if reference]


def _is_filled_in(was: Any, now: Any) -> bool:
    """Whether it looks like a cache or a lazily made object, which other code has filled since."""
    if is_a(was, dict) and is_a(now, dict):
        return all(key in now and slots.fingerprint(now[key]) == slots.fingerprint(was[key]) for key in was)
    return was is None and not slots.is_plain(now)
