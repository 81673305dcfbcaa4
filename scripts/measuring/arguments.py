"""Which arguments refuse a symbolic tensor, and which refuse None: as a whole, or as an item of a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from . import subjects
from .api import op_candidates
from .given import spec
from .samples import as_tensor, op_values, python_parameters, with_item
from .trials import REST, Sample, Trial, defaults, is_symbolic

# The error must be about the argument. `tf-lint verify` looks for the same words.
ABOUT_TENSOR = re.compile(
    r"[Ss]ymbolic ?.?(tf\.)?Tensor|'Tensor' object|<tf\.Tensor |Tensor\(|non-tensor type"
)
ABOUT_NONE = re.compile(
    r"NoneType|None values not supported|partially known TensorShape|[\[(,= ]None\b|must be provided"
    r"|<NOT CONVERTIBLE TO TENSOR>"
)
TENSOR_ERRORS = (TypeError, ValueError, NotImplementedError, AttributeError)
MOST_VALUES = 3


def _refuses(
    trial: Trial, name: str, forms: list[Sample], about: re.Pattern[str], others: list[Trial]
) -> bool:
    """Whether each form raises, the first for this reason, and that one with other settings as well."""
    if not forms:
        return False
    error = trial.but(name, forms[0]).run().error
    kinds = TENSOR_ERRORS if about is ABOUT_TENSOR else (TypeError, ValueError)
    return (
        isinstance(error, kinds)
        and about.search(str(error)) is not None
        and not any(trial.but(name, form).works() for form in forms[1:])
        and not any(_is_taken(other.but(name, forms[0])) for other in others)
    )


def _is_taken(trial: Trial) -> bool:
    """For an empty result, the argument need not be read at all."""
    outcome = trial.run()
    is_empty = isinstance(outcome.result, tf.Tensor) and outcome.result.shape.num_elements() == 0
    return outcome.error is None and not is_empty


def _is_list(value: Sample) -> bool:
    return isinstance(value, list | tuple)


def _places(values: list[Sample]) -> Iterator[tuple[Sample, int, Sample]]:
    """Each number or string in the first few lists."""
    for value in [*filter(_is_list, values)][:MOST_VALUES]:
        for position, item in enumerate(tf.nest.flatten(value)):
            if isinstance(item, int | float | str):
                yield value, position, item


def _whole_tensors(values: list[Sample]) -> list[Sample]:
    natural = [each for each in map(as_tensor, values) if each is not None]
    wide = [tf.TensorSpec(each.shape, tf.int64) for each in natural if each.dtype == tf.int32]
    more = [spec(dtype=tf.int32), spec(1, dtype=tf.int32), spec()]
    return list(dict.fromkeys([*natural, *wide, *more])) if natural else []


def _tensor_items(values: list[Sample]) -> list[Sample]:
    return [
        with_item(value, position, as_tensor(item, dtype))
        for value, position, item in _places(values)
        for dtype in (None, tf.int64)
    ]


def refusals(trial: Trial, name: str, values: list[Sample], others: list[Trial]) -> Iterator[str]:
    """`values` are those that work. A parameter that was given a tensor has none."""
    if _refuses(trial, name, _whole_tensors(values), ABOUT_TENSOR, others):
        yield "tensor"
    if _refuses(trial, name, _tensor_items(values), ABOUT_TENSOR, others):
        yield "tensor-item"
    takes_tensor = is_symbolic(trial.arguments.get(name))
    takes_number = any(type(item) in (int, float) for item in tf.nest.flatten(values))
    if takes_tensor or takes_number:
        if _refuses(trial, name, [None], ABOUT_NONE, others):
            yield "none"
        lists = [with_item(value, position, None) for value, position, _ in _places(values)]
        if _refuses(trial, name, [[None, 2], [[None], [2]]] if takes_tensor else lists, ABOUT_NONE, others):
            yield "none-item"


def _values(name: str, trial: Trial) -> dict[str, list[Sample]]:
    if subjects.is_layer(name):  # making and calling one is too slow for a search
        settings = defaults(trial.function) | trial.arguments
        return {
            parameter: [value]
            for parameter, value in settings.items()
            if all(type(item) in (int, float) for item in tf.nest.flatten(value))
        }
    return op_values(name) if name in op_candidates() else python_parameters(trial)


def _describe_reader(trial: Trial) -> dict[str, str]:
    """It works on eager tensors, and raises in a graph: whatever is given counts as a value."""
    trial.apply()
    eager = (tf.Tensor, str, int, float)

    def symbolic(each: Sample) -> Sample:
        return as_tensor(each) if isinstance(each, eager) or hasattr(each, "tolist") else each

    found = {}
    for name, value in trial.arguments.items():
        changed = tf.nest.map_structure(symbolic, value)
        if is_symbolic(changed) and _refuses(trial, name, [changed], ABOUT_TENSOR, []):
            found[name] = "value"
    return found


def describe(name: str) -> dict[str, str] | None:
    """What each parameter refuses; None if no arguments were found on which the call works."""
    trial = subjects.trial_of(name)
    if trial is None:
        return None
    if name in subjects.readers():
        return _describe_reader(trial)
    values = _values(name, trial)
    found = {}
    for parameter in trial.arguments | values:
        others = [
            trial.but(other, value)
            for other in values
            if other != parameter and not subjects.is_layer(name)
            for value in values[other][:2]
        ]
        words = list(refusals(trial, parameter, values.get(parameter, []), others))
        if parameter == REST:  # its items are the arguments
            words = [word.removesuffix("-item") for word in words if word.endswith("-item")]
        if words:
            found[parameter] = " ".join(words)
    return found


def measure() -> dict[str, Any]:
    found = {name: describe(name) for name in subjects.names()}
    return {
        "refuses": {name: each for name, each in found.items() if each},
        "unmeasured": sorted(name for name, each in found.items() if each is None),
    }
