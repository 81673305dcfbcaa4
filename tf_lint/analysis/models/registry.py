"""The table from a library's names to the functions that model them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call, Change
from tf_lint.analysis.marks import SYMBOLIC, carried
from tf_lint.analysis.objects import Instance, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import real_size
from tf_lint.analysis.values import Unknown, Value, is_symbolic, unknown
from tf_lint.analysis.walk.declared import MUTATORS, SETTERS
from tf_lint.analysis.walk.instances import escape
from tf_lint.analysis.walk.state import Walk

Model = Callable[[Walk, Call], Value]
AttributeModel = Callable[[Walk, Value, str, Site], Value | None]

BUILTIN_FAMILIES = ("list", "tuple", "set", "dict", "deque", "str", "iterator", "ndarray")


@dataclass(frozen=True, slots=True)
class Declared:
    """A model, with what it declares of the calls that it stands for."""

    run: Model
    takes: tuple[str, ...] = ()
    """The parameters by position, for a call that no measured table covers."""
    like: str = ""
    """For a method of an unknown receiver, the class whose parameters it is presumed to have."""
    sets: str = ""
    """The setting or environment variable of `World` that it writes."""
    mutates: Change | None = None
    """How it changes the container whose method it is."""


MODELS: dict[str, Declared] = {}
METHOD_FAMILIES: set[str] = set()
ATTRIBUTE_MODELS: dict[str, AttributeModel] = {}


def model(
    *groups: str, takes: str = "", like: str = "", sets: str = "", mutates: Change | None = None
) -> Callable[[Model], Model]:
    """Registers a model for names such as `tf.math: add subtract`, or methods such as `Dataset: map *`.

    The keywords are the fields of `Declared`. Names that differ in them get a decorator each.
    """

    def register(function: Model) -> Model:
        declared = Declared(function, tuple(takes.split()), like, sets, mutates)
        for name in tables.Names(*groups).written:
            MODELS[tables.canonical(name)] = declared
            if sets:
                SETTERS[name.rpartition(".")[2]] = sets
            if mutates:
                MUTATORS[name.rpartition(".")[2]].add(mutates)
        owners = (group.partition(":")[0] for group in groups if ":" in group)
        METHOD_FAMILIES.update(owner for owner in owners if owner[0].isupper() or owner in BUILTIN_FAMILIES)
        return function

    return register


def attribute_model(*families: str) -> Callable[[AttributeModel], AttributeModel]:
    def register(function: AttributeModel) -> AttributeModel:
        ATTRIBUTE_MODELS.update(dict.fromkeys(families, function))
        return function

    return register


def new_object(walk: Walk, call: Call, role: str) -> Instance:
    return Instance(walk.allocate(call.site), None, call.name, role, call, call.keras)


def unmodelled(walk: Walk, call: Call) -> Value:
    """A call of which nothing is known, except what its result was computed from."""
    escape(walk, call.values)
    inputs = all_leaves([call.receiver, *call.values])
    marks = carried("unknown_method", call.receiver) | carried("unknown_call", *inputs)
    if size := real_size(call.receiver):  # such as `batch.shape.as_list()`
        return Unknown(marks=marks, dim=size)
    # Under `init_scope`, it runs eagerly: a presumed tensor that it takes was none.
    is_of_graph = any(map(is_symbolic, inputs)) and not walk.context.is_lifted
    return unknown(marks | {SYMBOLIC} if is_of_graph else marks)
