"""Which files import a module, and so may call into it."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tf_lint.analysis.finder import LIBRARIES, Finder
from tf_lint.config.configuration import Configuration
from tf_lint.source.disk import digest
from tf_lint.source.errors import UnreadableError
from tf_lint.source.imports import Import, imports_in
from tf_lint.source.workspace import Workspace

_Use = tuple[Path, Import]


class ImportReader:
    """Keeps each file's imports while its content stays the same, so an edit costs one file's work."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[Path, tuple[str, frozenset[Import]]] = {}

    def read(self, files: Iterable[Path]) -> dict[Path, frozenset[Import]]:
        """A file that cannot be read is left out."""
        imports = {}
        for path in files:
            try:
                content = self._workspace.read(path)
                stamp, known = digest(content), self._known.get(path)
                if known is None or known[0] != stamp:
                    known = self._known[path] = stamp, imports_in(path, content)
            except UnreadableError:
                continue
            imports[path] = known[1]
        return imports


class ImportGraph:
    """It holds for the files as they are now. An import is resolved only when its name is asked for."""

    def __init__(self, imports: Mapping[Path, Iterable[Import]], configuration: Configuration) -> None:
        self._configuration = configuration
        self._uses: dict[str, list[_Use]] = defaultdict(list)
        self._resolved: dict[str, dict[str | None, list[_Use]]] = {}
        for path, statements in imports.items():
            for statement in statements:
                use = path, statement
                self._uses[statement.member].append(use)
                if statement.module:
                    self._uses[statement.module.rpartition(".")[2]].append(use)
                elif 0 < statement.level < len(path.parts):
                    self._uses[path.parts[-1 - statement.level]].append(use)

    def importers_of(self, modules: Iterable[Path]) -> set[Path]:
        """The files that import one of the modules, or import a file that does, and so on."""
        found: set[Path] = set()
        pending = [module for module in modules if module.suffix == ".py"]
        while pending:
            new = set(self._direct_importers(pending.pop())) - found
            found |= new
            pending += (path for path in new if path.suffix == ".py")
        return found

    def _direct_importers(self, module: Path) -> Iterator[Path]:
        place = module.parent if module.stem == "__init__" else module.with_suffix("")
        by_target = self._resolve_uses_of(place.name)
        yield from (path for path, _ in by_target.get(os.path.realpath(module), ()))
        yield from (path for path, statement in by_target.get(None, ()) if self._may_mean(statement, place))

    def _resolve_uses_of(self, name: str) -> dict[str | None, list[_Use]]:
        """By the real path of the file that each leads to."""
        if name not in self._resolved:
            by_target = self._resolved[name] = defaultdict(list)
            for use in self._uses.get(name, ()):
                target = self._target_of(*use)
                real = self._configuration.workspace.remember(os.path.realpath, target) if target else None
                by_target[real].append(use)
        return self._resolved[name]

    def _target_of(self, importer: Path, statement: Import) -> Path | None:
        """For `from package import module`, the module alone: the file gets no other name of the package."""
        folder = importer.parent
        finder = Finder(self._configuration.workspace, folder, self._configuration.roots(folder))
        location = finder.find(statement.module, importer, statement.level)
        if location is None:
            return None
        submodule = finder.submodule(location, statement.member) if statement.member else None
        return (submodule and submodule.file) or location.file

    def _may_mean(self, statement: Import, place: Path) -> bool:
        """An import that leads nowhere from its own file may be found beside the script that is running."""
        parts = tuple(statement.module.split("."))
        if statement.level or parts[0] in LIBRARIES or parts[0] in sys.stdlib_module_names:
            return False
        return any(
            place.parts[-len(name) :] == name
            and not self._configuration.workspace.exists(place.parents[len(name) - 1] / "__init__.py")
            for name in (parts, (*parts, statement.member))
        )
