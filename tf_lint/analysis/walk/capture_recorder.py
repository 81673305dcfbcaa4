"""Notes in each trace's effect record the older state that it reads, and that its graph then keeps."""

from __future__ import annotations

from tf_lint.analysis.context import Trace
from tf_lint.analysis.effects import Capture, Slot, Timeline, place_of
from tf_lint.analysis.events import Event, FunctionRead, Indexing, Replay, StateRead
from tf_lint.analysis.objects import ITEMS, Array, Container, HeapObject, Instance
from tf_lint.analysis.values import UNKNOWN, Const, Value, as_int
from tf_lint.analysis.walk.refills import Refills


class CaptureRecorder:
    def __init__(self, timeline: Timeline, refills: Refills) -> None:
        self._timeline, self._refills = timeline, refills

    def on_read(self, event: StateRead | FunctionRead) -> None:
        value, context = event.value, event.context
        # A tape is asked only while tracing, and the gradients are then part of the graph.
        is_tape = type(value) is Instance and value.role == "GradientTape"
        if is_tape or context.is_lifted:
            return
        self._add(event, (event.holder, event.key), value)
        if type(value) is Array or (type(value) is Container and value.kind == "list"):
            self._add(event, (value, ITEMS), value)
            for capture in _captures_of_items(value, event):
                capture.whole_reads.append(event.site)

    def on_indexing(self, event: Indexing) -> None:
        target, context = event.target, event.context
        if type(target) is not Container:
            return
        if any(type(index) is not Const for index in event.indices):
            if (
                target.kind == "dict"
                and context.trace
                and target.predates(context.trace)
                and not context.is_lifted
            ):
                self._add(event, (target, ITEMS), UNKNOWN)
                self._refills.note_read(target, context)
        elif target.kind == "list" and len(event.indices) == 1:
            _narrow_to_item(target, as_int(event.indices[0]), event)

    def on_replay(self, event: Replay) -> None:
        effects = event.trace.effects
        if effects.first_run is None:
            effects.first_run = self._timeline.now
        for outer in event.context.all(Trace):
            for slot, capture in list(effects.captures.items()):
                outer.effects.captures.setdefault(slot, capture)

    def _add(self, event: Event, slot: Slot, value: Value) -> None:
        context = event.context
        innermost = context.innermost(Trace)
        if innermost and slot not in innermost.effects.captures and not context.block("once"):
            history = self._timeline.histories[place_of(*slot)]
            capture = Capture(self._timeline.tick(), event.site, context, slot[1], value, slot[0], history)
            capture.is_by_library = type(event) is StateRead and event.is_by_library
            for trace in context.all(Trace):
                trace.effects.captures.setdefault(slot, capture)


def _captures_of_items(sequence: HeapObject, event: Event) -> set[Capture]:
    found = (trace.effects.captures.get((sequence, ITEMS)) for trace in event.context.all(Trace))
    return set(filter(None, found))


def _narrow_to_item(sequence: Container, position: int | None, event: Indexing) -> None:
    """`rates[0]` names the list only to reach one item, which is the same however long the list gets."""
    if position is None or position < 0:
        return
    contents = sequence.contents
    item = contents.values[position] if position < (contents.length or 0) else UNKNOWN
    for capture in _captures_of_items(sequence, event):
        capture.items.setdefault(position, item)
        if capture.whole_reads and capture.whole_reads[-1] == event.site.receiver:
            capture.whole_reads.pop()
