"""Where the walk is: the calls, traces, branches, loops and `with` blocks that enclose it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

from tf_lint.analysis.effects import Effects
from tf_lint.analysis.exceptions import ANY, may_catch
from tf_lint.analysis.keras_profiles import KERAS_3_PROFILE, KerasProfile
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.values import UNKNOWN, Answers, Api, Const, Switch, Symbol, Value, is_false, truth_in

if TYPE_CHECKING:
    from tf_lint.analysis.call import Call
    from tf_lint.analysis.objects import Function, GraphFunction, HeapObject, Scope
    from tf_lint.analysis.site import Site

SomeRegion = TypeVar("SomeRegion", bound="Region")


@dataclass(slots=True, eq=False, repr=False)
class Region:
    """A stretch of the walk. Its time is the walk's clock when it was entered, so regions can be ordered."""

    time: int
    site: Site

    def __repr__(self) -> str:
        from tf_lint.analysis.describe import describe_region  # it needs every kind of region

        return describe_region(self)


@dataclass(slots=True, eq=False, repr=False)
class Invocation(Region):
    """A running function. Its site is the call."""

    function: Function
    receiver: Value | None
    scope: Scope
    call: Call
    is_entry: bool = False
    """Nobody in sight calls it."""


TraceKind = Literal["function", "dataset", "keras", "vectorized"]


@dataclass(slots=True, eq=False, repr=False)
class Trace(Region):
    """One tracing of a function. Its site is what makes TensorFlow trace it."""

    kind: TraceKind
    reason: str
    target: Value
    origin: Context
    """Where the walk was when the trace began."""
    done: HeapObject
    """Its slots flag what the trace has done on this path: overwritten an older slot, or seeded a generator.

    A flag is unknown if only some of the paths that lead here have set it.
    """
    wrapper: GraphFunction | None = None
    call_site: Site | None = None
    """It is None when no caller is in sight."""
    is_first: bool = True
    keras: KerasProfile = KERAS_3_PROFILE
    """The Keras that makes this trace, if its kind is `keras`."""
    is_functional: bool = False
    """Keras runs it on a `keras.Input`, only to learn the shapes."""
    is_fit: bool = False
    is_finished: bool = False
    result: Value = UNKNOWN
    parameters: dict[str, Value] = field(default_factory=dict)
    written: dict[Hashable, tuple[Value, Site]] = field(default_factory=dict)
    """The names and containers that it wrote to on any path, which settles its guards afterwards."""
    effects: Effects = field(default_factory=Effects)
    """What it read and wrote of the Python state that outlives it, on any path."""
    usages: list[Usage] = field(default_factory=list)
    """What it put into its graph, on any path."""
    xla_on_gpu: Site | None = None
    """The call that leaves it to Keras to compile it with XLA, as Keras does where there is a GPU."""

    def all_usages(self) -> Iterator[Usage]:
        """Yields its usages, and those of the graphs that it calls."""
        return self._usages(set(), is_sure=False)

    def sure_usages(self) -> Iterator[Usage]:
        """Yields the usages that are not behind an undecided Python test."""
        return self._usages(set(), is_sure=True)

    def _usages(self, seen: set[Trace], is_sure: bool) -> Iterator[Usage]:
        seen.add(self)
        for usage in self.usages:
            if is_sure and not all(map(_surely_runs, usage.context.since(self.time))):
                continue
            if usage.trace is None:
                yield usage
            elif usage.trace not in seen:
                yield from usage.trace._usages(seen, is_sure)


UsageKind = Literal[
    "op",  # tf.add(x, 1); the value is its result
    "layer",  # dense(x); the value is the layer, as it is the variable or the table below
    "variable",  # x * weight
    "table",  # table.lookup(x)
    "host",  # tf.py_function(f, [x], tf.float32)
    "unseen",  # unknown_function(x)
    "graph",  # another_tf_function(x)
]


