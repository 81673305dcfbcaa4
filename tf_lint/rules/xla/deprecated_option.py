from __future__ import annotations

from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tables.features import Feature
from tf_lint.analysis.values import Api
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion

# Each option is deprecated since the release with this feature, which for two of them is the new name.
_DEPRECATED_BY: dict[str, Feature] = {
    "experimental_compile": "jit_compile",
    "experimental_relax_shapes": "reduce_retracing",
    "experimental_follow_type_hints": "type_hints_ignored",
}


class DeprecatedOption(Rule):
    code = "TF603"
    name = "deprecated-option"
    severity = "warning"
    fix = "safe"
    needs_graph = False
    watches_eager_code = True
    calls = Names("tf: function", "functools: partial")
    evidence = (seen.Deprecated(),)
    page = Page(
        summary="""
            Reports `experimental_compile`, `experimental_relax_shapes` and `experimental_follow_type_hints`
            on `tf.function`.
        """,
        why="""
            All three are deprecated. The first two have new names. The third does nothing, so Python
            numbers still retrace whatever their annotation says.
        """,
        bad="""
            import tensorflow as tf

            @tf.function(experimental_relax_shapes=True)
            def double(x):
                return 2 * x

            double(tf.ones([2]))
        """,
        good="""
            import tensorflow as tf

            @tf.function(reduce_retracing=True)
            def double(x):
                return 2 * x

            double(tf.ones([2]))
        """,
        limits="""
            An option that arrives through `**kwargs` is not reported. Nor is one that is current on the
            oldest TensorFlow that the project supports: before 2.5, 2.9 and 2.11 respectively.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        is_partial = (
            call.name == "functools.partial" and type(call.first) is Api and call.first.name == "tf.function"
        )
        if not (call.name == "tf.function" or is_partial) or _DEPRECATED_BY.keys().isdisjoint(call.keywords):
            return
        written = event.site.as_call()
        for argument in written.arguments if written else ():
            if (
                not (written and argument.keyword)
                or (old := argument.keyword.name or "") not in _DEPRECATED_BY
            ):
                continue
            if not self.world.always_has(new := _DEPRECATED_BY[old]):
                continue
            if any(
                arm.is_handler or new in "".join(arm.site.literal_texts())
                for arm in event.context.all(Branch)
            ):
                continue  # the fallback of a shim
            if new != "type_hints_ignored":
                message, help = f"`{old}` is deprecated", f"use `{new}`"
                is_free = new not in call.keywords and not call.has_unknown_keywords
                fix = Suggestion(
                    f"Rename to `{new}`", "safe", edits.rename_keyword(argument, new) if is_free else []
                )
            else:
                message = f"`{old}` is deprecated, and does nothing"
                help = "remove it, and pass tensors or give an `input_signature`"
                fix = Suggestion("Remove the option", "safe", edits.remove_argument(written, argument))
            self.report(
                argument.keyword,
                event.context,
                message,
                help,
                fix=fix,
                subject=old,
                assumes=self.world.range_of("tensorflow"),
            )
