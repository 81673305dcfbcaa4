"""Takes a plain call's arguments apart as `tf.function` would, without running or keeping its objects."""

from __future__ import annotations

import weakref
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import following, privacy
from runtime_checker.probe.proofs.proposals import NotProvenError
from runtime_checker.probe.replay.calls import Call
from runtime_checker.probe.values import is_a

_TENSORS = (tf.Tensor, tf.RaggedTensor, tf.SparseTensor)
_NUMBERS = (int, float)
_SWITCHES = (bool, str, type(None))
_MOST_LEAVES = 1000


class _Object:
    """Stands in a kept call for an object of the program's."""

    def __init__(self, value: Any) -> None:
        self.get = weakref.ref(value)


class Arguments:
    """Raises `NotProvenError` if they cannot be kept, in `room` bytes."""

    def __init__(self, frame: FrameType, room: int) -> None:
        self.is_method = following.is_method(frame)
        self._objects: list[_Object] = []
        self.numbers: list[float] = []
        self._leaves = 0
        args, kwargs = following.arguments_of(frame)
        self._call = Call(self._kept(tuple(args)), self._kept(kwargs))
        if self._call.bytes > room:
            raise NotProvenError("not-compared", "its arguments are too large to keep")

    def take_call(self) -> Call:
        call, self._call = self._call, Call((), {})
        return call

    def objects(self) -> list[Any]:
        return [stand_in.get() for stand_in in self._objects]

    def are_alive(self) -> bool:
        return all(value is not None for value in self.objects())

    def filled(self, call: Call) -> Call:
        return call.map(lambda leaf: leaf.get() if isinstance(leaf, _Object) else leaf)

    def retrace_for(self, later: Arguments) -> str | None:
        """Says why a later call would be traced anew, however many traces there are by then."""
        if [*map(id, self.objects())] != [*map(id, later.objects())]:
            return "it gets another object here, and each would be traced on its own"
        if self.numbers != later.numbers:
            return "it gets another Python number here, and each would be traced. Pass that as a tensor"
        return None

    def _kept(self, value: Any) -> Any:
        self._leaves += 1
        if self._leaves > _MOST_LEAVES:
            raise NotProvenError("not-compared", "its arguments are too many to keep")
        if type(value) is dict and all(type(key) is str for key in value):
            return {key: self._kept(member) for key, member in value.items()}
        if type(value) in (list, tuple):
            return type(value)([self._kept(member) for member in value])
        if _is_named_tuple(value):
            return tuple.__new__(type(value), [self._kept(member) for member in tuple.__iter__(value)])
        if type(value) in _NUMBERS:
            self.numbers.append(value)
        if type(value) in (*_NUMBERS, *_SWITCHES, np.ndarray) or is_a(value, np.generic, *_TENSORS):
            return value
        if is_a(value, Mapping, Sequence, np.ndarray) or not type(value).__weakrefoffset__:
            raise NotProvenError("not-compared", f"its `{privacy.name(type(value).__name__)}` cannot be kept")
        self._objects.append(_Object(value))
        return self._objects[-1]


def _is_named_tuple(value: object) -> bool:
    return type(value).__bases__ == (tuple,) and hasattr(type(value), "_fields")


def is_all_tensors(result: Any) -> bool:
    """Whether a graph would hand its caller the same kind of result."""
    if type(result) in (dict, list, tuple) or _is_named_tuple(result):
        return all(map(is_all_tensors, result.values() if type(result) is dict else result))
    return result is None or is_a(result, tf.IndexedSlices, *_TENSORS)
