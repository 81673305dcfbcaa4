from __future__ import annotations

from tf_lint.rules.base import Page, Rule


class UnreadableFile(Rule):
    code = "TF001"
    name = "unreadable-file"
    page = Page(
        summary="Reports a file that could not be checked, and names the cause.",
        why="""
            A file that is passed over in silence looks clean. The cause may be a syntax error, bytes that
            do not decode, a file past one of the limits, or a fault in tf-lint itself. Every other file is
            still checked.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def double(x)
                return 2 * x
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def double(x):
                return 2 * x
        """,
        limits="""
            Only the first problem in a file or notebook cell is reported. A `noqa` comment cannot suppress
            it.
        """,
    )
