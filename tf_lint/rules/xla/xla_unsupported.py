from __future__ import annotations

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.events import Event, Iteration, LibraryCall
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Api, Dataset, DatasetIterator, as_str
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.xla._notes import compiled_by

# The table of refused ops holds functions only.
HOST_METHODS = Names("DatasetIterator: get_next", "Tensor: to_tensor")
REFUSED_METHODS = Names("StaticHashTable: lookup", "StaticVocabularyTable: lookup")
_SUMMARIES = ("tf.summary.write", "tf.summary.scalar", "tf.summary.histogram")
REFUSED_RESIZE_METHODS = ("area", "bicubic", "gaussian", "lanczos3", "lanczos5", "mitchellcubic")


class XlaUnsupported(Rule):
    code = "TF601"
    name = "xla-unsupported"
    raises = ("InvalidArgumentError", "UnimplementedError", "InternalError")
    evidence = (
        seen.Telltale("InvalidArgumentError", r"No registered '\w+' OpKernel for XLA", "origin"),
        seen.Raises("InvalidArgumentError|UnimplementedError|InternalError", "XLA|tf2xla|compil", "origin"),
    )
    page = Page(
        summary="Reports an op that XLA cannot compile, when it is reached under `jit_compile=True`.",
        why="""
            The function traces well, and then raises `InvalidArgumentError` on its first call. XLA has no
            kernels for printing, Python callbacks, strings, files, lookup tables or Datasets, nor for some
            numeric ops. A callee is compiled with its caller, even if it says `jit_compile=False`.
        """,
        bad="""
            import tensorflow as tf

            @tf.function(jit_compile=True)
            def energy(x):
                tf.print(x)
                return tf.reduce_sum(x * x)

            energy(tf.ones([2]))
        """,
        good="""
            import tensorflow as tf

            @tf.function(jit_compile=True)
            def energy(x):
                return tf.reduce_sum(x * x)

            tf.print(energy(tf.ones([2])))
        """,
        limits="""
            Each public op was compiled on the CPU, and `tf.raw_ops` is judged by the kernel registry; a GPU's
            kernels may differ. An op that only a gradient or one of Keras's own layers adds is not seen.
            Keras's default, `jit_compile="auto"`, is not taken to switch XLA on. An `LSTM` or `GRU`
            switches it off only with a GPU and arguments that suit cuDNN, so such a model is reported: it
            raises on a CPU.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if not (event.context.xla and event.context.graph):
            return
        # With no writer, a summary adds no op.
        if is_refused(call) or (
            call.name in _SUMMARIES and self.world.may_be_on("summary_writer", event.context)
        ):
            self._report_op(event, f"`{event.site.callee.text}`")

    def on_iteration(self, event: Iteration) -> None:
        if (
            event.context.xla
            and event.context.trace
            and event.construct == "for"
            and isinstance(event.value, Dataset | DatasetIterator)
        ):
            self._report_op(event, "a loop over a Dataset")

    def _report_op(self, event: Event, what: str) -> None:
        self.report(
            event.site,
            event.context,
            f"XLA cannot compile {what}: the first call raises `InvalidArgumentError`",
            "move it out of the compiled function, into its caller",
            notes=compiled_by(event.context),
            raised_in=event.context.trace.origin if event.context.trace else None,
        )


def is_refused(call: Call) -> bool:
    if call.name in HOST_METHODS or (call.name == "next" and type(call.first) is DatasetIterator):
        return True
    if call.name == "tf.image.resize":
        method = call.get("method")
        name = method.name.rpartition(".")[2].lower() if type(method) is Api else as_str(method)
        return name in REFUSED_RESIZE_METHODS and call.has_runtime_input
    refusal = tables.xla_refusal(call.name)
    if refusal is None:
        return call.name in REFUSED_METHODS and call.has_runtime_input
    is_decorator = call.method.endswith("_function") and call.given("inp") is None
    if is_decorator or any(map(call.given, refusal.untried)):
        return False
    # An op that has no effect is also dropped if nothing takes its result.
    return not refusal.may_fold or (call.has_runtime_input and not call.is_statement)
