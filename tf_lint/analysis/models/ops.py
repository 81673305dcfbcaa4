"""TensorFlow's and Keras's ops: the dtypes and shapes of their results, where those are evident."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.lineage import upstream
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.models.hidden_state import read_global_seed
from tf_lint.analysis.models.op_shapes import part_shapes, result_shape
from tf_lint.analysis.models.open_sizes import (
    decided_by_data,
    requested_shape,
    spares_first_axis,
    with_measured_axes,
)
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.objects import ITEMS, Array, Container, Variable, all_leaves, exact_items, leaves
from tf_lint.analysis.shapes import ANY_SHAPE, OPEN, OPEN_BATCH, SOME, Dims, Size
from tf_lint.analysis.tables.open_axes import open_axes
from tf_lint.analysis.tensors import (
    as_dim,
    as_dims,
    dtype_of,
    holding_shape,
    holding_size,
    is_run_time,
    joint_length_changes,
    length_changes,
    named_dtype,
    shape_of,
    size_changes,
)
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Certainty,
    Items,
    Tensor,
    Value,
    as_int,
    is_dynamic,
    is_one_tensor,
    scalar_kind,
)
from tf_lint.analysis.walk.data_sizes import distinct, selected
from tf_lint.analysis.walk.operators import FUNCTIONS, tensor_operation
from tf_lint.analysis.walk.refinement import set_shape
from tf_lint.analysis.walk.state import Walk

_DTYPE_PARAMETERS = ("dtype", "out_type", "output_type", "Tout")
# These take a structure, or one more keyword, and then return several tensors.
_SOMETIMES_SEVERAL = tables.Names("tf: stop_gradient", "keras.ops: stop_gradient where nonzero")
_ONLY_MOVE_ITEMS = tables.Names("keras.ops: reshape transpose expand_dims squeeze concatenate stack tile")
_MEASURES = tables.Names("tf: shape size", "keras.backend: shape")
_OF_DISTRIBUTION = frozenset(["mean", "stddev", "minval", "maxval", "alpha", "beta", "lam"])
_ADD_AXES_OF_PARAMETERS = tables.Names("tf.random: gamma poisson")
_RANGE_DTYPES = ("int32", "int64", "float32", "float64")
"""`tf.range` gives the last of these that one of its bounds has."""


def result_dtype(call: Call) -> str | None:
    for name in _DTYPE_PARAMETERS:
        if requested := call.given(name):
            return named_dtype(requested)
    if call.name == "tf.one_hot" and not call.is_open and not call.passed & {"on_value", "off_value"}:
        return "float32"
    if call.name == "tf.image.resize" and call.given("method"):
        return None  # the nearest neighbour keeps its dtype
    op = tables.op(call.name)
    rule = op.dtype if op and not call.is_open else "?"
    if rule in ("same", "float"):
        tensors = [leaf for leaf in leaves(call.first) if not scalar_kind(leaf)]
        dtype = dtype_of(tensors[0]) if tensors else dtype_of(call.first) if len(call.values) == 1 else None
        if call.name.startswith("keras.ops.") and rule == "same":
            return _promoted(call, dtype)
        if (dtype or "").startswith("complex") and rule == "float":
            return None  # it stays complex, or becomes its absolute value
        return shapes.FLOATING if rule == "float" and not shapes.is_floating(dtype) else dtype
    return None if rule == "?" else rule


def _promoted(call: Call, dtype: str | None) -> str | None:
    """Gives the dtype after an op of Keras, which promotes mixed operands and may make floats of integers."""
    others = {dtype_of(leaf) for leaf in all_leaves(call.values) if isinstance(leaf, Tensor | Variable)} - {
        dtype,
        None,
    }
    if shapes.is_floating(dtype):
        return shapes.FLOATING if any(map(shapes.is_floating, others)) else dtype
    return dtype if call.name in _ONLY_MOVE_ITEMS and not others else None


def op_result(walk: Walk, call: Call, shape: Dims = ANY_SHAPE, dtype: str | None = None) -> Tensor:
    shape = with_measured_axes(call, shape)
    return walk.tensor(
        call.site, call.values, dtype or result_dtype(call), shape, may_fold=".random" not in call.name
    )


def apply(walk: Walk, call: Call) -> Value:
    op = tables.op(call.name)
    assert op is not None
    read_global_seed(walk, call)
    if call.given("seed"):
        walk.second_pass_reasons += 1
    if op.returns == "list":
        return walk.sequence(call.site, "list", [walk.tensor(call.site, call.values)], is_exact=False)
    first = call.first
    has_extras = any(name.startswith(("return", "compute_")) for name in call.passed)
    if (
        op.returns == "tensors"
        or has_extras
        or (call.name in _SOMETIMES_SEVERAL and not is_one_tensor(first))
    ):
        return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)
    if (shape := result_shape(call)) is not ANY_SHAPE:
        return op_result(walk, call, shape)
    if op.is_elementwise:
        return walk.tensor(call.site, [first, *call.values[1:]], result_dtype(call), shape_of(first))
    if op.broadcasts and len(call.leading) >= 2 and call.passed <= {*call.parameters[:2], "name"}:
        shape = shapes.broadcast(*map(shape_of, call.leading[:2]))
        # Of the shape, only this was measured for other arguments than tensors.
        return op_result(walk, call, OPEN_BATCH if shapes.is_open(shapes.dim(shape, 0)) else ANY_SHAPE)
    if "shape" in call.parameters and call.get("shape") and call.method != "reshape":
        return op_result(walk, call, ANY_SHAPE if _draws_for_each(call) else _static(call, "shape"))
    return op_result(walk, call)


def _draws_for_each(call: Call) -> bool:
    """Whether a random op may draw for each item of its parameters, which adds axes to its `shape`."""
    ranks = {shapes.rank(shape_of(each.value)) for each in call.arguments if each.name in _OF_DISTRIBUTION}
    return any(ranks) or (None in ranks and call.name in _ADD_AXES_OF_PARAMETERS)


@cache
def _operators() -> dict[str, str]:
    spellings = {"tf.divide": "/", **{name: symbol for symbol, name in FUNCTIONS.items()}}
    return {tables.canonical(name): symbol for name, symbol in spellings.items()}


@model(*FUNCTIONS.values(), "tf.divide")
def _operator(walk: Walk, call: Call) -> Value:
    """Runs an operator that is spelt as a function: `tf.add(a, b)`."""
    left, right = (call.get(name) for name in call.parameters[:2])
    has_options = any(each.name not in (*call.parameters[:2], "name") for each in call.arguments)
    if left is None or right is None or call.is_open or has_options:
        return apply(walk, call)
    result = tensor_operation(walk, call.site, _operators()[call.name], left, right)
    return result if result.dtype else replace(result, dtype=result_dtype(call))


def _static(call: Call, parameter: str) -> Dims:
    """Gives the result's static shape, from the argument that asks for it."""
    entry = open_axes(call.name)
    return requested_shape(
        call.get(parameter), entry is not None and f"tensor {parameter}.0" in entry.by_cause
    )


