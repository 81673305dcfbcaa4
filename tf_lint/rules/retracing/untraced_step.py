from __future__ import annotations

from dataclasses import replace
from math import prod

from tf_lint.analysis.context import Block, Context, Invocation, Loop, Region
from tf_lint.analysis.events import GraphCall, LibraryCall, Wrap
from tf_lint.analysis.objects import Instance, definition_of
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Value
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_LEAST_PASSES = 100


class UntracedStep(Rule):
    code = "TF409"
    name = "untraced-step"
    severity = "warning"
    applies_to_tests = False
    needs_graph = False
    watches_eager_code = True
    calls = Names("GradientTape: gradient", "Optimizer: apply_gradients apply", "?: apply_gradients")
    evidence = (seen.RunsEagerly(),)
    page = Page(
        summary="Reports a training step that a long loop runs, and that nothing traces.",
        why="""
            In eager mode, Python dispatches each op of the forward pass, the gradient and the update on its
            own. For a small or middling model, that takes most of the step's time, and a graph saves it.
        """,
        bad="""
            import keras
            import tensorflow as tf

            net = keras.Sequential([keras.Input([8]), keras.layers.Dense(1)])
            optimizer = keras.optimizers.Adam()

            def step(x):
                with tf.GradientTape() as tape:
                    loss = tf.reduce_mean(tf.square(net(x)))
                optimizer.apply(tape.gradient(loss, net.trainable_weights), net.trainable_weights)

            for _ in range(300):
                step(tf.ones([4, 8]))
        """,
        good="""
            import keras
            import tensorflow as tf

            net = keras.Sequential([keras.Input([8]), keras.layers.Dense(1)])
            optimizer = keras.optimizers.Adam()

            @tf.function
            def step(x):
                with tf.GradientTape() as tape:
                    loss = tf.reduce_mean(tf.square(net(x)))
                optimizer.apply(tape.gradient(loss, net.trainable_weights), net.trainable_weights)

            for _ in range(300):
                step(tf.ones([4, 8]))
        """,
        limits="""
            The source does not show how much time is at stake, and much code is eager on purpose, to teach
            or to debug. So the rule is off by default. `tf-lint verify` measures the step, and
            `tf-lint bench --function` the gain.

            A step takes a gradient and applies it with an optimizer. The program must be seen to reach the
            loop. Loops of fewer than 100 passes in all are left alone, and so is a step that is traced in
            part, or in some other place or mode. A step that uses NumPy, or gets inputs of changing shapes,
            needs more than the decorator: lint it again with that.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._last_tape: Instance | None = None
        self._traced: set[Site] = set()
        """The tapes that graph code makes or that record a graph, and what `tf.function` wraps."""

    def on_wrap(self, event: Wrap) -> None:
        if definition := definition_of(event.function):
            self._traced.add(definition.site)

    def on_graph_call(self, event: GraphCall) -> None:
        tapes = (block.owner for block in event.context.all(Block) if block.kind == "tape")
        self._traced.update(tape.allocation.site for tape in tapes if type(tape) is Instance)

    def on_call(self, event: LibraryCall) -> None:
        receiver, tape = event.call.receiver, self._last_tape
        if event.call.method == "gradient" and type(receiver) is Instance:
            self._last_tape = receiver
            if event.context.trace:
                self._traced.add(receiver.allocation.site)
        elif tape and not event.context.trace and event.context.follows(tape.allocation.context):
            self._check(event, tape)

    def _check(self, update: LibraryCall, tape: Instance) -> None:
        made = tape.allocation
        around = [region for region in update.context.regions if made.context.is_in(region)]
        loops = _long_loops(around, update.call.receiver)
        # A caller that is out of sight may trace the loop too.
        if not loops or update.context.is_speculative or self.world.runs_functions_eagerly(update.context):
            return
        places = {made.site, *(running.function.site for running in made.context.all(Invocation))}
        calls = [region for region in around if type(region) is Invocation and region.time > loops[-1].time]
        if calls:
            site, subject = calls[-1].function.heading, f"`{calls[-1].function.name}`"
            help = f"decorate it, or the part of it that works on tensors, with `@{made.site.tf}.function`"
        else:
            site, subject = loops[-1].site, "the training step in this loop"
            help = f"move its tensor work into a function, and decorate that with `@{made.site.tf}.function`"
        self.report(
            site,
            _up_to(update.context, (calls or loops)[-1]),
            f"nothing traces {subject}, so it runs op by op in each pass",
            help,
            notes=[(loops[-1].site, "the loop")] if calls else [(made.site, "it records a gradient here")],
            unless=lambda: not self._traced.isdisjoint(places),
        )


def _long_loops(around: list[Region], optimizer: Value) -> list[Loop]:
    """Gives the loops that repeat the step, outermost first. Under `fit`, it is eager only on request."""
    loops = [region for region in around if type(region) is Loop]
    if any(loop.is_over_epochs for loop in loops):
        return []
    loops = [loop for loop in loops if type(optimizer) is not Instance or optimizer.predates(loop)]
    passes = [loop.passes or loop.most_passes for loop in loops]
    return loops if None in passes or prod(filter(None, passes)) >= _LEAST_PASSES else []


def _up_to(context: Context, region: Region) -> Context:
    return replace(context, regions=context.regions[: context.regions.index(region)])
