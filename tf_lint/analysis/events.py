"""What the walk tells the rules. A rule subscribes to an event by defining the method that `hook` names."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Literal

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.context import Context, Invocation, Loop, Trace
from tf_lint.analysis.effects import Write
from tf_lint.analysis.exports import Exported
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
    """Something that happens at a place in the code. The context says how the walk got there."""

    hook: ClassVar[str]
    site: Site
    context: Context


@dataclass(slots=True, eq=False)
class LibraryCall(Event):
    """A call into a library has returned. In eager code, only TensorFlow's and Keras's are sent.

    tf.add(x, 1)  # call.name is "tf.add"
    dataset.batch(8)  # call.name is "Dataset.batch"
    """

    hook = "on_call"
    call: Call
    result: Value


@dataclass(slots=True, eq=False)
class Discard(Event):
    """The result of a library call is dropped.

    dataset = tf.data.Dataset.range(9)
    dataset.batch(2)  # here
    """

    hook = "on_discard"
    call: Call
    result: Value


@dataclass(slots=True, eq=False)
class LibraryAttribute(Event):
    """An attribute of a library's object is read.

    model = keras.Sequential()
    model.trainable_weights  # here
    """

    hook = "on_attribute"
    owner: Instance
    name: str


@dataclass(slots=True, eq=False)
class KerasValueAttribute(Event):
    """An attribute is read from something that Keras 3 has handed out, and that is no object in sight.

    keras.Input([4]).shape.rank  # `shape`, and then `rank`
    pretrained.get_layer("conv").output_shape  # `output_shape`
    """

    hook = "on_keras_value_attribute"
    owner: Value
    name: str


@dataclass(slots=True, eq=False)
class DeviceSetting(Event):
    """A call sets something that is fixed once TensorFlow's runtime has started.

    tf.ones([1])  # the start
    tf.config.set_visible_devices([])  # here
    """

    hook = "on_device_setting"
    call: Call
    start: Allocation | None
    """What started the runtime, if anything has."""


@dataclass(slots=True, eq=False)
class ModuleImport(Event):
    """The checked file imports a module, or a name from one.

    from .compat import shim  # `compat.shim`, at level 1
    """

    hook = "on_import"
    name: str
    level: int


@dataclass(slots=True, eq=False)
class OldApiUse(Event):
    """A name is read that TensorFlow 2 has only under `compat.v1`, if at all.

    import tensorflow.contrib  # here, as an import
    tf.log(x)  # and here
    """

    hook = "on_old_api"
    api: Api
    is_import: bool


@dataclass(slots=True, eq=False)
class Keras2Name(Event):
    """On Keras 3, a name is read or imported that only Keras 2 has, or that lies in such a module.

    from keras.utils.np_utils import to_categorical  # here, as an import
    keras.layers.experimental.preprocessing  # and at `experimental`, the first part that is gone
    """

    hook = "on_keras2_name"
    path: str
    """Under `keras` or `tensorflow.keras`, which have lost different names."""
    is_import: bool


@dataclass(slots=True, eq=False)
class Keras3Name(Event):
    """A name is read or imported that no Keras 2 has, on a path that Keras 2 could take too.

    from keras import ops  # here
    keras.random.normal([2])  # and at `random`
    """

    hook = "on_keras3_name"
    path: str


@dataclass(slots=True, eq=False)
class Build(Event):
    """A library object makes its variables, as it is constructed or on first use.

    dense = keras.layers.Dense(2)
    dense(x)  # here
    """

    hook = "on_build"
    instance: Instance
    state: Literal["weights", "seed"]


@dataclass(slots=True, eq=False)
class Assignment:
    """The statement that a store comes from."""

    statement: Site
    value: Site | None = None
    operator: str | None = None
    """For an augmented assignment, such as `+`."""
    is_unpacking: bool = False


@dataclass(slots=True, eq=False)
class Store(Event):
    """A name or attribute is bound, unless it is a new local. The site is the target.

    self.rate = 0.1  # here
    self.rate *= 0.9  # and here, as an update
    """

    hook = "on_store"
    holder: HeapObject
    key: str
    value: Value
    old: Value | None
    is_update: bool
    """The new value is computed from the old."""
    assignment: Assignment
    write: Write | None = None
    """Its entry in the effect record, if a trace has used the slot or it held a variable."""


@dataclass(slots=True, eq=False)
class ItemStore(Event):
    """An item is assigned, whatever the target is. The site is the subscript.

    x = tf.zeros([3])
    x[0] = 1.0  # here
    """

    hook = "on_item_store"
    target: Value
    index: Value
    value: Value
    assignment: Assignment
    has_several_axes: bool
    restores: bool = False
    """In graph code, it stores what a local has set aside from the same item. The effect record tells."""


@dataclass(slots=True, eq=False)
class Mutation(Event):
    """A Python container or NumPy array is changed in place.

    losses.append(loss)  # how is "grow"
    counts[name] += 1  # how is "update"
    """

    hook = "on_mutation"
    container: Container | Array
    target: Site
    how: Literal["grow", "shrink", "clear", "set", "update", "reorder"]
    key: Hashable
    values: tuple[Value, ...]
    write: Write | None = None
    """Its entry in the effect record, if a trace has used the container."""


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
    """Graph code reads a slot that is older than the trace.

    @tf.function
    def scale(x): return x * rate  # `rate`
    """

    hook = "on_state_read"
    holder: HeapObject
    key: Hashable
    value: Value
    is_by_library: bool = False
    """The library that is called at the site reads it, as an optimizer reads its `momentum`."""


@dataclass(slots=True, eq=False)
class FunctionRead(Event):
    """Graph code looks up a function in a slot that is older than the trace.

    @tf.function
    def loss(x): return penalty(x)  # `penalty`
    """

    hook = "on_function_read"
    holder: HeapObject
    key: Hashable
    value: Value


@dataclass(slots=True, eq=False)
class Read(Event):
    """A local of graph code is read, or eager code reads a slot that the effect record watches.

    rows = []
    return rows  # here
    """

    hook = "on_read"
    holder: HeapObject
    key: Hashable
    value: Value


@dataclass(slots=True, eq=False)
class UnsettledRead(Event):
    """A name is read on which the arms of a tensor condition disagree.

    if x > 0: y = x
    return y  # here
    """

    hook = "on_unsettled_read"
    value: Unsettled


@dataclass(slots=True, eq=False)
class ForeignTensorUse(Event):
    """A symbolic tensor is computed with outside the graph that it belongs to.

    step(x)  # it stores its argument in `self.last`
    self.last + 1  # here
    """

    hook = "on_foreign_tensor"
    tensor: Tensor


@dataclass(slots=True, eq=False)
class Condition(Event):
    """Graph code needs the truth of a value.

    if x > 0: ...  # on_tensor
    assert training  # not on_tensor
    """

    hook = "on_condition"
    value: Value
    construct: Literal["if", "while", "assert", "expression", "comprehension"]
    on_tensor: bool
    is_from_graph: bool
    """What it tests, under any `not`, was computed from a symbolic tensor. It need not be one."""


@dataclass(slots=True, eq=False)
class Iteration(Event):
    """Graph code iterates a value.

    for row in x: ...  # construct is "for"; there are also "comprehension" and "unpacking"
    list(x)  # construct is "list"
    """

    hook = "on_iteration"
    value: Value
    construct: str


@dataclass(slots=True, eq=False)
class Operation(Event):
    """A binary operator or a comparison in graph code, or `is` anywhere.

    x * 2
    flag is True
    """

    hook = "on_operation"
    operator: str
    left: Value
    right: Value


@dataclass(slots=True, eq=False)
class Indexing(Event):
    """Graph code reads an item or a slice.

    names[index]
    x[:size]
    """

    hook = "on_indexing"
    target: Value
    indices: tuple[Value, ...]
    """A slice contributes its bounds."""


@dataclass(slots=True, eq=False)
class Formatting(Event):
    """Graph code turns a value into text. The site is the value.

    str(x)
    f"{loss:.2f}"  # has_number_format
    """

    hook = "on_formatting"
    value: Value
    has_number_format: bool


@dataclass(slots=True, eq=False)
class Jump(Event):
    """Graph code leaves a loop or a function.

    return loss  # the value is the result
    raise ValueError(text)  # the value is the class
    """

    hook = "on_jump"
    kind: Literal["break", "return", "raise"]
    value: Value


@dataclass(slots=True, eq=False)
class FunctionEnd(Event):
    """A function in graph code has been walked.

    def sign(x):
        if x > 0: return 1  # one return; falling off the end is another, of None
    """

    hook = "on_function_end"
    invocation: Invocation
    returns: list[Jump]


@dataclass(slots=True, eq=False)
class LoopVariable:
    """A name that a graph loop carries from pass to pass, with its value before and after the body."""

    name: str
    before: Value
    after: Value
    site: Site


@dataclass(slots=True, eq=False)
class LoopEnd(Event):
    """A loop in graph code has been walked.

    for x in dataset:
        total += x  # `total` is one of the variables
    """

    hook = "on_loop_end"
    loop: Loop
    adds_ops: bool
    variables: list[LoopVariable]
    has_shape_invariants: bool = False


@dataclass(slots=True, eq=False)
class Handler(Event):
    """An `except` clause in graph code. The site is the whole `try`.

    try: tf.io.read_file(path)  # adds_ops
    except tf.errors.NotFoundError: ...
    """

    hook = "on_handler"
    caught: list[Value]
    caught_site: Site
    adds_ops: bool
    raises_again: bool


@dataclass(slots=True, eq=False)
class Recursion(Event):
    """Graph code calls a function that is running already, with the same callbacks and objects.

    def halve(x):
        return halve(x / 2)  # here
    """

    hook = "on_recursion"
    earlier: Invocation
    may_have_returned: bool
    """A Python condition has led to a `return` on the way here."""


@dataclass(slots=True, eq=False)
class Wrap(Event):
    """`tf.function` is applied.

    @tf.function  # here
    def step(x): ...
    """

    hook = "on_wrap"
    function: GraphFunction


@dataclass(slots=True, eq=False)
class GraphCall(Event):
    """A `tf.function`, or one of its concrete functions, is called.

    step = tf.function(train)
    step(batch, 0.1)  # here, before any trace
    """

    hook = "on_graph_call"
    function: GraphFunction
    call: Call
    arguments: dict[str, Argument]
    """What the call passes, by parameter; without `self` and defaults."""
    concrete: ConcreteFunction | None = None


@dataclass(slots=True, eq=False)
class GraphUse(Event):
    """Eager code calls something that runs as a graph, unless eager mode is switched on.

    model.fit(rows, labels)  # is_sure
    unknown_function(model)  # it may
    """

    hook = "on_graph_use"
    is_sure: bool


@dataclass(slots=True, eq=False)
class TraceEnd(Event):
    """A trace is complete.

    step(tf.ones([2]))  # here
    step(tf.ones([2]))  # not here: this is a `Replay`
    """

    hook = "on_trace_end"
    trace: Trace


@dataclass(slots=True, eq=False)
class Replay(Event):
    """A finished graph runs again, without its Python.

    step(tf.ones([2]))
    step(tf.ones([2]))  # here
    """

    hook = "on_replay"
    trace: Trace
    dataset: Dataset | None = None
    """For a `tf.data` callback, the Dataset that is being read."""
    is_whole_pass: bool = True
    """False for `iter(dataset)`, which may be asked for just one element."""


@dataclass(slots=True, eq=False)
class DatasetPass(Event):
    """A Dataset is read from its start.

    dataset = tf.data.Dataset.range(9)
    for row in dataset: ...  # here
    """

    hook = "on_dataset_pass"
    dataset: Dataset
    is_whole: bool
    """False for `iter(dataset)`, which may be asked for just one element."""


@dataclass(slots=True, eq=False)
class Export(Event):
    """A SavedModel is written.

    tf.saved_model.save(module, folder)
    model.export(folder)
    """

    hook = "on_export"
    saved: Exported


HOOKS: dict[str, type[Event]] = {
    event.hook: event for event in Event.__subclasses__() if event is globals()[event.__name__]
}
"""By hook. `dataclass` makes each class twice, to add its slots, and only the second counts."""