@model(*(name for name in tables.makers("variable") if name != "keras.backend.variable"))
def _filled_variable(walk: Walk, call: Call) -> Value:
    shape = shapes.concrete(as_dims(call.get("shape")))
    if 0 in shape:
        return op_result(walk, call, shape)
    walk.start_runtime(call.site)
    return Variable(walk.allocate(call.site), named_dtype(call.get("dtype")), shape)


def _of_parts(result: Tensor, parts: Value) -> Tensor:
    """Notes that TensorFlow still knows the fixed items of a list of sizes once that is one tensor."""
    is_mixed = is_dynamic(result) and not all(map(is_run_time, leaves(parts)))
    return replace(result, entries=ANY_SHAPE) if is_mixed and not shapes.is_floating(result.dtype) else result


@model(
    "tf: constant convert_to_tensor cast identity zeros_like ones_like",
    "keras.ops: cast convert_to_tensor array",
)
def _convert(walk: Walk, call: Call) -> Value:
    source = call.first
    if call.method == "identity" and not isinstance(source, Variable | Array) and not is_one_tensor(source):
        return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)
    requested, hint = call.given("dtype"), call.given("dtype_hint")
    dtype = named_dtype(requested) if requested or call.is_open else dtype_of(source)
    if hint and not requested and not isinstance(source, Tensor | Variable) and named_dtype(hint) != dtype:
        dtype = None  # a hint is followed only where the values fit it
    shape = _static(call, "shape") if call.given("shape") else shape_of(source)
    result = walk.tensor(call.site, [source], dtype, shape)
    if call.method.endswith("_like"):
        return replace(result, entries=ANY_SHAPE) if is_dynamic(result) and "int" in (dtype or "") else result
    return _of_parts(result, source) if type(source) is Container else result


