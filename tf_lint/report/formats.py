"""Choosing a renderer by the name of its format."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from tf_lint.finding import Finding
from tf_lint.report.text import Excerpts, render_full

FOR_PEOPLE = ("full", "concise")
AS_JSON = ("json", "json-lines")
_MODULES = {"concise": "text", **dict.fromkeys(AS_JSON, "json_formats")}


def render(findings: Sequence[Finding], output_format: str, excerpts: Excerpts | None = None) -> str:
    """Imports only the renderer that is needed: start-up time is most of a cached run."""
    if output_format == "full":
        return render_full(findings, excerpts)
    module = import_module(f"tf_lint.report.{_MODULES.get(output_format, output_format)}")
    return str(getattr(module, f"render_{output_format.replace('-', '_')}")(findings))
