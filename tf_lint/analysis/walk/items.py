"""Subscripts, and changes to containers."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Literal

import libcst as cst

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import Assignment, Indexing, ItemStore, Mutation
from tf_lint.analysis.joins import join_all, sample, samples
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    DIVERSE,
    MAY_BE_SEQUENCE,
    PYTHON_VALUE,
    STATIC,
    SYMBOLIC,
    HostValue,
    Leaked,
    Marks,
    OldValue,
    State,
    Varies,
    carried,
)
from tf_lint.analysis.objects import (
    BOUNDED,
    ESCAPED,
    IN_CONTAINER,
    ITEMS,
    KEPT,
    Array,
    Container,
    HeapObject,
    Variable,
    objects_in,
)
from tf_lint.analysis.shapes import ANY_SHAPE, REST, SOME, Dim, Dims, Size
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import holding_shape, holding_size, open_size_reads, real_size
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Certainty,
    Const,
    Items,
    OneOf,
    Scalar,
    Shape,
    Tensor,
    Unknown,
    Value,
    as_int,
    is_none,
    is_symbolic,
    marks_in,
    scalar_kind,
    unknown,
    unknown_of_shape,
)
from tf_lint.analysis.walk.attributes import call_special, defines
from tf_lint.analysis.walk.environment import is_environment, set_variable
from tf_lint.analysis.walk.indexed_shapes import ELLIPSIS, Slice, indexed, indexed_unknown
from tf_lint.analysis.walk.names import note_write, read_slot
from tf_lint.analysis.walk.rows import with_rows_of
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import as_part, forget_parts, identified

How = Literal["grow", "shrink", "clear", "set", "update", "reorder"]


def eval_indices(walk: Walk, node: cst.Subscript) -> list[Value]:
    indices: list[Value] = []
    for element in node.slice:
        part = element.slice
        if isinstance(part, cst.Slice):
            bounds = [walk.eval(bound) if bound else NONE for bound in (part.lower, part.upper, part.step)]
            indices.append(Slice(*bounds, marks=marks_in(bounds)))
        elif isinstance(part, cst.Index):
            indices.append(ELLIPSIS if type(part.value) is cst.Ellipsis else walk.eval(part.value))
    return indices


def eval_subscript(walk: Walk, node: cst.Subscript) -> Value:
    target, indices = walk.eval(node.value), eval_indices(walk, node)
    return with_rows_of(walk, node, indices[0], read_item(walk, target, indices, walk.site(node)))


def read_item(walk: Walk, target: Value, indices: list[Value], site: Site) -> Value:
    index = indices[0] if len(indices) == 1 else UNKNOWN
    if type(target) is OneOf:
        return join_all(
            read_item(walk, option, indices, site) for option in target.options if not is_none(option)
        )
    flat = [
        bound
        for position in indices
        for bound in (position.bounds if type(position) is Slice else (position,))
    ]
    if walk.context.trace:
        walk.emit(Indexing(site, walk.context, target, tuple(flat)))
    if type(target) is Container:
        found = (
            read_key(walk, target, index, site)
            if target.kind == "dict"
            else _read_position(walk, target, index, site)
        )
        return (found or UNKNOWN).marked(index.marks_of(HostValue))
    if type(target) is Shape:
        return _read_dim(target, index, site)
    if isinstance(target, Tensor | Variable):
        return _read_tensor(walk, target, indices, flat, site)
    marks = carried("item", target, *indices)
    if type(target) is Array:
        return Array(walk.allocate(site), indexed(target.shape, indices), target.dtype, marks=marks)
    if defines(target, "__getitem__"):
        return call_special(walk, target, "__getitem__", Call(site, [index]))
    if scalar_kind(target) == "str":
        return Scalar("str", marks=marks)
    if size := real_size(target):
        item = Unknown(marks=marks, dim=size)
    else:
        item = unknown_of_shape(indexed_unknown(indices), marks)
    return as_part(walk, item, target, (index.value,)) if type(index) is Const else item


def read_key(walk: Walk, mapping: Container, key: Value, site: Site) -> Value | None:
    """None if the dict is known not to have the key."""
    if type(key) is Const and (value := mapping.slots.get((key.value,))):
        return read_slot(walk, mapping, (key.value,), value, site)
    others = mapping.slots.get(ITEMS)
    if type(key) is not Const:
        candidates = mapping.contents.values
    else:
        candidates = others.values if type(others) is Items else ()
    if not candidates and others is None:
        return None
    return _any_of(walk, mapping, candidates, key)


def state_marks(walk: Walk, container: Container) -> Marks:
    if walk.outlives_trace(container):
        return frozenset((State(container, ITEMS), OldValue(container, ITEMS)))
    return frozenset([State(container, ITEMS)] if walk.is_state(container) else [])


def _any_of(walk: Walk, container: Container, candidates: tuple[Value, ...], index: Value) -> Value:
    value = sample(candidates)
    if DIVERSE in value.marks or any(value.marks_of(Varies)):
        value = value.marked(index.marks_of(Varies))
    return value.marked(state_marks(walk, container))


def _read_position(walk: Walk, sequence: Container, index: Value, site: Site) -> Value:
    contents = sequence.contents
    if type(index) is Slice:
        if contents.is_exact and (bounds := index.as_python()):
            return walk.sequence(site, sequence.kind, contents.values[bounds])
        if contents.prefix and (bounds := index.as_python()):
            return Container(walk.allocate(site), sequence.kind, slots={ITEMS: _sliced(contents, bounds)})
        return walk.sequence(site, sequence.kind, _unplaced(contents.values), False, size=index.length())
    position = as_int(index)
    known = len(contents.values) if contents.is_exact else contents.prefix
    if position is not None and (-known if contents.is_exact else 0) <= position < known:
        value = contents.values[position]
        if sequence.kind != "tuple" and walk.outlives_trace(sequence):
            read_slot(walk, sequence, ITEMS, value, site)
        return value.marked(state_marks(walk, sequence))
    candidates = (contents.last,) if position == -1 and contents.last else contents.values
    return _any_of(walk, sequence, candidates, index)


def _unplaced(values: tuple[Value, ...]) -> tuple[Value, ...]:
    """Drops the None from a list of sizes, since a cut or a change is how code gets rid of it."""
    return tuple(UNKNOWN if type(item) is Const and item.dim else item for item in values)


def _sliced(contents: Items, bounds: slice) -> Items:
    """Slices a sequence of which only the first items are known, as a shape of unknown rank is sliced."""
    positions = shapes.sliced((*range(contents.prefix), REST), bounds)
    known = tuple(contents.values[position] for position in positions if isinstance(position, int))
    if shapes.rank(positions) is not None:
        return Items(known)
    return Items((*known, *samples(_unplaced(contents.values))), False, len(known))


def size_items(shape: Shape, site: Site) -> Items:
    sizes = tuple(dim_value(shape, shapes.one_of(size), site) for size in shape.dims)
    return Items(sizes) if shapes.rank(shape.dims) is not None else Items(sizes, False, len(sizes) - 1)


def dim_value(shape: Shape, size: Size, site: Site) -> Value:
    """Gives the Python value of a size that is read from a shape."""
    marks = shape.marks & {STATIC}
    if isinstance(size, int):
        return Const(size, marks=marks)
    if size.kind == "open":
        return Const(None, replace(size, read_at=site), marks=marks)
    is_pinned = not size.loops or shapes.loops_of(shapes.pinned(shape.dims))
    return Unknown(
        marks=marks | {PYTHON_VALUE, *map(Varies, size.loops)},
        dim=size if is_pinned else replace(size, loops=shapes.NO_LOOPS),
    )


def shape_value(dims: Dims, site: Site, marks: Marks = frozenset(), is_tuple: bool = False) -> Shape:
    """Gives a static shape as Python code reads it here."""
    if shapes.has_open(dims):
        dims = tuple(
            replace(size, read_at=site) if type(size) is Dim and size.kind == "open" else size
            for size in dims
        )
    return Shape(dims, is_tuple, marks=marks)


def _read_dim(shape: Shape, index: Value, site: Site) -> Value:
    if type(index) is Slice:
        bounds = index.as_python()
        return shape_value(
            shapes.sliced(shapes.pinned(shape.dims), bounds) if bounds else ANY_SHAPE,
            site,
            shape.marks & {STATIC},
        )
    axis = as_int(index)
    is_in_rest = axis is not None and shapes.rank(shape.dims) is None and not 0 <= axis < len(shape.dims) - 1
    size = (
        shapes.one_of(shape.dims[-1])
        if is_in_rest
        else SOME
        if axis is None
        else shapes.dim(shape.dims, axis)
    )
    return dim_value(shape, size, site)


def _read_tensor(
    walk: Walk, target: Tensor | Variable, indices: list[Value], flat: list[Value], site: Site
) -> Value:
    first = indices[0]
    certainty = target.certainty if type(target) is Tensor else Certainty.TENSOR
    if scalar_kind(first) == "str":
        # A dict that was only presumed to hold tensors may as well hold settings.
        is_nest = type(target) is Tensor and certainty is Certainty.TENSOR_OR_NEST
        return replace(target, dtype=None, symbol=None) if is_nest else unknown(frozenset([SYMBOLIC]))
    if len(indices) > 1 and certainty is Certainty.TENSOR_OR_NEST:
        certainty = Certainty.TENSOR
    shape = indexed(target.shape, indices) if certainty is Certainty.TENSOR else indexed_unknown(indices)
    result = walk.tensor(site, [target, *flat], target.dtype, shape, certainty, name="tf.strided_slice")
    if certainty is Certainty.TENSOR_OR_NEST and type(first) is Slice:
        result = result.marked([MAY_BE_SEQUENCE])
    if type(target) is Tensor and target.entries not in (None, ANY_SHAPE):
        assert target.entries is not None
        if (axis := as_int(first)) is not None:
            result = holding_size(result, shapes.dim(target.entries, axis))
        elif type(first) is Slice and (bounds := first.as_python()):
            result = holding_shape(result, shapes.sliced(target.entries, bounds))
    return result


def write_item(
    walk: Walk, target: Value, indices: list[Value], value: Value, site: Site, assignment: Assignment
) -> None:
    index = indices[0] if len(indices) == 1 else UNKNOWN
    walk.emit(ItemStore(site, walk.context, target, index, value, assignment, len(indices) > 1))
    if isinstance(target, Container | Array):
        depends = any(
            mark.holder is target and (type(index) is not Const or mark.key in (ITEMS, (index.value,)))
            for mark in value.marks_of(OldValue)
        )
        if depends and type(index) is not Const and type(target) is Container and target.kind == "dict":
            depends = not _is_setter(site)
        how: How = "update" if assignment.operator or depends else "set"
        key = (
            (index.value,)
            if type(index) is Const and type(target) is Container and target.kind == "dict"
            else ITEMS
        )
        if how == "set" and _is_whole(index) and type(value) is Container and value.contents.length == 0:
            delete_item(walk, target, index, site.receiver or site, assignment.statement)
            return
        if how == "update":
            walk.updates.append((target, key))
        note_mutation(walk, target, site.receiver or site, how, (value,), assignment.statement, key)
        if type(target) is Container:
            if is_symbolic(value) and any(target in guard.tested for guard in walk.context.guards):
                value = value.marked([Leaked(assignment.statement, walk.context)])
            put(walk, target, index, value)
    elif is_environment(target):
        forget_parts(walk, target)
        set_variable(walk, index, value)
    elif defines(target, "__setitem__"):
        call_special(walk, target, "__setitem__", Call(site, [index, value]))
    else:
        note_unknown_mutation(walk, target, (value,), site)


def _is_setter(item: Site) -> bool:
    """Whether its function only stores into the dict. The callers may have read it under any other key."""
    table, function = item.receiver, item.function
    name = table and (table.attribute_name or table.name)
    if not (function and name):
        return False
    return all(other == table or other.function != function for other in Site.mentions(item.file, name))


def note_mutation(
    walk: Walk,
    container: Container | Array,
    target: Site,
    how: How,
    values: tuple[Value, ...],
    site: Site,
    key: Hashable = ITEMS,
) -> None:
    for value in objects_in(values):
        walk.heap.flag(value, KEPT)
        if how == "set" or walk.context.is_speculative:
            walk.heap.flag(value, IN_CONTAINER)
    note_write(walk, container, UNKNOWN, site)
    walk.emit(Mutation(site, walk.context, container, target, how, key, values))


def note_unknown_mutation(walk: Walk, target: Value, values: tuple[Value, ...], site: Site) -> None:
    forget_parts(walk, target)
    for state in target.marks_of(State):
        note_write(walk, state.holder if type(state.holder) is Container else state.key, UNKNOWN, site)
    for value in objects_in(values):
        walk.heap.flag(value, KEPT, ESCAPED, IN_CONTAINER)


def put(walk: Walk, container: Container, index: Value, value: Value) -> None:
    key = (index.value,) if container.kind == "dict" and type(index) is Const else None
    if key and (key in container.slots or len(container.slots) < Limits.KNOWN_KEYS):
        walk.heap.write(container, key, identified(walk, value))
        return
    contents = container.slots.get(ITEMS)
    old = contents if type(contents) is Items else Items((), is_exact=False)
    position = as_int(index)
    if old.is_exact and position is not None and -len(old.values) <= position < len(old.values):
        values = list(old.values)
        values[position] = value
        walk.heap.write(container, ITEMS, Items(tuple(values), size=old.size, marks=old.marks))
    else:
        added = UNKNOWN if type(index) is Slice else value
        # Storing into a list of sizes is how its unknown ones get replaced.
        kept = (item for item in old.values if not open_size_reads(item))
        # `shape[-1] = n` is assumed to leave the batch size, which comes first, alone.
        first = old.values[: min(old.prefix, 1)] if position and position >= -1 else ()
        walk.heap.write(
            container,
            ITEMS,
            Items((*first, *samples((*kept, added))), False, len(first), size=old.size, marks=old.marks),
        )


def extend(walk: Walk, sequence: Container, added: Items) -> None:
    old = sequence.contents
    loops = [loop for loop in walk.context.all(Loop) if sequence.predates(loop)]
    marks = old.marks | added.marks
    size = shapes.resized_by(
        [*old.size.loops, *added.size.loops, *(() if BOUNDED in sequence.slots else loops)]
    )
    values = old.values + added.values
    is_exact = old.is_exact and added.is_exact and not loops and sequence.kind == "list"
    if is_exact and len(values) <= Limits.EXACT_ITEMS:
        walk.heap.write(sequence, ITEMS, Items(values, size=size, marks=marks))
    else:
        last = added.values[-1] if added.length and sequence.kind == "list" else None
        last = last if isinstance(last, HeapObject) else None  # a number from one pass is only a sample
        walk.heap.write(sequence, ITEMS, Items(samples(values), False, last=last, size=size, marks=marks))


def forget_order(walk: Walk, container: Container, *added: Value) -> None:
    """Keeps a container's items only as samples, after a change that is not followed item by item."""
    contents = container.slots.get(ITEMS)
    values = _unplaced(contents.values) if type(contents) is Items else ()
    marks = carried("any_call", *added, contents or UNKNOWN)
    walk.heap.write(container, ITEMS, Items(samples((*values, *added)), is_exact=False, marks=marks))


