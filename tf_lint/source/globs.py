"""Path patterns for `exclude` and `per-file-ignores`, with ruff's meaning."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable
from pathlib import Path

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class Globs:
    """A pattern matches a name anywhere, or a path from `root`. `*` also matches `/`."""

    def __init__(self, patterns: Iterable[str], root: Path) -> None:
        self._root = root
        names, paths = [], []
        for plain in (plain for pattern in patterns for plain in _alternatives(pattern)):
            pattern = plain.replace(os.sep, "/").rstrip("/")
            if "/" not in pattern:
                names.append(pattern)
            paths.append(os.path.normpath(os.path.join(re.sub(r"[*?[]", r"[\g<0>]", str(root)), pattern)))
        self._names, self._paths = _compile(names), _compile(paths)

    def match(self, path: Path) -> bool:
        return bool(self._names.match(path.name) or self._paths.match(str(path)))

    def match_within(self, path: Path) -> bool:
        """Whether the path, or a folder between it and the root, matches."""
        folders = (folder for folder in path.parents if not self._root.is_relative_to(folder))
        return self.match(path) or any(map(self.match, folders))


def _alternatives(pattern: str) -> list[str]:
    """Spells out what fnmatch lacks: `{a,b}`, and `**/` standing for no folder at all."""
    if braces := _BRACES.search(pattern):
        spelled = [pattern.replace(braces[0], choice, 1) for choice in braces[1].split(",")]
    elif "**/" in pattern:
        spelled = [pattern.replace("**/", folders, 1) for folders in ("", "*/")]
    else:
        return [pattern]
    return [plain for choice in spelled for plain in _alternatives(choice)]


def _compile(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")
