"""Every private name of TensorFlow and Keras that the probe relies on. No other module may use one."""

from __future__ import annotations

import functools
import inspect
import os
import re
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import tensorflow as tf

from runtime_checker.probe import frames
from runtime_checker.probe.events import Place
from runtime_checker.probe.privacy import literal

_VERSION = getattr(tf, "__version__", "")
_OLDEST_VERSION = (2, 15)


class UnsupportedTensorFlowError(RuntimeError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the runtime checker's hooks do not fit TensorFlow {_VERSION or 'of unknown version'}: "
            f"{cause}. Use TensorFlow 2.15 or newer; if this one is, upgrade tf-lint"
        )


def _private(path: str) -> Any:
    module, _, names = f"tensorflow.{path}".partition(":")
    try:
        return functools.reduce(getattr, filter(None, names.split(".")), import_module(module))
    except (ImportError, AttributeError):
        raise UnsupportedTensorFlowError(f"it has no `{module}.{names}`".replace(".`", "`")) from None


@dataclass(frozen=True)
class Target:
    """An attribute to patch."""

    owner: Any
    name: str


def _target(path: str, *parameters: str) -> Target:
    owner, _, name = path.rpartition("/")
    found = _private(f"{owner}.{name}" if ":" in owner else f"{owner}:{name}")
    if list(inspect.signature(found).parameters)[: len(parameters)] != list(parameters):
        raise UnsupportedTensorFlowError(f"`{name}` does not take ({', '.join(parameters)})")
    return Target(_private(owner), name)


if tuple(map(int, re.findall(r"\d+", _VERSION)[:2])) < _OLDEST_VERSION:
    raise UnsupportedTensorFlowError("it is too old")

_POLYMORPHIC = "python.eager.polymorphic_function"
_FUNCTION = f"{_POLYMORPHIC}.polymorphic_function:Function"
_CONCRETE = f"{_POLYMORPHIC}.concrete_function:ConcreteFunction"

MAKE_FUNCTION = _target(f"{_FUNCTION}/__init__")
CALL_FUNCTION = _target(f"{_FUNCTION}/__call__")
CALL_CONCRETE = _target(f"{_CONCRETE}/__call__")
RUN_GRAPH = _target(f"{_CONCRETE}/_call_flat", "self", "tensor_inputs", "captured_inputs")
TRACE = _target(
    f"{_POLYMORPHIC}.tracing_compilation/_create_concrete_function",
    *("function_type", "type_context", "func_graph", "tracing_options"),
)
CONVERT = _target("python.autograph.impl.api/_convert_actual", "entity")
GRADIENT = Target(tf.GradientTape, "gradient")
MAKE_DATASET = _target("python.data.ops.dataset_ops:DatasetV2/__init__", "self", "variant_tensor")
ITERATE = _target("python.data.ops.iterator_ops:OwnedIterator/_create_iterator", "self", "dataset")
DEPRECATE = _target("python.util.deprecation/_log_deprecation")
# TensorFlow means to drop its converter, and the other hooks do not need it.
CONVERT_TO_TFLITE = (
    _target("lite.python.lite:TFLiteConverterBase/_convert_and_export_metrics")
    if hasattr(getattr(tf, "lite", None), "TFLiteConverter")
    else None
)
NOTE_TRACING = _target(f"{_POLYMORPHIC}.polymorphic_function:_FrequentTracingDetector/called_with_tracing")
MAKE_VARIABLE = _target("python.ops.resource_variable_ops:BaseResourceVariable/__init__")
ADD_OP = _target("python.framework.ops:Graph/_create_op_helper", "self", "op")
START_RUNTIME = _target("python.eager.context:Context/ensure_initialized")

