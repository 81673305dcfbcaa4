"""Changing files: applying fixes until they settle, and adding `noqa` comments."""

from __future__ import annotations

import errno
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tf_lint.config.selection import UNREADABLE_FILE, UNUSED_NOQA
from tf_lint.engine.linter import Linter
from tf_lint.engine.records import Target, without_callers
from tf_lint.finding import Edit, Finding
from tf_lint.source.decoding import Content, as_bytes
from tf_lint.source.disk import ChangedError, digest, write_atomically
from tf_lint.source.editing import EditError, apply_edits
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import SourceFile, load_source
from tf_lint.source.noqa import Row, noqa_edits
from tf_lint.source.stack import on_big_stack

_MAX_ROUNDS = 20
_CellEdits = list[tuple[int | None, Edit]]


@dataclass
class FileChange:
    before: Content
    after: Content
    count: int = 0
    """How many fixes were applied, or comments added."""


class Rewriter:
    """Checks the targets and changes them. Without `write`, and for unsaved text, a change is an overlay."""

    def __init__(self, linter: Linter, targets: Sequence[Target], write: bool) -> None:
        self._linter = linter
        self._workspace = linter.workspace
        callers = linter.callers_for(targets)
        self._targets = {target.path: target for target in (*targets, *callers)}
        self._write = write
        self.reports = linter.check(targets, callers)
        self.changes: dict[Path, FileChange] = {}
        self.failures: dict[Path, str] = {}
        """Why a file was left as it was."""

    def fix(self, unsafe: bool) -> list[Finding]:
        """Returns the findings that remain. A fix that overlaps another waits for the next round."""
        return self._until_settled(
            self._findings_to_fix, lambda finding: _is_fixable(finding, unsafe), self._apply_fixes
        )

    def add_noqa(self) -> list[Finding]:
        """Returns the findings that remain. It takes rounds, as a helper's finding shows at one call only."""
        return self._until_settled(
            lambda: self._linter.findings(self.reports),
            lambda finding: finding.code not in (UNREADABLE_FILE, UNUSED_NOQA),
            self._add_comments,
        )

    def _until_settled(
        self,
        find: Callable[[], list[Finding]],
        is_wanted: Callable[[Finding], bool],
        change: Callable[[Path, Sequence[Finding]], bool],
    ) -> list[Finding]:
        findings = find()
        for _ in range(_MAX_ROUNDS):
            groups, named = _by_file(filter(is_wanted, findings)), without_callers(self.reports)
            changed = {path for path, group in groups.items() if path in named and change(path, group)}
            if not changed:
                break
            self._check_again(changed)
            findings = find()
        return findings

    def _findings_to_fix(self) -> list[Finding]:
        from tf_lint.engine.other_callers import OtherCallers  # loads LibCST

        findings = self._linter.findings(self.reports)
        callers = OtherCallers(self._linter.configuration, self._targets)
        return on_big_stack(lambda: list(map(callers.vetted, findings)))

    def _apply_fixes(self, path: Path, findings: Sequence[Finding]) -> bool:
        edits, count = _compatible_edits(findings)
        data = self._content(path)
        return data is not None and self._rewrite(path, data, edits, count)

    def _add_comments(self, path: Path, findings: Sequence[Finding]) -> bool:
        wanted: dict[Row, list[str]] = defaultdict(list)
        for finding in findings:
            wanted[finding.cell, finding.location.row].append(finding.code)
        data = self._content(path)
        if data is None:
            return False
        edits = on_big_stack(lambda: noqa_edits(load_source(path, data), wanted))
        return self._rewrite(path, data, edits, len(edits))

    def _content(self, path: Path) -> Content | None:
        """What was checked, if the file still holds it."""
        if path in self.failures:
            return None
        try:
            data = self._workspace.read(path)
        except UnreadableError as error:
            self.failures[path] = str(error)
            return None
        if digest(data) != self.reports[path].digest:
            self.failures[path] = str(ChangedError())
            return None
        return data

    def _rewrite(self, path: Path, data: Content, edits: _CellEdits, count: int) -> bool:
        try:
            edited = on_big_stack(lambda: _edited(path, data, edits))
            if edited == data:
                return False
            self._store(path, data, edited)
        except (EditError, OSError) as error:
            self.failures[path] = getattr(error, "strerror", None) or str(error)
            return False
        change = self.changes.setdefault(path, FileChange(data, edited))
        change.after = edited
        change.count += count
        return True

    def _store(self, path: Path, old: Content, content: Content) -> None:
        if not self._write or isinstance(content, str) or self._workspace.is_unsaved(path):
            self._workspace.set_overlay(path, content)
            return
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        write_atomically(path, content, replacing=as_bytes(old))
        self._workspace.invalidate()

    def _check_again(self, changed: set[Path]) -> None:
        """Also checks the files that import a changed one, perhaps through a link."""
        real = {os.path.realpath(path) for path in changed}
        dependencies = {path for report in self.reports.values() for path in report.dependencies}
        altered = {path for path in dependencies if os.path.realpath(path) in real}
        importers = {path for path, report in self.reports.items() if altered & set(report.dependencies)}
        outdated = [self._targets[path] for path in sorted(changed | importers)]
        self.reports |= self._linter.check(
            [target for target in outdated if not self.reports[target.path].is_caller],
            [target for target in outdated if self.reports[target.path].is_caller],
        )


def _is_fixable(finding: Finding, unsafe: bool) -> bool:
    return finding.fix is not None and (unsafe or finding.fix.applicability == "safe")


def _by_file(findings: Iterable[Finding]) -> dict[Path, list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[Path(finding.filename)].append(finding)
    return groups


def _compatible_edits(findings: Sequence[Finding]) -> tuple[_CellEdits, int]:
    """The edits of the fixes that touch no earlier fix, and the number of those fixes."""
    taken: dict[Row, list[Edit]] = defaultdict(list)
    edits: _CellEdits = []
    count = 0
    for finding in findings:
        new = [
            (edit, [taken[finding.cell, row] for row in range(edit.location.row, edit.end_location.row + 1)])
            for edit in (finding.fix.edits if finding.fix else ())
            if edit not in taken[finding.cell, edit.location.row]  # two fixes may need the same import
        ]
        if not any(_touch(edit, other) for edit, rows in new for row in rows for other in row):
            count += 1
            for edit, rows in new:
                edits.append((finding.cell, edit))
                for row in rows:
                    row.append(edit)
    return edits, count


def _touch(one: Edit, other: Edit) -> bool:
    return one.location <= other.end_location and other.location <= one.end_location


def _edited(path: Path, data: Content, edits: _CellEdits) -> Content:
    """Raises `EditError` rather than return code in which more is broken than before."""
    edited = apply_edits(path, data, edits)
    try:
        before, after = load_source(path, data), load_source(path, edited)
        broken_before = {(error.cell, error.subject) for error in before.syntax_errors()}
        for new_error in after.syntax_errors():
            if (new_error.cell, new_error.subject) not in broken_before:
                raise new_error
    except UnreadableError as error:
        raise EditError(f"the result would not parse, which is a fault in tf-lint ({error})") from error
    if _broken_code(after) != _broken_code(before):
        raise EditError("the change would touch a function that does not parse")
    return edited


def _broken_code(source: SourceFile) -> list[str]:
    """Without the first line of each body, since the `def` line may get a `noqa` comment."""
    bodies = (source.text[function.start : function.end] for function in source.broken_functions)
    return [body.partition("\n")[2] for body in bodies]