@dataclass(slots=True, eq=False)
class Usage:
    """One thing that a trace puts into its graph."""

    kind: UsageKind
    site: Site
    context: Context
    call: Call | None = None
    value: Value | None = None
    trace: Trace | None = None


@dataclass(slots=True, eq=False)
class Guard:
    """A create-once test, such as `if self.v is None`. It holds if the trace then changes what it tests."""

    tested: tuple[Hashable, ...]
    trace: Trace
    passes_when: Literal["set", "unset", "other"]
    is_opaque: bool = False

    @property
    def switch(self) -> Site | None:
        """The write that makes the test fail next time. It is known only once the trace has finished."""
        for key in self.tested:
            if written := self.trace.written.get(key):
                value, site = written
                if (
                    self.passes_when == "other"
                    or SKIPPED in value.marks
                    or is_false(value) == (self.passes_when == "set")
                ):
                    return site
        return None

    @property
    def holds(self) -> bool:
        return self.is_opaque or self.switch is not None


Doubt = Literal[
    "eager",  # it seems to be for eager mode, and this is graph code
    "open_size",  # it is for a size that is None, and this is eager code
    "dead",  # it is sure not to run
    "skipped",  # its test depends on code that was skipped
]
"""Why an arm may never run."""


@dataclass(slots=True, eq=False)
class Assumption:
    """An arm assumes that an unknown is true, or that it is false."""

    symbol: Symbol
    truth: bool
    answers: Answers
    """All that the arm knows: this, what follows from it, and what was assumed before."""
    switches: tuple[Switch, ...] = ()
    """It cannot hold unless somebody sets one of these."""


@dataclass(slots=True, eq=False, repr=False)
class Branch(Region):
    """One arm of a choice. All the arms of one choice have the same time."""

    arm: int
    on_tensor: bool = False
    is_decided: bool = False
    guard: Guard | None = None
    tests_version: bool = False
    """Its test depends on a value that tells a library's version."""
    is_for_another_release: bool = False
    """By that test, it is not meant for the release that is checked for, or may not be."""
    is_handler: bool = False
    handles_an_accident: bool = False
    """It catches nothing that another release would raise, but only such things as `KeyboardInterrupt`."""
    is_callback: bool = False
    """It is a function that was given to `tf.cond` or the like, not an arm that AutoGraph converted."""
    doubt: Doubt | None = None
    assumption: Assumption | None = None
    ends_in_raise: bool = False
    leaves: Region | None = None
    """The function or loop that it ends by leaving. It is known only once the arm has been walked."""


LoopKind = Literal["python", "tensor", "dataset", "iterator", "callback"]


@dataclass(slots=True, eq=False, repr=False)
class Loop(Region):
    """A loop, or a library's call that runs a callback many times. All but `python` ones are graph loops."""

    kind: LoopKind = "python"
    passes: int | None = None
    over_parameter: str | None = None
    """The parameter that it iterates, if only a caller could say whether that is a tensor."""
    pass_began: int = 0
    is_surely_python: bool = False
    """A loop over something unknown is walked as a Python loop too, but may be a graph loop."""
    most_passes: int | None = None
    """It runs at most this often, as `for x in dataset.take(2)` does. This is set if `passes` is not."""
    is_over_epochs: bool = False
    """It is the loop inside Keras's `fit`."""
    is_over_requests: bool = False
    """It stands for the server or the library that calls a handler again and again."""
    target: Site | None = None
    """What a `for` binds in each pass."""
    needs_third_pass: bool = False
    """Its second pass has traced a function again for a flag, so only a third runs a graph again."""
    source: Value | None = None
    """What a `for` iterates."""

    @property
    def in_graph(self) -> bool:
        return self.kind != "python"


BlockKind = Literal[
    "init_scope",
    "once",
    "model",
    "tape",
    "strategy",
    "replica",
    "v1_graph",
    "catch",
    "expected_error",
    "eager_functions",
    "presumed",  # its owner says what a library's user is presumed to do
]


