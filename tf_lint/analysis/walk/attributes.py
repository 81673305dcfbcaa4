"""Reading and writing attributes, with Python's rules for classes, methods and properties."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block
from tf_lint.analysis.events import Assignment
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.marks import STATIC, State
from tf_lint.analysis.objects import (
    ESCAPED,
    IN_CONTAINER,
    KEPT,
    PRESENCE,
    Allocation,
    BoundMethod,
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Module,
    Super,
    Variable,
    definition_of,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import ARRAY_METHODS
from tf_lint.analysis.values import (
    UNKNOWN,
    Api,
    Deferred,
    Lazy,
    Member,
    OneOf,
    Tensor,
    Value,
    forced,
    is_none,
    is_symbolic,
)
from tf_lint.analysis.walk import imports, switches
from tf_lint.analysis.walk.answers import truth_of
from tf_lint.analysis.walk.choices import choose_between, on_each_side
from tf_lint.analysis.walk.dead_code import pass_over
from tf_lint.analysis.walk.effort import deferred, reason_to_avoid_modules, resolve_fully
from tf_lint.analysis.walk.keras2_names import is_lost
from tf_lint.analysis.walk.names import note_write, read_slot, write_slot
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.static_facts import STATIC_ATTRIBUTES, as_static
from tf_lint.analysis.walk.symbols import forget_parts

# Keras turns a store to one of these into an `assign` on a variable.
_OPTIMIZER_SETTERS = ("learning_rate", "lr")
_TENSOR, _VARIABLE = imports.api("tensorflow.Tensor"), imports.api("tensorflow.Variable")


def read_attribute(walk: Walk, owner: Value, name: str, site: Site) -> Value:
    if type(owner) is Api:
        value = walk.world.added_member(owner, name) or imports.api_attribute(walk, owner, name, site)
        return as_static(value) if STATIC in owner.marks else switches.as_option(walk, owner, name, value)
    if type(owner) is Deferred and owner.is_call_result and not walk.context.trace:
        return Deferred(
            lambda: read_attribute(walk, resolve_fully(walk, owner), name, site),
            owner.module,
            True,
            name,
            marks=owner.marks,
        )
    if type(owner) is Deferred and not owner.is_call_result:
        if reason_to_avoid_modules(walk):
            return replace(
                owner, resolve=lambda: read_attribute(walk, forced(owner), name, site), symbol=None
            )
        return read_attribute(walk, forced(owner), name, site)
    if type(owner) is Module:
        if put_off := deferred(walk, lambda: imports.module_attribute(walk, owner, name), owner, site):
            return put_off
        value = imports.module_attribute(walk, owner, name)
        return read_slot(walk, owner.scope, name, value, site) if owner.scope else value
    if type(owner) is OneOf:
        options = [option for option in owner.options if not is_none(option)]
        # A shim such as `import tensorflow.compat.v1 as tf` is there for the names that the other lacks.
        options = [option for option in options if not _lacks(walk, option, name)] or options
        if len(options) == len(owner.options) == 2 and (
            chosen := on_each_side(walk, owner, lambda side: read_attribute(walk, side, name, site))
        ):
            return chosen
        return join_all(read_attribute(walk, option, name, site) for option in options)
    if type(owner) is Super:
        return _read_inherited(walk, owner, name, site)
    if isinstance(owner, HeapObject):
        if (stored := owner.slots.get(name)) is not None and type(owner) is not Class:
            if PRESENCE + name in owner.slots:
                return _read_optional(walk, owner, name, site)
            return read_slot(walk, owner, name, stored, site)
        if type(owner) is Container and name in owner.fields and owner.contents.is_exact:
            return owner.contents.values[owner.fields.index(name)]
        cls = class_of(owner)
        if cls and (found := _look_up(walk, cls.lineage, owner, name, site)):
            return found
    if isinstance(owner, Tensor | Variable) and (added := _added_to_tensors(walk, owner, name, site)):
        return added
    value = switches.as_option(walk, owner, name, walk.library_attribute(owner, name, site))
    if walk.context.trace and (name in STATIC_ATTRIBUTES or STATIC in owner.marks):
        value = as_static(value)
    if walk.context.trace and type(value) is Member:
        holder = owner if isinstance(owner, HeapObject) else None
        if holder is None or walk.outlives_trace(holder):
            return value.marked([State(holder, name)])
    return value


def _lacks(walk: Walk, module: Value, name: str) -> bool:
    if type(module) is not Api:
        return False
    path = f"{module.path}.{name}"
    return tables.is_missing(path) or is_lost(walk, path)


def _read_optional(walk: Walk, owner: HeapObject, name: str, site: Site) -> Value:
    """Reads an attribute that only some paths set, as in `if fast: self.step = tf.function(self.step)`."""
    presence, cls = owner.slots[PRESENCE + name], class_of(owner)
    is_set = truth_of(presence, walk.context.answers)
    inherited = _look_up(walk, cls.lineage, owner, name, site) if cls and not is_set else None
    if is_set is False:
        return inherited or read_slot(walk, owner, name, UNKNOWN, site)
    own = read_slot(walk, owner, name, owner.slots[name], site)
    return choose_between(walk, presence.symbol, own, inherited) if inherited and presence.symbol else own


def _is_absent(walk: Walk, owner: HeapObject, name: str) -> bool:
    """Whether an attribute that only some paths set is not set on this one."""
    is_set, stored = truth_of(owner.slots[PRESENCE + name], walk.context.answers), owner.slots.get(name)
    if is_set is None and type(stored) is Variable:  # it knows its path, however many choices lie between
        return walk.context.excludes(stored.allocation.context)
    return is_set is False


def _added_to_tensors(walk: Walk, owner: Tensor | Variable, name: str, site: Site) -> Value | None:
    """Returns a member that the program has put on the class, as in `tf.Tensor.astype = tf.cast`."""
    if name in ARRAY_METHODS and is_symbolic(owner) and not walk.context.is_importing:
        imports.run_all_imports(walk)  # any of them may add it
    member = walk.world.added_member(_VARIABLE if type(owner) is Variable else _TENSOR, name)
    if type(member) is Decorated and member.kind == "property":
        return call_implicitly(walk, member.function, Call(site, [owner]))
    return member and BoundMethod(walk.allocate(site), member, owner)


def holder_of(owner: Value, name: str) -> HeapObject | None:
    """Returns the object in whose slot an attribute is found."""
    if type(owner) is Module:
        return owner.scope
    cls = class_of(owner)
    holders = (owner, *(cls.lineage if cls else ()))
    return next(
        (holder for holder in holders if isinstance(holder, HeapObject) and name in holder.slots), None
    )


def class_of(value: Value) -> Class | None:
    return value if type(value) is Class else value.cls if type(value) is Instance else None


def defines(value: Value, name: str) -> bool:
    """Whether the project's own source gives an instance or class this member."""
    cls = class_of(value)
    return cls is not None and cls.defines_any(name)


