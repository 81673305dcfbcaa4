"""Finds a project's modules as Python would, without importing them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tf_lint.source.workspace import Workspace

# These are known from tables and models, even when their source is at hand.
LIBRARIES = frozenset({"tensorflow", "keras", "tf_keras", "numpy"})
PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")

Answer = TypeVar("Answer")
_Answers = dict[Hashable, tuple[Any, set[str]]]
"""Each answer with the paths that it depends on."""


@dataclass(frozen=True)
class Location:
    """Where a module is: its file, unless it is a namespace package, and its folder if it is a package."""

    file: Path | None
    folder: Path | None


class Finder:
    """Resolves the imports of one checked file, and of the modules that it reaches."""

    def __init__(self, workspace: Workspace, main_folder: Path, roots: tuple[Path, ...]) -> None:
        self._workspace = workspace
        self._answers = workspace.remember(_shared_answers)
        self._main_folder = str(main_folder)
        self._roots = tuple(map(str, roots))
        self.probed: set[str] = set()
        """Every path that an answer depends on, whether it exists or not."""

    def find(self, name: str, importer: Path, level: int = 0) -> Location | None:
        """The module that `from <level dots><name> import ...` means in the importer's file."""
        return self._recall(self._find, name, str(importer), level, self._main_folder, self._roots)

    def _find(
        self, name: str, file: str, level: int, main_folder: str, roots: tuple[str, ...]
    ) -> Location | None:
        importer = Path(file)
        top_name, *parts = name.split(".")
        if level:
            if level > len(importer.parents):
                return None
            package = self._recall(self._package, str(importer.parents[level - 1]))
            return self._descend(package, [top_name, *parts] if name else [])
        if top_name in LIBRARIES:
            return None
        folder = os.path.dirname(importer)
        for top in self._recall(self._top_level, top_name, folder, main_folder, roots):
            is_shadow = (top.folder is None and top.file == importer) or (
                top.file is None and top_name in sys.stdlib_module_names
            )
            if not is_shadow and (location := self._descend(top, parts)):
                return location
        return None

    def submodule(self, package: Location, name: str) -> Location | None:
        return self._recall(self._child, str(package.folder), name) if package.folder else None

    def top_package(self) -> Path | None:
        """The `__init__.py` of the outermost package that holds the checked file."""
        packages = self._recall(self._enclosing_packages, self._main_folder)
        # A package may hold a folder that has no `__init__.py`, and its own still runs first.
        gap = os.path.dirname(packages[-1]) if packages else self._main_folder
        if not self._is_project(gap):
            packages = self._recall(self._enclosing_packages, os.path.dirname(gap)) or packages
        return Path(packages[-1], "__init__.py") if packages else None

    def _recall(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """Asks each question once, and adds the paths that its answer depends on to `probed`."""
        key = question.__name__, arguments
        if key not in self._answers:
            outer, self.probed = self.probed, set()
            try:
                self._answers[key] = question(*arguments), self.probed
            finally:
                self.probed = outer
        answer: Answer
        answer, probed = self._answers[key]
        self.probed |= probed
        return answer

    def _top_level(self, name: str, folder: str, main_folder: str, roots: tuple[str, ...]) -> list[Location]:
        if name in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            folders = [] if self._recall(self._enclosing_packages, folder) else [folder]
        else:
            folders = [*self._recall(self._search_path, folder, roots), main_folder]
            if name in folder:
                # A namespace package has no marker, so its name is the only sign of where it starts.
                folders += [
                    os.path.dirname(outer) for outer in _upwards(folder) if os.path.basename(outer) == name
                ]
        found = filter(None, (self._recall(self._child, place, name) for place in dict.fromkeys(folders)))
        # A regular module anywhere on the path wins over a bare folder of the same name.
        return sorted(found, key=lambda location: location.file is None)

    def _search_path(self, folder: str, roots: tuple[str, ...]) -> list[str]:
        packages = self._recall(self._enclosing_packages, folder)
        top = os.path.dirname(packages[-1]) if packages else folder
        nearest = next((outer for outer in _upwards(top) if self._recall(self._is_project, outer)), None)
        roots = (nearest, *roots) if nearest else roots
        return [top, *(place for root in roots for place in (root, os.path.join(root, "src")))]

    def _enclosing_packages(self, folder: str) -> list[str]:
        """From the folder itself outwards."""
        parent = os.path.dirname(folder)
        if parent == folder or not self._exists(os.path.join(folder, "__init__.py")):
            return []
        return [folder, *self._recall(self._enclosing_packages, parent)]

    def _is_project(self, folder: str) -> bool:
        return any(self._exists(os.path.join(folder, marker)) for marker in PROJECT_MARKERS)

    def _descend(self, location: Location | None, parts: list[str]) -> Location | None:
        for part in parts:
            location = location and self.submodule(location, part)
        return location

    def _package(self, folder: str) -> Location:
        init = os.path.join(folder, "__init__.py")
        return Location(Path(init) if self._exists(init) else None, Path(folder))

    def _child(self, folder: str, name: str) -> Location | None:
        stem = os.path.join(folder, name)
        is_folder = self._exists(stem) and self._workspace.is_folder(stem)
        package = self._recall(self._package, stem) if is_folder else None
        if not (package and package.file) and self._exists(f"{stem}.py"):
            return Location(Path(f"{stem}.py"), None)
        return package

    def _exists(self, path: str) -> bool:
        self.probed.add(path)
        return self._workspace.exists(path)


def _shared_answers() -> _Answers:
    """All finders of a workspace fill one table, which the workspace drops when anything changes."""
    return {}


def _upwards(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]
