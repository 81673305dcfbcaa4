from __future__ import annotations

from collections import Counter
from math import prod

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Branch, Context, Loop
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.marks import DIVERSE, Varies
from tf_lint.analysis.objects import Array, Instance, leaves
from tf_lint.analysis.releases import spelt
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables.features import first_keras_3_with
from tf_lint.analysis.values import UNKNOWN, Tensor, Unknown, Value, as_int
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_ON_BATCH = {"predict": "predict_on_batch", "fit": "train_on_batch", "evaluate": "test_on_batch"}
_SHARED_OPTIONS = ("sample_weight", "return_dict")
# With any other option, the call does more than its `_on_batch` twin could.
_PLAIN_OPTIONS = {"x", "y", "batch_size", "epochs", "verbose", "shuffle", *_SHARED_OPTIONS}
_DRAWING = frozenset(["imshow", "subplot", "add_subplot"])
_MOST_PASSES_OF_A_SHORT_LOOP = 20
_MOST_ROWS_OF_A_BATCH = 128
_DEFAULT_BATCH_SIZE = 32


class KerasLoopPerStep(Rule):
    code = "TF408"
    name = "keras-loop-per-step"
    severity = "warning"
    applies_to_tests = False
    needs_graph = False
    watches_eager_code = True
    evidence = (seen.PipelinePerStep(),)
    page = Page(
        summary="Reports Keras's `predict`, `fit` or `evaluate` on one row or batch, in a long loop.",
        why="""
            Each call builds a `tf.data` pipeline and a list of callbacks before it runs its first step. For
            one row of a small model, that is nearly all of its time: `predict_on_batch`, `train_on_batch`
            and `test_on_batch` run the traced step alone. Up to Keras 3.14, those two do not reset the
            metrics, so call `reset_metrics()` before each.
        """,
        bad="""
            import keras
            import numpy as np

            policy = keras.Sequential([keras.Input([4]), keras.layers.Dense(4)])
            state = np.ones(4)
            for _ in range(25):
                state = policy.predict(state[np.newaxis], verbose=0)[0]
        """,
        good="""
            import keras
            import numpy as np

            policy = keras.Sequential([keras.Input([4]), keras.layers.Dense(4)])
            state = np.ones(4)
            for _ in range(25):
                state = policy.predict_on_batch(state[np.newaxis])[0]
        """,
        limits="""
            The input must be seen to be one row, an element of a Dataset, or at most 128 rows that change
            with the loop. Of several inputs, one that the loop makes is enough.

            Loops of at most 20 passes in all are left alone, and so are calls for each
            request, for each epoch of `fit`, or under a test such as `step % 100 == 0`. So is `predict` in a
            single pass over the batches of a Dataset, or over examples that the loop draws.

            `tf-lint verify` counts the pipelines that the line builds and the steps that it runs, and
            times the set-up: for a large model the step may be what costs most. A run that leaves the
            loop after a few passes confirms nothing.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._calls: Counter[Site] = Counter()

    def on_call(self, event: LibraryCall) -> None:
        call, context, model = event.call, event.context, event.call.receiver
        if context.trace or call.method not in _ON_BATCH or type(model) is not Instance:
            return
        if model.role != "Model" or not _is_plain(call) or not (loops := _long_loops(context, model)):
            return
        self._calls[event.site] += 1
        inputs = _small_inputs(call, loops[-1])
        if call.method == "predict" and _is_one_look_at_the_data(loops, inputs):
            return
        # In TensorFlow 1's mode, and on other back ends, Keras builds no pipeline.
        if inputs and self.world.keras_traces and not self.world.may_be_on("v1_mode", context):
            self.report(
                event.site,
                context,
                f"`{call.method}` builds an input pipeline in each pass of the loop, for a single batch",
                _help(call),
                notes=[(loops[0].site, "the loop")],
                # Whether the loop is left after this call shows only later.
                unless=lambda: self._calls[event.site] < 2 or not _long_loops(context, model),
            )


def _help(call: Call) -> str:
    kept = "".join(f" and `{name}`" for name in _SHARED_OPTIONS if name in call.passed)
    help = f"call `{_ON_BATCH[call.method]}` with just the data{kept}: it runs the step alone"
    if call.method == "fit" and not call.is_statement:
        help += ", and returns the loss in place of a `History`"
    if call.method != "predict":
        since = spelt(first_keras_3_with("on_batch_resets_metrics"))
        help += f"; call `reset_metrics()` before it, as Keras 3 does that itself only from {since} on"
    return help


def _is_plain(call: Call) -> bool:
    epochs = call.get("epochs")
    return not call.is_open and call.passed <= _PLAIN_OPTIONS and (not epochs or as_int(epochs) == 1)


def _long_loops(context: Context, model: Instance) -> list[Loop]:
    """The loops that repeat this call on the same model, innermost first; none if they are short."""
    loops: list[Loop] = []
    for region in reversed(context.since(model.allocation.time)):
        if type(region) is Loop and not (region.is_over_epochs or region.is_over_requests):
            loops.append(region)
        elif type(region) is Branch and _is_rare(region):
            break
    passes = [loop.passes or loop.most_passes for loop in loops]
    return loops if None in passes or prod(filter(None, passes)) > _MOST_PASSES_OF_A_SHORT_LOOP else []


def _is_rare(branch: Branch) -> bool:
    """Whether few passes take it."""
    return branch.site.has_remainder or type(branch.leaves) is Loop


def _is_one_look_at_the_data(loops: list[Loop], inputs: list[Value]) -> bool:
    """Whether a lone `for` goes over whole batches, or over examples that it draws. Either is soon done."""
    statement = loops[0].site.use()
    if len(loops) > 1 or loops[0].passes or statement.kind != "iterated":
        return False
    is_counted = "range" in loops[0].site.mentioned_names()
    if all(_rows_of(each) == 1 for each in inputs):
        return not is_counted and not _DRAWING.isdisjoint(statement.site.mentioned_names())
    return not is_counted and all(type(each) is Tensor for each in inputs)


def _rows_of(value: Value) -> int | None:
    if not isinstance(value, Array | Tensor | Unknown):
        return None
    rows = shapes.dim(value.shape, 0)
    return (rows or None) if isinstance(rows, int) else rows.at_most


def _most_rows(call: Call) -> int:
    """`fit` makes an update for each batch, so `train_on_batch` stands in only if there is one."""
    if call.method != "fit":
        return _MOST_ROWS_OF_A_BATCH
    return as_int(call.get("batch_size")) or _DEFAULT_BATCH_SIZE


def _small_inputs(call: Call, loop: Loop) -> list[Value]:
    """Keras wants as many rows in each input, so one that the loop makes speaks for the others too."""
    given = list(leaves(call.get("x") or UNKNOWN))
    small = [each for each in given if _is_one_batch(each, loop, _most_rows(call))]
    if len(small) == len(given):
        return small
    return [each for each in small if not (type(each) is Array and each.predates(loop))]


def _is_one_batch(value: Value, loop: Loop, most_rows: int) -> bool:
    rows = _rows_of(value)
    if rows is None:
        return type(value) is Tensor and DIVERSE in value.marks
    # A few rows that stay the same are a whole data set, and each pass is an epoch.
    is_new = any(value.marks_of(Varies)) or (type(value) is Array and not value.predates(loop))
    return rows == 1 or (is_new and rows <= most_rows)
