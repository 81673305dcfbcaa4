"""Reading and writing names and other slots."""

from __future__ import annotations

import builtins
from collections.abc import Hashable

import libcst as cst

from tf_lint.analysis import tables
from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import Assignment, FunctionRead, Read, StateRead, Store, UnsettledRead
from tf_lint.analysis.marks import Leaked, Mark, OldValue, State
from tf_lint.analysis.objects import (
    FIRST_NAME,
    KEPT,
    MADE_ONCE,
    Array,
    BoundMethod,
    Class,
    Container,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Module,
    Scope,
    Variable,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Api,
    Const,
    Deferred,
    Lazy,
    Member,
    OneOf,
    Scalar,
    Sentinel,
    Tensor,
    Unknown,
    Unsettled,
    Value,
    forced,
    is_none,
    is_symbolic,
    scalar_kind,
)
from tf_lint.analysis.walk.choices import resolved
from tf_lint.analysis.walk.effort import deferred
from tf_lint.analysis.walk.imports import USUAL_IMPORTS, api, global_name, loaded_library
from tf_lint.analysis.walk.needs import note_use
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import identified

_KEYWORDS = {"None": NONE, "True": TRUE, "False": FALSE}
_LOADED_LIBRARIES = ("tf", "keras")
_FUNCTIONS = frozenset({Function, GraphFunction, BoundMethod, Api})
_BUILTINS = frozenset(dir(builtins))
_DATA = frozenset(
    {Const, Sentinel, Scalar, Unknown, Member, Tensor, OneOf, Array, Variable, Container, Instance}
)


def read_name(walk: Walk, node: cst.Name) -> Value:
    name = node.value
    if name in _KEYWORDS:
        return _KEYWORDS[name]
    if name in _LOADED_LIBRARIES and (library := _loaded_library(walk, name)):
        return library
    scope = walk.frame.scope
    scope = scope.owners.get(name, scope)
    while True:
        if (value := scope.slots.get(name)) is not None:
            if walk.context.trace is None and type(value) is not Lazy and scope not in walk.heap.watched:
                # The commonest case of all, with nothing to report.
                if value.symbol and walk.context.answers:
                    return resolved(walk, value)
                return value.value if type(value) is Unsettled else value
            return read_slot(walk, scope, name, value, walk.site(node))
        if scope.parent is None:
            break
        scope = scope.parent
    if scope.star_imports and name not in _BUILTINS and (value := global_name(walk, scope, name)):
        return value
    if name in _BUILTINS:
        return api(name)
    if scope.star_imports and name in _LOADED_LIBRARIES:
        return loaded_library(walk, name)
    # A pasted snippet often leaves out its imports.
    return api(USUAL_IMPORTS[name]) if name in USUAL_IMPORTS else UNKNOWN


def _loaded_library(walk: Walk, name: str) -> Value | None:
    """A module's `tf` that some loader fills in is TensorFlow, if the file uses it as only that can be."""
    scope = scope_of(walk, name)
    if scope is None or scope.kind != "module":
        return None
    value = scope.slots[name]
    value = value.force() if type(value) is Lazy else value
    is_handed_on = type(value) is Api and value.name.endswith(f".{name}")
    is_rebound = type(value) is Api and name in scope.file.global_names and "compat.v1" in scope.file.code
    if (
        is_handed_on or is_rebound or isinstance(value, Unknown) or is_none(value)
    ) and scope.file.uses_as_library(name):
        return loaded_library(walk, name)
    return None


