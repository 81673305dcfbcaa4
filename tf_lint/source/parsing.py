"""Parsing, and naming the cause when text is not Python."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tf_lint.finding import Position
from tf_lint.source.errors import UnreadableError
from tf_lint.source.limits import check_limits

if TYPE_CHECKING:
    import libcst as cst

    from tf_lint.source.outline import LazyBody

LOOKS_LIKE_PYTHON_2 = "this looks like Python 2"

_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( |\r?$)", re.MULTILINE)
_PYTHON_2_LINE = re.compile(
    r"""(^|:)\s*(print|exec)\s+[\w"']|^\s*raise\s+[\w.]+\s*,|\bur["']|\b0\d+\b|\b\d+L\b|<>|=\s*`.+`"""
)
# What an older Python says of newer syntax.
_VAGUE_MESSAGE = re.compile(r"invalid syntax$|expected '[(:]'|f-string|multiple exception types")


def parse(text: str) -> cst.Module:
    """Raises `UnreadableError`. LibCST knows syntax that is newer than the running Python."""
    _prepare(text)
    import libcst as cst

    from tf_lint.source.outline import PARSER_ERRORS

    try:
        return cst.parse_module(text)
    except PARSER_ERRORS as error:
        raise _explain(text, _row_of(error)) from error


def _row_of(error: Exception) -> int:
    """Before LibCST 1.10, `raw_line` is too far down, and only the message has the token's row."""
    in_message = re.match(r"parser error: error at (\d+):", getattr(error, "message", ""))
    return int(in_message[1]) if in_message else getattr(error, "raw_line", 1)


def parse_lazily(text: str) -> tuple[cst.Module, list[LazyBody]]:
    """Like `parse`, but it may leave the bodies of functions for later, and with them their syntax errors."""
    _prepare(text)
    from tf_lint.source.outline import parse_outline

    return parse_outline(text) or (parse(text), [])


def parse_around(text: str, broken: Sequence[tuple[int, int]]) -> tuple[cst.Module, list[LazyBody]]:
    """Like `parse`, but the function bodies between these offsets are left out as broken."""
    from tf_lint.source.outline import parse_without_broken

    return parse_without_broken(text, broken) or (parse(text), [])


def _prepare(text: str) -> None:
    check_limits(text)
    if "\0" in text:  # LibCST takes one in a comment or a string, but Python does not
        raise UnreadableError("the code holds a null character, as UTF-16 does; save it as UTF-8")


def check_syntax(text: str) -> None:
    """Raises `UnreadableError`. Loads LibCST only for text that the running Python refuses."""
    check_limits(text)
    # Quicker than `ast.parse`, since it makes no Python objects for the tree.
    if _refusal(lambda: symtable.symtable(text, "<code>", "exec")) and python_error(text):
        parse(text)


def python_error(text: str) -> SyntaxError | None:
    """The running Python's syntax error for the text, if it has one."""
    return _refusal(lambda: ast.parse(text))


def _refusal(read: Callable[[], object]) -> SyntaxError | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            read()
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested")
    return None


def refuse_merge_conflict(text: str) -> None:
    if marker := _CONFLICT_MARKER.search(text):
        row = text.count("\n", 0, marker.start()) + 1
        raise UnreadableError("the file holds merge-conflict markers", Position(row, 1))


def _explain(text: str, libcst_row: int) -> UnreadableError:
    """Python's own wording and position are better than LibCST's, so they are preferred."""
    refuse_merge_conflict(text)
    lines = text.split("\n")
    libcst_row = min(max(libcst_row, 1), len(lines))
    error = python_error(text)
    if error is None:
        message = "this is valid Python, but LibCST, the parser that tf-lint uses, cannot read it"
        return UnreadableError(message, Position(libcst_row, 1))
    row = min(error.lineno or 1, len(lines))
    passed_by_libcst = [line for line in lines[row : libcst_row - 1] if line.strip()[:1] not in ("", "#")]
    if passed_by_libcst and _VAGUE_MESSAGE.match(error.msg):
        return UnreadableError("syntax error on this line or the one before", Position(libcst_row, 1))
    position = Position(row, min(max(error.offset or 1, 1), len(lines[row - 1]) + 1))
    if _PYTHON_2_LINE.search(lines[row - 1]):
        return UnreadableError(f"syntax error: {LOOKS_LIKE_PYTHON_2} ({error.msg})", position)
    return UnreadableError(f"syntax error: {error.msg}", position)
