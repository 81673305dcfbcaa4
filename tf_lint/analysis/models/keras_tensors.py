"""The symbolic tensors of functional models: where they come from, and which calls pass them on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.keras_profiles import KERAS_3_PROFILE, KerasProfile
from tf_lint.analysis.marks import (
    KERAS_3_LAYER,
    KERAS_3_TENSOR,
    PAST_UNSEEN_LAYER,
    PROVEN,
    WIRED_IN_TRACE,
    Mark,
)
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.objects import Array, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import keras_tensors
from tf_lint.analysis.tensors import as_dims, named_dtype, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    OneOf,
    Op,
    Shape,
    Tensor,
    Unknown,
    Value,
    as_int,
    is_keras_3_tensor,
    is_symbolic,
)
from tf_lint.analysis.walk.items import shape_value
from tf_lint.analysis.walk.questions import ask_kind
from tf_lint.analysis.walk.state import Walk

_TENSOR_TESTS = tables.Names("tf: is_tensor is_symbolic_tensor", "keras.ops: is_tensor")
_SIZES = tables.Names("tf: shape size rank", "keras.backend: shape")


def keras_tensor(
    keras: KerasProfile,
    shape: shapes.Dims = shapes.ANY_SHAPE,
    dtype: str | None = None,
    certainty: Certainty = Certainty.TENSOR,
    marks: Iterable[Mark] = (),
    op: Op | None = None,
) -> Tensor:
    own = [KERAS_3_TENSOR] if keras.has_own_tensors else []
    return Tensor(None, dtype, shape, certainty, is_keras_input=True, op=op, marks=frozenset([*marks, *own]))


def may_be_keras_tensor(value: Value) -> bool:
    options = value.options if type(value) is OneOf else (value,)
    return any(type(option) is Tensor and option.is_keras_input for option in options)


def stems_from_input(value: Value) -> bool:
    """Whether it is a KerasTensor of Keras 3, or what code out of sight has made of one."""
    return KERAS_3_TENSOR in value.marks and isinstance(value, Tensor | Unknown) and not is_symbolic(value)


def wiring_of(inputs: Iterable[Value]) -> list[Mark]:
    """Gives the mark that says that code out of sight lies before these tensors, if it does."""
    return [PAST_UNSEEN_LAYER] if any(PAST_UNSEEN_LAYER in value.marks for value in inputs) else []


def past_unseen_code(call: Call, result: Value) -> Value:
    """Marks the result of another package's layer or op, if that was given a KerasTensor."""
    is_function = bool(call.path) and "." in call.name and call.method.islower()
    given = all_leaves(call.values[:1])
    if (is_function or call.method in ("__call__", "call")) and any(map(stems_from_input, given)):
        has_data = any(
            isinstance(each, Array | Tensor) and not stems_from_input(each) for each in call.values
        )
        return result if has_data else result.marked([KERAS_3_TENSOR, PAST_UNSEEN_LAYER])
    return result


@model("keras: Input")
def _input(walk: Walk, call: Call) -> Value:
    size = call.given("batch_size")
    batch = shapes.OPEN if size is None and not call.is_open else as_int(size) or shapes.SOME
    shape = (
        as_dims(call.get("batch_shape"))
        if call.given("batch_shape")
        else (batch, *as_dims(call.get("shape")))
    )
    dtype = named_dtype(call.get("dtype")) if call.given("dtype") else "float32"
    return keras_tensor(call.keras, shape, dtype, marks=[WIRED_IN_TRACE] if walk.context.trace else [])


@model("keras.backend: is_keras_tensor")
def _is_keras_tensor(walk: Walk, call: Call) -> Value:
    def decide(value: Value) -> bool | None:
        return True if is_keras_3_tensor(value) else None

    return ask_kind(walk, call.first, "is_keras_tensor", decide, None, None)


def adjusted(walk: Walk, call: Call, result: Value) -> Value:
    """Corrects the result of a library's function for any KerasTensor that it got."""
    if not call.name.startswith(("tf.", "keras.")):
        return result
    if call.name in _SIZES:
        # It raises, and the remedy gives plain numbers. What is computed from them is no further mistake.
        return UNKNOWN if is_keras_3_tensor(call.first) else result
    if call.name == "keras.ops.shape" and is_keras_3_tensor(call.first):
        return shape_value(shape_of(call.first), call.site, is_tuple=True)
    if call.name in _TENSOR_TESTS and is_keras_3_tensor(call.first):
        return Const(False, marks=frozenset([PROVEN]))
    if may_be_keras_tensor(result) or is_symbolic(result) or not keras_tensors.passes_on(call.name):
        return result
    inputs = all_leaves([call.first])
    if not (symbolic := list(filter(stems_from_input, inputs))):
        return result
    shape = (shapes.dim(shape_of(symbolic[0]), 0), shapes.REST)
    return keras_tensor(
        KERAS_3_PROFILE, shape, marks=wiring_of(symbolic), op=walk.op("op", call.site, symbolic, call.name)
    )


def adjusted_attribute(owner: Value, name: str, value: Value) -> Value:
    if name in ("input", "output") and KERAS_3_LAYER in owner.marks:
        return _one_or_more()
    return replace(value, is_tuple=True) if type(value) is Shape and is_keras_3_tensor(owner) else value


def _one_or_more() -> Tensor:
    return keras_tensor(KERAS_3_PROFILE, certainty=Certainty.TENSOR_OR_NEST)


def connection(walk: Walk, name: str, site: Site) -> Value | None:
    """The `input`, `output`, `inputs` or `outputs` of a Keras 3 layer or model."""
    if name in ("input", "output"):
        return _one_or_more()
    if name in ("inputs", "outputs"):
        return walk.sequence(site, "list", [keras_tensor(KERAS_3_PROFILE)], is_exact=False)
    return None
