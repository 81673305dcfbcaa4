"""Finding the settings, the project and the Keras version that hold in each folder."""

from __future__ import annotations

import os
from pathlib import Path

from tf_lint.analysis.finder import PROJECT_MARKERS
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.config.keras_pins import pinned_keras_version
from tf_lint.config.options import Options
from tf_lint.config.pyproject import read_named_file, read_pyproject
from tf_lint.config.settings import Settings


class Configuration:
    """Raises `ConfigError` when it first meets a configuration file that is wrong."""

    def __init__(
        self, flags: Options | None = None, file: Path | None = None, isolated: bool = False
    ) -> None:
        self.cwd = Path.cwd()
        self._flags = flags or Options(self.cwd)
        self._searches = file is None and not isolated
        self._fallback = Settings(
            read_named_file(self.cwd / file) if file else Options(self.cwd), self._flags
        )
        self._settings: dict[Path, Settings] = {}
        self._analysis: dict[Path, AnalysisOptions] = {}
        self._marked_roots: dict[Path, tuple[Path, ...]] = {}
        self._pins: dict[Path, int | None] = {}

    def settings(self, folder: Path) -> Settings:
        """The nearest `pyproject.toml` with our table wins; files are not merged."""
        if not self._searches:
            return self._fallback
        if folder not in self._settings:
            pyproject = folder / "pyproject.toml"
            if os.path.isfile(pyproject) and (options := read_pyproject(pyproject)):
                self._settings[folder] = Settings(options, self._flags)
            else:
                at_top = folder.parent == folder
                self._settings[folder] = self._fallback if at_top else self.settings(folder.parent)
        return self._settings[folder]

    def analysis_options(self, folder: Path) -> AnalysisOptions:
        if folder not in self._analysis:
            settings = self.settings(folder)
            self._analysis[folder] = AnalysisOptions(
                graph_decorators=settings.graph_decorators,
                keras_version=settings.keras_version or self._implied_keras_version(folder),
                roots=self.roots(folder),
            )
        return self._analysis[folder]

    def roots(self, folder: Path) -> tuple[Path, ...]:
        """The projects that hold the folder, nearest first, up to the top of its repository."""
        return self._roots_by_markers(folder) or (self.cwd if folder.is_relative_to(self.cwd) else folder,)

    def cache_dir(self) -> Path:
        return self.settings(self.cwd).cache_dir or self.roots(self.cwd)[0] / ".tf_lint_cache"

    def _roots_by_markers(self, folder: Path) -> tuple[Path, ...]:
        if folder not in self._marked_roots:
            markers = [name for name in PROJECT_MARKERS if os.path.exists(folder / name)]
            is_last = ".git" in markers or folder.parent == folder or folder.name == "site-packages"
            outer = () if is_last else self._roots_by_markers(folder.parent)
            # A package may well have a module called `setup`.
            is_root = markers and not (markers == ["setup.py"] and os.path.exists(folder / "__init__.py"))
            self._marked_roots[folder] = (folder, *outer) if is_root else outer
        return self._marked_roots[folder]

    def _implied_keras_version(self, folder: Path) -> int:
        if os.environ.get("TF_USE_LEGACY_KERAS") in ("1", "true", "True"):
            return 2
        top = self.roots(folder)[-1]
        for place in (place for place in (folder, *folder.parents) if place.is_relative_to(top)):
            if place not in self._pins:
                self._pins[place] = pinned_keras_version(place)
            if pinned := self._pins[place]:
                return pinned
        return 3
