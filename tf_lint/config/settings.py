"""The settings that hold in one place: the flags laid over one configuration file."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tf_lint.analysis.releases import FIRST_WITH_KERAS_3
from tf_lint.config.options import Options
from tf_lint.config.selection import codes_of, is_selected
from tf_lint.source.globs import Globs

DEFAULT_EXCLUDE = (
    *(".bzr", ".git", ".git-rewrite", ".hg", ".svn"),
    *(".direnv", ".eggs", ".nox", ".pyenv", ".tox", ".venv", "venv", "__pypackages__", "site-packages"),
    *(".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".pytype", ".ruff_cache", ".tf_lint_cache"),
    *(".pants.d", ".vscode", "__pycache__", "_build", "buck-out", "dist", "node_modules"),
)
_Value = TypeVar("_Value")


def _first(flag: _Value | None, key: _Value | None, default: _Value) -> _Value:
    return flag if flag is not None else key if key is not None else default


def _path(place: Options, value: str | None) -> Path | None:
    return Path(os.path.abspath(place.root / os.path.expanduser(value))) if value else None


class Settings:
    def __init__(self, file: Options, flags: Options) -> None:
        self._file, self._flags = file, flags
        self.force_exclude = _first(flags.force_exclude, file.force_exclude, False)
        self.respect_gitignore = _first(flags.respect_gitignore, file.respect_gitignore, True)
        self.fix = _first(flags.fix, file.fix, False)
        self.unsafe_fixes = _first(flags.unsafe_fixes, file.unsafe_fixes, False)
        self.output_format = _first(flags.output_format, file.output_format, "full")
        self.graph_decorators: tuple[str, ...] = _first(flags.graph_decorators, file.graph_decorators, ())
        self.library = _first(flags.library, file.library, False)
        self.with_callers = _first(flags.with_callers, file.with_callers, False)
        self.baseline = _path(flags, flags.baseline) or _path(file, file.baseline)
        self.cache_dir = _path(flags, flags.cache_dir) or _path(file, file.cache_dir)
        self.tensorflow_version = flags.tensorflow_version or file.tensorflow_version
        # A flag for a TensorFlow with Keras 3 asks what the move would break, whatever the project uses now.
        is_moving = flags.tensorflow_version is not None and flags.tensorflow_version >= FIRST_WITH_KERAS_3
        self.keras_version = flags.keras_version or (None if is_moving else file.keras_version)

    def reports(self, code: str, path: Path) -> bool:
        return is_selected(code, [self._file, self._flags]) and not any(
            code in codes and globs.match_within(path) != negated
            for globs, negated, codes in self._per_file_ignores
        )

    def excludes(self, path: Path) -> bool:
        """For a path met in a folder that is not excluded."""
        return any(globs.match(path) for globs in self._exclusions)

    def excludes_named(self, path: Path) -> bool:
        """For a path on the command line."""
        return self.force_exclude and any(globs.match_within(path) for globs in self._exclusions)

    @cached_property
    def _per_file_ignores(self) -> list[tuple[Globs, bool, set[str]]]:
        place = self._file if self._flags.per_file_ignores is None else self._flags
        return [
            (
                Globs([pattern.removeprefix("!")], place.root),
                pattern.startswith("!"),
                {code for selector in selectors for code in codes_of(selector)},
            )
            for pattern, selectors in place.per_file_ignores or ()
        ]

    @cached_property
    def _exclusions(self) -> list[Globs]:
        file, flags = self._file, self._flags
        from_file = () if flags.exclude is not None else _first(None, file.exclude, DEFAULT_EXCLUDE)
        return [
            Globs([*from_file, *file.extend_exclude], file.root),
            Globs([*(flags.exclude or ()), *flags.extend_exclude], flags.root),
        ]
