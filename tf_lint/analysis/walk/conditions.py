"""Evaluates a condition: whether it holds, what each outcome tells, and whether it is a create-once guard."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.context import Branch, Doubt, Guard
from tf_lint.analysis.heap import Slot
from tf_lint.analysis.joins import join, join_all
from tf_lint.analysis.marks import PROVEN, SKIPPED, SYMBOLIC, HostValue, State, carried
from tf_lint.analysis.objects import ITEMS, Container, Function, HeapObject, Variable, with_contents
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.tensors import real_size
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Certainty,
    Const,
    Lazy,
    OneOf,
    Sentinel,
    Symbol,
    Tensor,
    Unknown,
    Unsettled,
    Value,
    Verdict,
    comes_from_graph,
    forced,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk import comparisons, version_tests
from tf_lint.analysis.walk.answers import answer_for, assume, plain_form, truth_of
from tf_lint.analysis.walk.attributes import class_of, holder_of, read_attribute
from tf_lint.analysis.walk.choices import remember_choice
from tf_lint.analysis.walk.names import scope_of
from tf_lint.analysis.walk.questions import boolean
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import A_TENSOR, NO_TENSOR, symbol_of, with_symbol

_COLLECTIONS = frozenset(["list", "tuple", "dict", "Iterable", "Sequence", "Mapping"])


@dataclass(slots=True)
class Outcome:
    """What holds when a condition comes out one way."""

    narrowed: dict[Slot, Value] = field(default_factory=dict)
    guard: Guard | None = None
    doubt: Doubt | None = None


@dataclass
class Test:
    value: Value
    truth: bool | None
    on_tensor: bool = False
    symbol: Symbol | None = None
    """If Python decides the test and the walk cannot, this unknown stands for its outcome."""
    if_true: Outcome = field(default_factory=Outcome)
    if_false: Outcome = field(default_factory=Outcome)
    negated: Test | None = None
    """For `not x`, the test of `x`."""

    @property
    def is_from_graph(self) -> bool:
        return self.negated.is_from_graph if self.negated else comes_from_graph(self.value)

    def outcome(self, truth: bool) -> Outcome:
        return self.if_true if truth else self.if_false

    @property
    def is_proven(self) -> bool:
        """Whether it is decided, and by more than a switch in the source, which a user may flip."""
        return self.truth is not None and PROVEN in self.value.marks

    @cached_property
    def verdict(self) -> Verdict | None:
        return version_tests.verdict_of(self.symbol)

    def branch(self, walk: Walk, time: int, site: Site, truth: bool) -> Branch:
        """Makes the region of the arm in which the test has this outcome."""
        outcome, verdict = self.outcome(truth), self.verdict
        assumption = assume(self.symbol, truth, walk.context.answers) if self.symbol else None
        return Branch(
            time,
            site,
            int(not truth),
            self.on_tensor,
            self.truth is not None,
            outcome.guard,
            tests_version=verdict is not None,
            is_for_another_release=version_tests.is_for_another_release(walk, verdict, truth),
            doubt=outcome.doubt,
            assumption=assumption,
        )


def _test_of(walk: Walk, node: cst.CSTNode, value: Value, *operands: Value) -> Test:
    if needs_graph(walk, value):
        return Test(value, None, on_tensor=True)
    if (truth := truth_of(value, {})) is not None:
        return Test(value, truth)
    symbol = symbol_of(walk, value) or Symbol()
    if (truth := answer_for(symbol, walk.context.answers)) is None:
        version_tests.judge(walk, node, symbol, value, *operands)
        return Test(value, None, symbol=symbol)
    return Test(value.marked([PROVEN]), truth)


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
        return _negate(walk, evaluate(walk, node.expression))
    if type(node) is cst.BooleanOperation:
        return _combine(walk, node)
    if type(node) is cst.Comparison and len(node.comparisons) == 1:
        return _comparison(walk, node)
    value, slot = _eval_place(walk, node)
    test = _test_of(walk, node, value)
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
    elif not walk.context.trace and real_size(test.value):
        test.if_false.doubt = "open_size"
    elif walk.context.graph and naming.means_eager(name):
        test.if_true.doubt = "eager"
    elif walk.context.graph and naming.means_not_eager(name):
        test.if_false.doubt = "eager"
    elif walk.context.graph and test.symbol:
        # Code that serves tensors and arrays alike gets the arrays from its eager callers.
        tested, truth = plain_form(test.symbol, True)
        if tested.proves and tested.proves.if_false is NO_TENSOR:
            test.outcome(not truth).doubt = "eager"


def _eval_place(walk: Walk, node: cst.CSTNode) -> tuple[Value, Slot | None]:
    """Evaluates an operand. If it is a name or attribute with several possible values, gives its slot too."""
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


def _negate(walk: Walk, test: Test) -> Test:
    if test.on_tensor:
        return Test(test.value, None, True, None, test.if_false, test.if_true)
    operand = Unknown(symbol=test.symbol) if test.truth is None else Const(test.truth)
    value = boolean(walk, operand, carried("comparison", test.value) - {SYMBOLIC}, is_negated=True)
    truth = None if test.truth is None else not test.truth
    return Test(value, truth, False, value.symbol, test.if_false, test.if_true, test)


def _combine(walk: Walk, node: cst.BooleanOperation) -> Test:
    goes_on = type(node.operator) is cst.And
    left = evaluate(walk, node.left)
    if left.truth is (not goes_on):
        return left
    so_far = left.outcome(goes_on)
    branch = left.branch(walk, walk.tick(), walk.site(node.left), goes_on)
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
    if test.truth is None and not on_tensor:
        test.symbol = _combined_symbol(walk, left, right, goes_on)
        test.value = with_symbol(value, test.symbol)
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


def _combined_symbol(walk: Walk, left: Test, right: Test, goes_on: bool) -> Symbol | None:
    """`a and b` is `b if a else a`. It has the same symbol wherever it is written."""
    if left.symbol is None:
        return right.symbol
    condition = left.symbol
    sides = [_with_truth(right), _with_truth(left)]

    def make() -> Symbol:
        return (
            remember_choice(walk, UNKNOWN, condition, *(sides if goes_on else sides[::-1])).symbol or Symbol()
        )

    if right.symbol is None:
        return make()
    first, truth = plain_form(condition, goes_on)
    kinds = tuple(map(scalar_kind, sides))  # `bool(a) or b` has the truth of `a or b`, but not its value
    return first.part((truth, goes_on, plain_form(right.symbol, True), kinds), make)


def _with_truth(test: Test) -> Value:
    """Returns the test's value with the test's symbol, or a plain unknown if the value cannot carry one."""
    value = with_symbol(test.value, test.symbol) if test.symbol else test.value
    return value if value.symbol is test.symbol or test.symbol is None else Unknown(symbol=test.symbol)


def _either_guard(left: Guard | None, right: Guard | None) -> Guard | None:
    if left is None or right is None:
        return left or right
    passes_when = left.passes_when if left.passes_when == right.passes_when else "other"
    return Guard(left.tested + right.tested, left.trace, passes_when, left.is_opaque or right.is_opaque)


def _comparison(walk: Walk, node: cst.Comparison) -> Test:
    operator = comparisons.COMPARISONS[type(node.comparisons[0].operator)]
    left, slot = _eval_place(walk, node.left)
    right = walk.eval(node.comparisons[0].comparator)
    value = comparisons.compare(walk, walk.site(node), operator, left, right)
    test = _test_of(walk, node, value, left, right)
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
        if not walk.context.trace and real_size(left):
            matches.doubt = "open_size"
        if slot and type(left) is OneOf:
            matches.narrowed[slot], differs.narrowed[slot] = NONE, _without_none(left)
    elif operator in ("in", "not in"):
        differs.guard = _guard(walk, "other", right)
    elif operator in ("is", "is not", "==", "!="):
        differs.guard = _guard(walk, "other", left, right)
        matches.guard = differs.guard if isinstance(right, Const | Sentinel) else None
    elif _is_size(right):  # `level >= len(self.layers)`
        test.outcome(operator in (">", ">=")).guard = _guard(walk, "other", right)
    elif _is_size(left) or (type(right) is Const and right.value in (0, 1)):
        test.outcome(operator in ("<", "<=")).guard = _guard(walk, "other", left)
    return test


def _is_size(value: Value) -> bool:
    return any(state.key == ITEMS for state in value.marks_of(State))


def _without_none(value: Value) -> Value:
    return (
        join_all(option for option in value.options if not is_none(option)) if type(value) is OneOf else value
    )


def _narrow_by_type(walk: Walk, node: cst.Call, test: Test) -> None:
    """Makes `x` unknown under `if is_sequence(x)`, since the author expects no tensor there."""
    name = (dotted(node.func) or "").rpartition(".")[2]
    if not (test.symbol and node.args and naming.tests_type(name)):
        return
    kinds = _listed(node.args[1].value) if name == "isinstance" and len(node.args) == 2 else []
    names = {(dotted(kind) or "").rpartition(".")[2] for kind in kinds}
    for target in _listed(node.args[0].value):
        if type(target) is cst.Name:
            _narrow_name(walk, target.value, test, test.symbol, bool(names) and names <= _COLLECTIONS)


def _listed(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    return [item.value for item in node.elements] if isinstance(node, cst.List | cst.Tuple) else [node]


def _narrow_name(walk: Walk, name: str, test: Test, symbol: Symbol, asks_for_collection: bool) -> None:
    scope = walk.frame.scope
    value = scope.slots.get(name)
    if value is None or not (isinstance(value, Tensor | OneOf) or SYMBOLIC in value.marks):
        return
    tested, _ = plain_form(symbol, True)
    if value.symbol and value.symbol.choice and value.symbol.choice.condition is tested:
        return  # each arm gets the value that it had on its path
    proves_tensor = tested.proves is not None and tested.proves.if_true is A_TENSOR
    if not (proves_tensor and type(value) is Tensor):
        test.if_true.narrowed[scope, name] = UNKNOWN
    if type(value) is not Tensor or value.certainty is Certainty.PRESUMED or proves_tensor:
        # Code that takes one callback or several calls the one in this arm.
        options = value.options if type(value) is OneOf and asks_for_collection else ()
        functions = (option for option in options if type(option) is Function)
        test.if_false.narrowed[scope, name] = join_all([UNKNOWN, *functions])


def _tested(walk: Walk, *values: Value) -> tuple[Hashable, ...]:
    names: set[str] = set()
    containers: set[Container] = set()
    for value in values:
        if type(value) is Container and walk.is_state(value):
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
    is_opaque |= passes_when == "unset" and any(map(_is_set_out_of_sight, values))
    return Guard(tested, trace, passes_when, is_opaque) if tested or is_opaque else None


def _is_set_out_of_sight(flag: Value) -> bool:
    """Whether a flag is one such as `built`, which a base class sets once the object is ready."""
    return any(
        type(state.key) is str
        and naming.means_set_up(state.key)
        and not (type(flag) is Const and _is_all_in_sight(state.holder))
        for state in flag.marks_of(State)
    )


def _is_all_in_sight(holder: HeapObject | None) -> bool:
    cls = class_of(holder) if holder else None
    return cls is not None and cls.is_all_in_sight
