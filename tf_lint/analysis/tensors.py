"""What Python and NumPy values become when TensorFlow converts them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Final

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Branch, Loop, Trace
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import COARSE, Varies
from tf_lint.analysis.objects import Array, Container, Variable, exact_items, leaves
from tf_lint.analysis.shapes import ANY_SHAPE, NUMBER, OPEN, REST, Dim, Dims, Size, is_open
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.values import (
    Api,
    Const,
    Items,
    Member,
    Shape,
    Spec,
    Tensor,
    Unknown,
    Value,
    as_int,
    as_str,
    is_dynamic,
    is_none,
    scalar_kind,
)

_DEFAULT_DTYPES = {"int": "int32", "float": "float32", "bool": "bool", "str": "string"}
_INT32_END = 2**31
_DTYPE_NAMES = frozenset(
    ["bool", "string", "bfloat16", "complex64", "complex128", "float16", "float32", "float64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)

_FEW_PASSES = 10


def holds_some_sizes(tensor: Tensor) -> bool:
    """Whether TensorFlow may work out only some of its items while tracing: `tf.shape(x)` of a batch."""
    return tensor.entries is not None and not tensor.is_constant and not all(map(is_open, tensor.entries))


def is_run_time(value: Value) -> bool:
    """Whether it is a tensor of which TensorFlow can work out no item while tracing."""
    return type(value) is Tensor and is_dynamic(value) and not holds_some_sizes(value)


def holding_shape(tensor: Tensor, dims: Dims) -> Tensor:
    """Gives the result of `tf.shape`, or a part of it."""
    return replace(tensor, entries=dims, is_constant=not shapes.has_open(dims))


def holding_size(tensor: Tensor, size: Size) -> Tensor:
    """Gives one item of the result of `tf.shape`."""
    return replace(tensor, is_constant=not is_open(size), entries=None)


def named_dtype(value: Value | None) -> str | None:
    """The dtype that `tf.float32`, `np.float32` or `"float32"` names."""
    name = value.name.rpartition(".")[2] if type(value) is Api else as_str(value)
    return name if name in _DTYPE_NAMES else None


def dtype_of(value: Value) -> str | None:
    if isinstance(value, Tensor | Variable | Array | Spec):
        return value.dtype
    if not -_INT32_END <= (as_int(value) or 0) < _INT32_END:
        return "int64"
    if type(value) is not Container:
        return _DEFAULT_DTYPES.get(scalar_kind(value) or "")
    items = list(leaves(value))
    dtypes = {dtype_of(item) for item in items if not scalar_kind(item)} or {dtype_of(item) for item in items}
    return "float32" if dtypes == {"int32", "float32"} else dtypes.pop() if len(dtypes) == 1 else None


def shape_of(value: Value, depth: int = Limits.RANK) -> Dims:
    if isinstance(value, Tensor | Variable | Array | Spec | Unknown):
        return value.shape
    if scalar_kind(value):
        return ()
    if type(value) is not Container:
        return ANY_SHAPE
    if depth and (items := exact_items(value)) is not None and not value.contents.size.loops:
        return (len(items), *(shape_of(items[0], depth - 1) if items else ()))
    if value.contents.size.loops:
        return shapes.changing((value.contents.size, REST), length_changes(value))
    return shapes.changing(ANY_SHAPE, length_changes(value))


def axes_of(value: Value) -> Dims:
    """Gives the shape for an op that moves axes or takes some away."""
    return shapes.pinned(shape_of(value))


def as_dim(value: Value) -> Size:
    """Gives the size that a Python value asks for. It remembers the shape that it was read from."""
    if isinstance(value, Const | Unknown) and value.dim:
        return value.dim
    if is_none(value):
        return OPEN
    size = as_int(value)
    if size is not None and size >= 0:
        return size
    return shapes.resized_by(size_changes(value) if _is_number(value) else ())


def _is_number(value: Value) -> bool:
    return bool(scalar_kind(value)) or (type(value) is Array and value.shape == ())


def as_dims(value: Value | None) -> Dims:
    """The shape that an argument such as `[None, 3]` asks for."""
    if type(value) is Shape:
        return value.dims
    if type(value) is Tensor and value.entries is not None:
        return value.entries
    if (items := exact_items(value)) is not None:
        return tuple(map(as_dim, items))
    if value is not None and (scalar_kind(value) == "int" or (type(value) is Array and _is_number(value))):
        return (as_dim(value),)
    return shapes.changing(ANY_SHAPE, size_changes(value))


def open_size_reads(value: Value) -> list[Site]:
    """Gives the places where a None, or the Nones in a static shape, were read from a tensor."""
    sizes = value.dims if type(value) is Shape else (value.dim,) if type(value) is Const else ()
    return list(dict.fromkeys(size.read_at for size in sizes if type(size) is Dim and size.read_at))


def real_size(value: Value) -> Dim | None:
    """Gives the size of a value that eager code has read from a shape: `batch.shape[0]`, or the shape."""
    if type(value) is Member:
        return NUMBER if value.name == "shape" else real_size(value.owner)
    return value.dim if type(value) is Unknown and value.dim and value.dim.is_number else None


def concatenated_shape(left: Value, right: Value) -> Shape | None:
    """`left + right`, if one of them is a static shape with a size that is None."""
    is_open_shape = any(type(side) is Shape and open_size_reads(side) for side in (left, right))
    if not is_open_shape or not all(isinstance(side, Shape | Container) for side in (left, right)):
        return None
    first, second = (
        side.dims if type(side) is Shape else shapes.concrete(as_dims(side)) for side in (left, right)
    )
    dims = first if shapes.rank(first) is None else first + second
    return Shape(dims) if shapes.has_open(dims) else None


def as_tensor(value: Value, trace: Trace | None) -> Value:
    """A Python number as it comes out of graph control flow. Anything else stays as it is."""
    return Tensor(trace, dtype_of(value), ()) if scalar_kind(value) else value


def length_changes(value: Value) -> frozenset[Loop]:
    """Gives the loops from pass to pass of which a tensor, a sequence or its rows change length."""
    if type(value) is not Container:
        if isinstance(value, Tensor | Array | Unknown):
            return shapes.loops_of(value.shape)
        return shapes.loops_of(value.dims) if type(value) is Shape else shapes.NO_LOOPS
    contents = value.contents
    rows = [item.contents.size.loops for item in contents.values if type(item) is Container]
    return contents.size.loops.union(*rows) if rows else contents.size.loops


def count_changes(value: Value) -> frozenset[Loop]:
    """Gives the loops in which `len(value)` surely changes."""
    return value.contents.size.loops if type(value) is Container else shapes.loops_of(axes_of(value)[:1])


def joint_length_changes(parts: Iterable[Value]) -> list[Loop]:
    """Gives the loops that change the length of a concatenation. Two parts may make up for one another."""
    counts = Counter(loop for part in parts for loop in length_changes(part))
    return [loop for loop, count in counts.items() if count == 1]


def size_history(value: Value) -> Hashable:
    """Gives what rules may learn from a value's sizes, besides their numbers and kinds."""
    if type(value) is Const:
        return value.dim and value.dim.read_at
    if type(value) is Items:
        sizes: Dims = (value.size,)
    elif isinstance(value, Tensor | Array | Unknown | Shape):
        sizes = value.dims if isinstance(value, Shape) else value.shape
    else:
        return None
    return tuple(
        (bool(size.loops), size.differs, size.at_most, size.read_at, size.origin and size.origin.site)
        for size in sizes
        if type(size) is Dim and (size.loops or size.differs or size.at_most or size.read_at or size.origin)
    )


