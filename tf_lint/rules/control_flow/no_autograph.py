from __future__ import annotations

from tf_lint.analysis.context import Context, Invocation, Trace
from tf_lint.analysis.events import Condition, Event, Iteration, Jump, LibraryCall
from tf_lint.analysis.lineage import upstream
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.shapes import rankless_origin
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import (
    Dataset,
    DatasetIterator,
    Op,
    Value,
    is_dynamic,
    is_false,
    is_one_symbolic,
    op_of,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_RANK = Names("tf: rank")
_SQUEEZE = Names("tf: squeeze")
_TESTS = Names("tf: equal not_equal less less_equal greater greater_equal logical_not")


class NoAutograph(Rule):
    code = "TF308"
    name = "no-autograph"
    raises = ("OperatorNotAllowedInGraphError",)
    calls = Names("range")
    evidence = (
        seen.Telltale("OperatorNotAllowedInGraphError", "as a Python `bool`"),
        seen.Raises("OperatorNotAllowedInGraphError", "Iterating over"),
        seen.Raises("TypeError", seen.SYMBOLIC),
    )
    page = Page(
        summary="Reports an `if`, `while` or `for` on a tensor where AutoGraph is off.",
        why="""
            Without AutoGraph, Python itself needs the tensor's value, and TensorFlow raises
            `OperatorNotAllowedInGraphError`. Keras 3 traces `call`, `train_step`, losses and schedules
            without it, even inside your own `tf.function`. Nor does it reach constructors, properties,
            generators, or a callback of `map` or `tf.while_loop` that is defined outside the graph code.
            `tf.map_fn` and `tf.data` convert their callbacks themselves, but not under `autograph=False` or
            in a step of Keras 3.
        """,
        bad="""
            import keras
            import numpy as np
            import tensorflow as tf

            class Limit(keras.layers.Layer):
                def call(self, x):
                    if tf.reduce_max(x) > 1.0:
                        x = x / 2.0
                    return x

            keras.Sequential([keras.Input([2]), Limit()]).predict(np.ones((4, 2)), verbose=0)
        """,
        good="""
            import keras
            import numpy as np
            import tensorflow as tf

            class Limit(keras.layers.Layer):
                def call(self, x):
                    return tf.where(tf.reduce_max(x) > 1.0, x / 2.0, x)

            keras.Sequential([keras.Input([2]), Limit()]).predict(np.ones((4, 2)), verbose=0)
        """,
        limits="""
            A layer or schedule that nobody in sight uses is taken to be traced, unless the program runs
            it eagerly, or trains eagerly, and traces nothing that could reach it.

            Keras 2 converts `call`, though not a `Lambda`'s function or an activation. So the
            rest is reported only where the project is known to use Keras 3.

            With `--library`, a user is presumed to trace with AutoGraph off only for a test of `tf.rank`,
            which needs no branch in the graph. Other code may rely on its caller's AutoGraph.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._before_raise: set[Site] = set()
        """The tests that lead to a `raise`, where TF307 reports the mistake."""

    def on_condition(self, event: Condition) -> None:
        if not event.on_tensor or event.construct not in ("if", "while", "expression"):
            return
        tf = event.site.tf
        if not _compares_ranks(event.value):
            remedy = f"`{tf}.while_loop`" if event.construct == "while" else f"`{tf}.where` or `{tf}.cond`"
            self._check(event, "test", remedy)
        elif _has_only_a_users_autograph(event.context):
            self.report(
                event.site,
                event.context,
                f"`{tf}.rank` is a tensor, so this test raises for a caller that has AutoGraph off",
                "use the static rank, as in `x.shape.rank`",
                unless=lambda: event.site in self._before_raise,
            )
        else:
            self._check(event, "test", "the static rank, as in `x.shape.rank`")

    def on_jump(self, event: Jump) -> None:
        if event.kind == "raise" and (branch := event.context.tensor_branch):
            self._before_raise.add(branch.site)

    def on_iteration(self, event: Iteration) -> None:
        if event.construct == "for" and (
            is_one_symbolic(event.value) or isinstance(event.value, Dataset | DatasetIterator)
        ):
            self._check(event, "loop over", f"`{event.site.tf}.while_loop` or `{event.site.tf}.map_fn`")

    def on_call(self, event: LibraryCall) -> None:
        if any(map(is_dynamic, event.call.positional)):
            self._check(event, "count to", f"`{event.site.tf}.while_loop`")

    def _check(self, event: Event, verb: str, remedy: str) -> None:
        context = event.context
        if context.graph and not context.autograph:
            help = f"use {remedy}, or move this into a function of its own under `@{event.site.tf}.function`"
            if any(trace.kind == "keras" and not trace.keras.uses_autograph for trace in context.all(Trace)):
                help += " if it uses no weights"  # `fit` finds no gradients for those
            self.report(
                event.site,
                context,
                f"{_cause(context)}, so Python cannot {verb} a tensor here: this raises while tracing",
                help,
            )


def _has_only_a_users_autograph(context: Context) -> bool:
    """Whether it is library code that no `tf.function` or Dataset of the library's own converts."""
    is_presumed = context.autograph and context.block("presumed") is not None
    return is_presumed and all(trace.call_site is None and not trace.wrapper for trace in context.all(Trace))


def _compares_ranks(test: Value) -> bool:
    op = op_of(test)
    if op is None or op.name not in _TESTS or not op.inputs:
        return False
    return all(_is_static_rank(side) or _compares_ranks(side) for side in op.inputs)


def _is_static_rank(value: Value) -> bool:
    """Whether it is a `tf.rank` that a shape could tell as well. That of a decoded image cannot."""
    op = op_of(value)
    if op is None or op.name not in _RANK or any(rankless_origin(shape_of(each)) for each in op.inputs):
        return False
    return not any(map(_squeezes_any_axis, upstream(op.inputs)))


def _squeezes_any_axis(op: Op) -> bool:
    """It drops each axis whose size happens to be 1, so the data decides the rank."""
    return op.name in _SQUEEZE and op.call is not None and not op.call.given("axis")


def _cause(context: Context) -> str:
    trace = context.innermost(Trace)
    owners = (running.receiver for running in context.all(Invocation) if trace and running.time > trace.time)
    keras_owner = next((owner for owner in owners if type(owner) is Instance and owner.role), None)
    if trace and trace.wrapper and is_false(trace.wrapper.options.get("autograph")):
        return "AutoGraph is switched off"
    tracer = keras_owner or (trace if trace and trace.kind == "keras" else None)
    if tracer is None:
        return "AutoGraph does not convert this function"
    keras = tracer.keras
    return f"{'Keras' if keras.uses_autograph else keras.name} traces this without AutoGraph"
