"""One value that stands for several, where paths meet or a sequence is summed up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from tf_lint.analysis import shapes
from tf_lint.analysis.marks import DIVERSE, RAGGED, SYMBOLIC, Leaked, Marks, MissingSize, Rankless, Resizes
from tf_lint.analysis.objects import (
    ITEMS,
    Array,
    BoundMethod,
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    Instance,
    Module,
    Partial,
    Variable,
)
from tf_lint.analysis.values import (
    UNKNOWN,
    Api,
    Certainty,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    Lazy,
    OneOf,
    Scalar,
    Shape,
    Tensor,
    TensorArray,
    Unknown,
    Unsettled,
    Value,
    comes_from_graph,
    forced,
    is_none,
    scalar_kind,
    unknown,
)

MOST_OPTIONS = 32
MOST_SAMPLES = 32
MOST_STRING_MODES = 3

# Knowing that a value may be one of these is worth something, since calls to it can be followed.
_FOLLOWED = (Function, BoundMethod, Partial, Decorated, GraphFunction, Class, Instance, Module, Api)
_WEAKEST_FIRST = (Certainty.PRESUMED, Certainty.TENSOR_OR_NEST, Certainty.TENSOR)


def join_all(values: Iterable[Value]) -> Value:
    values = list(values)
    return reduce(join, values) if values else UNKNOWN


def sample(values: Sequence[Value]) -> Value:
    """Any one of a sequence's items.

    It is marked if they are too many different Python values to be modes.
    """
    distinct = {each.value for each in values if type(each) is Const}
    joined = join_all(values[:MOST_SAMPLES])
    if (
        len({each.contents.length for each in values if type(each) is Container} - {None}) > 2
        and type(joined) is Container
    ):
        joined.slots[ITEMS] = joined.contents.marked([RAGGED])
    elif (
        len({each.shape for each in values if isinstance(each, Tensor | Array) and "?" not in each.shape}) > 2
    ):
        joined = replace(joined, marks=joined.marks | {RAGGED})
    is_diverse = len(distinct) > (MOST_STRING_MODES if scalar_kind(joined) == "str" else 1)
    return joined.marked([DIVERSE]) if is_diverse else joined


def join(left: Value, right: Value, depth: int = 3) -> Value:
    if left is right:
        return left
    if type(left) is Lazy or type(right) is Lazy:
        return Lazy(lambda: join(forced(left), forced(right)))
    if type(left) is Unsettled or type(right) is Unsettled:
        return join(_settled(left), _settled(right), depth)
    marks = _shared_marks(left, right)
    if type(left) is type(right) and (joined := _join_alike(left, right, marks, depth)):
        return joined
    kinds = {scalar_kind(left), scalar_kind(right)}
    if kinds == {"int", "float"}:
        return Scalar("float", marks=marks)
    if len(kinds) == 1 and (kind := kinds.pop()):
        return Scalar(kind, marks=marks)
    return _one_of(left, right, marks)


def _settled(value: Value) -> Value:
    return value.value if type(value) is Unsettled else value


def _shared_marks(left: Value, right: Value) -> Marks:
    """Most marks hold if they hold on any path. Those that prove an error must hold on both."""
    either = left.marks | right.marks
    marks = frozenset(
        mark
        for mark in either
        if mark is not SYMBOLIC
        and (
            type(mark) not in (MissingSize, Rankless, Resizes, Leaked)
            or (mark in left.marks and mark in right.marks)
        )
    )
    both_symbolic = comes_from_graph(left) and comes_from_graph(right)
    return marks | {SYMBOLIC} if both_symbolic and Unknown in (type(left), type(right)) else marks


def _join_alike(left: Value, right: Value, marks: Marks, depth: int) -> Value | None:
    match left, right:
        case Const(), Const() if left.value == right.value and type(left.value) is type(right.value):
            return Const(left.value, marks=marks)
        case Tensor(), Tensor():
            return Tensor(
                left.trace if left.trace is right.trace else None,
                left.dtype if left.dtype == right.dtype else None,
                shapes.common(left.shape, right.shape),
                min(left.certainty, right.certainty, key=_WEAKEST_FIRST.index),
                left.is_keras_input and right.is_keras_input,
                left.is_constant or right.is_constant,
                marks=marks,
            )
        case Items(), Items():
            if depth and left.is_exact and right.is_exact and len(left.values) == len(right.values):
                pairs = zip(left.values, right.values, strict=True)
                return Items(tuple(join(a, b, depth - 1) for a, b in pairs), marks=marks)
            return Items(samples(left.values + right.values), False, marks=marks)
        case Container(), Container() if left.kind == right.kind and depth:
            return _join_containers(left, right, depth)
        case Array(), Array():
            return Array(_later(left, right).allocation, shapes.common(left.shape, right.shape), marks=marks)
        case Variable(), Variable():
            return Variable(_later(left, right).allocation, is_keras=left.is_keras)
        case Api(), Api() if left.name == right.name:
            return left
        case Dataset(), Dataset():
            element = join(left.element, right.element, depth)
            return Dataset(element, left.traces, left.is_shuffled or right.is_shuffled)
        case DatasetIterator(), DatasetIterator():
            return DatasetIterator(join(left.element, right.element, depth))
        case TensorArray(), TensorArray():
            return left
        case Shape(), Shape():
            return Shape(shapes.common(left.dims, right.dims), marks=marks)
    return None


def samples(values: tuple[Value, ...]) -> tuple[Value, ...]:
    return tuple(dict.fromkeys(values))[:MOST_SAMPLES]


def _later(
    left: Array | Variable | Container, right: Array | Variable | Container
) -> Array | Variable | Container:
    """A joined object counts as made inside a trace or loop if either of its sources was."""
    return left if left.allocation.time > right.allocation.time else right


def _join_containers(left: Container, right: Container, depth: int) -> Container:
    joined = Container(
        _later(left, right).allocation, left.kind, left.fields if left.fields == right.fields else ()
    )
    for key in {**left.slots, **right.slots}:
        found = [each.slots[key] for each in (left, right) if key in each.slots]
        joined.slots[key] = join(found[0], found[-1], depth - 1)
    if left.slots.keys() != right.slots.keys():
        joined.slots.setdefault(ITEMS, Items((), is_exact=False))
    return joined


def _one_of(left: Value, right: Value, marks: Marks) -> Value:
    options: list[Value] = []
    for option in (*_options(left), *_options(right)):
        is_followed = isinstance(option, _FOLLOWED)
        twin = next((i for i, each in enumerate(options) if _is_twin(each, option, is_followed)), None)
        if twin is None:
            options.append(option)
        elif not is_followed and not is_none(option):
            options[twin] = join(options[twin], option, 0) if _can_merge(options[twin], option) else UNKNOWN
    plain = [each for each in options if not is_none(each)]
    if len(options) == 1 and not isinstance(options[0], Unknown):
        return options[0]
    if len(options) > MOST_OPTIONS or all(isinstance(each, Unknown) for each in plain):
        return unknown(marks)
    return OneOf(tuple(options), marks=marks)


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is OneOf else (value,)


def _is_twin(known: Value, option: Value, is_followed: bool) -> bool:
    """Options are None, things to follow, and at most one other value, which sums up the rest."""
    if is_followed:
        return known is option or (type(known) is Api and type(option) is Api and known.name == option.name)
    return not isinstance(known, _FOLLOWED) and is_none(known) == is_none(option)


def _can_merge(left: Value, right: Value) -> bool:
    return type(left) is Tensor and type(right) is Tensor
