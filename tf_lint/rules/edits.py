"""The edits that fixes are made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tf_lint.analysis.site import CallSite, Site, WrittenArgument
from tf_lint.finding import Applicability

Edge = tuple[Site, Literal["start", "end"]]


@dataclass(frozen=True)
class TextEdit:
    """Replaces the text from an edge of one place to an edge of another."""

    content: str
    start: Edge
    end: Edge


@dataclass(frozen=True)
class Suggestion:
    message: str
    applicability: Applicability
    edits: Sequence[TextEdit]


def replace(site: Site, content: str) -> list[TextEdit]:
    return [TextEdit(content, (site, "start"), (site, "end"))]


def prefix(site: Site, content: str) -> list[TextEdit]:
    return [TextEdit(content, (site, "start"), (site, "start"))]


def wrap(site: Site, function: str) -> list[TextEdit]:
    """`x` becomes `function(x)`."""
    return [*prefix(site, f"{function}("), TextEdit(")", (site, "end"), (site, "end"))]


def assign_in_place(statement: Site, target: Site, value: str) -> list[TextEdit]:
    """`target = ...` becomes `target.assign(value)`. No edits if the statement has other targets too."""
    assignment = statement.as_assignment()
    is_only_target = assignment is not None and assignment.targets == (target,)
    return replace(statement, f"{target.code}.assign({value})") if is_only_target else []


def rename_keyword(argument: WrittenArgument, name: str) -> list[TextEdit]:
    return replace(argument.keyword, name) if argument.keyword else []


def remove_argument(call: CallSite, argument: WrittenArgument) -> list[TextEdit]:
    """With one of its commas. No edits where a star or a parenthesis hides where a neighbour begins."""
    if any(other.value.is_parenthesized or other.is_starred for other in call.arguments):
        return []
    position = call.arguments.index(argument)
    before, after = call.arguments[:position], call.arguments[position + 1 :]
    start: Edge = argument.keyword or argument.value, "start"
    if after:
        return [TextEdit("", start, (after[0].keyword or after[0].value, "start"))]
    if before:
        return [TextEdit("", (before[-1].value, "end"), (argument.value, "end"))]
    return [] if argument.has_comma else [TextEdit("", start, (argument.value, "end"))]
