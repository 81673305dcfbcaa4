"""A decorator's wrapper serves many functions, and a test in it may tell them apart.

    def wrapper(image, *points):
        if points:
            image, points = function(image, *points)

With no caller in sight, both arms are walked, though this `function` may be meant for only one of them.
"""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from tf_lint.analysis.context import Branch, Invocation
from tf_lint.analysis.values import Certainty, Tensor, Value
from tf_lint.analysis.walk.names import scope_of
from tf_lint.analysis.walk.state import Walk


def result_in_wrapper(walk: Walk, node: cst.Call, result: Value) -> Value:
    """Takes the result of a call with open arguments. In such an arm, one tensor may as well be a nest."""
    if type(result) is not Tensor or result.certainty is not Certainty.TENSOR:
        return result
    running = walk.context.innermost(Invocation)
    if running is None or not _is_wrapped_function(walk, node.func):
        return result
    arms = (region for region in walk.context.since(running.time) if type(region) is Branch)
    is_selected = any(not (arm.is_decided or arm.on_tensor) for arm in arms)
    return replace(result, certainty=Certainty.TENSOR_OR_NEST) if is_selected else result


def _is_wrapped_function(walk: Walk, callee: cst.BaseExpression) -> bool:
    """Whether it is a name of the function in which the running one was defined."""
    scope = scope_of(walk, callee.value) if type(callee) is cst.Name else None
    return scope is not None and scope.kind == "function" and scope is not walk.frame.scope
