"""Calls that change a value in place, such as `set_shape` and `tape.watch`.

A value never changes, so a new one is written to each slot that holds the old. Those writes are logged,
and what one arm of a branch learns stays in that arm.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Invocation
from tf_lint.analysis.objects import Container, HeapObject, Instance, Scope
from tf_lint.analysis.shapes import Dims
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Items, Tensor, Value
from tf_lint.analysis.walk.state import Walk


def refine(walk: Walk, old: Value, new: Value) -> None:
    _rewrite_slots(walk, lambda value: new if value is old else value)


def set_shape(walk: Walk, tensor: Tensor, shape: Dims) -> None:
    mended = shapes.rankless_origin(tensor.shape)

    def convert(value: Value) -> Value:
        if value is tensor:
            return replace(tensor, shape=shape)
        # A read may have made a copy of the tensor, whose missing rank has the same origin.
        if mended and type(value) is Tensor and shapes.rankless_origin(value.shape) is mended:
            return replace(value, shape=shapes.concrete(value.shape))
        return value

    _rewrite_slots(walk, cache(convert))


def watch(walk: Walk, tensor: Tensor, site: Site) -> None:
    refine(walk, tensor, replace(tensor, op=walk.op("watch", site, [tensor])))


def _rewrite_slots(walk: Walk, convert: Callable[[Value], Value]) -> None:
    for holder in _reachable(walk):
        for key, value in list(holder.slots.items()):
            if type(value) is not Items:
                if (converted := convert(value)) is not value:
                    walk.heap.write(holder, key, converted)
            elif (values := tuple(map(convert, value.values))) != value.values:
                walk.heap.write(holder, key, replace(value, values=values))


def _reachable(walk: Walk) -> Iterator[HeapObject]:
    """The scopes of the running functions, and the containers and instances that they lead to."""
    waiting: list[Value] = [walk.frame.scope, *(running.scope for running in walk.context.all(Invocation))]
    seen: set[Value] = set()
    while waiting:
        value = waiting.pop()
        if type(value) is Items:
            waiting += value.values
        elif isinstance(value, Scope | Container | Instance) and value not in seen:
            seen.add(value)
            waiting += value.slots.values()
            if type(value) is Scope and value.parent:
                waiting.append(value.parent)
            yield value
