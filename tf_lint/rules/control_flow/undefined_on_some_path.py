from __future__ import annotations

from itertools import combinations

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Branch, Loop
from tf_lint.analysis.events import FunctionEnd, Jump, UnsettledRead
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.objects import Container
from tf_lint.analysis.tensors import dtype_of
from tf_lint.analysis.values import Tensor, Value, is_none, scalar_kind
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_PROBLEMS = {
    "unset": "is set on only one side of a tensor condition",
    "none": "is `None` on one side of a tensor condition",
    "dtype": "has another dtype on each side of a tensor condition",
    "length": "has another length on each side of a tensor condition",
}

_CALLBACK_PROBLEMS = {
    "none": "one of these functions returns a value where another returns `None`",
    "dtype": "these functions return different dtypes",
    "length": "these functions return different structures",
}


class UndefinedOnSomePath(Rule):
    code = "TF304"
    name = "undefined-on-some-path"
    raises = ("ValueError", "TypeError", "AssertionError")
    evidence = (
        seen.Telltale(
            "ValueError|TypeError",
            r"'(?P<subject>[^']+)' (must also be initialized|must be defined before|is None|may not be "
            r"None|is not allowed to be None|must have the same nested structure|has dtype)",
            "function",
        ),
        seen.Telltale(
            "ValueError",
            "must also have a return statement|must also be returned|return value from a TensorFlow loop",
            "function",
        ),
        seen.Raises("AssertionError", r"\[\d+(, \d+)+\]"),  # the lengths of the sides' results
        seen.Telltale("ValueError|TypeError", "Lengths of branch outputs|same number, type, and overall"),
    )
    page = Page(
        summary="""
            Reports a name, expression or return value that is missing, `None` or of another dtype or length
            on one side of a tensor branch, and a name that is first set in a loop over a Dataset and read
            after it. The functions of a `tf.cond`, `tf.case` or `tf.switch_case` are such sides too.
        """,
        why="""
            Both sides of a tensor `if` are traced into one `tf.cond`, whose outputs must match. So
            TensorFlow raises while tracing, whichever side the data would take.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def shrink(x):
                if tf.norm(x) > 1.0:
                    scale = 0.5
                return scale * x

            shrink(tf.ones([4]))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def shrink(x):
                scale = 1.0
                if tf.norm(x) > 1.0:
                    scale = 0.5
                return scale * x

            shrink(tf.ones([4]))
        """,
        limits="""
            Only local names are followed. A name first set in a `tf.range` loop works unless the loop is
            empty, and is left alone.
        """,
    )

    def on_unsettled_read(self, event: UnsettledRead) -> None:
        value, name = event.value, event.site.text
        if type(value.region) is Branch and value.region.is_callback:
            self.report(
                event.site,
                event.context,
                f"{_CALLBACK_PROBLEMS[value.problem]}: TensorFlow raises while tracing",
                "return the same structure and dtypes from each function, or nothing from any",
            )
            return
        problem = _PROBLEMS[value.problem]
        help = f"give `{name}` a value of the same dtype on both sides, or before the `if`"
        if value.problem == "length" or event.site.is_choice:
            help = "give both sides the same structure and dtype, with placeholders such as zeros if need be"
        if event.site.is_choice:
            self.report(
                event.site, event.context, f"`{name}` {problem}: TensorFlow raises while tracing", help
            )
            return
        if type(value.region) is Loop:
            problem = "has no value before this loop over a Dataset"
            help = f"give `{name}` a start value of the right dtype before the loop"
        self.report(
            value.site,
            event.context,
            f"`{name}` {problem}, and is read afterwards: TensorFlow raises while tracing",
            help,
            notes=[(event.site, "it is read here")],
            subject=name,
        )

    def on_function_end(self, event: FunctionEnd) -> None:
        for first, second in combinations(filter(_is_chosen_by_tensor, event.returns[-Limits.RETURNS :]), 2):
            if not first.context.excludes(second.context):
                continue
            given, other = (second, first) if is_none(first.value) else (first, second)
            if is_none(other.value) and (
                type(given.value) in (Tensor, Container) or scalar_kind(given.value)
            ):
                message = (
                    "this returns a value on one side of a tensor condition, "
                    "and the other side returns nothing"
                )
            elif shapes.dtypes_conflict(_dtype(first.value), _dtype(second.value)):
                message = (
                    f"one side of a tensor condition returns {_dtype(first.value)}, "
                    f"and the other {_dtype(second.value)}"
                )
            else:
                continue
            help = "return a value of the same dtype on every path"
            self.report(given.site, given.context, f"{message}: TensorFlow raises while tracing", help)


def _dtype(value: Value) -> str | None:
    return None if type(value) is Container else dtype_of(value)


def _is_chosen_by_tensor(jump: Jump) -> bool:
    """Whether a tensor condition leads to a return, with no loop around it or Python condition after it."""
    regions = jump.context.in_function
    choices = [region.on_tensor for region in regions if type(region) is Branch and not region.is_decided]
    is_last = True in choices and all(choices[choices.index(True) :])
    return is_last and not any(type(region) is Loop for region in regions)
