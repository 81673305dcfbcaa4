"""One value that stands for several, where paths meet or a sequence is summed up."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import reduce

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    COARSE,
    DIVERSE,
    FEW_SIZES,
    NO_MARKS,
    SKIPPED,
    SYMBOLIC,
    Marks,
    joined,
)
from tf_lint.analysis.objects import (
    ITEMS,
    MADE_ONCE,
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
    ending_of,
)
from tf_lint.analysis.values import (
    TRUE,
    UNKNOWN,
    Api,
    Certainty,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    Lazy,
    Member,
    OneOf,
    Op,
    Scalar,
    Shape,
    Tensor,
    TensorArray,
    Unknown,
    Unsettled,
    Value,
    anonymous,
    comes_from_graph,
    forced,
    is_none,
    op_of,
    scalar_kind,
    unknown,
)

MOST_STRING_MODES = 3
"""So few different strings, such as "train" and "test", are modes and not data."""

# Knowing that a value may be one of these is worth something, since calls to it can be followed.
_FOLLOWED = (Function, BoundMethod, Partial, Decorated, GraphFunction, Class, Instance, Module, Api)
_WEAKEST_FIRST = (Certainty.PRESUMED, Certainty.TENSOR_OR_NEST, Certainty.TENSOR)


def join_all(values: Iterable[Value]) -> Value:
    values = list(values)
    return reduce(join, values) if values else UNKNOWN


def sample(values: Sequence[Value]) -> Value:
    """Gives one value that stands for any item of a sequence.

    It is `DIVERSE` if the items are many different constants, and its size `differs` if their lengths do.
    """
    distinct = {value.value for value in values if type(value) is Const}
    result = join_all(values)
    if len(values) != 1:
        result = anonymous(result)
    if type(result) is Container:
        if len({value.contents.length for value in values if type(value) is Container} - {None}) > 2:
            contents = replace(result.contents, size=replace(result.contents.size, differs=True))
            result = replace(result, slots={**result.slots, ITEMS: contents})
    elif isinstance(result, Tensor | Array | Unknown) and len(values) > 2:
        known = (value.shape for value in values if isinstance(value, Tensor | Array))
        if len({shape for shape in known if shapes.SOME not in shape}) > 2:
            result = replace(result, shape=shapes.differing(result.shape))
    is_diverse = len(distinct) > (MOST_STRING_MODES if scalar_kind(result) == "str" else 1)
    if not is_diverse:
        return result
    is_few_sizes = scalar_kind(result) == "int" and len(distinct) == len(values) <= FEW_SIZES
    return result.marked([DIVERSE, COARSE] if is_few_sizes else [DIVERSE])


def join(left: Value, right: Value, depth: int = Limits.NESTING) -> Value:
    if left is right:
        return left
    if type(left) is Lazy or type(right) is Lazy:
        return Lazy(lambda: join(forced(left), forced(right)))
    if type(left) is Unsettled or type(right) is Unsettled:
        return join(_settled(left), _settled(right), depth)
    marks = _shared_marks(left, right)
    if left.symbol and left.symbol is right.symbol and type(left) is type(right) is not Tensor:
        return replace(left, marks=marks)
    if type(left) is type(right) and (result := _join_alike(left, right, marks, depth)):
        return result
    kinds = {scalar_kind(left), scalar_kind(right)}
    if kinds == {"int", "float"}:
        return Scalar("float", marks=marks)
    if len(kinds) == 1 and (kind := kinds.pop()):
        return Scalar(kind, _common_ending(left, right), marks=marks)
    return _one_of(left, right, marks)


def _common_ending(left: Value, right: Value) -> str:
    ending, other = ending_of(left), ending_of(right)
    ending = ending[-len(other) :] if other else ""
    while not other.endswith(ending):
        ending = ending[1:]
    return ending


def _are_keras_objects(value: Value) -> bool:
    return all(type(option) is Instance and tables.keras_role(option.api) for option in _options(value))


def _settled(value: Value) -> Value:
    return value.value if type(value) is Unsettled else value


def _shared_marks(left: Value, right: Value) -> Marks:
    if not (left.marks or right.marks):
        return NO_MARKS
    marks = joined(left.marks, right.marks)
    # Joined with an unknown, a symbolic tensor becomes an unknown that is marked `SYMBOLIC`.
    is_symbolic = comes_from_graph(left) and comes_from_graph(right) and Unknown in (type(left), type(right))
    return marks | {SYMBOLIC} if is_symbolic else marks


def _join_alike(left: Value, right: Value, marks: Marks, depth: int) -> Value | None:
    match left, right:
        case Const(), Const() if left.value == right.value and type(left.value) is type(right.value):
            is_one_read = left.dim and right.dim and left.dim.read_at == right.dim.read_at
            return Const(left.value, left.dim if is_one_read else None, marks=marks)
        case Tensor(), Tensor():
            return Tensor(
                left.trace if left.trace is right.trace else None,
                left.dtype if left.dtype == right.dtype else None,
                shapes.common(left.shape, right.shape),
                min(left.certainty, right.certainty, key=_WEAKEST_FIRST.index),
                left.is_keras_input and right.is_keras_input,
                left.is_constant or right.is_constant,
                entries=shapes.ANY_SHAPE if _holds_sizes(left) or _holds_sizes(right) else None,
                op=_either_op(left, right),
                marks=marks,
            )
        case Items(), Items():
            size = shapes.common_size(left.size, right.size)
            assert isinstance(size, shapes.Dim)
            if depth and left.is_exact and right.is_exact and len(left.values) == len(right.values):
                pairs = zip(left.values, right.values, strict=True)
                return Items(tuple(join(a, b, depth - 1) for a, b in pairs), size=size, marks=marks)
            return Items(samples(left.values + right.values), False, size=size, marks=marks)
        case Container(), Container() if left.kind == right.kind and depth:
            return _join_containers(left, right, depth)
        case Array(), Array():
            return Array(_later(left, right).allocation, shapes.common(left.shape, right.shape), marks=marks)
        case Variable(), Variable():
            return Variable(_later(left, right).allocation, is_keras=left.is_keras)
        case Member(), Member() if left.name == right.name and all(
            _are_keras_objects(side.owner) for side in (left, right)
        ):
            return Member(join(left.owner, right.owner), left.name, marks=marks)
        case Api(), Api() if left.name == right.name:
            return max(left, right, key=_how_much_it_has)
        case Dataset(), Dataset():
            element = join(left.element, right.element, depth)
            known = left.op or right.op
            op = known and Op("either", "", known.site, known.context, (left, right))
            return Dataset(element, left.traces, left.is_shuffled or right.is_shuffled, op)
        case DatasetIterator(), DatasetIterator():
            return DatasetIterator(join(left.element, right.element, depth))
        case TensorArray(), TensorArray():
            return left
        case Shape(), Shape():
            return Shape(shapes.common(left.dims, right.dims), left.is_tuple and right.is_tuple, marks=marks)
    return None


def _holds_sizes(tensor: Tensor) -> bool:
    return tensor.entries is not None and not all(map(shapes.is_open, tensor.entries))


def _either_op(left: Value, right: Value) -> Op | None:
    one, other = op_of(left), op_of(right)
    if one is other or (known := one or other) is None:
        return one
    return Op("either", "", known.site, known.context, (left, right))


def _unknown_either(left: Value, right: Value, marks: Marks) -> Unknown:
    """Gives an unknown that keeps what the ways to both values tell."""
    shape, dim, op = shapes.ANY_SHAPE, None, _either_op(left, right)
    if type(left) is Unknown and type(right) is Unknown:
        shape = shapes.common(left.shape, right.shape)
        dim = shapes.common_size(left.dim, right.dim) if left.dim and right.dim else None
    if shape is shapes.ANY_SHAPE and dim is None and op is None:
        return unknown(marks)
    return Unknown(marks=marks, shape=shape, dim=dim if isinstance(dim, shapes.Dim) else None, op=op)


def _how_much_it_has(library: Api) -> tuple[bool, bool]:
    """Sorts Keras's import paths by the size of their API. The larger stands for both."""
    return tables.is_keras2_path(library.path), library.path.startswith("tensorflow.keras")


