"""What a run showed, put together from the probe's events and counts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from runtime_checker.probe import events
from runtime_checker.probe.events import Compiled, Event, Fact, FactKind, FunctionSeen, Traced
from runtime_checker.wording import times

AnyEvent = TypeVar("AnyEvent", bound=Event)

NEW_OBJECT = ("first", "recreated", "sibling")
# A `tf.function` for each of a few models is a design, and so is one for each fold that is called often.
_FEW_OBJECTS = 2
_FEW_CALLS = 4
# Fine-tuning compiles a model a few times, and a program has a few pipelines or models.
_MANY_COMPILES, _MANY_COMPILES_IN_A_LOOP = 5, 3
_MANY_OBJECTS = 10
# Keras traces and compiles a step once more for a short last batch.
_SHAPES_OF_A_KERAS_STEP = 2


@dataclass(frozen=True)
class FunctionRecord:
    """What the run showed of one definition, over all the `tf.function` objects that wrap it."""

    definition: FunctionSeen
    calls: int
    traces: tuple[Traced, ...]
    devices: tuple[str, ...]
    compilations: tuple[Compiled, ...] = ()
    warnings: int = 0
    # How often the whole program ran a graph, or took a gradient eagerly.
    program_steps: int = 0

    @property
    def first_traces(self) -> list[Traced]:
        """Picks the first trace of each `tf.function` object that the program called itself."""
        return [trace for trace in self.traces if trace.cause in NEW_OBJECT and not trace.nested]

    @property
    def objects(self) -> int:
        return max(1, len(self.first_traces))

    @property
    def is_made_too_often(self) -> bool:
        """Whether its objects are dropped after a few calls, or many are each called only once."""
        if any(trace.cause == "recreated" for trace in self.traces):
            return self.calls <= _FEW_CALLS * self.objects
        return self.objects > _FEW_OBJECTS and self.calls <= self.objects

    @cached_property
    def retraces(self) -> tuple[Traced, ...]:
        """Picks the traces that the user could avoid."""
        remade = {trace.id for trace in self._remade()}
        return tuple(trace for trace in self.traces if trace.cause == "arguments" or trace.id in remade)

    def _remade(self) -> list[Traced]:
        """Picks the traces of objects that the program had no need to make again."""
        recreated = [trace for trace in self.traces if trace.cause == "recreated"]
        if self.definition.kind == "tf.function":
            siblings = [trace for trace in self.first_traces if trace.cause == "sibling"]
            return recreated + (siblings if self.is_made_too_often else [])
        by_callers = defaultdict(list)
        for trace in self.first_traces:
            by_callers[trace.callers].append(trace)
        # A model or a pipeline for each fold or epoch has many steps to show for its trace.
        for_each_step = [
            trace
            for traces in by_callers.values()
            if len(traces) >= _MANY_OBJECTS and self.program_steps <= _FEW_CALLS * len(traces)
            for trace in traces[1:]
        ]
        from_one_line = max(Counter(trace.callers for trace in recreated).values(), default=0)
        is_often = len(recreated) + 1 >= _MANY_COMPILES or from_one_line + 1 >= _MANY_COMPILES_IN_A_LOOP
        return for_each_step + (recreated if is_often else [])

    @property
    def has_usual_shapes(self) -> bool:
        """Whether it is a Keras step that met no more shapes than a short last batch explains."""
        shapes = self.objects + sum(trace.cause == "arguments" for trace in self.traces)
        shapes += sum(not compiled.is_first for compiled in self.compilations)
        return self.definition.kind == "keras" and shapes <= _SHAPES_OF_A_KERAS_STEP * self.objects

    @property
    def compiling_seconds(self) -> float:
        return sum(compiled.seconds for compiled in self.compilations)

    @property
    def tracing_seconds(self) -> float:
        return sum(trace.seconds for trace in self.traces)

    @property
    def budget_used(self) -> int:
        """Counts the first trace, each retrace and each further compilation, in the process with the most."""
        is_free = self.has_usual_shapes
        by_process = Counter(
            trace.id.partition("/")[0] for trace in self.retraces if not is_free or trace.cause != "arguments"
        )
        by_process.update(made.process for made in self.compilations if not is_free and not made.is_first)
        has_first = len(self.traces) > len(self.retraces)
        return max(by_process.values(), default=0) + has_first

    @property
    def has_budget(self) -> bool:
        """Whether the program, and not a library, decides how often it is traced."""
        return not self.definition.library or self.definition.kind == "keras"

    @property
    def budget_spent(self) -> str:
        """Says what used the budget, as in "`step` was traced twice"."""
        is_compiled = any(not compiled.is_first for compiled in self.compilations)
        how = "traced or compiled" if is_compiled else "traced"
        return f"`{self.definition.name}` was {how} {times(self.budget_used)}"


class Record:
    def __init__(self, log: Iterable[Event], counts: Mapping[str, int]) -> None:
        self._by_type: dict[type[Event], list[Event]] = defaultdict(list)
        for event in log:
            self._by_type[type(event)].append(event)
        self._counts = Counter(counts)
        self.definitions = {definition.id: definition for definition in self.all(FunctionSeen)}
        self.traces = {trace.id: trace for trace in self.all(Traced) if trace.function in self.definitions}
        replacing = {repeated.trace: repeated.is_replacement for repeated in self.all(events.Repeated)}
        for name in filter(replacing.get, self.traces):
            self.traces[name] = replace(self.traces[name], cause="recreated")

    def all(self, kind: type[AnyEvent]) -> Sequence[AnyEvent]:
        return [event for event in self._by_type.get(kind, ()) if isinstance(event, kind)]

    def count(self, key: str) -> int:
        return self._counts[key]

    def facts(self, watch: int, kind: FactKind) -> list[Fact]:
        return self._facts.get((watch, kind), [])

    @cached_property
    def _facts(self) -> dict[tuple[int, FactKind], list[Fact]]:
        grouped = defaultdict(list)
        for fact in self.all(Fact):
            grouped[fact.watch, fact.kind].append(fact)
        return grouped

    def hits(self, watch: int) -> dict[str | None, int]:
        """Counts the runs of a watched statement, by trace. None stands for eager code."""
        counted = ((trace, self.count(events.hits_key(watch, trace))) for trace in (None, *self.traces))
        return {trace: count for trace, count in counted if count}

    @cached_property
    def _outer(self) -> dict[str, set[str]]:
        outer = defaultdict(set)
        for edge in self.all(events.Embedded):
            outer[edge.inner].add(edge.outer)
        return outer

    def holders(self, trace: str) -> list[Traced]:
        """Returns the trace, and every trace whose graph calls its graph."""
        found, waiting = set(), [trace]
        while waiting:
            if (inner := waiting.pop()) not in found:
                found.add(inner)
                waiting += self._outer.get(inner, ())
        return [self.traces[holder] for holder in sorted(found) if holder in self.traces]

    def runs(self, traces: Iterable[str]) -> int:
        """Counts the runs of the graphs that are, or hold, one of these."""
        holders = {holder.id for trace in traces for holder in self.holders(trace)}
        return sum(self.count(events.runs_key(holder)) for holder in holders)

    @cached_property
    def steps(self) -> int:
        """Counts the runs of all graphs, and the gradients that were taken eagerly."""
        return self.count(events.EAGER_GRADIENTS) + sum(map(self.count, map(events.runs_key, self.traces)))

    @cached_property
    def functions(self) -> list[FunctionRecord]:
        """Lists the functions in order of definition, with those of libraries last."""
        traces = defaultdict(list)
        for trace in self.traces.values():
            traces[trace.function].append(trace)
        devices: dict[str, set[str]] = defaultdict(set)
        for placed in self.all(events.Placed):
            devices[placed.function].update(placed.devices)
        ordered = sorted(self.definitions.values(), key=attrgetter("library", "place.filename", "place.line"))
        return [
            self._function(definition, traces[definition.id], devices[definition.id])
            for definition in ordered
        ]

    def _function(self, definition: FunctionSeen, traces: list[Traced], devices: set[str]) -> FunctionRecord:
        calls = self.count(events.calls_key(definition.id))
        if definition.kind == "keras":  # Keras may call its step from inside another graph.
            calls = self.runs(trace.id for trace in traces) or calls
        return FunctionRecord(
            definition,
            calls,
            tuple(traces),
            tuple(sorted(devices)),
            tuple(compiled for compiled in self.all(Compiled) if compiled.function == definition.id),
            sum(warning.function == definition.id for warning in self.all(events.RetracingWarned)),
            self.steps,
        )
