"""Turning a file's bytes into text, as Python does."""

from __future__ import annotations

import codecs
import re
import tokenize

from tf_lint.finding import Position
from tf_lint.source.errors import UnreadableError

LINE_ENDING = re.compile(r"\r\n?|\n")

Content = bytes | str
"""What a file holds. Text, as an editor gives it, is decoded already, whatever its coding line says."""


def decode_python(content: Content) -> tuple[str, str]:
    """The text, with its own line endings, and the name of its encoding."""
    if isinstance(content, str):
        return content.removeprefix("\ufeff"), "utf-8"
    # Python allows a Latin-1 comment on or above the coding line, but `tokenize` wants UTF-8 there.
    lines = (line.decode(errors="replace").encode() for line in content.splitlines(keepends=True))
    try:
        encoding, _ = tokenize.detect_encoding(lines.__next__)
        return content.decode(encoding), encoding
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise _undecodable(error) from error


def decode_utf8(content: Content) -> tuple[str, str]:
    """For JSON and TOML, which are UTF-8 by definition; Windows editors add a byte-order mark."""
    if isinstance(content, str):
        return content.removeprefix("\ufeff"), "utf-8"
    try:
        return content.decode("utf-8-sig"), "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    except UnicodeError as error:
        raise _undecodable(error) from error


def as_bytes(content: Content) -> bytes:
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _undecodable(error: Exception) -> UnreadableError:
    row = len(error.object[: error.start + 1].splitlines()) if isinstance(error, UnicodeDecodeError) else 1
    return UnreadableError(f"cannot be decoded ({error}); save it as UTF-8", Position(row, 1))
