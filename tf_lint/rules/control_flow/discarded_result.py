from __future__ import annotations

from tf_lint.analysis.context import Invocation
from tf_lint.analysis.events import Discard
from tf_lint.analysis.exceptions import ANY
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Dataset, TensorArray
from tf_lint.finding import Applicability
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion

_ARRAY_WRITES = ("TensorArray.write", "TensorArray.unstack", "TensorArray.scatter", "TensorArray.split")


class DiscardedResult(Rule):
    code = "TF302"
    name = "discarded-result"
    fix = "safe"
    watches_eager_code = True
    evidence = (seen.DroppedResult(),)
    page = Page(
        summary="""
            Reports a dropped result of `TensorArray.write`, `unstack` or `scatter` in graph code, or of a
            Dataset transformation anywhere.
        """,
        why="""
            These return a new object and leave the old one as it was. The dropped write happens to work
            eagerly, but a graph silently gives zeros or an empty tensor. A dropped `map` or `shuffle` never
            does anything.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def squares(count):
                values = tf.TensorArray(tf.int32, size=count)
                for i in tf.range(count):
                    values.write(i, i * i)
                return values.stack()

            squares(tf.constant(4))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def squares(count):
                values = tf.TensorArray(tf.int32, size=count)
                for i in tf.range(count):
                    values = values.write(i, i * i)
                return values.stack()

            squares(tf.constant(4))
        """,
        limits="""
            The receiver must be seen to be a TensorArray or Dataset. The fix needs a local name, and for a
            Dataset it is unsafe, since the pipeline then yields something else.
        """,
    )

    def on_discard(self, event: Discard) -> None:
        if event.call.name in _ARRAY_WRITES and event.context.graph:
            self._report_drop(event, "TensorArray", "in a graph, the value is never written", "safe")
        elif (
            type(event.result) is Dataset
            and event.call.name.startswith(("Dataset.", "?."))
            and not _is_meant(event)
        ):
            self._report_drop(event, "Dataset", "it has no effect", "unsafe")

    def _report_drop(self, event: Discard, kind: str, effect: str, applicability: Applicability) -> None:
        receiver = event.site.receiver or event.site
        is_named = bool(receiver.name or receiver.attribute_name)
        change = edits.prefix(event.site, f"{receiver.code} = ")
        self.report(
            event.site,
            event.context,
            f"`{event.call.method}` returns a new {kind}, which is dropped: {effect}",
            f"keep the result: `{receiver.text} = {event.site.callee.text}(...)`"
            if is_named
            else "keep the result",
            fix=Suggestion("Keep the result", applicability, change)
            if _can_rebind(event, receiver)
            else None,
        )


def _is_meant(event: Discard) -> bool:
    """A notebook shows the value of a cell's last line, and tests build pipelines to see them fail."""
    file, context = event.site.file, event.context
    is_shown = file.is_notebook and not context.regions and event.call.method == "take"
    return is_shown or file.is_test or context.handles(ANY)


def _can_rebind(event: Discard, receiver: Site) -> bool:
    """Rebinding a helper's parameter would hide the finding, and leave its caller with the old object."""
    if receiver.name is None or event.site.is_parenthesized:
        return False
    invocation, loop = event.context.innermost(Invocation), event.context.graph_loop
    if invocation is None:
        return True
    is_loop_body = loop is not None and loop.kind == "callback" and loop.site == invocation.site
    is_passed_in = receiver.name in invocation.function.parameter_names and type(event.result) is TensorArray
    return receiver.name in invocation.scope.slots and (is_loop_body or not is_passed_in)
