"""The sizes that an op leaves None: a batch that passes through it, or a size that a tensor decides."""

from __future__ import annotations

from operator import floordiv

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.objects import all_leaves, exact_items, leaves
from tf_lint.analysis.shapes import ANY_SHAPE, OPEN, REST, SOME, Dim, Dims
from tf_lint.analysis.tables.open_axes import open_axes
from tf_lint.analysis.tensors import as_dims, is_run_time, shape_of
from tf_lint.analysis.values import UNKNOWN, Shape, Tensor, Value, as_int, is_given, is_none, scalar_kind


def decided_by_data(result: Tensor, is_open: bool) -> Dim:
    """Gives a size that the data decides in the op that made this tensor."""
    return Dim("open" if is_open else "unknown", result.op)


def rankless(result: Tensor) -> Dim:
    """Gives the axes of a tensor whose op leaves TensorFlow without their number."""
    return Dim("rest", result.op, is_rankless=True)


def with_measured_axes(call: Call, shape: Dims) -> Dims:
    """Adds the axes that the table knows to be None, where the op's own rule left them unknown."""
    if not (SOME in shape or shape == ANY_SHAPE) or (measured := _measured_shape(call)) == ANY_SHAPE:
        return shape
    if shape == ANY_SHAPE:
        return shapes.changing(measured, shapes.loops_of(shape))
    return tuple(
        OPEN if size == SOME and shapes.is_open(shapes.dim(measured, axis)) else size
        for axis, size in enumerate(shape)
    )


def _measured_shape(call: Call) -> Dims:
    """Gives what the table tells of the result, which is only the axes that are None."""
    entry = open_axes(call.name)
    if entry is None or call.is_open:
        return ANY_SHAPE
    source = _source(call)
    causes = [cause for cause in entry.by_cause if _holds(cause, call, source)]
    if not causes or any(
        is_given(argument.value) and argument.name not in (*entry.neutral, "axis", "name")
        for argument in call.arguments
    ):
        return ANY_SHAPE
    axes = entry.axes(causes, shapes.rank(source))
    return (*(OPEN if axis in axes else SOME for axis in range(max(axes, default=-1) + 1)), REST)


def _source(call: Call) -> Dims:
    """The shape of the first argument, or of the first tensor in it."""
    return shape_of(next(leaves(call.first), UNKNOWN))


def _holds(cause: str, call: Call, source: Dims) -> bool:
    kind, *words = cause.split()
    axis = call.get("axis")
    if kind == "tensor":
        return axis is None and all(_is_decided_by_tensor(call, word) for word in words)
    if not shapes.is_open(shapes.dim(source, 0)) or (axis is None) == bool(words):
        return False
    if kind == "batch":
        # In a list, the tensor's first axis is not the argument's.
        is_kept = next(leaves(call.first), None) is call.first
    else:
        is_kept = not any(isinstance(shapes.dim(shape_of(leaf), 0), int) for leaf in all_leaves(call.values))
    return is_kept and (axis is None or spares_first_axis(axis, source))


def spares_first_axis(axis: Value, shape: Dims) -> bool:
    """Whether an `axis` argument names only later axes. A batch is taken to have at least one."""
    positions = [as_int(item) for item in exact_items(axis) or (axis,)]
    rank = shapes.rank(shape) or 2
    return all(position and position > -rank for position in positions)


def _is_decided_by_tensor(call: Call, word: str) -> bool:
    parameter, _, position = word.partition(".")
    value = call.get(parameter) or UNKNOWN
    if not position:
        return is_run_time(value)
    if type(value) is Tensor:
        return value.entries is not None and shapes.is_open(shapes.dim(value.entries, int(position)))
    items = exact_items(value) or ()
    # A nested list was measured item by item, which the walk's nesting need not match.
    is_flat = all(scalar_kind(item) or next(leaves(item), None) is item for item in items)
    return is_flat and int(position) < len(items) and is_run_time(items[int(position)])


def requested_shape(size: Value | None, leaves_open: bool) -> Dims:
    """An op's static shape, from its shape argument. A None there is an error, and stays out of the result.

    Unless it `leaves_open` a size that a tensor gives, the op may infer that from its input.
    """
    dims = as_dims(size)
    if not leaves_open or type(size) is Shape:
        return shapes.concrete(dims)
    if (items := exact_items(size)) is None:
        return dims if type(size) is Tensor else shapes.concrete(dims)
    sizes = zip(items, shapes.concrete(dims), strict=True)
    return tuple(OPEN if is_run_time(item) and shape_of(item) == () else dim for item, dim in sizes)


def reshaped(source: Dims, size: Value | None) -> Dims:
    """Gives the shape after a reshape. With all sizes of the input known, TensorFlow works out a -1."""
    is_open = shapes.has_open(source)
    dims = requested_shape(size, is_open)
    items = exact_items(size) or ()
    missing = [axis for axis, item in enumerate(items) if as_int(item) == -1]
    if len(missing) != 1 or any(map(is_none, items)):
        return dims
    axis = missing[0]
    if is_open:
        return (*dims[:axis], OPEN, *dims[axis + 1 :])
    others = shapes.product(dims[:axis] + dims[axis + 1 :])
    return (*dims[:axis], shapes.computed(floordiv, shapes.product(source), others), *dims[axis + 1 :])
