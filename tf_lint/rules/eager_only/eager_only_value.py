from __future__ import annotations

import re

from tf_lint.analysis import tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.events import Condition, Event, Formatting, Indexing, LibraryCall, Operation
from tf_lint.analysis.marks import TensorText
from tf_lint.analysis.objects import Array, Container, Variable, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import (
    Proof,
    Tensor,
    Value,
    comes_from_graph,
    is_dynamic,
    is_one_symbolic,
    is_symbolic,
    scalar_kind,
)
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.wording import receiver_text

_VALUE_METHODS = frozenset({"numpy", "item", "tolist", "astype", "decode"})
_ARRAY_METHODS = frozenset(
    {"mean", "sum", "max", "min", "std", "argmax", "reshape", "flatten", "ravel", "transpose", "copy"}
)
_READS_VALUE = Names(
    "keras.ops: convert_to_numpy",
    "keras.backend: get_value eval",
    "open",
    "keras.utils: load_img to_categorical",
)
_HOST_LIBRARIES = (
    "numpy.",
    "math.",
    "scipy.",
    "cv2.",
    "PIL.",
    "sklearn.",
    "skimage.",
    "librosa.",
    "pandas.",
    "os.path.",
    "matplotlib.",
    "json.",
    "pathlib.",
)
_NEEDS_NO_VALUE = re.compile(
    r"numpy\.(shape|ndim|isscalar|result_type|dtype|[fi]info|issubdtype|iterable|random\.seed)"
)
# With no caller in sight, a parameter that goes into one of these may well be a Python number or a shape.
_USUAL_ON_NUMBERS = re.compile(
    r"(?!numpy\.).*|numpy\.(sqrt|log\w*|exp|prod|ceil|floor|power|arange|linspace|zeros|ones|eye|full|"
    r"random\..*|(as)?array|u?int\d+|float\d+)"
)
_NEEDS_TRUTH = ("bool", "max", "min")


class EagerOnlyValue(Rule):
    code = "TF501"
    name = "eager-only-value"
    predicts_exception = True
    yields_to = ("TF101", "TF105", "TF308", "TF309", "TF504")
    watches_eager_code = True
    evidence = (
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
            code passes one.
        """,
    )

    _has_numpy_behaviour = False

    def on_call(self, event: LibraryCall) -> None:
        call, context = event.call, event.context
        self._has_numpy_behaviour |= call.method.endswith("enable_numpy_behavior")
        if context.trace is None:
            return
        if self._asks_receiver(call, context):
            self._report_use(event, receiver_text(event.site), f"`.{call.method}()`")
        elif culprit := _needed_argument(call, context):
            self._report_use(event, call.text_of(culprit, "its argument"), f"`{event.site.callee.text}`")
        elif tables.op(call.name) and not call.name.startswith(("tf.debugging.", "tf.assert", "tf.Assert")):
            used = (
                leaf
                for name, each in call.named()
                if name not in ("name", "message")
                for leaf in leaves(each)
            )
            for mark in (mark for each in used for mark in each.marks_of(TensorText)):
                self._report_text(
                    mark.site,
                    context,
                    "is formatted while tracing, so the text holds `Tensor(...)`, not its value",
                )

    def _asks_receiver(self, call: Call, context: Context) -> bool:
        receiver = call.receiver
        if call.method == "numpy":
            return comes_from_graph(receiver) or (type(receiver) is Variable and not context.is_lifted)
        if call.method in _VALUE_METHODS and is_symbolic(receiver):
            is_object = call.method == "decode" and call.values and any(map(comes_from_graph, call.values))
            return not is_object and not (self._has_numpy_behaviour and call.method != "decode")
        return (
            call.method in _ARRAY_METHODS
            and is_one_symbolic(receiver)
            and not self._has_numpy_behaviour
            and not context.is_speculative
            and context.trace is not None
            and context.trace.call_site is not None
        )

    def on_indexing(self, event: Indexing) -> None:
        target = event.target
        if isinstance(target, Container | Array):
            is_dict = type(target) is Container and target.kind == "dict"
            if any(is_one_symbolic(each) if is_dict else is_dynamic(each) for each in event.indices):
                name, tf = receiver_text(event.site), event.site.tf
                self.report(
                    event.site,
                    event.context,
                    f"`{name}` is Python's, so indexing it with a symbolic tensor raises while tracing",
                    f"use a `{tf}.lookup.StaticHashTable`" if is_dict else f"use `{tf}.gather({name}, ...)`",
                )

    def on_formatting(self, event: Formatting) -> None:
        if (
            event.has_number_format
            and type(event.value) is Tensor
            and event.value.trace
            and event.value.proof is not Proof.PRESUMED
        ):
            self._report_text(
                event.site,
                event.context,
                "is a symbolic tensor, so formatting it as a number raises `TypeError`",
            )

    def on_operation(self, event: Operation) -> None:
        if (
            (
                event.operator in ("in", "not in")
                and is_one_symbolic(event.left)
                and type(event.right) is Container
            )
            and all(scalar_kind(each) for each in event.right.contents.values)
            and event.right.contents.values
        ):
            self._report_use(event, (event.site.part("left") or event.site).text, f"`{event.operator}`")

    def on_condition(self, event: Condition) -> None:
        if event.on_tensor and event.construct == "comprehension":
            self._report_use(event, event.site.text, "the `if` of a comprehension")

    def _report_use(self, event: Event, name: str, user: str) -> None:
        tf = event.site.tf
        self.report(
            event.site,
            event.context,
            f"{user} needs the value of `{name}`, which has none while tracing: this raises",
            "use TensorFlow's ops, return the tensor and convert it outside, "
            f"or wrap this in `{tf}.py_function`",
        )

    def _report_text(self, site: Site, context: Context, problem: str) -> None:
        help = f"pass the tensor to `{site.tf}.print` itself, or build the text with `{site.tf}.strings`"
        self.report(site, context, f"`{site.text}` {problem}", help)


def _needed_argument(call: Call, context: Context) -> Value | None:
    """The argument whose value a host function needs, if it has none."""
    if call.name in _NEEDS_TRUTH and (call.name == "bool" or len(call.positional) > 1):
        return next(filter(is_one_symbolic, call.positional), None)
    if call.name in ("int", "float", "round"):
        return call.first if not context.autograph and is_dynamic(call.first) else None
    if call.name not in _READS_VALUE and (
        not call.name.startswith(_HOST_LIBRARIES) or _NEEDS_NO_VALUE.fullmatch(call.name)
    ):
        return None
    for value in call.values:
        for leaf in leaves(value):
            if type(leaf) is Variable and not context.is_lifted and call.name.startswith("numpy."):
                return value
            if (
                type(leaf) is Tensor
                and leaf.trace
                and not (leaf.proof is Proof.PRESUMED and _USUAL_ON_NUMBERS.fullmatch(call.name))
            ):
                return value
    return None
