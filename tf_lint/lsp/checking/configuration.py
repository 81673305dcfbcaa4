"""The engine's settings, with the editor's in the place of flags. A wrong one stops nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tf_lint.config.configuration import Configuration
from tf_lint.config.errors import ConfigError, did_you_mean
from tf_lint.config.options import Options
from tf_lint.config.settings import Settings
from tf_lint.config.values import CHECKS
from tf_lint.source.workspace import Workspace


class EditorConfiguration(Configuration):
    def __init__(self, folder: Path, settings: Mapping[str, Any], workspace: Workspace) -> None:
        self._wrong_settings: set[str] = set()
        # Nobody chose to check an open file, so `exclude` holds for it.
        flags = Options(folder, **{"force_exclude": True, **self._checked(settings)})
        super().__init__(flags)
        self.cwd, self.workspace = folder, workspace
        self._defaults = Settings(Options(folder), flags)

    @property
    def complaints(self) -> set[str]:
        """What was found wrong since the last change."""
        return self.workspace.remember(self._first_complaints)

    def settings(self, folder: Path) -> Settings:
        try:
            return super().settings(folder)
        except ConfigError as error:
            self.complaints.add(f"the default settings hold until this is mended: {error}")
            return self._defaults

    def _first_complaints(self) -> set[str]:
        return set(self._wrong_settings)

    def _checked(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The keys are those of `[tool.tf-lint]`, also in camel case."""
        values = {}
        for name, value in settings.items():
            key = re.sub(r"[A-Z]", lambda capital: "-" + capital[0].lower(), name)
            try:
                if key not in CHECKS:
                    raise ConfigError(f"there is no such setting{did_you_mean(key, CHECKS)}")
                values[key.replace("-", "_")] = CHECKS[key](value)
            except ConfigError as error:
                self._wrong_settings.add(f"the editor's setting `{name}` is ignored: {error}")
        return values
