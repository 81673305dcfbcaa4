"""Into and out of graph code: what `tf.function` does with a call, its arguments and its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Invocation, Trace, TraceKind
from tf_lint.analysis.events import GraphCall, Replay, TraceEnd
from tf_lint.analysis.marks import (
    DIVERSE,
    FIXED_SHAPE,
    PYTHON_VALUE,
    SYMBOLIC,
    Carried,
    Output,
    Rankless,
    Varies,
)
from tf_lint.analysis.objects import (
    Array,
    ConcreteFunction,
    Container,
    GraphFunction,
    HeapObject,
    Variable,
    exact_items,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import dtype_of, length_changes
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    OneOf,
    Scalar,
    Spec,
    Tensor,
    Unknown,
    Value,
    is_false,
    marks_in,
    scalar_kind,
)
from tf_lint.analysis.walk.binding import by_parameter
from tf_lint.analysis.walk.iteration import rebuilt
from tf_lint.analysis.walk.state import Walk

MOST_TRACES = 6
DEEPEST_NEST = 3


def new_trace(
    walk: Walk, site: Site, kind: TraceKind, reason: str, target: Value, has_caller: bool = True
) -> Trace:
    return Trace(
        walk.tick(), site, kind, reason, target, walk.context, call_site=site if has_caller else None
    )


def run_trace(
    walk: Walk, trace: Trace, action: Callable[[], Value], autograph: bool, xla: Site | None = None
) -> Value:
    outer = walk.context
    walk.context = replace(
        outer.inside(trace),
        trace=outer.graph or trace,
        autograph=autograph,
        xla=xla or outer.xla,
        is_lifted=False,
    )
    try:
        trace.result = action()
        walk.emit(TraceEnd(trace.site, walk.context, trace))
    finally:
        walk.context = outer
        trace.is_finished = True
    return trace.result


def run_on_host(walk: Walk, callee: Value, call: Call, as_numpy: bool = False) -> Value:
    """Walks a function that the graph calls back as ordinary Python, on real values."""

    def real(value: Value) -> Value:
        if type(value) is not Tensor:
            return value
        return (
            Array(walk.allocate(call.site))
            if as_numpy
            else Tensor(None, value.dtype, certainty=value.certainty)
        )

    invocations = tuple(each for each in walk.context.regions if type(each) is Invocation)
    with walk.within(
        replace(walk.context, regions=invocations, trace=None, autograph=False, xla=None, is_lifted=False)
    ):
        return walk.call(callee, _converted(walk, call, real))


def opaque_result(walk: Walk, call: Call) -> Tensor:
    result = walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST)
    result.is_constant = False
    return result


def _converted(walk: Walk, call: Call, convert: Callable[[Value], Value]) -> Call:
    converted = call.with_positional([convert(each) for each in call.positional])
    converted.keywords = {name: convert(each) for name, each in call.keywords.items()}
    converted.rest = call.rest and convert(call.rest)
    return converted


def with_placeholders(walk: Walk, call: Call, owner: Trace | None = None) -> Call:
    return _converted(walk, call, lambda each: as_placeholder(walk, each, call.site, owner))


def as_placeholder(
    walk: Walk, value: Value, site: Site, owner: Trace | None = None, depth: int = DEEPEST_NEST
) -> Value:
    """An argument as the traced function sees it."""
    graph = walk.context.graph
    match value:
        case Tensor():
            if value.trace is not None:
                walk.use(value, site)
            return Tensor(
                graph, value.dtype, value.shape, value.certainty, marks=frozenset(value.marks_of(Rankless))
            )
        case Array() | Spec():
            return Tensor(graph, value.dtype, value.shape)
        case Container(kind="list" | "tuple" | "dict") if depth:
            copy = rebuilt(walk, value, site, lambda each: as_placeholder(walk, each, site, owner, depth - 1))
            copy.argument_of = owner
            return copy
        case Unknown() if depth == DEEPEST_NEST and PYTHON_VALUE not in value.marks:
            return Tensor(graph, certainty=Certainty.PRESUMED)
        case Const() | Scalar():
            return replace(value, marks=value.marks & {DIVERSE})
        case OneOf() if any(isinstance(each, Tensor | Array) for each in value.options):
            return UNKNOWN
    return value


def as_output(walk: Walk, value: Value, site: Site, depth: int = DEEPEST_NEST) -> Value:
    """What a graph's result is to the code that ran the graph."""
    graph = walk.context.graph
    if type(value) is Container and depth:
        return rebuilt(walk, value, site, lambda each: as_output(walk, each, site, depth - 1))
    if isinstance(value, Tensor | Variable | Array):
        shape = value.shape if graph else shapes.concrete(value.shape)
        certainty = (
            Certainty.TENSOR_OR_NEST
            if type(value) is Tensor and value.certainty is not Certainty.TENSOR
            else Certainty.TENSOR
        )
        return Tensor(graph, value.dtype, shape, certainty, marks=frozenset(value.marks_of(Carried)))
    if scalar_kind(value):
        return Tensor(graph, dtype_of(value), ())
    return (
        Tensor(graph, certainty=Certainty.TENSOR_OR_NEST)
        if isinstance(value, Unknown) and SYMBOLIC in value.marks
        else value
    )


