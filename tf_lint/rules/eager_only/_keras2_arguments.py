"""The values that Keras 2 took for a parameter, or converted, and that Keras 3 refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import Container, Function, Instance, Variable, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import keras2, keras_role
from tf_lint.analysis.values import NONE, Api, Const, Tensor, Value, as_int, as_str, scalar_kind
from tf_lint.rules.eager_only._keras2_problem import Problem

_SIZED_LAYERS = re.compile(r"keras\.layers\.(Dense|(Separable)?Conv\dD(Transpose)?)")
_STEP_COUNTS = {"fit": ("steps_per_epoch", "validation_steps"), "evaluate": ("steps",), "predict": ("steps",)}
_ROUND_TO_A_FLOAT = ("np.ceil", "np.floor", "numpy.ceil", "numpy.floor")
_LOSSES = {"huber_loss": "huber", "kullback_leibler_divergence": "kl_divergence", "logcosh": "log_cosh"}
_V1_OPTIMIZER = re.compile(r"tf\.compat\.v1\.train\.\w+Optimizer")


def of_constructor(call: Call, cls: str) -> Iterator[Problem]:
    if _SIZED_LAYERS.fullmatch(cls):
        yield from _fractional(call.argument("units" if cls.endswith("Dense") else "filters"), "")
    elif keras_role(cls) == "Optimizer" and "learning_rate" in call.parameters:
        yield from _learning_rate(call.argument("learning_rate"))
    elif keras_role(cls) == "Loss":
        yield from _automatic_reduction(call.argument("reduction"))
    elif cls == "keras.layers.BatchNormalization":
        axis = call.argument("axis")
        if type(axis.value) is Container and axis.value.contents.length == 1 and axis.site:
            yield Problem(axis.site, "`axis` cannot be a list", "give the number alone", "TypeError")
    else:
        yield from _options_by_position(call, cls)


def of_model_method(call: Call) -> Iterator[Problem]:
    if call.method == "compile":
        yield from _of_compile(call)
    if call.method not in _STEP_COUNTS:
        return
    for name in _STEP_COUNTS[call.method]:
        if name != "validation_steps" or call.given("validation_data"):
            yield from _fractional(call.argument(name), "TypeError")
    data = call.argument("x")
    kinds = set(map(scalar_kind, leaves(data.value)))
    if type(data.value) is Container and kinds and kinds <= {"int", "float"} and data.site:
        what = f"`{call.method}` cannot take a list of Python numbers"
        yield Problem(data.site, what, "make it an array, with `np.array`", "ValueError")


def _fractional(count: Argument, raises: str) -> Iterator[Problem]:
    site = count.site
    if site is None:
        return
    # Whatever numbers they get, `/` and NumPy's rounding give a float.
    assigned = site.assigned_values
    written = assigned[0] if len(assigned) == 1 else site
    operation = written.as_operation()
    is_quotient = operation is not None and operation.is_division
    is_rounded = written.as_call() is not None and written.callee.dotted_name in _ROUND_TO_A_FLOAT
    # A number that a loop changes may still be whole in the pass that gets here.
    is_float = scalar_kind(count.value) == "float" and not any(count.value.marks_of(Varies))
    if is_float or (not isinstance(count.value, Tensor | Const) and (is_quotient or is_rounded)):
        yield Problem(site, f"`{count.name}` cannot be a float", "convert it with `int`", raises)


def _learning_rate(rate: Argument) -> Iterator[Problem]:
    if rate.site and as_int(rate.value) is not None:
        yield Problem(rate.site, "`learning_rate` cannot be an int", "write it as a float", "ValueError")
    elif rate.site and (type(rate.value) is Variable or _is_written_as_constant(rate.site)):
        help = "give it a float, and assign to the optimizer's `learning_rate` to change that"
        yield Problem(rate.site, "`learning_rate` cannot be a tensor or a variable", help, "ValueError")


def _is_written_as_constant(site: Site) -> bool:
    """Any other tensor may come from a function that a decorator has turned into a schedule."""
    return site.as_call() is not None and site.callee.dotted_name == f"{site.tf}.constant"


def _automatic_reduction(reduction: Argument) -> Iterator[Problem]:
    value = reduction.value
    is_automatic = as_str(value) == "auto" or (type(value) is Api and value.path.endswith(".Reduction.AUTO"))
    if is_automatic and reduction.site:
        help = 'write `"sum_over_batch_size"`'
        yield Problem(reduction.site, "a loss has no automatic `reduction`", help, "ValueError")


def _options_by_position(call: Call, cls: str) -> Iterator[Problem]:
    """A functional model takes its inputs and outputs by position, and nothing else."""
    given = call.positional
    if cls == "keras.Model" and given and given[0] is call.receiver:
        position, help = 0, "leave `self` out"
    elif cls == "keras.Model":
        position = next((at for at, value in enumerate(given[:3]) if as_str(value) is not None), -1)
        help = "pass it as `name=`"
    else:
        position, help = 0 if cls == "keras.Layer" else -1, "pass it by keyword"
    if place := call.places.get(position):
        what = f"`{cls.removeprefix('keras.')}` does not take `{place.text}` by position"
        yield Problem(place, what, help, "TypeError")


def _of_compile(call: Call) -> Iterator[Problem]:
    optimizer, loss, third = map(call.argument, ("optimizer", "loss", "loss_weights"))
    if type(optimizer.value) is Instance and _V1_OPTIMIZER.fullmatch(optimizer.value.api) and optimizer.site:
        what = "`compile` takes no optimizer of TensorFlow 1"
        yield Problem(optimizer.site, what, "use its twin in `keras.optimizers`", "ValueError")
    for name in filter(None, map(as_str, leaves(call.get("loss") or NONE))):
        if keras2.is_lost_loss(name) and loss.site:
            yield Problem(
                loss.site, f'there is no loss `"{name}"`', f'write `"{_LOSSES[name]}"`', "ValueError"
            )
    if third.site and "loss_weights" not in call.keywords and any(map(is_metric, leaves(third.value))):
        what = "the third argument of `compile` is `loss_weights`"
        yield Problem(third.site, what, "pass it as `metrics=`", "")


def is_metric(value: Value) -> bool:
    return as_str(value) is not None or type(value) is Function or getattr(value, "role", "") == "Metric"
