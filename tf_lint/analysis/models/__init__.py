"""What libraries do with the values and callbacks that they are given: a small function for each."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import KerasValueAttribute, LibraryAttribute, LibraryCall
from tf_lint.analysis.marks import (
    AMONG_LAYERS,
    KERAS_3_TENSOR,
    NOT_TF_DATA,
    SYMBOLIC,
    VERSION,
    carried,
)
from tf_lint.analysis.models import (  # noqa: F401  Importing them fills the registry.
    batches,
    command_line,
    containers,
    control_flow,
    datasets,
    decoding,
    exporting,
    graph_functions,
    hidden_state,
    host,
    introspection,
    keras_layers,
    keras_objects,
    keras_tensors,
    keras_training,
    numpy_arrays,
    ops,
    python_builtins,
    settings,
    signatures,
    sorting,
    standard_library,
    static_shapes,
    tensor_members,
    tensorflow_objects,
    text_and_files,
    unseen_keras,
)
from tf_lint.analysis.models.registry import (
    ATTRIBUTE_MODELS,
    BUILTIN_FAMILIES,
    METHOD_FAMILIES,
    MODELS,
    Declared,
    Model,
    unmodelled,
)
from tf_lint.analysis.objects import (
    Array,
    ConcreteFunction,
    Container,
    Decorated,
    GraphFunction,
    Instance,
    Variable,
    leaves,
    with_contents,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    Api,
    Dataset,
    DatasetIterator,
    Member,
    Shape,
    Tensor,
    TensorArray,
    Value,
    is_keras_3_tensor,
    is_presumed,
    is_symbolic,
    scalar_kind,
)
from tf_lint.analysis.walk.state import Walk

_FAMILIES: dict[type, str] = {
    Array: "ndarray",
    ConcreteFunction: "ConcreteFunction",
    Dataset: "Dataset",
    DatasetIterator: "DatasetIterator",
    Decorated: "Decorated",
    GraphFunction: "GraphFunction",
    Shape: "TensorShape",
    Tensor: "Tensor",
    TensorArray: "TensorArray",
    Variable: "Variable",
}
_LIBRARIES_WITH_MAP = frozenset(
    {
        "concurrent",
        "dask",
        "datasets",
        "grain",
        "multiprocessing",
        "pandas",
        "polars",
        "pyspark",
        "ray",
        "torch",
    }
)
_NOT_FOR_ATTRIBUTES = frozenset([AMONG_LAYERS, KERAS_3_TENSOR])
"""These pass to the items of a loop, by the route that attributes share."""
_UNMODELLED = Declared(unmodelled)
_RESHAPE = Declared(batches.reshape_unknown, takes=("shape",))
_HARMLESS_WITH_STALE_TENSORS = tables.Names(
    "isinstance hasattr getattr len type id",
    "tf: is_tensor is_symbolic_tensor type_spec_from_value TensorSpec.from_tensor",
    # These only hold what they are given, as a literal does.
    "dict dict.update collections.OrderedDict types.SimpleNamespace NamedTupleType.__call__",
)


def family_of(value: Value) -> str:
    if type(value) is Container:
        return value.kind
    if type(value) is Instance:
        # A library's class may only share its name with one that is modelled.
        return "?" if value.role in _FAMILIES.values() else value.role or "?"
    return "str" if scalar_kind(value) == "str" else _FAMILIES.get(type(value), "?")


def _bind_function(walk: Walk, callee: Api, call: Call) -> Declared:
    call.name, call.path, call.method = callee.name, callee.path, callee.name.rpartition(".")[2]
    if callee.name.startswith("keras."):
        call.keras = walk.world.keras(callee.path)
    is_another_backends = callee.name.startswith("keras.ops.") and not walk.world.keras_traces
    declared = _UNMODELLED if is_another_backends else _function_model(callee.name)
    call.bind(signatures.of_function(call, declared))
    call.sets, call.mutates = declared.sets, declared.mutates
    return declared


def _bind_method(receiver: Value, method: str, call: Call) -> Declared:
    family = family_of(receiver)
    if is_presumed(receiver) and f"?.{method}" in MODELS:
        family = "?"  # a strategy or a Dataset, say
    call.name, call.method, call.receiver = f"{family}.{method}", method, receiver
    if type(receiver) is Instance:
        call.keras = receiver.keras
    inherited = MODELS.get(f"Layer.{method}") if family == "Model" else None
    declared = MODELS.get(call.name) or inherited or MODELS.get(f"{family}.*") or _UNMODELLED
    declared = _RESHAPE if call.name == "?.reshape" else declared
    call.bind(signatures.of_method(call, family, declared))
    call.sets, call.mutates = declared.sets, declared.mutates
    return declared


def call(walk: Walk, callee: Value, call: Call) -> Value:
    """Binds the call's arguments to their parameters, runs its model, and tells the rules."""
    if type(callee) is Api:
        run = _bind_function(walk, callee, call).run
        # One that gets a library's function, as `partial(tf.function)` does, may stand for it.
        is_unrelated = not callee.name.startswith(("tf.", "keras.")) and type(call.first) is not Api
    else:
        assert type(callee) is Member
        run = _bind_method(callee.owner, callee.name, call).run
        family = call.name.partition(".")[0]
        is_unrelated = family in BUILTIN_FAMILIES or (family == "?" and run in (unmodelled, _RESHAPE.run))
    _check_tensors(walk, call)
    outer, walk.library_call = walk.library_call, call
    result = keras_tensors.adjusted(walk, call, run(walk, call))
    walk.library_call = outer
    if run is unmodelled and not walk.context.graph:
        result = keras_tensors.past_unseen_code(call, result)
    # An op's result is a tensor whatever went in.
    if type(result) is not Tensor and (
        marks := carried("any_call", callee, *map(with_contents, call.values))
    ):
        result = result.marked(marks)
    if VERSION in callee.marks:
        result = result.marked([VERSION])
    if walk.context.trace or not is_unrelated or is_keras_3_tensor(call.first):
        walk.emit(LibraryCall(call.site, walk.context, call, result))
    for model in unseen_keras.models_among(call.receiver):
        on_one = replace(call)
        _bind_method(model, call.method, on_one)
        walk.emit(LibraryCall(call.site, walk.context, on_one, result))
    return result


