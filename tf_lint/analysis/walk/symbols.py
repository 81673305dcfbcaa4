"""Gives each unknown value an identity, its symbol, so that two reads of it are known to be the same.

    def run(cfg, verbose):  # nothing is known of `cfg`, but it has a symbol
        a = cfg.decay  # the part "decay" of that symbol
        if verbose:
            cfg.log()  # this may change `cfg`, so it begins a new generation of parts
            b = cfg.decay  # another symbol than that of `a`
        else:
            c = cfg.decay  # the same symbol as `a`

A symbol's parts never change. Which generation is the current one is a slot, so the undo log keeps one
arm's change from the other. `answers.py` has what a path knows of a symbol.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Final

from tf_lint.analysis.context import Context
from tf_lint.analysis.objects import Allocation, HeapObject, Instance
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
from tf_lint.analysis.walk.answers import answer_for
from tf_lint.analysis.walk.state import Walk

A_TENSOR: Final = Const("a tensor")
NO_TENSOR: Final = Const("no tensor")
"""A test of a value's kind, such as `tf.is_tensor(x)`, may prove one of these."""

KIND = "@kind"
UNDECIDED = frozenset({Unknown, Member, Scalar, OneOf})


def _is_undecided(value: Value) -> bool:
    return type(value) in UNDECIDED or (type(value) is Tensor and value.certainty is not Certainty.TENSOR)


def symbol_of(walk: Walk, value: Value) -> Symbol | None:
    if value.symbol:
        return value.symbol
    if type(value) is Member:
        owner = parent_symbol(walk, value.owner)
        return owner and part_of(walk, owner, value.name)
    # Part by part, so that a change to `FLAGS` ends what is known of `FLAGS.debug`.
    return reduce(partial(part_of, walk), value.name.split("."), walk.outside) if type(value) is Api else None


def parent_symbol(walk: Walk, owner: Value) -> Symbol | None:
    """Returns the symbol whose parts are the unknown attributes and items of a value."""
    return walk.outside.part(owner) if type(owner) is Instance else symbol_of(walk, owner)


def part_of(walk: Walk, symbol: Symbol, key: Hashable, make: Callable[[], Symbol] | None = None) -> Symbol:
    """Returns the symbol that an attribute, an item or a test of an unknown has on this path."""
    return _generation(walk, symbol).part(key, make)


def is_met_again(walk: Walk, symbol: Symbol, place: Hashable) -> bool:
    """Notes that an unknown has come to a place. True if it came before, and has not changed since."""
    visit, memory = (part_of(walk, symbol, place), "met"), _memory(walk)
    is_repeat = visit in memory.slots
    walk.heap.flag(memory, visit)
    return is_repeat


def forget_parts(walk: Walk, owner: Value) -> None:
    """Makes the attributes and items of a value other unknowns, after a change out of sight."""
    symbol = parent_symbol(walk, owner)
    if symbol and ((known := _generation(walk, symbol)).parts or known.choice):
        memory = _memory(walk)
        if symbol not in memory.slots:  # so that a join with a path that has not changed it has two sides
            with walk.heap.unlogged():
                walk.heap.write(memory, symbol, Unknown(symbol=symbol))
        walk.heap.write(memory, symbol, Unknown(symbol=Symbol()))


def _generation(walk: Walk, symbol: Symbol) -> Symbol:
    """Returns the symbol that holds the parts on this path. That is `symbol` itself until a change."""
    memory = walk.heap.generations
    if memory is None or (current := memory.slots.get(symbol)) is None:
        return symbol
    if current.symbol is None:  # paths with different generations have met
        current = Unknown(symbol=Symbol())
        walk.heap.write(memory, symbol, current)
    assert current.symbol is not None
    generation = current.symbol
    while (choice := generation.choice) and generation is not symbol:
        taken = answer_for(choice.condition, walk.context.answers)
        if taken is None or (side := choice.side(taken).symbol) is None:
            break
        generation = side
    return generation


def _memory(walk: Walk) -> HeapObject:
    if walk.heap.generations is None:
        walk.heap.generations = HeapObject(Allocation(0, walk.site(walk.file.source.tree), Context()))
    return walk.heap.generations


def with_symbol(value: Value, symbol: Symbol | None) -> Value:
    if type(value) is Unknown:  # the commonest
        return Unknown(marks=value.marks, symbol=symbol, shape=value.shape, dim=value.dim, op=value.op)
    return value.copy(value.marks, symbol) if _is_undecided(value) else value


def identified(walk: Walk, value: Value) -> Value:
    """Gives a symbol to a value that is being stored, since it can then be tested more than once."""
    if value.symbol or not _is_undecided(value):
        return value
    return with_symbol(value, symbol_of(walk, value) or Symbol())


def as_part(walk: Walk, value: Value, owner: Value, key: Hashable) -> Value:
    """Gives the same symbol to a value each time that it is looked up in its owner."""
    parent = parent_symbol(walk, owner) if type(value) in UNDECIDED and not value.symbol else None
    return with_symbol(value, part_of(walk, parent, key)) if parent else value
