"""Turning a notebook cell's IPython syntax into Python, keeping every row and column of real code."""

from __future__ import annotations

import re

from tf_lint.source.lexing import logical_line_end
from tf_lint.source.parsing import python_error

_PYTHON_CELL_MAGICS = frozenset(["time", "timeit", "capture", "prun", "debug", "memit"])
# Colab lets comments, such as its form titles, stand above a cell magic.
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w*).*")
_REST = r"(?:\\\n|.)*"
_TARGETS = r"[\w(*](?:[\w.,*() \t]|\[[^\]=\n]*\])*=[ \t]*"
_TIMED = re.compile(rf"([ \t]*)({_TARGETS})?(%time(?:it)?(?:[ \t]+-(?:[nrp][ \t]*\d+|[oqct]))*[ \t]+)(?=\S)")
_CAPTURED = re.compile(rf"([ \t]*{_TARGETS})(?:!|%(?=[A-Za-z])){_REST}")
_ESCAPED = re.compile(rf"([ \t]*)(?:[%!?]{_REST}|[\w.*]+\?\??[ \t]*$)", re.MULTILINE)
_AUTOMAGIC = re.compile(
    r"([ \t]*)(?:cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip|pwd|rm|run|tensorboard|uv)"
    rf"[ \t]+[^\s=(]{_REST}"
)


def is_python_cell(source: str) -> bool:
    """Cell magics stack, as in `%%capture` above `%%bash`."""
    offset = 0
    while magic := _CELL_MAGIC.match(source, offset):
        if magic[1] not in _PYTHON_CELL_MAGICS:
            return False
        offset = magic.end()
    return True


def without_magics(source: str) -> str:
    """Magics, shell lines and help requests become `pass`; the code after `%time` stays."""
    pieces = []
    offset = 0
    while offset < len(source):
        replacement, offset = _statement_at(source, offset)
        pieces.append(replacement)
    return "".join(pieces)


def _statement_at(source: str, start: int) -> tuple[str, int]:
    """Python for the statement that begins at `start`, and where that ends."""
    if timed := _TIMED.match(source, start):
        indent, targets, magic = timed.groups()
        end = logical_line_end(source, timed.end())
        python = (targets or "") + ("" if targets else "pass;").ljust(len(magic)) + source[timed.end() : end]
        if not python_error(python):
            return indent + python, end
    if captured := _CAPTURED.match(source, start):
        return captured[1] + "get_ipython()" + "\n" * captured[0].count("\n"), captured.end()
    magic_line = _ESCAPED.match(source, start)
    end = logical_line_end(source, start)
    if not magic_line and (bare := _AUTOMAGIC.match(source, start)):
        magic_line = bare if python_error(source[start:end].strip()) else None
    if magic_line:
        return magic_line[1] + "pass" + "\n" * magic_line[0].count("\n"), magic_line.end()
    return source[start:end], end
