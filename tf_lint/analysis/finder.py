"""Finds a project's modules on disk as Python would, without importing them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

# These are known from tables and models, even when their source is at hand.
LIBRARIES = frozenset({"tensorflow", "keras", "tf_keras", "numpy"})
PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")

Answer = TypeVar("Answer")
Memory = dict[Hashable, tuple[Any, set[str]]]
"""Answers that the finders of one process share, each with the paths that it rests on."""


@dataclass(frozen=True)
class Location:
    """Where a module is: its file, unless it is a namespace package, and its folder if it is a package."""

    file: Path | None
    folder: Path | None


class Finder:
    """The imports of one checked file, and of what it reaches."""

    def __init__(self, memory: Memory, main_folder: Path, roots: tuple[Path, ...]) -> None:
        self._memory = memory
        self._main_folder = str(main_folder)
        self._roots = tuple(map(str, roots))
        self.probed: set[str] = set()
        """Every path that an answer depends on, whether it exists or not."""

    def find(self, name: str, importer: Path, level: int = 0) -> Location | None:
        """The module that `from <level dots><name> import ...` means in the importer's file."""
        top_name, *parts = name.split(".")
        if level:
            if level > len(importer.parents):
                return None
            package = self._recall(self._package, str(importer.parents[level - 1]))
            return self._descend(package, [top_name, *parts] if name else [])
        if top_name in LIBRARIES:
            return None
        folder = os.path.dirname(importer)
        for top in self._recall(self._top_level, top_name, folder, self._main_folder, self._roots):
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
        return Path(packages[-1], "__init__.py") if packages else None

    def _recall(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        key = question.__name__, arguments
        if key not in self._memory:
            outer, self.probed = self.probed, set()
            try:
                self._memory[key] = question(*arguments), self.probed
            finally:
                self.probed = outer
        answer: Answer
        answer, probed = self._memory[key]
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
                    os.path.dirname(each) for each in _upwards(folder) if os.path.basename(each) == name
                ]
        found = filter(None, (self._recall(self._child, each, name) for each in dict.fromkeys(folders)))
        # A regular module anywhere on the path wins over a bare folder of the same name.
        return sorted(found, key=lambda each: each.file is None)

    def _search_path(self, folder: str, roots: tuple[str, ...]) -> list[str]:
        packages = self._recall(self._enclosing_packages, folder)
        top = os.path.dirname(packages[-1]) if packages else folder
        nearest = next((each for each in _upwards(top) if self._recall(self._is_project, each)), None)
        roots = (nearest, *roots) if nearest else roots
        return [top, *(each for root in roots for each in (root, os.path.join(root, "src")))]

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
        package = self._recall(self._package, stem) if self._exists(stem) and os.path.isdir(stem) else None
        if not (package and package.file) and self._exists(f"{stem}.py"):
            return Location(Path(f"{stem}.py"), None)
        return package

    def _exists(self, path: str) -> bool:
        self.probed.add(path)
        return os.path.exists(path)


def _upwards(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]
