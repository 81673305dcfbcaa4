"""What makes a call new. Two calls with equal descriptions would tell the rules the same things."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Context, Loop
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import Flag
from tf_lint.analysis.objects import (
    WRAPPERS,
    Array,
    BoundMethod,
    Class,
    Container,
    Function,
    Instance,
    Partial,
    Scope,
    Variable,
    all_leaves,
    definition_of,
    with_contents,
)
from tf_lint.analysis.tensors import size_history
from tf_lint.analysis.values import (
    NONE,
    Api,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    Member,
    OneOf,
    Scalar,
    Spec,
    Tensor,
    Value,
)
from tf_lint.analysis.walk.state import Walk

_DEPTH = Limits.NESTING + 1
"""A container counts for one level, and an instance or a closure, which leads to much more, for two."""


def describe_call(walk: Walk, function: Function, call: Call) -> Hashable:
    # The result of a call is needed where it is written, if that place is checked.
    place = call.site if call.site.file is walk.file else None
    return _describe(function, _DEPTH), describe_arguments(call), place, _surroundings(walk.context)


def describe_arguments(call: Call) -> Hashable:
    values = [*call.values, call.rest or NONE]
    return tuple(call.keywords), tuple(_describe(value, _DEPTH) for value in values)


def callbacks_of(call: Call) -> set[Hashable]:
    """The functions that a call is given."""
    definitions = map(definition_of, all_leaves(call.values))
    return {function.node for function in definitions if function}


def _surroundings(context: Context) -> Hashable:
    trace = context.trace
    return (
        trace and (trace.kind, trace.is_first),
        (context.autograph, context.xla is None, context.is_lifted, context.is_speculative, context.doubt),
        (context.tensor_branch is None, context.graph_loop is None, context.innermost(Loop) is None),
        bool(context.guards),
        frozenset(block.kind for block in context.all(Block)),
    )


def _describe(value: Value, depth: int) -> Hashable:
    # A mark with a place leads to a finding there, so each place is new.
    marks = frozenset(
        mark if type(mark) is Flag else (type(mark).__name__, getattr(mark, "site", None))
        for mark in value.marks
    )
    return type(value).__name__, marks, size_history(with_contents(value)), _details(value, depth)


def _details(value: Value, depth: int) -> Hashable:
    if type(value) is Const:
        return value.value
    if type(value) is Tensor:
        return value.trace is None, value.certainty, value.dtype, value.shape, value.is_constant
    if isinstance(value, Array | Variable | Spec):
        return value.dtype, value.shape
    if isinstance(value, Api | Member):
        return value.name
    if type(value) is Scalar:
        return value.kind
    if type(value) is Function:
        return value.node, _parts(_captured(value), depth - 1)
    if isinstance(value, WRAPPERS):
        bound = (
            value.call.values
            if type(value) is Partial
            else [value.receiver]
            if type(value) is BoundMethod
            else []
        )
        return _describe(value.function, depth), _parts(bound, depth)
    if type(value) is Instance:
        held = [*value.slots.values(), *(value.call.values if value.cls is None else ())]
        return value.cls.allocation.site if value.cls else value.api, _parts(held, depth - 1)
    if type(value) is Class:
        return value.allocation.site
    if type(value) is Container:
        return value.kind, _parts(value.contents.values, depth)
    if type(value) is Items:
        return _parts(value.values, depth + 1)
    if type(value) is OneOf:
        return _parts(value.options, depth + 1)
    return _parts([value.element], depth) if isinstance(value, Dataset | DatasetIterator) else None


def _parts(values: Iterable[Value], depth: int) -> Hashable:
    return tuple(_describe(value, depth - 1) for value in values) if depth > 0 else None


def _captured(function: Function) -> Iterator[Value]:
    """What it reads from the functions around it."""
    scope: Scope | None = function.closure
    while scope and scope.kind != "module":
        names = function.footprint.names
        yield from (value for name, value in scope.slots.items() if name in names)
        scope = scope.parent
