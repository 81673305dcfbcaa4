"""Making Keras objects, and the small ones: losses, metrics, optimizers and schedules."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Build
from tf_lint.analysis.lineage import BUILT_FOR
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.models import keras_layers
from tf_lint.analysis.models.hidden_state import read_optimizer_settings
from tf_lint.analysis.models.keras_layers import call_hook, receiver_of
from tf_lint.analysis.models.registry import attribute_model, model, new_object, unmodelled
from tf_lint.analysis.objects import (
    BUILT,
    ESCAPED,
    IN_CONTAINER,
    INIT_CALL,
    KEPT,
    GraphFunction,
    Instance,
    StoredCall,
    Variable,
    all_leaves,
    definition_of,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_dims, named_dtype
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Certainty,
    Const,
    Tensor,
    Unknown,
    Value,
    is_false,
)
from tf_lint.analysis.walk.attributes import call_method, class_member, defines
from tf_lint.analysis.walk.state import Walk

_BASES_WITHOUT_STATE = ("keras.Metric",)
_WRAPPER_BASES = tables.Names("keras.layers: Wrapper TimeDistributed")
_WRAPPED = "@wrapped"


def construct(walk: Walk, call: Call) -> Value:
    instance = new_object(walk, call, tables.keras_role(call.name))
    initialise(walk, instance, call)
    return instance


@model("Layer: __init__", "Metric: __init__", "Optimizer: __init__", "Loss: __init__")
def _base_init(walk: Walk, call: Call) -> Value:
    initialise(walk, receiver_of(call), call)
    return NONE


def initialise(walk: Walk, instance: Instance, call: Call) -> None:
    walk.heap.write(instance, INIT_CALL, StoredCall(call))
    for function in call.values:
        if type(function) is GraphFunction:  # Keras keeps it, as an activation say, and calls it again
            walk.heap.flag(function, KEPT, IN_CONTAINER)
    if instance.is_layer:
        keras_layers.initialise(walk, instance, call)
        if instance.cls and instance.api in _WRAPPER_BASES:
            walk.heap.write(instance, "layer", _wrapped_layer(walk, call))
    elif instance.role == "Optimizer" or (
        instance.role == "Metric" and instance.api not in _BASES_WITHOUT_STATE
    ):
        walk.heap.write(instance, BUILT, FALSE)
        if instance.role == "Optimizer":
            walk.heap.write(instance, BUILT_FOR, NONE)
        if not (instance.role == "Optimizer" and instance.keras.has_lazy_optimizers):
            walk.start_runtime(call.site)
        walk.emit(Build(call.site, walk.context, instance, "weights"))


def _wrapped_layer(walk: Walk, call: Call) -> Value:
    """For a layer that is out of sight, an object of unknown class holds what the wrapper puts on it."""
    if not isinstance(call.first, Unknown) or SKIPPED in call.first.marks:
        return call.first
    layer = Instance(walk.allocate(call.site), None, "", "", call.passing(), call.keras, is_synthetic=True)
    walk.heap.flag(layer, _WRAPPED, KEPT, ESCAPED)
    return layer


@model("?: add_weight add_variable", takes="shape initializer dtype")
def _maybe_add_weight(walk: Walk, call: Call) -> Value:
    is_layer = type(call.receiver) is Instance and _WRAPPED in call.receiver.slots
    return _add_weight(walk, call) if is_layer else unmodelled(walk, call)


@model(
    "Layer: add_weight add_variable",
    "Metric: add_weight add_variable",
    "Optimizer: add_variable add_variable_from_reference",
    takes="shape initializer dtype",  # Keras 3's `add_weight` reads them out of `*args`
)
def _add_weight(walk: Walk, call: Call) -> Value:
    walk.start_runtime(call.site)
    shape = shapes.concrete(as_dims(call.get("shape")))
    return Variable(
        walk.allocate(call.site), named_dtype(call.get("dtype")), shape, not call.keras.is_made_of_tensorflow
    )


@model("Loss: __call__", "Regularizer: __call__", "Schedule: __call__")
def _call_loss(walk: Walk, call: Call) -> Value:
    loss = receiver_of(call)
    if defines(loss, "call"):
        inputs = call.get("y_true"), call.get("y_pred")
        call_hook(walk, loss, "call", call.passing(*(value or UNKNOWN for value in inputs)))
    return walk.tensor(call.site, call.values, shapes.FLOATING, may_fold=False)


@model("Metric: __call__")
def _call_metric(walk: Walk, call: Call) -> Value:
    metric = receiver_of(call)
    call_hook(walk, metric, "update_state", call.copy())
    return call_hook(walk, metric, "result", call.passing())


@model("Metric: update_state result")
def _metric_op(walk: Walk, call: Call) -> Value:
    return walk.tensor(
        call.site, [*call.values, Variable(walk.allocate(call.site))], certainty=Certainty.TENSOR_OR_NEST
    )


def read_metrics(walk: Walk, options: Call) -> None:
    """After its last step, Keras 3 asks each compiled metric for its result again, eagerly."""
    for metric in all_leaves(options.get(role) or NONE for role in ("metrics", "weighted_metrics")):
        if type(metric) is Instance and metric.keras.reads_metrics_eagerly and defines(metric, "result"):
            for result in leaves(call_hook(walk, metric, "result", options.passing())):
                if type(result) is Tensor:
                    walk.use(result, options.site)


def _makes_slots(optimizer: Instance) -> bool:
    options = optimizer.call
    momentum = options.get("momentum")
    is_plain = optimizer.api == "keras.optimizers.SGD" and (
        momentum is None or type(momentum) is not Const or is_false(momentum)
    )
    return optimizer.cls is None and not is_plain and optimizer.api != "keras.optimizers.LossScaleOptimizer"


@model("Optimizer: build")
def _build_optimizer(walk: Walk, call: Call) -> Value:
    walk.heap.write(receiver_of(call), BUILT, TRUE)
    return NONE


@model("Optimizer: apply_gradients apply minimize")
def apply_gradients(walk: Walk, call: Call) -> Value:
    optimizer = receiver_of(call)
    if optimizer.is_unbuilt:
        walk.heap.write(optimizer, BUILT, TRUE)
        with walk.within(keras_layers.building(walk, optimizer, call.site)):
            if _makes_slots(optimizer):
                walk.emit(Build(call.site, walk.context, optimizer, "weights"))
            if defines(optimizer, "build"):
                call_method(walk, optimizer, "build", call.passing(UNKNOWN))
    walk.op_count += 1
    read_optimizer_settings(walk, optimizer, call.site)
    schedule = optimizer.call.get("learning_rate") or UNKNOWN
    if not walk.context.trace:
        _note_eager_hook(walk, schedule, "__call__")
        _note_eager_hook(walk, optimizer, "update_step")
    with walk.within(replace(walk.context, autograph=False)):
        if defines(schedule, "__call__"):
            walk.call(
                schedule,
                call.passing(keras_layers.as_step(schedule, Tensor(walk.context.graph, "int64", ()))),
            )
        elif definition_of(schedule):
            walk.call(schedule, call.passing())
        if defines(optimizer, "update_step"):
            call_method(walk, optimizer, "update_step", update_step_arguments(walk, call.site))
    return UNKNOWN


@model("?: apply_gradients", like="keras.Optimizer")
def _maybe_apply_gradients(walk: Walk, call: Call) -> Value:
    """With a model of its own, the rules hear of it in eager code too."""
    return unmodelled(walk, call)


def _note_eager_hook(walk: Walk, owner: Value, name: str) -> None:
    """An eager update shows how the hook is meant to run, even in a function that nobody calls."""
    if type(owner) is Instance and owner.cls and (hook := definition_of(class_member(owner.cls, name))):
        walk.entry_points.eager_hooks.add(hook.node)


def update_step_arguments(walk: Walk, site: Site) -> Call:
    variable = Variable(replace(walk.allocate(site), time=0), is_keras=True)
    return Call(
        site, [Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST), variable], rest=UNKNOWN
    )


@attribute_model("Optimizer")
def _optimizer_attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    assert type(owner) is Instance
    if name == "iterations":
        return Variable(owner.allocation, "int64", (), not owner.keras.is_made_of_tensorflow)
    if name == "learning_rate" and walk.context.graph:
        return Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST)
    return None
