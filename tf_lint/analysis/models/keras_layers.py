"""Keras layers and models: building once, then running `call`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Context, Invocation, Loop
from tf_lint.analysis.events import Build, StateRead
from tf_lint.analysis.lineage import upstream, wired_layers
from tf_lint.analysis.marks import (
    AMONG_LAYERS,
    FROM_STEP,
    KERAS_3_LAYER,
    KERAS_3_TENSOR,
    NO_LOAD_STATUS,
    NO_MODEL,
    PAST_UNSEEN_LAYER,
    PROVEN,
    STEP,
    TRAINING_FLAG,
)
from tf_lint.analysis.models.hidden_state import in_mode_of
from tf_lint.analysis.models.keras_tensors import (
    connection,
    keras_tensor,
    may_be_keras_tensor,
    stems_from_input,
    wiring_of,
)
from tf_lint.analysis.models.layer_shapes import output_shape
from tf_lint.analysis.models.layer_shapes import rules as layer_rules
from tf_lint.analysis.models.registry import attribute_model, model
from tf_lint.analysis.objects import (
    BUILT,
    ITEMS,
    Array,
    Container,
    Instance,
    Variable,
    all_leaves,
    definition_of,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_dims, axes_of, dtype_of, named_dtype, shape_of
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Certainty,
    Const,
    Items,
    OneOf,
    Op,
    Shape,
    Tensor,
    Unknown,
    Value,
    as_int,
    is_false,
    is_one_tensor,
    is_true,
    marks_in,
    op_of,
    scalar_kind,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.attributes import call_method, class_member, defines
from tf_lint.analysis.walk.binding import signature_of
from tf_lint.analysis.walk.iteration import map_nest
from tf_lint.analysis.walk.state import Walk

LAYERS = "@layers"
"""The slot for the layers of a Sequential or functional model."""
_WRAPPERS = tables.Names(
    "keras.layers: Bidirectional TimeDistributed RNN StackedRNNCells SpectralNormalization"
)
_OFF_THE_BATCH = "@off_the_batch"
"""Set on a layer of a functional model whose input is not known to start with the open batch axis."""
_KEEPS_BATCH = "@keeps_batch"
"""Set on a functional model that has only layers which leave the first axis as it is."""
_FILLED_IN_LOOP = "@filled_in_loop"
"""Set on a Sequential that has more layers than the walked passes of a loop have added."""
_INPUT_OPTIONS = frozenset(["input_shape", "input_dim", "batch_input_shape"])
_LAMBDA = "keras.layers.Lambda"
_BASES = ("keras.Layer", "keras.Model")
SOME_LAYER = Unknown(marks=frozenset([KERAS_3_LAYER]))


def receiver_of(call: Call) -> Instance:
    assert type(call.receiver) is Instance
    return call.receiver


def call_hook(walk: Walk, owner: Instance, name: str, call: Call) -> Value:
    """Keras 3 calls the user's methods without AutoGraph; Keras 2 converts `call` and `update_state`."""
    autograph = owner.keras.uses_autograph and name in ("call", "update_state", "result")
    if owner.role == "Schedule" and name == "__call__" and type(step := call.first) is Tensor:
        call.positional = [as_step(owner, step)]
    if name == "call" and _leaves_training_open(walk, owner, call):
        call.keywords = {"training": training_flag(walk, owner)} | call.keywords
    with walk.within(replace(walk.context, autograph=autograph)):
        return call_method(walk, owner, name, call)


def as_step(schedule: Value, step: Tensor) -> Tensor:
    """Gives the step that an optimizer hands to a schedule. On Keras 2, its dtype depends on the release."""
    if type(schedule) is not Instance or schedule.keras.has_old_api:
        return step
    return replace(step, dtype="int64").marked([STEP, FROM_STEP])


def _leaves_training_open(walk: Walk, layer: Instance, call: Call) -> bool:
    """Whether it is a presumed call of a hook that has this parameter."""
    signature = signature_of(layer) if call.has_unknown_keywords and walk.context.is_speculative else None
    return signature is not None and "training" in signature[1][len(call.positional) :]


