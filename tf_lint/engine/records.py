"""What goes into the check of one file, and what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tf_lint.analysis.options import AnalysisOptions
from tf_lint.config.selection import UNREADABLE_FILE
from tf_lint.detections import Detection, SkippedCode, TracedFunction
from tf_lint.finding import Finding, Fix, Position, Span
from tf_lint.rules import all_rules
from tf_lint.source.errors import UnreadableError
from tf_lint.source.noqa import Noqa


@dataclass(frozen=True)
class Target:
    path: Path
    options: AnalysisOptions
    lists_traced: bool = False
    lists_skips: bool = False
    is_valid_python: bool = False
    """The caller, flake8, has checked its syntax already."""


@dataclass(frozen=True)
class FileReport:
    """All that was seen from one file, before selection and suppression."""

    detections: tuple[Detection, ...] = ()
    noqas: tuple[Noqa, ...] = ()
    """The file's own, and those of each helper's file that has a detection."""
    traced: tuple[TracedFunction, ...] = ()
    skipped: tuple[SkippedCode, ...] = ()
    dependencies: tuple[str, ...] = ()
    digest: str = ""
    """Of the content that was checked. Empty if the report must not be reused."""
    old_release: str = ""
    """The release before Keras 3 that the file was checked for and why, if that had a bearing."""
    companions: tuple[str, ...] = ()
    """The packages built on Keras 2 that the file imports."""
    is_caller: bool = False
    """The file was walked only for what it brings about in the files being checked."""

    @property
    def is_complete(self) -> bool:
        """Whether every cell and function of the file was checked."""
        return all(detection.finding.code != UNREADABLE_FILE for detection in self.detections)


def without_callers(reports: Mapping[Path, FileReport]) -> dict[Path, FileReport]:
    return {path: report for path, report in reports.items() if not report.is_caller}


def engine_finding(code: str, message: str, span: Span, help: str | None, fix: Fix | None = None) -> Finding:
    """A finding that no walk makes: the engine's own, or one that a run has shown."""
    rule = all_rules()[code]
    return Finding(
        code,
        rule.name,
        message,
        rule.severity,
        span.filename,
        span.location,
        span.end_location,
        span.cell,
        fix,
        help,
    )


def unreadable(path: Path, error: UnreadableError, help: str | None = None) -> Detection:
    start = error.position
    span = Span(str(path), start, Position(start.row, start.column + 1), error.cell)
    message = f"{error.subject} not checked: {error}"
    return Detection(engine_finding(UNREADABLE_FILE, message, span, help), None)


def failed(path: Path, cause: str) -> FileReport:
    """The report of a file on which tf-lint itself failed."""
    help = (
        "this is a fault in tf-lint: please report it with the file, and exclude the file until it is mended"
    )
    return FileReport((unreadable(path, UnreadableError(cause), help),))
