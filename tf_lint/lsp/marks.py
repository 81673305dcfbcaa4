"""What a document shows between checks: marks move with edits, and outlast code that does not parse."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from tf_lint.lsp.records import Mark, Place, Survey
from tf_lint.lsp.text import Point


def moved(marks: Iterable[Mark], old: Place, new_end: Point) -> Iterator[Mark]:
    """After the text at `old` was replaced by some that ends at `new_end`. A mark goes with its text."""

    def shifted(point: Point) -> Point:
        if point.line == old.end.line:
            return Point(new_end.line, new_end.character + point.character - old.end.character)
        return Point(point.line + new_end.line - old.end.line, point.character)

    def move(place: Place) -> Place:
        if place.uri != old.uri or place.end <= old.start:
            return place
        start = place.start if place.start < old.start else shifted(max(place.start, old.end))
        return Place(place.uri, start, max(start, shifted(place.end) if place.end > old.end else old.start))

    for mark in marks:
        place, notes = move(mark.place), tuple((move(note), message) for note, message in mark.notes)
        if place.start < place.end:
            yield replace(mark, place=place, notes=notes)


def updated(marks: Sequence[Mark], survey: Survey, may_be_hidden: Callable[[Mark], bool]) -> list[Mark]:
    """The survey's marks, and the earlier ones on which it cannot judge."""
    waiting = [mark for mark in marks if _waits_for_callers(mark, survey)]
    overruled = {mark.identity for mark in waiting if mark.role == "overruled by callers"}
    fresh = [mark for mark in survey.marks if mark.identity not in overruled]
    known = {mark.identity for mark in fresh}
    kept = [
        mark
        for mark in marks
        if mark.identity not in known
        and mark.code in survey.selected
        and (_waits_for_callers(mark, survey) or may_be_hidden(mark))
    ]
    return sorted([*fresh, *kept], key=lambda mark: (mark.place, mark.code, mark.message))


def _waits_for_callers(mark: Mark, survey: Survey) -> bool:
    if mark.role == "own":
        return False
    return survey.pending is None or bool(survey.pending & mark.causes if mark.causes else survey.pending)
