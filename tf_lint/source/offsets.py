"""Where the nodes of a tree stand in the text that it was parsed from.

LibCST's `PositionProvider` counts in regenerated text, which lacks a few characters of the original,
and it is slow. This follows the original text instead, and only as far as the node asked for.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

import libcst as cst

from tf_lint.source.outline import LazyBody
from tf_lint.source.shared_nodes import is_shared

_BLANKS = re.compile(r"(?:[ \t\f]|\\\n)*")


class Offsets:
    def __init__(self, tree: cst.Module, text: str, bodies: Sequence[LazyBody]) -> None:
        self._outline = _Search(tree, text)
        self._bodies = bodies
        self._searches: dict[LazyBody, _Search] = {}

    def of(self, node: cst.CSTNode) -> tuple[int, int]:
        """The start and the end, without the node's own parentheses."""
        if is_shared(node):
            raise LookupError(f"a {type(node).__name__} stands in many places: ask for the nodes beside it")
        if found := self._outline.find(node):
            return found
        for body in self._bodies:
            if body.is_parsed and body.own_tree:
                if body not in self._searches:
                    self._searches[body] = _Search(body.own_tree, body.own_text)
                if found := self._searches[body].find(node):
                    return body.own_start + found[0], body.own_start + found[1]
        raise LookupError(f"this {type(node).__name__} is not part of the file")


class _Search:
    def __init__(self, tree: cst.Module, text: str) -> None:
        self._text = text
        self._follower = _TextFollower(tree, text)
        self._follower.ranges[tree] = (0, len(text))
        self._unread: Iterator[cst.CSTNode] = iter([*tree.header, *tree.body, *tree.footer])

    def find(self, node: cst.CSTNode) -> tuple[int, int] | None:
        while node not in self._follower.ranges:
            statement = next(self._unread, None)
            if statement is None:
                return None
            statement._codegen(cast(Any, self._follower))
        start, end = self._follower.ranges[node]
        return min(_skip_blanks(self._text, start), end), end


def _skip_blanks(text: str, offset: int) -> int:
    blanks = _BLANKS.match(text, offset)
    return blanks.end() if blanks else offset


class _TextFollower:
    """Stands in for LibCST's `CodegenState`: it finds each token in the text instead of writing it."""

    def __init__(self, tree: cst.Module, text: str) -> None:
        self.default_indent = tree.default_indent
        self.default_newline = tree.default_newline
        self.indent_tokens: list[str] = []
        self.tokens: list[str] = []
        self.ranges: dict[cst.CSTNode, tuple[int, int]] = {}
        self._text = text
        self._offset = 0
        self._starts: list[int] = []
        self._recording: list[tuple[cst.CSTNode, int, cst.CSTNode | None, cst.CSTNode | None]] = []

    def increase_indent(self, value: str) -> None:
        self.indent_tokens.append(value)

    def decrease_indent(self) -> None:
        self.indent_tokens.pop()

    def add_indent_tokens(self) -> None:
        self.add_token("".join(self.indent_tokens))

    def add_token(self, value: str) -> None:
        if self._text.startswith(value, self._offset):
            self._offset += len(value)
            return
        # The tree lost some characters here, or made up some white space.
        reach = len(self._text) if value.strip() else _skip_blanks(self._text, self._offset) + len(value)
        found = self._text.find(value, self._offset, reach)
        if found >= 0:
            self._offset = found + len(value)

    def before_codegen(self, node: cst.CSTNode) -> None:
        self._starts.append(self._offset)

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.ranges.setdefault(node, (self._starts.pop(), self._offset))

    def record_syntactic_position(
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> _TextFollower:
        self._recording.append((node, self._offset, start_node, end_node))
        return self

    def __enter__(self) -> None:
        return None

    def __exit__(self, *_: object) -> None:
        node, start, start_node, end_node = self._recording.pop()
        self.ranges[node] = (
            start if start_node is None else self.ranges[start_node][0],
            self._offset if end_node is None else self.ranges[end_node][1],
        )
