"""The methods and attributes of tensors and of their static shapes."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import PYTHON_VALUE
from tf_lint.analysis.models.registry import attribute_model, model
from tf_lint.analysis.objects import Array, Container, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import dtype_of, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    Scalar,
    Tensor,
    Unknown,
    Value,
    is_one_symbolic,
    is_one_tensor,
    is_symbolic,
)
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.items import shape_value
from tf_lint.analysis.walk.questions import ask_kind
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import A_TENSOR, NO_TENSOR


@model("tf: is_tensor", "keras.ops: is_tensor")
def _is_tensor(walk: Walk, call: Call) -> Value:
    def decide(value: Value) -> bool | None:
        if type(value) is Variable and not value.is_keras and call.name == "tf.is_tensor":
            return True
        return (
            True
            if is_one_tensor(value)
            else False
            if isinstance(value, Array | Container | Const | Scalar)
            else None
        )

    return ask_kind(walk, call.first, "is_tensor", decide, A_TENSOR, NO_TENSOR)


@model("tf: is_symbolic_tensor")
def _is_symbolic_tensor(walk: Walk, call: Call) -> Value:
    def decide(value: Value) -> bool | None:
        return (
            True
            if is_one_symbolic(value)
            else False
            if isinstance(value, Array | Container | Const | Variable)
            else None
        )

    return ask_kind(walk, call.first, "is_symbolic_tensor", decide, A_TENSOR, NO_TENSOR)


@model("Tensor: numpy", "Variable: numpy", "keras.ops: convert_to_numpy", "keras.backend: get_value eval")
def _numpy(walk: Walk, call: Call) -> Value:
    source = call.receiver if call.method == "numpy" else call.first
    if is_symbolic(source):
        return UNKNOWN
    shape = shapes.concrete(shape_of(source))
    if dtype_of(source) == "string" and shape == ():
        return Scalar("str", marks=source.marks)
    is_numeric = dtype_of(source) != "string" and (
        type(source) is not Tensor or source.certainty is not Certainty.PRESUMED
    )
    return (
        Array(walk.allocate(call.site), shape, dtype_of(source), marks=source.marks)
        if is_numeric
        else UNKNOWN
    )


@model("Tensor: get_shape", "Variable: get_shape")
def _get_shape(walk: Walk, call: Call) -> Value:
    return _attribute(walk, call.receiver, "shape", call.site) or UNKNOWN


@attribute_model("Tensor", "Variable")
def _attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    if name == "shape":
        is_placeholder = walk.context.trace or (type(owner) is Tensor and owner.is_keras_input)
        dims = shape_of(owner)
        return shape_value(dims if is_placeholder or shapes.has_open(dims) else shapes.real(dims), site)
    if name == "dtype":
        dtype = dtype_of(owner)
        return api(f"tensorflow.{dtype}") if dtype and dtype != shapes.FLOATING else UNKNOWN
    if name == "value" and type(owner) is Variable and owner.is_keras:
        return replace(owner, is_keras=False)
    return (
        Unknown(marks=frozenset([PYTHON_VALUE])) if name in ("ndim", "name", "device", "trainable") else None
    )
