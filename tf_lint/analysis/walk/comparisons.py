"""Comparisons: `==`, `<`, `is`, `in` and their relatives."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial, reduce

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.events import Operation
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    NO_MARKS,
    PROVEN,
    SYMBOLIC,
    VERSION,
    State,
    carried,
)
from tf_lint.analysis.objects import (
    ITEMS,
    Array,
    Container,
    Variable,
    all_leaves,
    exact_items,
    with_contents,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import named_dtype
from tf_lint.analysis.values import (
    TRUE,
    Api,
    Certainty,
    Const,
    OneOf,
    Scalar,
    Sentinel,
    Symbol,
    Tensor,
    Unknown,
    Value,
    as_str,
    comes_from_graph,
    is_false,
    is_none,
    is_one_tensor,
    is_presumed,
    marks_in,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk.choices import choose_between
from tf_lint.analysis.walk.data_sizes import mask_marks
from tf_lint.analysis.walk.operators import certainty_of, fold, tensor_operation
from tf_lint.analysis.walk.questions import ask, boolean
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import symbol_of, with_symbol
from tf_lint.analysis.walk.type_tests import TypeOf, test_type

COMPARISONS: dict[type, str] = {
    cst.Equal: "==", cst.NotEqual: "!=", cst.LessThan: "<", cst.LessThanEqual: "<=", cst.GreaterThan: ">",
    cst.GreaterThanEqual: ">=", cst.Is: "is", cst.IsNot: "is not", cst.In: "in", cst.NotIn: "not in",
}  # fmt: skip
_OPPOSITES = {"!=": "==", "is not": "is", "not in": "in", ">=": "<", "<=": ">"}
_MIRRORED = {
    "==": "==",
    "!=": "!=",
    "is": "is",
    "is not": "is not",
    "<": ">",
    ">": "<",
    "<=": ">=",
    ">=": "<=",
}


def compare(walk: Walk, site: Site, operator: str, left: Value, right: Value) -> Value:
    if walk.context.trace or operator.startswith("is"):
        walk.emit(Operation(site, walk.context, operator, left, right))
    # What `type(x)` leaves open, such as its name, a test of the type itself does not.
    marks = NO_MARKS if type(left) is TypeOf else carried("comparison", left, right)
    if type(left) is Container or type(right) is Container:  # as in `(major, minor) < (2, 0)`
        marks |= marks_in(all_leaves([left, right])) & {VERSION}
    is_identity = operator in ("is", "is not") or (
        operator in ("==", "!=") and (is_none(left) or is_none(right))
    )
    if not is_identity and operator not in ("in", "not in"):
        if isinstance(left, Tensor | Variable) or isinstance(right, Tensor | Variable):
            return _compare_tensors(walk, site, operator, left, right)
        if Array in (type(left), type(right)):
            return Array(walk.allocate(site), marks=marks | mask_marks(operator, left, right))
        if comes_from_graph(left) or comes_from_graph(right):
            return unknown(marks)
        if not (scalar_kind(left) and scalar_kind(right)):
            # It may be an array, so only its truth is known.
            result = _outcome(walk, operator, left, right)
            if type(result) is Const:
                return result.marked(marks)
            return with_symbol(unknown(marks | mask_marks(operator, left, right)), result.symbol)
    marks = marks - {SYMBOLIC} | carried("any_call", with_contents(right))
    if type(right) is Container and walk.is_state(right):
        marks |= {State(right, ITEMS)}
    return _outcome(walk, operator, left, right).marked(marks)


def _outcome(walk: Walk, operator: str, left: Value, right: Value) -> Value:
    """The truth of a comparison between Python's values, in a form that is the same for all its spellings."""
    if type(left) is Const and type(right) is not Const and operator in _MIRRORED:
        operator, left, right = _MIRRORED[operator], right, left
    if operator in _OPPOSITES:
        opposite = _outcome(walk, _OPPOSITES[operator], left, right)
        return boolean(walk, opposite, opposite.marks, is_negated=True)
    if type(left) is TypeOf and operator in ("is", "==", "in") and type(right) is not TypeOf:
        return test_type(walk, left.subject, right)
    if operator == "in" and type(left) is not Const and (modes := _few_strings(right)):
        return reduce(partial(_either, walk), (_outcome(walk, "==", left, mode) for mode in modes))
    if operator == "==" and type(left) is type(right) is Api:
        dtypes = {named_dtype(left), named_dtype(right)}
        if dtypes.isdisjoint((None, shapes.FLOATING)):
            return Const(len(dtypes) == 1, marks=frozenset([PROVEN]))
    if is_none(right) and operator == "==":
        operator = "is"

    def decide(value: Value) -> bool | None:
        if operator == "is":
            return _is_same(value, right)
        if operator == "in":
            return _contains(right, value)
        if type(value) is not Const or type(right) is not Const:
            return None
        if is_none(value):
            return False if operator == "==" else None
        folded = fold(operator, value.value, right.value)
        return None if folded is None else bool(folded)

    if (operand := _operand_key(walk, right)) is None:
        truth = decide(left)
        return Scalar("bool") if truth is None else Const(truth)
    if operator == "in" and type(operand) is Symbol:  # it is the collection that may change
        return ask(walk, right, ("has", _operand_key(walk, left) or object()), lambda _: None)
    # `1 == 1.0`, so a number does not tell what it is equal to.
    is_proof = operator == "is" or (operator == "==" and scalar_kind(right) == "str")
    return ask(
        walk,
        left,
        (operator, operand),
        decide,
        Const(right.value) if is_proof and type(right) is Const else None,
    )


