from __future__ import annotations

from tf_lint.analysis.context import Invocation
from tf_lint.analysis.events import Condition, LibraryCall, Operation
from tf_lint.analysis.objects import Variable
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Certainty, Const, Tensor, Value, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.wording import left_text


class TensorIdentity(Rule):
    code = "TF509"
    name = "tensor-identity"
    needs_graph = False
    watches_eager_code = True
    calls = Names("tf: cast cond where")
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
            flag. A function is taken to accept both if it also tests its parameter as a tensor, or if the
            tensor is not seen to be boolean: `offset=False` often stands for no value.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._tested: set[tuple[Invocation | None, Value]] = set()

    def on_condition(self, event: Condition) -> None:
        self._tested.add((event.context.innermost(Invocation), event.value))

    def on_call(self, event: LibraryCall) -> None:
        self._tested.add((event.context.innermost(Invocation), event.call.first))

    def on_operation(self, event: Operation) -> None:
        value, literal = event.left, event.right
        if (
            event.operator not in ("is", "is not")
            or scalar_kind(literal) != "bool"
            or type(literal) is not Const
        ):
            return
        if type(value) is Variable or (type(value) is Tensor and value.certainty is Certainty.TENSOR):
            name, operation = left_text(event.site), event.site.as_operation()
            invocation = event.context.innermost(Invocation)
            is_argument = (
                invocation is not None
                and operation is not None
                and operation.left.name in invocation.function.parameter_names
            )
            self.report(
                event.site,
                event.context,
                f"`{name}` is a tensor, which is never the object `{literal.value!r}`: "
                f"this is always `{event.operator != 'is'}`",
                _remedy(event, name, wants_truth=(event.operator == "is") == literal.value),
                unless=lambda: is_argument and (value.dtype != "bool" or (invocation, value) in self._tested),
            )


def _remedy(event: Operation, name: str, wants_truth: bool) -> str:
    tf = event.site.tf
    test = name if wants_truth else f"{tf}.logical_not({name})"
    if event.context.graph and not event.context.autograph:
        return f"choose with `{tf}.where({test}, ...)`"
    return f"test `{test}`" + (" itself" if wants_truth else "")
