"""Finds a project's modules on disk as Python would, without importing them."""

from __future__ import annotations

import os
import re
import sys
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tf_lint.analysis.site import CodeFile
from tf_lint.source.file import SourceFile, UnreadableError, read_source

# These are known from tables and models, even when their source is at hand.
LIBRARIES = frozenset({"tensorflow", "keras", "tf_keras", "numpy"})
PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
# Trees take about twenty times the memory of their text.
MOST_CACHED_CHARACTERS = 6_000_000

_MENTION = re.compile(r"tensorflow|keras|\btf\s*\.")
_IMPORT = re.compile(
    r"\bfrom\s+(\.*)\s*([\w.]*)\s+import\s*(\([^)]*\)|(?:\\\n|[^\n#;])+)|\bimport[ \t]+([^\n#;]+)"
)


class Files:
    """The files that one process has read, so that each is parsed once."""

    def __init__(self) -> None:
        self._files: OrderedDict[Path, CodeFile] = OrderedDict()
        self._size = 0

    def read(self, path: Path) -> CodeFile:
        if path not in self._files:
            self._files[path] = CodeFile(read_source(path))
            self._size += len(self._files[path].source.text)
        self._files.move_to_end(path)
        return self._files[path]

    def wrap(self, source: SourceFile) -> CodeFile:
        known = self._files.get(source.path)
        return known if known and known.source.text == source.text else CodeFile(source)

    def trim(self) -> None:
        """Drops the least recently used files. Call it between walks: a walk compares nodes by identity."""
        while self._size > MOST_CACHED_CHARACTERS:
            self._size -= len(self._files.popitem(last=False)[1].source.text)


@dataclass(frozen=True)
class Location:
    """Where a module is: its file, unless it is a namespace package, and its folder if it is a package."""

    file: Path | None
    folder: Path | None


class Project:
    """The modules that one checked file can reach. It remembers every path that it looked at."""

    def __init__(self, files: Files, main: CodeFile, roots: tuple[Path, ...]) -> None:
        self._files = files
        self._main = main
        self._roots = roots
        self._probed: dict[str, bool] = {}
        self._search_paths: dict[Path, list[Path]] = {}
        self._children: dict[str, Location | None] = {}
        self._tops: dict[tuple[Path, str], list[Location]] = {}

    @property
    def dependencies(self) -> frozenset[Path]:
        return frozenset(map(Path, self._probed)) - {self._main.path}

    def read(self, path: Path) -> CodeFile | None:
        try:
            return self._main if path == self._main.path else self._files.read(path)
        except UnreadableError:
            return None

    def find(self, name: str, importer: Path, level: int = 0) -> Location | None:
        """The module that `from <level dots><name> import ...` means in the importer's file."""
        parts = name.split(".") if name else []
        if level:
            if level > len(importer.parents):
                return None
            return self._descend(self._package(importer.parents[level - 1]), parts)
        if parts[0] in LIBRARIES:
            return None
        for top in self._top_level(importer, parts[0]):
            is_shadow = (top.file == importer and top.folder is None) or (
                top.file is None and parts[0] in sys.stdlib_module_names
            )
            if not is_shadow and (location := self._descend(top, parts[1:])):
                return location
        return None

    def submodule(self, package: Location, name: str) -> Location | None:
        return self._child(package.folder, name) if package.folder else None

    def top_package(self) -> CodeFile | None:
        """The `__init__.py` of the outermost package that holds the checked file."""
        folder, found = self._main.path.parent, None
        while folder != folder.parent and self._exists(f"{folder}/__init__.py"):
            folder, found = folder.parent, folder / "__init__.py"
        return self.read(found) if found else None

    def reaches_tensorflow(self) -> bool:
        """A text check: whether the file, or a project module that it leads to, mentions TensorFlow."""
        waiting, seen = [self._main], {self._main.path}
        while waiting:
            file = waiting.pop()
            if _MENTION.search(file.source.text):
                return True
            for path in self._imported_files(file):
                if path not in seen and (imported := self.read(path)):
                    seen.add(path)
                    waiting.append(imported)
        return False

    def _imported_files(self, file: CodeFile) -> Iterator[Path]:
        for dots, package, names, modules in _IMPORT.findall(file.source.text):
            words = re.findall(r"\w[\w.]*", names or modules)
            for name in [package, *(f"{package}.{word}".lstrip(".") for word in words)]:
                parts = name.split(".")
                for end in range(1, len(parts) + 1) if name or dots else ():
                    location = self.find(".".join(parts[:end]), file.path, len(dots))
                    if location is None:
                        break
                    if location.file:
                        yield location.file

    def _top_level(self, importer: Path, name: str) -> list[Location]:
        if (importer, name) not in self._tops:
            found = filter(None, (self._child(folder, name) for folder in self._search_path(importer, name)))
            # A regular module anywhere on the path wins over a bare folder of the same name.
            self._tops[importer, name] = sorted(found, key=lambda each: each.file is None)
        return self._tops[importer, name]

    def _search_path(self, importer: Path, name: str) -> list[Path]:
        folder = importer.parent
        if folder not in self._search_paths:
            self._search_paths[folder] = self._folders_for(folder)
        is_in_package = self._exists(f"{folder}/__init__.py")
        if name in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            return [] if is_in_package else [folder]
        named = importer.parents if name in importer.parts else ()
        # A namespace package has no marker, so its name is the only sign of where it starts.
        return self._search_paths[folder] + [each.parent for each in named if each.name == name]

    def _folders_for(self, folder: Path) -> list[Path]:
        top = folder
        while top != top.parent and self._exists(f"{top}/__init__.py"):
            top = top.parent
        marked = (
            each for each in (top, *top.parents) if any(self._exists(f"{each}/{m}") for m in PROJECT_MARKERS)
        )
        nearest = next(marked, None)
        roots = [*([nearest] if nearest else []), *self._roots]
        folders = [top, *(each for root in roots for each in (root, root / "src")), self._main.path.parent]
        return list(dict.fromkeys(folders))

    def _descend(self, location: Location | None, parts: list[str]) -> Location | None:
        for part in parts:
            location = location and self.submodule(location, part)
        return location

    def _package(self, folder: Path) -> Location:
        return Location(folder / "__init__.py" if self._exists(f"{folder}/__init__.py") else None, folder)

    def _child(self, folder: Path, name: str) -> Location | None:
        stem = f"{folder}/{name}"
        if stem not in self._children:
            self._children[stem] = self._look_in(folder, name, stem)
        return self._children[stem]

    def _look_in(self, folder: Path, name: str, stem: str) -> Location | None:
        is_folder = self._exists(stem) and os.path.isdir(stem)
        if is_folder and (package := self._package(folder / name)).file:
            return package
        if self._exists(f"{stem}.py"):
            return Location(folder / f"{name}.py", None)
        return Location(None, folder / name) if is_folder else None

    def _exists(self, path: str) -> bool:
        if path not in self._probed:
            self._probed[path] = os.path.exists(path)
        return self._probed[path]
