"""Text as the protocol addresses it, and the changes between two texts.

pygls has a class for this, but it also ends a line at a form feed or U+2028, and so loses step with
the editor.
"""

from __future__ import annotations

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from operator import eq
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_CHARACTER = re.compile(r"\r\n|.", re.DOTALL)  # no position lies within a CRLF
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Point(NamedTuple):
    """Both count from 0, and `character` in the units that the editor chose."""

    line: int
    character: int


class Change(NamedTuple):
    start: Point
    end: Point
    new: str


@dataclass(frozen=True)
class Text:
    string: str
    encoding: str
    """Whose units a `Point` counts."""

    @cached_property
    def lines(self) -> list[str]:
        """With their endings. The last has none, and may be empty."""
        ended = max(self.string.rfind("\n"), self.string.rfind("\r")) + 1
        return [*_LINE.findall(self.string, 0, ended), self.string[ended:]]

    def line(self, number: int) -> str:
        return self.lines[number].rstrip("\r\n") if number < len(self.lines) else ""

    def point(self, line: int, column: int) -> Point:
        """`column` is in code points. A place beyond the end is the end."""
        if line >= len(self.lines):
            line, column = len(self.lines) - 1, len(self.lines[-1])
        return Point(line, self._width(self.line(line)[:column]))

    def column(self, point: Point) -> int:
        """In code points."""
        line = self.line(point.line)
        if line.isascii():
            return min(point.character, len(line))
        return bisect_right(list(accumulate(map(self._width, line))), point.character)

    def offset(self, point: Point) -> int:
        return sum(map(len, self.lines[: point.line])) + self.column(point)

    def after(self, change: Change) -> Text:
        start, end = sorted((self.offset(change.start), self.offset(change.end)))
        return Text(self.string[:start] + change.new + self.string[end:], self.encoding)

    def end_of(self, inserted: str, start: Point) -> Point:
        lines = Text(inserted, self.encoding).lines
        before = start.character if len(lines) == 1 else 0
        return Point(start.line + len(lines) - 1, before + self._width(lines[-1]))

    def changes_to(self, other: Text) -> list[Change]:
        """Small ones, in reading order, so that cursors and marks stay where they are."""
        changes = []
        for line, old, new in _differing_lines(self.lines, other.lines):
            head, removed, added = _without_common_ends(_CHARACTER.findall(old), _CHARACTER.findall(new))
            start = self.end_of("".join(head), Point(line, 0))
            changes.append(Change(start, self.end_of("".join(removed), start), "".join(added)))
        return changes

    def _width(self, string: str) -> int:
        codec, size = _CODECS[self.encoding]
        return len(string.encode(codec, "surrogatepass")) // size


def _differing_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The first line of each stretch that differs, and its old and new text."""
    head, old, new = _without_common_ends(old, new)
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag == "replace" and end - start == new_end - new_start:
            for step in range(end - start):
                yield len(head) + start + step, old[start + step], new[new_start + step]
        elif tag != "equal":
            yield len(head) + start, "".join(old[start:end]), "".join(new[new_start:new_end])


def _without_common_ends(
    old: Sequence[str], new: Sequence[str]
) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
    """What both begin with, and the middle of each."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    return old[:head], old[head : len(old) - tail], new[head : len(new) - tail]


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
