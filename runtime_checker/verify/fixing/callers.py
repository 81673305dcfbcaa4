"""Lints edited text together with its callers, since a run shows only the callers that it reached."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from runtime_checker.linter import Finding, Linter, Retraced, all_rules


class Callers:
    def __init__(self, linter: Linter, filenames: Iterable[str]) -> None:
        self._linter = linter
        edited = [linter.target(name) for name in filenames]
        self._targets = [*edited, *linter.callers_for(edited, always=True)]
        self._before = self._findings({})

    def new_finding(self, files: Mapping[str, bytes], counts_retraces: bool) -> Finding | None:
        """Returns one that the files bring about with this text, whatever the settings and `noqa`s hide."""
        old = Counter(map(_identity, self._before))
        for finding in self._findings(files):
            old[_identity(finding)] -= 1
            if old[_identity(finding)] < 0 and (counts_retraces or not _is_a_retrace(finding)):
                return finding
        return None

    def _findings(self, files: Mapping[str, bytes]) -> list[Finding]:
        workspace = self._linter.workspace
        try:
            for name, data in files.items():
                workspace.set_overlay(name, data)
            reports = self._linter.check(self._targets)
        finally:
            for name in files:
                workspace.set_overlay(name, None)
        return [detection.finding for report in reports.values() for detection in report.detections]


def _is_a_retrace(finding: Finding) -> bool:
    return any(isinstance(kind, Retraced) for kind in all_rules()[finding.code].evidence)


def _identity(finding: Finding) -> tuple[str, Path]:
    """An edit can move a finding's line and reword its message."""
    return finding.code, Path(finding.filename)
