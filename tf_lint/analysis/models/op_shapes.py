"""The shapes of the common ops' results. A test holds each against TensorFlow.

A rule gets the call and the shape of its first argument. Where it is unsure, it gives `ANY_SHAPE`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, reduce
from operator import floordiv, mul

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.models.open_sizes import requested_shape, reshaped
from tf_lint.analysis.objects import Container, exact_items
from tf_lint.analysis.shapes import ANY_SHAPE, SOME, Dims, Size
from tf_lint.analysis.tensors import as_dim, as_dims, axes_of, shape_of
from tf_lint.analysis.values import UNKNOWN, Value, as_int, as_str, is_false, is_true, scalar_kind

ShapeRule = Callable[[Call, Dims], Dims]

_DECLARED: list[tuple[tables.Names, frozenset[str], ShapeRule]] = []
_NO_BEARING = frozenset(["name", "dtype", "output_type"])
_PLAIN_EINSUM = re.compile(r"[a-zA-Z]+(,[a-zA-Z]+)*->[a-zA-Z]*")


def _rule(*groups: str, knows: str = "") -> Callable[[ShapeRule], ShapeRule]:
    """Registers a rule, which holds if no other parameters are passed than the first and those it `knows`."""

    def register(rule: ShapeRule) -> ShapeRule:
        _DECLARED.append((tables.Names(*groups), _NO_BEARING.union(knows.split()), rule))
        return rule

    return register


@cache
def rules() -> dict[str, tuple[frozenset[str], ShapeRule]]:
    return {
        tables.canonical(name): (known, rule) for names, known, rule in _DECLARED for name in names.written
    }


def result_shape(call: Call) -> Dims:
    found = rules().get(call.name)
    if found is None or call.is_open:
        return ANY_SHAPE
    known, rule = found
    if len(call.positional) > len(call.parameters) and call.method != "einsum":
        return ANY_SHAPE
    return rule(call, axes_of(call.first)) if call.passed <= known.union(call.parameters[:1]) else ANY_SHAPE


def axis_in(value: Value | None, rank: int | None, default: int | None = None) -> int | None:
    """Gives an axis as counted from the front, if it is known and there is such an axis."""
    axis = default if value is None else as_int(value)
    return axis % rank if axis is not None and rank and -rank <= axis < rank else None


def _axes_in(value: Value, rank: int | None) -> list[int] | None:
    items = exact_items(value)
    axes = [axis_in(item, rank) for item in ((value,) if items is None else items)]
    found = [axis for axis in axes if axis is not None]
    return found if found and len(set(found)) == len(axes) else None


def _flag(call: Call, name: str) -> bool | None:
    value = call.get(name)
    return False if value is None or is_false(value) else True if is_true(value) else None


def _shape(call: Call, name: str) -> Dims:
    return axes_of(call.get(name) or UNKNOWN)


def _size(value: Value | None) -> Size:
    """Gives the size that a Python number asks for."""
    return as_dim(value) if value is not None and scalar_kind(value) == "int" else SOME


def _is_ranked(*given: Dims) -> bool:
    return all(shapes.rank(shape) is not None for shape in given)


def with_axis(shape: Dims, axis: int, *sizes: Size) -> Dims:
    """Gives the shape with one axis replaced by any number of others."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


@_rule(
    "tf: reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_any reduce_all norm",
    "tf.math: reduce_std reduce_variance reduce_logsumexp count_nonzero",
    "keras.ops: sum mean max min prod std var any all argmax argmin",
    "keras.backend: sum mean max min prod std var any all",
    knows="axis keepdims ord",
)
def _reduction(call: Call, source: Dims) -> Dims:
    axis, keeps, rank = call.given("axis"), _flag(call, "keepdims"), shapes.rank(source)
    if axis is None and keeps is False:
        return ()
    axes = list(range(rank or 0)) if axis is None else _axes_in(axis, rank)
    if axes is None or rank is None or keeps is None:
        return ANY_SHAPE
    return tuple(1 if i in axes else size for i, size in enumerate(source) if keeps or i not in axes)


