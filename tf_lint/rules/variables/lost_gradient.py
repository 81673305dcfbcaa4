from __future__ import annotations

from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.lineage import inputs_of, upstream
from tf_lint.analysis.marks import PYTHON_VALUE, SYMBOLIC
from tf_lint.analysis.objects import Instance, Variable, definition_of, leaves
from tf_lint.analysis.values import UNKNOWN, Certainty, Op, Tensor, TensorArray, Unknown, Value, op_of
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
        for loop in _dataset_loops(target):
            if tape.predates(loop):
                self.report(
                    loop.site,
                    event.context,
                    "gradients do not flow through a traced loop over a Dataset: the tape gives `None`",
                    "take the gradient inside the loop, and add the gradients up",
                    notes=[(event.site, "the gradient is asked for here")],
                )
        for source in leaves(sources):
            if (output := _only_output(source)) and _is_unrelated(output, target):
                self.report(
                    event.site,
                    event.context,
                    f"to a tape outside `{output.name}`, two of its outputs are unrelated: "
                    "the gradient is `None`",
                    f"move the tape inside `{output.name}`, or take `tf.function` off it",
                )


def _dataset_loops(target: Value) -> set[Loop]:
    """Gives the graph loops over a Dataset that compute a part of the target from something watched."""
    loops = set()
    for op in upstream([target]):
        loop = op.context.innermost(Loop) if op.kind == "loop" else None
        if loop and loop.kind == "dataset" and any(map(_is_watched, upstream(op.inputs))):
            loops.add(loop)
    return loops


def _is_watched(op: Op) -> bool:
    """Whether a tape records it: it takes a variable, or what may hide one, as a layer does."""
    if op.kind != "op":
        return op.kind == "watch"
    is_layer = op.call is not None and type(op.call.receiver) is Instance and op.call.receiver.is_layer
    takes_variable = any(
        type(each) is Variable or (isinstance(each, Unknown) and SYMBOLIC in each.marks) for each in op.inputs
    )
    return (is_layer or takes_variable) and bool(op.tapes)


def _is_output(op: Op) -> bool:
    """Whether a `tf.function` returned it to code under a tape."""
    return op.kind == "result" and bool(op.tapes)


def _only_output(source: Value) -> Op | None:
    """Gives the output of a `tf.function` that the source is computed from, if there is just one."""
    near = upstream([source], lambda op: () if op.kind in ("input", "result") else op.inputs)
    outputs = list(filter(_is_output, near))
    return outputs[0] if len(outputs) == 1 else None


def _is_unrelated(output: Op, target: Value) -> bool:
    """Whether the target is computed from another output of the same call, and not from this one."""
    siblings = [op for op in upstream([target]) if op.call is output.call]
    if not siblings or output in siblings:
        return False
    later = upstream([target], lambda op: () if op.call is output.call else inputs_of(op))
    return not any(map(_may_hide_inputs, later))


def _may_hide_inputs(op: Op) -> bool:
    """Whether a taped op may use any tensor: through a callback, or a value whose history is out of sight."""
    if op.kind != "op" or not op.tapes:
        return False
    if op.call and (type(op.call.receiver) is TensorArray or any(map(definition_of, op.call.values))):
        return True
    return any(op_of(each) is None and not _is_plain_data(each) for each in op.inputs)


def _is_plain_data(value: Value) -> bool:
    if type(value) is Tensor:
        return value.certainty is Certainty.TENSOR
    return not isinstance(value, Unknown) or PYTHON_VALUE in value.marks
