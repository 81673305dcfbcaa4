"""Notes the Python state that a trace used, without slowing the trace's lines.

The stack of each new op shows the functions that ran, and their locals. Their source shows the paths that
they use, and the helpers that they call. That is more than the trace really read: a second trace tells.
"""

from __future__ import annotations

import ast
import functools
import inspect
import itertools
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any, Literal

from runtime_checker.probe import frames, internals, values
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import slots, syntax
from runtime_checker.probe.frozen.slots import Kept, Slot
from runtime_checker.probe.frozen.syntax import Body, Use
from runtime_checker.probe.values import UNKNOWN, Step, is_a

_TRACE = inspect.unwrap(getattr(internals.TRACE.owner, internals.TRACE.name)).__code__
_MOST_FUNCTIONS = 2000
_MOST_MEMBERS = 64
# These only tell on which line a value was drawn. That it was drawn, the graphs show.
_GENERATORS = re.compile(r"random|uuid|secrets|statistics|scipy\.stats")
_CLOCKS = re.compile(r"\b(date)?time(it)?\b")
_TRACED_LIBRARIES = ("tensorflow", "keras", "tf_keras")


@dataclass(eq=False)
class Read:
    slot: Slot
    text: str
    was: Kept
    uses: list[Use] = field(default_factory=list)
    """It is empty for a setting that a library read, such as a layer's `rate`."""
    caller: Place | None = None
    """The user's line that called that library."""

    @property
    def is_written(self) -> bool:
        return any(use.role != "read" for use in self.uses)


@dataclass(frozen=True)
class Draw:
    """A use of something that may give another value each time."""

    kind: Literal["generator", "clock", "iterator"]
    text: str
    place: Place
    body: Body
    callers: tuple[Place, ...]


@dataclass
class Reads:
    by_slot: dict[Slot, Read] = field(default_factory=dict)
    draws: dict[Draw, None] = field(default_factory=dict)
    has_users_code: bool = False
    attributes: set[str] = field(default_factory=set)
    """The names of all attributes that the user's code mentions."""
    ran: dict[Place, set[str]] = field(default_factory=dict)
    """A line of each function of the user's that is known to have run, with the files of its callers."""

    def note_ran(self, ran: Mapping[Place, Set[str]], way_in: Set[str] = frozenset()) -> None:
        for place, files in ran.items():
            self.ran.setdefault(place, set()).update(files, way_in)

    def include(self, inner: Reads, way_in: Set[str] = frozenset()) -> None:
        """`way_in` has the files through which the inner graph was called."""
        self.note_ran(inner.ran, way_in)
        self.by_slot = {**inner.by_slot, **self.by_slot}
        self.draws.update(inner.draws)
        self.attributes |= inner.attributes
        self.has_users_code |= inner.has_users_code


class Frames:
    """Gathers the frames that make ops during one trace."""

    def __init__(self) -> None:
        self.places: dict[FrameType, Place | None] = {}
        """Each frame, outermost first, with the user's line that it ran or that had called it."""
        self.converted: dict[tuple[int, int], tuple[Any, set[str]]] = {}
        """The user's functions that AutoGraph ran, which need not make an op, with `files_around` them."""

    def add_converted(self, original: Any) -> None:
        function = original.__func__ if is_a(original, MethodType) else original
        key = id(function), id(original.__self__ if function is not original else None)
        if is_a(function, FunctionType) and not _is_a_librarys(function) and key not in self.converted:
            self.converted[key] = original, files_around(sys._getframe())

    def add_stack(self) -> None:
        new = []
        frame: FrameType | None = sys._getframe(1)
        while frame and frame not in self.places and frame.f_code is not _TRACE:
            if _may_hold_state(frame.f_code.co_filename):
                new.append(frame)
            frame = frame.f_back
        place = (_users_place(frame) or self.places.get(frame)) if new and frame else None
        for frame in reversed(new):
            place = self.places[frame] = _users_place(frame) or place


def files_around(frame: FrameType) -> set[str]:
    """Returns the files of a frame and its callers, as far as the start of the trace."""
    codes = (outer.f_code for outer in frames.outward(frame))
    return {code.co_filename for code in itertools.takewhile(lambda code: code is not _TRACE, codes)}


def _is_users(frame: FrameType, place: Place) -> bool:
    """`place` is the frame's own line if it is the user's, or else that of its caller."""
    origins = frames.source_map(frame.f_code.co_filename)
    return place in origins.values() if origins else not frames.is_library(frame.f_code.co_filename)


def _users_place(frame: FrameType) -> Place | None:
    return next(iter(frames.user_places([(frame.f_code.co_filename, frame.f_lineno)])), None)


@functools.cache
def _may_hold_state(filename: str) -> bool:
    return not filename.startswith((internals.TENSORFLOW_FOLDER, frames.OWN_FOLDER))


