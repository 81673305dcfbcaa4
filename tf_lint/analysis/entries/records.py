"""The argument that a library's user passes for a dataclass or named tuple whose fields are tensors."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.objects import Class, Function, Instance, Scope, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted, parameters, statements
from tf_lint.analysis.values import UNKNOWN, Value, forced
from tf_lint.analysis.walk.attributes import read_attribute
from tf_lint.analysis.walk.instances import NAMED_TUPLE
from tf_lint.analysis.walk.state import Walk


def record_arguments(
    walk: Walk, function: Function, names: Collection[str], tensor: Callable[[str], Value]
) -> dict[str, Value]:
    """Makes a record for each of these parameters that is annotated as one, and has a tensor in it.

    `tensor` makes a field, for the parameter of the given name.
    """
    annotated = {
        parameter.name.value: Site(function.site.file, parameter.annotation.annotation)
        for parameter in parameters(function.node)
        if parameter.annotation and parameter.name.value in names
    }
    made = {
        name: _record(walk, site, function.closure, partial(tensor, name)) for name, site in annotated.items()
    }
    return {name: record for name, record in made.items() if record}


def _record(
    walk: Walk, annotation: Site, scope: Scope, tensor: Callable[[], Value], depth: int = Limits.NESTING
) -> Value | None:
    cls = _named_by(walk, annotation, scope)
    if type(cls) is not Class or not depth or not _is_record(cls) or naming.holds_parameters(cls.name):
        return None
    fields: dict[str, Value | None] = dict.fromkeys(cls.fields)
    for owner in reversed(cls.lineage):
        for name, kind in _required_fields(owner).items():
            if naming.describes_tensors(name) or naming.holds_parameters(name):
                fields[name] = None
            elif naming.is_tensor_type(kind.code):
                fields[name] = tensor()
            elif owner.closure:
                fields[name] = _record(walk, kind, owner.closure, tensor, depth - 1)
    if not any(fields.values()):
        return None
    values = {name: value or UNKNOWN for name, value in fields.items()}
    if NAMED_TUPLE in cls.library_bases:
        return replace(walk.sequence(annotation, "tuple", values.values()), fields=cls.fields)
    made = Instance(walk.allocate(annotation), cls, "", "", Call(annotation), is_synthetic=True)
    for name, value in values.items():
        walk.heap.write(made, name, value)
    return made


def _named_by(walk: Walk, annotation: Site, scope: Scope) -> Value:
    written = annotation.string if isinstance(annotation.string, str) else annotation.dotted_name
    first, *rest = (written or "").split(".")
    holder = scope.find(first)
    value = forced(holder.slots[first]) if holder else UNKNOWN
    for name in rest:
        value = forced(read_attribute(walk, value, name, annotation))
    return value


def _is_record(cls: Class) -> bool:
    return NAMED_TUPLE in cls.library_bases or any(each.dataclass_options for each in cls.lineage)


def _required_fields(cls: Class) -> dict[str, Site]:
    """Gives the annotation of each field without a default. The others may be None."""
    site = cls.allocation.site
    assert type(site.node) is cst.ClassDef
    return {
        name: Site(site.file, line.annotation.annotation)
        for line in statements(site.node)
        if type(line) is cst.AnnAssign and line.value is None and (name := dotted(line.target))
    }


def with_fields(values: list[Value], depth: int = Limits.NESTING) -> list[Value]:
    """Flattens nests, and puts the fields of each dataclass in its place."""
    found: list[Value] = []
    for value in all_leaves(values):
        if depth and type(value) is Instance and value.cls and _is_record(value.cls):
            found += with_fields([value.slots.get(name, UNKNOWN) for name in value.cls.fields], depth - 1)
        else:
            found.append(value)
    return found
