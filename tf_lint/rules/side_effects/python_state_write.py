from __future__ import annotations

from tf_lint.analysis import naming
from tf_lint.analysis.context import Guard
from tf_lint.analysis.events import LibraryCall, Operation, Store
from tf_lint.analysis.marks import Mark, OldValue
from tf_lint.analysis.objects import Container, Variable, grows_from
from tf_lint.analysis.values import (
    UNKNOWN,
    Const,
    Scalar,
    Unknown,
    comes_from_graph,
    is_symbolic,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import new_variable
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.side_effects._trace_time import marks_of_op_name
from tf_lint.rules.wording import assign_method, each_run


class PythonStateWrite(Rule):
    code = "TF102"
    name = "python-state-write"
    yields_to = ("TF203",)
    evidence = (
        seen.RunsOnce(),
        seen.OUT_OF_SCOPE,
    )
    page = Page(
        summary="""
            Reports a global, nonlocal or attribute that graph code computes from its own old value, and a
            Python run-once flag around an update of a variable.
        """,
        why="""
            The statement runs only while tracing. A counter stays at the number of traces, and a running
            total of tensors never adds up and is left holding a symbolic tensor. A run-once flag is frozen
            too, so the update under it runs on every call.
        """,
        bad="""
            import tensorflow as tf

            steps = 0

            @tf.function
            def step(x):
                global steps
                steps += 1
                return 2 * x

            for row in tf.ones([3, 2]):
                step(row)
        """,
        good="""
            import tensorflow as tf

            steps = tf.Variable(0, trainable=False)

            @tf.function
            def step(x):
                steps.assign_add(1)
                return 2 * x

            for row in tf.ones([3, 2]):
                step(row)
        """,
        limits="""
            A plain store, such as `self.last = x`, is reported only once the tensor is used outside its
            trace (TF505). A change that the same trace takes back is left alone. So are counters in test
            files, those that number the names of ops, and those named for counting traces.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._name_sources: set[Mark] = set()
        self._operands: set[Mark] = set()
        """The marks of the graph's operands. A number among them is no count of traces, whatever its name."""
        self._flagged_updates: list[tuple[Guard, LibraryCall]] = []

    def on_store(self, event: Store) -> None:
        context, write = event.context, event.write
        if write is None or write.is_repeatable or type(event.old) is Variable:
            return
        written = event.assignment.value
        is_counter = scalar_kind(event.value) == "int" or (
            isinstance(event.value, Unknown) and written is not None and written.is_literal
        )
        if is_counter and event.site.file.is_test:
            return
        may_count_traces = is_counter and naming.records_traces(event.key)
        slot = OldValue(event.holder, event.key)
        name = event.site.text
        outcome = (
            ": it does not accumulate, and is left holding a symbolic tensor"
            if is_symbolic(event.value)
            else ""
        )
        self.report(
            event.assignment.statement,
            context,
            f"`{name}` is updated once, while tracing, not for each {each_run(context)}{outcome}",
            _remedy(event),
            unless=lambda: (
                write.is_made_once
                or write.is_put_back
                or slot in self._name_sources
                or (may_count_traces and slot not in self._operands)
            ),
            subject=name,
        )

    def on_operation(self, event: Operation) -> None:
        if comes_from_graph(event.left) or comes_from_graph(event.right):
            self._operands |= event.left.marks | event.right.marks

    def on_call(self, event: LibraryCall) -> None:
        call, context, variable = event.call, event.context, event.call.receiver
        self._name_sources |= marks_of_op_name(call)
        if type(variable) is not Variable or not call.method.startswith("assign") or not context.graph:
            return
        if variable.predates(context.graph) and not context.block("once"):
            for guard in context.guards:
                self._flagged_updates.append((guard, event))

    def finish(self) -> None:
        for guard, update in self._flagged_updates:
            switch = guard.switch
            is_flag = any(
                type(guard.trace.written.get(key, (None,))[0]) in (Const, Scalar) for key in guard.tested
            )
            if switch and is_flag and not guard.trace.effects.restores_at(switch):
                self.report(
                    switch,
                    update.context,
                    f"this run-once flag changes only while tracing, so `{update.site.callee.text}` runs "
                    f"for each {each_run(update.context)}",
                    # Without AutoGraph, an `if` cannot test a variable.
                    f"keep the flag in {new_variable(None, switch.tf)}, "
                    "or do the update once outside the graph code"
                    if update.context.autograph
                    else "do the update once, before the graph code first runs",
                    notes=[(update.site, "the update stays in the graph")],
                )


def _remedy(event: Store) -> str:
    name, value = event.site.text, event.value
    if scalar_kind(value) == "str" or type(value) is Container or grows_from(value, event.old or UNKNOWN):
        return f"return what is added, and update `{name}` in the caller"
    return (
        f"outside the graph code, make `{name}` {new_variable(event.holder, event.site.tf)}, "
        f"and update it with `{name}.{assign_method(event.assignment.operator)}(...)`"
    )
