"""Finds work that eager code does and a graph skips, which makes a speed-up look better than it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from runtime_checker.probe import graphs, internals

# Gradients leave many small unused ops behind. Only a real share of the elements computed is worth a word.
_SHARE_REPORTED = 0.2
_SMALLEST_WORK = 4096
_FREE = {"Const", "Placeholder", "Identity", "IdentityN", "ReadVariableOp", "Reshape", "Fill", "ZerosLike"}


def notes(graph: Any) -> Iterator[str]:
    ops = graph.get_operations()
    total = _work(ops)
    roots = [tensor.op for tensor in graph.outputs] + list(graph.control_outputs)
    needed = graphs.ancestors(roots)
    constant = _constant(op for op in ops if op in needed)
    repeated = _repeated(op for op in ops if op in needed and op not in constant)
    for vanished, what_happens in (
        (
            [op for op in ops if op not in needed],
            "feeds no result, so the graph prunes it: return what you mean to time",
        ),
        (
            constant,
            "depends on no argument or variable, so the graph can fold it away: pass its inputs in",
        ),
        (repeated, "repeats an identical op, so the graph does it once"),
    ):
        work = _work(vanished)
        if work >= max(_SMALLEST_WORK, _SHARE_REPORTED * total):
            yield f"{work / total:.0%} of the work {what_happens}"


def _work(ops: Iterable[Any]) -> int:
    """Counted in elements computed."""
    outputs = (output for op in ops if op.type not in _FREE for output in op.outputs)
    return sum(output.shape.num_elements() or 0 for output in outputs)


def _constant(ops: Iterable[Any]) -> set[Any]:
    """The ops come in the order in which they were made, so inputs come first."""
    found = set()
    for op in ops:
        if not graphs.varies(op) and all(tensor.op in found for tensor in op.inputs):
            found.add(op)
    return found


def _repeated(ops: Iterable[Any]) -> list[Any]:
    first: dict[object, Any] = {}
    same_as: dict[Any, Any] = {}
    for op in ops:
        if not graphs.varies(op) and not internals.called_graphs(op):
            inputs = tuple((same_as.get(tensor.op, tensor.op), tensor.value_index) for tensor in op.inputs)
            attributes = tuple(sorted((name, str(value)) for name, value in op.node_def.attr.items()))
            same_as[op] = first.setdefault((op.type, inputs, attributes), op)
    return [op for op, original in same_as.items() if original is not op]