def class_member(cls: Class, name: str) -> Value | None:
    value = next((ancestor.slots[name] for ancestor in cls.lineage if name in ancestor.slots), None)
    return value.force() if type(value) is Lazy else value


def call_method(walk: Walk, receiver: Value, name: str, call: Call) -> Value:
    return walk.call(read_attribute(walk, receiver, name, call.site), call)


def call_implicitly(walk: Walk, callee: Value, call: Call) -> Value:
    """Makes a call as Python itself does for a property, so that AutoGraph does not convert the callee."""
    with walk.unconverted():
        return walk.call(callee, call)


def call_special(walk: Walk, receiver: Value, name: str, call: Call) -> Value:
    """Calls a method such as `__getitem__`, as Python does for an operator."""
    return call_implicitly(walk, read_attribute(walk, receiver, name, call.site), call)


def _read_inherited(walk: Walk, proxy: Super, name: str, site: Site) -> Value:
    cls = class_of(proxy.receiver)
    lineage = cls.lineage if cls and proxy.after in cls.lineage else proxy.after.lineage
    later = lineage[lineage.index(proxy.after) + 1 :]
    return _look_up(walk, later, proxy.receiver, name, site) or Member(proxy.receiver, name)


def _look_up(walk: Walk, lineage: tuple[Class, ...], owner: Value, name: str, site: Site) -> Value | None:
    for cls in lineage:
        if (value := cls.slots.get(name)) is not None:
            return _bind(walk, read_slot(walk, cls, name, value, site), owner, name, site)
    return None


