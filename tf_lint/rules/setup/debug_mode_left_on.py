from __future__ import annotations

from tf_lint.analysis.call import Argument
from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import GraphUse, LibraryCall
from tf_lint.analysis.values import is_true
from tf_lint.analysis.world import Setting, World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Report, Rule


class DebugModeLeftOn(Rule):
    code = "TF701"
    name = "debug-mode-left-on"
    severity = "warning"
    applies_to_tests = False
    watches_eager_code = True
    evidence = (seen.DebugModeLeftOn(),)
    page = Page(
        summary="""
            Reports `run_functions_eagerly(True)` or `enable_check_numerics()` with no condition around it
            and nothing that switches it off.
        """,
        why="""
            Both are for debugging. The first turns every `tf.function` into plain Python, which is many
            times slower and skips its `input_signature`. The second slows every op, and raises on a
            deliberate infinity such as a mask.
        """,
        bad="""
            import tensorflow as tf

            tf.config.run_functions_eagerly(True)

            @tf.function
            def double(x):
                return 2 * x

            double(tf.ones([2]))
        """,
        good="""
            import os

            import tensorflow as tf

            if os.environ.get("DEBUG"):
                tf.config.run_functions_eagerly(True)

            @tf.function
            def double(x):
                return 2 * x

            double(tf.ones([2]))
        """,
        limits="""
            A call in a function that nobody in sight calls is left alone, since that may be the guard.
            So is one that comes after the program's last use of a `tf.function` or of Keras's loops.
            What eager mode hides is reported too, with "once eager mode is off". To keep eager mode and
            silence those, put `# noqa: TF701` on the call.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._has_used_graph = False
        self._uses = 0

    def on_graph_use(self, event: GraphUse) -> None:
        if not (event.context.is_speculative or event.context.is_importing):
            self._has_used_graph |= event.is_sure
            self._uses += 1

    def on_call(self, event: LibraryCall) -> None:
        call, context = event.call, event.context
        if call.sets == "eager_functions" and _is_written_true(call.first_argument):
            setting: Setting = "eager_functions"
            effect = "no `tf.function` is traced, so each runs op by op"
        elif call.name == "tf.debugging.enable_check_numerics":
            setting, effect = "check_numerics", "every op is slower, and any infinity raises"
        else:
            return
        if not context.is_speculative and context.innermost(Branch) is None:
            uses_so_far = self._uses if self._has_used_graph else None
            self.report(
                event.site,
                context,
                f"`{call.method}` is left on for the whole program: {effect}",
                "put it behind a debugging flag, or switch it off again",
                unless=lambda: self.world.was_ever_switched_off(setting) or self._uses == uses_so_far,
                subject=setting,
            )


def switches_eager_mode_on(report: Report) -> bool:
    return type(report.rule) is DebugModeLeftOn and report.subject == "eager_functions"


def _is_written_true(argument: Argument) -> bool:
    """A named constant is a debugging flag already."""
    return is_true(argument.value) and argument.site is not None and argument.site.is_literal
