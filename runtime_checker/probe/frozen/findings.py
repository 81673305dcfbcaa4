"""Says what each graph froze, from how its second traces differ."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tensorflow as tf

from runtime_checker.probe import frames, graphs, internals, op_facts, privacy
from runtime_checker.probe.bench.deadline import Deadline, StalledError
from runtime_checker.probe.events import Found, Place, PlaceNote
from runtime_checker.probe.frozen import slots, syntax
from runtime_checker.probe.frozen.assignments import sole_assignment
from runtime_checker.probe.frozen.differences import Outline, first_differences, users_own_line
from runtime_checker.probe.frozen.reads import Draw, Read
from runtime_checker.probe.frozen.recording import Change, Graph
from runtime_checker.probe.frozen.retracing import Retrace, trace_again
from runtime_checker.probe.frozen.slots import Kept
from runtime_checker.probe.frozen.syntax import Use
from runtime_checker.probe.graphs import stack_of
from runtime_checker.probe.observer import Reporter
from runtime_checker.probe.values import UNKNOWN, is_a

_GRAPHS_PER_DEFINITION = 4
_CHANGES_TRIED = 8
_OTHER_RANKS = (-1, 64, 32, 96, 16, 48, 80)
_UPDATES_A_VARIABLE = re.compile(r"Assign\w*VariableOp|Resource(Apply|Scatter)")
_KERAS_RANDOM = os.path.join("keras", "src", "random", "random.py")
_HELP_FOR_DRAWS = {
    "generator": "draw it with `tf.random`, or outside and pass it in as a tensor",
    "clock": "use `tf.timestamp()`, or read the clock outside and pass it in as a tensor",
    "iterator": "take the item outside and pass it in as a tensor, or iterate over a `tf.data.Dataset`",
}


def report_all(known: Mapping[Any, Graph], reporter: Reporter) -> None:
    due = [(concrete, graph) for concrete, graph in known.items() if graph.needs_second_trace]
    due.sort(key=lambda pair: (not pair[1].changes, -pair[1].runs))
    deadline = Deadline(max((graph.seconds for _, graph in due), default=0.0))

    def work() -> None:
        judged: Counter[str] = Counter()
        for concrete, graph in due:
            judged[definition := graph.definition.id] += 1
            if judged[definition] <= _GRAPHS_PER_DEFINITION and graph.source() is not None:
                deadline.renew()
                for found in _Judge(graph, concrete).findings():
                    reporter.emit_once(found)

    with contextlib.suppress(
        StalledError
    ):  # A trace waits for something that the program no longer supplies.
        deadline.run(work)


class _Judge:
    def __init__(self, graph: Graph, concrete: Any) -> None:
        self._graph, self._concrete = graph, concrete
        self._definition = graph.definition
        self._ran = "ran for every element" if graph.is_callback else f"ran {graph.runs} times"
        self._ends = time.perf_counter() + 2 * graph.seconds
        self._retraces: list[Retrace | None] = []

    def _trace(self, rank: int, instead: Mapping[Read, Kept], flips_mode: bool = False) -> Retrace | None:
        # A dropped graph loses its ops.
        self._retraces.append(trace_again(self._graph, rank, instead, flips_mode))
        return self._retraces[-1]

    def findings(self) -> Iterator[Found]:
        graph = self._graph
        again = self._trace(0, {})
        if graph.repeats:
            yield from self._lost_writes(again)
            yield from self._fixed_seeds()
            yield from self._ignored_seed()
        if again is None:
            return
        ran = Outline(self._concrete)
        since = first_differences(ran, again.outline)
        unsteady = self._unsteady_ops(again, since)
        if graph.repeats:
            yield from self._baked_in(unsteady, since)
            yield from self._frozen_flags([op for op in since if op in ran.keys], ran, again)
        if unsteady == []:
            yield from self._ignored_mode(again)
        yield from self._ignored_changes(again, since, {stack_of(op)[:1] for op in unsteady or ()})

    def _found(
        self, code: str, place: Place, subject: str, message: str, evidence: str, help: str, *notes: PlaceNote
    ) -> Found:
        definition = self._definition
        if not definition.library:
            notes = (PlaceNote(definition.place, f"`{definition.name}` is traced into a graph"), *notes)
        return Found(code, place, message, evidence, help, subject, definition.id, notes)

    # State that a trace changes, and a run does not.

    def _lost_writes(self, again: Retrace | None) -> Iterator[Found]:
        for read in self._graph.reads.by_slot.values():
            for use in _lasting_writes(read, again)[:1]:
                is_item = len(read.slot.steps) > 1 and read.slot.steps[-1][0] == "item"
                is_container = is_item or use.role != "update" or slots.is_container(read.slot.get())
                yield self._found(
                    "TF103" if is_container else "TF102",
                    use.place,
                    read.text,
                    f"`{read.text}` is changed while tracing, not for each call",
                    f"each trace changes `{read.text}`, and the graph {self._ran} without doing so",
                    "return the value and store it outside, or keep it in a `tf.Variable`"
                    if is_container
                    else "keep it in a `tf.Variable`, and update that with `assign` or `assign_add`",
                )

    def _frozen_flags(self, since: Sequence[Any], ran: Outline, again: Retrace) -> Iterator[Found]:
        """Finds a run-once flag around an update, which is in the first graph and so runs every time."""
        gone = (op for op, key in ran.keys.items() if not again.outline.counts[key]) if since else ()
        updates = {place for op in gone if _UPDATES_A_VARIABLE.match(op.type) for place in stack_of(op)}
        kept = (op for op in again.outline.keys if _UPDATES_A_VARIABLE.match(op.type)) if updates else ()
        updates.difference_update(*map(stack_of, kept))
        for read in self._graph.reads.by_slot.values():
            for use in read.uses if is_a(read.was.get(), int) else ():
                if any(at.filename == use.place.filename and at.line in (use.guard or ()) for at in updates):
                    yield self._found(
                        "TF102",
                        use.place,
                        read.text,
                        f"`{read.text}` is tested only while tracing, so the update runs on every call",
                        f"the graph {self._ran} with an update of a variable that a second trace leaves out",
                        "keep the flag in a `tf.Variable`, or do the update outside the graph",
                    )

    # Values that each trace draws anew.

    def _unsteady_ops(self, again: Retrace, since: Sequence[Any]) -> list[Any] | None:
        """Returns the ops that differ between two traces from the same state, or None if one raises."""
        may_be_coin = again.has_drawn and any(draw.kind == "generator" for draw in self._graph.reads.draws)
        if not (since or may_be_coin):
            return []
        for rank in _OTHER_RANKS:
            if (other := self._trace(rank, {})) is None:
                return None
            unsteady = first_differences(again.outline, other.outline)
            if unsteady or not may_be_coin or (not since and time.perf_counter() > self._ends):
                return unsteady
        return []

    def _baked_in(self, unsteady: Sequence[Any] | None, since: Sequence[Any]) -> Iterator[Found]:
        drawn: dict[Place, Draw | None] = {}
        constants = Counter(self._origins(op) for op in unsteady or () if op.type == "Const")
        for op in unsteady or ():
            if draws := self._draws_behind(op, constants[self._origins(op)] // 2):  # Both graphs have each.
                drawn.update((draw.place, draw) for draw in draws)  # Not `next`, but its argument.
            elif _is_users_number(op):
                drawn.setdefault(stack_of(op)[0], None)
        # A clock may tick too slowly for two traces in a row to differ, and an iterator may run out.
        slow = ("clock", "iterator") if unsteady is None else ("clock",)
        for op in filter(_is_users_number, since):
            drawn.update((draw.place, draw) for draw in self._draws_behind(op) if draw.kind in slow)
        for place, draw in drawn.items():
            kind, subject = (draw.kind, draw.text) if draw else ("generator", "")
            what = f"`{subject}` gives its {'item' if kind == 'iterator' else 'value'}"
            yield self._found(
                "TF106" if kind == "iterator" else "TF104",
                place,
                subject,
                f"{what if draw else 'Python computes a value here'} once, while tracing, not for each call",
                f"tracing again gave another graph, and the first {self._ran} with the one value",
                _HELP_FOR_DRAWS[kind],
            )

    def _fixed_seeds(self) -> Iterator[Found]:
        for op in filter(graphs.has_constant_seed, graphs.with_nested(self._concrete.graph.get_operations())):
            lines = internals.lines_of_op(op)
            for at, (callee, _) in enumerate(lines, start=1):
                for place in frames.user_places(lines[at : at + 1]) if callee.endswith(_KERAS_RANDOM) else ():
                    yield self._found(
                        "TF104",
                        place,
                        "seed",
                        "`keras.random` has a constant seed here, so each call draws the same numbers",
                        f"this line made a random op with a constant seed, and the graph {self._ran}",
                        "make a `keras.random.SeedGenerator` once, outside, and pass that as `seed`",
                    )

    def _origins(self, op: Any) -> tuple[Place, ...]:
        """A constant with no line of the user's was made of what the function returned."""
        traced = syntax.bodies_from(self._definition.place) if op.type == "Const" else []
        return stack_of(op) or tuple(place for body in traced for place in body.returns)

    def _draws_behind(self, op: Any, wanted: int = 1) -> list[Draw]:
        """Returns the nearest draws that feed or guard an op's statement, until it has so many lines."""
        bodies = [(place, body) for place in self._origins(op) for body in syntax.bodies_at(place)]
        on_stack = {body for _, body in bodies}
        draws: list[Draw] = []
        for place, body in bodies:
            for lines in body.lines_behind(place.line):
                here = {Place(body.filename, line) for line in lines}
                draws += [
                    draw
                    for draw in self._graph.reads.draws
                    if draw.place in here or (draw.body not in on_stack and here.intersection(draw.callers))
                ]
                if draws and len({draw.place for draw in draws}) >= wanted:
                    return draws
        return draws

    # Values that changed between runs.

    def _ignored_seed(self) -> Iterator[Found]:
        change, was = self._graph.reseeded, self._graph.seed
        if change is None or self._concrete.graph.seed is None:
            return
        ops = graphs.with_nested(self._concrete.graph.get_operations())
        seeded = (op for op in ops if op_facts.draws_its_own_numbers(op.type) and "seed2" in op.node_def.attr)
        places = [place for op in seeded if op.get_attr("seed") == was for place in users_own_line(op)]
        for place in sorted(places, key=lambda place: (place.filename, place.line))[:1]:
            yield self._found(
                "TF107",
                place,
                "seed",
                "the global seed changed after tracing, and this op keeps the old one",
                "the program set another seed, and a graph whose random op has the earlier one ran again",
                "make a new `tf.function` for each seed, or draw from a `tf.random.Generator` and reset that",
                *_ran_after(change),
            )

    def _ignored_mode(self, again: Retrace) -> Iterator[Found]:
        change, name = self._graph.in_other_mode, self._definition.name
        other = self._trace(0, {}, flips_mode=True) if change and not self._definition.library else None
        if change and other and first_differences(again.outline, other.outline):
            was, now = ("training", "inference") if self._graph.mode else ("inference", "training")
            yield self._found(
                "TF107",
                self._definition.place,
                "training",
                f"`{name}` is not given `training`, so its graph for {was} also runs for {now}",
                f"a graph that was traced for {was} ran for {now}, and a trace for {now} differs",
                f"give `{name}` a parameter `training=None`, or remove the decorator",
                *_ran_after(change),
            )

    def _ignored_changes(
        self, again: Retrace, since: Sequence[Any], unsteady: set[tuple[Place, ...]]
    ) -> Iterator[Found]:
        changes = self._graph.changes

        def effect_of(reads: Sequence[Read]) -> list[Any]:
            new = self._trace(0, {read: changes[read].now for read in reads})
            if new is None and reads is switches:  # The optimizer has no slots for a thawed weight.
                return list(again.outline.keys)
            differing = first_differences(again.outline, new.outline) if new else []
            # Where the old value is gone, `again` was traced with a new one too.
            lost = {use.place for read in reads if read.was.get() is UNKNOWN for use in read.uses}
            differing += [op for op in since if lost.intersection(stack_of(op))]
            return [op for op in differing if stack_of(op)[:1] not in unsteady]

        # Setting a model's `trainable` sets that of all its layers.
        switches = [read for read in changes if read.slot.steps[-1][1] == "trainable"]
        others = sorted((read for read in changes if read not in switches), key=lambda r: -len(r.slot.steps))
        groups = [group for group in (switches, *([read] for read in others)) if group]
        if len(groups) > 1 and not effect_of(list(changes)):
            return
        reported: list[slots.Slot] = []
        for group in groups[:_CHANGES_TRIED]:
            slot = group[0].slot
            if not any(slot.leads_to(other) for other in reported) and (ops := effect_of(group)):
                reported.append(slot)
                yield from self._stale(group[0], {place for op in ops for place in stack_of(op)})

    def _stale(self, read: Read, affected: set[Place]) -> Iterator[Found]:
        change = self._graph.changes[read]
        places = sorted((use.place for use in read.uses), key=lambda place: place not in affected)
        before, after = _described(read.was), _described(change.now)
        how = f"changed from {before} to {after}" if before and after and before != after else "changed"
        notes = _ran_after(change)
        if assigned := sole_assignment(
            read.slot, self._graph.callers, [*places, *(note.place for note in notes)]
        ):
            notes.insert(0, assigned)
        for place in [*places, *filter(None, [read.caller, *self._graph.callers])][:1]:
            yield self._found(
                "TF107",
                place,
                read.text,
                f"`{read.text}` {how} after tracing, and the graph keeps the old value",
                f"`{read.text}` {how}, a graph traced before that ran again, and a new trace differs",
                "keep it in a `tf.Variable` and `assign` to that, or pass it in as a tensor"
                if read.uses and read.slot.steps[-1][1] != "trainable" and slots.is_data(change.now.get())
                else "after the change, `compile` the model again or make a new `tf.function`",
                *notes,
            )


