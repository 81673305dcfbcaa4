"""Tells the Python state and output that are needed only once in each trace."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.marks import (
    COUNTED,
    NO_MARKS,
    RUN_TIME_TEXT,
    SKIPPED,
    STATIC,
    Drawn,
    HostValue,
    Marks,
    OldValue,
    TensorText,
)
from tf_lint.analysis.objects import Variable, all_leaves
from tf_lint.analysis.values import Tensor, Value, comes_from_graph


def marks_of_op_name(call: Call) -> Marks:
    """Returns the marks that say where the name that a call gives to ops came from."""
    name = call.first if call.name == "tf.name_scope" else call.get("name")
    return name.marks if name else NO_MARKS


def shows_only_fixed_values(event: LibraryCall) -> bool:
    """Whether each run of the graph would show the same, as far as is known."""
    return not any(map(_may_change, all_leaves(event.call.values)))


def shows_only_static_facts(event: LibraryCall) -> bool:
    """Whether it shows shapes or dtypes, beside labels and settings. Skipped code may give those."""
    values = all_leaves(event.call.values)
    is_static = any(value.marks & {STATIC, SKIPPED} for value in values)
    return is_static and event.context.tensor_branch is None and shows_only_fixed_values(event)


def _may_change(value: Value) -> bool:
    return (
        isinstance(value, Tensor | Variable)
        or comes_from_graph(value)
        or not value.marks.isdisjoint((RUN_TIME_TEXT, COUNTED))
        or any(isinstance(mark, TensorText | HostValue | Drawn) for mark in value.marks)
        or (STATIC not in value.marks and any(type(mark.key) is str for mark in value.marks_of(OldValue)))
    )
