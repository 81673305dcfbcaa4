"""Loops. A Python loop is walked twice, to see what varies; a graph loop once, as TensorFlow traces it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Branch, Invocation, Loop, Trace
from tf_lint.analysis.events import Assignment, LoopEnd, LoopVariable
from tf_lint.analysis.heap import Changes, Slot
from tf_lint.analysis.joins import join
from tf_lint.analysis.limits import Limits, SkipReason
from tf_lint.analysis.marks import COARSE, DIVERSE, NewData, Varies
from tf_lint.analysis.objects import Array, Container, grows_from
from tf_lint.analysis.shapes import Dims, Size
from tf_lint.analysis.syntax import descendants, dotted
from tf_lint.analysis.tensors import as_tensor, length_changes, shape_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    OneOf,
    Op,
    Range,
    Scalar,
    Tensor,
    Unknown,
    Unsettled,
    Value,
    Zipped,
    as_int,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk.assignments import assign
from tf_lint.analysis.walk.branches import Arm, join_side_exits, note_exit, run_arms, test_condition
from tf_lint.analysis.walk.episodes import has_uneven_episodes, note_episode
from tf_lint.analysis.walk.iteration import Stream, iterate, map_nest
from tf_lint.analysis.walk.liveness import carried_names
from tf_lint.analysis.walk.rows import most_items
from tf_lint.analysis.walk.stale_sizes import forget_sizes, may_be_reshaped
from tf_lint.analysis.walk.state import Flow, Walk

Body = Callable[[Value], Flow | None]


def run_for(walk: Walk, node: cst.For) -> Flow | None:
    source = walk.eval(node.iter)
    site = walk.site(node.iter)
    stream = iterate(walk, source, site, "for")

    def body(item: Value) -> Flow | None:
        assign(walk, node.target, item, Assignment(walk.site(node.target)))
        return walk.run(node.body)

    if stream.kind != "python" and walk.context.autograph:
        _run_graph_loop(walk, Loop(walk.tick(), site, stream.kind), node, lambda: body(stream.element))
        flow = None
    else:
        loop = Loop(
            walk.tick(), site, passes=stream.length, over_parameter=_presumed_parameter(walk, node, source)
        )
        loop.target, loop.source = walk.site(node.target), source
        loop.is_surely_python = _is_python_iterable(source)
        loop.most_passes = most_items(walk, node.iter)
        flow = _run_python_loop(walk, node, loop, stream, body)
    return _after_loop(walk, node, flow)


def _run_python_loop(
    walk: Walk, node: cst.For | cst.While, loop: Loop, stream: Stream, body: Body
) -> Flow | None:
    if walk.context.trace or walk.context.innermost(Loop) is None or not has_uneven_episodes(loop.site.file):
        return repeat(walk, loop, stream, body)
    checkpoint = walk.heap.checkpoint(loop.time)
    flow = repeat(walk, loop, stream, body)
    note_episode(walk, node, loop, walk.heap.keep(checkpoint))
    return flow


def _is_python_iterable(source: Value) -> bool:
    if type(source) is Zipped:
        return any(map(_is_python_iterable, source.parts[source.is_enumeration :]))
    return isinstance(source, Container | Array) or (type(source) is Range and source.element is not UNKNOWN)


def _presumed_parameter(walk: Walk, node: cst.For, source: Value) -> str | None:
    trace, invocation = walk.context.innermost(Trace), walk.context.innermost(Invocation)
    if (
        type(source) is not Tensor
        or source.certainty is not Certainty.PRESUMED
        or type(node.iter) is not cst.Name
    ):
        return None
    if not (trace and invocation and trace.wrapper and trace.call_site is None and walk.context.autograph):
        return None
    name = node.iter.value
    function = invocation.function
    is_parameter = name not in function.facts.assigned_names
    return name if function is trace.wrapper.definition and is_parameter else None


def _after_loop(walk: Walk, node: cst.For | cst.While, flow: Flow | None) -> Flow | None:
    if flow is None and node.orelse is not None:
        # A `break` skips the `else`, so it is one arm of a choice.
        body, time, site = node.orelse.body, walk.tick(), walk.site(node.orelse)
        run_arms(
            walk,
            [Arm(Branch(time, site, 0), lambda: walk.run(body)), Arm(Branch(time, site, 1), lambda: None)],
        )
    return flow


def run_while(walk: Walk, node: cst.While) -> Flow | None:
    site = walk.site(node.test)
    test = test_condition(walk, node.test, "while")
    if test.on_tensor and walk.context.autograph:
        _run_graph_loop(walk, Loop(walk.tick(), site, "tensor"), node, lambda: walk.run(node.body))
        return None
    if test.truth is False:
        return None

    def body(_: Value) -> Flow | None:
        flow = walk.run(node.body)
        if flow is None:
            walk.eval(node.test)
        return flow

    loop = Loop(walk.tick(), site, passes=_counted_passes(walk, node), is_surely_python=test.truth is True)
    guard = test.if_true.guard  # `while len(self.layers) < depth`
    is_filling = guard is not None and any(type(tested) is Container for tested in guard.tested)
    with walk.within(
        walk.context.inside(Branch(walk.tick(), site, 0, guard=guard)) if is_filling else walk.context
    ):
        flow = _run_python_loop(walk, node, loop, Stream(Const(None)), body)
    return _after_loop(walk, node, flow)


def _counted_passes(walk: Walk, node: cst.While) -> int | None:
    """Counts the passes of `while i < 1000: ...; i += 1`, in graph code, where their number matters."""
    test = node.test
    if not walk.context.trace or type(test) is not cst.Comparison or not (name := dotted(test.left)):
        return None
    comparison = test.comparisons[0]
    steps = [
        part for part in descendants(node.body) if type(part) is cst.AugAssign and dotted(part.target) == name
    ]
    if (
        type(comparison.operator) is not cst.LessThan
        or len(steps) != 1
        or type(steps[0].value) is not cst.Integer
    ):
        return None
    start, stop = (
        as_int(walk.eval(side)) if dotted(side) or type(side) is cst.Integer else None
        for side in (test.left, comparison.comparator)
    )
    step = steps[0].value.evaluated_value
    return (stop - start) // step if start is not None and stop is not None and step else None


def repeat(walk: Walk, loop: Loop, stream: Stream, body: Body) -> Flow | None:
    """Walks a Python loop. It is taken to run at least once, unless it is known to be empty."""
    ops_before = walk.op_count
    # A trace is made once, however many loops are around its call.
    depth = sum(
        type(region) is Loop
        for region in walk.context.since(walk.context.trace.time if walk.context.trace else -1)
    )
    if stream.length == 0:
        return None
    if (
        stream.items is not None
        and len(stream.items) <= Limits.UNROLLED_ITEMS
        and depth < Limits.UNROLLED_DEPTH
    ):
        flow = _unroll(walk, loop, stream.items, body)
    else:
        flow = _approximate(walk, loop, stream, body, may_repeat=depth < walk.limits.second_pass_depth)
    if walk.context.trace:
        walk.emit(LoopEnd(loop.site, walk.context, loop, walk.op_count > ops_before, []))
    return flow if flow in (Flow.RETURN, Flow.RAISE) else None


def _one_pass(walk: Walk, loop: Loop, action: Callable[[], Flow | None]) -> Flow | None:
    exits, loop.pass_began = len(walk.frame.side_exits), walk.tick()
    with walk.within(walk.context.inside(loop)):
        flow = action()
        note_exit(walk, flow, loop.pass_began)
    has_other_way = any(
        way_out in (Flow.BREAK, Flow.CONTINUE) for way_out, _ in walk.frame.side_exits[exits:]
    )
    join_side_exits(walk, (Flow.BREAK, Flow.CONTINUE), exits)
    return None if flow is Flow.CONTINUE or has_other_way else flow


def _unroll(walk: Walk, loop: Loop, items: tuple[Value, ...], body: Body) -> Flow | None:
    numbers = {
        member.value for member in items if type(member) is Const and scalar_kind(member) in ("int", "float")
    }
    for item in (member.marked([Varies(loop)]) for member in items) if len(numbers) > 2 else items:
        if flow := _one_pass(walk, loop, lambda current=item: body(current)):  # type: ignore[misc]
            return flow
    return None


def _approximate(walk: Walk, loop: Loop, stream: Stream, body: Body, may_repeat: bool) -> Flow | None:
    def next_pass() -> Flow | None:
        if stream.length == 1:
            return body(stream.element)
        return body(
            map_nest(walk, stream.element, loop.site, lambda part: _varying(walk, part, loop), ["tuple"])
        )

    reasons_before, updates_before = walk.second_pass_reasons, len(walk.updates)
    for passes in (1, 2, 3):
        checkpoint = walk.heap.checkpoint(loop.time)
        flow = _one_pass(walk, loop, next_pass)
        before = walk.heap.keep(checkpoint)
        if flow or stream.length == 1:
            # A loop of unknown length may be empty, so what follows it is not dead.
            return flow if stream.length else None
        is_done = passes == 2 + loop.needs_third_pass or walk.second_pass_reasons == reasons_before
        is_cut_short = not is_done and (not may_repeat or walk.budget.steps_left <= 0)
        updated = set(walk.updates[updates_before:])
        if passes == 1 and not (is_done or is_cut_short):
            before = _without_flags(loop, before, updated)
        has_changed = _widen(walk, loop, before, updated)
        if is_cut_short:
            walk.note_skip(loop.site, SkipReason.SECOND_PASS)
        if is_done or is_cut_short:
            break
    if has_changed:
        forget_sizes(walk, loop, before)
    return None


def _without_flags(loop: Loop, before: Changes, updated: set[Slot]) -> Changes:
    """Lets the second pass see a flag as the first left it, so `if not is_ready:` runs only once."""
    others: Changes = {}
    for (holder, key), old in before.items():
        new = holder.slots.get(key)
        is_flag = old is not None and new is not None and scalar_kind(old) == scalar_kind(new) == "bool"
        if not is_flag or (holder, key) in updated:  # `turn = not turn` never settles
            others[holder, key] = old
        elif type(old) is Const and type(new) is Const and old.value != new.value:
            loop.needs_third_pass |= loop.passes != 2
    return others


def _varying(walk: Walk, item: Value, loop: Loop) -> Value:
    """Gives the item as a pass sees it: if the items differ from one another, it varies with the loop."""
    if type(item) is Container:
        if item.kind != "list" or not (item.contents.size.differs or length_changes(item)):
            return item
        return walk.sequence(loop.site, "list", item.contents.values, False, size=shapes.resized_by([loop]))
    if isinstance(item, Tensor | Array | Unknown) and (shapes.differs(item.shape) or length_changes(item)):
        item = replace(item, shape=tuple(_resized(size, loop) for size in item.shape))
    if DIVERSE not in item.marks and not any(item.marks_of(Varies)):
        return item.marked([NewData(loop)]) if type(item) is Unknown and not walk.context.trace else item
    marks = item.marks | {Varies(loop)}
    if type(item) is Scalar and not any(item.marks_of(Varies)):
        return replace(item, marks=marks - {COARSE})  # this loop meets each of the few sizes only once
    return replace(item, marks=marks) if type(item) is Array else item.marked(marks)


def _resized(size: Size, loop: Loop) -> Size:
    """A size that differs between the items changes from pass to pass."""
    if isinstance(size, int) or not (size.differs or size.loops):
        return size
    return replace(size, loops=size.loops | {loop}, differs=False)


def _widen(walk: Walk, loop: Loop, before: Changes, updated: set[Slot]) -> bool:
    """Turns what one pass left into what any pass may: after `step += 1`, `step` is a varying int.

    Returns whether the next pass would start from other numbers or shapes than this one did.
    """
    has_changed = False
    for slot, old in before.items():
        holder, key = slot
        new = holder.slots.get(key)
        if old is None or new is None or new is old:
            continue
        if scalar_kind(new) and scalar_kind(old):
            new = join(old, new)
            has_changed |= type(old) is Const and type(new) is not Const and scalar_kind(old) != "float"
            if slot in updated and type(new) is not Const and scalar_kind(new) != "bool":
                new = new.marked([Varies(loop)])
        elif slot in updated and grows_from(new, old):
            has_changed |= shape_of(old) != shape_of(new := _growing(walk, new, old, loop))
        elif isinstance(new, Tensor | Array) and _loses_numbers(shape_of(old), new.shape):  # `x = pool(x)`
            shape = shapes.changing(shapes.common(shape_of(old), new.shape), length_changes(new))
            has_changed |= shape != shape_of(old)
            new = replace(new, shape=shape)
        else:
            has_changed = has_changed or may_be_reshaped(old, new)
            continue
        walk.heap.write(holder, key, new)
    return has_changed


def _loses_numbers(old: Dims, new: Dims) -> bool:
    """Whether a pass has changed the rank or a known size, or may have."""
    pairs = zip(old, new, strict=False) if shapes.rank(new) is not None else ()
    return shapes.conflict(old, new) or any(
        isinstance(before, int) and before != after for before, after in pairs
    )


def _growing(walk: Walk, value: Value, old: Value, loop: Loop) -> Value:
    if type(value) is Container:
        return walk.sequence(
            loop.site, value.kind, value.contents.values, False, size=shapes.resized_by([loop])
        )
    assert isinstance(value, Tensor | Array)
    kept = shapes.concrete(shapes.common(shape_of(old), value.shape))
    return replace(value, shape=shapes.changing(kept, {loop, *length_changes(value)}))


def _run_graph_loop(
    walk: Walk, loop: Loop, node: cst.For | cst.While, body: Callable[[], Flow | None]
) -> None:
    scope, graph = walk.frame.scope, walk.context.graph
    names = sorted(scope.file.facts_of(node).assigned_names)
    has_invariants = any((dotted(part) or "").endswith("set_loop_options") for part in descendants(node.body))
    before: dict[str, Value] = {}
    for name in names:
        if (value := scope.slots.get(name)) is not None:
            start = replace(value, is_constant=False) if type(value) is Tensor else as_tensor(value, graph)
            if has_invariants and type(start) is Tensor:  # they may leave any size open
                start = replace(start, shape=shapes.blurred(start.shape))
            before[name] = start
            walk.heap.write(scope, name, start)
    _one_pass(walk, loop, body)

    variables, carried = [], _carried(walk, node, before)
    for name in names:
        after, site = scope.slots.get(name), walk.frame.last_stores.get(name, loop.site)
        if after is None or type(after) is Unsettled:
            continue
        after = as_tensor(after, graph)
        if type(after) is Tensor:
            after = replace(after, op=Op("loop", "", loop.site, walk.context.inside(loop), (after,)))
        if name in before and not is_none(before[name]):
            variables += [LoopVariable(name, before[name], after, site)] if name in carried else []
            if type(after) is Tensor and shapes.conflict(
                after.shape, getattr(before[name], "shape", after.shape)
            ):
                after = replace(after, shape=shapes.ANY_SHAPE)
        elif name in before and name in walk.frame.stored_under_tensor and type(after) is OneOf:
            after = Unsettled(after, "none", walk.frame.stored_under_tensor[name], site)
        elif loop.kind == "dataset" or (loop.kind == "iterator" and name not in before):
            after = Unsettled(after, "none" if name in before else "unset", loop, site)
        walk.heap.write(scope, name, after)
    if has_invariants or (
        loop.kind == "dataset" and any(may_be_reshaped(each.before, each.after) for each in variables)
    ):
        forget_sizes(walk, loop, [(scope, name) for name in names])
    walk.emit(LoopEnd(loop.site, walk.context, loop, True, variables, has_invariants))


def _carried(walk: Walk, node: cst.For | cst.While, names: Collection[str]) -> Collection[str]:
    """Gives the names that AutoGraph takes for variables of the loop."""
    function = walk.frame.function
    if function is None or not names:
        return names
    carried = carried_names(function.node).get(node)
    return names if carried is None else carried | function.facts.declared_names
