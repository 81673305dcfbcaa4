"""Lists, tuples, dicts, sets and their relatives in `collections`."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from tf_lint.analysis.call import Call
from tf_lint.analysis.joins import join, sample
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.models.python_builtins import stream_for
from tf_lint.analysis.models.registry import model, new_object, unmodelled
from tf_lint.analysis.objects import BOUNDED, ITEMS, Container, ContainerKind, Instance, exact_items
from tf_lint.analysis.shapes import resized_by
from tf_lint.analysis.tensors import length_changes
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Api,
    Const,
    Items,
    Tensor,
    Unknown,
    Value,
    as_str,
    is_one_tensor,
)
from tf_lint.analysis.walk import items
from tf_lint.analysis.walk.declared import MUTATORS
from tf_lint.analysis.walk.iteration import rebuilt, stream_of
from tf_lint.analysis.walk.names import read_slot
from tf_lint.analysis.walk.state import Walk


def _receiver(call: Call) -> Container:
    assert type(call.receiver) is Container
    return call.receiver


def _note(walk: Walk, call: Call, *values: Value) -> Container:
    """Tells the rules of the change that the model has declared, and returns the container."""
    container = _receiver(call)
    assert call.mutates
    items.note_mutation(walk, container, call.site.receiver or call.site, call.mutates, values, call.site)
    return container


@model("list tuple set frozenset sorted reversed")
@model("collections: deque", takes="iterable maxlen")
def _sequence(walk: Walk, call: Call) -> Value:
    kinds = {"frozenset": "tuple", "sorted": "list", "reversed": "list"}
    kind = cast(ContainerKind, kinds.get(call.method, call.method))
    source = call.first
    if call.method == "sorted" and is_one_tensor(source):
        return source
    contents = stream_for(walk, call).as_items() if call.leading else Items(())
    values = contents.values[::-1] if call.method == "reversed" else contents.values
    is_exact = contents.is_exact and (call.method in ("list", "tuple", "reversed") or not values)
    size = resized_by(length_changes(source))
    result = walk.sequence(call.site, kind, values, is_exact, size=size)
    if contents.prefix and call.method in ("list", "tuple"):
        result = replace(result, slots={ITEMS: replace(contents, size=size)})
    if call.given("maxlen"):
        walk.heap.flag(result, BOUNDED)
    return result


@model("dict", "collections: OrderedDict")
def _dict(walk: Walk, call: Call) -> Value:
    mapping = Container(walk.allocate(call.site), "dict")
    _update(walk, mapping, call)
    return mapping


def _update(walk: Walk, mapping: Container, call: Call) -> None:
    if call.positional:
        source = call.first
        pair = exact_items(stream_of(walk, source, call.site).element)
        if pair and len(pair) == 2 and not (type(source) is Container and source.kind == "dict"):
            items.put(walk, mapping, UNKNOWN, pair[1])
        else:
            items.merge_into(walk, mapping, source)
    for name, value in call.keywords.items():
        items.put(walk, mapping, Const(name), value)
    if call.is_open:
        items.forget_order(walk, mapping, UNKNOWN)


@model("collections: defaultdict Counter")
def _default_dict(walk: Walk, call: Call) -> Value:
    factory = call.first
    makes_container = type(factory) is Api and factory.name in ("list", "set", "dict")
    default = walk.call(factory, call.passing()) if makes_container else UNKNOWN
    if type(default) is Container:
        items.forget_order(walk, default)
    return Container(walk.allocate(call.site), "dict", slots={ITEMS: Items((default,), is_exact=False)})


@model("collections: namedtuple", takes="typename field_names")
def _named_tuple_type(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "NamedTupleType")


@model("NamedTupleType: __call__")
def _named_tuple(walk: Walk, call: Call) -> Value:
    assert type(call.receiver) is Instance
    declared = call.receiver.call.get("field_names")
    listed = [as_str(item) or "" for item in exact_items(declared) or ()]
    fields = tuple(listed or (as_str(declared) or "").replace(",", " ").split())
    if not fields:
        return UNKNOWN
    bound = call.bound_to(fields)
    record = walk.sequence(call.site, "tuple", (bound.get(name) or UNKNOWN for name in fields))
    return replace(record, fields=fields)


@model("list: append insert", "deque: append appendleft insert", "set: add", mutates="grow")
def _append(walk: Walk, call: Call) -> Value:
    value = call.positional[-1] if call.positional else UNKNOWN
    items.extend(walk, _note(walk, call, value), Items((value,), is_exact=call.method == "append"))
    return NONE


@model("list: extend", "deque: extend extendleft", "set: update", mutates="grow")
def _extend(walk: Walk, call: Call) -> Value:
    added = stream_for(walk, call).as_items()
    items.extend(walk, _note(walk, call, *added.values), added)
    return NONE


@model(
    "list: pop remove",
    "deque: pop popleft remove",
    "set: pop remove discard",
    "dict: popitem",
    mutates="shrink",
)
def _shrink(walk: Walk, call: Call) -> Value:
    container = _note(walk, call)
    walk.heap.flag(container, BOUNDED)
    removed = sample(container.contents.values) if container.kind != "dict" else UNKNOWN
    items.forget_order(walk, container)
    return removed


@model("list: clear", "deque: clear", "set: clear", "dict: clear", mutates="clear")
def _clear(walk: Walk, call: Call) -> Value:
    container = _note(walk, call)
    walk.heap.flag(container, BOUNDED)
    for key in container.content_keys:
        walk.heap.write(container, key, None)
    if container.kind != "dict":
        walk.heap.write(container, ITEMS, Items(()))
    return NONE


@model("list: sort reverse", "deque: rotate reverse", mutates="reorder")
def _reorder(walk: Walk, call: Call) -> Value:
    items.forget_order(walk, _note(walk, call))
    return NONE


@model("list: copy", "deque: copy", "set: copy", "dict: copy")
@model("copy: copy deepcopy", takes="x")
def _copy(walk: Walk, call: Call) -> Value:
    source = call.first if call.name.startswith("copy.") else call.receiver

    def copied(value: Value, depth: int) -> Value:
        if type(value) is not Container:
            return value if isinstance(value, Const | Tensor) or call.method == "copy" else UNKNOWN
        if not depth:
            return value if call.method == "copy" else UNKNOWN
        return rebuilt(walk, value, call.site, lambda item: copied(item, depth - 1))

    if type(source) is not Container:
        return (
            replace(source, argument_of=None)
            if type(source) is Tensor
            else source
            if type(source) is Const
            else UNKNOWN
        )
    return copied(source, 1 if call.method == "copy" else Limits.NESTING)


@model("dict: get", takes="key default")
@model("dict: pop", takes="key default", mutates="shrink")
@model("dict: setdefault", takes="key default", mutates="set")
def _look_up(walk: Walk, call: Call) -> Value:
    mapping, key = _receiver(call), call.first
    found = items.read_key(walk, mapping, key, call.site)
    is_certain = type(key) is Const and (key.value,) in mapping.slots
    default = call.get("default") or NONE
    if call.method == "pop" and found is not None:
        items.delete_item(walk, mapping, key, call.site.receiver or call.site, call.site)
    elif call.method == "setdefault" and not is_certain:
        if not _was_cleared(walk, mapping) and (
            type(default) is Container or (type(default) is Instance and default.is_unbuilt)
        ):
            # It stands for the entry that an earlier call may have made, which is as old as the dict.
            default = replace(default, allocation=mapping.allocation)
        items.put(walk, _note(walk, call, default), key, default)
        if type(default) is Container and isinstance(found, Unknown):
            return default
    value = default if found is None else found if is_certain else join(found, default)
    return value.marked(items.state_marks(walk, mapping))


def _was_cleared(walk: Walk, mapping: Container) -> bool:
    """Whether the running trace has emptied a dict, which then has no entry from an earlier call."""
    trace = walk.context.trace
    return trace is not None and trace.effects.clears(mapping, walk.context)


@model("dict: update", mutates="set")
def _update_method(walk: Walk, call: Call) -> Value:
    mapping, added = _receiver(call), Container(walk.allocate(call.site), "dict")
    _update(walk, added, call)
    if ITEMS in added.slots:
        _note(walk, call, *call.values)
    else:  # each key is known, so this is the same as storing the items one by one
        for key in added.content_keys:
            target = call.site.receiver or call.site
            items.note_mutation(walk, mapping, target, "set", (added.slots[key],), call.site, key)
    items.merge_into(walk, mapping, added)
    return NONE


@model("dict: keys values items")
def _view(walk: Walk, call: Call) -> Value:
    mapping = _receiver(call)
    if call.method != "keys" and walk.outlives_trace(mapping) and not items.ignores_values(call):
        for key, value in list(mapping.entries()):
            read_slot(walk, mapping, (key,), value, call.site)
    return replace(_contents_as(walk, mapping, call), view_of=mapping)


def _contents_as(walk: Walk, mapping: Container, call: Call) -> Container:
    keys, contents = stream_of(walk, mapping, call.site), mapping.contents
    is_exact = contents.is_exact and keys.items is not None and len(keys.items) == len(contents.values)
    if call.method == "values":
        return walk.sequence(call.site, "tuple", contents.values, contents.is_exact)
    if call.method == "keys":
        return walk.sequence(call.site, "tuple", keys.as_items().values, is_exact)
    pairs = (
        zip(keys.items or (), contents.values, strict=True)
        if is_exact
        else [(keys.element, sample(contents.values))]
    )
    return walk.sequence(
        call.site, "tuple", (walk.sequence(call.site, "tuple", pair) for pair in pairs), is_exact
    )


# Tensors and Keras's objects have none of these, so what may be a tensor or a nest is then a nest.
model("Tensor: append extend", mutates="grow")(unmodelled)
model("Tensor: pop popitem", mutates="shrink")(unmodelled)
model("Tensor: setdefault", mutates="set")(unmodelled)


@model("list: *", "tuple: *", "set: *", "dict: *", "deque: *")
def _query(walk: Walk, call: Call) -> Value:
    return UNKNOWN


def storing_methods() -> set[str]:
    """Returns the methods that put their argument into a container."""
    return {name for name, ways in MUTATORS.items() if not ways.isdisjoint(("grow", "set"))}
