"""The note that the XLA rules share."""

from __future__ import annotations

from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.site import Site


def compiled_by(context: Context) -> list[tuple[Site, str]]:
    """Where XLA is switched on, unless the notes on the trace point there already."""
    trace = context.innermost(Trace)
    return (
        [(context.xla, "this switches XLA on")] if context.xla and trace and trace.site != context.xla else []
    )
