"""What the server asks of the processes that run the engine, and what they answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tf_lint.finding import Applicability, Severity
from tf_lint.lsp.text import Change, Point

TRACED = "traced"
NOQA = "noqa"

Edits = Mapping[str, list[Change]]
"""By the URI of a file or a cell."""


class OpenFile(NamedTuple):
    uri: str
    texts: Mapping[str, str]
    """By URI: the file's own, or those of a notebook's Python cells."""
    notebook_metadata: Mapping[str, Any] | None


@dataclass(frozen=True)
class Request:
    """The editor at one moment, and the file that is asked about."""

    path: Path
    revision: int
    """Goes up with every change of a text, a setting or the disk."""
    files: Mapping[Path, OpenFile]
    encoding: str
    folder: Path | None
    """The workspace folder that holds the file."""
    settings: Mapping[str, Any]


class Place(NamedTuple):
    uri: str
    start: Point
    end: Point


@dataclass(frozen=True)
class Mark:
    """Something to show at a place: a finding, a traced function's name or a `noqa` comment."""

    code: str
    """A rule's, or `TRACED` or `NOQA`."""
    place: Place
    line: str
    """The text of its first line when it was found."""
    revision: int
    message: str = ""
    severity: Severity | None = None
    """Only a finding has one."""
    notes: tuple[tuple[Place, str], ...] = ()
    fix: Applicability | None = None
    """Not yet vetted against the callers."""
    role: Literal["own", "from callers", "overruled by callers"] = "own"
    causes: frozenset[Path] = frozenset()
    """The callers whose checks show it."""

    @property
    def identity(self) -> tuple[str, str, Point]:
        return self.code, self.place.uri, self.place.start


@dataclass(frozen=True)
class Survey:
    """What a check found in one file."""

    marks: tuple[Mark, ...] = ()
    broken: Mapping[str, Place] = field(default_factory=dict)
    """The syntax error of each part that was not checked, by a name for that part."""
    selected: frozenset[str] = frozenset()
    """The codes of the marks that the settings allow here."""
    pending: frozenset[Path] | None = frozenset()
    """The callers that are still to check. `None`: they were not looked for."""
    fixes_unsafely: bool = False
    baseline: Path | None = None
    complaints: frozenset[str] = frozenset()


class Remedy(NamedTuple):
    mark: Mark
    title: str
    is_preferred: bool
    edits: Edits
