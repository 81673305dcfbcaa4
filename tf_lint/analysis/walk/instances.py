"""Making instances of the project's classes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.keras_profiles import KERAS_3_PROFILE
from tf_lint.analysis.objects import (
    BLANK,
    BUILT,
    ESCAPED,
    IN_CONTAINER,
    KEPT,
    Class,
    Container,
    Decorated,
    HeapObject,
    Instance,
    leaves,
    objects_in,
)
from tf_lint.analysis.values import UNKNOWN, Member, OneOf, Value
from tf_lint.analysis.walk import switches
from tf_lint.analysis.walk.attributes import call_method, class_member, defines
from tf_lint.analysis.walk.items import forget_order
from tf_lint.analysis.walk.state import Walk

NAMED_TUPLE = "typing.NamedTuple"


def instantiate(walk: Walk, cls: Class, call: Call, is_synthetic: bool = False) -> Value:
    if NAMED_TUPLE in cls.library_bases and not is_synthetic:
        record = walk.sequence(call.site, "tuple", _field_values(walk, cls, call).values())
        return replace(record, fields=cls.fields)
    base = _library_base(cls)
    role = role_of(cls)
    keras = walk.world.keras(cls.keras_base) if role else KERAS_3_PROFILE
    instance = Instance(walk.allocate(call.site), cls, base, role, call, keras, is_synthetic)
    if not is_synthetic and cls.allocation.site.file is walk.file:
        walk.entry_points.instances[cls] = instance
    if defines(cls, "__new__"):
        walk.heap.write(cls, BLANK, instance)
        made = call_method(walk, cls, "__new__", call.with_positional([cls, *call.positional], 1))
        instance = made if type(made) is Instance and made.cls is cls else instance
    if defines(instance, "__init__"):
        call_method(walk, instance, "__init__", call)
    elif any(ancestor.dataclass_options for ancestor in cls.lineage):
        for name, value in _field_values(walk, cls, call).items():
            walk.heap.write(instance, name, value)
        if defines(instance, "__post_init__"):
            call_method(walk, instance, "__post_init__", Call(call.site))
    else:
        walk.call_library(Member(instance, "__init__"), call.copy())
    return instance


def _library_base(cls: Class) -> str:
    return next(filter(tables.keras_role, cls.library_bases), None) or next(iter(cls.library_bases), "")


def role_of(cls: Class) -> str:
    return tables.keras_role(_library_base(cls))


def _field_values(walk: Walk, cls: Class, call: Call) -> dict[str, Value]:
    bound = call.bound_to(cls.fields)
    return {name: bound.get(name) or _default(walk, cls, name, call) for name in cls.fields}


def _default(walk: Walk, cls: Class, name: str, call: Call) -> Value:
    default = class_member(cls, name)
    if call.is_open:
        return switches.with_default(walk, UNKNOWN, name, default) if switches.is_switch(default) else UNKNOWN
    if type(default) is Decorated and default.kind == "factory":
        return walk.call(default.function, Call(default.allocation.site))
    return default or UNKNOWN


def escape(walk: Walk, values: Iterable[Value]) -> None:
    """Notes that unseen code has these values. It may fill a container, build a model or keep an object."""
    for value in values:
        if type(value) is not OneOf and not isinstance(value, HeapObject):
            continue
        if type(value) is Container and value.kind != "tuple" and value.contents.is_exact:
            forget_order(walk, value)
        for leaf in objects_in(leaves(value)):
            walk.heap.flag(leaf, KEPT, ESCAPED)
            if walk.context.trace is None:
                walk.heap.flag(leaf, IN_CONTAINER)
            if type(leaf) is Instance and leaf.is_unbuilt:
                for sublayer in (leaf, *leaf.sublayers()):
                    walk.heap.write(
                        sublayer, BUILT, UNKNOWN if sublayer.is_unbuilt else sublayer.slots.get(BUILT)
                    )
