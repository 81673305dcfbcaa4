"""Tells the writes that settle from those that move on each time they are repeated.

self.scale = tf.cast(self.scale, tf.float32)  # a second run stores the same
self.scale = self.scale * 0.9  # a second run stores less
"""

from __future__ import annotations

from collections.abc import Mapping

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Mutation, Store
from tf_lint.analysis.marks import HostValue
from tf_lint.analysis.objects import Container, Function, GraphFunction, Instance, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import OneOf, Unknown, comes_from_graph

_CONVERSIONS = Names(
    "tf: cast constant convert_to_tensor identity reshape",
    "keras.ops: cast convert_to_tensor reshape",
    "keras.backend: cast constant",
    "numpy: array asarray reshape",
    "abs bool dict float frozenset int list set sorted str tuple",
)
_SETTLES_ON_PYTHON_VALUES = Names("max min", "str: lower upper strip lstrip rstrip", "?: lower upper strip")


def is_repeatable_store(event: Store, calls: Mapping[Site, Call]) -> bool:
    """`calls` has the latest library call at each place of the trace."""
    value, written, operator = event.value, event.assignment.value, event.assignment.operator
    if not event.is_update or isinstance(value, Variable | Instance | Function | GraphFunction | OneOf):
        return True
    if isinstance(value, Unknown) and event.assignment.is_unpacking:
        return True  # of the several results of an unknown call, this may be what it was given
    if operator:
        return operator in ("|", "&") and not comes_from_graph(value)
    return written is None or written.is_choice or _only_converts(written, event.site, calls)


def is_repeatable_mutation(event: Mutation) -> bool:
    kind = event.container.kind if type(event.container) is Container else None
    if event.how == "shrink" and kind == "dict":
        return bool(event.site.literal_texts())  # a key that is spelt out can be removed only once
    return kind == "set" or event.how in ("set", "clear", "reorder")


def _only_converts(written: Site, target: Site, calls: Mapping[Site, Call]) -> bool:
    if written not in calls or not _converts(calls[written]):
        return written.is_same_code(target)
    call = written.as_call()
    operands = [written.receiver, *(argument.value for argument in (call.arguments if call else ()))]
    return any(operand and _only_converts(operand, target, calls) for operand in operands)


def _converts(call: Call) -> bool:
    if call.name in _SETTLES_ON_PYTHON_VALUES:
        return not any(comes_from_graph(value) or any(value.marks_of(HostValue)) for value in call.values)
    # Libraries on top of TensorFlow have their own, such as `convert_to_tensor_v2`.
    return call.name in _CONVERSIONS or naming.converts(call.method)
