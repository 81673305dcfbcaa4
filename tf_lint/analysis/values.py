"""What the walk knows of an expression. A value never changes: `marked` and `replace` make copies."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, Final, Literal, TypeVar

from tf_lint.analysis.marks import KERAS_3_TENSOR, NO_MARKS, SKIPPED, SYMBOLIC, Mark, Marks
from tf_lint.analysis.releases import Package, Release
from tf_lint.analysis.shapes import ANY_SHAPE, SOME, Dim, Dims

if TYPE_CHECKING:
    from tf_lint.analysis.call import Call
    from tf_lint.analysis.context import Block, Context, Region, Trace
    from tf_lint.analysis.objects import Module
    from tf_lint.analysis.site import Site

SomeMark = TypeVar("SomeMark", bound=Mark)
SomeValue = TypeVar("SomeValue", bound="Value")
SomeUnknown = TypeVar("SomeUnknown", bound="Unknown")
ScalarKind = Literal["int", "float", "bool", "str"]


if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
    def immutable(cls: type[SomeValue]) -> type[SomeValue]:
        """A dataclass that mypy holds frozen. Freezing it at run time would slow the making of each value."""

else:
    immutable = dataclass(slots=True, eq=False, repr=False)


@immutable
class Value:
    """The base of all that an expression can be."""

    marks: Marks = field(default=NO_MARKS, kw_only=True)
    symbol: Symbol | None = field(default=None, kw_only=True)
    """For a value that is not known, which one it is. Its copies have the same symbol."""

    def __repr__(self) -> str:
        if self is UNKNOWN:  # `dataclass` asks this of a default, while the modules are still loading
            return "Unknown"
        from tf_lint.analysis.describe import describe  # it needs every kind of value

        return describe(self)

    def marked(self: SomeValue, marks: Iterable[Mark]) -> SomeValue:
        combined = self.marks.union(marks)
        return self if len(combined) == len(self.marks) else self.copy(combined, self.symbol)

    def copy(self: SomeValue, marks: Marks, symbol: Symbol | None) -> SomeValue:
        """Copies the value faster than `replace` does. It is not for an object with identity."""
        kind: Any = type(self)
        made: SomeValue = kind(*map(self.__getattribute__, kind.__match_args__), marks=marks, symbol=symbol)
        return made

    def marks_of(self, kind: type[SomeMark]) -> Iterator[SomeMark]:
        return iter([mark for mark in self.marks if type(mark) is kind] if self.marks else ())


@dataclass(slots=True, eq=False)
class Symbol:
    """The identity of one unknown value, so that two tests of it can agree."""

    choice: Choice | None = None
    proves: Proof | None = None
    parts: dict[Hashable, Symbol] | None = None
    """Its attributes and items, and the results of tests on it."""
    verdict: Verdict | None = None
    """Set once it has been tested, if its truth depends on a library's version."""
    default: Default | None = None

    def part(self, key: Hashable, make: Callable[[], Symbol] | None = None) -> Symbol:
        if self.parts is None:
            self.parts = {}
        if key not in self.parts:
            self.parts[key] = (make or Symbol)()
        return self.parts[key]


@dataclass(frozen=True, eq=False)
class Verdict:
    """How a test of a library's version comes out."""

    subject: Package | Literal["tf.keras"] | None
    """None if it may be about any library."""
    truths: Mapping[Release, bool] = field(default_factory=dict)
    """For each release on which it has only one outcome."""
    has_gaps: bool = True
    """Whether some part that reads a version could not be worked out."""


@dataclass(slots=True, eq=False)
class Default:
    """What an unknown is unless somebody sets it: False, for a parameter `debug=False`."""

    value: Const
    switch: Switch
    """The result of a test has a default of its own, and the switch of what is tested."""


@dataclass(slots=True, eq=False)
class Switch:
    """An option that the code may leave as it is."""

    usual: bool
    given: dict[str, set[bool | None]]
    """For each of its names, the truths that code in sight gives to that name, until the walk ends."""
    is_text: bool = False
    """It is turned on by a string, as an environment variable is. For any other, a string names a mode."""

    @property
    def is_untouched(self) -> bool:
        return all(truths <= {self.usual} for truths in self.given.values())


