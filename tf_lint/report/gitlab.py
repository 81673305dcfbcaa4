"""GitLab's code quality report."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from tf_lint.finding import Finding
from tf_lint.report.json_formats import dump
from tf_lint.report.places import message_with_cell, repository_path
from tf_lint.source.disk import digest

_SEVERITIES = {"error": "major", "warning": "minor"}


def render_gitlab(findings: Sequence[Finding]) -> str:
    occurrences: Counter[tuple[str, str]] = Counter()
    issues = []
    for finding in findings:
        path = repository_path(finding.filename, "CI_PROJECT_DIR")
        occurrences[path, finding.code] += 1
        # With no line number in it, a finding that only moves does not count as new.
        identity = f"{path}\0{finding.code}\0{occurrences[path, finding.code]}"
        begin, end = (finding.location.row, finding.end_location.row) if finding.cell is None else (1, 1)
        issues.append(
            {
                "description": f"{finding.code} {message_with_cell(finding)}",
                "check_name": finding.code,
                "fingerprint": digest(os.fsencode(identity)),
                "severity": _SEVERITIES[finding.severity],
                "location": {"path": path, "lines": {"begin": begin, "end": end}},
            }
        )
    return dump(issues)