def samples(values: tuple[Value, ...]) -> tuple[Value, ...]:
    """Gives a few values that stand for all of these."""
    distinct = tuple(dict.fromkeys(map(anonymous, values)))
    if len(distinct) <= Limits.SAMPLES:
        return distinct
    return (*distinct[: Limits.SAMPLES - 1], join_all(distinct[Limits.SAMPLES - 1 :]))


def _later(
    left: Array | Variable | Container, right: Array | Variable | Container
) -> Array | Variable | Container:
    """A joined object counts as made inside a trace or loop if either of its sources was."""
    return left if left.allocation.time > right.allocation.time else right


def _join_containers(left: Container, right: Container, depth: int) -> Container:
    slots: dict[Hashable, Value] = {}
    for key in dict.fromkeys(left.content_keys + right.content_keys):
        found = [side.slots[key] for side in (left, right) if key in side.slots]
        slots[key] = join(found[0], found[-1], depth - 1)
    if set(left.content_keys) != set(right.content_keys):
        slots.setdefault(ITEMS, Items((), is_exact=False))
    if MADE_ONCE in left.slots or MADE_ONCE in right.slots:
        slots[MADE_ONCE] = TRUE
    fields = left.fields if left.fields == right.fields else ()
    return Container(_later(left, right).allocation, left.kind, fields, slots=slots)


def _one_of(left: Value, right: Value, marks: Marks) -> Value:
    """The options are each thing that can be called, None, and one more value that sums up the rest."""
    by_kind: dict[Hashable, Value] = {}
    for option in (*_options(left), *_options(right)):
        if isinstance(option, _FOLLOWED):
            by_kind.setdefault(option.name if type(option) is Api else option, option)
        elif is_none(option):
            by_kind.setdefault(None, option)
        elif (rest := by_kind.get(Unknown)) is None:
            by_kind[Unknown] = option
        else:
            by_kind[Unknown] = join(rest, option, 0) if type(rest) is type(option) is Tensor else UNKNOWN
    options = tuple(by_kind.values())
    if len(options) == 1 and not isinstance(options[0], Unknown):
        return options[0]
    if len(options) > Limits.OPTIONS:
        return unknown(marks | {SKIPPED})
    if all(is_none(option) or isinstance(option, Unknown) for option in options):
        return _unknown_either(left, right, marks)
    return OneOf(options, marks=marks)


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is OneOf else (value,)
