from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.wording import receiver_text

_REMEDIES = {
    "predict": "call the model itself: `{model}(x, training=False)`",
    "predict_on_batch": "call the model itself: `{model}(x, training=False)`",
    "fit": "call `fit` from eager code: it traces its own train step",
    "evaluate": "call `evaluate` from eager code: it traces its own test step",
    "get_weights": "read `{model}.weights`, and copy variables with `assign`",
    "save": "save from eager code",
    "save_weights": "save from eager code",
}


class KerasLoopInGraph(Rule):
    code = "TF504"
    name = "keras-loop-in-graph"
    raises = ("AttributeError", "TypeError", "NotImplementedError", "RuntimeError")
    calls = Names(*(f"*: {method}" for method in _REMEDIES))
    evidence = (
        seen.Raises("AttributeError|TypeError|NotImplementedError", seen.SYMBOLIC),
        seen.Raises("RuntimeError", "cross-replica context|inside a `tf.function`"),
    )
    page = Page(
        summary="Reports Keras's `fit`, `predict`, `evaluate`, `get_weights` or `save` in graph code.",
        why="""
            These run their own loop, or hand back NumPy arrays, so they need eager execution and raise
            while tracing.
        """,
        bad="""
            import keras
            import tensorflow as tf

            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(3)])

            @tf.function
            def classify(x):
                return tf.argmax(model.predict(x, verbose=0), axis=1)

            classify(tf.ones([4, 2]))
        """,
        good="""
            import keras
            import tensorflow as tf

            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(3)])

            @tf.function
            def classify(x):
                return tf.argmax(model(x, training=False), axis=1)

            classify(tf.ones([4, 2]))
        """,
        limits="""
            The receiver must be seen to be a Keras model, or the call must have Keras's own keywords, since
            other classes have a `predict` that works.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if event.context.graph is None:
            return
        is_model = type(call.receiver) is Instance and call.receiver.is_layer
        looks_like_keras = call.method == "predict_on_batch" or (
            call.method == "predict" and "verbose" in call.keywords
        )
        if is_model or (looks_like_keras and call.name.startswith(("?.", "Tensor."))):
            self.report(
                event.site,
                event.context,
                f"`{event.site.callee.text}` needs eager execution, so it raises in graph code",
                _REMEDIES[call.method].replace("{model}", receiver_text(event.site)),
            )
