"""Tells which code is the library's, and how a user would call it."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType
from typing import Any

from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Place

_TEST_CODE = re.compile(r"(^|[\\/_])(conftest|tests?|testing)([\\/_]|\.py$)")
_TEST_FOLDERS = ("test", "tests", "testing")
# The method that Keras traces, by base class. In Keras 2, a metric is a layer too.
_HOOKS = {"Metric": "update_state", "Loss": "call", "Layer": "call"}
# Keras 2 runs AutoGraph's copy of this method even in eager mode.
CONVERTED_UPDATE = "tf__update_state"
_KERAS = ("keras.", "tf_keras.")
_HOME = os.path.join(os.getcwd(), "")


@functools.cache
def is_librarys(filename: str) -> bool:
    """Whether the file is the project's own, and no test."""
    if filename.startswith("<") or frames.is_library(filename):
        return False
    path = frames.real_path(filename)
    if (
        os.path.basename(os.path.dirname(path)) in _TEST_FOLDERS
    ):  # The run may start inside one, or elsewhere.
        return False
    # The folders above the project may have any name.
    return not _TEST_CODE.search(path[len(_HOME) :] if path.startswith(_HOME) else os.path.basename(path))


@dataclass(frozen=True, eq=False)
class Public:
    """A function, or a method of `owner`. `role` names the Keras class whose traced method it is."""

    function: FunctionType
    holder: Any
    owner: Any = None
    role: str | None = None

    @property
    def name(self) -> str:
        if self.owner is None or inspect.isclass(self.owner):
            return self.function.__qualname__
        kind = type(self.owner).__name__
        return kind if self.role else f"{kind}.{self.function.__name__}"

    @property
    def place(self) -> Place:
        code = self.function.__code__
        return Place(frames.real_path(code.co_filename), code.co_firstlineno)

    @property
    def signature(self) -> inspect.Signature:
        """It lacks `self`."""
        whole = inspect.signature(self.function, follow_wrapped=False)
        return whole.replace(parameters=list(whole.parameters.values())[self.owner is not None :])

    def caller(self) -> Callable[[dict[str, Any]], Any]:
        """Makes a function of the arguments by name, which goes through the decorators and through Keras."""
        signature, name = self.signature, self.function.__code__.co_name
        if self.role in ("Layer", "Loss"):
            target = self.owner
        else:
            target = self.holder[name] if isinstance(self.holder, dict) else getattr(self.holder, name)
        # Keras 3 lets a layer take only tensors by position.
        wants_keywords = self.role == "Layer" and not self.function.__code__.co_flags & inspect.CO_VARARGS
        if wants_keywords:
            first, *rest = signature.parameters.values()
            rest = [
                each.replace(kind=each.KEYWORD_ONLY) if each.kind < each.KEYWORD_ONLY else each
                for each in rest
            ]
            signature = signature.replace(parameters=[first, *rest])

        def call(arguments: dict[str, Any]) -> Any:
            bound = inspect.BoundArguments(signature, arguments)
            return target(*bound.args, **bound.kwargs)

        return call


def running_in(frame: FrameType) -> Public | None:
    code = frame.f_code
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    if code.co_name == CONVERTED_UPDATE and first is not None:
        code = inspect.unwrap(type(first).update_state).__code__
    return find(code, frame.f_globals, first) if is_librarys(code.co_filename) else None


def find(code: CodeType, module: dict[str, Any], first: object) -> Public | None:
    """Returns None unless a user can call this code by a public name. `first` is its first argument."""
    name = code.co_name
    if name.startswith("_") and name != "__call__":
        return None
    if function := _function_in(module.get(name), code):
        return Public(function, module)
    kind: Any = first if issubclass(type(first), type) else type(first)
    for cls in (kind, *_classes_in(module)):
        member = inspect.getattr_static(cls, name, None)
        if (function := _function_in(member, code)) and not cls.__name__.startswith("_"):
            if isinstance(member, staticmethod):
                return Public(function, cls)
            return _method(function, first) if cls is kind else None
    return None


def _classes_in(module: dict[str, Any]) -> Iterator[type]:
    return (value for value in list(module.values()) if issubclass(type(value), type))


def _function_in(member: object, code: CodeType) -> FunctionType | None:
    plain = member.__func__ if isinstance(member, (staticmethod, classmethod)) else member
    functions = (layer for layer in internals.layers_of(plain) if isinstance(layer, FunctionType))
    return next((function for function in functions if function.__code__ is code), None)


def _method(function: FunctionType, owner: object) -> Public | None:
    name = function.__code__.co_name
    bases = {base.__name__: base for base in type(owner).__mro__ if base.__module__.startswith(_KERAS)}
    role = next((role for role in _HOOKS if role in bases), None)
    if role and name in (_HOOKS[role], "__call__"):
        return Public(function, owner, owner, role)
    # Keras calls its other methods with other things than batches, such as a kernel.
    return None if any(name in vars(base) for base in bases.values()) else Public(function, owner, owner)