def _few_strings(value: Value) -> tuple[Value, ...]:
    items = exact_items(value) or ()
    return items if len(items) <= Limits.UNROLLED_ITEMS and all(map(as_str, items)) else ()


def _either(walk: Walk, first: Value, second: Value) -> Value:
    if type(first) is Const:
        return first if first.value else second
    return choose_between(walk, first.symbol, TRUE, second) if first.symbol else Scalar("bool")


def _operand_key(walk: Walk, value: Value) -> Hashable:
    """Gives a key that is equal wherever this value is written, or None if there is no such key."""
    if type(value) is Const:
        return (value.value,)
    if type(value) is Container and value.kind != "dict" and value.contents.is_exact:
        keys = tuple(
            _operand_key(walk, item) for item in value.contents.values if type(item) is not Container
        )
        return keys if None not in keys and len(keys) == len(value.contents.values) else None
    return symbol_of(walk, value)


def _compare_tensors(walk: Walk, site: Site, operator: str, left: Value, right: Value) -> Value:
    certainty = certainty_of(left, right)
    has_python_only_side = any(
        scalar_kind(side) in ("str", "bool") or isinstance(side, Api | Container) for side in (left, right)
    )
    if certainty is Certainty.PRESUMED and has_python_only_side:
        return _outcome(walk, operator, left, right)
    return tensor_operation(walk, site, operator, left, right, certainty)


def _is_same(left: Value, right: Value) -> bool | None:
    if type(left) is OneOf:
        answers = {_is_same(option, right) for option in left.options}
        return answers.pop() if len(answers) == 1 else None
    if type(left) is Const and type(right) is Const:
        return left.value == right.value and type(left.value) is type(right.value)
    if type(right) is Sentinel:
        is_open = isinstance(left, Unknown | Api) or is_presumed(left)
        return None if is_open else type(left) is Sentinel and left.time == right.time
    if not is_none(right):
        return _is_same(right, left) if is_none(left) else None
    if type(left) is Tensor:
        return False if is_one_tensor(left) else None
    return None if isinstance(left, Unknown | Api) else False


def _contains(container: Value, item: Value) -> bool | None:
    if (text := as_str(container)) is not None and (part := as_str(item)) is not None:
        return part in text
    if type(container) is not Container or not container.contents.is_exact or container.kind == "iterator":
        return None
    if not container.contents.values:
        return False
    if type(item) is not Const:
        return None
    if container.kind == "dict":
        return (item.value,) in container.slots
    members = container.contents.values
    if all(type(member) is Const for member in members):
        return any(type(member) is Const and member.value == item.value for member in members)
    return None


def eval_comparison(walk: Walk, node: cst.Comparison) -> Value:
    left, results = walk.eval(node.left), []
    for target in node.comparisons:
        right = walk.eval(target.comparator)
        results.append(compare(walk, walk.site(node), COMPARISONS[type(target.operator)], left, right))
        left = right
    deciding = (result for result in results if type(result) is Tensor or is_false(result))
    return next(deciding, None) or join_all(results)
