from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import leaves
from tf_lint.analysis.values import is_dynamic, is_one_symbolic
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

PYTHON_ONLY = {
    "tf.constant": ("value", "shape"),
    "tf.image.extract_patches": ("sizes", "strides", "rates"),
    "tf.nn.avg_pool": ("ksize", "strides"),
    "tf.nn.avg_pool1d": ("ksize", "strides"),
    "tf.nn.avg_pool2d": ("ksize", "strides"),
    "tf.nn.avg_pool3d": ("ksize", "strides"),
    "tf.nn.conv3d": ("strides",),
    "tf.nn.max_pool1d": ("ksize", "strides"),
    "tf.nn.max_pool2d": ("ksize", "strides"),
    "tf.nn.max_pool3d": ("ksize", "strides"),
    "tf.nn.pool": ("window_shape",),
    "tf.nn.conv1d": ("stride", "dilations"),
    "tf.nn.conv2d": ("strides", "dilations"),
    "tf.nn.depth_to_space": ("block_size",),
    "tf.nn.depthwise_conv2d": ("strides",),
    "tf.nn.space_to_depth": ("block_size",),
    "tf.one_hot": ("axis",),
    "tf.squeeze": ("axis",),
    "tf.stack": ("axis",),
    "tf.unstack": ("num", "axis"),
}
_REMEDIES = {
    "value": "use the tensor as it is, or `{tf}.convert_to_tensor`, `{tf}.stack` or `{tf}.cast`",
    "shape": "use `{tf}.fill`, which takes a tensor as its shape",
}


class PythonOnlyArgument(Rule):
    code = "TF508"
    name = "python-only-argument"
    raises = ("TypeError", "ValueError", "NotImplementedError")
    evidence = (
        seen.Raises("TypeError|ValueError|NotImplementedError", seen.SYMBOLIC),
        seen.Raises("TypeError|ValueError", r"<tf\.Tensor |Tensor\("),
    )
    page = Page(
        summary="""
            Reports a symbolic tensor that goes where an op needs a Python value, such as `tf.constant`, a
            window size or a stride.
        """,
        why="""
            These arguments become part of the op itself, so they must be known while tracing. The same call
            works eagerly, where a tensor has a value.
        """,
        bad="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None, 2])])
            def ones_column(x):
                return tf.constant(1.0, shape=[tf.shape(x)[0], 1])

            ones_column(tf.ones([3, 2]))
        """,
        good="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None, 2])])
            def ones_column(x):
                return tf.fill([tf.shape(x)[0], 1], 1.0)

            ones_column(tf.ones([3, 2]))
        """,
        limits="""
            Only the common ops are known. A parameter with no caller in sight is taken to be a Python value
            here. A tensor made from fixed sizes alone is left alone, since some ops accept it.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        # Several ops work out a constant of the graph, such as `tf.shape(x)[0]` for a fixed size.
        is_refused = is_one_symbolic if call.name == "tf.constant" else is_dynamic
        for parameter in PYTHON_ONLY.get(call.name, ()) if event.context.graph else ():
            value = call.get(parameter)
            if value is not None and any(map(is_refused, leaves(value))):
                help = _REMEDIES.get(
                    parameter, "pass a Python value, such as an entry of `.shape` that is fixed"
                )
                self.report(
                    event.site,
                    event.context,
                    f"`{event.site.callee.text}` needs a Python value as `{parameter}`, "
                    "and gets a symbolic tensor: this raises",
                    help.replace("{tf}", event.site.tf),
                )
