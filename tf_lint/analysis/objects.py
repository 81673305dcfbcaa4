"""Abstract values that have identity. All their state is in `slots`, written through the heap."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final, Literal, TypeVar

from tf_lint.analysis.marks import Mark
from tf_lint.analysis.shapes import ANY_SHAPE, Dims
from tf_lint.analysis.values import (
    UNKNOWN,
    Items,
    OneOf,
    Scalar,
    Tensor,
    Value,
    as_str,
    forced,
    is_false,
    is_true,
)

if TYPE_CHECKING:
    from tf_lint.analysis.call import Call, Parameters
    from tf_lint.analysis.context import Block, Context, Region, Trace
    from tf_lint.analysis.finder import Location
    from tf_lint.analysis.site import CodeFile, Site
    from tf_lint.analysis.syntax import Definition, Facts

SomeObject = TypeVar("SomeObject", bound="HeapObject")

ITEMS: Final = "@items"
"""The slot of a sequence's `Items`, or of a dict's values under unknown keys.

A known key's slot is `(key,)`.
"""
BUILT: Final = "@built"


@dataclass(slots=True, eq=False, repr=False)
class Allocation:
    time: int
    site: Site
    context: Context


@dataclass(slots=True, eq=False, repr=False)
class HeapObject(Value):
    allocation: Allocation
    slots: dict[Hashable, Value] = field(default_factory=dict, kw_only=True)
    is_kept: bool = field(default=False, kw_only=True)
    """Something other than a local name has held it."""
    has_escaped: bool = field(default=False, kw_only=True)
    """Code that is out of sight has had it."""

    is_in_container: bool = field(default=False, kw_only=True)
    """It has been put in a container, or handed to code out of sight, so it may be used again unseen."""

    def marked(self: SomeObject, marks: Iterable[Mark]) -> SomeObject:
        return self

    def predates(self, region: Region) -> bool:
        return self.allocation.time < region.time


@dataclass(slots=True, eq=False, repr=False)
class Scope(HeapObject):
    file: CodeFile
    parent: Scope | None
    kind: Literal["module", "function", "class", "comprehension"]
    owners: dict[str, Scope] = field(default_factory=dict)
    """Where names that were declared `global` or `nonlocal` live."""
    star_imports: list[Value] = field(default_factory=list)
    defines: Class | None = None


@dataclass(slots=True, eq=False, repr=False)
class Module(Value):
    location: Location
    scope: Scope | None = None
    has_run: bool = False

    def marked(self, marks: Iterable[Mark]) -> Module:
        return self


ContainerKind = Literal["list", "tuple", "set", "dict", "deque", "iterator"]


@dataclass(slots=True, eq=False, repr=False)
class Container(HeapObject):
    kind: ContainerKind
    fields: tuple[str, ...] = ()
    """The field names of a named tuple."""
    is_bounded: bool = False
    extends: tuple[Value, ...] = ()
    argument_of: Trace | None = None
    """The `tf.function` trace that received it, and forbids changing it."""
    yield_blocks: tuple[Block, ...] = ()
    """For a generator, the `with` blocks that are open where it yields, as they are for a context manager."""

    @property
    def contents(self) -> Items:
        items = self.slots.get(ITEMS)
        known = items if type(items) is Items else None
        if self.kind != "dict":
            return known or Items((UNKNOWN,), is_exact=False)
        keyed = tuple(value for key, value in self.slots.items() if type(key) is tuple)
        return Items(keyed + known.values, False, marks=known.marks) if known else Items(keyed)

    def entries(self) -> Iterator[tuple[Hashable, Value]]:
        return ((key[0], value) for key, value in self.slots.items() if type(key) is tuple)


@dataclass(slots=True, eq=False, repr=False)
class Array(HeapObject):
    """A NumPy array or number."""

    shape: Dims = ANY_SHAPE
    dtype: str | None = None
    extends: tuple[Value, ...] = ()


@dataclass(slots=True, eq=False, repr=False)
class Variable(HeapObject):
    dtype: str | None = None
    shape: Dims = ANY_SHAPE
    is_keras: bool = False
    first_name: str = ""
    """The name that it was first bound to. Any other is an alias."""


@dataclass(slots=True, eq=False, repr=False)
class Function(HeapObject):
    name: str
    node: Definition
    closure: Scope
    defaults: dict[str, Value]
    owner: Class | None = None

    @property
    def site(self) -> Site:
        return self.allocation.site

    @property
    def facts(self) -> Facts:
        return self.allocation.site.file.facts_of(self.node)

    @property
    def heading(self) -> Site:
        """Its name in the `def`, or the whole of a lambda."""
        return self.site.part("name") or self.site

    @property
    def parameter_names(self) -> list[str]:
        params = self.node.params
        return [each.name.value for each in (*params.posonly_params, *params.params, *params.kwonly_params)]

    @property
    def is_method(self) -> bool:
        return self.owner is not None and self.closure is self.owner.closure

    @property
    def qualified_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and self.is_method else self.name


@dataclass(slots=True, eq=False, repr=False)
class BoundMethod(HeapObject):
    function: Value
    receiver: Value


@dataclass(slots=True, eq=False, repr=False)
class Partial(HeapObject):
    function: Value
    call: Call


WrapperKind = Literal[
    "property",
    "cached_property",
    "staticmethod",
    "classmethod",
    "cache",
    "once",
    "host",
    "no_autograph",
    "custom_gradient",
]


@dataclass(slots=True, eq=False, repr=False)
class Decorated(HeapObject):
    """A function under one of the library decorators that change how it is reached or where it runs."""

    kind: WrapperKind
    function: Value


@dataclass(slots=True, eq=False, repr=False)
class Class(HeapObject):
    name: str
    closure: Scope | None
    lineage: tuple[Class, ...] = ()
    """The project's classes in which attributes are looked up, itself first."""
    library_bases: tuple[str, ...] = ()
    has_unknown_base: bool = False
    is_keras2: bool = False
    fields: tuple[str, ...] = ()
    """The annotated names of its body, which are a dataclass's or named tuple's fields."""
    dataclass_options: Call | None = None

    def defines_any(self, *names: str) -> bool:
        return any(name in each.slots for each in self.lineage for name in names)