def _ran_after(change: Change) -> list[PlaceNote]:
    return [PlaceNote(change.ran_at, "the graph runs here after the change")] if change.ran_at else []


def _lasting_writes(read: Read, again: Retrace | None) -> list[Use]:
    """A cache or a create-once guard changes in the first trace only, and so is not among these."""
    value, roles = read.slot.get(), {use.role for use in read.uses}
    if any(use.role == "store" and not use.guard for use in read.uses):
        return []  # Each trace starts it afresh.
    if again is None:  # No second trace can add to a total that is left holding the first one's tensor.
        return [use for use in read.uses if use.role == "update" and _holds_graph_tensor(value)]
    if read not in again.changed or any(use.names_an_op for use in read.uses):
        return []
    # Python values in a set or under a key are only notes, and what is also looked up is a cache.
    lasting = {"update", "mutate"} if _holds_graph_tensor(value) or not is_a(value, set) else set()
    lasting |= {"set-item"} if _holds_graph_tensor(value) and "read" not in roles else set()
    return [use for use in read.uses if use.role in lasting and not use.is_memo]


def _holds_graph_tensor(value: Any) -> bool:
    return slots.SYMBOLIC in repr(slots.fingerprint(value))


def _described(kept: Kept) -> str:
    value = kept.get()
    members = [*value.values()] if is_a(value, dict) else value if slots.is_container(value) else [value]
    plain = value.item() if hasattr(type(value), "item") and slots.is_plain(value) else value
    return privacy.brief(plain) if all(map(slots.is_plain, members)) else ""


def _is_users_number(op: Any) -> bool:
    """A library may put a fresh seed or name into each graph, so its constants do not count."""
    return op.type == "Const" and op.outputs[0].dtype != tf.string and bool(users_own_line(op))
