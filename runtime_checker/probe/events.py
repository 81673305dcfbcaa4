"""What the probe reports. Each process appends these to its own file, one JSON object a line."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

FunctionKind = Literal["tf.function", "tf.data", "keras"]
ChangeKind = Literal["value", "shape", "dtype", "object", "structure"]
# The user brings about `arguments` and `recreated`. A `sibling` is made while the last one lives.
TraceCause = Literal[
    "first", "variables", "replica", "export", "context", "sibling", "recreated", "arguments"
]
FactKind = Literal[
    "holds",
    "holds-after",
    "holds-growing-array",
    "untracked",
    "reads-tensor",
    "in-subgraph",
    "in-strategy",
    "switches-on",
    "frozen",
    "makes-ops",
    "makes-boolean",
    "makes-collection",
    "makes-assertion",
    "makes-seeded",
    "makes-host-op",
    "shares-seed",
    "constant-seed",
]
PartKind = Literal["tensor", "value", "container", "object", "other"]
Mode = Literal["eager", "graph", "xla"]
# `raised` fails whatever the shapes, and `raised-when-open` only with an open batch axis.
LibraryOutcome = Literal[
    "traced", "raised", "raised-when-open", "no-batch", "eager", "declined", "unrepeatable"
]
TimePart = Literal["import", "tracing", "compiling", "graphs", "eager", "input", "other"]
Measure = Literal["spent", "working", "dispatching", "returns"]
ProofOutcome = Literal["agrees", "differs", "not-compared"]
RefusalKind = Literal["file", "network", "process", "op"]


@dataclass(frozen=True)
class Place:
    filename: str
    line: int


@dataclass(frozen=True)
class Event:
    pass


@dataclass(frozen=True)
class Started(Event):
    pid: int


@dataclass(frozen=True)
class Hooked(Event):
    """Here and below, a moment is in seconds since 1970, which all processes share."""

    tensorflow: str
    at: float = 0.0


@dataclass(frozen=True)
class TensorFlowMissing(Event):
    python: str


@dataclass(frozen=True)
class CannotRun(Event):
    message: str


@dataclass(frozen=True)
class ProbeFailed(Event):
    """A fault of our own. The program carries on."""

    message: str


@dataclass(frozen=True)
class Stopped(Event):
    """The probe has seen enough, and is ending the program."""


@dataclass(frozen=True)
class Exited(Event):
    debug_modes: tuple[str, ...]


@dataclass(frozen=True)
class CounterAdded(Event):
    key: str
    slot: int


@dataclass(frozen=True)
class FunctionSeen(Event):
    """A definition was seen. It is reported once, however many `tf.function` objects wrap it."""

    id: str
    name: str
    place: Place
    kind: FunctionKind
    library: bool


@dataclass(frozen=True)
class Given:
    """What one call passed. `text` is for people, and `length` counts a container's members."""

    text: str
    type: str
    shape: tuple[int | None, ...] | None
    length: int | None


@dataclass(frozen=True)
class Change:
    """How an argument, or the part of it at `path`, differs between two traces."""

    parameter: str
    path: str
    kind: ChangeKind
    before: Given
    after: Given

    @property
    def is_length(self) -> bool:
        return self.kind == "shape" and self.after.length is not None

    @property
    def is_rank(self) -> bool:
        return self.kind == "shape" and len(self.before.shape or ()) != len(self.after.shape or ())

    @property
    def is_flag(self) -> bool:
        return self.kind == "value" and bool({self.before.type, self.after.type} & {"bool", "NoneType"})

    def __str__(self) -> str:
        another = "another " if self.before == self.after else ""
        return f"{self.path}: {self.before.text} -> {another}{self.after.text}"


@dataclass(frozen=True)
class Part:
    """An argument, or something inside one. A container's members follow it, one `depth` further in.

    `selector` is the parameter's name, or text such as `['ids']`. `type` is a name such as `dict`, `float`,
    `Tensor` or `Variable`. `options` holds the further keywords that the tensor's spec needs.
    """

    depth: int
    selector: str
    kind: PartKind
    type: str
    text: str
    dtype: str = ""
    shape: tuple[int | None, ...] | None = None
    options: str = ""
    keyword_only: bool = False
    is_default: bool = False


@dataclass(frozen=True)
class Traced(Event):
    """Stacks hold the user's frames, innermost first. `seconds` leaves out nested traces, unlike `elapsed`.

    `changes` sets it against the closest earlier trace, while `blamed` holds what was new about it.
    `arguments` is None if they have too many parts to record. `has_other_ops` says whether its graph has
    other ops or variables than that earlier trace's.
    """

    id: str
    function: str
    seconds: float
    failed: bool
    nested: bool
    xla: bool
    cause: TraceCause
    changes: tuple[Change, ...]
    callers: tuple[Place, ...]
    earlier_callers: tuple[Place, ...]
    made_at: tuple[Place, ...]
    began: float = 0.0
    elapsed: float = 0.0
    blamed: tuple[Change, ...] = ()
    arguments: tuple[Part, ...] | None = None
    has_other_ops: bool = False


