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
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    Const,
    Tensor,
    TensorArray,
    Value,
    comes_from_graph,
    is_symbolic,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import unless_compiled
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.fixes.callers import by_site, withhold_disputed_fixes
from tf_lint.rules.fixes.tensor_uses import TensorUses, common_need, written_dtype
from tf_lint.rules.side_effects._graph_draws import graph_draw, has_plain_arguments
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
            stateful op are left alone. The fix is unsafe, since it gives other numbers. It is offered
            only if every use of the value takes a tensor, all of one dtype.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._uses = TensorUses()
        self._draws: dict[Site, HostValue] = {}
        self._unusual_draws: set[Site] = set()

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if event.context.trace is None:
            return
        self._uses.note(event)
        if not has_plain_arguments(call):
            self._unusual_draws.add(event.site)
        if call.name.startswith("keras.random.") and tables.op(call.name):
            self._check_keras_seed(event)
        self._feeds(*_computed_with(call, event.result))

    def on_operation(self, event: Operation) -> None:
        self._uses.note(event)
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
        self._draws[site] = draw
        if draw.name.startswith(("time", "datetime")):
            help = unless_compiled(
                context,
                f"pass the time in as a tensor, or use `{tf}.timestamp()`",
                "pass the time in as a tensor",
            )
        else:
            help = f"draw it with `{tf}.random`, in the dtype that it meets, and use it only in ops"
        self.report(
            site,
            context,
            f"`{site.callee.text}` runs once, while tracing: every {each_run(context)} gets the same value",
            help,
            unless=lambda: context.is_set_up,
        )

    def finish(self) -> None:
        for site, reports in by_site(self.reports).items():
            draw = self._draws.get(site)
            if not (draw and (replacement := self._replacement(draw))):
                continue
            is_fixable = draw.name.startswith("numpy.") and site.tensorflow
            change = edits.replace(site, replacement) if is_fixable else []
            for report in reports:
                report.help = f"draw it in the graph with `{' '.join(replacement.split())}`"
                report.fix = Suggestion(f"Use `{site.tf}.random`", "unsafe", change) if change else None
        withhold_disputed_fixes(self.reports)

    def _replacement(self, draw: HostValue) -> str | None:
        site, tf, plain = draw.site, draw.site.tf, graph_draw(draw)
        if plain is None or site in self._unusual_draws:
            return None
        need = common_need(self._uses.needs([site], is_float=True))
        if need is None or need.is_size:
            return None
        if need.partner is None and need.dtype in (None, "float32"):
            return plain
        is_scalar = plain.partition("(")[2].startswith("[]")
        if is_scalar and "int" in (need.dtype or ""):
            return None  # TensorFlow casts an array to integers, but refuses a float: a cast would hide that
        dtype = written_dtype(need, site, tf)
        return dtype and f"{tf}.cast({plain}, {dtype})"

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
    """Returns the arguments that reach the graph, as opposed to naming an op or seeding a stateful one."""
    is_op = tables.op(call.name) is not None or type(call.receiver) in (Variable, TensorArray)
    handles_tensors = any(map(is_symbolic, (*call.values, result))) and not call.name.startswith(_ONLY_PYTHON)
    if not is_op and not handles_tensors:
        return []
    ignored = _LABELS if "stateless" in call.name or call.name.startswith("keras.") else (*_LABELS, "seed")
    return [call.receiver, *(argument.value for argument in call.arguments if argument.name not in ignored)]
