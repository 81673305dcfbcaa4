"""`tf.function`, and the ways out of it."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Wrap
from tf_lint.analysis.models.open_sizes import rankless
from tf_lint.analysis.models.registry import attribute_model, model
from tf_lint.analysis.models.standard_library import awaiting_function
from tf_lint.analysis.objects import KEPT, ConcreteFunction, Decorated, GraphFunction, HeapObject, exact_items
from tf_lint.analysis.shapes import OPEN
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import NONE, UNKNOWN, Api, Certainty, OneOf, Value, is_none
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.answers import assume
from tf_lint.analysis.walk.binding import describe_parameters
from tf_lint.analysis.walk.choices import choose_between, sides_of
from tf_lint.analysis.walk.effort import resolve_fully
from tf_lint.analysis.walk.state import Walk


@model("tf: function", "tf.python.eager.def_function: function", takes="func input_signature")
def _function(walk: Walk, call: Call) -> Value:
    target = resolve_fully(walk, call.get("func") or call.rest or NONE)
    if is_none(target):
        return awaiting_function(walk, call)
    return _wrap_each(walk, target, call)


def _wrap_each(walk: Walk, target: Value, call: Call) -> Value:
    if type(target) is not OneOf:
        return target if is_none(target) else _wrap(walk, target, call)
    yes, no = sides_of(walk, target) or (None, None)
    if not (yes and no and target.symbol and target.symbol.choice):
        return OneOf(tuple(_wrap_each(walk, option, call) for option in target.options))
    condition = target.symbol.choice.condition

    def wrap(side: Value, truth: bool) -> Value:
        """On the path that chose it, which a presumed trace of it then starts from."""
        with walk.within(
            replace(walk.context, answers=assume(condition, truth, walk.context.answers).answers)
        ):
            return _wrap_each(walk, side, call)

    return choose_between(walk, condition, wrap(yes, True), wrap(no, False))


def _wrap(walk: Walk, target: Value, call: Call) -> GraphFunction:
    function = GraphFunction(walk.allocate(call.site), target, call, lambda: describe_parameters(target))
    if isinstance(target, HeapObject):
        walk.heap.flag(target, KEPT)
    walk.second_pass_reasons += 1
    walk.entry_points.graph_functions.append(function)
    walk.emit(Wrap(call.site, walk.context, function))
    return function


@model("GraphFunction: get_concrete_function")
def _get_concrete_function(walk: Walk, call: Call) -> Value:
    function = call.receiver
    assert type(function) is GraphFunction
    trace = tracing.trace_for(walk, function, call)
    return ConcreteFunction(walk.allocate(call.site), function, trace) if trace else UNKNOWN


@attribute_model("GraphFunction")
def _python_function(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    return owner.function if type(owner) is GraphFunction and name == "python_function" else None


@model("tf: py_function numpy_function", "tf.compat.v1: py_func")
def _host_function(walk: Walk, call: Call) -> Value:
    function, inputs = call.given("func"), call.given("inp")
    if function is None:
        return awaiting_function(walk, call)
    if inputs is None:
        return Decorated(walk.allocate(call.site), "host", function)
    items = exact_items(inputs)
    inner = call.passing(*items or ())
    inner.rest = UNKNOWN if items is None else None
    tracing.run_on_host(walk, function, inner, as_numpy=call.method != "py_function")

    def output(certainty: Certainty) -> Value:
        result = replace(tracing.opaque_result(walk, call), certainty=certainty)
        if not walk.context.graph:
            return result
        return replace(result, shape=(OPEN, rankless(result)))

    declared = call.get("Tout")
    if (dtypes := exact_items(declared)) is not None:
        return walk.sequence(call.site, "list", [output(Certainty.TENSOR) for _ in dtypes])
    return output(Certainty.TENSOR) if type(declared) is Api else tracing.opaque_result(walk, call)


@model("tf: custom_gradient", "keras.ops: custom_gradient")
def _custom_gradient(walk: Walk, call: Call) -> Value:
    return Decorated(walk.allocate(call.site), "custom_gradient", call.first)


@model("tf.autograph.experimental: do_not_convert")
def _do_not_convert(walk: Walk, call: Call) -> Value:
    if not call.values:
        return awaiting_function(walk, call)
    return Decorated(walk.allocate(call.site), "no_autograph", call.first)
