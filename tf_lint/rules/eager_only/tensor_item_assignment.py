from __future__ import annotations

from tf_lint.analysis.events import ItemStore
from tf_lint.analysis.objects import Array, Variable
from tf_lint.analysis.values import Certainty, Tensor, is_one_symbolic, is_symbolic, scalar_kind
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.wording import receiver_text


class TensorItemAssignment(Rule):
    code = "TF506"
    name = "tensor-item-assignment"
    raises = ("TypeError",)
    fix = "safe"
    watches_eager_code = True
    evidence = (
        seen.Raises(
            "TypeError|ValueError",
            "does not support item assignment|cannot be interpreted as an integer|setting an array element",
        ),
    )
    page = Page(
        summary="""
            Reports `t[i] = v` on a tensor or variable, and a symbolic tensor that is stored into a NumPy
            array.
        """,
        why="""
            Tensors cannot be changed, and a variable is changed with `assign`. Item assignment raises
            `TypeError`, in eager code too.
        """,
        bad="""
            import tensorflow as tf

            rows = tf.Variable(tf.zeros([2, 3]))
            rows[0] = tf.ones([3])
        """,
        good="""
            import tensorflow as tf

            rows = tf.Variable(tf.zeros([2, 3]))
            rows[0].assign(tf.ones([3]))
        """,
        limits="""
            A parameter with no caller in sight may be a list or dict, so it is reported only with an index
            that those would refuse. The fix is for a plain `=` on a `tf.Variable`.
        """,
    )

    def on_item_store(self, event: ItemStore) -> None:
        target, statement, tf = event.target, event.assignment.statement, event.site.tf
        is_tensor = type(target) is Tensor and (
            target.certainty is Certainty.TENSOR or (event.has_several_axes and is_symbolic(target))
        )
        if type(target) is Variable:
            kind, help = (
                "a variable",
                f"use `{event.site.text}.assign(...)`"
                if not target.is_keras
                else f"`assign` a whole new value, made with `{tf}.tensor_scatter_nd_update`",
            )
        elif is_tensor and scalar_kind(event.index) != "str":
            kind, help = "a tensor", f"make a new tensor with `{tf}.tensor_scatter_nd_update` or `{tf}.where`"
        elif type(target) is Array and is_one_symbolic(event.value):
            message = (
                "a symbolic tensor has no value to store in the NumPy array "
                f"`{receiver_text(event.site)}`: this raises"
            )
            self.report(
                statement,
                event.context,
                message,
                f"collect the values in a list or a `{tf}.TensorArray`",
                raises=("TypeError", "ValueError", "NotImplementedError"),
            )
            return
        else:
            return
        message = (
            f"`{receiver_text(event.site)}` is {kind}, which does not support item assignment: "
            "this raises `TypeError`"
        )
        self.report(statement, event.context, message, help, fix=_fix(event))


def _fix(event: ItemStore) -> Suggestion | None:
    assignment, target = event.assignment, event.target
    if type(target) is not Variable or target.is_keras or assignment.operator or assignment.value is None:
        return None
    value = assignment.value.enclosed_code if assignment.value.as_sequence() else assignment.value.code
    return Suggestion("Use `assign`", "safe", edits.assign_in_place(assignment.statement, event.site, value))
