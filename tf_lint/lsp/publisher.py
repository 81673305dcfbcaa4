"""Telling the editor what has changed, and nothing twice."""

from __future__ import annotations

from dataclasses import dataclass, field

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tf_lint.lsp.conversions import declares, diagnostics
from tf_lint.lsp.documents import Document
from tf_lint.lsp.records import TRACED


@dataclass
class _Sent:
    edited: int = -1
    diagnostics: dict[str, tuple[int, list[types.Diagnostic]]] = field(default_factory=dict)
    """By URI, with the version of the text."""
    hints: list[tuple[str, str]] = field(default_factory=list)


class Publisher:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._sent: dict[str, _Sent] = {}

    @property
    def client_pulls(self) -> bool:
        """Only if it can be told to ask again, as it must when the callers have been checked."""
        return self._has("text_document.diagnostic") and self._has("workspace.diagnostics.refresh_support")

    def update(self, document: Document) -> None:
        old = self._sent.get(document.uri, _Sent())
        new = self._sent[document.uri] = _Sent(
            document.edited,
            {
                uri: (buffer.version, diagnostics(document.shown(uri)))
                for uri, buffer in document.python.items()
            },
            [(mark.place.uri, mark.message) for mark in document.shown() if mark.code == TRACED],
        )
        if self._is_pushed(document):
            for uri in old.diagnostics.keys() - new.diagnostics.keys():
                self._push(uri, None, [])
            for uri, (version, found) in new.diagnostics.items():
                if old.diagnostics.get(uri) != (version, found):
                    self._push(uri, version, found)
        elif old.edited == new.edited and old.diagnostics != new.diagnostics:  # after an edit it asks anyway
            self._server.workspace_diagnostic_refresh(None)
        if old.hints != new.hints and self._has("workspace.inlay_hint.refresh_support"):
            self._server.workspace_inlay_hint_refresh(None)

    def clear(self, document: Document) -> None:
        for uri in self._sent.pop(document.uri, _Sent()).diagnostics:
            if self._is_pushed(document):
                self._push(uri, None, [])

    def pulled(self, document: Document, uri: str) -> list[types.Diagnostic]:
        """Nothing for a cell, or it would show twice."""
        return [] if self.client_pulls and self._is_pushed(document) else diagnostics(document.shown(uri))

    def _is_pushed(self, document: Document) -> bool:
        """Editors do not ask again for the other cells of a notebook when one changes."""
        return document.cells is not None or not self.client_pulls

    def _push(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def _has(self, capability: str) -> bool:
        return declares(self._server.client_capabilities, capability)
