"""The `full` and `concise` formats. They are styled; whoever prints them strips the styles if need be."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from click import style

from tf_lint.finding import Finding
from tf_lint.report.escaping import printable
from tf_lint.report.places import point_of, remarks
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import SourceFile, read_source
from tf_lint.source.stack import on_big_stack
from tf_lint.source.workspace import Workspace

_COLOURS = {"error": "red", "warning": "yellow"}
_MAX_ROWS = 4
_MAX_COLUMNS = 160
_TAB = "    "


class Excerpts:
    """Reads the lines that findings point at."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        self._workspace = workspace or Workspace()
        self._last: SourceFile | None = None

    def lines(self, finding: Finding) -> list[str]:
        path = Path(finding.filename)
        if self._last is None or self._last.path != path:
            self._last = on_big_stack(lambda: self._read(path))
        return self._last.written_lines(finding.cell) if self._last.text or self._last.notebook else []

    def _read(self, path: Path) -> SourceFile:
        try:
            return read_source(path, self._workspace)
        except UnreadableError:
            return SourceFile(path, "")


def render_concise(findings: Sequence[Finding]) -> str:
    return "".join(_headline(finding) + "\n" for finding in findings)


def render_full(findings: Sequence[Finding], excerpts: Excerpts | None = None) -> str:
    excerpts = excerpts or Excerpts()
    return "".join(render_finding(finding, excerpts) + "\n" for finding in findings)


def render_finding(finding: Finding, excerpts: Excerpts, extra: Sequence[tuple[str, str]] = ()) -> str:
    """One finding with its excerpt and notes, and then each `(label, text)` of `extra`."""
    width = max(2, len(str(finding.end_location.row)))

    def margin(left: object = "", mark: str = "|") -> str:
        return style(f"{left:>{width}} {mark}", fg="blue", bold=True)

    lines = [_headline(finding)]
    written = excerpts.lines(finding)
    first, last = finding.location.row, min(finding.end_location.row, len(written))
    if first <= last:
        lines.append(margin())
    for row in range(first, min(last + 1, first + _MAX_ROWS)):
        line = written[row - 1]
        start = finding.location.column - 1 if row == first else len(line) - len(line.lstrip())
        end = finding.end_location.column - 1 if row == last else len(line.rstrip())
        shown, offset, length = _layout(line, start, end)
        lines.append(f"{margin(row)} {shown}".rstrip())
        if length or row == first:
            carets = style("^" * max(length, 1), fg=_COLOURS[finding.severity], bold=True)
            lines.append(f"{margin()} {' ' * offset}{carets}")
    if last >= first + _MAX_ROWS:
        lines.append(f"{margin()} ...")
    for label, text in [*remarks(finding), *((label, printable(text)) for label, text in extra)]:
        lines.append(f"{margin(mark='=')} {style(label, bold=True)}: {text}")
    return "".join(line + "\n" for line in lines)


def _headline(finding: Finding) -> str:
    code = style(finding.code, fg=_COLOURS[finding.severity], bold=True)
    return f"{style(point_of(finding), bold=True)}: {code} {printable(finding.message)}"


def _layout(line: str, start: int, end: int) -> tuple[str, int, int]:
    """The line as shown, and the terminal cells before and under the marked part."""
    before, marked, after = line[:start], line[start:end], line[max(start, end) :]
    if len(line) > _MAX_COLUMNS:
        context = _MAX_COLUMNS // 4
        before = before if len(before) <= context else "..." + before[-context:]
        after = after if len(after) <= context else after[:context] + "..."
        if len(marked) > 2 * context:
            marked, after = marked[: 2 * context], "..."
    before, marked, after = (printable(part.replace("\t", _TAB)) for part in (before, marked, after))
    return before + marked + after, _cells(before), _cells(marked)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