def first_size(value: Value) -> int | None:
    size = shapes.dim(shape_of(value), 0)
    return size if isinstance(size, int) else None


def size_changes(size: Value | None) -> frozenset[Loop]:
    """Gives the loops in which the `n` of `tf.zeros([n])` varies."""
    if type(size) is Tensor or size is None:
        return shapes.NO_LOOPS
    return frozenset(loop for leaf in leaves(size) if _is_number(leaf) for loop in many_sizes_in(leaf))


def long_loops(loops: Iterable[Loop]) -> frozenset[Loop]:
    """Leaves out the loops that are known to have so few passes that their traces cost little."""
    return frozenset(loop for loop in loops if not 0 < (loop.passes or loop.most_passes or 0) <= _FEW_PASSES)


def has_one_length(branch: Branch) -> str | None:
    """Gives the last name of what has just one length on this arm, as after `if len(joints) == 17:`."""
    test = branch.site.node
    if type(test) is not cst.Comparison:
        return None
    if type(test.comparisons[0].operator) is not (cst.NotEqual if branch.arm else cst.Equal):
        return None
    match test.left:
        case (
            cst.Call(func=cst.Name(value="len"), args=[cst.Arg(value=measured)])
            | cst.Subscript(value=cst.Attribute(value=measured, attr=cst.Name(value="shape")))
        ):
            return (dotted(measured) or "").rpartition(".")[2] or None
    return None


def many_sizes_in(size: Value) -> set[Loop]:
    """Gives the loops in which a number varies, unless it is rounded to a few values."""
    return set() if COARSE in size.marks else {mark.loop for mark in size.marks_of(Varies)}


ARRAY_METHODS: Final = frozenset(
    {
        "item",
        "tolist",
        "astype",
        "mean",
        "sum",
        "max",
        "min",
        "std",
        "argmax",
        "reshape",
        "flatten",
        "ravel",
        "transpose",
        "copy",
    }
)
"""Methods that arrays have and tensors lack."""
