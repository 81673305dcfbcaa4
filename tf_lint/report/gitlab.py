"""GitLab's code quality report."""

from __future__ import annotations

from collections.abc import Sequence

from tf_lint.engine.fingerprints import fingerprints
from tf_lint.finding import Finding
from tf_lint.report.json_formats import dump
from tf_lint.report.places import message_with_cell, repository_path
from tf_lint.source.workspace import Workspace

_SEVERITIES = {"error": "major", "warning": "minor"}


def render_gitlab(findings: Sequence[Finding], workspace: Workspace) -> str:
    issues = []
    for finding, fingerprint in zip(findings, fingerprints(findings, _path, workspace), strict=True):
        begin, end = (finding.location.row, finding.end_location.row) if finding.cell is None else (1, 1)
        issues.append(
            {
                "description": f"{finding.code} {message_with_cell(finding)}",
                "check_name": finding.code,
                "fingerprint": fingerprint,
                "severity": _SEVERITIES[finding.severity],
                "location": {"path": _path(finding.filename), "lines": {"begin": begin, "end": end}},
            }
        )
    return dump(issues)


def _path(filename: str) -> str:
    return repository_path(filename, "CI_PROJECT_DIR")
