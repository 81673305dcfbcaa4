"""Where the bodies of a file's functions stand, found from its text without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tf_lint.source.lexing import COMMENT, STRING

_NOT_CODE = re.compile(rf"{STRING}|{COMMENT}|\\\n")
_DEF = re.compile(r"\n([ \t]*)(?:async[ \t]+)?def[ \t]")
_ROUND_BRACKETS = str.maketrans("[]{}", "()()")
_COLON = re.compile(":")
_FORMAT_PREFIX = re.compile(r"\b(?:[ft]r?|r[ft])\Z", re.IGNORECASE)


class _NeedsParserError(Exception):
    pass


def function_bodies(text: str) -> list[tuple[int, int]]:
    """From after the colon to the end of the last token, for each `def` that is not inside another.

    The list is empty for text that simple lexing might misread; such a file is parsed whole.
    """
    if "\f" in text:  # it resets the indentation
        return []
    try:
        # The line feeds let the first and the last line be found like any other.
        code = f"\n{_NOT_CODE.sub(_blanked, text)}\n.".translate(_ROUND_BRACKETS)
    except _NeedsParserError:
        return []
    return [(start - 1, end - 1) for start, end in _bodies(code)]


def _blanked(piece: re.Match[str]) -> str:
    """Filler of the same length for a string, a comment or a line continuation."""
    text = piece[0]
    if text[0] in "#\\":
        return " " * len(text)
    if "{" in text and text.count("{") != text.count("}"):
        start = piece.start()
        if _FORMAT_PREFIX.search(piece.string, max(start - 2, 0), start):
            raise _NeedsParserError  # since Python 3.12, a field may hold the string's own quotes
    return "_" * len(text)


def _bodies(code: str) -> Iterator[tuple[int, int]]:
    end: int | None = 0
    while end is not None and (header := _DEF.search(code, end)):
        colon = _outside_brackets(_COLON, code, header.end())
        dedent = re.compile(rf"\n[ \t]{{0,{len(header[1])}}}[^ \t\n]")
        end = colon and _outside_brackets(dedent, code, colon)
        if colon and end and (body := code[colon + 1 : end].rstrip(" \t\n")):
            yield colon + 1, colon + 1 + len(body)


def _outside_brackets(pattern: re.Pattern[str], code: str, start: int) -> int | None:
    """Where the pattern is first found after `start`, with all brackets closed."""
    depth = 0
    for match in pattern.finditer(code, start):
        depth += code.count("(", start, match.start()) - code.count(")", start, match.start())
        start = match.start()
        if not depth:
            return start
    return None
