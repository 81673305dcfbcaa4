"""Leaving a call out. Giving up must never be evidence, so all that the call could change becomes unknown.

What it could change is worked out from the names that it mentions, and those of what they lead to.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import SkippedWrites
from tf_lint.analysis.footprint import Footprint
from tf_lint.analysis.heap import Slot
from tf_lint.analysis.joins import join
from tf_lint.analysis.limits import SkipReason
from tf_lint.analysis.marks import SKIPPED, SYMBOLIC
from tf_lint.analysis.objects import (
    BOUNDED,
    BUILT,
    ESCAPED,
    INIT_CALL,
    ITEMS,
    WRAPPERS,
    BoundMethod,
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Module,
    Scope,
    StoredCall,
    all_leaves,
)
from tf_lint.analysis.releases import VARIABLES
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    FORGOTTEN,
    UNKNOWN,
    Const,
    Items,
    Lazy,
    OneOf,
    Scalar,
    Tensor,
    Traced,
    Value,
    comes_from_graph,
    is_true,
)
from tf_lint.analysis.walk.attributes import class_member, class_of
from tf_lint.analysis.walk.declared import MUTATORS, SETTERS
from tf_lint.analysis.walk.environment import set_variable
from tf_lint.analysis.walk.graph_uses import note_skipped_call
from tf_lint.analysis.walk.instances import escape
from tf_lint.analysis.walk.items import forget_order
from tf_lint.analysis.walk.needs import record_skip
from tf_lint.analysis.walk.refinement import set_shape
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import forget_parts

_SPECIAL_METHODS = (
    "__call__",
    "__enter__",
    "__exit__",
    "__getitem__",
    "__setitem__",
    "__iter__",
    "__next__",
    "call",
    "@setter",
)
"""These run without being named."""
_CONSTRUCTORS = ("__init__", "__post_init__", "build")


def skip_call(walk: Walk, callee: Value, call: Call, reason: SkipReason) -> Value:
    """Records the skip, forgets what the call could change, and gives its result."""
    is_known = type(callee) is Function
    forgotten = record_skip(walk, callee, call, reason)
    note_skipped_call(walk, call)
    reach = _Reach(walk, [callee, *call.values], _SPECIAL_METHODS if is_known else ())
    if walk.context.doubt == "dead":  # it is walked to learn what it calls, and that may be any of these
        reached = {function.node for function in reach.objects if type(function) is Function}
        walk.entry_points.walked |= reached
        walk.entry_points.traced_if_alive |= reached
    # Of a callee that was never read, nothing can be ruled out.
    changed = _Forgetting(walk, reach.footprint if is_known else None, reach, call.site, forgotten)
    for holder in reach.objects:
        if type(holder) is not Function:  # most are, and they hold no state
            changed.forget(holder)
            forget_parts(walk, holder)
    if type(callee) is Function and callee.name == "__init__" and type(call.first) is Instance:
        changed.forget_new_attributes(call.first, callee.footprint)
        if call.first.is_layer and "dynamic" in reach.footprint.names:  # it may ask Keras for eager mode
            walk.entry_points.has_eager_keras = walk.entry_points.has_dynamic_layer = True
    changed.forget_settings()
    if not is_known or "set_shape" in reach.footprint.names:
        for tensor in reach.tensors:
            set_shape(walk, tensor, shapes.concrete(tensor.shape))
    # A repeat writes nothing that the rules have not seen it write.
    if unseen := changed.out_of_reach + (changed.written if reason.hides_code else []):
        walk.emit(SkippedWrites(call.site, walk.context, unseen))
    escape(walk, call.values[type(callee) is Function and callee.is_method :])
    is_symbolic = any(map(comes_from_graph, all_leaves(call.values)))
    return forgotten.marked([SYMBOLIC] if is_symbolic else [])


class _Reach:
    """The functions and objects that some values lead to, by the names that those functions mention."""

    def __init__(self, walk: Walk, values: list[Value], names: Iterable[str]) -> None:
        self._ancestries = walk.budget.ancestries
        self._callee = values[0]
        self.footprint = Footprint(names=set(names))
        self.objects: dict[HeapObject, None] = {}
        self.tensors: dict[Tensor, None] = {}
        self._stored_by_methods: defaultdict[Class, set[str]] = defaultdict(set)
        self._constructed: set[Class] = set()
        self._followed_names: set[str] = set()
        self._followed_objects = 0
        self._looked_into: dict[Container, set[Hashable]] = {}
        """The containers on attributes, with the names of those. Code that only looks inside changes none."""
        while values:
            while values:
                values += self._visit(values.pop())
            values = self._named_members()

    def stored_on(self, holder: Instance | Class | Scope) -> set[str]:
        """Returns the attributes that may be set on it. A method's `self` is an instance of its class."""
        stored = self.footprint.stored_attributes
        if type(holder) is not Instance:
            return stored
        by_methods = (
            names
            for cls, names in self._stored_by_methods.items()
            if holder.cls and cls in holder.cls.lineage
        )
        return stored.union(self.footprint.stored_on_self, *by_methods)

    def classes_of(self, cls: Class) -> tuple[Class, ...]:
        """Returns the classes of a lineage that may hold state."""
        return self._ancestries.split(cls)[0]

    def _visit(self, value: Value) -> Sequence[Value]:
        if isinstance(value, HeapObject):
            return self._visit_object(value)
        if type(value) is Lazy:
            # A name from a module that has not run holds no state yet.
            return () if value.module and value.is_pending else (value.force(),)
        if type(value) is Const and type(value.value) is str and value.value:
            self.footprint.names.add(value.value)
            self.footprint.handled_names.add(value.value)
        elif type(value) is OneOf:
            return value.options
        elif type(value) is Items:
            return value.values
        elif type(value) is Module and value.scope:
            return (value.scope,)
        elif type(value) is Tensor and (shapes.has_open(value.shape) or shapes.rankless_origin(value.shape)):
            self.tensors[value] = None
        return ()

    def _visit_object(self, value: HeapObject) -> Sequence[Value]:
        if type(value) is Class and value not in self._constructed:  # it is named, so it may be called
            self._constructed.add(value)
            constructors = [class_member(value, name) or UNKNOWN for name in _CONSTRUCTORS]
            return self._visit_lineage(value) + constructors
        if value in self.objects:
            return ()
        self.objects[value] = None
        if type(value) is Function:
            footprint, owner = value.footprint, value.owner if value.is_method else None
            self.footprint.add(footprint, with_stores_on_self=False)
            member = owner.slots.get(value.name) if owner else None
            if owner is None or (
                type(member) is Decorated and member.kind in ("staticmethod", "classmethod")
            ):
                self.footprint.stored_attributes |= footprint.stored_on_self  # its `self` may be anything
            # What a constructor sets, it sets on a new object.
            if owner and footprint.stored_on_self and (value.name != "__init__" or value is self._callee):
                self._stored_by_methods[owner] |= footprint.stored_on_self
            return _captured(value.closure, footprint)
        if isinstance(value, WRAPPERS):
            return (value.function, value.receiver) if type(value) is BoundMethod else (value.function,)
        if type(value) is Instance:
            inherited = self._visit_lineage(value.cls) if value.cls else []
            may_be_layer = value.cls and (value.role or not value.cls.is_all_in_sight)
            if value.cls and may_be_layer and not is_true(value.slots.get(BUILT)):
                inherited.append(class_member(value.cls, "build") or UNKNOWN)
            return [*inherited, *value.sublayers()] if value.is_layer else inherited
        return value.contents.values if type(value) is Container else ()

    def _visit_lineage(self, cls: Class) -> list[Value]:
        near, distant = self._ancestries.split(cls)
        self.objects |= dict.fromkeys(near)
        if distant is None:
            return []
        self.footprint.add(distant.footprint, with_stores_on_self=True)
        return [value for closure in distant.closures for value in _captured(closure, distant.footprint)]

    def _named_members(self) -> list[Value]:
        """Returns the members that the footprint names, and that have not been followed yet."""
        names, found = self.footprint.names, list[Value]()
        new_names, self._followed_names = names - self._followed_names, set(names)
        for index, holder in enumerate(self.objects):
            wanted = new_names if index < self._followed_objects else names
            if holder.slots and wanted and not holder.slots.keys().isdisjoint(wanted):
                for key in filter(wanted.__contains__, holder.slots):
                    value = holder.slots[key]
                    if type(value) is Container and type(holder) is Instance:
                        self._looked_into.setdefault(value, set()).add(key)
                        found += value.contents.values
                    else:
                        found.append(value)
        self._followed_objects = len(self.objects)
        return found + [
            container
            for container, keys in self._looked_into.items()
            if container not in self.objects and not keys.isdisjoint(self.footprint.handled_names)
        ]


