"""The state of one walk, and the few operations that every part of it needs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

import libcst as cst

from tf_lint.analysis.call import Call
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Branch, Context, Loop, Trace
from tf_lint.analysis.events import Event, ForeignTensorUse, Jump
from tf_lint.analysis.heap import Changes, Slot
from tf_lint.analysis.joins import samples
from tf_lint.analysis.limits import Limits, Skip, SkipReason
from tf_lint.analysis.marks import NO_MARKS, SYMBOLIC, WIRED_IN_TRACE, Leaked, Mark, Marks, passing
from tf_lint.analysis.objects import (
    ITEMS,
    MADE_ONCE,
    Allocation,
    Container,
    ContainerKind,
    Function,
    HeapObject,
    Module,
    Scope,
    Variable,
    leaves,
)
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.shapes import ANY_SHAPE, SOME, Dim, Dims, concrete
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import Facts
from tf_lint.analysis.tensors import holds_some_sizes
from tf_lint.analysis.values import (
    Api,
    Certainty,
    Const,
    Items,
    Op,
    OpKind,
    Scalar,
    Symbol,
    Tensor,
    Unknown,
    Value,
)
from tf_lint.analysis.walk.budget import Budget
from tf_lint.analysis.walk.entry_points import EntryPoints
from tf_lint.analysis.world import World

Listener = Callable[[Event], None]
_PLAIN_PYTHON = frozenset([Const, Scalar, Api])


class Flow(Enum):
    """How a statement ends, when it does not go on to the next."""

    RETURN = 1
    RAISE = 2
    BREAK = 3
    CONTINUE = 4


@dataclass(slots=True)
class Frame:
    scope: Scope
    function: Function | None = None
    facts: Facts | None = None
    receiver: Value | None = None
    returns: list[Jump] = field(default_factory=list)
    yields: list[Value] = field(default_factory=list)
    yield_context: Context | None = None
    side_exits: list[tuple[Flow, Changes]] = field(default_factory=list)
    """The writes of paths that have left early, to be joined in where they arrive."""
    proven_exit: cst.If | None = None
    """The latest `if` that is sure to leave its block, so that the rest of the block is dead."""
    last_stores: dict[Hashable, Site] = field(default_factory=dict)
    stored_under_tensor: dict[str, Branch] = field(default_factory=dict)


class _Within:
    """Swaps the walk's context for the length of a `with`. It is too frequent for `contextmanager`."""

    __slots__ = ("_context", "_walk")

    def __init__(self, walk: Walk, context: Context) -> None:
        self._walk, self._context = walk, context

    def __enter__(self) -> None:
        self._walk.context, self._context = self._context, self._walk.context

    def __exit__(self, *_: object) -> None:
        self._walk.context = self._context


