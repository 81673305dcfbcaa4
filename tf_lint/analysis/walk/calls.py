"""Calls: evaluating the arguments, and finding what is called."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import libcst as cst

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Branch, Context
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.limits import SkipReason
from tf_lint.analysis.marks import SKIPPED, SYMBOLIC
from tf_lint.analysis.objects import (
    ABSTRACT,
    ITEMS,
    KEPT,
    BoundMethod,
    Class,
    ConcreteFunction,
    Container,
    Decorated,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Partial,
    all_leaves,
    exact_items,
    objects_in,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.values import (
    UNKNOWN,
    Api,
    Certainty,
    Const,
    Deferred,
    Member,
    OneOf,
    Symbol,
    Tensor,
    Unknown,
    Unreadable,
    Value,
    forced,
    is_none,
    is_symbolic,
    unknown,
)
from tf_lint.analysis.walk import instances, tracing
from tf_lint.analysis.walk.answers import assume
from tf_lint.analysis.walk.attributes import (
    call_implicitly,
    call_method,
    class_member,
    defines,
    read_attribute,
)
from tf_lint.analysis.walk.branches import Arm, run_arms
from tf_lint.analysis.walk.choices import join_paths, resolved, sides_of
from tf_lint.analysis.walk.effort import may_reveal_mistake, reason_to_avoid_modules
from tf_lint.analysis.walk.forwarding import result_in_wrapper
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.invocations import invoke
from tf_lint.analysis.walk.iteration import iterate
from tf_lint.analysis.walk.needs import is_needed, note_method_of_skipped, note_use, record_skip
from tf_lint.analysis.walk.skipping import skip_call
from tf_lint.analysis.walk.state import Walk


def resolve_callee(walk: Walk, node: cst.CSTNode) -> Value:
    callee = walk.eval(node)
    if names := walk.options.graph_decorators:
        callee = forced(callee)
        spellings = [dotted(node) or "", callee.path if type(callee) is Api else ""]
        if type(callee) is Function:
            spellings.append(".".join((*callee.site.file.path.with_suffix("").parts, callee.name)))
        if any(f".{spelling}".endswith(f".{name}") for name in names for spelling in spellings):
            return api("tensorflow.function")
    return callee


def eval_call(walk: Walk, node: cst.Call) -> Value:
    callee, call = prepare_call(walk, node)
    result = dispatch(walk, callee, call)
    return result_in_wrapper(walk, node, result) if call.is_open else result


def prepare_call(walk: Walk, node: cst.Call) -> tuple[Value, Call]:
    """Evaluates the callee and the arguments."""
    file = walk.frame.scope.file
    call = Call(Site(file, node))
    func = node.func
    if type(func) is cst.Attribute and type(func.value) is cst.Call:
        time = walk.time
        receiver = walk.eval(func.value)
        call.has_temporary_receiver = (
            type(receiver) is Instance and receiver.allocation.time > time and not receiver.is_kept
        )
        callee = read_attribute(walk, receiver, func.attr.value, walk.site(func))
    else:
        callee = resolve_callee(walk, func)
    for arg in node.args:
        value = walk.eval(arg.value)
        if arg.star == "*":
            _spread(walk, call, value, arg.value)
        elif arg.star:
            _spread_keywords(call, value)
        else:
            if arg.keyword is not None:
                call.places[arg.keyword.value] = Site(file, arg.value)
                call.keywords[arg.keyword.value] = value
            elif call.rest is None:
                call.places[len(call.positional)] = Site(file, arg.value)
                call.positional.append(value)
    return callee, call


def _spread(walk: Walk, call: Call, value: Value, node: cst.CSTNode) -> None:
    items = iterate(walk, value, walk.site(node), "unpacking").as_items()
    if type(value) is Container and value.kind == "tuple":
        items = value.contents
    known = 0 if call.rest is not None else len(items.values) if items.is_exact else items.prefix
    call.positional += items.values[:known]
    if not items.is_exact:
        rest = join_all(items.values[known:])
        # A sample of mixed arguments says nothing about any one of them.
        call.rest = rest if type(rest) is Tensor else unknown(rest.marks)


def _spread_keywords(call: Call, value: Value) -> None:
    is_dict = type(value) is Container and value.kind == "dict"
    if type(value) is Container and is_dict:
        call.keywords |= {key: entry for key, entry in value.entries() if type(key) is str}
    call.has_unknown_keywords |= not (type(value) is Container and is_dict and ITEMS not in value.slots)


def dispatch(walk: Walk, callee: Value, call: Call) -> Value:
    if SKIPPED in callee.marks:
        if type(callee) is Member:
            note_method_of_skipped(walk, callee, call)
    elif walk.context.trace and walk.context.doubt is None and type(callee) is not Api:
        walk.budget.followed.add((call.site, ""))
    if type(callee) is Api or type(callee) is Member:  # the commonest, and `match` is slow
        return walk.call_library(callee, call)
    match callee:
        case Deferred():
            return _call_deferred(walk, callee, call)
        case Function():
            return invoke(walk, callee, call)
        case BoundMethod() if _stands_for_an_override(callee):
            return dispatch(walk, UNKNOWN, call)
        case BoundMethod():
            return dispatch(
                walk, callee.function, call.with_positional([callee.receiver, *call.positional], 1)
            )
        case Class():
            with walk.unconverted():
                return instances.instantiate(walk, callee, call)
        case GraphFunction():
            for argument in all_leaves(call.values):
                note_use(walk, argument)
            return tracing.call_graph_function(walk, callee, call)
        case ConcreteFunction():
            return tracing.call_concrete_function(walk, callee, call)
        case Partial():
            return _call_partial(walk, callee, call)
        case Decorated():
            return _call_decorated(walk, callee, call)
        case OneOf():
            return _call_one_of(walk, callee, call)
        case Instance() if defines(callee, "__call__"):
            if walk.budget.steps_left <= 0:  # its `__call__` may be the instance itself
                return skip_call(walk, callee, call, SkipReason.STEPS)
            walk.budget.steps_left -= 1
            return call_method(walk, callee, "__call__", call)
        case Unreadable():
            return skip_call(walk, callee, call, SkipReason.UNREADABLE_MODULE)
        case Unknown() if SKIPPED in callee.marks:
            return skip_call(walk, callee, call, SkipReason.UNKNOWN_CALLEE)
    return walk.call_library(Member(callee, "__call__", marks=callee.marks), call)


def _stands_for_an_override(method: BoundMethod) -> bool:
    """An abstract method's body runs only through `super()`."""
    function, receiver = method.function, method.receiver
    if type(function) is not Function or ABSTRACT not in function.slots:
        return False
    return (
        type(receiver) is Instance
        and receiver.cls is not None
        and class_member(receiver.cls, function.name) is function
    )