@dataclass(slots=True, eq=False, repr=False)
class Instance(HeapObject):
    cls: Class | None
    api: str
    """The library class that it is or extends; empty if there is none."""
    role: str
    """Its family, under which its methods are modelled: `Model`, `Optimizer`, `Strategy` and so on."""
    call: Call
    is_keras2: bool = False
    is_synthetic: bool = False
    """Made by us, to walk the methods of a class that nobody in sight uses."""

    @property
    def name(self) -> str:
        return self.cls.name if self.cls else self.api.rpartition(".")[2]

    @property
    def is_layer(self) -> bool:
        return self.role in ("Layer", "Model")

    @property
    def refers_to_itself(self) -> bool:
        return any(
            type(method := getattr(each, "function", each)) is BoundMethod and method.receiver is self
            for key, each in self.slots.items()
            if type(key) is str
        )

    def sublayers(self) -> Iterator[Instance]:
        """The layers that it holds, at any depth."""
        seen, waiting = {self}, [self]
        while waiting:
            for value in list(waiting.pop().slots.values()):
                for each in value.values if type(value) is Items else leaves(value, 1):
                    if type(each) is Instance and each.is_layer and each not in seen:
                        seen.add(each)
                        waiting.append(each)
                        yield each

    def graph_functions(self) -> dict[str, GraphFunction]:
        """Its decorated methods, and the `tf.function`s on its attributes."""
        holders = (*reversed(self.cls.lineage if self.cls else ()), self)
        members = {
            key: forced(value)
            for each in holders
            for key, value in list(each.slots.items())
            if type(key) is str
        }
        own = {name: self.slots.get(member, member) for name, member in members.items()}
        return {name: each for name, each in own.items() if type(each) is GraphFunction}

    @property
    def is_unbuilt(self) -> bool:
        return is_false(self.slots.get(BUILT))


@dataclass(slots=True, eq=False, repr=False)
class Super(Value):
    after: Class
    receiver: Value


@dataclass(slots=True, eq=False, repr=False)
class GraphFunction(HeapObject):
    """What `tf.function` returns. A decorated method has one of its own for each instance."""

    function: Value
    options: Call
    describe: Callable[[], Parameters | None]
    origin: GraphFunction | None = None
    """For an instance's copy, the class's."""
    traces: dict[Hashable, Trace] = field(default_factory=dict)

    @property
    def signature(self) -> Value | None:
        return self.options.given("input_signature")

    @property
    def has_no_signature(self) -> bool:
        return self.signature is None and not self.options.has_unknown_keywords

    @property
    def is_compiled(self) -> bool:
        return any(is_true(self.options.get(name)) for name in ("jit_compile", "experimental_compile"))

    @property
    def relaxes_shapes(self) -> bool:
        given = (self.options.given(name) for name in ("reduce_retracing", "experimental_relax_shapes"))
        return any(each is not None and not is_false(each) for each in given)

    @property
    def definition(self) -> Function | None:
        return definition_of(self.function)

    @property
    def name(self) -> str:
        written = self.options.text_of(self.function, "the function")
        return name_of(self.function) or written


@dataclass(slots=True, eq=False, repr=False)
class ConcreteFunction(HeapObject):
    source: GraphFunction
    trace: Trace


WRAPPERS = (BoundMethod, Partial, Decorated, GraphFunction)


def definition_of(value: Value | None) -> Function | None:
    """The `def` or lambda that calling a value runs, where that is plain."""
    while isinstance(value, WRAPPERS):
        value = value.function
    return value if type(value) is Function else None


def name_of(value: Value) -> str:
    if definition := definition_of(value):
        return definition.name
    return value.name if isinstance(value, Instance | Class) else ""


def leaves(value: Value, depth: int = 3) -> Iterator[Value]:
    """A value, or what is in it if it is a container."""
    if type(value) is not Container:
        yield value
    elif depth:
        for item in value.contents.values:
            yield from leaves(item, depth - 1)


def all_leaves(values: Iterable[Value]) -> list[Value]:
    found: list[Value] = []
    for value in values:
        found += leaves(value) if type(value) is Container else (value,)
    return found


def grows_from(new: Value, old: Value) -> bool:
    """Whether a value was made by joining something onto another."""
    return isinstance(new, Tensor | Array | Container) and any(each is old for each in new.extends)


def exact_items(value: Value | None) -> tuple[Value, ...] | None:
    """All the items of a list or tuple, if they are known."""
    if type(value) is Container and value.kind in ("list", "tuple") and value.contents.is_exact:
        return value.contents.values
    return None


def ending_of(value: Value) -> str:
    """How a string or path is known to end."""
    if type(value) is Instance and value.role == "Path" and value.call.positional:
        last = ending_of(value.call.positional[-1])
        return last and f"/{last}"
    return value.ending if type(value) is Scalar else as_str(value) or ""


def objects_in(values: Iterable[Value]) -> Iterator[HeapObject]:
    """The objects that some values are, or may be."""
    for value in values:
        for option in value.options if type(value) is OneOf else (value,):
            if isinstance(option, HeapObject):
                yield option
