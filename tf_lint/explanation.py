"""Turns a rule's report into a finding: its positions, its fix, and why its code is traced."""

from __future__ import annotations

from itertools import pairwise

from tf_lint.analysis.context import Context, Invocation, Loop, Trace
from tf_lint.analysis.objects import Function, definition_of
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import as_str
from tf_lint.finding import Edit, Finding, Fix, Note, Position
from tf_lint.rules.base import Report
from tf_lint.rules.edits import Suggestion

MOST_EAGER_CALLERS = 3


def finding_for(report: Report) -> Finding:
    rule, span = report.rule, report.site.span
    notes = dict.fromkeys([*_path_to(report.context, report.site), *report.notes])
    traced = report.traced or _traced_function(report.context)
    return Finding(
        rule.code,
        rule.name,
        _message(report),
        rule.severity,
        span.filename,
        span.location,
        span.end_location,
        span.cell,
        _fix(report.fix) if report.fix else None,
        report.help,
        tuple(_note(site, message) for site, message in notes),
        traced.heading.span if traced else None,
        report.subject,
        report.assumes,
    )


def _message(report: Report) -> str:
    if presumption := report.context.block("presumed"):
        return f"{report.message} (if a user {as_str(presumption.owner)})"
    return f"{report.message} (once eager mode is off)" if report.is_behind_eager_mode else report.message


def why_traced(context: Context) -> str:
    trace = context.innermost(Trace)
    assert trace is not None
    names = [f"`{call.function.qualified_name}`" for call in _calls_since(context, trace.time)]
    return f"{trace.reason} " + ", which calls ".join(names)


def _calls_since(context: Context, time: int) -> list[Invocation]:
    return [region for region in context.since(time) if type(region) is Invocation]


def _path_to(context: Context, site: Site) -> list[tuple[Site, str]]:
    """From the entry point inwards."""
    trace = context.innermost(Trace)
    if trace is None:
        # In eager code, only the calls between a loop and the finding explain anything.
        loop = context.innermost(Loop)
        callers = _calls_since(context, loop.time)[-MOST_EAGER_CALLERS:] if loop else []
        path = [(call.site, f"`{call.function.qualified_name}` is called here") for call in callers]
        if loop and loop.is_over_requests and callers and callers[0].site == callers[0].function.site:
            path[0] = loop.site, f"`{callers[0].function.qualified_name}` runs for each request or message"
        return path
    calls = _calls_since(context, trace.time)
    if not calls:
        return [(trace.site, f"{trace.reason} this")]
    start = calls[0].function.heading if trace.site == calls[0].function.site else trace.site
    path = [(start, f"{trace.reason} `{calls[0].function.qualified_name}`")]
    for caller, callee in pairwise(calls):
        place = callee.function.heading if callee.site == trace.site else callee.site
        path.append((place, f"`{caller.function.qualified_name}` calls `{callee.function.qualified_name}`"))
    return path


def _traced_function(context: Context) -> Function | None:
    trace = context.innermost(Trace)
    if trace is None:
        return None
    return definition_of(trace.target) or next(
        (call.function for call in _calls_since(context, trace.time)), None
    )


def _note(site: Site, message: str) -> Note:
    span = site.span
    return Note(message, span.filename, span.location, span.end_location, span.cell)


def _fix(suggestion: Suggestion) -> Fix:
    def position(site: Site, edge: str) -> Position:
        return site.span.location if edge == "start" else site.span.end_location

    edits = (Edit(edit.content, position(*edit.start), position(*edit.end)) for edit in suggestion.edits)
    return Fix(suggestion.message, suggestion.applicability, tuple(edits))
