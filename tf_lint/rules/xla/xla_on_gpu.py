from __future__ import annotations

from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import ItemStore, LibraryCall, TraceEnd
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Api, Const, as_str
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.xla.xla_unsupported import XlaUnsupported, is_refused

_NO_GPU = ("", "-1")


class XlaOnGpu(Rule):
    code = "TF604"
    name = "xla-on-gpu"
    severity = "warning"
    applies_to_tests = False
    watches_eager_code = True
    yields_to = ("TF601",)
    calls = Names("*: enable_op_determinism")
    evidence = (*XlaUnsupported.evidence, seen.HostOpInStep())
    page = Page(
        summary="""
            Reports an op that XLA cannot compile, in a step of Keras 3 whose `jit_compile` is unset or
            `"auto"`.
        """,
        why="""
            Keras 3 then leaves XLA off on a machine with only a CPU, and switches it on where there is a
            GPU. So the program trains on a laptop, and raises `InvalidArgumentError` on the GPU machine.
        """,
        bad="""
            import keras
            import numpy as np
            import tensorflow as tf


            class Logged(keras.layers.Layer):
                def call(self, x):
                    tf.print(tf.reduce_max(x))
                    return x


            model = keras.Sequential([keras.Input([2]), Logged(), keras.layers.Dense(1)])
            model.compile("sgd", "mse")
            model.fit(np.ones((4, 2)), np.ones((4, 1)), verbose=0)
        """,
        good="""
            import keras
            import numpy as np
            import tensorflow as tf


            class Logged(keras.layers.Layer):
                def call(self, x):
                    tf.print(tf.reduce_max(x))
                    return x


            model = keras.Sequential([keras.Input([2]), Logged(), keras.layers.Dense(1)])
            model.compile("sgd", "mse", jit_compile=False)
            model.fit(np.ones((4, 2)), np.ones((4, 1)), verbose=0)
        """,
        limits="""
            It is silent where Keras leaves XLA off: under a distribution strategy, with `run_eagerly` or op
            determinism, and in a model with a layer whose `supports_jit` is false, such as
            `StringLookup`, or an `LSTM` or `GRU` whose arguments suit cuDNN. So the whole model must be in
            sight, and so must any Python test before the op.
            It is also silent if the program hides the GPUs with `CUDA_VISIBLE_DEVICES`.
            Keras leaves XLA off on Apple's GPUs too.

            The ops were measured on the CPU's XLA kernels. On a CPU, `tf-lint verify` cannot show the
            failure. It confirms a Python callback, a print, a lookup, or a string or file op that it sees
            in Keras's step; for any other op, it says that the run could not tell.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._stays_off = False

    def on_call(self, event: LibraryCall) -> None:
        self._stays_off = True

    def on_item_store(self, event: ItemStore) -> None:
        if type(event.target) is Api and event.target.name == "os.environ":
            name, value = as_str(event.index), event.value
            hides_gpus = name == "CUDA_VISIBLE_DEVICES" and type(value) is Const and value.value in _NO_GPU
            self._stays_off |= hides_gpus or (name == "TF_DETERMINISTIC_OPS" and as_str(value) != "0")

    def on_trace_end(self, event: TraceEnd) -> None:
        trace = event.trace
        if trace.xla_on_gpu is None or _may_hide_a_layer(trace):
            return
        for usage in trace.sure_usages():
            if usage.call and not usage.context.xla and is_refused(usage.call):
                self.report(
                    usage.site,
                    usage.context,
                    f"XLA cannot compile `{usage.site.callee.text}`: with a GPU, Keras 3 switches XLA on, "
                    "and the step raises `InvalidArgumentError`",
                    "pass `jit_compile=False` to `compile`",
                    notes=[(trace.xla_on_gpu, "this leaves `jit_compile` to Keras")],
                    unless=lambda: self._stays_off,
                )


def _may_hide_a_layer(trace: Trace) -> bool:
    """Whether it calls an object that is out of sight, which may be a layer that switches XLA off."""
    calls = (usage.call for usage in trace.all_usages() if usage.kind == "unseen" and usage.call)
    return any(call.method == "__call__" or type(call.receiver) is Instance for call in calls)
