"""The shape that a subscript leaves of a tensor or an array."""

from __future__ import annotations

from typing import Final, Literal

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import Array, Container
from tf_lint.analysis.shapes import ANY_SHAPE, OPEN, OPEN_BATCH, REST, SOME, Dim, Dims, Size
from tf_lint.analysis.tensors import count_changes, dtype_of, is_run_time, many_sizes_in
from tf_lint.analysis.values import (
    NONE,
    Api,
    Const,
    Tensor,
    Unknown,
    Value,
    as_int,
    immutable,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk.data_sizes import mask_changes

ELLIPSIS: Final = Unknown()

_Kind = Literal["position", "slice", "new axis", "ellipsis"]


@immutable
class Slice(Value):
    lower: Value = NONE
    upper: Value = NONE
    step: Value = NONE

    @property
    def bounds(self) -> tuple[Value, ...]:
        return self.lower, self.upper, self.step

    def as_python(self) -> slice | None:
        is_known = all(is_none(bound) or as_int(bound) is not None for bound in self.bounds)
        return slice(*map(as_int, self.bounds)) if is_known and as_int(self.step) != 0 else None

    def length(self) -> Dim:
        """Gives the slice's length, which changes in a loop that moves one end while the other stays."""
        lower, upper = ({mark.loop for mark in bound.marks_of(Varies)} for bound in (self.lower, self.upper))
        fixed = self.upper if lower else self.lower
        moving = many_sizes_in(self.lower) | many_sizes_in(self.upper)
        return shapes.resized_by((lower ^ upper) & moving) if type(fixed) is Const else SOME


def resizing_loops(indices: list[Value]) -> list[Loop]:
    return [
        loop for index in indices if type(index) is Slice and index.marks for loop in index.length().loops
    ]


def indexed_unknown(indices: list[Value]) -> Dims:
    """Gives what `x[indices]` tells by itself: the loops that resize it, and whether that is its length."""
    if picked := _picked_rows(indices):
        return picked
    loops = resizing_loops(indices)
    if loops and not resizing_loops(indices[1:]):
        return (shapes.resized_by(loops), REST)
    return shapes.changing(ANY_SHAPE, loops)


def _picked_rows(indices: list[Value]) -> Dims | None:
    """Gives the shape of `x[mask]` or `x[positions]`, if a loop changes how many rows those pick."""
    first = indices[0]
    if type(first) is Container and first.kind == "tuple" and first.contents.values:  # from `np.where`
        first = first.contents.values[0]
    if not isinstance(first, Tensor | Array | Unknown) or (type(first) is Tensor and first.trace):
        return None
    loops = count_changes(first)
    if dtype_of(first) in (None, "bool"):  # a mask that is cast to integers looks up a row for each item
        loops |= mask_changes(first)
    return (shapes.resized_by(loops), REST) if loops else None


def indexed(shape: Dims, indices: list[Value]) -> Dims:
    """Gives the shape of `x[indices]`."""
    if picked := _picked_rows(indices):
        return picked
    if any(any(index.marks_of(Varies)) for index in indices):
        shape = shapes.steady(shape)  # a loop takes many pieces of one whole before that changes again
    return shapes.changing(_indexed(shapes.pinned(shape), indices), resizing_loops(indices))


def _indexed(shape: Dims, indices: list[Value]) -> Dims:
    kinds = list(map(_kind, indices))
    rank, taken = shapes.rank(shape), kinds.count("position") + kinds.count("slice")
    if None in kinds or kinds.count("ellipsis") > 1 or (rank is not None and taken > rank):
        return _first_axis(shape, indices)
    if rank is None and "ellipsis" in kinds:
        return _first_axis(shape, indices)
    result: list[Size] = []
    for index, kind in zip(indices, kinds, strict=True):
        if kind == "new axis":
            result.append(1)
        elif kind == "ellipsis":
            assert rank is not None
            result += shape[: rank - taken]
            shape = shape[rank - taken :]
        else:
            result += [_length(shapes.dim(shape, 0), index)] if type(index) is Slice else []
            shape = shapes.without_first(shape)
    # Of a tensor without a rank, TensorFlow knows no size at all.
    return shape[-1:] if shapes.rankless_origin(shape) else (*result, *shape)


def _kind(index: Value) -> _Kind | None:
    """Gives None for an index that may take or add any number of axes, such as a mask."""
    if type(index) is Slice:
        return "slice"
    if index is ELLIPSIS:
        return "ellipsis"
    if is_none(index) or (type(index) is Api and index.name.endswith(".newaxis")):
        return None if type(index) is Const and index.dim else "new axis"
    is_whole_number = type(index) is Tensor and index.shape == () and "int" in (index.dtype or "")
    return "position" if is_whole_number or scalar_kind(index) == "int" else None


def _length(size: Size, index: Slice) -> Size:
    if all(map(is_none, index.bounds)):
        return size
    if shapes.is_open(size) or any(map(is_run_time, index.bounds)):
        return OPEN
    bounds, length = index.as_python(), index.length()
    return len(range(size)[bounds]) if isinstance(size, int) and bounds and not length.loops else length


def _first_axis(shape: Dims, indices: list[Value]) -> Dims:
    """Gives what is known of the first axis where the others cannot be followed."""
    first, size = indices[0], shapes.dim(shape, 0)
    if first is ELLIPSIS:
        # A batch is taken to have one more axis at least.
        spares_batch = sum(_kind(index) != "new axis" for index in indices[1:]) < (shapes.rank(shape) or 2)
        return OPEN_BATCH if shapes.is_open(size) and spares_batch else ANY_SHAPE
    if type(first) is not Slice:
        return ANY_SHAPE
    length = _length(size, first)
    return (length, REST) if shapes.is_open(length) or all(map(is_none, first.bounds)) else ANY_SHAPE
