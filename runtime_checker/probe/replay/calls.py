"""Counts a function's calls by their shapes, and keeps a few of them to replay."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe.signatures import describe_tensor

_MOST_CALLS = 6
_MOST_BYTES = 256 * 2**20
_PLAIN = (bool, int, float, str, type(None))


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def leaves(self) -> list[Any]:
        return list(tf.nest.flatten((self.args, self.kwargs)))

    def map(self, change: Callable[[Any], Any]) -> Call:
        return Call(*tf.nest.map_structure(change, (self.args, self.kwargs)))

    def copy(self) -> Call:
        """The copy is safe from code that changes its lists, dicts and arrays. Other objects are shared."""
        return self.map(lambda leaf: leaf.copy() if isinstance(leaf, np.ndarray) else leaf)

    @property
    def bytes(self) -> int:
        return sum(map(_bytes_of, self.leaves()))

    def describe(self) -> str:
        return ", ".join(map(_describe, self.leaves()))


class KeptCalls:
    """Keeps the first call, the latest that had a new shape, and a sample of the others.

    Here a shape is all that makes a new trace or compilation: sizes, dtypes and Python values.
    """

    def __init__(self, has_signature: bool = False) -> None:
        self._has_signature = has_signature
        self._counts: Counter[int] = Counter()
        self._kept: dict[int, tuple[Call, int]] = {}
        self._newest = 0
        self.calls = 0
        self.last_new_shape = 0

    @property
    def shapes(self) -> int:
        return len(self._counts)

    @property
    def bytes(self) -> int:
        return sum(size for _, size in self._kept.values())

    def add(self, call: Call) -> None:
        key = hash(tuple(map(self._shape_of, call.leaves())))
        self.calls += 1
        self._counts[key] += 1
        if self._counts[key] == 1:
            self.last_new_shape, self._newest = self.calls, key
        if key in self._kept:
            return
        self._kept[key] = (call, call.bytes)
        while len(self._kept) > 1 and (len(self._kept) > _MOST_CALLS or self.bytes > _MOST_BYTES):
            del self._kept[min(list(self._kept)[1:], key=self._priority)]
        if key in self._kept:
            self._kept[key] = (call.copy(), self._kept[key][1])

    def sample(self) -> list[tuple[Call, int]]:
        """The kept calls, from the first on, each with the number of calls that had its shape."""
        return [(call, self._counts[key]) for key, (call, _) in self._kept.items()]

    def _priority(self, key: int) -> tuple[bool, float]:
        """A lottery that frequent shapes tend to win, however late they turn up."""
        return key == self._newest, self._counts[key] / (1 - random.Random(key).random())

    def _shape_of(self, leaf: Any) -> object:
        if isinstance(leaf, (tf.Tensor, np.ndarray, np.generic)):
            # A signature converts each argument to its own dtype.
            return tuple(leaf.shape), None if self._has_signature else leaf.dtype.name
        if parts := _parts_of(leaf):
            return tuple(map(self._shape_of, parts))
        if self._has_signature:
            return (), None
        return repr(leaf) if isinstance(leaf, _PLAIN) else type(leaf)


def _parts_of(leaf: Any) -> list[Any]:
    if isinstance(leaf, (tf.RaggedTensor, tf.SparseTensor)):
        return list(tf.nest.flatten(leaf, expand_composites=True))
    return list(getattr(leaf, "values", ())) if isinstance(leaf, tf.distribute.DistributedValues) else []


def _bytes_of(leaf: Any) -> int:
    if isinstance(leaf, tf.Tensor):
        return int((leaf.shape.num_elements() or 0) * leaf.dtype.size)
    return leaf.nbytes if isinstance(leaf, np.ndarray) else sum(map(_bytes_of, _parts_of(leaf)))


def _describe(leaf: Any) -> str:
    """A string is not quoted, since it may be private."""
    if isinstance(leaf, (tf.Tensor, tf.Variable)):
        return describe_tensor(leaf)
    return repr(leaf) if isinstance(leaf, _PLAIN) and not isinstance(leaf, str) else type(leaf).__name__
