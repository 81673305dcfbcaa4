from __future__ import annotations

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Trace, Usage
from tf_lint.analysis.events import FunctionEnd, LibraryCall
from tf_lint.analysis.exports import OF_THE_SHAPE, TARGET_SPEC
from tf_lint.analysis.lineage import surely_depends
from tf_lint.analysis.objects import Container, Instance, all_leaves, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import compilers
from tf_lint.analysis.tensors import first_size, shape_of
from tf_lint.analysis.values import UNKNOWN, Api, Op, Tensor, Value, is_false, op_of
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import where_keras_supports
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.setup._converters import conversion

# Any other setting may let more through.
_QUANTISATION = {"optimizations", "representative_dataset", "inference_input_type", "inference_output_type"}
_WRAPPERS = tables.Names("keras.layers: Bidirectional")
_NO_KERNEL = "rewrite it with ops that TFLite has, or move it out of the converted function"


class TfliteUnsupported(Rule):
    code = "TF707"
    name = "tflite-unsupported"
    raises = ("ConverterError",)
    needs_graph = False
    watches_eager_code = True
    evidence = (seen.Raises("ConverterError", "nor a flex op|TensorList|failed to legalize"),)
    page = Page(
        summary="""
            Reports the conversion to TFLite, with its built-in ops alone, of a function or model that has
            an op or a Keras 3 layer which the converter refuses.
        """,
        why="""
            TFLite has kernels for a part of TensorFlow's ops. `convert` raises `ConverterError` for the
            others, often without the line that made them. A recurrent layer with an open batch size needs
            tensor lists, which it cannot lower. Where there is a GPU, an `LSTM` or `GRU` puts cuDNN's op into
            the graph, which TFLite lacks too, unless the layer has `use_cudnn=False`.
        """,
        bad="""
            import keras
            import tensorflow as tf

            model = keras.Sequential([keras.Input([5, 3]), keras.layers.LSTM(2)])
            tf.lite.TFLiteConverter.from_keras_model(model).convert()
        """,
        good="""
            import keras
            import tensorflow as tf

            inputs = keras.Input([5, 3], batch_size=1)
            model = keras.Sequential([inputs, keras.layers.LSTM(2, use_cudnn=False)])
            tf.lite.TFLiteConverter.from_keras_model(model).convert()
        """,
        limits="""
            The table holds what the newest converter refuses with every sample of arguments, so an op that
            fails only for some dtype, rank or option is missed. The op must be seen to lie between the
            graph's input and its output, since the converter folds or drops the rest. A converter with
            Select TF ops, custom ops or an experimental setting is left alone.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._layer_results: list[Value] = []
        """What the layers of Sequential and functional models have returned."""
        self._given_fixed_batch: set[Value] = set()
        """The walk runs each layer of a functional model on the model's input, whatever lies between."""

    def on_function_end(self, event: FunctionEnd) -> None:
        around = event.context.regions[-2:-1]
        if around and type(around[0]) is Block and around[0].kind == "model":
            self._layer_results += [jump.value for jump in event.returns]

    def on_call(self, event: LibraryCall) -> None:
        given = event.call.first
        if (
            type(given) is Tensor
            and given.is_keras_input
            and not _has_open_batch(given)
            and given.shape != shapes.ANY_SHAPE
        ):
            self._given_fixed_batch.add(event.call.receiver)
        found = conversion(event)
        if found is None or not _has_only_built_ins(found[0]):
            return
        for trace in found[1].served:
            for usage in trace.sure_usages():
                in_model = self._layer_results if usage.context.block("model") else []
                if usage.kind == "layer":
                    self._check_layer(event, usage, trace)
                elif usage.call and _is_refused(usage, usage.call, trace, in_model):
                    self._report(event, usage.site, f"`{usage.site.callee.text}`", _NO_KERNEL)

    def _check_layer(self, event: LibraryCall, usage: Usage, trace: Trace) -> None:
        layer = usage.value
        assert type(layer) is Instance and usage.call
        inner = layer.call.first if layer.api in _WRAPPERS else layer
        if (
            layer.cls
            or type(inner) is not Instance
            or inner.cls
            or not inner.keras.is_measured
            or inner.call.is_open
        ):
            return
        refusal, given = compilers.refused_layer(inner.api), next(leaves(usage.call.first), UNKNOWN)
        if refusal is None or not _is_fed(given, trace):
            return
        switches = (inner.slots.get(name) or inner.call.get(name) for name in refusal.remedies)
        if any(switch and not is_false(switch) for switch in switches):
            return
        if not refusal.needs_open_batch:
            self._report(event, layer.allocation.site, f"`{inner.name}`", _NO_KERNEL)
        elif _has_open_batch(given) and layer not in self._given_fixed_batch and not _fixes_a_batch(trace):
            what = f"`{inner.name}` with an open batch size"
            help = "fix the batch size, as in `keras.Input(..., batch_size=1)`"
            if compilers.has_cudnn_kernel(inner.api) and not is_false(inner.call.get("use_cudnn")):
                # With a GPU the graph holds cuDNN's op, which the converter refuses too.
                help += where_keras_supports(
                    self.world, "use_cudnn", ", and give the layer `use_cudnn=False`"
                )
            self._report(event, layer.allocation.site, what, help)

    def _report(self, event: LibraryCall, origin: Site, what: str, help: str) -> None:
        self.report(
            event.site,
            event.context,
            f"TFLite's built-in ops cannot express {what}: this raises `ConverterError`",
            help,
            notes=[(origin, "it comes from here")],
        )


def _has_open_batch(value: Value) -> bool:
    return shapes.is_open(shapes.dim(shape_of(value), 0))


def _fixes_a_batch(trace: Trace) -> bool:
    results = (usage.value for usage in trace.all_usages() if usage.call and usage.call.method == "reshape")
    return any(result and first_size(result) for result in results)


def _takes_values(op: Op) -> bool:
    """Whether its result needs the values of its inputs, and not only their shapes."""
    return op.call is None or op.call.method not in OF_THE_SHAPE


def _is_fed(value: Value, served: Trace) -> bool:
    """Whether it is computed from the graph's input, so that the converter cannot fold it."""

    def is_input(op: Op) -> bool:
        trace = op.context.innermost(Trace) if op.kind == "input" else None
        # A function that was first traced by itself keeps those placeholders when another calls it.
        has_own_inputs = trace and trace.wrapper and trace.wrapper.signature and not trace.origin.trace
        return trace is served or bool(has_own_inputs)

    return surely_depends(value, is_input, _takes_values)


def _is_needed(usage: Usage, call: Call, served: Trace, results: list[Value]) -> bool:
    """Whether the op lies between the graph's input and a result. The converter drops or folds others."""
    return any(_is_fed(leaf, served) for leaf in leaves(call.first)) and any(
        surely_depends(leaf, lambda op: op.site == usage.site and op.name == call.name, _takes_values)
        for leaf in all_leaves(results)
    )


def _has_only_built_ins(converter: Instance) -> bool:
    target = converter.slots.get(TARGET_SPEC)
    if type(target) is not Instance or target.made_by is not converter.made_by:
        return False
    allowed = target.slots.get("supported_ops")
    if converter.has_escaped or target.has_escaped or type(allowed) is not Container:
        return False
    settings = {
        key for each in (converter, target) for key in each.slots if type(key) is str and key[0] != "@"
    }
    return (
        settings <= _QUANTISATION | {TARGET_SPEC, "supported_ops", "supported_types"}
        and allowed.contents.is_exact
        and all(type(each) is Api and "TFLITE_BUILTINS" in each.name for each in allowed.contents.values)
    )


def _is_refused(usage: Usage, call: Call, served: Trace, layer_results: list[Value]) -> bool:
    if usage.kind == "host" or call.name == "tf.print":
        return True  # it has an effect, so it is neither folded nor dropped
    refusal = compilers.refused_op(call.name)
    if (
        refusal is None
        or call.is_open
        or not _is_needed(usage, call, served, [served.result, *layer_results])
    ):
        return False
    if any(each.name not in (*refusal.parameters, "name") for each in call.arguments):
        return False
    return not refusal.may_be_fused or _takes_the_input(usage, call)


def _takes_the_input(usage: Usage, call: Call) -> bool:
    """Whether the op reads a graph input directly, so that it cannot be fused with earlier ops."""
    trace, op = usage.context.trace, op_of(call.first)
    return (
        trace is not None
        and op is not None
        and any(op is op_of(given) for given in trace.parameters.values())
    )
