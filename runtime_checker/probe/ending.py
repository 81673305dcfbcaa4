"""Notes when a process of the program ends, since tf-lint's own work after that is no part of the run."""

from __future__ import annotations

import contextlib
import os
from time import time
from typing import Literal

from runtime_checker.probe.journal import Journal


def ending_key(pid: int, of: Literal["program", "replays"] = "program") -> str:
    """Names the count that holds the moment, in microseconds since 1970."""
    return f"end of the {of} in {pid}"


def note_ending(journal: Journal, of: Literal["program", "replays"] = "program") -> None:
    with contextlib.suppress(OSError):  # The disk is full, which tf-lint finds out for itself.
        journal.count(ending_key(os.getpid(), of), round(time() * 1e6))
