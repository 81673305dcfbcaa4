"""Picks from what a trace read the functions and globals that a cell can replace, and compares them later."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from types import FunctionType, ModuleType
from typing import Any, Literal

from runtime_checker.plugins.live import contents, definitions
from runtime_checker.plugins.live.bindings import Binding, Bindings
from runtime_checker.plugins.live.definitions import is_plain, look_up
from runtime_checker.plugins.live.staleness import Holder, Route, Stale
from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.frozen.reads import Reads
from runtime_checker.probe.frozen.slots import Slot
from runtime_checker.probe.frozen.syntax import Use
from runtime_checker.probe.privacy import brief
from runtime_checker.probe.values import follow, is_a

Namespace = dict[str, Any]
Path = tuple[str, ...]

_ONLY_THE_FORM = {"shape", "dtype", "ndim", "size"}
_KERAS_FILES: dict[Route, tuple[str, ...]] = {
    "layer": internals.KERAS_LAYER_FILES,
    "compile": internals.KERAS_COMPILE_FILES,
}


@dataclass(frozen=True)
class Ingredient:
    """A name, and what it stood for. It keeps nothing alive but the namespace."""

    kind: Literal["function", "value", "data", "object"]
    namespace: Namespace = field(compare=False, repr=False)
    path: Path
    was: object
    """A fingerprint, the value itself, a digest, or an id."""
    binding: Binding | None = field(compare=False)
    """None unless a cell bound it."""
    referent: Callable[[], object] = field(default=lambda: None, compare=False)
    """The object, or a method's class."""
    slot: Slot | None = field(default=None, compare=False)
    """The way to a value. A function is looked up by its path."""
    route: Route = field(default="name", compare=False)
    needs_edit: bool = field(default=False, compare=False)
    """Whether a change counts only if the cell that bound it was edited."""
    holders: tuple[Holder, ...] = field(default=(), compare=False)
    """The `tf.function`s whose graphs have it, innermost first."""

    def difference(self) -> str | None:
        """Describes the name's new value. Returns None if it is unchanged, or now another kind of thing."""
        now = self.slot.get() if self.slot else look_up(self.namespace, self.path)
        if self.kind == "value":
            return brief(now) if is_plain(now) and repr(now) != repr(self.was) else None
        if self.kind == "object":
            return str(id(now)) if now is not self.referent() and contents.is_for_state(now) else None
        if self.kind == "data":
            number = contents.digest(now)
        else:
            function = definitions.defined_as(self.path[-1], now)
            number = definitions.fingerprint(function) if function else None
        return None if number in (None, self.was) else str(number)

    def staleness(self, bindings: Bindings) -> Stale | None:
        was, now = self.binding, self.binding and bindings.latest.get(self.path[0])
        is_elsewhere = bool(was and now and was.cell != now.cell)
        if self.needs_edit and not (was and now and now.is_edit_of(was)):
            return None
        if self.kind == "value" and was and now and now.is_rerun_of(was):
            return None  # It is random, or the time.
        if is_elsewhere and self.route != "name":
            return None  # Another cell has its own use for the name.
        if (difference := self.difference()) is None:
            return None
        name = ".".join(self.path).replace(".[", "[").removesuffix(".__init__")
        stale = Stale(self.kind, name, difference, self.holders, self.route, is_elsewhere)
        if self.kind == "value":
            return replace(stale, was=brief(self.was))
        function = definitions.defined_as(self.path[-1], look_up(self.namespace, self.path))
        if self.kind != "function" or function is None:
            return stale
        owner = self.referent()
        is_new = len(self.path) > 1 and look_up(self.namespace, self.path[:-1]) is not owner
        return replace(
            stale,
            edited_at=_place_of(function),
            has_new_class=is_new,
            heirs=tuple(self._heirs(owner)) if is_new else (),
        )

    def _heirs(self, owner: Any) -> Iterator[str]:
        for heir in type.__subclasses__(owner) if owner else ():
            if self.namespace.get(heir.__name__) is heir:
                yield from (heir.__name__, *self._heirs(heir))


