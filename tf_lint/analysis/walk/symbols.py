"""Gives unknown values an identity, which their copies, attributes and items keep."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Final

from tf_lint.analysis.objects import Instance
from tf_lint.analysis.values import (
    Api,
    Certainty,
    Const,
    Member,
    OneOf,
    Scalar,
    Symbol,
    Tensor,
    Unknown,
    Value,
)
from tf_lint.analysis.walk.state import Walk

A_TENSOR: Final = Const("a tensor")
NO_TENSOR: Final = Const("no tensor")
"""What a test of a value's kind may prove."""

KIND = "@kind"
UNDECIDED = frozenset({Unknown, Member, Scalar, OneOf})


def _is_undecided(value: Value) -> bool:
    return type(value) in UNDECIDED or (type(value) is Tensor and value.certainty is not Certainty.TENSOR)


def symbol_of(walk: Walk, value: Value) -> Symbol | None:
    if value.symbol:
        return value.symbol
    if type(value) is Member:
        owner = parent_symbol(walk, value.owner)
        return owner and owner.part(value.name)
    # Part by part, so that a change to `FLAGS` ends what is known of `FLAGS.debug`.
    return reduce(Symbol.part, value.name.split("."), walk.outside) if type(value) is Api else None


def parent_symbol(walk: Walk, owner: Value) -> Symbol | None:
    """What the unknown attributes and items of a value are parts of."""
    return walk.outside.part(owner) if type(owner) is Instance else symbol_of(walk, owner)


def part_of(walk: Walk, symbol: Symbol, key: Hashable, make: Callable[[], Symbol] | None = None) -> Symbol:
    """Returns the symbol that an attribute, an item or a test of an unknown has on this path."""
    return symbol.part(key, make)


def is_met_again(walk: Walk, symbol: Symbol, place: Hashable) -> bool:
    """Notes that an unknown has come to a place. True if it came before, and has not changed since."""
    is_repeat = place in (symbol.parts or {})
    symbol.part(place)
    return is_repeat


def forget_parts(walk: Walk, owner: Value) -> None:
    """After a change that the walk cannot follow, the attributes and items are other unknowns."""
    if symbol := parent_symbol(walk, owner):
        symbol.parts = None


def with_symbol(value: Value, symbol: Symbol | None) -> Value:
    if type(value) is Unknown:  # the commonest
        return Unknown(marks=value.marks, symbol=symbol, shape=value.shape, dim=value.dim, op=value.op)
    return value.copy(value.marks, symbol) if _is_undecided(value) else value


def identified(walk: Walk, value: Value) -> Value:
    """For a value that gets a name, by which it can be tested more than once."""
    if value.symbol or not _is_undecided(value):
        return value
    return with_symbol(value, symbol_of(walk, value) or Symbol())


def as_part(walk: Walk, value: Value, owner: Value, key: Hashable) -> Value:
    """For a value that is the same each time that it is looked up in its owner."""
    parent = parent_symbol(walk, owner) if type(value) in UNDECIDED and not value.symbol else None
    return with_symbol(value, parent.part(key)) if parent else value
