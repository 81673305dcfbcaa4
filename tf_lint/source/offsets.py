"""Where the nodes of a tree stand in the text that it was parsed from.

LibCST's `PositionProvider` is slow, so this follows its code generator through the text, and only as far
as the node asked for. That generator is private, so each answer is checked, and the provider is the fallback.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, cast

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tf_lint.source.outline import LazyBody

_BLANKS = re.compile(r"(?:[ \t\f]|\\\n)*")
_LAYOUT = re.compile(r"[\s\\]+")
_VISIBLE = re.compile(r"[^\s\\]")


class Offsets:
    def __init__(self, tree: cst.Module, text: str, bodies: Sequence[LazyBody]) -> None:
        self._outline = Search(tree, text)
        self._bodies = bodies

    def of(self, node: cst.CSTNode) -> tuple[int, int]:
        """The start and the end, without the node's own parentheses."""
        if found := self._outline.find(node):
            return found
        for body in self._bodies:
            if body.is_parsed and body.own_tree:
                body.search = body.search or Search(body.own_tree, body.own_text)
                if found := body.search.find(node):
                    return body.own_start + found[0], body.own_start + found[1]
        raise LookupError(f"this {type(node).__name__} is not part of the file")


class Search:
    """The places of the nodes of one tree."""

    def __init__(self, tree: cst.Module, text: str) -> None:
        self._tree = tree
        self._text = text
        self._found: dict[cst.CSTNode, tuple[int, int]] = {tree: (0, len(text))}
        self._follower = _TextFollower(tree, text)
        self._unread: Iterator[cst.CSTNode] = iter([*tree.header, *tree.body, *tree.footer])
        self._trusts_follower = True

    def find(self, node: cst.CSTNode) -> tuple[int, int] | None:
        """None if the node is not in this tree."""
        if node not in self._found and (place := self._locate(node)):
            self._found[node] = place
        return self._found.get(node)

    def _locate(self, node: cst.CSTNode) -> tuple[int, int] | None:
        if self._trusts_follower:
            try:
                place = self._follow_to(node)
                if self._holds(place, node) if place else self._has_followed_everything():
                    return place
            except Exception:  # any error can come of a change in LibCST's private interface
                pass
            self._trusts_follower = False
        return self._provider.find(node)

    def _follow_to(self, node: cst.CSTNode) -> tuple[int, int] | None:
        while node not in self._follower.ranges:
            statement = next(self._unread, None)
            if statement is None:
                return None
            statement._codegen(cast(Any, self._follower))
        start, end = self._follower.ranges[node]
        return min(_skip_blanks(self._text, start), end), end

    def _has_followed_everything(self) -> bool:
        return all(statement in self._follower.ranges for statement in self._tree.body)

    def _holds(self, place: tuple[int, int], node: cst.CSTNode) -> bool:
        """Whether the text there is the node's code, which may add parentheses, comments or decorators."""
        written = _LAYOUT.sub("", self._text[place[0] : place[1]])
        generated = _LAYOUT.sub("", self._tree.code_for_node(node))
        if isinstance(node, cst.BaseExpression) and not node.lpar:
            return written == generated
        return written in generated if written else not generated

    @cached_property
    def _provider(self) -> _ProvidedPlaces:
        return _ProvidedPlaces(self._tree, self._text)


class _ProvidedPlaces:
    """Places from `PositionProvider`.

    It counts in regenerated code, which can lack white space of the original. The visible characters of
    the two are the same, so those carry a place from one to the other.
    """

    def __init__(self, tree: cst.Module, text: str) -> None:
        code = tree.code
        self._ranges = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
        self._line_starts = list(accumulate((len(line) + 1 for line in code.split("\n")), initial=0))
        self._visible_in_code = [match.start() for match in _VISIBLE.finditer(code)]
        self._visible_in_text = [*(match.start() for match in _VISIBLE.finditer(text)), len(text)]

    def find(self, node: cst.CSTNode) -> tuple[int, int] | None:
        if node not in self._ranges:
            return None
        first, after_last = (
            bisect_left(self._visible_in_code, self._line_starts[position.line - 1] + position.column)
            for position in (self._ranges[node].start, self._ranges[node].end)
        )
        start = self._visible_in_text[first]
        return start, self._visible_in_text[after_last - 1] + 1 if after_last > first else start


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
