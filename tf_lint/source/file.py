"""A file's Python text, with its tree and positions made on demand."""

from __future__ import annotations

from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from tf_lint.finding import Position, Span
from tf_lint.source.broken_functions import (
    BrokenFunction,
    find_broken_functions,
    isolate_error,
    original_offset,
    refuse_widespread,
    with_whole_headers,
)
from tf_lint.source.cell_scripts import cells_as_python, has_cells
from tf_lint.source.decoding import Content, decode_python, decode_utf8, with_line_feeds
from tf_lint.source.disk import digest
from tf_lint.source.errors import UnreadableError
from tf_lint.source.parsing import parse, parse_around, parse_lazily
from tf_lint.source.workspace import Workspace

if TYPE_CHECKING:
    import libcst as cst

    from tf_lint.source.index import TreeIndex
    from tf_lint.source.notebook import Notebook
    from tf_lint.source.offsets import Offsets
    from tf_lint.source.outline import LazyBody

__all__ = ["SourceFile", "UnreadableError", "is_notebook", "load_source", "read_source"]


class SourceFile:
    def __init__(self, path: Path, text: str, notebook: Notebook | None = None, digest: str = "") -> None:
        self.path = path
        self._written = with_line_feeds(text.removeprefix("\ufeff"))
        self.has_cells = notebook is not None or has_cells(self._written)
        self.text = cells_as_python(self._written) if self.has_cells and not notebook else self._written
        self.notebook = notebook
        self.digest = digest
        """Of the file's content, before decoding."""
        self._bodies: list[LazyBody] = []
        self._earlier_bodies: list[LazyBody] | None = None

    def succeed(self, earlier: SourceFile) -> None:
        """Takes the place of an earlier version, so that only the edited functions are parsed again."""
        self._earlier_bodies = earlier._bodies or earlier._earlier_bodies or []

    @cached_property
    def tree(self) -> cst.Module:
        """Raises `UnreadableError` for a syntax error outside functions. A broken function has no body."""
        text, places = with_whole_headers(self.text, self.broken_functions)
        try:
            tree, self._bodies = parse_around(text, places) if places else parse_lazily(text)
        except UnreadableError as error:
            raise self._placed(error) from error
        if self._earlier_bodies:
            from tf_lint.source.outline import reuse_trees

            reuse_trees(self._bodies, self._earlier_bodies)
            self._earlier_bodies = []
        return tree

    @cached_property
    def index(self) -> TreeIndex:
        from tf_lint.source.index import TreeIndex

        return TreeIndex(self.tree)

    @property
    def broken_functions(self) -> tuple[BrokenFunction, ...]:
        """Raises `UnreadableError` for a syntax error outside functions. Valid code needs no LibCST."""
        if isinstance(self._syntax, UnreadableError):
            raise self._syntax.with_traceback(None)
        return self._syntax

    def syntax_errors(self) -> list[UnreadableError]:
        """Of single cells and functions. Raises `UnreadableError` if the whole file must go unchecked."""
        errors = [function.error for function in self.broken_functions]
        if self.notebook:
            return [*self.notebook.broken_cells, *errors]
        refuse_widespread(errors)
        return errors

    def parse_fully(self) -> list[UnreadableError]:
        """Quicker than parsing each function, when all will be read. Raises `UnreadableError` as `tree` does.

        Returns an error for each function that is valid Python, but that LibCST refuses.
        """
        if not ({"tree", "_syntax"} & vars(self).keys() or self._earlier_bodies is not None or self.notebook):
            with suppress(UnreadableError):
                self.tree, self._syntax = parse(self.text), ()  # which spares the check of its syntax
                return []
        if self.broken_functions:
            return []
        if "tree" in vars(self) or self._earlier_bodies is not None:
            _ = self.tree
            if all(body.own_tree for body in self._bodies):
                return []
        try:
            self.tree, self._bodies = parse(self.text), []
        except UnreadableError as error:
            return self._refused_functions(error)
        for outdated in ("_offsets", "index"):
            vars(self).pop(outdated, None)
        return []

    def span(self, node: cst.CSTNode) -> Span:
        """Where a node stands, without its own parentheses. It costs a pass over the code above the node."""
        return self.span_between(*self.edges(node))

    def code(self, node: cst.CSTNode) -> str:
        """The text that `span` covers."""
        start, end = self.edges(node)
        return self.text[start:end]

    def edges(self, node: cst.CSTNode) -> tuple[int, int]:
        """The offsets in `text` of what `span` covers."""
        start, end = self._offsets.of(node)
        return original_offset(start, self.broken_functions), original_offset(end, self.broken_functions)

    def span_between(self, start: int, end: int) -> Span:
        """Where the text between two offsets stands."""
        cell, location = self._in_cell(self._position(start))
        end_cell, end_location = self._in_cell(self._position(end))
        return Span(str(self.path), location, end_location if end_cell == cell else location, cell)

    def written_lines(self, cell: int | None) -> list[str]:
        """The lines of the file, or of one cell, as the user sees them."""
        if self.notebook is None:
            return self._lines
        return with_line_feeds(self.notebook.cells.get(cell or 0, "")).split("\n")

    @cached_property
    def _syntax(self) -> tuple[BrokenFunction, ...] | UnreadableError:
        """The error is kept too, since every file that imports this one asks again."""
        try:
            return self.notebook.broken_functions if self.notebook else find_broken_functions(self.text)
        except UnreadableError as error:
            return error

    @cached_property
    def _offsets(self) -> Offsets:
        from tf_lint.source.offsets import Offsets

        return Offsets(self.tree, with_whole_headers(self.text, self.broken_functions)[0], self._bodies)

    @cached_property
    def _lines(self) -> list[str]:
        return self._written.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def _refused_functions(self, error: UnreadableError) -> list[UnreadableError]:
        try:
            return [self._placed(function.error) for function in isolate_error(self.text, error)]
        except UnreadableError:
            raise self._placed(error) from error

    def _placed(self, error: UnreadableError) -> UnreadableError:
        cell, position = self._in_cell(error.position)
        return UnreadableError(str(error), position, cell, error.subject)

    def _position(self, offset: int) -> Position:
        row = bisect_right(self._line_starts, offset)
        return Position(row, offset - self._line_starts[row - 1] + 1)

    def _in_cell(self, position: Position) -> tuple[int | None, Position]:
        if self.notebook is None or not self.notebook.origins:
            return None, position
        origin = self.notebook.origins[min(position.row, len(self.notebook.origins)) - 1]
        return origin.cell, Position(origin.row, position.column + origin.removed_indent)


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def load_source(path: Path, content: Content) -> SourceFile:
    """Raises `UnreadableError` if the content cannot be decoded."""
    if is_notebook(path):
        from tf_lint.source.notebook import parse_notebook

        notebook = parse_notebook(decode_utf8(content)[0])
        return SourceFile(path, notebook.text, notebook, digest(content))
    return SourceFile(path, decode_python(content)[0], digest=digest(content))


def read_source(path: Path, workspace: Workspace) -> SourceFile:
    """Raises `UnreadableError` if the file cannot be read or decoded."""
    return load_source(path, workspace.read(path))
