"""`compile`, `fit`, `evaluate` and `predict`: each traces one step, then replays it between callbacks."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import Replay
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.lineage import BUILT_FOR
from tf_lint.analysis.marks import DIVERSE, SKIPPED
from tf_lint.analysis.models import keras_objects, keras_xla
from tf_lint.analysis.models.datasets import each_tensor
from tf_lint.analysis.models.keras_layers import call_hook, read_trainable, receiver_of
from tf_lint.analysis.models.registry import model, new_object
from tf_lint.analysis.objects import (
    BUILT,
    Array,
    Container,
    Instance,
    StoredCall,
    definition_of,
    exact_items,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import first_size
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Certainty,
    Const,
    Dataset,
    Scalar,
    Tensor,
    Traced,
    Value,
    as_int,
    as_str,
    is_false,
    is_none,
    is_one_tensor,
    is_true,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.attributes import call_method, class_member, defines
from tf_lint.analysis.walk.graph_uses import note_update
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.iteration import Stream, rebuilt, stream_of
from tf_lint.analysis.walk.loops import repeat
from tf_lint.analysis.walk.state import Walk

_COMPILE_KEYWORDS = ("optimizer", "loss", "loss_weights", "metrics", "weighted_metrics", "run_eagerly")
_STEPS = {
    **dict.fromkeys(("fit", "train_on_batch"), "train_step"),
    **dict.fromkeys(("evaluate", "test_on_batch"), "test_step"),
    **dict.fromkeys(("predict", "predict_on_batch"), "predict_step"),
}
_OPTIMIZERS = {"sgd": "SGD", "rmsprop": "RMSprop", "adamw": "AdamW"}
_DEFAULT_BATCH_SIZE = 32
_OPTIONS = "@compiled"


@model("Model: compile", "?: compile", like="keras.Model")
def _compile(walk: Walk, call: Call) -> Value:
    is_known = type(call.receiver) is Instance and call.receiver.role == "Model"
    if not is_known and call.keywords.keys().isdisjoint(_COMPILE_KEYWORDS):
        return UNKNOWN
    if _may_run_eagerly(call):
        walk.entry_points.has_eager_keras = True
    else:
        for role in ("loss", "metrics", "weighted_metrics"):
            functions = filter(definition_of, leaves(call.get(role) or NONE))
            walk.entry_points.keras_callables += [
                (function, call.site, "loss" if role == "loss" else "metric") for function in functions
            ]
    if is_known:
        target = receiver_of(call)
        walk.heap.write(target, _OPTIONS, StoredCall(call))
        walk.heap.write(target, "optimizer", _optimizer(walk, call))
        walk.heap.write(target, "jit_compile", None)
        for step in set(_STEPS.values()):
            # Were the slot emptied, a join with a path that does not compile would bring the trace back.
            walk.heap.write(target, f"@{step}", NONE if f"@{step}" in target.slots else None)
    return NONE


def _may_run_eagerly(options: Call) -> bool:
    requested = options.given("run_eagerly")
    return requested is not None and not is_false(requested)


def _optimizer(walk: Walk, call: Call) -> Value:
    given = call.get("optimizer") or UNKNOWN
    name = as_str(given)
    if name is None:
        return given
    path = f"keras.optimizers.{_OPTIMIZERS.get(name.lower(), name.title())}"
    return walk.call(api(path), call.passing()) if tables.keras_role(path) else UNKNOWN


@model("?: fit", like="keras.Model")
def _maybe_fit(walk: Walk, call: Call) -> Value:
    _note_loop(walk, UNKNOWN)
    return UNKNOWN


def _note_loop(walk: Walk, target: Value) -> None:
    if not walk.context.is_speculative:
        walk.entry_points.looped_models.add(target)


@model("Model: fit evaluate predict train_on_batch test_on_batch predict_on_batch")
def _run_loop(walk: Walk, call: Call) -> Value:
    target = receiver_of(call)
    if walk.context.trace or not walk.world.keras_traces:
        return UNKNOWN
    walk.second_pass_reasons += 1
    _note_loop(walk, target)
    walk.start_runtime(call.site)
    if call.method == "fit":
        _fit(walk, target, call)
    else:
        _read_data(walk, call)
        _run_step(walk, target, _STEPS[call.method], call)
    is_array = call.method.startswith("predict") and target.api == "keras.Sequential"
    return Array(walk.allocate(call.site)) if is_array else UNKNOWN


def _read_data(walk: Walk, call: Call) -> None:
    if type(inputs := call.get("x")) is Dataset:
        stream_of(walk, inputs, call.site)


def _fit(walk: Walk, target: Instance, call: Call) -> None:
    callbacks = [leaf for leaf in leaves(call.get("callbacks") or NONE) if type(leaf) is Instance]
    for callback in callbacks:
        walk.heap.write(callback, "model", target)

    def notify(number: Value, *hooks: str) -> None:
        for callback in callbacks:
            for hook in hooks:
                if defines(callback, hook):
                    call_method(walk, callback, hook, call.passing(number, UNKNOWN))
                elif function := callback.call.get(hook):
                    walk.call(function, call.passing(number, UNKNOWN))

    def epoch(number: Value) -> None:
        walk.second_pass_reasons += 1
        notify(number, "on_epoch_begin", "on_train_batch_begin", "on_batch_begin")
        _read_data(walk, call)
        _run_step(walk, target, "train_step", call)
        notify(number, "on_train_batch_end", "on_batch_end")
        if any(
            defines(callback, hook)
            for callback in callbacks
            for hook in ("on_train_batch_end", "on_batch_end")
        ):
            _run_step(walk, target, "train_step", call)
        notify(number, "on_epoch_end")

    epochs = call.get("epochs")
    has_batch_hook = any(
        defines(listener, hook)
        for listener in callbacks
        for hook in ("on_train_batch_begin", "on_batch_begin")
    )
    count = 1 if (epochs is None or as_int(epochs) == 1) and not call.is_open and not has_batch_hook else None
    number = Const(0) if count else Scalar("int", marks=frozenset([DIVERSE]))
    repeat(
        walk,
        Loop(walk.tick(), call.site, passes=count, is_over_epochs=True),
        Stream(number, length=count),
        epoch,
    )
    if call.given("validation_data") or call.given("validation_split"):
        _run_step(walk, target, "test_step", call)


@model("Model: make_train_function make_test_function make_predict_function")
def _make_function(walk: Walk, call: Call) -> Value:
    if (force := call.get("force")) and not is_false(force):
        walk.heap.write(receiver_of(call), call.method.removeprefix("make_"), NONE)
    return UNKNOWN


def asks_for_eager_mode(owner: Instance, name: str) -> bool:
    """Whether a method turns eager mode on, or says that it needs it. If so, Keras does not trace it."""
    method = owner.cls and definition_of(class_member(owner.cls, name) or UNKNOWN)
    if not method:
        return False
    names, texts = method.site.mentioned_names(), method.site.literal_texts()
    if name != "compile":
        return "executing_eagerly" in names and any("eager" in text.lower() for text in texts)
    is_named = "run_eagerly" in (*names, *texts)
    return is_named and "run_eagerly" not in method.parameter_names


def _run_step(walk: Walk, target: Instance, step: str, call: Call) -> None:
    compiled = target.slots.get(_OPTIONS)
    options = compiled.call if type(compiled) is StoredCall else Call(call.site)
    data = _batch(walk, call)
    flag = target.slots.get("run_eagerly", FALSE)
    is_eager = is_true(flag) or SKIPPED in flag.marks or walk.entry_points.has_dynamic_layer
    is_eager |= compiled is None and asks_for_eager_mode(target, "compile")
    if is_eager or _may_run_eagerly(options) or walk.world.runs_functions_eagerly(walk.context):
        walk.entry_points.has_eager_keras = True
        call_hook(walk, target, step, call.passing(data))
        return
    earlier, holder = target.slots.get(f"@{step}"), step.replace("step", "function")
    if is_none(target.slots.get(holder)):  # `model.train_function = None` makes Keras trace again
        walk.heap.write(target, holder, None)
    elif type(earlier) is Traced:
        walk.emit(Replay(call.site, walk.context, earlier.trace))
        return
    trace = tracing.new_trace(walk, call.site, "keras", f"`{call.method}` traces", target)
    trace.keras, trace.is_fit = target.keras, call.method == "fit"

    def run() -> Value:
        return call_hook(walk, target, step, call.passing(tracing.as_placeholder(walk, data, call.site)))

    # Where paths that compiled it differently have met, its options are unknown.
    if (compiled is None or type(compiled) is StoredCall) and keras_xla.compiles_on_gpu(
        target, options, walk.context
    ):
        trace.xla_on_gpu = options.site
    requested = options.get("jit_compile")
    is_compiled = (
        is_true(requested) and as_str(requested) != "auto" and not keras_xla.has_layer_without_xla(target)
    )
    tracing.run_trace(walk, trace, run, False, options.site if is_compiled else None)
    walk.heap.write(target, f"@{step}", Traced(trace))
    if call.method in ("fit", "evaluate"):
        keras_objects.read_metrics(walk, options)


def _batch(walk: Walk, call: Call) -> Value:
    """Returns one batch as the step function gets it."""
    inputs, labels = call.get("x") or UNKNOWN, call.given("y")
    if type(inputs) is Dataset:
        return inputs.element
    size = _batch_axis(call, next(leaves(inputs), UNKNOWN))

    def batched(whole: Tensor) -> Tensor:
        shape = (size, *shapes.without_first(whole.shape))
        return Tensor(None, None, shape, whole.certainty)

    parts = [_with_tuples(walk, part, call.site) for part in (inputs, labels) if part]
    # Several inputs are packed even without labels, so that the second is not taken for those.
    is_packed = labels is not None or (type(parts[0]) is Container and parts[0].kind == "tuple")
    data = walk.sequence(call.site, "tuple", parts) if is_packed else parts[0]
    return each_tensor(walk, data, call.site, batched)


def _with_tuples(walk: Walk, value: Value, site: Site, depth: int = Limits.NESTING) -> Value:
    """To Keras a list of arrays is a nest, where `tf.data` would stack them into one tensor."""
    if type(value) is not Container:
        return value
    if value.kind != "list" and depth:
        return rebuilt(walk, value, site, lambda item: _with_tuples(walk, item, site, depth - 1))
    if not depth or not all(isinstance(leaf, Array | Tensor) for leaf in leaves(value)):
        return UNKNOWN
    items = [_with_tuples(walk, item, site, depth - 1) for item in value.contents.values]
    return walk.sequence(site, "tuple", items, value.contents.is_exact)


def _batch_axis(call: Call, inputs: Value) -> shapes.Size:
    """Keras leaves the batch size out of the trace, unless all batches are equal."""
    rows = first_size(inputs)
    if call.method.endswith("on_batch") or call.is_open:
        return rows or shapes.SOME
    requested = call.given("batch_size")
    size = _DEFAULT_BATCH_SIZE if requested is None else as_int(requested)
    if rows is None or not size:
        return shapes.OPEN if isinstance(inputs, Array | Tensor) and size != 1 else shapes.SOME
    return shapes.OPEN if rows > size and rows % size else min(rows, size)


@model("Model: train_step test_step predict_step")
def _default_step(walk: Walk, call: Call) -> Value:
    target = receiver_of(call)
    parts = exact_items(call.first) if type(call.first) is Container and call.first.kind == "tuple" else None
    nest = Tensor(
        walk.context.graph,
        shape=getattr(call.first, "shape", shapes.ANY_SHAPE),
        certainty=Certainty.TENSOR_OR_NEST,
    )
    inputs = parts[0] if parts else call.first if type(call.first) is Tensor else nest
    outputs = walk.call(target, call.passing(inputs))
    if call.method == "predict_step":
        return outputs
    labels = parts[1] if parts and len(parts) > 1 else nest
    scored = call.passing(inputs, labels, outputs)
    scored.rest = UNKNOWN
    call_hook(walk, target, "compute_loss", scored)
    _apply_compiled(walk, target, ("metrics", "weighted_metrics"), labels, outputs, call.site)
    if call.method == "train_step":
        read_trainable(walk, target, call.site)
        optimizer = target.slots.get("optimizer")
        note_update(walk, optimizer or UNKNOWN)
        if type(optimizer) is Instance and optimizer.role == "Optimizer":
            if optimizer.is_unbuilt:
                walk.heap.write(optimizer, BUILT_FOR, target)
            keras_objects.apply_gradients(walk, Call(call.site, receiver=optimizer))
    return UNKNOWN


@model("Model: compute_loss")
def _compute_loss(walk: Walk, call: Call) -> Value:
    labels, outputs = call.get("y") or UNKNOWN, call.get("y_pred") or UNKNOWN
    _apply_compiled(walk, receiver_of(call), ("loss",), labels, outputs, call.site)
    return tracing.opaque_result(walk, call)


def _apply_compiled(
    walk: Walk, target: Instance, roles: tuple[str, ...], labels: Value, outputs: Value, site: Site
) -> None:
    compiled = target.slots.get(_OPTIONS)
    if type(compiled) is not StoredCall:
        return
    batch = shapes.dim(getattr(labels, "shape", shapes.ANY_SHAPE), 0)
    is_one = is_one_tensor(labels) and is_one_tensor(outputs)
    for role in roles:
        for leaf in leaves(compiled.call.get(role) or NONE):
            if definition_of(leaf) or (type(leaf) is Instance and leaf.cls):
                pair = [
                    Tensor(
                        walk.context.graph,
                        None,
                        (batch, shapes.REST),
                        Certainty.TENSOR if is_one else Certainty.TENSOR_OR_NEST,
                    )
                    for _ in range(2)
                ]
                with walk.within(replace(walk.context, autograph=target.keras.uses_autograph)):
                    walk.call(leaf, Call(site, list(pair)))


@model("keras.models: load_model clone_model model_from_json")
def load_model(walk: Walk, call: Call) -> Value:
    return replace(new_object(walk, call, "Model"), api="keras.Model", slots={BUILT: TRUE})
