"""Which calls need the value of a tensor."""

from __future__ import annotations

import re

from tf_lint.analysis import naming, tables
from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.exceptions import ANY
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import Variable, all_leaves
from tf_lint.analysis.site import SubscriptSite
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import ARRAY_METHODS
from tf_lint.analysis.values import (
    Unknown,
    Value,
    Zipped,
    as_str,
    comes_from_graph,
    is_dynamic,
    is_one_symbolic,
    is_presumed,
    is_symbolic,
)
from tf_lint.analysis.world import World
from tf_lint.rules.eager_only._either_way import at_worst, may_be_variable
from tf_lint.rules.eager_only._refusals import is_refused, measured_arguments

_VALUE_METHODS = frozenset({"numpy", "item", "tolist", "astype"})
# These go through a file, PIL or SciPy. The other functions of Keras that read a value are in a table.
_ON_THE_HOST = Names(
    "open",
    "keras.utils: load_img save_img array_to_img",
    "keras.preprocessing.image: random_rotation random_shift random_shear random_zoom random_brightness",
    "keras.preprocessing.image: random_channel_shift apply_channel_shift apply_brightness_shift",
    "keras.preprocessing.image: apply_affine_transform",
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
    r"|(numpy\.ma|scipy\.sparse|pandas\.api\.types)\.is(?!in$)\w+"
)
# With no caller in sight, a parameter that goes into one of these may well be a Python number or a shape.
_USUAL_ON_NUMBERS = re.compile(
    r"(?!numpy\.).*|numpy\.(sqrt|log\w*|exp|prod|ceil|floor|power|arange|linspace|zeros|ones|eye|full|"
    r"random\..*|(as)?array|u?int\d+|float\d+)"
)
_NEEDS_TRUTH = ("bool", "max", "min")
_HAVE_THE_SAME_METHODS = ("torch", "paddle", "concurrent", "asyncio")
"""Their distributions have a `sample`, or their futures a `result`, that is no op of the graph."""


def asks_receiver_for_value(call: Call, context: Context, has_numpy_behaviour: bool) -> bool:
    receiver = call.receiver
    if call.method == "numpy":
        is_variable_or_new = may_be_variable(receiver, context) or _is_named_like_one(call)
        return comes_from_graph(receiver) or (is_variable_or_new and not context.is_lifted)
    if call.method in ("decode", "eval"):
        # On a presumed tensor, these may as well be the methods of a model.
        return is_symbolic(receiver) and (
            not is_presumed(receiver) or (bool(call.values) and all(map(as_str, call.values)))
        )
    if has_numpy_behaviour:
        return False
    if call.method in _VALUE_METHODS:
        return is_symbolic(receiver)
    return call.method in ARRAY_METHODS and is_one_symbolic(receiver) and not context.is_speculative


def _is_named_like_one(call: Call) -> bool:
    """Whether names show that an unknown receiver is a variable or a new tensor: `metric.result()`.

    Any other may be an eager tensor from outside the graph, whose `numpy` works.
    """
    written = call.site.callee.receiver
    if not is_of_unknown_class(call.receiver) or written is None:
        return False
    if any(map(call.site.file.imports, _HAVE_THE_SAME_METHODS)):
        return False
    if written.name and len(values := written.assigned_values) == 1:
        if any(map(naming.lifts_out_of_graph, written.scope.mentioned_names())):
            return False  # it may have been made eagerly
        written = values[0]
    if made := written.as_call():
        return naming.gives_new_tensor(made.callee.attribute_name or "")
    if item := written.as_subscript():
        return naming.holds_variables(item.value.attribute_name or "") and not _is_by_text(item)
    return naming.holds_variable(written.dotted_name or "")


def _is_by_text(item: SubscriptSite) -> bool:
    return any(index and index.string is not None for index in item.indices)


def is_of_unknown_class(value: Value) -> bool:
    """False where the walk has left out the code that would tell."""
    return (isinstance(value, Unknown) or is_presumed(value)) and SKIPPED not in value.marks


def argument_without_value(call: Call, context: Context, world: World) -> Argument | None:
    if call.name in _NEEDS_TRUTH and (call.name == "bool" or len(call.positional) > 1):
        return next((argument for argument in call.arguments if is_one_symbolic(argument.value)), None)
    if call.name in ("int", "float", "round", "len"):
        has_none = is_one_symbolic(call.first) if call.name == "len" else is_dynamic(call.first)
        return call.first_argument if has_none and not context.autograph else None
    read = (
        call.arguments
        if is_host_function(call)
        else (each for each in measured_arguments(call) if is_refused(world, call, each, "value"))
    )
    return next(
        (
            each
            for each in read
            if any(_lacks_value(part, call, context) for part in _parts(each.value, context))
        ),
        None,
    )


def _parts(value: Value, context: Context) -> list[Value]:
    leaves = all_leaves(value.parts if type(value) is Zipped else [value])
    return [at_worst(leaf, context) for leaf in leaves]


def raised_by(call: Call) -> tuple[str, ...]:
    """What a call raises when it needs a value that a tensor does not have."""
    if type(call.receiver) is Variable:
        return ("NotImplementedError",)
    if call.method == "eval":
        return ("AttributeError", "NotImplementedError", "TypeError", "ValueError")
    if comes_from_graph(call.receiver):
        # An unknown value may be a variable.
        return (
            ("AttributeError",) if is_symbolic(call.receiver) else ("AttributeError", "NotImplementedError")
        )
    if call.method == "numpy":
        return ("AttributeError", "NotImplementedError")
    if call.name in _NEEDS_TRUTH:
        return ("OperatorNotAllowedInGraphError",)
    if call.name.startswith("numpy."):
        return ("NotImplementedError", "OperatorNotAllowedInGraphError")
    return ("TypeError",) if "." not in call.name or call.name.startswith("math.") else (ANY,)


def computes_with_text(call: Call) -> bool:
    is_check = call.name.startswith(("tf.debugging.", "tf.assert", "tf.Assert"))
    return not is_check and (tables.op(call.name) is not None or is_host_function(call))


def is_host_function(call: Call) -> bool:
    is_library = call.name.startswith(_HOST_LIBRARIES) and not _NEEDS_NO_VALUE.fullmatch(call.name)
    return is_library or call.name in _ON_THE_HOST


def _lacks_value(value: Value, call: Call, context: Context) -> bool:
    if type(value) is Variable:
        return not context.is_lifted and call.name.startswith("numpy.")
    return is_symbolic(value) and not (is_presumed(value) and _USUAL_ON_NUMBERS.fullmatch(call.name))
