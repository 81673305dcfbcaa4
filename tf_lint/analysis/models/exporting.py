"""Writing and loading SavedModels, and TFLite's converter. Each export traces what it has to."""

from __future__ import annotations

from dataclasses import replace
from posixpath import normpath

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import Export
from tf_lint.analysis.exports import SOURCE, TARGET_SPEC, Exported, tracked_by
from tf_lint.analysis.models.keras_layers import LAYERS, receiver_of
from tf_lint.analysis.models.registry import model, new_object, unmodelled
from tf_lint.analysis.objects import (
    ConcreteFunction,
    GraphFunction,
    Instance,
    all_leaves,
    definition_of,
    exact_items,
    leaves,
)
from tf_lint.analysis.shapes import OPEN_BATCH
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Certainty,
    Items,
    Spec,
    Tensor,
    Traced,
    Value,
    as_str,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.attributes import read_attribute
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.state import Walk

_TRACKED, _ENDPOINTS = "@tracked", "@endpoints"


def _is_real(walk: Walk) -> bool:
    return walk.context.trace is None and not walk.world.may_be_on("v1_mode", walk.context)


def _write(walk: Walk, saved: Exported) -> Value:
    walk.entry_points.exports.append(saved)
    walk.emit(Export(saved.allocation.site, walk.context, saved))
    return NONE


def _traces_of(walk: Walk, function: Value, site: Site) -> list[Trace]:
    if type(function) is ConcreteFunction:
        return [function.trace]
    if type(function) is not GraphFunction:
        return []
    if function.signature is not None and not function.has_traces:
        tracing.trace_for(walk, function, Call(site))
    kept = (each.trace for each in function.traces if type(each) is Traced)
    return [trace for trace in kept if trace.call_site and walk.context.follows(trace.origin)]


def _model_traces(walk: Walk, target: Value, call: Call, given: Value | None = None) -> list[Trace]:
    """Keras 3 runs the model for inference, on the inputs that it was built for."""
    if type(target) is not Instance or target.role != "Model" or not target.keras.is_measured:
        return []
    if not walk.world.keras_traces or target.is_unbuilt:
        return []
    trace = tracing.new_trace(walk, call.site, "function", f"`{call.method}` traces", target)

    def run() -> Value:
        inputs = tracing.as_placeholder(walk, given or _inputs_of(target), call.site)
        inner = call.passing(inputs)
        inner.keywords = {"training": FALSE} if _takes_training(target) else {}
        return walk.call(target, inner)

    tracing.run_trace(walk, trace, run, autograph=False)
    return [trace]


def _takes_training(target: Instance) -> bool:
    hooks = (definition_of(cls.slots.get("call")) for cls in (target.cls.lineage if target.cls else ()))
    hook = next(filter(None, hooks), None)
    return hook is not None and "training" in hook.parameter_names


def _inputs_of(target: Instance) -> Value:
    layers = target.slots.get(LAYERS)
    is_sequential = target.api == "keras.Sequential" and type(layers) is Items
    declared = next(iter(layers.values), NONE) if type(layers) is Items and is_sequential else NONE
    declared = declared if is_sequential else target.call.get("inputs") or NONE
    if all(type(leaf) is Tensor and leaf.is_keras_input for leaf in leaves(declared)):
        return declared
    options = declared.call.passed if type(declared) is Instance and declared.is_layer else set()
    if options & {"input_shape", "input_dim"} and not options & {"batch_size", "stateful"}:
        return Spec(None, OPEN_BATCH)
    return Tensor(None, certainty=Certainty.TENSOR_OR_NEST)


@model("tf.saved_model: save")
def _save(walk: Walk, call: Call) -> Value:
    if not _is_real(walk):
        return NONE
    root, signatures = call.first, call.given("signatures")
    members = [
        read_attribute(walk, holder, name, call.site)
        for holder in tracked_by([root]).instances
        for name in holder.graph_functions()
    ]
    functions = [root, *members, *leaves(signatures or NONE)]
    traces = [trace for each in dict.fromkeys(functions) for trace in _traces_of(walk, each, call.site)]
    served = [trace for each in leaves(signatures or NONE) for trace in _traces_of(walk, each, call.site)]
    if signatures is None and type(root) is Instance:
        own = [each for each in root.graph_functions().values() if each.signature is not None]
        if LAYERS in root.slots:
            served = _model_traces(walk, root, call)
            traces += served
        elif len(root.graph_functions()) == len(own) == 1 and not root.is_layer:
            served = _traces_of(walk, own[0], call.site)
    path = call.get("export_dir") or UNKNOWN
    return _write(walk, Exported(walk.allocate(call.site), tuple(traces), tuple(served), (root,), path))