def _bind(walk: Walk, member: Value, owner: Value, name: str, site: Site) -> Value:
    if type(member) is Decorated and member.kind == "staticmethod":
        return member.function
    if type(member) is Decorated and member.kind == "classmethod":
        return BoundMethod(walk.allocate(site), member.function, class_of(owner) or UNKNOWN)
    if type(owner) is not Instance:
        return member
    if type(member) is OneOf:
        return join_all(_bind(walk, option, owner, name, site) for option in member.options)
    if type(member) is Decorated and member.kind == "property":
        return call_implicitly(walk, member.function, Call(site, [owner]))
    if type(member) is Decorated and member.kind == "cached_property":
        with walk.within(walk.context.inside(Block(walk.tick(), site, "once", owner))):
            value = call_implicitly(walk, member.function, Call(site, [owner]))
        walk.heap.write(owner, name, value)
        return value
    if type(member) is GraphFunction:
        return _own_copy(walk, member, owner)
    return (
        BoundMethod(walk.allocate(site), member, owner)
        if isinstance(member, Function | Decorated)
        else member
    )


def _own_copy(walk: Walk, shared: GraphFunction, owner: Instance) -> Value:
    """Each instance gets its own `tf.function`, with its own traces, for a decorated method."""
    if shared not in owner.own_functions:
        allocation = Allocation(owner.allocation.time, shared.allocation.site, owner.allocation.context)
        method = BoundMethod(allocation, shared.function, owner)
        owner.own_functions[shared] = GraphFunction(
            allocation, method, shared.options, shared.describe, origin=shared
        )
    return owner.own_functions[shared]


def write_attribute(
    walk: Walk,
    owner: Value,
    name: str,
    value: Value,
    site: Site,
    assignment: Assignment,
    is_update: bool = False,
) -> None:
    switches.note_given(walk, name, value)
    if type(owner) is Api and (type(value) is Api or definition_of(value)):
        # A shim such as `tf.log = tf.math.log`. The class of tensors has several names.
        is_tensor_class = owner.name.endswith((".Tensor", ".SymbolicTensor"))
        walk.world.add_member(_TENSOR if is_tensor_class else owner, name, value)
    if type(owner) is Module:
        owner = imports.run_module(walk, owner) or UNKNOWN
    if type(owner) is Instance:
        member = owner.cls and class_member(owner.cls, name)
        if type(member) is Decorated and member.kind == "property":
            if setter := member.slots.get("@setter"):
                call_implicitly(walk, setter, Call(site, [owner, value]))
            return
        if PRESENCE + name in owner.slots:
            if _is_absent(walk, owner, name):
                walk.heap.write(owner, name, None)
            walk.heap.write(owner, PRESENCE + name, None)
        if type(member) is Function and member is not definition_of(value):  # this method is replaced
            pass_over(walk, lambda: walk.call(member, Call(site, [owner], rest=UNKNOWN)))
        if owner.role == "Optimizer" and name in _OPTIMIZER_SETTERS:
            return
    if isinstance(owner, HeapObject):
        write_slot(walk, owner, name, value, site, assignment, is_update)
        return
    forget_parts(walk, owner)
    note_write(walk, name, value, assignment.statement)
    if isinstance(value, HeapObject):
        walk.heap.flag(value, KEPT, ESCAPED, IN_CONTAINER)
