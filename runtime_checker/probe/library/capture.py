"""Keeps a few of the eager calls that come into the library from outside. It wraps none of its functions."""

from __future__ import annotations

import atexit
import contextlib
import inspect
from collections import defaultdict
from types import FrameType, FunctionType
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import following, frames, internals
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.library import public, tracing
from runtime_checker.probe.library.public import Public
from runtime_checker.probe.replay import schedule
from runtime_checker.probe.replay.calls import Call

_CALLS_KEPT = 6
_BYTES_COPIED = 64 * 2**20
_OPTION_TYPES = (bool, str, type(None))


class LibraryCalls(following.Follower):
    """What the library calls itself is traced as a part of its caller, who may keep it out of the graph."""

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self._kept: defaultdict[object, dict[object, tracing.Example]] = defaultdict(dict)
        self._outermost: FrameType | None = None
        self._under_way: tracing.Example | None = None
        following.start(self)
        atexit.register(self._finish)

    def follows(self, filename: str) -> bool:
        return public.is_librarys(filename) or frames.GENERATED_PREFIX in filename

    def on_enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if self._outermost is None and (
            public.is_librarys(code.co_filename) or code.co_name == public.CONVERTED_UPDATE
        ):
            with contextlib.suppress(Exception):  # The program's values may refuse to be looked at.
                self._enter(frame)

    def on_leave(self, frame: FrameType, result: Any) -> None:
        if frame is self._outermost:
            with contextlib.suppress(Exception):
                self._leave(frame, result)

    def _enter(self, frame: FrameType) -> None:
        called = public.running_in(frame) if tf.executing_eagerly() else None
        # A decorator's wrapper only passes the call on, and a script is the library's caller.
        passes_on = frame.f_code.co_flags & inspect.CO_VARARGS and frame.f_code.co_freevars
        if called or not (passes_on or frame.f_globals.get("__name__") == "__main__"):
            self._outermost = frame
        if called:
            arguments = {name: frame.f_locals[name] for name in called.signature.parameters}
            self._under_way = _example(called, arguments)
            if self._under_way is None and frame.f_globals.get("__name__") == "__main__":
                self._outermost = None

    def _leave(self, frame: FrameType, result: Any) -> None:
        example, self._under_way, self._outermost = self._under_way, None, None
        if example and following.has_returned(frame) and tracing.gives_tensors(example.public, result):
            self._keep(example)

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """A `tf.function` has no eager frame. If it has a signature, its author has chosen its shapes."""
        if self._outermost or function.input_signature is not None or not tf.executing_eagerly():
            return
        layers = list(internals.layers_of(internals.plain_callable(function)))
        body, owner = layers[-1], getattr(layers[0], "__self__", None)
        if isinstance(body, FunctionType) and public.is_librarys(body.__code__.co_filename):
            with contextlib.suppress(Exception):  # The call may be a wrong one.
                called = public.find(body.__code__, body.__globals__, owner)
                if called and (example := _example(called, called.signature.bind(*args, **kwargs).arguments)):
                    self._keep(example)

    def _keep(self, example: tracing.Example) -> None:
        """Calls that differ in an option, their own or their object's, may take another branch."""
        called = example.public
        kept = self._kept[called.function.__code__, type(called.owner)]
        if len(kept) < _CALLS_KEPT:
            settings = getattr(called.owner, "__dict__", {})
            options = [
                value
                for name, value in settings.items()
                if not name.startswith("_") and name != "name" and type(value) in _OPTION_TYPES
            ]
            kept.setdefault((*options, *map(_kind_of, example.leaves)), example)

    def _finish(self) -> None:
        if not following.stop(self):
            self.on_fault(RuntimeError("a profiler took over from --library, which saw no later call"))
        examples = [example for kept in self._kept.values() for example in kept.values()]
        if examples:
            schedule.after_program(lambda: tracing.trace_all(examples, self.journal))


def _example(called: Public, arguments: dict[str, Any]) -> tracing.Example | None:
    leaves = tracing.plain_leaves(dict(arguments)) or []
    size = sum(leaf.nbytes for leaf in leaves if isinstance(leaf, np.ndarray))
    if not any(map(_is_array, leaves)) or size > _BYTES_COPIED:
        return None
    return tracing.Example(called, Call((), dict(arguments)).copy().kwargs)


def _is_array(leaf: object) -> bool:
    return isinstance(leaf, (tf.Tensor, tf.RaggedTensor, tf.SparseTensor, np.ndarray))


def _kind_of(leaf: Any) -> object:
    if _is_array(leaf):
        return type(leaf), leaf.dtype.name, len(leaf.shape)
    return leaf if type(leaf) in _OPTION_TYPES else type(leaf)