TENSORFLOW_FOLDER = os.path.dirname(tf.__file__) + os.sep
FUNCTION_CLASS = _private(_FUNCTION)
_MethodTarget = _private(f"{_POLYMORPHIC}.tf_method_target:TfMethodTarget")
_make_context = _private(f"{_POLYMORPHIC}.function_context:make_function_context")
_types = _private("core.function.trace_type.default_types")
_eager_context = _private("python.eager.context")
_traceback_utils = _private("python.util.traceback_utils")
_source_lines = _private("python.util.tf_inspect:getsourcelines")
_EagerTensor = _private("python.framework.ops:EagerTensor")
_tapes = _private("python.eager.record")
# Where `Model` is defined: in Keras 3, in Keras 2, and in Keras 2 beside Keras 3.
KERAS_MODEL_MODULES = ("keras.src.models.model", "keras.src.engine.training", "tf_keras.src.engine.training")
# The files from which Keras calls a layer, and a loss or metric; and where a loss keeps its options.
KERAS_LAYER_FILES = (os.path.join("layers", "layer.py"), os.path.join("engine", "base_layer.py"))
KERAS_COMPILE_FILES = ("compile_utils.py",)
KERAS_LOSS_OPTIONS = "_fn_kwargs"
_OWN_FILES = [
    str(Path(frames.OWN_FOLDER, "probe", name))
    for name in ("hooks.py", "keras_loops.py", "export/capture.py", "bootstrap/call_in_module.py")
]