@dataclass(slots=True, eq=False, repr=False)
class Block(Region):
    """A `with` or `try` block, or a library's call that acts like one: `build` is a `once` block."""

    kind: BlockKind
    owner: Value = UNKNOWN
    caught: tuple[tuple[Value, bool], ...] = ()
    """For `catch`, each class in the order of the handlers, and whether its handler stops the exception."""

    def stops(self, raised: str) -> bool:
        for kind, is_stopped in self.caught:
            # A handler that passes it on hides the later ones, if it surely matches.
            if may_catch(kind, raised) and (is_stopped or (type(kind) is Api and raised != ANY)):
                return is_stopped
        return False


@dataclass(slots=True, eq=False)
class Mode:
    """The `training` that a layer was called with. Keras hands it down to the layers that this one calls."""

    time: int
    site: Site
    training: Value


@dataclass(slots=True, eq=False, repr=False)
class Context:
    """The regions around the walk, outermost first, and what follows from them. It never changes."""

    regions: tuple[Region, ...] = ()
    trace: Trace | None = None
    """The outermost trace: what is older than it outlives the graph's building."""
    autograph: bool = False
    xla: Site | None = None
    """Where XLA was switched on."""
    is_lifted: bool = False
    """Under `tf.init_scope`: Python still runs only while tracing, but ops run eagerly."""
    is_importing: bool = False
    is_speculative: bool = False
    """Nobody in sight calls this code, so what ran before it is unknown."""
    doubt: Doubt | None = None
    """Why one of the enclosing arms may never run. Any other reason outranks `eager`."""
    answers: Answers = field(default_factory=dict)
    mode: Mode | None = None
    """It is None outside the call of any Keras layer."""

    def __repr__(self) -> str:
        from tf_lint.analysis.describe import describe_context

        return describe_context(self)

    def inside(self, region: Region) -> Context:
        doubt, answers = self.doubt, self.answers
        if type(region) is Branch:
            doubt = region.doubt if region.doubt and doubt in (None, "eager") else doubt
            answers = region.assumption.answers if region.assumption else answers
        return Context(
            (*self.regions, region),
            self.trace,
            self.autograph,
            self.xla,
            self.is_lifted,
            self.is_importing,
            self.is_speculative,
            doubt,
            answers,
            self.mode,
        )

    @property
    def graph(self) -> Trace | None:
        """The trace that ops are added to."""
        return None if self.is_lifted else self.trace

    def all(self, kind: type[SomeRegion]) -> Iterator[SomeRegion]:
        """The enclosing regions of a kind, innermost first."""
        return (region for region in reversed(self.regions) if type(region) is kind)

    def branches_on_the_way(self) -> Iterator[Branch]:
        """Yields the enclosing arms, and those in which the running functions were defined."""
        waiting, seen = [self], {self}
        while waiting:
            context = waiting.pop()
            yield from context.all(Branch)
            for running in context.all(Invocation):
                if (origin := running.function.allocation.context) not in seen:
                    seen.add(origin)
                    waiting.append(origin)

    def arms_and_loops(self) -> Iterator[Region]:
        """Yields the enclosing regions that may run their code more or less often than once."""
        return (region for region in self.regions if type(region) is Branch or type(region) is Loop)

    def innermost(self, kind: type[SomeRegion]) -> SomeRegion | None:
        for region in reversed(self.regions):
            if type(region) is kind:
                return region
        return None

    def since(self, time: int) -> list[Region]:
        """The regions that were entered after a moment, outermost first."""
        return [region for region in self.regions if region.time > time]

    def block(self, kind: BlockKind) -> Block | None:
        for region in reversed(self.regions):
            if type(region) is Block and region.kind == kind:
                return region
        return None

    @property
    def in_function(self) -> list[Region]:
        """The regions inside the running function, outermost first."""
        invocation = self.innermost(Invocation)
        return self.since(invocation.time if invocation else -1)

    @property
    def entry(self) -> Region | None:
        """In speculative code, the region in which the walk began."""
        return self.regions[0] if self.is_speculative and self.regions else None

    def holds(self, thing: HeapObject) -> bool:
        """Whether an object is alive: a running function has it in a local, or something has kept it."""
        scopes = (running.scope for running in self.all(Invocation))
        return thing.is_kept or any(value is thing for scope in scopes for value in scope.slots.values())

    def is_in(self, region: Region) -> bool:
        return any(around is region for around in self.regions)

    @property
    def tensor_branch(self) -> Branch | None:
        return next((branch for branch in self.all(Branch) if branch.on_tensor), None)

    @property
    def graph_loop(self) -> Loop | None:
        return next((loop for loop in self.all(Loop) if loop.in_graph), None)

    @property
    def guards(self) -> list[Guard]:
        return [branch.guard for branch in self.all(Branch) if branch.guard]

    @property
    def is_guarded(self) -> bool:
        """Whether this code is meant to run once. Ask when the walk has ended: guards are settled late."""
        return self.block("once") is not None or any(guard.holds for guard in self.guards)

    @property
    def is_set_up(self) -> bool:
        """Whether a side effect here is meant to happen only while tracing. Ask when the walk has ended."""
        return self.is_lifted or self.is_guarded

    @property
    def is_switched_off(self) -> bool:
        """Whether graph code gets here only by a switch that nothing in sight sets.

        Ask when the walk has ended.
        """
        regions = self.since(self.trace.time) if self.trace else []
        assumptions = (region.assumption for region in regions if type(region) is Branch)
        needed = (each.switches for each in assumptions if each and each.switches)
        return any(all(switch.is_untouched for switch in switches) for switches in needed)

    def handles(self, *raised: str) -> bool:
        """Whether a test expects an error here, or the code itself catches one of these exceptions.

        A handler outside the trace does not count: the function would never get its graph.
        """
        start = self.trace.time if self.trace else -1
        return bool(raised) and any(
            block.kind == "expected_error" or (block.time > start and any(map(block.stops, raised)))
            for block in self.all(Block)
        )

    def excludes(self, other: Context) -> bool:
        """Whether no run passes both: they take different arms or exits, or assume opposites."""
        arms = {branch.time: branch.arm for branch in self.all(Branch)}
        return (
            any(arms.get(branch.time, branch.arm) != branch.arm for branch in other.all(Branch))
            or any(
                _conflict(self.answers[symbol], other.answers[symbol])
                for symbol in self.answers.keys() & other.answers.keys()
            )
            or not self._exits_apart_from(other).isdisjoint(other._exits_apart_from(self))
        )

    def _exits_apart_from(self, other: Context) -> set[Region]:
        """Returns the functions and loops that this path leaves from an arm that `other` is not in."""
        exits = [branch for branch in self.all(Branch) if branch.leaves]
        shared = {branch.leaves for branch in exits if other.is_in(branch)}
        return {branch.leaves for branch in exits if branch.leaves} - shared

    def follows(self, earlier: Context) -> bool:
        """Whether a run that gets here has passed the earlier place, as far as the tests on the way show."""
        taken = {(branch.site, branch.arm) for branch in self.all(Branch)}
        return all(
            branch.is_decided
            or branch.on_tensor
            or (branch.site, branch.arm) in taken
            or (branch.assumption and self.answers.get(branch.assumption.symbol) is branch.assumption.truth)
            for branch in earlier.all(Branch)
        )


def _surely_runs(region: Region) -> bool:
    return type(region) is not Branch or (not region.is_handler and (region.is_decided or region.on_tensor))


def _conflict(left: bool | Const, right: bool | Const) -> bool:
    if type(left) is Const and type(right) is Const:
        return left.value != right.value
    return truth_in(left) != truth_in(right)
