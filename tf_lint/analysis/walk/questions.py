"""Tests on unknown values. The same test of the same value gives the same unknown."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from tf_lint.analysis.marks import PROVEN, Marks
from tf_lint.analysis.values import (
    FALSE,
    TRUE,
    Const,
    Default,
    Proof,
    Scalar,
    Symbol,
    Value,
    as_str,
)
from tf_lint.analysis.walk.answers import answer_for, contradicts, truth_of
from tf_lint.analysis.walk.choices import on_each_side, remember_choice, resolved
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import KIND, parent_symbol, part_of, symbol_of

Decide = Callable[[Value], bool | None]


def boolean(walk: Walk, value: Value, marks: Marks, is_negated: bool = False) -> Value:
    """`bool(value)`, or `not value`."""
    if (truth := truth_of(value, walk.context.answers)) is not None:
        return Const(truth != is_negated, marks=marks | {PROVEN} if value.symbol else marks)
    symbol, result = symbol_of(walk, value), Scalar("bool", marks=marks)
    sides = (FALSE, TRUE) if is_negated else (TRUE, FALSE)
    return remember_choice(walk, result, symbol, *sides) if symbol else result


def ask(walk: Walk, value: Value, question: Hashable, decide: Decide, equal_to: Const | None = None) -> Value:
    """The result of a test on a value. `question` names the test, and `equal_to` is what it proves."""
    return _ask(walk, value, question, decide, lambda subject: Proof(subject, equal_to))


def ask_kind(
    walk: Walk,
    value: Value,
    question: Hashable,
    decide: Decide,
    if_true: Const | None,
    if_false: Const | None,
) -> Value:
    """The result of a test that shows, one way or both, whether a value is a tensor."""
    result = _ask(
        walk, value, question, decide, lambda subject: Proof(subject.part(KIND), if_true, if_false, False)
    )
    is_switch = type(value) is Const and PROVEN not in value.marks
    return result.marked([PROVEN]) if type(result) is Const and not is_switch else result


def _ask(
    walk: Walk, value: Value, question: Hashable, decide: Decide, proof: Callable[[Symbol], Proof]
) -> Value:
    if (truth := decide(value)) is not None:
        return TRUE if truth else FALSE
    result = on_each_side(walk, value, lambda side: _ask(walk, side, question, decide, proof))
    if result and (type(result) is Const or (result.symbol and result.symbol.choice)):
        return resolved(walk, result)
    if (subject := parent_symbol(walk, value)) is None:
        return Scalar("bool")
    symbol = part_of(walk, subject, question, lambda: Symbol(proves=proof(subject)))
    if default := subject.default:
        is_with_string = symbol.proves and symbol.proves.is_equality and as_str(symbol.proves.if_true)
        if is_with_string and not default.switch.is_text:
            subject.default = None  # it names a mode
        elif (usual := decide(default.value)) is not None:
            symbol.default = Default(Const(usual), default.switch)
    truth = answer_for(symbol, walk.context.answers)
    if truth is None and symbol.proves and contradicts(symbol.proves, walk.context.answers):
        truth = False
    return Scalar("bool", symbol=symbol) if truth is None else Const(truth, marks=frozenset([PROVEN]))
