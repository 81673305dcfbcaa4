"""Applying edits to a file's content. Every byte outside the edits stays as it was."""

from __future__ import annotations

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tf_lint.finding import Edit, Position
from tf_lint.source.decoding import LINE_ENDING, Content, decode_python, decode_utf8
from tf_lint.source.file import is_notebook
from tf_lint.source.notebook import python_cells

_JSON_PUNCTUATION = re.compile(r"[\s,:]*")


class EditError(Exception):
    """The edits do not fit the file."""


class _Splice(NamedTuple):
    start: int
    end: int
    content: str


def apply_edits(path: Path, data: Content, edits: Iterable[tuple[int | None, Edit]]) -> Content:
    """Each edit comes with its cell. Edits must not overlap."""
    by_cell: dict[int | None, list[Edit]] = defaultdict(list)
    for cell, edit in edits:
        by_cell[cell].append(edit)
    if not is_notebook(path):
        text, encoding = decode_python(data)
        return _splice_content(data, text, encoding, _to_splices(text, by_cell[None]))
    document, encoding = decode_utf8(data)
    sources = python_cells(document)
    cells = list(_json_members(document, _json_member(document, document.index("{"), "cells")[0]))
    splices = []
    for number in sorted(sources.keys() & by_cell.keys()):
        start, end = _json_member(document, cells[number - 1][0], "source")
        edited = _splice_text(sources[number], _to_splices(sources[number], by_cell[number]))
        splices.append(_Splice(start, end, _json_source(edited, document[start:end], document.isascii())))
    return _splice_content(data, document, encoding, splices)


def _to_splices(text: str, edits: Iterable[Edit]) -> list[_Splice]:
    endings = list(LINE_ENDING.finditer(text))
    starts = [0, *(ending.end() for ending in endings)]
    ends = [*(ending.start() for ending in endings), len(text)]

    def offset(position: Position) -> int:
        row = position.row - 1
        if not (0 <= row < len(starts) and 0 <= position.column - 1 <= ends[row] - starts[row]):
            raise EditError(f"there is no column {position.column} in line {position.row}")
        return starts[row] + position.column - 1

    splices = []
    for edit in sorted(edits, key=lambda edit: (edit.location, edit.end_location)):
        start, end = offset(edit.location), offset(edit.end_location)
        ending = endings[min(edit.location.row, len(endings)) - 1][0] if endings else "\n"
        splices.append(_Splice(start, end, edit.content.replace("\n", ending)))
    return splices


def _splice_text(text: str, splices: Sequence[_Splice]) -> str:
    pieces, done = [], 0
    for start, end, content in splices:
        if not done <= start <= end:
            raise EditError("the edits overlap")
        pieces += [text[done:start], content]
        done = end
    return "".join(pieces) + text[done:]


def _splice_content(data: Content, text: str, encoding: str, splices: Sequence[_Splice]) -> Content:
    """Encoding the whole text again would change bytes in encodings such as cp932."""
    expected = _splice_text(text, splices)
    if isinstance(data, str):
        return data.removesuffix(text) + expected  # keeps a byte-order mark
    encode = codecs.getincrementalencoder(encoding)().encode
    pieces, characters_done, bytes_done = [], 0, 0
    try:
        for start, end, content in splices:
            first_byte = bytes_done + len(encode(text[characters_done:start]))
            pieces += [data[bytes_done:first_byte], encode(content)]
            characters_done, bytes_done = end, first_byte + len(encode(text[start:end]))
        edited = b"".join(pieces) + data[bytes_done:]
        if edited.decode(encoding) == expected:
            return edited
    except UnicodeError:
        pass
    raise EditError(f"the new text cannot be saved as {encoding}")


def _json_members(document: str, opening: int) -> Iterator[tuple[int, int]]:
    """Where each item of an array stands, or each key and each value of an object."""
    offset = opening + 1
    while True:
        gap = _JSON_PUNCTUATION.match(document, offset)
        start = gap.end() if gap else offset
        if document[start] in "]}":
            return
        _, offset = json.JSONDecoder().raw_decode(document, start)
        yield start, offset


def _json_member(document: str, opening: int, name: str) -> tuple[int, int]:
    members = list(_json_members(document, opening))
    keys = [json.loads(document[start:end]) for start, end in members[::2]]
    return dict(zip(keys, members[1::2], strict=True))[name]


def _json_source(source: str, old: str, ascii_only: bool) -> str:
    """The source as JSON, laid out like the old value, whose unchanged lines keep their spelling."""

    def spell(text: str) -> str:
        has_surrogate = re.search("[\ud800-\udfff]", text) is not None
        return json.dumps(text, ensure_ascii=ascii_only or has_surrogate)

    if not old.startswith("["):
        return spell(source)
    items = list(_json_members(old, 0))
    spellings = {json.loads(old[start:end]): old[start:end] for start, end in items}
    opening, closing = old[: items[0][0]], old[items[-1][1] :]
    separator = old[items[0][1] : items[1][0]] if len(items) > 1 else "," + opening[1:]
    lines = re.findall(r"[^\n]*\n|[^\n]+", source)
    return opening + separator.join(spellings.get(line) or spell(line) for line in lines) + closing
