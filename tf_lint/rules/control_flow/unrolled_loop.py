from __future__ import annotations

from math import prod

from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import Jump, LoopEnd
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

MOST_PASSES = 255


class UnrolledLoop(Rule):
    code = "TF306"
    name = "unrolled-loop"
    severity = "warning"
    evidence = (seen.Unrolled(ops=MOST_PASSES + 1),)
    page = Page(
        summary="""
            Reports a Python loop in graph code that is known to add its ops to the graph 256 times or more.
        """,
        why="""
            Each pass puts another copy of the body in the graph. The result is right, but tracing takes
            seconds and the graph is large. A loop over `tf.range` is traced once.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def decay(x):
                for _ in range(300):
                    x = 0.99 * x
                return x

            decay(tf.ones([2]))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def decay(x):
                for _ in tf.range(300):
                    x = 0.99 * x
                return x

            decay(tf.ones([2]))
        """,
        limits="""
            The number of passes must be known. An unrolled loop can run faster once it is traced, so a
            graph that is traced once and run very often may be better left as it is.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._cut_short: set[Loop] = set()

    def on_jump(self, event: Jump) -> None:
        if event.kind != "raise":
            self._cut_short.update(region for region in event.context.in_function if type(region) is Loop)

    def on_loop_end(self, event: LoopEnd) -> None:
        trace = event.context.graph
        if trace is None or not event.adds_ops or event.loop.in_graph:
            return
        around = (
            region
            for region in event.context.since(trace.time)
            if type(region) is Loop and not region.in_graph
        )
        loops = [loop for loop in (*around, event.loop) if loop.passes]
        total = prod(loop.passes or 1 for loop in loops)
        if total > MOST_PASSES and event.loop.passes:
            longest, tf = max(loops, key=lambda loop: loop.passes or 0), event.site.tf
            self.report(
                longest.site,
                event.context,
                f"this Python loop copies ops into the graph {total} times, which makes tracing slow",
                f"loop over a tensor, such as `{tf}.range(...)`, so that the body is traced once"
                if event.context.autograph
                else f"use `{tf}.while_loop`, so that the body is traced once",
                unless=lambda: not self._cut_short.isdisjoint(loops),
            )
