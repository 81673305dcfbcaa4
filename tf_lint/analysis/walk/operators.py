"""Arithmetic, on numbers, text, sequences and tensors."""

from __future__ import annotations

import operator as python
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.events import Formatting, Operation
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    MAY_BE_SEQUENCE,
    PYTHON_VALUE,
    RUN_TIME_TEXT,
    STATIC,
    Marks,
    TensorText,
    carried,
    passing,
)
from tf_lint.analysis.objects import (
    Array,
    Container,
    Instance,
    Variable,
    ending_of,
    ending_with,
    exact_items,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import concatenated_shape, dtype_of, length_changes, many_sizes_in, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    Items,
    Scalar,
    Tensor,
    Unknown,
    Value,
    as_int,
    as_str,
    comes_from_graph,
    is_keras_3_tensor,
    is_one_tensor,
    marks_in,
    scalar_kind,
    unknown,
    unknown_of_shape,
)
from tf_lint.analysis.walk.object_text import Conversion, text_of
from tf_lint.analysis.walk.rounding import rounding_marks
from tf_lint.analysis.walk.state import Walk

_ARITHMETIC = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%",
    "Power": "**", "MatrixMultiply": "@", "BitAnd": "&", "BitOr": "|", "BitXor": "^",
    "LeftShift": "<<", "RightShift": ">>",
}  # fmt: skip
BINARY = {getattr(cst, name): symbol for name, symbol in _ARITHMETIC.items()}
AUGMENTED = {getattr(cst, f"{name}Assign"): symbol for name, symbol in _ARITHMETIC.items()}
_FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "+": python.add, "-": python.sub, "*": python.mul, "/": python.truediv, "//": python.floordiv,
    "%": python.mod, "**": python.pow, "==": python.eq, "!=": python.ne, "<": python.lt, "<=": python.le,
    ">": python.gt, ">=": python.ge,
}  # fmt: skip

FUNCTIONS = {
    "+": "tf.add", "-": "tf.subtract", "*": "tf.multiply", "/": "tf.truediv", "//": "tf.math.floordiv",
    "%": "tf.math.floormod", "**": "tf.pow", "@": "tf.matmul", "&": "tf.logical_and", "|": "tf.logical_or",
    "^": "tf.math.logical_xor", "==": "tf.equal", "!=": "tf.not_equal", "<": "tf.less", "<=": "tf.less_equal",
    ">": "tf.greater", ">=": "tf.greater_equal",
}  # fmt: skip
"""The function that each operator calls on tensors. Both spellings go through `tensor_operation`."""
_COMPARISONS = frozenset(["==", "!=", "<", "<=", ">", ">="])

_PERCENT_FIELD = re.compile(r"%((?:\(\w*\))?[-+ #.*\d]*[a-zA-Z%])")

# Where dtypes clash, the result has the one that a Python number would not have had.
_WEAK_DTYPES = (shapes.FLOATING, "int32", "float32")


def binary(walk: Walk, site: Site, operator: str, left: Value, right: Value) -> Value:
    if walk.context.trace:
        walk.emit(Operation(site, walk.context, operator, left, right))
    marks = carried("arithmetic", left, right) | rounding_marks(operator, left, right)
    if operator in ("&", "|", "^"):
        marks |= carried("logic", left, right)
    if operator == "%" and scalar_kind(left) == "str":
        return _percent_format(walk, site, left, right)
    if operator == "+" and (longer := concatenated_shape(left, right)):
        return longer
    if (type(left) is Container or type(right) is Container) and (
        result := _on_containers(walk, site, operator, left, right)
    ):
        return result
    if isinstance(left, Tensor | Variable) or isinstance(right, Tensor | Variable):
        return _on_tensors(walk, site, operator, left, right)
    if type(left) is Instance and left.role == "Path":
        return Instance(walk.allocate(site), None, left.api, "Path", left.call.passing(right))
    kinds = scalar_kind(left), scalar_kind(right)
    if None not in kinds:
        return _on_scalars(operator, left, right, marks)
    if all(type(side) is Array or kind for side, kind in zip((left, right), kinds, strict=True)):
        shape = shapes.broadcast(shape_of(left), shape_of(right)) if operator != "@" else shapes.ANY_SHAPE
        return Array(walk.allocate(site), shape, marks=marks)
    if any(PYTHON_VALUE in side.marks for side in (left, right)) and {"int", "float"} & set(kinds):
        return Scalar("float" if "float" in kinds or operator == "/" else "int", marks=marks - {PYTHON_VALUE})
    if operator == "+" and "str" in kinds:
        return Scalar("str", ending_of(right), marks=marks)
    marks = marks if all(PYTHON_VALUE in side.marks for side in (left, right)) else marks - {PYTHON_VALUE}
    return unknown_of_shape(shapes.ANY_SHAPE if operator == "@" else _unknown_result(left, right), marks)


