"""Between our records and the protocol's."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from lsprotocol import types

from tf_lint.lsp.records import TRACED, Mark, Place
from tf_lint.lsp.text import Change, Point

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def declares(capabilities: types.ClientCapabilities, dotted_name: str) -> bool:
    try:
        return bool(attrgetter(dotted_name)(capabilities))
    except AttributeError:  # a group that the editor left out is `None`
        return False


def point_of(position: types.Position) -> Point:
    return Point(position.line, position.character)


def range_of(stretch: Place | Change) -> types.Range:
    return types.Range(types.Position(*stretch.start), types.Position(*stretch.end))


def touches(mark: Mark, stretch: types.Range) -> bool:
    return mark.place.start <= point_of(stretch.end) and point_of(stretch.start) <= mark.place.end


def diagnostics(marks: Iterable[Mark]) -> list[types.Diagnostic]:
    return [
        types.Diagnostic(
            range_of(mark.place),
            mark.message,
            severity=_SEVERITIES[mark.severity],
            code=mark.code,
            source="tf-lint",
            tags=[types.DiagnosticTag.Unnecessary] if mark.code == "TF002" else None,
            related_information=[
                types.DiagnosticRelatedInformation(types.Location(place.uri, range_of(place)), message)
                for place, message in mark.notes
            ],
        )
        for mark in marks
        if mark.severity
    ]


def hints(marks: Iterable[Mark]) -> list[types.InlayHint]:
    return [
        types.InlayHint(types.Position(*mark.place.end), "traced", tooltip=mark.message, padding_left=True)
        for mark in marks
        if mark.code == TRACED
    ]
