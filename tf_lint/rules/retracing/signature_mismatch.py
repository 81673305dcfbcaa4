from __future__ import annotations

from dataclasses import replace
from functools import reduce

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import GraphCall, LibraryCall, Wrap
from tf_lint.analysis.exports import SOURCE, Exported, tracked_by
from tf_lint.analysis.marks import PER_REPLICA
from tf_lint.analysis.objects import Array, Container, GraphFunction, Instance, Variable, exact_items
from tf_lint.analysis.tensors import dtype_of, named_dtype, shape_of
from tf_lint.analysis.values import UNKNOWN, Const, Shape, Spec, Tensor, Value, as_int, is_none
from tf_lint.plurals import counted
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_PER_REPLICA = "holds a value for each replica"


class SignatureMismatch(Rule):
    code = "TF405"
    name = "signature-mismatch"
    raises = ("TypeError", "ValueError", "InvalidArgumentError")
    watches_eager_code = True
    evidence = (
        seen.Telltale("TypeError|ValueError", "Binding inputs to tf.function failed", "use"),
        seen.Raises(
            "TypeError|ValueError",
            "input_signature|Dimension -\\d+ must be",
            "use",
        ),
        seen.Raises(
            "TypeError|InvalidArgumentError",
            "was expected to be a|was constructed with|missing required arguments|positional arguments",
        ),
        seen.Telltale("ValueError", "Could not find matching concrete function"),
        seen.WrongShapeAccepted(),
    )
    page = Page(
        summary="""
            Reports an `input_signature` that does not fit its `def`, and a call that does not fit the
            signature, the concrete function, or the traces of a function that the program saved and loaded.
        """,
        why="""
            Most mismatches raise `TypeError`. A concrete function is the exception: it accepts a tensor of
            the wrong shape, and silently computes with the shape that it was traced for. A restored function
            takes only the shapes that were traced: `reduce_retracing` opens a size only once it has met two.
        """,
        bad="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
            def centre(values):
                return values - tf.reduce_mean(values)

            centre(tf.constant([1, 2, 3]))
        """,
        good="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
            def centre(values):
                return values - tf.reduce_mean(values)

            centre(tf.constant([1.0, 2.0, 3.0]))
        """,
        limits="""
            Only evident dtypes and shapes are compared. A NumPy array of another numeric dtype is cast
            silently, and is left alone. A distributed Dataset is known to give per-replica values only if
            its `MirroredStrategy` lists several devices.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        if event.call.name == "tf.TensorSpec" and any(
            (as_int(item) or 0) < 0 for item in exact_items(event.call.first) or ()
        ):
            message = "a `TensorSpec` cannot have a negative size: this raises `ValueError`"
            self.report(event.site, event.context, message, "write `None` for an axis of any size")
        elif type(loaded := event.call.receiver) is Instance and loaded.role == "Loaded":
            self._check_restored(event, loaded.slots.get(SOURCE))

    def _check_restored(self, event: LibraryCall, saved: Value | None) -> None:
        """Its Python is gone, so it cannot be traced for other arguments."""
        if type(saved) is not Exported or saved.is_by_keras or type(root := saved.holders[0]) is not Instance:
            return
        function = root.graph_functions().get(event.call.method)
        if function and (problem := _restored_problem(event.call, function, saved)):
            self.report(
                event.site,
                event.context,
                problem,
                "convert the argument, or change what the function is traced for",
                notes=[(saved.allocation.site, f"`{function.name}` is saved here")],
            )

    def on_wrap(self, event: Wrap) -> None:
        function = event.function
        if function.signature is not None and (problem := _definition_problem(function)):
            self.report(
                event.site,
                event.context,
                f"the `input_signature` of `{function.name}` {problem}: this raises `TypeError`",
                "pass a list with one `TensorSpec` for each parameter but `self`",
                traced=function.definition,
            )

    def on_graph_call(self, event: GraphCall) -> None:
        function = event.function
        if event.concrete is not None:
            problem, source = _concrete_problem(event, event.concrete.trace), event.concrete.allocation.site
        elif function.signature is not None and not _definition_problem(function):
            problem, source = _call_problem(event), function.allocation.site
        else:
            return
        if problem:
            self.report(
                event.site,
                event.context,
                problem,
                "give the distributed Dataset's `element_spec` as the signature"
                if _PER_REPLICA in problem
                else "convert the argument, or change what the function is traced for",
                notes=[(source, f"`{function.name}` gets its signature here")],
                traced=function.definition,
            )


def _definition_problem(function: GraphFunction) -> str | None:
    signature, parameters = function.signature, function.describe()
    if type(signature) is Spec or (type(signature) is Container and signature.kind == "dict"):
        return "is not a list or tuple"
    specs = exact_items(signature)
    if specs is None:
        return None
    if any(isinstance(spec, Const | Shape) or named_dtype(spec) for spec in specs):
        return "holds something other than a `TensorSpec`"
    if parameters is None or parameters.takes_more:
        return None
    missing = [name for name in parameters.names[len(specs) :] if name not in parameters.defaults]
    if missing or parameters.required_keywords:
        return f"has no spec for `{[*missing, *parameters.required_keywords][0]}`"
    if len(specs) > len(parameters.names):
        return f"has {counted(len(specs), 'spec')} for {counted(len(parameters.names), 'parameter')}"
    return None


def _call_problem(event: GraphCall) -> str | None:
    specs, parameters = exact_items(event.function.signature), event.function.describe()
    if specs is None or parameters is None or parameters.takes_more:
        return None
    expected = dict(zip(parameters.names, specs, strict=False))
    for name, argument in event.arguments.items():
        value = argument.value
        default = parameters.defaults.get(name)
        if name in expected:
            if mismatch := _mismatch(value, expected[name]):
                return f"`{name}` {mismatch}: this raises `TypeError`"
        elif name not in parameters.names and default is None:
            return (
                f"`{event.function.name}` is given more arguments than its signature has: "
                "this raises `TypeError`"
            )
        elif type(default) is Const and (
            isinstance(value, Tensor | Array) or _is_other_constant(value, default)
        ):
            return f"`{name}` has no spec, so it is fixed at its default: another value raises `TypeError`"
    missing = [name for name in expected if name not in event.arguments and name not in parameters.defaults]
    return (
        f"no argument is given for `{missing[0]}`: this raises `TypeError`"
        if missing and not event.call.is_open
        else None
    )


def _concrete_problem(event: GraphCall, trace: Trace) -> str | None:
    for name, argument in event.arguments.items():
        value = argument.value
        traced = trace.parameters.get(name)
        if type(traced) is Const and _is_other_constant(value, traced):
            return f"`{name}` was fixed at {traced.value!r} by the trace: another value raises `TypeError`"
        if type(traced) is Tensor and (mismatch := _mismatch(value, Spec(traced.dtype, traced.shape))):
            is_silent = (
                type(value) is Tensor
                and PER_REPLICA not in value.marks
                and not shapes.dtypes_conflict(value.dtype, traced.dtype)
            )
            return f"`{name}` {mismatch}: " + (
                "the graph accepts it, but computes with the traced shape" if is_silent else "this raises"
            )
    return None


def _restored_problem(call: Call, function: GraphFunction, saved: Exported) -> str | None:
    traces = [trace for trace in saved.traces if trace.wrapper is function]
    parameters = function.describe()
    if parameters is None or parameters.takes_more or not traces or len(traces) != len(function.traces):
        return None
    # Code out of sight may have traced it for more.
    is_open = function.has_escaped or saved.allocation.context.is_speculative
    is_open |= not tracked_by(saved.holders).is_complete
    if function.signature is None and (is_open or not function.has_no_signature):
        return None
    given = call.arguments_for(parameters.names)

    def problem(trace: Trace) -> str | None:
        for argument in given:
            traced = trace.parameters.get(argument.name)
            if function.relaxes_shapes and function.signature is None:
                traced = _relaxed(traced, [other.parameters.get(argument.name) for other in traces])
            if found := _differs_from_trace(argument.value, traced):
                return f"`{argument.name}` {found}"
        return None

    problems = list(map(problem, traces))
    return (
        f"{problems[0]}: a restored function cannot be traced again, so this raises"
        if all(problems)
        else None
    )


def _relaxed(traced: Value | None, others: list[Value | None]) -> Value | None:
    """`reduce_retracing` leaves open the sizes in which the traced calls differed, and no others."""
    if type(traced) is not Tensor:
        return traced if type(traced) is Const else None
    return replace(traced, shape=reduce(shapes.common, (shape_of(each or UNKNOWN) for each in others)))


def _differs_from_trace(value: Value, traced: Value | None) -> str | None:
    if type(traced) is Const and _is_other_constant(value, traced):
        return f"was fixed at {traced.value!r} by the trace"
    if type(traced) is Tensor and isinstance(value, Tensor | Array):
        return _mismatch(value, Spec(traced.dtype, traced.shape))
    pairs = zip(exact_items(value) or (), exact_items(traced) or (), strict=False)
    found = next(filter(None, (_differs_from_trace(*pair) for pair in pairs)), None)
    return found and f"holds an item that {found}"


def _is_other_constant(value: Value, fixed: Const) -> bool:
    return type(value) is Const and value.value != fixed.value


def _mismatch(value: Value, spec: Value) -> str | None:
    if type(spec) is not Spec:
        return None
    if PER_REPLICA in value.marks:
        return f"{_PER_REPLICA}, where one tensor is expected"
    if is_none(value):
        return "is `None`, where a tensor is expected"
    dtype, shape = dtype_of(value), shape_of(value)
    if isinstance(value, Tensor | Variable):
        is_wrong = shapes.dtypes_conflict(dtype, spec.dtype)
    else:
        is_wrong = type(value) is not Array and dtype == "float32" and "int" in (spec.dtype or "")
    if is_wrong:
        return f"is {dtype}, where {spec.dtype} is expected"
    if shapes.conflict(shape, spec.shape):
        return f"has shape {shapes.describe(shape)}, where {shapes.describe(spec.shape)} is expected"
    return None