@model("tf: fill")
def _fill(walk: Walk, call: Call) -> Value:
    return op_result(walk, call, _static(call, "dims"), dtype_of(call.get("value") or UNKNOWN))


@model("tf: range", "keras.ops: arange")
def _range(walk: Walk, call: Call) -> Value:
    bounds = [argument.value for argument in call.arguments if argument.name not in ("dtype", "name")]
    dtypes = {dtype_of(bound) for bound in bounds}
    if dtypes <= set(_RANGE_DTYPES):
        default = next((name for name in reversed(_RANGE_DTYPES) if name in dtypes), None)
    else:
        default = shapes.FLOATING if any(map(shapes.is_floating, dtypes)) else None
    dtype = named_dtype(call.get("dtype")) if call.given("dtype") else default
    length: Size = as_dim(bounds[0]) if len(bounds) == 1 and scalar_kind(bounds[0]) else SOME
    numbers = [number for bound in bounds if (number := as_int(bound)) is not None]
    if (
        len(numbers) == len(bounds) == len(call.leading[:3]) > 1
        and 0 not in numbers[2:]
        and not any(map(size_changes, bounds))
    ):
        length = len(range(*numbers))
    return walk.tensor(call.site, bounds, dtype, (OPEN if any(map(is_run_time, bounds)) else length or SOME,))


@model("tf: linspace")
def _linspace(walk: Walk, call: Call) -> Value:
    count = call.get("num")
    has_scalar_ends = scalar_kind(call.first) and shapes.rank(shape_of(call.get("stop") or UNKNOWN)) in (
        0,
        None,
    )
    shape = requested_shape(count, leaves_open=False) if has_scalar_ends else ANY_SHAPE
    return walk.tensor(call.site, call.values, shapes.FLOATING, shapes.changing(shape, size_changes(count)))


@model("tf: shape", "keras.backend: shape")
def _shape(walk: Walk, call: Call) -> Value:
    dims = shape_of(call.first)
    dtype = named_dtype(call.get("out_type")) if call.given("out_type") else "int32"
    result = walk.tensor(call.site, call.values, dtype, (shapes.rank(dims) or SOME,))
    marks = frozenset(mark for mark in result.marks if type(mark) is not Varies)
    return holding_shape(replace(result, marks=marks), dims)


@model("tf: size rank")
def _size(walk: Walk, call: Call) -> Value:
    result = op_result(walk, call, ())
    is_constant = call.method == "rank" or not shapes.has_open(shape_of(call.first))
    return replace(result, is_constant=is_constant, entries=None, marks=frozenset())


@model("keras.ops: shape ndim size", "keras.backend: ndim dtype", "tf: get_static_value")
def _python_or_tensor(walk: Walk, call: Call) -> Value:
    return UNKNOWN


@model("tf: concat", "keras.ops: concatenate append", "keras.backend: concatenate")
def _concat(walk: Walk, call: Call) -> Value:
    parts = tuple(call.leading[:2]) if call.method == "append" else exact_items(call.first) or ()
    loops = joint_length_changes(parts or [call.first])
    shape = shapes.changing(result_shape(call), loops)
    if any(_has_padding(parts, loop) for loop in loops):
        shape = shapes.steady(shape)
    result = replace(op_result(walk, call, shape), extends=parts if len(parts) > 1 else ())
    return _of_parts(result, call.first)


def _has_padding(parts: tuple[Value, ...], loop: Loop) -> bool:
    """Whether a part is made from the measured size of a tensor that changes, and so may make up for it."""
    others = [part for part in parts if loop not in length_changes(part)]
    history = upstream(others, lambda op: op.inputs if op.kind == "op" and op.context.is_in(loop) else ())
    return any(op.name in _MEASURES and loop in joint_length_changes(op.inputs) for op in history)


