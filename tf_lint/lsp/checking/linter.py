"""A linter that lives through many edits, and checks a file again only if what it read has changed."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tf_lint.config.errors import ConfigError
from tf_lint.engine.baseline_file import Baseline
from tf_lint.engine.linter import Linter, Reports
from tf_lint.engine.records import FileReport, Target
from tf_lint.finding import Finding
from tf_lint.lsp.checking.configuration import EditorConfiguration
from tf_lint.source.disk import digest
from tf_lint.source.errors import UnreadableError


@dataclass
class _Entry:
    target: Target
    report: FileReport
    revision: int
    """Of the workspace, when it was last known to hold."""
    inputs: list[str] | None
    """`None` if it holds for that revision alone."""


@dataclass
class EditorLinter(Linter):
    configuration: EditorConfiguration
    lists_traced: bool = True
    knows_callers: bool = False
    """Without them, no `noqa` comment can be called unused."""
    _entries: dict[Path, _Entry] = field(default_factory=dict)

    def check(self, targets: Sequence[Target], callers: Sequence[Target] = ()) -> dict[Path, FileReport]:
        for target in (*targets, *callers):
            if not self.has_report(target):
                started = time.time()
                report = super().check([target])[target.path]
                inputs = self._inputs(target, report)
                is_sound = inputs[0] == report.digest and not _written_since(started, report.dependencies)
                revision = self.workspace.revision
                self._entries[target.path] = _Entry(target, report, revision, inputs if is_sound else None)
        return {
            **{each.path: self._entries[each.path].report for each in targets},
            **{each.path: replace(self._entries[each.path].report, is_caller=True) for each in callers},
        }

    def has_report(self, target: Target) -> bool:
        entry = self._entries.get(target.path)
        if entry is None or entry.target != target:
            return False
        if entry.revision != self.workspace.revision and entry.inputs == self._inputs(target, entry.report):
            entry.revision = self.workspace.revision
        return entry.revision == self.workspace.revision

    def callers_of(self, modules: Collection[Path]) -> set[Path]:
        """A home folder is too large to search, so there only open files count."""
        home = Path(os.path.expanduser("~"))
        if any(home.is_relative_to(self.configuration.roots(path.parent)[0]) for path in modules):
            return set(self.workspace.overlays)
        return super().callers_of(modules)

    def baseline_for(self, folder: Path) -> Baseline | None:
        try:
            return super().baseline_for(folder)
        except ConfigError as error:
            self.configuration.complaints.add(f"all findings show until this is mended: {error}")
            return None

    def _unused_noqas(self, reports: Reports) -> list[Finding]:
        return super()._unused_noqas(reports) if self.knows_callers else []

    def _inputs(self, target: Target, report: FileReport) -> list[str]:
        paths = (str(target.path), *report.dependencies)
        return [self.workspace.remember(self._fingerprint, path) for path in paths]

    def _fingerprint(self, path: str) -> str:
        if not self.workspace.is_file(path):
            return "folder" if self.workspace.is_folder(path) else "missing"
        try:
            return digest(self.workspace.read(path))
        except UnreadableError:
            return "unreadable"


def _written_since(moment: float, paths: Sequence[str]) -> bool:
    for path in paths:
        try:
            if moment <= os.stat(path).st_mtime <= time.time():
                return True
        except OSError:
            continue
    return False
