"""Reads and replaces the program's Python values. Reading runs none of its code, and keeps nothing alive."""

from __future__ import annotations

import enum
import itertools
import weakref
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CellType, MethodType
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import internals, values
from runtime_checker.probe.values import UNKNOWN, Step, is_a

SYMBOLIC = "<symbolic tensor>"
_SCALARS = (bool, int, float, complex, str, bytes, type(None), np.generic, enum.Enum, range)
_MUTABLE = (list, dict, set, deque)
_WAYS_IN = ("__iter__", "__len__", "__getitem__", "items")
# Of larger values only the identity or the length is compared.
_MOST_ELEMENTS = 100_000
_MOST_ITEMS = 256
_DEEPEST = 2


@dataclass(frozen=True)
class Slot:
    """A way to a value, from a module's globals or from an object that is held weakly."""

    root: Callable[[], Any] = field(compare=False)
    root_id: int
    steps: tuple[Step, ...] = ()

    @classmethod
    def at(cls, root: Any) -> Slot | None:
        try:
            return cls(_weakly(root), id(root))
        except TypeError:
            return None

    def then(self, *steps: Step) -> Slot:
        return Slot(self.root, self.root_id, (*self.steps, *steps))

    def leads_to(self, other: Slot) -> bool:
        return self.root_id == other.root_id and other.steps[: len(self.steps)] == self.steps

    def get(self) -> Any:
        return values.follow(self.root(), self.steps)

    def put(self, value: Any) -> None:
        """A container gets the value's contents, since other names may lead to it too."""
        now = self.get()
        if value is UNKNOWN or now is UNKNOWN or fingerprint(now) == fingerprint(value):
            return
        if any(is_a(now, kind) and is_a(value, kind) for kind in _MUTABLE):
            now.clear()
            (now.extend if is_a(now, list, deque) else now.update)(value)
            return
        owner, (kind, key) = values.follow(self.root(), self.steps[:-1]), self.steps[-1]
        if is_a(owner, CellType):
            owner.cell_contents = value
        elif kind == "item" or is_a(owner, dict):
            owner[key] = value
        elif not is_a(owner, type) and key in getattr(owner, "__dict__", ()):
            vars(owner)[key] = value  # The class may be frozen, or track what it is given.
        else:
            setattr(owner, key, value)


class Kept:
    """A value as it was. Data is copied, and any other object is held weakly."""

    def __init__(self, value: Any) -> None:
        self.fingerprint = fingerprint(value)
        self.get = _keep(value, 0)


def global_seed() -> int:
    """Returns the seed that a random op would get now. Without `set_seed`, that is a constant."""
    return int(tf.compat.v1.get_seed(1)[0])  # Given an op's seed, TensorFlow draws none.


def is_plain(value: object) -> bool:
    return is_a(value, *_SCALARS)


def is_container(value: object) -> bool:
    """One that the user's code looks into is not, since looking might load or count something."""
    return is_a(value, tuple, *_MUTABLE) and not values.has_users_method(value, *_WAYS_IN)


def is_data(value: object) -> bool:
    return is_plain(value) or is_container(value) or is_a(value, np.ndarray, tf.Tensor)


def fingerprint(
    value: Any, identify: Callable[[Any], object] = id, levels: int = _DEEPEST, most_items: int = _MOST_ITEMS
) -> object:
    """Returns a key that differs if the value does. `identify` gives that of an object which is not data."""
    if is_plain(value):
        return type(value), value if value == value else "nan"
    if is_container(value):
        members = _members(value, most_items) if levels > 0 else ()
        keys = [fingerprint(member, identify, levels - 1, most_items) for member in members]
        return len(value), frozenset(keys) if is_a(value, set) else tuple(keys)
    if is_a(value, tf.Tensor) and not internals.is_eager_tensor(value):
        return SYMBOLIC
    if _is_small_array(value):
        return checksum(value)
    return (id(value.__func__), id(value.__self__)) if is_a(value, MethodType) else identify(value)


def is_seen_whole(value: Any, depth: int = 0) -> bool:
    """Whether its fingerprint would show any change to the data in it."""
    if is_container(value):
        is_within_reach = len(value) <= (_MOST_ITEMS if depth < _DEEPEST else 0)
        return is_within_reach and all(is_seen_whole(member, depth + 1) for member in _members(value))
    return _is_small_array(value) or not is_a(value, np.ndarray)


def checksum(value: Any) -> object:
    """Returns a key for the contents of an array or an eager tensor."""
    array = np.asarray(value)
    data = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
    return array.shape, zlib.crc32(data)


def _members(container: Any, most: int = _MOST_ITEMS) -> list[Any]:
    if len(container) > most:
        return []
    return list(itertools.chain.from_iterable(container.items()) if is_a(container, dict) else container)


def _is_small_array(value: Any) -> bool:
    if is_a(value, np.ndarray):
        return value.size <= _MOST_ELEMENTS and value.dtype != object and not is_a(value, np.memmap)
    is_tensor = is_a(value, tf.Tensor) and internals.is_eager_tensor(value)
    return is_tensor and value.dtype.is_numpy_compatible and value.shape.num_elements() <= _MOST_ELEMENTS


def _keep(value: Any, depth: int) -> Callable[[], Any]:
    if is_container(value):
        return _keep_container(value, depth)
    if is_plain(value) or _is_small_array(value):
        copy = value.copy() if is_a(value, np.ndarray) else value
        return lambda: copy.copy() if is_a(copy, np.ndarray) else copy
    try:
        return _weakly(value)
    except TypeError:
        return lambda: UNKNOWN


def _keep_container(container: Any, depth: int) -> Callable[[], Any]:
    kind: Any = next(kind for kind in (tuple, *_MUTABLE) if is_a(container, kind))
    if depth >= _DEEPEST or len(container) > _MOST_ITEMS:
        return lambda: UNKNOWN
    make = getattr(type(container), "_make", kind) if kind is tuple else kind
    kept = [_keep(member, depth + 1) for member in _members(container)]

    def rebuilt() -> Any:
        members = [get() for get in kept]
        if any(member is UNKNOWN for member in members):
            return UNKNOWN
        return make(zip(members[::2], members[1::2]) if kind is dict else members)

    return rebuilt


def _weakly(value: Any) -> Callable[[], Any]:
    reference = weakref.WeakMethod(value) if is_a(value, MethodType) else weakref.ref(value)
    return lambda: UNKNOWN if (found := reference()) is None else found
