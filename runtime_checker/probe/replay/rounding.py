"""Finds the coarsest type behind each result and each variable of a graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tensorflow as tf

from runtime_checker.probe import devices, graphs, internals
from runtime_checker.probe.replay.closeness import EPSILONS, Rounding

_FINEST = EPSILONS["float64"]
_TENSOR_CORE_OPS = ("MatMul", "Conv", "Einsum", "CudnnRNN")
_ONLY_READ = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape")


def rounding_of(concrete: Any, variables: Mapping[str, Any]) -> Rounding:
    """`variables` are those of a snapshot."""
    graph, has_tf32 = concrete.graph, devices.uses_tf32()
    found = _spread(graph, [], has_tf32)
    captured = {id(outside): found[id(inside)] for outside, inside in graph.captures}
    # A distributed variable has several handles, and one that is an argument is not captured.
    plain = {
        name: one for name, one in variables.items() if not isinstance(one, tf.distribute.DistributedValues)
    }
    handles = {name: id(getattr(variable, "handle", None)) for name, variable in plain.items()}
    return Rounding(
        _coarsest(graph.get_operations(), has_tf32),
        [found[id(output)] for output in graph.outputs],
        {name: captured[handle] for name, handle in handles.items() if handle in captured},
    )


def _spread(graph: Any, given: Sequence[float], has_tf32: bool) -> dict[int, float]:
    """Returns an epsilon for each tensor, by its id. A variable's handle has that of what it holds."""
    found: dict[int, float] = defaultdict(lambda: _FINEST, zip(map(id, graph.inputs), given))  # noqa: B905
    handles: dict[int, list[int]] = {}  # For a handle that an op passes on, those that it may stand for.
    for op in (op for op in graph.get_operations() if op.type != "Placeholder"):
        sources = [handles.get(id(tensor), [id(tensor)]) for tensor in op.inputs]
        before = [max(map(found.__getitem__, keys), default=_FINEST) for keys in sources]
        after, results = _through(op, before, has_tf32)
        touched = [at for at, tensor in enumerate(op.inputs) if tensor.dtype == tf.resource]
        for at in () if op.type in _ONLY_READ else touched:
            found.update((key, max(found[key], after[at])) for key in sources[at])
        for output, epsilon in zip(op.outputs, results):  # noqa: B905
            found[id(output)] = epsilon
            if output.dtype == tf.resource and touched:
                handles[id(output)] = [key for at in touched for key in sources[at]]
    return found


def _through(op: Any, before: Sequence[float], has_tf32: bool) -> tuple[list[float], list[float]]:
    """Returns the epsilons of an op's inputs after it, and of its outputs. A branch or loop is one op."""
    called = internals.called_graphs(op) if op.type.endswith("PartitionedCall") else []
    for graph in called:
        if (len(graph.inputs), len(graph.outputs)) == (len(op.inputs), len(op.outputs)):
            inside = _spread(graph, before, has_tf32)
            return [inside[id(one)] for one in graph.inputs], [inside[id(one)] for one in graph.outputs]
    epsilon = max([_coarsest([op], has_tf32), *before])
    return [epsilon] * len(op.inputs), [epsilon] * len(op.outputs)


def _coarsest(ops: Sequence[Any], has_tf32: bool) -> float:
    return max((one for op in graphs.with_nested(ops) for one in _epsilons(op, has_tf32)), default=_FINEST)


def _epsilons(op: Any, has_tf32: bool) -> Iterator[float]:
    if op.type not in ("Const", "Placeholder", "ReadVariableOp"):  # Every replay reads the same stored value.
        for output in op.outputs:
            yield EPSILONS.get(output.dtype.name, _FINEST)
            if has_tf32 and output.dtype == tf.float32 and any(name in op.type for name in _TENSOR_CORE_OPS):
                yield EPSILONS["tf32"]
