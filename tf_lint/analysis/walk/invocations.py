"""Following a call into one of the project's functions."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Branch, Context, Invocation
from tf_lint.analysis.events import FunctionEnd, Jump, Recursion
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.marks import ARGUMENT
from tf_lint.analysis.objects import (
    Function,
    Instance,
    Scope,
)
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Value,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.binding import bind
from tf_lint.analysis.walk.branches import join_side_exits, note_exit
from tf_lint.analysis.walk.choices import join_paths
from tf_lint.analysis.walk.effort import reason_to_skip
from tf_lint.analysis.walk.graph_uses import note_method_call
from tf_lint.analysis.walk.needs import is_needed_call
from tf_lint.analysis.walk.novelty import callbacks_of
from tf_lint.analysis.walk.skipping import skip_call
from tf_lint.analysis.walk.state import Flow, Frame, Walk


def invoke(walk: Walk, function: Function, call: Call) -> Value:
    if not (walk.context.trace or walk.budget.is_meeting_need) and is_needed_call(walk, function, call):
        with walk.budget.for_need():
            return _invoke(walk, function, call)
    return _invoke(walk, function, call)


def _invoke(walk: Walk, function: Function, call: Call) -> Value:
    receiver = call.positional[0] if function.is_method and call.positional else None
    running = [region for region in walk.context.regions if type(region) is Invocation]
    recursions = [
        earlier
        for earlier in running
        # A helper that is entered again with another callback is nested, and does not recurse.
        if earlier.function is function
        and earlier.receiver is receiver
        and callbacks_of(earlier.call) == callbacks_of(call)
    ]
    if recursions and walk.context.trace and _objects_of(recursions[-1].call) == _objects_of(call):
        walk.emit(Recursion(call.site, walk.context, recursions[-1], _may_have_returned(walk)))
    if reason := reason_to_skip(walk, function, call, len(running), recursions):
        return skip_call(walk, function, call, reason)

    time, file = walk.tick(), function.site.file
    scope = Scope(
        walk.allocate(call.site), file, function.closure, "function", slots=bind(walk, function, call)
    )
    invocation = Invocation(
        time, call.site, function, receiver, scope, call, ARGUMENT in (call.rest or UNKNOWN).marks
    )
    frame = Frame(scope, function, function.facts, receiver)
    outer_frame, outer_context = walk.frame, walk.context
    walk.frame, walk.context = frame, outer_context.inside(invocation)
    if outer_context.trace and outer_context.autograph != (
        is_converted := _is_converted(function, outer_context)
    ):
        walk.context = replace(walk.context, autograph=is_converted)
    _note_visit(walk, function, call)
    note_method_call(walk, function, receiver)
    try:
        _run_body(walk, function)
        join_side_exits(walk, (Flow.RETURN,))
        if walk.context.trace:
            walk.emit(FunctionEnd(function.site, outer_context.inside(invocation), invocation, frame.returns))
        return _result(walk, frame, invocation)
    finally:
        walk.frame, walk.context = outer_frame, outer_context


def _is_converted(function: Function, caller: Context) -> bool:
    """A function that is defined in converted code was converted with it. A generator never is."""
    return (caller.autograph or function.allocation.context.autograph) and not function.facts.is_generator


def _objects_of(call: Call) -> list[Value]:
    """A function that is entered again with another object works down a tree, as of layers, and ends."""
    return [value for value in call.values if type(value) is Instance]


def _may_have_returned(walk: Walk) -> bool:
    return any(jump.context.tensor_branch is None for jump in walk.frame.returns)


def _note_visit(walk: Walk, function: Function, call: Call) -> None:
    walk.budget.steps_left -= 1
    if function.site.file is not walk.file and not (walk.context.trace or walk.context.is_importing):
        walk.budget.foreign_steps_left -= function.facts.size
    if walk.context.doubt not in (None, "dead"):
        return  # it may never run here, so it is still to be walked in its own right
    walk.entry_points.walked.add(function.node)
    if walk.context.trace:
        walk.entry_points.traced.setdefault(function.node, (function, walk.context))
        walk.budget.followed.add((call.site, function.qualified_name))


def _run_body(walk: Walk, function: Function) -> None:
    node = function.node
    if type(node) is cst.Lambda:
        walk.frame.returns.append(Jump(walk.site(node.body), walk.context, "return", walk.eval(node.body)))
    elif (flow := walk.run(node.body)) is None:
        walk.frame.returns.append(Jump(function.site, walk.context, "return", NONE))
    elif flow is Flow.RAISE:
        note_exit(walk, flow, walk.frame.scope.allocation.time)


def _result(walk: Walk, frame: Frame, invocation: Invocation) -> Value:
    if frame.yields or (frame.facts and frame.facts.is_generator):
        generator = walk.sequence(invocation.site, "iterator", frame.yields, is_exact=False)
        open_regions = (frame.yield_context or Context()).since(invocation.time)
        blocks = tuple(region for region in open_regions if type(region) is Block)
        return replace(generator, yield_blocks=blocks)
    if len(frame.returns) > 1 and any(
        type(region) is Branch and region.on_tensor
        for jump in frame.returns
        for region in jump.context.in_function
    ):
        return join_all(tracing.as_output(walk, jump.value, invocation.call) for jump in frame.returns)
    return join_paths(walk, [(jump.context, jump.value) for jump in frame.returns], invocation.time)
