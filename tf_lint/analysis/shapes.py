"""What is known of a tensor's shape and dtype.

A shape is a tuple of sizes. A size is a number, or else a `Dim`, which says what is known in its place:

    tf.TensorSpec([None, 3])        # (OPEN, 3)
    tokens[:end], in a loop         # (Dim(loops={loop}), REST)
    tf.io.decode_image(data)        # (Dim("rest", is_rankless=True, origin=op),)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from math import prod
from typing import TYPE_CHECKING, Final, Literal

if TYPE_CHECKING:
    from tf_lint.analysis.context import Loop
    from tf_lint.analysis.site import Site
    from tf_lint.analysis.values import Op

NO_LOOPS: Final[frozenset[Loop]] = frozenset()


@dataclass(frozen=True, slots=True, repr=False)
class Dim:
    """A size that is no known number. Two are equal if their kinds are, wherever they come from."""

    kind: Literal["open", "unknown", "rest"] = "unknown"
    """`open` is None to TensorFlow itself, `unknown` only to us, and a last `rest` is any further axes."""
    origin: Op | None = field(default=None, compare=False)
    """The op that lets the data decide it, such as `tf.boolean_mask`."""
    loops: frozenset[Loop] = field(default=NO_LOOPS, compare=False)
    """It is another in each pass of these loops: `tokens[:end]`."""
    differs: bool = field(default=False, compare=False)
    """Its value stands for several, which differ in this size: an item of `[[1], [1, 2], [1, 2, 3]]`."""
    at_most: int | None = field(default=None, compare=False)
    """It is a window of this width, or a shorter last one: `rows[i : i + 8]`."""
    is_number: bool = field(default=False, compare=False)
    """It is the size of a real value, and so surely not None."""
    is_rankless: bool = field(default=False, compare=False)
    """Of a `rest`: TensorFlow does not know the number of axes either."""
    read_at: Site | None = field(default=None, compare=False)
    """Where Python code took it from a static shape: `x.shape[0]`."""

    def __repr__(self) -> str:
        return _SPELLINGS[self.kind]


_SPELLINGS = {"open": "None", "unknown": "?", "rest": "..."}

Size = int | Dim
Dims = tuple[Size, ...]

OPEN: Final = Dim("open")
SOME: Final = Dim("unknown")
REST: Final = Dim("rest")
NUMBER: Final = Dim("unknown", is_number=True)
ANY_SHAPE: Final[Dims] = (REST,)
OPEN_BATCH: Final[Dims] = (OPEN, REST)

FLOATING: Final = "floating"
"""A dtype that is known only to be some kind of float, or else complex."""


def is_open(size: Size) -> bool:
    return type(size) is Dim and size.kind == "open"


def has_open(shape: Dims) -> bool:
    return any(type(size) is Dim and size.kind == "open" for size in shape)


def rank(shape: Dims) -> int | None:
    return None if shape and type(last := shape[-1]) is Dim and last.kind == "rest" else len(shape)


def dim(shape: Dims, axis: int) -> Size:
    if rank(shape) is not None:
        return shape[axis] if -len(shape) <= axis < len(shape) else SOME
    return shape[axis] if 0 <= axis < len(shape) - 1 else _any_axis_of(shape[-1])


def _any_axis_of(rest: Size) -> Dim:
    return NUMBER if type(rest) is Dim and rest.is_number else SOME


def one_of(size: Size) -> Size:
    """Gives any one of the axes that a `rest` stands for, which may be the one that changes."""
    if type(size) is not Dim or size.kind != "rest":
        return size
    return Dim(loops=size.loops, is_number=size.is_number) if size.loops else _any_axis_of(size)


def without_first(shape: Dims) -> Dims:
    return steady(shape) if shape == ANY_SHAPE else shape[1:]


def with_first(shape: Dims, size: Size) -> Dims:
    return (size, *shape) if shape == ANY_SHAPE else (size, *shape[1:])


def sliced(shape: Dims, bounds: slice) -> Dims:
    """`shape[bounds]`. If the rank is not known, cutting off the last axes is taken to leave the first."""
    if rank(shape) is not None:
        return shape[bounds]
    start, stop = bounds.start or 0, bounds.stop
    if start < 0 or bounds.step is not None:
        return ANY_SHAPE
    if stop is None:
        return shape[start:] or ANY_SHAPE
    if stop < 0:
        return (shape[0], REST) if start == 0 and shape != ANY_SHAPE else ANY_SHAPE
    return shape[start:stop] if stop < len(shape) else shape[start:] or ANY_SHAPE


def concrete(shape: Dims) -> Dims:
    """Gives the shape without its claims that TensorFlow lacks a size or the rank."""
    return shape if shape is ANY_SHAPE else tuple(map(_concrete, shape))


def _concrete(size: Size) -> Size:
    if type(size) is not Dim:
        return size
    if size.kind == "open":
        return SOME if size is OPEN else replace(size, kind="unknown", read_at=None)
    return REST if size.is_rankless else size


_NUMBERS: Final[dict[int, Dim]] = {id(SOME): NUMBER, id(REST): Dim("rest", is_number=True)}
"""The commonest sizes as numbers, which saves making them again."""


def real(shape: Dims) -> Dims:
    """Gives the shape of a real value: each axis has a size, though we may not know it."""
    return tuple(
        _NUMBERS.get(id(size)) or replace(size, is_number=True) if type(size) is Dim else size
        for size in concrete(shape)
    )


def is_real(shape: Dims) -> bool:
    return all(type(size) is not Dim or size.is_number for size in shape)


def rankless_origin(shape: Dims) -> Op | None:
    """Gives the op that left TensorFlow without the rank, if one did."""
    return last.origin if shape and type(last := shape[-1]) is Dim and last.is_rankless else None


def loops_of(shape: Dims) -> frozenset[Loop]:
    """Gives the loops in whose passes the shape changes."""
    loops = NO_LOOPS
    for size in shape:
        if type(size) is Dim and size.loops:
            loops |= size.loops
    return loops


def resized_by(loops: Iterable[Loop]) -> Dim:
    """Gives an unknown size that changes in these loops."""
    found = frozenset(loops)
    return Dim(loops=found) if found else SOME


def changing(shape: Dims, loops: Iterable[Loop]) -> Dims:
    """Adds that the shape changes in some loops, where the axis that changes is not known."""
    if not loops or not (missing := frozenset(loops) - loops_of(shape)):
        return shape
    return tuple(replace(size, loops=size.loops | missing) if type(size) is Dim else size for size in shape)


def pinned(shape: Dims) -> Dims:
    """Keeps only the changes that are pinned to one axis, for an op that moves axes or takes some away."""
    changed = [size for size in shape if type(size) is Dim and size.loops]
    return shape if len(changed) == 1 and changed[0].kind != "rest" else steady(shape)


def differs(shape: Dims) -> bool:
    return any(type(size) is Dim and size.differs for size in shape)


def differing(shape: Dims) -> Dims:
    """Gives the shape of a value that stands for several of different shapes."""
    return tuple(replace(size, differs=True) if type(size) is Dim else size for size in shape)


def steady(shape: Dims, keeps_differences: bool = False) -> Dims:
    """Gives the shape as one trace or one pass sees it, in which it does not change."""
    if not any(type(size) is Dim and (size.loops or size.differs) for size in shape):
        return shape
    return tuple(
        replace(size, loops=NO_LOOPS, differs=size.differs and keeps_differences)
        if type(size) is Dim and (size.loops or size.differs)
        else size
        for size in shape
    )


def common(left: Dims, right: Dims) -> Dims:
    """Gives what holds of both shapes, where two paths meet."""
    if left is right:
        return left
    if left == right or (rank(left) is not None and rank(left) == rank(right)):
        shape = tuple(map(common_size, left, right))
    else:
        shape = OPEN_BATCH if is_open(dim(left, 0)) and is_open(dim(right, 0)) else ANY_SHAPE
    return changing(shape, loops_of(left) & loops_of(right))


def common_size(left: Size, right: Size) -> Size:
    """Gives what holds of both sizes. Two different numbers give no number: `tf.cond` makes them None."""
    if left is right or (type(left) is int and left == right):
        return left
    one, other = (size if isinstance(size, Dim) else SOME for size in (left, right))
    is_alike = one.kind == other.kind
    origin = one.origin if one.origin is other.origin else None
    return Dim(
        one.kind if is_alike else "unknown",
        origin,
        one.loops & other.loops,
        one.differs or other.differs,
        one.at_most if one.at_most == other.at_most else None,
        one.is_number and other.is_number,
        one.is_rankless and other.is_rankless and origin is not None,
        one.read_at if is_alike and one.read_at == other.read_at else None,
    )


def broadcast(left: Dims, right: Dims) -> Dims:
    if not left or not right or left is right:
        return left or right
    if rank(left) is not None and rank(right) is not None:
        size = max(len(left), len(right))
        return tuple(
            map(_broadcast_size, (1,) * (size - len(left)) + left, (1,) * (size - len(right)) + right)
        )
    if rankless := next(filter(rankless_origin, (left, right)), None):
        return rankless
    return changing(_broadcast_first(left, right), loops_of(left) | loops_of(right))


def _broadcast_first(left: Dims, right: Dims) -> Dims:
    """Without both ranks, a first axis that is open or a window is taken to stay the first."""
    firsts = dim(left, 0), dim(right, 0)
    if all(type(size) is Dim or size == 1 for size in firsts) and any(map(is_open, firsts)):
        return (next(filter(is_open, firsts)), REST)
    if window := next((size for size in firsts if type(size) is Dim and size.at_most), None):
        return (window, REST)
    return common(left, right)


def _broadcast_size(left: Size, right: Size) -> Size:
    if left == 1:
        return right
    if right == 1:
        return left
    return merged_size(left, right, may_stretch=True)


def merged_size(left: Size, right: Size, may_stretch: bool = False) -> Size:
    """Gives the size of two axes that an op requires to be equal. If they `may_stretch`, one may be 1."""
    if isinstance(left, int) or isinstance(right, int):
        return left if isinstance(left, int) else right
    if left is right or (right is SOME and left.kind == "unknown" and not left.is_number):
        return left
    return Dim(
        "open" if left.kind == right.kind == "open" else "unknown",
        left.origin or right.origin,
        left.loops | right.loops,
        left.differs or right.differs,
        left.at_most or right.at_most,
        (left.is_number and right.is_number) if may_stretch else (left.is_number or right.is_number),
    )


def merged(shapes: list[Dims]) -> Dims:
    """Gives the shape of tensors that an op requires to be alike. One of unknown rank adds only doubt."""
    known = [shape for shape in shapes if rank(shape) is not None]
    if not known or any(len(shape) != len(known[0]) for shape in known):
        return ANY_SHAPE
    result: list[Size] = []
    for axis in range(len(known[0])):
        sizes = [dim(shape, axis) for shape in shapes]
        size = reduce(merged_size, sizes)
        # As in a broadcast, an open batch is taken to be open in the other tensors too.
        is_open_batch = axis == 0 and type(size) is Dim and any(map(is_open, sizes))
        result.append(next(filter(is_open, sizes)) if is_open_batch else size)
    return tuple(result)


def computed(compute: Callable[..., int], *sizes: Size) -> Size:
    """Gives a size that an op works out from others. It is open if one of those is."""
    dims = [size for size in sizes if isinstance(size, Dim)]
    if not dims:
        try:
            size = compute(*sizes)
        except ZeroDivisionError:
            return SOME
        return size if size >= 0 else SOME
    return Dim(
        "open" if any(map(is_open, dims)) else "unknown",
        next((each.origin for each in dims if each.origin), None),
        # Two sizes may make up for one another, as a sequence and its padding do.
        dims[0].loops if len(dims) == 1 else NO_LOOPS,
        dims[0].differs and len(dims) == 1,
        is_number=all(each.is_number for each in dims),
    )


def product(sizes: Dims) -> Size:
    return computed(
        lambda *factors: prod(factors), *(_any_axis_of(size) if size == REST else size for size in sizes)
    )


def matmul(left: Dims, right: Dims) -> Dims:
    left, right = pinned(left), pinned(right)
    if (rank(left) or 0) >= 2 and (rank(right) or 0) >= 2:
        return (*broadcast(left[:-2], right[:-2]), left[-2], right[-1])
    # An open batch is taken to be multiplied by weights, which have no batch of their own.
    return OPEN_BATCH if is_open(dim(left, 0)) and (rank(right) or 2) == 2 else ANY_SHAPE


def blurred(shape: Dims) -> Dims:
    """Gives the shape with its numbers forgotten."""
    return tuple(SOME if isinstance(size, int) else size for size in shape)


def conflict(left: Dims, right: Dims) -> bool:
    """Whether no tensor can have both shapes."""
    if rank(left) is None or rank(right) is None:
        return False
    return len(left) != len(right) or have_other_numbers(left, right)


def have_other_numbers(left: Dims, right: Dims) -> bool:
    pairs = zip(left, right, strict=False)
    return any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs)


def is_floating(dtype: str | None) -> bool:
    return dtype is not None and "float" in dtype


def dtypes_conflict(left: str | None, right: str | None) -> bool:
    if left is None or right is None:
        return False
    if FLOATING not in (left, right):
        return left != right
    return not all(is_floating(dtype) or dtype.startswith("complex") for dtype in (left, right))


def describe(shape: Dims) -> str:
    return "[" + ", ".join(map(str, shape)) + "]"