def building(walk: Walk, owner: Value, site: Site) -> Context:
    """Gives the context of a `build`. The owner is unknown if it may have been built before."""
    context = walk.context.inside(Block(walk.tick(), site, "once", owner))
    return replace(context, is_lifted=context.trace is not None)


def initialise(walk: Walk, layer: Instance, call: Call) -> None:
    walk.heap.write(layer, BUILT, FALSE)
    if (trainable := call.get("trainable")) is not None:
        walk.heap.write(layer, "trainable", trainable)
    if is_true(call.get("dynamic")):
        walk.entry_points.has_eager_keras = walk.entry_points.has_dynamic_layer = True
    if layer.api == _LAMBDA:
        walk.entry_points.keras_callables.append((call.first, call.site, "Lambda layer"))
    elif layer.api == "keras.Sequential":
        listed = call.given("layers")
        unlisted = Items(()) if listed is None else Items((UNKNOWN,), is_exact=False)
        _set_layers(walk, layer, listed.contents if type(listed) is Container else unlisted, call)
    elif layer.role == "Model" and (outputs := call.get("outputs")):
        passed = wired_layers(outputs)
        known = sorted(passed, key=lambda inner: inner.allocation.time)
        unseen = [UNKNOWN] if PAST_UNSEEN_LAYER in marks_in(leaves(outputs)) else []
        walk.heap.write(layer, LAYERS, Items((*known, *unseen), is_exact=False))
        if all(map(_keeps_batch, upstream([outputs]))):
            walk.heap.flag(layer, _KEEPS_BATCH)
        walk.heap.write(layer, BUILT, TRUE)
    elif (
        tables.layer_state(layer.api) == "seed"
        and layer.keras.has_seed_generators
        and not is_false(call.first)
    ):
        walk.start_runtime(call.site)
        walk.emit(Build(call.site, walk.context, layer, "seed"))


def _keeps_batch(op: Op) -> bool:
    return op.kind == "wiring" and op.call is not None and _keeps_first_axis(op.call.receiver)


def _keeps_first_axis(layer: Value) -> bool:
    """Whether a layer surely does. One that preprocesses also takes a single item, with no batch axis."""
    if type(layer) is not Instance or layer.cls or layer.name == "Resizing":
        return False
    if layer.name == "Concatenate":
        return as_int(layer.call.get("axis") or Const(-1)) in (-1, 1, 2, 3)
    return layer.api in layer_rules() or layer.api in _WRAPPERS or tables.layer_state(layer.api) == "weights"


@model("Model: add")
def _add(walk: Walk, call: Call) -> Value:
    sequential = receiver_of(call)
    layers = sequential.slots.get(LAYERS)
    if any(map(sequential.predates, walk.context.all(Loop))):
        walk.heap.flag(sequential, _FILLED_IN_LOOP)
    if type(layers) is Items:
        _set_layers(walk, sequential, Items((*layers.values, call.first), layers.is_exact), call)
    return NONE


@model("Model: pop")
def _pop(walk: Walk, call: Call) -> Value:
    sequential = receiver_of(call)
    layers = sequential.slots.get(LAYERS)
    if type(layers) is not Items or not (layers.is_exact and layers.values):
        return UNKNOWN
    walk.heap.write(sequential, LAYERS, Items(layers.values[:-1]))
    return layers.values[-1]


def _set_layers(walk: Walk, sequential: Instance, layers: Items, call: Call) -> None:
    """A Sequential that knows its input builds each layer as it gets it."""
    walk.heap.write(sequential, LAYERS, layers)
    first = layers.values[0] if layers.values else NONE
    options = first.call if type(first) is Instance else Call(call.site)
    declared = any(map(options.get, _INPUT_OPTIONS))
    if type(first) is Tensor or declared or options.name == "keras.layers.InputLayer":
        flowing: Value = first if type(first) is Tensor else keras_tensor(sequential.keras, shapes.OPEN_BATCH)
        for layer in layers.values:
            if type(layer) is Instance and layer.is_unbuilt:
                flowing = walk.call(layer, call.passing(flowing))
            elif type(layer) is not Tensor and type(flowing) is Tensor:
                flowing = _with_batch_only(flowing)
        walk.heap.write(sequential, BUILT, TRUE)
    elif (type(first) is not Instance and layers.values) or options.is_open:
        for layer in (sequential, *sequential.sublayers()):
            walk.heap.write(layer, BUILT, UNKNOWN)