class Ingredients:
    """Knows the functions that cells have defined, also those that only a model or the like still holds."""

    def __init__(self, cells: Namespace, bindings: Bindings) -> None:
        self._cells = cells
        self._bindings = bindings
        self._known: weakref.WeakKeyDictionary[FunctionType, Ingredient] = weakref.WeakKeyDictionary()

    def note_definitions(self) -> None:
        for path, function in definitions.definitions_in(self._cells):
            if function.__globals__ is self._cells and function not in self._known:
                self._known[function] = self._function(self._cells, path, function)

    def of(
        self, reads: Reads, roots: Sequence[FunctionType], inherited: Collection[Ingredient]
    ) -> set[Ingredient]:
        """`roots` were handed to TensorFlow, and `inherited` come from the graphs that this one calls."""
        lines = {**{_place_of(root): set[str]() for root in roots[:1]}, **reads.ran}
        defined = dict(self._defined_in({place.filename for place in lines})) if lines else {}
        ran = {function: defined[function] for function in defined if any(_lines_in(function, lines))}
        found: dict[Ingredient, Ingredient] = {}
        named = set()
        for slot, uses in _globals_read(reads, lines):
            for use in uses:
                own = (ran[function].path[0] for function in ran if any(_lines_in(function, [use.place])))
                named |= set() if use.name in own else {id(slot.get())}  # Not `super(Net, self)`.
            is_a_part = any(whole.slot and whole.slot.leads_to(slot) for whole in found)
            if not is_a_part and (read := self._read(slot, uses)):
                found[read] = read
        for function, ingredient in ran.items():
            is_current = function is definitions.defined_as(
                ingredient.path[-1], look_up(ingredient.namespace, ingredient.path)
            )
            if is_current and id(look_up(ingredient.namespace, ingredient.path[:1])) in named:
                route: Route = "name"
            else:
                callers = {file for place in _lines_in(function, lines) for file in lines[place]}
                route = "root" if function in roots else _route(callers)
            # A constructor made the layers that the method calls.
            maker = (*ingredient.path[:-1], "__init__")
            makers = [
                m for m in defined.values() if m.path == maker and m.referent() is ingredient.referent()
            ]
            for part in (ingredient, *makers):
                found.setdefault(part, replace(part, route=route))
        # The inner graph saw the code run, but only this one knows how it came by that graph.
        return {
            replace(ingredient, route=found[ingredient].route)
            if ingredient.route == "root" and ingredient in found
            else ingredient
            for ingredient in inherited
        } | set(found.values())

    def _defined_in(self, files: Collection[str]) -> Iterator[tuple[FunctionType, Ingredient]]:
        """Yields these files' functions, latest first, as a cell that is run again may keep its filename."""
        self.note_definitions()
        yield from (
            pair for pair in reversed(list(self._known.items())) if _place_of(pair[0]).filename in files
        )
        for namespace in _modules_in(files, self._cells):
            for path, function in definitions.definitions_in(namespace):
                if function.__globals__ is namespace:
                    yield function, self._function(namespace, path, function)

    def _binding(self, namespace: Namespace, path: Path) -> Binding | None:
        return self._bindings.latest.get(path[0]) if namespace is self._cells else None

    def _function(self, namespace: Namespace, path: Path, function: FunctionType) -> Ingredient:
        owner = weakref.ref(look_up(namespace, path[:-1])) if len(path) > 1 else lambda: None
        fingerprint = definitions.fingerprint(function)
        return Ingredient("function", namespace, path, fingerprint, self._binding(namespace, path), owner)

    def _read(self, slot: Slot, uses: Sequence[Use]) -> Ingredient | None:
        namespace, value, (first, *steps) = slot.root(), slot.get(), slot.steps
        path = (first[1], *(key if kind == "attribute" else repr([key]) for kind, key in steps))
        owners = (follow(namespace, slot.steps[:end]) for end in range(1, len(slot.steps)))
        is_inside = not all(is_a(owner, ModuleType, type) for owner in owners)
        binding = self._binding(namespace, path)
        read = Ingredient("value", namespace, path, value, binding, slot=slot, needs_edit=is_inside)
        if is_plain(value):
            return read
        if contents.has_state(value):
            return replace(read, kind="object", was=id(value), referent=weakref.ref(value))
        if not binding or not any(_takes_contents(use, len(steps), value) for use in uses):
            return None
        digest = contents.digest(value)
        return None if digest is None else replace(read, kind="data", was=digest, needs_edit=True)


def _globals_read(reads: Reads, lines: Iterable[Place]) -> Iterator[tuple[Slot, list[Use]]]:
    """Yields each global, then its parts, with the uses in functions that are known to have run."""
    ran = {body for place in lines for body in syntax.bodies_at(place)}
    for slot, read in sorted(reads.by_slot.items(), key=lambda pair: len(pair[0].steps)):
        if is_a(slot.root(), dict) and not read.is_written:
            named = (use for use in read.uses if use.name == slot.steps[0][1] and not use.runs_later)
            if uses := [use for use in named if not ran.isdisjoint(syntax.bodies_at(use.place))]:
                yield slot, uses


def _takes_contents(use: Use, steps_taken: int, value: object) -> bool:
    rest = [key for _, key in use.steps[steps_taken:]]
    return not (rest[0] in _ONLY_THE_FORM or type(value) is list) if rest else not use.is_measured


def _place_of(function: FunctionType) -> Place:
    return Place(frames.real_path(function.__code__.co_filename), function.__code__.co_firstlineno)


def _lines_in(function: FunctionType, lines: Iterable[Place]) -> Iterator[Place]:
    filename = _place_of(function).filename
    in_file = (place for place in lines if place.filename == filename)
    return (place for place in in_file if place.line in definitions.rows_of(function.__code__))


def _route(callers: Collection[str]) -> Route:
    """Says from the files of a function's callers whether a layer, `compile` or another object called it."""
    files = [file for file in callers if "keras" in file]
    routes = (route for route, ends in _KERAS_FILES.items() if any(file.endswith(ends) for file in files))
    return next(routes, "object")


def _modules_in(files: Collection[str], cells: Namespace) -> Iterator[Namespace]:
    names = {os.path.basename(file) for file in files}
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        is_named = type(file) is str and os.path.basename(file) in names
        if is_named and vars(module) is not cells and frames.real_path(file) in files:
            yield vars(module)
