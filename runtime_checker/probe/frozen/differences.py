"""Compares two graphs op by op. Nothing is executed, so rounding, random ops and variables do not matter."""

from __future__ import annotations

from collections import Counter
from typing import Any

from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.graphs import UNSTABLE_ATTRIBUTES, stack_of


class Outline:
    """Gives each op a key for what it computes, and from what."""

    def __init__(self, concrete: Any) -> None:
        self._concrete = concrete  # If it were dropped, it would take its graph apart.
        self.keys: dict[Any, int] = {}
        captures = concrete.graph.captures
        self._captured = {inside.op: _captured(outside) for outside, inside in captures}
        self._add(concrete.graph)
        self.counts = Counter(self.keys.values())

    def _add(self, graph: Any) -> None:
        positions = {tensor.op: at for at, tensor in enumerate(graph.inputs)}
        results = {tensor.op: at for at, tensor in enumerate(graph.outputs)}
        is_outermost = graph is self._concrete.graph
        for op in graph.get_operations():
            if op in self.keys:
                return
            # It only orders effects, of which it lists more or fewer as others change.
            if op.type == "NoOp":
                continue
            inputs = tuple((self.keys.get(tensor.op), tensor.value_index) for tensor in op.inputs)
            role = self._captured.get(op, (positions.get(op), results.get(op))) if is_outermost else None
            self.keys[op] = hash((content_of(op), inputs, role))
            for called in internals.called_graphs(op):
                self._add(called)


def _captured(tensor: Any) -> object:
    """A tensor that each trace makes anew from the same data counts as the same, however large it is."""
    if not (internals.is_eager_tensor(tensor) and tensor.dtype.is_numpy_compatible):
        return slots.fingerprint(tensor)
    return slots.checksum(tensor)


def content_of(op: Any) -> tuple[object, ...]:
    """Returns the op's type and the attributes that are the same in each trace of the same code."""
    attributes = [
        (name, value.SerializeToString())
        for name, value in op.node_def.attr.items()
        if not (UNSTABLE_ATTRIBUTES.match(name) or value.HasField("func") or value.list.func)
    ]
    return (op.type, *sorted(attributes))


def first_differences(one: Outline, other: Outline) -> list[Any]:
    """Returns the ops, of either graph, at which the two begin to differ."""
    sides = []
    for side in (one, other):
        differing = {op: key for op, key in side.keys.items() if one.counts[key] != other.counts[key]}
        first = (op for op in differing if not any(tensor.op in differing for tensor in op.inputs))
        sides.append([(op, (differing[op], stack_of(op)[:1])) for op in first])
    # Equal constants stand on many lines, and only one of them may be new.
    counts = [Counter(mark for _, mark in side) for side in sides]
    return [op for side in sides for op, mark in side if counts[0][mark] != counts[1][mark]]


def changed_ops(one: Any, other: Any) -> list[Any]:
    """Returns the ops at which two concrete functions begin to differ, if they do."""
    outlines = Outline(one), Outline(other)
    if outlines[0].counts == outlines[1].counts:
        return []
    counts = [outline.counts for outline in outlines]
    unmatched = [op for side in outlines for op, key in side.keys.items() if counts[0][key] != counts[1][key]]
    return first_differences(*outlines) or unmatched


def users_own_line(op: Any) -> tuple[Place, ...]:
    """Returns the user's line that called TensorFlow for an op, or nothing if a library made that call."""
    lines = internals.lines_of_op(op)
    return frames.user_places(
        [line for line in lines if not line[0].startswith(internals.TENSORFLOW_FOLDER)][:1]
    )
