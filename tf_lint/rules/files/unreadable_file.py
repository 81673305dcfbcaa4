from __future__ import annotations

from tf_lint.rules.base import Page, Rule


class UnreadableFile(Rule):
    code = "TF001"
    name = "unreadable-file"
    page = Page(
        summary="Reports a file, notebook cell or function that could not be checked, and names the cause.",
        why="""
            Code that is passed over in silence looks clean. A syntax error in a function costs only that
            function. Any other cause costs the file or cell: a syntax error elsewhere, bytes that do not
            decode, a file past one of the limits, or a fault in tf-lint itself. The rest is still checked.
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
            Only the first problem in a function, cell or file is reported. A file with merge-conflict
            markers, with Python 2 in several functions, or with more than ten broken functions gets one
            finding and is not checked. A `noqa` comment cannot suppress it.
        """,
    )
