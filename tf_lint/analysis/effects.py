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

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import isclose, prod
from typing import TYPE_CHECKING, Literal

from tf_lint.analysis.objects import ITEMS, Container, HeapObject
from tf_lint.analysis.values import UNKNOWN, Const, Tensor, Value, comes_from_graph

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
_DESCRIPTIONS = ("shape", "dtype", "name", "get_shape")
"""A symbolic tensor can still tell these when its trace has ended."""


def place_of(holder: HeapObject, key: Hashable) -> Slot:
    """Returns the slot under which an access is recorded. All the items of a container share one."""
    return holder, ITEMS if type(key) is tuple else key


class Timeline:
    """The accesses of one walk. Only a slot that a trace has used, or that held a variable, has a history."""

    def __init__(self) -> None:
        self.now = 0
        self.histories: dict[Slot, list[Access]] = defaultdict(list)

    def tick(self) -> int:
        self.now += 1
        return self.now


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
    is_by_library: bool = False
    """The library that is called at the site has read it."""
    whole_reads: list[Site] = field(default_factory=list)
    """For a list, the reads that may have used any of its items, or its length."""
    items: dict[int, Value] = field(default_factory=dict)
    """For a list, the items that were read by their distance from its start."""

    @property
    def is_of_items_only(self) -> bool:
        return bool(self.items) and not self.whole_reads

    def may_be_changed_by(self, write: Write) -> bool:
        if not write.may_touch(self.key):
            return False
        if type(self.holder) is not Container or write.how == "unseen":
            return True
        if self.holder.kind != "dict":
            return not (self.is_of_items_only and write.is_at_end)
        # A store under a computed key may as well add an item, which no graph has read.
        if write.key == ITEMS and write.how in ("set", "update"):
            return write.refills is self.holder or (self.key == ITEMS and write.refills is not None)
        return self.key != ITEMS


