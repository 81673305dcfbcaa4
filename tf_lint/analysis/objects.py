"""Values that have identity. All their state is in `slots`, which only the heap writes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final, Literal, TypeVar

from tf_lint.analysis.keras_profiles import KERAS_3_PROFILE, KerasProfile
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import DefaultText, Mark
from tf_lint.analysis.shapes import ANY_SHAPE, Dims
from tf_lint.analysis.values import (
    UNKNOWN,
    Items,
    OneOf,
    Scalar,
    Tensor,
    Traced,
    Unknown,
    Value,
    as_str,
    forced,
    immutable,
    is_false,
    is_true,
    scalar_kind,
)

if TYPE_CHECKING:
    from tf_lint.analysis.call import Call, Parameters
    from tf_lint.analysis.code_file import CodeFile
    from tf_lint.analysis.context import Block, Context, Region, Trace
    from tf_lint.analysis.finder import Location
    from tf_lint.analysis.footprint import Footprint
    from tf_lint.analysis.site import Site
    from tf_lint.analysis.syntax import Definition, Facts

SomeObject = TypeVar("SomeObject", bound="HeapObject")

ITEMS: Final = "@items"
"""The slot of a sequence's `Items`, or of a dict's values under unknown keys.

A known key's slot is `(key,)`.
"""
# No attribute's name starts with `@`, so these slots are the walk's own.
BUILT: Final = "@built"
"""Whether a Keras object has made its variables."""
KEPT: Final = "@kept"
ESCAPED: Final = "@escaped"
IN_CONTAINER: Final = "@in_container"
BOUNDED: Final = "@bounded"
"""Set on a container that is trimmed, so that adding to it in a loop need not make it longer."""
MADE_ONCE: Final = "@made_once"
"""Set on a container that graph code stores in an older object, under a guard."""
PRESENCE: Final = "@has:"
"""With a name after it, the slot that says whether an attribute is there, if only some paths set it."""
SEED: Final = "@seed"
"""The slot of `Heap.seeds` that holds the global seed."""
BLANK: Final = "@blank"
"""On a class, the instance that its base's `__new__` is to give."""
FIRST_NAME: Final = "@first_name"
INIT_CALL: Final = "@init_call"
DATACLASS: Final = "@dataclass"
ABSTRACT: Final = "@abstract"
"""Set on a function under `abc.abstractmethod`."""
REPLACED: Final = "@replaced"
"""Set on a class under a decorator that is out of sight."""
LEFT_OUT: Final = "@left_out"
"""On a function whose decorator was skipped, the unknown that the decorator gave."""


@dataclass(slots=True, eq=False)
class Allocation:
    """When and where an object was made."""

    time: int
    site: Site
    context: Context


@immutable
class StoredCall(Value):
    """The arguments of a call, kept in a slot: the options of `compile`, say."""

    call: Call


@immutable
class HeapObject(Value):
    """A value with identity. Its attributes, items or locals are its slots."""

    allocation: Allocation
    slots: Mapping[Hashable, Value] = field(default_factory=dict, kw_only=True)

    @property
    def is_kept(self) -> bool:
        """Whether something other than a local name has held it."""
        return KEPT in self.slots

    @property
    def has_escaped(self) -> bool:
        """Whether code that the walk did not see has had it."""
        return ESCAPED in self.slots

    @property
    def is_in_container(self) -> bool:
        """Whether a container or unseen code holds it, from where it may be used again unnoticed."""
        return IN_CONTAINER in self.slots

    def marked(self: SomeObject, marks: Iterable[Mark]) -> SomeObject:
        return self

    def predates(self, region: Region) -> bool:
        return self.allocation.time < region.time


@immutable
class Scope(HeapObject):
    """The names of a module, or of one run of a function, a class body or a comprehension."""

    file: CodeFile
    parent: Scope | None
    kind: Literal["module", "function", "class", "comprehension"]
    owners: dict[str, Scope] = field(default_factory=dict)
    """Where names that were declared `global` or `nonlocal` live."""
    star_imports: list[Value] = field(default_factory=list)
    defines: Class | None = None

    def chain(self) -> Iterator[Scope]:
        """Yields this scope, and then each one around it up to the module's."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find(self, name: str) -> Scope | None:
        """Returns the innermost of those scopes that has the name."""
        return next((scope for scope in self.chain() if name in scope.slots), None)


class Module(Value):
    """One of the project's modules. Its code is run when first needed, once for all paths."""

    __slots__ = ("has_run", "is_unreadable", "location", "scope", "was_called_unseen")

    def __init__(self, location: Location, scope: Scope | None = None) -> None:
        super().__init__()
        self.location = location
        self.scope = scope
        self.has_run = scope is not None
        self.is_unreadable = False
        self.was_called_unseen = False
        """A call into it was skipped before it had run, and may have changed its globals."""

    def marked(self, marks: Iterable[Mark]) -> Module:
        return self


