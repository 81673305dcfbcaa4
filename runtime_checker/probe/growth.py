"""Finds the container that gains arrays with each training step, while the process's memory grows."""

from __future__ import annotations

import inspect
import math
import mmap
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Growing, Place
from runtime_checker.probe.journal import Journal

_LEAST_GROWTH = 2**20
_LOOKS_COMPARED = 3
_OBJECTS_SEARCHED = 3000
_MEMBERS_SEARCHED = 32
_DEPTH = 4
# A container's name, the code that owns it, and its identity, which is 0 for a single array.
_Key = tuple[str, Place, int]


@dataclass
class _Look:
    steps: int
    resident: int
    # The length of each container, and the bytes that its last item added.
    containers: dict[_Key, tuple[int, int]] = field(default_factory=dict)


class Growth:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._looks: deque[_Look] = deque(maxlen=_LOOKS_COMPARED)
        self._reported: set[tuple[str, Place]] = set()

    def look(self, steps: int) -> None:
        """The program's objects are looked at only if its memory has grown since the last look."""
        look = _Look(steps, _resident_bytes())
        if self._looks and look.resident - self._looks[-1].resident >= _LEAST_GROWTH:
            look.containers = dict(_containers())
        self._looks.append(look)
        growing = {(found.name, found.owner): found for found in self._growing()}
        for name, owner in self._reported.difference(growing):
            self._journal.emit(Growing(name, owner, 0, 0))
        for found in growing.values():
            self._journal.emit(found)
        self._reported = set(growing)

    def _growing(self) -> Iterator[Growing]:
        first, last = self._looks[0], self._looks[-1]
        for key, (length, size) in last.containers.items():
            lengths = [look.containers.get(key, (0, 0))[0] for look in self._looks]
            gained = (length - lengths[0]) * size
            # Arrays that were there already, such as a data set's batches, take no more memory.
            if (
                all(lengths)
                and lengths == sorted(set(lengths))
                and gained <= 2 * (last.resident - first.resident)
            ):
                yield Growing(key[0], key[1], length * size, gained // (last.steps - first.steps))


def _resident_bytes() -> int:
    """Only Linux tells."""
    try:
        with open("/proc/self/statm", "rb") as sizes:
            return int(sizes.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0


def _containers() -> Iterator[tuple[_Key, tuple[int, int]]]:
    """Searches outward from the running code's variables. It runs none of the program's code."""
    waiting = deque((name, owner, value, 0) for name, owner, value in _variables())
    seen: set[int] = set()
    while waiting and len(seen) < _OBJECTS_SEARCHED:
        name, owner, value, depth = waiting.popleft()
        if id(value) in seen or depth > _DEPTH:
            continue
        seen.add(id(value))
        length, members = _last_members(value)
        if not length and (size := _arrays(value, depth=2).get(id(value), 0)) >= _LEAST_GROWTH:
            yield (name, owner, 0), (size, 1)  # A longer array may take its place, as after `concat`.
        if len(members) > 1:
            before, latest = _arrays(members[1]), _arrays(members[0])
            if size := sum(size for array, size in latest.items() if array not in before):
                yield (name, owner, id(value)), (length, size)
        waiting += [(name, owner, member, depth + 1) for member in members if length <= _MEMBERS_SEARCHED]
        waiting += [(*attribute, depth + 1) for attribute in _attributes(value)]


def _variables() -> Iterator[tuple[str, Place, object]]:
    for frame in frames.outward(sys._getframe()):
        code = frame.f_code
        place = Place(frames.real_path(code.co_filename), code.co_firstlineno)
        if not frames.is_library(code.co_filename):
            yield from ((name, place, value) for name, value in _locals(frame).items())
            module = Place(place.filename, 0)
            yield from ((name, module, value) for name, value in list(frame.f_globals.items()))
        elif code.co_name == "fit":
            yield "callbacks", place, _locals(frame).get("callbacks")


def _locals(frame: FrameType) -> dict[str, object]:
    if not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        return {}
    shown = frame.f_locals
    copied = dict(shown)
    # Before Python 3.13 the frame keeps this snapshot, and so its values alive. A further reference to it
    # would be the program's, from `locals()`.
    if type(shown) is dict and sys.getrefcount(shown) <= 3:
        for name in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars, *frame.f_code.co_freevars):
            shown.pop(name, None)
    return copied


def _attributes(value: object) -> list[tuple[str, Place, object]]:
    """Lists the attributes of an object or a module of the user's, or of Keras's list of callbacks."""
    kind = type(value)
    methods = (member for member in vars(kind).values() if type(member) is type(_attributes))
    filename = next((method.__code__.co_filename for method in methods), "<built-in>")
    if kind is ModuleType:
        filename = str(vars(value).get("__file__") or filename)
    if frames.is_library(filename) and kind.__name__ != "CallbackList":
        return []
    try:
        attributes = list(object.__getattribute__(value, "__dict__").items())
    except AttributeError:
        return []
    return [(name, Place(frames.real_path(filename), 0), member) for name, member in attributes]


def _last_members(value: Any) -> tuple[int, list[object]]:
    """Returns the length of a container that has no bound, and its last members, the latest first."""
    kind = type(value)
    try:
        if issubclass(kind, dict):
            return dict.__len__(value), list(islice(reversed(dict.values(value)), _MEMBERS_SEARCHED))
        if issubclass(kind, list):
            return list.__len__(value), list(islice(list.__reversed__(value), _MEMBERS_SEARCHED))
        if issubclass(kind, tuple):
            return tuple.__len__(value), list(islice(tuple.__iter__(value), _MEMBERS_SEARCHED))
        if kind is deque and value.maxlen is None:
            return len(value), list(islice(reversed(value), _MEMBERS_SEARCHED))
    except RuntimeError:  # Another thread has changed it.
        pass
    return 0, []


def _arrays(value: Any, depth: int = 0) -> dict[int, int]:
    """Gives the bytes of each tensor and array in a value, by its identity. A view has none of its own."""
    if type(value) is np.ndarray:
        return {} if type(value.base) is np.ndarray else {id(value): value.nbytes}
    if type(value).__name__ == "EagerTensor" and internals.is_eager_tensor(value):
        return (
            {id(value): math.prod(internals.shape_of(value)) * value.dtype.size}
            if value.dtype.is_numeric
            else {}
        )
    members = [*_last_members(value)[1], *(member for *_, member in _attributes(value))] if depth < 2 else []
    return {array: size for member in members for array, size in _arrays(member, depth + 1).items()}
