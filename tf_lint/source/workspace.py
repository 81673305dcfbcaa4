"""The one way in to source code and configuration: the disk, with unsaved text laid over it."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tf_lint.source.decoding import Content
from tf_lint.source.disk import read_bytes

_Answer = TypeVar("_Answer")


class Workspace:
    """An overlay is text that stands in for a file, which need not exist, and nor need its folder.

    Whatever is worked out from files is kept through `remember`, or is stamped with `revision`. So a change
    needs no more than `set_overlay` or `invalidate`, and the next check gives what a fresh run would.
    """

    def __init__(self, overlays: Mapping[Path, Content] | None = None) -> None:
        self._overlays = dict(overlays or {})
        self._answers: dict[Hashable, Any] = {}
        self.revision = 0
        """Goes up with each change."""

    @property
    def overlays(self) -> Mapping[Path, Content]:
        return self._overlays

    def set_overlay(self, path: str | Path, content: Content | None) -> None:
        """`None` drops the overlay, so that the disk shows again."""
        absolute = Path(os.path.abspath(path))
        self._overlays.pop(absolute, None)  # of two links to one file, the later overlay wins
        if content is not None:
            self._overlays[absolute] = content
        self.invalidate()

    def invalidate(self) -> None:
        """Call it after any change on disk. It is cheap: a file with the same content is not parsed again."""
        self._answers.clear()
        self.revision += 1

    def remember(self, question: Callable[..., _Answer], *arguments: Hashable) -> _Answer:
        """Returns `question(*arguments)`, which is called again only after a change."""
        key = question, arguments
        if key not in self._answers:
            self._answers[key] = question(*arguments)
        answer: _Answer = self._answers[key]
        return answer

    def read(self, path: str | Path) -> Content:
        """Raises `UnreadableError`."""
        overlay = self._overlay(path)
        return read_bytes(path) if overlay is None else overlay

    def exists(self, path: str | Path) -> bool:
        return os.path.exists(path) or self.is_unsaved(path)

    def is_file(self, path: str | Path) -> bool:
        return os.path.isfile(path) or self._overlay(path) is not None

    def is_folder(self, path: str | Path) -> bool:
        return os.path.isdir(path) or bool(self._unsaved_entries(path))

    def is_unsaved(self, path: str | Path) -> bool:
        """Whether it is a file with an overlay, or a folder that exists only because an overlay is in it."""
        return self._overlay(path) is not None or (
            bool(self._unsaved_entries(path)) and not os.path.isdir(path)
        )

    def entries(self, folder: Path) -> dict[str, bool]:
        """For each name in it, whether that is a folder; a link to one is not. Raises `OSError`."""
        unsaved = self._unsaved_entries(folder)
        if unsaved and not os.path.isdir(folder):
            return dict(unsaved)
        with os.scandir(folder) as listing:
            return {**unsaved, **{entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}}

    def _overlay(self, path: str | Path) -> Content | None:
        if not self._overlays:
            return None
        return self.remember(self._overlays_by_real_path).get(self.remember(os.path.realpath, path))

    def _unsaved_entries(self, folder: str | Path) -> Mapping[str, bool]:
        if not self._overlays:
            return {}
        return self.remember(self._folders_of_overlays).get(self.remember(os.path.realpath, folder), {})

    def _overlays_by_real_path(self) -> dict[str, Content]:
        return {os.path.realpath(path): content for path, content in self._overlays.items()}

    def _folders_of_overlays(self) -> dict[str, dict[str, bool]]:
        folders: dict[str, dict[str, bool]] = {}
        for file in map(Path, self.remember(self._overlays_by_real_path)):
            for entry in (file, *file.parents[:-1]):
                folders.setdefault(str(entry.parent), {})[entry.name] = entry != file
        return folders
