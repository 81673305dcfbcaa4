"""The built-ins that ask about objects and classes, or change how attributes are reached."""

from __future__ import annotations

from typing import cast

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Assignment
from tf_lint.analysis.marks import (
    SYMBOLIC,
    VERSION,
    State,
)
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import (
    Array,
    Class,
    Container,
    Decorated,
    HeapObject,
    Instance,
    Super,
    Variable,
    WrapperKind,
    leaves,
)
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Api,
    Certainty,
    Const,
    Dataset,
    Member,
    Scalar,
    Tensor,
    Value,
    as_str,
    is_symbolic,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk.attributes import defines, read_attribute, write_attribute
from tf_lint.analysis.walk.state import Walk

_PYTHON_TYPES = frozenset({"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"})
_NEVER_A_TENSOR = tables.Names(
    "numpy: ndarray generic number floating integer", "numbers: Number Real Integral", "tf: Variable"
)


@model("isinstance")
def _isinstance(walk: Walk, call: Call) -> Value:
    if len(call.positional) != 2:
        return Scalar("bool")
    answers = {_is_instance(call.first, leaf) for leaf in leaves(call.positional[1])}
    return TRUE if True in answers else FALSE if answers == {False} else Scalar("bool")


def _is_instance(value: Value, kind: Value) -> bool | None:
    name = kind.name if type(kind) is Api else ""
    if type(value) is Tensor and value.certainty is Certainty.TENSOR:
        is_other = (
            name in _PYTHON_TYPES or name in _NEVER_A_TENSOR or (value.trace and name.endswith("EagerTensor"))
        )
        return True if name == "tf.Tensor" else False if is_other else None
    if type(value) is Instance and value.cls and type(kind) is Class:
        return kind in value.cls.lineage or (
            None if value.is_synthetic or value.cls.has_unknown_base else False
        )
    if type(value) is Variable and name in ("tf.Variable", "keras.Variable"):
        return True if value.is_keras == (name == "keras.Variable") else None
    if name not in _PYTHON_TYPES and name != "tf.Tensor":
        return True if type(value) is Array and name == "numpy.ndarray" and value.shape != () else None
    if type(value) is Container and value.kind in _PYTHON_TYPES:
        return value.kind == name
    if type(value) is Const and scalar_kind(value) != "str":
        return name == scalar_kind(value) or (name == "int" and scalar_kind(value) == "bool")
    return False if isinstance(value, Variable | Dataset) else None


@model("hasattr")
def _hasattr(walk: Walk, call: Call) -> Value:
    owner, name = call.first, as_str(call.get("name", 1))
    if name is None:
        return Scalar("bool")
    if type(owner) is Api:
        return Scalar("bool", marks=frozenset([VERSION]))
    if name == "numpy" and is_symbolic(owner):
        return FALSE
    holder = owner if isinstance(owner, HeapObject) else None
    is_state = walk.context.trace and (holder is None or walk.outlives_trace(holder))
    marks = frozenset([State(holder, name)] if is_state else [])
    has_it = holder is not None and (name in holder.slots or defines(holder, name))
    return Const(True, marks=marks) if has_it and not is_state else Scalar("bool", marks=marks)


@model("getattr")
def _getattr(walk: Walk, call: Call) -> Value:
    name = as_str(call.get("name", 1))
    if name is None:
        return unknown(call.first.marks & {SYMBOLIC})
    value = read_attribute(walk, call.first, name, call.site)
    if len(call.positional) < 3:
        return value
    return unknown(value.marks) if isinstance(value, Member | Api) else value


@model("setattr", "object.__setattr__")
def _setattr(walk: Walk, call: Call) -> Value:
    if len(call.positional) == 3:
        owner, key, value = call.positional
        if name := as_str(key):
            write_attribute(walk, owner, name, value, call.site, Assignment(call.site))
        else:
            unmodelled(walk, call.passing(value))
    return NONE


@model("super")
def _super(walk: Walk, call: Call) -> Value:
    frame = walk.frame
    owner = call.first if type(call.first) is Class else frame.function.owner if frame.function else None
    receiver = call.get("receiver", 1) or frame.receiver
    return Super(owner, receiver) if type(owner) is Class and receiver else UNKNOWN


@model("type")
def _type(walk: Walk, call: Call) -> Value:
    value = call.first
    return value.cls if type(value) is Instance and value.cls and len(call.positional) == 1 else UNKNOWN


@model("property staticmethod classmethod", "functools: cached_property")
def _descriptor(walk: Walk, call: Call) -> Value:
    return Decorated(walk.allocate(call.site), cast(WrapperKind, call.method), call.first)


@model("Decorated: setter deleter")
def _setter(walk: Walk, call: Call) -> Value:
    if type(call.receiver) is Decorated and call.method == "setter":
        walk.heap.write(call.receiver, "@setter", call.first)
    return call.receiver


@model("callable issubclass")
def _predicate(walk: Walk, call: Call) -> Value:
    return Scalar("bool")
