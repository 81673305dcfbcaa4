from __future__ import annotations

import re

from tf_lint.analysis.context import Guard, Trace
from tf_lint.analysis.events import Formatting, LibraryCall, Store
from tf_lint.analysis.marks import OldValue
from tf_lint.analysis.objects import Function, GraphFunction, HeapObject, Instance, Variable
from tf_lint.analysis.values import Const, OneOf, Scalar, is_symbolic, scalar_kind
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Report, Rule
from tf_lint.rules.wording import each_run

# Storing one of these again changes nothing, so once is as good as every time.
_IDEMPOTENT = re.compile(
    r"([\w.]+\.)?(cast|convert_to_tensor\w*|constant|identity|reshape|float|int|list|tuple)\("
)
_TRACE_COUNTER = re.compile(r"(re)?trac(e|ing)s?_?(count|counter|cnt)|(n|num)_?(re)?traces|^_?(re)?traces$")
_ID = re.compile(r"(^|_)u?id$")
_OPPOSITES = {"+": "-", "-": "+"}


class PythonStateWrite(Rule):
    code = "TF102"
    name = "python-state-write"
    yields_to = ("TF203",)
    evidence = (
        seen.RunsOnce(),
        seen.Raises("TypeError|InaccessibleTensorError", seen.OUT_OF_SCOPE, "origin"),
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

            steps = tf.Variable(0)

            @tf.function
            def step(x):
                steps.assign_add(1)
                return 2 * x

            for row in tf.ones([3, 2]):
                step(row)
        """,
        limits="""
            A plain store, such as `self.last = x`, is reported only once the tensor is used outside its
            trace (TF505). Counters in test files, and those named for counting traces, are left alone.
        """,
    )

    def __init__(self, reports: list[Report]) -> None:
        super().__init__(reports)
        self._steps: set[tuple[Trace, HeapObject, str, str | None]] = set()
        self._name_sources: set[OldValue] = set()
        self._flagged_updates: list[tuple[Guard, LibraryCall]] = []

    def on_store(self, event: Store) -> None:
        context, trace, operator = event.context, event.context.trace, event.assignment.operator
        if not (trace and event.is_update and event.holder.predates(trace)) or not _accumulates(event):
            return
        is_counter = scalar_kind(event.value) == "int"
        if is_counter and (event.site.file.is_test or _TRACE_COUNTER.search(event.key.lower())):
            return
        self._steps.add((trace, event.holder, event.key, operator))
        slot = OldValue(event.holder, event.key)
        undoing = trace, event.holder, event.key, _OPPOSITES.get(operator or "", "")
        name, tf = event.site.text, event.site.tf
        outcome = (
            ": it does not accumulate, and is left holding a symbolic tensor"
            if is_symbolic(event.value)
            else ""
        )
        update = {"+": "assign_add", "-": "assign_sub"}.get(operator or "", "assign")
        self.report(
            event.assignment.statement,
            context,
            f"`{name}` is updated once, while tracing, not for each {each_run(context)}{outcome}",
            f"make `{name}` a `{tf}.Variable` outside the graph code, "
            f"and update it with `{name}.{update}(...)`",
            unless=lambda: context.is_set_up or undoing in self._steps or slot in self._name_sources,
            subject=name,
        )

    def on_formatting(self, event: Formatting) -> None:
        # An id that goes into a name is meant to change once for each op that is traced.
        self._name_sources.update(
            mark for mark in event.value.marks_of(OldValue) if _ID.search(str(mark.key))
        )

    def on_call(self, event: LibraryCall) -> None:
        context, variable = event.context, event.call.receiver
        if type(variable) is not Variable or not event.call.method.startswith("assign") or not context.graph:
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
            if switch and is_flag:
                self.report(
                    switch,
                    update.context,
                    f"this run-once flag changes only while tracing, so `{update.site.callee.text}` runs "
                    f"for each {each_run(update.context)}",
                    f"keep the flag in a `{switch.tf}.Variable`, "
                    "or do the update once outside the graph code",
                    notes=[(update.site, "the update stays in the graph")],
                )


def _accumulates(event: Store) -> bool:
    value, written = event.value, event.assignment.value
    if (
        isinstance(value, Variable | Instance | Function | GraphFunction | OneOf)
        or type(event.old) is Variable
    ):
        return False
    if event.assignment.operator:
        return True
    return written is not None and not written.is_choice and not _IDEMPOTENT.match(written.text)
