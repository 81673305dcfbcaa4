"""What git ignores."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tf_lint.source.disk import read_bytes
from tf_lint.source.errors import UnreadableError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_BAD_PATTERN = (ValueError, re.error)


@dataclass(frozen=True)
class GitIgnore:
    """The ignore files that hold in one folder, outermost first, each with the folder it starts from."""

    layers: tuple[tuple[Path, GitIgnoreSpec], ...] = ()

    @classmethod
    def above(cls, folder: Path) -> GitIgnore:
        """What holds for a folder that the user named. Naming an ignored folder overrules git."""
        top = next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), None)
        if top is None:
            return cls()
        rules = cls()._with(top, _global_ignore_file(top))._with(top, top / ".git" / "info" / "exclude")
        for name in folder.relative_to(top).parts:
            rules = rules.entering(top)
            top /= name
            if rules.ignores(top, is_folder=True):
                return cls()
        return rules

    def entering(self, folder: Path) -> GitIgnore:
        return self._with(folder, folder / ".gitignore")

    def ignores(self, path: Path, is_folder: bool) -> bool:
        for base, spec in reversed(self.layers):
            relative = str(path)[len(str(base)) :].lstrip(os.sep)
            ignored = spec.check_file(relative + "/" * is_folder).include
            if ignored is not None:
                return ignored
        return False

    def _with(self, base: Path, ignore_file: Path) -> GitIgnore:
        try:
            lines = read_bytes(ignore_file).decode("utf-8-sig", "surrogateescape").splitlines()
        except UnreadableError:
            return self
        from pathspec import GitIgnoreSpec

        try:
            spec = GitIgnoreSpec.from_lines(lines)
        except _BAD_PATTERN:
            spec = GitIgnoreSpec.from_lines(filter(_is_pattern, lines))
        return GitIgnore((*self.layers, (base, spec)))


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot read."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except _BAD_PATTERN:
        return False
    return True


def _global_ignore_file(repository: Path) -> Path:
    import subprocess

    command = ["git", "config", "--path", "--get", "core.excludesFile"]
    try:
        configured = subprocess.run(command, cwd=repository, capture_output=True, check=False).stdout.strip()
    except OSError:
        configured = b""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return repository / (os.fsdecode(configured) or Path(home, "git", "ignore"))
