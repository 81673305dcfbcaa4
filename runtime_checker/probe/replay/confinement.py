"""Has Linux itself keep a replay's thread from changing files, which holds for C libraries too.

It uses Landlock, which cannot be undone. So it is only for a thread that ends with its replay.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import struct
import sys
from collections.abc import Iterator, Sequence

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
# By Landlock's version: the rights to write, remove and make; to move between folders; and to truncate.
_RIGHTS = {1: 0x1FF2, 2: 0x2000, 3: 0x4000}
# Drivers write to these.
_DEVICES = ("/dev", "/proc", "/sys")

_writable: list[str] = []


@contextlib.contextmanager
def allowing(folders: Sequence[str]) -> Iterator[None]:
    """Inside, `confine_thread` has an effect, and leaves these folders open."""
    for folder in folders:
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)  # Landlock knows only folders that exist.
    _writable[:] = [*folders, *_DEVICES]
    try:
        yield
    finally:
        _writable.clear()


def landlock_version() -> int:
    """Returns 0 if the system has no Landlock."""
    return max(0, _call(_CREATE_RULESET, 0, 0, _ASK_FOR_VERSION)) if sys.platform == "linux" else 0


def confine_thread() -> None:
    """Holds for this thread and those that it starts."""
    version = landlock_version() if _writable else 0
    rights = sum(bits for since, bits in _RIGHTS.items() if since <= version)
    if not rights or (ruleset := _call(_CREATE_RULESET, struct.pack("=Q", rights), 8, 0)) < 0:
        return
    try:
        if all(_allow(ruleset, folder, rights) for folder in filter(os.path.isdir, _writable)):
            ctypes.CDLL(None).prctl(*map(ctypes.c_long, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
            _call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, folder: str, rights: int) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return False
    try:
        return _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0) == 0
    finally:
        os.close(descriptor)


def _call(*arguments: int | bytes) -> int:
    return int(
        ctypes.CDLL(None).syscall(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments))
    )
