"""Variables, TensorArrays, tapes, strategies and checkpoints."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Loop
from tf_lint.analysis.events import Build
from tf_lint.analysis.lineage import OLDER_LOCALS, QUESTIONS
from tf_lint.analysis.marks import MAY_BE_SEQUENCE, PER_REPLICA, SYMBOLIC
from tf_lint.analysis.models.datasets import each_tensor
from tf_lint.analysis.models.registry import attribute_model, model, new_object, unmodelled
from tf_lint.analysis.objects import (
    ITEMS,
    Container,
    GraphFunction,
    Instance,
    Variable,
    definition_of,
    exact_items,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_dims, dtype_of, named_dtype, shape_of
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Certainty,
    Dataset,
    Items,
    Spec,
    Tensor,
    TensorArray,
    Unknown,
    Value,
    is_one_tensor,
    unknown,
)
from tf_lint.analysis.walk.iteration import map_nest, rebuilt
from tf_lint.analysis.walk.refinement import watch
from tf_lint.analysis.walk.state import Walk


def construct_or_call(walk: Walk, call: Call) -> Value:
    """Stands for each name of TensorFlow or Keras that has no model and is in no table."""
    if call.method.endswith("Strategy"):
        walk.start_runtime(call.site)
        return new_object(walk, call, "Strategy")
    if call.method in ("RaggedTensor", "SparseTensor", "IndexedSlices") or ".RaggedTensor." in call.name:
        return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)
    return new_object(walk, call, call.method) if call.method[:1].isupper() else unmodelled(walk, call)


@model("tf: Variable", "keras: Variable", "keras.backend: variable")
def _variable(walk: Walk, call: Call) -> Value:
    walk.start_runtime(call.site)
    is_keras = call.name == "keras.Variable"
    dtype = (
        named_dtype(call.get("dtype"))
        if call.given("dtype") or call.is_open or is_keras
        else dtype_of(call.first)
    )
    shape = as_dims(call.get("shape")) if call.given("shape") else shapes.concrete(shape_of(call.first))
    shape = shapes.concrete(shape) if is_keras else shape
    return Variable(walk.allocate(call.site), dtype, shape, is_keras)


@model("Variable: *")
def _variable_method(walk: Walk, call: Call) -> Value:
    if call.method.startswith(("assign", "scatter")):
        walk.tensor(call.site, call.values)
        return call.receiver
    if call.method in ("read_value", "value", "sparse_read"):
        return walk.tensor(call.site, [call.receiver, *call.values], dtype_of(call.receiver))
    return UNKNOWN


@attribute_model("tf.Module")
def _module_variables(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    if type(owner) is not Instance or name not in ("variables", "trainable_variables"):
        return None
    return walk.sequence(site, "tuple", [Variable(owner.allocation)], is_exact=False)


@model("ExponentialMovingAverage: apply", takes="var_list")
def _start_averages(walk: Walk, call: Call) -> Value:
    """It keeps a shadow of each variable. TensorFlow does not track it, and so finds none through it."""
    averager = call.receiver
    assert type(averager) is Instance
    for variable in leaves(call.first):
        if type(variable) is Variable and variable.allocation not in averager.slots:
            shadow = Variable(walk.allocate(call.site), variable.dtype, variable.shape)
            walk.heap.write(averager, variable.allocation, shadow)
    return UNKNOWN


@model("ExponentialMovingAverage: average", takes="var")
def _average(walk: Walk, call: Call) -> Value:
    averager, variable = call.receiver, call.first
    assert type(averager) is Instance
    return averager.slots.get(variable.allocation, UNKNOWN) if type(variable) is Variable else UNKNOWN


@model("tf: TensorSpec")
def _spec(walk: Walk, call: Call) -> Value:
    dtype = named_dtype(call.get("dtype")) if call.get("dtype") or call.is_open else "float32"
    return Spec(dtype, as_dims(call.get("shape")))


@model("tf: TensorArray")
def _tensor_array(walk: Walk, call: Call) -> Value:
    return TensorArray(named_dtype(call.get("dtype")), call.site)


@model("TensorArray: *")
def _tensor_array_method(walk: Walk, call: Call) -> Value:
    array = call.receiver
    assert type(array) is TensorArray
    result = walk.tensor(
        call.site, call.values, "int32" if call.method == "size" else array.dtype, may_fold=False
    )
    return array if call.method in ("write", "unstack", "scatter", "split", "identity") else result


@model("tf: GradientTape")
def _tape(walk: Walk, call: Call) -> Value:
    tape = new_object(walk, call, "GradientTape")
    older = (value for value in walk.frame.scope.slots.values() if type(value) in (Tensor, Unknown))
    walk.heap.write(tape, OLDER_LOCALS, Items(tuple(older), is_exact=False))
    return tape


@model("GradientTape: __enter__ _push_tape reset")
def _restart_tape(walk: Walk, call: Call) -> Value:
    assert type(call.receiver) is Instance
    walk.heap.write(call.receiver, QUESTIONS, UNKNOWN)
    return UNKNOWN


def _note_question(walk: Walk, call: Call) -> None:
    tape = call.receiver
    if type(tape) is Instance and type(asked := tape.slots.get(QUESTIONS)) is Items:
        question = Unknown(op=walk.op("op", call.site, []))
        walk.heap.write(tape, QUESTIONS, replace(asked, values=(*asked.values[:1], question)))
        walk.second_pass_reasons += any(map(tape.predates, walk.context.all(Loop)))


@model("GradientTape: watch")
def _watch(walk: Walk, call: Call) -> Value:
    for tensor in list(leaves(call.first)):
        if type(tensor) is Tensor:
            watch(walk, tensor, call.site)
    return NONE


@model("GradientTape: gradient jacobian batch_jacobian")
def _gradient(walk: Walk, call: Call) -> Value:
    walk.second_pass_reasons += call.method != "gradient"
    _note_question(walk, call)
    sources = call.get("sources") or call.get("source") or UNKNOWN

    def gradient(source: Value) -> Value:
        is_one = type(source) is Variable or is_one_tensor(source)
        # A gradient may be None, so it is not surely one tensor.
        dtype = dtype_of(source) if is_one else None
        result = walk.tensor(call.site, [], dtype, certainty=Certainty.TENSOR_OR_NEST, may_fold=False)
        return result if is_one else result.marked([MAY_BE_SEQUENCE])

    return rebuilt(walk, sources, call.site, gradient) if type(sources) is Container else gradient(sources)


@model(
    "tf.random.Generator: from_seed from_non_deterministic_state from_state from_key_counter",
    "tf.random: Generator",
)
def _generator(walk: Walk, call: Call) -> Value:
    generator = replace(new_object(walk, call, "Generator"), api="tf.random.Generator")
    walk.start_runtime(call.site)
    walk.emit(Build(call.site, walk.context, generator, "weights"))
    return generator


@model("keras.random: SeedGenerator")
def _seed_generator(walk: Walk, call: Call) -> Value:
    generator = new_object(walk, call, "SeedGenerator")
    walk.emit(Build(call.site, walk.context, generator, "weights"))
    return generator


@model("Generator: normal uniform truncated_normal binomial")
def _draw(walk: Walk, call: Call) -> Value:
    shape = shapes.concrete(as_dims(call.get("shape")))
    return walk.tensor(call.site, call.values, shape=shape, may_fold=False)


@model("tf: init_scope")
def _init_scope(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "InitScope")


@model("tf.compat.v1: get_default_graph")
def _default_graph(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Graph")


@model("Graph: as_default", "Session: as_default")
def _as_default(walk: Walk, call: Call) -> Value:
    return call.receiver


@model("Strategy: scope", "?: scope")
def _scope(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "StrategyScope")


@model("Strategy: run experimental_run_v2", "?: run experimental_run_v2", takes="fn args kwargs")
def _run_replicas(walk: Walk, call: Call) -> Value:
    function = call.get("fn") or UNKNOWN
    is_callback = definition_of(function) is not None or type(function) is GraphFunction
    if not is_callback and call.name.startswith("?"):
        return unmodelled(walk, call)
    arguments = call.given("args")
    items = exact_items(arguments)
    inner = call.passing(*(_for_replica(walk, item, call.site) for item in items or ()))
    inner.rest = UNKNOWN if arguments is not None and items is None else None
    keywords = call.given("kwargs")
    if type(keywords) is Container:
        inner.keywords = {
            key: _for_replica(walk, value, call.site) for key, value in keywords.entries() if type(key) is str
        }
    inner.has_unknown_keywords = keywords is not None and type(keywords) is not Container
    context = walk.context.inside(Block(walk.tick(), call.site, "replica", call.receiver))
    with walk.within(replace(context, autograph=context.trace is not None)):
        walk.call(function, inner)
    return unknown(frozenset([SYMBOLIC] if walk.context.graph else []))


def _for_replica(walk: Walk, value: Value, site: Site) -> Value:
    """Each replica gets its own copy of the lists and dicts in its arguments."""
    return map_nest(walk, value, site, _local_part, ("list", "tuple", "dict"))


def _local_part(value: Value) -> Value:
    if type(value) is Tensor and (value.argument_of or PER_REPLICA in value.marks):
        return replace(value, argument_of=None, marks=value.marks - {PER_REPLICA})
    return value


@model("Strategy: experimental_distribute_dataset")
def _distribute(walk: Walk, call: Call) -> Value:
    return _distributed(walk, call, call.first)


def _distributed(walk: Walk, call: Call, dataset: Value) -> Value:
    """With one replica, the elements stay plain tensors. Only a list of devices tells that there are more."""
    strategy = call.receiver
    is_mirrored = type(strategy) is Instance and strategy.api == "tf.distribute.MirroredStrategy"
    devices = exact_items(strategy.call.get("devices")) if type(strategy) is Instance else None
    if type(dataset) is not Dataset or not is_mirrored or len(devices or ()) < 2:
        return dataset
    element = each_tensor(walk, dataset.element, call.site, lambda tensor: tensor.marked([PER_REPLICA]))
    return replace(dataset, element=element)


@model("Strategy: distribute_datasets_from_function")
def _distribute_from_function(walk: Walk, call: Call) -> Value:
    return _distributed(walk, call, walk.call(call.first, call.passing(UNKNOWN)))


@model("Strategy: reduce gather")
def _reduce_replicas(walk: Walk, call: Call) -> Value:
    return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)


@attribute_model("Loaded")
def _signatures(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    if name != "signatures":
        return None
    signature = Instance(walk.allocate(site), None, "", "Signature", Call(site, receiver=owner))
    return Container(walk.allocate(site), "dict", slots={ITEMS: Items((signature,), is_exact=False)})
