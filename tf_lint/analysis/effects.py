"""The effect record: what a trace does to the Python state that outlives it, and who uses that state later.

    @tf.function
    def step(self, x):
        self.depth += 1
        self.notes["x"] = x * self.rate
        self.depth -= 1
        return self.notes["x"]

This trace has two `Effect`s. That on `depth` has two writes, and ends as it began, so both are put back.
That on `notes` has a write and then a read, so the item is scratch space. `rate` is only read: it is a
`Capture`, and goes stale if other code writes it before the graph runs again.

`walk/effect_recorder.py` fills the record. It covers every path, so each question leaves out the accesses
that no run has in common with the one that is asked about. Ask of a write when the walk has ended.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from tf_lint.analysis.objects import ITEMS, Container, HeapObject
from tf_lint.analysis.values import Const, Tensor, Value

if TYPE_CHECKING:
    from tf_lint.analysis.context import Branch, Context, Region
    from tf_lint.analysis.site import Site

Slot = tuple[HeapObject, Hashable]
How = Literal[
    "set",  # self.last = x
    "update",  # self.total += x
    "restore",  # self.mode = saved, after saved = self.mode
    "grow",  # losses.append(x)
    "shrink",  # losses.pop()
    "clear",  # losses.clear()
    "reorder",  # losses.sort()
    "unseen",  # a skipped call may have done any of these
]
_OPPOSITES = {"+": "-", "-": "+", "*": "/", "/": "*"}


def place_of(holder: HeapObject, key: Hashable) -> Slot:
    """Returns the slot under which an access is recorded. All the items of a container share one."""
    return holder, ITEMS if type(key) is tuple else key


@dataclass(slots=True, eq=False)
class Access:
    time: int
    """Orders the accesses of one walk. It is not the clock of regions and allocations."""
    site: Site
    context: Context
    key: Hashable
    """A name, a dict's `(key,)`, or `ITEMS` for an item that may be any."""

    def may_touch(self, key: Hashable) -> bool:
        return self.key == key or ITEMS in (self.key, key)


@dataclass(slots=True, eq=False)
class Reading(Access):
    value: Value


@dataclass(slots=True, eq=False)
class Capture(Reading):
    """A trace's first read of a slot that is older than it. The graph keeps this value."""

    holder: HeapObject
    history: list[Access]
    """What any code does to the slot, from the first time that a trace uses it."""


@dataclass(slots=True, eq=False)
class Write(Access):
    how: How
    statement: Site
    old: Value | None
    values: tuple[Value, ...]
    history: list[Access]
    effect: Effect | None = None
    """None in eager code, and for an object that the trace has made."""
    is_repeatable: bool = True
    """Whether doing it again, with the same operands, would change nothing more."""
    step: str | None = None
    """The operator by which it moves the old value. Growing is `+`, and shrinking is `-`."""

    @property
    def is_made_once(self) -> bool:
        """Whether it is meant to happen once: it is lifted, guarded, or under a flag that it sets."""
        context = self.context
        if context.is_set_up or context.trace is None or self.effect is None:
            return context.is_set_up
        effects = context.trace.effects
        return any(map(context.is_in, (*effects.once_arms, *effects.caching.get(self.effect.holder, ()))))

    @property
    def accumulates(self) -> bool:
        """Whether a second run would build on what the first has left, and so write something else."""
        return not self.is_repeatable and not self.follows_a_reset

    @property
    def follows_a_reset(self) -> bool:
        """Whether the same trace has replaced the older contents before."""
        return any(
            earlier.time < self.time
            and (earlier.how == "clear" or (earlier.how == "set" and self._continues(earlier)))
            and self._may_meet(earlier)
            and not earlier.is_made_once
            for earlier in self._writes_of_trace()
        )

    @property
    def is_restored(self) -> bool:
        """Whether it, or a later write, stores the very value that the slot had before."""
        return self.how == "restore" or any(
            type(later) is Write
            and later.context.trace is self.context.trace
            and (later.how == "restore" or (later.values and later.values[0] is self.old))
            and self._may_meet(later)
            for later in self._later()
        )

    @property
    def is_put_back(self) -> bool:
        """Whether the trace may take it back before it ends, so that the next run starts the same."""
        effect, writes = self.effect, self._writes_of_trace()
        if effect is None or len(writes) < 2:
            return self.how == "restore"
        if type(effect.before) is Const and type(effect.after) is Const:
            if effect.before.value == effect.after.value:
                return True
            if all(write.step for write in writes):
                return False
        return self.is_restored or any(map(self._is_undone_by, writes)) or self._is_balanced(writes)

    @property
    def is_scratch(self) -> bool:
        """Whether only this trace reads the item, and only after it has written it."""
        if self.effect is None:
            return False
        if self.how == "grow" and self.follows_a_reset:
            return True
        # An update reads the item itself, which is no use of the result.
        same_item = (write for write in self.effect.writes if write.key == self.key)
        start = self.time if self.how == "update" else next(same_item).time
        is_used = any(read.time > start and read.may_touch(self.key) for read in self.effect.reads)
        return is_used and not self._follows_a_capture() and not self._is_read_outside()

    @property
    def is_read_later(self) -> bool:
        return any(type(later) is Reading for later in self._later())

    def _writes_of_trace(self) -> list[Write]:
        return self.effect.writes if self.effect else []

    def _later(self) -> Iterator[Access]:
        return (access for access in self.history if access.time > self.time and access.may_touch(self.key))

    def _may_meet(self, other: Access) -> bool:
        return not self.context.excludes(other.context)

    def _continues(self, earlier: Write) -> bool:
        return self.how == "update" and self.key == earlier.key

    def _is_undone_by(self, other: Write) -> bool:
        if other.how == "unseen":
            return True
        if other.how == "shrink" and self.how == "set":  # `del notes[name]`
            return other.time > self.time and self._may_meet(other)
        if self.how == "shrink" and other.how == "set":
            return other._is_undone_by(self)
        if other.time <= self.time or not self._may_meet(other):
            return False
        is_constant = other.how == "set" and type(self.key) is str and type(other.values[0]) is Const
        return other.how == "clear" or (is_constant and other._turns() <= self._turns())

    def _is_balanced(self, writes: list[Write]) -> bool:
        opposite = _OPPOSITES.get(self.step or "")
        steps = [write for write in writes if opposite and write.step in (self.step, opposite)]
        backwards = [write for write in steps if write.step == opposite]
        if not any(map(self._may_meet, backwards)) or steps[0].how == "shrink":
            return False
        # Behind tests and in loops, it is not known how often each runs.
        return len(steps) == 2 * len(backwards) or len({write._turns() for write in steps}) > 1

    def _turns(self) -> frozenset[Region]:
        return frozenset(self.context.arms_and_loops())

    def _follows_a_capture(self) -> bool:
        """Whether the trace has first read what the run before it left under the same key."""
        assert self.effect is not None and self.context.trace is not None
        capture = self.context.trace.effects.captures.get((self.effect.holder, self.key))
        if capture is None or self.key == ITEMS or not self._may_meet(capture):
            return False
        return not any(
            write.time < capture.time and write.may_touch(self.key) for write in self.effect.writes
        )

    def _is_read_outside(self) -> bool:
        """Whether other code gets one of the trace's tensors from the slot."""
        graphs = {value.trace for value in self.values if type(value) is Tensor and value.trace}
        return any(
            type(later) is Reading
            and later.context.trace is not self.context.trace
            and not later.context.doubt
            and type(later.value) is Tensor
            and later.value.trace in graphs
            for later in self._later()
        )