@dataclass(frozen=True)
class Repeated(Event):
    """A new `tf.function` object has made this trace, and the last one from that line had the same graph.

    It is reported again, with `is_replacement` false, if the program still calls that earlier object.
    """

    trace: str
    is_replacement: bool


@dataclass(frozen=True)
class ShapeRead(Event):
    """The user's code read these lengths from a static shape, during a trace."""

    trace: str
    place: Place
    lengths: str


@dataclass(frozen=True)
class WaitingForEdits(Event):
    """The program has ended, and this process of it waits for the edits that `--fix` wants proven."""

    process: str
    at: float


@dataclass(frozen=True)
class Proof(Event):
    """What a replay showed of the proposal with this key. `signature` and `dtypes` are as replayed.

    `calls` counts the real calls that agree, and `later_calls` those with other sizes or larger numbers.
    """

    proposal: str
    outcome: ProofOutcome
    reason: str = ""
    place: Place | None = None
    signature: str = ""
    dtypes: tuple[str, ...] = ()
    calls: int = 0
    later_calls: int = 0
    prints: bool = False
    draws: bool = False


@dataclass(frozen=True)
class Compiled(Event):
    """XLA met new shapes. `seconds` covers that whole call. `varied` names the arguments that changed.

    `may_be_more` says that the call fetched its own batches, and may have compiled for each.
    """

    function: str
    began: float
    seconds: float
    is_first: bool
    varied: tuple[str, ...]
    callers: tuple[Place, ...]
    process: str = ""
    may_be_more: bool = False


@dataclass(frozen=True)
class RetracingWarned(Event):
    """TensorFlow logged its warning about frequent retracing."""

    function: str


@dataclass(frozen=True)
class LoopSeen(Event):
    """A line of the user's calls Keras's `fit`, `evaluate` or `predict`. `loop_key` names its counts."""

    id: str
    function: str
    method: str
    place: Place


@dataclass(frozen=True)
class Frame:
    """A function of the user's that begins at `definition`, and has come to `line`.

    It `gives_items` if it is a generator, a `__next__` or a `__getitem__`.
    """

    name: str
    definition: Place
    line: int
    gives_items: bool = False

    @property
    def place(self) -> Place:
        return Place(self.definition.filename, self.line)


@dataclass(frozen=True)
class StackSeen(Event):
    """The main thread was found here. `samples_key` names the time that it spent so.

    `frames` are the user's, outermost first, up to the call of `entry` in TensorFlow or Keras. `callback` is
    the user's code that ran on that call's behalf, such as a pipeline's generator. `step` counts the
    program's steps before the stack was first met.
    """

    id: str
    part: TimePart
    frames: tuple[Frame, ...]
    entry: str
    callback: Frame | None
    step: int = 0


@dataclass(frozen=True)
class Growing(Event):
    """A container gains `each` bytes of arrays a training step, and holds `size`. 0 takes that back.

    `name` is its variable or attribute, in the function or class that `owner` stands in. It may also be a
    single array, which the program replaces with a longer one.
    """

    name: str
    owner: Place
    size: int
    each: int


@dataclass(frozen=True)
class VariableMade(Event):
    stack: tuple[Place, ...]


@dataclass(frozen=True)
class DebuggerStarted(Event):
    """A debugger has replaced the trace function, so from now on lines can run unseen."""


@dataclass(frozen=True)
class Embedded(Event):
    """One trace's graph calls another's."""

    outer: str
    inner: str


@dataclass(frozen=True)
class Placed(Event):
    function: str
    devices: tuple[str, ...]


@dataclass(frozen=True)
class Shown(Event):
    function: str
    what: str
    text: str


@dataclass(frozen=True)
class Generated(Event):
    """A temporary file of AutoGraph's, which a killed process leaves behind."""

    filename: str


@dataclass(frozen=True)
class Raised(Event):
    """`stack` is where it was raised; `origin` is where the op or tensor that it blames was made.

    `quoted` holds lines that only its message names. `is_root` marks the error behind the uncaught one.
    `kind` and `message` are those of the root cause, with the program's data hidden. `raw` is the whole
    message. Rules' patterns are matched against it, and no report may show it.
    """

    types: tuple[str, ...]
    kind: str
    message: str
    stack: tuple[Place, ...]
    origin: tuple[Place, ...]
    function: str | None = None
    uncaught: bool = False
    quoted: tuple[Place, ...] = ()
    is_root: bool = False
    raw: str = ""


@dataclass(frozen=True)
class PlaceNote:
    place: Place
    message: str


@dataclass(frozen=True)
class Found(Event):
    """A mistake that the run shows with no finding to guide it. Its texts must hide the program's data.

    `subject` names the value concerned, and `function` is the id of the traced function, if there is one.
    """

    code: str
    place: Place
    message: str
    evidence: str
    help: str
    subject: str = ""
    function: str | None = None
    notes: tuple[PlaceNote, ...] = ()


