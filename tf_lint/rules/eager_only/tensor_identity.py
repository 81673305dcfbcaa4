from __future__ import annotations

from tf_lint.analysis.events import Operation
from tf_lint.analysis.objects import Variable
from tf_lint.analysis.values import Const, Proof, Tensor, scalar_kind
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class TensorIdentity(Rule):
    code = "TF509"
    name = "tensor-identity"
    watches_eager_code = True
    evidence = (seen.TensorIdentity(),)
    page = Page(
        summary="Reports `tensor is True` and `tensor is False`.",
        why="""
            `is` compares objects, and a tensor is never Python's `True` or `False`. The test silently has
            the same outcome for all data.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def reset(count, is_done):
                if is_done is True:
                    count = tf.zeros_like(count)
                return count

            reset(tf.constant(5), tf.constant(True))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def reset(count, is_done):
                if is_done:
                    count = tf.zeros_like(count)
                return count

            reset(tf.constant(5), tf.constant(True))
        """,
        limits="""
            The operand must be seen to be a tensor. A parameter with no caller in sight may be a Python
            flag.
        """,
    )

    def on_operation(self, event: Operation) -> None:
        value, literal = event.left, event.right
        if (
            event.operator not in ("is", "is not")
            or scalar_kind(literal) != "bool"
            or type(literal) is not Const
        ):
            return
        if type(value) is Variable or (type(value) is Tensor and value.proof is Proof.ONE):
            name = (event.site.part("left") or event.site).text
            self.report(
                event.site,
                event.context,
                f"`{name}` is a tensor, which is never the object `{literal.value!r}`: "
                f"this is always `{event.operator != 'is'}`",
                f"test `{name}` itself",
            )
