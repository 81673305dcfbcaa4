"""Turning a file's bytes into text, as Python does."""

from __future__ import annotations

import codecs
import re
import tokenize

from tf_lint.finding import Position
from tf_lint.source.errors import UnreadableError

LINE_ENDING = re.compile(r"\r\n?|\n")


def decode_python(data: bytes) -> tuple[str, str]:
    """The text, with its own line endings, and the name of its encoding."""
    _refuse_wide_encodings(data)
    # Only a coding line's ASCII matters here; a bad byte is reported below, with its place.
    first_lines = (re.sub(rb"[\x80-\xff]", b"?", line) for line in data[:4096].splitlines(keepends=True))
    try:
        encoding = "utf-8-sig"
        if not data.startswith(codecs.BOM_UTF8):
            encoding, _ = tokenize.detect_encoding(first_lines.__next__)
        return decode(data, encoding), encoding
    except (SyntaxError, LookupError) as error:
        raise UnreadableError(f"the coding line is wrong: {error}") from error


def decode_utf8(data: bytes) -> tuple[str, str]:
    """For JSON and TOML, which are UTF-8 by definition; Windows editors add a byte-order mark."""
    _refuse_wide_encodings(data)
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    return decode(data, encoding), encoding


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        row = len(data[: getattr(error, "start", 0) + 1].splitlines())
        name = encoding.removesuffix("-sig").upper()
        raise UnreadableError(f"not valid {name}; save the file as UTF-8", Position(row, 1)) from error


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _refuse_wide_encodings(data: bytes) -> None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise UnreadableError("the file is saved as UTF-32; save it as UTF-8")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UnreadableError("the file is saved as UTF-16; save it as UTF-8")
    if b"\0" in data:
        raise UnreadableError("the file holds null bytes, so it is binary or UTF-16; save it as UTF-8")
