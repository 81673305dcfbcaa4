"""Traces what TensorFlow or Keras would trace, with the arguments that they would fill in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Trace
from tf_lint.analysis.entries.graph_reach import is_only_eager
from tf_lint.analysis.keras_profiles import KerasProfile
from tf_lint.analysis.models import keras_layers, keras_objects
from tf_lint.analysis.models.keras_training import asks_for_eager_mode
from tf_lint.analysis.objects import (
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    Instance,
    definition_of,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted, parameters
from tf_lint.analysis.values import UNKNOWN, Certainty, Const, Scalar, Tensor, Value
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.attributes import call_method, defines, read_attribute
from tf_lint.analysis.walk.instances import role_of
from tf_lint.analysis.walk.state import Walk

# The methods that Keras traces, with how many of their first parameters it fills with tensors.
_KERAS_HOOKS = {
    "Layer": {"call": 1},
    "Model": {"train_step": 1, "test_step": 1, "predict_step": 1, "call": 1},
    "Loss": {"call": 2, "__call__": 2},
    "Metric": {"update_state": 2, "result": 0},
    "Optimizer": {"update_step": 2},
    "Schedule": {"__call__": 1},
    "Regularizer": {"__call__": 1},
    "Constraint": {"__call__": 1},
}
_FOR_KERAS = ("train_step", "test_step", "predict_step", "compile", "compute_loss", "get_config")
"""A model that defines one of these expects Keras to train or save it."""


def keras_hooks(cls: Class) -> dict[str, int]:
    return _KERAS_HOOKS.get(role_of(cls), {})


def keras_may_trace(walk: Walk, function: Function) -> bool:
    entry_points = walk.entry_points
    return walk.world.keras_traces and not (
        is_only_eager(walk, function)
        or function.node in entry_points.traced_if_alive
        or entry_points.has_eager_keras
        or walk.world.runs_functions_eagerly(walk.context)
    )


def is_traced_when_called(walk: Walk, function: Function) -> bool:
    return function.node not in walk.entry_points.run_eagerly and not walk.world.is_on("eager_functions")


def takes_tensors(hook: Function) -> bool:
    """Keras cannot be the caller of a `call(self, count: int)`."""
    annotations = (param.annotation for param in parameters(hook.node)[1:2] if hook.name == "call")
    return not any(found and dotted(found.annotation) in ("int", "str", "bool") for found in annotations)


def trace_function(walk: Walk, function: GraphFunction, *first: Value) -> None:
    call = Call(function.allocation.site, list(first), rest=UNKNOWN, has_unknown_keywords=True)
    tracing.trace_for(walk, function, call, has_caller=False)


def trace_method(walk: Walk, instance: Instance, name: str, member: Value) -> None:
    if type(member) is Decorated and type(member.function) is GraphFunction:
        receivers = {"staticmethod": [], "classmethod": [instance.cls or UNKNOWN]}.get(
            member.kind, [instance]
        )
        trace_function(walk, member.function, *receivers)
    elif type(bound := read_attribute(walk, instance, name, instance.allocation.site)) is GraphFunction:
        trace_function(walk, bound)


def trace_hook(walk: Walk, owner: Instance, name: str, count: int, definition: Function) -> Trace:
    site = definition.site if definition.site.file is walk.file else owner.allocation.site

    def call() -> Value:
        is_update = owner.role == "Optimizer"
        arguments = (
            keras_objects.update_step_arguments(walk, site) if is_update else _tensors(walk, site, count)
        )
        # Such a loss bypasses Keras, and is made for a `tf.function` of the project's own.
        if owner.role == "Loss" and name == "__call__":
            with walk.within(replace(walk.context, autograph=True)):
                return call_method(walk, owner, name, arguments)
        return keras_layers.call_hook(walk, owner, name, arguments)

    trace = trace_in_keras(walk, owner, site, call)
    if asks_for_eager_mode(owner, name) or asks_for_eager_mode(owner, "compile"):
        walk.entry_points.refuted_if_raising.add(trace)
    if name == "call" and owner.is_layer and _uses_layers_as_builders(definition.site.file):
        walk.entry_points.refuted_if_raising.add(trace)
    if owner.role != "Model":
        return trace
    is_for_keras = walk.entry_points.has_keras_loop or any(defines(owner, each) for each in _FOR_KERAS)
    if name != "call" and _is_for_its_own_loop(definition, trace):
        walk.entry_points.refuted.add(trace)
    elif not is_for_keras:
        walk.entry_points.refuted_if_raising.add(trace)
    return trace


def _uses_layers_as_builders(file: CodeFile) -> bool:
    """Whether it has `Block(8).call(x)`. That wires the block's parts, and Keras never meets the block."""
    owners = (each.receiver for each in Site.mentions(file, "call") if each.attribute_name)
    return any(owner and owner.as_call() and owner.callee.name not in (None, "super") for owner in owners)


def _is_for_its_own_loop(hook: Function, trace: Trace) -> bool:
    """Whether a step could never have worked under Keras. Many models only borrow its method names."""
    required = [parameter for parameter in parameters(hook.node)[1:] if parameter.default is None]
    takes_one_batch = len(required) == 1 or (not required and len(parameters(hook.node)) > 1)
    return not takes_one_batch or (hook.name != "predict_step" and _is_no_dict(trace.result))


def _is_no_dict(logs: Value) -> bool:
    if type(logs) is Tensor:
        return logs.certainty is Certainty.TENSOR
    return logs.kind != "dict" if type(logs) is Container else isinstance(logs, Const | Scalar)


def trace_in_keras(walk: Walk, owner: Instance, site: Site, action: Callable[[], Value]) -> Trace:
    reason = "under `fit`, `evaluate` and `predict`, Keras traces"
    trace = tracing.new_trace(walk, site, "keras", reason, owner, has_caller=False)
    trace.keras = owner.keras
    tracing.run_trace(walk, trace, action, autograph=False)
    return trace


def trace_callable(walk: Walk, callback: Value, site: Site, role: str) -> None:
    """A function that was given to Keras as a loss, a metric or a `Lambda` layer."""
    keras = _keras_used_at(walk, site)
    count = 1 if role == "Lambda layer" else 2
    trace = tracing.new_trace(walk, site, "keras", f"Keras traces the {role}", callback, has_caller=False)
    trace.keras = keras
    tracing.run_trace(
        walk,
        trace,
        lambda: walk.call(callback, _tensors(walk, site, count)),
        autograph=keras.uses_autograph and role != "Lambda layer",
    )
    if role == "Lambda layer" and _is_kept_by_plain_object(walk, site):
        walk.entry_points.refuted_if_raising.add(trace)


def _is_kept_by_plain_object(walk: Walk, layer: Site) -> bool:
    """Whether it becomes an attribute of an object that Keras knows nothing of, which may call it eagerly."""
    if not (layer.use().site.dotted_name or "").startswith("self.") or (method := layer.function) is None:
        return False
    plain = (cls for cls in walk.entry_points.classes if not role_of(cls))
    members = (definition_of(member) for cls in plain for member in cls.slots.values())
    return any(member and member.node is method.node for member in members)


def _keras_used_at(walk: Walk, site: Site) -> KerasProfile:
    package = next(filter(site.file.imports, ("tf_keras", "keras")), "tensorflow.keras")
    return walk.world.keras_behind(package)


def _tensors(walk: Walk, site: Site, count: int) -> Call:
    tensors: list[Value] = [
        Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST) for _ in range(count)
    ]
    return Call(site, tensors, rest=UNKNOWN, has_unknown_keywords=True)
