"""What iterating a value yields."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace

from tf_lint.analysis import shapes
from tf_lint.analysis.context import LoopKind
from tf_lint.analysis.events import DatasetPass, Iteration, Replay
from tf_lint.analysis.joins import join_all, sample
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import DIVERSE, PER_REPLICA, SYMBOLIC, carried
from tf_lint.analysis.objects import ITEMS, Array, Container, Instance, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import first_size, real_size
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    OneOf,
    Range,
    Scalar,
    Shape,
    Tensor,
    Unknown,
    Value,
    Zipped,
    is_none,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk.items import dim_value, size_items, state_marks
from tf_lint.analysis.walk.state import Walk


@dataclass(slots=True)
class Stream:
    element: Value
    """Stands for any item."""
    items: tuple[Value, ...] | None = None
    length: int | None = None
    kind: LoopKind = "python"
    """The kind of loop that AutoGraph makes of a `for` over it."""

    first: tuple[Value, ...] = ()
    """The items that it is known to start with, where not all are known."""

    def as_items(self) -> Items:
        if self.items is not None:
            return Items(self.items)
        return Items((*self.first, self.element), False, len(self.first))


def iterate(walk: Walk, value: Value, site: Site, construct: str) -> Stream:
    if walk.context.trace:
        walk.emit(Iteration(site, walk.context, value, construct))
    return stream_of(walk, value, site)


def stream_of(walk: Walk, value: Value, site: Site) -> Stream:
    match value:
        case Container():
            return _of_container(walk, value)
        case Range(length=length, element=element):
            return Stream(element, length=length)
        case Zipped():
            return _of_zip(walk, value, site)
        case Dataset() | DatasetIterator():
            if type(value) is Dataset:
                replay_callbacks(walk, value, site)
            kind: LoopKind = "dataset" if type(value) is Dataset else "iterator"
            return Stream(produced(walk, value.element, site), kind=kind if walk.context.graph else "python")
        case Tensor() | Variable():
            return _of_tensor(walk, value, site)
        case Array():
            marks = carried("item", value) | {DIVERSE}
            row = Array(walk.allocate(site), _row_shape(value.shape), value.dtype, marks=marks)
            return Stream(row, length=first_size(value))
        case Shape(dims=dims) if shapes.rank(dims) is not None:
            sizes = tuple(dim_value(value, size, site) for size in dims)
            return Stream(join_all(sizes), sizes, len(sizes))
        case Shape(dims=dims) if shapes.has_open(dims):
            return Stream(unknown(carried("part", value)), first=size_items(value, site).values[:-1])
        case OneOf(options=options):
            return Stream(
                join_all(stream_of(walk, option, site).element for option in options if not is_none(option))
            )
        case Instance(role="File"):
            return Stream(Scalar("str", marks=frozenset([DIVERSE])))
    if scalar_kind(value) == "str":
        return Stream(Scalar("str"))
    if size := real_size(value):
        return Stream(Unknown(marks=carried("part", value), dim=size))
    return Stream(unknown(carried("part", value)))


def _row_shape(shape: shapes.Dims) -> shapes.Dims:
    """All the rows of one tensor have one shape."""
    return shapes.steady(shapes.without_first(shape))


def replay_callbacks(walk: Walk, dataset: Dataset, site: Site, is_whole_pass: bool = True) -> None:
    walk.second_pass_reasons += bool(dataset.traces)
    walk.emit(DatasetPass(site, walk.context, dataset, is_whole_pass))
    for trace in dataset.traces:
        walk.emit(Replay(site, walk.context, trace, dataset, is_whole_pass))


def _of_container(walk: Walk, container: Container) -> Stream:
    contents = container.contents
    values = contents.values
    if container.kind == "dict":
        keys = [Const(key) for key, _ in container.entries() if isinstance(key, str | int | float | None)]
        values = (*keys, UNKNOWN) if ITEMS in container.slots else tuple(keys)
    element = sample(values).marked(state_marks(walk, container))
    return (
        Stream(element, values, len(values))
        if contents.is_exact
        else Stream(element, first=values[: contents.prefix])
    )


def _of_tensor(walk: Walk, value: Tensor | Variable, site: Site) -> Stream:
    if type(value) is Tensor and value.certainty is not Certainty.TENSOR:
        # It may be a list, a dict or a Dataset just as well.
        return Stream(
            replace(value, dtype=None, extends=(), symbol=None)
            if value.trace or value.is_keras_input
            else unknown(frozenset())
        )
    row = walk.tensor(site, [value], value.dtype, _row_shape(value.shape), may_fold=False)
    return Stream(
        row.marked([DIVERSE]), length=first_size(value), kind="tensor" if walk.context.graph else "python"
    )


def _of_zip(walk: Walk, zipped: Zipped, site: Site) -> Stream:
    streams = [stream_of(walk, part, site) for part in zipped.parts]
    counted = streams[1:] if zipped.is_enumeration else streams
    if counted and all(stream.kind in ("dataset", "iterator") for stream in counted):
        index = [Tensor(walk.context.graph, "int64", ())] if zipped.is_enumeration else []
        return Stream(
            walk.sequence(site, "tuple", index + [stream.element for stream in counted]), kind="dataset"
        )
    element = walk.sequence(site, "tuple", [stream.element for stream in streams])
    lengths = [stream.length for stream in counted if stream.length is not None]
    length = min(lengths) if counted and len(lengths) == len(counted) else None
    columns = [stream.items for stream in counted if stream.items is not None]
    if length is None or len(columns) < len(counted):
        return Stream(element, length=length)
    if zipped.is_enumeration:
        start = zipped.parts[0].first if type(zipped.parts[0]) is Range else None
        columns.insert(
            0, tuple(streams[0].element if start is None else Const(start + i) for i in range(length))
        )
    return Stream(
        element, tuple(walk.sequence(site, "tuple", row) for row in zip(*columns, strict=False)), length
    )


def produced(walk: Walk, element: Value, site: Site) -> Value:
    """Gives a Dataset's element as the code that asks for it gets it: symbolic in a graph, else real."""
    graph = walk.context.graph

    def tensor(leaf: Value) -> Tensor:
        if type(leaf) is not Tensor:
            return Tensor(graph, certainty=Certainty.TENSOR_OR_NEST, marks=frozenset([DIVERSE]))
        marks = leaf.marks & {PER_REPLICA} | {DIVERSE}
        shape = shapes.steady(leaf.shape if graph else shapes.concrete(leaf.shape), keeps_differences=True)
        return Tensor(graph, leaf.dtype, shape, leaf.certainty, marks=marks)

    return map_nest(walk, element, site, tensor)