def _captured(closure: Scope, footprint: Footprint) -> list[Value]:
    found: list[Value] = []
    for scope in closure.chain():
        found += map(scope.slots.__getitem__, filter(scope.slots.__contains__, footprint.sorted_names))
        if footprint.rebound_names and not footprint.rebound_names.isdisjoint(scope.slots):
            found.append(scope)
    return found


class _Forgetting:
    """Makes unknown what code with this footprint may write. With no footprint, it may write anything."""

    def __init__(
        self, walk: Walk, footprint: Footprint | None, reach: _Reach, site: Site, forgotten: Value
    ) -> None:
        self._walk, self._footprint, self._site, self._forgotten = walk, footprint, site, forgotten
        self._reach = reach
        self.written: list[Slot] = []
        self.out_of_reach: list[Slot] = []
        """The items of containers that a forgotten slot held, whose later changes the walk will not see."""

    def _mentions(self, *names: str) -> bool:
        return self._footprint is None or not self._footprint.names.isdisjoint(names)

    def forget(self, holder: HeapObject) -> None:
        if type(holder) is Container:
            self._forget_contents(holder)
        elif type(holder) is GraphFunction:
            self._walk.heap.flag(holder, ESCAPED)
        elif isinstance(holder, Instance | Class | Scope):
            for name in self._stored_names(holder):
                self._write(holder, name)
        if type(holder) is Instance and holder.role:
            if holder.is_unbuilt:
                self._walk.heap.write(holder, BUILT, UNKNOWN)
            if holder.role == "Model" and self._mentions("run_eagerly"):
                self._walk.heap.write(holder, "run_eagerly", FORGOTTEN)
                self._walk.entry_points.has_eager_keras = True
            for key, value in list(holder.slots.items()) if self._mentions("compile") else ():
                if isinstance(value, Traced | StoredCall) and key != INIT_CALL:
                    self._walk.heap.write(holder, key, UNKNOWN)

    def forget_new_attributes(self, made: Instance, constructor: Footprint) -> None:
        """Makes unknown each attribute that a skipped `__init__` sets. It may hide a base's method."""
        for name in sorted(constructor.stored_on_self - made.slots.keys()):
            self._write(made, name)

    def _stored_names(self, holder: Instance | Class | Scope) -> list[str]:
        footprint, slots = self._footprint, holder.slots
        if footprint is None or (type(holder) is Instance and self._mentions("setattr", "__dict__")):
            plain = (key for key, value in slots.items() if type(value) in (Const, Scalar))
            names = (key for key in plain if type(key) is str and key[:1] != "@")
            return sorted(names) if type(holder) is Instance else []
        stored = self._reach.stored_on(holder)
        if type(holder) is Scope:
            return sorted(filter(slots.__contains__, footprint.rebound_names | stored))
        if not stored:
            return []
        if type(holder) is Instance:  # a flag that is not there yet may be set now
            self._note_guard_writes(stored.difference(slots))
        cls = class_of(holder)
        definers = self._reach.classes_of(cls) if cls else ()
        return sorted({name for each in (holder, *definers) for name in stored.intersection(each.slots)})

    def _forget_contents(self, container: Container) -> None:
        changes_items = self._footprint is not None and self._footprint.changes_items
        if container.kind == "tuple" or not (changes_items or self._mentions(*MUTATORS)):
            return
        for key, value in list(container.entries()):
            if isinstance(value, Const | Scalar):
                self._write(container, (key,))
        forget_order(self._walk, container, self._forgotten)
        self._walk.heap.flag(container, BOUNDED)
        self._note_guard_writes([container])
        self.written.append((container, ITEMS))

    def _write(self, holder: HeapObject, key: Hashable) -> None:
        old = holder.slots.get(key, self._forgotten)
        if type(old) is Container:
            self.out_of_reach.append((old, ITEMS))
        if key not in holder.slots or SKIPPED not in old.marks:
            self._walk.heap.write(holder, key, join(old, self._forgotten))
        self._note_guard_writes([key])
        self.written.append((holder, key))

    def _note_guard_writes(self, tokens: Iterable[Hashable]) -> None:
        """The skipped code may set the flags, or fill the containers, that a guard around it tests."""
        trace = self._walk.context.trace
        for token in tokens if trace else ():
            if trace and token not in trace.written:
                trace.written[token] = FORGOTTEN, self._site

    def forget_settings(self) -> None:
        names = self._footprint.names if self._footprint else set()
        for name in names & SETTERS.keys():
            self._walk.world.forget(SETTERS[name])
        for name in names.intersection(VARIABLES):
            set_variable(self._walk, Const(name), FORGOTTEN)
