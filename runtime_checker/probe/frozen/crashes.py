"""Finds the write, made while tracing, that is behind the error which ended the program."""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from runtime_checker.probe import frames, internals, values
from runtime_checker.probe.events import Found, FunctionSeen, PlaceNote
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.frozen.recording import Graph
from runtime_checker.probe.observer import Reporter

_MODIFIED = re.compile(r"should not modify its Python input arguments.*were modified: ([\w, ]+)")
_MOST_LEAKS = 256


class Crashes:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._suspects: deque[tuple[tuple[str, ...], Found]] = deque(maxlen=_MOST_LEAKS)
        """Each finding, after the texts that the last error must hold for it to be true."""
        self._print_error, sys.excepthook = sys.excepthook, self._on_uncaught

    def note_stores(self, graph: Graph) -> None:
        """Notes each name that a trace has left holding one of its tensors."""
        for read in graph.reads.by_slot.values():
            stores = {use.place for use in read.uses if use.role == "store"}
            if len(stores) == 1 and _is_symbolic(tensor := read.slot.get()):
                found = Found(
                    "TF505",
                    stores.pop(),
                    f"`{read.text}` keeps a symbolic tensor, which means nothing outside its trace",
                    f"the program ended as it used the tensor that a trace had left in `{read.text}`",
                    "return the tensor, or `assign` it to a `tf.Variable` that is made outside",
                    read.text,
                    graph.definition.id,
                    _traced(graph.definition),
                )
                self._suspects.append((_out_of_scope(tensor), found))

    def note_error(self, error: Exception, definition: FunctionSeen) -> None:
        """TensorFlow names the arguments that a trace has changed, and the source shows where."""
        if type(error) is ValueError and (match := _MODIFIED.search(str(error))):
            for found in _argument_writes(definition, match[1].split(", ")):
                self._suspects.append(((str(error),), found))

    def _on_uncaught(self, kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        try:
            message = " ".join([str(error), *_refusing_tensor(error)]) if self._suspects else ""
            for texts, found in self._suspects:
                if all(text in message for text in texts):
                    self._reporter.emit_once(found)
        except Exception as fault:
            self._reporter.on_fault(fault)
        self._print_error(kind, error, traceback)


def _is_symbolic(value: object) -> bool:
    return values.is_a(value, tf.Tensor) and not internals.is_eager_tensor(value)


def _out_of_scope(tensor: Any) -> tuple[str, ...]:
    """Returns the words by which TensorFlow's error names this tensor and no other."""
    return f"{tensor!r} is out of scope", f"defined in {tensor.graph}"


def _refusing_tensor(error: BaseException) -> tuple[str, ...]:
    """The error of `float(tensor)` or `tensor.numpy()` names no tensor, but one of its methods raised it."""
    for entry in list(frames.entries(error.__traceback__))[-1:]:
        owner = entry.tb_frame.f_locals.get("self")
        if _is_symbolic(owner):
            return _out_of_scope(owner)
    return ()


def _argument_writes(definition: FunctionSeen, names: list[str]) -> Iterator[Found]:
    for body in syntax.bodies_from(definition.place):
        for name in names:
            uses = [use for use in body.uses if use.name == name]
            writes = {use.place for use in uses if use.role in ("mutate", "set-item")}
            # After `batch = dict(batch)`, a write may be to the copy.
            if len(writes) == 1 and not any(use.role == "store" and not use.steps for use in uses):
                yield Found(
                    "TF103",
                    writes.pop(),
                    f"`{name}` is an argument, which a `tf.function` may not change",
                    f"the program ended as TensorFlow refused the change to `{name}`",
                    "change a copy of it, and return that",
                    name,
                    definition.id,
                    _traced(definition),
                )


def _traced(definition: FunctionSeen) -> tuple[PlaceNote, ...]:
    return (
        ()
        if definition.library
        else (PlaceNote(definition.place, f"`{definition.name}` is traced into a graph"),)
    )
