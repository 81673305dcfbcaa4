"""Cutting code into statements without parsing it, so that any text will do and LibCST stays unloaded."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from tf_lint.source.lexing import COMMENT, STRING

_GAP = re.compile(rf"(?:[\s;\\]+|{COMMENT})*")
_PIECE = re.compile(rf"{STRING}|{COMMENT}|\\\n|:=|[()\[\]{{}};:\n]")
_HEADER = re.compile(r"(?:async|class|def|elif|else|except|finally|for|if|try|while|with)\b")
_DEFINITION = re.compile(r"[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)")


class Statement(NamedTuple):
    """A simple statement, a decorator, or the header of a compound statement."""

    start: int
    end: int
    scope: str
    """The functions and classes around it, as in `Model.call`. A definition's header counts as inside."""


def split_statements(text: str) -> list[Statement]:
    statements: list[Statement] = []
    definitions: list[tuple[int, str]] = []  # those around this line, each with its indentation
    decorators: list[tuple[int, int]] = []
    end = 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        indent = start - text.rfind("\n", 0, start)
        if "\n" in gap[0]:
            definitions = [definition for definition in definitions if definition[0] < indent]
        end = _statement_end(text, start)
        if text[start] == "@":
            decorators.append((start, end))
            continue
        if header := _DEFINITION.match(text, start):
            definitions.append((indent, header[1]))
        scope = ".".join(name for _, name in definitions)
        statements += (Statement(*place, scope) for place in (*decorators, (start, end)))
        decorators.clear()
    return statements


def index_at(statements: Sequence[Statement], offset: int) -> int:
    """Of the last statement that starts at the offset or before it, or -1."""
    return bisect_right(statements, offset, key=lambda statement: statement.start) - 1


def _statement_end(text: str, start: int) -> int:
    is_header = _HEADER.match(text, start) is not None
    depth = 0
    for piece in _PIECE.finditer(text, start):
        mark = piece[0]
        if mark in ("(", "[", "{"):
            depth += 1
        elif mark in (")", "]", "}"):
            depth -= 1
        elif depth > 0:
            if mark == "\n" and _DEFINITION.match(text, piece.end()):  # a bracket was left open
                return piece.start()
        elif mark in ("\n", ";"):
            return piece.start()
        elif mark == ":" and is_header:
            return piece.end()
    return len(text)
