from __future__ import annotations

from collections import defaultdict

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.events import LibraryCall, OldApiUse
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.releases import LAST_TENSORFLOW_1, spelt
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tables.features import last_release_with
from tf_lint.analysis.values import Tensor
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.fallbacks import is_fallback, is_probed

RENAMED = {
    "tf.ceil": "math.ceil",
    "tf.check_numerics": "debugging.check_numerics",
    "tf.FixedLenFeature": "io.FixedLenFeature",
    "tf.gfile": "io.gfile",
    "tf.image.resize_images": "image.resize",
    "tf.is_nan": "math.is_nan",
    "tf.log": "math.log",
    "tf.multinomial": "random.categorical",
    "tf.parse_single_example": "io.parse_single_example",
    "tf.py_func": "numpy_function",
    "tf.random_normal": "random.normal",
    "tf.random_shuffle": "random.shuffle",
    "tf.random_uniform": "random.uniform",
    "tf.read_file": "io.read_file",
    "tf.rsqrt": "math.rsqrt",
    "tf.set_random_seed": "random.set_seed",
    "tf.squared_difference": "math.squared_difference",
    "tf.to_float": "cast(x, 'float32')",
    "tf.to_int32": "cast(x, 'int32')",
    "tf.truncated_normal": "random.truncated_normal",
}
_GRAPH_MODE_ONLY = Names(
    "tf.compat.v1: placeholder sparse_placeholder",
    "tf: gradients hessians",
    "keras.backend: gradients",
    "Tensor: eval",
    "Variable: eval",
)
_BACK_TO_EAGER = ("enable_eager_execution", "enable_v2_behavior")
_KERAS_LOOPS = Names("Model: fit evaluate predict train_on_batch test_on_batch predict_on_batch")
_FEWEST_FOR_A_TF1_FILE = 3


