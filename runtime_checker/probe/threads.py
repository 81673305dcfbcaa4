"""Asks Linux whether the process's other threads have work, which tells a waiting graph from a busy one."""

from __future__ import annotations

import os
import sys
import threading
import time
from itertools import chain, starmap

from runtime_checker.probe.stacks import without_collecting

_TASKS = "/proc/self/task"


def only_python_runs() -> bool:
    """Whether every thread that runs no Python is asleep. Elsewhere than on Linux, the answer is no."""
    if sys.platform != "linux":
        return False
    # No thread can end between these steps, since none of them is Python code.
    idents = chain.from_iterable(starmap(sys._current_frames, [()]))
    clocks = without_collecting(map(time.pthread_getcpuclockid, idents))
    in_python = {~(clock >> 3) for clock in clocks}  # Linux makes a thread's clock from its id.
    if threading.get_native_id() not in in_python:
        return False
    try:
        tasks = os.listdir(_TASKS)
    except OSError:
        return False
    # The main thread runs a graph's small ops itself.
    return not any(_is_runnable(task) for task in tasks if int(task) not in in_python - {os.getpid()})


def _is_runnable(task: str) -> bool:
    try:
        with open(f"{_TASKS}/{task}/stat", "rb", buffering=0) as stat:
            return stat.read(512).rpartition(b") ")[2].startswith(b"R")
    except OSError:  # It has ended.
        return False
