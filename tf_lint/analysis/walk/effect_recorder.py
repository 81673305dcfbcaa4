"""Fills each trace's effect record from the walk's events, before the rules hear them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Branch
from tf_lint.analysis.effects import (
    Effect,
    How,
    Reading,
    Slot,
    Timeline,
    Write,
    place_of,
    state_of,
)
from tf_lint.analysis.events import (
    Assignment,
    Condition,
    Event,
    FunctionRead,
    Indexing,
    ItemStore,
    LibraryCall,
    Mutation,
    Operation,
    Read,
    Replay,
    SkippedWrites,
    StateRead,
    Store,
    TraceEnd,
)
from tf_lint.analysis.heap import Heap
from tf_lint.analysis.marks import State
from tf_lint.analysis.objects import ITEMS, Array, Container, HeapObject, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import NONE, UNKNOWN, Const, Value, scalar_kind
from tf_lint.analysis.walk.capture_recorder import CaptureRecorder
from tf_lint.analysis.walk.refills import Refills
from tf_lint.analysis.walk.repeatable import is_repeatable_mutation, is_repeatable_store
from tf_lint.analysis.walk.state import Listener

_STEPS = {"grow": "+", "shrink": "-"}
_BY_ONE = ("add", "append", "appendleft", "insert", "discard", "pop", "popitem", "popleft", "remove")
_PUT_BACK_BY = {"pop": "append", "popleft": "appendleft"}


def recording_effects(heap: Heap, emit: Listener) -> Listener:
    handlers = _Recorder(heap).handlers

    def send(event: Event) -> None:
        if handler := handlers.get(type(event)):
            handler(event)
        emit(event)

    return send


class _Recorder:
    """It records writes, and the reads of what they wrote. `CaptureRecorder` has the other reads."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._timeline = Timeline()
        self._calls: dict[Site, Call] = {}
        self._tested_variables: dict[Site, Value] = {}
        self._sources: dict[tuple[Site, str], list[Site]] = {}
        self._operation: Operation | None = None
        self._item_store: ItemStore | None = None
        self._refills = Refills()
        self._captures = CaptureRecorder(self._timeline, self._refills)
        self.handlers: dict[type[Event], Callable[[Any], None]] = {
            Store: self._on_store,
            ItemStore: self._on_item_store,
            Mutation: self._on_mutation,
            SkippedWrites: self._on_skipped_writes,
            StateRead: self._on_state_read,
            FunctionRead: self._captures.on_read,
            Read: self._on_read,
            Indexing: self._on_indexing,
            Operation: self._on_operation,
            Condition: self._on_condition,
            LibraryCall: self._on_call,
            TraceEnd: self._on_trace_end,
            Replay: self._captures.on_replay,
        }

    def _write(
        self, event: Event, holder: HeapObject, key: Hashable, how: How, values: tuple[Value, ...]
    ) -> Write | None:
        """Adds a write to its slot's history. The caller says more about it, and then calls `_enter`."""
        place, outlives, old = place_of(holder, key), _outlives(holder, event), holder.slots.get(key)
        if not (outlives or type(old) is Variable or place in self._timeline.histories):
            return None
        statement = event.assignment.statement if type(event) is Store else event.site
        history = self._timeline.histories[place]
        write = Write(
            self._timeline.tick(), event.site, event.context, key, how, statement, old, values, history
        )
        history.append(write)
        if type(old) is Variable or (outlives and type(key) is tuple):
            self._heap.watched.add(holder)
        return write

    def _on_store(self, event: Store) -> None:
        how: How = "update" if event.is_update else "set"
        write = event.write = self._write(event, event.holder, event.key, how, (event.value,))
        if write is None or not _outlives(event.holder, event):
            return
        if self._restores(event.site, event.assignment) or _has_first_value(write, event.holder):
            write.how = "restore"
        elif not is_repeatable_store(event, self._calls):
            write.is_repeatable = False
            self._note_step(write, event.site, event.assignment)
        _enter(write, event.holder)

    def _on_item_store(self, event: ItemStore) -> None:
        self._item_store = event
        event.restores = event.context.trace is not None and self._restores(event.site, event.assignment)

    def _on_mutation(self, event: Mutation) -> None:
        write = event.write = self._write(event, event.container, event.key, event.how, event.values)
        store = self._item_store
        if store and (store.assignment.statement != event.site or not event.values):
            store = None
        if (
            store
            and event.key == ITEMS
            and type(event.container) is Container
            and event.container.kind == "dict"
        ):
            refills = self._refills.note_store(event.container, store)
            if write:
                write.refills = refills
        if write is None or not _outlives(event.container, event):
            return
        write.is_repeatable, write.step = is_repeatable_mutation(event), _STEPS.get(event.how)
        if write.step:
            write.amount = _items_moved(event)
        if store:
            if store.restores or _has_first_value(write, event.container):
                write.how, write.is_repeatable = "restore", True
            elif event.how == "update":
                self._note_step(write, store.site, store.assignment)
        effect = _enter(write, event.container)
        _drop_read(effect, event.target)
        if write.how == "grow" and (removal := _removal_undone_by(write, effect)):
            effect.cancel(removal, write)

    def _restores(self, target: Site, assignment: Assignment) -> bool:
        """Whether a statement stores what a local has set aside from the same place."""
        written = None if assignment.operator else assignment.value
        if written is None or not written.name:
            return False
        if (local := (written.scope, written.name)) not in self._sources:
            self._sources[local] = written.assigned_values
        earlier = self._sources[local]
        return bool(earlier) and all(value.is_same_code(target) for value in earlier)

    def _note_step(self, write: Write, target: Site, assignment: Assignment) -> None:
        """Notes the step `+` and the amount 1 for `n += 1`, and for `n = n + 1`."""
        last, operator = self._operation, assignment.operator
        if last and operator and last.site == assignment.statement:
            write.amount = last.right
        elif last and not operator and last.site == assignment.value:
            operands = last.site.as_operation()
            if operands and operands.left.is_same_code(target):
                operator, write.amount = last.operator, last.right
        write.step = "/" if operator == "//" else operator

    def _on_skipped_writes(self, event: SkippedWrites) -> None:
        for holder, key in event.slots:
            if (write := self._write(event, holder, key, "unseen", ())) and _outlives(holder, event):
                _enter(write, holder)

    def _on_state_read(self, event: StateRead) -> None:
        self._captures.on_read(event)
        self._on_read(event)

    def _on_read(self, event: Read | StateRead) -> None:
        trace, holder, value = event.context.trace, event.holder, event.value
        if holder in self._heap.watched and (
            history := self._timeline.histories.get(place_of(holder, event.key))
        ):
            history.append(Reading(self._timeline.tick(), event.site, event.context, event.key, value))
        if trace is None or not trace.effects.changes:
            return
        effect = self._read(event, place_of(holder, event.key), event.key, value)
        if effect and type(holder) is Container:
            _drop_read(effect, event.site.receiver)
        if isinstance(value, Container | Array):
            self._read(event, (value, ITEMS), ITEMS, value)

    def _on_indexing(self, event: Indexing) -> None:
        self._captures.on_indexing(event)
        if type(event.target) is Container and any(type(index) is not Const for index in event.indices):
            self._read(event, (event.target, ITEMS), ITEMS, UNKNOWN)

    def _read(self, event: Event, place: Slot, key: Hashable, value: Value) -> Effect | None:
        effect = event.context.trace.effects.changes.get(place) if event.context.trace else None
        if effect:
            effect.reads.append(Reading(self._timeline.tick(), event.site, event.context, key, value))
        return effect

    def _on_operation(self, event: Operation) -> None:
        self._operation = event

    def _on_condition(self, event: Condition) -> None:
        if type(event.value) is Variable:
            self._tested_variables[event.site] = event.value

    def _on_call(self, event: LibraryCall) -> None:
        call, trace = event.call, event.context.trace
        if trace is None:
            return
        self._calls[call.site] = call
        if type(call.receiver) is Variable and call.method == "assign" and scalar_kind(call.first) == "bool":
            arms = event.context.all(Branch)
            trace.effects.once_arms.update(
                arm for arm in arms if self._tested_variables.get(arm.site) is call.receiver
            )

    def _on_trace_end(self, event: TraceEnd) -> None:
        effects = event.trace.effects
        for place, effect in effects.changes.items():
            effect.after = state_of(*place)
        for slot, capture in effects.captures.items():
            if type(old := capture.value) is Container and (used := effects.changes.get((old, ITEMS))):
                now = state_of(*slot)
                used.is_replaced |= type(now) is Container and now is not old and now.contents.length == 0
        # Tracing a Dataset's callback is not a run, and capturing a loop's variable there is meant.
        if event.trace.kind != "dataset":
            effects.first_run = self._timeline.now


