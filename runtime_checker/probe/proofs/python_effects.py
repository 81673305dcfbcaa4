"""Finds what a function does in Python, which its graph would do only while tracing.

A trace takes both ways of a branch on a tensor, so it meets each call that any run with its arguments could.
Only the calls that are known to do nothing but compute are let through.
"""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Iterator
from types import FrameType, MethodType, ModuleType
from typing import Any

from runtime_checker.probe import frames, hooks, internals, privacy
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.frozen.reads import Frames, reads_of
from runtime_checker.probe.proofs.proposals import NotProvenError
from runtime_checker.probe.values import is_a

_ONLY_COMPUTES = re.compile(
    r"_?(tensorflow|tensorflow_probability|keras|tf_keras|numpy|einops|builtins|math|operator|functools"
    r"|itertools|collections|contextlib|dataclasses|enum|typing|abc|copy|weakref|weakrefset"
    r"|frozen_importlib|importlib|runtime_checker)\."
)
_EXCEPTIONS = re.compile(
    r"^builtins\.(print|input|open|next|exec|eval|breakpoint|[gs]etattr|delattr|vars|globals)$"
    r"|^numpy\.(random|.*npyio|.*fromfile)|summary|checkpoint|\.(file_io|io_utils|callbacks|progbar|saving)\."
    r"|\.(init_scope|executing_eagerly\w*|inside_function|constant_value|set_(random_)?seed|compile)$"
)


class Effects(hooks.Listener):
    """Collects them while a function is traced."""

    def __init__(self) -> None:
        self.functions: list[Any] = []
        """The `tf.function`s that it calls."""
        self._frames = Frames()
        self._callers: dict[Place, None] = {}
        self._unknown: list[tuple[str, Place]] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        earlier = sys.getprofile()
        hooks.add(self)
        sys.setprofile(self._profile)
        try:
            yield
        finally:
            sys.setprofile(earlier)
            hooks.remove(self)

    def on_op(self) -> None:
        self._frames.add_stack()

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.functions.append(function)

    def require_none(self, traced: Any) -> None:
        reads = reads_of(traced, self._frames)
        for draw in reads.draws:
            reason = f"a graph would keep the first value that `{draw.text}` gives"
            raise NotProvenError("differs", reason, draw.place)
        for read in reads.by_slot.values():
            for use in (use for use in read.uses if use.role != "read"):
                reason = f"it changes `{read.text}`, which a graph would do only while tracing"
                raise NotProvenError("differs", reason, use.place)
        for name, place in self._unknown:
            reason = f"it calls `{privacy.name(name)}`, which a graph would do only while tracing"
            raise NotProvenError("differs", reason, place)
        for body in (body for place in self._callers for body in syntax.bodies_at(place)):
            for place in body.handlers:
                raise NotProvenError("differs", "a graph would not catch the errors of its ops", place)

    def _profile(self, frame: FrameType, event: str, callee: Any) -> None:
        caller = frame if event == "c_call" else frame.f_back if event == "call" else None
        if caller is None:
            return
        filename = caller.f_code.co_filename
        if frames.is_library(filename) and not frames.source_map(filename):
            return
        place = frames.original_place(filename, caller.f_lineno or 0)
        if frames.is_library(place.filename):
            return
        self._callers[place] = None
        module, name = _name_of(callee) if event == "c_call" else _running_in(frame)
        dotted = f"{module}.{name}"
        is_harmless = _ONLY_COMPUTES.match(dotted) and not _EXCEPTIONS.search(dotted)
        if not (is_harmless or _is_users(module) or name == "__del__"):
            self._unknown.append((name, place))


def _running_in(frame: FrameType) -> tuple[str, str]:
    """AutoGraph makes each call through a function of its own, whose first argument is the callee."""
    code = frame.f_code
    if code.co_name == "converted_call" and code.co_filename.startswith(internals.TENSORFLOW_FOLDER):
        return _name_of(frame.f_locals[code.co_varnames[0]])
    is_users = not frames.is_library(code.co_filename)
    return "__main__" if is_users else frame.f_globals.get("__name__", ""), code.co_name


def _name_of(callee: Any) -> tuple[str, str]:
    while is_a(callee, functools.partial, MethodType):
        callee = callee.func if is_a(callee, functools.partial) else callee.__func__
    is_named = is_a(callee, type) or hasattr(type(callee), "__get__") or is_a(callee, type(len))
    if not is_named or is_a(callee, internals.FUNCTION_CLASS):
        return type(callee).__module__, type(callee).__name__
    owner = getattr(callee, "__self__", None)
    of_owner = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    return getattr(callee, "__module__", None) or of_owner, getattr(callee, "__name__", "")


def _is_users(module: str) -> bool:
    filename = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return module == "__main__" or bool(filename and not frames.is_library(filename))
