"""The `json` and `json-lines` formats, with ruff's keys."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from tf_lint.finding import Finding

_KEYS = (
    "code",
    "name",
    "message",
    "severity",
    "filename",
    "location",
    "end_location",
    "cell",
    "fix",
    "help",
    "notes",
)


def finding_to_json(finding: Finding) -> dict[str, Any]:
    fields = asdict(finding)
    for place in (fields, *fields["notes"]):  # in an ASCII locale, a UTF-8 name arrives as raw bytes
        name = place["filename"].encode("utf-8", "surrogateescape")
        place["filename"] = name.decode("utf-8", "surrogateescape")
    return {key: fields[key] for key in _KEYS}


def dump(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def dump_lines(items: Iterable[object]) -> str:
    return "".join(json.dumps(item) + "\n" for item in items)


def render_json(findings: Sequence[Finding]) -> str:
    return dump([finding_to_json(finding) for finding in findings])


def render_json_lines(findings: Sequence[Finding]) -> str:
    return dump_lines(map(finding_to_json, findings))
