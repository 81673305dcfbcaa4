from __future__ import annotations

from tf_lint.analysis import tables
from tf_lint.analysis.context import Context, Loop, Trace
from tf_lint.analysis.events import Build, LibraryCall
from tf_lint.analysis.exports import tracked_by
from tf_lint.analysis.lineage import BUILT_FOR, has_known_wiring, is_followed
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.values import TRUE, Value, is_true
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.variables._creation import makes_variable, new_owner


class SharedStepFunction(Rule):
    code = "TF204"
    name = "shared-step-function"
    raises = ("ValueError",)
    watches_eager_code = True
    evidence = (
        seen.Raises("ValueError", seen.SECOND_VARIABLE, "through"),
        seen.Telltale("ValueError", "optimizer can only be called for the variables it was", "later"),
    )
    page = Page(
        summary="""
            Reports a `tf.function` that, after its first trace, meets an optimizer or model which has yet
            to make its variables, and an optimizer that is compiled into a second model.
        """,
        why="""
            Only the first trace of a `tf.function` may make variables. A second Adam, or a second unbuilt
            model, causes a new trace and makes its variables there, so TensorFlow raises `ValueError`.

            An optimizer, too, makes its variables only once: for the weights of the first model that it
            trains. If it is compiled into a second model with other weights, that one's `fit` raises.
        """,
        bad="""
            import keras
            import tensorflow as tf

            @tf.function
            def step(weight, optimizer):
                optimizer.apply_gradients([(tf.ones([]), weight)])

            step(tf.Variable(1.0), keras.optimizers.Adam())
            step(tf.Variable(1.0), keras.optimizers.Adam())
        """,
        good="""
            import keras
            import tensorflow as tf

            def step(weight, optimizer):
                optimizer.apply_gradients([(tf.ones([]), weight)])

            first_step, second_step = tf.function(step), tf.function(step)
            first_step(tf.Variable(1.0), keras.optimizers.Adam())
            second_step(tf.Variable(1.0), keras.optimizers.Adam())
        """,
        limits="""
            Both calls must be in sight. An object that was handed to code out of sight is taken to be
            built. A shared optimizer is reported on Keras 3, if both models use Keras's own `train_step`.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._compilations: dict[Value, LibraryCall] = {}

    def on_build(self, event: Build) -> None:
        self._check(event.context, event.instance)

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        block = event.context.block("once") if event.context.trace and makes_variable(event) else None
        if block and type(block.owner) is Instance:
            self._check(event.context, block.owner)
        elif call.name == "Model.compile":
            self._compilations[call.receiver] = event
        elif call.name in ("Model.fit", "Model.train_on_batch") and type(call.receiver) is Instance:
            self._check_optimizer(event, call.receiver)

    def _check_optimizer(self, training: LibraryCall, model: Instance) -> None:
        optimizer, compiled = model.slots.get("optimizer"), self._compilations.get(model)
        if type(optimizer) is not Instance or optimizer.cls or optimizer.keras.has_lazy_optimizers:
            return
        first = optimizer.slots.get(BUILT_FOR)
        if type(first) is not Instance or compiled is None or compiled.call.get("optimizer") is not optimizer:
            return
        if is_followed(optimizer, training.context) and _trains_other_weights(model, first):
            self.report(
                compiled.site,
                compiled.context,
                f"this `{optimizer.name}` is built for the weights of another model: "
                "training this one raises `ValueError`",
                "make a new optimizer for each model",
                notes=[
                    (first.allocation.site, "it first trains the model that is made here"),
                    (training.site, "this raises"),
                ],
                raised_in=training.context,
            )

    def _check(self, context: Context, builder: Instance) -> None:
        trace = context.trace
        if trace is None or trace.wrapper is None or trace.is_first or trace.call_site is None:
            return
        if any(inner.wrapper and inner.is_first for inner in context.all(Trace)):
            return  # an inner `tf.function` may make them in its own first trace
        if any(loop.kind == "dataset" for loop in context.all(Loop)):
            return  # the body of such a loop is traced apart, and may make variables
        if not builder.predates(trace) or new_owner(context):
            return
        is_optimizer = builder.role == "Optimizer"
        self.report(
            trace.call_site,
            trace.origin,
            f"`{trace.wrapper.name}` has been traced before, so this `{builder.name}` may not make its "
            "variables in it: TensorFlow raises `ValueError`",
            (
                "call `optimizer.build(variables)` first"
                if is_optimizer
                else "build the model first, with `keras.Input` or one eager call"
            )
            + f", or make one `{trace.site.tf}.function` for each",
            notes=[(builder.allocation.site, "it is made here, and not yet built")],
            traced=trace.wrapper.definition,
        )


def _trains_other_weights(model: Instance, first: Instance) -> bool:
    if model is first or (model.cls and (model.cls.has_unknown_base or model.cls.defines_any("train_step"))):
        return False
    known = tracked_by([first])
    if not all(map(has_known_wiring, known.instances)):
        return False
    parts = [model, *model.sublayers()]
    frozen = (part for part in parts if not is_true(part.slots.get("trainable", TRUE)))
    left_out = known.allocations | {each.allocation for part in frozen for each in (part, *part.sublayers())}
    return any(
        _has_own_weights(part) and (known.is_complete or not part.has_escaped)
        for part in parts
        if part.allocation not in left_out
    )


def _has_own_weights(part: Instance) -> bool:
    if part.is_unbuilt or part.api == "keras.layers.Normalization":  # none of the latter's weights trains
        return False
    return part.call.name.startswith("keras.applications.") or tables.layer_state(part.api) == "weights"
