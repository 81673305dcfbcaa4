"""Into and out of graph code: what `tf.function` does with a call, its arguments and its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Invocation, Loop, Trace, TraceKind
from tf_lint.analysis.events import GraphCall, GraphUse, Replay, TraceEnd
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    PYTHON_VALUE,
    SKIPPED,
    SYMBOLIC,
    Varies,
    carried,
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
    Api,
    Certainty,
    Const,
    Deferred,
    OneOf,
    Op,
    Scalar,
    Spec,
    Tensor,
    Traced,
    Unknown,
    Value,
    forced,
    is_false,
    marks_in,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk.answers import assume, truth_of
from tf_lint.analysis.walk.binding import arguments_of, by_parameter
from tf_lint.analysis.walk.choices import on_each_side
from tf_lint.analysis.walk.data_sizes import for_arguments
from tf_lint.analysis.walk.iteration import rebuilt
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import symbol_of


def new_trace(
    walk: Walk, site: Site, kind: TraceKind, reason: str, target: Value, has_caller: bool = True
) -> Trace:
    done = HeapObject(walk.allocate(site))
    return Trace(
        walk.tick(), site, kind, reason, target, walk.context, done, call_site=site if has_caller else None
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
        with walk.budget.apart(walk.limits.steps) if outer.trace is None else nullcontext():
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

    invocations = tuple(region for region in walk.context.regions if type(region) is Invocation)
    with walk.within(
        replace(walk.context, regions=invocations, trace=None, autograph=False, xla=None, is_lifted=False)
    ):
        return walk.call(callee, _converted(walk, call, real))


def opaque_result(walk: Walk, call: Call) -> Tensor:
    return walk.tensor(call.site, call.values, certainty=Certainty.TENSOR_OR_NEST, may_fold=False)


def _converted(walk: Walk, call: Call, convert: Callable[[Value], Value]) -> Call:
    converted = call.with_positional([convert(value) for value in call.positional])
    converted.keywords = {name: convert(value) for name, value in call.keywords.items()}
    converted.rest = call.rest and convert(call.rest)
    return converted


def with_placeholders(walk: Walk, call: Call, owner: Trace | None = None) -> Call:
    return _converted(walk, call, lambda value: as_placeholder(walk, value, call.site, owner))


def as_placeholder(
    walk: Walk, value: Value, site: Site, owner: Trace | None = None, depth: int = Limits.NESTING
) -> Value:
    """Returns an argument as the traced function sees it."""
    graph = walk.context.graph
    value = forced(value) if type(value) is Deferred else value
    if joined := on_each_side(walk, value, lambda side: as_placeholder(walk, side, site, owner, depth)):
        return joined
    match value:
        case Tensor():
            if value.trace is not None:
                walk.use(value, site)
            return Tensor(
                graph,
                value.dtype,
                shapes.steady(value.shape),
                value.certainty,
                argument_of=owner,
                op=walk.op("input", site, [value]),
                marks=carried("into_trace", value),
                symbol=value.symbol,
            )
        case Array() | Spec():
            return Tensor(graph, value.dtype, shapes.steady(value.shape), op=walk.op("input", site, []))
        case Container(kind="list" | "tuple" | "dict") if depth:
            copy = rebuilt(walk, value, site, lambda item: as_placeholder(walk, item, site, owner, depth - 1))
            return replace(copy, argument_of=owner)
        case Unknown() if SKIPPED in value.marks:
            # It may be a tensor or a Python value, and neither has `.numpy()` here.
            return unknown(frozenset([SKIPPED, SYMBOLIC]))
        case Unknown() if depth == Limits.NESTING and PYTHON_VALUE not in value.marks:
            return Tensor(
                graph,
                certainty=Certainty.PRESUMED,
                argument_of=owner,
                op=walk.op("input", site, [value]),
                symbol=symbol_of(walk, value),
                marks=carried("into_trace", value),
            )
        case Const() | Scalar():
            return replace(value, marks=carried("into_trace", value))
        case OneOf() if any(isinstance(option, Tensor | Array) for option in value.options):
            return UNKNOWN
    return value


def as_output(walk: Walk, value: Value, call: Call, name: str = "", depth: int = Limits.NESTING) -> Value:
    """Gives a result as the caller gets it, from the `tf.function` of this name or from a callback."""
    graph = walk.context.graph
    if type(value) is Container and depth:
        return rebuilt(walk, value, call.site, lambda item: as_output(walk, item, call, name, depth - 1))
    if isinstance(value, Tensor | Variable | Array):
        shape = value.shape if graph else for_arguments(shapes.concrete(value.shape), call.values)
        certainty = (
            Certainty.TENSOR_OR_NEST
            if type(value) is Tensor and value.certainty is not Certainty.TENSOR
            else Certainty.TENSOR
        )
        op = Op("result" if name else "op", name or call.name, call.site, walk.context, (value,), call)
        return Tensor(graph, value.dtype, shape, certainty, op=op, marks=carried("out_of_trace", value))
    if scalar_kind(value):
        return Tensor(graph, dtype_of(value), ())
    if isinstance(value, Unknown) and SKIPPED in value.marks:
        return unknown(frozenset([SKIPPED, SYMBOLIC] if graph and SYMBOLIC in value.marks else [SKIPPED]))
    return (
        Tensor(graph, certainty=Certainty.TENSOR_OR_NEST)
        if isinstance(value, Unknown) and SYMBOLIC in value.marks
        else value
    )


def call_graph_function(walk: Walk, function: GraphFunction, call: Call) -> Value:
    walk.second_pass_reasons += 1
    switch, context = walk.world.value_of("eager_functions"), walk.context
    if not context.trace:
        walk.emit(GraphUse(call.site, context, is_sure=True))
    is_eager = walk.world.runs_functions_eagerly(context) or truth_of(switch, context.answers)
    if is_eager and not context.trace:
        if definition := function.definition:
            walk.entry_points.run_eagerly.add(definition.node)
        return walk.call(function.function, call)
    arguments = arguments_of(function.function, call)
    walk.emit(GraphCall(call.site, walk.context, function, call, arguments))
    if not walk.context.trace:
        walk.start_runtime(call.site)
    if symbol := symbol_of(walk, switch):  # it is traced only if that is off
        context = replace(context, answers=assume(symbol, False, context.answers).answers)
    with walk.within(context):
        return _outputs(walk, function, trace_for(walk, function, call), call)


def call_concrete_function(walk: Walk, concrete: ConcreteFunction, call: Call) -> Value:
    arguments = arguments_of(concrete.source.function, call)
    walk.emit(GraphCall(call.site, walk.context, concrete.source, call, arguments, concrete))
    walk.emit(Replay(call.site, walk.context, concrete.trace))
    return _outputs(walk, concrete.source, concrete.trace, call)


def _outputs(walk: Walk, function: GraphFunction, trace: Trace | None, call: Call) -> Value:
    walk.op_count += walk.context.graph is not None
    if trace is None:
        return unknown(carried("any_call", *call.values))
    result = as_output(walk, trace.result, call, function.name)
    varying = [mark for mark in marks_in(call.values) if type(mark) is Varies]
    return result.marked(varying)


def trace_for(walk: Walk, function: GraphFunction, call: Call, has_caller: bool = True) -> Trace | None:
    """Returns the trace that serves a call: an earlier one if the arguments are alike, or else a new one.

    It is None if an earlier one may serve it, and the walk cannot tell which.
    """
    arguments = {} if function.signature else by_parameter(function.function, call)
    key = tuple((name, _key(value)) for name, value in arguments.items())
    earlier = function.slots.get(key)
    if earlier is not None and (type(earlier) is not Traced or SKIPPED in marks_in(arguments.values())):
        return None
    if type(earlier) is Traced and earlier.trace.is_finished and _has_happened(walk, earlier.trace):
        walk.emit(Replay(call.site, walk.context, earlier.trace))
        return earlier.trace

    _note_open_flag(walk, function, arguments, call.site)
    site = function.allocation.site
    trace = new_trace(walk, site, "function", "`tf.function` traces", function.function)
    trace.wrapper = function
    trace.is_first = not any(
        type(kept) is not Traced or _has_happened(walk, kept.trace)
        for other, kept in function.slots.items()
        if type(other) is tuple and not _may_be_alike(key, other)
    )
    trace.call_site = call.site if has_caller else None
    walk.heap.write(function, key, Traced(trace))
    walk.entry_points.traced_wrappers.add(function)

    def run() -> Value:
        inputs = _inputs(walk, function, call, trace)
        trace.parameters = by_parameter(function.function, inputs)
        return walk.call(function.function, inputs)

    run_trace(
        walk,
        trace,
        run,
        not is_false(function.options.get("autograph")),
        site if function.is_compiled else None,
    )
    return trace


def _note_open_flag(walk: Walk, function: GraphFunction, arguments: dict[str, Value], site: Site) -> None:
    """A flag that was known in a loop's first pass gives a second trace, but it cannot give a third."""
    flags = [name for name, value in arguments.items() if type(value) is Scalar and value.kind == "bool"]
    for kept in function.traces if flags else ():
        if type(kept) is Traced and kept.trace.call_site == site:
            was_known = any(type(kept.trace.parameters.get(name)) is Const for name in flags)
            for loop in kept.trace.origin.all(Loop) if was_known else ():
                loop.needs_third_pass |= loop.passes != 2 and kept.trace.time < loop.pass_began


