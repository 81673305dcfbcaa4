"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from collections.abc import Sequence

from tf_lint.finding import Finding
from tf_lint.report.escaping import printable
from tf_lint.report.places import explanation, repository_path

_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_github(findings: Sequence[Finding]) -> str:
    return "".join(map(_annotation, findings))


def _annotation(finding: Finding) -> str:
    start, end = finding.location, finding.end_location
    properties: dict[str, object] = {
        "title": f"tf-lint {finding.code} ({finding.name})",
        "file": repository_path(finding.filename, "GITHUB_WORKSPACE"),
    }
    if finding.cell is not None:
        properties |= {"line": 1, "endLine": 1}
    else:
        properties |= {"line": start.row, "endLine": end.row}
        if start.row == end.row:
            properties |= {"col": start.column, "endColumn": end.column}
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    # A step shows only ten annotations, so the text repeats the place for the log.
    return f"::{finding.severity} {printable(listed)}::{explanation(finding).translate(_DATA_ESCAPES)}\n"