def reads_of(traced: Any, seen: Frames) -> Reads:
    """`traced` is the `tf.function` whose trace has just ended."""
    reader = Reader()
    *_, body = internals.layers_of(traced)
    reader.follow(
        internals.data_callback(body) or internals.keras_step(body) or internals.plain_callable(traced)
    )
    for frame, place in seen.places.items():
        reader.read_frame(frame, place)
        if place and _is_users(frame, place):
            reader.reads.note_ran({place: files_around(frame)})
    for function, files in seen.converted.values():
        reader.follow(function)
        code = function.__code__
        reader.reads.note_ran({Place(frames.real_path(code.co_filename), code.co_firstlineno): files})
    return reader.reads


# A name's value, and the way to it if there is one.
_Binding = tuple[Any, "Slot | None"]


class Reader:
    """Fills `reads` from functions and from frames that have run."""

    def __init__(self) -> None:
        self.reads = Reads()
        self._done: set[object] = set()
        self._waiting: deque[tuple[Body, dict[str, Any], dict[str, _Binding], tuple[Place, ...]]] = deque()
        self._ways: dict[int, Slot] = {}
        """By id, the way to each object that cannot be held weakly. A local name for it needs that."""

    def follow(self, function: Any, arguments: Iterable[Any] = ()) -> None:
        self._enter(function, UNKNOWN, list(map(self._bound, arguments)), ())
        self._read_waiting()

    def read_frame(self, frame: FrameType, place: Place | None) -> None:
        code = frame.f_code
        if place and _is_users(frame, place):
            names = {name: self._bound(value) for name, value in frame.f_locals.items()}
            self._waiting += ((body, frame.f_globals, names, ()) for body in syntax.bodies_at(place))
            self._read_waiting()
        elif code.co_varnames[:1] == ("self",) and "self" in frame.f_locals:
            self._read_settings(frame, place)

    def _read_settings(self, frame: FrameType, caller: Place | None) -> None:
        """Notes the plain attributes that a library's method names, such as an optimizer's `beta_2`."""
        owner = frame.f_locals["self"]
        if (key := (id(frame.f_code), id(owner))) in self._done or not (root := Slot.at(owner)):
            return
        self._done.add(key)
        own = values.own_attributes(owner)
        names = [name for name in frame.f_code.co_names if name in own and not name.startswith("_")]
        for name in (*names, "trainable"):
            slot = root.then(("attribute", name))
            if slot not in self.reads.by_slot and slots.is_plain(value := slot.get()):
                self.reads.by_slot[slot] = Read(
                    slot, f"{type(owner).__name__}.{name}", Kept(value), [], caller
                )

    def _bound(self, value: Any) -> _Binding:
        is_data = slots.is_data(value)
        return value, self._ways.get(id(value)) or (None if is_data else Slot.at(value))

    def _enter(self, target: Any, owner: Any, arguments: list[_Binding], callers: tuple[Place, ...]) -> None:
        """Queues the user's function behind a callable. `owner` is the object that it is a method of."""
        if is_a(target, property):
            target = target.fget
        elif is_a(target, staticmethod, classmethod):
            target, owner = target.__func__, UNKNOWN if is_a(target, staticmethod) else type(owner)
        elif not is_a(target, FunctionType, MethodType, functools.partial, internals.FUNCTION_CLASS):
            target, owner = values.class_attribute(type(target), "__call__"), target
        if not is_a(target, FunctionType, MethodType, functools.partial, internals.FUNCTION_CLASS):
            return
        for layer in internals.layers_of(target):
            if is_a(layer, functools.partial):
                arguments = [*map(self._bound, layer.args), *arguments]
            elif is_a(layer, MethodType):
                owner = layer.__self__.target if internals.is_decorated_method(layer) else layer.__self__
            elif is_a(layer, FunctionType) and not frames.is_library(layer.__code__.co_filename):
                self._queue(
                    layer, arguments if owner is UNKNOWN else [self._bound(owner), *arguments], callers
                )

    def _queue(self, function: FunctionType, arguments: list[_Binding], callers: tuple[Place, ...]) -> None:
        key = (id(function), *(slot for _, slot in arguments))
        if key in self._done or len(self._done) > _MOST_FUNCTIONS or not (root := Slot.at(function)):
            return
        self._done.add(key)
        code = function.__code__
        cells = {
            name: root.then(("attribute", "__closure__"))
            .then(("item", at))
            .then(("attribute", "cell_contents"))
            for at, name in enumerate(code.co_freevars)
        }
        for body in syntax.bodies_from(Place(frames.real_path(code.co_filename), code.co_firstlineno)):
            names: dict[str, _Binding] = {name: (slot.get(), slot) for name, slot in cells.items()}
            names.update(zip(body.parameters, arguments))
            self._waiting.append((body, function.__globals__, names, callers))

    def _read_waiting(self) -> None:
        while self._waiting:
            body, namespace, names, callers = self._waiting.popleft()
            self.reads.has_users_code = True
            self.reads.attributes |= body.attributes
            scope = _Scope(body, namespace, names)
            for use in body.uses:
                for binding in scope.bindings_of(use.name):
                    self._read_use(use, binding, scope, callers)

    def _read_use(self, use: Use, binding: _Binding, scope: _Scope, callers: tuple[Place, ...]) -> None:
        value, slot = binding
        along, text = [(value, slot, use.name)], use.name
        for step in use.steps:
            way = _way_to(value, step)
            owner, value = value, values.follow(value, way)
            if value is UNKNOWN or (
                slots.is_container(owner) and step[0] != "item" and _is_a_librarys(value)
            ):
                break
            text += f".{step[1]}" if step[0] == "attribute" else f"[{step[1]!r}]"
            along.append((value, slot := slot and slot.then(*way), text))
        if kind := next(filter(None, (_kind_of_draw(value, use) for value, _, _ in along)), None):
            self.reads.draws[Draw(kind, text, use.place, scope.body, callers)] = None
        for at, (value, slot, text) in enumerate(along):
            is_last = at == len(along) - 1
            if value is UNKNOWN or (is_a(value, ModuleType) and _is_a_librarys(value)):
                return
            if slot and slot.steps:
                if not slots.is_plain(value) and not Slot.at(value):
                    self._ways.setdefault(id(value), slot)
                if is_last or not slots.is_container(value):
                    self._note(slot, text, value, use, is_last)
        value, owner = along[-1][0], along[-2][0] if len(along) > 1 else UNKNOWN
        if len(along) <= len(use.steps):  # What the path ends in may be a property.
            owner, value = value, values.class_attribute(type(value), use.steps[len(along) - 1][1])
        elif owner is UNKNOWN or value is not values.class_attribute(type(owner), use.steps[-1][1]):
            owner = UNKNOWN
        if use.call or is_a(value, FunctionType, MethodType, property):
            arguments = [scope.argument(node) for node in use.call.args] if use.call else []
            self._enter(value, owner, arguments, (*callers, use.place))

    def _note(self, slot: Slot, text: str, value: Any, use: Use, is_last: bool) -> None:
        if slot not in self.reads.by_slot:
            self.reads.by_slot[slot] = Read(slot, text, Kept(value))
        read = self.reads.by_slot[slot]
        if not is_last or not (slots.is_data(value) or use.call is None):
            use = replace(use, role="read", call=None, names_an_op=False, guard=None, is_memo=False)
        if use not in read.uses:
            read.uses.append(use)