def build(walk: Walk, layer: Instance, site: Site, shape: Value = UNKNOWN) -> None:
    state = layer.slots.get(BUILT)
    if is_true(state):
        return
    walk.heap.write(layer, BUILT, TRUE)
    is_first_build = is_false(state) or not walk.outlives_trace(layer)
    with walk.within(building(walk, layer if is_first_build else UNKNOWN, site)):
        if defines(layer, "build"):
            given = replace(shape, is_tuple=layer.keras.has_own_tensors) if type(shape) is Shape else shape
            call_method(walk, layer, "build", Call(site, [given], rest=UNKNOWN))
        elif is_false(state) and (tables.layer_state(layer.api) == "weights" or _wraps_weights(layer)):
            walk.start_runtime(site)
            walk.emit(Build(site, walk.context, layer, "weights"))
    if type(inner := layer.call.first) is Instance and _wraps_weights(layer):
        walk.heap.write(inner, BUILT, UNKNOWN)  # a wrapper builds it, or a copy of it


def _wraps_weights(layer: Instance) -> bool:
    inner = layer.call.first
    return (
        layer.api in _WRAPPERS
        and type(inner) is Instance
        and inner.is_unbuilt
        and inner.cls is None
        and tables.layer_state(inner.api) == "weights"
    )


@model("Layer: build")
def _build(walk: Walk, call: Call) -> Value:
    layer = receiver_of(call)
    if layer.cls is None:
        build(walk, layer, call.site)
        for sublayer in layer.sublayers():
            build(walk, sublayer, call.site)
    elif not defines(layer, "build"):
        for sublayer in layer.sublayers() if layer.keras.default_build_runs_call else ():
            walk.heap.write(sublayer, BUILT, UNKNOWN)
    walk.heap.write(layer, BUILT, TRUE)
    return NONE


@model("Layer: __call__")
def _call_layer(walk: Walk, call: Call) -> Value:
    layer = receiver_of(call)
    if layer.keras.has_own_tensors and not walk.context.graph:
        call = _with_keras_tensors(walk, layer, call)
    inputs = all_leaves([*call.values, call.rest or NONE])
    if walk.context.graph or not any(map(may_be_keras_tensor, inputs)):
        # An unknown input may stem from a `keras.Input`, but not under a tape.
        is_real = any(isinstance(each, Tensor | Array) for each in leaves(call.first)) or walk.context.block(
            "tape"
        )
        if is_real and not walk.context.trace and not walk.context.is_speculative:
            _note_eager(walk, layer)
        return run_layer(walk, layer, call)

    result: Value = UNKNOWN
    batch = shapes.dim(shape_of(inputs[0]), 0)
    if not shapes.is_open(batch):
        walk.heap.flag(layer, _OFF_THE_BATCH)
    has_own_code = layer.cls is not None or layer.api == _LAMBDA or LAYERS in layer.slots
    if not has_own_code:
        result = run_layer(walk, layer, call)
    elif (
        defines(layer, "compute_output_shape")
        or layer.call.given("output_shape")
        or not walk.world.keras_traces
    ):
        build(walk, layer, call.site)
        batch = _declared_first_axis(walk, layer, call, batch)
    else:
        result = _trace_for_shapes(walk, layer, call)
        batch = _first_axis(result)
    certainty = Certainty.TENSOR if is_one_tensor(result) else Certainty.TENSOR_OR_NEST
    shape: shapes.Dims = (batch, shapes.REST)
    dtype = None
    # For a subclass of one of its layers, Keras asks the inherited `compute_output_shape`.
    if type(result) is Tensor and shapes.rank(result.shape) and (not layer.cls or layer.api in _BASES):
        shape, dtype = result.shape, None if has_own_code else result.dtype
    op = Op("wiring", call.name, call.site, walk.context, tuple(inputs), call)
    if not any(type(value) is Tensor and value.is_keras_input for value in inputs):
        return Tensor(None, dtype, shape, certainty, op=op, marks=frozenset(wiring_of(inputs)))
    return keras_tensor(layer.keras, shape, dtype, certainty, wiring_of(inputs), op)


