"""Tells the arithmetic that rounds a changing length to a few sizes, which is the cure for retracing.

(n + 31) // 32 * 32,  math.ceil(n / 32) * 32,  n + -n % 32,  2 ** n.bit_length()
"""

from __future__ import annotations

from tf_lint.analysis.marks import COARSE, NO_MARKS, REMAINDER, Marks, Varies
from tf_lint.analysis.values import Const, Value

_SMALLEST_BUCKET = 8
"""A smaller divisor is a stride, as in `n // 2`."""


def rounding_marks(operator: str, left: Value, right: Value) -> Marks:
    """Gives the marks that an operator adds to those of its operands."""
    if not (left.marks or right.marks):
        return NO_MARKS
    left_varies, right_varies = (any(side.marks_of(Varies)) for side in (left, right))
    if operator == "%":
        return frozenset([REMAINDER]) if left_varies else NO_MARKS
    if operator in ("/", "//"):
        is_stride = (
            type(right) is Const and isinstance(right.value, int | float) and right.value < _SMALLEST_BUCKET
        )
        is_coarse = left_varies and not right_varies and not is_stride
    elif operator in ("**", "<<"):
        is_coarse = right_varies and not left_varies
    elif operator in ("+", "-"):
        # In `end - start`, the two may move together.
        is_coarse = (
            left_varies and right_varies and (operator == "-" or REMAINDER in left.marks ^ right.marks)
        )
    else:
        is_coarse = operator in ("&", ">>") and left_varies
    return frozenset([COARSE]) if is_coarse else NO_MARKS
