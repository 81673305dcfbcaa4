from __future__ import annotations

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import Shape
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

NEEDS_RANK = Names(
    "tf.image: resize resize_with_pad",
    "tf: unstack",
    "TensorShape: as_list",
)


class UnknownRank(Rule):
    code = "TF507"
    name = "unknown-rank"
    raises = ("ValueError", "TypeError")
    evidence = (
        seen.Telltale("ValueError|TypeError", "contains no shape|unknown rank|unknown TensorShape", "later"),
        seen.Raises(
            "ValueError|TypeError",
            "rank .*(known|None)",
            "later",
        ),
    )
    page = Page(
        summary="""
            Reports the output of `py_function`, `numpy_function` or `decode_image` reaching an op or layer
            that needs its rank.
        """,
        why="""
            In a graph, TensorFlow cannot tell how many axes these give. Resizing, unstacking and Keras's
            layers need to know, and raise `ValueError`.
        """,
        bad="""
            import tensorflow as tf

            def load(blob):
                image = tf.io.decode_image(blob, channels=3)
                return tf.image.resize(image, [4, 4])

            blob = tf.io.encode_png(tf.zeros([8, 8, 3], tf.uint8))
            images = tf.data.Dataset.from_tensors(blob).map(load)
        """,
        good="""
            import tensorflow as tf

            def load(blob):
                image = tf.io.decode_image(blob, channels=3, expand_animations=False)
                return tf.image.resize(image, [4, 4])

            blob = tf.io.encode_png(tf.zeros([8, 8, 3], tf.uint8))
            images = tf.data.Dataset.from_tensors(blob).map(load)
        """,
        limits="""
            The tensor is followed through element-wise ops, slices, `expand_dims`, `map` and `batch` only.
            Any `set_shape` on it is trusted.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        layer = call.receiver if type(call.receiver) is Instance and call.method == "__call__" else None
        is_layer = layer is not None and _needs_rank(layer.api)
        if event.context.graph is None or not (call.name in NEEDS_RANK or is_layer) or call.given("num"):
            return
        dims = call.receiver.dims if type(call.receiver) is Shape else shape_of(call.first)
        if origin := shapes.rankless_origin(dims):
            name = origin.name.rpartition(".")[2]
            self.report(
                origin.site,
                origin.context,
                f"in a graph, the result of `{name}` has no known rank, "
                f"which `{layer.name if layer else call.method}` needs: it raises",
                "pass `expand_animations=False`, or use `decode_png` or `decode_jpeg`"
                if name == "decode_image"
                else f"declare its shape, with `set_shape` or `{origin.site.tf}.ensure_shape`",
                notes=[(event.site, "the rank is needed here")],
                raised_in=event.context,
            )


def _needs_rank(layer: str) -> bool:
    has_weights = tables.layer_state(layer) == "weights" and layer != "keras.layers.Embedding"
    return has_weights or layer in ("keras.Sequential", "keras.layers.Flatten")
