"""A module that is imported only behind a test of the version is written for another release.

That depends on every file of its project. So it is settled afresh in each run, after the cache, and only
for the modules that have a finding of a release.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.project import Files, Project
from tf_lint.config.configuration import Configuration
from tf_lint.finding import Finding
from tf_lint.source.errors import UnreadableError
from tf_lint.source.imports import imports_in
from tf_lint.source.stack import on_big_stack

_RULES_OF_A_RELEASE = frozenset(["TF208", "TF503", "TF510", "TF511", "TF704"])
_NESTED_IMPORT = re.compile(
    r"(?:^[ \t]+|:[ \t]*|\b(?=import_module))((?:from\b|import)(?:\([^)]*\)|\\\n|.)*)", re.MULTILINE
)

Importers = Callable[[Collection[Path]], set[Path]]
"""Gives the files that import some modules, directly or through other files."""


def without_guarded_modules(
    findings: Iterable[Finding], configuration: Configuration, importers_of: Importers
) -> list[Finding]:
    """Drops the findings of a release in the modules that the checked release does not import."""
    remember = configuration.workspace.remember
    imports = remember(_Imports, configuration)

    def is_for_another_release(finding: Finding) -> bool:
        module = Path((finding.origin or finding).filename)
        is_possible = finding.code in _RULES_OF_A_RELEASE and module.suffix == ".py"
        return is_possible and imports.is_guarded(module, importers_of)

    return [finding for finding in findings if not is_for_another_release(finding)]


class _Imports:
    """It holds for the files as they are now."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._files = Files(configuration.workspace)
        self._is_guarded: dict[Path, bool] = {}
        self._imported: dict[Path, set[Path]] = {}
        self._behind_tests: dict[Path, set[Path]] = {}
        self._nested: dict[Path, set[Path]] = {}

    def is_guarded(self, module: Path, importers_of: Importers) -> bool:
        if module not in self._is_guarded:
            try:
                self._is_guarded[module] = self._has_only_guarded_ways(module, importers_of([module]))
            except UnreadableError:
                self._is_guarded[module] = False
        return self._is_guarded[module]

    def _has_only_guarded_ways(self, module: Path, importers: set[Path]) -> bool:
        files = {module, *importers}
        # Walking a file takes long, and one that imports these files only at its top has no need of it.
        suspects = [path for path in sorted(importers) if self._imported_in_blocks(path) & files]
        guarded = {path: self._imported_behind_tests(path) & files for path in suspects}
        if not any(guarded.values()):
            return False
        # An import that is not seen to lead here, such as one by a changed `sys.path`, counts as a plain one.
        edges = {
            path: self._imported_by(path) & files or {module} - guarded.get(path, set()) for path in files
        }
        behind_a_test: set[Path] = set()
        for path, targets in guarded.items():
            behind_a_test |= _reached(targets, {**edges, path: set()}) - {path}
        plain_edges = {path: targets - guarded.get(path, set()) for path, targets in edges.items()}
        return module not in _reached(files - behind_a_test, plain_edges)

    def _imported_in_blocks(self, path: Path) -> set[Path]:
        """Returns the modules whose import may stand behind a test, as far as the text shows."""
        if path not in self._nested:
            file, project = self._open(path)
            text = file.source.text if file.may_test_version or "except" in file.code else ""
            self._nested[path] = {
                module
                for each in imports_in(Path("nested.py"), "\n".join(_NESTED_IMPORT.findall(text)))
                for module in project.files_along(f"{each.module}.{each.member}".strip("."), path, each.level)
            } - _packages_around(path)
        return self._nested[path]

    def _imported_by(self, path: Path) -> set[Path]:
        if path not in self._imported:
            file, project = self._open(path)
            self._imported[path] = set(project.imported_files(file)) - _packages_around(path)
        return self._imported[path]

    def _imported_behind_tests(self, path: Path) -> set[Path]:
        from tf_lint.version_guards import imported_behind_tests  # loads LibCST

        if path not in self._behind_tests:
            file, project = self._open(path)
            options = self._configuration.options_for_file(path)
            self._behind_tests[path] = on_big_stack(lambda: imported_behind_tests(file, project, options))
        return self._behind_tests[path]

    def _open(self, path: Path) -> tuple[CodeFile, Project]:
        file = self._files.read(path)
        return file, Project(self._files, file, self._configuration.roots(path.parent))


def _packages_around(path: Path) -> set[Path]:
    """They have run before the file, so it is not what imports them."""
    return {folder / "__init__.py" for folder in path.parents}


def _reached(start: set[Path], edges: dict[Path, set[Path]]) -> set[Path]:
    found, waiting = set(start), list(start)
    while waiting:
        new = edges[waiting.pop()] - found
        found |= new
        waiting += new
    return found