@dataclass(slots=True, eq=False)
class Proof:
    """What another unknown is if a test holds, and if not. If `mode == "train"` holds, `mode` is that."""

    subject: Symbol
    if_true: Const | None
    if_false: Const | None = None
    is_equality: bool = True
    """Whether it also works backwards: the subject's value settles the test."""


@dataclass(slots=True, eq=False)
class Choice:
    """What a joined value was on each side of the test that split the paths."""

    condition: Symbol
    if_true: Value
    if_false: Value
    trace: Trace | None
    """The innermost trace in which it was made. Its tensors, and containers of them, do not outlast that."""
    size: int
    """How many choices it is made of."""

    def side(self, truth: bool) -> Value:
        return self.if_true if truth else self.if_false


Answers = Mapping[Symbol, "bool | Const"]
"""What a path has assumed: the truth of some unknowns, and the very value of others."""


OpKind = Literal[
    "op",  # tf.add(a, b), a + b, a[0] or dense(a)
    "input",  # a graph's placeholder; its input is the argument of the call that made the trace
    "result",  # what a `tf.function` gives; its input is what the Python returned
    "wiring",  # dense(keras.Input([4])), which adds the layer to a functional model
    "loop",  # a variable after a graph loop; its input is what the body left
    "watch",  # the same tensor, after `tape.watch`
    "either",  # where two paths meet, it is one of its inputs
]


@dataclass(slots=True, eq=False, repr=False)
class Op:
    """What made a tensor. It never changes, and `lineage` follows it back.

    with tf.GradientTape():
        y = x * weight  # Op("op", "tf.multiply", inputs=(x, weight)), with one tape
    """

    kind: OpKind
    name: str
    """As in the tables: `tf.add`, for `+` too. It is empty where no library's function is called."""
    site: Site
    context: Context
    inputs: tuple[Value, ...]
    """The tensors, variables, arrays and unknown values that it takes, with nests flattened."""
    call: Call | None = None
    """The call that made it. All the results of one call share it, and a layer is its receiver."""

    @property
    def tapes(self) -> list[Block]:
        """The `with` blocks of the tapes that were open, innermost first."""
        from tf_lint.analysis.context import Block  # it needs the values

        return [block for block in self.context.all(Block) if block.kind == "tape"]


@immutable
class Unknown(Value):
    """Could be anything. No rule fires on it, though the way to it may tell something."""

    shape: Dims = field(default=ANY_SHAPE, kw_only=True)
    """Its shape if it is an array or a sequence: `tokens[:end]`."""
    dim: Dim | None = field(default=None, kw_only=True)
    """The size that it is, if it was read from a shape: `x.shape[0]`."""
    op: Op | None = field(default=None, kw_only=True)
    """What made it, if it is a tensor on some path."""

    def copy(self: SomeUnknown, marks: Marks, symbol: Symbol | None) -> SomeUnknown:
        kind: Any = type(self)
        fields = map(self.__getattribute__, kind.__match_args__)
        made: SomeUnknown = kind(
            *fields, marks=marks, symbol=symbol, shape=self.shape, dim=self.dim, op=self.op
        )
        return made


UNKNOWN: Final = Unknown()
FORGOTTEN: Final = Unknown(marks=frozenset([SKIPPED]))
"""What skipped code gives, and what it leaves in the slots that it may have written."""


@immutable
class Member(Unknown):
    """An attribute of something whose source is out of sight: `dataset.map`. Calling it runs its model."""

    owner: Value
    name: str


@immutable
class Deferred(Unknown):
    """A name from a project module that has not been parsed, because nothing has shown that it matters."""

    resolve: Callable[[], Value]
    module: Module
    is_call_result: bool = False
    name: str = "__call__"
    """The attribute that it was reached by."""
    marks: Marks = field(default_factory=lambda: FORGOTTEN.marks, kw_only=True)


@immutable
class Unreadable(Unknown):
    """A name from one of the project's modules that cannot be read or parsed."""