class Walk(ABC):
    """The state of the interpreter. `entries.interpreter` supplies the methods that dispatch on the tree."""

    def __init__(
        self, file: CodeFile, project: Project, options: AnalysisOptions, world: World, emit: Listener
    ) -> None:
        self.file = file
        self.project = project
        self.options = options
        self.emit = emit
        self.world = world
        self.heap = world.heap
        self.entry_points = EntryPoints()
        self.context = Context()
        self.time = 0
        origin = Allocation(0, Site(file, file.source.tree), self.context)
        self.frame = Frame(Scope(origin, file, None, "module"))
        self.modules: dict[Path, Module] = {}
        self.searched_for_settings: set[Path] = set()
        self.pending_imports: list[Callable[[], Value]] = []
        self.limits = options.limits
        self.budget = Budget(options.limits)
        self.is_resolving = False
        self.op_count = 0
        self.library_call: Call | None = None
        """The innermost call into a library whose model is running. It names the ops that it makes."""
        self.second_pass_reasons = 0
        """Counts what may go differently next time, as a trace does. A loop with none gets one pass."""
        self.unsettled_loops: set[Loop] = set()
        """The loops whose last walked pass changed a number or a shape, so that later passes differ."""
        self.updates: list[Slot] = []
        """The slots that got a value computed from their old one."""
        self.outside = Symbol()
        """Its parts are the unknowns that libraries and objects hold, such as `FLAGS.debug`."""

    @abstractmethod
    def eval(self, node: cst.CSTNode) -> Value: ...

    @abstractmethod
    def run(self, block: cst.CSTNode) -> Flow | None: ...

    @abstractmethod
    def run_line(self, line: cst.CSTNode) -> Flow | None: ...

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def call_library(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def library_attribute(self, owner: Value, name: str, site: Site) -> Value: ...

    def note_skip(self, site: Site, reason: SkipReason, name: str = "") -> None:
        if self.context.doubt != "dead":
            self.budget.skips[Skip(site, reason, self.context.trace is not None, name)] = None

    def tick(self) -> int:
        self.time += 1
        return self.time

    def site(self, node: cst.CSTNode) -> Site:
        return Site(self.frame.scope.file, node)

    def allocate(self, site: Site) -> Allocation:
        # Imports run when first needed, but what they make is as old as the program.
        self.time += 1
        is_module_level = self.context.is_importing and self.context.trace is None
        return Allocation(0 if is_module_level else self.time, site, self.context)

    def within(self, context: Context) -> _Within:
        return _Within(self, context)

    def unconverted(self) -> _Within:
        """AutoGraph converts what its own code calls by name, not what Python or a library calls for it."""
        context = self.context
        return _Within(self, replace(context, autograph=False) if context.autograph else context)

    def outlives_trace(self, holder: HeapObject) -> bool:
        trace = self.context.trace
        return trace is not None and holder.allocation.time < trace.time

    def is_from_unsettled_loop(self, made: HeapObject) -> bool:
        """Whether it also stands for objects that later passes make from other numbers."""
        return bool(self.unsettled_loops) and not self.unsettled_loops.isdisjoint(
            made.allocation.context.regions
        )

    def is_state(self, container: Container) -> bool:
        """Whether later traces will find it: it is older than this one, or was stored under a guard."""
        return self.outlives_trace(container) or (
            self.context.trace is not None and MADE_ONCE in container.slots
        )

    def start_runtime(self, site: Site) -> None:
        self.world.start_runtime(site, self.context)

    def sequence(
        self,
        site: Site,
        kind: ContainerKind,
        values: Iterable[Value],
        is_exact: bool = True,
        marks: Marks = NO_MARKS,
        size: Dim = SOME,
    ) -> Container:
        values = tuple(values)
        if not is_exact or len(values) > Limits.EXACT_ITEMS:
            values, is_exact = samples(values), False
        return Container(
            self.allocate(site), kind, slots={ITEMS: Items(values, is_exact, size=size, marks=marks)}
        )

    def tensor(
        self,
        site: Site,
        inputs: Iterable[Value] = (),
        dtype: str | None = None,
        shape: Dims = ANY_SHAPE,
        certainty: Certainty = Certainty.TENSOR,
        may_fold: bool = True,
        name: str = "",
    ) -> Tensor:
        """Gives the result of an op on the inputs, in the graph that is being built, if any.

        Unless `may_fold`, TensorFlow cannot work it out while tracing, even from constant inputs.
        """
        graph = self.context.graph
        is_constant, is_keras_input, is_v1 = may_fold, False, False
        marks: list[Mark] = []
        taken: list[Value] = []
        entries = None
        for value in inputs:
            for leaf in leaves(value) if type(value) is Container else (value,):
                if leaf.marks:
                    marks += passing("op", leaf.marks)
                if type(leaf) in _PLAIN_PYTHON:
                    continue
                taken.append(leaf)
                if type(leaf) is Tensor:
                    self.use(leaf, site)
                    is_keras_input |= leaf.is_keras_input and graph is None
                    is_constant &= leaf.is_constant or leaf.trace is None
                    if leaf.entries is not None and holds_some_sizes(leaf):
                        entries = ANY_SHAPE  # TensorFlow may still know some items of the result
                elif type(leaf) is Variable or (isinstance(leaf, Unknown) and SYMBOLIC in leaf.marks):
                    is_constant = False
        if graph:
            self.op_count += 1
        elif self.context.regions and self.context.block("v1_graph"):
            is_v1 = True
        elif not is_keras_input:
            self.start_runtime(site)
            shape = concrete(shape)  # a variable's shape may be open, but not its value's
        op = self.op("op", site, taken, name)
        return Tensor(
            graph,
            dtype,
            shape,
            certainty,
            is_keras_input,
            is_constant,
            is_v1,
            entries=entries,
            op=op,
            marks=frozenset(marks),
        )

    def op(self, kind: OpKind, site: Site, inputs: Iterable[Value], name: str = "") -> Op:
        """Records an op here. One that a library's call makes gets the name of that call."""
        call = self.library_call
        if call is None or call.site is not site:
            return Op(kind, name, site, self.context, tuple(inputs))
        return Op(kind, name or call.name, site, self.context, tuple(inputs), call)

    def use(self, tensor: Tensor, site: Site) -> None:
        """Notes that an op takes a tensor, which is a mistake if the tensor belongs to another graph."""
        trace: Trace | None = self.context.graph
        is_stale = tensor.trace is not None and (tensor.trace.is_finished or _left_inner_graph(tensor))
        is_placeholder = tensor.is_keras_input and WIRED_IN_TRACE not in tensor.marks
        if is_stale or (is_placeholder and trace is not None and trace.kind == "keras"):
            self.emit(ForeignTensorUse(site, self.context, tensor))


def _left_inner_graph(tensor: Tensor) -> bool:
    """Whether a nested `tf.function` has stored one of its own tensors, and its trace has ended."""
    if not tensor.marks or tensor.op is None or not any(tensor.marks_of(Leaked)):
        return False
    home = tensor.op.context.innermost(Trace)
    return home is not None and home.kind == "function" and home.is_finished