def map_nest(
    walk: Walk,
    nest: Value,
    site: Site,
    convert: Callable[[Value], Value],
    kinds: Collection[str] | None = None,
    depth: int = Limits.NESTING,
) -> Value:
    """Returns a copy with each leaf converted. A container of another kind, or too deep down, is a leaf."""
    if type(nest) is not Container or not depth or (kinds is not None and nest.kind not in kinds):
        return convert(nest)
    return rebuilt(walk, nest, site, lambda item: map_nest(walk, item, site, convert, kinds, depth - 1))


def rebuilt(walk: Walk, container: Container, site: Site, convert: Callable[[Value], Value]) -> Container:
    """Gives a new container of the same structure, with each item converted."""
    allocation = walk.allocate(site)
    slots: dict[Hashable, Value] = {}
    for key, value in container.slots.items():
        if key == ITEMS and type(value) is Items:
            slots[key] = replace(value, values=tuple(map(convert, value.values)), last=None)
        elif type(key) is tuple:
            slots[key] = convert(value)
    return Container(allocation, container.kind, container.fields, slots=slots)


def unpack(walk: Walk, value: Value, count: int, star: int | None, site: Site) -> list[Value]:
    """Gives the values for `count` targets, of which one may be starred."""
    if type(value) is Shape and star is None:
        return [dim_value(value, shapes.dim(value.dims, axis), site) for axis in range(count)]
    stream = iterate(walk, value, site, "unpacking")
    items = stream.items
    if items is not None and star is None and len(items) == count:
        return list(items)
    if items is not None and star is not None and len(items) >= count - 1:
        end = len(items) - (count - 1 - star)
        return [*items[:star], walk.sequence(site, "list", items[star:end]), *items[end:]]
    # The items of a tuple are often of different kinds, so a sample says nothing about any one of them.
    element = stream.element
    if type(value) is Container and type(element) is not Tensor:
        element = unknown(element.marks - {DIVERSE, SYMBOLIC})
    first = stream.first[: count if star is None else star]
    rest = (
        walk.sequence(site, "list", [element], False) if i == star else element
        for i in range(len(first), count)
    )
    return [*first, *rest]
