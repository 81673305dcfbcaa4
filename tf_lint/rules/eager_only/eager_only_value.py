from __future__ import annotations

from tf_lint.analysis.context import Context
from tf_lint.analysis.events import Condition, Event, Formatting, Indexing, LibraryCall, Operation, TraceEnd
from tf_lint.analysis.marks import TensorText
from tf_lint.analysis.objects import Array, Container, Instance, all_leaves, definition_of, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    Value,
    is_dynamic,
    is_one_symbolic,
    is_presumed,
    is_symbolic,
    scalar_kind,
)
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import unless_compiled
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.eager_only._host_calls import (
    argument_without_value,
    asks_receiver_for_value,
    computes_with_text,
    raised_by,
)
from tf_lint.rules.wording import left_text, receiver_text


class EagerOnlyValue(Rule):
    code = "TF501"
    name = "eager-only-value"
    raises = ("TypeError",)
    yields_to = ("TF105", "TF308", "TF309", "TF504")
    evidence = (
        seen.Telltale(
            "AttributeError|TypeError|NotImplementedError",
            "Tensor' object has no attribute 'numpy'|Cannot convert a symbolic (tf.)?Tensor"
            r"|numpy\(\) is only available when eager|not '?SymbolicTensor",
        ),
        seen.Raises("AttributeError|TypeError|NotImplementedError", seen.SYMBOLIC),
        seen.Raises("TypeError", "Tensor is unhashable"),
        seen.Raises("OperatorNotAllowedInGraphError", "is not allowed"),
        seen.FormatsTensor(),
    )
    page = Page(
        summary="""
            Reports Python asking for the value of a symbolic tensor: `.numpy()`, NumPy, `math`, formatting,
            file access, or indexing a list or dict with it.
        """,
        why="""
            While tracing, a tensor has a dtype and a shape but no value yet. Nearly all of these raise.
            Putting one in a string is silent, and gives text such as `Tensor("x:0", ...)`.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def rescale(x):
                return x / x.numpy().max()

            rescale(tf.constant([1.0, 2.0]))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def rescale(x):
                return x / tf.reduce_max(x)

            rescale(tf.constant([1.0, 2.0]))
        """,
        limits="""
            The operand must be seen to be a tensor. A helper's parameter is one only if a caller in graph
            code passes one. On an object of unknown class, `.numpy()` is reported only where names show a
            variable or a new tensor, as in `metric.result().numpy()`: a captured eager tensor has a value.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        call, context = event.call, event.context
        if asks_receiver_for_value(call, context, self.world.may_be_on("numpy_behaviour", context)):
            self._report_use(event, receiver_text(event.site), f"`.{call.method}()`", raised_by(call))
        elif culprit := argument_without_value(call, context, self.world):
            self._report_use(
                event, culprit.text("its argument"), f"`{event.site.callee.text}`", raised_by(call)
            )
        elif computes_with_text(call):
            self._check_text(
                context,
                *(argument.value for argument in call.arguments if argument.name not in ("name", "message")),
            )

    def on_indexing(self, event: Indexing) -> None:
        target = event.target
        if not isinstance(target, Container | Array):
            return
        self._check_text(event.context, *event.indices)
        is_dict = type(target) is Container and target.kind == "dict"
        if any(map(is_one_symbolic if is_dict else is_dynamic, event.indices)):
            name = receiver_text(event.site)
            self.report(
                event.site,
                event.context,
                f"`{name}` is Python's, so indexing it with a symbolic tensor raises while tracing",
                _lookup_remedy(event, name),
                raises=("NotImplementedError", "TypeError") if type(target) is Array else None,
            )

    def on_formatting(self, event: Formatting) -> None:
        if event.has_number_format and is_symbolic(event.value) and not is_presumed(event.value):
            problem = "is a symbolic tensor, so formatting it as a number raises `TypeError`"
            self._report_text(event.site, event.context, problem, self.raises)

    def on_operation(self, event: Operation) -> None:
        members = event.right.contents.values if type(event.right) is Container else ()
        is_membership = event.operator in ("in", "not in") and members and all(map(scalar_kind, members))
        if is_membership and is_one_symbolic(event.left):
            self._report_use(event, left_text(event.site), f"`{event.operator}`")

    def on_condition(self, event: Condition) -> None:
        self._check_text(event.context, event.value)
        if event.on_tensor and event.construct == "comprehension":
            self._report_use(event, event.site.text, "the `if` of a comprehension")

    def on_trace_end(self, event: TraceEnd) -> None:
        self._check_text(event.context, event.trace.result)

    def _check_text(self, context: Context, *values: Value) -> None:
        for mark in (mark for leaf in all_leaves(values) for mark in leaf.marks_of(TensorText)):
            problem = "is formatted while tracing, so the text holds `Tensor(...)`, not its value"
            self._report_text(mark.site, context, problem, raises=())

    def _report_use(
        self,
        event: Event,
        name: str,
        user: str,
        raises: tuple[str, ...] = ("OperatorNotAllowedInGraphError",),
    ) -> None:
        help = "use TensorFlow's ops, or return the tensor and convert it outside"
        wrapping = f", or wrap this in `{event.site.tf}.py_function` and call `set_shape` on the result"
        help += unless_compiled(event.context, wrapping, "")
        self.report(
            event.site,
            event.context,
            f"{user} needs the value of `{name}`, which has none while tracing: this raises",
            help,
            raises=raises,
        )

    def _report_text(self, site: Site, context: Context, problem: str, raises: tuple[str, ...]) -> None:
        help = unless_compiled(
            context,
            f"pass the tensor to `{site.tf}.print` itself, or build the text with `{site.tf}.strings`",
            "return the tensor, and format it outside the compiled function",
        )
        self.report(site, context, f"`{site.text}` {problem}", help, raises=raises)


def _lookup_remedy(event: Indexing, name: str) -> str:
    target, tf = event.target, event.site.tf
    if any(definition_of(item) or type(item) is Instance for item in leaves(target)):
        return f"choose with `{tf}.switch_case`, which takes a function for each item"
    if type(target) is Container and target.kind == "dict":
        return unless_compiled(
            event.context,
            f"use a `{tf}.lookup.StaticHashTable`, made outside the graph code",
            "look it up outside the compiled function, and pass the value in",
        )
    return f"use `{tf}.gather({name}, ...)`"
