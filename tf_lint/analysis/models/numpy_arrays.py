"""NumPy: enough to tell its arrays from Python numbers, and to follow their lengths."""

from __future__ import annotations

import re

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import DIVERSE, PYTHON_VALUE, Marks, carried
from tf_lint.analysis.models.registry import attribute_model, model
from tf_lint.analysis.objects import Array, all_leaves, exact_items
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_dims, joint_length_changes, length_changes, named_dtype, shape_of
from tf_lint.analysis.values import NONE, Scalar, Unknown, Value, as_int, unknown
from tf_lint.analysis.walk.data_sizes import mask_changes
from tf_lint.analysis.walk.items import note_mutation, shape_value
from tf_lint.analysis.walk.state import Walk

_NOT_ARRAYS = re.compile(
    r"load\w*|save\w*|\w*split|meshgrid|unique|histogram\w*|is\w+|\w+info|dtype|errstate"
    r"|vectorize|shape|ndim|size|nd\w+|all\w*|any|array_equal|set\w+|assert_\w+|eig\w*|svd|qr|lstsq"
    r"|broadcast_\w+|\w*_type"
)
_KEEPS_SHAPE = re.compile(r"(as)?array|copy|abs|exp|log|sqrt|clip|tanh|sin|cos|(u?int|float)\d+|\w+_like")


def _derived(call: Call) -> Marks:
    return carried("numpy", *all_leaves((call.receiver, *call.values)))


def sized(walk: Walk, call: Call, size: Value | None, dtype: str | None, marks: Marks = frozenset()) -> Array:
    return Array(walk.allocate(call.site), shapes.concrete(as_dims(size)), dtype, marks=marks)


def apply(walk: Walk, call: Call) -> Value:
    if _NOT_ARRAYS.fullmatch(call.method):
        return unknown(_derived(call))
    dtype = named_dtype(call.get("dtype"))
    if _KEEPS_SHAPE.fullmatch(call.method):
        return Array(
            walk.allocate(call.site), shapes.concrete(shape_of(call.first)), dtype, marks=_derived(call)
        )
    grows = call.method in ("stack", "vstack", "expand_dims")
    shape = shapes.changing(shapes.ANY_SHAPE, length_changes(call.first) if grows else ())
    return Array(walk.allocate(call.site), shape, dtype, marks=_derived(call))


@model("numpy: zeros ones empty full")
def _filled(walk: Walk, call: Call) -> Value:
    return sized(walk, call, call.get("shape"), named_dtype(call.get("dtype")), _derived(call) - {DIVERSE})


@model("numpy: where nonzero flatnonzero argwhere", "ndarray: nonzero")
def _positions(walk: Walk, call: Call) -> Value:
    if len(call.values) > 1 or call.is_open:
        return unknown(_derived(call))
    size = shapes.resized_by(mask_changes(call.first if call.values else call.receiver))
    shape = (size, shapes.SOME) if call.method == "argwhere" else (size,)
    positions = Array(walk.allocate(call.site), shape, marks=_derived(call))
    if call.method in ("flatnonzero", "argwhere"):
        return positions
    return walk.sequence(call.site, "tuple", [positions], False) if size.loops else unknown(positions.marks)


@model("numpy: linspace")
def _linspace(walk: Walk, call: Call) -> Value:
    return sized(walk, call, call.get("num") or Scalar("int"), None)


@model("numpy: arange")
def _arange(walk: Walk, call: Call) -> Value:
    is_count = len(call.leading) == 1 and (as_int(call.first) is not None or type(call.first) is Scalar)
    return sized(walk, call, call.first if is_count else Scalar("int"), None)


@model("numpy: concatenate hstack vstack append")
def _concatenate(walk: Walk, call: Call) -> Value:
    parts = tuple(call.leading[:2]) if call.method == "append" else exact_items(call.first) or ()
    shape = shapes.changing(shapes.ANY_SHAPE, joint_length_changes(parts or [call.first]))
    return Array(
        walk.allocate(call.site), shape, extends=parts if len(parts) > 1 else (), marks=_derived(call)
    )


@model("ndarray: astype copy")
def _converted(walk: Walk, call: Call) -> Value:
    dtype = named_dtype(call.first) if call.method == "astype" else None
    return Array(walk.allocate(call.site), shape_of(call.receiver), dtype, marks=call.receiver.marks)


@model("ndarray: item")
def _item(walk: Walk, call: Call) -> Value:
    return Scalar("float", marks=_derived(call))


@model("ndarray: tolist")
def _to_list(walk: Walk, call: Call) -> Value:
    rank = shapes.rank(shape_of(call.receiver))
    if rank == 0:
        return _item(walk, call)
    item = Scalar("float", marks=_derived(call) | {DIVERSE}) if rank == 1 else unknown(_derived(call))
    size = shapes.resized_by(length_changes(call.receiver))
    return walk.sequence(call.site, "list", [item], False, size=size) if rank else item


@model("ndarray: fill sort put")
def _in_place(walk: Walk, call: Call) -> Value:
    assert type(call.receiver) is Array
    note_mutation(
        walk,
        call.receiver,
        call.site.receiver or call.site,
        "reorder" if call.method == "sort" else "set",
        tuple(call.values),
        call.site,
    )
    return NONE


@model("ndarray: *")
def _method(walk: Walk, call: Call) -> Value:
    if call.method in ("tobytes", "decode", "any", "all"):
        return unknown(_derived(call))
    return Array(walk.allocate(call.site), marks=_derived(call))


@attribute_model("ndarray")
def _attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    if name == "shape":
        return shape_value(shapes.real(shape_of(owner)), site)
    if name == "T":
        return Array(
            walk.allocate(site), shapes.changing(shapes.ANY_SHAPE, length_changes(owner)), marks=owner.marks
        )
    return Unknown(marks=frozenset([PYTHON_VALUE])) if name in ("ndim", "size", "dtype") else None
