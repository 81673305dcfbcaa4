"""Choosing a renderer by the name of its format."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from tf_lint.finding import Finding
from tf_lint.report.text import Excerpts, render_full
from tf_lint.source.workspace import Workspace

FOR_PEOPLE = ("full", "concise")
AS_JSON = ("json", "json-lines")
_WITH_FINGERPRINTS = ("gitlab", "sarif")
_MODULES = {"concise": "text", **dict.fromkeys(AS_JSON, "json_formats")}


def render(findings: Sequence[Finding], output_format: str, workspace: Workspace) -> str:
    """Imports only the renderer that is needed: start-up time is most of a cached run."""
    if output_format == "full":
        return render_full(findings, Excerpts(workspace))
    module = import_module(f"tf_lint.report.{_MODULES.get(output_format, output_format)}")
    renderer = getattr(module, f"render_{output_format.replace('-', '_')}")
    return str(renderer(findings, workspace) if output_format in _WITH_FINGERPRINTS else renderer(findings))