def _with_keras_tensors(walk: Walk, layer: Instance, call: Call) -> Call:
    """Takes an argument for a KerasTensor if code out of sight has made it from one."""

    def is_hidden(value: Value) -> bool:
        return stems_from_input(value) and not may_be_keras_tensor(value)

    def as_keras_tensor(leaf: Value) -> Value:
        if not is_hidden(leaf):
            return leaf
        return keras_tensor(
            layer.keras, certainty=Certainty.TENSOR_OR_NEST, marks=wiring_of([leaf]), op=op_of(leaf)
        )

    def shown(value: Value) -> Value:
        return (
            map_nest(walk, value, call.site, as_keras_tensor) if any(map(is_hidden, leaves(value))) else value
        )

    if not any(map(is_hidden, all_leaves(call.values))):
        return call
    keywords = {name: shown(value) for name, value in call.keywords.items()}
    return replace(call, positional=list(map(shown, call.positional)), keywords=keywords)


def _first_axis(result: Value) -> shapes.Size:
    """A layer's own code need not keep the batch axis: it may sum over it, move it, or return a weight."""
    sizes = {shapes.dim(shape_of(leaf), 0) for leaf in leaves(result)}
    return sizes.pop() if len(sizes) == 1 else shapes.SOME


def _declared_first_axis(walk: Walk, layer: Instance, call: Call, batch: shapes.Size) -> shapes.Size:
    if not defines(layer, "compute_output_shape"):
        return batch
    given = [Shape(shape_of(leaf)) for leaf in leaves(call.first)]
    argument = walk.sequence(call.site, "list", given) if type(call.first) is Container else given[0]
    declared = call_method(walk, layer, "compute_output_shape", call.passing(argument))
    return shapes.dim(as_dims(declared), 0)


def _trace_for_shapes(walk: Walk, layer: Instance, call: Call) -> Value:
    trace = tracing.new_trace(walk, call.site, "keras", "on a `keras.Input`, Keras traces", layer)
    trace.keras, trace.is_functional = layer.keras, True
    return tracing.run_trace(
        walk, trace, lambda: run_layer(walk, layer, tracing.with_placeholders(walk, call)), autograph=False
    )


def _note_eager(walk: Walk, layer: Instance) -> None:
    for sublayer in (layer, *layer.sublayers()):
        hook = (
            class_member(sublayer.cls, "call")
            if sublayer.cls
            else sublayer.call.first
            if sublayer.api == _LAMBDA
            else None
        )
        if function := definition_of(hook):
            walk.entry_points.run_eagerly.add(function.node)


def run_layer(walk: Walk, layer: Instance, call: Call) -> Value:
    first = call.first
    is_one = isinstance(first, Array) or is_one_tensor(first)
    build(walk, layer, call.site, Shape(shapes.concrete(shape_of(first))) if is_one else UNKNOWN)
    with walk.within(in_mode_of(walk, layer, call)):
        if defines(layer, "call"):
            return call_hook(walk, layer, "call", _hook_arguments(walk, layer, call))
        return _default_call(walk, layer, call)


def _hook_arguments(walk: Walk, layer: Instance, call: Call) -> Call:
    """Keras converts arrays, casts floats by its policy, and fills `training` and `mask`."""
    first = call.first
    if type(first) is Array or (isinstance(first, Unknown) and call.leading and walk.context.graph):
        certainty = Certainty.TENSOR if type(first) is Array else Certainty.PRESUMED
        first = Tensor(walk.context.graph, shape=shape_of(first), certainty=certainty)
    elif type(first) is Tensor and shapes.is_floating(first.dtype):
        first = replace(first, dtype=shapes.FLOATING)
    inner = call.with_first(first)
    signature = signature_of(layer)
    unfilled = signature[1][len(call.positional) :] if signature else []
    filled = {"training": training_flag(walk, layer), "mask": UNKNOWN}
    inner.keywords = {name: value for name, value in filled.items() if name in unfilled} | inner.keywords
    if (
        signature
        and "training" not in signature[0].parameter_names
        and not signature[0].node.params.star_kwarg
    ):
        inner.keywords.pop("training", None)  # Keras hands it down by itself
    return inner


