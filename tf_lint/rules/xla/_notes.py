"""What the XLA rules share."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context, Trace
from tf_lint.analysis.objects import Variable, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import comes_from_graph, is_dynamic, is_one_symbolic


def compiled_by(context: Context) -> list[tuple[Site, str]]:
    """Where XLA is switched on, unless the notes on the trace point there already."""
    trace = context.innermost(Trace)
    return (
        [(context.xla, "this switches XLA on")] if context.xla and trace and trace.site != context.xla else []
    )


def has_runtime_input(call: Call) -> bool:
    """Ops on constants are folded away before XLA sees them."""
    return any(
        type(leaf) is Variable or is_dynamic(leaf) or (comes_from_graph(leaf) and not is_one_symbolic(leaf))
        for each in call.values
        for leaf in leaves(each)
    )