@dataclass(frozen=True)
class LibraryTraced(Event):
    """What `--library` made of one call of a public layer or function. `specs` describes its tensors."""

    name: str
    place: Place
    outcome: LibraryOutcome
    specs: str = ""
    error: Raised | None = None


@dataclass(frozen=True)
class Fact(Event):
    """Something seen at a watched statement, in a trace or (with `trace` None) outside one."""

    watch: int
    kind: FactKind
    trace: str | None
    subject: str = ""
    detail: str = ""


@dataclass(frozen=True)
class GradientMissing(Event):
    stack: tuple[Place, ...]
    trace: str | None


@dataclass(frozen=True)
class ShapeIgnored(Event):
    stack: tuple[Place, ...]
    traced: str
    given: str


@dataclass(frozen=True)
class ArgumentDeprecated(Event):
    name: str


@dataclass(frozen=True)
class UnsetVariables(Event):
    """TFLite's converter gave a model that reads variables and sets none."""

    stack: tuple[Place, ...]


@dataclass(frozen=True)
class CacheReadAgain(Event):
    """A second pass began over a cache, made at `place`, of what a random op of this type drew."""

    place: Place
    op: str


@dataclass(frozen=True)
class PartsRead(Event):
    """The program read the parts of a `split` or a `zip`, for each of which the shuffle at `place` ran."""

    place: Place
    of: Literal["split", "zip"]


@dataclass(frozen=True)
class Refusal:
    """What a replay was kept from doing. `subject` is the op or the call, and never a path or an address."""

    kind: RefusalKind
    subject: str
    place: Place | None

    def describe(self) -> str:
        return {
            "file": "it changes a file",
            "network": "it uses the network",
            "process": "it starts or signals another process",
            "op": f"it runs {self.subject}, which may have an effect outside the process",
        }[self.kind]


@dataclass(frozen=True)
class Difference:
    """`count` of the `size` elements of `name` differ, most of all at `index`. Strings are never shown."""

    kind: Literal["count", "form", "text", "values"]
    name: str
    expected: str = ""
    found: str = ""
    index: tuple[int, ...] = ()
    count: int = 0
    size: int = 0

    def describe(self) -> str:
        share = f" ({self.count:,} of {self.size:,} elements differ)" if self.size > 1 else ""
        if self.kind == "text":
            return f"{self.name} holds other text{share}"
        at = f" at {list(self.index)}" if self.index else ""
        return f"{self.name} is {self.found}{at}, not {self.expected}{share}"


@dataclass(frozen=True)
class Timing:
    """One mode of one function. `agrees` is None where the results cannot be compared."""

    mode: Mode
    error: str | None = None
    op: str | None = None
    place: Place | None = None
    median_ms: float = 0.0
    tracing_ms: float = 0.0
    first_call_ms: float = 0.0
    agrees: bool | None = None
    difference: str | None = None
    # Over all the shapes of the run: a call, and what a new shape adds. None if the mode fails on one.
    mean_ms: float | None = None
    new_shape_ms: float = 0.0


@dataclass(frozen=True)
class Benchmarked(Event):
    """`noise` is the share by which two timings of the same graph can differ."""

    function: str
    arguments: str
    rounds: int
    noise: float
    timings: tuple[Timing, ...]
    devices: tuple[str, ...]
    notes: tuple[str, ...]
    calls: int = 1
    shapes: int = 1
    # The number of the call that brought the last new shape.
    last_new_shape: int = 1
    # Whether the program itself runs it under XLA.
    uses_xla: bool = False
    refusal: Refusal | None = None


@dataclass(frozen=True)
class NotTraced(Event):
    """The program calls this function, which `bench` times, without a `tf.function`."""

    function: str


@dataclass(frozen=True)
class Progress(Event):
    message: str


EAGER_GRADIENTS = "eager gradients"
# The `entry` of a stack in which a new graph runs, and so is optimised.
FIRST_RUN = "first run"
# The methods of a Keras callback that `fit` calls again and again.
KERAS_HOOK = re.compile(r"(^|\.)on_(\w+_)?(batch|epoch)_(begin|end)$")


def calls_key(function: str) -> str:
    return f"calls {function}"


def runs_key(trace: str) -> str:
    return f"runs {trace}"


def samples_key(stack: str, what: Measure) -> str:
    """Counts microseconds: all, those in which the process worked, and of those the ones outside kernels.

    `returns` counts how often the stack was met again after a further step.
    """
    return f"{what} at {stack}"


def passes_key(trace: str) -> str:
    return f"passes {trace}"


def hits_key(watch: int, trace: str | None) -> str:
    return f"hits {watch} {trace or ''}"


def loop_key(loop: str, what: Literal["calls", "steps", "microseconds outside steps"]) -> str:
    return f"{what} of {loop}"
