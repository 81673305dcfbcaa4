"""Walks the arms of a choice from one state, and joins what they leave."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import libcst as cst

from tf_lint.analysis import naming, shapes
from tf_lint.analysis.context import Branch, Context, Guard, Invocation, Loop
from tf_lint.analysis.events import Condition, UnsettledRead
from tf_lint.analysis.heap import Changes, Slot
from tf_lint.analysis.joins import join, join_all
from tf_lint.analysis.objects import ITEMS, PRESENCE, Container, Instance, exact_items
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import ends_in_jump, last_callee
from tf_lint.analysis.tensors import as_tensor, dtype_of
from tf_lint.analysis.values import (
    FALSE,
    TRUE,
    UNKNOWN,
    Api,
    Const,
    Items,
    Lazy,
    Tensor,
    Unsettled,
    Value,
    Verdict,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk import conditions, version_tests
from tf_lint.analysis.walk.choices import choose_between, join_paths
from tf_lint.analysis.walk.conditions import Test
from tf_lint.analysis.walk.dead_code import pass_over
from tf_lint.analysis.walk.state import Flow, Walk
from tf_lint.analysis.walk.symbols import identified
from tf_lint.analysis.walk.trials import trial

Action = Callable[[], Flow | None]


@dataclass(slots=True)
class Arm:
    branch: Branch
    action: Action
    narrowed: dict[Slot, Value] = field(default_factory=dict)


def test_condition(
    walk: Walk, node: cst.CSTNode, construct: Literal["if", "while", "assert", "expression", "comprehension"]
) -> Test:
    test = conditions.evaluate(walk, node)
    if walk.context.trace:
        walk.emit(
            Condition(
                walk.site(node), walk.context, test.value, construct, test.on_tensor, test.is_from_graph
            )
        )
    if construct == "assert":
        version_tests.follow(walk, test.verdict, True)
        _after_refusal(walk, test, walk.site(node), True)
    return test


def _after_refusal(walk: Walk, test: Test, site: Site, outcome: bool) -> None:
    """Puts the following code behind a version test that raises, if the walk could not work the test out."""
    verdict = test.verdict
    if verdict and verdict.subject and verdict.has_gaps:
        walk.context = walk.context.inside(version_tests.behind(walk, site.node, verdict, outcome))


def _run_suite(walk: Walk, suite: cst.BaseSuite) -> Flow | None:
    return walk.run(suite) or (Flow.RAISE if naming.skips_test(last_callee(suite) or "") else None)


def run_if(walk: Walk, node: cst.If) -> Flow | None:
    orelse = node.orelse

    def otherwise() -> Flow | None:
        if orelse is None:
            return None
        return run_if(walk, orelse) if type(orelse) is cst.If else _run_suite(walk, orelse.body)

    test = test_condition(walk, node.test, "if")
    if test.truth and _is_main_check(node.test):
        return walk.run(node.body)
    site = walk.site(node.test)
    flow = choose(walk, test, site, lambda: _run_suite(walk, node.body), otherwise)
    walk.frame.proven_exit = node if flow and test.is_proven else None
    if (
        test.truth is not None
        and flow is None
        and (_jumps(orelse) if test.truth else ends_in_jump(node.body))
    ):
        # What follows an early exit is the other arm, also when the exit is not taken this time.
        guard = test.outcome(test.truth).guard
        walk.context = walk.context.inside(Branch(walk.tick(), site, int(not test.truth), False, True, guard))
        _note_early_exit(walk, guard)
    return flow


def _jumps(rest: cst.If | cst.Else | None) -> bool:
    """Whether every `elif` and the `else` of an `if` end by leaving the block."""
    return rest is not None and ends_in_jump(rest.body) and (type(rest) is not cst.If or _jumps(rest.orelse))


def _note_early_exit(walk: Walk, guard: Guard | None) -> None:
    """Notes that the rest of the function is behind a guard, whose own region ends with its block."""
    if guard and (running := walk.context.innermost(Invocation)):
        for tested in guard.tested:
            guard.trace.effects.caching.setdefault(tested, set()).add(running)


def _is_main_check(node: cst.CSTNode) -> bool:
    return type(node) is cst.Comparison and type(node.left) is cst.Name and node.left.value == "__name__"


def eval_conditional(walk: Walk, node: cst.IfExp) -> Value:
    paths: list[tuple[Context, Value]] = []
    test = test_condition(walk, node.test, "expression")
    context, time = walk.context, walk.time
    choose(
        walk,
        test,
        walk.site(node.test),
        lambda: paths.append((walk.context, walk.eval(node.body))),
        lambda: paths.append((walk.context, walk.eval(node.orelse))),
    )
    walk.context = context
    if test.on_tensor:
        branch = paths[0][0].since(time)[0] if context.autograph and len(paths) == 2 else None
        if type(branch) is Branch:
            merged = _merge_in_graph(walk, branch, [value for _, value in paths], walk.site(node))
            if type(merged) is Unsettled and merged.region is branch:
                walk.emit(UnsettledRead(merged.site, context, merged))
        return join_all(as_tensor(value, walk.context.graph) for _, value in paths)
    if test.truth is not None:
        return paths[-1][1]
    arms = [region for path, _ in paths if type(region := path.since(time)[0]) is Branch]
    return _library_for_this_release(arms, [value for _, value in paths]) or join_paths(walk, paths, time)


def choose(walk: Walk, test: Test, site: Site, when_true: Action, when_false: Action) -> Flow | None:
    time = walk.tick()
    on_tensor = test.on_tensor and walk.context.autograph
    if verdict := test.verdict:
        when_true = partial(_on_releases, walk, verdict, True, when_true)
        when_false = partial(_on_releases, walk, verdict, False, when_false)
    arms = [
        Arm(test.branch(walk, time, site, True), when_true, test.if_true.narrowed),
        Arm(test.branch(walk, time, site, False), when_false, test.if_false.narrowed),
    ]
    for arm in arms:
        arm.branch.on_tensor = on_tensor
    if test.truth is None:
        flow = run_arms(walk, arms)
        for arm, other_outcome in zip(arms, (False, True), strict=True):
            if arm.branch.ends_in_raise:
                _after_refusal(walk, test, site, other_outcome)
        return flow
    live, dead = arms if test.truth else reversed(arms)
    walk.second_pass_reasons += 1
    steady_state = _steady_state(walk, live)
    if test.is_proven:
        pass_over(walk, dead.action)
    with walk.within(walk.context.inside(live.branch)):
        flow = live.action()
        note_exit(walk, flow, time - 1)
    if steady_state:
        _explore(walk, Arm(dead.branch, dead.action, steady_state))
    return flow


def _on_releases(walk: Walk, verdict: Verdict, outcome: bool, action: Action) -> Flow | None:
    version_tests.follow(walk, verdict, outcome)
    return action()


def _steady_state(walk: Walk, live: Arm) -> dict[Slot, Value]:
    """Returns the state in which a later trace takes the `else` of `if self.v is None: self.v = ...`."""
    guard, facts, receiver = live.branch.guard, walk.frame.facts, walk.frame.receiver
    if guard is None or facts is None or type(receiver) is not Instance:
        return {}
    keys = (key for key in guard.tested if key in facts.stored_state)
    return {(receiver, key): UNKNOWN for key in keys if is_none(receiver.slots.get(key))}


def _explore(walk: Walk, arm: Arm) -> None:
    """Walks an arm so that the rules see it, and then takes back all that it did."""
    with trial(walk):
        if trace := walk.context.trace:
            for slot in arm.narrowed:
                walk.heap.write(trace.done, slot, None)
        _run_arm(walk, arm)


def _run_arm(walk: Walk, arm: Arm) -> Flow | None:
    for (holder, key), value in arm.narrowed.items():
        walk.heap.write(holder, key, value)
    with walk.within(walk.context.inside(arm.branch)):
        flow = arm.action()
        note_exit(walk, flow, arm.branch.time - 1)
    return flow


def note_exit(walk: Walk, flow: Flow | None, since: int) -> None:
    """Marks the arms that were entered after a moment, if they all end by leaving a function or loop."""
    if flow is None or flow is Flow.CONTINUE:
        return
    left = walk.context.innermost(Loop) if flow is Flow.BREAK else walk.context.innermost(Invocation)
    for region in walk.context.since(since):
        if type(region) is Branch:
            region.leaves, region.ends_in_raise = left, flow is Flow.RAISE


def run_arms(walk: Walk, arms: Sequence[Arm]) -> Flow | None:
    """Walks each arm from the same state, and joins those that go on.

    After `if test: return`, only the `else` goes on, so the rest of the function counts as inside it.
    """
    going_on: list[tuple[Arm, Changes]] = []
    flows = []
    for arm in arms:
        checkpoint = walk.heap.checkpoint(walk.tick())
        flow = _run_arm(walk, arm)
        changes = walk.heap.undo(checkpoint)
        if flow is None:
            going_on.append((arm, changes))
            continue
        flows.append(flow)
        if flow is not Flow.RAISE:
            walk.frame.side_exits.append((flow, _without_narrowing(arm, changes)))
    if not going_on:
        return min(flows, key=(Flow.CONTINUE, Flow.BREAK, Flow.RETURN, Flow.RAISE).index)
    if len(going_on) == 1:
        arm, changes = going_on[0]
        for (holder, key), value in changes.items():
            walk.heap.write(holder, key, value)
        if any(flow is not Flow.RAISE for flow in flows):
            walk.context = walk.context.inside(arm.branch)
            _note_early_exit(walk, arm.branch.guard)
        elif assumption := arm.branch.assumption:
            walk.context = replace(walk.context, answers=assumption.answers)
    else:
        _merge(walk, going_on)
    return None


def _without_narrowing(arm: Arm, changes: Changes) -> Changes:
    if not arm.narrowed:
        return changes
    return {
        slot: value for slot, value in changes.items() if value is None or value is not arm.narrowed.get(slot)
    }


def _merge(walk: Walk, arms: list[tuple[Arm, Changes]]) -> None:
    branch = arms[0][0].branch
    presences: Changes = {}
    for slot in {slot: None for arm, changes in arms for slot in _without_narrowing(arm, changes)}:
        holder, key = slot
        values = [changes.get(slot, holder.slots.get(key)) for _, changes in arms]
        if type(holder) is Instance and type(key) is str and key[0] != "@":
            presences[holder, PRESENCE + key] = _presence(walk, arms, holder, key, values)
        if branch.on_tensor and holder is walk.frame.scope:
            value = _merge_in_graph(walk, branch, values, walk.frame.last_stores.get(key, branch.site))
        else:
            present = [item for item in values if item is not None]
            chosen = _library_for_this_release([arm.branch for arm, _ in arms], values)
            value = chosen or (_merge_values(walk, branch, present) if present else None)
            if walk.context.trace and holder is walk.context.trace.done and len(present) < len(values):
                value = UNKNOWN
            if type(holder) is Container and type(key) is tuple and len(present) < len(values):
                _make_inexact(walk, holder)
        walk.heap.write(holder, key, value)
    for (holder, key), value in presences.items():
        if value or key in holder.slots:
            walk.heap.write(holder, key, value)


def _presence(
    walk: Walk, arms: list[tuple[Arm, Changes]], holder: Instance, name: str, values: list[Value | None]
) -> Value | None:
    """Returns a value that is true on the arms that have an attribute. It is None if all or none have it."""
    key = PRESENCE + name
    sides = [
        FALSE if value is None else changes.get((holder, key), holder.slots.get(key)) or TRUE
        for (_, changes), value in zip(arms, values, strict=True)
    ]
    is_plain = all(side is TRUE for side in sides) or not any(values)
    return None if is_plain else _merge_values(walk, arms[0][0].branch, sides)


def _library_for_this_release(arms: Sequence[Branch], values: Sequence[Value | None]) -> Value | None:
    """Picks the library that the checked release gets from `tf if keras.__version__ < "3" else keras.ops`."""
    if not (arms[0].tests_version and all(isinstance(value, Api | Lazy) for value in values)):
        return None
    left = [value for arm, value in zip(arms, values, strict=True) if not arm.is_for_another_release]
    return left[0] if len(left) == 1 else None


def _merge_values(walk: Walk, first: Branch, values: list[Value]) -> Value:
    if (assumption := first.assumption) and len(values) == 2:
        return choose_between(walk, assumption.symbol, *(values if assumption.truth else values[::-1]))
    return identified(walk, join_all(values))


def _make_inexact(walk: Walk, mapping: Container) -> None:
    if ITEMS not in mapping.slots:
        walk.heap.write(mapping, ITEMS, Items((), is_exact=False))


def _merge_in_graph(walk: Walk, branch: Branch, values: list[Value | None], site: Site) -> Value | None:
    """AutoGraph makes each name that the arms set an output of one `tf.cond`, so the arms must agree."""
    if inherited := next((value for value in values if type(value) is Unsettled), None):
        return inherited
    present = [value for value in values if value is not None and not is_none(value)]
    if not present:
        return next((value for value in values if value is not None), None)
    joined = join_all(present)
    if type(joined) is not Const or len(present) < len(values):
        joined = join_all(as_tensor(value, walk.context.graph) for value in present)
    if any(value is None for value in values):
        return Unsettled(joined, "unset", branch, site)
    if len(present) < len(values) and (type(joined) is Tensor or scalar_kind(joined)):
        return Unsettled(joined, "none", branch, site)
    if len(present) == 2 and shapes.dtypes_conflict(*map(dtype_of, present)):
        return Unsettled(joined, "dtype", branch, site)
    if len({len(items) for items in map(exact_items, present) if items is not None}) > 1:
        return Unsettled(joined, "length", branch, site)
    return joined


def join_side_exits(walk: Walk, flows: tuple[Flow, ...], since: int = 0) -> None:
    """Joins in the writes of the paths that came here by `return`, `break` or `continue`."""
    exits = walk.frame.side_exits
    arriving = [changes for flow, changes in exits[since:] if flow in flows]
    exits[since:] = [way_out for way_out in exits[since:] if way_out[0] not in flows]
    for changes in arriving:
        for (holder, key), value in changes.items():
            is_dying = Flow.RETURN in flows and holder is walk.frame.scope
            if value is not None and not is_dying:
                current = holder.slots.get(key)
                if current is None and walk.context.trace and holder is walk.context.trace.done:
                    value = UNKNOWN  # only the path that left has done it
                walk.heap.write(holder, key, value if current is None else join(current, value))
