"""Reading `noqa` comments, and the edits that add and remove them. The grammar is ruff's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tf_lint.finding import Edit, Position, Span
from tf_lint.source.broken_functions import without_open_strings
from tf_lint.source.file import SourceFile, UnreadableError
from tf_lint.source.lexing import COMMENT, STRING
from tf_lint.source.statements import Statement, index_at, split_statements

_CODE = r"[A-Z]+[0-9]+\b"
_DIRECTIVE = re.compile(
    rf"#[ \t]*(?P<file>flake8[ \t]*:[ \t]*)?(?i:noqa)"
    rf"(?:[ \t]*:[ \t]*(?P<codes>{_CODE}(?:[, \t]+{_CODE})*)|(?![ \t]*:|[\w-]))"
)
_PIECE = re.compile(rf"{STRING}|(?P<comment>{COMMENT})|\\\n|(?P<end>\n|\Z)")
_CLOSING_BRACKET = re.compile(r"[ \t]*[)\]}]")

Row = tuple[int | None, int]
"""A cell and a row in it."""


@dataclass(frozen=True)
class Noqa:
    span: Span
    first_row: int
    """A string or a backslash can join lines; a comment on the last of them covers all."""
    codes: tuple[str, ...]
    """Empty for a bare directive, which covers every code."""
    whole_file: bool
    removal: Edit
    rows_above: int = 0
    """How many lines of its statement come before `first_row`. A formatter may have moved it from one."""
    follows_bracket: bool = False
    """Its line starts with a closing bracket, which is where a formatter mostly leaves a comment."""

    def covers(self, code: str, cell: int | None, row: int) -> bool:
        on_line = cell == self.span.cell and self.first_row <= row <= self.span.location.row
        return (on_line or self.whole_file) and (not self.codes or code in self.codes)

    def listing(self, codes: Collection[str]) -> Edit:
        """The edit after which the comment lists these codes, or is gone if there are none."""
        if not codes:
            return self.removal
        return Edit(_comment(codes), self.span.location, self.span.end_location)


def find_noqas(source: SourceFile) -> tuple[Noqa, ...]:
    if "noqa" not in source.text.lower():
        return ()
    noqas = [(noqa, line[0]) for line in _joined_lines(source) for noqa in _noqas_on(source, *line)]
    names_ours = any(code.startswith("TF") for noqa, _ in noqas for code in noqa.codes)
    statements = split_statements(source.text) if names_ours else []
    return tuple(_in_statement(noqa, start, source.text, statements) for noqa, start in noqas)


def noqa_edits(source: SourceFile, wanted: Mapping[Row, Collection[str]]) -> list[tuple[int | None, Edit]]:
    """The edits, each with its cell, that suppress the wanted codes, given once for each finding."""
    wanted = _crowds_at_statement_ends(source, wanted)
    edits = []
    for start, comment, end in _joined_lines(source):
        line = source.span_between(start, end)
        rows = range(line.location.row, line.end_location.row + 1)
        codes = sorted({code for row in rows for code in wanted.get((line.cell, row), ())})
        if not codes:
            continue
        listed = [n for n in _noqas_on(source, start, comment, end) if n.codes and not n.whole_file]
        if listed:
            edit = listed[0].listing(dict.fromkeys([*listed[0].codes, *codes]))
        else:
            written = source.written_lines(line.cell)[line.end_location.row - 1]
            code_end = Position(line.end_location.row, len(written.rstrip(" \t")) + 1)
            edit = Edit("  " + _comment(codes), code_end, Position(code_end.row, len(written) + 1))
        edits.append((line.cell, edit))
    return edits


def _in_statement(noqa: Noqa, line_start: int, text: str, statements: Sequence[Statement]) -> Noqa:
    index = index_at(statements, line_start)
    if index < 0 or statements[index].end < line_start:
        return noqa
    return replace(
        noqa,
        rows_above=text.count("\n", statements[index].start, line_start),
        follows_bracket=_CLOSING_BRACKET.match(text, line_start) is not None,
    )


def _crowds_at_statement_ends(
    source: SourceFile, wanted: Mapping[Row, Collection[str]]
) -> Mapping[Row, Collection[str]]:
    """A formatter may part two findings of one code, and a comment would stay with the second alone."""
    crowded = {row for row, codes in wanted.items() if len(set(codes)) < len(codes)}
    last_rows: dict[Row, Row] = {}
    for statement in split_statements(source.text) if crowded else ():
        span = source.span_between(statement.start, statement.end)
        last = span.cell, span.end_location.row
        if last not in wanted:
            last_rows |= {(span.cell, row): last for row in range(span.location.row, last[1])}
    moved: dict[Row, list[str]] = defaultdict(list)
    for row, codes in wanted.items():
        moved[last_rows.get(row, row) if row in crowded else row] += codes
    return moved


def _comment(codes: Collection[str]) -> str:
    return "# noqa: " + ", ".join(codes)


def _joined_lines(source: SourceFile) -> Iterator[tuple[int, int | None, int]]:
    """Offsets of the start, the comment and the end of each run of lines that can hold only one comment."""
    try:
        text = without_open_strings(source.text, source.broken_functions)
    except UnreadableError:
        text = source.text
    start, comment = 0, None
    for piece in _PIECE.finditer(text):
        if piece.lastgroup == "comment":
            comment = piece.start()
        elif piece.lastgroup == "end":
            yield start, comment, piece.start()
            start, comment = piece.end(), None


def _noqas_on(source: SourceFile, start: int, comment: int | None, end: int) -> Iterator[Noqa]:
    if comment is None:
        return
    for directive in _DIRECTIVE.finditer(source.text, comment, end):
        before = source.text[start : directive.start()]
        if directive["file"] and before.strip():
            continue
        # What follows the directive, such as a reason, stays a comment.
        rest = source.text[directive.end() : end].lstrip(" \t,:")
        cut_from = directive.start() if rest else start + len(before.rstrip(" \t"))
        cut = source.span_between(cut_from, end - len(rest))
        yield Noqa(
            span=source.span_between(*directive.span()),
            first_row=source.span_between(start, start).location.row,
            codes=tuple(re.findall(_CODE, directive["codes"] or "")),
            whole_file=bool(directive["file"]),
            removal=Edit("# " if rest and rest[0] != "#" else "", cut.location, cut.end_location),
        )
