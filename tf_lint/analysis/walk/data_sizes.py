"""Sizes that the data decides, and the loops that bring new data.

    for frame in frames:  # `frame` is NewData
        spots = tf.where(frame > 0.7)  # so the number of spots changes in this loop

Many masks always select as many items: a one-hot row, the largest item, the upper half. So only a
comparison of new data with a fixed threshold counts, or of fixed data with a threshold that moves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.lineage import inputs_of, upstream
from tf_lint.analysis.marks import NO_MARKS, Marks, NewData, UnevenMask, Varies
from tf_lint.analysis.objects import Array, all_leaves
from tf_lint.analysis.shapes import NO_LOOPS, Dim, Dims
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import Op, Tensor, Unknown, Value, as_int, is_dynamic, scalar_kind

_MOST_PASSES_OF_A_SHORT_LOOP = 3
_COMPARISONS = Names("tf: equal not_equal less less_equal greater greater_equal")
_KEEP_A_MASK = Names("tf: logical_and logical_or logical_not cast reshape squeeze identity")
_FORGET_THE_DATA = Names("tf: shape size range one_hot zeros_like ones_like argsort", "tf.random: shuffle")


def renewing_loops(value: Value) -> frozenset[Loop]:
    """Gives the loops in each of whose passes a value holds other data."""
    loops = set(_marked_loops(value))
    for op in upstream([value], _data_in_loops):
        if op.name.startswith("tf.random.") and "stateless" not in op.name:
            loops.update(() if op.name in _FORGET_THE_DATA else op.context.all(Loop))
        for each in _data_in_loops(op):
            loops.update(_marked_loops(each))
    return frozenset(loop for loop in loops if not _is_short(loop))


def _marked_loops(value: Value) -> Iterator[Loop]:
    return (mark.loop for mark in value.marks if isinstance(mark, NewData | Varies))


def _is_short(loop: Loop) -> bool:
    passes = loop.passes or loop.most_passes
    return passes is not None and passes <= _MOST_PASSES_OF_A_SHORT_LOOP


def _data_in(op: Op) -> Iterable[Value]:
    return () if op.name in _FORGET_THE_DATA else inputs_of(op)


def _data_in_loops(op: Op) -> Iterable[Value]:
    return _data_in(op) if op.context.innermost(Loop) else ()


def mask_marks(operator: str, left: Value, right: Value) -> Marks:
    """Gives the marks of a comparison of arrays or unknown values, which leaves no op to look at."""
    if not (left.marks or right.marks):
        return NO_MARKS
    loops: set[Loop] = set()
    for data, threshold in ((left, right), (right, left)):
        # `labels == 1` is how one-hot rows are read, and `ids != i` leaves just one out.
        if operator == "==" and as_int(threshold) == 1 and shapes.rank(shape_of(data)) != 1:
            continue
        if not scalar_kind(data) or operator != "!=":
            loops |= renewing_loops(data) - renewing_loops(threshold)
    return frozenset(map(UnevenMask, loops))


def _comparisons_in(mask: Value) -> Iterator[Op]:
    ops = upstream([mask], lambda op: op.inputs if op.name in _KEEP_A_MASK or op.kind == "result" else ())
    compared = (op for op in ops if op.name in _COMPARISONS and not op.inputs[2:])
    return (op for op in compared if not any(map(_is_made_without_data, op.inputs)))


def _is_made_without_data(value: Value) -> bool:
    ops = upstream([value], lambda op: op.inputs if op.name in _KEEP_A_MASK else ())
    return any(op.name in _FORGET_THE_DATA for op in ops)


def mask_changes(mask: Value) -> frozenset[Loop]:
    """Gives the loops in which a mask selects another number of items."""
    loops = {mark.loop for mark in mask.marks_of(UnevenMask)}
    for op in _comparisons_in(mask):
        sides = list(map(renewing_loops, op.inputs))
        if len(sides) == 2:
            loops |= sides[0] ^ sides[1]
        elif sides:  # the other side is a Python number, whose marks the mask has
            loops |= sides[0] if op.name == "tf.not_equal" else renewing_loops(mask)
    return frozenset(loops)


def _comes_from_input(value: Value) -> bool:
    return is_dynamic(value) and any(op.kind == "input" for op in upstream([value], _data_in))


def selected(size: Dim, mask: Value) -> Dim:
    """Adds how the number of items that a mask selects changes: with a loop, or with a graph's input."""
    if type(mask) is Tensor and mask.trace:
        counts = (sum(map(_comes_from_input, op.inputs)) for op in _comparisons_in(mask))
        return replace(size, differs=1 in counts)
    return replace(size, loops=mask_changes(mask))


def distinct(size: Dim, source: Value) -> Dim:
    """Adds how the number of different items in a tensor or an array changes."""
    if type(source) is Tensor and source.trace:
        return replace(size, differs=_comes_from_input(source))
    return replace(size, loops=renewing_loops(source))


def for_arguments(shape: Dims, arguments: Iterable[Value]) -> Dims:
    """Gives the shape of a graph's result. A size that its inputs decide changes if they all do."""
    if not shapes.differs(shape):
        return shape
    data = [leaf for leaf in all_leaves(arguments) if isinstance(leaf, Tensor | Array | Unknown)]
    loops = frozenset.intersection(*map(renewing_loops, data)) if data else NO_LOOPS
    return tuple(
        replace(size, loops=loops, differs=False) if type(size) is Dim and size.differs else size
        for size in shape
    )