def _has_happened(walk: Walk, trace: Trace) -> bool:
    """Whether every run that gets here has made a trace. It may have been presumed, or be on another path."""
    return trace.call_site is not None and walk.context.follows(trace.origin)


def _inputs(walk: Walk, function: GraphFunction, call: Call, trace: Trace) -> Call:
    specs = exact_items(function.signature)
    if specs is not None:
        return call.passing(*(_from_spec(walk, spec, call.site) for spec in specs))
    if function.signature is not None:
        return Call(
            call.site, rest=Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST, argument_of=trace)
        )
    inputs = with_placeholders(walk, call, trace)
    real = by_parameter(function.function, call)
    placeholders = by_parameter(function.function, inputs)
    first = function.first_trace
    for name, value in real.items():
        if not function.relaxes_shapes:
            given = placeholders[name]
            if trace.origin.trace is None and isinstance(value, Tensor | Array) and type(given) is Tensor:
                is_real = not shapes.has_open(given.shape)
                placeholders[name] = replace(given, shape=shapes.real(given.shape)) if is_real else given
        elif first and not trace.is_first:
            placeholders[name] = _relaxed(placeholders[name], first.parameters.get(name), value)
    inputs.keywords = {name: placeholders[name] for name in call.keywords}
    inputs.positional = list(placeholders.values())[: len(call.positional)]
    return inputs


