"""Writes a draw from `random` or NumPy as one from `tf.random`, for the plain calls where that is evident."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import HostValue
from tf_lint.analysis.objects import leaves
from tf_lint.analysis.shapes import has_open
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Shape, scalar_kind

_REPLACEMENTS = {
    "numpy.random.uniform": ("uniform", ("minval", "maxval")),
    "numpy.random.normal": ("normal", ("mean", "stddev")),
    "numpy.random.random": ("uniform", ()),
    "numpy.random.rand": ("uniform", ()),
    "numpy.random.randn": ("normal", ()),
    "random.random": ("uniform", ()),
    "random.uniform": ("uniform", ("minval", "maxval")),
    "random.gauss": ("normal", ("mean", "stddev")),
}
_NUMPY_KEYWORDS = {"low": "minval", "high": "maxval", "loc": "mean", "scale": "stddev", "size": "size"}


def has_plain_arguments(call: Call) -> bool:
    """Whether a draw's size is fixed, and no parameter may be an array that NumPy broadcasts into it."""
    if call.name not in _REPLACEMENTS:
        return True
    size = call.get("size")
    return all(
        (type(value) is Shape and not has_open(value.dims))
        or all(scalar_kind(leaf) == "int" for leaf in leaves(value))
        if value is size
        else scalar_kind(value) in ("int", "float")
        for value in call.values
    )


def graph_draw(draw: HostValue) -> str | None:
    call = draw.site.as_call()
    arguments = call.arguments if call else ()
    if draw.name not in _REPLACEMENTS or any(argument.is_starred for argument in arguments):
        return None
    function, names = _REPLACEMENTS[draw.name]
    callee = f"{draw.site.tf}.random.{function}"
    if draw.name.endswith(("rand", "randn")):
        return f"{callee}([{', '.join(argument.value.enclosed_code for argument in arguments)}])"

    slots = (*names, "size")
    given = {
        name: argument.value
        for name, argument in zip(slots, arguments, strict=False)
        if argument.keyword is None
    }
    given |= {
        _NUMPY_KEYWORDS.get(argument.keyword.name or "", ""): argument.value
        for argument in arguments
        if argument.keyword
    }
    if len(given) != len(arguments) or not given.keys() <= set(slots):
        return None
    shape = _shape(given.pop("size", None))
    is_in_order = tuple(given) == names[: len(given)]
    rest = [value.code if is_in_order else f"{name}={value.code}" for name, value in given.items()]
    return shape and f"{callee}({', '.join([shape, *rest])})"


def _shape(size: Site | None) -> str | None:
    """NumPy takes a number or a sequence as the size, and TensorFlow only a sequence."""
    if size is None:
        return "[]"
    if sequence := size.as_sequence():
        return f"[{', '.join(element.code for element in sequence.elements)}]"
    if size.is_literal and size.name is None:
        return f"[{size.code}]"
    return size.code if size.attribute_name == "shape" else None