def training_flag(walk: Walk, layer: Instance) -> Value:
    """Gives the `training` of a `call`. It may be None, unless its default is a bool or a step passes one."""
    hook = definition_of(layer.cls and class_member(layer.cls, "call"))
    has_default = hook is not None and scalar_kind(hook.defaults.get("training")) == "bool"
    trace = walk.context.trace
    is_handed_down = (
        trace is not None
        and trace.kind == "keras"
        and not trace.is_functional
        and all(
            TRAINING_FLAG in region.scope.slots.get("training", UNKNOWN).marks
            for region in walk.context.since(trace.time)
            if type(region) is Invocation
        )
    )
    return Unknown(marks=frozenset([TRAINING_FLAG])) if has_default or is_handed_down else UNKNOWN


@model("Layer: call")
def _inherited_call(walk: Walk, call: Call) -> Value:
    return _default_call(walk, receiver_of(call), call)


def _default_call(walk: Walk, layer: Instance, call: Call) -> Value:
    """AutoGraph leaves Keras's own layers alone, and so what they call, on Keras 2 as well."""
    if layer.api == _LAMBDA:
        with walk.within(replace(walk.context, autograph=False)):
            inner = call.passing(call.first)
            inner.has_unknown_keywords = layer.call.given("arguments") is not None
            return walk.call(layer.call.first, inner)
    layers = layer.slots.get(LAYERS)
    if type(layers) is Items and not any(block.owner is layer for block in walk.context.all(Block)):
        with walk.within(walk.context.inside(Block(walk.tick(), call.site, "model", layer))):
            # Code out of sight may have added layers to a Sequential that it was handed.
            has_gaps = _FILLED_IN_LOOP in layer.slots or layer.has_escaped
            return _as_wired(walk, layer, call, _run_layers(walk, layers, call, has_gaps))
    if definition_of(activation := layer.call.get("activation")) and activation:
        with walk.within(replace(walk.context, autograph=False)):
            # It gets real tensors only, whatever the layer is given.
            output = _output(walk, layer, call)
            real = replace(output, is_keras_input=False, marks=output.marks - {KERAS_3_TENSOR})
            walk.call(activation, call.passing(real))
    inner_layer = layer.call.first
    if layer.api in _WRAPPERS and type(inner_layer) is Instance and inner_layer.cls:
        walk.call(
            inner_layer,
            Call(call.site, [Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST)], rest=UNKNOWN),
        )
    return _output(walk, layer, call)


def _run_layers(walk: Walk, layers: Items, call: Call, has_gaps: bool) -> Value:
    flowing = _as_first_layer_gets(layers, call.first)
    unknown_tensor = _output(walk, None, call, layers.values)
    for layer in layers.values:
        if isinstance(layer, Instance | OneOf):
            is_off = type(layer) is Instance and _OFF_THE_BATCH in layer.slots
            some_tensor = replace(unknown_tensor, shape=shapes.ANY_SHAPE) if is_off else unknown_tensor
            inner = call.passing(flowing if layers.is_exact else some_tensor)
            inner.rest = None if layers.is_exact else UNKNOWN
            flowing = walk.call(layer, inner)
            if has_gaps and type(flowing) is Tensor:
                flowing = replace(_with_batch_only(flowing), dtype=flowing.dtype)
        elif type(layer) is not Tensor:
            flowing = unknown_tensor
    return flowing if layers.is_exact and type(flowing) is Tensor else unknown_tensor


def _with_batch_only(tensor: Tensor) -> Tensor:
    return replace(tensor, dtype=None, shape=(shapes.dim(axes_of(tensor), 0), shapes.REST))