@_rule("tf: argmax argmin", "keras.backend: argmax argmin", knows="axis")
def _position_of_extreme(call: Call, source: Dims) -> Dims:
    axis = axis_in(call.given("axis"), shapes.rank(source), 0 if call.name.startswith("tf.") else -1)
    return ANY_SHAPE if axis is None else with_axis(source, axis)


@_rule(
    "tf: maximum minimum atan2",
    "tf.math: squared_difference divide_no_nan multiply_no_nan xlogy",
    "keras.ops: add subtract multiply divide power maximum minimum equal not_equal greater less",
    "keras.backend: maximum minimum equal not_equal greater less pow",
    knows="x y x2 a",
)
def _broadcast(call: Call, _: Dims) -> Dims:
    return shapes.broadcast(*map(shape_of, call.leading[:2])) if len(call.leading) > 1 else ANY_SHAPE


@_rule("tf: where", "keras.ops: where", knows="x y x1 x2")
def _choice(call: Call, condition: Dims) -> Dims:
    if len(call.leading) < 3:
        return ANY_SHAPE
    choices = shapes.broadcast(*map(axes_of, call.leading[1:3]))
    shape = shapes.broadcast(choices, condition)
    # TensorFlow 1's `where` lets a vector choose whole rows.
    may_choose_rows = shapes.rank(condition) == 1 and (shapes.rank(choices) or 0) > 1
    return shapes.common(shape, choices) if may_choose_rows else shape


@_rule("tf: matmul", "keras.ops: matmul", knows="b x2 transpose_a transpose_b adjoint_a adjoint_b")
def _matmul(call: Call, source: Dims) -> Dims:
    if len(call.leading) < 2:
        return ANY_SHAPE
    sides = []
    for side, value in zip("ab", call.leading, strict=False):
        shape, flags = axes_of(value), {_flag(call, f"transpose_{side}"), _flag(call, f"adjoint_{side}")}
        if flags != {False}:
            is_swapped = None not in flags and (shapes.rank(shape) or 0) >= 2
            shape = (*shape[:-2], shape[-1], shape[-2]) if is_swapped else ANY_SHAPE
        sides.append(shape)
    return shapes.matmul(*sides)


@_rule("tf: einsum", "keras.ops: einsum")
def _einsum(call: Call, _: Dims) -> Dims:
    equation = (as_str(call.first) or "").replace(" ", "")
    if not _PLAIN_EINSUM.fullmatch(equation):
        return ANY_SHAPE
    inputs, _arrow, output = equation.partition("->")
    sizes: dict[str, list[Size]] = {}
    for letters, operand in zip(inputs.split(","), call.positional[1:], strict=False):
        shape = axes_of(operand)
        for axis, letter in enumerate(letters):
            sizes.setdefault(letter, []).append(shapes.dim(shape, axis))
    return tuple(reduce(shapes.merged_size, sizes.get(letter, [SOME])) for letter in output)


@_rule("tf: reshape", "keras.ops: reshape", "keras.backend: reshape", knows="shape newshape")
def _reshape(call: Call, source: Dims) -> Dims:
    return reshaped(source, call.get("shape") or call.get("newshape"))


@_rule("tf: concat", "keras.ops: concatenate append", "keras.backend: concatenate", knows="axis x2")
def _concat(call: Call, _: Dims) -> Dims:
    parts = call.leading[:2] if call.method == "append" else exact_items(call.first) or ()
    default = {"keras.ops.concatenate": 0, "keras.backend.concatenate": -1}.get(call.name)
    return concatenated(list(map(axes_of, parts)), call.get("axis"), default)


def concatenated(parts: list[Dims], along: Value | None, default: int | None) -> Dims:
    shape = shapes.merged(parts)
    if (axis := axis_in(along, shapes.rank(shape), default)) is None:
        return ANY_SHAPE
    total = shapes.computed(lambda *sizes: sum(sizes), *(shapes.dim(part, axis) for part in parts))
    return with_axis(shape, axis, total)


