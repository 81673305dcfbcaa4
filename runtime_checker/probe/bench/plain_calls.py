"""Sees the eager calls of a function that `--function` names, if that is no `tf.function`."""

from __future__ import annotations

import atexit
from types import CodeType, FrameType, MethodType
from typing import Any

import tensorflow as tf

from runtime_checker.probe import following, frames
from runtime_checker.probe.bench.capture import Bench
from runtime_checker.probe.events import NotTraced
from runtime_checker.probe.observer import Observer


class PlainCalls(following.Follower):
    """`Bench` is told of each call as if it went to a `tf.function`, which the program never sees."""

    def __init__(self, observer: Observer, bench: Bench, names: frozenset[str]) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._bench = bench
        self._names = set(names)
        self._last_names = {name.rpartition(".")[2] for name in names}
        self._twins: dict[CodeType, tuple[Any, Any]] = {}
        following.start(self)
        atexit.register(following.stop, self)

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Following calls slows the program, so it ends once each name has turned out to be traced."""
        name = self._observer.wrapper_of(function).definition.name
        self._names -= {name, name.rpartition(".")[2]}
        if not (self._names or self._twins):
            following.stop(self)

    def follows(self, filename: str) -> bool:
        return not frames.is_library(filename)

    def on_enter(self, frame: FrameType) -> None:
        code = frame.f_code
        is_named = code.co_name in self._last_names
        if not is_named or code.co_flags & following.RESUMES or not tf.executing_eagerly():
            return
        args, kwargs = following.arguments_of(frame)
        owner = args.pop(0) if following.is_method(frame) else None
        if code not in self._twins:
            self._twins[code] = (self._twin_of(frame, owner), owner)
        twin, first_owner = self._twins[code]
        if twin is not None and owner is first_owner:
            self._bench.on_call(twin, tuple(args), kwargs)

    def _twin_of(self, frame: FrameType, owner: Any) -> Any:
        function = following.function_of(frame)
        if function is None:  # A class's body is named like a function too.
            return None
        twin = tf.function(function if owner is None else MethodType(function, owner))
        definition = self._observer.wrapper_of(twin).definition
        if self._names.isdisjoint({definition.name, frame.f_code.co_name}):
            return None
        self.journal.emit(NotTraced(definition.id))
        return twin
