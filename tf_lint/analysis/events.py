"""What the walk tells the rules. A rule subscribes to an event by defining the method that `hook` names."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Literal

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.context import Context, Invocation, Loop, Trace
from tf_lint.analysis.objects import (
    Allocation,
    Array,
    ConcreteFunction,
    Container,
    GraphFunction,
    HeapObject,
    Instance,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Api, Dataset, Tensor, Unsettled, Value


@dataclass(slots=True, eq=False)
class Event:
    hook: ClassVar[str]
    site: Site
    context: Context


@dataclass(slots=True, eq=False)
class LibraryCall(Event):
    """A call whose source is out of sight has returned.

    Of eager code's calls, those to plain Python, other libraries and unknown objects are left out.
    """

    hook = "on_call"
    call: Call
    result: Value


@dataclass(slots=True, eq=False)
class Discard(Event):
    """A statement is nothing but a library call."""

    hook = "on_discard"
    call: Call
    result: Value


@dataclass(slots=True, eq=False)
class LibraryAttribute(Event):
    """An attribute of a library's object is read."""

    hook = "on_attribute"
    owner: Instance
    name: str


@dataclass(slots=True, eq=False)
class DeviceSetting(Event):
    """A call sets something that is fixed once TensorFlow's runtime has started."""

    hook = "on_device_setting"
    call: Call
    start: Allocation | None
    """What started the runtime, if anything has."""


@dataclass(slots=True, eq=False)
class OldApiUse(Event):
    """A name that TensorFlow 2 has only under `compat.v1`, if at all, is read."""

    hook = "on_old_api"
    api: Api
    is_import: bool


@dataclass(slots=True, eq=False)
class Build(Event):
    """A library object makes its variables: as it is constructed, or on first use."""

    hook = "on_build"
    instance: Instance
    state: Literal["weights", "seed"]


@dataclass(slots=True, eq=False)
class Assignment:
    statement: Site
    value: Site | None = None
    operator: str | None = None
    """For an augmented assignment, such as `+`."""


@dataclass(slots=True, eq=False)
class Store(Event):
    """A name or attribute is bound. The site is the target."""

    hook = "on_store"
    holder: HeapObject
    key: str
    value: Value
    old: Value | None
    is_update: bool
    """The new value is computed from the old."""
    assignment: Assignment


@dataclass(slots=True, eq=False)
class ItemStore(Event):
    """`target[index] = value`, whatever the target is. The site is the subscript."""

    hook = "on_item_store"
    target: Value
    index: Value
    value: Value
    assignment: Assignment
    has_several_axes: bool


@dataclass(slots=True, eq=False)
class Mutation(Event):
    """A Python container or NumPy array is changed in place."""

    hook = "on_mutation"
    container: Container | Array
    target: Site
    how: Literal["grow", "shrink", "clear", "set", "update", "reorder"]
    key: Hashable
    values: tuple[Value, ...]


@dataclass(slots=True, eq=False)
class SkippedWrites(Event):
    """A call that the walk left out may have written these slots.

    self.depth += 1
    self.leave()  # if this is skipped, it may have put `depth` back
    """

    hook = "on_skipped_writes"
    slots: list[tuple[HeapObject, Hashable]]


@dataclass(slots=True, eq=False)
class StateRead(Event):
    """Graph code reads a slot that outlives the trace."""

    hook = "on_state_read"
    holder: HeapObject
    key: Hashable
    value: Value


@dataclass(slots=True, eq=False)
class Read(Event):
    """A name or attribute is read: in graph code, one of the trace's own; elsewhere, after a variable was
    rebound.
    """

    hook = "on_read"
    holder: HeapObject
    key: str
    value: Value


@dataclass(slots=True, eq=False)
class UnsettledRead(Event):
    hook = "on_unsettled_read"
    value: Unsettled


@dataclass(slots=True, eq=False)
class ForeignTensorUse(Event):
    """A symbolic tensor is computed with after its trace has finished."""

    hook = "on_foreign_tensor"
    tensor: Tensor


@dataclass(slots=True, eq=False)
class Condition(Event):
    """Python needs the truth of a value."""

    hook = "on_condition"
    value: Value
    construct: Literal["if", "while", "assert", "expression", "comprehension"]
    on_tensor: bool


@dataclass(slots=True, eq=False)
class Iteration(Event):
    """Python iterates a value. The construct is `for`, `comprehension`, `unpacking` or a builtin's name."""

    hook = "on_iteration"
    value: Value
    construct: str


@dataclass(slots=True, eq=False)
class Operation(Event):
    """A binary operator or a comparison."""

    hook = "on_operation"
    operator: str
    left: Value
    right: Value


@dataclass(slots=True, eq=False)
class Indexing(Event):
    hook = "on_indexing"
    target: Value
    indices: tuple[Value, ...]
    """A slice contributes its bounds."""


@dataclass(slots=True, eq=False)
class Formatting(Event):
    """A value is turned into text. The site is the value."""

    hook = "on_formatting"
    value: Value
    has_number_format: bool


@dataclass(slots=True, eq=False)
class Jump(Event):
    hook = "on_jump"
    kind: Literal["break", "return", "raise"]
    value: Value


@dataclass(slots=True, eq=False)
class FunctionEnd(Event):
    """A function in graph code has been walked. Falling off its end counts as a return of None."""

    hook = "on_function_end"
    invocation: Invocation
    returns: list[Jump]


@dataclass(slots=True, eq=False)
class LoopVariable:
    name: str
    before: Value
    after: Value
    site: Site


@dataclass(slots=True, eq=False)
class LoopEnd(Event):
    """A loop in graph code has been walked."""

    hook = "on_loop_end"
    loop: Loop
    adds_ops: bool
    variables: list[LoopVariable]
    has_shape_invariants: bool = False


@dataclass(slots=True, eq=False)
class Handler(Event):
    """An `except` clause in graph code. The site is the whole `try`."""

    hook = "on_handler"
    caught: list[Value]
    caught_site: Site
    adds_ops: bool
    raises_again: bool


@dataclass(slots=True, eq=False)
class Recursion(Event):
    hook = "on_recursion"
    earlier: Invocation
    may_have_returned: bool
    """A Python condition has led to a `return` on the way here."""


@dataclass(slots=True, eq=False)
class Wrap(Event):
    """`tf.function` is applied."""

    hook = "on_wrap"
    function: GraphFunction


@dataclass(slots=True, eq=False)
class GraphCall(Event):
    """A `tf.function`, or one of its concrete functions, is called."""

    hook = "on_graph_call"
    function: GraphFunction
    call: Call
    arguments: dict[str, Argument]
    """What the call passes, by parameter; without `self` and defaults."""
    concrete: ConcreteFunction | None = None


@dataclass(slots=True, eq=False)
class TraceEnd(Event):
    hook = "on_trace_end"
    trace: Trace


@dataclass(slots=True, eq=False)
class Replay(Event):
    """A finished graph runs again, without its Python."""

    hook = "on_replay"
    trace: Trace
    dataset: Dataset | None = None
    """For a `tf.data` callback, the Dataset that is being read."""
    is_whole_pass: bool = True
    """False for `iter(dataset)`, which may be asked for just one element."""


HOOKS: dict[str, type[Event]] = {
    event.hook: event for event in Event.__subclasses__() if event is globals()[event.__name__]
}
"""The test leaves out the class that `dataclass` replaces when it adds slots."""