def _as_first_layer_gets(layers: Items, given: Value) -> Value:
    """A Sequential that knows its input adds or drops a last axis of size 1, to give it that rank."""
    first = layers.values[0] if layers.values else NONE
    if type(first) is Instance and first.call.get("input_shape"):
        declared = (shapes.SOME, *as_dims(first.call.get("input_shape")))
    elif (
        type(first) is Instance
        and first.api != "keras.layers.InputLayer"
        and not first.call.passed & _INPUT_OPTIONS
    ):
        return given
    else:
        declared = shape_of(first)
    rank = shapes.rank(shape_of(given))
    if rank is None or rank == shapes.rank(declared) or not isinstance(given, Tensor | Array):
        return given
    return replace(given, shape=(shapes.dim(axes_of(given), 0), shapes.REST))


def _as_wired(walk: Walk, model: Instance, call: Call, result: Value) -> Value:
    """A functional model gives its outputs in the structure in which it was given them."""
    wired = model.call.get("outputs") if model.api == "keras.Model" and not model.cls else None
    if type(wired) is not Container or not _is_kept_as_nest(wired) or type(result) is not Tensor:
        return _with_wired_shape(model, call, result, wired)
    return map_nest(
        walk, wired, call.site, lambda output: _with_wired_shape(model, call, replace(result), output)
    )


def _is_kept_as_nest(outputs: Container) -> bool:
    """Some releases unwrap a list of one output."""
    contents = outputs.contents
    return contents.is_exact and (outputs.kind == "dict" or len(contents.values) > 1)


def _with_wired_shape(model: Instance, call: Call, result: Value, wired: Value | None) -> Value:
    """Gives an output the sizes that it had when the model was wired."""
    if (
        type(result) is not Tensor
        or type(wired) is not Tensor
        or not is_one_tensor(wired)
        or not shapes.rank(wired.shape)
    ):
        return result
    if shapes.rankless_origin(shape_of(call.first)):
        return result
    first, *rest = wired.shape
    if shapes.is_open(first):  # it is the batch, unless the project's code or an op has made it
        batch = shapes.dim(result.shape, 0)
        first = batch if shapes.is_open(batch) or _KEEPS_BATCH in model.slots else shapes.SOME
    return replace(
        result,
        shape=(first, *shapes.concrete(tuple(rest))),
        dtype=result.dtype if shapes.is_floating(wired.dtype) else None,
        certainty=Certainty.TENSOR,
    )


def _returns_one_tensor(layer: Instance, call: Call) -> bool:
    names = call.passed | layer.call.passed
    has_extras = any(name.startswith("return_") and name != "return_sequences" for name in names)
    is_plain = (
        layer.role == "Layer" and layer.cls is None and layer.api not in _WRAPPERS and "Cell" not in layer.api
    )
    return is_plain and not (has_extras or call.is_open or layer.call.is_open)


def _output(walk: Walk, layer: Instance | None, call: Call, inner: Iterable[Value] = ()) -> Tensor:
    """Gives what one of Keras's layers returns, or else a model that has the `inner` layers."""
    is_one = layer is not None and _returns_one_tensor(layer, call)
    may_be_one = is_one or (layer is not None and layer.api in _WRAPPERS and not call.is_open)
    shape = output_shape(walk, layer, call.first) if layer and may_be_one else None
    certainty = Certainty.TENSOR if is_one or shape else Certainty.TENSOR_OR_NEST
    given = next(leaves(call.first), UNKNOWN)
    shape = shape or (_batch_after([layer] if layer else inner, given), shapes.REST)
    dtype = _output_dtype(layer, given, has_rule=shapes.rank(shape) is not None)
    return walk.tensor(call.site, call.values, dtype, shape, certainty, may_fold=False)


def _batch_after(layers: Iterable[Value], given: Value) -> shapes.Size:
    """Gives the first axis after layers whose shapes no rule gives. An open one is taken for the batch."""
    size = shapes.dim(axes_of(given), 0)
    if shapes.is_open(size) or all(type(layer) is Tensor or _keeps_first_axis(layer) for layer in layers):
        return size
    # A batch of one, or a window, is presumed to stay as small.
    return shapes.Dim(at_most=size.at_most if isinstance(size, shapes.Dim) else 1 if size == 1 else None)


