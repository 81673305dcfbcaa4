"""A weak table for the look-ups of every call, where a `WeakKeyDictionary` is too slow."""

from __future__ import annotations

import weakref
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class ByIdentity(Generic[Value]):
    """`get` takes an object's `id`, and runs no Python. An entry goes when its object does."""

    def __init__(self) -> None:
        self._values: dict[int, Value] = {}
        self._references: dict[int, weakref.ref[Any]] = {}
        self.get = self._values.get

    def put(self, owner: object, value: Value) -> None:
        key = id(owner)
        self._references[key] = weakref.ref(owner, lambda _: self.forget(key))
        self._values[key] = value

    def forget(self, key: int) -> None:
        self._values.pop(key, None)
        self._references.pop(key, None)
