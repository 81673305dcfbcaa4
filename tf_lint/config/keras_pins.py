"""Which Keras a project's dependency files pin it to.

pip, Poetry, Pipenv, conda and the lock files all write a name and then a version, so one pattern reads them.
"""

from __future__ import annotations

import contextlib
import fnmatch
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tf_lint.source.decoding import as_bytes
from tf_lint.source.errors import UnreadableError
from tf_lint.source.workspace import Workspace

_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment*.yml", "environment*.yaml"),
    *("*requirements*.txt", "*requirements*.in", "constraints*.txt"),
    *("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"),
)
_BOUND = r"(===?|~=|<=?|>=?|!=|[=~^])?[ \t]*(\d+(?:\.\d+)*)[\w.*+]*"
_REQUIREMENT = rf"""(?imx)
    (?:^[ \t]*(?:-[ \t]*(?:[\w/-]+::)?)?|["'])
    (?P<name>keras|tf[-_]keras|tensorflow(?:[-_](?:cpu|gpu|macos|intel|rocm|aarch64))?)(?![\w.-])
    (?:\[[\w, -]*\])?
    (?:"?[ \t]*=[ \t]*(?:\{{[^}}\n]*version[ \t]*=[ \t]*)?["']  |  "\s+version[ \t]*=[ \t]*")?
    [ \t(]*(?P<bounds>(?:{_BOUND}[, \t]*)*)
"""
_FIRST_WITH_KERAS_3 = {"keras": (3,), "tensorflow": (2, 16)}


def pinned_keras_version(folder: Path, workspace: Workspace) -> int | None:
    """2 or 3, or `None` if the folder's files do not say. A pin of Keras itself outranks the others."""
    versions: dict[str, set[int]] = {"keras": set(), "tf-keras": set(), "tensorflow": set()}
    for name, bounds in _requirements(folder, workspace):
        if name == "tf-keras" or _stays_below(bounds, _FIRST_WITH_KERAS_3[name]):
            versions[name].add(2)
        elif _starts_from(bounds, _FIRST_WITH_KERAS_3[name]):
            versions[name].add(3)
    return next((min(found) for found in versions.values() if found), None)


def _requirements(folder: Path, workspace: Workspace) -> Iterator[tuple[str, str]]:
    paths = _matching(folder, _FILES, workspace) + _matching(folder / "requirements", ["*.txt"], workspace)
    for path in paths:
        with contextlib.suppress(UnreadableError):
            # Names and versions are ASCII; without its null bytes, so is PowerShell's UTF-16.
            text = as_bytes(workspace.read(path)).replace(b"\0", b"").decode("ascii", "ignore")
            for match in re.finditer(_REQUIREMENT, re.sub(r"#.*", "", text.replace("\r", "\n"))):
                package = match["name"].lower().replace("_", "-")
                yield ("tensorflow" if package.startswith("tensorflow") else package), match["bounds"]


def _matching(folder: Path, patterns: Iterable[str], workspace: Workspace) -> list[Path]:
    try:
        names = [name for name in workspace.entries(folder) if not name.startswith(".")]
    except OSError:
        return []
    return [folder / name for pattern in patterns for name in fnmatch.filter(names, pattern)]


def _parse_bounds(bounds: str) -> list[tuple[str, tuple[int, ...]]]:
    return [(sign, tuple(map(int, version.split(".")))) for sign, version in re.findall(_BOUND, bounds)]


def _starts_from(bounds: str, first: tuple[int, ...]) -> bool:
    return any(version >= first for sign, version in _parse_bounds(bounds) if sign not in ("<", "<=", "!="))


def _stays_below(bounds: str, first: tuple[int, ...]) -> bool:
    """Whether the bounds rule out version `first` and everything after it."""
    for sign, version in _parse_bounds(bounds):
        fixed = {"~=": version[:-1], "^": version[:1], "~": version[:2]}.get(sign, version)
        if sign == "<" and version <= (*first, 0, 0):
            return True
        if sign not in ("<", ">", ">=", "!=") and fixed < first[: len(fixed)]:
            return True
    return False