@immutable
class Api(Value):
    """A library's module, function, class or constant."""

    path: str
    """As it was reached, such as `tensorflow.compat.v2.math.add`."""
    name: str
    """The one name that the tables use for it, such as `tf.add`."""


@immutable
class Const(Value):
    """A Python constant whose value is known."""

    value: int | float | str | bytes | None
    dim: Dim | None = None
    """For a None that was read from a static shape, the open size that it stands for."""


NONE: Final = Const(None)
TRUE: Final = Const(True)
FALSE: Final = Const(False)


@immutable
class Scalar(Value):
    """A Python number or string whose value is unknown."""

    kind: ScalarKind
    ending: str = ""
    """How a string is known to end. A `0` may stand for the digits of a number."""


@immutable
class Sentinel(Value):
    """A bare `object()`, which is there to be compared with `is`."""

    time: int


class Certainty(Enum):
    """How sure it is that something is a tensor."""

    TENSOR = "one tensor"
    TENSOR_OR_NEST = "a tensor, or a nest of them"
    PRESUMED = "a parameter of a tf.function that nothing says more about"


@immutable
class Tensor(Value):
    trace: Trace | None
    """The trace in which it is symbolic; None if it is eager."""
    dtype: str | None = None
    shape: Dims = ANY_SHAPE
    certainty: Certainty = Certainty.TENSOR
    is_keras_input: bool = False
    is_constant: bool = False
    """Built from Python values and static shapes alone, so that TensorFlow may fold it."""
    is_v1: bool = False
    """Made in a TensorFlow 1 graph."""
    extends: tuple[Value, ...] = ()
    """The values that it is a longer version of."""
    argument_of: Trace | None = None
    """The `tf.function` trace that received it, and forbids changing it if it is a list or dict."""
    entries: Dims | None = None
    """For a list of sizes, such as the result of `tf.shape`, the shape that it holds."""
    op: Op | None = None
    """None where the walk has not seen what made it."""


@immutable
class Shape(Value):
    """A static shape, as `x.shape` gives it."""

    dims: Dims
    is_tuple: bool = False
    """Keras 3 gives a plain tuple in place of a `TensorShape`: `keras.Input([4]).shape`."""


@immutable
class Spec(Value):
    dtype: str | None
    shape: Dims


@immutable
class Dataset(Value):
    element: Value
    traces: tuple[Trace, ...] = ()
    """The callbacks that run on each pass over it."""
    is_shuffled: bool = False
    """Shuffled, repeated or cut short: one pass need not pair the same elements with the same draws."""
    op: Op | None = None
    """The call that made it, whose inputs are Datasets. `pipelines` follows it back."""


@immutable
class DatasetIterator(Value):
    element: Value


@immutable
class TensorArray(Value):
    dtype: str | None
    site: Site


@immutable
class Range(Value):
    length: int | None
    element: Value
    first: int | None = None


@immutable
class Zipped(Value):
    """The result of `zip`, or of `enumerate`, whose first part is an endless `Range`."""

    parts: tuple[Value, ...]
    is_enumeration: bool = False


@immutable
class OneOf(Value):
    """One of several values, depending on a path that the walk cannot decide."""

    options: tuple[Value, ...]


@immutable
class Items(Value):
    """The contents of a sequence: all its items in order if `is_exact`, or else samples of them."""

    values: tuple[Value, ...]
    is_exact: bool = True
    prefix: int = 0
    """How many of the samples are, even so, known to be the first items."""
    last: Value | None = None
    """The object that was appended last, if nothing has happened to the list since."""
    size: Dim = SOME
    """What is known of their number, unless they are exact."""

    @property
    def length(self) -> int | None:
        return len(self.values) if self.is_exact else None


@immutable
class Unsettled(Value):
    """What a name holds when graph control flow cannot agree on its value. Reading it is an error."""

    value: Value
    problem: Literal["unset", "none", "dtype", "length"]
    region: Region
    site: Site


