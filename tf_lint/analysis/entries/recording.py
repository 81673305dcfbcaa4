"""Notes in each trace what its graph is made of: ops, layers, variables, tables and host code."""

from __future__ import annotations

from collections.abc import Iterable

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context, Trace, Usage, UsageKind
from tf_lint.analysis.events import Condition, Event, Indexing, LibraryCall, Operation, Replay, TraceEnd
from tf_lint.analysis.exports import OF_THE_SHAPE
from tf_lint.analysis.objects import Instance, Variable, all_leaves
from tf_lint.analysis.values import Value, comes_from_graph
from tf_lint.analysis.walk.needs import note_test
from tf_lint.analysis.walk.state import Listener, Walk

_HOST_CODE = tables.Names("tf: py_function numpy_function", "tf.compat.v1: py_func")
_TABLES = ("StaticHashTable", "StaticVocabularyTable", "MutableHashTable", "DenseHashTable")
_VARIABLE_OPS = ("assign", "scatter", "read_value", "sparse_read")


def recording(walk: Walk, emit: Listener) -> Listener:
    """Also notes which graph code the rules hear of only while they may not report it."""

    budget = walk.budget

    def send(event: Event) -> None:
        context = event.context
        if context.trace:
            if type(event) is Condition:
                note_test(walk, event.site, event.value)
            if context.doubt is None:
                budget.heard.add(id(event.site.node))
                if not context.is_lifted:
                    _record(event)
            elif context.doubt == "skipped":
                budget.doubted.setdefault(id(event.site.node), context)
        emit(event)

    return send


def _record(event: Event) -> None:
    if type(event) is LibraryCall:
        _record_call(event, event.call)
    elif type(event) is Operation and not event.operator.startswith(("is", "in", "not", "==", "!=")):
        _note_variables(event, (event.left, event.right))
    elif type(event) is Indexing:
        _note_variables(event, (event.target,))
    elif type(event) is Replay and event.trace.kind == "function":
        _note(event, event.context, "graph", trace=event.trace)
    elif type(event) is TraceEnd and event.trace.wrapper and event.trace.origin.graph:
        _note(event, event.trace.origin, "graph", trace=event.trace)


def _record_call(event: LibraryCall, call: Call) -> None:
    receiver, context = call.receiver, event.context
    if call.name in _HOST_CODE:
        if call.given("inp"):  # without, it only decorates
            _note(event, context, "host", call)
    elif tables.op(call.name) or call.name == "tf.print":
        _note(event, context, "op", call, event.result)
        _note_variables(event, () if call.method in OF_THE_SHAPE else all_leaves(call.values))
    elif type(receiver) is Variable and call.method.startswith(_VARIABLE_OPS):
        _note(event, context, "variable", call, receiver)
    elif type(receiver) is Instance and receiver.role in _TABLES:
        _note(event, context, "table", call, receiver)
    elif type(receiver) is Instance and receiver.is_layer and call.method == "__call__":
        _note(event, context, "layer", call, receiver)
    elif call.name.startswith("?.") and any(map(comes_from_graph, all_leaves(call.values))):
        _note(event, context, "unseen", call)


def _note_variables(event: Event, values: Iterable[Value]) -> None:
    for value in values:
        if type(value) is Variable:
            _note(event, event.context, "variable", value=value)


def _note(
    event: Event,
    context: Context,
    kind: UsageKind,
    call: Call | None = None,
    value: Value | None = None,
    trace: Trace | None = None,
) -> None:
    if holder := context.innermost(Trace):
        holder.usages.append(Usage(kind, event.site, context, call, value, trace))