def _call_one_of(walk: Walk, callee: OneOf, call: Call) -> Value:
    context = walk.context
    if SKIPPED in callee.marks:  # skipped code may have put another function in the place of each
        context = context.inside(Branch(walk.tick(), call.site, 0, doubt="skipped"))
        if context.trace:
            record_skip(walk, callee, call, SkipReason.UNKNOWN_CALLEE)
    with walk.within(context):
        if context.graph and (op := _op_beside_numpy(callee)):
            return dispatch(walk, op, call)
        yes, no = sides_of(walk, callee) or (None, None)
        if yes and no and callee.symbol and callee.symbol.choice:
            return _call_on_each_side(walk, callee.symbol.choice.condition, {True: yes, False: no}, call)
        return call_each(walk, [option for option in callee.options if not is_none(option)], call)


def _op_beside_numpy(callee: OneOf) -> Api | None:
    """Of `tf.pad if in_graph else np.pad`, the NumPy function is for eager callers."""
    by_library = {each.name.partition(".")[0]: each for each in callee.options if type(each) is Api}
    is_pair = len(callee.options) == 2 and by_library.keys() == {"tf", "numpy"}
    return by_library["tf"] if is_pair else None


def _call_on_each_side(walk: Walk, condition: Symbol, callees: dict[bool, Value], call: Call) -> Value:
    """Each callee is called on the path that chose it."""
    results: list[tuple[Context, Value]] = []
    time = walk.tick()

    def run(callee: Value) -> None:
        given = call.with_positional([resolved(walk, value) for value in call.positional])
        given = given if call.rest is None else _for_any_callee(given)
        results.append((walk.context, dispatch(walk, resolved(walk, callee), given)))

    arms = [
        Arm(
            Branch(
                time,
                call.site,
                index,
                is_callback=True,
                assumption=assume(condition, side, walk.context.answers),
            ),
            partial(run, callee),
        )
        for index, (side, callee) in enumerate(callees.items())
        if not is_none(callee)
    ]
    run_arms(walk, arms)
    return join_paths(walk, results, time - 1)