def _outlives(holder: HeapObject, event: Event) -> bool:
    return event.context.trace is not None and holder.predates(event.context.trace)


def _removal_undone_by(push: Write, effect: Effect) -> Write | None:
    """Returns the `top = stack.pop()` for a `stack.append(top)` that surely follows it."""
    call, pops = push.site.as_call(), effect.by_kind.get("-")
    if not (call and call.arguments and pops and (taking := pops[-1].site.as_call())):
        return None
    pop, (*where, item) = pops[-1], (argument.value for argument in call.arguments)
    taken_from = [argument.value.code for argument in taking.arguments]
    if call.callee.attribute_name == "insert":
        is_same_place = [index.code for index in where] == taken_from == ["0"]
    else:
        opposite = _PUT_BACK_BY.get(taking.callee.attribute_name or "")
        is_same_place = call.callee.attribute_name == opposite and taken_from in ([], ["-1"])
    is_same_item = (item.assigned_values if item.name else [item]) == [pop.site]
    return pop if is_same_place and is_same_item and pop.context.follows(push.context) else None


def _enter(write: Write, holder: HeapObject) -> Effect:
    """Adds a write to the record of the trace that makes it."""
    assert write.context.trace is not None
    changes, place = write.context.trace.effects.changes, place_of(holder, write.key)
    if place not in changes:
        changes[place] = Effect(holder, state_of(*place))
    changes[place].add(write)
    return changes[place]


def _items_moved(event: Mutation) -> Value:
    """Returns how many items a container gains or loses. `extend` and `del` may move any number."""
    return Const(1) if event.site.as_call() and event.site.callee.attribute_name in _BY_ONE else UNKNOWN


def _drop_read(effect: Effect, container: Site | None) -> None:
    """Naming a container in order to reach one item, or to change it, is no use of all its items."""
    for position in reversed(range(len(effect.reads))):
        if effect.reads[position].site == container:
            del effect.reads[position]
            break


def _has_first_value(write: Write, holder: HeapObject) -> bool:
    """Whether a write stores what the trace has read from the same slot before it first changed that."""
    assert write.context.trace is not None
    effect = write.context.trace.effects.changes.get(place_of(holder, write.key))
    value = write.values[0]
    if (
        effect is None
        or write.key == ITEMS
        or not any(mark.holder is holder for mark in value.marks_of(State))
    ):
        return False
    first = next((earlier for earlier in effect.writes if earlier.key == write.key), None)
    if first is None:
        return False
    old = first.old or NONE  # that is what `get` gives for an item that is not there
    if type(old) is Const and type(value) is Const:
        return old.value == value.value
    return old.symbol is not None and old.symbol is value.symbol
