"""Which Keras a project's dependency files pin it to.

pip, Poetry, Pipenv, conda and the lock files all write a name and then a version, so one pattern reads them.
"""

from __future__ import annotations

import contextlib
import glob
import re
from collections.abc import Iterator
from pathlib import Path

from tf_lint.source.disk import read_bytes
from tf_lint.source.errors import UnreadableError

_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment*.yml", "environment*.yaml"),
    *("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "constraints*.txt"),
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


def pinned_keras_version(folder: Path) -> int | None:
    """2 or 3, or `None` if the folder's files do not say. A pin of Keras itself outranks the others."""
    versions: dict[str, set[int]] = {"keras": set(), "tf-keras": set(), "tensorflow": set()}
    for name, bounds in _requirements(folder):
        if name == "tf-keras" or _stays_below(bounds, _FIRST_WITH_KERAS_3[name]):
            versions[name].add(2)
        elif _starts_from(bounds, _FIRST_WITH_KERAS_3[name]):
            versions[name].add(3)
    return next((min(found) for found in versions.values() if found), None)


def _requirements(folder: Path) -> Iterator[tuple[str, str]]:
    for name in (name for pattern in _FILES for name in glob.glob(pattern, root_dir=folder)):
        with contextlib.suppress(UnreadableError):
            # Names and versions are ASCII; without its null bytes, so is PowerShell's UTF-16.
            text = read_bytes(folder / name).replace(b"\0", b"").decode("ascii", "ignore")
            for match in re.finditer(_REQUIREMENT, re.sub(r"#.*", "", text.replace("\r", "\n"))):
                package = match["name"].lower().replace("_", "-")
                yield ("tensorflow" if package.startswith("tensorflow") else package), match["bounds"]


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
