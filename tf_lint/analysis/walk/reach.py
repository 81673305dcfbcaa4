"""Tells from the names in a function whether it uses TensorFlow, without walking it."""

from __future__ import annotations

import libcst as cst

from tf_lint.analysis.limits import Limits
from tf_lint.analysis.objects import Function, Module, definition_of
from tf_lint.analysis.syntax import descendants, dotted
from tf_lint.analysis.values import Api, Lazy, Value
from tf_lint.analysis.walk.attributes import class_member
from tf_lint.analysis.walk.imports import module_attribute
from tf_lint.analysis.walk.state import Walk


def uses_tensorflow(walk: Walk, function: Function, hops: int = Limits.HELPER_HOPS) -> bool:
    """Whether it calls TensorFlow or Keras, itself or through a helper."""
    for node in descendants(function.node.body):
        if type(node) is cst.Call and (path := dotted(node.func)):
            callee = _resolve(walk, function, path.split("."))
            if type(callee) is Api and callee.name.partition(".")[0] in ("tf", "keras"):
                return True
            helper = definition_of(callee)
            if helper and hops and uses_tensorflow(walk, helper, hops - 1):
                return True
    return False


def _resolve(walk: Walk, function: Function, path: list[str]) -> Value | None:
    first, *rest = path
    if first in ("self", "cls") and function.owner and len(rest) == 1:
        return class_member(function.owner, rest[0])
    scope = function.closure.find(first)
    if scope is None:
        return Api("tensorflow", "tf") if first == "tf" else None
    value = scope.slots[first]
    value = value.force() if type(value) is Lazy else value
    for name in rest:
        if type(value) is Module:
            value = module_attribute(walk, value, name)
    return value
