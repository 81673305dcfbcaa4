"""Questions about the ops of a traced graph."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from runtime_checker.probe import frames, internals, op_facts
from runtime_checker.probe.events import FactKind, Place

_SMALL_CONSTANT = 16
_ASSERTIONS = {"Assert", "CheckNumerics", "CheckNumericsV2"}
_COLLECTION = re.compile(r"Dataset(V\d)?$|^TensorList(SetItem|FromTensor|Scatter)")
_HOST_OP = re.compile(r"PyFunc|^Print|^LookupTable|String|Regex|^(Read|Write)File$|^(De|En)code[A-Z]")
# These differ between two traces of the same code.
UNSTABLE_ATTRIBUTES = re.compile(r"_|seed2?$|token$|message$|shared_name$|metadata$|config_proto$")


def with_nested(ops: Iterable[Any]) -> Iterator[Any]:
    """Yields these ops, and those of the branches, loops and functions that they run."""
    waiting, seen = list(ops), set()
    while waiting:
        op = waiting.pop()
        yield op
        for graph in internals.called_graphs(op):
            if graph not in seen:
                seen.add(graph)
                waiting += graph.get_operations()


def ancestors(ops: Iterable[Any]) -> set[Any]:
    """Returns these ops and all that they depend on."""
    found, waiting = set(), list(ops)
    while waiting:
        op = waiting.pop()
        if op not in found:
            found.add(op)
            waiting += [*(tensor.op for tensor in op.inputs), *op.control_inputs]
    return found


def stack_of(op: Any) -> tuple[Place, ...]:
    """Returns the user's lines that made an op, innermost first."""
    return frames.user_places(internals.lines_of_op(op))


def place_of(op: Any) -> Place | None:
    return next(iter(stack_of(op)), None)


def outline(graph: Any) -> int:
    """Hashes which ops a graph has and which variables it uses, whatever its constants hold."""
    variables = frozenset(id(handle) for handle in graph.external_captures if handle.dtype.name == "resource")
    return hash((variables, *sorted(op.type for op in graph.get_operations())))


def small_constants(graph: Any) -> int:
    """Hashes the numbers that Python has put into a graph, such as an axis or a rate. Tables are left out."""
    constants = (op for op in graph.get_operations() if op.type == "Const")
    small = (op for op in constants if op.outputs[0].shape.num_elements() <= _SMALL_CONSTANT)
    return hash(tuple(op.get_attr("value").SerializeToString() for op in small))


def varies(op: Any) -> bool:
    """Whether the op can give another result for the same inputs."""
    return op.type == "Placeholder" or internals.is_stateful(op)


def facts_about(ops: Sequence[Any], graph: Any) -> Iterator[tuple[FactKind, str]]:
    """Yields what these ops show, which one statement made in `graph`."""
    yield "makes-ops", str(len(ops))
    for op in with_nested(ops):
        if op.type in _ASSERTIONS:
            yield "makes-assertion", op.type
        if _HOST_OP.search(op.type):
            yield "makes-host-op", op.type
        if _COLLECTION.search(op.type):
            yield "makes-collection", "Dataset" if "Dataset" in op.type else "TensorArray"
        if seeds := _seeds(op):
            yield "makes-seeded", op.type
            if op.graph is graph and any(
                other is not op and _seeds(other) == seeds for other in graph.get_operations()
            ):
                yield "shares-seed", op.type
        if has_constant_seed(op):
            yield "constant-seed", ""
    if any(output.dtype.is_bool for op in ops for output in op.outputs):
        yield "makes-boolean", ""


def _seeds(op: Any) -> tuple[int, int] | None:
    if not op_facts.is_random(op.type) or "seed2" not in op.node_def.attr:
        return None
    seeds = (op.get_attr("seed"), op.get_attr("seed2"))
    return seeds if any(seeds) else None


def has_constant_seed(op: Any) -> bool:
    if not (op.type.startswith("Stateless") and op_facts.is_random(op.type)):
        return False
    names = [argument.name for argument in op.op_def.input_arg]
    seeds = [op.inputs[names.index(name)].op for name in ("seed", "key", "counter") if name in names]
    return bool(seeds) and not any(map(varies, ancestors(seeds)))
