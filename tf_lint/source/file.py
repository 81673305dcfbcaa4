"""A file's Python text, with its tree and positions made on demand."""

from __future__ import annotations

import tokenize
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tf_lint.finding import Position, Span

if TYPE_CHECKING:
    import libcst as cst
    from libcst.metadata import CodeRange


class UnreadableError(Exception):
    """A file cannot be read, decoded or parsed. The message names the cause."""


class SourceFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def tree(self) -> cst.Module:
        """Raises `UnreadableError` if the text is not Python."""
        import libcst as cst

        try:
            return cst.parse_module(self.text)
        except cst.ParserSyntaxError as error:
            raise UnreadableError(error.message) from error

    @cached_property
    def _ranges(self) -> Mapping[cst.CSTNode, CodeRange]:
        from libcst.metadata import MetadataWrapper, PositionProvider

        return MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider)

    def span(self, node: cst.CSTNode) -> Span:
        """Where a node stands, without its own parentheses. The first call is slow."""
        start, end = self._ranges[node].start, self._ranges[node].end
        return Span(str(self.path), Position(start.line, start.column + 1), Position(end.line, end.column + 1))


def read_source(path: Path) -> SourceFile:
    """Raises `UnreadableError` if the file cannot be read or decoded."""
    try:
        with tokenize.open(path) as file:
            return SourceFile(path, file.read())
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        raise UnreadableError(str(error)) from error