@_rule("tf: stack", "keras.ops: stack", "keras.backend: stack", knows="axis")
def _stack(call: Call, source: Dims) -> Dims:
    items, axis = exact_items(call.first), call.get("axis")
    if not items or shapes.loops_of(source[:1]):
        return source if axis is None or as_int(axis) == 0 else ANY_SHAPE
    parts = list(map(axes_of, items))
    is_rankless = all(map(shapes.rankless_origin, parts))
    return _inserted(parts[0] if is_rankless else shapes.merged(parts), len(items), axis, 0)


@_rule("tf: expand_dims", "keras.ops: expand_dims", "keras.backend: expand_dims", knows="axis")
def _expand_dims(call: Call, source: Dims) -> Dims:
    return _inserted(source, 1, call.get("axis"), -1)


def _inserted(shape: Dims, size: Size, at: Value | None, default: int) -> Dims:
    if shapes.rankless_origin(shape):
        return shape[-1:]
    if shapes.rank(shape) is None:
        return (size, *shape) if (default if at is None else as_int(at)) == 0 else ANY_SHAPE
    axis = axis_in(at, len(shape) + 1, default)
    return ANY_SHAPE if axis is None else (*shape[:axis], size, *shape[axis:])


@_rule("tf: squeeze", "keras.ops: squeeze", "keras.backend: squeeze", knows="axis")
def _squeeze(call: Call, source: Dims) -> Dims:
    if (axis := call.given("axis")) is None:
        is_known = all(isinstance(size, int) for size in source)
        return tuple(size for size in source if size != 1) if is_known else ANY_SHAPE
    axes = _axes_in(axis, shapes.rank(source))
    return ANY_SHAPE if axes is None else tuple(size for i, size in enumerate(source) if i not in axes)


@_rule("tf: transpose", "keras.ops: transpose", knows="perm axes conjugate")
def _transpose(call: Call, source: Dims) -> Dims:
    order = call.given("perm") or call.given("axes")
    if order is None:
        return source[::-1] if _is_ranked(source) else ANY_SHAPE
    axes = _axes_in(order, len(exact_items(order) or ()))
    if axes is None or shapes.rank(source) not in (None, len(axes)) or shapes.rankless_origin(source):
        return ANY_SHAPE
    return tuple(shapes.dim(source, axis) for axis in axes)


@_rule("tf: gather", knows="indices axis")
@_rule("tf.nn: embedding_lookup", knows="ids max_norm")
def _gather(call: Call, source: Dims) -> Dims:
    indices = axes_of(call.get("indices") or call.get("ids") or UNKNOWN)
    axis = axis_in(call.given("axis"), shapes.rank(source), 0)
    is_sharded = call.method == "embedding_lookup" and type(call.first) is Container
    if (axis is None or not _is_ranked(indices)) and not call.given("axis") and shapes.loops_of(indices[:1]):
        return (indices[0], shapes.REST)
    return (
        ANY_SHAPE
        if axis is None or is_sharded or not _is_ranked(indices)
        else with_axis(source, axis, *indices)
    )


@_rule("tf: gather_nd", knows="indices")
def _gather_nd(call: Call, source: Dims) -> Dims:
    indices = _shape(call, "indices")
    depth = shapes.dim(indices, -1)
    if shapes.loops_of(indices[:1]) and len(indices) > 1 and not _is_ranked(source, indices):
        return (indices[0], shapes.REST)
    return (*indices[:-1], *source[depth:]) if isinstance(depth, int) and _is_ranked(source) else ANY_SHAPE


@_rule("tf: one_hot", "keras.ops: one_hot", knows="depth num_classes on_value off_value axis")
def _one_hot(call: Call, source: Dims) -> Dims:
    depth = _size(call.get("depth") or call.get("num_classes"))
    return _inserted(source, depth, call.given("axis"), -1) if _is_ranked(source) else ANY_SHAPE


