from __future__ import annotations

from tf_lint.rules.base import Page, Rule


class UnusedNoqa(Rule):
    code = "TF002"
    name = "unused-noqa"
    severity = "warning"
    fix = "safe"
    page = Page(
        summary="Reports a `noqa` comment with a TF code that suppresses nothing.",
        why="""
            A stale comment hides the next real mistake on its line. Switch the rule on with
            `--extend-select TF002`.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def double(x):
                tf.print(x)  # noqa: TF101
                return 2 * x
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def double(x):
                tf.print(x)
                return 2 * x
        """,
        limits="""
            A comment with no code, or with other tools' codes only, is left alone. So are all comments in a
            file while it, one of its imports or a possible caller has a syntax error. Under flake8, the rule
            is off until `--extend-select=TF002`.
        """,
    )
