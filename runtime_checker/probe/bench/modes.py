"""One function, made callable in each of the three modes."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from runtime_checker.probe import internals
from runtime_checker.probe.events import Mode
from runtime_checker.probe.signatures import brief, describe_tensor

SHAPES_KEPT = 4


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def leaves(self) -> list[Any]:
        return list(tf.nest.flatten((self.args, self.kwargs)))

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(leaf.shape) for leaf in self.leaves() if isinstance(leaf, tf.Tensor) or _is_array(leaf)]

    def copy(self) -> Call:
        """Safe from a program, or an eager run, that changes its lists and dicts."""
        return Call(*tf.nest.map_structure(lambda leaf: leaf, (self.args, self.kwargs)))

    def describe(self) -> str:
        return ", ".join(map(_describe, self.leaves()))


@dataclass
class Subject:
    """`calls` has one for each set of shapes seen. With a `dataset`, the call is on its first batch."""

    id: str
    function: Any
    body: Callable[..., Any]
    calls: list[Call]
    dataset: Any = None

    def add(self, call: Call) -> None:
        has_room = self.dataset is None and len(self.calls) < SHAPES_KEPT
        if has_room and all(call.shapes() != each.shapes() for each in self.calls):
            self.calls.append(call.copy())

    def prepared_calls(self) -> list[Call]:
        """With the conversions done that `tf.function` makes on the way in, and eager code would miss."""
        if self.dataset is not None:
            return [Call((next(iter(self.dataset)),), {})]
        return [self._converted(call) for call in self.calls]

    def _converted(self, call: Call) -> Call:
        if specs := self.function.input_signature:
            bound = inspect.signature(self.body).bind(*call.args, **call.kwargs)
            bound.apply_defaults()
            fitted = [_fit(spec, bound.args[index]) for index, spec in enumerate(specs)]
            return Call((*fitted, *bound.args[len(specs) :]), bound.kwargs)
        return Call(*tf.nest.map_structure(_as_tensor, (call.args, call.kwargs)))


def _describe(leaf: Any) -> str:
    if isinstance(leaf, (tf.Tensor, tf.Variable)):
        return describe_tensor(leaf)
    return brief(leaf) if isinstance(leaf, (bool, int, float, str, type(None))) else type(leaf).__name__


def _is_array(value: object) -> bool:
    return type(value).__module__ == "numpy" and hasattr(value, "shape")


def _as_tensor(leaf: Any) -> Any:
    return tf.convert_to_tensor(leaf) if _is_array(leaf) else leaf


def _fit(spec: Any, value: Any) -> Any:
    if isinstance(spec, tf.TensorSpec):
        return tf.convert_to_tensor(value, spec.dtype)
    if isinstance(spec, dict):
        return {key: _fit(spec[key], value[key]) for key in spec}
    if isinstance(spec, (list, tuple)):
        parts = list(map(_fit, spec, value))
        return type(spec)(*parts) if hasattr(spec, "_fields") else type(spec)(parts)
    return value


class Runner:
    def __init__(self, subject: Subject, mode: Mode) -> None:
        self.mode = mode
        self.function: Any = subject.body
        if mode != "eager":
            self.function = tf.function(
                subject.body, **internals.options_of(subject.function), jit_compile=mode == "xla"
            )

    def trace(self, call: Call) -> tuple[Any, float]:
        """The concrete function, and the milliseconds that tracing took."""
        tf.config.run_functions_eagerly(False)
        started = time.perf_counter()
        concrete = self.function.get_concrete_function(*call.args, **call.kwargs)
        return concrete, (time.perf_counter() - started) * 1000

    def run(self, call: Call) -> tuple[Any, float]:
        """The result, and the milliseconds until every device had finished."""
        call = call.copy()
        # Eager means eager all the way down, through the `tf.function`s that the body calls.
        tf.config.run_functions_eagerly(self.mode == "eager")
        started = time.perf_counter()
        result = self.function(*call.args, **call.kwargs)
        tf.test.experimental.sync_devices()
        return result, (time.perf_counter() - started) * 1000
