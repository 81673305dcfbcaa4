"""Walks one file: first as the program that it is, then whatever nobody in sight has called."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import libcst as cst

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.marks import ARGUMENT, COUNTED
from tf_lint.analysis.models import keras_layers, keras_objects
from tf_lint.analysis.objects import (
    BUILT,
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    Instance,
    Module,
    definition_of,
)
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Location, Project
from tf_lint.analysis.site import CodeFile, Site
from tf_lint.analysis.syntax import facts, referenced_names
from tf_lint.analysis.values import (
    UNKNOWN,
    Const,
    Proof,
    Scalar,
    Tensor,
    Unknown,
    Value,
    is_true,
    scalar_kind,
)
from tf_lint.analysis.walk import instances, items, tracing
from tf_lint.analysis.walk.attributes import call_method, class_member, defines, read_attribute
from tf_lint.analysis.walk.definitions import methods
from tf_lint.analysis.walk.imports import read_environment
from tf_lint.analysis.walk.interpreter import Interpreter
from tf_lint.analysis.walk.state import STEP_BUDGET, Handlers, Ledger
from tf_lint.analysis.walk.statements import STATEMENTS

# The methods that Keras traces, with how many of their first parameters it fills with tensors.
KERAS_HOOKS = {
    "Layer": {"call": 1},
    "Model": {"train_step": 1, "test_step": 1, "predict_step": 1, "call": 1},
    "Loss": {"call": 2, "__call__": 2},
    "Metric": {"update_state": 2, "result": 0},
    "Optimizer": {"update_step": 2},
    "Schedule": {"__call__": 1},
    "Regularizer": {"__call__": 1},
    "Constraint": {"__call__": 1},
}
FROM_A_CALLER = Unknown(marks=frozenset([ARGUMENT]))
ENTRY_BUDGET = STEP_BUDGET // 8
"""For eager code with unknown arguments, where following calls far adds little."""


def walk_file(file: CodeFile, project: Project, options: AnalysisOptions, handlers: Handlers) -> Ledger:
    walk = Interpreter(file, project, options, handlers)
    _run_as_program(walk)
    Uncalled(walk).run()
    return walk.ledger


def _run_as_program(walk: Interpreter) -> None:
    file, scope = walk.file, walk.frame.scope
    folder = file.path.parent if file.path.name == "__init__.py" else None
    walk.modules[file.path] = Module(Location(file.path, folder), scope, has_run=True)
    scope.slots["__name__"] = Const("__main__")
    for each in filter(None, (walk.project.top_package(), file)):
        read_environment(walk, each)
    for line in file.source.tree.body:
        for statement in line.body if type(line) is cst.SimpleStatementLine else (line,):
            # Each gets its own budget, and what follows a `raise` is still walked for its definitions.
            walk.steps_left = STEP_BUDGET
            if execute := STATEMENTS.get(type(statement)):
                execute(walk, statement)
    walk.context = Context()


class Uncalled:
    """Libraries have no driver, so their functions are walked with unknown arguments."""

    def __init__(self, walk: Interpreter) -> None:
        self.walk = walk
        self.ledger = walk.ledger
        self.instances: dict[Class, Instance] = dict(self.ledger.instances)
        self.referenced = referenced_names(walk.file)
        self.has_keras_loop = self.ledger.has_keras_loop

    def run(self) -> None:
        self._forget_globals()
        self._walk_what_is_new(Ledger.START)

    def _forget_globals(self) -> None:
        """Any function may have run before the one that is walked."""
        scope = self.walk.frame.scope
        for function in self.ledger.functions:
            for name in facts(function.site.file, function.node).declared_names:
                if type(value := scope.slots.get(name)) is Const:
                    scope.slots[name] = _any_later_value(value)

    def _walk_what_is_new(self, start: tuple[int, ...], depth: int = 0) -> None:
        """Eager code goes first, since it may show how the graph code is really called."""
        first_function, first_class, first_graph_function, first_callable = start
        ledger = self.ledger
        classes = [each for each in ledger.classes[first_class:] if each.birth.site.node not in ledger.walked]
        ledger.walked.update(each.birth.site.node for each in classes)
        plain: list[tuple[Function, Class | None, str]] = [
            (each, None, "") for each in ledger.functions[first_function:]
        ]
        plain += [(function, cls, name) for cls in classes for name, function in methods(cls)]
        wrapped = {each.definition for each in ledger.graph_functions[first_graph_function:]}
        plain.sort(key=lambda entry: entry[0].name in self.referenced)
        later = []
        for function, cls, name in plain:
            if function in wrapped or function.name in self.referenced or (cls and self._is_hook(cls, name)):
                later.append((function, cls, name))
            else:
                self._walk_eagerly(function, cls, name, depth)
        for cls in classes:
            self._trace_methods(cls, depth)
        self._trace_functions(first_graph_function, first_callable, depth)
        seen = len(ledger.graph_functions), len(ledger.keras_callables)
        for function, cls, name in later:
            self._walk_eagerly(function, cls, name, depth)
        self._trace_functions(*seen, depth)

    def _trace_functions(self, first_graph_function: int, first_callable: int, depth: int) -> None:
        for function in self.ledger.graph_functions[first_graph_function:]:
            definition = function.definition
            is_method = definition is not None and definition is function.function and definition.is_method
            if (
                definition
                and not is_method
                and self.walk.file in (function.birth.site.file, definition.site.file)
            ):
                self._trace_function(function, depth)
        for callback, site, role in self.ledger.keras_callables[first_callable:]:
            definition = definition_of(callback)
            if definition and site.file is self.walk.file and self._keras_may_trace(definition):
                count = 1 if role == "Lambda layer" else 2
                self._trace_for_keras(
                    callback, site, f"Keras traces the {role}", depth, self._caller(callback, site, count)
                )

    @contextmanager
    def _entry(self, depth: int, budget: int) -> Iterator[None]:
        """Each entry starts from the same state. What it defines is walked before its writes are taken back."""
        walk = self.walk
        start = self.ledger.position
        checkpoint = walk.heap.checkpoint(walk.tick())
        walk.context, walk.steps_left = Context(is_speculative=True), budget
        yield
        if depth < 3:
            self._walk_what_is_new(start, depth + 1)
        self.ledger.truncate(start)
        walk.heap.undo(checkpoint)
        walk.updates.clear()

    def _walk_eagerly(self, function: Function, cls: Class | None, name: str, depth: int) -> None:
        if function.node in self.ledger.walked:
            return
        receiver = self._instance(cls) if cls else None
        if function.node in self.ledger.walked:
            return
        call = Call(function.site, rest=FROM_A_CALLER, has_unknown_keywords=True)
        member = cls.slots[name] if cls else None
        kind = member.kind if type(member) is Decorated else None
        if cls and receiver and kind != "staticmethod":
            call.positional = [cls if kind == "classmethod" else receiver]
        with self._entry(depth, ENTRY_BUDGET):
            self.walk.call(function, call)
        self.ledger.walked.add(function.node)

    def _instance(self, cls: Class) -> Instance:
        """The program's own instance, or else one with what `__init__` and `build` put on it."""
        if cls not in self.instances:
            walk, site = self.walk, cls.birth.site
            walk.context, walk.steps_left = Context(is_speculative=True), ENTRY_BUDGET
            made = instances.instantiate(
                walk, cls, Call(site, rest=FROM_A_CALLER, has_unknown_keywords=True), True
            )
            assert type(made) is Instance
            if made.role and defines(made, "build"):
                call_method(walk, made, "build", Call(site, rest=FROM_A_CALLER))
            for each in (made, *made.sublayers()):
                each.slots[BUILT] = Const(True) if each is made or not each.cls else UNKNOWN
            self._forget_attributes(made, cls)
            made.is_kept = True
            self.instances[cls] = made
        return self.instances[cls]

    def _forget_attributes(self, instance: Instance, cls: Class) -> None:
        """Any method may have run before the one that is walked."""
        known = [
            facts(function.site.file, function.node)
            for each in cls.lineage
            for name, function in methods(each)
            if name != "__init__"
        ]
        for key, value in list(instance.slots.items()):
            if type(value) is Const and any(key in each.stored_state for each in known):
                is_counter = scalar_kind(value) in ("int", "float") and any(
                    key in each.counted_state for each in known
                )
                instance.slots[key] = _any_later_value(value).marked([COUNTED] * is_counter)
            elif type(value) is Container and value.kind != "tuple" and not value.contents.values:
                items.forget_order(self.walk, value, UNKNOWN)

    def _is_hook(self, cls: Class, name: str) -> bool:
        return name in KERAS_HOOKS.get(instances.role_of(cls), ())

    def _trace_methods(self, cls: Class, depth: int) -> None:
        """Inherited ones too, since they may reach methods of this class."""
        has_own_code = any(name != "__init__" for name, _ in methods(cls))
        hooks = KERAS_HOOKS.get(instances.role_of(cls), {})
        members = {key: None for each in cls.lineage for key, value in each.slots.items() if type(key) is str}
        for name in (*hooks, *(each for each in members if each not in hooks)):
            is_own = name in cls.slots
            if (
                name not in members
                or not (is_own or has_own_code)
                or not (name in hooks or self._is_wrapped(cls, name))
            ):
                continue
            member = class_member(cls, name)
            definition = definition_of(member)
            if definition is None or (
                definition.node in self.ledger.traced and (is_own or self._is_covered(cls))
            ):
                continue
            if name in hooks and self._keras_may_trace(definition):
                self._trace_hook(self._instance(cls), name, hooks[name], definition, depth)
            elif type(member) is GraphFunction or type(getattr(member, "function", None)) is GraphFunction:
                self._trace_method(self._instance(cls), name, definition, depth)

    def _is_covered(self, cls: Class) -> bool:
        return all(
            function.node in self.ledger.traced for name, function in methods(cls) if name != "__init__"
        )

    def _is_wrapped(self, cls: Class, name: str) -> bool:
        return any(is_graph_method(each.slots[name]) for each in cls.lineage if name in each.slots)

    def _trace_method(self, instance: Instance, name: str, definition: Function, depth: int) -> None:
        member = instance.cls and class_member(instance.cls, name)
        if type(member) is Decorated and type(member.function) is GraphFunction:
            first = (
                []
                if member.kind == "staticmethod"
                else [instance.cls if member.kind == "classmethod" else instance]
            )
            self._trace_function(member.function, depth, [each for each in first if each])
        elif type(bound := read_attribute(self.walk, instance, name, definition.site)) is GraphFunction:
            self._trace_function(bound, depth, is_needed=True)

    def _trace_function(
        self, function: GraphFunction, depth: int, first: list[Value] | None = None, is_needed: bool = False
    ) -> None:
        definition = function.definition
        if function.traces or definition is None or definition.node in self.ledger.run_eagerly:
            return
        if is_true(self.walk.world.slots.get(tracing.RUNS_EAGERLY)) or (
            function.birth.site.node in self.ledger.presumed
            and not is_needed
            and definition.node in self.ledger.traced
        ):
            return
        self.ledger.presumed.add(function.birth.site.node)
        with self._entry(depth, STEP_BUDGET):
            call = Call(function.birth.site, first or [], rest=UNKNOWN, has_unknown_keywords=True)
            tracing.trace_for(self.walk, function, call, has_caller=False)

    def _keras_may_trace(self, function: Function) -> bool:
        ledger = self.ledger
        is_only_eager = function.node in ledger.run_eagerly and not self.has_keras_loop
        runs_eagerly = ledger.has_eager_keras or is_true(self.walk.world.slots.get(tracing.RUNS_EAGERLY))
        return self.walk.keras_traces and not is_only_eager and not runs_eagerly

    def _caller(self, callback: Value, site: Site, count: int) -> Callable[[], Value]:
        def call() -> Value:
            definition = definition_of(callback)
            if definition is None or definition.node in self.ledger.traced:
                return UNKNOWN
            with self.walk.within(replace(self.walk.context, autograph=self._is_keras2(site.file))):
                return self.walk.call(callback, self._tensors(site, count))

        return call

    def _is_keras2(self, file: CodeFile) -> bool:
        return self.walk.keras_version == 2 or "tf_keras" in file.source.text

    def _tensors(self, site: Site, count: int) -> Call:
        tensors: list[Value] = [Tensor(self.walk.context.graph, proof=Proof.NEST) for _ in range(count)]
        return Call(site, tensors, rest=UNKNOWN, has_unknown_keywords=True)

    def _trace_hook(self, owner: Instance, name: str, count: int, definition: Function, depth: int) -> None:
        site = definition.site if definition.site.file is self.walk.file else owner.birth.site

        def call() -> Value:
            is_update = owner.role == "Optimizer"
            arguments = (
                keras_objects.update_step_arguments(self.walk, site)
                if is_update
                else self._tensors(site, count)
            )
            return keras_layers.call_hook(self.walk, owner, name, arguments)

        self._trace_for_keras(owner, site, "under `fit`, `evaluate` and `predict`, Keras traces", depth, call)

    def _trace_for_keras(
        self, target: Value, site: Site, reason: str, depth: int, action: Callable[[], Value]
    ) -> None:
        with self._entry(depth, STEP_BUDGET):
            trace = Trace(self.walk.tick(), site, "keras", reason, target, self.walk.context)
            trace.is_keras2 = target.is_keras2 if type(target) is Instance else self._is_keras2(site.file)
            tracing.run_trace(self.walk, trace, action, autograph=False)


def is_graph_method(member: Value) -> bool:
    return type(member.function if type(member) is Decorated else member) is GraphFunction


def _any_later_value(value: Const) -> Value:
    kind = scalar_kind(value)
    return Scalar(kind) if kind else UNKNOWN
