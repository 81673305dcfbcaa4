"""Sizes that the data decides, and the loops that bring new data.

    for frame in frames:  # `frame` is NewData
        spots = tf.where(frame > 0.7)  # so the number of spots changes in this loop

Many masks always select as many items: a one-hot row, the upper half, one of several equal classes, the
row with an id. So only two kinds count: new data that is held against a fixed bound, and independent
draws that are compared with anything, if just one of the two sides moves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.lineage import inputs_of, upstream
from tf_lint.analysis.marks import (
    DIVERSE,
    FEW_SIZES,
    INDEPENDENT,
    NO_MARKS,
    Marks,
    NewData,
    UnevenMask,
    Varies,
)
from tf_lint.analysis.objects import Array, all_leaves
from tf_lint.analysis.shapes import NO_LOOPS, Dim, Dims
from tf_lint.analysis.syntax import descendants
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import long_loops, shape_of
from tf_lint.analysis.values import Op, Tensor, Unknown, Value, is_dynamic, scalar_kind

_COMPARISONS = Names("tf: equal not_equal less less_equal greater greater_equal")
_KEEP_A_MASK = Names("tf: logical_and logical_or logical_not cast reshape squeeze identity")
_FORGET_THE_DATA = Names("tf: shape size range one_hot zeros_like ones_like argsort", "tf.random: shuffle")


def _moving_loops(value: Value, counts: Callable[[Value], bool] = lambda _: True) -> frozenset[Loop]:
    """Gives the loops from pass to pass of which a value may differ. `counts` says whose `Varies` does."""
    loops: set[Loop] = set()
    sources = [value]
    for op in upstream([value], _data_in_loops):
        sources += _data_in_loops(op)
        loops.update(op.context.all(Loop) if _draws(op) else ())
    for source in sources:
        loops.update(mark.loop for mark in source.marks_of(NewData))
        loops.update(mark.loop for mark in source.marks_of(Varies) if counts(source))
    return long_loops(loops)


def _renewing_loops(value: Value) -> frozenset[Loop]:
    """Gives the loops in each of whose passes a value holds new data, and not the old in another order."""
    return _moving_loops(value, lambda source: not source.marks.isdisjoint((INDEPENDENT, DIVERSE)))


def _draws(op: Op) -> bool:
    return op.name.startswith("tf.random.") and "stateless" not in op.name and op.name not in _FORGET_THE_DATA


def _is_small(data: Value) -> bool:
    count = shapes.product(shape_of(data))
    return bool(scalar_kind(data)) or (isinstance(count, int) and count <= FEW_SIZES)


def _data_in(op: Op) -> Iterable[Value]:
    return () if op.name in _FORGET_THE_DATA else inputs_of(op)


def _data_in_loops(op: Op) -> Iterable[Value]:
    return _data_in(op) if op.context.innermost(Loop) else ()


def _count_changes(data: Value, bound: Value, is_equality: bool) -> frozenset[Loop]:
    """Gives the loops in which a comparison holds for another number of the data's items."""
    if _is_small(data):
        return NO_LOOPS
    # An array that a pass makes may come from that pass's data, by a way that leaves no mark.
    computed = frozenset(bound.allocation.context.all(Loop) if type(bound) is Array else ())
    if INDEPENDENT in data.marks or any(map(_draws, _last_ops(data))):
        return (_moving_loops(data) ^ _moving_loops(bound)) - computed
    return NO_LOOPS if is_equality else _renewing_loops(data) - _moving_loops(bound) - computed


def mask_marks(operator: str, left: Value, right: Value) -> Marks:
    """Gives the marks of a comparison of arrays or unknown values, which leaves no op to look at."""
    # An unknown side may be the bound, as `start` is in `start <= times`, unless the other is a number.
    is_data = type(left) is Array or scalar_kind(right) in ("int", "float")
    if not (left.marks and is_data) or scalar_kind(right) == "str":
        return NO_MARKS
    return frozenset(map(UnevenMask, _count_changes(left, right, operator == "==")))


def _last_ops(value: Value) -> Iterable[Op]:
    """Gives the op that made a value, and those before it whose results it only casts or combines."""
    return upstream([value], lambda op: op.inputs if op.name in _KEEP_A_MASK or op.kind == "result" else ())


def _comparisons_in(mask: Value) -> Iterator[Op]:
    for op in _last_ops(mask):
        if op.name in _COMPARISONS and len(op.inputs) in (1, 2):
            sources = (source for side in op.inputs for source in _last_ops(side))
            if not any(source.name in _FORGET_THE_DATA for source in sources):
                yield op


def _is_written_bound(op: Op) -> bool:
    """Whether a comparison's number is not worked out on the spot, as `float(tf.reduce_max(x))` is."""
    node = op.site.node
    last = node.args[-1] if type(node) is cst.Call and node.args else node
    last = last.comparisons[-1] if type(last) is cst.Comparison else last
    return not any(type(part) is cst.Call for part in descendants(last))


def mask_changes(mask: Value) -> frozenset[Loop]:
    """Gives the loops in which a mask selects another number of items."""
    loops = {mark.loop for mark in mask.marks_of(UnevenMask)}
    for op in _comparisons_in(mask):
        data = op.inputs[0]
        if op.inputs[1:]:
            bound = op.inputs[1]
        elif _is_written_bound(op):  # a Python number is no input of the op, but leaves its marks
            bound = Unknown(marks=mask.marks - data.marks)
        else:
            continue
        loops |= _count_changes(data, bound, op.name == "tf.equal")
    return frozenset(loops)


def _comes_from_input(value: Value) -> bool:
    return is_dynamic(value) and any(op.kind == "input" for op in upstream([value], _data_in))


def selected(size: Dim, mask: Value) -> Dim:
    """Adds how the number of items that a mask selects changes: with a loop, or with a graph's input."""
    if type(mask) is Tensor and mask.trace:
        bounded = (
            op for op in _comparisons_in(mask) if op.name != "tf.equal" and not _is_small(op.inputs[0])
        )
        counts = (sum(map(_comes_from_input, op.inputs)) for op in bounded)
        return replace(size, differs=1 in counts)
    return replace(size, loops=mask_changes(mask))


def distinct(size: Dim, source: Value) -> Dim:
    """Adds how the number of different items in a tensor changes."""
    if _is_small(source):
        return size
    if type(source) is Tensor and source.trace:
        return replace(size, differs=_comes_from_input(source))
    return replace(size, loops=_renewing_loops(source))


def for_arguments(shape: Dims, arguments: Iterable[Value]) -> Dims:
    """Gives the shape of a graph's result. A size that its inputs decide changes if they all do."""
    if not shapes.differs(shape):
        return shape
    data = [leaf for leaf in all_leaves(arguments) if isinstance(leaf, Tensor | Array | Unknown)]
    loops = frozenset.intersection(*map(_renewing_loops, data)) if data else NO_LOOPS
    return tuple(
        replace(size, loops=loops, differs=False) if type(size) is Dim and size.differs else size
        for size in shape
    )
