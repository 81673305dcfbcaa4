from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Tensor
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class TensorArrayIndexType(Rule):
    code = "TF311"
    name = "tensorarray-index-type"
    raises = ("TypeError", "ValueError")
    calls = Names("TensorArray: write read")
    evidence = (seen.Raises("TypeError|ValueError", "int64.*int32|int32.*int64"),)
    page = Page(
        summary="Reports an index that is known to be int64 and goes to a TensorArray in graph code.",
        why="""
            A TensorArray takes only int32 indices, and raises `TypeError`. `enumerate` over a Dataset,
            `Dataset.range` and `tf.argmax` all give int64.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def collect(dataset):
                values = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
                for i, value in enumerate(dataset):
                    values = values.write(i, value)
                return values.stack()

            collect(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def collect(dataset):
                values = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
                for value in dataset:
                    values = values.write(values.size(), value)
                return values.stack()

            collect(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        limits="The dtype must be evident: the loop must be seen to run over a Dataset.",
    )

    def on_call(self, event: LibraryCall) -> None:
        if event.context.graph is None:
            return
        index = event.call.get("index")
        if type(index) is Tensor and index.dtype == "int64":
            name, tf = event.call.argument("index").text("index"), event.site.tf
            message = (
                f"`{name}` is an int64, and a TensorArray takes only int32 indices: this raises `TypeError`"
            )
            self.report(event.site, event.context, message, f"pass `{tf}.cast({name}, {tf}.int32)`")
