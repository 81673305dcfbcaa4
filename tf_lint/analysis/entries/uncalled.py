"""Libraries have no driver, so what nobody in sight calls is walked too.

This decides what, and in which order.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import libcst as cst

from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.entries import presumed, stand_ins
from tf_lint.analysis.entries.graph_reach import a_graph_may_reach
from tf_lint.analysis.entries.handlers import Handlers, serve
from tf_lint.analysis.entries.library_user import use_as_library
from tf_lint.analysis.limits import SkipReason
from tf_lint.analysis.objects import (
    Class,
    Decorated,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    definition_of,
)
from tf_lint.analysis.syntax import referenced_names
from tf_lint.analysis.values import UNKNOWN, Value
from tf_lint.analysis.walk.attributes import class_member
from tf_lint.analysis.walk.dead_code import pass_over
from tf_lint.analysis.walk.definitions import methods
from tf_lint.analysis.walk.entry_points import EntryPoints
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.trials import trial


class Uncalled:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._entry_points = walk.entry_points
        self._instances = dict(walk.entry_points.instances)
        self._referenced = referenced_names(walk.file.code)
        self._handlers = Handlers(walk.file)
        self._presumed: set[tuple[cst.CSTNode, cst.CSTNode]] = set()
        self._walked_by_program = frozenset(walk.entry_points.walked)
        self._unreached_hooks: dict[Trace, Function] = {}
        """The presumed traces of hooks that no graph of the program could reach."""
        self._depth = 0

    def run(self) -> None:
        self._pass_over_ruled_out()
        stand_ins.forget_globals(self._walk)
        self._walk_what_is_new(EntryPoints.START)
        # A function that was walked after the hook may have shown that it is run eagerly.
        self._entry_points.refuted.update(
            trace
            for trace, hook in self._unreached_hooks.items()
            if hook.node in self._entry_points.eager_hooks
        )
        if self._walk.options.library and not self._walk.file.is_test:
            use_as_library(self._walk, self._instance)

    def _pass_over_ruled_out(self) -> None:
        """Walks as dead code each function that the program names and never reaches."""
        for function in list(self._entry_points.ruled_out):
            if (definition := definition_of(function)) and definition.node not in self._entry_points.walked:
                call = stand_ins.unknown_call(definition.site)
                pass_over(self._walk, partial(self._walk.call, function, call))

    def _walk_what_is_new(self, start: tuple[int, ...]) -> None:
        """Walks new definitions. Callers go first, since they show what their callees' arguments are."""
        entry_points = self._entry_points
        first_function, first_class, first_graph_function, first_callable = start
        classes = [
            cls
            for cls in entry_points.classes[first_class:]
            if cls.allocation.site.node not in entry_points.walked
        ]
        entry_points.walked.update(cls.allocation.site.node for cls in classes)
        functions = entry_points.functions[first_function:] + [
            method for cls in classes for _, method in methods(cls)
        ]
        wrapped = {wrapper.definition for wrapper in entry_points.graph_functions[first_graph_function:]}

        for function in functions:
            if function.name not in self._referenced and function not in wrapped and not _is_hook(function):
                self._walk_eagerly(function)
        for cls in classes:
            self._trace_methods(cls)
        self._trace_functions(first_graph_function, first_callable)
        traced_so_far = len(entry_points.graph_functions), len(entry_points.keras_callables)
        for function in functions:
            self._walk_eagerly(function)
        self._trace_functions(*traced_so_far)

    @contextmanager
    def _entry(self, target: HeapObject) -> Iterator[None]:
        """Walks one entry point, then whatever it has defined, and then undoes its writes for the next."""
        walk, start = self._walk, self._entry_points.position
        with trial(walk, Context(is_speculative=True, answers=target.allocation.context.answers)):
            walk.budget.renew(is_uncalled=True)
            if definition := definition_of(target):
                for name, value in self._entry_points.replaced.get(definition.node, {}).items():
                    walk.heap.write(definition.closure, name, value)
            yield
            if self._depth >= walk.limits.definition_depth:
                for function in self._entry_points.functions[start[0] :]:
                    if function.node not in self._entry_points.walked:
                        walk.note_skip(function.heading, SkipReason.DEFINITION_DEPTH)
            elif self._entry_points.position != start:
                self._depth += 1
                self._walk_what_is_new(start)
                self._depth -= 1

    def _instance(self, cls: Class) -> Instance:
        if cls not in self._instances:
            self._instances[cls] = stand_ins.make_instance(self._walk, cls)
        return self._instances[cls]

    def _walk_eagerly(self, function: Function) -> None:
        if (
            function.site.file.is_plain_test(function.name, function.node.body)
            and not self._walk.options.graph_decorators
        ):
            self._walk.note_skip(function.heading, SkipReason.PLAIN_TEST)
            return
        cls, walked = function.owner if function.is_method else None, self._entry_points.walked
        member = cls.slots.get(function.name) if cls else None
        kind = member.kind if type(member) is Decorated else None
        receivers: list[Value] = []
        if cls and kind != "staticmethod" and function.node not in walked:
            receivers = [cls if kind == "classmethod" else self._instance(cls)]
        if function.node not in walked:  # making the instance may have walked it
            with self._entry(function):
                if registration := self._handlers.registration(function):
                    serve(self._walk, function, registration, receivers)
                else:
                    self._walk.call(function, stand_ins.unknown_call(function.site, *receivers))
            walked.add(function.node)

    def _trace_methods(self, cls: Class) -> None:
        """Traces Keras's hooks and the decorated methods. An inherited one too, if it may reach ours."""
        hooks = presumed.keras_hooks(cls)
        decorated = (
            key
            for ancestor in cls.lineage
            for key, value in ancestor.slots.items()
            if _is_graph_method(value)
        )
        for name in dict.fromkeys((*hooks, *map(str, decorated))):
            member = class_member(cls, name) or UNKNOWN
            definition = definition_of(member)
            wanted = (
                [definition] if name in cls.slots else [f for key, f in methods(cls) if key != "__init__"]
            )
            if definition is None or all(
                function and function.node in self._entry_points.traced for function in wanted
            ):
                continue
            if (
                name in hooks
                and presumed.keras_may_trace(self._walk, definition)
                and presumed.takes_tensors(definition)
            ):
                instance = self._instance(cls)
                if presumed.keras_may_trace(self._walk, definition):  # its constructor may have said no
                    is_unreached = not a_graph_may_reach(self._walk, definition)
                    with self._entry(definition):
                        trace = presumed.trace_hook(self._walk, instance, name, hooks[name], definition)
                    if is_unreached and not instance.is_layer:
                        self._unreached_hooks[trace] = definition
            elif _is_graph_method(member) and presumed.is_traced_when_called(self._walk, definition):
                instance = self._instance(cls)
                with self._entry(definition):
                    presumed.trace_method(self._walk, instance, name, member)

    def _is_traced(self, wrapper: GraphFunction, definition: Function) -> bool:
        """A trace whose function was skipped, or that may never happen, has shown the rules nothing."""
        entry_points = self._entry_points
        is_walked = definition.node in entry_points.traced or definition.node in entry_points.traced_if_alive
        return is_walked and wrapper in entry_points.traced_wrappers

    def _trace_functions(self, first_graph_function: int, first_callable: int) -> None:
        walk = self._walk
        for function in self._entry_points.graph_functions[first_graph_function:]:
            definition, site = function.definition, function.allocation.site
            if (
                definition is None
                or self._is_traced(function, definition)
                # It is optional, and the program calls the function only where the option is off.
                or (function.allocation.context.answers and definition.node in self._walked_by_program)
                or (definition is function.function and definition.is_method)
            ):
                continue
            is_new = (site.node, definition.node) not in self._presumed
            if (
                is_new
                and walk.file in (site.file, definition.site.file)
                and presumed.is_traced_when_called(self._walk, definition)
            ):
                self._presumed.add((site.node, definition.node))
                with self._entry(function):
                    presumed.trace_function(walk, function)
        for callback, site, role in self._entry_points.keras_callables[first_callable:]:
            definition = definition_of(callback)
            is_new = definition is not None and definition.node not in self._entry_points.traced
            if (
                definition
                and is_new
                and site.file is walk.file
                and presumed.keras_may_trace(walk, definition)
            ):
                with self._entry(definition):
                    presumed.trace_callable(walk, callback, site, role)


def _is_hook(function: Function) -> bool:
    return (
        function.owner is not None
        and function.is_method
        and function.name in presumed.keras_hooks(function.owner)
    )


def _is_graph_method(member: Value) -> bool:
    return type(member.function if type(member) is Decorated else member) is GraphFunction
