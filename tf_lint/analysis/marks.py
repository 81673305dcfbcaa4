"""Marks: labels on a value that say where it came from.

Each mark declares the routes by which a result inherits it, and what becomes of it where two paths meet.
`carried` and `joined` apply those declarations, so a new mark needs no change elsewhere.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Literal

if TYPE_CHECKING:
    from tf_lint.analysis.context import Context, Loop
    from tf_lint.analysis.objects import HeapObject
    from tf_lint.analysis.site import Site
    from tf_lint.analysis.values import Value

Route = Literal[
    "op",  # tf.reduce_sum(v)
    "arithmetic",  # v + 1, on Python's values
    "logic",  # v & w, besides what arithmetic passes on
    "comparison",  # v > 1, or another result that takes only a few values
    "item",  # v[0], where v is unknown or an array
    "part",  # v.name, or `for item in v`, where v is unknown
    "text",  # f"{v}"
    "builtin",  # int(v), max(v, 1)
    "truth",  # bool(v), any(v)
    "numpy",  # np.sum(v)
    "unknown_call",  # unknown_function(v)
    "unknown_method",  # v.unknown_method(), besides what any unknown call passes on
    "any_call",  # every library call, whatever its model says of the result
    "into_trace",  # v as an argument of a tf.function
    "out_of_trace",  # v as its result
]
Routes = frozenset[Route]
JoinMode = Literal["either", "both"]
"""On which paths a mark must be, to hold where they meet. One that proves an error needs both."""

PYTHON: Final[Routes] = frozenset(("arithmetic", "comparison", "item", "part", "text", "builtin"))
"""The routes of plain Python, which most marks take."""


class Mark:
    __slots__ = ()
    routes: Routes
    join_mode: JoinMode

    def __init_subclass__(cls) -> None:
        if not {"routes", "join_mode"} <= {*vars(cls), *cls.__annotations__}:
            raise TypeError(f"the mark {cls.__name__} must declare `routes` and `join_mode`")


Marks = frozenset[Mark]
NO_MARKS: Final[Marks] = frozenset()


def carried(route: Route, *values: Value) -> Marks:
    """The marks that a result inherits from the values that it is computed from."""
    marks = NO_MARKS
    for value in values:
        if value.marks:
            marks |= passing(route, value.marks)
    return marks


def passing(route: Route, marks: Iterable[Mark]) -> Marks:
    return frozenset([mark for mark in marks if route in mark.routes])


def joined(left: Marks, right: Marks) -> Marks:
    """The marks that hold where a path with `left` meets one with `right`."""
    return (left & right).union(mark for mark in left ^ right if mark.join_mode == "either")


@dataclass(slots=True, unsafe_hash=True)
class State(Mark):
    """Read, while tracing, from a slot that is older than the trace. An unknown holder is None.

    @tf.function
    def step(self): return self.rate  # State(self, "rate")
    """

    holder: HeapObject | None
    key: Hashable
    routes = PYTHON | {"truth", "unknown_method"}
    join_mode = "either"


@dataclass(slots=True, unsafe_hash=True)
class OldValue(Mark):
    """Read from such a slot by a function that also writes it. Storing the result there is an update.

    total = self.total + x  # OldValue(self, "total")
    self.total = total
    """

    holder: HeapObject
    key: Hashable
    routes = PYTHON | {"op", "numpy"}
    join_mode = "either"


@dataclass(slots=True, unsafe_hash=True)
class Drawn(Mark):
    """Taken, while tracing, from a Python iterator that is older than the trace.

    ids = itertools.count()
    tf.function(lambda: next(ids))  # Drawn
    """

    site: Site
    routes = PYTHON
    join_mode = "either"


@dataclass(slots=True, unsafe_hash=True)
class Varies(Mark):
    """Has another value in each pass of the loop.

    for epoch in range(10):
        rate = 0.9**epoch  # Varies
    """

    loop: Loop
    routes = PYTHON - {"comparison", "part"} | {"op", "numpy"}
    join_mode = "either"


@dataclass(slots=True, unsafe_hash=True)
class NewData(Mark):
    """Comes from an unknown item of an eager loop, or from a request. Unlike `Varies`, it may repeat.

    for path in paths:
        frame = load(path)  # NewData
    """

    loop: Loop
    routes = PYTHON - {"comparison"} | {"numpy", "unknown_call"}
    join_mode = "both"


@dataclass(slots=True, unsafe_hash=True)
class UnevenMask(Mark):
    """An array's comparison that holds for another number of items in each pass of the loop.

    for cluster in range(10):
        members = labels == cluster  # UnevenMask
    """

    loop: Loop
    routes = frozenset(["logic", "op"])
    join_mode = "both"


@dataclass(slots=True, eq=False)
class HostValue(Mark):
    """Comes from Python's clock or random numbers, asked while tracing.

    @tf.function
    def gain(): return np.random.uniform()  # HostValue
    """

    name: str
    site: Site
    context: Context
    routes = PYTHON | {"truth", "numpy", "unknown_call"}
    join_mode = "either"


@dataclass(slots=True, eq=False)
class Leaked(Mark):
    """A symbolic tensor that was stored in something older than its trace.

    @tf.function
    def step(self, x): self.last = x  # what `self.last` holds is Leaked
    """

    site: Site
    context: Context
    routes = PYTHON
    join_mode = "both"


@dataclass(slots=True, eq=False)
class TensorText(Mark):
    """A string that holds the `repr` of a symbolic tensor.

    @tf.function
    def name(x): return f"{x + 1}.png"  # TensorText
    """

    site: Site
    routes = PYTHON
    join_mode = "either"


@dataclass(slots=True, unsafe_hash=True)
class DefaultText(Mark):
    """A command-line option that is this text, unless the user gives another.

    parser.add_argument("--out", default="model.h5")
    parser.parse_args().out  # DefaultText("out", "model.h5")
    """

    option: str
    text: str
    site: Site
    routes = frozenset()
    join_mode = "both"


@dataclass(slots=True, eq=False)
class Flag(Mark):
    """A mark that has no details."""

    name: str
    routes: Routes
    join_mode: JoinMode = "either"


SYMBOLIC: Final = Flag("symbolic", PYTHON - {"text", "builtin"} | {"unknown_call"}, "both")
"""An unknown value that was computed from a symbolic tensor: `unknown_function(x)`."""
DIVERSE: Final = Flag("diverse", PYTHON - {"comparison"} | {"numpy", "into_trace"})
"""Stands for many different values: an item of `range(100)`."""
COARSE: Final = Flag("coarse", frozenset(["arithmetic", "builtin", "numpy"]))
"""As a length, it takes only a few values: `n // 32 * 32`, or an item of `[64, 128, 256]`."""
FEW_SIZES: Final = 8
"""So many traces cost little."""
INDEPENDENT: Final = Flag("independent", frozenset(["op"]), "both")
"""An array whose items were drawn one by one, so no two parts of it are sure to be alike."""
REMAINDER: Final = Flag("remainder", frozenset(["arithmetic"]))
"""What a changing number lacks of a round one, or has over it: `n % 32`."""
ARGUMENT: Final = Flag("argument", PYTHON | {"unknown_call", "numpy"})
"""Comes from a caller that is out of sight: a parameter of a function that nobody calls."""
COUNTED: Final = Flag("counted", PYTHON)
"""A number that its object changes from call to call: `self.step`, where a method has `self.step += 1`."""
PYTHON_VALUE: Final = Flag("python-value", PYTHON - {"builtin"})
"""Unknown, but surely no tensor: `x.ndim`, or a command-line option."""
NOT_TF_DATA: Final = Flag("not-tf-data", PYTHON | {"unknown_method"})
"""Comes from a library whose objects also have a `map` method: `pandas.read_csv(path)`."""
STATIC: Final = Flag("static", PYTHON | {"numpy", "unknown_method"})
"""Computed from a shape, a rank or a dtype that graph code reads: `x.shape[-1]`."""
RUN_TIME_TEXT: Final = Flag("run-time-text", PYTHON)
"""A string that may hold the `repr` of a tensor or a variable: `f"{unknown_function(x)}"`."""
PROVEN: Final = Flag("proven", frozenset(["comparison", "truth"]))
"""A constant that follows from the path or from a type, and is no switch in the source: `tf.is_tensor(x)`."""
VERSION: Final = Flag("version", PYTHON | {"truth", "unknown_call"})
"""Tells which version of a library is installed: `tf.__version__`, or `hasattr(tf, "log")`."""
LOADED: Final = Flag("loaded", frozenset())
"""Of a `tf` or `keras` that no import in sight binds, so that it may be `compat.v1` or `tf_keras`."""
KERAS_3_TENSOR: Final = Flag("keras-3", frozenset(["op", "arithmetic", "item", "part"]), "both")
"""Stems from a `keras.Input` of Keras 3, which no TensorFlow op takes. An unknown value may have it too."""
PAST_UNSEEN_LAYER: Final = Flag("past-unseen-layer", KERAS_3_TENSOR.routes)
"""Stems from one by way of code that is out of sight: `tfa.layers.GroupNormalization()(inputs)`."""
WIRED_IN_TRACE: Final = Flag("wired-in-trace", frozenset(), "either")
"""A `keras.Input` that graph code makes for a model of its own. Using it in that trace is no mistake."""
TRAINING_FLAG: Final = Flag("training-flag", frozenset(), "both")
"""The `training` that Keras fills in, where it is True or False and not None."""
KERAS_3_LAYER: Final = Flag("keras-3-layer", frozenset(), "both")
"""Some layer of a Keras 3 model whose layers are out of sight: `pretrained.get_layer(name)`."""
NO_MODEL: Final = Flag("no-model", frozenset(), "both")
"""Such a layer, where it cannot be a nested model: `keras.applications.VGG16().layers[1]`."""
AMONG_LAYERS: Final = Flag("among-layers", frozenset(["item", "part"]), "both")
"""The layers of a model out of sight, or one of them: `model.layers`, where `model` is a parameter."""
NO_LOAD_STATUS: Final = Flag("no-load-status", frozenset(), "both")
"""The None that Keras 3's `load_weights` returns, where Keras 2 returned a checkpoint's status."""
CHECKPOINT_PREFIX: Final = Flag("checkpoint-prefix", frozenset(), "both")
"""The path of a checkpoint in TensorFlow's format: `tf.train.latest_checkpoint(folder)`."""
STEP: Final = Flag("step", frozenset(), "both")
"""The `step` that a Keras 3 optimizer hands to a schedule. It is a Keras variable of `int64`."""
FROM_STEP: Final = Flag("from-step", frozenset(["op"]), "both")
"""That step, or a tensor that is computed from it: `step - 10`."""
MAY_BE_SEQUENCE: Final = Flag("may-be-sequence", frozenset())
"""It may be a list or tuple of tensors, which `+` would join: `outputs[1:]`, or a model's gradients."""
PER_REPLICA: Final = Flag("per-replica", frozenset(), "both")
"""Holds a tensor for each replica: an element of `strategy.experimental_distribute_dataset(batches)`."""


SKIPPED: Final = Flag(
    "skipped", PYTHON | {"truth", "numpy", "unknown_call", "any_call", "into_trace", "out_of_trace"}
)
"""Unknown only because the walk left some code out. Nothing is presumed of it, or concluded from it."""
