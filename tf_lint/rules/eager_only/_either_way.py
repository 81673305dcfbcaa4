"""A value that is a tensor or a variable on only one path: `2.0 if fixed else tf.reduce_max(x)`."""

from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Branch, Context
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import Variable
from tf_lint.analysis.tensors import dtype_of, is_run_time
from tf_lint.analysis.values import Choice, Unknown, Value, scalar_kind


def at_worst(value: Value, context: Context) -> Value:
    """Returns the tensor, if the path that has it surely gets here. Otherwise returns the value itself."""
    choice = value.symbol.choice if type(value) is Unknown and value.symbol else None
    if choice is None or choice.trace is None or not context.is_in(choice.trace) or SKIPPED in value.marks:
        return value
    return value if _is_behind_a_test(context, choice.trace.time) else _tensor_side(choice) or value


def may_be_variable(value: Value, context: Context) -> bool:
    """Also where one path makes a variable, and the other takes whatever a caller gives."""
    choice = value.symbol.choice if type(value) is Unknown and value.symbol else None
    if choice is None or SKIPPED in value.marks:
        return type(value) is Variable
    kinds = {type(choice.if_true), type(choice.if_false)}
    return Variable in kinds and kinds <= {Variable, Unknown} and not _is_behind_a_test(context, 0)


def _is_behind_a_test(context: Context, since: int) -> bool:
    """A test on the way may keep one side out, in words that the walk cannot relate to the first test."""
    arms = (region for region in context.since(since) if type(region) is Branch)
    return any(not (arm.is_decided or arm.on_tensor) for arm in arms)


def _tensor_side(choice: Choice) -> Value | None:
    """Leaves out integers and type tests: `shape_list` and its kin give a tensor only where they must."""
    if choice.condition.proves:
        return None
    for side, other in ((choice.if_true, choice.if_false), (choice.if_false, choice.if_true)):
        if is_run_time(side) and shapes.is_floating(dtype_of(side)) and scalar_kind(other):
            return side
    return None
