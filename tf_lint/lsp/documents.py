"""The files and notebooks that are open, with their marks."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from tf_lint.lsp import marks
from tf_lint.lsp.conversions import point_of
from tf_lint.lsp.records import Mark, OpenFile, Place, Survey
from tf_lint.lsp.text import Change, Text


@dataclass
class Buffer:
    """A file's text, or a cell's."""

    text: Text
    version: int
    is_python: bool


@dataclass(eq=False)
class Document:
    uri: str
    path: Path
    """What the engine knows it by."""
    buffers: dict[str, Buffer] = field(default_factory=dict)
    cells: list[types.NotebookCell] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    survey: Survey = field(default_factory=Survey)
    """The latest."""
    broken_since: dict[str, int] = field(default_factory=dict)
    """For each part that does not parse, the revision at which that began."""
    edited: int = 0
    checked: int = -1
    checked_with_callers: int = -1

    @property
    def python(self) -> dict[str, Buffer]:
        """In the order of the cells."""
        if self.cells is None:
            return self.buffers
        code = (cell.document for cell in self.cells if cell.kind == types.NotebookCellKind.Code)
        return {uri: self.buffers[uri] for uri in code if uri in self.buffers and self.buffers[uri].is_python}

    def shown(self, uri: str | None = None) -> list[Mark]:
        return [m for m in self.marks if m.role != "overruled by callers" and uri in (None, m.place.uri)]

    def as_open_file(self) -> OpenFile:
        texts = {uri: buffer.text.string for uri, buffer in self.python.items()}
        return OpenFile(self.uri, texts, None if self.cells is None else self.metadata)


class Documents:
    """A method that changes a document returns it, or `None` if that URI is not open."""

    def __init__(self) -> None:
        self.encoding = "utf-16"
        self._by_uri: dict[str, Document] = {}

    def __iter__(self) -> Iterator[Document]:
        """The one that was edited last comes first."""
        return iter(sorted(self._by_uri.values(), key=lambda document: -document.edited))

    def holding(self, uri: str) -> Document | None:
        return next((document for document in self._by_uri.values() if uri in document.buffers), None)

    def open_file(self, item: types.TextDocumentItem, home: Path) -> Document | None:
        """`home` is where a document that has no folder looks for its imports and settings."""
        if not _is_python(item) or self.holding(item.uri):  # some editors also announce each cell as a file
            return None
        document = self._by_uri[item.uri] = Document(item.uri, self._path(item.uri, False, home))
        self._add(document, [item])
        return document

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams, home: Path) -> Document:
        notebook = params.notebook_document
        document = Document(notebook.uri, self._path(notebook.uri, True, home), cells=list(notebook.cells))
        document.metadata = _jupyter_metadata(notebook.metadata)
        self._by_uri[notebook.uri] = document
        self._add(document, params.cell_text_documents)
        return document

    def close(self, uri: str) -> Document | None:
        return self._by_uri.pop(uri, None)

    def edit(
        self,
        target: types.VersionedTextDocumentIdentifier,
        events: Iterable[types.TextDocumentContentChangeEvent],
    ) -> Document | None:
        if document := self.holding(target.uri):
            buffer = document.buffers[target.uri]
            buffer.version = target.version
            for event in events:
                self._apply(event, target.uri, buffer)
        return document

    def edit_notebook(self, uri: str, change: types.NotebookDocumentChangeEvent) -> Document | None:
        document = self._by_uri.get(uri)
        if document is None or document.cells is None:
            return None
        if change.metadata is not None:
            document.metadata = _jupyter_metadata(change.metadata)
        cells = change.cells or types.NotebookDocumentCellChanges()
        if structure := cells.structure:
            array = structure.array
            document.cells[array.start : array.start + array.delete_count] = array.cells or ()
            for closed in structure.did_close or ():  # first, since a change of language opens it again
                document.buffers.pop(closed.uri, None)
            self._add(document, structure.did_open or ())
        renewed = {cell.document: cell for cell in cells.data or ()}
        document.cells = [renewed.get(cell.document, cell) for cell in document.cells]
        for content in cells.text_content or ():
            self.edit(content.document, content.changes)
        python = document.python
        document.marks = [mark for mark in document.marks if mark.place.uri in python]
        return document

    def record(self, document: Document, survey: Survey, revision: int) -> None:
        document.survey = survey
        document.broken_since = {part: document.broken_since.get(part, revision) for part in survey.broken}
        document.marks = marks.updated(
            document.marks, survey, lambda mark: self._may_be_hidden(mark, document)
        )

    def _may_be_hidden(self, mark: Mark, document: Document) -> bool:
        """Whether code that it rests on has stopped parsing since it was found."""
        uri, start, end = mark.place
        errors = [place for place in document.survey.broken.values() if place.uri == uri]
        is_being_typed = any(start.line <= error.start.line <= end.line for error in errors)
        if not is_being_typed and document.buffers[uri].text.line(start.line).strip() != mark.line:
            return False  # it may have been mended
        chain = {uri, *(place.uri for place, _ in mark.notes)}
        return mark.code != "TF001" and any(
            since > mark.revision
            for other in self._by_uri.values()
            if other.path in mark.causes or not chain.isdisjoint(other.buffers)
            for since in other.broken_since.values()
        )

    def _add(self, document: Document, items: Iterable[types.TextDocumentItem]) -> None:
        for item in items:
            is_python = document.cells is None or item.language_id == "python"
            document.buffers[item.uri] = Buffer(Text(item.text, self.encoding), item.version, is_python)

    def _apply(self, event: types.TextDocumentContentChangeEvent, uri: str, buffer: Buffer) -> None:
        old, changes = buffer.text, None
        if isinstance(event, types.TextDocumentContentChangePartial):
            change = Change(point_of(event.range.start), point_of(event.range.end), event.text)
            buffer.text = old.after(change)
            if change.start == change.end or not change.new:
                changes = [change]
        else:
            buffer.text = Text(event.text, self.encoding)
        # A replacement, such as a formatter's, may leave most of its text as it was.
        for start, end, new in reversed(changes or old.changes_to(buffer.text)):
            for document in self._by_uri.values():
                document.marks = list(
                    marks.moved(document.marks, Place(uri, start, end), old.end_of(new, start))
                )

    def _path(self, uri: str, is_notebook: bool, home: Path) -> Path:
        """A stand-in, if there is no file or its name would have the engine misread it."""
        path = path_of(uri)
        is_taken = any(document.path == path for document in self._by_uri.values())
        if path and not is_taken and (path.suffix.lower() == ".ipynb") == is_notebook:
            return path
        name = hashlib.sha256(ascii(uri).encode()).hexdigest()[:8]
        return (path.parent if path else home) / f"untitled-{name}{'.ipynb' if is_notebook else '.py'}"


def path_of(uri: str) -> Path | None:
    name = to_fs_path(uri)
    return Path(os.path.abspath(name)) if name and "\0" not in name else None


def _is_python(item: types.TextDocumentItem) -> bool:
    return "python" in item.language_id if item.language_id else item.uri.endswith((".py", ".pyw"))


def _jupyter_metadata(metadata: Any) -> Mapping[str, Any]:
    """VS Code wraps that of the file."""
    for key in ("custom", "metadata"):
        metadata = metadata.get(key, metadata) if isinstance(metadata, dict) else {}
    return metadata if isinstance(metadata, dict) else {}
