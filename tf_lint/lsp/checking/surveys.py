"""Checking the file of a request, alone or with its callers."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tf_lint.config.selection import UNREADABLE_FILE
from tf_lint.detections import TracedFunction
from tf_lint.engine.linter import Reports
from tf_lint.engine.records import Target
from tf_lint.finding import Finding, Position, Span
from tf_lint.lsp.checking.places import Places
from tf_lint.lsp.checking.session import Session
from tf_lint.lsp.records import NOQA, TRACED, Mark, Survey
from tf_lint.report.escaping import printable
from tf_lint.rules import all_rules

_TURN_SECONDS = 0.3

_Causes = dict[tuple[str, int | None, Position], set[Path]]


def alone(session: Session) -> Survey:
    return _survey(session, (), None)


def with_callers(session: Session, first: Collection[Path]) -> Survey:
    """Checks callers for one short turn, so that findings show early and a request for a fix gets in."""
    linter, request = session.linter, session.request
    if session.is_excluded:
        return _survey(session, (), None)

    def urgency(caller: Path) -> tuple[bool, bool, bool, Path]:
        return caller not in first, caller not in request.files, caller.parent != request.path.parent, caller

    callers = [linter.target(caller) for caller in sorted(session.callers(), key=urgency)]
    waiting = [target for target in callers if not linter.has_report(target)]
    deadline = time.monotonic() + _TURN_SECONDS
    while waiting and time.monotonic() < deadline:
        linter.check([waiting.pop(0)])
    pending = frozenset(target.path for target in waiting)
    return _survey(session, [each for each in callers if each.path not in pending], pending)


def findings_here(session: Session, reports: Reports, knows_callers: bool) -> list[Finding]:
    session.linter.knows_callers = knows_callers
    return [each for each in session.linter.findings(reports) if each.filename == str(session.request.path)]


def _survey(session: Session, callers: Sequence[Target], pending: frozenset[Path] | None) -> Survey:
    path, places = session.request.path, Places(session)
    if session.is_excluded or not session.request.files[path].texts:
        return Survey(complaints=frozenset(session.configuration.complaints))
    settings = session.configuration.settings(path.parent)
    target = session.linter.target(path)
    own = session.linter.check([target])
    marks = list(_marks(session, places, own, knows_callers=False))
    if pending is not None:
        reports = session.linter.check([target], callers)
        marks = _with_roles(marks, list(_marks(session, places, reports, knows_callers=not pending)))
    errors = [each.finding for each in own[path].detections if each.finding.code == UNREADABLE_FILE]
    broken = {
        f"{places.place(each).uri} {each.message.partition(':')[0]}": places.place(each) for each in errors
    }
    return Survey(
        tuple(marks),
        broken,
        frozenset([TRACED, NOQA, *(code for code in all_rules() if settings.reports(code, path))]),
        pending,
        settings.unsafe_fixes,
        settings.baseline,
        frozenset(session.configuration.complaints),
    )


def _with_roles(own: list[Mark], with_callers: list[Mark]) -> list[Mark]:
    by_itself, in_all = ({mark.identity for mark in marks} for marks in (own, with_callers))
    return [
        *(mark if mark.identity in in_all else replace(mark, role="overruled by callers") for mark in own),
        *(replace(mark, role="from callers") for mark in with_callers if mark.identity not in by_itself),
    ]


def _marks(session: Session, places: Places, reports: Reports, knows_callers: bool) -> Iterator[Mark]:
    path, revision = session.request.path, session.request.revision
    real = os.path.realpath(path)

    def is_here(span: Finding | Span) -> bool:
        home: str = session.linter.workspace.remember(os.path.realpath, span.filename)
        return home == real

    def mark(code: str, span: Finding | Span, message: str = "") -> Mark:
        callers = frozenset(causes[code, span.cell, span.location] - {path})
        span = replace(span, filename=str(path))
        return Mark(code, places.place(span), places.first_line(span), revision, message, causes=callers)

    causes: _Causes = defaultdict(set)
    traced: dict[tuple[int | None, Position], TracedFunction] = {}
    for source, report in reports.items():
        for finding in (each.finding for each in report.detections if is_here(each.finding)):
            causes[finding.code, finding.cell, finding.location].add(source)
        for function in (each for each in report.traced if is_here(each.span)):
            causes[TRACED, function.span.cell, function.span.location].add(source)
            traced.setdefault((function.span.cell, function.span.location), function)
    for finding in findings_here(session, reports, knows_callers):
        lines = [finding.message, *([f"help: {finding.help}"] if finding.help else [])]
        yield replace(
            mark(finding.code, finding, "\n".join(map(printable, lines))),
            severity=finding.severity,
            notes=tuple(map(places.note, finding.notes)),
            fix=finding.fix.applicability if finding.fix else None,
        )
    yield from (mark(TRACED, function.span, printable(function.reason)) for function in traced.values())
    yield from (mark(NOQA, noqa.span) for noqa in reports[path].noqas if is_here(noqa.span))
