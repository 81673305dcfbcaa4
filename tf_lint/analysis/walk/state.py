"""The state of one walk, and the few operations that every part of it needs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

import libcst as cst

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Branch, Context, Trace
from tf_lint.analysis.events import Event, ForeignTensorUse, Jump
from tf_lint.analysis.heap import Changes, Heap, Slot
from tf_lint.analysis.joins import samples
from tf_lint.analysis.marks import NO_MARKS, SYMBOLIC, WATCHED, Mark, Marks
from tf_lint.analysis.objects import (
    ITEMS,
    Allocation,
    Class,
    Container,
    ContainerKind,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Module,
    Scope,
    Variable,
    leaves,
)
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.shapes import ANY_SHAPE, Dims
from tf_lint.analysis.site import CodeFile, Site
from tf_lint.analysis.syntax import Facts
from tf_lint.analysis.values import FALSE, Certainty, Items, Tensor, Unknown, Value, is_true

Handlers = Callable[[str, bool], Sequence[Callable[[Any], None]]]
"""By hook, and by whether the event is in graph code."""

STEP_BUDGET = 12_000
"""Statements that one entry point may spend before calls are no longer followed."""
FOREIGN_STEP_BUDGET = 300
"""Statements of other modules that eager code is followed through, before only small modules are."""
LONGEST_EXACT_SEQUENCE = 64
RUNS_EAGERLY = "@runs_eagerly"
"""The world's slot for `tf.config.run_functions_eagerly`."""
STARTED = "@started"
"""The world's slot for what has started TensorFlow's runtime."""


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
    last_stores: dict[Hashable, Site] = field(default_factory=dict)
    stored_under_tensor: dict[str, Branch] = field(default_factory=dict)


@dataclass
class EntryPoints:
    """What the walk has made and met, from which it works out what is left to walk."""

    functions: list[Function] = field(default_factory=list)
    classes: list[Class] = field(default_factory=list)
    graph_functions: list[GraphFunction] = field(default_factory=list)
    instances: dict[Class, Instance] = field(default_factory=dict)
    keras_callables: list[tuple[Value, Site, str]] = field(default_factory=list)
    """Functions that were handed to Keras to trace later, with where and as what."""
    walked: set[cst.CSTNode] = field(default_factory=set)
    traced: dict[cst.CSTNode, tuple[Function, Context]] = field(default_factory=dict)
    run_eagerly: set[cst.CSTNode] = field(default_factory=set)
    """Functions that could have been traced, but that the program is seen to run eagerly."""
    has_keras_loop: bool = False
    has_eager_keras: bool = False

    START: ClassVar[tuple[int, ...]] = (0, 0, 0, 0)

    @property
    def trains_eagerly(self) -> bool:
        return self.has_eager_keras or (bool(self.run_eagerly) and not self.has_keras_loop)

    @property
    def position(self) -> tuple[int, ...]:
        return tuple(map(len, self._lists))

    def truncate(self, position: tuple[int, ...]) -> None:
        for made, length in zip(self._lists, position, strict=True):
            del made[length:]

    @property
    def _lists(self) -> tuple[list[Any], ...]:
        return self.functions, self.classes, self.graph_functions, self.keras_callables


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
    def __init__(
        self, file: CodeFile, project: Project, options: AnalysisOptions, handlers: Handlers
    ) -> None:
        self.file = file
        self.project = project
        self.options = options
        self._handlers = handlers
        self.heap = Heap()
        self.entry_points = EntryPoints()
        self.context = Context()
        self.time = 0
        origin = Allocation(0, Site(file, file.source.tree), self.context)
        self.world = HeapObject(origin, slots={RUNS_EAGERLY: FALSE})
        """Holds process-wide state, such as whether TensorFlow's runtime has started."""
        self.frame = Frame(Scope(origin, file, None, "module"))
        self.modules: dict[Path, Module] = {}
        self.pending_imports: list[Callable[[], Value]] = []
        self.keras_version = options.keras_version
        self.keras_traces = True
        self.steps_left = STEP_BUDGET
        self.foreign_steps_left = FOREIGN_STEP_BUDGET
        self.visits: Counter[Hashable] = Counter()
        self.is_resolving = False
        self.op_count = 0
        self.second_pass_reasons = 0
        """Counts things that may go differently the second time, so that other loops get only one pass."""
        self.updates: list[Slot] = []
        """The slots that got a value computed from their old one."""
        self.rebinds_variable: set[HeapObject] = set()
        self.last_slot: Slot | None = None
        self.last_library_call: Call | None = None

    @abstractmethod
    def eval(self, node: cst.CSTNode) -> Value: ...

    @abstractmethod
    def run(self, block: cst.CSTNode) -> Flow | None: ...

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def call_library(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def library_attribute(self, owner: Value, name: str, site: Site) -> Value: ...

    def emit(self, event: Event) -> None:
        for handler in self._handlers(event.hook, event.context.trace is not None):
            handler(event)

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

    def outlives_trace(self, holder: HeapObject) -> bool:
        trace = self.context.trace
        return trace is not None and holder.allocation.time < trace.time

    @property
    def runs_functions_eagerly(self) -> bool:
        return is_true(self.world.slots.get(RUNS_EAGERLY))

    def start_runtime(self, site: Site) -> None:
        if STARTED not in self.world.slots:
            self.heap.write(self.world, STARTED, HeapObject(Allocation(0, site, self.context)))

    def sequence(
        self,
        site: Site,
        kind: ContainerKind,
        values: Iterable[Value],
        is_exact: bool = True,
        marks: Marks = NO_MARKS,
    ) -> Container:
        values = tuple(values)
        if not is_exact or len(values) > LONGEST_EXACT_SEQUENCE:
            values, is_exact = samples(values), False
        return Container(self.allocate(site), kind, slots={ITEMS: Items(values, is_exact, marks=marks)})

    def tensor(
        self,
        site: Site,
        inputs: Iterable[Value] = (),
        dtype: str | None = None,
        shape: Dims = ANY_SHAPE,
        certainty: Certainty = Certainty.TENSOR,
    ) -> Tensor:
        """The result of an op on the inputs, in the graph that is being built, if any."""
        graph = self.context.graph
        result = Tensor(graph, dtype, shape, certainty, is_constant=True)
        marks: list[Mark] = []
        for each in inputs:
            for leaf in leaves(each) if type(each) is Container else (each,):
                if leaf.marks:
                    marks.extend(mark for mark in leaf.marks if mark.passes_ops)
                if type(leaf) is Tensor:
                    self.use(leaf, site)
                    result.is_keras_input |= leaf.is_keras_input and graph is None
                    result.is_constant &= leaf.is_constant or leaf.trace is None
                elif type(leaf) is Variable or (isinstance(leaf, Unknown) and SYMBOLIC in leaf.marks):
                    result.is_constant = False
                    marks += [WATCHED] if self.context.block("tape") else []
        if marks:
            result.marks = frozenset(marks)
        if graph:
            self.op_count += 1
        elif self.context.regions and self.context.block("v1_graph"):
            result.is_v1 = True
        elif not result.is_keras_input:
            self.start_runtime(site)
        return result

    def use(self, tensor: Tensor, site: Site) -> None:
        trace: Trace | None = self.context.trace
        is_stale = tensor.trace is not None and tensor.trace.is_finished
        if is_stale or (tensor.is_keras_input and trace is not None and trace.kind == "keras"):
            self.emit(ForeignTensorUse(site, self.context, tensor))