def _unknown_result(left: Value, right: Value) -> shapes.Dims:
    """Gives what arithmetic on unknown values keeps of their shapes: a window, and the loops that resize."""
    if not any(type(side) is Unknown and side.shape is not shapes.ANY_SHAPE for side in (left, right)):
        return shapes.changing(shapes.ANY_SHAPE, length_changes(left) | length_changes(right))
    return shapes.broadcast(*(side.shape if type(side) is Unknown else () for side in (left, right)))


def _on_scalars(operator: str, left: Value, right: Value, marks: Marks) -> Value:
    kinds = {scalar_kind(left), scalar_kind(right)}
    if (
        type(left) is Const
        and type(right) is Const
        and (folded := fold(operator, left.value, right.value)) is not None
    ):
        return Const(folded, marks=marks)
    if "str" in kinds:
        return Scalar("str", ending_of(right), marks=marks)
    if kinds == {"bool"} and operator in "&|^":
        return Scalar("bool", marks=passing("comparison", marks))
    if operator == "%" and (as_int(right) or 4) <= 3:
        marks = passing("comparison", marks)
    return Scalar("float" if "float" in kinds or operator == "/" else "int", marks=marks)


def fold(operator: str, left: Any, right: Any) -> int | float | str | None:
    """Computes with constants, where that is sure to be quick."""
    if operator not in _FOLDED:
        return None
    if isinstance(left, str | bytes) or isinstance(right, str | bytes):
        if operator in ("*", "%", "**"):
            return None
    elif operator == "**" and abs(right or 0) > Limits.EXPONENT:
        return None
    try:
        result = _FOLDED[operator](left, right)
    except (ArithmeticError, TypeError):
        return None
    if isinstance(result, str):
        return result if len(result) <= Limits.TEXT else None
    return result if isinstance(result, int | float) and abs(result) <= Limits.NUMBER else None


def _percent_format(walk: Walk, site: Site, template: Value, arguments: Value) -> Value:
    values = list(leaves(arguments))
    text = as_str(template) or ""
    is_numeric = "%s" not in text and "%r" not in text and bool(text)
    operation = site.as_operation()
    return formatted(
        walk,
        [(operation.right if operation else site, value, is_numeric) for value in values],
        _ending_of_percent(text, arguments),
    )


def _ending_of_percent(template: str, arguments: Value) -> str:
    """Fills in the fields of `template % arguments`, as far back as they are known."""
    ending, *pieces = _PERCENT_FIELD.split(template)
    styles, texts = pieces[::2], pieces[1::2]
    given = exact_items(arguments) or (arguments,)
    values = given if len(given) == len(styles) else [UNKNOWN] * len(styles)
    for style, value, text in zip(styles, values, texts, strict=True):
        ending = ending_with(ending, value, "" if style == "s" else style) + text
    return ending


def formatted(walk: Walk, parts: list[tuple[Site, Value, bool]], ending: str) -> Value:
    """Gives the string that holds some values. Each comes with its place, and whether it is a number."""
    marks: Marks = frozenset()
    for site, value, is_numeric in parts:
        if walk.context.trace:
            walk.emit(Formatting(site, walk.context, value, is_numeric))
        marks |= carried("text", text_of(walk, value, site, _conversion(walk, site)))
        if type(value) is Tensor and value.trace and value.certainty is not Certainty.PRESUMED:
            marks |= {TensorText(site)}
        elif any(type(leaf) is Variable or comes_from_graph(leaf) for leaf in leaves(value)):
            marks |= {RUN_TIME_TEXT}
        elif any(STATIC in leaf.marks for leaf in leaves(value)):
            marks |= {STATIC}
    return Scalar("str", ending, marks=marks)


def _conversion(walk: Walk, part: Site) -> Conversion:
    call = walk.library_call
    if call is None or call.first_argument.site != part:
        return "either"
    return "repr" if call.name == "repr" else "str" if call.name == "str" else "either"


