"""The built-ins that ask about objects and classes, or change how attributes are reached."""

from __future__ import annotations

from typing import cast

from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Assignment
from tf_lint.analysis.exports import UNNAMED_ATTRIBUTE
from tf_lint.analysis.marks import (
    NO_MARKS,
    SYMBOLIC,
    VERSION,
    Mark,
    Marks,
    State,
)
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import (
    BLANK,
    PRESENCE,
    BoundMethod,
    Class,
    Decorated,
    HeapObject,
    Instance,
    Super,
    WrapperKind,
)
from tf_lint.analysis.values import (
    FORGOTTEN,
    NONE,
    UNKNOWN,
    Api,
    Const,
    Member,
    Scalar,
    Sentinel,
    Value,
    as_str,
    is_one_symbolic,
    is_symbolic,
    is_true,
    unknown,
)
from tf_lint.analysis.walk.attributes import defines, read_attribute, write_attribute
from tf_lint.analysis.walk.choices import resolved
from tf_lint.analysis.walk.names import note_write
from tf_lint.analysis.walk.questions import ask_kind
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import as_part, forget_parts
from tf_lint.analysis.walk.type_tests import TypeOf, ask_if_real, test_instance

_TENSOR_MEMBERS = ("shape", "dtype", "get_shape", "graph", "op", "name", "__iter__", "__len__", "__getitem__")
_COMPUTED_NAME = "@computed"
"""Stands, in a guard, for any attribute whose name is worked out at run time."""


@model("isinstance")
def _isinstance(walk: Walk, call: Call) -> Value:
    if len(call.positional) != 2:
        return Scalar("bool")
    return test_instance(walk, *call.positional).marked(call.first.marks_of(State))


@model("hasattr", takes="object name")
def _hasattr(walk: Walk, call: Call) -> Value:
    owner, name = call.first, as_str(call.get("name"))
    if type(owner) is Api:
        return Scalar("bool", marks=frozenset([VERSION] if name else []))
    marks = _state_marks(walk, owner, name)
    if (
        name
        and type(owner) is Instance
        and not defines(owner, name)
        and (presence := owner.slots.get(PRESENCE + name))
    ):
        is_known = owner.cls and owner.cls.is_all_in_sight and not (owner.is_synthetic or owner.has_escaped)
        is_set = resolved(walk, presence)
        return (is_set if is_known or is_true(is_set) else Scalar("bool")).marked(marks)

    def decide(value: Value) -> bool | None:
        if name == "numpy" and is_symbolic(value):
            return False
        if name in _TENSOR_MEMBERS and is_one_symbolic(value):
            return True
        return (
            True
            if name and isinstance(value, HeapObject) and (name in value.slots or defines(value, name))
            else None
        )

    question = "hasattr", name or object()
    if name == "numpy" and walk.context.graph:
        return ask_if_real(walk, owner, question, decide).marked(marks)
    return ask_kind(walk, owner, question, decide, None, None).marked(marks)


def _state_marks(walk: Walk, owner: Value, name: str | None) -> list[Mark]:
    """Asking for an attribute of an older object may be a create-once guard."""
    holder = owner if isinstance(owner, HeapObject) else None
    is_state = (
        walk.context.trace and not is_symbolic(owner) and (holder is None or walk.outlives_trace(holder))
    )
    return [State(holder, name or _COMPUTED_NAME)] if is_state else []


@model("getattr", takes="object name default")
def _getattr(walk: Walk, call: Call) -> Value:
    name = as_str(call.get("name"))
    if name is None:
        return unknown(call.first.marks & {SYMBOLIC}).marked(_state_marks(walk, call.first, None))
    default = call.get("default")
    if name == "numpy" and is_symbolic(call.first) and default is not None:
        return default
    value = read_attribute(walk, call.first, name, call.site)
    if default is None or not isinstance(value, Member | Api):
        return value
    return (
        as_part(walk, unknown(value.marks), call.first, (name, default.value))
        if type(default) is Const
        else unknown(value.marks)
    )


@model("setattr", "object.__setattr__")
def _setattr(walk: Walk, call: Call) -> Value:
    if len(call.positional) == 3:
        owner, key, value = call.positional
        if name := as_str(key):
            write_attribute(walk, owner, name, value, call.site, Assignment(call.site))
        else:
            note_write(walk, _COMPUTED_NAME, value, call.site)
            forget_parts(walk, owner)
            if type(owner) is Instance:
                walk.heap.flag(owner, UNNAMED_ATTRIBUTE)
            unmodelled(walk, call.passing(value))
    return NONE


@model("super", takes="type receiver")
def _super(walk: Walk, call: Call) -> Value:
    frame = walk.frame
    owner = call.first if type(call.first) is Class else frame.function.owner if frame.function else None
    receiver = call.get("receiver") or frame.receiver
    return Super(owner, receiver) if type(owner) is Class and receiver else UNKNOWN


@model("type")
def _type(walk: Walk, call: Call) -> Value:
    value = call.first
    if len(call.positional) != 1:
        return UNKNOWN
    return value.cls if type(value) is Instance and value.cls else TypeOf(value, marks=_left_open(value))


@model("dir")
def _dir(walk: Walk, call: Call) -> Value:
    return unknown(_left_open(call.first))


def _left_open(subject: Value) -> Marks:
    """Puts the arms of a test on a tensor's class in doubt: only one runs, and we do not know which."""
    return FORGOTTEN.marks if is_symbolic(subject) else NO_MARKS


@model("object")
def _sentinel(walk: Walk, call: Call) -> Value:
    return Sentinel(walk.tick())


@model("staticmethod classmethod")
@model("property", takes="fget fset")
@model("functools: cached_property", takes="func")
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


@model("types: MethodType", takes="function instance")
def _bound_method(walk: Walk, call: Call) -> Value:
    return BoundMethod(walk.allocate(call.site), call.first, call.get("instance") or UNKNOWN)


@model("vars")
def _vars(walk: Walk, call: Call) -> Value:
    return read_attribute(walk, call.first, "__dict__", call.site) if call.positional else UNKNOWN


@model("?: __new__", "object.__new__")
def _new(walk: Walk, call: Call) -> Value:
    return call.first.slots.get(BLANK, UNKNOWN) if type(call.first) is Class else UNKNOWN
