"""The workspace folders, and the settings that the editor gives for each."""

from __future__ import annotations

import asyncio
import contextlib
import os
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from tf_lint.lsp.conversions import declares
from tf_lint.lsp.documents import path_of

_SECTION = "tf-lint"
_FOR_THE_CLIENT = ("path", "trace")
_PATIENCE_SECONDS = 5


class ClientSettings:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._initial: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self._by_folder: dict[Path | None, dict[str, Any]] = {}
        self._loading: asyncio.Task[None] | None = None
        self._root: str | None = None

    @property
    def home(self) -> Path:
        """The folder of a document that has none."""
        return next(iter(self._folders()), None) or Path(os.path.expanduser("~"))

    def folder_of(self, path: Path) -> Path | None:
        around = [folder for folder in self._folders() if path.is_relative_to(folder)]
        return max(around, key=lambda folder: len(folder.parts), default=None)

    def of(self, folder: Path | None) -> dict[str, Any]:
        return self._initial | self._sent | self._by_folder.get(folder, {})

    def initialize(self, params: types.InitializeParams) -> None:
        options = params.initialization_options
        if isinstance(options, dict):
            self._initial = _given(options.get(_SECTION, options.get("settings", options)))
        self._root = None if params.workspace_folders else self._server.workspace.root_uri

    def reload(self, sent: object = None) -> None:
        """`sent` is what came with the news of a change. An editor that can be asked often sends nothing."""
        if declares(self._server.client_capabilities, "workspace.configuration"):
            if self._loading:
                self._loading.cancel()
            self._loading = asyncio.create_task(self._load())
        if isinstance(sent, dict):
            self._sent = _given(sent.get(_SECTION))

    async def loaded(self) -> None:
        while self._loading and not self._loading.done():
            await asyncio.wait([self._loading])

    async def _load(self) -> None:
        scopes: dict[Path | None, str | None] = {None: None}
        scopes.update(self._folders().items())
        items = [types.ConfigurationItem(scope_uri=uri, section=_SECTION) for uri in scopes.values()]
        with contextlib.suppress(JsonRpcException, asyncio.TimeoutError):
            # Shielded, since pygls 2 fails on the answer to a request that was cancelled.
            asking = self._server.protocol.send_request_async(
                types.WORKSPACE_CONFIGURATION, types.ConfigurationParams(items)
            )
            answers = await asyncio.wait_for(asyncio.shield(asking), _PATIENCE_SECONDS)
            self._by_folder = dict(zip(scopes, map(_given, answers or ()), strict=False))

    def _folders(self) -> dict[Path, str]:
        uris = [folder.uri for folder in self._server.workspace.folders.values()]
        return {path: uri for uri in (*uris, self._root) if uri and (path := path_of(uri))}


def _given(section: object) -> dict[str, Any]:
    """VS Code sends `null` for a setting that is not set."""
    items = section.items() if isinstance(section, dict) else ()
    return {key: value for key, value in items if value is not None and key not in _FOR_THE_CLIENT}