ContainerKind = Literal["list", "tuple", "set", "dict", "deque", "iterator"]


@immutable
class Container(HeapObject):
    kind: ContainerKind
    fields: tuple[str, ...] = ()
    """The field names of a named tuple."""
    extends: tuple[Value, ...] = ()
    argument_of: Trace | None = None
    """The `tf.function` trace that received it, and forbids changing it."""
    view_of: Container | None = None
    """The dict whose `keys()`, `values()` or `items()` it is."""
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

    @property
    def content_keys(self) -> list[Hashable]:
        return [key for key in self.slots if key == ITEMS or type(key) is tuple]

    def entries(self) -> Iterator[tuple[Hashable, Value]]:
        return ((key[0], value) for key, value in self.slots.items() if type(key) is tuple)


@immutable
class Array(HeapObject):
    """A NumPy array or number."""

    shape: Dims = ANY_SHAPE
    dtype: str | None = None
    extends: tuple[Value, ...] = ()


@immutable
class Variable(HeapObject):
    dtype: str | None = None
    shape: Dims = ANY_SHAPE
    is_keras: bool = False

    @property
    def first_name(self) -> str | None:
        """The name that it was first bound to. Any other is an alias."""
        return as_str(self.slots.get(FIRST_NAME))


@immutable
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
    def footprint(self) -> Footprint:
        return self.allocation.site.file.footprint_of(self.node)

    @property
    def heading(self) -> Site:
        """Its name in the `def`, or the whole of a lambda."""
        return self.site.defined_name or self.site

    @property
    def parameter_names(self) -> list[str]:
        params = self.node.params
        return [param.name.value for param in (*params.posonly_params, *params.params, *params.kwonly_params)]

    @property
    def either_way_parameters(self) -> list[str]:
        """The first parameters, as far as each takes its argument by position or by keyword."""
        params = self.node.params
        return [] if params.posonly_params else [param.name.value for param in params.params]

    @property
    def is_method(self) -> bool:
        return self.owner is not None and self.closure is self.owner.closure

    @property
    def qualified_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and self.is_method else self.name


@immutable
class BoundMethod(HeapObject):
    function: Value
    receiver: Value


@immutable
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
    "skipped",
    "host",
    "no_autograph",
    "custom_gradient",
    "factory",  # it makes a dataclass's default, anew for each instance
]


@immutable
class Decorated(HeapObject):
    """A function under a decorator that changes how it is reached or where it runs."""

    kind: WrapperKind
    function: Value


@immutable
class Class(HeapObject):
    name: str
    closure: Scope | None
    ancestors: tuple[Class, ...] = ()
    """The project's classes that it inherits from, in the order in which attributes are looked up."""
    library_bases: tuple[str, ...] = ()
    extends_unknown: bool = False
    keras_base: str = ""
    """The import path of the Keras class that it extends, if any."""
    fields: tuple[str, ...] = ()
    """The annotated names of its body, which are a dataclass's or named tuple's fields."""

    lineage: tuple[Class, ...] = field(init=False)
    """The class itself, and then its ancestors."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "lineage", (self, *self.ancestors))

    @property
    def has_unknown_base(self) -> bool:
        """Whether it may have members that its source does not show."""
        return self.extends_unknown or REPLACED in self.slots

    @property
    def is_all_in_sight(self) -> bool:
        """Whether only the project's code sets the attributes of its instances."""
        return not self.has_unknown_base and set(self.library_bases) <= {"tf.Module", "object"}

    @property
    def dataclass_options(self) -> Call | None:
        options = self.slots.get(DATACLASS)
        return options.call if type(options) is StoredCall else None

    @property
    def has_graph_code(self) -> bool:
        """Whether it has a method that Keras or `tf.function` traces."""
        if self.keras_base and self.defines_any("call", "__call__", "train_step", "update_state"):
            return True
        return any(type(member) is GraphFunction for cls in self.lineage for member in cls.slots.values())

    def defines_any(self, *names: str) -> bool:
        return any(name in cls.slots for cls in self.lineage for name in names)


