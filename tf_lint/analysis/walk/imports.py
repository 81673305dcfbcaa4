"""Imports. A project's module runs only when one of its names is needed."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

import libcst as cst

from tf_lint.analysis import tables
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Context
from tf_lint.analysis.events import ModuleImport, OldApiUse
from tf_lint.analysis.finder import LIBRARIES, Location
from tf_lint.analysis.marks import LOADED, VERSION
from tf_lint.analysis.objects import ITEMS, Allocation, Container, Module, Scope
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.values import FORGOTTEN, UNKNOWN, Api, Const, Items, Lazy, OneOf, Unreadable, Value
from tf_lint.analysis.walk.declared import may_change_settings
from tf_lint.analysis.walk.keras2_names import check_import_from, check_name
from tf_lint.analysis.walk.state import Frame, Walk
from tf_lint.source.file import UnreadableError

Result = TypeVar("Result")

USUAL_IMPORTS = {"tf": "tensorflow", "np": "numpy", "keras": "keras"}

_IMPORTING = Context(is_importing=True)
_VERSION = re.compile(r"\.(__version__|VERSION|version)\b")


@cache
def api(path: str) -> Api:
    name = tables.canonical(path)
    marks = [VERSION] if _VERSION.search(path) else []
    return Api(path, name, marks=frozenset(marks))


def _as_installed(walk: Walk, found: Api) -> Api:
    """TensorFlow hands on `tf.keras`, and shortcuts such as `tf.losses`, to one of two packages."""
    is_handed_on = found.name.startswith("keras") and found.path.startswith("tensorflow.")
    if is_handed_on and not tables.is_missing(found.path) and walk.world.has_legacy_tf_keras():
        return api(f"tf_{found.name}")
    return found


def api_attribute(walk: Walk, owner: Api, name: str, site: Site, is_import: bool = False) -> Api:
    found, is_gone = _api_member(owner.path, name)
    # `compat.v1` has the same Keras as TensorFlow 2.
    is_loaded = LOADED in owner.marks and (
        owner.name.startswith("keras") or not found.name.startswith("keras")
    )
    if is_loaded:
        return _as_installed(walk, found).marked([LOADED])
    if is_gone:
        walk.emit(OldApiUse(site, walk.context, found, is_import))
    if not is_import and found.name.startswith("keras."):
        check_name(walk, found.path, site, is_import=False)
    return found if is_import else _as_installed(walk, found)


def loaded_library(walk: Walk, name: str) -> Api:
    """Stands for a `tf` or `keras` that a loader fills in. With `compat.v1`, it may switch to graph mode."""
    if name == "tf" and not walk.world.may_be_on("v1_mode", walk.context):
        walk.world.set("v1_mode", UNKNOWN)
    return api(USUAL_IMPORTS[name]).marked([LOADED])


@cache
def _api_member(owner: str, name: str) -> tuple[Api, bool]:
    """Also says whether this is the first part of the path that TensorFlow 2 lacks."""
    path = f"{owner}.{name}"
    return api(path), tables.is_missing(path) and not tables.is_missing(owner)


def run_import(walk: Walk, node: cst.Import) -> None:
    file = walk.frame.scope.file
    for alias in node.names:
        name = dotted(alias.name) or ""
        bound = dotted(alias.asname.name) if alias.asname else None
        top = name.partition(".")[0]
        if top == "tensorflow":
            _check_library_path(walk, name, walk.site(alias))
        check_name(walk, name, walk.site(alias), is_import=True)
        _note_import(walk, node, name, 0, is_renamed=bound is not None)
        _bind(walk, bound or top, Lazy(partial(_load, walk, name if bound else top, file, 0)))


def run_import_from(walk: Walk, node: cst.ImportFrom) -> None:
    file, level, name = walk.frame.scope.file, len(node.relative), dotted(node.module) or ""
    if name == "__future__":
        return
    check_import_from(walk, node)
    source = Lazy(partial(_load, walk, name, file, level))
    if isinstance(node.names, cst.ImportStar):
        _note_import(walk, node, name, level, is_renamed=True)
        walk.frame.scope.star_imports.append(source)
        return
    is_tensorflow = not level and name.partition(".")[0] == "tensorflow"
    for alias in node.names:
        member = dotted(alias.name) or ""
        if is_tensorflow:
            _check_library_path(walk, f"{name}.{member}", walk.site(alias))
        _note_import(walk, node, f"{name}.{member}".lstrip("."), level, is_renamed=True)
        binding = Lazy(
            partial(_member, walk, source, member, file),
            partial(_defining_module, walk, source, member),
            member,
        )
        _bind(walk, (dotted(alias.asname.name) if alias.asname else None) or member, binding)


def _note_import(walk: Walk, node: cst.CSTNode, path: str, level: int, is_renamed: bool) -> None:
    """What an import does to the process cannot wait until one of its names is needed."""
    file, parts = walk.frame.scope.file, path.split(".")
    if file is walk.file:
        walk.emit(ModuleImport(walk.site(node), walk.context, path, level))
    if not level and parts[0] in LIBRARIES:
        if parts[0] == "keras":
            walk.world.set("keras_imported")
        elif path == "tensorflow.compat.v1" and is_renamed and file is walk.file:
            walk.world.set("v1_mode")
    elif file is walk.file or may_change_settings(file):
        for end in range(0 if level else 1, len(parts) + 1):
            if not (location := walk.project.finder.find(".".join(parts[:end]), file.path, level)):
                break
            run_for_settings(walk, location)


def run_for_settings(walk: Walk, location: Location) -> None:
    """Runs a module that may change a setting, or those that it imports.

    Settings come before Keras is imported, so the search goes on only through modules that import none.
    """
    waiting = [location.file] if location.file else []
    while waiting:
        path = waiting.pop(0)
        if path in walk.searched_for_settings or not (file := walk.project.read(path)):
            continue
        walk.searched_for_settings.add(path)
        if may_change_settings(file):
            run_module(
                walk, module_at(walk, Location(path, path.parent if path.stem == "__init__" else None))
            )
        elif not file.imports_keras and path.stem != "__init__":
            waiting += walk.project.imported_files(file)


def _defining_module(walk: Walk, source: Lazy, name: str) -> Value:
    module = source.force()
    is_defined_there = type(module) is Module and walk.project.finder.submodule(module.location, name) is None
    return module if is_defined_there and name not in USUAL_IMPORTS else UNKNOWN


def _check_library_path(walk: Walk, path: str, site: Site) -> None:
    owner = api("tensorflow")
    for part in path.split(".")[1:]:
        owner = api_attribute(walk, owner, part, site, is_import=True)


def _bind(walk: Walk, name: str, binding: Lazy) -> None:
    walk.pending_imports.append(binding.force)
    scope = walk.frame.scope
    walk.heap.write(scope.owners.get(name, scope), name, binding)


def import_by_name(walk: Walk, name: str) -> Value:
    """As `importlib.import_module` does, with leading dots counted from the running module."""
    file, path = walk.frame.scope.file, name.lstrip(".")
    level = len(name) - len(path)
    if file is walk.file:
        walk.emit(ModuleImport(walk.frame.scope.allocation.site, walk.context, path, level))
    return _load(walk, path, file, level)


def _load(walk: Walk, name: str, importer: CodeFile, level: int) -> Value:
    if location := walk.project.finder.find(name, importer.path, level):
        return module_at(walk, location)
    return UNKNOWN if level else _as_installed(walk, api(name))


def module_at(walk: Walk, location: Location) -> Module:
    path = location.file or location.folder
    assert path is not None
    if (module := walk.modules.get(path)) is None:
        module = walk.modules[path] = Module(location)
    return module


def _member(walk: Walk, imported: Lazy, name: str, importer: CodeFile) -> Value:
    source = imported.force()
    if type(source) is Api:
        return _as_installed(walk, api(f"{source.path}.{name}"))
    if type(source) is not Module:
        return UNKNOWN
    # Trying the submodule first spares parsing a package's `__init__`, unless that may rebind the name.
    location = walk.project.finder.submodule(source.location, name)
    if location and (source.location.file == importer.path or not _rebinds(walk, source, name)):
        return module_at(walk, location)
    return module_attribute(walk, source, name)


def _rebinds(walk: Walk, package: Module, name: str) -> bool:
    file = walk.project.read(package.location.file)
    return file is not None and name in file.rebound_modules


def module_attribute(walk: Walk, module: Module, name: str) -> Value:
    scope = run_module(walk, module)
    if scope and (found := global_name(walk, scope, name)):
        return found
    location = walk.project.finder.submodule(module.location, name)
    if location:
        return module_at(walk, location)
    return Unreadable(marks=FORGOTTEN.marks) if module.is_unreadable else UNKNOWN


def global_name(walk: Walk, scope: Scope, name: str, seen: tuple[Scope, ...] = ()) -> Value | None:
    if value := scope.slots.get(name):
        return value.force() if type(value) is Lazy else value
    for lazy in reversed(scope.star_imports) if scope not in seen else ():
        source = lazy.force() if type(lazy) is Lazy else lazy
        if type(source) is Module and (inner := run_module(walk, source)):
            if found := global_name(walk, inner, name, (*seen, scope)):
                return found
        elif type(source) is Api and tables.has_name((member := api(f"{source.path}.{name}")).name):
            return _as_installed(walk, member)
    return None


def run_module(walk: Walk, module: Module) -> Scope | None:
    if not module.has_run:
        module.has_run = True
        file = walk.project.read(module.location.file)
        try:
            tree = file and file.source.tree
        except UnreadableError:
            tree = None
        if file and tree:
            module.scope = scope = Scope(
                Allocation(0, Site(file, tree), Context()),
                file,
                None,
                "module",
                slots={"__name__": Const(file.path.stem)},
            )
            at_import_time(walk, scope, lambda: _run_top_level(walk, tree))
            if module.was_called_unseen:
                at_import_time(walk, scope, lambda: _forget_globals(walk, scope))
        else:
            module.is_unreadable = module.location.file is not None
    return module.scope


def _run_top_level(walk: Walk, tree: cst.Module) -> None:
    for line in tree.body:
        walk.budget.steps_left = walk.limits.import_steps
        if walk.run_line(line):
            break


def _forget_globals(walk: Walk, scope: Scope) -> None:
    for name in sorted(scope.file.global_names & scope.slots.keys()):
        walk.heap.write(scope, name, FORGOTTEN)
    for value in scope.slots.values():
        # One that starts empty is there to be filled.
        if type(value) is Container and value.kind != "tuple" and not value.contents.values:
            walk.heap.write(value, ITEMS, Items((FORGOTTEN,), is_exact=False, marks=FORGOTTEN.marks))


def run_all_imports(walk: Walk) -> None:
    """Runs every module that the program has imported by now, for what importing it does to the process."""
    while walk.pending_imports:
        value = walk.pending_imports.pop(0)()
        for option in value.options if type(value) is OneOf else (value,):
            if type(option) is Module:
                run_module(walk, option)


def at_import_time(walk: Walk, scope: Scope, action: Callable[[], Result]) -> Result:
    """Does module-level work that was put off, apart from whatever branch or trace now needs it."""
    saved = walk.frame, walk.context
    walk.frame, walk.context = Frame(scope), _IMPORTING
    try:
        with walk.heap.unlogged(), walk.budget.apart(walk.limits.import_steps):
            return action()
    finally:
        walk.frame, walk.context = saved