@dataclass(slots=True, eq=False)
class Write(Access):
    how: How
    statement: Site
    old: Value | None
    values: tuple[Value, ...]
    history: list[Access]
    effect: Effect | None = None
    """It is None in eager code, and for an object that the trace has made."""
    is_repeatable: bool = True
    """Whether doing it again, with the same operands, would change nothing more."""
    step: str | None = None
    """The operator by which it moves the old value. Growing is `+`, and shrinking is `-`."""
    amount: Value = UNKNOWN
    """The operand of that step. For a container, it is the number of items."""
    is_undone: bool = False
    """It is the pop of an item that the trace then puts back in its place, or it is that push."""
    refills: Hashable | None = None
    """The collection of keys, if it stores under each once more. `walk/refills.py` tells."""

    @property
    def is_at_end(self) -> bool:
        """Whether it only adds items after the last."""
        return self.how == "grow" and self.site.callee.attribute_name != "insert"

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
        resets = chain(self._of_trace("clear"), filter(self._continues, self._of_trace("set")))
        return any(
            reset.time < self.time and self._may_meet(reset) and not reset.is_made_once for reset in resets
        )

    @property
    def is_restored(self) -> bool:
        """Whether it, or a later write, stores the very value that the slot had before."""
        restores: Iterable[Access] = self._of_trace("restore")
        if isinstance(self.old, HeapObject):  # an object is known again, however it comes back
            same = (later for later in self._later() if type(later) is Write and self.old in later.values)
            restores = chain(restores, (later for later in same if later.context.trace is self.context.trace))
        return any(
            restore.time >= self.time and restore.may_touch(self.key) and self._may_meet(restore)
            for restore in restores
        )

    @property
    def is_put_back(self) -> bool:
        """Whether the trace may take it back before it ends, so that the next run starts the same."""
        effect = self.effect
        if effect is None:
            return False
        if len(effect.writes) > 1 and type(effect.before) is Const and type(effect.after) is Const:
            return _is_equal(effect.before.value, effect.after.value)
        if effect.is_replaced or self.is_undone:
            return True
        return bool(self._of_trace("unseen")) or self.is_restored or self._is_wiped() or self._is_balanced()

    @property
    def is_scratch(self) -> bool:
        """Whether only this trace reads the item, and only after it has written it."""
        if self.effect is None:
            return False
        if self.how == "grow" and self.follows_a_reset:
            return True
        if self.how == "set" and self.follows_a_reset:
            return not self._is_read_outside()
        # An update reads the item itself, which is no use of the result.
        start = self.time if self.how == "update" else self._first_of_item().time
        is_used = any(read.time > start and read.may_touch(self.key) for read in self.effect.reads)
        return is_used and not self._follows_a_capture() and not self._is_read_outside()

    @property
    def is_read_later(self) -> bool:
        return any(type(later) is Reading for later in self._later())

    def _of_trace(self, kind: str) -> list[Write]:
        """Returns the trace's writes to the same slot that have this `how`, or this `step`."""
        return self.effect.by_kind.get(kind, []) if self.effect else []

    def _later(self) -> Iterator[Access]:
        return (access for access in self.history if access.time > self.time and access.may_touch(self.key))

    def _may_meet(self, other: Access) -> bool:
        return not self.context.excludes(other.context)

    def _first_of_item(self) -> Write:
        assert self.effect is not None
        return next(write for write in self.effect.writes if write.key == self.key)

    def _continues(self, store: Write) -> bool:
        """Whether it updates or removes the item that a store has put there."""
        holder = self.effect and self.effect.holder
        if self.how == "shrink":
            return type(holder) is Container and holder.kind == "dict" and store.may_touch(self.key)
        # An item that was not known before the trace is taken to come from the store under a computed key.
        return self.how == "update" and (
            store.key == self.key or (store.may_touch(self.key) and self._first_of_item().old is None)
        )

    def _is_wiped(self) -> bool:
        """Whether the trace goes on to clear the container, to delete the item or to store a constant."""
        if self.how == "set" and any(map(self._is_deleted_by, self._of_trace("shrink"))):
            return True
        return any(
            clear.time > self.time and self._may_meet(clear) for clear in self._of_trace("clear")
        ) or any(
            store.time > self.time
            and store.key == self.key != ITEMS
            and type(store.values[0]) is Const
            and store._turns() <= self._turns()
            for store in self._of_trace("set")
        )

    def _is_deleted_by(self, removal: Write) -> bool:
        return (
            removal.time > self.time and removal.may_touch(self.key) and self.context.follows(removal.context)
        )

    def _is_balanced(self) -> bool:
        """Whether the trace also steps the other way, and may do so as often."""
        if self.effect is None or self.step not in _OPPOSITES:
            return False
        back = self._of_trace(_OPPOSITES[self.step])
        return any(map(self._may_meet, back)) and self.step in self.effect.cancelling_steps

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
            and not _only_describes(later.site)
            for later in self._later()
        )


@dataclass(slots=True, eq=False)
class Effect:
    """What one trace does to one name or attribute, or to the items of one container."""

    holder: HeapObject
    before: Value | None
    after: Value | None = None
    """It is set when the trace ends, and stands for all paths."""
    is_replaced: bool = False
    """The trace ends with a new, empty container in the place where it found this one."""
    writes: list[Write] = field(default_factory=list)
    reads: list[Reading] = field(default_factory=list)
    """The trace's own reads since its first write."""
    by_kind: dict[str, list[Write]] = field(default_factory=dict)
    """The writes under their `how`, and under their `step`, so that a question need not go through all."""
    _cancelling_steps: set[str] | None = None

    @property
    def cancelling_steps(self) -> set[str]:
        """The operators whose steps the opposite ones may make up for. Many writes share this answer."""
        if self._cancelling_steps is None:
            steps = self.by_kind
            pairs = (pair for pair in _OPPOSITES.items() if all(map(steps.__contains__, pair)))
            self._cancelling_steps = {
                forth for forth, back in pairs if _may_cancel(steps[forth], steps[back])
            }
        return self._cancelling_steps

    def add(self, write: Write) -> None:
        write.effect, self._cancelling_steps = self, None
        self.writes.append(write)
        for kind in filter(None, (write.how, write.step)):
            self.by_kind.setdefault(kind, []).append(write)

    def cancel(self, *pair: Write) -> None:
        """Notes that two writes undo each other, so that neither makes up for a third."""
        self._cancelling_steps = None
        for write in pair:
            assert write.step is not None
            write.is_undone = True
            self.by_kind[write.step].remove(write)
            if not self.by_kind[write.step]:
                del self.by_kind[write.step]


