"""The settings that one place gives: the command line, or one configuration file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

OUTPUT_FORMATS = ("full", "concise", "json", "json-lines", "github", "gitlab", "junit", "sarif")


@dataclass(frozen=True)
class Options:
    """`None` means that the setting is not given there. Fields are named like the keys and the flags."""

    root: Path
    """Where patterns and relative paths start."""
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] | None = None
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    force_exclude: bool | None = None
    respect_gitignore: bool | None = None
    fix: bool | None = None
    unsafe_fixes: bool | None = None
    output_format: str | None = None
    cache_dir: str | None = None
    graph_decorators: tuple[str, ...] | None = None
    library: bool | None = None
    with_callers: bool | None = None
    baseline: str | None = None
    tensorflow_version: tuple[int, int] | None = None
    keras_version: int | None = None