@_rule("tf: tile", knows="multiples")
def _tile(call: Call, source: Dims) -> Dims:
    counts = exact_items(call.get("multiples")) or ()
    if shapes.rank(source) != len(counts) or any(scalar_kind(count) != "int" for count in counts):
        return ANY_SHAPE
    return tuple(shapes.computed(mul, size, _size(count)) for size, count in zip(source, counts, strict=True))


@_rule("tf: pad", knows="paddings mode constant_values")
def _pad(call: Call, source: Dims) -> Dims:
    pairs = [exact_items(pair) or () for pair in exact_items(call.get("paddings")) or ()]
    is_plain = all(len(pair) == 2 and all(scalar_kind(width) == "int" for width in pair) for pair in pairs)
    if shapes.rank(source) != len(pairs) or not is_plain:
        return ANY_SHAPE
    return tuple(padded(size, *map(_size, pair)) for size, pair in zip(source, pairs, strict=True))


def padded(size: Size, before: Size, after: Size) -> Size:
    return size if before == after == 0 else shapes.computed(lambda *sizes: sum(sizes), size, before, after)


@_rule("tf: eye", knows="num_columns")
def _eye(call: Call, _: Dims) -> Dims:
    return _size(call.first), _size(call.given("num_columns") or call.first)


@_rule("tf: add_n")
def _sum_of_list(call: Call, _: Dims) -> Dims:
    return shapes.merged(list(map(axes_of, exact_items(call.first) or ())))


@_rule("tf.nn: bias_add", knows="bias")
def _bias_add(call: Call, source: Dims) -> Dims:
    if not shapes.rank(source):
        return ANY_SHAPE
    return (*source[:-1], shapes.merged_size(source[-1], shapes.dim(_shape(call, "bias"), 0)))


@_rule("tf.nn: softmax_cross_entropy_with_logits", knows="logits")
@_rule("tf.nn: sigmoid_cross_entropy_with_logits sparse_softmax_cross_entropy_with_logits", knows="logits")
def _cross_entropy(call: Call, labels: Dims) -> Dims:
    logits = _shape(call, "logits")
    if not shapes.rank(logits) or call.parameters[0] != "labels":
        return ANY_SHAPE
    if call.method.startswith("sigmoid"):
        return shapes.broadcast(logits, labels)
    # Whether an open size stays open depends on the labels, and on the reshapes inside.
    return shapes.concrete(logits[:-1])


@_rule("tf.image: resize", knows="size method antialias")
def _resize(call: Call, source: Dims) -> Dims:
    size = requested_shape(call.get("size"), leaves_open=False)
    if shapes.rank(source) not in (3, 4):
        return ANY_SHAPE
    is_python = all(scalar_kind(item) for item in exact_items(call.get("size")) or (UNKNOWN,))
    return (*source[:-3], *(size if is_python and len(size) == 2 else (SOME, SOME)), source[-1])


def part_shapes(call: Call) -> tuple[list[Dims], bool]:
    """Gives the shapes of the parts that `split` or `unstack` makes, and whether they are all there."""
    source = axes_of(call.first)
    axis = None if call.is_open else axis_in(call.get("axis"), shapes.rank(source), 0)
    if axis is None:
        return [ANY_SHAPE], False
    size = source[axis]
    if call.method == "unstack":
        count, part = as_int(call.get("num")) or size, with_axis(source, axis)
    else:
        asked = call.get("num_or_size_splits") or call.get("indices_or_sections") or UNKNOWN
        if call.name == "tf.split" and exact_items(asked):
            return [with_axis(source, axis, each) for each in shapes.concrete(as_dims(asked))], True
        count = as_int(asked) or SOME
        is_even = isinstance(count, int)
        part = with_axis(source, axis, shapes.computed(floordiv, size, count) if is_even else SOME)
    return ([part] * count, True) if isinstance(count, int) and count <= Limits.SAMPLES else ([part], False)
