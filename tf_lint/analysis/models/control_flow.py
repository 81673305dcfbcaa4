"""Ops that take callbacks. The callbacks are graph code when their caller is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Literal

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Branch, Context, Loop, Trace
from tf_lint.analysis.events import LoopEnd, LoopVariable, UnsettledRead
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import FROM_STEP, SYMBOLIC
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import (
    ITEMS,
    Array,
    Container,
    Variable,
    all_leaves,
    definition_of,
    exact_items,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_tensor, dtype_of, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    OneOf,
    Tensor,
    Unsettled,
    Value,
    comes_from_graph,
    is_dynamic,
    is_false,
    is_none,
    is_one_tensor,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.attributes import call_implicitly
from tf_lint.analysis.walk.binding import signature_of
from tf_lint.analysis.walk.branches import Arm, run_arms
from tf_lint.analysis.walk.iteration import map_nest
from tf_lint.analysis.walk.novelty import captured
from tf_lint.analysis.walk.state import Walk

_Problem = Literal["none", "dtype", "length"]


def _result(walk: Walk, call: Call, value: Value) -> Value:
    result = tracing.as_output(walk, value, call)
    walk.op_count += 1
    return (
        result
        if isinstance(result, Tensor | Container)
        else unknown(frozenset([SYMBOLIC] if walk.context.graph else []))
    )


@model("tf: cond case switch_case", "keras.ops: cond switch")
def _cond(walk: Walk, call: Call) -> Value:
    candidates = all_leaves(call.values)
    options = [
        option
        for candidate in candidates
        for option in (candidate.options if type(candidate) is OneOf else (candidate,))
    ]
    branches = [option for option in options if definition_of(option)]
    inner = call.passing(*call.positional[2:]) if call.method == "switch" else call.passing()
    on_tensor = walk.context.graph is not None and type(call.first) is not Const
    time, results = walk.tick(), list[Value]()

    def run(branch: Value) -> None:
        results.append(walk.call(branch, inner.copy()))

    arms = [
        Arm(Branch(time, call.site, index, on_tensor, is_callback=True), partial(run, branch))
        for index, branch in enumerate(branches)
    ]
    if arms:
        with walk.unconverted():
            run_arms(walk, arms)
    # Keras runs only one function if it can work out the test, and the options of a `OneOf` never meet.
    are_all_traced = on_tensor and (call.name.startswith("tf.") or is_dynamic(call.first))
    if are_all_traced and len(options) == len(candidates):
        problems = (_disagreement(*pair) for pair in combinations(results, 2))
        problem = next(filter(None, problems), None)
        if problem and not (problem == "none" and any(map(_captures_none, branches))):
            unsettled = Unsettled(UNKNOWN, problem, arms[0].branch, call.site)
            walk.emit(UnsettledRead(call.site, walk.context, unsettled))
    return _result(walk, call, join_all(results))


def _captures_none(branch: Value) -> bool:
    """A `None` that comes from a caller is mostly on a path that is never taken with it."""
    function = definition_of(branch)
    return function is not None and any(is_none(value) for _, value in captured(function))


def _disagreement(one: Value, other: Value, depth: int = Limits.NESTING) -> _Problem | None:
    """Tells why the results of two branches cannot be the outputs of one op, if that is sure."""
    if not all(is_none(side) or _is_one_output(side) or _is_whole_nest(side) for side in (one, other)):
        return None
    if is_none(one) != is_none(other):
        return "none"
    if type(one) is not Container and type(other) is not Container:
        dtypes = dtype_of(one), dtype_of(other)
        # `assign(x, read_value=False)` gives an op, which counts as a boolean.
        may_be_op = Variable in (type(one), type(other)) and "bool" in dtypes
        # The dtype of a schedule's step depends on the release, and has a rule of its own.
        is_open = may_be_op or FROM_STEP in one.marks | other.marks
        return "dtype" if shapes.dtypes_conflict(*dtypes) and not is_open else None
    if type(one) is not Container or type(other) is not Container:
        return "length"
    left, right = _parts(one, ()), _parts(other, ())
    if left.keys() != right.keys():
        return "length"
    inner = (_disagreement(left[key], right[key], depth - 1) for key in left if depth)
    return next(filter(None, inner), None)


def _is_one_output(value: Value) -> bool:
    """In some releases, `assign` on a Keras variable returns None."""
    is_variable = type(value) is Variable and not value.is_keras
    return is_variable or is_one_tensor(value) or scalar_kind(value) is not None


def _is_whole_nest(value: Value) -> bool:
    if type(value) is not Container:
        return False
    return ITEMS not in value.slots if value.kind == "dict" else exact_items(value) is not None


def converts_callbacks(context: Context) -> bool:
    """Whether `map_fn` and `tf.data` convert a callback. They do, unless AutoGraph is switched off.

    Keras 3 switches it off for its steps, though not for a layer that the program's own graph calls.
    """
    for trace in context.all(Trace):
        if trace.wrapper:
            return not is_false(trace.wrapper.options.get("autograph"))
        if trace.kind == "keras" and not trace.is_functional:
            return trace.keras.uses_autograph or trace.call_site is None
    return True


def _in_loop(walk: Walk, call: Call, action: Callable[[], Value]) -> tuple[Loop, Value]:
    loop = Loop(walk.tick(), call.site, "callback" if walk.context.graph else "python")
    with walk.within(walk.context.inside(loop)):
        return loop, action()


def _loop_input(walk: Walk, site: Site, has_invariants: bool, value: Value) -> Value:
    """Returns a loop variable as the body sees it. Shape invariants may leave any size open."""
    shape = shapes.blurred(shape_of(value)) if has_invariants else shape_of(value)
    if type(value) is Variable and (walk.context.graph or not value.is_keras):
        return walk.tensor(site, [value], value.dtype, shape)  # in eager code, from the second pass on
    if type(value) is Tensor:
        return Tensor(walk.context.graph, value.dtype, shape, value.certainty)
    if walk.context.graph:
        return as_tensor(value, walk.context.graph)
    return UNKNOWN if type(value) is Const else value


@model("tf: while_loop", "keras.ops: while_loop")
def _while_loop(walk: Walk, call: Call) -> Value:
    body = call.get("body") or UNKNOWN
    start = exact_items(call.get("loop_vars"))
    has_invariants = call.given("shape_invariants") is not None or call.is_open
    as_input = partial(_loop_input, walk, call.site, has_invariants)
    before = [map_nest(walk, value, call.site, as_input) for value in start or ()]
    inner = call.passing(*before)
    inner.rest = UNKNOWN if start is None else None

    def iterate() -> Value:
        call_implicitly(walk, call.get("cond") or UNKNOWN, inner.copy())
        return call_implicitly(walk, body, inner.copy())

    loop, result = _in_loop(walk, call, iterate)
    after = exact_items(result)
    if (
        loop.in_graph
        and after is not None
        and len(after) == len(before)
        and (signature := signature_of(body))
    ):
        named = zip(signature[1], before, after, strict=False)
        variables = [part for variable in named for part in _loop_variables(*variable, call.site)]
        walk.emit(LoopEnd(call.site, walk.context, loop, True, variables, has_invariants))
    if after is None or len(after) != len(before):
        return _result(walk, call, UNKNOWN)
    return walk.sequence(call.site, "list", [_without_shape(walk, value, call) for value in after])


def _loop_variables(name: str, before: Value, after: Value, site: Site) -> Iterator[LoopVariable]:
    """The variable itself and, if it is a nest, each of its parts."""
    yield LoopVariable(name, before, after, site)
    if type(before) is Container and type(after) is Container:
        later = _parts(after, before.fields)
        for suffix, part in _parts(before, before.fields).items():
            if suffix in later and type(part) is Tensor:
                yield LoopVariable(name + suffix, part, later[suffix], site)


def _parts(nest: Container, fields: tuple[str, ...]) -> dict[str, Value]:
    if nest.kind == "dict":
        return {f"[{key!r}]": value for key, value in nest.entries()}
    items = enumerate(exact_items(nest) or ())
    return {f".{fields[index]}" if index < len(fields) else f"[{index}]": value for index, value in items}


def _without_shape(walk: Walk, value: Value, call: Call) -> Value:
    output = tracing.as_output(walk, value, call)
    if type(output) is not Tensor:
        return output
    return Tensor(output.trace, output.dtype, certainty=output.certainty, op=walk.op("op", call.site, ()))


def _row(walk: Walk, call: Call) -> Value:
    """Returns one row of what a callback is mapped over. Keras calls that `xs` or `elements`."""

    def row(source: Value) -> Value:
        if isinstance(source, Variable | Array) or is_one_tensor(source):
            return Tensor(walk.context.graph, dtype_of(source), shapes.without_first(shape_of(source)))
        return Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST)

    elements = call.get("elems") or call.get("xs") or call.get("elements") or UNKNOWN
    return map_nest(walk, elements, call.site, row)


@model("tf: map_fn scan foldl foldr", "keras.ops: map scan fori_loop")
def _map_rows(walk: Walk, call: Call) -> Value:
    nest: Value = Tensor(walk.context.graph, certainty=Certainty.TENSOR_OR_NEST)
    if call.name in ("keras.ops.scan", "keras.ops.fori_loop"):
        function, arguments = call.get("body_fun") or call.first, [nest, nest]
    else:
        row = _row(walk, call)
        function, arguments = call.first, [row] if call.method in ("map_fn", "map") else [nest, row]
    # `map_fn` converts its callback itself.
    is_converted = call.method == "map_fn" or (call.method == "map" and walk.context.autograph)
    is_converted &= converts_callbacks(walk.context)
    with walk.within(replace(walk.context, autograph=is_converted)):
        _in_loop(walk, call, lambda: walk.call(function, call.passing(*arguments)))
    return tracing.opaque_result(walk, call)


@model("tf: vectorized_map", "keras.ops: vectorized_map")
def _vectorized_map(walk: Walk, call: Call) -> Value:
    def apply() -> Value:
        row = _row(walk, call)
        return _in_loop(walk, call, lambda: walk.call(call.first, call.passing(row)))[1]

    trace = tracing.new_trace(walk, call.site, "vectorized", "`vectorized_map` traces", call.first)
    tracing.run_trace(walk, trace, apply, autograph=False)
    return tracing.opaque_result(walk, call)


@model("tf.nest: map_structure")
def _map_structure(walk: Walk, call: Call) -> Value:
    if call.is_open or len(call.positional) < 2:
        return unmodelled(walk, call)
    samples = [join_all(leaves(value)) for value in call.positional[1:]]
    with walk.within(walk.context.inside(Loop(walk.tick(), call.site))):
        result = call_implicitly(walk, call.first, call.passing(*samples))
    if type(result) is Tensor:
        return Tensor(
            result.trace,
            certainty=Certainty.PRESUMED
            if result.certainty is Certainty.PRESUMED
            else Certainty.TENSOR_OR_NEST,
        )
    return unknown(frozenset([SYMBOLIC] if comes_from_graph(result) else []))


@model("tf.nest: flatten")
def _flatten(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "list", leaves(call.first), is_exact=False)