def read_slot(walk: Walk, holder: HeapObject, key: Hashable, value: Value, site: Site) -> Value:
    if type(value) is Lazy:
        if (
            value.is_pending
            and value.module
            and type(module := value.module()) is Module
            and (put_off := deferred(walk, value.force, module, site))
        ):
            return put_off
        value = value.force()
    elif type(value) is Deferred and walk.context.trace:
        value = forced(value)
    elif type(value) is Unsettled:
        walk.emit(UnsettledRead(site, walk.context, value))
        value = value.value
    if value.symbol and walk.context.answers:
        value = resolved(walk, value)
    trace = walk.context.trace
    is_function = type(value) in _FUNCTIONS and (type(value) is not Api or "." in value.name)  # not `tf`
    if is_function and walk.outlives_trace(holder) and type(holder) is not Class:
        walk.emit(FunctionRead(site, walk.context, holder, key, value))
    if type(value) not in _DATA or (trace is None and holder not in walk.heap.watched):
        return value
    if trace is None or holder.allocation.time > trace.time:
        if type(key) is str or trace is None:
            walk.emit(Read(site, walk.context, holder, key, value))
        return value
    if type(holder) is Instance:
        note_use(walk, value)
    if overwritten := trace.done.slots.get((holder, key)):
        # A flag that is still open may be that of another object, for which a list's sample stands too.
        is_open_flag = type(value) is not Const and scalar_kind(value) == "bool"
        return value if overwritten is TRUE and not is_open_flag else value.marked([State(holder, key)])
    walk.emit(StateRead(site, walk.context, holder, key, value))
    marks: list[Mark] = [State(holder, key)]
    if type(key) is not str or (walk.frame.facts and key in walk.frame.facts.stored_state):
        marks.append(OldValue(holder, key))
    return value.marked(marks)


def write_name(
    walk: Walk, node: cst.Name, value: Value, assignment: Assignment, is_update: bool = False
) -> None:
    scope = walk.frame.scope
    site = walk.site(node)
    if walk.context.trace:
        walk.frame.last_stores[node.value] = assignment.statement
        region = walk.context.regions[-1]
        if type(region) is Branch and region.on_tensor:
            walk.frame.stored_under_tensor[node.value] = region
    write_slot(walk, scope.owners.get(node.value, scope), node.value, value, site, assignment, is_update)


def write_slot(
    walk: Walk,
    holder: HeapObject,
    key: str,
    value: Value,
    site: Site,
    assignment: Assignment,
    is_update: bool,
) -> None:
    slot, old, value = (holder, key), holder.slots.get(key), identified(walk, value)
    if isinstance(value, HeapObject) and not (type(holder) is Scope and holder.kind == "function"):
        walk.heap.flag(value, KEPT)
    trace = walk.context.trace
    if trace is not None and holder.allocation.time < trace.time:
        is_update = slot not in trace.done.slots and (is_update or OldValue(*slot) in value.marks)
        if not is_update:
            walk.heap.write(trace.done, slot, TRUE)
        note_write(walk, key, value, assignment.statement)
        if type(value) is Container and (walk.context.guards or walk.context.block("once")):
            walk.heap.flag(value, MADE_ONCE)
        note_write(walk, "__dict__", value, assignment.statement)
        if type(old) is Container:
            note_write(walk, old, value, assignment.statement)
        if is_symbolic(value):
            value = value.marked([Leaked(assignment.statement, walk.context)])
    if type(value) is Variable and FIRST_NAME not in value.slots:
        walk.heap.write(value, FIRST_NAME, Const(key))
    elif type(value) is Api and value.name == tables.V1 and site.file is walk.file:
        walk.world.set("v1_mode")
    if is_update:
        walk.updates.append(slot)
    if old is not None or type(holder) is not Scope or holder is not walk.frame.scope:
        walk.emit(Store(site, walk.context, holder, key, value, old, is_update, assignment))
    walk.heap.write(holder, key, value)


def note_write(walk: Walk, token: Hashable, value: Value, site: Site) -> None:
    """Records a write that may be what makes a guard hold."""
    if walk.context.trace:
        walk.context.trace.written[token] = value, site


def declare(walk: Walk, node: cst.Global | cst.Nonlocal) -> None:
    scope = walk.frame.scope
    for item in node.names:
        name, owner = item.name.value, scope
        while owner.parent and (type(node) is cst.Global or owner is scope or name not in owner.slots):
            owner = owner.parent
        scope.owners[name] = owner


def scope_of(walk: Walk, name: str) -> Scope | None:
    """Returns the scope in which the running code finds a name."""
    return walk.frame.scope.owners.get(name, walk.frame.scope).find(name)
