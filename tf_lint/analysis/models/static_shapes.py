"""The ways to read a tensor's static shape, and the sizes in it."""

from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import PYTHON_VALUE
from tf_lint.analysis.models.registry import attribute_model, model
from tf_lint.analysis.objects import ITEMS, Container, ContainerKind, Instance, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import as_dims, concatenated_shape, shape_of
from tf_lint.analysis.values import (
    FALSE,
    UNKNOWN,
    Const,
    Items,
    Scalar,
    Shape,
    Unknown,
    Value,
    is_one_tensor,
)
from tf_lint.analysis.walk.items import dim_value, read_item, size_items
from tf_lint.analysis.walk.state import Walk

_DIMENSION = "Dimension"


def _listed(walk: Walk, sizes: Items, kind: ContainerKind, site: Site) -> Container:
    return Container(walk.allocate(site), kind, slots={ITEMS: sizes})


def _receiver(call: Call) -> Shape:
    assert type(call.receiver) is Shape
    return call.receiver


@model("TensorShape: as_list")
def _as_list(walk: Walk, call: Call) -> Value:
    return _listed(walk, size_items(_receiver(call), call.site), "list", call.site)


@model("keras.backend: int_shape")
def _int_shape(walk: Walk, call: Call) -> Value:
    source = call.first
    # Of a variable or an eager tensor, and with no axis known to be None, it is just a tuple of numbers.
    if not (type(source) is Variable or is_one_tensor(source)) or not shapes.has_open(shape_of(source)):
        return UNKNOWN
    return _listed(walk, size_items(Shape(shape_of(source)), call.site), "tuple", call.site)


@model("tf.compat: dimension_value")
def _dimension_value(walk: Walk, call: Call) -> Value:
    size = call.first
    if type(size) is Instance and size.role == _DIMENSION:
        return size.slots["value"]
    return size if type(size) is Const or PYTHON_VALUE in size.marks else UNKNOWN


def _dimension(walk: Walk, size: Value, site: Site) -> Instance:
    """Gives a `Dimension`, which can be computed with even if its `value` is None."""
    return Instance(walk.allocate(site), None, "", _DIMENSION, Call(site), slots={"value": size})


@model("tf.compat: dimension_at_index")
def _dimension_at_index(walk: Walk, call: Call) -> Value:
    shape, index = call.first, call.get("index")
    if type(shape) is not Shape or index is None:
        return UNKNOWN
    return _dimension(walk, read_item(walk, shape, [index], call.site), call.site)


@model("tf: TensorShape")
def _tensor_shape(walk: Walk, call: Call) -> Value:
    given = call.first
    return Shape(given.dims, marks=given.marks) if type(given) is Shape else Shape(as_dims(given))


@model("tf: broadcast_static_shape")
def _broadcast_shape(walk: Walk, call: Call) -> Value:
    return Shape(shapes.ANY_SHAPE)


@model("TensorShape: concatenate")
def _concatenate(walk: Walk, call: Call) -> Value:
    return concatenated_shape(call.receiver, call.first) or UNKNOWN


@model("TensorShape: with_rank with_rank_at_least with_rank_at_most")
def _with_rank(walk: Walk, call: Call) -> Value:
    return call.receiver if shapes.has_open(_receiver(call).dims) else UNKNOWN


@model("TensorShape: num_elements")
def _num_elements(walk: Walk, call: Call) -> Value:
    shape = _receiver(call)
    return dim_value(shape, shapes.OPEN, call.site) if shapes.has_open(shape.dims) else UNKNOWN


@model("TensorShape: is_fully_defined")
def _is_fully_defined(walk: Walk, call: Call) -> Value:
    return FALSE if shapes.has_open(_receiver(call).dims) else Scalar("bool")


@model("TensorShape: *")
def _shape_method(walk: Walk, call: Call) -> Value:
    return UNKNOWN


@attribute_model("TensorShape")
def _shape_attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value | None:
    assert type(owner) is Shape
    if name == "dims" and shapes.has_open(owner.dims):
        sizes = size_items(owner, site)
        known = sizes.values if sizes.is_exact else sizes.values[: sizes.prefix]
        values = (*(_dimension(walk, size, site) for size in known), *[UNKNOWN] * (not sizes.is_exact))
        return _listed(walk, Items(values, sizes.is_exact, sizes.prefix), "list", site)
    if name not in ("rank", "ndims"):
        return None
    rank = shapes.rank(owner.dims)
    return Unknown(marks=frozenset([PYTHON_VALUE])) if rank is None else Const(rank)
