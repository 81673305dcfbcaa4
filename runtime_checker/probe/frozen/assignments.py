"""Finds the lines that may change a value after a trace. A run sees no lines, so the source must tell."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import NamedTuple

import numpy as np

from runtime_checker.probe import frames, values
from runtime_checker.probe.events import Place, PlaceNote
from runtime_checker.probe.frozen import slots, syntax
from runtime_checker.probe.frozen.slots import Slot
from runtime_checker.probe.values import is_a

_CONSTRUCTORS = ("__init__", "__post_init__", "build")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_CHANGE_IN_PLACE = {*syntax.MUTATORS, "clear", "sort", "fill", "discard", "setdefault"}


class _Target(NamedTuple):
    node: ast.expr
    around: tuple[ast.AST, ...]
    """The nodes around it, outermost first."""
    is_in_place: bool
    """Whether its contents are changed, as by `node.append(...)` or `node[key] = ...`."""


class Assignments:
    """Searches the user's loaded files. `traced_at` are the calls that led to the trace, innermost first."""

    def __init__(self, traced_at: Sequence[Place], seen: Sequence[Place]) -> None:
        self._traced_at = traced_at
        self._texts = {name: "".join(linecache.getlines(name)) for name in _users_files([*traced_at, *seen])}
        self._targets: dict[str, dict[object, list[_Target]]] = {}

    def after_trace(self, slot: Slot, read_in: str) -> Iterator[tuple[Place, _Target]]:
        """Yields what may change the value, or what holds it. The file `read_in` has read the value."""
        root = slot.root()
        for end, (_, name) in enumerate(slot.steps):
            owner = values.follow(root, slot.steps[:end])
            value = values.follow(owner, slot.steps[end : end + 1])
            has_contents = slots.is_container(value) or is_a(value, np.ndarray)
            if is_a(owner, CellType) and is_a(root, FunctionType):
                changes = self._of_closure(root.__code__, slot.steps[1][1])
            elif end == 0 and is_a(owner, dict):  # Python has taken `__file__` from a script that has ended.
                changes = self._of_member(owner, name, owner.get("__file__") or read_in)
            else:
                home = vars(owner).get("__file__") if is_a(owner, ModuleType) else ""
                changes = self._of_member(owner, name, home or "")
            for filename, target in changes:
                # Unlike a name or a key, the index in `sys.path[0] = ...` says nothing of its owner.
                if isinstance(name, int) and _name_of(vars(target.node)["value"]) != slot.steps[end - 1][1]:
                    continue
                if has_contents or not target.is_in_place:
                    yield Place(filename, target.node.lineno), target

    def _of_member(self, owner: object, name: object, home: str) -> Iterator[tuple[str, _Target]]:
        classes = {kind.__name__ for kind in type(owner).__mro__}
        for filename in self._texts:
            for target in self._named(filename, name):
                is_home = bool(home) and frames.real_path(home) == filename
                is_in_function = any(isinstance(node, _SCOPES) for node in target.around)
                if _may_be(target, is_home, classes) and (is_in_function or self._is_ahead(filename, target)):
                    yield filename, target

    def _of_closure(self, code: CodeType, at: int) -> Iterator[tuple[str, _Target]]:
        filename, name = frames.real_path(code.co_filename), code.co_freevars[at]
        for target in self._named(filename, name) if filename in self._texts else ():
            scopes = [node for node in target.around if isinstance(node, _SCOPES)]
            if not (isinstance(target.node, ast.Name) and scopes and _holds(scopes[0], code.co_firstlineno)):
                continue
            if _holds(scopes[-1], code.co_firstlineno):
                if self._is_ahead(filename, target, scopes[-1]):
                    yield filename, target
            elif target.is_in_place or _declares(scopes[-1], ast.Nonlocal, name):
                yield filename, target

    def _named(self, filename: str, name: object) -> list[_Target]:
        if filename not in self._targets and str(name) in self._texts[filename]:
            by_name = self._targets[filename] = {}
            for target in _targets(syntax.tree_of(filename), ()):
                by_name.setdefault(_name_of(target.node), []).append(target)
        return self._targets.get(filename, {}).get(name, [])

    def _is_ahead(self, filename: str, target: _Target, scope: ast.AST | None = None) -> bool:
        """A scope's own statement is past, unless the trace came from above it, or from a loop around it."""
        reached = [place.line for place in self._traced_at if place.filename == filename]
        reached = [line for line in reached if scope is None or _holds(scope, line)]
        loops = (node for node in target.around if isinstance(node, (ast.For, ast.While)))
        last = max((loop.end_lineno or 0 for loop in loops), default=target.node.lineno)
        return bool(reached) and reached[-1] <= last


def sole_assignment(slot: Slot, traced_at: Sequence[Place], seen: Sequence[Place]) -> PlaceNote | None:
    """Returns the one line that can have assigned the value, or what holds it, since the trace.

    `seen` are further lines of the user's, and the first of them read the value.
    """
    changes = Assignments(traced_at, seen).after_trace(slot, seen[0].filename if seen else "")
    found = {place: target for place, target in changes if not target.is_in_place}
    notes = [PlaceNote(place, f"`{ast.unparse(it.node)}` is assigned here") for place, it in found.items()]
    return notes[0] if len(notes) == 1 else None


def _users_files(places: Iterable[Place]) -> set[str]:
    loaded = (values.own_attributes(module).get("__file__") for module in list(sys.modules.values()))
    names = {*(name for name in loaded if type(name) is str), *(place.filename for place in places)}
    return {frames.real_path(name) for name in names if name.endswith(".py") and not frames.is_library(name)}


def _targets(node: ast.AST, around: tuple[ast.AST, ...]) -> Iterator[_Target]:
    """Yields what each statement assigns to, or changes in place."""
    if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Store):
        yield _Target(node, around, False)
    if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        yield _Target(node.value, around, True)
    if isinstance(node, ast.Attribute) and node.attr in _CHANGE_IN_PLACE:
        yield _Target(node.value, around, True)
    for child in ast.iter_child_nodes(node):
        yield from _targets(child, (*around, node))


def _name_of(node: ast.expr) -> object:
    """Returns the last name or literal key of a path."""
    step = values.step_of(node)
    return step[1] if step else getattr(node, "id", values.UNKNOWN)


def _may_be(target: _Target, is_home: bool, classes: set[str]) -> bool:
    """Whether a target with the right name may belong to the owner, whose classes have these names."""
    node, scopes = target.node, [node for node in target.around if isinstance(node, _SCOPES)]
    if isinstance(node, ast.Name):
        is_global = not scopes or _declares(scopes[-1], ast.Global, node.id)
        return target.is_in_place or (is_home and is_global)
    if ast.unparse(vars(node)["value"]) != "self":
        return True
    names = [getattr(scope, "name", "") for scope in scopes]
    return not classes.isdisjoint(names) and names[-1] not in _CONSTRUCTORS


def _declares(scope: ast.AST, kind: type, name: str) -> bool:
    return any(isinstance(part, kind) and name in vars(part)["names"] for part in ast.walk(scope))


def _holds(scope: ast.AST, line: int) -> bool:
    return bool(vars(scope)["lineno"] <= line <= vars(scope)["end_lineno"])
