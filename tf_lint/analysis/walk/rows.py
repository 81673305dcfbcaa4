"""How many rows an expression leaves, where that is evident whatever it is applied to."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.objects import Array
from tf_lint.analysis.syntax import dotted, structure
from tf_lint.analysis.tensors import first_size
from tf_lint.analysis.values import Api, Tensor, Unknown, Value, as_int
from tf_lint.analysis.walk.state import Walk


def with_rows(value: Value, count: int) -> Value:
    """Gives the value with a first axis of this size. Of an unknown, that is only presumed."""
    if type(value) is Array:
        return replace(value, shape=shapes.changing((count, shapes.REST), shapes.loops_of(value.shape)))
    return _at_most(value, count)


def _at_most(value: Value, count: int) -> Value:
    if not isinstance(value, Array | Tensor | Unknown) or not value.shape or first_size(value) is not None:
        return value
    return replace(value, shape=shapes.with_first(value.shape, shapes.Dim(at_most=count)))


def with_rows_of(walk: Walk, node: cst.Subscript, index: Value, result: Value) -> Value:
    """Adds the rows that `x[np.newaxis]`, `x[i : i + 8]` and `x[positions]` leave in eager code."""
    if walk.context.trace or not isinstance(result, Array | Tensor | Unknown):
        return result
    first = node.slice[0].slice
    if type(first) is cst.Slice:
        width = _width(walk, first)
        # The last window may be shorter, so this is no static size.
        return _at_most(result, width) if width else result
    if type(index) is Array and "int" in (index.dtype or "int") and shapes.rank(index.shape) == 1:
        # As a mask it would leave fewer rows.
        return _at_most(result, count) if (count := first_size(index)) else result
    is_new_axis = type(first) is cst.Index and (
        dotted(first.value) == "None" or (type(index) is Api and index.name.endswith(".newaxis"))
    )
    return with_rows(result, 1) if is_new_axis else result


def _width(walk: Walk, part: cst.Slice) -> int | None:
    lower, upper = part.lower, part.upper
    if lower is None or type(upper) is not cst.BinaryOperation or type(upper.operator) is not cst.Add:
        return None
    return _number(walk, upper.right) if structure(upper.left) == structure(lower) else None


def _number(walk: Walk, node: cst.CSTNode | None) -> int | None:
    """Evaluates a number or a name again, which has no effect."""
    number = as_int(walk.eval(node)) if type(node) is cst.Integer or type(node) is cst.Name else None
    return number if number and number > 0 else None


def most_items(walk: Walk, node: cst.CSTNode) -> int | None:
    """Gives the bound in `dataset.take(2)` or `rows[:3]` in eager code, also inside `enumerate` or `zip`."""
    if walk.context.trace:
        return None
    if type(node) is cst.Subscript and type(part := node.slice[0].slice) is cst.Slice:
        return _number(walk, part.upper)
    if type(node) is not cst.Call:
        return None
    first = node.args[0].value if node.args else None
    if type(node.func) is cst.Attribute:
        return _number(walk, first) if node.func.attr.value == "take" else most_items(walk, node.func.value)
    return most_items(walk, first) if first else None
