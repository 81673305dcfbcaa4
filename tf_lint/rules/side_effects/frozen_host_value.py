from __future__ import annotations

from tf_lint.analysis import tables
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
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Change, Page, Rule, Suggestion
from tf_lint.rules.wording import each_run

_REPLACEMENTS = {
    "numpy.random.uniform": ("uniform", ("minval", "maxval")),
    "numpy.random.normal": ("normal", ("mean", "stddev")),
    "numpy.random.random": ("uniform", ()),
    "numpy.random.rand": ("uniform", ()),
    "numpy.random.randn": ("normal", ()),
    "random.random": ("uniform", ()),
    "random.uniform": ("uniform", ("minval", "maxval")),
    "random.gauss": ("normal", ("mean", "stddev")),
}
_NUMPY_KEYWORDS = {"low": "minval", "high": "maxval", "loc": "mean", "scale": "stddev", "size": "size"}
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
        is_op = tables.op(call.name) is not None or type(call.receiver) in (Variable, TensorArray)
        if is_op or any(map(is_symbolic, call.values)) or is_symbolic(event.result):
            is_stateful = "stateless" not in call.name and not call.name.startswith("keras.")
            used = [
                each
                for name, each in call.named()
                if name not in _LABELS and not (name == "seed" and is_stateful)
            ]
            if call.name != "print" and not call.name.startswith(
                ("Logger.", "logging.", "str.", "list.", "dict.")
            ):
                self._feeds(call.receiver, *used)

    def on_operation(self, event: Operation) -> None:
        if any(
            isinstance(each, Tensor | Variable) or comes_from_graph(each)
            for each in (event.left, event.right)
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
        replacement = _replacement(draw)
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
            fix=Suggestion(f"Use `{tf}.random`", "unsafe", [Change.replace(site, replacement or "")])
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


def _replacement(draw: HostValue) -> str | None:
    """The same draw from `tf.random`, for the plain calls where that is evident."""
    arguments = draw.site.arguments()
    if draw.name not in _REPLACEMENTS or any(each.starred for each in arguments):
        return None
    function, names = _REPLACEMENTS[draw.name]
    start = f"{draw.site.tf}.random.{function}"
    if draw.name.endswith(("rand", "randn")):
        return f"{start}([{', '.join(each.value.code for each in arguments)}])"
    slots = [*names, "size"]
    given = {}
    for position, argument in enumerate(arguments):
        name = (
            _NUMPY_KEYWORDS.get(argument.keyword.text)
            if argument.keyword
            else slots[min(position, len(slots) - 1)]
        )
        if name not in slots:
            return None
        given[name] = argument.value
    size = given.pop("size", None)
    if (
        size is not None
        and not size.is_sequence
        and not size.code.isdigit()
        and not size.code.endswith(".shape")
    ):
        return None
    shape = (
        "[]"
        if size is None
        else size.code
        if size.code.endswith(".shape")
        else f"[{size.code.strip('[]')}]"
        if size.code.startswith("[")
        else f"[{size.code}]"
    )
    in_order = list(given) == list(names[: len(given)])
    return (
        f"{start}({', '.join([shape, *(v.code if in_order else f'{k}={v.code}' for k, v in given.items())])})"
    )
