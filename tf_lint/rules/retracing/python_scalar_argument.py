from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from tf_lint.analysis.events import GraphCall
from tf_lint.analysis.joins import MOST_STRING_MODES
from tf_lint.analysis.marks import COUNTED, Varies
from tf_lint.analysis.objects import GraphFunction, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Const, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.retracing._calls import definition_note, may_retrace, repeating_loop


class PythonScalarArgument(Rule):
    code = "TF401"
    name = "python-scalar-argument"
    severity = "warning"
    fix = "unsafe"
    applies_to_tests = False
    yields_to = ("TF403",)
    watches_eager_code = True
    evidence = (seen.Retraced("value"),)
    page = Page(
        summary="""
            Reports a Python number or string that changes between calls of a `tf.function` with no
            `input_signature`.
        """,
        why="""
            A Python value is part of the graph, so each new one costs a new trace, which is often a hundred
            times slower than a call, and keeps its memory. `reduce_retracing` does not help.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def warm_up(step):
                return tf.minimum(1.0, tf.cast(step, tf.float32) / 100.0)

            for step in range(5):
                warm_up(step)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def warm_up(step):
                return tf.minimum(1.0, tf.cast(step, tf.float32) / 100.0)

            for step in range(5):
                warm_up(tf.constant(step))
        """,
        limits="""
            Bools, `None` and up to three strings are taken for modes. Two different numbers are reported
            even if two traces are what you want. The fix is unsafe: a tensor has a fixed dtype, and cannot
            go where Python needs a number.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._literals: dict[tuple[GraphFunction, str], dict[Hashable, GraphCall]] = defaultdict(dict)
        self._reported: set[tuple[GraphFunction, str]] = set()

    def on_graph_call(self, event: GraphCall) -> None:
        if not may_retrace(event):
            return
        for name, argument in event.arguments.items():
            value = argument.value
            scalars = [leaf for leaf in leaves(value) if scalar_kind(leaf) not in (None, "bool")]
            loop = repeating_loop(
                event, (mark.loop for scalar in scalars for mark in scalar.marks_of(Varies))
            )
            is_short = loop is not None and loop.passes is not None and loop.passes <= MOST_STRING_MODES
            is_few_modes = is_short and scalar_kind(value) == "str"
            if loop and not is_few_modes:
                self._report_argument(event, name, "changes in this loop", [(loop.site, "the loop")])
            elif any(COUNTED in scalar.marks for scalar in scalars):
                self._report_argument(event, name, "changes from call to call", [])
            elif scalars and all(type(scalar) is Const for scalar in scalars):
                self._compare_literals(
                    event, name, tuple(scalar.value for scalar in scalars if type(scalar) is Const)
                )

    def _compare_literals(self, event: GraphCall, name: str, literal: tuple[Hashable, ...]) -> None:
        earlier = self._literals[event.function, name]
        if literal in earlier or (event.function, name) in self._reported:
            return
        others = [value for value in earlier.values() if not value.context.excludes(event.context)]
        earlier[literal] = event
        is_text = all(isinstance(value, str) for value in literal)
        if len(others) >= (MOST_STRING_MODES if is_text else 1):
            notes = [(others[0].site, "it has another value here")] if others[0].site != event.site else []
            self._report_argument(event, name, "differs from an earlier call's", notes)

    def _report_argument(self, event: GraphCall, name: str, how: str, notes: list[tuple[Site, str]]) -> None:
        function, value = event.function, event.arguments[name].value
        self._reported.add((function, name))
        written, tf = event.arguments[name].site, event.site.tf
        kind = "string" if scalar_kind(next(leaves(value))) == "str" else "number"
        self.report(
            written or event.site,
            event.context,
            f"`{name}` gets a Python {kind} that {how}: `{function.name}` is traced again for each value",
            f"pass `{tf}.constant({written.text if written else name})`, "
            f"or give `{function.name}` an `input_signature`",
            notes=[*notes, definition_note(function)],
            fix=_fix(event, name, written),
            subject=name,
            traced=function.definition,
        )


def _fix(event: GraphCall, name: str, written: Site | None) -> Suggestion | None:
    tf, parameters = event.site.file.tensorflow_name, event.function.describe()
    is_scalar = scalar_kind(event.arguments[name].value) is not None
    if not (tf and written and parameters and is_scalar) or name in parameters.used_as_python:
        return None
    return Suggestion("Pass a tensor", "unsafe", edits.wrap(written, f"{tf}.constant"))
