"""Tells whether a value that a cell has made anew is the same as the earlier one, which is gone."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import internals
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.values import is_a

_MOST_ITEMS = 1000
_DEEPEST = 6
# Keras numbers the names, and fills in the others when it builds.
_NOT_SETTINGS = {"name", "dtype", "layers", "inputs", "outputs"}


def is_for_state(value: object) -> bool:
    """Whether it is a variable, or a model, optimizer, metric or module, which are there to hold some."""
    return is_a(value, tf.Variable) or any("variables" in vars(kind) for kind in type(value).__mro__)


def has_state(value: Any) -> bool:
    """Whether it holds variables. Ask only after a trace has used it, since a layer gets its weights late."""
    if _is_keras(value, "Layer"):
        with contextlib.suppress(ValueError):  # Keras 2 raises it for a model that is not built.
            return bool(value.weights)
    return is_for_state(value)


def digest(value: object) -> int | None:
    """Hashes an array, list, loss or layer. Returns None for anything else."""
    is_data = is_a(value, np.ndarray, np.generic, tf.Tensor) or type(value) in (list, tuple)
    return hash(repr(_key(value, _DEEPEST))) if is_data or _is_keras(value, "Layer", "Loss") else None


def _key(value: object, levels: int) -> object:
    """A cell makes its objects anew each time, so they count by their kind and settings."""

    def identify(part: Any) -> object:
        if is_a(part, np.ndarray, tf.Tensor):
            return tuple(part.shape), part.dtype.name
        settings = list(_settings(part)) if levels and _is_keras(part, "Layer", "Loss") else []
        return (part if is_a(part, FunctionType) else type(part)).__qualname__, _key(settings, levels - 1)

    return slots.fingerprint(value, identify, levels, _MOST_ITEMS)


def _settings(value: Any) -> Iterator[object]:
    """Yields the constructor's arguments that it kept. `get_config` may be the user's code, and may raise."""
    makers = (getattr(vars(kind).get("__init__"), "__code__", None) for kind in type(value).__mro__)
    names = {name for code in makers if code for name in code.co_varnames} | {internals.KERAS_LOSS_OPTIONS}
    yield {name: vars(value)[name] for name in sorted(names - _NOT_SETTINGS) if name in vars(value)}
    if _is_keras(value, "Model"):
        yield [layer for layer in value.layers if not _is_keras(layer, "InputLayer")]


def _is_keras(value: object, *classes: str) -> bool:
    """Compares class names, since there are two Keras packages and the user may have imported neither."""
    return any(kind.__name__ in classes and "keras" in kind.__module__ for kind in type(value).__mro__)
