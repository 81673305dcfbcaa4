from __future__ import annotations

from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.tables import Names
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Report, Rule

_EAGER_SWITCHES = Names("tf.config: run_functions_eagerly experimental_run_functions_eagerly")
_NUMERICS_ON = "tf.debugging.enable_check_numerics"
_NUMERICS_OFF = "tf.debugging.disable_check_numerics"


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
        """,
    )

    def __init__(self, reports: list[Report]) -> None:
        super().__init__(reports)
        self._switched_off: set[str] = set()

    def on_call(self, event: LibraryCall) -> None:
        call, context = event.call, event.context
        if call.name in _EAGER_SWITCHES:
            mode, effect = "eager", "no `tf.function` is traced, so each runs op by op"
            is_on = call.text_of(call.first) in ("True", "1")
        elif call.name in (_NUMERICS_ON, _NUMERICS_OFF):
            mode, effect = "numerics", "every op is slower, and any infinity raises"
            is_on = call.name == _NUMERICS_ON
        else:
            return
        if not is_on:
            self._switched_off.add(mode)
        elif not context.is_speculative and context.innermost(Branch) is None:
            self.report(
                event.site,
                context,
                f"`{call.method}` is left on for the whole program: {effect}",
                "put it behind a debugging flag, or switch it off again",
                unless=lambda: mode in self._switched_off,
            )