class Tf1Api(Rule):
    code = "TF503"
    name = "tf1-api"
    raises = ("NotImplementedError",)
    needs_graph = False
    watches_eager_code = True
    evidence = (
        seen.Raises(
            "AttributeError|ImportError",
            r"module '(tensorflow|keras|tf_keras)[\w.]*' has no attribute|named 'tensorflow\.|cannot "
            r"import name|not available with Keras 3",
        ),
        seen.Raises("RuntimeError|NotImplementedError", "[Ee]ager execution|Session graph is empty", "use"),
        seen.Raises("RuntimeError", "only supports Python-style iteration in eager mode", "later"),
        seen.Raises("AttributeError", "'SymbolicTensor' object has no attribute 'numpy'", "later"),
    )
    page = Page(
        summary="""
            Reports a TensorFlow 1 name that TensorFlow 2 lacks, Session idioms in eager code, and eager
            execution that is switched off in a program that runs a Keras 3 model.
        """,
        why="""
            The name raises `AttributeError`, perhaps only on a path that is rarely taken. Placeholders,
            `eval`, `tf.gradients` and `keras.backend.gradients` need a graph, and raise under eager
            execution. Keras 3 has no graph mode: without eager execution, `fit`, `evaluate` and `predict`
            raise.
        """,
        bad="""
            import tensorflow as tf

            noise = tf.random_normal([2])
        """,
        good="""
            import tensorflow as tf

            noise = tf.random.normal([2])
        """,
        limits="""
            A file that is wholly TensorFlow 1 gets one finding. Programs that use `compat.v1` throughout,
            code and modules that a version test keeps from the checked release, a `tf` that a loader fills
            in, and projects that pin a release with the name, get none.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._missing: dict[CodeFile, list[OldApiUse]] = defaultdict(list)
        self._switched_off: LibraryCall | None = None

    def on_old_api(self, event: OldApiUse) -> None:
        context, name = event.context, event.api.name
        raised = "ModuleNotFoundError" if event.is_import else "AttributeError"
        if context.handles(raised) or context.is_importing or context.doubt == "skipped":
            return
        tensorflow = self.world.range_of("tensorflow")
        is_still_there = tensorflow.newest <= (last_release_with(name) or LAST_TENSORFLOW_1)
        if not (is_still_there or is_fallback(context) or is_probed(event.site, name.rpartition(".")[2])):
            self._missing[event.site.file].append(event)

    def on_call(self, event: LibraryCall) -> None:
        call, context = event.call, event.context
        if call.sets == "v1_mode" or call.method in _BACK_TO_EAGER:
            self._switched_off = event if call.sets and not is_fallback(context) else None
        elif call.name in _KERAS_LOOPS and self._switched_off:
            self._check_keras_loop(event, self._switched_off)
        is_session_run = call.name == "Session.run" and type(call.first) is Tensor
        if call.name not in _GRAPH_MODE_ONLY and not is_session_run:
            return
        operand = call.first if is_session_run else call.receiver
        # What counts for a tensor is where it was made, and for a new op where we are.
        is_in_graph = operand.is_v1 if type(operand) is Tensor else context.block("v1_graph") is not None
        is_eager = not (is_in_graph or context.trace or context.is_speculative)
        if is_eager and not (self.world.may_be_on("v1_mode", context) or is_fallback(context)):
            self.report(
                event.site,
                context,
                f"`{event.site.callee.text}` needs a TensorFlow 1 graph, so it raises under eager execution",
                "compute directly, read results with `.numpy()`, and take gradients with `tf.GradientTape`",
                unless=lambda: event.site.file in self._missing,
                raises=None if call.method == "eval" else ("RuntimeError",),
            )

    def _check_keras_loop(self, loop: LibraryCall, switch: LibraryCall) -> None:
        model = loop.call.receiver
        needs_eager_mode = type(model) is Instance and not model.keras.runs_without_eager_mode
        if (
            needs_eager_mode
            and self.world.keras_traces
            and self.world.is_on("v1_mode")
            and loop.context.follows(switch.context)
        ):
            self.report(
                switch.site,
                loop.context if switch.context.is_importing else switch.context,
                f"Keras 3 needs eager execution, so with it switched off `{loop.call.method}` raises",
                "remove this call",
                notes=[(loop.site, "it raises here")],
                raises=("AttributeError",) if loop.call.method.endswith("on_batch") else ("RuntimeError",),
                raised_in=loop.context,
            )

    def finish(self) -> None:
        for all_uses in self._missing.values():
            uses = [use for use in all_uses if not last_release_with(use.api.name)]
            names = sorted({call.api.name for call in uses})
            if len(names) >= _FEWEST_FOR_A_TF1_FILE or ("tf.Session" in names and len(names) > 1):
                self._report(
                    min(uses, key=lambda use: (use.site.span.cell or 0, use.site.span.location)),
                    "this file has code for TensorFlow 1: "
                    f"it uses {len(names)} names that TensorFlow 2 lacks",
                    "port it, or `import tensorflow.compat.v1 as tf` and call `tf.disable_v2_behavior()`",
                )
                continue
            for use in all_uses:
                self._report(use, *_message_and_help(use))

    def _report(self, use: OldApiUse, message: str, help: str) -> None:
        self.report(
            use.site, use.context, message, help, raises=(), assumes=self.world.range_of("tensorflow")
        )


def _message_and_help(use: OldApiUse) -> tuple[str, str]:
    name, tf = use.api.name, use.site.tf
    if last := last_release_with(name):
        return (
            f"`{name}` was removed after TensorFlow {spelt(last)}: this raises",
            f"pin `tensorflow<{spelt((last[0], last[1] + 1))}`, or port the code that uses it",
        )
    new = RENAMED.get(name)
    help = (
        f"use `{tf}.{new}`"
        if new
        else f"use its TensorFlow 2 replacement, or look for it under `{tf}.compat.v1`"
    )
    return f"TensorFlow 2 has no `{name}`: this raises", help
