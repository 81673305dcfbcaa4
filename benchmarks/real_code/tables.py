"""The tables: which projects are linted, what we think of their findings, and the bugs that were mended."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

VERDICTS = ("bug", "harmless", "false", "other-release")


class BenchmarkError(Exception):
    """The benchmark cannot run. The message says why."""


@dataclass(frozen=True)
class Project:
    batch: str
    name: str
    """`OWNER/NAME` on GitHub, or a package's name."""
    revision: str
    """A commit, or a package's version."""

    @property
    def is_repository(self) -> bool:
        return "/" in self.name


class Place(NamedTuple):
    """What a finding shares with its label. `cell` is 0 outside notebooks."""

    project: str
    file: str
    cell: int
    line: int
    code: str

    def __str__(self) -> str:
        cell = f"cell {self.cell}:" if self.cell else ""
        return f"{self.project} {self.file}:{cell}{self.line} {self.code}"


@dataclass(frozen=True)
class Label:
    verdict: str
    reason: str
    is_known: bool
    """The linter is known to get this one wrong."""


@dataclass(frozen=True)
class MendedBug:
    project: Project
    """At the commit before the fix. Its batch is the sample."""
    file: str
    cell: int
    line: int
    codes: tuple[str, ...]
    """The rules that describe it."""
    is_found: bool
    reason: str

    def __str__(self) -> str:
        return str(Place(self.project.name, self.file, self.cell, self.line, " ".join(self.codes)))


def read_projects(path: Path) -> list[Project]:
    projects: dict[str, Project] = {}
    for where, (batch, name, revision, _) in _rows(path, ("batch", "project", "revision", "kind")):
        project = _project(where, batch, name, revision)
        if projects.setdefault(name, project) is not project:
            raise BenchmarkError(f"{where}: {name} is listed twice")
    return list(projects.values())


def read_labels(path: Path, projects: list[Project]) -> dict[Place, Label]:
    names = {project.name for project in projects}
    labels: dict[Place, Label] = {}
    columns = ("project", "file", "line", "code", "label", "known", "reason")
    for where, (project, file, line, code, verdict, known, reason) in _rows(path, columns):
        if project not in names:
            raise BenchmarkError(f"{where}: {project} is not a listed project")
        place = Place(project, file, *_position(where, line), code)
        if verdict not in VERDICTS:
            raise BenchmarkError(f"{where}: the label is one of {', '.join(VERDICTS)}, not {verdict!r}")
        if place in labels:
            raise BenchmarkError(f"{where}: {place} is labelled twice")
        labels[place] = Label(verdict, reason, is_known=_is_yes(where, "known", known))
    return labels


def read_mended_bugs(path: Path) -> list[MendedBug]:
    columns = ("sample", "project", "revision", "file", "line", "codes", "found", "reason")
    return [
        MendedBug(
            _project(where, sample, name, revision),
            file,
            *_position(where, line),
            tuple(codes.split()),
            _is_yes(where, "found", found),
            reason,
        )
        for where, (sample, name, revision, file, line, codes, found, reason) in _rows(path, columns)
    ]


def _project(where: str, batch: str, name: str, revision: str) -> Project:
    project = Project(batch, name, revision)
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise BenchmarkError(f"{where}: {name!r} is neither OWNER/NAME nor a package's name")
    if not re.fullmatch(r"[0-9a-f]{40}" if project.is_repository else r"\d[\w.]*", revision):
        raise BenchmarkError(f"{where}: a repository needs a whole commit hash, and a package a version")
    return project


def _position(where: str, line: str) -> tuple[int, int]:
    """Returns the cell, which is 0 outside notebooks, and the line."""
    if not (position := re.fullmatch(r"(?:cell (\d+):)?(\d+)", line)):
        raise BenchmarkError(f"{where}: write the line as `12` or `cell 3:12`, not {line!r}")
    return int(position[1] or 0), int(position[2])


def _is_yes(where: str, column: str, text: str) -> bool:
    if text not in ("yes", "no"):
        raise BenchmarkError(f"{where}: `{column}` is yes or no, not {text!r}")
    return text == "yes"


def _rows(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    try:
        lines = path.read_text(encoding="utf-8").splitlines()
    except OSError as error:
        raise BenchmarkError(f"cannot read {path}: {error.strerror}") from error
    rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    if tuple(next(rows, ())) != columns:
        raise BenchmarkError(f"{path}:1: the columns must be {', '.join(columns)}")
    for row in filter(None, rows):
        where = f"{path}:{rows.line_num}"
        if len(row) != len(columns) or not all(row):
            raise BenchmarkError(f"{where}: expected {len(columns)} values with tabs between them")
        yield where, row
