"""Finds what equal values on a few calls would not show, by looking at the graphs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import graphs, hooks, op_facts
from runtime_checker.probe.events import Place, ShapeRead
from runtime_checker.probe.frozen.differences import changed_ops, content_of, users_own_line
from runtime_checker.probe.journal import MemoryJournal
from runtime_checker.probe.observer import Observer
from runtime_checker.probe.proofs.proposals import NotProvenError
from runtime_checker.probe.shape_reads import ShapeReads

# AutoGraph's names. TensorFlow's own branches, as for assertions and summaries, have others.
_FROM_PYTHON = re.compile(r"(^|/)(cond|while)(_\d+)?$")
_TENSOR_DESCRIPTIONS = (b'Tensor("', b"<tf.Tensor '")


def ops_of(concrete: Any) -> list[Any]:
    return list(graphs.with_nested(concrete.graph.get_operations()))


def ops_that_differ(old: Any, new: Any) -> list[Any]:
    """For two traces with other numbers: the ops of `new` that have another in their place in `old`."""
    return [op for twin, op in zip(ops_of(old), ops_of(new)) if content_of(twin) != content_of(op)]


def only_converts(old: Any, new: Any, number: Any) -> bool:
    """Whether all that tells `new` from `old` is constants like the tensor `number`."""
    changed = ops_that_differ(old, new)
    return bool(changed) and all(
        op.type == "Const"
        and op.outputs[0].dtype == number.dtype
        and np.all(tf.get_static_value(op.outputs[0]) == number.numpy())
        for op in changed
    )


def require_same_graph(ran: Any, again: Any) -> None:
    if changed := changed_ops(ran, again):
        reason = "its graph holds a Python value that changes, and fewer traces would freeze it"
        raise NotProvenError("differs", reason, next(filter(None, map(graphs.place_of, changed)), None))


def require_restorable_state(concrete: Any) -> None:
    for op in ops_of(concrete):
        if op_facts.has_hidden_state(op.type):
            reason = f"it runs {op.type}, whose state a replay cannot restore"
            raise NotProvenError("not-compared", reason, graphs.place_of(op))


def require_plain_arithmetic(old: Any, new: Any) -> None:
    """A number that has become a tensor may only be computed with, also in the function's helpers."""
    for is_suspect, reason in (
        (_is_python_control_flow, "Python branches or loops on the number, which a tensor would change"),
        (_quotes_a_tensor, "a string would get a tensor's description in place of the number"),
    ):
        before, after = ([op for op in ops_of(concrete) if is_suspect(op)] for concrete in (old, new))
        if len(after) > len(before):
            raise NotProvenError("differs", reason, graphs.place_of(after[0]))


def require_no_branch(concrete: Any) -> None:
    """AutoGraph may give a branch or a loop another meaning, and a replay takes only one way through it."""
    for op in filter(_is_python_control_flow, ops_of(concrete)):
        for place in users_own_line(op):
            raise NotProvenError(
                "not-compared", "it branches or loops on a tensor, and a replay goes one way", place
            )


def _is_python_control_flow(op: Any) -> bool:
    return op.type.endswith(("If", "While")) and bool(_FROM_PYTHON.search(op.name))


def _quotes_a_tensor(op: Any) -> bool:
    is_text = op.type == "StringFormat" or (op.type == "Const" and op.outputs[0].dtype == tf.string)
    return is_text and any(text in op.node_def.SerializeToString() for text in _TENSOR_DESCRIPTIONS)


@contextlib.contextmanager
def reads_of_open_axes() -> Iterator[list[Place]]:
    """After the block, the list holds the user's lines that read None from a static shape inside it."""
    journal, places = MemoryJournal(), list[Place]()
    observer = Observer(journal)
    listeners = (ShapeReads(observer), observer)
    for listener in listeners:
        hooks.add(listener)
    try:
        yield places
    finally:
        for listener in listeners:
            hooks.remove(listener)
        places += [
            read.place for read in journal.events if isinstance(read, ShapeRead) and "None" in read.lengths
        ]
