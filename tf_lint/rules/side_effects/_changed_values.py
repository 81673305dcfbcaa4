"""Tells whether a write has left another value in a slot than the one that a graph has kept."""

from __future__ import annotations

from tf_lint.analysis.context import Context, Invocation, Trace
from tf_lint.analysis.effects import Capture, Write
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import (
    ITEMS,
    SEED,
    Array,
    BoundMethod,
    Container,
    Function,
    GraphFunction,
    Instance,
    definition_of,
)
from tf_lint.analysis.values import TRUE, UNKNOWN, Api, Const, Member, Scalar, Value, is_none, scalar_kind


def is_stale(read: Capture, change: Write, trace: Trace) -> bool:
    return (
        _differs(read, change) and not _is_own_state(read, change) and not _may_follow_a_flag(change, trace)
    )


def _may_follow_a_flag(change: Write, trace: Trace) -> bool:
    """Each value of a flag has its own graph, and a setting with few values may change only with the flag."""
    if not any(type(value) is Scalar and value.kind == "bool" for value in trace.parameters.values()):
        return False
    if change.how != "set" or scalar_kind(new := change.values[0]) is None:
        return False
    return not any(new.marks_of(Varies))


def _is_own_state(read: Capture, change: Write) -> bool:
    """Whether the code that reads a slot also writes it, as it does to keep a cache."""
    changer, reader = (side.context.innermost(Invocation) for side in (change, read))
    if changer and reader and changer.function.site == reader.function.site:
        return True
    return read.context.trace is not None and read.context.trace.effects.writes(read.holder, read.key)


def is_another_seed(read: Capture, run: Context) -> bool:
    """Programs often set one seed again and again, so it must be known to differ."""
    now, then = read.holder.slots.get(SEED, UNKNOWN), read.value
    if is_none(now):
        return False  # it asks for no particular numbers
    if type(now) is Const and type(then) is Const:
        return now.value != then.value
    traced = read.context.trace
    loops = (mark.loop for mark in now.marks_of(Varies))
    return traced is not None and any(run.is_in(loop) and traced.time < loop.pass_began for loop in loops)


def _differs(read: Capture, change: Write) -> bool:
    holder, key = read.holder, read.key
    if change.refills:
        return True
    if _stores_the_same_again(read, change):
        return False
    if read.is_of_items_only and type(holder) is Container and holder.contents.is_exact:
        now_there = dict(enumerate(holder.contents.values))
        return any(_is_another(now_there.get(position), item) for position, item in read.items.items())
    if key == ITEMS:
        return type(holder) is Array or holder.slots.get(ITEMS) is not None
    now = holder.slots.get(key, TRUE if key == "trainable" else None)
    is_put_back = type(now) is Member and now.owner is holder and now.name == key
    return not is_put_back and _is_another(now, read.value)


def _stores_the_same_again(read: Capture, change: Write) -> bool:
    """Whether the trace came after the only constant that is ever stored, which a loop has made vague."""
    writes = [write for write in read.history if type(write) is Write and write.may_touch(read.key)]
    return writes[0].time < read.time and all(
        write.how == "set"
        and write.site == change.site
        and write.key != ITEMS
        and type(write.values[0]) is Const
        and not _is_another(write.values[0], change.values[0])
        for write in writes
    )


def _is_another(now: Value | None, then: Value) -> bool:
    if type(then) is Api:
        return now.name != then.name if type(now) is Api else definition_of(now) is not None
    if type(now) is BoundMethod and type(then) is BoundMethod and now.receiver is not then.receiver:
        return type(now.receiver) is type(then.receiver) is Instance
    if isinstance(then, Function | GraphFunction | BoundMethod):
        new, old = definition_of(now), definition_of(then)
        return bool(new and old and (new.closure is not old.closure or not new.site.is_same_code(old.site)))
    if type(now) is Const and type(then) is Const:
        return now.value != then.value
    if now is None or (now.symbol and now.symbol is then.symbol):
        return False
    return now is not then or now is UNKNOWN