class Lazy(Value):
    """A binding that is worked out when it is first read, so that unused imports are never parsed."""

    __slots__ = ("_compute", "_result", "module", "name")

    def __init__(
        self, compute: Callable[[], Value], module: Callable[[], Value] | None = None, name: str = ""
    ) -> None:
        super().__init__()
        self._compute: Callable[[], Value] | None = compute
        self._result: Value = UNKNOWN
        self.module = module
        """For an imported name, the module that would have to be parsed."""
        self.name = name
        """And what it is called there."""

    @property
    def is_pending(self) -> bool:
        return self._compute is not None

    def force(self) -> Value:
        if self._compute is not None:
            compute, self._compute = self._compute, None  # a cycle finds the result unknown
            self._result = compute()
        return self._result

    def marked(self, marks: Iterable[Mark]) -> Lazy:
        return self


@immutable
class Traced(Value):
    """A graph that a `tf.function` or a Keras model keeps for later calls."""

    trace: Trace


def forced(value: Value) -> Value:
    if type(value) is Deferred and not value.is_call_result:
        return forced(value.resolve())
    return value.force() if type(value) is Lazy else value


def unknown(marks: Marks) -> Unknown:
    return Unknown(marks=marks) if marks else UNKNOWN


def unknown_of_shape(shape: Dims, marks: Marks) -> Unknown:
    return unknown(marks) if shape is ANY_SHAPE else Unknown(marks=marks, shape=shape)


def marks_in(values: Iterable[Value]) -> Marks:
    marks = NO_MARKS
    for value in values:
        if value.marks:
            marks |= value.marks
    return marks


def is_none(value: Value | None) -> bool:
    return type(value) is Const and value.value is None


def is_given(value: Value | None) -> bool:
    return value is not None and not is_none(value)


def is_true(value: Value | None) -> bool:
    return type(value) is Const and bool(value.value)


def is_false(value: Value | None) -> bool:
    return type(value) is Const and not value.value


def as_int(value: Value | None) -> int | None:
    return value.value if type(value) is Const and type(value.value) is int else None


def as_str(value: Value | None) -> str | None:
    return value.value if type(value) is Const and type(value.value) is str else None


def scalar_kind(value: Value | None) -> ScalarKind | None:
    if type(value) is Scalar:
        return value.kind
    return _KINDS.get(type(value.value)) if type(value) is Const else None


_KINDS: dict[type, ScalarKind] = {int: "int", float: "float", bool: "bool", str: "str", bytes: "str"}


def is_symbolic(value: Value | None) -> bool:
    return type(value) is Tensor and value.trace is not None


def is_one_tensor(value: Value | None) -> bool:
    """Whether it is surely one tensor, and no nest or mere presumption."""
    return type(value) is Tensor and value.certainty is Certainty.TENSOR


def op_of(value: Value) -> Op | None:
    if type(value) is Member:  # such as `outputs.logits`
        return op_of(value.owner)
    return value.op if isinstance(value, Tensor | Unknown) else None


def is_one_symbolic(value: Value) -> bool:
    return is_symbolic(value) and is_one_tensor(value)


def is_keras_3_tensor(value: Value) -> bool:
    """Whether it is a KerasTensor of Keras 3: a placeholder in a functional model, and no `tf.Tensor`."""
    return type(value) is Tensor and value.is_keras_input and KERAS_3_TENSOR in value.marks


def is_presumed(value: Value) -> bool:
    return type(value) is Tensor and value.certainty is Certainty.PRESUMED


def is_dynamic(value: Value) -> bool:
    """Whether it is a tensor whose value TensorFlow cannot work out while tracing."""
    return type(value) is Tensor and is_one_symbolic(value) and not value.is_constant


def comes_from_graph(value: Value) -> bool:
    """Whether it is a symbolic tensor, or an unknown value that was computed from one."""
    return is_symbolic(value) or SYMBOLIC in value.marks


def anonymous(value: Value) -> Value:
    """Takes the symbol off a value that stands for several, since a test of one tells nothing of another."""
    if value.symbol is None:
        return value
    if type(value) is Unknown and value.shape is ANY_SHAPE and not (value.dim or value.op):
        return unknown(value.marks)
    return replace(value, symbol=None)


def truth_in(answer: bool | Const) -> bool:
    return answer if isinstance(answer, bool) else bool(answer.value)
