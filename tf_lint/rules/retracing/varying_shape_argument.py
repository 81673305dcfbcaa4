from __future__ import annotations

from collections import defaultdict

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import GraphCall
from tf_lint.analysis.objects import Array, Container, GraphFunction, leaves
from tf_lint.analysis.shapes import Dims
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import length_changes
from tf_lint.analysis.values import Tensor
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import where_supported
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.retracing._calls import definition_note, loop_note, may_retrace, repeating_loop

_FEWEST_SHAPES = 3


class VaryingShapeArgument(Rule):
    code = "TF403"
    name = "varying-shape-argument"
    severity = "warning"
    applies_to_tests = False
    watches_eager_code = True
    evidence = (seen.Retraced("shape"),)
    page = Page(
        summary="Reports a tensor, array or list whose length changes between calls of a `tf.function`.",
        why="""
            Each new shape costs a new trace. `reduce_retracing` relaxes a tensor's shape after the second
            one, but a list of another length is another structure, and is always traced again. With
            `jit_compile=True`, XLA compiles for each new shape, even where one trace serves them all.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def peak(series):
                return tf.reduce_max(series)

            series = tf.range(6.0)
            for end in range(1, 6):
                peak(series[:end])
        """,
        good="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None])])
            def peak(series):
                return tf.reduce_max(series)

            series = tf.range(6.0)
            for end in range(1, 6):
                peak(series[:end])
        """,
        limits="""
            A length that comes from the data is seen where a loop brings new data to `unique`, or to a
            comparison with a threshold that makes a mask; where a batch is padded to its own longest item;
            where a list is filled until a flag such as `done` ends the episode; and in the words of a
            request. The data is not read, so classes of equal size and episodes of one fixed length are
            reported too. `tf-lint verify` tells those apart, and shows the lengths that come about otherwise.

            A sliding window and a short last batch are left alone. So is a length that is rounded to a
            multiple or a power, or picked from at most eight.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._called: set[tuple[GraphFunction, Site]] = set()
        self._shapes: dict[tuple[GraphFunction, Site, str], list[Dims]] = defaultdict(list)

    def on_graph_call(self, event: GraphCall) -> None:
        function = event.function
        is_compiled = function.is_compiled and event.context.trace is None
        if not (is_compiled or may_retrace(event)):
            return
        # A buffer that is emptied or trimmed shows that only after the first pass.
        is_repeat = (function, event.site) in self._called
        self._called.add((function, event.site))
        for name, argument in event.arguments.items():
            value = argument.value
            is_list = type(value) is Container and bool(length_changes(value))
            is_traced = may_retrace(event) and (is_list or not function.relaxes_shapes)
            if not (is_traced or is_compiled):
                continue
            changes = [loop for leaf in (value, *leaves(value)) for loop in length_changes(leaf)]
            loop = repeating_loop(event, changes) if is_repeat else None
            met = self._shapes[function, event.site, name]
            if isinstance(value, Tensor | Array) and all(_surely_differ(value.shape, each) for each in met):
                met += (
                    [value.shape]
                    if any(isinstance(size, int) for size in value.shape) or not value.shape
                    else []
                )
            if loop or len(met) >= _FEWEST_SHAPES:
                self._report_argument(event, name, is_list and is_traced, loop)

    def _report_argument(self, event: GraphCall, name: str, is_list: bool, loop: Loop | None) -> None:
        function, tf = event.function, event.site.tf
        help = f"give `{function.name}` an `input_signature` with `None` for that axis"
        help += where_supported(self.world, "reduce_retracing", ", or `reduce_retracing=True`")
        cost = "traced"
        if function.is_compiled:  # XLA needs every size, so a signature does not help
            cost, help = "compiled by XLA", "pad it to one length, or to a few"
        self.report(
            event.arguments[name].site or event.site,
            event.context,
            f"`{name}` changes length from call to call: `{function.name}` is {cost} again for each length",
            f"pass one tensor, made with `{tf}.stack`, and {help}" if is_list else help,
            notes=[*([loop_note(loop)] if loop else []), definition_note(function)],
            subject=name,
            traced=function.definition,
        )


def _surely_differ(left: Dims, right: Dims) -> bool:
    return shapes.conflict(left, right) or shapes.have_other_numbers(left, right)