@model("tf: stack expand_dims", "keras.ops: stack expand_dims")
def _add_axis(walk: Walk, call: Call) -> Value:
    shape = shapes.changing(result_shape(call), length_changes(call.first))
    return _of_parts(op_result(walk, call, shape), call.first)


@model("tf: unstack split", "keras.ops: unstack split")
def _unstack(walk: Walk, call: Call) -> Value:
    source, axis = call.first, call.get("axis")
    shape = shape_of(source)
    keeps_batch = shapes.is_open(shapes.dim(shape, 0)) and axis is not None and spares_first_axis(axis, shape)
    part = walk.tensor(call.site, [source], dtype_of(source), OPEN_BATCH if keeps_batch else ANY_SHAPE)
    if (
        call.method == "unstack"
        and type(source) is Tensor
        and (dims := source.entries)
        and shapes.has_open(dims)
    ):
        sizes = tuple(holding_size(replace(part, shape=()), size) for size in dims)
        is_exact = shapes.rank(dims) is not None
        items = Items(sizes, is_exact, 0 if is_exact else len(sizes) - 1)
        return Container(walk.allocate(call.site), "list", slots={ITEMS: items})
    each, is_exact = part_shapes(call)
    parts = (replace(part, shape=part.shape if dims is ANY_SHAPE else dims) for dims in each)
    return walk.sequence(call.site, "list", parts, is_exact)


@model(
    "StaticHashTable: lookup",
    "StaticVocabularyTable: lookup",
    "MutableHashTable: lookup",
    "Tensor: to_tensor",
)
def _look_up(walk: Walk, call: Call) -> Value:
    return walk.tensor(call.site, [call.receiver, *call.values], may_fold=False)


@model("tf: boolean_mask where", "keras.ops: where")
def _select(walk: Walk, call: Call) -> Value:
    if call.method == "where" and (len(call.values) > 1 or call.is_open):
        return walk.tensor(call.site, call.values, _chosen_dtype(call), result_shape(call))
    if call.name == "keras.ops.where":
        return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)
    dtype = "int64" if call.method == "where" else dtype_of(call.first)
    result = walk.tensor(call.site, call.values, dtype)
    if call.given("axis"):
        return result
    source, mask = shape_of(call.first), call.first if call.method == "where" else call.get("mask") or UNKNOWN
    rest: Dims = ANY_SHAPE
    if (rank := shapes.rank(shape_of(mask))) and shapes.rank(source) is not None:
        rest = (rank,) if call.method == "where" else source[rank:]
    return replace(result, shape=(selected(decided_by_data(result, is_dynamic(result)), mask), *rest))


def _chosen_dtype(call: Call) -> str | None:
    """Gives the dtype of `where(condition, x, y)`. Python's numbers take that of a tensor beside them."""
    choices = all_leaves(call.leading[1:3])
    dtypes = {dtype_of(each) for each in [each for each in choices if not scalar_kind(each)] or choices}
    if call.name == "keras.ops.where" and any(scalar_kind(each) == "float" for each in choices):
        dtypes = {dtype if shapes.is_floating(dtype) else None for dtype in dtypes}
    elif call.name == "tf.where":
        dtypes.discard(None)
    return dtypes.pop() if len(dtypes) == 1 else None


@model("tf: unique")
def _unique(walk: Walk, call: Call) -> Value:
    values = walk.tensor(call.site, call.values, dtype_of(call.first))
    size = decided_by_data(values, is_open=walk.context.graph is not None)
    values = replace(values, shape=(distinct(size, call.first),))
    dtype = named_dtype(call.get("out_idx")) if call.given("out_idx") or call.is_open else "int32"
    pair = walk.sequence(call.site, "tuple", [values, walk.tensor(call.site, call.values, dtype)])
    return replace(pair, fields=("y", "idx"))


@model("tf: ensure_shape", "Tensor: set_shape")
def _set_shape(walk: Walk, call: Call) -> Value:
    if call.method == "ensure_shape":
        return op_result(walk, call, shapes.concrete(as_dims(call.get("shape"))), dtype_of(call.first))
    tensor = call.receiver
    assert type(tensor) is Tensor
    set_shape(walk, tensor, shapes.concrete(as_dims(call.first)))
    return NONE
