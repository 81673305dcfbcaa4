"""Phrases that several rules share."""

from __future__ import annotations

from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.site import Site


def each_run(context: Context) -> str:
    """What the graph is run for: a `call`, an `element` of a Dataset or a `batch`."""
    trace = context.innermost(Trace)
    return {"dataset": "element", "keras": "batch"}.get(trace.kind if trace else "", "call")


def receiver_text(site: Site) -> str:
    return (site.receiver or site).text


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
