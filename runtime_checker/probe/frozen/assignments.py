"""Finds the line that changed a value after a trace. A run sees only the change, so the source must tell."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import ModuleType

from runtime_checker.probe import frames, values
from runtime_checker.probe.events import Place, PlaceNote
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.frozen.slots import Slot
from runtime_checker.probe.values import is_a

_CONSTRUCTORS = ("__init__", "__post_init__", "build")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def sole_assignment(slot: Slot, traced_at: Sequence[Place], seen: Sequence[Place]) -> PlaceNote | None:
    """Returns the one line that can have assigned the value, or what holds it, since the trace.

    `traced_at` are the calls that led to the trace. `seen` are further lines, and the first read the value.
    """
    files = _users_files([*traced_at, *seen])
    found = {}
    for end, (_, name) in enumerate(slot.steps):
        owner = values.follow(slot.root(), slot.steps[:end])
        if end == 0 and is_a(owner, dict):  # Python has taken `__file__` from a script that has ended.
            home = owner.get("__file__") or next((place.filename for place in seen), "")
        else:
            home = vars(owner).get("__file__") or "" if is_a(owner, ModuleType) else ""
        classes = {kind.__name__ for kind in type(owner).__mro__}
        for filename in (file for file in files if str(name) in "".join(linecache.getlines(file))):
            is_home = bool(home) and frames.real_path(home) == filename
            reached = [place.line for place in traced_at if place.filename == filename]
            for target, around in _targets(syntax.tree_of(filename), ()):
                if _may_be(target, around, name, is_home, classes) and _may_run_later(
                    target, around, reached
                ):
                    found[Place(filename, target.lineno)] = ast.unparse(target)
    notes = [PlaceNote(place, f"`{text}` is assigned here") for place, text in found.items()]
    return notes[0] if len(notes) == 1 else None


def _users_files(places: Iterable[Place]) -> set[str]:
    loaded = (values.own_attributes(module).get("__file__") for module in list(sys.modules.values()))
    names = {*(name for name in loaded if type(name) is str), *(place.filename for place in places)}
    return {frames.real_path(name) for name in names if name.endswith(".py") and not frames.is_library(name)}


def _targets(node: ast.AST, around: tuple[ast.AST, ...]) -> Iterator[tuple[ast.expr, tuple[ast.AST, ...]]]:
    """Yields what each statement assigns to, with the nodes around it, outermost first."""
    if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Store):
        yield node, around
    for child in ast.iter_child_nodes(node):
        yield from _targets(child, (*around, node))


def _may_be(
    target: ast.expr, around: Sequence[ast.AST], name: object, is_home: bool, classes: set[str]
) -> bool:
    scopes = [node for node in around if isinstance(node, _SCOPES)]
    if isinstance(target, ast.Name):
        declared = (
            part.names for scope in scopes[-1:] for part in ast.walk(scope) if isinstance(part, ast.Global)
        )
        return is_home and target.id == name and (not scopes or any(name in names for names in declared))
    step = values.step_of(target)
    if step is None or step[1] != name:
        return False
    if ast.unparse(vars(target)["value"]) != "self":
        return True
    names = [getattr(scope, "name", "") for scope in scopes]
    return not classes.isdisjoint(names) and names[-1] not in _CONSTRUCTORS


def _may_run_later(target: ast.expr, around: Sequence[ast.AST], reached: Sequence[int]) -> bool:
    """A module's own statement is past, unless the trace came from above it, or from a loop around it."""
    if any(isinstance(node, _SCOPES) for node in around):
        return True
    loops = (node for node in around if isinstance(node, (ast.For, ast.While)))
    last = max((loop.end_lineno or 0 for loop in loops), default=target.lineno)
    return bool(reached) and reached[-1] <= last
