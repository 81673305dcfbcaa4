"""An editor for tests: pytest-lsp's client, with the texts that it holds."""

import asyncio
import contextlib
import re

import psutil
import pytest
import pytest_lsp
from lsprotocol import types
from pygls.protocol import default_converter

from tests.frontends.project import SCRIPTS

PATIENCE = 60
"""Seconds. Only a test that fails waits for so long."""

IN_THE_SERVERS_LOOP = pytest.mark.asyncio(loop_scope="session")
FULL_CLIENT = {
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {"documentChanges": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "inlayHint": {"refreshSupport": True},
    },
    "notebookDocument": {"synchronization": {}},
}
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def stretch(line, character, end_line=None, end_character=None):
    end = (line, character) if end_line is None else (end_line, end_character)
    return types.Range(types.Position(line, character), types.Position(*end))


EVERYTHING = stretch(0, 0, 10**6, 0)


def brief(diagnostics):
    """As the command counts, from 1."""
    return [f"{d.range.start.line + 1}:{d.range.start.character + 1} {d.code}" for d in diagnostics]


@contextlib.asynccontextmanager
async def started(capabilities=FULL_CLIENT, scripts=SCRIPTS, cwd=None, env=None, **parameters):
    editor = Editor()
    await editor.client.start_io(str(scripts / "tf-lint-lsp"), cwd=cwd, env=env)
    declared = default_converter().structure(capabilities, types.ClientCapabilities)
    answer = await editor.client.initialize_session(types.InitializeParams(declared, **parameters))
    editor.capabilities = answer.capabilities
    try:
        yield editor
    finally:
        if editor.process.returncode is None:
            await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()


