"""Importing LibCST, which takes longer than checking a file does.

Most of that time goes into generating the methods of its frozen dataclasses. The nodes bring their own
`__eq__` and `__repr__`, and being frozen also slows the making of each one. So in a process of our own,
where no other code can rely on it, they are made as plain dataclasses.
"""

from __future__ import annotations

import dataclasses
import importlib
import sys
from typing import Any

_standard_dataclass = dataclasses.dataclass
_is_own_process = False


def claim_process() -> None:
    """Says that nothing but tf-lint uses LibCST in this process."""
    global _is_own_process
    _is_own_process = True


def load_libcst() -> None:
    if not _is_own_process or "libcst" in sys.modules:
        return
    vars(dataclasses)["dataclass"] = _dataclass
    try:
        importlib.import_module("libcst")
    finally:
        vars(dataclasses)["dataclass"] = _standard_dataclass


def _dataclass(cls: type | None = None, /, **options: Any) -> Any:
    if cls is None:
        return lambda cls: _dataclass(cls, **options)
    if any(base.__name__ == "CSTNode" for base in cls.__mro__):
        options |= {"frozen": False, "eq": False, "repr": False}
    return _standard_dataclass(cls, **options)
