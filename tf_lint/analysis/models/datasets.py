"""`tf.data`: what a pipeline's elements are, and the callbacks that it traces."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Trace
from tf_lint.analysis.marks import NOT_TF_DATA
from tf_lint.analysis.models.control_flow import converts_callbacks
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import Array, Container, Variable, definition_of, exact_items
from tf_lint.analysis.shapes import ANY_SHAPE
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import dtype_of, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Dataset,
    DatasetIterator,
    Op,
    Spec,
    Tensor,
    Value,
    as_int,
    as_str,
    is_false,
    is_one_tensor,
    is_true,
    scalar_kind,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.iteration import map_nest, stream_of
from tf_lint.analysis.walk.reach import uses_tensorflow
from tf_lint.analysis.walk.state import Walk

NEST = Tensor(None, certainty=Certainty.TENSOR_OR_NEST)

_SOURCE = re.compile(
    r"tf\.data\.(Dataset\.\w+|[\w.]*Dataset|experimental\.make_\w+)|keras\.[\w.]+_dataset_from_\w+"
)
_TEXT_SOURCES = ("TextLineDataset", "TFRecordDataset", "list_files")
_CALLBACK_KEYWORDS = {
    "map_func",
    "predicate",
    "num_parallel_calls",
    "deterministic",
    "name",
    "cycle_length",
    "block_length",
}
# Each of these gives a new Dataset and leaves the old one as it was.
TRANSFORMATIONS = frozenset(
    [
        "apply",
        "batch",
        "bucket_by_sequence_length",
        "cache",
        "concatenate",
        "enumerate",
        "filter",
        "flat_map",
        "group_by_window",
        "ignore_errors",
        "interleave",
        "map",
        "padded_batch",
        "prefetch",
        "ragged_batch",
        "rebatch",
        "repeat",
        "scan",
        "shard",
        "shuffle",
        "skip",
        "snapshot",
        "take",
        "take_while",
        "unbatch",
        "unique",
        "window",
        "with_options",
    ]
)


def is_source(name: str) -> bool:
    return _SOURCE.fullmatch(name) is not None


def _op(walk: Walk, call: Call, *inputs: Value) -> Op:
    return Op("op", call.name, call.site, walk.context, inputs, call)


def _new(walk: Walk, call: Call, element: Value, *inputs: Value) -> Dataset:
    if not walk.context.trace:
        walk.start_runtime(call.site)
    return Dataset(element, op=_op(walk, call, *inputs))


def source(walk: Walk, call: Call) -> Value:
    if as_str(call.get("subset")) == "both":
        # Keras shuffles only the part that is for training.
        return walk.sequence(call.site, "list", [_new(walk, call, NEST), Dataset(NEST)])
    if call.method == "range":
        return _new(walk, call, Tensor(None, None if call.given("output_type") else "int64", ()))
    return _new(walk, call, Tensor(None, "string", ()) if call.method in _TEXT_SOURCES else NEST)


@model("tensorflow_datasets: load", takes="name")
def _load(walk: Walk, call: Call) -> Value:
    """Gives a Dataset for each split that is asked for, unless one batch is to hold all the rows."""
    split, with_info = call.given("split"), call.get("with_info")
    is_sure = with_info is None or is_true(with_info) or is_false(with_info)
    if call.is_open or call.given("batch_size") or not is_sure:
        return unmodelled(walk, call)

    def loaded(name: Value) -> Value:
        return Dataset(NEST, op=_op(walk, call)) if scalar_kind(name) == "str" else UNKNOWN

    result = map_nest(walk, split or UNKNOWN, call.site, loaded)
    return walk.sequence(call.site, "tuple", [result, UNKNOWN]) if is_true(with_info) else result


def each_tensor(walk: Walk, value: Value, site: Site, change: Callable[[Tensor], Value]) -> Value:
    """Returns a structure as `tf.data` holds it, with a change made to each of its tensors."""
    return map_nest(
        walk,
        value,
        site,
        lambda leaf: leaf if type(leaf) is Dataset else change(_held(leaf)),
        ("tuple", "dict"),
    )


def _held(value: Value) -> Tensor:
    if type(value) is Tensor:
        certainty = Certainty.TENSOR if is_one_tensor(value) else Certainty.TENSOR_OR_NEST
        return Tensor(None, value.dtype, value.shape, certainty)
    is_one = isinstance(value, Array | Variable | Spec | Container) or scalar_kind(value)
    shape = shapes.concrete(shape_of(value)) if type(value) is Variable else shape_of(value)
    return Tensor(None, dtype_of(value), shape) if is_one else NEST


@model("tf.data.Dataset: from_tensor_slices from_tensors")
def _from_tensors(walk: Walk, call: Call) -> Value:
    def element(whole: Tensor) -> Tensor:
        return (
            replace(whole, shape=shapes.without_first(whole.shape))
            if call.method != "from_tensors"
            else whole
        )

    return _new(walk, call, each_tensor(walk, call.get("tensors") or UNKNOWN, call.site, element))


@model("tf.data.Dataset: from_generator")
def _from_generator(walk: Walk, call: Call) -> Value:
    tracing.run_on_host(walk, call.get("generator") or UNKNOWN, Call(call.site, rest=UNKNOWN))
    return _new(
        walk,
        call,
        each_tensor(walk, call.get("output_signature") or UNKNOWN, call.site, lambda tensor: tensor),
    )


@model("tf.data.Dataset: zip")
def _zip(walk: Walk, call: Call) -> Value:
    parts = (
        tuple(call.positional)
        if len(call.positional) > 1
        else exact_items(call.given("datasets") or call.first)
    )
    elements = [part.element if type(part) is Dataset else NEST for part in parts or ()]
    return _new(walk, call, walk.sequence(call.site, "tuple", elements) if parts else NEST, *(parts or ()))


def _dataset(call: Call) -> Dataset:
    return call.receiver if type(call.receiver) is Dataset else Dataset(NEST)


def _derived(walk: Walk, call: Call, element: Value) -> Dataset:
    """Gives the result of a method that changes only what the elements are."""
    dataset = _dataset(call)
    return replace(dataset, element=element, op=_op(walk, call, dataset))


def trace_callback(walk: Walk, call: Call, function: Value, *inputs: Value, spreads: bool = True) -> Trace:
    trace = tracing.new_trace(walk, call.site, "dataset", f"`Dataset.{call.method}` traces", function)

    def run() -> Value:
        placeholders = [tracing.as_placeholder(walk, value, call.site) for value in inputs]
        inner = call.passing(*placeholders)
        only = placeholders[0]
        if spreads and type(only) is Container and only.kind == "tuple" and not only.fields:
            items = exact_items(only)
            inner = (
                call.passing(*items)
                if items
                else Call(call.site, rest=Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST))
            )
        elif spreads and type(only) is Tensor and only.certainty is not Certainty.TENSOR:
            inner.rest = only
        return walk.call(function, inner)

    tracing.run_trace(walk, trace, run, converts_callbacks(walk.context))
    return trace


@model("Dataset: map filter flat_map interleave take_while bucket_by_sequence_length")
def _transform(walk: Walk, call: Call) -> Value:
    dataset = _dataset(call)
    function = call.first
    trace = trace_callback(walk, call, function, dataset.element)
    element = dataset.element
    if call.method == "map":
        result = trace.result
        if type(result) is Container and result.kind == "list":
            result = walk.sequence(call.site, "tuple", result.contents.values, result.contents.is_exact)
        element = each_tensor(walk, result, call.site, lambda tensor: tensor)
    elif call.method not in ("filter", "take_while"):
        element = trace.result.element if type(trace.result) is Dataset else NEST
    inner = [trace.result] if call.method != "map" and type(trace.result) is Dataset else []
    return Dataset(element, (*dataset.traces, trace), dataset.is_shuffled, _op(walk, call, dataset, *inner))


@model("?: map filter interleave flat_map", like="tf.data.Dataset")
def _maybe_transform(walk: Walk, call: Call) -> Value:
    """Other libraries have these methods too, so it takes a sign of TensorFlow to make this a Dataset."""
    function = definition_of(call.first)
    fits = (
        len(call.positional) <= 1
        and call.keywords.keys() <= _CALLBACK_KEYWORDS
        and NOT_TF_DATA not in call.receiver.marks
    )
    if "num_parallel_calls" in call.keywords or (fits and function and uses_tensorflow(walk, function)):
        return _transform(walk, call)
    return unmodelled(walk, call)


@model("Dataset: scan reduce")
def _fold(walk: Walk, call: Call) -> Value:
    dataset = _dataset(call)
    function = call.get("scan_func") or call.get("reduce_func") or UNKNOWN
    trace = trace_callback(walk, call, function, NEST, dataset.element, spreads=False)
    if call.method == "reduce":
        return tracing.opaque_result(walk, call)
    return Dataset(NEST, (*dataset.traces, trace), dataset.is_shuffled, _op(walk, call, dataset))


@model("Dataset: group_by_window")
def _group(walk: Walk, call: Call) -> Value:
    dataset = _dataset(call)
    trace_callback(walk, call, call.get("key_func") or UNKNOWN, dataset.element)
    reduce = call.get("reduce_func") or UNKNOWN
    trace_callback(walk, call, reduce, Tensor(None, "int64", ()), Dataset(dataset.element), spreads=False)
    return _derived(walk, call, NEST)


@model("Dataset: batch padded_batch")
def _batch(walk: Walk, call: Call) -> Value:
    dataset = _dataset(call)
    drops = call.get("drop_remainder")
    size = as_int(call.get("batch_size")) or shapes.SOME
    if not call.is_open and (drops is None or is_false(drops)):
        size = shapes.OPEN

    def batched(item: Tensor) -> Tensor:
        if shapes.rankless_origin(item.shape):
            return item
        if call.method == "batch":
            return replace(item, shape=(size, *shapes.steady(item.shape)))  # its rows must be alike
        is_ragged = shapes.has_open(item.shape) and not (call.given("padded_shapes") or call.is_open)
        return replace(item, shape=(size, *(shapes.differing(ANY_SHAPE) if is_ragged else ANY_SHAPE)))

    return _derived(walk, call, each_tensor(walk, dataset.element, call.site, batched))


@model("Dataset: enumerate")
def _enumerate(walk: Walk, call: Call) -> Value:
    numbered = [Tensor(None, "int64", ()), _dataset(call).element]
    return _derived(walk, call, walk.sequence(call.site, "tuple", numbered))


@model("Dataset: apply")
def _apply(walk: Walk, call: Call) -> Value:
    result = walk.call(call.first, call.passing(call.receiver))
    return result if type(result) is Dataset else replace(_derived(walk, call, NEST), is_shuffled=True)


@model("Dataset: as_numpy_iterator")
def _as_numpy(walk: Walk, call: Call) -> Value:
    stream_of(walk, call.receiver, call.site)

    def real(item: Tensor) -> Value:
        is_array = is_one_tensor(item) and item.dtype != "string"
        return (
            Array(walk.allocate(call.site), shapes.concrete(item.shape), item.dtype) if is_array else UNKNOWN
        )

    element = each_tensor(walk, _dataset(call).element, call.site, real)
    return walk.sequence(call.site, "iterator", [element], is_exact=False)


@model("Dataset: __iter__")
def _iterator(walk: Walk, call: Call) -> Value:
    return DatasetIterator(_dataset(call).element)


@model("Dataset: *")
def _other_method(walk: Walk, call: Call) -> Value:
    dataset = _dataset(call)
    if call.method not in TRANSFORMATIONS:
        return UNKNOWN
    if call.method in ("unbatch", "window", "rebatch", "ragged_batch", "concatenate"):
        return _derived(walk, call, UNKNOWN if call.method == "window" else NEST)
    # After `cache`, later passes no longer run the callbacks.
    traces = () if call.method == "cache" else dataset.traces
    is_shuffled = dataset.is_shuffled or call.method in ("shuffle", "repeat", "take")
    return Dataset(dataset.element, traces, is_shuffled, _op(walk, call, dataset))
