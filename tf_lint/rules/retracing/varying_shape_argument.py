from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Argument
from tf_lint.analysis.context import Branch, Loop
from tf_lint.analysis.events import GraphCall
from tf_lint.analysis.objects import Array, Container, GraphFunction, leaves
from tf_lint.analysis.shapes import Dims
from tf_lint.analysis.site import Site
from tf_lint.analysis.tensors import has_one_length, length_changes, long_loops
from tf_lint.analysis.values import Tensor, Value
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import where_supported
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.retracing._calls import definition_note, loop_note, may_retrace, repeating_loop

_FEWEST_SHAPES = 3
_CALLS_WORTH_A_TRACE = 1000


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
            A length that comes from the data is seen where a loop holds new data against a fixed bound to
            make a mask, or hands it to `tf.unique`; where it picks from random labels; where a batch is
            padded to its own longest item; and where a list is filled over an episode of a Gym environment
            that ends early, such as CartPole. Classes and other episodes may be of one size, so they are left
            alone, as are such loops of at most ten passes. `tf-lint verify` shows the real lengths.

            A sliding window and a short last batch are left alone. So is a length that is rounded to a
            multiple or a power, picked from at most eight, tested with `==`, or kept for a thousand calls.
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
            changes: Iterable[Loop] = [
                loop for leaf in (value, *leaves(value)) for loop in length_changes(leaf)
            ]
            # A short loop compiles a relaxed function for a few sizes on purpose, to warm it up.
            changes = changes if is_traced else long_loops(changes)
            loop = repeating_loop(event, changes) if is_repeat else None
            if loop and _is_steady(event, argument, loop):
                continue
            if loop or (is_traced and self._count_shapes(event, name, value) >= _FEWEST_SHAPES):
                self._report_argument(event, name, is_list and is_traced, loop)

    def _count_shapes(self, event: GraphCall, name: str, value: Value) -> int:
        """Notes an argument's shape, and counts those at this call that surely differ from one another."""
        met = self._shapes[event.function, event.site, name]
        if isinstance(value, Tensor | Array) and all(_surely_differ(value.shape, each) for each in met):
            is_known = not value.shape or any(isinstance(size, int) for size in value.shape)
            met += [value.shape] if is_known else []
        return len(met)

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


def _is_steady(event: GraphCall, argument: Argument, loop: Loop) -> bool:
    """Whether each length serves very many calls, or a test lets only one length through."""
    names = argument.site.mentioned_names() if argument.site else []
    for region in event.context.since(loop.pass_began):
        if type(region) is Loop and region is not loop and (region.passes or 0) >= _CALLS_WORTH_A_TRACE:
            return True
        if type(region) is Branch and has_one_length(region) in names:
            return True
    return False


def _surely_differ(left: Dims, right: Dims) -> bool:
    return shapes.conflict(left, right) or shapes.have_other_numbers(left, right)
