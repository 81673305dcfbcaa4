"""What a graph was made from: the user's functions that ran for it, and the globals that they read."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

import tensorflow as tf

from runtime_checker.live import definitions
from runtime_checker.live.definitions import is_a, is_plain
from runtime_checker.live.staleness import Holder
from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Place
from runtime_checker.probe.signatures import brief

Namespace = dict[str, Any]
_Caller = tuple[str, int, str]
# What a function hands to these runs with the graph, and so reads its globals afresh.
_RUN_LATER = {"py_function", "numpy_function", "py_func", "from_generator", "capture_call_time_value"}
_MISSING = object()


@dataclass(frozen=True)
class Ingredient:
    """A name, and what it stood for. It keeps nothing alive but the namespace."""

    kind: Literal["function", "value", "object"]
    namespace: Namespace = field(compare=False, repr=False)
    path: tuple[str, ...]
    was: object
    """A fingerprint, the value itself, or an id."""
    referent: Callable[[], object] = field(default=lambda: None, compare=False)
    """The object, or a method's class."""
    holders: tuple[Holder, ...] = field(default=(), compare=False)
    """The `tf.function`s whose graphs have it, innermost first."""

    @property
    def name(self) -> str:
        return ".".join(self.path).removesuffix(".__init__")

    @property
    def has_new_class(self) -> bool:
        is_method = self.kind == "function" and len(self.path) > 1
        return is_method and _look_up(self.namespace, self.path[:-1]) is not self.referent()

    def change(self) -> Change | None:
        """None if the name stands for the same as ever, or is now used for something else altogether."""
        now = _look_up(self.namespace, self.path)
        if self.kind == "value":
            return Change(brief(now)) if is_plain(now) and repr(now) != repr(self.was) else None
        if self.kind == "object":
            return Change(str(id(now))) if now is not self.referent() and _has_state(now) else None
        function = definitions.defined_as(self.path[-1], now)
        if function is None or (fingerprint := definitions.fingerprint(function)) == self.was:
            return None
        code = function.__code__
        return Change(str(fingerprint), Place(frames.real_path(code.co_filename), code.co_firstlineno))


@dataclass(frozen=True)
class Change:
    now: str
    place: Place | None = None


def ingredients_of(graph: Any, converted: Collection[CodeType], cells: Namespace) -> set[Ingredient]:
    """`converted` is the code that AutoGraph ran for it. Other code shows only in the stacks of its ops."""
    callers = _callers(graph)
    files = {filename for filename, _, _ in callers} | {code.co_filename for code in converted}
    if not files:
        return set()
    found: set[Ingredient] = set()
    for namespace in (cells, *_modules_in(files, cells)):
        defined = dict(definitions.definitions_in(namespace))
        for path, function in defined.items():
            if function.__globals__ is namespace and _has_run(function.__code__, converted, callers):
                found |= {_function(namespace, path, function), *_reads(function)}
                # It made the layers that the method calls.
                if len(path) > 1 and (constructor := defined.get(maker := (*path[:-1], "__init__"))):
                    found.add(_function(namespace, maker, constructor))
    return found


def _callers(graph: Any) -> set[_Caller]:
    """The frames that all ops share are those of the code that asked for the trace, and are left out."""
    ops = graph.get_operations()
    stacks = [internals.callers_of_op(op) for op in ops]
    inside = set().union(*stacks) - set.intersection(*stacks) if stacks else set()
    called = {each for op in ops for each in internals.called_graphs(op)}
    return {caller for caller in inside if not frames.is_library(caller[0])}.union(*map(_callers, called))


def _modules_in(files: Collection[str], cells: Namespace) -> Iterator[Namespace]:
    for module in list(sys.modules.values()):
        if type(module) is ModuleType and vars(module) is not cells and vars(module).get("__file__") in files:
            yield vars(module)


def _has_run(code: CodeType, converted: Collection[CodeType], callers: Collection[_Caller]) -> bool:
    parts = list(definitions.with_nested(code))
    if any(part is each for part in parts for each in converted):
        return True
    names = {part.co_name for part in parts}
    rows = [row for filename, row, name in callers if filename == code.co_filename and name in names]
    return bool(rows) and not set(rows).isdisjoint(definitions.rows_of(code))


def _function(namespace: Namespace, path: tuple[str, ...], function: FunctionType) -> Ingredient:
    owner = weakref.ref(_look_up(namespace, path[:-1])) if len(path) > 1 else lambda: None
    return Ingredient("function", namespace, path, definitions.fingerprint(function), owner)


def _reads(function: FunctionType) -> Iterator[Ingredient]:
    namespace, parts = function.__globals__, list(definitions.with_nested(function.__code__))
    stored = {name for part in parts for name in definitions.global_paths(part)[1]}
    if any(_RUN_LATER.intersection(part.co_names) for part in parts):
        parts = parts[:1]
    for path in {
        path for part in parts for path in definitions.global_paths(part)[0] if path[0] not in stored
    }:
        for prefix in (path[:end] for end in range(1, len(path) + 1)):
            value = _look_up(namespace, prefix)
            if is_plain(value):
                yield Ingredient("value", namespace, prefix, value)
            elif _has_state(value):
                yield Ingredient("object", namespace, prefix, id(value), weakref.ref(value))


def _look_up(namespace: Namespace, path: tuple[str, ...]) -> object:
    """Through modules and classes only, whose attributes can be read without running code."""
    value = namespace.get(path[0], _MISSING)
    for name in path[1:]:
        value = vars(value).get(name, _MISSING) if is_a(value, ModuleType, type) else _MISSING
    return value


def _has_state(value: Any) -> bool:
    """Whether it is a variable, or a model, optimizer, metric or module, which are there to hold some."""
    return is_a(value, tf.Variable) or any("variables" in vars(kind) for kind in type(value).__mro__)
