"""What git ignores.

Like git, this judges each path by its own name, and leaves it to the walk not to enter an ignored folder.
The pathspec package lets a pattern match all that is below a folder too, which goes wrong beside a `!`.
"""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tf_lint.source.decoding import as_bytes
from tf_lint.source.disk import read_bytes
from tf_lint.source.errors import UnreadableError
from tf_lint.source.workspace import Workspace

_TOKEN = re.compile(
    r"(?P<folders>(?<![^/])\*\*+/)|(?P<everything>(?<![^/])\*\*+$)|(?P<name>\*+)|(?P<character>\?)"
    r"|(?P<choice>\[(?P<negation>[!^]?)(?P<members>(?:\\.|[^\\])(?:\\.|[^\]\\])*)\])"
    r"|(?P<unfinished>\[|\\$)|\\?(?P<literal>.)"
)
_WILDCARDS = {
    "folders": "(?:.*/)?",
    "everything": ".+",
    "name": "[^/]*",
    "character": "[^/]",
    "unfinished": "(?!)",
}
_MEMBER = re.compile(r"\\?(.)(?:-\\?(.))?")


class _IgnoreFile:
    def __init__(self, base: Path, text: str) -> None:
        self._base = str(base)
        lines = [line for line in reversed(re.split(r"\r?\n", text)) if line.strip() and line[0] != "#"]
        self._ignores = [line[0] != "!" for line in lines]
        # A group for each line, the last line first, since that one decides.
        groups = (f"({_to_regex(line.removeprefix('!'))})" for line in lines)
        self._regex = re.compile("|".join(groups), re.DOTALL)

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """Whether the path is ignored, or `None` if no line matches it."""
        relative = str(path)[len(self._base) :].replace(os.sep, "/").lstrip("/")
        match = self._regex.fullmatch(relative + "/" * is_folder)
        return self._ignores[match.lastindex - 1] if match and match.lastindex else None


@dataclass(frozen=True)
class GitIgnore:
    """The ignore files that hold in one folder, innermost first."""

    workspace: Workspace
    files: tuple[_IgnoreFile, ...] = ()

    @classmethod
    def above(cls, folder: Path, workspace: Workspace) -> GitIgnore:
        """What holds for a folder that the user named. Naming an ignored folder overrules git."""
        top = next((f for f in (folder, *folder.parents) if workspace.exists(f / ".git")), None)
        if top is None:
            return cls(workspace)
        rules = cls.of_repository(top, workspace)
        for name in folder.relative_to(top).parts:
            rules = rules.entering(top)
            top /= name
            if rules.ignores(top, is_folder=True):
                return cls(workspace)
        return rules

    @classmethod
    def of_repository(cls, top: Path, workspace: Workspace) -> GitIgnore:
        """What holds at its top, before any `.gitignore`. Nothing of a repository around it does."""
        rules = cls(workspace)._with(top, _global_ignore_file(top))
        return rules._with(top, _shared_git_folder(top) / "info" / "exclude")

    def entering(self, folder: Path) -> GitIgnore:
        return self._with(folder, folder / ".gitignore")

    def ignores(self, path: Path, is_folder: bool) -> bool:
        verdicts = (file.verdict(path, is_folder) for file in self.files)
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _with(self, base: Path, ignore_file: Path) -> GitIgnore:
        try:
            text = as_bytes(self.workspace.read(ignore_file)).decode("utf-8-sig", "surrogateescape")
        except UnreadableError:
            return self
        return GitIgnore(self.workspace, (_IgnoreFile(base, text), *self.files))


def _to_regex(line: str) -> str:
    """For a path from the ignore file's folder, with a final `/` if it is a folder."""
    pattern = re.sub(r"(\\.)| +$", r"\1", line)  # git drops final spaces, unless they are escaped
    name = pattern.removesuffix("/")
    start = "" if "/" in name else _WILDCARDS["folders"]
    end = "/?" if name == pattern else "/"
    return start + _TOKEN.sub(_token_to_regex, name.removeprefix("/")) + "(?<=[^/])" + end


def _token_to_regex(token: re.Match[str]) -> str:
    if token["choice"]:
        ranges = (
            f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in _MEMBER.findall(token["members"])
        )
        return f"(?!/)[{'^' if token['negation'] else ''}{''.join(ranges)}]"
    return _WILDCARDS.get(token.lastgroup or "") or re.escape(token["literal"])


def _shared_git_folder(top: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names a folder. A worktree's names the main one."""
    folder = top / ".git"
    with contextlib.suppress(UnreadableError):
        folder = top / os.fsdecode(read_bytes(folder)).removeprefix("gitdir:").strip()
        folder /= os.fsdecode(read_bytes(folder / "commondir")).strip()
    return folder


def _global_ignore_file(repository: Path) -> Path:
    import subprocess

    command = ["git", "config", "--path", "--get", "core.excludesFile"]
    try:
        configured = subprocess.run(command, cwd=repository, capture_output=True, check=False).stdout.strip()
    except OSError:
        configured = b""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return repository / (os.fsdecode(configured) or Path(home, "git", "ignore"))
