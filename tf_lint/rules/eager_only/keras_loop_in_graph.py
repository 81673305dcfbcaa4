from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.eager_only._host_calls import is_of_unknown_class
from tf_lint.rules.wording import receiver_text

_REMEDIES = {
    "predict": "call the model itself: `{model}(x, training=False)`",
    "predict_on_batch": "call the model itself: `{model}(x, training=False)`",
    "fit": "call `{method}` from eager code: it traces its own train step",
    "train_on_batch": "call `{method}` from eager code: it traces its own train step",
    "evaluate": "call `{method}` from eager code: it traces its own test step",
    "test_on_batch": "call `{method}` from eager code: it traces its own test step",
    "get_weights": "read `{model}.weights`, and copy variables with `assign`",
    "save": "save from eager code",
    "save_weights": "save from eager code",
}
_ONLY_ON_KERAS_2 = ("train_on_batch", "test_on_batch")
"""Keras 3 lets these into a graph."""
_USE_THE_STRATEGY = ("fit", "evaluate", "predict", "predict_on_batch", *_ONLY_ON_KERAS_2)


class KerasLoopInGraph(Rule):
    code = "TF504"
    name = "keras-loop-in-graph"
    raises = ("AttributeError", "TypeError", "NotImplementedError", "RuntimeError")
    watches_eager_code = True
    calls = Names(*(f"*: {method}" for method in _REMEDIES))
    evidence = (
        seen.Raises("AttributeError|TypeError|NotImplementedError", seen.SYMBOLIC),
        seen.Raises("RuntimeError", "cross-replica context|inside a `tf.function`"),
        seen.Raises("ValueError", "should be called from outside of replica_fn"),
    )
    page = Page(
        summary="""
            Reports Keras's `fit`, `predict`, `evaluate`, `get_weights` or `save` in graph code, and its loops
            inside `strategy.run`.
        """,
        why="""
            These run their own loop, or hand back NumPy arrays, so they need eager execution and raise
            while tracing. The loops call `strategy.run` themselves, so they raise inside it, eagerly too.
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
            other classes have a `predict` that works. On an object of unknown class, `get_weights()` is
            reported if its result is indexed by a number, unpacked, or used beside `set_weights`, and the
            file defines no method of that name.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call, context, name = event.call, event.context, event.site.callee.text
        is_model = type(call.receiver) is Instance and call.receiver.is_layer
        if not (is_model or _looks_like_keras(call)):
            return
        remedy = (
            _REMEDIES[call.method]
            .replace("{model}", receiver_text(event.site))
            .replace("{method}", call.method)
        )
        if context.graph and (call.method not in _ONLY_ON_KERAS_2 or call.keras.has_old_api):
            self.report(
                event.site, context, f"`{name}` needs eager execution, so it raises in graph code", remedy
            )
        elif call.method in _USE_THE_STRATEGY and _is_in_replica(context):
            self.report(
                event.site,
                context,
                f"`{name}` spreads its work over the replicas itself, so it raises inside `strategy.run`",
                "call it outside `strategy.run`, on a model that was made in the strategy's scope",
                raises=("RuntimeError", "ValueError"),
            )


def _looks_like_keras(call: Call) -> bool:
    if call.method == "get_weights":
        is_bare = not (call.values or call.is_open)
        has_namesake = Site.is_function_defined(call.site.file, call.method)
        return is_bare and is_of_unknown_class(call.receiver) and not has_namesake and _gives_list(call.site)
    is_spelt_so = call.method == "predict_on_batch" or (
        call.method == "predict" and "verbose" in call.keywords
    )
    return is_spelt_so and call.name.startswith(("?.", "Tensor."))


def _gives_list(site: Site) -> bool:
    """Whether the result is used as Keras's list of arrays is. A sampler's `get_weights` gives one tensor."""
    use = site.use()
    reads = use.site.reads_of_only_binding() if use.kind == "assigned" else [site]
    is_unpacked = use.kind == "other" and use.site.as_sequence() is not None
    return is_unpacked or any(map(_is_indexed, reads or ())) or "set_weights" in site.scope.mentioned_names()


def _is_indexed(site: Site) -> bool:
    item = site.use().site.as_subscript()
    index = item.indices[0] if item and item.value == site and len(item.indices) == 1 else None
    return index is not None and index.is_literal


def _is_in_replica(context: Context) -> bool:
    """The `run` of an unknown object is followed too, but it may be anything's."""
    replica = context.block("replica")
    return replica is not None and type(replica.owner) is Instance and replica.owner.role == "Strategy"
