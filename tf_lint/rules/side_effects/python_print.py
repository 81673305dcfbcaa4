from __future__ import annotations

import re

from tf_lint.analysis.context import Branch, Context, Invocation
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.marks import TensorText
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Certainty, Const, Tensor, Value
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.wording import each_run

_PRINTS = Names("print", "pprint: pprint pp", "sys.stdout: write", "sys.stderr: write", "rich: print")
_LOGGING = re.compile(
    r"(Logger|(absl\.|tf\.compat\.v1\.)?logging|loguru\.logger)\.(debug|info|warn|warning|error|critical|log)"
    r"|warnings\.warn"
)
_TF_PRINT_KEYWORDS = {"sep", "end"}


class PythonPrint(Rule):
    code = "TF101"
    name = "python-print"
    severity = "warning"
    fix = "unsafe"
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
            A `print` that is there to show when tracing happens is reported too: mark it with `# noqa:
            TF101`. The fix is unsafe because `tf.print` writes to standard error, shortens long tensors and
            does not compile under XLA.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        context, call = event.context, event.call
        if context.trace is None:
            return
        if call.name in _PRINTS:
            target = call.get("file") or call.get("stream")
            if type(target) is Instance and target.role == "Buffer" and not target.predates(context.trace):
                return  # it only builds a string
            if event.site.file.is_test and all(type(value) is Const for value in call.values):
                return  # a test's record of tracing
            message = f"`{call.site.callee.text}` runs once, while tracing, not for each {each_run(context)}"
            if any(map(_shows_tensor, call.values)):
                message += ", and shows a symbolic tensor instead of its value"
            help = f"use `{call.site.tf}.print`, which runs with the graph"
        elif _LOGGING.fullmatch(call.name) and (problem := _logging_problem(event)):
            message = f"`{call.site.callee.text}` runs once, while tracing, {problem}"
            help = f"use `{call.site.tf}.print`, or return the value and log it outside the graph"
        else:
            return
        self.report(event.site, context, message, help, fix=_fix(event), unless=lambda: context.is_set_up)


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
    is_complaint = event.call.method not in ("debug", "info", "log") and any(
        type(region) is Branch for region in context.in_function
    )
    if any(map(_shows_tensor, event.call.values)) and not is_library_layer and not is_complaint:
        return "and logs a symbolic tensor instead of its value"
    return None


def _is_callback_body(context: Context, branch: Branch) -> bool:
    return sum(type(region) is Invocation for region in context.since(branch.time)) == 1


def _fix(event: LibraryCall) -> Suggestion | None:
    call, tf = event.call, event.site.file.tensorflow_name
    is_plain = call.site.callee.name == "print" and call.keywords.keys() <= _TF_PRINT_KEYWORDS
    is_preformatted = any(any(value.marks_of(TensorText)) for value in call.values)
    if not (tf and is_plain) or is_preformatted or call.has_unknown_keywords or event.context.xla:
        return None
    return Suggestion(f"Use `{tf}.print`", "unsafe", edits.prefix(call.site.callee, f"{tf}."))
