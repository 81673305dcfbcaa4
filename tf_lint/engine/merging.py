"""Turning the reports of all files into one sorted list: placing, suppressing and de-duplicating findings."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tf_lint.config.configuration import Configuration
from tf_lint.config.selection import DEBUG_MODE, UNREADABLE_FILE
from tf_lint.detections import Detection, SkippedCode, TracedFunction
from tf_lint.engine.records import FileReport, without_callers
from tf_lint.finding import Finding, Note, Position, Span
from tf_lint.source.noqa import Noqa

_Line = tuple[str, str, int | None, int]
"""A code, with a file, a cell and a row."""


def merge(
    reports: Mapping[Path, FileReport],
    configuration: Configuration,
    honour_noqa: bool,
    at_helpers: bool,
    with_withheld: bool = False,
) -> list[Finding]:
    """Unless `at_helpers`, a finding in a file that was not checked moves to the call that leads there."""
    checked = {os.path.realpath(path): path for path in without_callers(reports)}
    findings: dict[object, Finding] = {}
    # A finding may be seen from its own file and from importers. Its own file wins, so that its notes do
    # not depend on what else was checked.
    sightings = [(path, *sighting) for path in sorted(reports) for sighting in with_noqas(reports[path])]
    sightings = [sighting for sighting in sightings if with_withheld or not sighting[1].is_withheld]
    eager_by_mistake = {
        path
        for path, detection, noqas in sightings
        if detection.finding.code == DEBUG_MODE
        and not (noqas and honour_noqa)
        and configuration.settings(path.parent).reports(DEBUG_MODE, path)
    }
    taken = {
        line
        for _, each, _ in sightings
        if not each.is_behind_eager_mode
        for line in _lines(each.finding.code, each.finding)
    }
    in_sight = {
        _place(each.finding) for path, each, _ in sightings if each.via and not reports[path].is_caller
    }
    for path, detection, noqas in sorted(sightings, key=lambda sighting: sighting[1].via is not None):
        finding, via = detection.finding, detection.via
        if (noqas and honour_noqa) or (detection.is_behind_eager_mode and path not in eager_by_mistake):
            continue
        if any(line in taken for code in detection.yields_to for line in _lines(code, finding)):
            continue
        home = checked.get(os.path.realpath(finding.filename)) if via else path
        is_caller = reports[path].is_caller
        if is_caller and not (via and home):
            # The mistake may be a checked file's call to a third one. No fix: that file was not named.
            is_on_the_way = any(os.path.realpath(note.filename) in checked for note in finding.notes)
            if not (via and is_on_the_way) or _place(finding) in in_sight:
                continue
            finding = replace(finding, fix=None)
        settings = configuration.settings((home or path).parent)
        # The report of a rule that crashed has that rule as its subject, and goes where the rule is wanted.
        codes = (
            {finding.code, finding.subject or finding.code}
            if finding.code == UNREADABLE_FILE
            else {finding.code}
        )
        if not all(settings.reports(code, home or Path(finding.filename)) for code in codes):
            continue
        key = (finding.code, finding.cell, finding.location, finding.end_location, finding.subject)
        if home or at_helpers or is_caller:
            filename = str(home or finding.filename)
            findings.setdefault((filename, key), replace(finding, filename=filename))
        elif via and settings.reports(finding.code, path):
            findings.setdefault((finding.filename, key, path), _moved_to_call(finding, via))
    return list(findings.values())


def withheld_findings(
    reports: Mapping[Path, FileReport], configuration: Configuration, honour_noqa: bool
) -> list[Finding]:
    """Returns the further findings that a check for the newest release would give."""
    if not any(detection.is_withheld for report in reports.values() for detection in report.detections):
        return []
    shown, every = (merge(reports, configuration, honour_noqa, False, each) for each in (False, True))
    taken = set(map(_place, shown))
    return [finding for finding in every if _place(finding) not in taken]


def _lines(code: str, finding: Finding) -> list[_Line]:
    """All that it covers, so that a formatter which splits a line brings no second finding to light."""
    file, rows = os.path.realpath(finding.filename), range(finding.location.row, finding.end_location.row + 1)
    return [(code, file, finding.cell, row) for row in rows]


def _place(finding: Finding) -> tuple[object, ...]:
    return finding.code, os.path.realpath(finding.filename), finding.cell, finding.location


def with_noqas(report: FileReport) -> Iterator[tuple[Detection, list[Noqa]]]:
    """Each detection, with the comments that suppress it on its own line or on the call that leads there."""
    by_row: dict[tuple[str, int | None], list[Noqa]] = defaultdict(list)
    for noqa in report.noqas:
        for row in [None] if noqa.whole_file else range(noqa.first_row, noqa.span.location.row + 1):
            by_row[noqa.span.filename, row].append(noqa)
    from_below = _moved_comments(report)
    for detection in report.detections:
        code = detection.finding.code
        noqas = []
        for place in _places(detection):
            near = by_row[place.filename, place.location.row] + by_row[place.filename, None]
            covering = [noqa for noqa in near if noqa.covers(code, place.cell, place.location.row)]
            noqas += covering or from_below.get((code, place.filename, place.cell, place.location.row), [])
        yield detection, noqas


def _places(detection: Detection) -> list[Finding | Span]:
    if detection.finding.code == UNREADABLE_FILE:
        return []
    return [detection.finding, detection.via] if detection.via else [detection.finding]


def _moved_comments(report: FileReport) -> dict[_Line, list[Noqa]]:
    """For a code and a line, the nearest comment further down its statement that was written for it.

    When a formatter splits a line, the comment goes with the last piece. One that has a finding beside it is
    taken to be for that alone, unless it follows a closing bracket.
    """
    found = {
        (detection.finding.code, place.filename, place.cell, place.location.row)
        for detection in report.detections
        for place in _places(detection)
    }
    moved: dict[_Line, list[Noqa]] = {}
    for noqa in report.noqas:
        file, cell = noqa.span.filename, noqa.span.cell
        own_rows = range(noqa.first_row, noqa.span.location.row + 1)
        for code in noqa.codes:
            if noqa.follows_bracket or found.isdisjoint((code, file, cell, row) for row in own_rows):
                for row in range(noqa.first_row - noqa.rows_above, noqa.first_row):
                    moved.setdefault((code, file, cell, row), [noqa])
    return moved


def traced_functions(reports: Mapping[Path, FileReport]) -> list[TracedFunction]:
    """Each once, in reading order, with the reason that its own file gives if there is one."""
    checked = set(map(str, without_callers(reports)))
    seen = [
        (function.span.filename != str(path), function)
        for path in sorted(reports)
        for function in reports[path].traced
        if not reports[path].is_caller or function.span.filename in checked
    ]
    by_place: dict[tuple[Path, int, Position], TracedFunction] = {}
    for _, function in sorted(seen, key=lambda sighting: sighting[0]):
        span = function.span
        by_place.setdefault((Path(span.filename), span.cell or 0, span.location), function)
    return [by_place[place] for place in sorted(by_place)]


def skipped_code(reports: Mapping[Path, FileReport]) -> list[SkippedCode]:
    """Each once, in reading order."""
    return sorted(
        {skipped for report in without_callers(reports).values() for skipped in report.skipped},
        key=lambda skipped: (
            Path(skipped.span.filename),
            skipped.span.cell or 0,
            skipped.span.location,
            repr(skipped),
        ),
    )


def reading_order(finding: Finding) -> tuple[object, ...]:
    return Path(finding.filename).parts, finding.cell or 0, finding.location, finding.code, finding.message


def _moved_to_call(finding: Finding, call: Span) -> Finding:
    origin = Note("it happens here", finding.filename, finding.location, finding.end_location, finding.cell)
    return replace(
        finding,
        message=f"{finding.message} (in {os.path.basename(finding.filename)}:{finding.location.row})",
        filename=call.filename,
        location=call.location,
        end_location=call.end_location,
        cell=call.cell,
        fix=None,
        notes=(*finding.notes, origin),
        origin=Span(finding.filename, finding.location, finding.end_location, finding.cell),
    )