@immutable
class Instance(HeapObject):
    cls: Class | None
    api: str
    """The library class that it is or extends; empty if there is none."""
    role: str
    """Its family, under which its methods are modelled: `Model`, `Optimizer`, `Strategy` and so on."""
    made_by: Call
    keras: KerasProfile = KERAS_3_PROFILE
    is_synthetic: bool = False
    """Made by us, to walk the methods of a class that nobody in sight uses."""
    own_functions: dict[GraphFunction, GraphFunction] = field(default_factory=dict, kw_only=True)
    """Its copy of each decorated method. They exist on every path, and are only worked out on first use."""

    @property
    def call(self) -> Call:
        """The arguments that its library class got, which a subclass passes to `super().__init__`."""
        given = self.slots.get(INIT_CALL)
        return given.call if type(given) is StoredCall else self.made_by

    @property
    def name(self) -> str:
        return self.cls.name if self.cls else self.api.rpartition(".")[2]

    @property
    def is_layer(self) -> bool:
        return self.role in ("Layer", "Model")

    def sublayers(self) -> Iterator[Instance]:
        """The layers that it holds, at any depth."""
        seen, waiting = {self}, [self]
        while waiting:
            for value in list(waiting.pop().slots.values()):
                for item in value.values if type(value) is Items else leaves(value, 1):
                    if type(item) is Instance and item.is_layer and item not in seen:
                        seen.add(item)
                        waiting.append(item)
                        yield item

    def graph_functions(self) -> dict[str, GraphFunction]:
        """Its decorated methods, and the `tf.function`s on its attributes."""
        holders = (*reversed(self.cls.lineage if self.cls else ()), self)
        members = {
            key: forced(value)
            for holder in holders
            for key, value in list(holder.slots.items())
            if type(key) is str
        }
        return {
            name: self.own_functions.get(member, member)
            for name, member in members.items()
            if type(member) is GraphFunction
        }

    @property
    def is_unbuilt(self) -> bool:
        return is_false(self.slots.get(BUILT))


@immutable
class Super(Value):
    after: Class
    receiver: Value


@immutable
class GraphFunction(HeapObject):
    """What `tf.function` returns. A decorated method has one of its own for each instance."""

    function: Value
    options: Call
    describe: Callable[[], Parameters | None]
    origin: GraphFunction | None = None
    """For an instance's copy, the class's."""

    @property
    def traces(self) -> list[Value]:
        """A trace's slot is keyed by a tuple that describes its arguments. Joined traces are unknown."""
        return [kept for key, kept in self.slots.items() if type(key) is tuple]

    @property
    def has_traces(self) -> bool:
        return bool(self.traces)

    @property
    def first_trace(self) -> Trace | None:
        return next((kept.trace for kept in self.slots.values() if type(kept) is Traced), None)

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
        return any(option is not None and not is_false(option) for option in given)

    @property
    def definition(self) -> Function | None:
        return definition_of(self.function)

    @property
    def name(self) -> str:
        return name_of(self.function) or self.options.argument("func").text("the function")


@immutable
class ConcreteFunction(HeapObject):
    source: GraphFunction
    trace: Trace


WRAPPERS = (BoundMethod, Partial, Decorated, GraphFunction)


def definition_of(value: Value | None) -> Function | None:
    """The `def` or lambda under any methods, `partial`s and decorators, if there is just one."""
    while isinstance(value, WRAPPERS):
        value = value.function
    return value if type(value) is Function else None


def name_of(value: Value) -> str:
    if definition := definition_of(value):
        return definition.name
    return value.name if isinstance(value, Instance | Class) else ""


def leaves(value: Value, depth: int = Limits.NESTING) -> Iterator[Value]:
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


def with_contents(value: Value) -> Value:
    """Returns a container's `Items`, which carry its marks, or else the value itself."""
    return value.slots.get(ITEMS, value) if type(value) is Container else value


def grows_from(new: Value, old: Value) -> bool:
    """Whether `new` is `old` with more appended, as in `new = tf.concat([old, row], 0)`."""
    return isinstance(new, Tensor | Array | Container) and any(part is old for part in new.extends)


def exact_items(value: Value | None) -> tuple[Value, ...] | None:
    """All the items of a list or tuple, if they are known."""
    if type(value) is Container and value.kind in ("list", "tuple") and value.contents.is_exact:
        return value.contents.values
    return None


def default_of(value: Value) -> DefaultText | None:
    """Gives the default text of a command-line option."""
    return next(value.marks_of(DefaultText), None) if type(value) is Unknown else None


def ending_of(value: Value) -> str:
    """The known end of a string or path: `.h5` for `f"{name}.h5"`. An option is taken to have its default."""
    if default := default_of(value):
        return default.text
    if type(value) is Instance and value.role == "Path" and value.call.positional:
        last = ending_of(value.call.positional[-1])
        return last and f"/{last}"
    return value.ending if type(value) is Scalar else as_str(value) or ""


def ending_with(start: str, value: Value, style: str = "") -> str:
    """The known end of `start` with a value formatted after it. `0` stands for the digits of any number."""
    if scalar_kind(value) in ("int", "float") or style.endswith(("d", "f")):
        return f"{start}0"
    if style or default_of(value):  # a test of the option may keep its default from getting here
        return ""
    return start + text if (text := as_str(value)) is not None else ending_of(value)


def objects_in(values: Iterable[Value]) -> Iterator[HeapObject]:
    """The objects that some values are, or may be."""
    for value in values:
        for option in value.options if type(value) is OneOf else (value,):
            if isinstance(option, HeapObject):
                yield option
