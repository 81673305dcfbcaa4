"""Finds the parameters of the library function or method that a call runs.

A measured table answers first. Where it has no entry, the model's own `takes=` or `like=` does.
"""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.models.registry import Declared
from tf_lint.analysis.objects import Instance, Variable
from tf_lint.analysis.tables import parameters
from tf_lint.analysis.values import Value
from tf_lint.analysis.walk.attributes import class_member, defines
from tf_lint.analysis.walk.binding import signature_of

_CLASSES = {
    "Dataset": "tf.data.Dataset",
    "Graph": "tf.Graph",
    "Layer": "keras.Layer",
    "Model": "keras.Model",
    "Optimizer": "keras.Optimizer",
    "Strategy": "tf.distribute.Strategy",
    "Tensor": "tf.Tensor",
    "TensorArray": "tf.TensorArray",
    "TensorShape": "tf.TensorShape",
    "Variable": "tf.Variable",
    "ndarray": "numpy.ndarray",
}
"""The class of each family whose values do not name one of their own."""
_HOOKS = {"Layer": "call", "Model": "call", "Metric": "update_state"}
"""The method to which `__call__` hands its arguments."""


def of_function(call: Call, declared: Declared) -> tuple[str, ...]:
    return parameters.of_function(call.path, call.keras.has_old_api) or declared.takes


def of_method(call: Call, family: str, declared: Declared) -> tuple[str, ...]:
    receiver, method, on_keras_2 = call.receiver, call.method, call.keras.has_old_api
    if method == "__call__" and family in _HOOKS:
        method = _HOOKS[family]
        if type(receiver) is Instance and receiver.cls and defines(receiver, method):
            hook = class_member(receiver.cls, method)
            signature = signature_of(hook) if hook else None
            return tuple(signature[1][1:]) if signature else ()
    for cls in (_class_of(receiver), _CLASSES.get(family) or declared.like):
        if cls and (found := parameters.of_method(cls, method, on_keras_2)):
            return found
    return declared.takes


def _class_of(receiver: Value) -> str:
    if type(receiver) is Instance:
        return receiver.api
    return "keras.Variable" if type(receiver) is Variable and receiver.is_keras else ""
