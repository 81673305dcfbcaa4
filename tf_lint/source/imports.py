"""The import statements of a file, read without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf_lint.source.decoding import Content, decode_python, decode_utf8, with_line_feeds
from tf_lint.source.file import is_notebook
from tf_lint.source.lexing import COMMENT, STRING, logical_line_end

_PROSE = re.compile(rf"{STRING}|{COMMENT}|\\\n")
_STATEMENT = re.compile(
    r"\b(?:from\b(?P<dots>[. \t]*)(?P<module>[\w.]*)[ \t]*\b)?import\b[ \t]*(?P<names>\([^()]*\)|[^\n;]*)"
)
_BY_NAME = re.compile(r"""\b(?:import_module|importorskip)\(\s*["'](\w[\w.]*)["']""")


class Import(NamedTuple):
    """One name of an import statement: `from <level dots><module> import <member>`, or a whole module."""

    level: int
    module: str
    member: str = ""


def imports_in(path: Path, content: Content) -> frozenset[Import]:
    """Raises `UnreadableError`. Code that does not parse still has its imports."""
    if is_notebook(path):
        from tf_lint.source.notebook import python_cells

        texts = list(python_cells(decode_utf8(content)[0]).values())
    else:
        texts = [decode_python(content)[0]]
    return frozenset(each for text in texts for each in _imports_in_code(with_line_feeds(text)))


def _imports_in_code(text: str) -> Iterator[Import]:
    yield from (Import(0, name) for name in _BY_NAME.findall(text))
    yield from import_statements(text)


def import_statements(text: str) -> Iterator[Import]:
    """Yields what the `import` statements of some Python code name, in their order."""
    top = text[: logical_line_end(text, text.rfind("import"))]  # mostly a small part of the file
    for dots, module, names in _STATEMENT.findall(_PROSE.sub(" ", top)):
        for name, *alias in filter(None, map(str.split, names.strip("()").split(","))):
            if dots:
                yield Import(dots.count("."), module, name)
            elif alias:
                yield Import(0, name)
            else:  # `import a.b` also gives the file all that `a` has
                parts = name.split(".")
                yield from (Import(0, ".".join(parts[: end + 1])) for end in range(len(parts)))
