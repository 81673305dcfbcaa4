"""Naming files and places for a reader."""

from __future__ import annotations

import os
from pathlib import Path

from tf_lint.finding import Finding, Note, Span
from tf_lint.report.escaping import printable


def display_path(filename: str | Path) -> str:
    """Relative to the current folder if it lies inside."""
    path, cwd = Path(filename), Path.cwd()
    return str(path.relative_to(cwd) if path.is_relative_to(cwd) else path)


def repository_path(filename: str, variable: str) -> str:
    """Relative to the checkout, which CI names in an environment variable, with `/` and no links."""
    cwd = Path.cwd()
    top = os.environ.get(variable) or next(
        (f for f in (cwd, *cwd.parents) if os.path.exists(f / ".git")), cwd
    )
    path, root = Path(os.path.realpath(filename)), os.path.realpath(top)
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def line_of(place: Finding | Note | Span) -> str:
    cell = "" if place.cell is None else f"cell {place.cell}:"
    return f"{printable(display_path(place.filename))}:{cell}{place.location.row}"


def point_of(place: Finding | Note | Span) -> str:
    return f"{line_of(place)}:{place.location.column}"


def headline(finding: Finding) -> str:
    return f"{point_of(finding)}: {finding.code} {printable(finding.message)}"


def remarks(finding: Finding) -> list[tuple[str, str]]:
    """The notes and the help, each as a label and one line."""
    lines = [("note", f"{line_of(note)}: {printable(note.message)}") for note in finding.notes]
    return [*lines, ("help", printable(finding.help))] if finding.help else lines


def explanation(finding: Finding) -> str:
    """The whole finding as plain lines, for formats that have one field for it."""
    return "\n".join([headline(finding), *(f"{label}: {text}" for label, text in remarks(finding))])


def message_with_cell(place: Finding | Note) -> str:
    """For formats that know only the lines of a file, and so point at the top of a notebook."""
    where = "" if place.cell is None else f"cell {place.cell}, line {place.location.row}: "
    return where + printable(place.message)
