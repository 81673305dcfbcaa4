"""From the engine's rows, columns and cell numbers to the editor's URIs and units."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from tf_lint.finding import Edit, Finding, Note, Position, Span
from tf_lint.lsp.checking.session import Session
from tf_lint.lsp.records import Edits, Place
from tf_lint.lsp.text import Change, Point, Text
from tf_lint.report.escaping import printable
from tf_lint.report.places import message_with_cell
from tf_lint.source.decoding import decode_python
from tf_lint.source.errors import UnreadableError


class Places:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._encoding = session.request.encoding
        self._open = {os.path.realpath(path): file for path, file in session.request.files.items()}
        self._texts: dict[tuple[str, int | None], tuple[str, Text]] = {}

    def place(self, span: Finding | Note | Span) -> Place:
        uri, text = self.text(span.filename, span.cell)
        return Place(uri, _point(text, span.location), _point(text, span.end_location))

    def first_line(self, span: Finding | Span) -> str:
        return self.text(span.filename, span.cell)[1].line(span.location.row - 1).strip()

    def note(self, note: Note) -> tuple[Place, str]:
        is_open = os.path.realpath(note.filename) in self._open
        return self.place(note), printable(note.message) if is_open else message_with_cell(note)

    def edits(self, filename: str, edits: Iterable[tuple[int | None, Edit]]) -> Edits:
        changes: dict[str, list[Change]] = {}
        for cell, edit in edits:
            uri, text = self.text(filename, cell)
            new = edit.content.replace("\n", text.lines[0].removeprefix(text.line(0)) or "\n")
            change = Change(_point(text, edit.location), _point(text, edit.end_location), new)
            changes.setdefault(uri, []).append(change)
        return changes

    def text(self, filename: str, cell: int | None) -> tuple[str, Text]:
        """With its URI."""
        if (filename, cell) not in self._texts:
            uri, string = self._read(filename, cell)
            self._texts[filename, cell] = uri, Text(string, self._encoding)
        return self._texts[filename, cell]

    def _read(self, filename: str, cell: int | None) -> tuple[str, str]:
        request = self._session.request
        if file := request.files.get(Path(filename)) or self._open.get(os.path.realpath(filename)):
            return list(file.texts.items())[(cell or 1) - 1]
        uri = Path(filename).as_uri()
        try:
            # The cells of a notebook that is closed have no URI, so a place in one is the top of the file.
            return uri, "" if cell else decode_python(self._session.linter.workspace.read(filename))[0]
        except UnreadableError:
            return uri, ""


def _point(text: Text, position: Position) -> Point:
    has_mark = position.row == 1 and text.string.startswith("\ufeff")  # which the engine does not count
    return text.point(position.row - 1, position.column - 1 + has_mark)