def _check_tensors(walk: Walk, call: Call) -> None:
    for value in (call.receiver, *call.values):
        for leaf in leaves(value, 1) if type(value) is Container and value is not call.receiver else (value,):
            if type(leaf) is Tensor and leaf.marks and call.name not in _HARMLESS_WITH_STALE_TENSORS:
                walk.use(leaf, call.site)


@cache
def _function_model(name: str) -> Declared:
    if name.rpartition(".")[0] in METHOD_FAMILIES:
        return _UNMODELLED  # `list.append(rows, x)` has the name of a method's model, but no receiver
    return MODELS.get(name) or Declared(_general_model(name))


def _general_model(name: str) -> Model:
    library = name.partition(".")[0]
    if library in ("tf", "keras"):
        if tables.op(name):
            return ops.apply
        if name.startswith("keras.applications.") and name.rpartition(".")[2][0].isupper():
            return keras_training.load_model
        if tables.keras_role(name):
            return keras_objects.construct
        return datasets.source if datasets.is_source(name) else tensorflow_objects.construct_or_call
    if library == "numpy":
        return host.draw if name.startswith("numpy.random.") else numpy_arrays.apply
    if library in ("random", "secrets"):
        return host.draw
    return _foreign if library in _LIBRARIES_WITH_MAP else unmodelled


def _foreign(walk: Walk, call: Call) -> Value:
    return unmodelled(walk, call).marked([NOT_TF_DATA])


def attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value:
    if type(owner) is Instance and owner.role:
        walk.emit(LibraryAttribute(site, walk.context, owner, name))
    elif unseen_keras.is_from_keras_3(owner):
        walk.emit(KerasValueAttribute(site, walk.context, owner, name))
    read = ATTRIBUTE_MODELS.get(family_of(owner)) or ATTRIBUTE_MODELS.get(getattr(owner, "api", ""))
    if read and (value := read(walk, owner, name, site)):
        return keras_tensors.adjusted_attribute(owner, name, value)
    marks = carried("part", owner) - _NOT_FOR_ATTRIBUTES
    member = Member(owner, name, marks=marks | {SYMBOLIC} if is_symbolic(owner) else marks)
    return keras_tensors.adjusted_attribute(owner, name, unseen_keras.attribute(walk, member, site))