def _names_in(code: types.CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _require(owner: Any, names: str) -> None:
    """Checks attributes that are read later. A class or module passes if its code uses the name.

    Most of these objects cannot be made without starting the runtime, which the program has yet to set up.
    """
    known = {name for name in names.split() if hasattr(owner, name)}
    if isinstance(owner, str):
        found = _private(owner)
        functions = (inspect.unwrap(member) for member in vars(found).values() if inspect.isfunction(member))
        known = set(dir(found)).union(*(_names_in(function.__code__) for function in functions))
    for name in names.split():
        if name not in known:
            label = owner.rpartition(":")[2] if isinstance(owner, str) else type(owner).__name__
            raise UnsupportedTensorFlowError(f"its `{label}` has no `{name}`")


_require(
    tf.function(lambda: None),
    "_function_cache _default_values _function_type _jit_compile _autograph _reduce_retracing "
    "_experimental_autograph_options",
)
_require(NOTE_TRACING.owner(), "_total_warning_count")
_require(TRACE.owner.TracingOptions(), "function_cache scope_type")
_require("python.autograph.impl.api", "ag_source_map ag_error_metadata")
_require("core.function.trace_type.default_types:Weakref", "_ref")
_require(f"{_POLYMORPHIC}.atomic_function:AtomicFunction", "graph")
_require("python.framework.ops:Graph", "_get_function _functions _add_function_recursive")
_require("python.framework.ops:Operation", "_is_stateful")
_require("python.framework.ops:EagerTensor", "_shape_tuple")
_require("python.ops.resource_variable_ops:BaseResourceVariable", "_unique_id")
_require("python.data.ops.dataset_ops:DatasetV2", "_inputs _functions")
_require("python.data.ops.shuffle_op:_ShuffleDataset", "_buffer_size _seed _seed2 _reshuffle_each_iteration")
_require("python.data.ops.repeat_op:_RepeatDataset", "_count")
_require("python.data.ops.iterator_ops:OwnedIterator", "_dataset")
_require("python.eager.context:Context", "_initialized _memory_growth_map _virtual_device_map op_callbacks")
_require("core.function.polymorphism.function_cache:FunctionCache", "_primary _dispatch_dict")
_require("python.data.ops.cache_op:CacheDataset", "_filename")
_require("python.ops.summary_ops_v2:_ResourceSummaryWriter", "_closed")
_require("python.pywrap_tfe", "TFE_Py_FastPathExecute TFE_Py_Execute")
_require(_FUNCTION, "_no_variable_creation_config")
_require("python.data.ops.structured_function:StructuredFunctionWrapper", "_func _input_structure")
_require(_traceback_utils, "_EXCLUDED_PATHS")


# Functions.


def _cell(function: Any, name: str) -> Any:
    code = getattr(function, "__code__", None)
    if code is None or name not in code.co_freevars:
        return None
    return function.__closure__[code.co_freevars.index(name)].cell_contents


def layers_of(target: Any) -> Iterator[Any]:
    """Yields a callable, then what it wraps, through decorators, methods and partials."""
    for _ in range(64):
        yield target
        if isinstance(target, types.MethodType):
            target = target.__func__
        elif isinstance(target, functools.partial):
            target = target.func
        elif isinstance(target, FUNCTION_CLASS):
            target = target.python_function
        elif "__wrapped__" in getattr(target, "__dict__", ()):
            target = target.__wrapped__
        else:
            return


def is_tf_function(value: object) -> bool:
    return isinstance(value, FUNCTION_CLASS)


def is_decorated_method(layer: object) -> bool:
    return isinstance(layer, types.MethodType) and isinstance(layer.__self__, _MethodTarget)


def plain_callable(function: Any) -> Callable[..., Any]:
    """Returns the Python behind a `tf.function`, free of AutoGraph and holding its instance strongly."""
    for layer in layers_of(function.python_function):
        if is_tf_function(layer) and layer is not function.python_function:
            break  # A partial or a decorator of the user's lies around it, and must stay.
        if is_decorated_method(layer) and layer.__self__.target is not None:
            return types.MethodType(layer.__func__, layer.__self__.target)
    plain: Callable[..., Any] = function.python_function
    return plain


def data_callback(body: Any) -> Any:
    """Returns the user's callback, if `body` is the function that `tf.data` traces on its behalf."""
    if getattr(body, "__qualname__", "").endswith("trace_tf_function.<locals>.wrapped_fn"):
        return getattr(_cell(_cell(body, "wrapper_helper"), "self"), "_func", None)
    return None


def replicated_function(body: Any) -> Any:
    """Returns the user's `tf.function`, if `body` is what MirroredStrategy traces in its place."""
    if getattr(body, "__qualname__", "") == "call_for_each_replica.<locals>.wrapped_fn":
        return _cell(body, "fn")
    return None


_KERAS_STEP = re.compile(
    r"make_(train|test)_function\.<locals>\.(?:\w+_function|one_step_on_data)$"
    r"|make_(predict)_function\.<locals>\.(?:predict_function|one_step_on_data_distributed|multi_step_on_data)$"
)


def keras_step(body: Any) -> Any:
    """Returns the model's `train_step`, `test_step` or `predict_step`, if Keras made `body` to run it."""
    name = getattr(body, "__qualname__", "")
    if name.endswith("._make_function.<locals>.one_step_on_data"):
        return _cell(body, "step_function")
    if match := _KERAS_STEP.search(name):
        return getattr(_cell(body, "self"), f"{match[1] or match[2]}_step", None)
    return None


def maker_frame() -> types.FrameType | None:
    """Inside `Function.__init__`, finds the frame that asked for the `tf.function`."""
    machinery = ("polymorphic_function.py", "deprecation.py")
    for frame in frames.outward(sys._getframe()):
        filename = frame.f_code.co_filename
        if not filename.startswith(frames.OWN_FOLDER) and not filename.endswith(machinery):
            return frame
    return None


def function_being_traced(options: Any) -> Any:
    function = running_function()
    return function if function is not None and function._function_cache is options.function_cache else None


def running_function() -> Any:
    """TensorFlow does not say whose trace or warning it is, but the `tf.function` is a few frames up."""
    for frame in frames.outward(sys._getframe()):
        if frame.f_code.co_filename.endswith("polymorphic_function.py"):
            function = frame.f_locals.get("self")
            if isinstance(function, FUNCTION_CLASS):
                return function
    return None


def warnings_logged(detector: Any) -> int:
    return int(detector._total_warning_count)


def default_values(function: Any) -> dict[str, Any]:
    return dict(function._default_values or {})


def cached_graphs(function: Any) -> list[Any]:
    """Lists its concrete functions. Asking for them traces nothing."""
    return list(function._function_cache.values())


def cached_types(function: Any) -> list[Any]:
    return [concrete.function_type for concrete in cached_graphs(function)]


def parameter_names(function: Any) -> list[str]:
    return list(function._function_type.parameters)


def options_of(function: Any) -> dict[str, Any]:
    """Returns the keywords that make `tf.function` trace as this one does."""
    return {
        "input_signature": function.input_signature,
        "autograph": function._autograph,
        "reduce_retracing": function._reduce_retracing,
        "experimental_autograph_options": function._experimental_autograph_options,
    }


def turn_xla_off(function: Any) -> None:
    function._jit_compile = function._jit_compile and False


def asks_for_xla(function: Any) -> bool:
    return bool(function._jit_compile)


# Traces.


@dataclass(frozen=True)
class TraceContext:
    """What TensorFlow keys a trace on besides its arguments. It holds none of TensorFlow's objects."""

    may_create_variables: bool
    replica: str
    exporting: bool
    other: str


def trace_context(options: Any) -> TraceContext:
    context = _make_context().context
    return TraceContext(
        options.scope_type.name != "NO_VARIABLE_CREATION",
        repr(([hash(device) for device in context.device_functions], context.in_cross_replica_context)),
        context.variable_policy is not None,
        repr((id(context.parent_graph), [*map(id, context.colocation_stack)], context.xla_context_id)),
    )


def parameter_types(function_type: Any) -> dict[str, Any]:
    return {name: parameter.type_constraint for name, parameter in function_type.parameters.items()}


def keyword_only_names(function_type: Any) -> set[str]:
    return {name for name, taken in function_type.parameters.items() if taken.kind is taken.KEYWORD_ONLY}


def members(trace_type: Any) -> tuple[str, dict[str, Any]] | None:
    """Returns a container's name, and its members by the text that selects them."""
    if isinstance(trace_type, _types.Attrs):
        trace_type = trace_type.named_attributes
    if isinstance(trace_type, _types.NamedTuple):
        names, parts = trace_type.attribute_names, trace_type.attributes.components
        return trace_type.type_name, {f".{name}": parts[index] for index, name in enumerate(names)}
    if isinstance(trace_type, _types.Dict):
        return "dict", {f"[{literal(key)}]": part for key, part in trace_type.mapping.items()}
    if isinstance(trace_type, (_types.List, _types.Tuple)):
        is_list = isinstance(trace_type, _types.List)
        parts = (trace_type.components_tuple if is_list else trace_type).components
        return "list" if is_list else "tuple", {f"[{index}]": part for index, part in enumerate(parts)}
    return None


def is_literal(trace_type: Any) -> bool:
    return isinstance(trace_type, _types.Literal)


def weak_reference(trace_type: Any) -> Callable[[], object] | None:
    return trace_type._ref if isinstance(trace_type, _types.Weakref) else None


def source_map_of(converted: Any, original: Any) -> dict[int, Place]:
    shift = 0
    if hasattr(original, "__wrapped__"):
        # AutoGraph numbers the lines of a `functools.wraps` wrapper from the function that it wraps.
        shift = original.__code__.co_firstlineno - _source_lines(original)[1]
    return {
        generated.lineno: Place(origin.loc.filename, origin.loc.lineno + shift)
        for generated, origin in converted.ag_source_map.items()
    }


def as_converted(function: Any) -> Any:
    """Lets a function pass for AutoGraph's conversion of itself."""
    function.ag_source_map = {}
    return function


# Graphs.


def enclosing_graphs() -> Iterator[Any]:
    graph = tf.compat.v1.get_default_graph()
    while graph is not None and graph.building_function:
        yield graph
        graph = graph.outer_graph


def subgraph_kind(graph: Any) -> str | None:
    name = type(graph).__name__
    return "loop" if name.startswith("While") else "branch" if name.startswith("CondBranch") else None


_CALLED_BY = {"PartitionedCall": ("f",), "If": ("then_branch", "else_branch"), "While": ("body",)}


def called_graphs(op: Any) -> list[Any]:
    """Lists the branches, loop body or function that an op runs, also in a graph that was loaded."""
    kind = op.type.removeprefix("Stateless").removeprefix("Stateful")
    called = op.get_attr("branches") if kind == "Case" else map(op.get_attr, _CALLED_BY.get(kind, ()))
    functions = (op.graph._get_function(function.name) for function in called)
    return [function.graph for function in functions if getattr(function, "graph", None)]


def share_functions(graph: Any) -> None:
    """Lets the graph that is being traced call the functions that this one can."""
    for function in graph._functions.values():
        tf.compat.v1.get_default_graph()._add_function_recursive(function)


def lines_of_op(op: Any) -> list[tuple[str, int]]:
    """Lists the lines that made the op, innermost first."""
    return [(frame.filename, frame.lineno) for frame in reversed(list(op.traceback or ()))]


def argument_names(concrete: Any) -> list[str]:
    """Names the parameter that each of the graph's input tensors belongs to."""
    types = parameter_types(concrete.function_type)
    return [name for name, part in types.items() for _ in part.flatten()]


def run_graph(concrete: Any, tensors: Sequence[Any]) -> Any:
    """Calls it with flat tensors, whatever structure its arguments have."""
    return concrete._call_flat(list(tensors), concrete.captured_inputs)


def shape_of(eager_tensor: Any) -> tuple[int, ...]:
    """Reads the shape several times faster than `.shape` does."""
    return tuple(eager_tensor._shape_tuple())


def compiles_with_xla(op: Any) -> bool:
    attributes = op.node_def.attr
    return "_XlaMustCompile" in attributes and bool(attributes["_XlaMustCompile"].b)


def is_stateful(op: Any) -> bool:
    return bool(op._is_stateful)


def is_eager_tensor(value: object) -> bool:
    return isinstance(value, _EagerTensor)


def creation_rank(variable: Any) -> int:
    """Orders variables by when they were made, since a graph lists them in no fixed order."""
    counter = str(getattr(variable, "_unique_id", "")).rpartition("_")[2]
    return int(counter) if counter.isdigit() else 0


def upstream_datasets(dataset: Any) -> list[Any]:
    return list(dataset._inputs())


def stage_kind(dataset: Any) -> str:
    """Names what a Dataset does to its input, as in `Shuffle`, `Cache` or `Map`."""
    return type(dataset).__name__.lstrip("_").removeprefix("Parallel").removesuffix("Dataset")


def repeat_count(dataset: Any) -> int | None:
    """Returns the argument of a `repeat`. It is -1 for no limit, and None if it is symbolic."""
    return int(dataset._count) if is_eager_tensor(dataset._count) else None


def reshuffles(dataset: Any) -> bool:
    """A buffer of one row, as `list_files` makes for one file, keeps the order."""
    if stage_kind(dataset) != "Shuffle" or not dataset._reshuffle_each_iteration:
        return False
    return not is_eager_tensor(dataset._buffer_size) or int(dataset._buffer_size) != 1


def shuffle_seeds(dataset: Any) -> tuple[int, ...] | None:
    """Returns the seeds of a `shuffle`: zeros if it has none, and None if they are symbolic."""
    seeds = (dataset._seed, dataset._seed2)
    return tuple(map(int, seeds)) if all(map(is_eager_tensor, seeds)) else None


def wrapped_callbacks(dataset: Any) -> list[Any]:
    """Returns what holds each callback of this stage. Its `function` is the graph."""
    return list(dataset._functions())


def callbacks_of(dataset: Any) -> list[Any]:
    return [wrapper.function for wrapper in wrapped_callbacks(dataset)]


def dataset_of(iterator: Any) -> Any:
    return getattr(iterator, "_dataset", None)


# Errors and process-wide state.


def autograph_cause(error: BaseException) -> tuple[str, list[tuple[str, int]]] | None:
    """Returns the message and the stack, innermost first, of the error that AutoGraph has wrapped."""
    metadata = getattr(error, "ag_error_metadata", None)
    if metadata is None:
        return None
    return metadata.cause_message, [(frame.filename, frame.lineno) for frame in metadata.translated_stack]


def hide_from_messages(folder: str) -> None:
    """Keeps a folder's frames out of the stacks that TensorFlow quotes, as its own are."""
    if folder not in _traceback_utils._EXCLUDED_PATHS:
        _traceback_utils._EXCLUDED_PATHS += (folder,)


class _OwnFrames(_private("python.util.tf_stack:StackTraceFilter")):  # type: ignore[misc]
    def get_filtered_filenames(self) -> frozenset[str]:
        return frozenset(_OWN_FILES).union(self.parent.get_filtered_filenames() if self.parent else ())


def hidden_from_ops() -> AbstractContextManager[None]:
    """Keeps the probe's frames out of the stack that each new op remembers."""
    return _OwnFrames()


def runtime_has_started() -> bool:
    context = _eager_context.context_safe()
    return context is not None and bool(context._initialized)


@contextmanager
def forgetting_memory_settings(context: Any) -> Iterator[None]:
    """Afterwards, `tf.config` remembers only the memory growth and limits that were set before."""
    context.list_physical_devices()  # It fills the tables.
    growth, limits = dict(context._memory_growth_map), dict(context._virtual_device_map)
    try:
        yield
    finally:
        context._memory_growth_map, context._virtual_device_map = growth, limits


def tape_is_recording() -> bool:
    return bool(_tapes.could_possibly_record())


def has_keras_mask(tensor: Any) -> bool:
    return getattr(tensor, "_keras_mask", None) is not None


_KERAS_3_LAYERS = "keras.src.layers.layer"
_KERAS_2_CALLS = ("keras.src.engine.base_layer_utils", "tf_keras.src.engine.base_layer_utils")


def keras_training_mode() -> bool | None:
    """Returns the `training` that Keras is handing down. It is None outside a layer, and for a tensor."""
    contexts = [sys.modules[name].call_context() for name in _KERAS_2_CALLS if name in sys.modules]
    contexts = [context for context in contexts if context.in_call]
    if layers := sys.modules.get(_KERAS_3_LAYERS):
        contexts += filter(None, [layers.global_state.get_global_attribute("current_call_ctx")])
    if not contexts:
        return None
    training = getattr(contexts[0], "training", None)
    return bool(training) if training is None or isinstance(training, int) else None


@contextmanager
def in_keras_training_mode(training: bool | None) -> Iterator[None]:
    """Hands a mode down to the layers that are called, as a layer around them would."""
    with ExitStack() as stack:
        for name in _KERAS_2_CALLS if training is not None else ():
            if name in sys.modules:
                stack.enter_context(sys.modules[name].call_context().enter(None, None, True, training))
        if training is not None and (layers := sys.modules.get(_KERAS_3_LAYERS)):
            context = layers.CallContext(entry_layer=None)
            context.training = training
            layers.global_state.set_global_attribute("current_call_ctx", context)
            stack.callback(layers.global_state.set_global_attribute, "current_call_ctx", None)
        yield


def checks_numerics() -> bool:
    context = _eager_context.context_safe()
    callbacks = context.op_callbacks if context else ()
    return any("CheckNumerics" in getattr(callback, "__qualname__", "") for callback in callbacks)


def tflite_ops(model: bytes) -> set[str]:
    """Names the built-in ops of a converted model, such as `READ_VARIABLE`."""
    schema = _private("lite.python.schema_py_generated")
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    root = schema.Model.GetRootAsModel(model, 0)
    return {names[root.OperatorCodes(index).BuiltinCode()] for index in range(root.OperatorCodesLength())}


# Replays.

EAGER_RUNTIME = _private("python.pywrap_tfe")
# Their ops are all safe to replay. Each module reaches the runtime through its own `pywrap_tfe`.
COMPUTING_OPS = [
    _private(f"python.ops.gen_{name}_ops") for name in ("math", "array", "nn", "resource_variable")
]
RANDOM_OPS = _private("python.ops.gen_random_ops")
STATELESS_OPS = _private("python.ops.gen_stateless_random_ops_v2")
OLD_STATELESS_OPS = _private("python.ops.gen_stateless_random_ops")
SUMMARY_OPS = _private("python.ops.gen_summary_ops")
GFile = _private("python.lib.io.file_io:FileIO")
# Holds the current thread's default writer and step.
SUMMARY_STATE = _private("python.ops.summary_ops_v2:_summary_state")
_autograph = _private("python.autograph.core.ag_ctx")
_TracingContext = _private("core.function.trace_type:InternalTracingContext")
_FuncGraph = _private("python.framework.func_graph:FuncGraph")
WRITER_IS_CLOSED = "_closed"
op_definition = _private("python.framework.op_def_registry:get")
_FILE_IO = _private("python.lib.io.file_io:_pywrap_file_io").__name__
# What changes files from C++: the module, the function, and the positions of the paths that it changes.
FILE_CHANGERS = (
    *((_FILE_IO, name, (0,)) for name in ("WritableFile", "DeleteFile", "DeleteRecursively")),
    *((_FILE_IO, name, (0,)) for name in ("CreateDir", "RecursivelyCreateDir")),
    (_FILE_IO, "CopyFile", (1,)),
    (_FILE_IO, "RenameFile", (0, 1)),
    ("tensorflow", "io.TFRecordWriter.__init__", (1,)),
)


def function_definition(name: str) -> Any:
    return _eager_context.context().get_function_def(name)


def add_function_definition(definition: Any) -> None:
    _eager_context.context().add_function_def(definition)


def definition_asks_for_xla(definition: Any) -> bool:
    return "_XlaMustCompile" in definition.attr and bool(definition.attr["_XlaMustCompile"].b)


def dataset_reaches_out(dataset: Any) -> bool:
    """Whether reading this stage of a pipeline writes files, or takes elements from a service."""
    if type(dataset).__name__ == "CacheDataset":
        path = tf.get_static_value(dataset._filename)
        return path is None or (bool(path) and not tf.io.gfile.exists(path + b".index"))
    return type(dataset).__name__.startswith(("_SnapshotDataset", "_LegacySnapshot", "_DataService"))


def trace_again(function: Any, function_type: Any) -> Any:
    """Returns a new graph of a `tf.function`, which it does not keep. The trace may create no variable."""
    options = function._no_variable_creation_config
    status = _autograph.Status.ENABLED if options.autograph else _autograph.Status.DISABLED
    with _autograph.ControlStatusCtx(status, options.autograph_options):
        trace = getattr(TRACE.owner, TRACE.name)
        return trace(function_type, _TracingContext(), _FuncGraph(options.name), options)


def trace_callback_again(wrapped: Any) -> Any:
    """Returns a new graph for one of `wrapped_callbacks`."""
    return type(wrapped)(wrapped._func, "again", input_structure=wrapped._input_structure).function


@contextmanager
def without_traces(function: Any) -> Iterator[None]:
    """Inside, a `tf.function` has no graphs. Afterwards it has those that it had before."""
    cache = function._function_cache
    before = cache._primary, cache._dispatch_dict
    cache._primary, cache._dispatch_dict = type(cache._primary)(), {}
    try:
        yield
    finally:
        cache._primary, cache._dispatch_dict = before