@dataclass
class _Scope:
    body: Body
    namespace: dict[str, Any]
    names: Mapping[str, _Binding]

    def look_up(self, name: str) -> _Binding:
        if name in self.names or name in self.body.local_names:
            return self.names.get(name, (UNKNOWN, None))
        namespace = self.namespace
        slot = Slot(lambda: namespace, id(namespace), (("item", name),))
        return slot.get(), slot

    def bindings_of(self, name: str) -> list[_Binding]:
        """A frame shows only the last value of a loop's variable, so each member is taken too."""
        members, slot = self.argument(self.body.loops[name]) if name in self.body.loops else ((), None)
        count = len(members) if slot and slots.is_container(members) and is_a(members, list, tuple) else 0
        each = (slot.then(("item", at)) for at in range(min(count, _MOST_MEMBERS)) if slot)
        objects = [(value, member) for member in each if not slots.is_data(value := member.get())]
        return [*objects] or [self.look_up(name)]

    def argument(self, node: ast.expr) -> _Binding:
        path = values.path_of(node)
        value, slot = self.look_up(path[0]) if path else (UNKNOWN, None)
        for step in path[1] if path else ():
            value, slot = values.follow(value, [step]), slot and slot.then(step)
        return value, slot


def _way_to(owner: Any, step: Step) -> list[Step]:
    """An object for settings may keep them in a dict, and hand them out with a method of its own."""
    method = "__getattr__" if step[0] == "attribute" else "__getitem__"
    if values.follow(owner, [step]) is UNKNOWN and values.class_attribute(type(owner), method) is not UNKNOWN:
        for name in list(values.own_attributes(owner)):
            way: list[Step] = [("attribute", name), ("item", step[1])]
            if is_a(values.follow(owner, way[:1]), dict) and values.follow(owner, way) is not UNKNOWN:
                return way
    return [step]


def _is_a_librarys(value: Any) -> bool:
    """Whether it is a library's module or function."""
    if is_a(value, ModuleType):
        return frames.is_library(values.own_attributes(value).get("__file__") or "<built-in>")
    return is_a(value, FunctionType) and frames.is_library(value.__code__.co_filename)


def _kind_of_draw(value: Any, use: Use) -> Literal["generator", "clock", "iterator"] | None:
    if value is UNKNOWN or slots.is_data(value):
        return "iterator" if use.name == "next" and use.call else None
    is_named = is_a(value, ModuleType, type, FunctionType, type(len))
    owner = value.__self__ if is_a(value, MethodType) else value
    module = (
        vars(value).get("__name__") if is_a(value, ModuleType) else value.__module__ if is_named else None
    )
    name = str(module or type(getattr(value, "__self__", value) if is_named else owner).__module__)
    if name.startswith(_TRACED_LIBRARIES):
        return None
    if values.class_attribute(type(value), "__next__") is not UNKNOWN:
        return "iterator"
    if use.call and (_GENERATORS.search(name) or use.steps[-1:] == (("attribute", "urandom"),)):
        return "generator"
    return "clock" if use.call and _CLOCKS.search(name) else None