def _from_spec(walk: Walk, spec: Value, site: Site) -> Value:
    is_known = isinstance(spec, Spec | Container)
    return (
        as_placeholder(walk, spec, site)
        if is_known
        else Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST, op=walk.op("input", site, []))
    )


def _relaxed(placeholder: Value, earlier: Value | None, real: Value) -> Value:
    """With `reduce_retracing`, a size that has changed is None from then on."""
    if type(placeholder) is not Tensor or type(earlier) is not Tensor:
        return placeholder
    new, old = placeholder.shape, earlier.shape
    if shapes.conflict(new, old) and len(new) == len(old):
        sizes = zip(new, old, strict=True)
        return replace(
            placeholder, shape=tuple(a if a == b or shapes.SOME in (a, b) else shapes.OPEN for a, b in sizes)
        )
    return (
        replace(placeholder, shape=(shapes.OPEN,))
        if length_changes(real) and shapes.rank(new) == 1
        else placeholder
    )


_ANY_KEY = object()


@dataclass(frozen=True, slots=True)
class _TensorKey:
    shape: shapes.Dims
    unusual_dtype: str | None
    """A dtype that is unknown is most often the default one."""
    dtype: str | None = field(compare=False)


def _may_be_alike(left: Hashable, right: Hashable) -> bool:
    """Whether two keys differ only in how much is known, as they do once a call has been skipped."""
    if type(left) is _TensorKey and type(right) is _TensorKey:
        return not (
            shapes.conflict(left.shape, right.shape) or shapes.dtypes_conflict(left.dtype, right.dtype)
        )
    if left is _ANY_KEY or right is _ANY_KEY:
        return True
    if type(left) is tuple and type(right) is tuple:
        return len(left) == len(right) and all(map(_may_be_alike, left, right))
    return left == right


def _key(value: Value, depth: int = Limits.NESTING) -> Hashable:
    """Returns what TensorFlow tells calls apart by. Arguments that are not known to differ get equal keys."""
    if length_changes(value) or (type(value) is Scalar and any(value.marks_of(Varies))):
        return object()
    match value:
        case Const():
            return scalar_kind(value), value.value
        case Tensor() | Array() | Variable() | Spec():
            is_default = value.dtype in (shapes.FLOATING, "float32")
            return _TensorKey(value.shape, None if is_default else value.dtype, value.dtype)
        case Container(kind="list" | "tuple" | "dict"):
            names = tuple(name for name, _ in value.entries())
            return (names, *(_key(item, depth - 1) for item in value.contents.values)) if depth else _ANY_KEY
        case HeapObject():
            return value
        case Api():
            return value.name
        case OneOf():
            return tuple(_key(option, depth) for option in value.options)
        case Scalar():
            return value.kind
    return _ANY_KEY if isinstance(value, Unknown) else type(value).__name__
