from __future__ import annotations

import re

from tf_lint.analysis import naming
from tf_lint.analysis.context import Branch, Context, Invocation, Trace
from tf_lint.analysis.events import Condition, LibraryCall, Replay
from tf_lint.analysis.marks import TensorText
from tf_lint.analysis.objects import Container, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Certainty, Const, Tensor, Value, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import may_be_compiled, unless_compiled
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.fixes.callers import withhold_disputed_fixes
from tf_lint.rules.side_effects._trace_time import shows_only_fixed_values, shows_only_static_facts
from tf_lint.rules.wording import each_run

_PRINTS = Names("print", "pprint: pprint pp", "sys.stdout: write", "sys.stderr: write", "rich: print")
_LOGGING = re.compile(
    r"(Logger|(absl\.|tf\.compat\.v1\.)?logging|loguru\.logger)\.(debug|info|warn|warning|error|critical|log)"
    r"|warnings\.warn"
)
_TF_PRINT_KEYWORDS = {"sep", "end"}
_OUTSIDE = "return the value, and print it outside the compiled function"


class PythonPrint(Rule):
    code = "TF101"
    name = "python-print"
    severity = "warning"
    fix = "unsafe"
    yields_to = ("TF501",)
    watches_eager_code = True
    evidence = (seen.RunsOnce(),)
    page = Page(
        summary="""
            Reports `print` in graph code, and logging of a tensor's value or under a tensor condition.
        """,
        why="""
            Python runs only while the graph is traced. The line appears once, shows `Tensor("x:0", ...)` in
            place of a value, and appears even in a tensor branch that is never taken.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def total(x):
                print("input", x)
                return tf.reduce_sum(x)

            for row in tf.ones([3, 2]):
                total(row)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def total(x):
                tf.print("input", x)
                return tf.reduce_sum(x)

            for row in tf.ones([3, 2]):
                total(row)
        """,
        limits="""
            A `print` is left alone where once is enough: it shows static shapes or dtypes and no tensor,
            tells which way a Python setting went, or speaks of tracing. So is one behind a switch that
            nothing in sight turns on, such as `debug=False`, a command-line flag or an environment
            variable. Mark any other with `# noqa: TF101`.

            The fix is unsafe because `tf.print` writes to standard error and shortens long tensors.
            XLA refuses it, so there is none in what Keras 3 traces: on a GPU, Keras compiles that.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._reuses: list[Replay] = []
        self._converts_to_lite = False
        self._tests_of_graph_values: set[Site] = set()

    def on_condition(self, event: Condition) -> None:
        if event.is_from_graph:
            self._tests_of_graph_values.add(event.site)

    def on_replay(self, event: Replay) -> None:
        self._reuses.append(event)

    def on_call(self, event: LibraryCall) -> None:
        context, call = event.context, event.call
        self._converts_to_lite |= call.name.startswith("tf.lite.TFLiteConverter")
        if context.trace is None:
            return
        if call.name in _PRINTS:
            target = call.get("file") or call.get("stream")
            if type(target) is Instance and target.role == "Buffer" and not target.predates(context.trace):
                return  # it only builds a string
            if event.site.file.is_test and all(type(value) is Const for value in call.values):
                return  # a test's record of tracing
            if shows_only_static_facts(event) or self._names_a_setting(event):
                return
            shows_value = any(type(value) is not Const for value in call.values)
            if any(naming.announces_tracing(text, shows_value) for text in event.site.literal_texts()):
                return
            message = f"`{call.site.callee.text}` runs once, while tracing, not for each {each_run(context)}"
            if any(map(_shows_tensor, call.values)):
                message += ", and shows a symbolic tensor instead of its value"
            advice = f"use `{call.site.tf}.print`, which runs with the graph"
        elif _LOGGING.fullmatch(call.name) and (problem := _logging_problem(event)):
            message = f"`{call.site.callee.text}` runs once, while tracing, {problem}"
            advice = f"return the value and log it outside the graph, or use `{call.site.tf}.print`"
        else:
            return
        help = unless_compiled(context, advice, _OUTSIDE)
        # A warning is for whoever sets the option, and must be right for them.
        is_optional = not naming.complains(call.method)
        self.report(
            event.site,
            context,
            message,
            help,
            fix=_fix(event),
            unless=lambda: (
                context.is_set_up or (is_optional and context.is_switched_off) or _explains_error(event)
            ),
        )

    def _names_a_setting(self, event: LibraryCall) -> bool:
        """Whether it tells which of several graphs Python is building."""
        arms = [region for region in event.context.in_function if type(region) is Branch]
        if not arms or arms[-1].on_tensor or arms[-1].site in self._tests_of_graph_values:
            return False
        return arms[-1].site.chooses_code and shows_only_fixed_values(event)

    def finish(self) -> None:
        # A graph that was traced without XLA is compiled too, when it becomes part of one that is.
        compiled: set[Trace] = set()
        for reuse in reversed(self._reuses):
            if may_be_compiled(reuse.context) or not compiled.isdisjoint(reuse.context.all(Trace)):
                compiled.add(reuse.trace)
        for report in self.reports:
            if not compiled.isdisjoint(report.context.all(Trace)):
                report.fix, report.help = None, _OUTSIDE
            elif self._converts_to_lite:
                report.fix = None  # TensorFlow Lite has no op for printing
        withhold_disputed_fixes(self.reports)


def _explains_error(event: LibraryCall) -> bool:
    """Whether Python has raised, or goes on to raise or exit, so that it is meant for trace time."""
    arms = [region for region in event.context.in_function if type(region) is Branch]
    has_text = bool(event.site.literal_texts())
    is_message = any(arm.is_handler for arm in arms) and (has_text or shows_only_fixed_values(event))
    return (is_message or any(arm.ends_in_raise for arm in arms)) and not any(arm.on_tensor for arm in arms)


def _shows_tensor(value: Value) -> bool:
    is_tensor = type(value) is Tensor and value.trace is not None and value.certainty is Certainty.TENSOR
    return is_tensor or any(value.marks_of(TensorText))


def _logging_problem(event: LibraryCall) -> str | None:
    context = event.context
    branch, trace = context.tensor_branch, context.trace
    # A Python test between the two makes it a message about the configuration.
    if (
        branch
        and not any(type(region) is Branch for region in context.since(branch.time))
        and (not branch.is_callback or _is_callback_body(context, branch))
    ):
        return "whether or not the tensor condition holds"
    # Library layers log their symbolic inputs on purpose, for the shapes.
    is_library_layer = trace is not None and trace.kind == "keras" and trace.call_site is None
    is_complaint = naming.complains(event.call.method) and any(
        type(region) is Branch for region in context.in_function
    )
    if any(map(_shows_tensor, event.call.values)) and not is_library_layer and not is_complaint:
        return "and logs a symbolic tensor instead of its value"
    return None


def _is_callback_body(context: Context, branch: Branch) -> bool:
    return sum(type(region) is Invocation for region in context.since(branch.time)) == 1


def _fix(event: LibraryCall) -> Suggestion | None:
    call, site = event.call, event.site
    is_plain = site.callee.name == "print" and all(
        name in _TF_PRINT_KEYWORDS and scalar_kind(value) == "str" for name, value in call.keywords.items()
    )
    is_preformatted = any(any(value.marks_of(TensorText)) for value in call.values)
    if not is_plain or is_preformatted or call.has_unknown_keywords or may_be_compiled(event.context):
        return None
    dicts = (value for value in call.values if type(value) is Container and value.kind == "dict")
    if any(len({type(key) for key, _ in each.entries()}) > 1 for each in dicts):
        return None  # `tf.print` sorts the keys
    # `tf.print` returns an op, where `print` returns None.
    if site.use().kind != "statement" or not (tf := site.tensorflow):
        return None
    return Suggestion(f"Use `{tf}.print`", "unsafe", edits.prefix(site.callee, f"{tf}."))