def _on_containers(walk: Walk, site: Site, operator: str, left: Value, right: Value) -> Value | None:
    sequence, other = (left, right) if type(left) is Container else (right, left)
    assert type(sequence) is Container
    if isinstance(other, Variable | Array) or is_one_tensor(other):
        return None
    if sequence.kind not in ("list", "tuple"):
        return unknown(other.marks)
    contents = sequence.contents
    if operator == "*":
        count = as_int(other)
        if count is not None and count <= Limits.LIST_REPEATS and contents.is_exact:
            return walk.sequence(site, sequence.kind, contents.values * max(count, 0))
        size = shapes.resized_by(many_sizes_in(other))
        return walk.sequence(site, sequence.kind, contents.values, False, size=size)
    parts = [
        side.contents
        if type(side) is Container
        else Items((unknown(side.marks),), False, size=shapes.resized_by(length_changes(side)))
        for side in (left, right)
    ]
    is_exact = all(part.is_exact for part in parts)
    # Two parts may make up for one another, as a list and its padding do.
    size = shapes.resized_by(parts[0].size.loops ^ parts[1].size.loops)
    result = walk.sequence(
        site, sequence.kind, parts[0].values + parts[1].values, is_exact, marks_in(parts), size
    )
    return replace(result, extends=(left, right))


def certainty_of(*values: Value) -> Certainty:
    certainties = {
        value.certainty if type(value) is Tensor else Certainty.TENSOR
        for value in values
        if isinstance(value, Tensor | Variable)
    }
    return Certainty.PRESUMED if certainties == {Certainty.PRESUMED} else Certainty.TENSOR


def _on_tensors(walk: Walk, site: Site, operator: str, left: Value, right: Value) -> Value:
    if "str" in (scalar_kind(left), scalar_kind(right)) and certainty_of(left, right) is Certainty.PRESUMED:
        return Unknown()
    if operator == "+" and MAY_BE_SEQUENCE in left.marks & right.marks:
        return walk.tensor(site, [left, right], certainty=Certainty.TENSOR_OR_NEST).marked([MAY_BE_SEQUENCE])
    return tensor_operation(walk, site, operator, left, right, certainty_of(left, right))


def tensor_operation(
    walk: Walk, site: Site, operator: str, left: Value, right: Value, certainty: Certainty = Certainty.TENSOR
) -> Tensor:
    """Gives the result of an operator on tensors, or of its function: `a + b`, or `tf.add(a, b)`."""
    shape = (shapes.matmul if operator == "@" else shapes.broadcast)(shape_of(left), shape_of(right))
    dtype = _result_dtype(operator, left, right)
    return walk.tensor(site, [left, right], dtype, shape, certainty, name=FUNCTIONS.get(operator, ""))


def _result_dtype(operator: str, left: Value, right: Value) -> str | None:
    if operator in _COMPARISONS:
        return "bool"
    is_keras = any(
        is_keras_3_tensor(side) or (type(side) is Variable and side.is_keras) for side in (left, right)
    )
    if is_keras and not shapes.is_floating(dtype_of(left)):
        return None  # Keras promotes dtypes by rules of its own
    dtypes = [side.dtype for side in (left, right) if isinstance(side, Tensor | Variable) and side.dtype]
    dtype = min(dtypes, key=lambda name: (not shapes.is_floating(name), name in _WEAK_DTYPES), default=None)
    if dtype is None and "float" in (scalar_kind(left), scalar_kind(right)):
        dtype = shapes.FLOATING
    if operator == "/" and not shapes.is_floating(dtype) and not (dtype or "").startswith("complex"):
        return "float64" if dtype in ("int32", "int64") else shapes.FLOATING
    return dtype


def unary(walk: Walk, node: cst.UnaryOperation) -> Value:
    value = walk.eval(node.expression)
    if type(value) is Const and isinstance(value.value, int | float) and type(node.operator) is cst.Minus:
        return Const(-value.value, marks=value.marks)
    if isinstance(value, Tensor | Variable):
        name = "tf.logical_not" if type(node.operator) is cst.BitInvert else "tf.negative"
        return walk.tensor(walk.site(node), [value], value.dtype, value.shape, certainty_of(value), name=name)
    if kind := scalar_kind(value):
        return Scalar(kind, marks=value.marks)
    return (
        Array(walk.allocate(walk.site(node)), value.shape, marks=value.marks)
        if type(value) is Array
        else unknown_of_shape(_unknown_result(value, UNKNOWN), value.marks)
    )