@dataclass(slots=True, eq=False)
class Effects:
    """The record of one trace. A nested trace has its own captures, but its writes go to the outermost."""

    changes: dict[Slot, Effect] = field(default_factory=dict)
    captures: dict[Slot, Capture] = field(default_factory=dict)
    """They include those of the graphs that it calls."""
    once_arms: set[Branch] = field(default_factory=set)
    """The arms that a flag in a variable chooses, and that set that flag."""
    caching: dict[Hashable, set[Region]] = field(default_factory=dict)
    """For a container, the running functions that test it and leave early, as on a cache's hit."""
    first_run: int | None = None
    """The time of the last access before its graph first ran."""

    def writes(self, holder: HeapObject, key: Hashable) -> bool:
        """Whether the trace may itself write a name, an attribute or an item of a dict."""
        effect = self.changes.get(place_of(holder, key))
        if key == ITEMS:
            return effect is not None and type(holder) is Container and holder.kind == "dict"
        return effect is not None and any(write.key == key for write in effect.writes)

    def clears(self, container: Container, before: Context) -> bool:
        """Whether the trace may have emptied a container on its way to a place."""
        effect = self.changes.get((container, ITEMS))
        clears = effect.by_kind.get("clear", []) if effect else []
        return any(not clear.context.excludes(before) for clear in clears)

    def restores_at(self, statement: Site) -> bool:
        """Whether a statement puts back a value that was set aside."""
        restores = (write for effect in self.changes.values() for write in effect.by_kind.get("restore", ()))
        return any(write.statement == statement for write in restores)

    def overtaken(self, run: Context) -> Iterator[tuple[Capture, Write]]:
        """Yields each capture whose slot eager code has written since the graph first ran."""
        for capture in self.captures.values():
            write = _last_write(capture, self.first_run or 0, run) if capture.history else None
            if write and write.how != "unseen" and not (write.context.trace or write.context.doubt):
                yield capture, write


def _time_of(access: Access) -> int:
    return access.time


def _is_equal(left: object, right: object) -> bool:
    """Compares two constants, and allows for rounding, as in `0.1 + 0.2 - 0.2`."""
    if type(left) is float and type(right) is float:
        return isclose(left, right, rel_tol=1e-14, abs_tol=1e-15)
    return left == right


def _may_cancel(forth: list[Write], back: list[Write]) -> bool:
    """Whether two lists of opposite steps may move a value equally far."""
    if min(forth[0], back[0], key=_time_of).how == "shrink":
        return False  # it takes an item that an earlier run has left
    if len({write._turns() for write in (*forth, *back)}) > 1:
        return True  # behind tests and in loops, it is not known how often each runs
    there, home = _distance(forth), _distance(back)
    if there is not None and home is not None:
        return _is_equal(there, home)
    # What the graph computes is not the same number on each run.
    is_fixed = there is not None or home is not None
    return not (is_fixed and any(comes_from_graph(write.amount) for write in (*forth, *back)))


def _distance(steps: list[Write]) -> float | None:
    """Returns how far some steps of one kind go together, if each amount is a known number."""
    amounts = [step.amount.value if type(step.amount) is Const else None for step in steps]
    numbers = [amount for amount in amounts if isinstance(amount, int | float) and abs(amount) < 1e300]
    if len(numbers) < len(amounts):
        return None
    return (sum if steps[0].step in ("+", "-") else prod)(map(float, numbers))


def _only_describes(read: Site) -> bool:
    use = read.use()
    return use.kind == "receiver" and use.site.attribute_name in _DESCRIPTIONS


def _last_write(capture: Capture, since: int, run: Context) -> Write | None:
    for access in reversed(capture.history):
        if access.time <= since:
            break
        if (
            type(access) is Write
            and capture.may_be_changed_by(access)
            and access.context.entry in (None, run.entry)  # the writes of another entry point were undone
            and not access.context.excludes(run)
        ):
            return access
    return None


def state_of(holder: HeapObject, key: Hashable) -> Value | None:
    """Returns what a place holds now."""
    return holder.contents if type(holder) is Container and key == ITEMS else holder.slots.get(key)
