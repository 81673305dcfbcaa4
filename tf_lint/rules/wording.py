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


def left_text(site: Site) -> str:
    operation = site.as_operation()
    return (operation.left if operation else site).text


def assign_method(operator: str | None) -> str:
    """The method of a variable that stands for an assignment, augmented with this operator or not."""
    return {"+": "assign_add", "-": "assign_sub"}.get(operator or "", "assign")
