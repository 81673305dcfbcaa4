from __future__ import annotations

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import (
    Condition,
    GraphCall,
    Indexing,
    Iteration,
    LibraryCall,
    Operation,
    TraceEnd,
)
from tf_lint.analysis.marks import HostValue
from tf_lint.analysis.objects import Container, Variable, leaves
from tf_lint.analysis.values import (
    Const,
    Tensor,
    TensorArray,
    Value,
    comes_from_graph,
    is_symbolic,
    scalar_kind,
)
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.side_effects._graph_draws import graph_draw
from tf_lint.rules.wording import each_run

_ONLY_PYTHON = ("print", "Logger.", "logging.", "absl.", "str.", "list.", "dict.")
_LABELS = ("name", "scope", "shared_name", "message")


class FrozenHostValue(Rule):
    code = "TF104"
    name = "frozen-host-value"
    fix = "unsafe"
    evidence = (seen.ConstantSeed(), seen.RunsOnce())
    page = Page(
        summary="""
            Reports a value from `random`, `numpy.random`, the clock or `uuid` that feeds the computation or
            a branch in graph code, and `keras.random` with an integer seed.
        """,
        why="""
            Python draws the value once, while tracing, and it becomes a constant of the graph. Every call,
            every element of a Dataset and every batch gets the same one, and nothing raises.
        """,
        bad="""
            import numpy as np
            import tensorflow as tf

            @tf.function
            def jitter(x):
                return x + np.random.uniform(-0.1, 0.1)

            for row in tf.ones([3, 2]):
                jitter(row)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def jitter(x):
                return x + tf.random.uniform([], -0.1, 0.1)

            for row in tf.ones([3, 2]):
                jitter(row)
        """,
        limits="""
            A generator that is seeded on the spot, a value that only names something, and the `seed=` of a
            stateful op are left alone. The fix is unsafe: it gives a float32 tensor, and other numbers.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if event.context.trace is None:
            return
        if call.name.startswith("keras.random.") and tables.op(call.name):
            self._check_keras_seed(event)
        self._feeds(*_computed_with(call, event.result))

    def on_operation(self, event: Operation) -> None:
        if any(
            isinstance(side, Tensor | Variable) or comes_from_graph(side)
            for side in (event.left, event.right)
        ):
            self._feeds(event.left, event.right)

    def on_indexing(self, event: Indexing) -> None:
        if isinstance(event.target, Tensor | Variable | Container):
            self._feeds(*event.indices)

    def on_condition(self, event: Condition) -> None:
        if event.construct != "assert":
            self._feeds(event.value)

    def on_iteration(self, event: Iteration) -> None:
        if event.construct == "for":
            self._feeds(event.value)

    def on_trace_end(self, event: TraceEnd) -> None:
        self._feeds(event.trace.result)

    def on_graph_call(self, event: GraphCall) -> None:
        if event.context.trace:
            self._feeds(*event.call.values)

    def _feeds(self, *values: Value) -> None:
        for value in values:
            for leaf in leaves(value):
                for mark in leaf.marks_of(HostValue):
                    self._report_draw(mark)

    def _report_draw(self, draw: HostValue) -> None:
        site, context, tf = draw.site, draw.context, draw.site.tf
        replacement = graph_draw(draw)
        if replacement:
            help = f"draw it in the graph with `{replacement}`"
        elif draw.name.startswith(("time", "datetime")):
            help = f"use `{tf}.timestamp()`, or pass the time in as a tensor"
        else:
            help = f"draw it in the graph with `{tf}.random`, or pass it in as a tensor"
        is_fixable = (
            replacement
            and site.file.tensorflow_name
            and draw.name.startswith("numpy.")
            and not site.is_followed_by_dot
        )
        self.report(
            site,
            context,
            f"`{site.callee.text}` runs once, while tracing: every {each_run(context)} gets the same value",
            help,
            fix=Suggestion(f"Use `{tf}.random`", "unsafe", edits.replace(site, replacement or ""))
            if is_fixable
            else None,
            unless=lambda: context.is_set_up,
        )

    def _check_keras_seed(self, event: LibraryCall) -> None:
        if scalar_kind(event.call.get("seed")) == "int" and type(event.call.get("seed")) is Const:
            self.report(
                event.site,
                event.context,
                f"with an integer seed, `{event.site.callee.text}` is stateless: every "
                f"{each_run(event.context)} gets the same numbers",
                "make a `keras.random.SeedGenerator` once, outside the graph code, and pass that as `seed`",
                unless=lambda: event.context.is_set_up,
            )


def _computed_with(call: Call, result: Value) -> list[Value]:
    """The arguments that reach the graph, as opposed to naming an op or seeding a stateful one."""
    is_op = tables.op(call.name) is not None or type(call.receiver) in (Variable, TensorArray)
    handles_tensors = any(map(is_symbolic, (*call.values, result))) and not call.name.startswith(_ONLY_PYTHON)
    if not is_op and not handles_tensors:
        return []
    ignored = _LABELS if "stateless" in call.name or call.name.startswith("keras.") else (*_LABELS, "seed")
    return [call.receiver, *(argument.value for argument in call.arguments if argument.name not in ignored)]
