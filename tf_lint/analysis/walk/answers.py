"""Works out what follows from the tests that a path has passed, so that one unknown gets one answer.

    is_training = mode == "train"  # `mode` is unknown; the result gets a symbol, with a `Proof`
    if is_training or debug:  # `or` makes a `Choice`: True if `is_training`, else `debug`
        if not debug:  # `assume` adds that `debug` is false, so only the first side of the choice is left
            if mode == "test":  # `answer_for` says False, since `mode` is "train" here
                ...

The answers belong to the arm's context, and end with it. There is no solver: under `if n > 2:`, both arms
of `if n > 1:` are still walked.
"""

from __future__ import annotations

from tf_lint.analysis.context import Assumption
from tf_lint.analysis.objects import Array, Container, HeapObject, Instance, Module, Variable
from tf_lint.analysis.values import Answers, Choice, Const, OneOf, Proof, Switch, Symbol, Value, truth_in


class Defaults(dict[Symbol, bool | Const]):
    """The answers of a run in which nobody sets a switch. It notes the switches that it was asked about."""

    used: tuple[Switch, ...] = ()

    def get(self, symbol: Symbol) -> Const | None:  # type: ignore[override]
        if symbol.default is None:
            return None
        self.used += (symbol.default.switch,)
        return symbol.default.value


def truth_of(value: Value, answers: Answers) -> bool | None:
    truth = _evident_truth(value)
    return answer_for(value.symbol, answers) if truth is None and value.symbol else truth


def _evident_truth(value: Value) -> bool | None:
    if type(value) is Const:
        return bool(value.value)
    if type(value) is Container:
        contents = value.contents
        return bool(contents.values) if contents.is_exact and value.kind != "iterator" else None
    if type(value) is OneOf:
        truths = {_evident_truth(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else None
    if isinstance(value, Array | Variable) or (type(value) is Instance and not value.is_layer):
        return None
    return True if isinstance(value, HeapObject | Module) else None


def answer_for(symbol: Symbol, answers: Answers) -> bool | None:
    if (answer := answers.get(symbol)) is not None:
        return truth_in(answer)
    if (proof := symbol.proves) and proof.is_equality and (constant := proof.if_true):
        if type(value := answers.get(proof.subject)) is Const:
            return value.value == constant.value
        return False if value is (not constant.value) else None
    if symbol.choice:
        truths = set(_open_sides(symbol.choice, answers).values())
        return truths.pop() if len(truths) == 1 else None
    return None


def _open_sides(choice: Choice, answers: Answers) -> dict[bool, bool | None]:
    """Returns the sides that the path may have come by, each with the truth of the value there."""
    taken = answer_for(choice.condition, answers)
    return {side: _truth_on_side(choice, side, answers) for side in (True, False) if taken in (None, side)}


def _truth_on_side(choice: Choice, side: bool, answers: Answers) -> bool | None:
    value = choice.side(side)
    tested, is_upright = plain_form(value.symbol, True) if value.symbol else (None, True)
    return side == is_upright if tested is choice.condition else truth_of(value, answers)


def contradicts(proof: Proof, answers: Answers) -> bool:
    """Whether an equality cannot hold, as `mode == "c"` cannot after `mode in ("a", "b")`."""
    if not (proof.is_equality and proof.if_true):
        return False
    supposed = {**answers, proof.subject: proof.if_true}
    return any(
        set(_open_sides(symbol.choice, supposed).values()) == {not truth_in(answer)}
        for symbol, answer in answers.items()
        if symbol.choice
    )


def plain_form(symbol: Symbol, truth: bool) -> tuple[Symbol, bool]:
    """Returns the same statement without `not`, `bool`, or a flag that only copies a test."""
    while choice := symbol.choice:
        yes, no = choice.if_true, choice.if_false
        if type(yes) is not Const or type(no) is not Const or bool(yes.value) == bool(no.value):
            break
        symbol, truth = choice.condition, truth == bool(yes.value)
    return symbol, truth


def assume(symbol: Symbol, truth: bool, answers: Answers) -> Assumption:
    extended = dict(answers)
    _add(symbol, truth, extended)
    for earlier, answer in answers.items():  # after `a or b`, `not a` tells `b`
        if earlier.choice and earlier.choice.condition not in answers:
            _add(earlier, truth_in(answer), extended)
    defaults = Defaults()
    is_override = answer_for(symbol, defaults) is (not truth)
    return Assumption(*plain_form(symbol, truth), extended, defaults.used if is_override else ())


def _add(symbol: Symbol, truth: bool, answers: dict[Symbol, bool | Const]) -> None:
    if choice := symbol.choice:
        sides = [side for side, found in _open_sides(choice, answers).items() if found in (None, truth)]
        if len(sides) == 1:
            _add(choice.condition, sides[0], answers)
            if inner := choice.side(sides[0]).symbol:
                _add(inner, truth, answers)
    elif (proof := symbol.proves) and (constant := proof.if_true if truth else proof.if_false):
        answers[proof.subject] = constant
    answers.setdefault(symbol, truth)
