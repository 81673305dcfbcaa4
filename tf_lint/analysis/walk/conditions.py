"""Evaluates a condition: whether it holds, what each outcome tells, and whether it is a create-once guard."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.context import Branch, Doubt, Guard
from tf_lint.analysis.heap import Slot
from tf_lint.analysis.joins import join, join_all
from tf_lint.analysis.marks import SKIPPED, SYMBOLIC, HostValue, State, carried
from tf_lint.analysis.objects import Array, Container, HeapObject, Instance, Module, Variable, with_contents
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Certainty,
    Const,
    Lazy,
    OneOf,
    Scalar,
    Tensor,
    Unknown,
    Unsettled,
    Value,
    forced,
    is_none,
)
from tf_lint.analysis.walk import operators
from tf_lint.analysis.walk.attributes import holder_of, read_attribute
from tf_lint.analysis.walk.names import scope_of
from tf_lint.analysis.walk.state import Walk


@dataclass(slots=True)
class Outcome:
    """What holds when a condition comes out one way."""

    narrowed: dict[Slot, Value] = field(default_factory=dict)
    guard: Guard | None = None
    doubt: Doubt | None = None


@dataclass(slots=True)
class Test:
    value: Value
    truth: bool | None
    on_tensor: bool = False
    if_true: Outcome = field(default_factory=Outcome)
    if_false: Outcome = field(default_factory=Outcome)

    def outcome(self, truth: bool) -> Outcome:
        return self.if_true if truth else self.if_false


def truth_of(value: Value) -> bool | None:
    if type(value) is Const:
        return bool(value.value)
    if type(value) is Container:
        contents = value.contents
        return bool(contents.values) if contents.is_exact and value.kind != "iterator" else None
    if type(value) is OneOf:
        truths = {truth_of(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else None
    if isinstance(value, Array | Variable) or (type(value) is Instance and not value.is_layer):
        return None
    return True if isinstance(value, HeapObject | Module) else None


def needs_graph(walk: Walk, value: Value) -> bool:
    """Whether only the running graph can know the truth of a value."""
    if type(value) is Variable:
        return walk.context.graph is not None
    # A bare parameter that is tested may well be a flag or a list.
    return (
        type(value) is Tensor
        and value.trace is not None
        and (value.certainty is Certainty.TENSOR or value.dtype == "bool")
    )


def evaluate(walk: Walk, node: cst.CSTNode) -> Test:
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return _negate(evaluate(walk, node.expression))
    if type(node) is cst.BooleanOperation:
        return _combine(walk, node)
    if type(node) is cst.Comparison and len(node.comparisons) == 1:
        return _comparison(walk, node)
    value, slot = _eval_place(walk, node)
    test = Test(value, truth_of(value), needs_graph(walk, value))
    if slot and type(value) is OneOf:
        test.if_true.narrowed[slot] = _without_none(value)
    if type(node) is cst.Call:
        _narrow_by_type(walk, node, test)
    _note_doubts(walk, node, test)
    if not test.on_tensor:
        test.if_true.guard, test.if_false.guard = _guard(walk, "set", value), _guard(walk, "unset", value)
        if test.if_true.guard and _hides_a_test(node, test.if_true.guard):
            test.if_true.guard.passes_when = "other"
    return test


def _note_doubts(walk: Walk, node: cst.CSTNode, test: Test) -> None:
    if test.truth is not None or type(test.value) is Tensor:
        return
    name = (dotted(node.func if type(node) is cst.Call else node) or "").rpartition(".")[2]
    if SKIPPED in with_contents(test.value).marks:
        test.if_true.doubt = test.if_false.doubt = "skipped"
    elif walk.context.graph and naming.means_eager(name):
        test.if_true.doubt = "eager"
    elif walk.context.graph and naming.means_not_eager(name):
        test.if_false.doubt = "eager"


def _eval_place(walk: Walk, node: cst.CSTNode) -> tuple[Value, Slot | None]:
    """A value and, if it is a choice that a name or an attribute holds, the slot that a test can narrow."""
    holder: HeapObject | None
    if type(node) is cst.Attribute and dotted(node):
        owner, name = walk.eval(node.value), node.attr.value
        value, holder = read_attribute(walk, owner, name, walk.site(node)), holder_of(owner, name)
    elif type(node) is cst.Name:
        value, holder, name = walk.eval(node), scope_of(walk, node.value), node.value
    else:
        return walk.eval(node), None
    value = forced(value)  # a flag from another module is worth parsing that module
    if holder is None or not isinstance(holder.slots.get(name), OneOf | Unsettled | Lazy):
        return value, None  # a property, say
    return value, (holder, name)


def _hides_a_test(node: cst.CSTNode, guard: Guard) -> bool:
    """Whether a condition is a helper or alias such as `needs_init`, so that its sense is unknown."""
    name = (dotted(node.func if type(node) is cst.Call else node) or "").rpartition(".")[2]
    if type(node) is cst.Call:
        return name not in ("hasattr", "getattr", "len", "get")
    return name not in guard.tested and all(type(key) is str for key in guard.tested)


def _negate(test: Test) -> Test:
    truth = None if test.truth is None else not test.truth
    value = (
        test.value
        if test.on_tensor
        else _boolean(truth).marked(carried("comparison", test.value) - {SYMBOLIC})
    )
    return Test(value, truth, test.on_tensor, test.if_false, test.if_true)


def _boolean(truth: bool | None) -> Value:
    return Scalar("bool") if truth is None else TRUE if truth else FALSE


def _combine(walk: Walk, node: cst.BooleanOperation) -> Test:
    goes_on = type(node.operator) is cst.And
    left = evaluate(walk, node.left)
    if left.truth is (not goes_on):
        return left
    so_far = left.outcome(goes_on)
    branch = Branch(
        walk.tick(),
        walk.site(node.left),
        0,
        left.on_tensor,
        left.truth is not None,
        so_far.guard,
        doubt=so_far.doubt,
    )
    before = {slot: slot[0].slots.get(slot[1]) for slot in so_far.narrowed}
    for (holder, key), value in so_far.narrowed.items():
        walk.heap.write(holder, key, value)
    with walk.within(walk.context.inside(branch)):
        right = evaluate(walk, node.right)
    for (holder, key), original in before.items():
        walk.heap.write(holder, key, original)

    on_tensor = left.on_tensor or right.on_tensor
    is_settled = left.truth is not None or (right.truth is (not goes_on) and not left.on_tensor)
    if left.truth is not None or (right.on_tensor and goes_on):
        value = right.value.marked(left.value.marks_of(HostValue))
    else:
        value = (
            left.value
            if left.on_tensor
            else join(left.value if goes_on else _without_none(left.value), right.value)
        )
    test = Test(value, right.truth if is_settled else None, on_tensor)
    both, either = test.outcome(goes_on), test.outcome(not goes_on)
    both.narrowed = so_far.narrowed | right.outcome(goes_on).narrowed
    both.guard = _either_guard(so_far.guard, right.outcome(goes_on).guard)
    either.guard = _either_guard(left.outcome(not goes_on).guard, right.outcome(not goes_on).guard)
    both.doubt = so_far.doubt or right.outcome(goes_on).doubt
    ways_out = [side.outcome(not goes_on).doubt for side in (left, right) if side.truth is not goes_on]
    either.doubt = ways_out[0] if ways_out and all(ways_out) else None
    # After a failed type test on either side, it is unknown what the value is.
    unsure = left.outcome(not goes_on).narrowed | right.outcome(not goes_on).narrowed
    either.narrowed = {slot: item for slot, item in unsure.items() if item is UNKNOWN}
    return test


def _either_guard(left: Guard | None, right: Guard | None) -> Guard | None:
    if left is None or right is None:
        return left or right
    passes_when = left.passes_when if left.passes_when == right.passes_when else "other"
    return Guard(left.tested + right.tested, left.trace, passes_when, left.is_opaque or right.is_opaque)


def _comparison(walk: Walk, node: cst.Comparison) -> Test:
    operator = operators.COMPARISONS[type(node.comparisons[0].operator)]
    left, slot = _eval_place(walk, node.left)
    right = walk.eval(node.comparisons[0].comparator)
    value = operators.compare(walk, walk.site(node), operator, left, right)
    test = Test(value, truth_of(value), needs_graph(walk, value))
    _note_doubts(walk, node, test)
    if test.on_tensor:
        return test
    matches, differs = (
        test.outcome(operator in ("is", "==", "in")),
        test.outcome(operator not in ("is", "==", "in")),
    )
    if operator in ("is", "is not", "==", "!=") and is_none(right):
        matches.guard = _guard(
            walk, "other", left, is_opaque=isinstance(left, Unknown) and not _tested(walk, left)
        )
        if slot and type(left) is OneOf:
            matches.narrowed[slot], differs.narrowed[slot] = NONE, _without_none(left)
    elif operator in ("in", "not in"):
        differs.guard = _guard(walk, "other", right)
    elif operator in ("is", "is not", "==", "!="):
        differs.guard = _guard(walk, "other", left, right)
        matches.guard = differs.guard if type(right) is Const else None
    elif type(right) is Const and right.value in (0, 1):
        test.outcome(operator in ("<", "<=")).guard = _guard(walk, "other", left)
    return test


def _without_none(value: Value) -> Value:
    return (
        join_all(option for option in value.options if not is_none(option)) if type(value) is OneOf else value
    )


def _narrow_by_type(walk: Walk, node: cst.Call, test: Test) -> None:
    """Under `if isinstance(x, list)`, the author expects no tensor, so `x` is unknown there."""
    name = (dotted(node.func) or "").rpartition(".")[2]
    if test.truth is not None or type(test.value) is Tensor:
        return
    if naming.tests_type(name) and node.args:
        target = node.args[0].value
        scope = walk.frame.scope
        if (
            type(target) is cst.Name
            and (value := scope.slots.get(target.value))
            and (type(value) is Tensor or type(value) is OneOf or SYMBOLIC in value.marks)
        ):
            test.if_true.narrowed[scope, target.value] = UNKNOWN
            if type(value) is not Tensor or value.certainty is Certainty.PRESUMED or name == "is_tensor":
                test.if_false.narrowed[scope, target.value] = UNKNOWN


def _tested(walk: Walk, *values: Value) -> tuple[Hashable, ...]:
    names: set[str] = set()
    containers: set[Container] = set()
    for value in values:
        if type(value) is Container and walk.outlives_trace(value):
            containers.add(value)
        for state in value.marks_of(State):
            if type(state.holder) is Container:
                containers.add(state.holder)
            elif type(state.key) is str:
                names.add(state.key)
    return (*sorted(names), *sorted(containers, key=lambda container: container.allocation.time))


def _guard(
    walk: Walk, passes_when: Literal["set", "unset", "other"], *values: Value, is_opaque: bool = False
) -> Guard | None:
    trace = walk.context.trace
    if trace is None:
        return None
    tested = _tested(walk, *values)
    return Guard(tested, trace, passes_when, is_opaque) if tested or is_opaque else None