def call_graph_function(walk: Walk, function: GraphFunction, call: Call) -> Value:
    walk.second_pass_reasons += 1
    if walk.runs_functions_eagerly and not walk.context.trace:
        if definition := function.definition:
            walk.entry_points.run_eagerly.add(definition.node)
        return walk.call(function.function, call)
    arguments = by_parameter(function.function, call)
    walk.emit(GraphCall(call.site, walk.context, function, call, arguments))
    if not walk.context.trace:
        walk.start_runtime(call.site)
    return _outputs(walk, function, trace_for(walk, function, call), call)


def call_concrete_function(walk: Walk, concrete: ConcreteFunction, call: Call) -> Value:
    arguments = by_parameter(concrete.source.function, call)
    walk.emit(GraphCall(call.site, walk.context, concrete.source, call, arguments, concrete))
    walk.emit(Replay(call.site, walk.context, concrete.trace))
    return _outputs(walk, concrete.source, concrete.trace, call)


def _outputs(walk: Walk, function: GraphFunction, trace: Trace, call: Call) -> Value:
    walk.op_count += walk.context.graph is not None
    result = as_output(walk, trace.result, call.site)
    varying = [mark for mark in marks_in(call.values) if type(mark) is Varies]
    outputs = exact_items(result)
    if outputs and len(outputs) > 1 and walk.context.block("tape"):
        moment = walk.tick()
        marked = (
            each.marked([Output(moment, position, function.name)]) for position, each in enumerate(outputs)
        )
        return walk.sequence(call.site, "tuple", marked)
    return result.marked(varying)


def trace_for(walk: Walk, function: GraphFunction, call: Call, has_caller: bool = True) -> Trace:
    """The trace that serves a call: an earlier one if the arguments are alike, or else a new one."""
    arguments = by_parameter(function.function, call)
    key: Hashable = (
        () if function.signature else tuple((name, _key(each)) for name, each in arguments.items())
    )
    earlier = function.traces.get(key)
    if earlier is None and len(function.traces) >= MOST_TRACES:
        return next(reversed(function.traces.values()))
    if earlier is not None and earlier.is_finished:
        walk.emit(Replay(call.site, walk.context, earlier))
        return earlier

    site = function.allocation.site
    trace = new_trace(walk, site, "function", "`tf.function` traces", function.function)
    trace.wrapper, trace.is_first = function, not function.traces
    trace.call_site = call.site if has_caller else None
    function.traces[key] = trace

    def run() -> Value:
        inputs = _inputs(walk, function, call, trace)
        trace.parameters = by_parameter(function.function, inputs)
        trace.unknown_argument = inputs.rest
        return walk.call(function.function, inputs)

    run_trace(
        walk,
        trace,
        run,
        not is_false(function.options.get("autograph")),
        site if function.is_compiled else None,
    )
    return trace


def _inputs(walk: Walk, function: GraphFunction, call: Call, trace: Trace) -> Call:
    specs = exact_items(function.signature)
    if specs is not None:
        return call.passing(*(_from_spec(walk, each, call.site) for each in specs))
    if function.signature is not None:
        return Call(call.site, rest=Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST))
    inputs = with_placeholders(walk, call, trace)
    if trace.origin.trace is None and not function.relaxes_shapes:
        for real, placeholder in zip(call.values, inputs.values, strict=True):
            if isinstance(real, Tensor | Array):
                placeholder.marks |= {FIXED_SHAPE}
    if function.relaxes_shapes and not trace.is_first:
        first = next(iter(function.traces.values())).parameters
        originals = by_parameter(function.function, call)
        for name, value in by_parameter(function.function, inputs).items():
            _relax(value, first.get(name), bool(length_changes(originals[name])))
    return inputs


def _from_spec(walk: Walk, spec: Value, site: Site) -> Value:
    is_known = isinstance(spec, Spec | Container)
    return (
        as_placeholder(walk, spec, site)
        if is_known
        else Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST)
    )


def _relax(placeholder: Value, earlier: Value | None, resizes: bool) -> None:
    """With `reduce_retracing`, a size that has changed is None from then on."""
    if type(placeholder) is not Tensor or type(earlier) is not Tensor:
        return
    new, old = placeholder.shape, earlier.shape
    if shapes.conflict(new, old) and len(new) == len(old):
        placeholder.shape = tuple(
            a if a == b or "?" in (a, b) else None for a, b in zip(new, old, strict=True)
        )
    elif resizes and shapes.rank(new) == 1:
        placeholder.shape = (None,)


def _key(value: Value, depth: int = DEEPEST_NEST) -> Hashable:
    """Equal for arguments that are not known to need a trace each."""
    if length_changes(value) or (type(value) is Scalar and any(value.marks_of(Varies))):
        return object()
    match value:
        case Const():
            return (value.value,)
        case Tensor() | Array() | Variable() | Spec():
            return value.shape
        case Container(kind="list" | "tuple" | "dict"):
            return tuple(_key(each, depth - 1) for each in value.contents.values) if depth else None
        case HeapObject():
            return value
    return None
