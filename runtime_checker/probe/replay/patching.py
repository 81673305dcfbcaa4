"""Finds the program's objects, and changes attributes for a while."""

from __future__ import annotations

import contextlib
import gc
import itertools
from collections.abc import Iterator
from typing import Any

# While `one_search` is open: the ids of the classes that it looked for, and their instances.
_searched: list[tuple[set[int], list[Any]]] = []


def live(*classes: type) -> list[Any]:
    """The instances of these classes. `isinstance` would run the `__class__` of the program's proxies."""
    wanted = _with_subclasses(classes)
    known = [found for kinds, found in _searched if wanted <= kinds]
    objects = known[-1] if known else gc.get_objects()
    # No Python runs for each object: there are a million, and most runs of `verify` wait for this.
    return list(itertools.compress(objects, map(wanted.__contains__, map(id, map(type, objects)))))


def _with_subclasses(classes: tuple[type, ...]) -> set[int]:
    kinds = list(classes)
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return set(map(id, kinds))


@contextlib.contextmanager
def one_search(*classes: type) -> Iterator[None]:
    """Inside, `live` answers for these classes from a single search of the heap, which is made now."""
    _searched.append((_with_subclasses(classes), live(*classes)))
    try:
        yield
    finally:
        _searched.pop()


@contextlib.contextmanager
def patched(owner: Any, name: str, value: Any) -> Iterator[None]:
    own = vars(owner)
    was_set, before = name in own, own.get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if was_set:
            setattr(owner, name, before)
        else:
            delattr(owner, name)
