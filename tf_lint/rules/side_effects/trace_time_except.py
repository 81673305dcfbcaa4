from __future__ import annotations

from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import Handler
from tf_lint.analysis.values import Api
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class TraceTimeExcept(Rule):
    code = "TF109"
    name = "trace-time-except"
    evidence = (seen.Raises("OpError", "Graph execution error|Detected at node|function_node", "origin"),)
    page = Page(
        summary="Reports `except tf.errors...` around ops in graph code.",
        why="""
            The `try` is active only while the ops are added to the graph. They fail later, when the graph
            runs, and the error passes the handler by.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def parse(text):
                try:
                    return tf.strings.to_number(text)
                except tf.errors.InvalidArgumentError:
                    return 0.0

            parse(tf.constant("n/a"))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def parse(text):
                return tf.strings.to_number(text)

            try:
                parse(tf.constant("n/a"))
            except tf.errors.InvalidArgumentError:
                print("not a number")
        """,
        limits="""
            A bare `except`, or `except Exception`, is not reported, since it may be meant for errors raised
            while tracing.
        """,
    )

    def on_handler(self, event: Handler) -> None:
        is_op_error = [type(each) is Api and each.name.startswith("tf.errors.") for each in event.caught]
        if (
            event.context.graph
            and event.adds_ops
            and not event.raises_again
            and is_op_error
            and all(is_op_error)
        ):
            trace = event.context.innermost(Trace)
            is_pipeline = trace is not None and trace.kind == "dataset"
            self.report(
                event.site,
                event.context,
                f"`except {event.caught_site.text}` is active only while tracing, "
                "so it misses the errors that ops raise",
                "drop the failing elements with `dataset.ignore_errors()`"
                if is_pipeline
                else "catch the error around the call, outside the graph",
            )
