"""Reports kept between runs: one JSON file for each checked file.

An entry is used only while everything that went into it is the same, by content. Whatever goes wrong
in here costs time and nothing else. The cache describes the disk alone, so it neither keeps nor gives a
report that involves unsaved text.
"""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import json
import os
import stat
import sys
import time
from pathlib import Path
from typing import Any

import tf_lint
from tf_lint.detections import Detection, SkippedCode, TracedFunction
from tf_lint.engine.records import FileReport, Target
from tf_lint.finding import Edit, Finding, Fix, Note, Position, Span
from tf_lint.source.disk import digest, read_bytes, write_atomically
from tf_lint.source.errors import UnreadableError
from tf_lint.source.noqa import Noqa
from tf_lint.source.workspace import Workspace

_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        Detection,
        Edit,
        FileReport,
        Finding,
        Fix,
        Noqa,
        Note,
        Position,
        SkippedCode,
        Span,
        TracedFunction,
    )
}
_MARKER_FILES = {
    ".gitignore": b"# Made by tf-lint.\n*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",  # backup tools skip such a folder
}
_SECOND = 10**9


class Cache:
    """One for each pass over the files: it looks at every path once."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self._folder = folder
        self._workspace = workspace
        self._entries = folder / "reports"
        self._started = time.time_ns()
        self._installation = _installation_stamp()
        self._fingerprints: dict[str, str] = {}
        self._names_at_start: dict[str, frozenset[str]] = {}
        self._added: list[tuple[Target, FileReport]] = []

    def load(self, target: Target) -> FileReport | None:
        try:
            seal, _, body = read_bytes(self._entry_path(target)).partition(b"\n")
            report = json.loads(body, object_hook=_from_json)
            if isinstance(report, FileReport) and seal == self._seal(target, report, body):
                return report if self._is_from_disk(target, report) else None
        except (UnreadableError, ValueError, TypeError, KeyError, RecursionError):
            pass
        self._list_folders_above(target.path)
        return None

    def add(self, target: Target, report: FileReport) -> None:
        if report.digest and self._is_from_disk(target, report):
            self._added.append((target, report))

    def save(self) -> None:
        """Keeps the added reports whose inputs did not change while they were being checked."""
        entries = {}
        paths = {path for _, report in self._added for path in report.dependencies}
        for path in paths:
            self._fingerprint(path)  # before the dates are read, so that those vouch for this content
        changed = set(filter(self._changed_since_start, paths))
        for target, report in self._added:
            is_current = report.digest == self._fingerprint(str(target.path))
            if is_current and changed.isdisjoint(report.dependencies):
                body = json.dumps(report, default=_to_json, separators=(",", ":")).encode()
                entries[self._entry_path(target)] = self._seal(target, report, body) + b"\n" + body
        self._added.clear()
        with contextlib.suppress(OSError):
            if entries:
                self._make_folder()
            for entry_path, entry in entries.items():
                write_atomically(entry_path, entry)

    def _is_from_disk(self, target: Target, report: FileReport) -> bool:
        if not self._workspace.overlays:
            return True
        return not any(map(self._workspace.is_unsaved, (str(target.path), *report.dependencies)))

    def _make_folder(self) -> None:
        self._entries.mkdir(parents=True, exist_ok=True)
        # A folder that the user named may hold their own files, which git must go on seeing.
        ours = self._folder if os.listdir(self._folder) == [self._entries.name] else self._entries
        if not os.path.exists(self._folder / "CACHEDIR.TAG"):
            for name, content in _MARKER_FILES.items():
                write_atomically(ours / name, content)

    def _entry_path(self, target: Target) -> Path:
        return self._entries / digest(os.fsencode(target.path))

    def _seal(self, target: Target, report: FileReport, body: bytes) -> bytes:
        """A checksum of the entry itself and of all of its inputs as they are now."""
        inputs = [self._installation, ascii(target), self._fingerprint(str(target.path))]
        inputs += map(self._fingerprint, report.dependencies)
        return digest("\n".join(inputs).encode() + body).encode()

    def _fingerprint(self, path: str) -> str:
        if path not in self._fingerprints:
            try:
                is_folder = stat.S_ISDIR(os.stat(path).st_mode)
                self._fingerprints[path] = "folder" if is_folder else digest(read_bytes(path))
            except OSError:
                self._fingerprints[path] = "missing"
            except UnreadableError:
                self._fingerprints[path] = "unreadable"
        return self._fingerprints[path]

    def _list_folders_above(self, path: Path) -> None:
        """Notes what each holds. The date of such a folder, like the home folder, changes too often."""
        for folder in map(str, path.parents):
            if folder in self._names_at_start:
                return
            with contextlib.suppress(OSError):
                self._names_at_start[folder] = frozenset(os.listdir(folder))

    def _changed_since_start(self, path: str, by_listing: bool = True) -> bool:
        """A missing file is judged by its folder, since it may just have been deleted."""
        folder, name = os.path.split(path)
        names = self._names_at_start.get(folder) if by_listing else None
        try:
            status = os.stat(path)
        except OSError:
            if names is not None:
                return name in names
            return folder == path or self._changed_since_start(folder, by_listing=not os.path.exists(folder))
        if names is not None and stat.S_ISDIR(status.st_mode):
            return name not in names
        changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
        # File times lag the clock by a tick, and by two seconds where only whole seconds are kept.
        clock_step = _SECOND // 50 if changed % _SECOND else 2 * _SECOND
        return changed + clock_step >= self._started


def _installation_stamp() -> str:
    """Changes with our own code and the parser, also where the version number does not."""
    ours = os.path.dirname(tf_lint.__file__)
    files = [
        os.path.join(top, name) for top, _, names in os.walk(ours) for name in names if name[-4:] != ".pyc"
    ]
    if (libcst := importlib.util.find_spec("libcst")) and libcst.origin:
        files.append(os.path.join(os.path.dirname(libcst.origin), "_version.py"))
    stamps = []
    for file in sorted(files):
        with contextlib.suppress(OSError):
            stamps.append(digest(Path(file).read_bytes()))
    return digest(repr([tf_lint.__version__, sys.version, stamps]).encode())


def _to_json(record: Any) -> dict[str, Any]:
    return {type(record).__name__: [getattr(record, field.name) for field in dataclasses.fields(record)]}


def _from_json(tagged: dict[str, Any]) -> object:
    [(name, values)] = tagged.items()
    return _RECORDS[name](*(tuple(value) if isinstance(value, list) else value for value in values))