class Editor:
    def __init__(self):
        self.client = client = pytest_lsp.LanguageClient(converter_factory=default_converter)
        self.texts, self.versions, self.notebooks, self.settings = {}, {}, {}, {}
        self.published, self.told, self.logged, self.requests = [], [], [], []
        for method, received in (
            (types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, self.published),
            (types.WINDOW_SHOW_MESSAGE, self.told),
            (types.WINDOW_LOG_MESSAGE, self.logged),
        ):
            client.feature(method)(lambda params, received=received: received.append(params))
        for method in (
            types.CLIENT_REGISTER_CAPABILITY,
            types.WORKSPACE_DIAGNOSTIC_REFRESH,
            types.WORKSPACE_INLAY_HINT_REFRESH,
        ):
            client.feature(method)(lambda params, method=method: self.requests.append((method, params)))
        client.feature(types.WORKSPACE_CONFIGURATION)(
            lambda params: [self.settings.get(item.scope_uri) for item in params.items]
        )

    @property
    def process(self):
        return self.client._server

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def send_raw(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def save(self, uri):
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))

    def change_folders(self, added=(), removed=()):
        added, removed = ([types.WorkspaceFolder(p.as_uri(), p.name) for p in ps] for ps in (added, removed))
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    def configure(self, folder, **settings):
        self.settings[folder.as_uri()] = settings
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    def saw_change_of(self, path):
        change = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))

    def open(self, path, text=None, language="python"):
        uri = path if isinstance(path, str) else path.as_uri()
        item = self._item(uri, path.read_bytes().decode() if text is None else text, language)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def open_notebook(self, uri, *sources, metadata=None):
        """A source is Python, or a pair of a language and a text. Returns the URIs of the cells."""
        cells, items = self._cells(uri, sources)
        notebook = types.NotebookDocument(uri, "jupyter-notebook", 1, cells, metadata)
        self.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        return [item.uri for item in items]

    def splice_cells(self, uri, start, removed, *sources):
        cells, items = self._cells(uri, sources)
        array = types.NotebookCellArrayChange(start, len(removed), cells)
        closed = [types.TextDocumentIdentifier(cell) for cell in removed]
        self.change_cells(uri, structure=types.NotebookDocumentCellChangeStructure(array, items, closed))
        return [item.uri for item in items]

    def change_cells(self, uri, **changes):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        notebook = types.VersionedNotebookDocumentIdentifier(version=2, uri=uri)
        self.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))

    def close(self, uri):
        identifier = types.TextDocumentIdentifier(uri)
        if uri in self.notebooks.values():
            cells = [types.TextDocumentIdentifier(c) for c, owner in self.notebooks.items() if owner == uri]
            notebook = types.NotebookDocumentIdentifier(uri)
            self.client.notebook_document_did_close(types.DidCloseNotebookDocumentParams(notebook, cells))
        else:
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(identifier))

    async def reset(self):
        for uri in {self.notebooks.get(uri, uri) for uri in self.texts}:
            self.close(uri)
        await self.hints("untitled:nothing")  # what the server says on closing comes before its answer
        for kept in (self.texts, self.notebooks, self.settings, self.published, self.told, self.logged):
            kept.clear()

    def replace(self, uri, old, new):
        """Of the first `old`, as an incremental change."""
        start = self.texts[uri].index(old)
        self._edit(uri, start, start + len(old), new)

    def type(self, uri, new, before):
        start = self.texts[uri].index(before)
        self._edit(uri, start, start, new)

    def set_text(self, uri, text):
        self.texts[uri] = text
        self._send(uri, types.TextDocumentContentChangeWholeDocument(text))

    def position(self, uri, of):
        return self._position(uri, self.texts[uri].index(of))

    def text_at(self, uri, place):
        return self.texts[uri][self._offset(uri, place.start) : self._offset(uri, place.end)]

    def apply(self, action):
        """Refuses another version, as an editor does."""
        changes = dict(action.edit.changes or {})
        for change in action.edit.document_changes or ():
            assert change.text_document.version == self.versions[change.text_document.uri]
            changes[change.text_document.uri] = change.edits
        for uri, edits in changes.items():
            places = [(self._offset(uri, e.range.start), self._offset(uri, e.range.end), e) for e in edits]
            for start, end, edit in sorted(places, key=lambda place: place[:2])[::-1]:
                self._edit(uri, start, end, edit.new_text)

    def history(self, uri):
        return [brief(params.diagnostics) for params in self.published if params.uri == uri]

    def diagnostics(self, uri):
        """The last that were pushed, if they are for the present text."""
        last = next((params for params in reversed(self.published) if params.uri == uri), None)
        return list(last.diagnostics) if last and last.version in (None, self.versions[uri]) else None

    async def until(self, holds, explain=lambda: ""):
        for _ in range(PATIENCE * 100):
            if holds():
                return
            assert self.process.returncode is None, "the server has ended"
            await asyncio.sleep(0.01)
        raise AssertionError(f"waited in vain: {explain()}; told {self.told}; logged {self.logged}")

    async def shows(self, uri, *expected):
        await self.until(
            lambda: (found := self.diagnostics(uri)) is not None and brief(found) == list(expected),
            lambda: f"{expected} is not the last of {self.history(uri)}",
        )
        return self.diagnostics(uri)

    async def settle(self, project):
        """Waits until the background has been through every open file, by way of one that comes last."""
        self._probes = number = getattr(self, "_probes", 0) + 1
        helper = project.write(f"probe_{number}.py", "def show(x):\n    print(x)\n")
        uri = self.open(helper)
        for other in [other for other in self.texts if other != uri and "/probe_" not in other]:
            self._edit(other, 0, 0, "")  # the background starts with what was edited last
        caller = f"import tensorflow as tf, probe_{number}\ntf.function(probe_{number}.show)(tf.ones(1))\n"
        self.saw_change_of(project.write(f"probe_{number}_caller.py", caller))
        await self.shows(uri, "2:5 TF101")
        self.close(uri)

    async def pull(self, uri):
        params = types.DocumentDiagnosticParams(types.TextDocumentIdentifier(uri))
        return brief((await self.client.text_document_diagnostic_async(params)).items)

    async def hints(self, uri, within=EVERYTHING):
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), within)
        return list(await self.client.text_document_inlay_hint_async(params))

    async def hover(self, uri, on):
        params = types.HoverParams(types.TextDocumentIdentifier(uri), self.position(uri, on))
        answer = await self.client.text_document_hover_async(params)
        return answer and answer.contents.value

    async def actions(self, uri, within=EVERYTHING, only=("quickfix",)):
        """By title."""
        context = types.CodeActionContext([], only and list(only))
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), within, context)
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    def _item(self, uri, text, language):
        self.texts[uri], self.versions[uri] = text, self.versions.get(uri, 0) + 1
        return types.TextDocumentItem(uri, language, self.versions[uri], text)

    def _cells(self, uri, sources):
        cells, items = [], []
        for source in sources:
            language, text = ("python", source) if isinstance(source, str) else source
            cell = f"vscode-notebook-cell:{uri.partition(':')[2]}#{len(self.notebooks)}"
            self.notebooks[cell] = uri
            kind = types.NotebookCellKind.Markup if language == "markdown" else types.NotebookCellKind.Code
            cells.append(types.NotebookCell(kind, cell))
            items.append(self._item(cell, text, language))
        return cells, items

    def _edit(self, uri, start, end, new):
        place = types.Range(self._position(uri, start), self._position(uri, end))
        self.texts[uri] = self.texts[uri][:start] + new + self.texts[uri][end:]
        self._send(uri, types.TextDocumentContentChangePartial(place, new))

    def _send(self, uri, change):
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(version=self.versions[uri], uri=uri)
        if uri in self.notebooks:
            content = types.NotebookDocumentCellContentChanges(document, [change])
            self.change_cells(self.notebooks[uri], text_content=[content])
        else:
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def _position(self, uri, offset):
        codec, size = _UNITS[self.capabilities.position_encoding]
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec, "surrogatepass")) // size)

    def _offset(self, uri, position):
        codec, size = _UNITS[self.capabilities.position_encoding]
        text = self.texts[uri]
        start = [0, *(ending.end() for ending in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(codec)[: position.character * size].decode(codec))