@dataclass(slots=True, eq=False)
class Effect:
    """What one trace does to one name or attribute, or to the items of one container."""

    holder: HeapObject
    before: Value | None
    after: Value | None = None
    """It is set when the trace ends, and stands for all paths."""
    writes: list[Write] = field(default_factory=list)
    reads: list[Reading] = field(default_factory=list)
    """Those since the first write."""


@dataclass(slots=True, eq=False)
class Effects:
    """The record of one trace. A nested trace has its own captures, but its writes go to the outermost."""

    changes: dict[Slot, Effect] = field(default_factory=dict)
    captures: dict[Slot, Capture] = field(default_factory=dict)
    """With those of the graphs that it calls."""
    once_arms: set[Branch] = field(default_factory=set)
    """The arms that a flag in a variable chooses, and that set that flag."""
    caching: dict[Hashable, set[Region]] = field(default_factory=dict)
    """For a container, the running functions that test it and leave early, as on a cache's hit."""
    first_run: int | None = None
    """The time of the last access before its graph first ran."""

    def writes(self, holder: HeapObject, key: Hashable) -> bool:
        """Whether the trace may itself write a name, an attribute or the item under a known key."""
        effect = self.changes.get(place_of(holder, key))
        return key != ITEMS and effect is not None and any(write.key == key for write in effect.writes)

    def restores_at(self, statement: Site) -> bool:
        writes = (write for effect in self.changes.values() for write in effect.writes)
        return any(write.how == "restore" and write.statement == statement for write in writes)

    def overtaken(self, run: Context) -> Iterator[tuple[Capture, Write]]:
        """Yields each capture whose slot eager code has written since the graph first ran."""
        for capture in self.captures.values():
            write = _last_write(capture, self.first_run or 0, run) if capture.history else None
            if write and write.how != "unseen" and not (write.context.trace or write.context.doubt):
                yield capture, write


def _last_write(capture: Capture, since: int, run: Context) -> Write | None:
    for access in reversed(capture.history):
        if access.time <= since:
            break
        if (
            type(access) is Write
            and access.may_touch(capture.key)
            and access.context.entry in (None, run.entry)  # the writes of another entry point were undone
            and not access.context.excludes(run)
        ):
            return access
    return None


def state_of(holder: HeapObject, key: Hashable) -> Value | None:
    """Returns what a place holds now."""
    return holder.contents if type(holder) is Container and key == ITEMS else holder.slots.get(key)