def _output_dtype(layer: Instance | None, given: Value, has_rule: bool) -> str | None:
    """Which float a layer computes in is a global policy, which code out of sight may have set."""
    has_weights = layer is None or tables.layer_state(layer.api) == "weights" or layer.role == "Model"
    if not has_weights and not (has_rule and shapes.is_floating(dtype_of(given))):
        return None
    requested = (
        named_dtype(layer.call.get("dtype")) if layer and has_rule and layer.api not in _WRAPPERS else None
    )
    return (
        requested
        if shapes.is_floating(requested) and not (layer and layer.call.get("autocast"))
        else shapes.FLOATING
    )


@model("Layer: add_loss add_metric")
def _add_loss(walk: Walk, call: Call) -> Value:
    return NONE


@model("Layer: load_weights set_weights")
def _load_weights(walk: Walk, call: Call) -> Value:
    layer = receiver_of(call)
    for sublayer in (layer, *layer.sublayers()):
        walk.heap.write(sublayer, BUILT, UNKNOWN if sublayer.is_unbuilt else sublayer.slots.get(BUILT))
    return load_status(layer) if call.method == "load_weights" else NONE


def load_status(layer: Instance) -> Value:
    return UNKNOWN if layer.keras.has_old_api else NONE.marked([NO_LOAD_STATUS, PROVEN])


@model("Model: get_layer")
def _get_layer(walk: Walk, call: Call) -> Value:
    wanted = call.get("name")
    for layer in receiver_of(call).sublayers():
        name = layer.call.get("name")
        if type(name) is Const and type(wanted) is Const and name.value == wanted.value:
            return layer
    return _some_layer(receiver_of(call)) if call.keras.is_measured else UNKNOWN


def _some_layer(owner: Instance) -> Value:
    """Gives a value that stands for any layer of a Keras 3 model."""
    listed, maker = owner.slots.get(LAYERS), owner.call.name
    if type(listed) is Items:
        is_flat = bool(listed.values) and all(
            type(each) is Tensor or (type(each) is Instance and each.role == "Layer")
            for each in listed.values
        )
    else:  # of Keras's own applications, only these nest a model
        is_flat = maker.startswith("keras.applications.") and "ConvNeXt" not in maker
    return SOME_LAYER.marked([NO_MODEL] if is_flat else [])


def read_trainable(walk: Walk, layer: Instance, site: Site) -> None:
    """Which variables a graph trains is decided, while tracing, by each layer's `trainable`."""
    for sublayer in (layer, *layer.sublayers()):
        if walk.outlives_trace(sublayer):
            walk.emit(
                StateRead(site, walk.context, sublayer, "trainable", sublayer.slots.get("trainable", TRUE))
            )


@attribute_model("Layer", "Model")
def _attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    assert type(owner) is Instance
    layers = owner.slots.get(LAYERS)
    if name == "layers" and type(layers) is Items:
        real = tuple(value for value in layers.values if type(value) is not Tensor)
        return Container(walk.allocate(site), "list", slots={ITEMS: Items(real, layers.is_exact)})
    if name == "layers" and owner.role == "Model" and owner.keras.is_measured:
        layer = _some_layer(owner).marked([] if owner.cls else [AMONG_LAYERS])
        return walk.sequence(site, "list", [layer], is_exact=False)
    if name in ("trainable_variables", "trainable_weights", "variables", "weights"):
        if name.startswith("trainable"):
            read_trainable(walk, owner, site)
        variable = Variable(owner.allocation, is_keras=not owner.keras.is_made_of_tensorflow)
        return walk.sequence(site, "list", [variable], is_exact=False)
    # A subclass may keep something else under these names, in code that the walk has not run.
    is_connected = owner.cls is None or (name in ("input", "output") and not owner.cls.has_unknown_base)
    return connection(walk, name, site) if is_connected and owner.keras.is_measured else None