@model("Model: export")
def _export(walk: Walk, call: Call) -> Value:
    target, format_ = receiver_of(call), call.get("format")
    if not _is_real(walk) or call.is_open or (format_ and as_str(format_) != "tf_saved_model"):
        return unmodelled(walk, call)
    signature = call.given("input_signature")
    specs = exact_items(signature) or ()
    given = specs[0] if len(specs) == 1 and type(specs[0]) is Spec else signature and UNKNOWN
    traces = tuple(_model_traces(walk, target, call, given))
    path = call.get("filepath") or UNKNOWN
    return _write(walk, Exported(walk.allocate(call.site), traces, traces, (target,), path, is_by_keras=True))


def _append(walk: Walk, archive: Instance, slot: str, value: Value) -> None:
    walk.heap.write(archive, slot, Items((*_listed(archive, slot), value)))


def _listed(archive: Instance, slot: str) -> tuple[Value, ...]:
    items = archive.slots.get(slot, Items(()))
    return items.values if type(items) is Items else (UNKNOWN,)


@model("ExportArchive: track")
def _track(walk: Walk, call: Call) -> Value:
    _append(walk, receiver_of(call), _TRACKED, call.get("resource") or UNKNOWN)
    return NONE


@model("ExportArchive: add_endpoint track_and_add_endpoint")
def _add_endpoint(walk: Walk, call: Call) -> Value:
    archive, function = receiver_of(call), call.get("fn") or call.get("resource") or UNKNOWN
    if call.method == "track_and_add_endpoint":
        _append(walk, archive, _TRACKED, function)
    if not walk.world.keras_traces or not archive.keras.is_measured:
        return unmodelled(walk, call)
    if signature := call.given("input_signature"):
        options = Call(call.site, [function], {"input_signature": signature, "autograph": FALSE})
        function = walk.call(api("tensorflow.function"), options)
    _append(walk, archive, _ENDPOINTS, function)
    return function


@model("ExportArchive: write_out")
def _write_out(walk: Walk, call: Call) -> Value:
    archive = receiver_of(call)
    if not _is_real(walk):
        return NONE
    endpoints = [_traces_of(walk, each, call.site) for each in _listed(archive, _ENDPOINTS)]
    traces = tuple(trace for each in endpoints for trace in each)
    served = tuple(each[0] for each in endpoints if len(each) == 1)
    holders = (*_listed(archive, _TRACKED), *[UNKNOWN] * archive.has_escaped)
    path = call.get("filepath") or UNKNOWN
    return _write(walk, Exported(walk.allocate(call.site), traces, served, holders, path, is_by_keras=True))


def written_to(walk: Walk, path: Value | None) -> Exported | None:
    """Returns the export that the program has surely written to a path, if there is one."""
    for saved in reversed(walk.entry_points.exports):
        first, second = as_str(path), as_str(saved.path)
        if first is not None and second is not None:
            if normpath(first) != normpath(second):
                continue
        elif not (path and saved.path and path.symbol and path.symbol is saved.path.symbol):
            return None
        then = saved.allocation.context
        return saved if walk.context.follows(then) and walk.context.entry is then.entry else None
    return None


@model("tf.saved_model: load")
def _load(walk: Walk, call: Call) -> Value:
    loaded = new_object(walk, call, "Loaded")
    walk.heap.write(loaded, SOURCE, written_to(walk, call.first))
    return loaded


@model("Loaded: *")
def _call_restored(walk: Walk, call: Call) -> Value:
    """Unlike other unknown code, a restored function cannot change the lists that it gets."""
    return unmodelled(walk, call.passing(*all_leaves(call.values)))


@model("tf.train: Checkpoint")
def _checkpoint(walk: Walk, call: Call) -> Value:
    checkpoint = new_object(walk, call, "Checkpoint")
    for name, value in call.keywords.items():
        if type(value) is GraphFunction:
            walk.heap.write(checkpoint, name, value)
    return checkpoint


@model("tf.lite.TFLiteConverter: from_saved_model from_keras_model from_concrete_functions")
def _converter(walk: Walk, call: Call) -> Value:
    converter = replace(new_object(walk, call, "TFLiteConverter"), api="tf.lite.TFLiteConverter")
    target = new_object(walk, call, "TargetSpec")
    built_in = walk.sequence(call.site, "set", [api("tensorflow.lite.OpsSet.TFLITE_BUILTINS")])
    walk.heap.write(target, "supported_ops", built_in)
    walk.heap.write(converter, TARGET_SPEC, target)
    walk.heap.write(converter, SOURCE, _source(walk, call) if _is_real(walk) else None)
    return converter


def _source(walk: Walk, call: Call) -> Exported | None:
    first = call.first
    if call.method == "from_saved_model":
        # `signature_keys` may leave some of its graphs out.
        return written_to(walk, first) if len(call.values) == 1 else None
    if call.method == "from_keras_model":
        traces = tuple(_model_traces(walk, first, call))
        return Exported(walk.allocate(call.site), traces, traces, (first,), is_by_keras=True)
    traces = tuple(each.trace for each in leaves(first) if type(each) is ConcreteFunction)
    holder = call.given("trackable_obj")
    return Exported(walk.allocate(call.site), traces, traces, (holder,) if holder else ())
