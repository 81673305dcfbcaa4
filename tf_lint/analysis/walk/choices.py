"""Joins that remember their sides, so that a later test of the same unknown brings the right one back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from tf_lint.analysis.context import Assumption, Branch, Context, Trace
from tf_lint.analysis.joins import join, join_all
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import PROVEN, PYTHON_VALUE, SYMBOLIC
from tf_lint.analysis.objects import Array, Container, definition_of
from tf_lint.analysis.values import (
    Certainty,
    Choice,
    Const,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_presumed,
)
from tf_lint.analysis.walk.answers import answer_for, plain_form
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import A_TENSOR, KIND, NO_TENSOR, UNDECIDED, with_symbol


def resolved(walk: Walk, value: Value) -> Value:
    """Returns the value as it is on this path, by the tests that the path has passed."""
    answers = walk.context.answers
    while symbol := value.symbol:
        if type(answer := answers.get(symbol)) is Const:
            return answer.marked(value.marks - {SYMBOLIC, PYTHON_VALUE} | {PROVEN})
        taken = answer_for(symbol.choice.condition, answers) if symbol.choice else None
        sides = None if taken is None else sides_of(walk, value)
        if sides is None or sides[not taken] is None:
            return (
                _of_kind(value, answers.get(symbol.parts[KIND]))
                if symbol.parts and KIND in symbol.parts
                else value
            )
        if (other := sides[bool(taken)]) and definition_of(other) and not walk.context.is_speculative:
            walk.entry_points.ruled_out[other] = None
        value = sides[not taken] or value
        value = value.marked([PROVEN]) if type(value) is Const else value
    return value


def _of_kind(value: Value, kind: object) -> Value:
    if kind is A_TENSOR and type(value) is Tensor:
        return replace(value, certainty=Certainty.TENSOR)
    # A list of tensors is no tensor, but its items are.
    may_be_python = is_presumed(value) or (type(value) is not Tensor and SYMBOLIC in value.marks)
    return Unknown(symbol=value.symbol) if kind is NO_TENSOR and may_be_python else value


def sides_of(walk: Walk, value: Value) -> tuple[Value | None, Value | None] | None:
    """Returns the two sides of a joined value. A side that belongs to another graph is None."""
    choice = value.symbol.choice if value.symbol else None
    if choice is None:
        return None
    is_same_graph = choice.trace is None or walk.context.is_in(choice.trace)
    added = value.marks - choice.if_true.marks - choice.if_false.marks
    yes, no = (
        side.marked(added) if is_same_graph or not isinstance(side, Tensor | Array | Container) else None
        for side in (choice.if_true, choice.if_false)
    )
    return yes, no


def choose_between(walk: Walk, condition: Symbol, if_true: Value, if_false: Value) -> Value:
    """Joins two values. If that loses something, a later test of the condition brings it back."""
    return remember_choice(walk, join(if_true, if_false), condition, if_true, if_false)


def remember_choice(walk: Walk, joined: Value, condition: Symbol, if_true: Value, if_false: Value) -> Value:
    if (
        type(joined) not in UNDECIDED
        or if_true is if_false
        or (joined.symbol and joined.symbol is if_false.symbol is if_true.symbol)
    ):
        return joined
    condition, is_upright = plain_form(condition, True)
    if not is_upright:
        if_true, if_false = if_false, if_true
    nested = {symbol.choice for symbol in (condition, if_true.symbol, if_false.symbol) if symbol}
    size = 1 + sum(choice.size for choice in nested if choice)
    choice = Choice(condition, if_true, if_false, walk.context.innermost(Trace), size)
    return with_symbol(joined, Symbol(choice if size <= Limits.CHOICES else None))


def join_paths(walk: Walk, paths: Sequence[tuple[Context, Value]], since: int) -> Value:
    """Joins the values of several paths that split after the moment `since`."""
    if len(paths) > 1:
        splits = [_next_split(context, since) for context, _ in paths]
        if (first := splits[0]) and all(split and split[0] == first[0] for split in splits):
            time, assumption = first
            same = [
                path for path, split in zip(paths, splits, strict=True) if split and split[1] is assumption
            ]
            others = [
                path
                for path, split in zip(paths, splits, strict=True)
                if split and split[1] is not assumption
            ]
            if not others:
                return join_paths(walk, same, time)
            sides = join_paths(walk, same, time), join_paths(walk, others, time)
            return choose_between(walk, assumption.symbol, *(sides if assumption.truth else sides[::-1]))
    return join_all(value for _, value in paths)


def _next_split(context: Context, since: int) -> tuple[int, Assumption] | None:
    branches = (region for region in context.since(since) if type(region) is Branch)
    return next(((branch.time, branch.assumption) for branch in branches if branch.assumption), None)


def on_each_side(walk: Walk, value: Value, convert: Callable[[Value], Value]) -> Value | None:
    """Converts both sides of a joined value, and joins the results. Any other value gives None."""
    yes, no = sides_of(walk, value) or (None, None)
    if not (yes and no and value.symbol and value.symbol.choice):
        return None
    return choose_between(walk, value.symbol.choice.condition, convert(yes), convert(no))
