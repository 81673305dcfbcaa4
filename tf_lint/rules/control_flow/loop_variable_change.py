from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.events import LoopEnd
from tf_lint.analysis.objects import grows_from
from tf_lint.analysis.values import Certainty, Tensor
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import may_be_compiled
from tf_lint.rules.base import Page, Rule


class LoopVariableChange(Rule):
    code = "TF303"
    name = "loop-variable-change"
    raises = ("TypeError", "ValueError")
    evidence = (
        seen.Telltale(
            "ValueError|TypeError",
            r"'(?P<subject>[^']+)' has (shape|dtype) .* (before the loop|after one iteration)",
            "function",
        ),
        seen.Telltale("ValueError|TypeError", "enters the loop with|less-specific shape", "function"),
        seen.Raises("TypeError", "that does not match type|must have the same dtype"),
    )
    page = Page(
        summary="Reports a variable whose shape or dtype changes in a graph loop.",
        why="""
            One graph serves every pass, so each variable must leave the body as it came in. A Python start
            value is converted first: `total = 0` is an int32, and adding a float to it raises `TypeError`.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def doublings(count):
                values = tf.constant([1])
                for _ in tf.range(count):
                    values = tf.concat([values, 2 * values[-1:]], axis=0)
                return values

            doublings(tf.constant(3))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def doublings(count):
                values = tf.constant([1])
                for _ in tf.range(count):
                    tf.autograph.experimental.set_loop_options(
                        shape_invariants=[(values, tf.TensorShape([None]))]
                    )
                    values = tf.concat([values, 2 * values[-1:]], axis=0)
                return values

            doublings(tf.constant(3))
        """,
        limits="""
            Only evident shapes and dtypes are compared. A loop directly over a Dataset may change shapes,
            and a loop with shape invariants is trusted.
        """,
    )

    def on_loop_end(self, event: LoopEnd) -> None:
        for variable in event.variables:
            before, after, name, tf = variable.before, variable.after, variable.name, variable.site.tf
            if type(before) is not Tensor or type(after) is not Tensor:
                continue
            if shapes.dtypes_conflict(before.dtype, after.dtype):
                becomes = "a float" if after.dtype == shapes.FLOATING else after.dtype
                message = (
                    f"`{name}` enters this graph loop as {before.dtype} and is combined into {becomes}: "
                    "this raises `TypeError`"
                )
                raises: tuple[str, ...] = self.raises
                help = f"give `{name}` a start value of the dtype that it ends with, or cast in the body"
            elif event.loop.kind != "dataset" and not event.has_shape_invariants and _reshapes(before, after):
                message = f"`{name}` changes shape in a graph loop: this raises `ValueError`"
                raises = ("ValueError",)
                option = (
                    "shape_invariants="
                    if event.loop.kind == "callback"
                    else f"{tf}.autograph.experimental.set_loop_options"
                )
                help = f"start from the final shape, or use a `{tf}.TensorArray` of the final size"
                if not may_be_compiled(event.context):
                    help += f", or declare the shape with `{option}`"
            else:
                continue
            notes = [] if event.site == variable.site else [(event.site, "this makes it a graph loop")]
            self.report(variable.site, event.context, message, help, notes=notes, subject=name, raises=raises)


def _reshapes(before: Tensor, after: Tensor) -> bool:
    if shapes.conflict(before.shape, after.shape) or _loses_a_size(before.shape, after.shape):
        return True
    if not grows_from(after, before):
        return False
    if _has_only_real_sizes(before) or before.certainty is Certainty.PRESUMED:
        return True
    # An axis whose size we don't know may be None already, and then it is free to grow.
    return any(
        isinstance(old, int) and old != new
        for old, new in zip(before.shape, after.shape, strict=False)
        if shapes.rank(after.shape)
    )


def _loses_a_size(before: shapes.Dims, after: shapes.Dims) -> bool:
    """Whether the data comes to decide a size that was a number, as after `tf.boolean_mask`."""
    if shapes.rank(before) is None or shapes.rank(after) is None:
        return False
    return any(
        isinstance(old, int) and type(new) is shapes.Dim and shapes.is_open(new) and new.origin is not None
        for old, new in zip(before, after, strict=True)
    )


def _has_only_real_sizes(tensor: Tensor) -> bool:
    """Whether it has the shape of a real argument, of which we lack some numbers."""
    return shapes.is_real(tensor.shape) and not all(isinstance(size, int) for size in tensor.shape)
