from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.marks import FromDatasetLoop, Output
from tf_lint.analysis.objects import Instance, leaves
from tf_lint.analysis.values import UNKNOWN
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class LostGradient(Rule):
    code = "TF205"
    name = "lost-gradient"
    watches_eager_code = True
    evidence = (seen.LostGradient(),)
    page = Page(
        summary="""
            Reports a gradient that is taken through a traced loop over a Dataset, or between two outputs of
            one `tf.function`.
        """,
        why="""
            In both cases the tape silently gives `None`. A loop over a Dataset becomes an op with no
            gradient, and to a tape outside a `tf.function`, its outputs depend only on its inputs, never on
            each other.
        """,
        bad="""
            import tensorflow as tf

            weight = tf.Variable(1.0)

            @tf.function
            def slope(batches):
                loss = 0.0
                with tf.GradientTape() as tape:
                    for batch in batches:
                        loss += weight * batch
                return tape.gradient(loss, weight)

            slope(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        good="""
            import tensorflow as tf

            weight = tf.Variable(1.0)

            @tf.function
            def slope(batches):
                total = 0.0
                for batch in batches:
                    with tf.GradientTape() as tape:
                        loss = weight * batch
                    total += tape.gradient(loss, weight)
                return total

            slope(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        limits="""
            The loop must be seen to run over a Dataset, and the two outputs must come from one tuple.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        tape = event.call.receiver
        if (
            event.call.name not in ("GradientTape.gradient", "GradientTape.jacobian")
            or type(tape) is not Instance
        ):
            return
        target, sources = event.call.get("target") or UNKNOWN, event.call.get("sources") or UNKNOWN
        for mark in target.marks_of(FromDatasetLoop):
            if tape.predates(mark.loop):
                self.report(
                    mark.loop.site,
                    event.context,
                    "gradients do not flow through a traced loop over a Dataset: the tape gives `None`",
                    "take the gradient inside the loop, and add the gradients up",
                    notes=[(event.site, "the gradient is asked for here")],
                )
        reached = set(target.marks_of(Output))
        for source in leaves(sources):
            outputs = list(source.marks_of(Output))
            if (
                len(outputs) == 1
                and outputs[0] not in reached
                and outputs[0].call_time in {output.call_time for output in reached}
            ):
                self.report(
                    event.site,
                    event.context,
                    f"to a tape outside `{outputs[0].name}`, two of its outputs are unrelated: "
                    "the gradient is `None`",
                    f"move the tape inside `{outputs[0].name}`, or take `tf.function` off it",
                )
