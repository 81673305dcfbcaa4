"""The protocol's messages, and who handles each."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from tf_lint import __version__
from tf_lint.lsp import actions
from tf_lint.lsp.conversions import declares, hints, touches
from tf_lint.lsp.documents import Document, Documents, path_of
from tf_lint.lsp.hover import hover
from tf_lint.lsp.publisher import Publisher
from tf_lint.lsp.scheduler import Scheduler
from tf_lint.lsp.settings import ClientSettings
from tf_lint.lsp.worker import Worker

_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])], save=True
)
# Code, settings, pins, and names with no suffix, such as a folder's. Not a training run's logs or weights.
_MAY_MATTER = re.compile(
    r".*\.(pyw?|ipynb|toml|cfg|txt|in|lock|ya?ml|gitignore|dist-info)|.*dockerfile.*|[^.]*", re.IGNORECASE
)
_NEVER_MATTER = frozenset([".git", "__pycache__", ".tf_lint_cache", ".ruff_cache", "node_modules"])


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls does not answer a request that it cannot read, which leaves the editor waiting."""
        try:
            return super().structure_message(data)  # type: ignore[no-untyped-call,unused-ignore]
        except JsonRpcException as error:
            if "method" in data and isinstance(data.get("id"), int | str):
                self._send_response(data["id"], error=error.to_response_error())
            raise


class Server(LanguageServer):
    def __init__(self, foreground: Worker, background: Worker) -> None:
        super().__init__("tf-lint", __version__, notebook_document_sync=_PYTHON_CELLS, protocol_cls=_Protocol)
        self.was_shut_down = False
        self._documents = Documents()
        self._settings = ClientSettings(self)
        self._publisher = Publisher(self)
        self._scheduler = Scheduler(
            self._documents, self._settings, (foreground, background), self._publisher.update, self._complain
        )
        syncing: dict[str, Callable[[Any], None]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._open_file,
            types.TEXT_DOCUMENT_DID_CHANGE: self._edit_file,
            types.TEXT_DOCUMENT_DID_CLOSE: lambda params: self._close(params.text_document.uri),
            types.NOTEBOOK_DOCUMENT_DID_OPEN: self._open_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: self._edit_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda params: self._close(params.notebook_document.uri),
        }
        for method, handler in syncing.items():
            del self.protocol.fm.builtin_features[method]  # `Documents` holds the text, in place of pygls
            self._on(method, handler)
        self._on(types.INITIALIZE, self._initialize)
        self._on(types.INITIALIZED, self._initialized)
        self._on(types.SHUTDOWN, self._shut_down)
        self._on(types.TEXT_DOCUMENT_DID_SAVE, lambda params: self._scheduler.changed())
        self._on(types.NOTEBOOK_DOCUMENT_DID_SAVE, lambda params: self._scheduler.changed())
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._files_changed)
        self._on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda params: self._reload(params.settings))
        self._on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda params: self._reload())
        self._on(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._on(types.TEXT_DOCUMENT_INLAY_HINT, self._hints)
        kinds = [actions.QUICK_FIX, actions.FIX_ALL, actions.FIX_NOTEBOOK]
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions, types.CodeActionOptions(kinds))

    def report_server_error(self, error: Exception, source: object) -> None:
        """To the log: a user can do nothing about a message that was malformed."""
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"{error!r}: {error}"))

    def _on(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        self.feature(method, options)(partial(handler))  # pygls sets attributes, which a method refuses

    def _initialize(self, params: types.InitializeParams) -> None:
        self._documents.encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
        self._settings.initialize(params)
        if self._publisher.client_pulls:
            options = types.DiagnosticOptions(
                inter_file_dependencies=True, workspace_diagnostics=False, identifier="tf-lint"
            )
            self._on(types.TEXT_DOCUMENT_DIAGNOSTIC, self._diagnostics, options)

    def _initialized(self, params: types.InitializedParams) -> None:
        if not self._publisher.client_pulls:  # it is too late to be announced, but whoever asks is answered
            self._on(types.TEXT_DOCUMENT_DIAGNOSTIC, self._diagnostics)
        everything = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        for capability, method, options in (
            ("did_change_watched_files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, everything),
            ("did_change_configuration", types.WORKSPACE_DID_CHANGE_CONFIGURATION, None),
        ):
            if declares(self.client_capabilities, f"workspace.{capability}.dynamic_registration"):
                registration = types.Registration(capability, method, options)
                self.client_register_capability(types.RegistrationParams([registration]))
        self._reload()

    def _shut_down(self, params: None) -> None:
        self.was_shut_down = True

    def _reload(self, settings: object = None) -> None:
        self._settings.reload(settings)
        self._scheduler.changed()

    def _files_changed(self, params: types.DidChangeWatchedFilesParams) -> None:
        baselines = {document.survey.baseline for document in self._documents}
        if any(
            path in baselines or (_MAY_MATTER.fullmatch(path.name) and _NEVER_MATTER.isdisjoint(path.parts))
            for path in filter(None, (path_of(change.uri) for change in params.changes))
        ):
            self._scheduler.changed()

    def _open_file(self, params: types.DidOpenTextDocumentParams) -> None:
        self._close(params.text_document.uri)
        self._edited(self._documents.open_file(params.text_document, self._settings.home))

    def _edit_file(self, params: types.DidChangeTextDocumentParams) -> None:
        self._edited(self._documents.edit(params.text_document, params.content_changes))

    def _open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        for uri in (params.notebook_document.uri, *(cell.uri for cell in params.cell_text_documents)):
            self._close(uri)
        self._edited(self._documents.open_notebook(params, self._settings.home))

    def _edit_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        self._edited(self._documents.edit_notebook(params.notebook_document.uri, params.change))

    def _edited(self, document: Document | None) -> None:
        if document:
            self._scheduler.changed(document)

    def _close(self, uri: str) -> None:
        if document := self._documents.close(uri):
            self._publisher.clear(document)
            self._scheduler.changed()

    async def _diagnostics(self, params: types.DocumentDiagnosticParams) -> types.DocumentDiagnosticReport:
        uri = params.text_document.uri
        document = await self._scheduler.current(uri)
        return types.RelatedFullDocumentDiagnosticReport(
            self._publisher.pulled(document, uri) if document else []
        )

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        document = await self._scheduler.current(params.text_document.uri)
        return hover(document, params.text_document.uri, params.position) if document else None

    async def _hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        document = await self._scheduler.current(params.text_document.uri)
        marks = document.shown(params.text_document.uri) if document else []
        return hints(mark for mark in marks if touches(mark, params.range))

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        takes_versions = declares(self.client_capabilities, "workspace.workspace_edit.document_changes")
        return await actions.code_actions(self._scheduler, params, takes_versions)

    def _complain(self, complaint: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"tf-lint: {complaint}"))