def call_each(walk: Walk, callees: list[Value], call: Call, on_tensor: bool = False) -> Value:
    """Calls each of several alternatives, from the same state."""
    results: list[Value] = []
    time = walk.tick()
    if len(callees) > 1:
        call = _for_any_callee(call)
    if len(callees) > 2 and not on_tensor and all(type(callee) is Function for callee in callees):
        # Of a table of functions, a caller may reach only those that suit its tensors.
        call = call.with_positional(list(map(_only_from_the_graph, call.positional)))
    arms = [
        Arm(
            Branch(time, call.site, index, on_tensor, is_callback=True),
            lambda callee=choice: results.append(dispatch(walk, callee, call.copy())),  # type: ignore[misc]
        )
        for index, choice in enumerate(callees)
    ]
    if arms:
        run_arms(walk, arms)
    return join_all(results)


def _for_any_callee(call: Call) -> Call:
    """An argument may be meant for only one of them, and be a list where another wants one tensor."""
    positional = [_less_sure(value) for value in call.positional]
    if call.rest is not None:
        # They may differ in their parameters, so only the first is sure of its place.
        positional[1:] = map(_only_from_the_graph, positional[1:])
    return call.with_positional(positional)


def _only_from_the_graph(value: Value) -> Value:
    return unknown(frozenset([SYMBOLIC])) if is_symbolic(value) else value


def _less_sure(value: Value) -> Value:
    return (
        replace(value, certainty=Certainty.TENSOR_OR_NEST)
        if type(value) is Tensor and value.certainty is Certainty.TENSOR
        else value
    )


def _call_deferred(walk: Walk, callee: Deferred, call: Call) -> Value:
    matters, reason = may_reveal_mistake(walk, call), reason_to_avoid_modules(walk)
    matters |= is_needed(walk, call.site)
    is_followed = matters and not walk.context.trace if callee.is_call_result else matters or reason is None
    # To know what it could do to an object, the callee has to be read even if it is then skipped.
    # In a further walk it may be the class of a layer.
    is_read = reason is SkipReason.FOREIGN_STEPS and (walk.limits.needed or any(objects_in(call.values)))
    if is_followed or (is_read and not callee.is_call_result):
        return dispatch(walk, forced(callee.resolve()), call)
    callee.module.was_called_unseen = True
    if not callee.is_call_result and all(type(value) is Const for value in call.values):
        # It may be a decorator that is given its options.
        marks = record_skip(walk, callee, call, reason or SkipReason.UNKNOWN_CALLEE).marks
        return Deferred(lambda: dispatch(walk, forced(callee), call), callee.module, True, marks=marks)
    if callee.is_call_result:
        if walk.context.trace:
            record_skip(walk, callee, call, SkipReason.UNKNOWN_CALLEE)
        return walk.call_library(Member(callee, callee.name, marks=callee.marks), call)
    return skip_call(walk, callee, call, reason or SkipReason.UNKNOWN_CALLEE)


def _call_partial(walk: Walk, callee: Partial, call: Call) -> Value:
    fixed = callee.call
    merged = call.with_positional(fixed.positional + call.positional, len(fixed.positional))
    merged.keywords, merged.places = fixed.keywords | call.keywords, fixed.places | merged.places
    merged.has_unknown_keywords |= fixed.has_unknown_keywords
    merged.is_decoration = call.is_decoration
    return dispatch(walk, callee.function, merged)


def _call_decorated(walk: Walk, decorated: Decorated, call: Call) -> Value:
    if decorated.kind == "host":
        tracing.run_on_host(walk, decorated.function, call)
        return tracing.opaque_result(walk, call)
    if decorated.kind == "skipped":
        return skip_call(walk, decorated, call, SkipReason.UNKNOWN_CALLEE)
    if decorated.kind == "no_autograph":
        with walk.unconverted():
            return dispatch(walk, decorated.function, call)
    if decorated.kind == "custom_gradient":
        return (exact_items(call_implicitly(walk, decorated.function, call)) or (UNKNOWN,))[0]
    if decorated.kind == "once":
        with walk.within(walk.context.inside(Block(walk.tick(), call.site, "once"))):
            return dispatch(walk, decorated.function, call)
    if decorated.kind != "cache":
        return dispatch(walk, decorated.function, call)
    key = tuple(value.value if type(value) is Const else None for value in call.values)
    if key not in decorated.slots:
        with walk.within(walk.context.inside(Block(walk.tick(), call.site, "once"))):
            result = call_implicitly(walk, decorated.function, call)
        walk.heap.write(decorated, key, result)
        if isinstance(result, HeapObject):
            walk.heap.flag(result, KEPT)
    return decorated.slots[key]
