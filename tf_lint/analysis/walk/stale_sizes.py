"""The sizes that go stale when a loop makes more passes than the walk does."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.heap import Slot
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.objects import Array, Container, Instance
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import Items, Tensor, Value
from tf_lint.analysis.walk.state import Walk


def may_be_reshaped(old: Value | None, new: Value | None, depth: int = Limits.NESTING) -> bool:
    """Whether a value, or one that it holds, had known sizes before a pass and may have others after it."""
    if old is new or new is None or not depth:
        return False
    if isinstance(old, Tensor | Array):
        return any(type(size) is int for size in old.shape) and old.shape != shape_of(new)
    if type(old) is Items and type(new) is Items:
        return any(may_be_reshaped(*pair, depth) for pair in zip(old.values, new.values, strict=False))
    if isinstance(old, Container | Instance) and isinstance(new, Container | Instance):
        return any(may_be_reshaped(part, new.slots.get(key), depth - 1) for key, part in old.slots.items())
    return False


def forget_sizes(walk: Walk, loop: Loop, written: Iterable[Slot]) -> None:
    """Forgets the sizes of all that a loop stores or yields, since its other passes may leave others."""
    walk.unsettled_loops.add(loop)
    waiting, seen = list(written), set[Value]()

    def forgotten(value: Value) -> Value:
        if type(value) is Items:
            values = tuple(map(forgotten, value.values))
            return value if values == value.values else replace(value, values=values)
        if isinstance(value, Container | Instance) and not value.predates(loop) and value not in seen:
            seen.add(value)
            waiting.extend((value, key) for key in value.slots)
        # A copy of an older array would be another object than the one that its other holders change.
        elif type(value) is Tensor or (type(value) is Array and not value.predates(loop)):
            shape = shapes.blurred(value.shape)
            return value if shape == value.shape else replace(value, shape=shape)
        return value

    walk.frame.yields[:] = map(forgotten, walk.frame.yields)
    while waiting:
        holder, key = waiting.pop()
        if (value := holder.slots.get(key)) is not None and (new := forgotten(value)) is not value:
            walk.heap.write(holder, key, new)
