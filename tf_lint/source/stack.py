"""Room to parse and walk deep trees."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

_STACK_BYTES = 255 * 2**20  # the most that Windows allows; only the pages in use take memory
_RECURSION_LIMIT = 50_000
_Result = TypeVar("_Result")
_this_thread = threading.local()
_one_at_a_time = threading.Lock()  # the recursion limit belongs to the whole interpreter


def on_big_stack(work: Callable[[], _Result]) -> _Result:
    """Runs `work` in a thread with a deep stack. The recursion limit is raised until it ends."""
    if getattr(_this_thread, "has_big_stack", False):
        return work()
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        _this_thread.has_big_stack = True
        with _one_at_a_time:
            recursion_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(max(recursion_limit, _RECURSION_LIMIT))
            try:
                results.append(_in_big_frame(work))
            except BaseException as error:
                errors.append(error)
            finally:
                sys.setrecursionlimit(recursion_limit)

    thread = threading.Thread(target=run, daemon=True)
    usual_size = threading.stack_size(_STACK_BYTES)
    try:
        thread.start()
    finally:
        threading.stack_size(usual_size)
    thread.join()
    if errors:
        raise errors.pop()
    return results.pop()


def _in_big_frame(work: Callable[[], _Result]) -> _Result:
    return work()


# CPython keeps frames in small chunks, and asks the kernel for one each time a recursion crosses an edge.
# The chunk that it makes for this large frame has as much room again, which the walk's frames then use.
_in_big_frame.__code__ = _in_big_frame.__code__.replace(co_stacksize=2**17)
