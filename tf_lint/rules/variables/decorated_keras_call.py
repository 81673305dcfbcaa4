from __future__ import annotations

from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.events import Build, LibraryCall
from tf_lint.analysis.objects import BoundMethod, Instance, definition_of, name_of
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import is_symbolic
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class DecoratedKerasCall(Rule):
    code = "TF206"
    name = "decorated-keras-call"
    severity = "warning"
    raises = ("TypeError", "InaccessibleTensorError", "ValueError")
    calls = Names("*: add_loss")
    evidence = (
        seen.OUT_OF_SCOPE,
        seen.Raises("ValueError", "No gradients provided", "later"),
    )
    page = Page(
        summary="""
            Reports `tf.function` on the `call` of a Keras 3 layer that uses `add_loss`, or whose sub-layers
            are not yet built when `fit` starts.
        """,
        why="""
            Keras traces `call` already. A second graph inside the first puts the tensor given to `add_loss`
            out of the train step's reach, and hides newly built weights from its tape, so `fit` raises.
        """,
        bad="""
            import keras
            import numpy as np
            import tensorflow as tf

            class Regressor(keras.Model):
                def __init__(self):
                    super().__init__()
                    self.head = keras.layers.Dense(1)

                @tf.function
                def call(self, x):
                    return self.head(x)

            model = Regressor()
            model.compile("sgd", "mse")
            model.fit(np.ones((4, 2), "float32"), np.ones((4, 1), "float32"), verbose=0)
        """,
        good="""
            import keras
            import numpy as np

            class Regressor(keras.Model):
                def __init__(self):
                    super().__init__()
                    self.head = keras.layers.Dense(1)

                def call(self, x):
                    return self.head(x)

            model = Regressor()
            model.compile("sgd", "mse")
            model.fit(np.ones((4, 2), "float32"), np.ones((4, 1), "float32"), verbose=0)
        """,
        limits="""
            Unbuilt sub-layers are reported only when `fit` is in sight. Keras 2 has neither problem.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        if is_symbolic(event.call.first) and _decorated_call(event.context):
            self.report(
                event.site,
                event.context,
                "on Keras 3, a loss added inside a `call` that has its own `tf.function` is out of scope "
                "for the train step",
                "take `tf.function` off `call`: Keras traces it already",
            )

    def on_build(self, event: Build) -> None:
        inner, outer = _decorated_call(event.context), event.context.trace
        if inner and outer and outer.is_fit and event.instance.is_layer and event.instance.predates(outer):
            if type(inner.target) is not BoundMethod or inner.target.receiver is not outer.target:
                return  # the rest of the model may still have gradients
            self.report(
                inner.site,
                inner.origin,
                f"on Keras 3, this `call` is traced before its `{event.instance.name}` is built, "
                "so `fit` finds no gradients",
                "take `tf.function` off `call`: Keras traces it already",
                traced=definition_of(inner.wrapper),
            )


def _decorated_call(context: Context) -> Trace | None:
    for trace in context.all(Trace):
        method = trace.target
        if (
            type(method) is BoundMethod
            and type(method.receiver) is Instance
            and name_of(method) == "call"
            and method.receiver.is_layer
            and not method.receiver.keras.allows_decorated_call
        ):
            return trace
    return None