def _is_whole(index: Value) -> bool:
    return type(index) is Slice and all(map(is_none, index.bounds))


def delete_item(walk: Walk, target: Value, index: Value, written: Site, site: Site) -> None:
    if is_environment(target):
        set_variable(walk, index, NONE)
    if type(target) is not Container:
        return
    key = (index.value,) if target.kind == "dict" and type(index) is Const else ITEMS
    is_whole = _is_whole(index)
    note_mutation(walk, target, written, "clear" if is_whole else "shrink", (), site, key)
    walk.heap.flag(target, BOUNDED)
    if key != ITEMS:
        walk.heap.write(target, key, None)
    elif is_whole:
        walk.heap.write(target, ITEMS, Items(()))
    else:
        forget_order(walk, target)


def merge_into(walk: Walk, mapping: Container, source: Value) -> None:
    """What `dict.update` does."""
    if type(source) is not Container or source.kind != "dict":
        forget_order(walk, mapping, unknown(source.marks & {SYMBOLIC}))
        return
    for key in source.content_keys:
        value = source.slots[key]
        if type(value) is Items:
            forget_order(walk, mapping, *value.values)
        else:
            walk.heap.write(mapping, key, value)


def ignores_values(view: Call) -> bool:
    """Whether a dict's view is only counted, or is iterated as in `for name, _ in rates.items()`."""
    site = view.site
    use = site.use()
    if use.kind == "argument":
        return use.site.callee.name == "len"
    loop = use.site.node
    if view.method != "items" or not isinstance(loop, cst.For | cst.CompFor):
        return False
    pair = Site(site.file, loop.target).as_sequence()
    name = pair.elements[-1].name if pair and pair.elements else None
    return name is not None and not site.scope.reads_of(name)
