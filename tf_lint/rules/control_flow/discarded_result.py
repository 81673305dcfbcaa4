from __future__ import annotations

from typing import Literal

from tf_lint.analysis.context import Invocation
from tf_lint.analysis.events import Discard
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Dataset
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Change, Page, Rule, Suggestion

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
        call, context = event.call, event.context
        is_array = call.name in _ARRAY_WRITES and context.graph is not None
        is_dataset = type(event.result) is Dataset and call.name.startswith(("Dataset.", "?."))
        # A notebook shows the value of a cell's last line, and tests build pipelines to see them fail.
        is_shown = (
            event.site.file.source.notebook is not None and not context.regions and call.method == "take"
        )
        if (
            not (is_array or is_dataset)
            or is_shown
            or (is_dataset and (event.site.file.is_test or context.tolerates_errors))
        ):
            return
        root = event.site.root
        name = root.text
        effect = "in a graph, the value is never written" if is_array else "it has no effect"
        self.report(
            event.site,
            context,
            f"`{call.method}` returns a new {'TensorArray' if is_array else 'Dataset'}, which is dropped: "
            f"{effect}",
            f"keep the result: `{name} = {event.site.callee.text}(...)`",
            fix=_fix(event, root, "safe" if is_array else "unsafe"),
        )


def _fix(event: Discard, root: Site, applicability: Literal["safe", "unsafe"]) -> Suggestion | None:
    invocation = event.context.innermost(Invocation)
    is_local = root.is_name and (invocation is None or root.text in invocation.scope.slots)
    if not is_local or event.site.is_parenthesized or ".data." in event.site.callee.code:
        return None
    return Suggestion("Keep the result", applicability, [Change.before(event.site, f"{root.code} = ")])
