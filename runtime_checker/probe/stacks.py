"""Reads a thread's stack from another thread, and says which part of the run's time it belongs to."""

from __future__ import annotations

import functools
import gc
import inspect
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, repeat, starmap, takewhile
from operator import attrgetter, methodcaller
from types import CodeType
from typing import Any

from runtime_checker.probe import frames
from runtime_checker.probe.events import KERAS_HOOK, Frame, TimePart

# Code and the line that it has come to, outermost first.
Stack = Sequence[tuple[CodeType, int]]

# The roles of a library's functions, by `path:name`. The first that matches holds.
_ROLES = {
    "import": r"^<frozen importlib",
    "": r"/tensorflow/python/(platform/|framework/test_util)",  # These run the whole program.
    "input": r"/tensorflow/python/data/ops/(optional_ops|iterator_ops.py:(_next_internal|get_next))",
    "graph": r"/tensorflow/python/eager/polymorphic_function/atomic_function.py",
    "function": r"/tensorflow/python/eager/polymorphic_function/",
    "callback": r"/tensorflow/python/ops/script_ops.py",
    "generator": r"/tensorflow/python/data/ops/from_generator_op.py:generator_"
    r"|/(tf_)?keras/.*/(py_dataset_adapter|data_utils).py:get_index$",
    "gradient": r"/tensorflow/python/eager/backprop.py:gradient$",
    "kernel": r"/tensorflow/python/(ops/gen_|eager/execute.py)",
    "set-up": r"/(tensorflow|keras|tf_keras)/(.*/)?(data|datasets|saving|saved_model|checkpoint|lite"
    r"|callbacks|summary\w*|initializers)[/.]|/(tf_)?keras/.*:(build|build_wrapper|symbolic_call|compile"
    r"|[gs]et_weights|summary|clear_session|_functional_construction_call)$",
    "loop": r"/(tf_)?keras/.*/train(er|ing).py:(fit|evaluate|predict|\w+_on_batch)$",
    "step": r"/(tf_)?keras/.*/train(er|ing).py:(one_step_on_data|run_step)$",
    "wrapper": r"/tensorflow/python/util/|/(tf_)?keras/.*/traceback_utils.py",
    "ops": r"/(tensorflow/python|keras|tf_keras)/",
}
_OUTSIDE_TENSORFLOW = ("", "user", "import")


@dataclass(frozen=True)
class Activity:
    """What a stack is doing. The fields are those of `StackSeen`."""

    part: TimePart
    frames: tuple[Frame, ...] = ()
    entry: str = ""
    callback: Frame | None = None


@dataclass(frozen=True)
class Callback:
    """`function` is None while only a library's code runs."""

    function: Frame | None
    is_generator: bool


def stack_of(thread: int) -> Stack:
    """No Python code runs while this holds a frame, so it never keeps a returned function's locals alive."""
    top = map(methodcaller("get", thread), starmap(sys._current_frames, [()]))
    outward: Any = takewhile(bool, accumulate(chain(top, repeat("f_back")), getattr))
    return without_collecting(map(attrgetter("f_code", "f_lineno"), outward))[::-1]


def all_threads() -> list[int]:
    return without_collecting(chain.from_iterable(starmap(sys._current_frames, [()])))


def without_collecting(items: Iterable[Any]) -> list[Any]:
    """A collection inside `sys._current_frames` can deadlock Python 3.11."""
    if not gc.isenabled():
        return list(items)
    gc.disable()
    try:
        return list(items)
    finally:
        gc.enable()


@functools.lru_cache(maxsize=8192)
def _role(filename: str, name: str) -> str:
    if not frames.is_library(filename) or frames.source_map(filename):
        return "user"
    label = f"{filename.replace(os.sep, '/')}:{name}"
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, label)), "")


def _roles(stack: Stack) -> list[str]:
    return [_role(code.co_filename, code.co_name) for code, _ in stack]


def _frame(code: CodeType, line: int | None) -> Frame:
    definition = frames.original_place(code.co_filename, code.co_firstlineno)
    name = getattr(code, "co_qualname", code.co_name).rpartition("<locals>.")[2].removeprefix("tf__")
    reached = frames.original_place(code.co_filename, line or code.co_firstlineno).line
    is_generator = bool(code.co_flags & inspect.CO_GENERATOR) and not name.endswith(">")
    return Frame(name, definition, reached, is_generator or code.co_name in ("__next__", "__getitem__"))


def callback_in(stack: Stack) -> Callback | None:
    """Describes the Python that TensorFlow or Keras has called back, as for a `py_function`."""
    roles = _roles(stack)
    start = next((at for at, role in enumerate(roles) if role in ("callback", "generator")), None)
    if start is None:
        return None
    function = _frame(*stack[roles.index("user", start)]) if "user" in roles[start:] else None
    return Callback(function, "generator" in roles)


def taking_gradient(stack: Stack) -> Activity | None:
    """Describes a stack that has just taken a gradient, unless TensorFlow or Keras has called that code."""
    roles = _roles(stack)
    users = tuple(_frame(*line) for line, role in zip(stack, roles) if role == "user")  # noqa: B905
    return Activity("eager", users, "gradient") if set(roles).issubset(_OUTSIDE_TENSORFLOW) else None


def activity_of(stack: Stack) -> tuple[Activity, bool]:
    """Also returns whether the stack is inside a kernel, as opposed to the Python around one."""
    roles = _roles(stack)
    hooks = [at for at, (code, _) in enumerate(stack) if KERAS_HOOK.search(code.co_name)]
    # A Keras callback of the user's counts as the program's own code, and not as a part of `fit`.
    first = next((at for at in hooks if roles[at] == "user"), 0)
    start = next((at for at in range(first, len(roles)) if roles[at] not in _OUTSIDE_TENSORFLOW), len(roles))
    inside = roles[start:]
    innermost = set(takewhile("user".__ne__, reversed(roles)))
    called = (code.co_name for (code, _), role in zip(stack[start:], inside) if role != "wrapper")  # noqa: B905
    entry = next(called, "")
    part: TimePart = "other"
    if "input" in inside:
        part = "input"
    elif "graph" in inside or "function" in innermost:
        part = "graphs"
    elif "import" in innermost:
        return Activity("import"), False
    elif innermost - {*_OUTSIDE_TENSORFLOW, "wrapper"} and "set-up" not in inside and entry != "__init__":
        part = "other" if "loop" in inside and "step" not in inside else "eager"
        if "function" in inside or "step" in inside:
            entry = "tf.function" if "function" in inside else "keras"
        elif "gradient" in inside:
            entry = "gradient"
    users = tuple(_frame(*stack[at]) for at in range(start) if roles[at] == "user")
    if part == "other" and hooks and not first:  # It is one of Keras's own callbacks.
        entry = getattr(stack[hooks[-1]][0], "co_qualname", stack[hooks[-1]][0].co_name)
    return Activity(part, users, entry if part in ("eager", "other") else ""), roles[-1:] == ["kernel"]
