from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Container, leaves
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tables.arguments import REST, Refusal
from tf_lint.analysis.tensors import is_run_time
from tf_lint.analysis.values import is_one_symbolic
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.eager_only._either_way import at_worst
from tf_lint.rules.eager_only._refusals import assumed, is_refused, measured_arguments

_REMEDIES = {
    (
        "tf.constant",
        "value",
    ): "use the tensor as it is, or `{tf}.convert_to_tensor`, `{tf}.stack` or `{tf}.cast`",
    ("tf.constant", "shape"): "use `{tf}.fill`, which takes a tensor as its shape",
    ("keras.backend.zeros", "shape"): "use `{tf}.zeros`, which makes a tensor and no variable",
    ("keras.backend.ones", "shape"): "use `{tf}.ones`, which makes a tensor and no variable",
    ("tf.data.Dataset.load", "path"): "load each Dataset outside the graph code, and combine them there",
}
_SEEDED_DRAWS = Names("tf.random: normal uniform truncated_normal categorical gamma poisson shuffle")


class PythonOnlyArgument(Rule):
    code = "TF508"
    name = "python-only-argument"
    raises = ("TypeError", "ValueError", "NotImplementedError", "AttributeError")
    evidence = (
        seen.Raises("OperatorNotAllowedInGraphError", "as a Python `bool`", "function"),
        seen.Raises("TypeError|ValueError|NotImplementedError|AttributeError", seen.SYMBOLIC, "use"),
        seen.Raises("TypeError|ValueError", r"<tf\.Tensor |Tensor\(|non-tensor type", "use"),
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
            The arguments of the public ops, layers and Datasets were measured on the newest TensorFlow and
            on 2.15. What only the newest refuses is not reported for the releases in between. A parameter
            with no caller in sight is taken to be a Python value here. A tensor made from fixed sizes is
            left alone, since some ops accept it.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._tensor_seed: LibraryCall | None = None

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        self._check_seed(event)
        # Several ops work out a constant of the graph, such as `tf.shape(x)[0]` for a fixed size.
        lacks_value = is_one_symbolic if call.name == "tf.constant" else is_run_time
        for argument in measured_arguments(call) if event.context.graph else ():
            refusal: Refusal = "tensor-item" if type(argument.value) is Container else "tensor"
            parts = (at_worst(leaf, event.context) for leaf in leaves(argument.value))
            if any(map(lacks_value, parts)) and is_refused(self.world, call, argument, refusal):
                help = _REMEDIES.get(
                    (call.name, argument.name),
                    "pass a Python value, such as an entry of `.shape` that is fixed",
                )
                where = "" if argument.name == REST else f" as `{argument.name}`"
                self.report(
                    event.site,
                    event.context,
                    f"`{event.site.callee.text}` needs a Python value{where}, "
                    "and gets a symbolic tensor: this raises",
                    help.replace("{tf}", event.site.tf),
                    assumes=assumed(self.world, call, argument, refusal),
                )

    def _check_seed(self, event: LibraryCall) -> None:
        """`set_seed` only stores its argument. The graph's next draw raises."""
        name, seed = event.call.name, self._tensor_seed
        if name == "tf.random.set_seed":
            self._tensor_seed = event if is_one_symbolic(event.call.first) else None
        elif seed and seed.context.trace is event.context.trace and name in _SEEDED_DRAWS:
            self.report(
                seed.site,
                seed.context,
                f"`{seed.site.callee.text}` needs a Python value, and gets a symbolic tensor: "
                "the next random op raises",
                f"pass the tensor as the `seed` of an op such as `{seed.site.tf}.random.stateless_normal`",
                notes=[(event.site, "this raises")],
                raises=("OperatorNotAllowedInGraphError",),
                raised_in=event.context,
            )
