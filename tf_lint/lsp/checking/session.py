"""The engine's workspace, kept in step with the editor."""

from __future__ import annotations

import json
from pathlib import Path

from tf_lint.lsp.checking.configuration import EditorConfiguration
from tf_lint.lsp.checking.linter import EditorLinter
from tf_lint.lsp.records import OpenFile, Request
from tf_lint.source.workspace import Workspace

_INSTALLED = frozenset(["site-packages", "dist-packages"])


class Session:
    request: Request

    def __init__(self) -> None:
        self.linter = EditorLinter(EditorConfiguration(Path.cwd(), {}, Workspace()))
        self._revision: int | None = None
        self._scope: object = None

    def enter(self, request: Request) -> None:
        self.request = request
        workspace = self.linter.workspace
        if request.revision != self._revision:
            self._revision = request.revision
            workspace.invalidate()
            for path in list(workspace.overlays):
                workspace.set_overlay(path, None)
            for path, file in request.files.items():
                workspace.set_overlay(path, _content(file))
        scope = request.folder or request.path.parent, request.settings
        if scope != self._scope:
            self.linter.configuration = EditorConfiguration(*scope, workspace)
            self._scope = scope
            workspace.invalidate()

    @property
    def configuration(self) -> EditorConfiguration:
        return self.linter.configuration

    @property
    def is_excluded(self) -> bool:
        """An installed package, as reached by "go to definition", is nobody's to mend."""
        path = self.request.path
        return self.linter.is_excluded(path) or not _INSTALLED.isdisjoint(path.parts)

    def callers(self) -> set[Path]:
        path = self.request.path
        real = path.resolve()
        return {caller for caller in self.linter.callers_of([path]) if caller.resolve() != real}


def _content(file: OpenFile) -> str:
    if file.notebook_metadata is None:
        return file.texts[file.uri]
    cells = [{"cell_type": "code", "source": text} for text in file.texts.values()]
    return json.dumps({"cells": cells, "metadata": file.notebook_metadata})
